"""Reads profiles and searches memories."""
