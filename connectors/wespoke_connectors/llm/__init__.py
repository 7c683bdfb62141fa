"""Clients for OpenAI-compatible endpoints."""
