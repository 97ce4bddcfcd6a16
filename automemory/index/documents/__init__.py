"""Splits files into the passages that are indexed."""
