"""Puts episodes into a replay. The pipeline's own stages then make the ledgers and the profiles."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence

from msgspec import json

from wespoke.conversation.recording.episodes import EpisodeState
from wespoke.conversation.recording.recorder import Addition, Recorder
from wespoke.conversation.stage import ConversationStage
from wespoke.embedded.store import EmbeddedStore
from wespoke.replay.reading.rereading import Rereading, claims_of
from wespoke.replay.stamps import Stamp, stamp_key
from wespoke.stage import Output, Step
from wespoke_connectors.tables import Tables
from wespoke_schemas.memory import Memory, claim_key, episode_key
from wespoke_schemas.topics import Topic

EPISODES_A_STEP = 200


class EpisodeWriter:
    """An episode is stamped last, so one that is cut short is done again by the next run."""

    def __init__(self, live: Tables, replay: EmbeddedStore) -> None:
        self._live, self._replay = live, replay
        self._stage = ConversationStage(replay.settings, replay.keyring, replay.models, replay.agents)
        self._recorder = Recorder(replay.settings.memory, replay.agents, replay.models)

    def remove(self, episodes: Sequence[str]) -> None:
        self._replay.driver.run(lambda step: self._remove(episodes, step))

    def _remove(self, episodes: Iterable[str], step: Step) -> None:
        for episode in episodes:
            if state := step.get(episode_key(episode), EpisodeState):
                state.delete(step)
            # A live store's topics are read one after another, so a copy may have more than its row counts.
            for key, _ in self._replay.tables.scan(Topic.MEMORIES, f"{episode}/"):
                step.publish(Topic.MEMORIES, key, None)

    def copy(self, stamps: Mapping[str, Stamp]) -> None:
        def begin(step: Step) -> None:
            self._remove(stamps, step)
            for episode, stamp in stamps.items():
                if not (row := self._live.get(Topic.CONVERSATIONS, episode_key(episode))):
                    continue
                claims = claims_of(self._live, episode)
                for number, claim in claims.items():
                    step.put(claim_key(episode, number), claim)
                step.outputs += (
                    Output(Topic.MEMORIES, *m) for m in self._live.scan(Topic.MEMORIES, f"{episode}/")
                )
                json.decode(row, type=EpisodeState).save(claims, step)
                step.put(stamp_key(episode), stamp)

        self._replay.driver.run(begin)

    def extract(self, rereadings: Sequence[Rereading], stamps: Mapping[str, Stamp]) -> None:
        def learn(step: Step) -> None:
            self._remove(stamps, step)
            self._stage.learn([rereading.episode for rereading in rereadings], step)
            step.outputs = _under_original_keys(step.outputs, rereadings)

        def settle(step: Step) -> None:
            for rereading in rereadings:
                original = rereading.original
                if not (state := step.get(episode_key(original.key), EpisodeState)):
                    continue
                if rereading.kept_claims:
                    self._recorder.record([Addition(state, [], rereading.kept_claims)], step)
                # The live store's timers are copied, so a replay keeps nothing for longer than it would.
                state.messages, state.arrived_at = original.messages, original.arrived_at
                step.put(episode_key(state.key), state)
                step.put(stamp_key(state.key), stamps[state.key])

        driver = self._replay.driver
        driver.run(learn)
        driver.finish()
        driver.run(settle)


def _under_original_keys(outputs: list[Output], rereadings: Sequence[Rereading]) -> list[Output]:
    """Gives each message its original's key, and drops it if it has no original."""
    keys: dict[object, deque[str]] = defaultdict(deque)
    for rereading in rereadings:
        for key, message in rereading.messages.items():
            keys[message.episode, message.at, message.entry_id or ""].append(key)
    kept = []
    for output in outputs:
        if output.topic is Topic.MEMORIES and output.value and "/m/" in output.key:
            message = json.decode(output.value, type=Memory)
            if free := keys[message.episode, message.at, message.entry_id]:
                kept.append(output._replace(key=free.popleft()))
        else:
            kept.append(output)
    return kept
