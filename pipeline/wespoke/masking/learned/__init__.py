"""After the numbers: a small network that knows how passwords and answers are asked for and given."""
