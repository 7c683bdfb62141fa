"""Puts a clause into reported speech, in a sentence that names who said it."""
