"""Conversations composed from phrases.txt, which crosses sentence frames with things to say in them.

Written conversations are varied but sparse. These show one statement as the caller's own, as someone
else's, as denied, as imagined and as read back by the agent, so that the frame is all that differs.
"""

import random
import re
from collections import defaultdict
from pathlib import Path

from training.corpus import Turn, parse_turn

_FOLDER = Path(__file__).parent
_CHOICE = re.compile(r"\(([^()]*/[^()]*)\)")
_RULE = re.compile(r"\$([a-z_]+)(?::(their|plain|[-~?]))?")
_SPAN = re.compile(r"\[([^\[\]|]+)\|[-~?]?([a-z]+)\]")


def read_rules(name: str) -> dict[str, list[str]]:
    """A line is `rule: alternative; alternative`. A rule may take several lines."""
    rules = defaultdict(list)
    for line in (_FOLDER / name).read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            rule, _, alternatives = line.partition(": ")
            rules[rule] += alternatives.split("; ")
    return dict(rules)


def _recast(text: str, mode: str | None) -> str:
    if mode == "their":
        return _SPAN.sub(r"[\1|their]", text.replace("have+s", "has").replace("+s", "s"))
    if mode == "plain":
        return _SPAN.sub(r"\1", text)
    return _SPAN.sub(rf"[\1|{mode}\2]", text) if mode else text


def compose(count: int, rng: random.Random) -> list[list[Turn]]:
    rules = read_rules("values.txt") | read_rules("phrases.txt")

    def expand(text: str) -> str:
        # The NUL keeps a choice from running into the name of a rule before it.
        while (chosen := _CHOICE.sub(lambda match: "\0" + rng.choice(match[1].split("/")), text)) != text:
            text = chosen
        text = _RULE.sub(lambda match: _recast(expand(rng.choice(rules[match[1]])), match[2]), text)
        return text.replace("\0", "")

    conversations = (expand("$conversation").replace("+s", "") for _ in range(count))
    return [[parse_turn(" ".join(line.split())) for line in text.split(" >> ")] for text in conversations]
