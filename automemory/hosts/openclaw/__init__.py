"""OpenClaw."""

NAME = "openclaw"
