"""From the messages of a conversation to its episode: what was wanted, what came of it, and what is open."""
