"""Finds the passwords, security answers and pieces of e-mail addresses that an earlier turn called for."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise

from wespoke.masking import kinds
from wespoke.masking.cues.cue import Cue
from wespoke.masking.state import MOST_LENGTHS, Dictation, MaskState, Subject, Weight
from wespoke.masking.text.everyday_words import (
    COPULAS,
    CORRECTIONS,
    FILLERS,
    FUNCTION_WORDS,
    LEAD_INS,
    TALK,
    TROUBLE,
)
from wespoke.masking.text.letters import CODE_WORDS, SEPARATORS, is_letter
from wespoke.masking.text.number_words import STARTERS, VALUES
from wespoke.masking.text.places import STREETS
from wespoke.masking.text.tokens import Found, Tokens, word_set
from wespoke.masking.worded.phrases import INSIDE, INTRODUCERS, Phrases

_CREDENTIALS = kinds.WORDED - {kinds.EMAIL}
_REFUSALS = word_set("don't dont can't cant cannot forgot forgotten won't never why didn't haven't olvide")
_AFTER_A_PHRASE = FILLERS | LEAD_INS | word_set("did does if")
_AFTER_A_PASSWORD = _AFTER_A_PHRASE | FUNCTION_WORDS
_OPENING_WORDS = word_set("new old our my all one much never always")
_BEFORE_A_REPLY = INTRODUCERS | word_set("um uh er erm eh oh hmm yes yeah yep ok okay sure right so well si")
_MOST_EVERYDAY_WORDS = 4
_LONGEST_BRIEF_REPLY = 6
_STALLING = _REFUSALS | word_set(
    "moment minute second check look pardon idea clue unsure gosh god dear course"
)


class _Phrase:
    """A phrase, and how it sits in its turn."""

    def __init__(self, tokens: Tokens, first: int, last: int) -> None:
        self.first, self.last = first, last
        self.words = tokens.words[first : last + 1]
        self.lead, self.rest = tokens.words[max(0, first - 7) : first], tokens.words[last + 1 : last + 4]
        before, after = tokens.word(first - 1), tokens.word(last + 1)
        self.introduced = before in INTRODUCERS or self.lead[-2:] in (["it", "to"], ["it", "as"])
        self.opens = tokens.opens_clause(first) or before in LEAD_INS or self.introduced
        self.closes = tokens.opens_clause(last + 1) or after in _AFTER_A_PHRASE
        is_guess = self.lead in (["what", "about"], ["how", "about"])
        self.is_everything = (is_guess or LEAD_INS.issuperset(self.lead)) and LEAD_INS.issuperset(self.rest)
        self.is_greeted = before in ("thanks", "you", "gracias", "hi", "hello")
        self.is_dotted = any(gap in (".", "_") for gap in tokens.gaps[first + 1 : last + 1])
        self.is_name = tokens.written(first).istitle() and not tokens.opens_sentence(first)
        self.digits = sum(len(word) if word.isdigit() else word in VALUES for word in self.words)
        letters = sum(
            (len(word) == 1 or word in CODE_WORDS)
            and is_letter(tokens, index)
            and not (tokens.touches(index) or tokens.touches(index + 1))
            for index, word in enumerate(self.words, first)
        )
        self.spelled = letters >= (1 if before in INSIDE else 2) or not SEPARATORS.isdisjoint(self.words)

    def is_word_and_number(self) -> bool:
        return bool(self.digits) and self.words[0].isalpha() and self.words[0] not in STARTERS


def find_replies(
    phrases: Phrases, cues: list[Cue], state: MaskState, caller: bool, *, answered: bool
) -> Iterator[Found]:
    """`answered` says that the turn has already given a secret in words, or a whole e-mail address."""
    asked = [subject for subject in state.subjects if subject.weight is Weight.ASKED]
    question = next((subject for subject in asked if subject.kind in kinds.WORDED), None)
    last = state.dictation
    if caller and not (question or answered) and (subject := _just_spoken_of(state)):
        # The agent may have asked in words that we do not know, or for a passcode that is a word.
        kind = subject.kind
        is_meant = kind != kinds.API_KEY and (subject.weight > Weight.HINTED or kind == kinds.SECURITY_ANSWER)
        longest = 4 if is_meant and not asked else int(kind == kinds.PIN and len(phrases.tokens.words) <= 3)
        may_be_spelled = kind != kinds.PIN and all(other.kind == kinds.OTHER for other in asked)
        chosen = [
            phrase
            for phrase in _unexplained(phrases, cues)
            if (phrase.spelled and may_be_spelled and phrase.opens and phrase.closes)
            or (phrase.is_everything and phrase.is_word_and_number() and kind == kinds.PASSWORD and not asked)
            or (
                phrase.is_everything
                and len(phrase.words) <= longest
                and not (phrase.digits or phrase.is_greeted)
            )
        ]
    elif question and caller:
        candidates = _unexplained(phrases, cues)
        # What was asked for first is answered first.
        others = sum(subject.kind not in kinds.WORDED for subject in asked[: asked.index(question)])
        candidates = candidates or ([] if answered else _common_word(phrases, question))
        kind, chosen = question.kind, _answers(candidates[others:] or candidates, question, answered)
        if chosen and kind in (kinds.PASSWORD, kinds.SECURITY_ANSWER):
            chosen[0] = _whole(phrases, chosen[0])
            if kind == kinds.PASSWORD and len(asked) == 1 and not (question.age or answered):
                chosen = _whole_reply(phrases, chosen)
        is_plain = answered or any(phrase.is_everything for phrase in chosen)
        phrases.unsure = bool(chosen) and (not is_plain or (kind == kinds.EMAIL and not answered))
    elif last and last.kind in kinds.WORDED and last.age <= 3 and not (asked and caller):
        continues = _continues if caller else _reads_back
        kind, chosen = (
            last.kind,
            [p for p in _unexplained(phrases, cues) if continues(p, last) and (last.age <= 1 or p.spelled)],
        )
        if not caller and last.age <= 1 and last.kind in kinds.REMEMBERED:
            chosen = [*_repeated(phrases, last), *chosen]
    else:
        return
    for phrase in chosen:
        # A long number is left to be judged as one, since a policy may keep e-mail addresses.
        is_postal = phrase.digits and not phrase.spelled and not STREETS.isdisjoint(phrase.words)
        if kind != kinds.EMAIL or (phrase.digits < kinds.LONG_NUMBER and not is_postal):
            yield phrases.claim(phrase.first, phrase.last, kind)


def _just_spoken_of(state: MaskState) -> Subject | None:
    """The credential that the turn before spoke of, and did not give, if it could be a word."""
    fresh = [subject for subject in state.subjects if not subject.age]
    pins = [subject for subject in fresh if (subject.kind, subject.weight) == (kinds.PIN, Weight.ASKED)]
    return next(iter([subject for subject in fresh if subject.kind in _CREDENTIALS] or pins), None)


def _whole(phrases: Phrases, phrase: _Phrase) -> _Phrase:
    """An answer may hold everyday words: "New York", "it was back to the future", "forget me not"."""
    tokens, first, last = phrases.tokens, phrase.first, phrase.last
    for index in range(first - 1, first - 1 - (0 if phrase.introduced else _MOST_EVERYDAY_WORDS), -1):
        word = tokens.word(index)
        if tokens.opens_clause(index + 1) or not phrases.is_free(index) or word in INTRODUCERS:
            break
        opens = tokens.opens_clause(index) or tokens.word(index - 1) in LEAD_INS
        is_telling = word in _OPENING_WORDS or word not in FUNCTION_WORDS
        if (opens and is_telling) or (tokens.word(index - 1) in COPULAS and word not in FILLERS):
            first = index
    for index in range(last + 1, last + _MOST_EVERYDAY_WORDS):
        if tokens.opens_clause(index) or not phrases.is_free(index) or tokens.words[index] in LEAD_INS:
            break
        if tokens.opens_clause(index + 1) and (
            index == last + 1 or tokens.words[index] not in FUNCTION_WORDS
        ):
            last = index
    return _Phrase(tokens, first, last)


def _whole_reply(phrases: Phrases, chosen: list[_Phrase]) -> list[_Phrase]:
    """All of a brief reply, after "it's" or the like, is the password: "i love my dog"."""
    tokens = phrases.tokens
    first, last = chosen[0].first, chosen[-1].last
    if len(tokens.words) > _LONGEST_BRIEF_REPLY or any(map(tokens.opens_clause, range(1, last + 1))):
        return chosen
    while phrases.is_free(first - 1) and tokens.words[first - 1] not in _BEFORE_A_REPLY:
        first -= 1
    for index in range(last + 1, len(tokens.words)):
        if tokens.opens_clause(index) or not phrases.is_free(index):
            break
        if tokens.words[index] not in _AFTER_A_PASSWORD:
            last = index
    return [_Phrase(tokens, first, last)]


def _unexplained(phrases: Phrases, cues: list[Cue]) -> list[_Phrase]:
    """The phrases that no cue for something else comes just before."""
    tokens, starts = phrases.tokens, [cue.first for cue in cues]

    def is_explained(first: int) -> bool:
        place = bisect_right(starts, first)
        cue = cues[place - 1] if place else None
        if not cue or cue.kind in kinds.WORDED or first - cue.last > 4:
            return False
        if cue.kind == kinds.DATE_OF_BIRTH and tokens.words[cue.last + 1 : first] in (["in"], ["at"], ["en"]):
            # "Born in" brings a place as often as a year.
            return tokens.words[first].isdigit() or tokens.words[first] in STARTERS
        if cue.last >= first:
            return any(word.isdigit() for word in tokens.words[cue.last + 1 : cue.last + 3])
        parts = tokens.opens_sentence if cue.names else tokens.opens_clause
        return not any(map(parts, range(cue.last + 1, first + 1)))

    return [_Phrase(tokens, first, last) for first, last in phrases if not is_explained(first)]


def _common_word(phrases: Phrases, question: Subject) -> list[_Phrase]:
    """An everyday word that is all of the reply: a maiden name can be Long, and a password "happy"."""
    tokens = phrases.tokens
    if question.age > 2 or question.kind == kinds.EMAIL or len(tokens.words) > 6:
        return []
    rest = [index for index, word in enumerate(tokens.words) if word not in LEAD_INS]
    words = [tokens.words[index] for index in rest]
    if not 0 < len(rest) <= 2 or words[0] in FUNCTION_WORDS or not _STALLING.isdisjoint(words):
        return []
    if words[-1] == "looking":
        return []
    is_value = (
        len(words) == 1 or words[1] in VALUES or not (words[1] in FUNCTION_WORDS or words[1] in TROUBLE)
    )
    return [_Phrase(tokens, rest[0], rest[-1])] if is_value else []


def _answers(candidates: list[_Phrase], question: Subject, answered: bool) -> list[_Phrase]:
    """Once the question is a few turns old, or has had an answer, only a plain answer counts."""
    answers: list[_Phrase] = []
    given: set[str] = set()
    for phrase in candidates:
        plain = phrase.opens and phrase.closes
        willing = _REFUSALS.isdisjoint(phrase.lead) and phrase.lead[-2:] != ["find", "my"]
        willing = willing and ("rather", "not") not in pairwise(phrase.lead)
        if question.kind == kinds.EMAIL:
            is_all = plain and len(candidates) == 1 and _AFTER_A_PHRASE.issuperset(phrase.rest[:2])
            is_answer = (
                phrase.spelled
                or phrase.words[0] == "at"
                or phrase.is_dotted
                or (is_all and willing and not answered)
            )
        elif question.kind == kinds.API_KEY:
            is_answer = plain and len(phrase.words) > 1
        elif question.age and phrase.digits >= len(phrase.words) and not phrase.is_everything:
            is_answer = False
        elif answers or answered:
            is_another = phrase.lead[-1:] == ["or"] or phrase.words[0] in given
            is_answer = is_another or (plain and (phrase.introduced or len(phrase.words) < 4))
        else:
            likely = phrase.is_name or phrase.first < 4 or len(candidates) <= 2
            is_brief = len(candidates) == 1 and TALK.issuperset(phrase.lead) and phrase.closes
            is_answer = (
                plain or phrase.introduced or (willing and (is_brief or (likely and question.age <= 1)))
            )
        if is_answer:
            answers.append(phrase)
            given.update(phrase.words)
    return answers


def _continues(phrase: _Phrase, dictation: Dictation) -> bool:
    """Whether a caller gives the rest of the value, spells it or corrects it."""
    if phrase.digits and not dictation.lengths:
        # Across a gap, digits are masked as numbers.
        return False
    corrects = not CORRECTIONS.isdisjoint(phrase.lead[-5:]) or not {"or", "try"}.isdisjoint(phrase.lead[-2:])
    is_plain = phrase.opens and phrase.closes and len(phrase.words) <= 6
    is_domain = dictation.kind == kinds.EMAIL and not dictation.finished and phrase.words[0] == "at"
    return (
        phrase.spelled
        or is_domain
        or (is_plain and (corrects or (phrase.is_everything and not dictation.finished)))
    )


def _repeated(phrases: Phrases, dictation: Dictation) -> Iterator[_Phrase]:
    """Several words, even everyday ones, that have just the lengths of the value: "i love my dog"."""
    tokens, size = phrases.tokens, len(dictation.lengths)
    if size < 2 or (size == 2 and len(tokens.words) > _LONGEST_BRIEF_REPLY):
        return
    lengths = tuple(map(len, tokens.words))
    for first in range(len(lengths) - size + 1):
        last = first + size - 1
        if lengths[first : last + 1] != dictation.lengths or TALK.issuperset(tokens.words[first : last + 1]):
            continue
        if not any(map(tokens.opens_clause, range(first + 1, last + 1))):
            yield _Phrase(tokens, first, last)


def _reads_back(phrase: _Phrase, dictation: Dictation) -> bool:
    """The state holds no value, so a read-back is known by the length of its first word."""
    if phrase.spelled:
        return True
    if dictation.doubtful and tuple(map(len, phrase.words[:MOST_LENGTHS])) != dictation.lengths:
        return False
    is_echo = phrase.opens and TALK.issuperset(phrase.lead) and (phrase.closes or phrase.rest[0] in TALK)
    if dictation.finished:
        is_echo = is_echo and len(phrase.lead) + len(phrase.rest) < 3
    return is_echo and not phrase.is_greeted and len(phrase.words[0]) in dictation.lengths
