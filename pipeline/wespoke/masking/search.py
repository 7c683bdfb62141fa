"""The steps that search one turn. Each leaves at a cheap test when the turn holds nothing for it."""

import re
from collections.abc import Iterable

from wespoke.masking import kinds
from wespoke.masking.allowed import AllowList
from wespoke.masking.cues.access import ACCESS, HANDING
from wespoke.masking.cues.cue import Cue
from wespoke.masking.cues.matching import find_cues
from wespoke.masking.dialogue.carry import advance
from wespoke.masking.figures.chains import find_numbers
from wespoke.masking.figures.pieces import Form
from wespoke.masking.figures.runs import Run, has_only_small_numbers, may_hold_spoken_number
from wespoke.masking.kinds import SECRETS
from wespoke.masking.learned.inputs import Scene, scene_of
from wespoke.masking.learned.spotter import spotter
from wespoke.masking.names.addresses import find_addresses, find_given, widen_addresses
from wespoke.masking.numbers.edges import between_groups, with_edges
from wespoke.masking.numbers.judge import NumberJudge
from wespoke.masking.presidio.recognizers import Recognizers
from wespoke.masking.state import ASKED, MOST_LENGTHS, Dictation, MaskState
from wespoke.masking.text.everyday_words import FILLERS, TALK
from wespoke.masking.text.letters import is_letter
from wespoke.masking.text.tokens import Found, Tokens
from wespoke.masking.worded.by_cue import find_introduced, find_offered, find_written_secrets
from wespoke.masking.worded.by_question import find_replies
from wespoke.masking.worded.by_spotter import (
    find_spotted,
    is_only_a_cue,
    is_passing_talk,
    is_talk,
    trusted_act,
)
from wespoke.masking.worded.phrases import Phrases
from wespoke.masking.worded.seeds import WALLET_WORDS, find_seed_phrases
from wespoke.masking.written.commands import find_command_passwords
from wespoke.masking.written.emails import find_emails, may_hold_email
from wespoke.masking.written.patterns import (
    find_bank_codes,
    find_feast_days,
    find_ibans,
    find_keys,
    find_letter_codes,
    find_strong_passwords,
    find_weak_passwords,
)

_FIGURE = re.compile("[0-9]")
_SYMBOL = re.compile("[!#$%&*^@]")
_CODE_LIKE = re.compile("[0-9A-Z_=](?:(?<![A-Z])|(?<=[a-z].)[A-Z]|(?<=A)[KS]IA)")
"""A figure, "_", "=", "aBC" or "AKIA". A pattern that starts with one class is found fastest."""
_AROUND_LETTERS = FILLERS | {"for", "letter", "with", "starts", "ends"}
_MOST_LETTERS = 24
_SPELLABLE = kinds.LETTERED - kinds.WORDED
_EXPLAINING = SECRETS | {kinds.REFERENCE, kinds.ADDRESS}
_REMEMBERED = frozenset(kinds.REMEMBERED)
_NO_KINDS: frozenset[str] = frozenset()


class TurnSearch:
    """Call the steps in the order in which they stand. A word that one step takes, later steps leave."""

    def __init__(self, tokens: Tokens, state: MaskState, caller: bool, recognizers: Recognizers) -> None:
        self._tokens, self._state, self._caller, self._recognizers = tokens, state, caller, recognizers
        self._spoken_of, self._asked = _NO_KINDS, []
        if state.subjects:
            self._spoken_of = frozenset([subject.kind for subject in state.subjects])
            self._asked = [subject.kind for subject in state.subjects if subject.weight is ASKED]
        code = _CODE_LIKE.search(tokens.text)
        self._is_code_like = code is not None
        self._has_figures = code is not None and _FIGURE.search(tokens.text, code.start()) is not None
        self._about_access = not ACCESS.isdisjoint(tokens.distinct)
        self._taken: set[int] = set()
        self._cues: list[Cue] = []
        self._spoken_of_here = _NO_KINDS
        self._dictation: Dictation | None = None
        self._unsure = False
        self._explained: set[int] = set()
        self._act = ""
        self.found: list[Found] = []

    def _take(self, values: Iterable[Found]) -> None:
        for value in list(values):
            self.found.append(value)
            self._taken.update(self._tokens.within(value.start, value.end))

    def written(self) -> None:
        """Passwords in commands, e-mail addresses, IBANs and keys; then the cues in the rest."""
        tokens, text = self._tokens, self._tokens.text
        if "-" in text and (" -" in text or "\n-" in text):
            self._take(find_command_passwords(tokens))
        if may_hold_email(tokens):
            self._take(find_emails(tokens, expected=kinds.EMAIL in self._spoken_of))
        if self._has_figures:
            expected = kinds.IBAN in self._spoken_of or "iban" in tokens.distinct
            self._take(find_ibans(tokens, self._recognizers, expected))
        if self._is_code_like or "://" in text:
            self._take(find_keys(tokens, self._recognizers))
        last = self._state.dictation
        context = self._spoken_of | {last.kind} if last and last.age <= 2 else self._spoken_of
        self._cues = find_cues(tokens, context, self._taken)
        if not (self._cues or self.found) and SECRETS.isdisjoint(context):
            return
        self._spoken_of_here = frozenset([cue.kind for cue in self._cues])
        self._about_access |= not kinds.CREDENTIALS.isdisjoint(self._spoken_of_here)
        self._about_access |= kinds.CARD in self._spoken_of_here and not self._caller
        if kinds.ONE_TIME_CODE in self._spoken_of_here:
            self._take(find_letter_codes(tokens, self._cues))
        if kinds.BANK_CODE in context or kinds.BANK_CODE in self._spoken_of_here:
            self._take(find_bank_codes(tokens))
        if kinds.DATE_OF_BIRTH in self._spoken_of_here or kinds.DATE_OF_BIRTH in self._asked:
            self._take(find_feast_days(tokens))
        if self.found:
            value, given = self.found[-1], {value.kind for value in self.found}
            words = tokens.within(value.start, value.end)[:MOST_LENGTHS]
            lengths = tuple(min(len(tokens.words[index]), 99) for index in words)
            self._dictation = Dictation(value.kind, lengths=lengths, finished=value.kind != kinds.IBAN)
            for cue in self._cues:
                cue.answered = cue.kind in given

    def worded(self, *, wary: bool) -> None:
        """Passwords, security answers and pieces of e-mail addresses. `wary` needs no cue for a password."""
        last = self._state.dictation
        if self._cues or self._spoken_of or last:
            spoken_of = self._spoken_of | self._spoken_of_here
            is_passcode = self._caller and (kinds.PIN in self._spoken_of_here or kinds.PIN in self._asked)
            if not kinds.WORDED.isdisjoint(spoken_of) or is_passcode or (last and last.kind in kinds.WORDED):
                self._phrases(spoken_of)
        if not WALLET_WORDS.isdisjoint(self._tokens.distinct):
            phrases = Phrases(self._tokens, self._cues, self._taken)
            self._take(find_seed_phrases(phrases, self._cues, self._state))
        if self._has_figures and _SYMBOL.search(self._tokens.text):
            self._take(find_strong_passwords(self._tokens))
        if self._has_figures and self._caller and (wary or self._is_offering()):
            self._take(find_weak_passwords(self._tokens, self._cues, self._taken, wary=wary))

    def _is_offering(self) -> bool:
        words = self._tokens.words
        return SECRETS.issuperset(self._asked) and ("with" in words or not HANDING.isdisjoint(words))

    def _phrases(self, spoken_of: frozenset[str]) -> None:
        phrases = Phrases(self._tokens, self._cues, self._taken)
        if not _REMEMBERED.isdisjoint(spoken_of):
            self._take(find_seed_phrases(phrases, self._cues, self._state))
        self._take(find_offered(phrases, self._cues, self._caller))
        self._take(find_replies(phrases, self._cues, self._state, self._caller, answered=bool(self.found)))
        if self._caller and not phrases.dictation:
            self._introduced(phrases)
        for kind in (kinds.PASSWORD, kinds.API_KEY):
            if kind in spoken_of:
                self._take(find_written_secrets(phrases, self._cues, kind))
        if not self._dictation:
            self._dictation, self._unsure = phrases.dictation, phrases.unsure

    def _introduced(self, phrases: Phrases) -> None:
        cues = [cue for cue in self._cues if cue.kind in kinds.REMEMBERED]
        recent = [s.kind for s in self._state.subjects if s.kind in kinds.REMEMBERED and s.age <= 1]
        if cues or recent:
            cue = next((cue for cue in cues if cue.names or cue.kind == kinds.SECURITY_ANSWER), None)
            self._take(find_introduced(phrases, (cue or cues[0]).kind if cues else recent[0], cue))

    def numbers(self, masked: frozenset[str], allowed: AllowList, *, every_run: bool) -> None:
        tokens = self._tokens
        if not (self._has_figures or may_hold_spoken_number(tokens, expected=bool(self._spoken_of))):
            return
        wary = self._about_access or self._state.wary > 0
        is_alert = every_run or (wary and self._caller) or self._expects_a_number()
        # A reference or a house number can be of any length.
        is_alert = is_alert or not masked.isdisjoint(kinds.KEPT_BY_DEFAULT)
        if not is_alert and has_only_small_numbers(tokens, 2 if self._caller else 3):
            return
        # Across a gap, even the figure of "6 digit code" is masked.
        self._taken.update(
            index
            for cue in self._cues
            for index in range(cue.first, cue.last + 1)
            if not (every_run and tokens.words[index].isdigit())
        )
        if not (runs := find_numbers(tokens, self._taken)):
            return
        judge = NumberJudge(tokens, self._cues, self._state, self._recognizers, self._caller, wary=wary)
        allowed_words = allowed.words(tokens)
        for run in runs:
            is_allowed = allowed.has_number(run.chain) or {run.first, run.last} <= allowed_words
            kind = judge.kind_of(run, allowed=is_allowed)
            if every_run and kind not in masked and self._is_digits(run):
                kind, self._dictation = kinds.NUMBER, Dictation(kinds.NUMBER)
            if kind in SECRETS:
                self.found.append(with_edges(tokens, run, kind, self._taken))
            elif kind and kind in masked:
                self.found.append(tokens.found(run.first, run.last, kind))
            elif kind or run.form is Form.MEASURE:
                self._explained.update(range(run.first, run.last + 1))
        if len(self.found) > 1:
            self.found += list(between_groups(tokens, self.found))
        last = judge.context.dictation
        if last is not self._state.dictation and last and (last.kind in masked or not self._dictation):
            self._dictation, self._unsure = last, False

    def _expects_a_number(self) -> bool:
        """Whether even a small number could be a secret, answer a question or go with the last value."""
        last = self._state.dictation
        return (
            not _EXPLAINING.isdisjoint(self._spoken_of_here)
            or not SECRETS.isdisjoint(self._spoken_of)
            or (self._caller and self._asked not in ([], [kinds.OTHER]))
            or (last is not None and last.kind in _EXPLAINING)
        )

    def _is_digits(self, run: Run) -> bool:
        """False for one number word in a sentence: "I have two dogs"."""
        words = self._tokens.words
        is_lone_word = run.first == run.last and not words[run.first].isdigit() and len(run.chain) < 3
        return not (is_lone_word and (len(words) > 3 or not run.digits))

    def spelled(self) -> None:
        """A turn of nothing but letters, which spell a part of an id."""
        state, tokens = self._state, self._tokens
        if self.found or (_SPELLABLE.isdisjoint(self._asked) and not state.dictation):
            return
        if not state.subjects or len(tokens.words) > _MOST_LETTERS:
            return
        open_kinds = self._asked
        if not open_kinds and state.dictation and state.dictation.age <= 2:
            open_kinds = [state.dictation.kind]
        kind = next((kind for kind in open_kinds if kind in _SPELLABLE), None)
        if kind is None:
            return
        letters = []
        for index, word in enumerate(tokens.words):
            if is_letter(tokens, index) and (tokens.words != ["k"] or state.subjects[0].weight is ASKED):
                letters.append(index)
            elif word not in _AROUND_LETTERS:
                return
        if letters:
            self.found.append(tokens.found(letters[0], letters[-1], kind))
            self._dictation = Dictation(kind)

    def spotted(self, allowed: AllowList) -> None:
        """What the rules have left of passwords, answers and codes, and what an agent's turn does."""
        tokens, caller, scene = self._tokens, self._caller, scene_of(self._state, self._caller)
        is_bare = len(tokens.words) <= 2 and (self.found or (caller and scene < Scene.GIVEN))
        if is_bare or (self._cues and is_only_a_cue(tokens, self._cues)):
            return
        is_cued = not _REMEMBERED.isdisjoint(self._spoken_of_here) or (
            caller and not _REMEMBERED.isdisjoint(self._spoken_of)
        )
        if not (spotted := spotter().spot(tokens, scene, caller, is_cued)):
            return
        if spotted.act:
            is_named = any(cue.names and cue.kind in SECRETS for cue in self._cues)
            self._act = trusted_act(tokens, spotted, scene, is_named=is_named)
        is_prompted = is_cued or scene is not Scene.PLAIN or not SECRETS.isdisjoint(self._spoken_of_here)
        if spotted.values and (is_prompted or not is_passing_talk(tokens, spotted)):
            phrases = Phrases(tokens, self._cues, self._taken)
            settled = allowed.words(tokens).union(*(tokens.within(v.start, v.end) for v in self.found))
            self.found += find_spotted(phrases, spotted.values, settled, self._explained)
            self._dictation = self._dictation or phrases.dictation
        last = self._dictation
        if last and last.kind in _REMEMBERED and scene >= Scene.PASSWORD and is_talk(tokens, spotted.odds):
            # What the rules took for the answer stays masked, but the answer is still to come.
            self._dictation = Dictation(last.kind, lengths=last.lengths, doubtful=True)

    def custom(self) -> None:
        self.found += self._recognizers.search(self._tokens.text, kinds.CUSTOM)

    def names_and_addresses(self) -> None:
        if not TALK.issuperset(self._tokens.words):
            self.found += self._recognizers.search(self._tokens.text, kinds.NAME)
            self.found += find_given(self._tokens, self._cues, self._state, self._caller)
            self.found += find_addresses(self._tokens)
            self.found += list(widen_addresses(self._tokens, self._cues, self.found))

    def following_state(self) -> MaskState:
        return advance(
            self._state,
            self._tokens,
            self._cues,
            self._caller,
            self._dictation,
            act=self._act,
            unsure=self._unsure,
            about_access=self._about_access,
        )
