"""Step 8: works out what a turn asks for and leaves open, which is the state for the next turn."""
