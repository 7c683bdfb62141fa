"""The rules of memory: a set of claims in, the items that hold and their history out."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import blake2b
from typing import Literal, NamedTuple

from msgspec.structs import asdict, replace

from wespoke.memory.matching import Slot, ended_by, fullest_value, outdated_by, slot_of
from wespoke.memory.settings import MemorySettings
from wespoke_schemas.claim import Claim, ItemKind
from wespoke_schemas.commands import OPERATOR
from wespoke_schemas.profile import Evidence, Item, PastItem
from wespoke_schemas.reading.current import confidence_at

SUREST = 0.99
_JUST_CLOSED = 4


class Said(NamedTuple):
    """A claim, and where it was made."""

    claim: Claim
    conversation_id: str
    agent_id: str
    number: int
    """Its place among the claims of its episode."""
    episode: str


@dataclass(slots=True)
class Held:
    """An item, and the claims behind it, oldest first."""

    item: Item
    support: list[Said]
    conversations: set[str]

    def with_evidence(self, most: int | None = None) -> Item:
        support = self.support[-most:] if most else self.support
        found = (Evidence(said.conversation_id, entry) for said in support for entry in said.claim.evidence)
        evidence = tuple(dict.fromkeys(found))
        return replace(self.item, evidence=evidence[-most:] if most else evidence)


@dataclass
class Folded:
    held: list[Held]
    """Not ended or replaced. They may still have expired or faded by the time of reading."""
    history: list[PastItem]
    past_support: dict[str, list[Said]]
    """The claims behind each item in the history, by its id."""
    replaced: dict[str, set[str]]
    """By an item's id, the ids of those whose place it took."""

    def forebears(self, item_id: str) -> set[str]:
        """The ids in the history that an item had itself, or replaced at any remove."""
        found, queue = {item_id}, [item_id]
        while queue:
            more = self.replaced.get(queue.pop(), set()) - found
            found |= more
            queue += more
        return found & self.past_support.keys()


def fold(claims: Iterable[Said], settings: MemorySettings) -> Folded:
    """Applies the claims in event-time order, so the order in which they came cannot matter."""
    memory = _Memory(settings)
    for said in sorted(claims, key=lambda s: (s.claim.observed_at, s.conversation_id, s.episode, s.number)):
        memory.apply(said)
    held = [held for kind in memory.current.values() for held in kind.values()]
    return Folded(held, memory.history, memory.past_support, memory.replaced)


@dataclass
class _Memory:
    settings: MemorySettings
    current: dict[ItemKind, dict[Slot, Held]] = field(default_factory=lambda: defaultdict(dict))
    by_key: dict[tuple[str, str], dict[Slot, None]] = field(default_factory=lambda: defaultdict(dict))
    history: list[PastItem] = field(default_factory=list)
    past_support: dict[str, list[Said]] = field(default_factory=dict)
    replaced: dict[str, set[str]] = field(default_factory=dict)
    closed: dict[str, list[Item]] = field(default_factory=lambda: defaultdict(list))
    """By episode, the open items that it closed."""
    edited: dict[str, str] = field(default_factory=dict)
    """By an edit's episode, the id of the item that its next claim takes the place of."""

    def apply(self, said: Said) -> None:
        claim, current = said.claim, self.current[said.claim.kind]
        if claim.item_id:
            self._edit(claim)
            self.edited[said.episode] = claim.item_id
            return
        if claim.ends:
            self._end(claim, self.closed[said.episode])
            return

        # What an operator gives as a key's one value is meant to the letter.
        as_written = claim.single and said.agent_id.startswith(OPERATOR)
        if not as_written and (value := fullest_value(claim, self._newest)) != claim.value:
            claim = replace(claim, value=value)
            said = said._replace(claim=claim)
        outdated = outdated_by(claim, self._newest)
        for item in outdated:
            self._retire(item.kind, slot_of(item), claim.observed_at, "replaced")

        slot = slot_of(claim)
        rivals = list(self.by_key[slot[:2]]) if claim.single else [slot] * (slot in current)
        beaten = [rival for rival in rivals if _contradicts(claim, slot, current[rival].item, rival)]
        if claim.source == "inferred" and any(self._still_stated(current[r].item, claim) for r in beaten):
            return
        gone = {item.id for item in outdated} | {current[rival].item.id for rival in beaten}
        for rival in beaten:
            self._retire(claim.kind, rival, claim.observed_at, "replaced")

        if held := current.get(slot):
            held.item = self._reinforced(held, said)
            held.support.append(said)
            held.conversations.add(said.conversation_id)
        else:
            current[slot] = Held(self._item(claim, slot), [said], {said.conversation_id})
            self.by_key[slot[:2]][slot] = None
        if said.episode in self.edited:
            gone.add(self.edited.pop(said.episode))
        if gone:
            self.replaced.setdefault(current[slot].item.id, set()).update(gone)

    def _end(self, claim: Claim, closed: list[Item]) -> None:
        exact = self.current[claim.kind].get(slot_of(claim))
        for item in [exact.item] if exact else ended_by(claim, self._newest, closed[-_JUST_CLOSED:]):
            self._retire(item.kind, slot_of(item), claim.observed_at, "ended")
            if item.kind == "open_item":
                closed.append(item)

    def _edit(self, claim: Claim) -> None:
        for slot, held in list(self.current[claim.kind].items()):
            if held.item.id == claim.item_id:
                self._retire(claim.kind, slot, claim.observed_at, "ended")
        if claim.deletes:
            self.history = [item for item in self.history if item.id != claim.item_id]

    def _newest(self, kind: ItemKind) -> Iterable[Item]:
        return (held.item for held in reversed(self.current[kind].values()))

    def _retire(self, kind: ItemKind, slot: Slot, at: datetime, how: Literal["replaced", "ended"]) -> None:
        del self.by_key[slot[:2]][slot]
        held = self.current[kind].pop(slot)
        self.history.append(PastItem(**asdict(held.with_evidence()), ended_at=at, ended_by=how))
        self.past_support.setdefault(held.item.id, []).extend(held.support)

    def _still_stated(self, item: Item, claim: Claim) -> bool:
        """A guess does not overrule what the caller said, until that has faded."""
        faded = confidence_at(item, self.settings.decay, claim.observed_at) < self.settings.hide_below
        return item.source == "stated" and not faded

    def _ceiling(self, claim: Claim) -> float:
        return self.settings.inferred_cap if claim.source == "inferred" else max(SUREST, claim.confidence)

    def _item(self, claim: Claim, slot: Slot) -> Item:
        return Item(
            id=blake2b("\0".join(slot).encode(), digest_size=8).hexdigest(),
            kind=claim.kind,
            key=claim.key,
            value=claim.value,
            confidence=round(min(claim.confidence, self._ceiling(claim)), 3),
            observed_at=claim.observed_at,
            expires_at=claim.expires_at,
            evidence=(),
            source=claim.source,
            polarity=claim.polarity or ("like" if claim.kind == "preference" else None),
            due_at=claim.due_at,
        )

    def _reinforced(self, held: Held, said: Said) -> Item:
        """A new conversation closes part of the gap to certainty. Repeats within one count once."""
        old, claim = held.item, said.claim
        new = self._item(claim, slot_of(claim))
        left = confidence_at(old, self.settings.decay, claim.observed_at)
        confidence = max(left, new.confidence)
        if said.conversation_id not in held.conversations:
            confidence = max(confidence, min(1 - (1 - left) * (1 - new.confidence), self._ceiling(claim)))
        source = "stated" if self._still_stated(old, claim) else new.source
        return replace(new, confidence=round(confidence, 3), source=source, due_at=new.due_at or old.due_at)


def _contradicts(claim: Claim, slot: Slot, item: Item, item_slot: Slot) -> bool:
    """The same thing with the opposite polarity, or another value for a key that holds only one."""
    same_polarity = (claim.polarity == "dislike") == (item.polarity == "dislike")
    return not same_polarity if slot == item_slot else same_polarity
