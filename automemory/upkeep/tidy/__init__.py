"""Finding and removing the faults in memory files."""
