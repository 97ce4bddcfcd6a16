"""Claude Code."""

NAME = "claude-code"
