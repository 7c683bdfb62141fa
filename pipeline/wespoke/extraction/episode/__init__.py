"""Writes a conversation's story, turn by turn, from what the tagger read in each turn.

`plot.py` moves the conversation on by one turn: `standing.py` tracks its outcome, and `lines.py` makes the
turn's sentence, with `clauses` and then `reporting`. `story.py` tells the plot so far.
"""
