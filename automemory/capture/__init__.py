"""Reads the turns of a conversation, and finds what is worth remembering.

A message passes through `unwrap` (what was said, and by whom), `findings` (what is worth keeping), `sharing` (what
other agents may read) and `merger` (how that changes the entries). Nothing here reads a transcript or saves a file.
"""
