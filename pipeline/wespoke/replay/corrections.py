"""The episodes that an operator's correction rests on.

A correction names an item by its wording. Another extractor may word it differently, and so bring back what
was closed or deleted. These episodes are therefore copied, and not read again.
"""

from collections.abc import Iterator

from wespoke.memory.fold import fold
from wespoke.memory.ledger import Ledger
from wespoke.memory.settings import MemorySettings


def corrected_episodes(ledger: Ledger, settings: MemorySettings) -> Iterator[str]:
    for pool in ledger.pools.values():
        endings = [said.claim for said in pool.claims if said.claim.item_id]
        if not endings:
            continue
        support = fold(pool.claims, settings).past_support
        for claim in endings:
            yield from (said.episode for said in support.get(claim.item_id or "", ()))
        # A deleted item's claims are gone, so it may have been said in any earlier conversation.
        if deleted_at := max((claim.observed_at for claim in endings if claim.deletes), default=None):
            yield from (key for key, episode in pool.episodes.items() if episode.started_at <= deleted_at)
