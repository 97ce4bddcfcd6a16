"""The page on which the owner sees, reviews and edits the memory."""
