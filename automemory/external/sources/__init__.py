"""The memory services that can be searched, imported and sent to: mem0 and MemOS Cloud."""
