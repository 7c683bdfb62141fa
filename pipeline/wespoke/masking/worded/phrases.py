"""Tells the words of a turn that could be a password or an answer from the talk around them."""

import re
from collections.abc import Container, Iterator

from wespoke.masking import kinds
from wespoke.masking.cues.cue import Cue
from wespoke.masking.state import MOST_LENGTHS, Dictation
from wespoke.masking.text.everyday_words import COPULAS, CORRECTIONS, FUNCTION_WORDS, LEAD_INS, TALK
from wespoke.masking.text.letters import SEPARATORS, SPELLING, is_letter
from wespoke.masking.text.number_words import CURRENCIES, CURRENCY_SIGNS, MONTHS, ORDINALS, UNITS, VALUES
from wespoke.masking.text.tokens import Found, Tokens, word_set

INTRODUCERS = (COPULAS | CORRECTIONS) - {"not"} | word_set("""
    called named or maybe probably either try tried just llamaba llama say said spelled spelt use used
    believe
""")
INSIDE = SPELLING | word_set(
    "of and with a an upper lower uppercase case number on followed by la y to oh i my you me all word digit"
)
"""What may stand between two parts of a dictated value."""

PARTICLES = word_set("the de del la el los")
_TITLE_JOINS = frozenset({"", "of", "of the", "the", "de", "de la", "on", "upon", "and", "um", "uh"})
_NEVER_A_PART = (
    FUNCTION_WORDS
    | frozenset(ORDINALS)
    | word_set("""
    good great fine lovely perfect brilliant cool cheers hey dear god gosh wow oops course certainly
    absolutely spelled spelt called named name answer password word letter character remember recall llamaba
    llama email address mail mother mum mom pet dog cat maiden give take need want send
""")
)
_BEFORE_A_PRONOUN = (TALK - LEAD_INS) | {"that", "no"}
_PASSWORD_SHAPE = re.compile(
    r"(?=.*[a-zA-Z]{2}|\d*(?:[a-z]\d+){4})(?=.*(?:\d|[!#$%&*@_^+=~]\w)).{6,}|.*[a-z][A-Z].*[a-z][A-Z].*"
)
_SYMBOL_WORDS = word_set("""
    exclamation ampersand asterisk star hash hashtag dollar percent slash symbol sign mark point bang
""")
_SYMBOLS = "!#$%&*@_^+~"
_MOST_WORDS = 40
_MOST_CHARACTERS = 80


class Phrases:
    """The phrases of one turn, each from word `first` to word `last`. A phrase can be claimed once."""

    def __init__(self, tokens: Tokens, cues: list[Cue], taken: Container[int]) -> None:
        self.tokens, self._taken = tokens, taken
        self._cued = {index for cue in cues if cue.names for index in range(cue.first, cue.last + 1)}
        self._claimed: set[int] = set()
        self.dictation: Dictation | None = None
        """The lengths of what has been claimed."""
        self.unsure = False
        """Whether what has been claimed may be mere talk, or only a part of the answer."""
        self._chunk_ends = list(range(len(tokens.words)))
        for index in reversed(range(1, len(tokens.words))):
            gap = tokens.gaps[index]
            if gap == " " or '"' in gap or gap in ("...", "=") or tokens.words[index] == "'s":
                continue
            if tokens.touches(index) and index not in taken:
                self._chunk_ends[index - 1] = self._chunk_ends[index]

    def claim(self, first: int, last: int, kind: str) -> Found:
        tokens = self.tokens
        self._claimed.update(range(first, last + 1))
        earlier = self.dictation.lengths if self.dictation else ()
        lengths = tuple(min(len(word), 99) for word in tokens.words[first : last + 1])
        self.dictation = Dictation(kind, lengths=(earlier + lengths)[:MOST_LENGTHS])
        if len(tokens.words[first]) == 1 and tokens.word(first - 1) in ("capital", "uppercase", "lowercase"):
            first -= 1
        for _ in range(2):
            # "The Godfather", "de la Cruz".
            first -= (
                tokens.word(first - 1) in PARTICLES
                and not tokens.opens_clause(first)
                and self.is_free(first - 1)
            )
        start, end = tokens.start(first), tokens.end(last)
        if kind == kinds.PASSWORD:
            before, after = tokens.gaps[first], tokens.gaps[last + 1]
            start -= len(before) - len(before.rstrip(_SYMBOLS))
            end += len(after) - len(after.lstrip(_SYMBOLS))
        return Found(start, end, kind)

    def is_free(self, index: int) -> bool:
        return 0 <= index < len(self.tokens.words) and index not in self._taken and index not in self._claimed

    def chunk_end(self, index: int) -> int:
        """The last word of what is written with this one, without a space."""
        return self._chunk_ends[index]

    def chunk(self, index: int) -> str:
        """The start of what is written from this word on, without a space."""
        start = self.tokens.start(index)
        return self.tokens.text[start : min(self.tokens.end(self.chunk_end(index)), start + _MOST_CHARACTERS)]

    def is_shaped(self, index: int) -> bool:
        """Whether what is written from this word on looks like a password."""
        return self.is_free(index) and bool(_PASSWORD_SHAPE.fullmatch(self.chunk(index)))

    def is_content(self, index: int) -> bool:
        if not self.is_free(index):
            return False
        tokens = self.tokens
        before, word, after = tokens.word(index - 1), tokens.words[index], tokens.word(index + 1)
        if word.isalpha() and after.isdigit() and not tokens.gaps[index + 1].strip(_SYMBOLS):
            return True
        if index in self._cued or (word in ("st", "nd", "rd", "th") and tokens.touches(index)):
            return False
        if word in VALUES or word.isdigit():
            measured = after in UNITS or after in CURRENCIES or tokens.gaps[index].endswith(CURRENCY_SIGNS)
            is_pronoun = word == "one" and before in _BEFORE_A_PRONOUN
            return not (is_pronoun or (measured and not tokens.touches(index)))
        if word not in TALK or before in SEPARATORS or (word == "oh" and before in VALUES and not after):
            return True
        if word in MONTHS:
            return before == "of" or after in VALUES or after.isdigit()
        if word == "the" or word in ORDINALS:
            return not MONTHS.keys().isdisjoint(tokens.words[index + 1 : index + 4])
        return (len(word) == 1 or before in ("for", "in")) and is_letter(tokens, index)

    def _is_spelled(self, index: int) -> bool:
        word = self.tokens.words[index]
        is_symbol = word in VALUES or word in SEPARATORS or word in _SYMBOL_WORDS or word.isdigit()
        return is_symbol or (is_letter(self.tokens, index) and not self.tokens.touches(index))

    def end_of(self, first: int) -> int:
        """The last word of a value that starts here."""
        tokens, last = self.tokens, self.chunk_end(first)
        if (quote := tokens.gaps[first][-1:]) in ('"', "'"):
            for index in range(first, min(first + 10, len(tokens.words))):
                if quote in tokens.gaps[index + 1]:
                    return index
        written_whole = last > first and tokens.gaps[first + 1] != "-"
        while last - first < _MOST_WORDS and (part := self._next_part(last, written_whole)):
            last = self.chunk_end(part)
        # "St Mary's", but not the verb of "Rex's the one".
        return last + (tokens.word(last + 1) == "'s" and tokens.word(last + 2) not in ("the", "my", "a"))

    def _next_part(self, last: int, written_whole: bool) -> int | None:
        tokens, index = self.tokens, last + 1
        while index - last < 4 and tokens.word(index) in INSIDE and not self.is_content(index):
            index += 1
        if not self.is_content(index):
            return None
        between = tokens.words[last + 1 : index]
        if any(map(tokens.opens_clause, range(last + 1, index + 1))):
            spelling = self._is_spelled(last) or "as" in between or "with" in between
            return index if spelling and self._is_spelled(index) else None
        goes_on = " ".join(between) in _TITLE_JOINS or "then" in between or "by" in between
        return index if self._is_spelled(index) or (goes_on and not written_whole) else None

    def __iter__(self) -> Iterator[tuple[int, int]]:
        """Each unclaimed stretch of words that is not mere talk."""
        index, done = 0, -1
        while index < len(self.tokens.words):
            if self.is_content(index):
                first, last = index, self.end_of(index)
                while first - 1 > done and index - first < 8 and self._is_part(first - 1):
                    first -= 1
                yield first, last
                index = done = last
            index += 1

    def _is_part(self, index: int) -> bool:
        """Whether a common word starts the value after it, as in "welcome one"."""
        tokens, word = self.tokens, self.tokens.words[index]
        if not self.is_free(index) or index in self._cued:
            return False
        if tokens.touches(index + 1):
            return tokens.gaps[index + 1] not in (",", ":", ".") and word != "'s"
        if word == "at" and index == 0:
            # The rest of an e-mail address.
            return True
        return (word in ("de", "del", "la", "el") or word not in _NEVER_A_PART) and not tokens.opens_clause(
            index + 1
        )
