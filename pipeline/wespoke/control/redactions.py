"""What the deletion of an item takes with it."""

from collections import defaultdict
from itertools import product

from msgspec import json

from wespoke.memory.fold import Folded, Held, Said
from wespoke.memory.ledger import PoolLedger
from wespoke.memory.mentions import mentions, unquoted
from wespoke_connectors.tables import Tables
from wespoke_schemas.commands import Redact
from wespoke_schemas.memory import Memory
from wespoke_schemas.topics import Topic


def deleted_with(held: Held, folded: Folded) -> list[Said]:
    """The claims behind an item, and behind the values that it replaced, which would otherwise come back."""
    earlier = sorted(folded.forebears(held.item.id))
    return [*held.support, *(said for past_id in earlier for said in folded.past_support[past_id])]


def redactions(
    tables: Tables, space: str, ledger: PoolLedger, value: str, deleted: list[Said]
) -> list[Redact]:
    """For each episode that says the value or a deleted claim, what to take out of it.

    The claims of open items that quote one go too.
    """
    by_episode: dict[tuple[str, str], list[Said]] = defaultdict(list)
    for said in deleted:
        by_episode[said.episode, said.claim.value].append(said)
    for key in ledger.episodes:
        by_episode.setdefault((key, value), [])
    claims = [said.claim for said in deleted]
    quoting = [said for said in ledger.claims if unquoted(said.claim, claims) != said.claim]
    for said, claim in product(quoting, claims):
        by_episode.setdefault((said.episode, claim.value), [])

    found = []
    for (key, words), support in by_episode.items():
        evidence = {entry_id for said in support for entry_id in said.claim.evidence}
        messages = tuple(
            int(row.rpartition("/")[2])
            for row, record in tables.scan(Topic.MEMORIES, f"{key}/m/")
            if (message := json.decode(record, type=Memory)).entry_id in evidence
            or mentions(message.text, words, wholly=not support)
        )
        numbers = tuple(said.number for said in (*support, *quoting) if said.episode == key)
        if numbers or messages:
            found.append(Redact(space, ledger.episodes[key].conversation_id, key, words, numbers, messages))
    return found
