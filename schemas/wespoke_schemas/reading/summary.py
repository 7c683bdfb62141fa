"""The profile's summary: plain sentences, rendered from its items alone."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from wespoke_schemas.profile import Item, Profile

OUTCOMES = {
    "resolved": "was resolved",
    "unresolved": "was left unresolved",
    "follow_up": "ended with something still to do",
    "escalated": "was escalated",
}
MOST_ITEMS = 4
MOST_FACT_KEYS = 8
MOST_BYTES = 2800

_NAMES = ("name", "preferred_name")
_WHAT_THEY_DO = {
    "address": "live at {}",
    "location": "live in {}",
    "language": "speak {}",
    "age": "are aged {}",
    "marital_status": "are {}",
    "allergy": "are allergic to {}",
    "technology": "use {}",
}
_ONE_OR_MORE = {"pet": "pets", "vehicle": "vehicles", "device": "devices", "service": "services"}
_THEIR = ("role", "employer", "school", "plan", "diet", "phone", "computer")
_MATTERS_MOST = ("accessibility", "allergy", "language")
_ORDER = re.compile(
    r"(?:call|ring|phone|text|e-?mail|message|send|post|leave|contact|share|put|use|park|offer|sell|knock|book"
    r"|charge|deliver|discuss|mention|give|ask|change|renew|substitute|transfer|tell|try|be)\b"
    r"|\w+ (?:them|their|the|it|any|an?)\b",
    re.I,
)
_HABIT = re.compile(r"\w*[aeiouy]\w*ing \w", re.I)


def summarise(profile: Profile) -> str:
    """Who this is and where things stand. Says nothing that the profile's other parts do not.

    What an agent must act on comes first, and whole sentences are left out once the summary is full.
    """
    sentences = (
        *_contact(profile),
        *_open_items(profile.open_items),
        *_do_nots(profile.do_not),
        *_facts(profile.facts),
        *_preferences(profile.preferences),
    )
    kept, room = [], MOST_BYTES
    for sentence in sentences:
        # A quote or a backslash takes two bytes in JSON.
        size = len(sentence.encode()) + sentence.count('"') + sentence.count("\\") + 1
        if size <= room:
            kept.append(sentence)
            room -= size
    return " ".join(kept)


def _contact(profile: Profile) -> Iterator[str]:
    name, familiar = (next((f.value for f in profile.facts if f.key == key), None) for key in _NAMES)
    who = f"{name}, who goes by {familiar}," if name and familiar else name or familiar or "The customer"
    count = profile.interaction_count
    if count:
        times = {1: "once", 2: "twice"}.get(count, f"{count} times")
        about = f", about {_joined(profile.topics[:3])}" if profile.topics else ""
        yield f"{who} has been in touch {times}{about}."
    # A pocket dial must not hide how the last real conversation ended.
    for since, interaction in enumerate(profile.recent_interactions):
        if interaction.outcome in OUTCOMES:
            which = (
                "That conversation" if count == 1 else "The last conversation" + " with content" * bool(since)
            )
            yield f"{which}, on {_day(interaction.at)}, {OUTCOMES[interaction.outcome]}."
            break


def _open_items(items: Sequence[Item]) -> Iterator[str]:
    for lead, theirs in (("Still open:", False), ("Still awaited from the customer:", True)):
        owed = [item for item in items if (item.key == "customer_task") == theirs]
        if owed:
            dated = (item.value + (f" (due {_day(item.due_at)})" if item.due_at else "") for item in owed)
            yield f"{lead} {_listed(dated)}."


def _do_nots(items: Sequence[Item]) -> Iterator[str]:
    groups: dict[str, list[str]] = {}
    for item in items[:MOST_ITEMS]:
        lead = "to stop" if _HABIT.match(item.value) else "not to" if _ORDER.match(item.value) else "to avoid"
        groups.setdefault(lead, []).append(_value(item))
    for lead, values in groups.items():
        yield f"They asked us {lead} {_joined(values, 'or' if lead == 'not to' else 'and')}."


def _facts(facts: Sequence[Item]) -> Iterator[str]:
    by_key: dict[str, list[str]] = {}
    for fact in sorted(facts, key=lambda fact: fact.key not in _MATTERS_MOST):
        if fact.key not in _NAMES:
            by_key.setdefault(fact.key, []).append(_value(fact))
    they, their, noted = [], [], []
    for key, values in list(by_key.items())[:MOST_FACT_KEYS]:
        said = _joined(values[:MOST_ITEMS])
        if key in _WHAT_THEY_DO:
            they.append(_WHAT_THEY_DO[key].format(said))
        elif key in _THEIR and len(values) == 1:
            their.append(f"their {key} is {said}")
        elif key == "family":
            their.append(f"their family includes their {said}")
        else:
            label = _ONE_OR_MORE.get(key, key) if len(values) > 1 else key
            noted.append(f"{label.replace('_', ' ').capitalize()}: {said}.")
    if they:
        yield f"They {_joined(they)}."
    if their:
        yield f"T{_joined(their)[1:]}."
    yield from noted


def _preferences(items: Sequence[Item]) -> Iterator[str]:
    groups: dict[str, list[str]] = {}
    for item in items:
        verb = "dislike" if item.polarity == "dislike" else "prefer"
        by = "contact by " if item.key == "contact_method" else ""
        groups.setdefault(f"seem to {verb}" if item.source == "inferred" else verb, []).append(
            by + _value(item)
        )
    for verb, values in groups.items():
        yield f"They {verb} {_joined(values[:MOST_ITEMS])}."


def _value(item: Item) -> str:
    return f"{item.value} (for now)" if item.expires_at else item.value


def _day(at: datetime) -> str:
    return f"{at.day} {at:%B %Y}"


def _listed(values: Iterable[str]) -> str:
    everything = list(values)
    more = len(everything) - MOST_ITEMS
    return "; ".join(everything[:MOST_ITEMS] + [f"and {more} more"] * (more > 0))


def _joined(words: Sequence[str], conjunction: str = "and") -> str:
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if len(words) > 1 else words[0]
