"""The text that goes before a turn."""
