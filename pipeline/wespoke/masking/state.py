"""What masking remembers of a conversation between turns."""

from enum import IntEnum

from msgspec import Struct

from wespoke.masking import kinds

MOST_LENGTHS = 6


class Weight(IntEnum):
    """How firmly a subject was raised."""

    HINTED = 0
    """By a word with other uses: "card", "code"."""
    NAMED = 1
    """By name: "card number"."""
    ASKED = 2
    """In a question, so that the next value is its answer."""


ASKED = Weight.ASKED
"""For the code that every turn runs, since Python 3.11 is slow to look up a member."""


class Check(IntEnum):
    """How surely the agent is checking who the caller is."""

    NONE = 0
    LIKELY = 1
    """The agent has been asking for what proves it."""
    ANNOUNCED = 2
    """The agent has said so, and has yet to ask anything."""


class Subject(Struct, frozen=True, array_like=True):
    """A type of value that was spoken of `age` turns before the previous one."""

    kind: str
    weight: Weight
    age: int = 0


class Dictation(Struct, frozen=True, array_like=True):
    """The latest value, which may yet be continued, corrected or read back."""

    kind: str
    digits: int = 0
    """In all of its pieces so far."""
    lengths: tuple[int, ...] = ()
    """Of its latest pieces: digits of a number, or letters of a word."""
    age: int = 0
    finished: bool = False
    """Whether it has reached its end: an e-mail address its domain, a number its last digits."""
    doubtful: bool = False
    """Whether it was probably mere talk. It then answers no question, but its read-back is still masked."""

    def is_unfinished(self) -> bool:
        """Whether more digits are still to come."""
        return not self.finished and self.digits < kinds.USUAL_DIGITS.get(self.kind, (0,))[0]


class MaskState(Struct, frozen=True, omit_defaults=True):
    """Types and lengths only, never a value or its hash. Its size is bounded."""

    subjects: tuple[Subject, ...] = ()
    """The likeliest first."""
    dictation: Dictation | None = None
    wary: int = 0
    """For how many more turns a code may come unnamed, since locks or logins were spoken of."""
    check: Check = Check.NONE
