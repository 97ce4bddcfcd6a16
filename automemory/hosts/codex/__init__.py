"""Codex."""

NAME = "codex"
TRUST_ADVICE = "Codex silently skips a hook until you trust it. Start `codex` and approve the three hooks (see /hooks)."
