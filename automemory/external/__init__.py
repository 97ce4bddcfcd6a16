"""Other memory servers."""
