"""Whole individuals: linking, unlinking, erasing and clearing.

Each function returns whether the change has taken effect yet: on Kafka that needs a running worker.
"""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec import Struct, json

from wespoke.access.grant import Grant
from wespoke.access.view import View
from wespoke.control import audit
from wespoke.recall.reader import Reader
from wespoke.refusals import SharedHandle, UnknownCaller
from wespoke.store import Store
from wespoke_connectors.formats.base import BadInput
from wespoke_connectors.formats.handles import candidate_handles
from wespoke_schemas.commands import DropEpisode, Erase, Ruling, author_of
from wespoke_schemas.episode import Episode
from wespoke_schemas.profile import Profile
from wespoke_schemas.topics import Topic, handle_key


class Erasure(NamedTuple):
    known: bool
    """Anything was held on them. If not, what is still on its way will be dropped all the same."""
    done: bool


class _HeldEpisode(Struct):
    """The part of the conversation stage's row that says whose an episode is."""

    key: str
    space: str
    episode: Episode


def link(store: Store, grant: Grant, individual_id: str, other: str) -> bool:
    """Gives a handle to an individual. Another individual's external id, or only handle, merges the two."""
    grant.require("identify")
    anchor = _handles_of(store, grant, individual_id)[0]
    handle = Reader(store.tables, store.settings).typed_handle(grant.space, other)
    if handle == anchor:
        return True
    audit.record(store, grant, "link", individual_id)
    return store.send(Ruling(grant.space, (anchor, handle), True, datetime.now(UTC)))


def unlink(store: Store, grant: Grant, individual_id: str, other: str) -> bool:
    """Parts a handle from an individual. Conversations that showed only that handle go with it."""
    grant.require("identify")
    handles = _handles_of(store, grant, individual_id)
    handle = Reader(store.tables, store.settings).typed_handle(grant.space, other)
    if handles == [handle]:
        raise BadInput("That is the caller's only handle. To remove it, erase the caller.")
    at = datetime.now(UTC)
    audit.record(store, grant, "unlink", individual_id)
    return store.send(*(Ruling(grant.space, (own, handle), False, at) for own in handles if own != handle))


def erase(store: Store, grant: Grant, who: str) -> Erasure:
    grant.require("erase")
    store.catch_up(Topic.HANDLES)
    reader = Reader(store.tables, store.settings)
    handles = candidate_handles(who, store.settings.input.default_region)
    if len({reader.owner(handle_key(grant.space, handle)) for handle in handles} - {None}) > 1:
        raise SharedHandle("That could name two callers. Put external_id:, phone: or email: in front of it.")
    try:
        handle, individual_id = reader.find(grant.space, who)
    except SharedHandle:
        raise
    except UnknownCaller:
        reader.typed_handle(grant.space, who)  # Refuses what no call could arrive with.
        return Erasure(known=False, done=_erase(store, grant, handles, None))
    return Erasure(known=True, done=_erase(store, grant, [handle], individual_id))


def erase_individual(store: Store, grant: Grant, individual_id: str) -> bool:
    grant.require("erase")
    return _erase(store, grant, _handles_of(store, grant, individual_id)[:1], individual_id)


def _erase(store: Store, grant: Grant, handles: list[str], individual_id: str | None) -> bool:
    at = datetime.now(UTC)
    audit.record(store, grant, "erase", individual_id)
    done = store.send(*(Erase(grant.space, handle, at) for handle in handles))
    store.scrub()
    return done


def delete_profile(view: View, profile: Profile) -> bool:
    """Deletes what one pool holds on an individual. Unlike an erasure, it drops nothing that comes later."""
    view.grant.require("erase")
    episodes = view.ledger(profile).episodes.items()
    audit.record(view.store, view.grant, "clear", profile.individual_id, pool=profile.pool)
    return _drop(
        view.store, [DropEpisode(profile.space, episode.conversation_id, key) for key, episode in episodes]
    )


def clear(store: Store, grant: Grant, pool: str | None = None, agent_id: str | None = None) -> bool:
    """Deletes a pool's or an agent's conversations, and all that was learned from them; or the space's."""
    drops = list(clearable(store, grant, pool, agent_id))
    audit.record(store, grant, "clear", pool=pool, agent_id=agent_id)
    return _drop(store, drops)


def clearable(store: Store, grant: Grant, pool: str | None, agent_id: str | None) -> Iterator[DropEpisode]:
    """The episodes that `clear` would delete."""
    grant.require("administer")
    store.catch_up(Topic.CONVERSATIONS)
    rows = (value for key, value in store.tables.scan(Topic.CONVERSATIONS) if key.endswith("/e"))
    return (
        DropEpisode(held.space, held.episode.conversation_id, held.key)
        for held in (json.decode(row, type=_HeldEpisode) for row in rows)
        if held.space == grant.space
        and agent_id in (None, author_of(held.episode))
        and pool in (None, store.settings.scope.pool_of(held.episode.agent_id))
    )


def _drop(store: Store, drops: list[DropEpisode]) -> bool:
    done = store.send(*drops)
    store.scrub()
    return done


def _handles_of(store: Store, grant: Grant, individual_id: str) -> list[str]:
    """Strongest first."""
    store.catch_up(Topic.HANDLES, Topic.LEDGER)
    if handles := Reader(store.tables, store.settings).handles(grant.space, individual_id):
        return handles
    raise UnknownCaller
