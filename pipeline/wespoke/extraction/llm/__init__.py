"""Extraction by an LLM: a stage of its own, with a slower cadence than the conversation stage."""
