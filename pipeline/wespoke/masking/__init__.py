"""Hides secrets in a conversation's turns."""
