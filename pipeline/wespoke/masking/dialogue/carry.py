"""Carries what a turn asks for, and what it leaves open, on to the next turn."""

from wespoke.masking import kinds
from wespoke.masking.cues.cue import Cue
from wespoke.masking.dialogue.checks import check_after, check_in
from wespoke.masking.dialogue.questions import asked_for, names_nothing
from wespoke.masking.dialogue.requests import is_announcement
from wespoke.masking.kinds import SECRETS
from wespoke.masking.state import ASKED, Dictation, MaskState, Subject, Weight
from wespoke.masking.text.everyday_words import FILLERS, TALK
from wespoke.masking.text.tokens import Tokens, word_set

_LIFE = {Weight.HINTED: 4, Weight.NAMED: 16, ASKED: 8}
"""For how many turns a subject keeps each weight."""
_WORDED_LIFE = 4
_DICTATION_LIFE = 6
_WARY_LIFE = 2
_MOST_SUBJECTS = 8

_LONGEST_MURMUR = 8
_ACCEPTING = word_set("""
    thanks thank correct verified matches match perfect great lovely brilliant that passed gracias correcto
    done saved set good fine bye goodbye
""")
_MURMURS = (FILLERS - {"thanks", "thank"}) | word_set("at ahead continue carry")


def advance(
    state: MaskState,
    tokens: Tokens,
    cues: list[Cue],
    caller: bool,
    dictation: Dictation | None,
    *,
    act: str,
    unsure: bool,
    about_access: bool,
) -> MaskState:
    """The state after a turn.

    `dictation` is the last value in the turn, if it held one. `unsure` says that it may be mere talk, or
    only a part of the answer, so that its question stays open. `about_access` says that the turn speaks of
    locks or logins. `act` is what the spotter takes an agent's turn to ask for or do.
    """
    wary = _WARY_LIFE if about_access else max(state.wary - 1, 0)
    if caller and not (cues or dictation or state.subjects or state.dictation):
        return state if wary == state.wary else MaskState(wary=wary, check=state.check)
    given = {dictation.kind} if dictation and not dictation.doubtful else set()
    if cues:
        given.update(cue.kind for cue in cues if cue.answered)
        cues = [cue for cue in cues if not (cue.answered or _is_stray_verb(tokens, cue))][-_MOST_SUBJECTS:]
    if caller:
        check = state.check
        promises = cues and _may_announce(tokens, cues[-1]) and is_announcement(tokens, cues[-1])
        asked = [cues[-1].kind] if promises else []
    else:
        check = check_in(state, tokens, act)
        asked = asked_for(state, tokens, cues, check, act)
        confirms = dictation is not None and asked == [kinds.OTHER]
        check = check_after(check, asked) if asked and not confirms else check
        if asked and SECRETS.isdisjoint(asked):
            wary = _WARY_LIFE if _may_ask_for_a_code(tokens, cues, asked, about_access) else 0
    raised = [Subject(kind, ASKED) for kind in asked] if asked else []
    if cues:
        raised += _spoken_of(cues, caller, given)
    if caller:
        settled = given - {dictation.kind} if dictation and unsure else given
        if state.subjects and not TALK.issuperset(tokens.distinct):
            # A question that was not understood vouches for one reply, and not for all that follows.
            settled = settled | {kinds.OTHER}
        if dictation and dictation.kind == kinds.CARD:
            settled = settled | {kinds.QUANTITY, kinds.SCHEDULE}
    else:
        settled = _left_behind(state, tokens, raised, read_back=dictation is not None)
        # The caller asked how much, or when, and has been told.
        settled |= given & {kinds.QUANTITY, kinds.SCHEDULE}
    kept = [aged for subject in state.subjects if (aged := _aged(subject, settled=subject.kind in settled))]
    if unsure:
        kept = [Subject(s.kind, s.weight, 1) if s.kind in given else s for s in kept]
    answered = [Subject(kind, Weight.NAMED, 3) for kind in sorted(given & SECRETS)] if given else []
    subjects = (*raised, *kept, *answered)

    last = state.dictation
    if dictation is None and last and last.age < _DICTATION_LIFE and not last.doubtful:
        accepted = not (caller or last.is_unfinished()) and _accepts(tokens, last.kind)
        dictation = Dictation(last.kind, last.digits, last.lengths, last.age + 1, last.finished or accepted)
    return MaskState(subjects if len(subjects) < 2 else _merged(subjects), dictation, wary, check)


def across_gap(state: MaskState) -> MaskState:
    """The state when turns are missing: any secret may have been asked for, and nothing harmless is sure."""
    subjects = [subject for subject in state.subjects if subject.kind in SECRETS]
    if all(subject.kind != kinds.PASSWORD for subject in subjects):
        subjects.append(Subject(kinds.PASSWORD, Weight.HINTED, _LIFE[Weight.HINTED]))
    last = state.dictation
    if not (last and last.kind in SECRETS and last.age <= 1):
        last = Dictation(kinds.SECURITY_ANSWER, age=1)
    return MaskState(tuple(subjects), last, state.wary, state.check)


def _merged(subjects: tuple[Subject, ...]) -> tuple[Subject, ...]:
    """One of each kind, at its greatest weight, with those that were asked for first."""
    by_kind: dict[str, Subject] = {}
    for subject in sorted(subjects, key=lambda subject: subject.weight is not ASKED):
        known = by_kind.setdefault(subject.kind, subject)
        if subject.weight > known.weight:
            by_kind[subject.kind] = Subject(subject.kind, subject.weight, known.age)
    return tuple(by_kind.values())[:_MOST_SUBJECTS]


def _may_ask_for_a_code(tokens: Tokens, cues: list[Cue], asked: list[str], about_access: bool) -> bool:
    """Whether a question that names no secret fails to show that its answer is harmless."""
    if about_access and "which" not in tokens.words:
        return True
    return asked == [kinds.OTHER] and all(cue.kind in SECRETS for cue in cues) and names_nothing(tokens)


def _accepts(tokens: Tokens, kind: str) -> bool:
    """Whether the agent's turn ends a value. After a few words on a password, another try may come."""
    if kind in (kinds.PASSWORD, kinds.SECURITY_ANSWER):
        return len(tokens.words) > _LONGEST_MURMUR or not _ACCEPTING.isdisjoint(tokens.distinct)
    return not (_MURMURS if kind in kinds.WORDED else TALK).issuperset(tokens.distinct)


def _left_behind(state: MaskState, tokens: Tokens, raised: list[Subject], *, read_back: bool) -> set[str]:
    """The kinds that the agent, after this turn, is no longer waiting for."""
    last = state.dictation
    if not (state.subjects and (raised or last)):
        return set()
    spoken_of = {subject.kind for subject in state.subjects}
    if raised and raised[0].weight is ASKED:
        return spoken_of
    left = spoken_of - SECRETS if any(subject.kind in SECRETS for subject in raised) else set()
    if last and last.kind in kinds.WORDED and last.age <= 1 and not last.doubtful:
        accepts = read_back or not _ACCEPTING.isdisjoint(tokens.distinct)
        if len(tokens.words) > _LONGEST_MURMUR or (accepts and last.kind != kinds.EMAIL):
            left.add(last.kind)
    return left


def _aged(subject: Subject, *, settled: bool) -> Subject | None:
    kind, weight, age = subject.kind, subject.weight, subject.age
    life = _LIFE[weight] if kind in kinds.NUMERIC or (weight is ASKED and kind in SECRETS) else _WORDED_LIFE
    if weight is ASKED and (settled or age >= life):
        return Subject(kind, Weight.NAMED, max(age, 3)) if kind in SECRETS else None
    return Subject(kind, weight, age + 1) if age < life else None


def _is_stray_verb(tokens: Tokens, cue: Cue) -> bool:
    """Whether "ends" or "starting with" has neither digits nor an owner: "when the course ends"."""
    is_verb = tokens.words[cue.first].startswith(("end", "finish", "start", "begin"))
    return cue.fragment and not cue.names and is_verb and tokens.word(cue.first - 1) not in ("it", "")


def _may_announce(tokens: Tokens, cue: Cue) -> bool:
    return cue.names or (cue.kind == kinds.REFERENCE and tokens.words[cue.last + 1 : cue.last + 3] == ["is"])


def _spoken_of(cues: list[Cue], caller: bool, given: set[str]) -> list[Subject]:
    """The subjects of cues that had no value: those named, and the latest, first."""
    return [
        Subject(cue.kind, Weight.NAMED if cue.names else Weight.HINTED)
        for cue in sorted(cues, key=lambda cue: (not cue.names, -cue.first))
        if cue.kind in SECRETS
        or (cue.kind not in given and (cue.kind in kinds.IDENTIFIERS or (cue.names and caller)))
    ]
