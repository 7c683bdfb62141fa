"""Drives the stages in one process, over SQLite."""
