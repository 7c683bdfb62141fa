"""Turns masked turns into claims and an episode."""
