"""Finds the secrets that can be any words: passwords, security answers and pieces of e-mail addresses."""

import re
from bisect import bisect_right
from collections.abc import Container, Iterator

from wespoke.masking import kinds
from wespoke.masking.cues import Cue
from wespoke.masking.emails import SEPARATORS
from wespoke.masking.number_words import CURRENCIES, MONTHS, ORDINALS, UNITS, VALUES, word_set
from wespoke.masking.runs import is_letter
from wespoke.masking.state import MOST_LENGTHS, Dictation, MaskState, Weight
from wespoke.masking.talk import COPULAS, CORRECTIONS, FILLERS, FUNCTION_WORDS, LEAD_INS, TALK, TROUBLE
from wespoke.masking.tokens import Found, Tokens

_HEDGES = word_set("""
    um uh er erm eh just like either probably maybe actually still now definitely currently always simply i
    think believe guess should must would might could will be been has set called named all lowercase lower case
    capital the word it is was 's its something name answer to
""")
_INTRODUCERS = (
    COPULAS
    | CORRECTIONS - {"not"}
    | word_set("""
    called named or maybe probably either try tried just llamaba llama say said spelled spelt use used believe
""")
)
_INSIDE = word_set("""
    of the and with a an then capital small upper lower uppercase lowercase case number letter as in for like
    followed by um uh er de la y to oh i my you me all word digit
""")
_REFUSALS = word_set("don't dont can't cant cannot forgot forgotten won't never why didn't haven't olvide")
_POLITE = word_set("""
    good great fine lovely perfect brilliant cool cheers hey dear god gosh wow oops course certainly absolutely
    spelled spelt called named name answer password word letter character remember recall llamaba llama email
    address mail mother mum mom pet dog cat maiden give take need want send
""")
_CHANGES = word_set("changed change set reset updated update switched made make cambie")
_QUALIFYING = word_set("for on to of i that which you we from at de del para que")
_PASSWORD_SHAPE = re.compile(
    r"(?=.*[a-zA-Z]{2})(?=.*(?:\d|[!#$%&*@_^+=~]\w)).{6,}|.*[a-z][A-Z].*[a-z][A-Z].*"
)
_NOT_A_PASSWORD = re.compile(r"[A-Za-z]+(?:\.\d+)?|\d+-?[a-z]+|https?:.*|www\..*|[A-Z]+-?\d+|@.*")
_SYMBOLS = "!#$%&*@_^+=~"
_MOST_WORDS = 40


class WordReader:
    """Reads one turn. `dictation` is then the value that it leaves open, if it held one."""

    def __init__(
        self, tokens: Tokens, cues: list[Cue], taken: Container[int], state: MaskState, caller: bool
    ) -> None:
        self._tokens, self._cues, self._taken = tokens, cues, taken
        self._state, self._caller = state, caller
        self._cued = {index for cue in cues if cue.names for index in range(cue.first, cue.last + 1)}
        self._cue_starts = [cue.first for cue in cues]
        self._used: set[int] = set()
        self.dictation: Dictation | None = None

    def read(self) -> Iterator[Found]:
        for cue in self._cues:
            if cue.kind in kinds.WORDED and not cue.fragment:
                for first, last in self._values_of(cue):
                    cue.answered = True
                    yield self._claim(first, last, cue.kind)
        yield from self._replies()
        subjects = {cue.kind for cue in self._cues if cue.names} | {s.kind for s in self._state.subjects}
        if kinds.PASSWORD in subjects:
            for first, last in self._written_passwords():
                yield self._claim(first, last, kinds.PASSWORD)

    def _claim(self, first: int, last: int, kind: str) -> Found:
        tokens = self._tokens
        self._used.update(range(first, last + 1))
        earlier = self.dictation.lengths if self.dictation else ()
        lengths = tuple(min(len(word), 99) for word in tokens.words[first : last + 1])
        self.dictation = Dictation(kind, lengths=(earlier + lengths)[:MOST_LENGTHS])
        start, end = tokens.start(first), tokens.end(last)
        if kind == kinds.PASSWORD:
            before, after = tokens.gaps[first], tokens.gaps[last + 1]
            start -= len(before) - len(before.rstrip(_SYMBOLS.replace("=", "")))
            end += len(after) - len(after.lstrip(_SYMBOLS))
        return Found(start, end, kind)

    def _chunk_end(self, index: int) -> int:
        """The last word of what is written with this one, without a space."""
        tokens = self._tokens
        while tokens.touches(index + 1) and tokens.words[index + 1] != "'s":
            if (
                '"' in tokens.gaps[index + 1]
                or tokens.gaps[index + 1] in ("...", "=")
                or index + 1 in self._taken
            ):
                break
            index += 1
        return index

    def _is_shaped(self, index: int) -> bool:
        """Whether what is written from here on looks like a password."""
        tokens = self._tokens
        if not tokens.touches(index + 1) and not tokens.word(index):
            return False
        last = self._chunk_end(index) if tokens.touches(index + 1) else index
        written = tokens.text[tokens.start(index) : tokens.end(last)][:80]
        return bool(_PASSWORD_SHAPE.fullmatch(written))

    def _is_content(self, index: int) -> bool:
        tokens = self._tokens
        word, after = tokens.word(index), tokens.word(index + 1)
        if not word or index in self._taken or index in self._used:
            return False
        if word.isalpha() and after.isdigit() and tokens.gaps[index + 1].strip(_SYMBOLS) == "":
            return True
        if word in VALUES or word.isdigit():
            measured = after in UNITS or after in CURRENCIES or tokens.gaps[index].endswith(("$", "£", "€"))
            pronoun = word == "one" and tokens.word(index - 1) in TALK - LEAD_INS | {"that", "no"}
            return not ((measured and not tokens.touches(index)) or pronoun or index in self._cued)
        if (
            word.isdigit()
            or index in self._cued
            or (word in ("st", "nd", "rd", "th") and tokens.touches(index))
        ):
            return False
        spells = len(word) == 1 or tokens.word(index - 1) in ("for", "in")
        return word not in TALK or (spells and is_letter(tokens, index)) or self._starts_date(index)

    def _starts_date(self, index: int) -> bool:
        word, after = self._tokens.words[index], self._tokens.words[index + 1 : index + 4]
        return (word == "the" or word in ORDINALS) and not MONTHS.keys().isdisjoint(after)

    def _value_end(self, first: int) -> int:
        """The last word of a value that starts here."""
        tokens, last = self._tokens, self._chunk_end(first)
        if (quote := tokens.gaps[first][-1:]) in ('"', "'"):
            for index in range(first, min(first + 10, len(tokens.words))):
                if quote in tokens.gaps[index + 1]:
                    return index
        written_whole = last > first and tokens.gaps[first + 1] != "-"
        while last - first < _MOST_WORDS:
            index = last + 1
            while index - last < 4 and tokens.word(index) in _INSIDE and not self._is_content(index):
                index += 1
            if not self._is_content(index):
                break
            word = tokens.words[index]
            spelled = is_letter(tokens, index) or word in VALUES or word.isdigit() or word in SEPARATORS
            paused = any(map(tokens.opens_clause, range(last + 1, index + 1)))
            between = tokens.words[last + 1 : index]
            a_title = between in (
                [],
                ["of"],
                ["of", "the"],
                ["the"],
                ["de"],
                ["de", "la"],
                ["and"],
                ["um"],
                ["uh"],
            )
            if not spelled and (
                paused or written_whole or not (a_title or "then" in between or "by" in between)
            ):
                break
            last = self._chunk_end(index)
        # "St Mary's", but not the verb of "Rex's the one".
        return last + (tokens.word(last + 1) == "'s" and tokens.word(last + 2) not in ("the", "my", "a"))

    def _values_of(self, cue: Cue) -> Iterator[tuple[int, int]]:
        """What a turn gives as the value of its own cue: "my password is X, or Y", "X is my password"."""
        tokens = self._tokens
        first = self._value_start(cue)
        if first is None and cue.names:
            first = self._value_before(cue)
        if first is None:
            return
        last = self._value_end(first)
        value = tokens.words[first : last + 1]
        unfinished = self._caller and last == len(tokens.words) - 1 and tokens.word(first - 1) in COPULAS
        if cue.kind == kinds.EMAIL and SEPARATORS.isdisjoint(value) and not (unfinished and cue.names):
            return
        yield first, last
        for index in range(last + 1, min(last + 12, len(tokens.words))):
            before = tokens.words[index - 1]
            renewed = before == "to" and not _CHANGES.isdisjoint(tokens.words[max(last, index - 4) : index])
            corrected = before in _INTRODUCERS and tokens.word(index - 2) in FILLERS | {"one"}
            if (before in ("or", "sorry", "mean") or renewed or corrected) and self._starts_value(index):
                yield index, self._value_end(index)

    def _starts_value(self, index: int) -> bool:
        word, after = self._tokens.word(index), self._tokens.word(index + 1)
        if self._is_content(index):
            # "Is getting flagged by the app" describes the password.
            describes = len(word) > 5 and word.endswith(("ing", "ed", "ly")) and after in TALK
            return (
                not describes or self._tokens.opens_clause(index + 1) or self._tokens.written(index).istitle()
            )
        if not word or index in self._taken or index in self._used:
            return False
        if self._tokens.gaps[index][-1:] == '"' or self._is_shaped(index):
            return True
        plain = (
            word not in TROUBLE and (word not in FUNCTION_WORDS or word == "correct") and word not in ORDINALS
        )
        joined = not self._tokens.opens_clause(index + 1) and self._is_content(index + 1)
        return (plain and joined and not word.isdigit() and word not in VALUES) or word == "password"

    def _value_start(self, cue: Cue) -> int | None:
        tokens, index = self._tokens, cue.last + 1
        linked = False
        if tokens.word(index) in _QUALIFYING and not tokens.opens_clause(index):
            changes = not _CHANGES.isdisjoint(tokens.words[max(0, cue.first - 4) : cue.first])
            for later in range(index, min(index + 7, len(tokens.words))):
                word = tokens.words[later]
                if tokens.opens_clause(later) and ":" not in tokens.gaps[later]:
                    break
                if word in COPULAS or (word == "to" and changes) or ":" in tokens.gaps[later]:
                    index, linked = later, True
                    break
        while index - cue.last < 14 and not (self._is_content(index) or self._is_shaped(index)):
            word = tokens.word(index)
            if word not in _HEDGES and word not in COPULAS:
                break
            linked = linked or word in COPULAS or word in ("called", "named")
            index += 1
        if not tokens.word(index) or not self._starts_value(index):
            return None
        gaps = tokens.gaps[cue.last + 1 : index + 1]
        if any("?" in gap for gap in gaps) and not (linked and self._caller):
            return None
        linked = (linked and not tokens.opens_sentence(index)) or any(
            g.strip(' "') in (":", "=", "-") for g in gaps
        )
        if cue.kind == kinds.API_KEY:
            size = tokens.end(self._chunk_end(index)) - tokens.start(index)
            return index if size >= (8 if cue.names else 12) and self._is_shaped(index) else None
        if self._is_shaped(index) and cue.kind != kinds.EMAIL:
            return index
        if not cue.names and cue.kind != kinds.SECURITY_ANSWER:
            return None
        if not self._caller and (not linked or tokens.words[cue.last] in ("question", "questions")):
            return None
        if tokens.words[cue.last] in ("question", "questions") and not (
            linked and tokens.opens_clause(index + 1)
        ):
            return None
        last = self._value_end(index)
        ends = tokens.opens_clause(last + 1) or tokens.word(last + 1) in ("and", "or", "but")
        adjoins = index == cue.last + 1 and last - index < 4 and not tokens.opens_sentence(index)
        return index if linked or (adjoins and ends and cue.kind != kinds.EMAIL) else None

    def _value_before(self, cue: Cue) -> int | None:
        tokens, index = self._tokens, cue.first - 1
        while cue.first - index < 5 and tokens.word(index) in (
            "my",
            "the",
            "mi",
            "mother",
            "mothers",
            "'s",
            "new",
        ):
            index -= 1
        if index == cue.first - 1 or tokens.word(index) not in ("is", "was", "as", "es"):
            return None
        first = index
        while index - first < 8 and (
            self._is_content(first - 1) or (first < index and tokens.touches(first))
        ):
            first -= 1
            if tokens.opens_clause(first) and not tokens.touches(first):
                break
        introduced = tokens.opens_clause(first) or tokens.word(first - 1) in LEAD_INS
        return first if first < index and introduced and self._caller and cue.kind != kinds.EMAIL else None

    def _phrases(self) -> Iterator[tuple[int, int]]:
        """Each stretch of words that is not mere talk."""
        index, tokens = 0, self._tokens
        while index < len(tokens.words):
            if not self._is_content(index):
                index += 1
                continue
            first, last = index, self._value_end(index)
            while index - first < 8 and first and first - 1 not in self._cued and first - 1 not in self._used:
                word = tokens.words[first - 1]
                part = word not in FUNCTION_WORDS and word not in _POLITE and word not in ORDINALS
                joined = tokens.touches(first) and tokens.gaps[first] not in (",", ":", ".") and word != "'s"
                if first - 1 in self._taken or not (joined or (part and not tokens.opens_clause(first))):
                    break
                first -= 1
            yield first, last
            index = last + 1

    def _is_explained(self, first: int) -> bool:
        """Whether a cue for something else comes just before."""
        place = bisect_right(self._cue_starts, first)
        cue = self._cues[place - 1] if place else None
        if not cue or cue.kind in kinds.WORDED or first - cue.last > 4:
            return False
        if cue.last >= first:
            return self._tokens.word(cue.last + 1).isdigit()
        return not any(map(self._tokens.opens_sentence, range(cue.last + 1, first + 1)))

    def _replies(self) -> Iterator[Found]:
        asked = [subject for subject in self._state.subjects if subject.weight is Weight.ASKED]
        question = next((subject for subject in asked if subject.kind in kinds.WORDED), None)
        last = self._state.dictation
        if question and self._caller:
            kind = question.kind
            others_first = asked[0].kind in (kinds.NAME, kinds.ADDRESS, kinds.REFERENCE)
            phrases = self._answers(kind, direct=question.age == 0, skip_first=others_first)
        elif last and last.kind in kinds.WORDED and last.age <= 1 and not (asked and self._caller):
            kind, phrases = last.kind, self._continuations(last)
        else:
            return
        for first, end in phrases:
            yield self._claim(first, end, kind)

    def _answers(self, kind: str, *, direct: bool, skip_first: bool) -> Iterator[tuple[int, int]]:
        """The reply to a question. Once the question is a few turns old, only a plain answer counts."""
        tokens = self._tokens
        phrases = [phrase for phrase in self._phrases() if not self._is_explained(phrase[0])]
        given: set[str] = set()
        for first, last in phrases[skip_first and len(phrases) > 1 :]:
            lead, value = tokens.words[max(0, first - 7) : first], tokens.words[first : last + 1]
            introduced = tokens.word(first - 1) in _INTRODUCERS
            closed = tokens.opens_clause(last + 1) or tokens.word(last + 1) in FILLERS | LEAD_INS
            bare = closed and (tokens.opens_clause(first) or tokens.word(first - 1) in LEAD_INS)
            if kind == kinds.EMAIL:
                spelled = not SEPARATORS.isdisjoint(value) or (is_letter(tokens, first) and is_letter(tokens, first + 1))
                is_all = bare and len(phrases) == 1 and LEAD_INS.issuperset(tokens.words[last + 1 : last + 3])
                is_answer = spelled or (is_all and not self._taken and _REFUSALS.isdisjoint(lead))
            elif kind == kinds.API_KEY:
                is_answer = bare and last > first
            elif given or self._used:
                is_answer = (
                    (introduced and closed) or (bare and last - first < 3) or not given.isdisjoint(value)
                )
            else:
                named = tokens.written(first).istitle() and not tokens.opens_sentence(first)
                willing = _REFUSALS.isdisjoint(lead)
                opens = first == phrases[0][0] and first < 4
                loosely = introduced or (willing and (named or opens or len(phrases) <= 2))
                is_answer = bare or (introduced and closed) or (direct and loosely)
            if is_answer:
                given.update(value)
                yield first, last

    def _continuations(self, dictation: Dictation) -> Iterator[tuple[int, int]]:
        """The rest of a value, its spelling, a correction, or the agent's read-back."""
        tokens = self._tokens
        for first, last in self._phrases():
            lead, value = tokens.words[max(0, first - 5) : first], tokens.words[first : last + 1]
            closed = tokens.opens_clause(last + 1) or tokens.word(last + 1) in TALK
            if self._is_explained(first) or not closed:
                continue
            spelled = sum(is_letter(tokens, index) for index in range(first, last + 1))
            opens = tokens.opens_clause(first) or tokens.word(first - 1) in LEAD_INS | _INTRODUCERS
            if (
                spelled >= 2
                or (spelled and tokens.word(first - 1) in _INSIDE)
                or not SEPARATORS.isdisjoint(value)
            ):
                yield first, last
            elif self._caller:
                bare = LEAD_INS.issuperset(lead) and LEAD_INS.issuperset(tokens.words[last + 1 : last + 4])
                corrects = not CORRECTIONS.isdisjoint(lead) or "or" in lead[-2:] or "try" in lead[-2:]
                ends = tokens.opens_clause(last + 1) or tokens.word(last + 1) in FILLERS
                if (bare and not dictation.finished) or (corrects and opens and ends and last - first < 6):
                    yield first, last
            elif opens and len(value[0]) in dictation.lengths and not {"thanks", "you"} & set(lead[-1:]):
                yield first, last

    def _written_passwords(self) -> Iterator[tuple[int, int]]:
        """While passwords are the subject, whatever is written like one."""
        index, tokens = 0, self._tokens
        while index < len(tokens.words):
            last = self._chunk_end(index)
            free = index not in self._taken and index not in self._used and index not in self._cued
            if free and last > index and self._is_shaped(index) and not self._is_explained(index):
                if not _NOT_A_PASSWORD.fullmatch(tokens.text[tokens.start(index) : tokens.end(last)][:80]):
                    yield index, last
            index = last + 1
