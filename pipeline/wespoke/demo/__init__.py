"""Sample conversations, with invented callers."""
