"""The value on the dead-letter topic."""

from datetime import datetime

from msgspec import Struct


class DeadLetter(Struct, frozen=True):
    """Where a bad record is, and why it was refused. It holds nothing of the record itself."""

    topic: str
    partition: int
    offset: int
    cause: str
    at: datetime

    @property
    def key(self) -> str:
        return f"{self.topic}/{self.partition}/{self.offset}"
