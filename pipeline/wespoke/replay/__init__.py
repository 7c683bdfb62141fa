"""Replays a store into a separate one, compares the two, and switches over."""
