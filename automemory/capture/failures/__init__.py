"""Finds the failures of tools that are worth keeping, and their fixes. `watch.py` is the way in."""
