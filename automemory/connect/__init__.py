"""Answers an agent: hooks, tools and MCP."""
