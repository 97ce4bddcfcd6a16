"""What we know about each host. A host is one folder behind `protocol.Host`, and `registry.py` finds it by name."""
