"""One number in its place in a turn: how it is said, and what types of value it could be."""

import re

from wespoke.masking import kinds
from wespoke.masking.kinds import MASKED_BY_DEFAULT as SECRETS
from wespoke.masking.number_words import MONTHS, ORDINALS, STREETS, STREETS_BEFORE_NAME, word_set
from wespoke.masking.pieces import STARTERS, Form
from wespoke.masking.runs import Run, is_letter
from wespoke.masking.talk import FUNCTION_WORDS, LEAD_INS, PREPOSITIONS, TALK
from wespoke.masking.tokens import Tokens

DATED = (kinds.DATE_OF_BIRTH, kinds.EXPIRY, kinds.SECURITY_ANSWER)

_AFTER_A_VALUE = TALK - word_set("of in at off out more per each day time years last ago a an today tomorrow")
_PERSONAL = re.compile(r"\+.*|\(\d{2,5}\).*|\d{3}[-. ]\d{2,3}[-. ]\d{4}|07\d{3} ?\d{3} ?\d{3}")
_ORDINAL_ENDS = frozenset({*ORDINALS, "st", "nd", "rd", "th"})
_EXPIRY_YEAR = re.compile(r"(?:20)?(?:2[3-9]|3\d)")
_HIDDEN_PART = re.compile(r"(?:[x*#]{2,}|\.\.\.)[ -]?$")
_BEFORE_AN_AGE = ("i'm", "i am", "i was", "he is", "he 's")
_EVENT_BEFORE = word_set("to for on since from until till dated in by before after desde")
_LEAD_WORDS = 6


class Number:
    def __init__(self, tokens: Tokens, run: Run) -> None:
        self.tokens, self.run, self.form = tokens, run, run.form
        self.size = len(run.chain)
        """Its digits, with those of the pieces that it is dictated with."""
        first, last = run.pieces[0].first, run.pieces[-1].last
        if run.form is Form.DATE:
            first -= tokens.word(first - 1) in ("the", "el")
            first -= tokens.word(first - 1) in ("of", "de")
        self.before = "" if tokens.opens_clause(first) else tokens.word(first - 1)
        """The word before it in its clause, or ""."""
        self.closes = (
            tokens.opens_clause(last + 1)
            or tokens.word(last + 1) in _AFTER_A_VALUE
            or tokens.word(last + 1).isdigit()
            or is_letter(tokens, last + 1)
            or self.size > len(run.digits)
        )
        spelled = is_letter(tokens, first - 1) and (
            len(self.before) <= 2 or not tokens.written(first - 1).isupper()
        )
        opens = not self.before or self.before in LEAD_INS or run.follows or spelled
        self.is_age = self.size == 2 and " ".join(tokens.words[max(0, first - 2) : first]).endswith(
            _BEFORE_AN_AGE
        )
        self.alone = opens and self.closes and not self.is_age
        """Given for its own sake ("it's 4821, thanks"), not used ("4821 of them")."""
        self.placed = self.is_age or (self.before in PREPOSITIONS and self.size < 7)
        """A preposition makes a time or an amount of it."""
        lone_word = self.size < 2 and len(run.pieces) == 1
        self.slight = lone_word and (tokens.words[run.first] == "one" or run.form is Form.DATE)
        """A lone "one", "first" or "may", which is seldom a number."""
        self.dictated = run.is_dictated(tokens)
        self.is_year = self.size == 4 and "1900" < run.chain < "2050"

    def written(self) -> str:
        """In lower case, with the plus sign or bracket that opens it."""
        tokens, run = self.tokens, self.run
        start = tokens.start(run.first) - tokens.gaps[run.first].endswith(("+", "("))
        return tokens.lower[start : min(tokens.end(run.last), start + 80)]

    def lead(self) -> list[str]:
        """The few words before it."""
        return self.tokens.words[max(0, self.run.first - _LEAD_WORDS) : self.run.first]

    def is_bare(self) -> bool:
        """Whether nothing but small talk and other numbers lead up to it."""
        return all(
            word in TALK or word in STARTERS or word.isdigit() or is_letter(self.tokens, index)
            for index, word in enumerate(self.lead(), max(0, self.run.first - _LEAD_WORDS))
        )

    def fills_turn(self) -> bool:
        return len(self.tokens.words) <= self.run.last - self.run.first + 4

    def picks_one(self) -> bool:
        """Whether it names a card or an account by its last four digits: "the 9903 one"."""
        return self.before == "the" and self.size == 5 and self.tokens.words[self.run.last] == "one"

    def is_used(self) -> bool:
        """Whether it reads as a time, a year or a price."""
        return self.placed or self.is_year or self.before in ("the", "a")

    def fits(self, kind: str, *, surely: bool = False) -> bool:
        """Whether it could be such a value. `surely` allows for a speech recogniser's odd formatting."""
        digits = len(self.run.digits)
        if kind not in SECRETS:
            zip_plus_four = (
                kind == kinds.ADDRESS
                and digits == 9
                and (
                    self.run.last - self.run.first == 1
                    or "dash" in self.tokens.words[self.run.first : self.run.last]
                )
            )
            return (
                self.size <= kinds.MOST_DIGITS.get(kind, 40)
                or zip_plus_four
                or (self.form is not Form.DIGITS and digits < 13)
            )
        if digits > kinds.MOST_DIGITS.get(kind, digits):
            return False
        if self.form is Form.DATE:
            return kind in DATED or (surely and not self.names_month())
        if self.form is Form.CODE:
            return (
                kind in kinds.LETTERED or digits >= 6 or (digits >= 3 and len(self.written()) == digits + 1)
            )
        return surely or self.form is Form.DIGITS

    def is_whole(self, kind: str) -> bool:
        """Whether it has the usual length of such a value."""
        if self.form is Form.DATE:
            return kind in DATED and self.size >= 3 and (kind == kinds.EXPIRY or not self.is_lately())
        return self.form is not Form.AMOUNT and self.size in kinds.USUAL_DIGITS.get(kind, ())

    def names_month(self) -> bool:
        words = self.tokens.words[self.run.first : self.run.last + 1]
        return self.form is Form.DATE and not all(map(str.isdigit, words))

    def names_day(self) -> bool:
        """Whether a date starts with its day, or has an ordinal: 30 June, June 30th."""
        words = self.tokens.words[self.run.first : self.run.last + 1]
        starts_with_day = words[0] not in MONTHS and not MONTHS.keys().isdisjoint(words)
        return self.form is Form.DATE and (starts_with_day or words[-1] in _ORDINAL_ENDS)

    def is_month_and_year(self) -> bool:
        """Whether it is written as a card's expiry is: 03/27, March 2027, march twenty seven."""
        words = self.tokens.words[self.run.first : self.run.last + 1]
        if self.form is not Form.DATE or (len(words) != 2 and words[0].isdigit()):
            return False
        year = words[1] if words[0].isdigit() else self.run.digits
        is_month = words[0] in MONTHS or (words[0].isdigit() and int(words[0][:3]) <= 12)
        return is_month and bool(_EXPIRY_YEAR.fullmatch(year)) and not self.names_day()

    def looks_personal(self) -> bool:
        """Whether it is written the way that phone and social security numbers are."""
        return len(self.run.digits) >= 9 and bool(_PERSONAL.fullmatch(self.written()))

    def is_partly_hidden(self) -> bool:
        """Whether it is the visible end of a hidden number: ****4242, xxxx-4242."""
        tokens, run = self.tokens, self.run
        if len(run.digits) not in (4, 5, 6) or not tokens.words[run.last].isdigit():
            return False
        start, after = tokens.start(run.last), tokens.gaps[run.last + 1]
        hidden = _HIDDEN_PART.search(tokens.lower, max(0, start - 6), start)
        in_bold = after.startswith("**") and not after.startswith("***")
        trails_off = hidden is not None and "." in hidden[0] and self.before not in ("card", "account", "")
        return (hidden is not None and not in_bold and not trails_off) or after.lstrip().startswith("****")

    def is_lately(self) -> bool:
        """Whether a date ends in a year that is too recent for an adult's birth."""
        return "2015" < self._year() < "2040"

    def _year(self) -> str:
        """The year of a whole date, or "". Two figures are taken for a year only if it must be past."""
        run = self.run
        first, last = self.tokens.words[run.first], self.tokens.words[run.last]
        if (
            self.form is not Form.DATE
            or self.size < 4
            or not (self.names_month() or run.last - run.first == 2)
        ):
            return ""
        if len(first) == 4 and first.isdigit():
            return first
        if len(last) == 2 and last.isdigit() and not self.names_month():
            return f"19{last}" if last >= "40" else ""
        return run.digits[-4:] if self.size >= 5 else ""

    def is_birth_date(self) -> bool:
        """Whether it is a whole date of long ago, which no preposition ties to an event."""
        return "1900" < self._year() < "2010" and self.before not in _EVENT_BEFORE

    def street_end(self) -> int | None:
        """The last word of the street whose house number this is, if it is one."""
        tokens, run = self.tokens, self.run
        if len(run.digits) > (9 if len(run.pieces) == 2 else 6) or tokens.opens_clause(run.last + 1):
            return None
        if tokens.word(run.last + 1) in STREETS_BEFORE_NAME:
            return min(run.last + 2, len(tokens.words) - 1)
        for index in range(run.last + 1, min(run.last + 5, len(tokens.words))):
            word = tokens.words[index]
            if word in STREETS and (index > run.last + 1 or word in ("broadway", "st", "street")):
                return index
            if tokens.opens_clause(index + 1) or (word in FUNCTION_WORDS and word not in ("new", "old")):
                break
        return None
