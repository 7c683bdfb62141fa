"""The order, ticket or booking that an open item is for. It ends the value: "refund it (order 48213)"."""

import re
from string import ascii_uppercase
from typing import NamedTuple

_AT_THE_END = re.compile(r"( \()?\b(order|ticket|claim|booking|invoice|reference) ((?=\S*\d)[^\s)]+)\)?$")


class Referring(NamedTuple):
    task: str
    key: str = ""
    number: str = ""


def with_reference(task: str, key: str, number: str) -> str:
    return f"{task} {number}" if task.split()[-1] == key else f"{task} ({key} {number})"


def split_reference(value: str) -> Referring:
    if not (found := _AT_THE_END.search(value)):
        return Referring(value)
    return Referring(value[: found.start() if found[1] else found.end(2)], found[2], found[3])


def for_another(value: str, other: str) -> bool:
    """They name two orders. An order and a ticket may well be one matter."""
    ours, theirs = split_reference(value), split_reference(other)
    short, full = sorted((_bare(ours.number), _bare(theirs.number)), key=len)
    return ours.key == theirs.key and short not in (full, full.lstrip(ascii_uppercase))


def _bare(number: str) -> str:
    return "".join(filter(str.isalnum, number.upper()))
