"""Export, import and migration from other tools."""
