"""Tells a value by its shape and checksum, once speech has been turned into figures."""

import re

from wespoke.masking import kinds
from wespoke.masking.number_words import word_set
from wespoke.masking.pieces import Form
from wespoke.masking.recognizers import Recognizers
from wespoke.masking.runs import Run
from wespoke.masking.tokens import Tokens

LONG_NUMBER = 7
"""The fewest digits that are masked when nothing explains them."""

_MAJOR_ISSUERS = re.compile(r"(?:4\d|5[1-5]|2[2-7]|6[0-5]|35|8[12])\d{14}|3[47]\d{13}|3[068]\d{12}")
_KNOWN_REFERENCE = re.compile(
    r"1z[\da-z]{16}|[a-z]{2}\d{9}[a-z]{2}|(?:tba|jd|jjd)\d{9,20}|\d{3}-\d{7}-\d{7}|[a-z]{2,6}[-_][\da-z_-]+"
    r"|(?:ord|inv|ref|inc|tkt|req|po|rma|clm|pol|txn|sn|kb)\d+|9[2-5](?: ?\d){20}"
)
_STARS = re.compile(r"(?:[x*]{2,}[ -]?)$")
_EVENT_BEFORE = word_set("on since from until till dated in by before after desde")


class Shapes:
    def __init__(self, recognizers: Recognizers) -> None:
        self._recognizers = recognizers

    @staticmethod
    def as_written(tokens: Tokens, run: Run) -> str:
        """The run in lower case, with the plus sign or bracket that opens it."""
        start = tokens.start(run.first)
        return tokens.lower[start - tokens.gaps[run.first].endswith(("+", "(")) : tokens.end(run.last)]

    def certain_card(self, tokens: Tokens, run: Run) -> str | None:
        """A valid number of a major issuer is a card, even when it is given as an order number."""
        for digits in (run.chain, run.digits):
            if 14 <= len(digits) <= 16 and _MAJOR_ISSUERS.fullmatch(digits):
                return self._recognizers.identify(digits, (kinds.CARD,))
        return None

    def phone(self, run: Run) -> str | None:
        return self._recognizers.identify(run.chain, (kinds.PHONE,))

    @staticmethod
    def is_starred(tokens: Tokens, run: Run) -> bool:
        """Whether it is the visible end of a hidden number: ****4242, xxxx-4242."""
        figure = next((i for i in range(run.first, run.last + 1) if tokens.words[i].isdigit()), None)
        if figure is None:
            return False
        start = tokens.start(figure)
        hidden = _STARS.search(tokens.lower, max(0, start - 6), start)
        bold = tokens.gaps[run.last + 1].startswith("**") and tokens.gaps[figure].endswith(" **")
        return (hidden is not None and not bold) or tokens.gaps[run.last + 1].lstrip().startswith("****")

    @staticmethod
    def is_lately(run: Run) -> bool:
        """Whether a date ends in a year that is too recent for an adult's birth."""
        return len(run.digits) >= 5 and "2015" < run.digits[-4:] < "2040"

    @staticmethod
    def is_birth_date(tokens: Tokens, run: Run) -> bool:
        """Whether it is a whole date of long ago, which no preposition ties to an event."""
        if run.form is not Form.DATE or len(run.digits) < 4:
            return False
        before = tokens.word(run.first - 1 - (tokens.word(run.first - 1) in ("the", "el")))
        if before in _EVENT_BEFORE:
            return False
        if len(run.digits) >= 5 and "1900" < run.digits[-4:] < "2010":
            return run.names_month(tokens) or run.last - run.first == 2
        first, last = tokens.words[run.first], tokens.words[run.last]
        in_figures = run.last - run.first == 2 and not run.names_month(tokens)
        return in_figures and (
            "1900" < first < "2010" if len(first) == 4 else len(last) == 2 and last >= "40"
        )

    def unexplained(self, tokens: Tokens, run: Run) -> str | None:
        """The type of a run that no word explains."""
        if run.form is Form.DATE:
            return kinds.DATE_OF_BIRTH if self.is_birth_date(tokens, run) else None
        if len(run.digits) >= 3 and self.is_starred(tokens, run):
            return kinds.CARD
        size = len(run.chain)
        if run.form is Form.AMOUNT or size < (4 if run.form is Form.CODE else LONG_NUMBER):
            return None
        written = self.as_written(tokens, run) if len(run.digits) <= 40 else ""
        if run.form is Form.CODE:
            return self._lettered(written, size)
        if _KNOWN_REFERENCE.fullmatch(written):
            return kinds.REFERENCE
        if written.startswith("+") or tokens.word(run.first - 1) == "plus":
            return kinds.PHONE if size <= 17 else kinds.NUMBER
        if 13 <= size <= 19:
            # A mistyped card fails its checksum, and is a card all the same.
            mistyped = size in (15, 16) and run.chain[0] in "23456"
            return (
                kinds.CARD
                if mistyped
                else self._recognizers.identify(run.chain, (kinds.CARD,)) or kinds.NUMBER
            )
        if re.fullmatch(r"\d{3}[-. ]\d\d[-. ]\d{4}", written):
            return kinds.SSN
        if size > 12 or size < 9:
            return kinds.NUMBER
        order = (
            (kinds.GOVERNMENT_ID, kinds.PHONE) if written.isdigit() else (kinds.PHONE, kinds.GOVERNMENT_ID)
        )
        return self._recognizers.identify(run.chain, order) or kinds.NUMBER

    def _lettered(self, written: str, size: int) -> str | None:
        compact = written.replace("-", "").lstrip("+(")
        if 8 <= len(compact) <= 34 and (kind := self._recognizers.identify(compact, (kinds.GOVERNMENT_ID,))):
            return kind
        if size < LONG_NUMBER:
            return None
        if _KNOWN_REFERENCE.fullmatch(written) and size < 13 + 7 * written.startswith(("1z", "j")):
            return kinds.REFERENCE
        return kinds.NUMBER if size >= 12 or re.search(r"\d(?:-?\d){6}", written) else None
