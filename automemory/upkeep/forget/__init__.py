"""Removing text for good, from every copy that we keep."""
