"""Our own bookkeeping, which is kept outside every workspace."""
