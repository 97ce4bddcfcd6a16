"""What hosts share that list shell commands as hooks in a JSON file, and send them events of one format."""
