"""What has been asked, spoken of and given, as the numbers of a turn are read one by one."""

from wespoke.masking import kinds
from wespoke.masking.figures.number import Number
from wespoke.masking.kinds import SECRETS
from wespoke.masking.numbers.by_cue import TurnCues
from wespoke.masking.state import MOST_LENGTHS, Dictation, MaskState, Weight

OPEN_FOR_TURNS = 4
_NEARBY_WORDS = 6


class Context:
    """The conversation as it stands at one number of a turn."""

    def __init__(self, state: MaskState, cues: TurnCues, caller: bool, *, wary: bool) -> None:
        self.wary = wary
        self.subjects, self.cues, self.caller = state.subjects, cues, caller
        self.asked = [subject.kind for subject in state.subjects if subject.weight is Weight.ASKED]
        self.dictation = state.dictation
        self.given: set[str] = set()

    def note(self, number: Number, kind: str) -> None:
        """Moves past a number."""
        last, size = self.dictation, min(len(number.run.digits), 99)
        finished = self.cues.is_fragment(number) or number.is_partly_hidden()
        if last and last.kind == kind:
            digits = min(last.digits + size, 99) if self.caller else last.digits
            self.dictation = Dictation(kind, digits, (*last.lengths, size)[-MOST_LENGTHS:], finished=finished)
        elif kind in SECRETS or kind in kinds.IDENTIFIERS or self.given.isdisjoint(SECRETS):
            self.dictation = Dictation(kind, size, (size,), finished=finished)
        self.given.add(kind)

    def waiting(self) -> list[str]:
        """What was asked for, and has not come in this turn."""
        return [kind for kind in self.asked if kind not in self.given]

    def awaited(self, number: Number) -> str | None:
        """The secret that was asked for, of which this has the usual length."""
        return next((kind for kind in self.waiting() if kind in SECRETS and number.is_whole(kind)), None)

    def asked_since(self, last: Dictation) -> bool:
        return any(subject.weight is Weight.ASKED and subject.age <= last.age for subject in self.subjects)

    def names_something_else(self, number: Number) -> bool:
        """Whether an amount, an order or the like is named beside it."""
        run = number.run
        return any(
            cue.names and cue.kind not in SECRETS and run.first - 4 <= cue.last and cue.first <= run.last + 3
            for cue in self.cues.around(number)
        )

    def speaks_of_something_else(self, number: Number) -> bool:
        """Whether an order, an amount or the like was named shortly before, or asked of the agent."""
        if self.subjects and not self.caller and number.size < kinds.LONG_NUMBER:
            latest = self.subjects[0]
            if latest.kind not in SECRETS and latest.weight is Weight.NAMED and latest.age == 0:
                return True
        return not number.dictated and any(
            (cue.kind in kinds.IDENTIFIERS or (cue.kind not in SECRETS and number.size < 6))
            and number.run.first - cue.last <= _NEARBY_WORDS
            for cue in self.cues.before(number, 1)
        )
