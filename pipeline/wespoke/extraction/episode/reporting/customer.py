"""Reports what the customer wants."""

import re

from wespoke.extraction.episode import english as en
from wespoke.extraction.episode.english import Clause
from wespoke.extraction.episode.reporting.persons import from_customer
from wespoke.extraction.episode.reporting.sentences import (
    WONDERING,
    is_fragment,
    order_in,
    question,
    sentence,
    with_subject,
)

_WISH = re.compile(
    r"(?:(?:i|we) )?(?:(?:just|\w+ly|also|still|do) )*(?:(?:would|will|am going to) (?:\w+ly |just |also )?)?"
    r"(?:(?P<verb>like|love|want|wanted|need|needed)|(?:am|are|was) (?:just )?"
    r"(?:(?:looking|hoping|trying|wanting|calling|ringing|phoning)(?= to )|looking for|after)) "
    r"(?!you to )(?=\S)"
)
_GRIEVANCE = en.words(
    "not no cannot never still again late wrong twice broken down stuck missing delayed failed failing "
    "keeps stopped slow charged overcharged damaged cancelled canceled nothing nobody waiting worst bad poor "
    "terrible horrible awful rude disappointed unable crashing freezing without dead"
)
_OPENS_AN_OBJECT = en.DETERMINERS | en.OBJECTS
_PAST_FRAMES = {
    "is complaining": "complained",
    "is reporting": "reported",
    "is asking": "asked",
    "is trying": "was trying",
    "wants": "wanted",
    "needs": "needed",
    "says": "said",
}
_FRAME = re.compile(f"The customer ({'|'.join(_PAST_FRAMES)})")


def customer_sentence(clause: Clause, marked_as_question: bool, acts: frozenset[str]) -> str:
    """In the present tense, as befits a matter that is still open."""
    text = " ".join(clause)
    wish = None if WONDERING.match(text) else _WISH.match(text)
    if wish and (wish["verb"] not in ("like", "love") or "would" in wish[0]):
        verb = "needs" if "need" in wish[0] else "is trying" if "trying" in wish[0] else "wants"
        return sentence(f"The customer {verb}", from_customer(clause[wish[0].count(" ") :]))
    if clause[:2] == ["let", "us"] and en.word_at(clause, 2) != "know":
        return sentence("The customer wants to", from_customer(clause[2:]))
    order = order_in(clause)
    is_polite = order[1:] != clause and clause[0] != "never"
    has_object = clause[1] in _OPENS_AN_OBJECT and clause[0] not in ("have", "keep", "love", "hate")
    if order and ("request" in acts or is_polite or (has_object and "issue" not in acts)):
        return sentence("The customer is asking the agent", from_customer(order))
    return question(clause, marked_as_question, by_customer=True) or _statement(with_subject(clause), acts)


def _statement(clause: Clause, acts: frozenset[str]) -> str:
    troubled = not acts.isdisjoint(("issue", "broken", "upset"))
    complains = "upset" in acts or (troubled and not _GRIEVANCE.isdisjoint(clause))
    if clause[0] in en.PASTS or clause[0] in en.AUXILIARIES or clause[0].endswith("ed"):
        # "Charged twice" does not say who charged whom.
        frame = "is complaining:" if complains else "is reporting:" if troubled else "says:"
    elif not is_fragment(clause):
        frame = "is complaining that" if complains else "is reporting that" if troubled else "says that"
    elif clause[0] == "not" or not en.PREDICATES.isdisjoint(clause[1:3]) or "not" in clause[1:3]:
        # Shorthand such as "internet down again" follows neither "that" nor "about".
        frame = "is reporting:"
    elif troubled:
        frame = "is complaining about" if complains else "is reporting"
    else:
        frame = "says:" if acts.isdisjoint(("ask", "request")) else "is asking about"
    return sentence(f"The customer {frame}", from_customer(clause))


def in_the_past(said: str, *, then: bool = False) -> str:
    """A `customer_sentence` about a matter that has been dealt with."""
    if not (frame := _FRAME.match(said)):
        return said
    return f"The customer {'then ' if then else ''}{_PAST_FRAMES[frame[1]]}{said[frame.end() :]}"
