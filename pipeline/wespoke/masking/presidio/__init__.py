"""Presidio's recognisers, which several steps consult."""
