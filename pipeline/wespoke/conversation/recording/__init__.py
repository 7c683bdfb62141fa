"""Embeds and stores what an episode has gained, and tells its owner."""
