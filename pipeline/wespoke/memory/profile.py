"""Builds the profile record from a ledger. It depends on no clock, so a replay gives the same bytes."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import zip_longest

from msgspec import json
from msgspec.structs import replace

from wespoke.identity.resolve import KINDS
from wespoke.memory.fold import fold
from wespoke.memory.ledger import SUMMARY, TOPICS, PoolLedger
from wespoke.memory.settings import MemorySettings
from wespoke_schemas.episode import Episode
from wespoke_schemas.profile import PART_OF, Decay, Identities, Interaction, Item, Profile
from wespoke_schemas.reading.current import confidence_at, holds_at
from wespoke_schemas.reading.summary import summarise

MOST_BYTES = 32 * 1024
SUMMARY_BYTES = 3 * 1024
MOST_EVIDENCE = 3
MOST_TOPICS = 8
MOST_HANDLES = 10
_NEVER = datetime.max.replace(tzinfo=UTC)


def build_profile(
    space: str,
    pool: str,
    individual_id: str,
    handles: Iterable[str],
    ledger: PoolLedger,
    settings: MemorySettings,
) -> Profile:
    """Leaves out what had already expired or faded at the latest conversation, and what does not fit."""
    episodes, decay = ledger.conversations()[::-1], settings.decay
    latest = max(episode.ended_at for episode in episodes or ledger.episodes.values())
    written = ledger.rewritten(TOPICS)
    topics = Counter(written.split("\n") if written else (t for episode in episodes for t in episode.topics))
    profile = Profile(
        space=space,
        pool=pool,
        individual_id=individual_id,
        identities=_identities(list(handles)),
        topics=tuple(topic for topic, _ in topics.most_common(MOST_TOPICS)),
        interaction_count=len({episode.conversation_id for episode in episodes}),
        recent_interactions=tuple(map(_interaction, episodes[: settings.recent_interactions])),
        decay=decay,
    )
    held = fold(ledger.claims, settings).held
    items = [h.with_evidence(MOST_EVIDENCE) for h in held if holds_at(h.item, decay, latest)]
    ranked = sorted(items, key=lambda item: _relevance(item, decay, latest))
    fitting = _fitting(ranked, MOST_BYTES - SUMMARY_BYTES - len(json.encode(profile)))
    profile = replace(profile, **_parts(fitting))
    if summary := ledger.rewritten(SUMMARY):
        return replace(profile, summary=summary, summary_edited=True)
    # A consumer may show this summary as it is, at any time, so it leaves out all that will expire.
    lasting = replace(profile, **_parts([item for item in fitting if item.expires_at is None]))
    return replace(profile, summary=summarise(lasting))


def _identities(handles: list[str]) -> Identities:
    def of_kind(kind: str) -> tuple[str, ...]:
        return tuple(h.partition(":")[2] for h in handles if h.startswith(f"{kind}:"))[:MOST_HANDLES]

    return Identities(**{kind: of_kind(kind) for kind in KINDS})


def _interaction(episode: Episode) -> Interaction:
    return Interaction(
        episode.conversation_id,
        episode.started_at,
        episode.channel,
        episode.agent_id,
        episode.outcome,
        episode.topics,
    )


def _relevance(item: Item, decay: Decay, at: datetime) -> tuple[object, ...]:
    """The name first; open items by due date; preferences by what is left of them; then the newest."""
    strength = confidence_at(item, decay, at) if item.kind == "preference" else 1
    return item.key != "name", item.due_at or _NEVER, -strength, -item.observed_at.timestamp(), item.id


def _fitting(ranked: list[Item], room: int) -> list[Item]:
    """Takes the parts' items in turn, so that a flood of one part cannot push out another."""
    fitting: list[Item] = []
    for rank in zip_longest(*_parts(ranked).values()):
        for item in filter(None, rank):
            room -= len(json.encode(item)) + 1
            if room < 0:
                return fitting
            fitting.append(item)
    return fitting


def _parts(items: list[Item]) -> dict[str, tuple[Item, ...]]:
    return {part: tuple(item for item in items if item.kind == kind) for kind, part in PART_OF.items()}
