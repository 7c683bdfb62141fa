"""Picks the one clause of a turn to report, and weighs it against what other turns gave."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec import Struct

from wespoke.extraction.episode import english as en
from wespoke.extraction.episode.clauses.passages import Passage, passages
from wespoke.extraction.episode.clauses.spelling import spell_out
from wespoke.extraction.episode.english import Clause
from wespoke.extraction.episode.reporting.agent import agent_sentence, offered
from wespoke.extraction.episode.reporting.customer import customer_sentence
from wespoke.extraction.episode.reporting.sentences import is_fragment, order_in

CLEAREST_WANT = 5
ACCEPTED_OFFER = 6
WEIGHTY_DEED = 7
"""From here up the agent has done, promised or escalated something."""

_PASSAGES_TRIED = 4
_DEEDS = {"escalate": 8, "did": 7, "will": 7, "cannot": 6, "redirect": 5, "solve": 5, "answer": 5}
_COURTESY = re.compile(
    r"(?:i|we) (?:am |are |do |would |will )?(?:\w+ly |so |very |always |more than )?"
    r"(?:sorry|apolog|understand"
    r"|appreciate|hope|regret|hate|happy|glad|here|know how|value|(?:love|like|want) to (?:help|assist)"
    r"|be (?:happy|glad|here)|do not want you to)"
    r"|(?:my |our )?(?:\w+ )?apolog|glad|happy to|hope|thank|let (?:me|us) know (?:if|how)|keep (?:me|us) "
    r"|(?:how|what) (?:can|may) (?:i|we) (?:help|do|assist)|(?:is there )?anything else|you are welcome"
    r"|(?:if|should) (?:you|there) (?:\w+ ){1,3}(?:any|further|more|other)"
    r"|feel free to (?:\w+ ){1,3}(?:if|any)"
    r"|have a (?:\w+ )?(?:day|night|evening|weekend|one)|let me (?:check|see|look)|bear with|one moment"
    r"|let us (?:take a look|look|see|help|work on|get this|sort|check (?:this|that|it))|give me a"
    r"|.*\b(?:end(?:ing)? th(?:e|is) call|cannot hear you)|to hear|congrat|help us improve|.* survey\b"
    r"|.* (?:any|with) (?:other|future|further) questions"
    r"|(?:my name|this) is \w+(?: \w+)?$|i am \w+$|(?:that|this) is (?:not )?(?:\w+|what we .*)$",
    re.I,
)
_SAYS_NOTHING = (
    en.FUNCTION_WORDS
    | en.words(
        "help need want like have got get question questions problem issue guys know tell ask going wrong"
    )
    | en.words(", fix hi hello quick idea ideas happening thing things sort assist assistance look")
)
_FRAME_WORDS = en.FUNCTION_WORDS | en.words(
    "agent customer customer's company said asked confirmed been says wants "
    "needs asking reporting complaining"
)


class Line(Struct, frozen=True, array_like=True):
    """A sentence that may go into the summary, and how much it matters."""

    weight: int
    text: str

    def repeats(self, other: "Line") -> bool:
        ours, theirs = (set(line.text.lower()[:-1].split()) - _FRAME_WORDS for line in (self, other))
        return 2 * len(ours & theirs) > min(len(ours), len(theirs))


def _clauses(text: str, gists: Sequence[tuple[int, int]]) -> Iterator[tuple[Clause, Passage]]:
    for passage in islice(passages(text, gists), _PASSAGES_TRIED):
        clause = spell_out(passage.text)
        is_english = len(clause) < 6 or 5 * sum(word in en.KNOWN for word in clause) > len(clause)
        if (
            is_english
            and _stands_alone(clause)
            and not _SAYS_NOTHING.issuperset(clause)
            and not _COURTESY.match(" ".join(clause))
        ):
            yield clause, passage


def _stands_alone(clause: Clause) -> bool:
    """Not "if you get an error" with nothing to follow, nor the tail of a message that was split."""
    if len(clause) > 1 and clause[0].isdigit() and (clause[1] in en.CONJUNCTIONS or clause[1] in en.SUBJECTS):
        return False
    if not clause or clause[0] not in ("if", "while", "as", "although") or "," in clause:
        return True
    return sum(word in en.SUBJECTS or word in ("please", "then", "just") for word in clause) > 1


def _best(text: str, gists: Sequence[tuple[int, int]]) -> tuple[Clause, Passage] | None:
    """The first clause that is long enough to stand alone, or else the first of any length."""
    short = None
    for clause, passage in _clauses(text, gists):
        if len(clause) >= (3 if passage.is_gist else 5):
            return short if short and short[1].is_gist and not passage.is_gist else (clause, passage)
        short = short or (clause, passage)
    return short


def want(text: str, acts: frozenset[str], gists: Sequence[tuple[int, int]]) -> Line | None:
    """What the customer came for, as this turn has it."""
    if not (found := _best(text, gists)):
        return None
    clause, passage = found
    weight = 2 * (not acts.isdisjoint(("issue", "request", "ask"))) + 2 * passage.is_gist + (len(clause) >= 4)
    return Line(weight, customer_sentence(clause, passage.question, acts)) if weight else None


def deed(
    text: str, acts: frozenset[str], gists: Sequence[tuple[int, int]], leading: int, *, has_matter: bool
) -> Line | None:
    """What the agent did in this turn. `leading` is the weight of the weightiest deed so far."""
    act = next((act for act in _DEEDS if act in acts), "")
    is_first = has_matter and not leading
    if "offer" in acts and not act:
        proposed = offer(text) if is_first else None
        return Line(1, f"The agent made an offer {proposed}.") if proposed else None
    if not (act or gists or (is_first and acts <= {"ask"})) or not (found := _best(text, gists)):
        return None
    clause, passage = found
    if act:
        weight = _DEEDS[act] - 2 * (not passage.is_gist)
    else:
        weight = 1 if acts else 1 + 2 * passage.is_gist + bool(order_in(clause))
    if act == "answer" and leading >= weight:
        # A later answer is usually to a later question, which the summary does not hold.
        weight -= 1
    if is_fragment(clause) and not order_in(clause) and (act != "did" or len(clause) < 4):
        if not has_matter or leading > 1:
            return None
        weight = min(weight, 3)
    elif len(clause) <= 4 and clause[-1] in en.OBJECTS:
        weight = max(weight - 2, 1)
    return Line(weight, agent_sentence(clause, passage.question, act))


def offer(text: str) -> str | None:
    """What the agent proposes in this turn, as what follows "the offer"."""
    clauses = (spell_out(passage.text) for passage in islice(passages(text), _PASSAGES_TRIED))
    return next(filter(None, map(offered, clauses)), None)
