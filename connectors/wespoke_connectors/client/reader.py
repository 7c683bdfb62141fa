"""Profiles in the agent's own process, followed from Kafka: a read needs no network."""

import tempfile
import threading
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from msgspec import json

from wespoke_connectors.formats.handles import candidate_handles
from wespoke_connectors.kafka.cluster import Cluster
from wespoke_connectors.kafka.mirror import Mirror
from wespoke_connectors.kafka.settings import BrokerSettings
from wespoke_connectors.outage import Outage
from wespoke_connectors.tables import Tables
from wespoke_schemas.entry import DEFAULT
from wespoke_schemas.profile import HandleOwner, Profile
from wespoke_schemas.reading.context import ContextOptions, context_block
from wespoke_schemas.reading.current import profile_at
from wespoke_schemas.topics import Topic, handle_key, profile_key

FILE = "profiles.sqlite"

_owner, _profile = json.Decoder(HandleOwner), json.Decoder(Profile)


class ProfileReader:
    """Follows the profiles and handles topics on a thread. Safe to share between threads.

    It uses Kafka's own access control: no API key's limits, and no agent's switches, apply to it.
    """

    def __init__(
        self,
        kafka: str,
        *,
        space: str = DEFAULT,
        pool: str = DEFAULT,
        default_region: str | None = None,
        folder: str | Path | None = None,
        broker: BrokerSettings = BrokerSettings(),  # noqa: B008 - it is frozen
    ) -> None:
        """Returns once it has caught up. With a `folder` to keep its view in, the next start resumes.

        `default_region` is the country of phone numbers that are asked for without a country code.
        """
        self._space, self._pool, self._region = space, pool, default_region
        self._failure: BaseException | None = None
        with ExitStack() as stack:
            folder = folder or stack.enter_context(tempfile.TemporaryDirectory(prefix="wespoke-"))
            self._tables = Tables(Path(folder) / FILE, durable=False)
            stack.callback(self._tables.close)
            self._mirror = Mirror(Cluster(kafka, broker), self._tables)
            topics = [Topic.HANDLES, Topic.PROFILES]
            self._mirror.confirm(topics, threading.Event())
            stack.enter_context(self._mirror.following(topics, self._fail))
            # Loads the numbering plans now, and not during the first call.
            candidate_handles("+14155550100", default_region)
            self._stack = stack.pop_all()

    def _fail(self, failure: BaseException) -> None:
        self._failure = failure

    def profile(self, customer: str, at: datetime | None = None) -> Profile | None:
        """With decay and expiry applied. None for an unknown caller, and for a handle that people share.

        It answers through an outage of Kafka, and raises `Outage` once it could have missed an erasure.
        """
        if self._failure or not self._mirror.current:
            raise Outage("The profile reader has lost touch with Kafka.") from self._failure
        for handle in candidate_handles(customer, self._region):
            if found := self._tables.get(Topic.HANDLES, handle_key(self._space, handle)):
                owner = _owner.decode(found).individual_id
                record = owner and self._tables.get(
                    Topic.PROFILES, profile_key(self._space, self._pool, owner)
                )
                return profile_at(_profile.decode(record), at or datetime.now(UTC)) if record else None
        return None

    def context(
        self,
        customer: str,
        options: ContextOptions = ContextOptions(),  # noqa: B008 - it is frozen
        query: str = "",
    ) -> str:
        """The block for a system prompt. It lacks the server's episode summaries and shared memory."""
        return context_block(self.profile(customer), options, query=query)

    def close(self) -> None:
        self._stack.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
