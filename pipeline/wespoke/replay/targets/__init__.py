"""Where a copy lives: another folder, or another namespace on Kafka."""
