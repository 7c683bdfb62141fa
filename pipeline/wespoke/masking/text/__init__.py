"""Step 1: cuts a turn into words, and holds the word lists that the later steps share."""
