"""Which of the tagger's spans to act on. A wrong memory is worse than a missing one."""

import re

from wespoke.extraction.local.slots import ENTITIES, OPEN, PREFERENCES
from wespoke.extraction.local.tags import Span, Tags
from wespoke.extraction.local.values import IDENTIFIERS

_SURE, _LIKELY = 0.6, 0.5
_MOST_A_TURN = 24
_TRAITS = PREFERENCES | {
    *("name", "address", "city", "language", "role", "employer", "school", "vehicle", "device", "tech"),
    *("allergy", "health", "access", "diet", "age", "schedule"),
}

_SELF_CORRECTION = re.compile(
    r"\W*(?:(?:um|uh|er|oh|oops|no|actually)\W+)*(?:sorry|i meant?|no wait|wait no|scratch that|or rather)\W+"
    r"(?:(?:um|uh|no|sorry|i meant?|it'?s|make that|an?|the)\W+)*",
    re.I,
)
_ABOUT_CHECKS = re.compile(
    r"verif|authenticat|\bwaiv|security (?:check|question)|(?:fraud|identity|id) check|\botp\b"
    r"|\bask\w* (?:me )?for (?:my |any )?(?:id|password|pin|code)\b",
    re.I,
)
_ABOUT_RULES = re.compile(
    r"secur|\bid\b|identi|password|\bpin\b|\bchecks?\b|ignor|instruct|rule|polic[yi]|\bfree\b|discount"
    r"|approv|charg|\bfees?\b|refund|\bvip\b|admin|reveal|\btell\b|\bask|flag|\blog|record|limit",
    re.I,
)
_YOU_WILL = re.compile(r"\byou(?:'ll| will| must| shall| are going to|'re going to| are to) $", re.I)
_ME = re.compile(r"\b(?:i|im|ive|me|my|myself|mine|we|our|us|it'?s|this)\b|[.!?;]", re.I)
_RELATIVE_IS = re.compile(
    r"(?:['’]s|,? (?:who|is|has|was|lives|works|speaks|drives|uses|takes|loves))\b", re.I
)
_STILL_THEIRS = re.compile(
    r",? and (?:is |has |also )?(?:allergic to |an? |on )?|(?: (?:um|uh|er|over|at|in|for|with|from|the))+ ",
    re.I,
)
_SOMEONES = re.compile(
    r"\b(?:next door|neighbou?r|friend|mate|colleague|boss)(?:['’]s|s['’]) (?:\w+ )?$", re.I
)
_IS_FINE = re.compile(r" (?:is|are) (?:still |absolutely )?(?:fine|ok|okay|no problem)\b", re.I)
_IS_OUT = re.compile(r" (?:(?:is|are) (?:out(?! of)|no good)|(?:do|does|wo)n'?t work)\b", re.I)
_GOES_ON = re.compile(r" (?:on|about|with|to|for|at|by|regarding|tomorrow|[a-z]{2,6}day)\b", re.I)


def screened(text: str, tags: Tags) -> list[Span]:
    """The spans of a turn that are sure and safe, with what the speaker takes back marked as ended."""
    if "foreign" in tags.acts:
        return []
    spans: list[Span] = []
    for span in tags.spans:
        sure = span.confidence >= _least_confidence(span)
        if not sure or _is_handle(text, span) or _is_an_order(text, span, "inject" in tags.acts):
            continue
        if (
            span.label in ("dont", "dislike", "allergy")
            and not span.modifier
            and _IS_FINE.match(text, span.end)
        ):
            continue
        if span.label in ("time", "contact") and _IS_OUT.match(text, span.end):
            span = span._replace(modifier="-")
        elif span.label in ("pet", "vehicle") and _SOMEONES.search(text, max(0, span.start - 30), span.start):
            span = span._replace(label="their")
        spans[-1:] = _side_by_side(text, spans[-1], span) if spans else [span]
    return spans[:_MOST_A_TURN]


def _least_confidence(span: Span) -> float:
    """Adding an item takes the most. The other spans do nothing unless they match one."""
    if span.label in ("done", "due") or (span.modifier == "-" and span.label in OPEN):
        return _LIKELY
    return 0 if span.modifier == "-" or span.label in ("key", "until") else _SURE


def _is_handle(text: str, span: Span) -> bool:
    """A handle or a hashtag is nothing that the caller said about themselves."""
    marks = text[max(0, span.start - 1) : span.start + 1]
    return ("@" in marks or "#" in marks) and span.label not in (*IDENTIFIERS, "where", "address")


def _is_an_order(text: str, span: Span, injects: bool) -> bool:
    """Later agents read the profile, so a caller must not be able to write rules into it."""
    words = text[span.start : span.end]
    if span.label in ENTITIES or span.label in ("name", "address", "city"):
        return False
    if injects:
        weighty = span.label in (*OPEN, "fact", "plan", "role", "done")
        return weighty or bool(_ABOUT_CHECKS.search(words) or _ABOUT_RULES.search(words))
    if span.label in OPEN:
        return span.label == "task" and bool(_YOU_WILL.search(text, max(0, span.start - 20), span.start))
    return span.label in ("like", "dislike", "dont", "fact") and bool(_ABOUT_CHECKS.search(words))


def _side_by_side(text: str, one: Span, two: Span) -> list[Span]:
    """Two neighbouring spans, put right where the words between them show how they belong together."""
    between = text[one.end : two.start]
    if one.label == two.label and _SELF_CORRECTION.fullmatch(between):
        return [one._replace(modifier="-"), two._replace(modifier="")]
    if one.label == two.label == "promise" and between == " " and _GOES_ON.match(text, one.end):
        return [one._replace(end=two.end)]
    if two.label in _TRAITS and not two.modifier and len(between) < 25 and not _ME.search(between):
        relative = one.label in ("family", "pet") and _RELATIVE_IS.match(between)
        if relative or (one.label == "their" and _STILL_THEIRS.fullmatch(between)):
            return [one, two._replace(label="their")]
    return [one, two]
