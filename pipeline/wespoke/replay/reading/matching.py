"""Which of an episode's turns, read again from the input, each of its stored messages came from."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence

from wespoke_schemas.memory import Memory
from wespoke_schemas.turn import Turn

UNSTORED_ROLES = ("system", "tool")

# Other settings may change a turn's role and its masked text, and with them an id that was derived.
_SIGNS: tuple[Callable[[Memory | Turn], Hashable], ...] = (
    lambda said: (said.at, said.entry_id),
    lambda said: (said.at, said.text),
    lambda said: (said.at, said.role in UNSTORED_ROLES),
    lambda said: said.at,
)


def match_messages(messages: Mapping[str, Memory], turns: Sequence[Turn]) -> dict[int, str] | None:
    """Each message's key, by its turn's position. None if any has no turn, or could be of a withheld one."""
    matched: dict[int, str] = {}
    left = dict(messages)
    for sign in _SIGNS:
        keys: dict[Hashable, list[str]] = defaultdict(list)
        places: dict[Hashable, list[int]] = defaultdict(list)
        for key, message in left.items():
            keys[sign(message)].append(key)
        for place, turn in enumerate(turns):
            if place not in matched:
                places[sign(turn)].append(place)
        for shared, some in keys.items():
            candidates = places[shared]
            if len(candidates) == len(some) or len({turns[place].text for place in candidates}) == 1:
                for place, key in zip(candidates, some, strict=False):
                    matched[place] = key
                    del left[key]
    return None if left else matched
