"""Decides whether an entry is new and whose it is, and masks it. Raw text goes no further."""
