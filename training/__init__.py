"""Training of the local extractor's tagger. Not part of the installed package."""
