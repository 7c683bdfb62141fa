"""An episode in the stage's state: adding to it, handing it to its owner, and deleting it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import islice

import numpy as np
from msgspec import Raw, Struct, field
from msgspec.structs import asdict, replace

from wespoke.conversation.recording.weights import RAISING, turn_weight
from wespoke.memory.mentions import mentions
from wespoke.monitoring.metrics import Metric
from wespoke.stage import Step
from wespoke_connectors.embedding.base import Vectors
from wespoke_connectors.embedding.packing import pack
from wespoke_schemas.claim import Claim
from wespoke_schemas.commands import SHARED, Forget, Observation, Redact, Withdraw
from wespoke_schemas.episode import Episode, Story
from wespoke_schemas.memory import Memory, claim_key, episode_key, message_key
from wespoke_schemas.topics import Topic
from wespoke_schemas.turn import Turn

CLAIMS_AN_OBSERVATION = 200
"""Keeps an observation far below Kafka's limit on a record."""

Acts = Mapping[Turn, frozenset[str]]


def claim_text(claim: Claim) -> str:
    return f"{claim.key.replace('_', ' ')}: {claim.value}"


class EpisodeState(Struct, omit_defaults=True):
    """Its claims are rows of their own, so a batch costs the same however long the conversation is."""

    key: str
    space: str
    episode: Episode
    owner: str | None = None
    extractor: Raw = field(default_factory=lambda: Raw(b"null"))
    messages: int = 0
    claims: int = 0
    shared: bool = False
    """The latest turn's visibility."""
    has_resources: bool = False
    gist: bytes = b""
    """The weighted mean of the turns' vectors as float16. It stands for the episode, at no model pass."""
    gist_weight: float = 0.0
    raised: bool = False
    """The caller has raised a problem, a request or a question."""
    arrived_at: datetime | None = None
    """When its latest entry arrived, if it has a retention period."""
    redacted: bool = False
    """An operator deleted or kept out a part of it, so a replay must not read its turns again."""
    handed_over: int = 0
    """How many turns have gone to the LLM stage."""
    extracted: int = 0
    """One past the number of the latest turn whose result has come back from it."""

    @property
    def extractor_state(self) -> bytes | None:
        saved = bytes(self.extractor)
        return None if saved == b"null" else saved

    def retell(self, story: Story) -> None:
        self.episode = replace(self.episode, **asdict(story))

    def add_to_gist(self, vector: Vectors, weight: float) -> None:
        """It is rounded after each turn, so it does not depend on where batches are cut."""
        total = vector * weight
        if self.gist:
            total += np.frombuffer(self.gist, dtype=np.float16).astype(np.float32) * self.gist_weight
        self.gist_weight += weight
        self.gist = (total / self.gist_weight).astype(np.float16).tobytes()

    def add_turns(
        self, turns: Sequence[Turn], acts: Acts, vectors: Vectors, step: Step, *, keep: bool
    ) -> None:
        for turn, vector, packed in zip(turns, vectors, pack(vectors), strict=True):
            done = acts.get(turn, frozenset())
            self.raised |= turn.role == "customer" and bool(done & RAISING)
            weight = turn_weight(turn, done, raised=self.raised)
            self.add_to_gist(vector, weight)
            if not keep:
                continue
            message = Memory(
                kind="message",
                space=self.space,
                episode=self.key,
                conversation_id=self.episode.conversation_id,
                text=turn.text,
                at=turn.at,
                vector=packed,
                weight=weight,
                entry_id=turn.entry_id,
                role=turn.role,
                speaker=turn.speaker,
                offset_minutes=turn.offset_minutes,
                agent_id=self.episode.agent_id,
            )
            step.publish(Topic.MEMORIES, message_key(self.key, self.messages), message)
            self.messages += 1

    def add_claims(self, claims: Sequence[Claim], vectors: Vectors, step: Step) -> dict[int, Claim]:
        """Stores them, and returns them by number."""
        numbered = dict(enumerate(claims, self.claims))
        self.claims += len(claims)
        if not self.gist:
            # A search of all callers finds a claim's owner through its episode, which needs a vector.
            self.gist = vectors[0].astype(np.float16).tobytes()
        for (number, claim), vector in zip(numbered.items(), pack(vectors), strict=True):
            step.put(claim_key(self.key, number), claim)
            step.tally.count(Metric.CLAIMS_TOTAL, claim.kind)
            self.has_resources |= claim.kind == "resource"
            if not claim.ends:
                memory = Memory(
                    kind=claim.kind,
                    space=self.space,
                    episode=self.key,
                    conversation_id=self.episode.conversation_id,
                    text=claim_text(claim),
                    at=claim.observed_at,
                    vector=vector,
                    entry_id=claim.evidence[-1],
                )
                step.publish(Topic.MEMORIES, claim_key(self.key, number), memory)
        return numbered

    def save(self, new_claims: dict[int, Claim], step: Step) -> None:
        """Stores the episode, and tells its owner and shared memory what is new."""
        self._store(step)
        if self.owner:
            self._observe(self.owner, {n: c for n, c in new_claims.items() if c.kind != "resource"}, step)
        if resources := {n: c for n, c in new_claims.items() if c.kind == "resource"}:
            self._observe(SHARED, resources, step)

    def unsay(self, value: str) -> None:
        """Takes a value out of the episode's text, and out of the context that the text is rewritten from."""

        def without(sentences: Sequence[str]) -> tuple[str, ...]:
            return tuple(sentence for sentence in sentences if not mentions(sentence, value))

        told = self.episode
        self.episode = replace(
            told,
            summary=" ".join(without(re.split(r"(?<=[.!?]) ", told.summary))),
            decisions=without(told.decisions),
            actions=without(told.actions),
            turning_points=without(told.turning_points),
        )
        if mentions(bytes(self.extractor).decode(), value):
            self.extractor = Raw(b"null")

    def redact(self, redaction: Redact, step: Step) -> None:
        self.redacted = True
        self.unsay(redaction.value)
        self._store(step)
        for number in redaction.messages:
            step.publish(Topic.MEMORIES, message_key(self.key, number), None)
        for number in redaction.claims:
            step.delete(claim_key(self.key, number))
            step.publish(Topic.MEMORIES, claim_key(self.key, number), None)
        for holder in self._holders():
            self._observe(holder, dict.fromkeys(redaction.claims), step)

    def _holders(self) -> list[str]:
        return [holder for holder in (self.owner, SHARED if self.has_resources else None) if holder]

    def move(self, owner: str | None, step: Step) -> None:
        if self.owner:
            step.send(Withdraw(self.space, self.owner, self.key))
        self.owner = owner
        self._store(step)
        if owner:
            self._observe(owner, {n: c for n, c in self.stored_claims(step) if c.kind != "resource"}, step)
        else:
            step.publish(Topic.MEMORIES, episode_key(self.key), None)

    def delete(self, step: Step) -> None:
        for holder in self._holders():
            step.send(Withdraw(self.space, holder, self.key))
        if self.handed_over:
            step.send(Forget(self.space, self.episode.conversation_id, self.key))
        messages = (message_key(self.key, number) for number in range(self.messages))
        claims = (claim_key(self.key, number) for number in range(self.claims))
        for key in (*messages, *claims, episode_key(self.key)):
            step.publish(Topic.MEMORIES, key, None)
        step.delete_all(f"{self.key}/")

    def stored_claims(self, step: Step) -> Iterator[tuple[int, Claim]]:
        return ((int(key.rpartition("/")[2]), claim) for key, claim in step.scan(f"{self.key}/c/", Claim))

    def _store(self, step: Step) -> None:
        step.put(episode_key(self.key), self)
        # Nothing can be searched until somebody may read it.
        if self.owner and self.gist:
            step.publish(Topic.MEMORIES, episode_key(self.key), self._memory())

    def _memory(self) -> Memory:
        gist = np.frombuffer(self.gist, dtype=np.float16).astype(np.float32)
        return Memory(
            kind="episode",
            space=self.space,
            episode=self.key,
            conversation_id=self.episode.conversation_id,
            text=self.episode.summary,
            at=self.episode.started_at,
            vector=pack(gist[np.newaxis])[0],
            owner=self.owner,
            agent_id=self.episode.agent_id,
        )

    def _observe(self, individual_id: str, claims: Mapping[int, Claim | None], step: Step) -> None:
        episode = _without_story(self.episode) if individual_id == SHARED else self.episode
        rest = iter(claims.items())
        for _ in range(0, len(claims) or 1, CLAIMS_AN_OBSERVATION):
            some = dict(islice(rest, CLAIMS_AN_OBSERVATION))
            step.send(Observation(self.space, individual_id, self.key, episode, some))


def _without_story(episode: Episode) -> Episode:
    return Episode(
        conversation_id=episode.conversation_id,
        agent_id=episode.agent_id,
        channel=episode.channel,
        started_at=episode.started_at,
        ended_at=episode.ended_at,
    )
