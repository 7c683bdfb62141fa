"""Limits on what one client may ask."""

from wespoke.refusals import Forbidden

MOST_BODY_BYTES = 1 << 20
MOST_ENTRIES_BYTES = 8 << 20
MOST_ENTRIES = 10_000


class TooFast(Forbidden):
    pass


class RateLimit:
    """A token bucket for each client, which holds one second's worth. For the event loop's thread only."""

    def __init__(self, per_second: float) -> None:
        self._rate = per_second
        self._buckets: dict[str, tuple[float, float]] = {}

    def take(self, client: str, now: float) -> None:
        tokens, then = self._buckets.get(client, (self._rate, now))
        tokens = min(tokens + (now - then) * self._rate, self._rate)
        if tokens < 1:
            raise TooFast(f"A key may make {self._rate:,.0f} requests a second (api.requests_per_second).")
        self._buckets[client] = tokens - 1, now
