"""Patterns across callers: similar conversations and rising issues."""
