"""A Kafka cluster as a store, for commands that read it or write to it."""
