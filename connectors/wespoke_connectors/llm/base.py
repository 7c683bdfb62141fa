"""What a call takes, what it gives, and how it fails. Loads no HTTP client."""

import random
from typing import Any, Generic, NamedTuple, TypeVar

from msgspec import Struct

from wespoke_connectors.outage import Outage

T = TypeVar("T")

MAX_WAIT_SECONDS = 60.0


class Prompt(NamedTuple):
    instructions: str
    data: str
    schema: dict[str, Any]


class Usage(Struct, frozen=True):
    prompt_tokens: int = 0
    completion_tokens: int = 0


class Completion(NamedTuple, Generic[T]):
    reply: T
    usage: Usage


class Unavailable(Outage):
    """The endpoint is down, busy or wrongly configured. No request is to blame."""

    def __init__(self, message: str, retry_after: float = 0, *, passing: bool = True) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        self.passing = passing
        """False if only an operator can mend it, so that trying again at once is pointless."""


class Unusable(Exception):
    """The endpoint is up, but gave nothing usable for this request."""

    def __init__(self, message: str, parameter: str | None = None) -> None:
        super().__init__(message)
        self.parameter = parameter
        """The field of the request that the endpoint objected to, if it named one."""


def backoff(first: float, attempt: int, retry_after: float = 0) -> float:
    """Seconds to wait after the failed `attempt`, counted from 0: doubling, with jitter, and capped."""
    return min(MAX_WAIT_SECONDS, max(retry_after, first * 2**attempt * random.uniform(0.5, 1)))
