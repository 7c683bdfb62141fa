"""The second stage: decides which individual owns each conversation."""
