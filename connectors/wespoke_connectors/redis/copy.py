"""Keys under one prefix of a Redis server, and a stamp that shows whether they are as they were left."""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from wespoke_connectors.outage import Outage
from wespoke_connectors.redis.settings import RedisSettings

STAMP = "stamp"
TIMEOUT_SECONDS = 10


class Write(NamedTuple):
    name: str
    value: bytes | None
    """None deletes the key."""
    seconds: float


class RedisCopy:
    """Any method may raise `Outage`."""

    def __init__(self, settings: RedisSettings) -> None:
        assert settings.url
        self._prefix, self._ttl = f"{settings.prefix}:", settings.ttl_seconds
        self._stamp: bytes | None = None
        self._redis = redis.Redis.from_url(
            settings.url,
            socket_timeout=TIMEOUT_SECONDS,
            socket_connect_timeout=TIMEOUT_SECONDS,
            retry=Retry(NoBackoff(), 0),
        )

    def ping(self) -> None:
        with self._reaching():
            self._redis.ping()

    def intact(self) -> bool:
        """False after a failed write, and if Redis was emptied or came back from an older snapshot."""
        with self._reaching():
            return self._stamp is not None and self._redis.get(self._prefix + STAMP) == self._stamp

    def write(self, writes: Iterable[Write]) -> bool:
        """All of them at once. Returns whether the keys were intact until then."""
        stamp, self._stamp = self._stamp, None
        new = secrets.token_hex(8).encode()
        with self._reaching(), self._redis.pipeline() as together:
            together.set(self._prefix + STAMP, new, ex=self._ttl, get=True)
            for name, value, seconds in writes:
                if value is None:
                    together.unlink(self._prefix + name)
                else:
                    together.set(self._prefix + name, value, px=max(int(seconds * 1000), 1))
            found: bytes | None = together.execute()[0]
        self._stamp = new
        return found == stamp

    def names(self) -> Iterator[str]:
        with self._reaching():
            keys = self._redis.scan_iter(f"{self._prefix}*", count=1000)
            names = (key.decode(errors="replace").removeprefix(self._prefix) for key in keys)
            yield from (name for name in names if name != STAMP)

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except redis.RedisError as error:
            # The message of a refused command quotes it, with its value.
            cause = error if isinstance(error, redis.ConnectionError) else type(error).__name__
            raise Outage(f"Redis: {cause}") from None

    def close(self) -> None:
        self._redis.close()
