"""Rebuilds a store's index, and first embeds every memory again if the settings name another model."""

import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from typing import TYPE_CHECKING, cast

import numpy as np
from msgspec import json
from msgspec.structs import replace

from wespoke.conversation.recording.episodes import EpisodeState
from wespoke.deployment import DEPLOYMENT_KEY
from wespoke.recall.indexing.index import Report
from wespoke.stage import Output, Step
from wespoke.store import Store
from wespoke_connectors.embedding.packing import pack
from wespoke_connectors.paging import pages
from wespoke_connectors.tables import StoreRefused, Tables
from wespoke_schemas.memory import Memory
from wespoke_schemas.topics import Topic

if TYPE_CHECKING:
    from wespoke.cluster.store import ClusterStore

ROWS_A_STEP = 256
_EPISODE = re.compile(r"[^/]+\.\d+\.\d+/e")

_memory = json.Decoder(Memory)

Write = Callable[[list[Output]], None]


def has_new_model(store: Store) -> bool:
    return store.settings.embedding.model != store.deployment.embedding_model


def reindex(store: Store, report: Report, *, embed: bool = False) -> None:
    """Each memory is reported once when it is indexed, and once before that if it is embedded.

    `embed` embeds again under the same model's name. If embedding is cut short, the store refuses to search
    or ingest until this has been run again.
    """
    settings = store.settings
    embed = embed or has_new_model(store)
    cluster = cast("ClusterStore", store) if settings.kafka else None
    if cluster and (embed or settings.qdrant.url):
        _refuse_workers(cluster)
    store.catch_up(Topic.MEMORIES)
    if embed:
        # A model that does not work must leave the store as it is.
        store.models.embedder.embed(["conversation"])
        _name_model(store, f"{settings.embedding.model} (unfinished)")
        write = _publishing(cluster) if cluster else _writing(store.tables)
        _embed_texts(store, write, report)
        store.catch_up(Topic.MEMORIES)
        for state, write_there in _partitions(cluster) if cluster else [(store.tables, write)]:
            _embed_episodes(store, state, write_there, report)
        store.catch_up(Topic.MEMORIES)
        _name_model(store, settings.embedding.model)
    store.index.rebuild(report)


def _refuse_workers(store: "ClusterStore") -> None:
    """A worker could erase a memory between its being read and written here, which would bring it back."""
    if any(store.cluster.members(store.cluster.name(stage)) for stage in ("conversation", "index")):
        raise StoreRefused("Stop the workers first. Entries wait on their topic until they start again.")


def _name_model(store: Store, name: str) -> None:
    store.deployment = replace(store.deployment, embedding_model=name)
    store.put(Topic.CONTROL, DEPLOYMENT_KEY, store.deployment)


def _pages(tables: Tables, topic: Topic) -> Iterator[list[str]]:
    return pages((key for key, _ in tables.scan(topic)), ROWS_A_STEP)


def _embed_texts(store: Store, write: Write, report: Report) -> None:
    """A page is read and written in one transaction, so that an embedded erasure meanwhile holds."""
    for keys in _pages(store.tables, Topic.MEMORIES):
        with store.tables.transaction():
            records = {
                key: store.tables.get(Topic.MEMORIES, key) for key in keys if not _EPISODE.fullmatch(key)
            }
            memories = {key: _memory.decode(record) for key, record in records.items() if record}
            if memories:
                vectors = pack(store.models.embedder.embed([memory.text for memory in memories.values()]))
                values = map(_with_vector, memories.values(), vectors)
                write([Output(Topic.MEMORIES, *row) for row in zip(memories, values, strict=True)])
        report(len(memories))


def _with_vector(memory: Memory, vector: bytes) -> bytes:
    return json.encode(replace(memory, vector=vector))


def _embed_episodes(store: Store, state: Tables, write: Write, report: Report) -> None:
    """The conversation stage keeps each episode's mean vector, to add later turns to it."""
    for keys in _pages(state, Topic.CONVERSATIONS):
        with state.transaction():
            step = Step(state, Topic.CONVERSATIONS, datetime.now(UTC))
            episodes = (step.get(key, EpisodeState) for key in filter(_EPISODE.fullmatch, keys))
            for episode in episodes:
                if episode and episode.gist:
                    _renew_gist(store, episode)
                    episode.save({}, step)
            memories = [output for output in step.outputs if output.topic is Topic.MEMORIES]
            write([*(Output(Topic.CONVERSATIONS, *row) for row in step.changed.items()), *memories])
        report(sum(output.value is not None for output in memories))


def _renew_gist(store: Store, episode: EpisodeState) -> None:
    """From the messages that are still kept, or else from the summary."""
    messages = [
        _memory.decode(record) for _, record in store.tables.scan(Topic.MEMORIES, f"{episode.key}/m/")
    ]
    if not messages:
        vector = store.models.embedder.embed([episode.episode.summary or "conversation"])[0]
        episode.gist = vector.astype(np.float16).tobytes()
        return
    vectors = np.array([np.frombuffer(message.vector, np.int8) for message in messages], np.float32)
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1)
    episode.gist, episode.gist_weight = b"", 0.0
    for message, vector in zip(messages, vectors, strict=True):
        episode.add_to_gist(vector, message.weight)


def _writing(tables: Tables) -> Write:
    def write(outputs: list[Output]) -> None:
        for topic, key, value in outputs:
            tables.write(topic, [(key, value)])

    return write


def _publishing(store: "ClusterStore", state_partition: int | None = None) -> Write:
    from wespoke_connectors.kafka.producers import BY_KEY, Record

    def record(topic: Topic, key: str, value: bytes | None) -> Record:
        partition = state_partition if topic is Topic.CONVERSATIONS else None
        return Record(store.cluster.name(topic), key, value, BY_KEY if partition is None else partition)

    return lambda outputs: store.publisher.publish(record(*output) for output in outputs)


def _partitions(store: "ClusterStore") -> Iterator[tuple[Tables, Write]]:
    """The conversation stage's state, a partition at a time, in a file that is deleted afterwards."""
    from wespoke_connectors.kafka.mirror import Mirror

    folder = store.tables.path.parent / "reindex"
    try:
        for _, number in store.cluster.partitions([store.cluster.name(Topic.CONVERSATIONS)]):
            shutil.rmtree(folder, ignore_errors=True)
            with closing(Tables(folder / "state.sqlite", durable=False)) as state:
                Mirror(store.cluster, state, number).catch_up([Topic.CONVERSATIONS])
                yield state, _publishing(store, number)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
