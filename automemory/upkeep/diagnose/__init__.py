"""Showing whether the memory works, and why it did what it did."""
