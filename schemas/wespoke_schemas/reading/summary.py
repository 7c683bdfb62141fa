"""The profile's summary: plain sentences, rendered from its items alone."""

from collections.abc import Iterable, Sequence

from wespoke_schemas.profile import Item, Profile

OUTCOMES = {
    "resolved": "was resolved",
    "unresolved": "was left unresolved",
    "follow_up": "needs a follow-up",
    "escalated": "was escalated",
    "no_content": "had no content",
}
MOST_ITEMS = 4


def summarise(profile: Profile) -> str:
    """Who this is and where things stand. Says nothing that the profile's other parts do not."""
    name = next((fact.value for fact in profile.facts if fact.key == "name"), "The caller")
    likes = [item for item in profile.preferences if item.polarity != "dislike"]
    dislikes = [item for item in profile.preferences if item.polarity == "dislike"]
    sentences = [
        _contact(name, profile),
        _listing("On file:", (_labelled(fact) for fact in profile.facts if fact.key != "name")),
        _listing("Prefers", (item.value for item in likes)),
        _listing("Dislikes", (item.value for item in dislikes)),
        _listing("Asked us not to", (item.value for item in profile.do_not)),
        _listing("Still open:", (item.value for item in profile.open_items)),
    ]
    return " ".join(filter(None, sentences))


def _contact(name: str, profile: Profile) -> str:
    if not profile.recent_interactions:
        return ""
    count, latest = profile.interaction_count, profile.recent_interactions[0]
    times = {1: "once", 2: "twice"}.get(count, f"{count} times")
    about = f" about {_joined(profile.topics[:3])}" if profile.topics else ""
    day = f"{latest.at.day} {latest.at:%B %Y}"
    last = f"The last conversation, on {day}, {OUTCOMES[latest.outcome]}."
    return f"{name} has been in touch {times}{about}. {last}"


def _labelled(fact: Item) -> str:
    return f"{fact.key.replace('_', ' ')} {fact.value}"


def _listing(lead: str, values: Iterable[str]) -> str:
    shown = list(values)[:MOST_ITEMS]
    return f"{lead} {_joined(shown)}." if shown else ""


def _joined(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else words[0]
