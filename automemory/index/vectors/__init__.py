"""Finding records by meaning, and the stores that hold their vectors."""
