"""Finds records: by keywords in SQLite, and by vectors in a store. All of it can be rebuilt from the Markdown."""
