"""Suggestions: what waits for evidence, and the decisions that settle it."""
