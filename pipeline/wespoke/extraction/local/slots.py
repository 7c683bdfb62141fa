"""Which part of a profile a span goes to, under which key, and whether it replaces what was there.

The tagger decides what is worth remembering. The word lists here only file it.
"""

import re
from typing import NamedTuple

from wespoke.extraction.local.values import IDENTIFIERS
from wespoke_schemas.claim import ItemKind


class Slot(NamedTuple):
    kind: ItemKind
    key: str
    single: bool = False


def _words(*alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(alternatives)})\b", re.I)


ENTITIES = IDENTIFIERS | {"product", "person", "place"}
OPEN = frozenset(("promise", "task", "need"))
PREFERENCES = frozenset(("contact", "time", "like", "dislike", "choice"))
_KEYS = {
    "city": "location",
    "marital": "marital_status",
    "tech": "technology",
    "access": "accessibility",
    "schedule": "work_pattern",
    "trip": "staying",
    "fact": "detail",
    "date": "key_date",
    "ref": "reference",
    "person": "contact_person",
}
_ONE_VALUE = frozenset(("name", "address", "city", "marital", "age"))
_ONE_UNLESS_ADDED = frozenset(("language", "role", "employer", "school"))
_ONE_IF_CHANGED = frozenset(("vehicle", "diet", "home", "schedule"))
_ADDS = _words("also", "too", "as well", "second", "another", "on the side", "added", "both")
_CHANGES = _words(
    r"now|nowadays|these days|instead|new|any ?more|no longer|(?:up|down)graded?",
    r"switch\w*|swapp?\w*|chang\w+|traded|replaced|mov\w+|migrated|gone",
)
_REPLACES = _words(r"(?:up|down)graded|switched|instead|migrated|no longer")
_PLAN = _words("plan", "tariff", "tier", "package", "membership", "member", r"subscri\w+", "(?:on|to) the")
_NICKNAME = _words("calls? me", "go by", "known as", "(?:it'?s|use) just", "nickname")
_CHANNEL = r"e-?mail\w*|text\w*|sms|whats ?app|phon\w+|call\w*|ring\w*|post|mail|letters?|telegram|signal"
CHANNELS = {
    "text": _words(r"text\w*", "sms"),
    "email": _words(r"e-?mail\w*"),
    "WhatsApp": _words(r"whats ?app\w*"),
    "phone call": _words(r"(?:tele)?phon\w+", r"call\w*", r"ring\w*"),
}
_SUBJECTS = {
    "seat": _words("aisle", "window seats?", "^window$", "middle seats?"),
    "day_of_week": _words("(?:mon|tues|wednes|thurs|fri|satur|sun|week)days?", "weekends?"),
    "time_of_day": _words(r"(?:morning|afternoon|evening|night)s?(?: slots?| appointments?)?$"),
    "delivery": _words(r"^(?:store |home )?(?:pick.?up|collect\w*|delivery|delivered)$"),
    "billing": _words(r"paperless|(?:paper|e-?|online|electronic) ?(?:bill|statement)\w*"),
}
_DEVICES = {
    "phone": _words(
        r"iphone|pixel(?! (?:watch|tablet|buds))|galaxy [saz] ?\w*",
        r"oneplus|redmi|moto\w*|nokia|oppo|vivo|xperia",
    ),
    "computer": _words("macbook|imac|thinkpad|chromebook|laptop|xps|latitude|inspiron|elitebook|surface"),
}
_DO_NOTS = {
    "marketing": _words(
        r"marketing|offers?|promo\w*|sell\w*|sales|upsell\w*|newsletters?|advert\w*|pitch\w*"
    ),
    "delivery": _words(r"deliver\w*|parcels?|packages?|couriers?|porch|doorstep"),
    "contact": _words(rf"(?:{_CHANNEL}|contact\w*|messag\w+|voice ?mails?)(?! them (?:mrs?|ms|miss|sir))"),
}
_PROMISES = {
    "refund": _words(r"refund\w*|reimburs\w+"),
    "callback": _words(r"call\w*|ring|phone (?:them|back)"),
    "visit": _words(r"engineer|technician|visit|plumber|electrician|come (?:out|round)"),
}


def _first(patterns: dict[str, re.Pattern[str]], value: str, default: str) -> str:
    return next((key for key, pattern in patterns.items() if pattern.search(value)), default)


def slot_for(label: str, value: str, around: str) -> Slot:
    """`around` is the text near the span, and the question that it answers."""
    key = _KEYS.get(label, label)
    if label in ENTITIES:
        return Slot("entity", key)
    if label == "dont":
        return Slot("do_not", _first(_DO_NOTS, value, "request"))
    if label in ("task", "need"):
        return Slot("open_item", "customer_task")
    if label in ("promise", "done"):
        return Slot("open_item", _first(_PROMISES, value, "promise"))
    adds = _ADDS.search(around) is not None and not _REPLACES.search(around)
    changes = not adds and _CHANGES.search(around) is not None
    if label == "contact":
        return Slot("preference", "contact_method", not adds)
    if label in PREFERENCES:
        key = _first(_SUBJECTS, value, "time_of_day" if label == "time" else "general")
        return Slot("preference", key, key != "general" and label != "dislike" and not adds)
    if label == "name" and " " not in value and _NICKNAME.search(around):
        return Slot("fact", "preferred_name", True)
    if label == "plan":
        named = changes or _PLAN.search(around) is not None
        return Slot("fact", "plan" if named and not adds else "service", named and not adds)
    if label == "device":
        key = _first(_DEVICES, value, key)
        return Slot("fact", key, changes and key != "device")
    single = label in _ONE_VALUE or (label in _ONE_UNLESS_ADDED and not adds)
    return Slot("fact", key, single or (label in _ONE_IF_CHANGED and changes))


def channel_named(value: str) -> str:
    """The usual name of a contact channel, if the value is no more than that."""
    named = [name for name, pattern in CHANNELS.items() if pattern.search(value)]
    return named[0] if len(named) == 1 and value.count(" ") < 2 else value
