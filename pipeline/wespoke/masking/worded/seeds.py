"""Finds a wallet's seed phrase: a long list of words, some of them everyday ones, that makes no sentence."""

from collections.abc import Iterator

from wespoke.masking import kinds
from wespoke.masking.cues.cue import Cue
from wespoke.masking.state import ASKED, MaskState
from wespoke.masking.text.everyday_words import FUNCTION_WORDS, TALK
from wespoke.masking.text.tokens import Found, Tokens, word_set
from wespoke.masking.worded.phrases import Phrases

WALLET_WORDS = word_set("seed mnemonic crypto bitcoin metamask")
"""Too common for cues, but reason enough to look for a whole phrase."""
_GRAMMAR = word_set("""
    the but for not was are were has had your with from its our their his her she them been would could
    should cannot does did how why who which please thanks
""")
"""In most sentences, and in no seed phrase."""
_PAUSES = word_set("um uh er erm and")
_CUE_ENDS = word_set("phrase words seed mnemonic")
_WHOLE, _HALF = 12, 6


def find_seed_phrases(phrases: Phrases, cues: list[Cue], state: MaskState) -> Iterator[Found]:
    """Half a phrase is enough straight after its cue, or as all of a turn that replies or goes on."""
    tokens = phrases.tokens
    if len(tokens.words) < _HALF:
        return
    ends = {cue.last for cue in cues if cue.kind in kinds.REMEMBERED and tokens.words[cue.last] in _CUE_ENDS}
    last = state.dictation
    is_awaited = (last is not None and len(last.lengths) >= _HALF) or any(
        subject.kind == kinds.PASSWORD and subject.weight is ASKED for subject in state.subjects
    )
    if len(tokens.words) < _WHOLE and not (ends or is_awaited):
        return
    for run in _lists(tokens, ends):
        words = [tokens.words[index] for index in run]
        is_cued = run[0] - 1 - (tokens.word(run[0] - 1) in ("is", "are")) in ends
        is_enough = len(run) >= _WHOLE or is_cued or (is_awaited and len(run) == len(tokens.words))
        small, common = (sum(word in known for word in words) for known in (FUNCTION_WORDS, TALK))
        if is_enough and 2 * small <= len(run) and 3 * common <= 2 * len(run):
            yield phrases.claim(run[0], run[-1], kinds.PASSWORD)


def _lists(tokens: Tokens, cue_ends: set[int]) -> Iterator[list[int]]:
    """The indexes of each long list's words, without its pauses and numbering."""
    run: list[int] = []
    for index, word in enumerate((*tokens.words, "")):
        is_item = 3 <= len(word) <= 8 and word.isalpha() and word not in _GRAMMAR and index not in cue_ends
        is_skipped = word in _PAUSES or (word.isdigit() and len(word) <= 2)
        is_parted = tokens.gaps[index].strip(" \t\r\n\"',-") and not tokens.word(index - 1).isdigit()
        if is_parted or not (is_item or is_skipped):
            if len(run) >= _HALF:
                yield run
            run = []
        if is_item and not is_skipped:
            run.append(index)
