"""The `[masking]` table of the settings."""

import re
from typing import Literal

from msgspec import Struct

from wespoke.masking.kinds import ALWAYS_MASKED, KEPT_BY_DEFAULT, SECRETS


class CustomPattern(Struct, frozen=True, forbid_unknown_fields=True):
    """An operator's own secret: whatever `regex` matches, ignoring case, becomes `<type>`."""

    type: str
    regex: str

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[A-Z][A-Z0-9_]*", self.type):
            raise ValueError(f"masking pattern type {self.type!r} must be capitals, digits and underscores")
        _check_regex(self.regex)


class MaskingSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """What to mask. A value that would keep a card, credential or government id is refused."""

    policy: dict[str, Literal["mask", "keep"]] = {}
    """Changes to the default action, by type."""
    patterns: tuple[CustomPattern, ...] = ()
    allow: tuple[str, ...] = ()
    """Values to leave readable, such as the company's own phone number."""
    allow_patterns: tuple[str, ...] = ()
    """Regular expressions for values to leave readable, such as the company's order numbers."""
    ner_model: str = "dslim/distilbert-NER"
    """A DistilBERT tagger, by Hugging Face name or folder. Loaded only to mask names or addresses."""

    def __post_init__(self) -> None:
        known = SECRETS | KEPT_BY_DEFAULT | {pattern.type for pattern in self.patterns}
        for kind, action in self.policy.items():
            if kind not in known:
                raise ValueError(f"unknown masking type {kind!r}; the types are {', '.join(sorted(known))}")
            if action == "keep" and kind in ALWAYS_MASKED:
                raise ValueError(f"{kind} cannot be kept: cards, credentials and government ids are masked")
        for regex in self.allow_patterns:
            _check_regex(regex)

    def masked_types(self) -> frozenset[str]:
        """Every type that this policy masks."""
        actions = dict.fromkeys(SECRETS | {p.type for p in self.patterns}, "mask") | self.policy
        return frozenset(kind for kind, action in actions.items() if action == "mask")


def _check_regex(regex: str) -> None:
    try:
        re.compile(regex)
    except re.error as error:
        raise ValueError(f"masking pattern {regex!r} is not a regular expression: {error}") from None
