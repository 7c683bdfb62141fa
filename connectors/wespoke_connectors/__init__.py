"""The outside world: Kafka, Qdrant, SQLite, models and vendors' formats."""
