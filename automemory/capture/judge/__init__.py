"""Decides what one turn holds that is worth keeping."""
