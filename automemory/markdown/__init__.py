"""Reads and edits our Markdown formats."""
