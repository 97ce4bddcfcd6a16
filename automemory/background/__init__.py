"""Work that a server does between requests."""
