"""Masking: replaces the secrets in each turn by their types, before anything else reads it.

Start at `masker.py`. `search.py` runs the steps, each a package: text, written, cues, worded, figures,
numbers, learned, names and dialogue.
"""
