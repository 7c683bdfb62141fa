"""Reports one clause as one sentence. Whatever was said stays inside a frame that names who said it."""

import re
from itertools import pairwise

from wespoke.extraction.episode import english as en
from wespoke.extraction.episode.clauses import Clause
from wespoke.extraction.episode.persons import from_agent, from_customer
from wespoke.extraction.episode.questions import indirect, is_question

_WISH = re.compile(
    r"(?:(?:i|we) )?(?:(?:just|really|also|still|do) )*(?:(?:would|will|am going to) (?:\w+ly |just |also )?)?"
    r"(?:(?P<verb>like|love|want|wanted|need|needed)|(?:am|are|was) (?:just )?"
    r"(?:(?:looking|hoping|trying|wanting|calling|ringing|phoning)(?= to )|looking for|after)) (?=\S)"
)
_POLITE_ORDER = re.compile(
    r"(?:(?:can|could|would|will) (?:you|someone|somebody)(?: guys)?|(?:i|we) (?:would |will )?(?:just )?"
    r"(?:need|want|like|ask) you to|if you (?:could|can)|you (?:will|would) (?:need|have|want) to"
    r"|you (?:need|have) to|let us|(?:please )?feel free to|make sure to|be sure to|go ahead and)"
    r"(?: (?:please|just|kindly|also|possibly|maybe))* (?=\S)"
)
_WONDERING = re.compile(
    r"(?:(?:i|we) )?(?:(?:am|was|were|just) )*(?:wondering|wonder|(?:want|wanted|would like|need) to "
    r"(?:know|ask|check))(?= (?:if|whether|wh\w+|how) ) |(?:can|could) you (?:please )?(?:tell me|let me know)"
    r"(?= (?:if|whether|wh\w+|how) ) |(?:do you know|any idea|may i ask|can i ask)(?= (?:if|wh\w+|how) ) "
)
_ADVICE = re.compile(r"(?:i|we) (?:would )?(?:\w+ly )?(?:recommend|suggest|advise)(?: that)? (?=\S)")
_OFFER = re.compile(
    r"\b(?:(?P<deed>(?:shall|should|can|may) (?:i|we)(?! interest| have| get your| ask| take your)"
    r"|(?:would you like|(?:do you )?want) (?:me|us) to|(?:i|we) (?:can|could)(?! do| offer))"
    r"|would you like|(?:do you )?want|interest you in|interested in|how about|(?:i|we) can (?:do|offer you|offer))"
    r" (?P<what>\S.*?)(?: if you (?:would )?(?:like|want).*| for you| instead| then| today| at all| as well)*$"
)
_DOUBLE_THAT = re.compile(r"\bthat that\b")
_FINITE = en.AUXILIARIES | en.SUBJECTS - {"it", "you", "there"} | en.PASTS - en.VERBS | en.PRESENTS
_GRIEVANCE = en.words(
    "not no cannot never still again late wrong twice broken down stuck missing delayed failed failing "
    "keeps stopped slow charged overcharged damaged cancelled canceled nothing nobody waiting worst bad poor "
    "terrible horrible awful rude disappointed unable crashing freezing without"
)


def sentence(frame: str, clause: Clause = []) -> str:  # noqa: B006
    text = " ".join([frame, *("DM" if word == "dm" else word for word in clause)])
    return _DOUBLE_THAT.sub("that this", text).replace(" ,", ",") + "."


def _after(pattern: re.Pattern[str], clause: Clause) -> Clause:
    """The rest of the clause if it opens with the pattern, else nothing."""
    opening = pattern.match(" ".join(clause))
    return clause[opening[0].count(" ") :] if opening else []


def order_in(clause: Clause) -> Clause:
    """What follows "asked them" if the clause tells someone to do something, else nothing."""
    if clause[:2] == ["do", "not"] or (clause[0] == "never" and en.word_at(clause, 1) in en.VERBS):
        return ["not", "to", *clause[1 if clause[0] == "never" else 2 :]] if len(clause) > 2 else []
    if (rest := _after(_POLITE_ORDER, clause)) and rest[0] not in en.FUNCTION_WORDS - en.VERBS:
        return ["to", *rest]
    verb, second = en.word_at(clause, en.skip_adverbs(clause, 0)), en.word_at(clause, 1)
    is_noun = second in en.AUXILIARIES or second in en.PRESENTS or second in en.PASTS - en.VERBS
    return ["to", *clause] if verb in en.VERBS and not is_noun and not is_question(clause) else []


def _with_subject(clause: Clause) -> Clause:
    """Restores the "I" that typed messages drop: "got charged twice"."""
    first, second = en.word_at(clause, en.skip_adverbs(clause, 0)), en.word_at(clause, 1)
    if first == "been":
        return ["i", "have", *clause]
    if en.is_gerund(first) and en.AUXILIARIES.isdisjoint(clause[:4]) and en.PRESENTS.isdisjoint(clause[:4]):
        return ["i", "am", *clause]
    is_past = first in en.PASTS - en.VERBS and (second in en.FUNCTION_WORDS or first in ("got", "tried"))
    if is_past or first in ("am", "cannot", "have", "need", "keep") or clause[:2] == ["can", "not"]:
        return ["i", *clause]
    return clause


def _is_fragment(clause: Clause) -> bool:
    """No verb can be seen: "no signal since Monday"."""
    if clause[0] in en.SUBJECTS or clause[0] in ("my", "our", "your") or not _FINITE.isdisjoint(clause):
        return False
    return not any(
        word.endswith("ed") or (word in en.VERBS and before.endswith("s"))
        for before, word in pairwise(clause)
    )


def _question(asker: str, clause: Clause, marked: bool) -> str | None:
    shift = from_customer if asker == "customer" else from_agent
    if rest := _after(_WONDERING, clause):
        asked = indirect(rest) if en.word_at(rest, 1) in en.AUXILIARIES else rest
    elif is_question(clause):
        asked = indirect(clause)
    elif marked and clause[0] in ("any", "anything"):
        asked = ["for", *clause]
    else:
        return None
    if asked is None:
        words = ["I" if word == "i" else word for word in clause]
        return sentence(f"The {asker} asked:", ['"' + words[0].capitalize(), *words[1:]])[:-1] + '?"'
    verb = "is asking" if asker == "customer" else "asked"
    return sentence(f"The {asker} {verb}", shift(["whether", *asked[1:]] if asked[0] == "if" else asked))


def customer_sentence(clause: Clause, marked_as_question: bool, acts: frozenset[str]) -> str:
    """What the customer wants, in the present tense: see `in_the_past`."""
    text = " ".join(clause)
    troubled = not acts.isdisjoint(("issue", "broken", "upset"))
    if not _WONDERING.match(text):
        wish = _WISH.match(text)
        if wish and (wish["verb"] not in ("like", "love") or "would" in wish[0]):
            verb = "needs" if "need" in wish[0] else "is trying" if "trying" in wish[0] else "wants"
            return sentence(f"The customer {verb}", from_customer(clause[wish[0].count(" ") :]))
        order = order_in(clause)
        if order and ("request" in acts or clause[0] in en.MODALS):
            return sentence("The customer is asking the agent", from_customer(order))
    if question := _question("customer", clause, marked_as_question):
        return question
    clause = _with_subject(clause)
    verb = "is complaining" if troubled and ("upset" in acts or not _GRIEVANCE.isdisjoint(clause)) else ""
    if _is_fragment(clause):
        verb = verb or ("is reporting" if troubled else "is asking")
        return sentence(
            f"The customer {verb}{'' if verb == 'is reporting' else ' about'}", from_customer(clause)
        )
    return sentence(
        f"The customer {verb or ('is reporting' if troubled else 'says')} that", from_customer(clause)
    )


_PAST_FRAMES = {
    "is complaining": "complained",
    "is reporting": "reported",
    "is asking": "asked",
    "is trying": "was trying",
    "wants": "wanted",
    "needs": "needed",
    "says": "said",
}
_FRAME = re.compile(rf"(?<=^The customer )(?:{'|'.join(_PAST_FRAMES)})")


def in_the_past(said: str, *, also: bool = False) -> str:
    """A `customer_sentence` about a matter that has been dealt with."""
    return _FRAME.sub(lambda frame: ("also " if also else "") + _PAST_FRAMES[frame[0]], said, count=1)


def agent_sentence(clause: Clause, marked_as_question: bool, act: str) -> str:
    """What the agent did, told or asked. `act` is the turn's weightiest act."""
    clause = _without_courtesies(clause)
    if rest := _after(_ADVICE, clause):
        if rest[0] == "you" and len(rest) > 2:
            advice = rest[1:] if rest[1] == "to" else ["to", *rest[1:]]
            return sentence("The agent advised the customer", from_agent(advice, customer_named=True))
        return sentence("The agent suggested", from_agent(rest))
    if not _WONDERING.match(" ".join(clause)) and (order := order_in(clause)):
        return sentence("The agent asked the customer", from_agent(order, customer_named=True))
    if question := _question("agent", clause, marked_as_question):
        return question
    clause = _with_subject(clause)
    verb = en.word_at(clause, en.skip_adverbs(clause, 1))
    if clause[0] == "i" and act in ("did", "escalate", "cannot") and verb != "will":
        return sentence("The agent", _about_the_agent(clause))
    if _is_fragment(clause):
        return sentence(f"The agent {'confirmed' if act == 'did' else 'answered'}:", from_agent(clause))
    return sentence(f"The agent {'confirmed' if act == 'did' else 'said'} that", from_agent(clause))


def _about_the_agent(clause: Clause) -> Clause:
    """What follows "The agent", for a clause that opens with "I"."""
    rest = from_agent(clause)[1:]
    at = en.skip_adverbs(rest, 0)
    if at < len(rest):
        rest[at] = en.third_person(rest[at])
    return rest


_COURTESIES = re.compile(
    r" for (?:you|me|us)(?: now)?$| (?:go|gone|went) ahead and(?= )|(?<=\bsend) (?:us|me)(?= (?:a|an|the|your) )"
    r"|(?<=\bdm) (?:us|me)(?= (?:a|an|the|your) )| (?:please|kindly)\b"
)


def _without_courtesies(clause: Clause) -> Clause:
    return _COURTESIES.sub("", " ".join(clause)).split() or clause


def offered(clause: Clause) -> str | None:
    """What an agent's proposal is for, as the object of "accepted" or "declined"."""
    offer = _OFFER.search(" ".join(clause))
    if not offer:
        return None
    what = offer["what"].split()
    if " or " in offer["what"] or what[0] in ("that", "it", "this", "anything") or what[-1] in ("that", "it"):
        return None
    words = " ".join(from_agent(what, customer_named=True)).replace(" ,", ",")
    if offer["deed"]:
        return f"the agent's offer to {words}"
    return f"the offer {words}" if what[0] == "to" else f"the offer of {words}"
