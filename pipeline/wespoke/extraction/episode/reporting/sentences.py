"""What reporting either side has in common. Whatever was said stays inside a frame that names who said it."""

import re
from collections.abc import Sequence
from itertools import pairwise

from wespoke.extraction.episode import english as en
from wespoke.extraction.episode.english import Clause
from wespoke.extraction.episode.reporting.persons import from_agent, from_customer
from wespoke.extraction.episode.reporting.questions import indirect, is_question

WONDERING = re.compile(
    r"(?:(?:(?:i|we) )?(?:(?:am|was|were|just) )*"
    r"(?:wondering|wonder|(?:want|wanted|would like|need) to (?:know|ask|check))"
    r"|(?:(?:can|could) you (?:please )?)?(?:tell (?:me|us)|let (?:me|us) know)"
    r"|do you know|any ideas?|(?:may|can) i ask)(?: ,)? (?=(?:if|whether|wh\w+|how) \S)"
)
_POLITE_ORDER = re.compile(
    r"(?:(?:can|could|would|will|may) (?:you|someone|somebody)(?: guys)?(?! mind| like)"
    r"|(?:(?:i|we) )?(?:would |will )?(?:just )?(?:need|want|like|ask|request) you to|if you (?:could|can)"
    r"|you (?:will|would) (?:need|have|want) to|you (?:need|have) to|let us(?! know)"
    r"|feel free to|make sure to|be sure to|go ahead and)"
    r"(?: (?:please|just|kindly|also|possibly|maybe))* (?=\S)"
)
_MAY_I_HAVE = re.compile(
    r"(?:may|can|could) (?:i|we) (?:please |just )?(?:have|get|take) (?=(?:an?|the|your|my) )"
)
_ONLY_PAST = en.PASTS - en.VERBS
_NEVER_A_VERB = en.FUNCTION_WORDS - en.VERBS
_FINITE = en.AUXILIARIES | en.SUBJECTS - {"it", "you", "there"} | _ONLY_PAST | en.PRESENTS
_ORDERS = en.VERBS - en.words("like love hate prefer want need hope wish think")
_OF_THE_SPEAKER = en.words("know have understand want think like see need get remember even really")
_DONE_BY_THE_SPEAKER = en.words("got tried spoke bought ordered paid received called went moved forgot")


def sentence(frame: str, clause: Sequence[str]) -> str:
    text = " ".join([frame, *("DM" if word == "dm" else word for word in clause)])
    text = text.replace(" …", "..")
    return text.replace(" that that ", " that this ").replace(" ,", ",").replace(" :", ":") + "."


def after(opening: re.Pattern[str], clause: Clause) -> Clause:
    """The rest of the clause if it opens so, else nothing. The pattern ends in a space."""
    found = opening.match(" ".join(clause))
    return clause[found[0].count(" ") :] if found else []


def order_in(clause: Clause) -> Clause:
    """What follows "asked them" if the clause tells someone to do something, else nothing."""
    if WONDERING.match(" ".join(clause)):
        return []
    if clause[:2] == ["do", "not"] and en.word_at(clause, 2) in _OF_THE_SPEAKER:
        return []
    if clause[:2] == ["do", "not"] or (clause[0] == "never" and en.word_at(clause, 1) in en.VERBS):
        return ["not", "to", *clause[1 if clause[0] == "never" else 2 :]] if len(clause) > 2 else []
    if (rest := after(_POLITE_ORDER, clause)) and rest[0] not in _NEVER_A_VERB:
        return ["to", *rest]
    at = en.skip_adverbs(clause, 0)
    if en.word_at(clause, at) not in _ORDERS or is_question(clause) or clause[0] == "not":
        return []
    # "Upgrade work is under way" opens with a noun.
    for word in clause[at + 1 : at + 4]:
        if word in en.AUXILIARIES or word in en.PRESENTS or word in _ONLY_PAST or word == "not":
            return []
        if word in en.FUNCTION_WORDS:
            break
    return ["to", *clause]


def with_subject(clause: Clause) -> Clause:
    """Restores the "I" that typed messages drop: "got charged twice"."""
    at = en.skip_adverbs(clause, 0)
    first, second = en.word_at(clause, at), en.word_at(clause, at + 1)
    if first == "been":
        return ["i", "have", *clause]
    if en.is_gerund(first) and _FINITE.isdisjoint(clause[:6]) and clause[0] != "not":
        return ["i", "am", *clause]
    is_past = first in _DONE_BY_THE_SPEAKER or (first in _ONLY_PAST and second in ("my", "it", "you"))
    if (
        is_past
        or first in ("am", "cannot", "have", "need", "keep")
        or clause[:2] in (["can", "not"], ["do", "not"])
    ):
        return ["i", *clause]
    return clause


def is_fragment(clause: Clause) -> bool:
    """No verb can be seen: "no signal since Monday"."""
    if clause[0] in en.SUBJECTS or clause[0] in ("my", "our", "your") or not _FINITE.isdisjoint(clause):
        return False
    return not any(
        word.endswith("ed") or (word in en.VERBS and before.endswith("s"))
        for before, word in pairwise(clause)
    )


def question(clause: Clause, marked: bool, *, by_customer: bool) -> str | None:
    """The sentence for a question, or None if the clause is not one. `marked`: it has a question mark."""
    if rest := after(WONDERING, clause):
        asked = indirect(rest) if en.word_at(rest, 1) in en.AUXILIARIES else rest
    elif not by_customer and (rest := after(_MAY_I_HAVE, clause)):
        asked = ["for", *rest]
    elif is_question(clause):
        asked = indirect(clause)
    elif clause[0] == "any" and clause[1] in ("word", "news", "update", "updates"):
        asked = ["for", "news", *clause[2:]]
    elif marked and clause[0] == "any":
        asked = ["whether", "there", "are" if clause[1].endswith("s") else "is", *clause]
    elif (marked and clause[0] in en.AUXILIARIES) or (
        marked
        and any(word in en.AUXILIARIES and is_question([word, then]) for word, then in pairwise(clause))
    ):
        asked = None
    else:
        return None
    asker = "The customer" if by_customer else "The agent"
    if asked is None:
        first, *rest = ("I" if word == "i" else word for word in clause)
        return sentence(f"{asker} asked:", [f'"{first[0].upper()}{first[1:]}', *rest])[:-1] + '?"'
    asked = ["whether", *asked[1:]] if asked[0] == "if" else asked
    if by_customer:
        return sentence(f"{asker} is asking", from_customer(asked))
    return sentence(f"{asker} asked", from_agent(asked))
