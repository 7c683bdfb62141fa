"""Kafka through confluent-kafka: topics, producing, transactions and loading compacted topics."""
