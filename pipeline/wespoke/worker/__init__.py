"""Drives the stages over Kafka with Faust."""
