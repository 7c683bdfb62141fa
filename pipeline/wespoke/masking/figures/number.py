"""One number in its place in a turn: how it is said, and what types of value it could be."""

import re

from wespoke.masking import kinds
from wespoke.masking.figures.pieces import Form
from wespoke.masking.figures.runs import Run, is_year
from wespoke.masking.kinds import SECRETS
from wespoke.masking.text.everyday_words import FILLERS, FUNCTION_WORDS, LEAD_INS, PREPOSITIONS, TALK
from wespoke.masking.text.letters import is_letter
from wespoke.masking.text.number_words import MONTHS, ORDINALS, PLURALS, SOUND_ALIKES, STARTERS
from wespoke.masking.text.places import STREETS, STREETS_BEFORE_NAME
from wespoke.masking.text.tokens import Tokens, word_set

DATED = (kinds.DATE_OF_BIRTH, kinds.EXPIRY, kinds.SECURITY_ANSWER)

_FORMS_OF_ADDRESS = word_set(
    "mate love dear buddy pal man dude bro hun darling miss ji senor senora senorita"
)
_AFTER_A_VALUE = (TALK | _FORMS_OF_ADDRESS | word_set("unless hopefully apparently according")) - word_set(
    "of in at off out more less per each day time years last ago a an today tomorrow twice"
)
PICKING = word_set("the with use delete remove keep cancel block freeze replace")
"""What stands before the last digits by which a caller picks one of several cards."""
_BEFORE_A_VALUE = LEAD_INS | _FORMS_OF_ADDRESS | (PICKING - {"the"}) | {"del", "al"}
_NEVER_A_LABEL = _BEFORE_A_VALUE - {"no", "number"}
_AT_AN_END = [["at", "the", part] for part in ("end", "start", "beginning", "front")]
_BARE = TALK | STARTERS | _FORMS_OF_ADDRESS | frozenset({*SOUND_ALIKES, *PLURALS})
_PERSONAL = re.compile(r"\+.*|\(\d{2,5}\).*|\d{3}[-. ]\d{2,3}[-. ]\d{4}|07\d{3} ?\d{3} ?\d{3}")
_ORDINAL_ENDS = frozenset({*ORDINALS, "st", "nd", "rd", "th"})
_WEEKDAY = re.compile(r"\w+day|Mon|Tue|Wed|Thu|Fri|Sat|Sun")
_EXPIRY_YEAR = re.compile(r"(?:20)?(?:2[3-9]|3\d)")
_HIDDEN_PART = re.compile(r"(?:[x*#]{2,}|\.\.\.)[ -]?$")
_BEFORE_AN_AGE = ("i'm", "i am", "i was", "he is", "he 's", "you're", "you are", "son is", "daughter is")
_EVENTS = word_set("""
    started start starts began bought purchased married joined opened moved built registered issued
    installed signed retired died graduated hired
""")
_EVENT_BEFORE = word_set("to for on since from until till dated in by before after desde")
_PRICE_ENDINGS = ("0", "5", "9")
_LEAD_WORDS = 6


def _after_a_handle(tokens: Tokens, index: int) -> bool:
    """Whether only the "@name" that opens a post stands before this word."""
    return 0 < index <= 3 and tokens.gaps[0] == "@" and all(map(tokens.touches, range(1, index)))


class Number:
    def __init__(self, tokens: Tokens, run: Run) -> None:
        self.tokens, self.run, self.form = tokens, run, run.form
        self.size = len(run.chain)
        """Its digits, with those of the pieces that it is dictated with."""
        first, last = run.pieces[0].first, run.pieces[-1].last
        if run.form is Form.DATE:
            first -= tokens.word(first - 1) in ("the", "el")
            first -= tokens.word(first - 1) in ("of", "de")
        self.before = (
            "" if tokens.opens_clause(first) or _after_a_handle(tokens, first) else tokens.word(first - 1)
        )
        """The word before it in its clause, or ""."""
        if self.before == "about" and tokens.word(first - 2) == "how":
            self.before = ""
        self.closes = (
            tokens.opens_clause(last + 1)
            or tokens.word(last + 1) in _AFTER_A_VALUE
            or tokens.word(last + 1).isdigit()
            or is_letter(tokens, last + 1)
            or self.size > len(run.digits)
            or tokens.words[last + 1 : last + 4] in _AT_AN_END
        )
        spelled = is_letter(tokens, first - 1) and (
            len(self.before) <= 2 or not tokens.written(first - 1).isupper()
        )
        opens = not self.before or self.before in _BEFORE_A_VALUE or run.follows or spelled
        self.is_age = self.size <= 2 and " ".join(tokens.words[max(0, first - 2) : first]).endswith(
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
        self.is_year = is_year(run.chain)

    def as_typed(self) -> str:
        """With the plus sign or bracket that opens it."""
        tokens, run = self.tokens, self.run
        start = tokens.start(run.first) - tokens.gaps[run.first].endswith(("+", "("))
        return tokens.text[start : min(tokens.end(run.last), start + 80)]

    def written(self) -> str:
        return self.as_typed().lower()

    def lead(self) -> list[str]:
        """The few words before it."""
        return self.tokens.words[max(0, self.run.first - _LEAD_WORDS) : self.run.first]

    def is_bare(self) -> bool:
        """Whether nothing but small talk and other numbers lead up to it."""
        return all(
            word in _BARE or word.isdigit() or is_letter(self.tokens, index)
            for index, word in enumerate(self.lead(), max(0, self.run.first - _LEAD_WORDS))
        )

    def is_followed_by_talk(self) -> bool:
        """As "first" is in "first tell me why"."""
        after = self.tokens.word(self.run.last + 1)
        return not self.tokens.opens_clause(self.run.last + 1) and after in TALK and after not in FILLERS

    def fills_turn(self) -> bool:
        return len(self.tokens.words) <= self.run.last - self.run.first + 4

    def picks_one(self) -> bool:
        """Whether it names a card or an account by its last four digits: "the 9903 one"."""
        return self.before == "the" and self.size == 5 and self.tokens.words[self.run.last] == "one"

    def is_labelled(self) -> bool:
        """Whether a noun says what it is the number of: "table nine", "basket no 300417"."""
        tokens, index = self.tokens, self.run.first - 1
        if not self.before or self.run.follows or self.before in _NEVER_A_LABEL:
            return False
        if self.before in ("a", "an"):
            return self.size > 1 and not self.dictated and not is_letter(tokens, index)
        if self.before in ("no", "number") and not tokens.opens_clause(index):
            index -= 1
        word = tokens.word(index)
        return (
            len(word) > 2
            and word.isalpha()
            and word not in TALK
            and word not in STARTERS
            and not is_letter(tokens, index)
        )

    def is_lettered(self) -> bool:
        """Whether letters are spelled just before or after it."""
        tokens, run = self.tokens, self.run
        is_initial = len(self.before) == 1 and len(tokens.word(run.first - 2)) == 1
        return is_initial or is_letter(tokens, run.first - 1) or is_letter(tokens, run.last + 1)

    def is_price(self) -> bool:
        """Whether it is said as prices and times are: "four hundred", "forty nine ninety nine"."""
        in_two_parts = (
            len(self.run.pieces) == 2 and self.size <= 4 and self.run.digits.endswith(_PRICE_ENDINGS)
        )
        return self.form is Form.AMOUNT or (in_two_parts and not self.dictated)

    def is_round(self) -> bool:
        return self.is_year or self.run.digits.endswith("00")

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
                kind in kinds.LETTERED
                or digits >= 6
                or (digits >= 3 and len(self.written()) == digits + 1 and kind not in DATED)
            )
        return surely or self.form is Form.DIGITS

    def is_whole(self, kind: str) -> bool:
        """Whether it has the usual length of such a value."""
        if self.form is Form.DATE:
            return kind in DATED and self.size >= 3 and (kind == kinds.EXPIRY or not self.is_lately())
        if kind == kinds.DATE_OF_BIRTH and self.size == 8:
            return not {"19", "20"}.isdisjoint((self.run.chain[:2], self.run.chain[4:6]))
        if self.form is Form.CODE and kind == kinds.ONE_TIME_CODE:
            return 5 <= len(self.written()) <= 10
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

    def may_be_expiry(self) -> bool:
        """Also when it is only four digits: "oh four twenty nine"."""
        digits = self.run.digits.zfill(4) if self.run.pieces[0].digits == "0" else self.run.digits
        is_bare = self.form is Form.DIGITS and len(digits) == 4 and "01" <= digits[:2] <= "12"
        return self.is_month_and_year() or (is_bare and bool(_EXPIRY_YEAR.fullmatch(digits[2:])))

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

    def is_long_ago(self) -> bool:
        return self.form is Form.DATE and "1900" < self.run.digits[-4:] < "2000" and self.size >= 4

    def _year(self) -> str:
        """The year of a whole date, or "". Two figures are taken for a year only if it must be past."""
        run = self.run
        first, last = self.tokens.words[run.first], self.tokens.words[run.last]
        if (
            self.form is not Form.DATE
            or self.size < 4 - self.names_month()
            or not (self.names_month() or run.last - run.first == 2)
        ):
            return ""
        if len(first) == 4 and first.isdigit():
            return first
        if len(last) == 2 and last.isdigit() and not self.names_month():
            return f"19{last}" if last >= "40" else ""
        if self.names_month() and self.size <= 4 and len(run.pieces) == 3:
            # "March fourth eighty two."
            return f"19{run.pieces[2].digits}" if run.pieces[2].digits.zfill(2) >= "40" else ""
        return run.digits[-4:] if self.size >= 5 else ""

    def is_birth_date(self) -> bool:
        """Whether it is a whole date that nothing ties to an event: of long ago, or put after a name."""
        if (
            not (year := self._year())
            or self.before in _EVENT_BEFORE
            or not _EVENTS.isdisjoint(self.lead()[-4:])
        ):
            return False
        tokens, first = self.tokens, self.run.first
        names = [tokens.written(index) for index in range(max(0, first - 2), first)]
        after_a_name = len(names) == 2 and all(
            n.istitle() and n.lower() not in TALK and not _WEEKDAY.fullmatch(n) for n in names
        )
        return "1900" < year < ("2023" if after_a_name else "2010")

    def street_end(self) -> int | None:
        """The last word of the street whose house number this is, if it is one."""
        tokens, run = self.tokens, self.run
        if len(run.digits) > (
            9 if len(run.pieces) == 2 else 7 if run.last == run.first + 1 else 6
        ) or tokens.opens_clause(run.last + 1):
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
