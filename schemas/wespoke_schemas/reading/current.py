"""A profile as it stands at some time: decay and expiry applied."""

from collections.abc import Callable, Iterable
from datetime import datetime

from msgspec.structs import replace

from wespoke_schemas.profile import PART_OF, Decay, Item, Profile
from wespoke_schemas.reading.summary import summarise

SECONDS_A_DAY = 86_400


def confidence_at(item: Item, decay: Decay, at: datetime) -> float:
    """Only preferences fade."""
    if item.kind != "preference" or decay.applied:
        return item.confidence
    days = max((at - item.observed_at).total_seconds(), 0) / SECONDS_A_DAY
    return round(item.confidence * float(0.5 ** (days / decay.half_life_days)), 3)


def holds_at(item: Item, decay: Decay, at: datetime) -> bool:
    if item.expires_at is not None and item.expires_at <= at:
        return False
    return item.kind != "preference" or confidence_at(item, decay, at) >= decay.hide_below


def items_at(items: Iterable[Item], decay: Decay, at: datetime) -> tuple[Item, ...]:
    """The items that have neither expired nor faded, with their confidence at that time."""
    return tuple(
        replace(item, confidence=confidence_at(item, decay, at)) if item.kind == "preference" else item
        for item in items
        if holds_at(item, decay, at)
    )


def profile_at(profile: Profile, at: datetime, allows: Callable[[Item], bool] | None = None) -> Profile:
    """The profile with only the items that hold and that the reader may see, and a summary of those."""
    parts = {
        part: items_at(filter(allows, getattr(profile, part)), profile.decay, at) for part in PART_OF.values()
    }
    current = replace(profile, **parts, decay=replace(profile.decay, applied=True))
    if profile.summary_edited and allows is None:
        return current
    return replace(current, summary=summarise(current), summary_edited=False)
