"""Tells apart the callers who share one conversation id, because it was reused or is a group chat."""

from datetime import UTC, datetime, timedelta

from msgspec import Struct, field

from wespoke.conversation.admission.histories import place_in_history
from wespoke.conversation.admission.transcript import Transcript
from wespoke.deployment import Keyring
from wespoke.identity.resolve import KINDS, kind_of
from wespoke_connectors.formats.base import BadInput
from wespoke_connectors.formats.catalog import FORMATS
from wespoke_schemas.entry import Entry

MOST_ENTRIES = 100_000
MOST_LEGS = 1000
MOST_AGENTS = 100
MOST_HANDLES = 20
_VENDORS = frozenset(FORMATS) - {"wespoke"}


def conversation_key(keyring: Keyring, space: str, conversation_id: str) -> str:
    return keyring.hash("conversation", space, conversation_id)


def episode_name(conversation: str, leg: int, agent: int) -> str:
    """From the conversation's key, and the numbers of the leg and of the agent within it."""
    return f"{conversation}.{leg}.{agent}"


def has_vendors_id(entry: Entry) -> bool:
    """Whether it is a message under an id that is never used twice, and says nothing of its text."""
    return entry.source in _VENDORS and entry.entry_id is not None and entry.type == "message"


class Leg(Struct, omit_defaults=True):
    """One caller's share of a conversation id. It has one episode for each agent."""

    started_at: datetime
    latest: datetime
    handles: list[str] = field(default_factory=list)
    """`kind:keyed hash`, so that an erased leg still knows its caller's entries and spells no handle."""
    ended_at: datetime | None = None
    owner: str | None = None
    agents: list[str | None] = field(default_factory=list)
    agent: int = 0
    """Who spoke last: an entry that names no agent is theirs."""
    erased: bool = False
    left: bool = False
    """Its episodes were deleted, so the identity stage no longer knows it."""
    on_notice: bool = False
    """A timer will delete it, unless it has a handle by then."""
    named: dict[str, int] = field(default_factory=dict)
    """For each role, how many of its latest messages in a row named the caller."""
    named_at: datetime | None = None
    """The time of the latest entry that did."""
    history: int = 0
    """How many places of a resent history it has filled."""
    vendors_ids: bool = False
    """All of its messages have had a vendor's id, so its sightings are no hashes of text."""

    def note_place(self, entry: Entry) -> None:
        if (place := place_in_history(entry)) is not None:
            self.history = max(self.history, place + 1)

    def note_naming(self, entry: Entry, at: datetime) -> None:
        if entry.customer:
            self.named_at = max(self.named_at or at, at)
        if entry.role:
            self.named[entry.role] = self.named.get(entry.role, 0) + 1 if entry.customer else 0

    def would_be_named_in(self, entry: Entry) -> bool:
        """Its producer names the caller in each such message, and not just once."""
        return bool(entry.role and self.named.get(entry.role)) and sum(self.named.values()) > 1

    def may_have_gone(self, at: datetime, idle: timedelta) -> bool:
        """Since the caller was last named, the conversation has ended or a long time has passed."""
        named_at = self.named_at or self.latest
        return at > named_at + idle or (self.ended_at is not None and named_at <= self.ended_at < at)

    def is_of(self, handles: list[str]) -> bool:
        return _same_caller(self.handles, handles)

    def episode_for(self, agent_id: str | None) -> int:
        """The number of the agent's episode. Turns before any agent is named go to the first one named."""
        if not self.agents or (agent_id and self.agents == [None]):
            self.agents = [agent_id]
        elif agent_id:
            if agent_id not in self.agents:
                self.agents.append(agent_id)
            self.agent = self.agents.index(agent_id)
        return self.agent


class Conversation(Struct, omit_defaults=True):
    transcript: Transcript = field(default_factory=Transcript)
    legs: list[Leg] = field(default_factory=list)
    current: int = 0
    entries: int = 0
    route: int = 0

    def leg_of(self, entry: Entry, handles: list[str], idle: timedelta) -> int | None:
        """The number of the leg that an entry belongs to, or None if it starts a new one."""
        if not self.legs:
            return None
        at = entry.timestamp
        number = self._active_at(at, list(range(len(self.legs))))
        leg = self.legs[number]
        if leg.erased and not handles and leg.started_at <= at <= leg.started_at + idle:
            return number  # Its opening in a replay, where `seq` seems to start again.
        silent = at > leg.latest + idle
        reused = self.transcript.precedes(entry) or self.transcript.restarts(entry)
        ended = leg.ended_at is not None and at > leg.ended_at

        if known := [n for n, other in enumerate(self.legs) if other.is_of(handles)]:
            if not (leg.handles or silent or reused or ended or at < leg.started_at or entry.type == "end"):
                return number  # They are back under this id, and had not been named yet.
            number = self._active_at(at, known)
            leg = self.legs[number]
            return None if leg.erased and at > leg.latest + idle else number

        if _kinds(leg.handles) & _kinds(handles):
            return None
        if entry.type != "message" and not leg.erased:
            # Another system may number its identification of the call in progress from 0.
            return None if reused and entry.type == "identify" and (silent or leg.handles) else number
        if reused or (silent and leg.erased):
            return None
        apart = silent or at < leg.started_at - idle
        if not handles:
            gone = apart or (not leg.erased and leg.may_have_gone(at, idle))
            stranger = gone and leg.would_be_named_in(entry)
            return None if stranger or (silent and leg.ended_at) else number
        return None if ended or (apart and leg.handles) else number

    def was_erased_at(self, place: int, handles: list[str]) -> bool:
        """Whether a turn of this caller's in that place of a history has been erased."""
        erased = (leg for leg in self.legs if leg.erased and place < leg.history)
        return any(not handles or leg.is_of(handles) for leg in erased)

    def add(self, entry: Entry, number: int | None, idle: timedelta) -> tuple[int, datetime]:
        """Counts an entry in that leg, or in a new one. Returns the leg's number and the entry's time."""
        at = entry.timestamp.astimezone(UTC)
        if number is None:
            number = len(self.legs)
            self.legs.append(Leg(at, at, vendors_ids=True))
        leg = self.legs[number]
        if leg.vendors_ids and entry.type == "message":
            leg.vendors_ids = has_vendors_id(entry)
        leg.note_place(entry)
        if entry.type != "message" and at > leg.latest + idle:
            # Vendors' events carry no time of their own, and one that comes late must not stretch the call.
            at = leg.latest
        self.entries += 1
        self.current = number
        leg.started_at, leg.latest = min(leg.started_at, at), max(leg.latest, at)
        leg.note_naming(entry, at)
        if entry.type == "end":
            leg.ended_at = at
        return number, at

    def check_room(self, number: int | None, entry: Entry, handles: list[str]) -> None:
        """Raises `BadInput` if the entry would take the conversation past a limit."""
        if self.entries >= MOST_ENTRIES:
            raise BadInput(f"the conversation already has {MOST_ENTRIES:,} entries")
        if number is None:
            if len(self.legs) >= MOST_LEGS:
                raise BadInput(f"the conversation id has already been used for {MOST_LEGS:,} callers")
            return
        leg = self.legs[number]
        if len(leg.agents) >= MOST_AGENTS and entry.agent_id not in (None, *leg.agents):
            raise BadInput(f"the conversation already has {MOST_AGENTS} agents")
        if len({*leg.handles, *handles}) > MOST_HANDLES:
            raise BadInput(f"the caller has already shown {MOST_HANDLES} handles in this conversation")

    def _active_at(self, at: datetime, candidates: list[int]) -> int:
        if len(candidates) == 1:
            return candidates[0]
        started = [number for number in candidates if self.legs[number].started_at <= at]
        newest = max(started, key=lambda number: self.legs[number].started_at, default=None)
        if newest is not None and self.legs[newest].erased and at <= self.legs[newest].latest:
            return newest  # Nothing else is left by which to know its entries in a replay.
        quiet_since = self.legs[self.current].latest
        if self.current in started and all(self.legs[n].started_at <= quiet_since for n in started):
            return self.current
        return max(started, key=lambda number: self.legs[number].latest) if started else candidates[0]


def _kinds(handles: list[str]) -> set[str]:
    return set(map(kind_of, handles))


def _same_caller(ours: list[str], theirs: list[str]) -> bool:
    """They share a handle, and no stronger kind of handle tells them apart: two people may share a phone."""
    if ours == theirs:
        return bool(ours)
    shared = _kinds([handle for handle in theirs if handle in ours])
    if not shared:
        return False
    both = _kinds(ours) & _kinds(theirs)
    return next(kind for kind in KINDS if kind in both) in shared
