"""Metrics, health checks, logs and dead letters: how far behind the pipeline is, and why."""
