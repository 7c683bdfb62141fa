"""Sentence-embedding backends."""
