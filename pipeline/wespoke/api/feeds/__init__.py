"""How a server takes entries in and stays current: live when embedded, and as a replica on Kafka."""
