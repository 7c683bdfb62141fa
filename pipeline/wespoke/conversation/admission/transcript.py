"""Masks a conversation's entries in order, minding gaps, latecomers and edits."""

import re
from datetime import UTC, datetime, timedelta
from hashlib import blake2b
from typing import TYPE_CHECKING

from msgspec import Struct, field

from wespoke.conversation.admission.histories import place_in_history
from wespoke.conversation.batching.order import LATEST_FIRST_SEQ
from wespoke.masking.kinds import SECRETS
from wespoke.masking.state import ASKED, MaskState, Weight
from wespoke_connectors.formats.vendors.team_chat import EDIT, PLATFORMS
from wespoke_schemas.entry import Entry
from wespoke_schemas.turn import Turn

if TYPE_CHECKING:
    from wespoke.masking.masker import Masked, Masker

REMEMBERED_GAPS = 8
REMEMBERED_QUESTIONS = 32
BARE_ANSWER_WORDS = 2
_WORD = re.compile(r"(?<!\S)[^\W\d_]{2}")


class Transcript(Struct, omit_defaults=True):
    """How far a conversation has got. It holds no text."""

    mask: MaskState = field(default_factory=MaskState)
    next_seq: int = 0
    opened_at: datetime | None = None
    """The time of the turn at which `seq` last started."""
    latest: datetime | None = None
    tied: bool = False
    """Several turns have the latest time, so the clock is too coarse to tell a repeat from a new turn."""
    gaps: dict[int, MaskState] = field(default_factory=dict)
    """The masker's state just before each missing `seq`: a late answer still meets its question."""
    before: dict[str, MaskState] = field(default_factory=dict)
    """The same for turns that may yet be edited, by their id or their place in a history."""
    forked: bool = False
    """A place in its history has held two texts, so the repeats in a request say which one it follows."""

    def restarts(self, entry: Entry) -> bool:
        """`seq` starts again at a later time, so the conversation id has been reused."""
        if entry.seq is None or self.latest is None:
            return False
        return entry.seq <= LATEST_FIRST_SEQ and entry.seq < self.next_seq and entry.timestamp > self.latest

    def precedes(self, entry: Entry) -> bool:
        """`seq` starts again at an earlier time, so an older use of the id has arrived late."""
        if entry.seq is None or self.opened_at is None or entry.seq in self.gaps:
            return False
        return (
            entry.seq <= LATEST_FIRST_SEQ and entry.seq < self.next_seq and entry.timestamp < self.opened_at
        )

    def skip(self, entry: Entry) -> None:
        """Moves past an entry without reading it."""
        if entry.seq is not None:
            self.next_seq = max(self.next_seq, entry.seq + 1)

    def overhear(self, entry: Entry, masker: "Masker") -> None:
        """What is dropped as a repeat may have been said anew, and ask for the next turn's secret."""
        if self.forked:
            self.follow(entry, masker)
        unnamed = entry.entry_id is None and entry.seq is None
        if entry.role and unnamed and self.tied and entry.timestamp == self.latest:
            masked, after = masker.mask(self.mask, entry.role, entry.text)
            if not masked.spans and any(s.age == 0 and s.weight > Weight.HINTED for s in after.subjects):
                self.mask = after

    def follow(self, entry: Entry, masker: "Masker", *, forget: bool = False) -> None:
        """Reads a turn of a history that is not taken, for what it asks of the next one."""
        if entry.role and (place := place_in_history(entry)) is not None:
            state = (self.before.pop if forget else self.before.get)(str(place), MaskState())
            self._note_following(entry, place, masker.mask(state, entry.role, entry.text)[1])

    def take(self, entry: Entry, masker: "Masker") -> tuple[Turn, "Masked"] | None:
        """Moves past an entry, unless masking fails. A message comes back as a masked turn."""
        seq = entry.seq
        if restarted := self.restarts(entry) or self.precedes(entry) or self._reopens(entry):
            self.next_seq, self.gaps, self.opened_at = 0, {}, None
        if seq is None:
            late, gap = self.latest is not None and entry.timestamp < self.latest, False
        else:
            late, gap = seq < self.next_seq, seq > self.next_seq
        if gap:
            self.gaps = dict([*self.gaps.items(), (self.next_seq, self.mask)][-REMEMBERED_GAPS:])
        if entry.type != "message" or entry.role is None:
            self.skip(entry)
            return None

        place = place_in_history(entry)
        post = entry.entry_id if entry.source in PLATFORMS and entry.role == "customer" else None
        post, edit, _ = post.partition(EDIT) if post else ("", "", "")
        awaited = self.gaps.get(seq) if late and seq is not None else None
        known = self.before.get(post if place is None else str(place), awaited)
        state, unsure = known or self.mask, (gap or late) and known is None
        masked, after = masker.mask(state, entry.role, entry.text, after_gap=unsure)
        if gap and unsure and seq == LATEST_FIRST_SEQ and len(_WORD.findall(masked.text)) > BARE_ANSWER_WORDS:
            # Either turn 0 is missing or the producer counts from 1. This reads as an opening, not an answer.
            masked, after = masker.mask(self.mask, entry.role, entry.text)
        speaker = masker.mask(MaskState(), entry.role, entry.speaker)[0].text if entry.speaker else None
        self.skip(entry)
        if place is not None:
            self.forked |= late or restarted
            self._note_following(entry, place, after)
        elif post and not (edit or unsure):
            self._note(post, state)
        # An edit answers an earlier question, and leaves the latest one open.
        if not (late or edit):
            self.mask, self.tied, self.latest = after, self.latest == entry.timestamp, entry.timestamp
            if self.opened_at is None and seq is not None and seq <= LATEST_FIRST_SEQ:
                self.opened_at = entry.timestamp
        elif awaited is not None and seq is not None:
            del self.gaps[seq]
            self.gaps.setdefault(seq + 1, after)
        entry_id = entry.entry_id or _derived_id(entry, masked.text)
        at, offset = entry.timestamp.astimezone(UTC), entry.timestamp.utcoffset()
        minutes = offset // timedelta(minutes=1) if offset else 0
        return Turn(entry_id, entry.role, masked.text, at, speaker, late or gap, minutes), masked

    def _reopens(self, entry: Entry) -> bool:
        """`seq` starts again, and an erasure has left no time to compare its own with."""
        if entry.seq is None or self.latest is not None or self.gaps:
            return False
        return entry.seq <= LATEST_FIRST_SEQ and entry.seq < self.next_seq

    def _note_following(self, entry: Entry, place: int, state: MaskState) -> None:
        """Requests of one time arrive interleaved, so the branch that asks for a secret wins."""
        key = str(place + 1)
        rival = self.before.get(key) if self.tied and entry.timestamp == self.latest else None
        self._note(key, rival if rival and _asks_secret(rival) and not _asks_secret(state) else state)

    def _note(self, key: str, state: MaskState) -> None:
        self.before.pop(key, None)
        self.before[key] = state
        if len(self.before) > REMEMBERED_QUESTIONS:
            older = list(self.before)[: REMEMBERED_QUESTIONS // 2]
            del self.before[next((key for key in older if not _asks_secret(self.before[key])), older[0])]


def _asks_secret(state: MaskState) -> bool:
    return any(subject.kind in SECRETS and subject.weight is ASKED for subject in state.subjects)


def _derived_id(entry: Entry, masked_text: str) -> str:
    """From the masked text, because a short secret could be guessed from a hash of the raw one."""
    at = entry.timestamp.astimezone(UTC).isoformat()
    content = f"{entry.conversation_id}\0{entry.seq}\0{at}\0{entry.role}\0{masked_text}"
    return blake2b(content.encode(), digest_size=8).hexdigest()
