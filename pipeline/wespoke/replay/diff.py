"""What switching to a replay would change in each profile."""

from collections.abc import Iterator
from datetime import datetime
from typing import Generic, NamedTuple, TypeVar

from msgspec import Struct, json
from msgspec.structs import replace

from wespoke.recall.reader import Reader
from wespoke.replay.stamps import stamp_of, version_of
from wespoke.replay.writing.rows import paired
from wespoke.store import Store
from wespoke_schemas.profile import Identities, Item, Profile
from wespoke_schemas.reading.current import profile_at
from wespoke_schemas.topics import Topic

T = TypeVar("T")


class Change(Struct, Generic[T], frozen=True):
    before: T
    after: T


class ProfileDiff(Struct, frozen=True, omit_defaults=True):
    space: str
    pool: str
    individual_id: str
    identities: Identities
    added: list[Item] = []
    removed: list[Item] = []
    changed: list[Change[Item]] = []
    summary: Change[str] | None = None
    topics: Change[tuple[str, ...]] | None = None
    outcomes: dict[str, Change[str | None]] = {}
    """Of recent conversations, by id."""


class Compared(NamedTuple):
    diff: ProfileDiff | None
    outdated: bool = False
    """The live store has changed for this caller since the replay, so the two cannot be compared."""


def compare(live: Store, replay: Store, at: datetime) -> Iterator[Compared]:
    """One for each profile of either store, as it reads at that time.

    Nothing is shown of an outdated caller: it could be what has since been erased or deleted.
    """
    live.catch_up(Topic.PROFILES, Topic.LEDGER, Topic.CONVERSATIONS, Topic.MEMORIES)
    replay.catch_up(Topic.PROFILES, Topic.LEDGER, Topic.CONVERSATIONS)
    for key, old, new in paired(live.tables.scan(Topic.PROFILES), replay.tables.scan(Topic.PROFILES)):
        space, _, individual_id = key.split("/")
        if old == new:
            yield Compared(None)
        elif _outdated(live, replay, space, individual_id):
            yield Compared(None, outdated=True)
        else:
            before, after = (
                record and profile_at(json.decode(record, type=Profile), at) for record in (old, new)
            )
            yield Compared(_diff(before or None, after or None))


def _outdated(live: Store, replay: Store, space: str, individual_id: str) -> bool:
    ours, theirs = (Reader(s.tables, s.settings).ledger(space, individual_id) for s in (live, replay))
    episodes, replayed = (
        {key for p in ledger.pools.values() for key in p.episodes} for ledger in (ours, theirs)
    )
    stamps = ((key, stamp_of(replay.tables, key)) for key in episodes)
    same = all(stamp and stamp.version == version_of(live.tables, key) for key, stamp in stamps)
    return not (same and episodes == replayed and ours.handles == theirs.handles)


def _diff(before: Profile | None, after: Profile | None) -> ProfileDiff | None:
    """A profile is missing on one side where the pools were rearranged."""
    known = before or after
    assert known
    who = known.space, known.pool, known.individual_id
    blank = Profile(space=who[0], pool=who[1], individual_id=who[2], identities=known.identities)
    before, after = before or blank, after or blank
    old, new = ({item.id: item for item in profile.items()} for profile in (before, after))
    was, now = ({i.conversation_id: str(i.outcome) for i in p.recent_interactions} for p in (before, after))
    found = ProfileDiff(
        *who,
        known.identities,
        added=[item for item in new.values() if item.id not in old],
        removed=[item for item in old.values() if item.id not in new],
        changed=[Change(old[i], new[i]) for i in old if i in new and _meant(old[i]) != _meant(new[i])],
        summary=_change(before.summary, after.summary),
        topics=_change(before.topics, after.topics),
        outcomes={c: Change(was.get(c), now.get(c)) for c in was | now if was.get(c) != now.get(c)},
    )
    return None if found == ProfileDiff(*who, known.identities) else found


def _meant(item: Item) -> Item:
    return replace(item, evidence=(), confidence=round(item.confidence, 2))


def _change(before: T, after: T) -> Change[T] | None:
    return None if before == after else Change(before, after)
