"""Search: reads the question, asks the index, and ranks what the viewer may see."""
