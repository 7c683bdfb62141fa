"""Tells a cue that asks for a value, or promises one, from a cue that only speaks of it."""

from wespoke.masking import kinds
from wespoke.masking.cues.cue import Cue
from wespoke.masking.text.everyday_words import (
    COPULAS,
    DETERMINERS,
    FILLERS,
    FUNCTION_WORDS,
    NEGATIONS,
    QUESTION_WORDS,
    TALK,
)
from wespoke.masking.text.number_words import ORDINALS, VALUES
from wespoke.masking.text.tokens import Tokens, word_set

_QUALIFIERS = frozenset({*ORDINALS, *VALUES}) | word_set("""
    the your a an that this their his her full new old current own long online account banking telephone
    mother mothers father 's name of me us just also exact correct registered digit digits character
    characters letter letters from last please wifi st nd rd th um uh temporary existing usual customer
    answer to su sus el la tu un una de del
""")
_ASKING = word_set("what which how when who que cuanto cuantos")
_REQUESTS = word_set("""
    what whats which is are was have take get got give confirm provide tell need enter say spell read share
    state repeat verify with and or for know remember type send want like choose pick use about out grab dice
    diga digame indica indique indiqueme da deme dar darme facilita cual es y confirma confirmar necesito
""")
_PREAMBLES = FILLERS - COPULAS - word_set("on in by got") | word_set(
    "security purposes reasons verification protection finally lastly first great lovely perfect brilliant"
)
_OCCASIONS = (["after", "you"], ["once", "you"], ["when", "you"])
_COMING = word_set("coming incoming next below follows to follow up now first")
_STATEMENTS = COPULAS | word_set("has have will should must can may needs reset link expires does ha")


def is_request(tokens: Tokens, cue: Cue) -> bool:
    """Whether an agent's cue asks for the value: "can I take your PIN", not "I have reset your PIN"."""
    if tokens.words[cue.first] in _ASKING:
        return True
    if _is_prompt(tokens, cue):
        return True
    index = cue.first - 1
    while not tokens.opens_clause(index + 1) and cue.first - index < 12:
        word = tokens.words[index]
        if word == "'s" and tokens.word(index - 1) in ("what", "when"):
            return True
        if not _qualifies(tokens, index):
            break
        index -= 1
    lead = tokens.words[max(0, index - 4) : index + 1] if not tokens.opens_clause(index + 1) else []
    if not lead or (lead[-1] in _PREAMBLES and lead[-2:-1] not in (["can't"], ["cannot"], ["don't"])):
        # "And your PIN?" asks, and so does "your PIN is", but "your PIN is blocked" does not.
        ends = tokens.opens_clause(cue.last + 1) or tokens.opens_clause(cue.last + 2)
        return ends or tokens.word(cue.last + 1) not in _STATEMENTS
    if lead[-1] in _REQUESTS and not _is_an_occasion(tokens, index):
        has_it = lead[-1] in ("have", "got") and lead[-2:-1] in (["i"], ["we"], ["i've"], ["we've"])
        may_i = not {"can", "could", "may"}.isdisjoint(lead)
        return NEGATIONS.isdisjoint(lead[-4:]) and (may_i or not has_it)
    question = tokens.words[max(0, cue.first - 7) : cue.first]
    return cue.kind == kinds.SECURITY_ANSWER and any(
        word in QUESTION_WORDS or word == "que" for word in question
    )


def _is_an_occasion(tokens: Tokens, verb: int) -> bool:
    """Whether it only says when: "what do you see after you enter your password"."""
    lead = tokens.words[max(0, verb - 10) : verb]
    is_asked_about = not QUESTION_WORDS.isdisjoint(lead[:-2])
    return is_asked_about and lead[-2:] in _OCCASIONS and tokens.words[verb] in ("enter", "type", "use")


def _is_prompt(tokens: Tokens, cue: Cue) -> bool:
    """Whether the turn is only a name for the value: "billing zip", "annual income please"."""
    lead, rest = tokens.words[: min(cue.first, 7)], tokens.words[cue.last + 1 : cue.last + 3]
    is_noun_phrase = all(
        word in _QUALIFIERS or word in ("and", "y", "nombre") or word not in TALK for word in lead
    )
    return cue.first <= 5 and rest in ([], ["please"]) and is_noun_phrase and tokens.gaps[-1].strip() != "."


def _qualifies(tokens: Tokens, index: int) -> bool:
    """Whether the word belongs to the noun phrase after it: "your billing zip", "first and third digits"."""
    word, after = tokens.words[index], tokens.word(index + 1)
    if word == "and":
        return after in ORDINALS or after in VALUES or after.isdigit() or after == "last"
    determined = not DETERMINERS.isdisjoint(tokens.words[max(0, index - 2) : index])
    return (
        word in _QUALIFIERS
        or word.isdigit()
        or (determined and word not in FUNCTION_WORDS and word not in _REQUESTS)
    )


def is_announcement(tokens: Tokens, cue: Cue) -> bool:
    """Whether a caller's cue promises the value in their next turn: "my PIN is", "here's my PIN"."""
    rest = tokens.words[cue.last + 1 : cue.last + 5]
    if not (cue.first or cue.kind in kinds.WORDED) and _COMING.issuperset(rest):
        # A label on a line of its own.
        return True
    if len(rest) > 3 or not FILLERS.issuperset(rest):
        return False
    if not COPULAS.isdisjoint(rest) and NEGATIONS.isdisjoint(rest) and rest[-1] not in ("ok", "correct"):
        return True
    lead = tokens.words[max(0, cue.first - 4) : cue.first]
    offers = "you" in lead and not {"want", "need"}.isdisjoint(lead) and "why" not in tokens.words[:8]
    return (
        offers
        or ":" in tokens.gaps[-1]
        or not {"here", "heres", "give", "giving", "sending"}.isdisjoint(lead)
    )
