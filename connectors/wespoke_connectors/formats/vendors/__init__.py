"""One pure decoder for each vendor's events."""
