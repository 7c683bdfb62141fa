"""Turns a direct question into an indirect one: "where is my order" into "where my order is"."""

from wespoke.extraction.episode import english as en
from wespoke.extraction.episode.english import Clause

_LONGEST_SUBJECT = 6
_LONE_SUBJECTS = en.SUBJECTS | en.INDEFINITES
_PAST_THE_SUBJECT = en.CONJUNCTIONS - {"so"} | en.SUBJECTS | {","}
_BEFORE_A_NOUN = en.DETERMINERS | en.PREPOSITIONS


def is_question(clause: Clause) -> bool:
    """Judged by word order alone, since speech has no question marks."""
    first, second = clause[0], en.word_at(clause, 1)
    if first in en.QUESTION_WORDS:
        return first != "when" or second in en.AUXILIARIES
    if first in ("do", "have", "had"):
        return (second in en.SUBJECTS and second != "it") or (
            first == "do" and second in ("my", "your", "these")
        )
    after = en.word_at(clause, 2) if second == "not" else second
    return first in en.AUXILIARIES and (after in _LONE_SUBJECTS or after in en.DETERMINERS)


def indirect(clause: Clause) -> Clause | None:
    """What follows "asked", or None if the question's subject cannot be told from its verb."""
    if clause[:2] == ["how", "come"] and len(clause) > 2:
        return ["why", *clause[2:]]
    asks_which = clause[0] in en.QUESTION_WORDS
    at = next((at for at, word in enumerate(clause[:6]) if word in en.AUXILIARIES), None)
    if at is None or not en.SUBJECTS.isdisjoint(clause[:at]):
        if clause[:2] in (["what", "about"], ["how", "about"]):
            return clause[1:]
        return clause if asks_which and _needs_no_inversion(clause) else None
    if at and not asks_which:
        return None
    opening, verbs, rest = clause[:at] or ["whether"], [clause[at]], clause[at + 1 :]
    if rest[:1] == ["not"]:
        verbs.append(rest.pop(0))
    if not rest:
        return None
    if opening == ["how"] and verbs[0] in ("do", "can") and rest[0] in ("i", "we") and len(rest) > 1:
        return ["how", "to", *rest[1:]]
    lacks_subject = _is_predicate(rest[0], verbs[0]) and rest[0] not in en.INDEFINITES
    if opening == ["why"] and lacks_subject:
        return None
    if asks_which and (lacks_subject or rest[0] in en.PREPOSITIONS):
        return clause
    if opening == ["what"] and verbs[0] in en.BE and rest[0] in ("the", "my", "your", "our", "a"):
        return ["about", *rest]
    end = _subject_end(rest, verbs[0])
    if end is None:
        return [*opening, *rest, *verbs] if asks_which and verbs[0] in en.BE and len(rest) <= 5 else None
    return [*opening, *rest[:end], *_with_verb(verbs, rest[end:])]


def _needs_no_inversion(clause: Clause) -> bool:
    second = en.word_at(clause, 1)
    return second == "to" or second in en.PRESENTS or second in en.PASTS or second in en.SUBJECTS


def _is_predicate(word: str, auxiliary: str) -> bool:
    if word in en.ADVERBS:
        return True
    if auxiliary in en.BE:
        return word in en.PARTICIPLES or word in en.PREDICATES or word.endswith("ing")
    return word in (en.PARTICIPLES if auxiliary in ("have", "has", "had") else en.VERBS)


def _subject_end(rest: Clause, auxiliary: str) -> int | None:
    first, second = rest[0], en.word_at(rest, 1)
    if first in _LONE_SUBJECTS:
        return 2 if first == "you" and second == "guys" else 1
    if first in ("this", "that") and (second in en.FUNCTION_WORDS or _is_predicate(second, auxiliary)):
        return 1
    for at in range(2 if first in en.DETERMINERS else 1, min(len(rest), _LONGEST_SUBJECT + 1)):
        word = rest[at]
        if word in _PAST_THE_SUBJECT:
            break
        # In "does the price change apply", the verb is the last of the words that could be one.
        ends_noun = auxiliary not in en.BE and _is_predicate(en.word_at(rest, at + 1), auxiliary)
        if rest[at - 1] not in _BEFORE_A_NOUN and _is_predicate(word, auxiliary):
            if word in en.ADVERBS or word in ("be", "been", "have", "get") or not ends_noun:
                return at
        elif auxiliary in en.BE and word in ("a", "an"):
            return at
    return None


def _with_verb(verbs: Clause, predicate: Clause) -> Clause:
    """Drops the "do" that only made the question: "does it work" becomes "it works"."""
    at = en.skip_adverbs(predicate, 0)
    if verbs not in (["do"], ["does"], ["did"]) or "not" in predicate[:at]:
        return verbs + predicate
    verb = en.word_at(predicate, at)
    if verbs == ["do"]:
        return predicate
    if verb not in en.VERBS:
        return verbs + predicate
    form = en.third_person(verb) if verbs == ["does"] else en.past(verb)
    return [*predicate[:at], form, *predicate[at + 1 :]]
