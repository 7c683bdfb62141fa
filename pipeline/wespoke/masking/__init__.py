"""Masking: replaces the secrets in each turn by their types, before anything else reads it."""
