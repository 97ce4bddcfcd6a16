"""Creating workspaces, and binding knowledge bases."""
