"""Carries what a turn asks for, and what it leaves open, on to the next turn."""

import re

from wespoke.masking import kinds
from wespoke.masking.cues import Cue, is_announcement, is_request
from wespoke.masking.kinds import MASKED_BY_DEFAULT as SECRETS
from wespoke.masking.number_words import VALUES, word_set
from wespoke.masking.state import Dictation, MaskState, Subject, Weight
from wespoke.masking.talk import FILLERS, FUNCTION_WORDS, TALK
from wespoke.masking.tokens import Tokens

_NUMERIC = SECRETS - kinds.WORDED
_LIFE = {Weight.HINTED: 4, Weight.NAMED: 16, Weight.ASKED: 8}
"""For how many turns a subject keeps each weight."""
_WORDED_LIFE = 4
_DICTATION_LIFE = 6
_MOST_SUBJECTS = 8

_QUESTIONS = word_set("what whats which where who when how why cual cuales donde cuando quien como")
_THANKS = word_set("thanks thank you ok okay great lovely perfect right so um uh now gracias vale")
_OPENINGS = frozenset(
    {"and the", "and your", "can i", "could i", "may i", "do you", "have you", "y su", "y el"}
)
_MURMURS = (FILLERS - {"thanks", "thank"}) | word_set("at ahead continue carry")
_NOT_ASKING = word_set("with for about use like want send got was this that")
_PARTS_OF_A_DATE = word_set("day month year dia mes ano")
_FOR_DIGITS = re.compile(r"\b(?:digits|numbers)\b")
_MOVING_ON = word_set("help else today assist ayudar ayudarle")
_RETRIES = word_set(
    "again repeat match matching matches wrong incorrect not isn't doesn't didn't repetir otra"
)


def advance(
    state: MaskState, tokens: Tokens, cues: list[Cue], caller: bool, dictation: Dictation | None
) -> MaskState:
    """The state after a turn. `dictation` is the last value in the turn, if it held one."""
    if caller and not (cues or dictation or state.subjects or state.dictation):
        return state
    given = {cue.kind for cue in cues if cue.answered} | ({dictation.kind} if dictation else set())
    raised = _raised(state, tokens, cues, caller, given)
    asks = any(subject.weight is Weight.ASKED for subject in raised)
    kept = [
        aged
        for subject in state.subjects
        if (aged := _aged(subject, settled=(asks and not caller) or (caller and subject.kind in given)))
    ]
    answered = [Subject(kind, Weight.NAMED, 3) for kind in sorted(given & SECRETS)]
    subjects: dict[str, Subject] = {}
    for subject in sorted(
        (*raised, *kept, *answered), key=lambda subject: subject.weight is not Weight.ASKED
    ):
        known = subjects.setdefault(subject.kind, subject)
        if subject.weight > known.weight:
            subjects[subject.kind] = Subject(subject.kind, subject.weight, known.age)

    last = state.dictation
    if dictation is None and last and last.age < _DICTATION_LIFE:
        # Anything more than a murmur from the agent ends a secret in words.
        accepted = last.kind in kinds.WORDED and not caller and not _MURMURS.issuperset(tokens.words)
        dictation = Dictation(last.kind, last.digits, last.lengths, last.age + 1, last.finished or accepted)
    return MaskState(tuple(subjects.values())[:_MOST_SUBJECTS], dictation)


def across_gap(state: MaskState) -> MaskState:
    """The state when turns are missing: any secret may have been asked for, and nothing harmless is sure."""
    subjects = [subject for subject in state.subjects if subject.kind in SECRETS]
    if all(subject.kind != kinds.PASSWORD for subject in subjects):
        subjects.append(Subject(kinds.PASSWORD, Weight.HINTED, _LIFE[Weight.HINTED]))
    last = state.dictation
    if not (last and last.kind in SECRETS and last.age <= 1):
        last = Dictation(kinds.SECURITY_ANSWER, age=1)
    return MaskState(tuple(subjects), last)


def _aged(subject: Subject, *, settled: bool) -> Subject | None:
    life = _LIFE[subject.weight] if subject.kind in _NUMERIC else _WORDED_LIFE
    if subject.weight is Weight.ASKED and (settled or subject.age >= life):
        return Subject(subject.kind, Weight.NAMED, max(subject.age, 3)) if subject.kind in SECRETS else None
    return Subject(subject.kind, subject.weight, subject.age + 1) if subject.age < life else None


def _raised(
    state: MaskState, tokens: Tokens, cues: list[Cue], caller: bool, given: set[str]
) -> list[Subject]:
    """What the turn asks for, in order, and then what else it speaks of, the latest first."""
    cues = [cue for cue in cues if not cue.answered][-_MOST_SUBJECTS:]
    if caller:
        asked = [cue.kind for cue in cues[-1:] if cue.names and is_announcement(tokens, cue)]
    else:
        asked = (
            _rest_of_a_date(state, tokens) or _requests(tokens, cues) or _unnamed_request(state, tokens, cues)
        )
    spoken_of = [
        Subject(cue.kind, Weight.NAMED if cue.names else Weight.HINTED)
        for cue in sorted(cues, key=lambda cue: (not cue.names, -cue.first))
        if cue.kind in SECRETS
        or (cue.kind not in given and (cue.kind in kinds.IDENTIFIERS or (cue.names and caller)))
    ]
    return [Subject(kind, Weight.ASKED) for kind in asked] + spoken_of


def _rest_of_a_date(state: MaskState, tokens: Tokens) -> list[str]:
    """As in "and the year?"."""
    last = state.dictation
    if not last or last.kind not in (kinds.DATE_OF_BIRTH, kinds.EXPIRY) or last.age > 1 or last.digits >= 6:
        return []
    asks = not _PARTS_OF_A_DATE.isdisjoint(tokens.words) and len(tokens.words) < 8
    return [last.kind] if asks and FUNCTION_WORDS.issuperset(set(tokens.words) - _PARTS_OF_A_DATE) else []


def _requests(tokens: Tokens, cues: list[Cue]) -> list[str]:
    requests: list[Cue] = []
    for before, cue in zip([None, *cues], cues, strict=False):
        link = tokens.words[before.last + 1 : cue.first] if before and cue.first - before.last < 6 else ["."]
        if before and requests and requests[-1] is before:
            if before.fragment and link[:1] in (["of"], ["de"], ["on"], []):
                # "The last four of your social".
                requests[-1] = Cue(before.first, cue.last, cue.kind, names=True)
                continue
            if link[:1] in (["of"], ["on"], ["for"], ["with"], ["de"], ["del"]):
                continue
        if is_request(tokens, cue) or (requests and requests[-1] is before and link in ([], ["and"], ["or"])):
            requests.append(cue)
    named = [cue for cue in requests if cue.names or cue.fragment]
    # A hint asks only as a noun, alone or in a list: "and your account?", "your Aadhaar and PAN".
    hinted = [cue for cue in requests if cue not in named and _is_object(tokens, cue, bool(named))]
    return [cue.kind for cue in requests if cue in named or cue in hinted]


def _is_object(tokens: Tokens, cue: Cue, beside_names: bool) -> bool:
    if cue.kind == kinds.SECURITY_ANSWER:
        return True
    lead = tokens.words[max(0, cue.first - 3) : cue.first]
    if cue.kind in (kinds.PASSWORD, kinds.API_KEY) or (
        beside_names and "and" not in lead and "or" not in lead
    ):
        return False
    # "Shall I email it?" and "phone or email?" ask for no address.
    is_noun = (
        not {"an", "and", "your", "spell", "confirm", "repeat", "give", "take"}.isdisjoint(lead)
        or lead[-2:] == ["'s", "the"]
        or (len(tokens.words) <= 2 and not lead)
    )
    if not _NOT_ASKING.isdisjoint(lead) or (cue.kind == kinds.EMAIL and not is_noun):
        return False
    return tokens.opens_clause(cue.last + 1) or tokens.word(cue.last + 1) in TALK


def _unnamed_request(state: MaskState, tokens: Tokens, cues: list[Cue]) -> list[str]:
    """What an agent asks for without naming it: the same again, a security answer, or something else."""
    words = tokens.words
    last = state.dictation
    new_words = not TALK.issuperset(word for word in words if word not in VALUES)
    if last and last.kind in SECRETS and last.age == 0 and not new_words and not _RETRIES.isdisjoint(words):
        return [last.kind]
    opening = next((place for place, word in enumerate(words[:6]) if word not in _THANKS), 0)
    is_question = (
        " ".join(words[opening : opening + 2]) in _OPENINGS
        or "?" in tokens.gaps[-1]
        or "number" in words[-2:]
    )
    if _QUESTIONS.isdisjoint(words) and not is_question:
        return []
    named = [cue.kind for cue in cues if cue.names and cue.kind in SECRETS]
    checking = any(s.kind == kinds.SECURITY_ANSWER and s.weight and s.age <= 1 for s in state.subjects)
    wh_question = not _QUESTIONS.isdisjoint(words) and _MOVING_ON.isdisjoint(words)
    if wh_question and (kinds.SECURITY_ANSWER in named or checking):
        return [kinds.SECURITY_ANSWER]
    if named:
        # "I've sent you a code. What is it?"
        return named[-1:] if wh_question or named[-1] not in kinds.WORDED else []
    if any(cue.kind in _NUMERIC for cue in cues):
        # "What's printed on the card?" The hint stays the subject.
        return []
    if not _MOVING_ON.isdisjoint(words):
        return [kinds.OTHER]
    if not cues and _FOR_DIGITS.search(tokens.lower) and not (last and last.age <= 1) and not state.subjects:
        return [kinds.NUMBER]
    return [kinds.OTHER] if new_words else []
