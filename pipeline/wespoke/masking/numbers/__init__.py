"""Step 6: judges what each number is. `judge.py` weighs the evidence that each `by_` module gives."""
