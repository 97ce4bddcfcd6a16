"""What we know about each host: its events, its transcripts and its settings."""
