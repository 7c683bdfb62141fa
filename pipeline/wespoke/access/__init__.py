"""API keys, and the one policy that every read goes through."""
