"""Gets an episode's turns back: from the raw input, or from its masked messages."""
