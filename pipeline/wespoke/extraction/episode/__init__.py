"""Writes a conversation's story, turn by turn, from what the tagger read in each turn."""
