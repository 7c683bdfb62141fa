"""Shifts a clause from its speaker's point of view to a reader's."""

from wespoke.extraction.episode import english as en
from wespoke.extraction.episode.english import Clause

_SPEAKER_AS_THEY = {
    **dict.fromkeys(("i", "we"), "they"),
    **dict.fromkeys(("me", "us"), "them"),
    **dict.fromkeys(("my", "our"), "their"),
    **dict.fromkeys(("mine", "ours"), "theirs"),
    **dict.fromkeys(("myself", "ourselves"), "themselves"),
}
_PLURAL = {"am": "are", "was": "were"}
_BEFORE_SUBJECT = en.CONJUNCTIONS | en.QUESTION_WORDS | en.words(", that know think see hope sure said say")


def from_customer(clause: Clause) -> Clause:
    """The customer becomes "they", and whoever they address becomes "the company"."""
    words, shifted = list(clause), []
    for at, word in enumerate(words):
        if word in _SPEAKER_AS_THEY:
            shifted.append(_speaker_as_they(words, at))
        elif word == "you":
            if en.word_at(words, at + 1) in ("guys", "people", "lot"):
                del words[at + 1]
            shifted.append(_named(words, at, "the company"))
        elif word == "your":
            shifted.append("the")
        else:
            shifted.append("the company's" if word == "yours" else word)
    return shifted


def from_agent(clause: Clause, *, customer_named: bool = False) -> Clause:
    """Only one side becomes "they": the agent if it is the first to be mentioned, else the customer."""
    words, shifted = list(clause), []
    agent_is_they = not customer_named and words[0] in ("i", "we")
    for at, word in enumerate(words):
        if word in _SPEAKER_AS_THEY:
            shifted.append(_speaker_as_they(words, at) if agent_is_they else _agent_named(words, at))
        elif word in ("you", "your", "yours", "yourself"):
            again = word == "your" and "the customer's" in shifted and agent_is_they
            shifted.append("the" if again else _customer(words, at, as_they=customer_named))
            customer_named = not agent_is_they
        else:
            shifted.append(word)
    return shifted


def _speaker_as_they(words: Clause, at: int) -> str:
    if words[at] == "i":
        verb = en.skip_adverbs(words, at + 1)
        if en.word_at(words, verb) in _PLURAL:
            words[verb] = _PLURAL[words[verb]]
    return _SPEAKER_AS_THEY[words[at]]


def _agent_named(words: Clause, at: int) -> str:
    word = words[at]
    if word in ("our", "ours", "mine"):
        return "the" if word == "our" else "the company's"
    if word == "my":
        return "the agent's"
    name = "the agent" if word in ("i", "me", "myself") else "the company"
    return _named(words, at, name) if word in ("i", "we") else name


def _customer(words: Clause, at: int, *, as_they: bool) -> str:
    word = words[at]
    if word == "yourself":
        return "themselves"
    if word != "you":
        return ("their" if word == "your" else "theirs") if as_they else "the customer's"
    if as_they:
        return "they" if _is_subject(words, at) else "them"
    return _named(words, at, "the customer")


def _is_subject(words: Clause, at: int) -> bool:
    verb = en.word_at(words, en.skip_adverbs(words, at + 1))
    if words[at] != "you" or at == 0 or words[at - 1] in _BEFORE_SUBJECT:
        return words[at] != "you" or verb in en.AUXILIARIES or (verb != "" and verb not in en.FUNCTION_WORDS)
    before = words[at - 1]
    if before in en.PREPOSITIONS or before in en.VERBS or before in en.PARTICIPLES:
        return verb in en.MODALS or verb == "are"
    return verb in en.AUXILIARIES or verb in en.VERBS or verb in en.PASTS


def _named(words: Clause, at: int, name: str) -> str:
    """Returns `name`, and makes the verb agree with it if the pronoun at `at` is a subject."""
    verb = en.skip_adverbs(words, at + 1)
    if verb < len(words) and _is_subject(words, at):
        words[verb] = en.third_person(words[verb])
    return name
