"""Browsing, storing and editing entries, and undoing changes."""
