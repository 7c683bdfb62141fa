"""A phrase that says what a value is, in its place in a turn."""

from dataclasses import dataclass


@dataclass(slots=True)
class Cue:
    """Words `first` to `last` speak of a `kind` of value."""

    first: int
    last: int
    kind: str
    names: bool
    """False for a mere hint."""
    fragment: bool = False
    answered: bool = False
    """Set once a value in the same turn is put down to it."""
