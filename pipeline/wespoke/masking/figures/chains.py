"""Chains the runs that are one number said with pauses: "four five three nine um one four"."""

from collections.abc import Container, Iterator

from wespoke.masking.figures.pieces import Form
from wespoke.masking.figures.runs import LONGEST_PAUSE, PHONE_AND_ANOTHER, Run, find_runs, is_year
from wespoke.masking.text.everyday_words import FILLERS, TALK
from wespoke.masking.text.letters import is_letter
from wespoke.masking.text.number_words import SOUND_ALIKES
from wespoke.masking.text.tokens import Tokens

_PHRASAL_VERBS = (["hang"], ["hold"], ["go"], ["followed"], ["as"])
_AMEX_GROUPS = ({4, 6}, {6, 5})
_CENTS = ("49", "50", "95", "99")


def find_numbers(tokens: Tokens, taken: Container[int]) -> list[Run]:
    """The runs in order, each with its `follows` and `chain`, leaving out the words that are `taken`."""
    runs = find_runs(tokens, taken)
    chains: list[list[Run]] = []
    for run in runs:
        before = chains[-1][-1] if chains else None
        if run.form is Form.MEASURE:
            continue
        if before and run.first - before.last <= LONGEST_PAUSE:
            run.follows = _follows(tokens, before, run)
        if (
            before
            and run.follows
            and run.form is before.form is Form.DIGITS
            and _one_number(tokens, before, run)
        ):
            chains[-1].append(run)
        else:
            chains.append([run])
    for chain in _with_pairs_joined(tokens, chains):
        digits = "".join(run.digits for run in chain)
        for run in chain:
            run.chain = digits
    return runs


def _with_pairs_joined(tokens: Tokens, chains: list[list[Run]]) -> Iterator[list[Run]]:
    """A long list of small numbers in no order is one number read in pairs: "45, 39, 14, 88, 03"."""
    lists: list[list[list[Run]]] = []
    for chain in chains:
        before, run = lists[-1][-1][-1] if lists else None, chain[0]
        adjoins = (
            before is not None and run.first == before.last + 1 and run.form is before.form is Form.DIGITS
        )
        if before and adjoins and max(len(before.digits), len(run.digits)) <= 3:
            lists[-1].append(chain)
        else:
            lists.append([chain])
    for parts in lists:
        runs = [run for chain in parts for run in chain]
        values = [run.digits.zfill(3) for run in runs]
        is_long = len(parts) > 1 and sum(len(run.digits) for run in runs) >= 9
        yield from [runs] if is_long and values != sorted(set(values)) else parts


def _follows(tokens: Tokens, before: Run, run: Run) -> bool:
    pause = tokens.words[before.last + 1 : run.first]
    if (
        len(pause) == 1
        and len(pause[0]) < 8
        and pause[0] not in TALK
        and len(before.pieces) > 1
        and len(run.pieces) > 1
    ):
        # A misheard digit.
        paused = tokens.opens_clause(before.last + 1) or tokens.opens_clause(run.first)
        return not paused and all(
            part.form is Form.DIGITS and part.is_spoken(tokens) for part in (before, run)
        )
    ending = pause[:-1] if run.form is Form.DATE and pause[-1:] in (["the"], ["el"]) else pause
    if ending and ending[-1] in ("on", "in", "by", "the") and ending[-2:-1] not in _PHRASAL_VERBS:
        return False
    return all(
        word in FILLERS
        or word == "one"
        or word in SOUND_ALIKES
        or (is_letter(tokens, index) and (len(word) < 5 or not tokens.written(index).isupper()))
        for index, word in enumerate(pause, before.last + 1)
    ) and pause[-1:] not in (["to"], ["for"])


def _one_number(tokens: Tokens, before: Run, run: Run) -> bool:
    """False for the items of a list: "10, 12 or 14", "2019 and 2020"."""
    between = tokens.words[before.last + 1 : run.first]
    sizes = {len(before.digits), len(run.digits)}
    if (max(sizes) >= 10 and min(sizes) == 5) or (sizes in PHONE_AND_ANOTHER and len(before.pieces) == 1):
        # A phone number and a postcode.
        return False
    if is_year(before.digits) and not FILLERS.issuperset(between):
        return False
    if "\n" in tokens.gaps[run.first] and len(sizes) > 1 and sizes not in _AMEX_GROUPS:
        return False
    if (is_year(before.digits) and is_year(run.digits)) or between[-1:] in (["or"], ["not"], ["plus"]):
        return False
    if (
        "x" in (*between, tokens.word(before.first - 1))
        and len(before.pieces) == len(run.pieces) == 1
        and len(before.digits) <= 4
    ):
        # Width and height.
        return False
    if any(word not in FILLERS for word in between) and not (
        before.is_spoken(tokens) or run.is_spoken(tokens)
    ):
        return False
    if between and all(
        len(part.digits) <= 4 and part.digits.endswith(_CENTS) and not part.is_dictated(tokens)
        for part in (before, run)
    ):
        # Two prices.
        return False
    if between == ["and"] or not between:
        return len(before.digits) != 2 and len(run.digits) != 2 and not before.digits.endswith("00")
    return True
