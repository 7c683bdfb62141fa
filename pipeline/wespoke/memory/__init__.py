"""The third stage: folds an individual's claims into a profile."""
