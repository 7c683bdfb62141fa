"""Which partition holds a conversation's state, for any number of partitions.

An erased conversation's rows no longer have its id, and a replay must still put them where its entries go.
"""

from confluent_kafka import murmur2

from wespoke.deployment import Keyring

_LARGEST_HASH = 0x7FFFFFFF


def partition_of(key: str, partitions: int) -> int:
    """Where Java's partitioner puts a key."""
    return murmur2(key.encode(), partitions)


def _pad(keyring: Keyring, key: str) -> int:
    """Without the hash key, a route says nothing about the id, which may be a phone number."""
    return int(keyring.hash("route", key)[:8], 16)


def route_of(keyring: Keyring, key: str, conversation_id: str) -> int:
    return partition_of(conversation_id, _LARGEST_HASH) ^ _pad(keyring, key)


def routed(keyring: Keyring, key: str, route: int, partitions: int) -> int:
    """The same as `partition_of` the conversation's id."""
    return (route ^ _pad(keyring, key)) % partitions
