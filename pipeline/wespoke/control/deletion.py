"""What the deletion of an item takes with it."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from msgspec import json

from wespoke.memory.fold import Folded, Held, Said, fold
from wespoke.memory.ledger import PoolLedger
from wespoke.memory.mentions import mentions, unquoted
from wespoke.memory.settings import MemorySettings
from wespoke_connectors.tables import Tables
from wespoke_schemas.commands import Redact
from wespoke_schemas.memory import Memory
from wespoke_schemas.profile import Item, PastItem
from wespoke_schemas.topics import Topic


class Deletion:
    """The item's claims go, and those of the values that it replaced, which would otherwise come back.

    So do the claims that quote any of them.
    """

    def __init__(self, held: Held, folded: Folded, ledger: PoolLedger) -> None:
        self._value, self._folded, self._ledger = held.item.value, folded, ledger
        earlier = sorted(folded.forebears(held.item.id))
        self._own = [*held.support, *(said for past_id in earlier for said in folded.past_support[past_id])]
        self.claims = [said.claim for said in self._own]
        self._quoting = [said for said in ledger.claims if unquoted(said.claim, self.claims) != said.claim]

    def reworded(self) -> Iterator[Item]:
        """The items that hold and quote it, without its words."""
        for item in (held.item for held in self._folded.held):
            if (rest := unquoted(item, self.claims)) != item:
                yield rest

    def revived(self, settings: MemorySettings) -> list[PastItem]:
        """The past items that would hold again, since what ended them quotes it."""
        gone = {(said.episode, said.number) for said in (*self._own, *self._quoting)}
        left = fold(
            (said for said in self._ledger.claims if (said.episode, said.number) not in gone), settings
        )
        ids = {held.item.id for held in left.held} - {held.item.id for held in self._folded.held}
        return list({past.id: past for past in self._folded.history if past.id in ids}.values())

    def redactions(self, tables: Tables, space: str) -> Iterator[Redact]:
        """For each episode that says a deleted value, what to take out of it."""
        by_episode: dict[tuple[str, str], list[Said]] = defaultdict(list)
        for said in self._own:
            by_episode[said.episode, said.claim.value].append(said)
        for key in self._ledger.episodes:
            by_episode.setdefault((key, self._value), [])
        for said, claim in product(self._quoting, self.claims):
            by_episode.setdefault((said.episode, claim.value), [])

        for (key, value), support in by_episode.items():
            evidence = {entry_id for said in support for entry_id in said.claim.evidence}
            messages = tuple(
                int(row.rpartition("/")[2])
                for row, record in tables.scan(Topic.MEMORIES, f"{key}/m/")
                if (message := json.decode(record, type=Memory)).entry_id in evidence
                or mentions(message.text, value, wholly=not support)
            )
            numbers = tuple(said.number for said in (*support, *self._quoting) if said.episode == key)
            if numbers or messages:
                yield Redact(space, self._ledger.episodes[key].conversation_id, key, value, numbers, messages)
