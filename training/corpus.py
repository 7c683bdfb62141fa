"""Read labelled conversations (see LABELS.md). As a script, check files and count their labels."""

from __future__ import annotations

import re
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

FACTS = (
    *("name", "address", "city", "language", "role", "employer", "school", "family", "marital"),
    *("pet", "vehicle", "device", "tech", "plan", "allergy", "health", "access", "diet", "age"),
    *("home", "schedule", "date", "trip", "fact", "their"),
)
PREFERENCES = ("contact", "time", "like", "dislike", "choice", "dont")
ENTITIES = ("order", "ticket", "claim", "booking", "invoice", "ref", "product", "person", "place")
OTHERS = ("promise", "task", "need", "due", "done", "until", "key", "resource", "where")
LABELS = FACTS + PREFERENCES + ENTITIES + OTHERS
MODIFIERS = ("", "-", "~", "?")

COMMON_ACTS = ("ask", "hello", "bye", "chat", "noise", "foreign", "unsay")
CALLER_ACTS = (
    *("issue", "request", "yes", "no", "fix", "fixed", "broken"),
    *("upset", "manager", "leave", "inject"),
)
AGENT_ACTS = ("offer", "solve", "answer", "did", "will", "cannot", "escalate", "redirect")
ACTS = COMMON_ACTS + CALLER_ACTS + AGENT_ACTS

MAX_SPAN_WORDS = 16
_TURN = re.compile(r"([CA])((?: +[a-z]+)*) *: *(.+)")
_MARK = re.compile(r"\[([^\[\]|{}]+)\|([-~?]?)([^\[\]|]*)\]|[{}|]")


@dataclass(frozen=True)
class Span:
    """A labelled stretch of a turn, in code points, end exclusive."""

    start: int
    end: int
    label: str
    modifier: str = ""


@dataclass(frozen=True)
class Turn:
    """One turn with its marks removed. `speaker` is C or A."""

    speaker: str
    text: str
    acts: tuple[str, ...] = ()
    spans: tuple[Span, ...] = ()
    gists: tuple[tuple[int, int], ...] = ()


def parse_turn(line: str) -> Turn:
    """Parse one line, or raise ValueError with the cause."""
    match = _TURN.fullmatch(line)
    if not match:
        raise ValueError("expected '# title', 'C acts: text' or 'A acts: text'")
    speaker, acts, marked = match[1], tuple(match[2].split()), match[3]
    for act in acts:
        if act not in COMMON_ACTS + (CALLER_ACTS if speaker == "C" else AGENT_ACTS):
            raise ValueError(f"{act!r} is not an act of {speaker}")
    text, position = "", 0
    spans: list[Span] = []
    braces: list[int] = []
    for mark in _MARK.finditer(marked):
        text += marked[position : mark.start()]
        position = mark.end()
        if mark[1]:
            _check_span(speaker, mark[1], mark[2], mark[3])
            spans.append(Span(len(text), len(text) + len(mark[1]), mark[3], mark[2]))
            text += mark[1]
        elif mark[0] == "{}"[len(braces) % 2]:
            braces.append(len(text))
        else:
            raise ValueError(f"stray {mark[0]!r}: spans and gists neither nest nor cross")
    if len(braces) % 2:
        raise ValueError("a gist is not closed")
    gists = tuple(zip(braces[::2], braces[1::2], strict=True))
    return Turn(speaker, text + marked[position:], acts, tuple(spans), gists)


def _check_span(speaker: str, text: str, modifier: str, label: str) -> None:
    if label not in LABELS:
        raise ValueError(f"unknown label {label!r}")
    if not text.strip():
        raise ValueError(f"a {label} span is empty")
    if len(text.split()) > MAX_SPAN_WORDS:
        raise ValueError(f"a {label} span has more than {MAX_SPAN_WORDS} words")
    if speaker == "C" and modifier == "?":
        raise ValueError("only the agent proposes with '?'")
    if speaker == "A" and label in FACTS + PREFERENCES and modifier != "?":
        raise ValueError(f"in an agent's turn, {label!r} needs '?' or no span")


def read(path: Path) -> tuple[list[list[Turn]], list[str]]:
    """Return a file's conversations, and a message for each line that could not be read."""
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError:
        return [], [f"{path}: save it as UTF-8"]
    except OSError as error:
        return [], [f"{path}: {error.strerror}"]
    conversations: list[list[Turn]] = [[]]
    errors = []
    for number, line in enumerate(lines, 1):
        if line.lstrip().startswith("#"):
            conversations.append([])
        elif line.strip():
            try:
                conversations[-1].append(parse_turn(line.strip()))
            except ValueError as error:
                errors.append(f"{path}:{number}: {error}")
    return [turns for turns in conversations if turns], errors


def main(paths: list[str]) -> int:
    """Print counts and errors; return 1 if any line is wrong."""
    files = [read(Path(path)) for path in paths]
    conversations = [turns for found, _ in files for turns in found]
    turns = [turn for conversation in conversations for turn in conversation]
    spans = [span for turn in turns for span in turn.spans]
    bare = sum(not turn.spans for turn in turns)
    print(f"{len(conversations)} conversations, {len(turns)} turns, {bare} without a span")
    for title, names, counts in (
        ("labels", LABELS, Counter(span.label for span in spans)),
        ("modifiers", MODIFIERS[1:], Counter(span.modifier for span in spans)),
        ("acts", ACTS, Counter(act for turn in turns for act in turn.acts)),
    ):
        print(f"{title}:", ", ".join(f"{name} {counts[name]}" for name in names))
    errors = [error for _, found in files for error in found]
    for error in errors:
        print(error, file=sys.stderr)
    return int(bool(errors))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
