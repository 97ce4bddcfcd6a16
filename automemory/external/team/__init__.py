"""The team's server: a hub, or TencentDB Agent Memory."""
