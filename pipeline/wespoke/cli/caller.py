"""Finds the profile that a command line means."""

from datetime import datetime

from wespoke.recall.reader import Reader, UnknownCaller
from wespoke.store import Store
from wespoke_schemas.entry import DEFAULT
from wespoke_schemas.profile import Profile
from wespoke_schemas.topics import Topic


def find_profile(store: Store, space: str, pool: str | None, who: str, at: datetime) -> Profile:
    """Without a pool, the default one, or else the only one that knows the caller."""
    store.catch_up(Topic.HANDLES, Topic.PROFILES)
    reader = Reader(store.tables, store.settings)
    _, individual_id = reader.find(space, who)
    if profile := reader.profile(space, pool or DEFAULT, individual_id, at):
        return profile
    store.catch_up(Topic.LEDGER)
    pools = reader.pools(space, individual_id)
    if pool is None and len(pools) == 1 and (profile := reader.profile(space, pools[0], individual_id, at)):
        return profile
    if pools:
        raise UnknownCaller(f"Choose a pool that knows this caller with --pool: {', '.join(pools)}.")
    raise UnknownCaller("Nothing is remembered about that caller.")
