"""What a user asks for: to change, remove, move and inspect the memory."""
