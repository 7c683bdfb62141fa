"""Reports what the agent did, said or offered."""

import re

from wespoke.extraction.episode import english as en
from wespoke.extraction.episode.english import Clause
from wespoke.extraction.episode.reporting.persons import from_agent
from wespoke.extraction.episode.reporting.sentences import (
    after,
    is_fragment,
    order_in,
    question,
    sentence,
    with_subject,
)

_ADVICE = re.compile(
    r"(?:(?:i|we) (?:would )?(?:\w+ly )?(?:recommend|suggest|advise)(?: that)?"
    r"|(?:would you|do you) mind) (?=\S)"
)
_COURTESIES = re.compile(
    r" for (?:you|me|us)(?: now)?$| (?:go|gone|went) ahead and(?= )| (?:please|kindly|successfully)\b"
    r"|(?<=\bsend) (?:us|me)(?= (?:an?|the|your) )|(?<=\bdm) (?:us|me)(?= (?:an?|the|your) )"
    r"|(?<=\bprovide) (?:us|me)(?: with)?\b|(?: ,)? and let (?:us|me) know\b.*"
)
_OFFER = re.compile(
    r"\b(?:(?P<deed>(?:shall|should|can|may) (?:i|we)(?! interest| have| get your| ask| take your)"
    r"|(?:would you like|(?:do you )?want) (?:me|us) to|(?:i|we) (?:can|could)(?! do| offer))"
    r"|would you like|(?:do you )?want|interest you in|interested in|how about"
    r"|(?:i|we) (?:can|could) (?:do|offer you|offer)) (?P<what>\S.*?)"
    r"(?:(?: ,)? (?:if (?:you|that) .*|(?:would|does|is) that .*|for you"
    r"|instead|then|today|at all|as well))*$"
)
_LEAD_INS = en.words("if once when to for after in")


def agent_sentence(clause: Clause, marked_as_question: bool, act: str) -> str:
    """`act` is the turn's weightiest act."""
    clause = _COURTESIES.sub("", " ".join(clause)).split()
    if rest := after(_ADVICE, clause):
        if rest[0] == "you" and len(rest) > 2:
            advice = rest[1:] if rest[1] == "to" else ["to", *rest[1:]]
            return sentence("The agent advised the customer", from_agent(advice, customer_named=True))
        return sentence("The agent suggested", from_agent(rest))
    asks_whether = marked_as_question and clause[0] in ("do", "have")
    if not asks_whether and (order := _instruction(clause)):
        return sentence("The agent asked the customer", from_agent(order, customer_named=True))
    if asked := question(clause, marked_as_question, by_customer=False):
        return asked
    clause = ["we", *clause] if clause[0] == "will" else with_subject(clause)
    if clause[0] == "i" and _shows(act, clause):
        return sentence("The agent", _about_the_agent(clause))
    verb = "confirmed" if act == "did" and _is_passive(clause) and "confirmed" not in clause else "said"
    return sentence(f"The agent {verb}{':' if is_fragment(clause) else ' that'}", from_agent(clause))


def _is_passive(clause: Clause) -> bool:
    return any(
        word in ("is", "are", "been")
        and en.word_at(clause, en.skip_adverbs(clause, at + 1)) in en.PARTICIPLES
        for at, word in enumerate(clause)
    )


def _shows(act: str, clause: Clause) -> bool:
    """Whether the clause's own verb bears the act out, so that it can be told as a fact about the agent."""
    at = en.skip_adverbs(clause, 1)
    verb, following = en.word_at(clause, at), en.word_at(clause, at + 1)
    if act == "cannot":
        return verb == "cannot" or (verb != "will" and following in ("not", "unable"))
    if verb in ("have", "am"):
        following = en.word_at(clause, en.skip_adverbs(clause, at + 1))
        return act in ("did", "escalate") and (
            following in en.PARTICIPLES or following.endswith(("ed", "ing"))
        )
    return act in ("did", "escalate") and verb.endswith("ed")


def _instruction(clause: Clause) -> Clause:
    """An order without what the agent adds to it, and with any "if" moved to its end."""
    lead_in: Clause = []
    if clause[0] in _LEAD_INS and "," in clause[:-1] and not order_in(clause):
        comma = clause.index(",")
        lead_in, clause = clause[:comma], clause[comma + 1 :]
    order = order_in(clause)
    for at in range(3, len(order) - 1):
        if order[at] in (",", "and") and order[at + 1] in ("i", "we"):
            return order[:at] + lead_in
    return order and order + lead_in


def _about_the_agent(clause: Clause) -> Clause:
    """What follows "The agent", for a clause that opens with "I"."""
    rest = from_agent(clause)[1:]
    at = en.skip_adverbs(rest, 0)
    if at < len(rest):
        rest[at] = en.third_person(rest[at])
    return rest


def offered(clause: Clause) -> str | None:
    """A proposal, as what follows "the offer". None if it names no one thing."""
    offer = _OFFER.search(" ".join(clause))
    if not offer:
        return None
    what = offer["what"].split()
    if "or" in what or what[0] in ("that", "it", "this", "anything") or what[-1] in ("that", "this"):
        return None
    lead = "to" if offer["deed"] else "" if what[0] == "to" else "of"
    return sentence(lead, from_agent(what, customer_named=True))[:-1].lstrip()
