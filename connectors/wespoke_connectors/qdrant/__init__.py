"""The search index, on Qdrant Edge or a Qdrant server."""
