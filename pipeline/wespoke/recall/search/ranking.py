"""How well a memory answers a query. Scores are in the units of a cosine.

A turn seldom answers alone: "Two years now" needs the question before it. So a message also counts for what
its neighbours and its conversation match.
"""

import math
import re
from collections import defaultdict
from datetime import datetime

from wespoke.recall.search.periods import MONTHS
from wespoke.recall.search.question import Question
from wespoke_connectors.qdrant.base import Matches, Scores
from wespoke_schemas.memory import Memory, message_key
from wespoke_schemas.profile import Decay, Item
from wespoke_schemas.reading.current import SECONDS_A_DAY

# The share of a message's cosine, and of each word that it matches, for the message so many turns later.
_MEANING_NEARBY = {0: 0.6, 1: 0.25, 2: 0.05, -1: 0.05}
_WORD_NEARBY = {0: 1.0, 1: 1.0, 2: 0.7, -1: 0.7, -2: 0.5}
_MEANING_OF_EPISODE = 0.35
_WORDS_OWN, _WORDS_NEARBY, _WORDS_OF_EPISODE = 0.02, 0.11, 0.02

_IN_PERIOD = 0.3
_RIGHT_SPEAKER = 0.18
_TELLS_WHEN = 0.12
_ONLY_ASKS = -0.04
_PARTICULAR, _MOST_PARTICULARS = 0.04, 2
_LENGTH = 0.05
_FULL_LENGTH = 300
_RECENT = 0.02

_TIME_WORD = re.compile(
    r"\b(?:\w*day|tomorrow|tonight|ago|last|next|recently|weekend|week|month|year"
    rf"|{MONTHS.replace(' ', '|')})\b"
)
_NAME_OR_NUMBER = re.compile(r" (?<=\w )(?:[A-Z][a-z]|\d)")
"""Within a sentence. A name after a comma only addresses somebody."""

_Place = tuple[str, int]
"""An episode, and a message's number in it."""


def relevance(matches: Matches, floor: float) -> Scores:
    """What the index alone can tell, in no order. `floor` stands for the cosine of a key it did not return.

    Keys next to the matched messages are among the results, though not all of them exist.
    """
    # A query of many rare words must not drown the cosine.
    scale = max(sum(max(term.values(), default=0) for term in matches.words), 1) ** -0.5
    nearby: dict[_Place, float] = defaultdict(float)
    episodes: dict[str, float] = defaultdict(float)
    alone: Scores = defaultdict(float)

    for key, cosine in matches.meaning.items():
        gain = max(cosine - floor, 0)
        if place := _place(key):
            episode, number = place
            episodes[episode] = max(episodes[episode], _MEANING_OF_EPISODE * gain)
            for distance, share in _MEANING_NEARBY.items():
                nearby[episode, number + distance] += share * gain
        else:
            alone[key] += gain

    for term in matches.words:
        best_nearby: dict[_Place, float] = {}
        best_of_episode: dict[str, float] = {}
        for key, score in term.items():
            if place := _place(key):
                episode, number = place
                nearby[place] += _WORDS_OWN * scale * score
                best_of_episode.setdefault(episode, score)
                for distance, share in _WORD_NEARBY.items():
                    if share * score > best_nearby.get((episode, number + distance), 0):
                        best_nearby[episode, number + distance] = share * score
            else:
                alone[key] += (_WORDS_OWN + _WORDS_NEARBY + _WORDS_OF_EPISODE) * scale * score
        for place, score in best_nearby.items():
            nearby[place] += _WORDS_NEARBY * scale * score
        for episode, score in best_of_episode.items():
            episodes[episode] += _WORDS_OF_EPISODE * scale * score

    return {key: floor + score for key, score in alone.items()} | {
        message_key(episode, number): floor + score + episodes[episode]
        for (episode, number), score in nearby.items()
        if number >= 0
    }


def _place(key: str) -> _Place | None:
    episode, is_message, number = key.partition("/m/")
    return (episode, int(number)) if is_message else None


def timeliness(said_at: datetime, question: Question, now: datetime, decay: Decay) -> float:
    """Much for the period that was asked about. Otherwise the newer of two equal answers comes first."""
    if question.period:
        return _IN_PERIOD * question.period.nearness(said_at)
    days = max((now - said_at).total_seconds(), 0) / SECONDS_A_DAY
    return _RECENT * math.pow(0.5, days / decay.half_life_days)


def message_merit(message: Memory, question: Question) -> float:
    """What only the message itself can tell."""
    text = message.text
    merit = _LENGTH * math.log(min(len(text) + 1, _FULL_LENGTH) / _FULL_LENGTH)
    if message.role == question.role or (question.speaker and message.speaker == question.speaker):
        merit += _RIGHT_SPEAKER
    if question.asks_when and _TIME_WORD.search(text.lower()):
        merit += _TELLS_WHEN
    # A turn that names a product, a place or an amount answers more often than a courtesy does.
    merit -= _PARTICULAR * max(_MOST_PARTICULARS - len(_NAME_OR_NUMBER.findall(text)), 0)
    return merit + _ONLY_ASKS * text.endswith("?")


def item_weight(item: Item) -> float:
    """A factor for an item whose confidence has had its decay applied."""
    return 0.55 + item.confidence / 2
