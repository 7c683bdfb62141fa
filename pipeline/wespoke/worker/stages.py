"""Wires each stage's logic to the work that a partition does."""

import threading
from collections.abc import Callable, Sequence
from functools import cache, partial

from wespoke.cluster.input import InputReader
from wespoke.cluster.store import ClusterStore
from wespoke.conversation.stage import ConversationStage
from wespoke.extraction.llm.stage import LlmStage
from wespoke.identity.stage import IdentityStage
from wespoke.memory.stage import MemoryStage
from wespoke.replay.standing import require_live
from wespoke.worker.work.base import StageWork, Work
from wespoke.worker.work.conversation import ConversationWork, Shared
from wespoke.worker.work.index import IndexWork
from wespoke.worker.work.intake import Envelope, IntakeWork
from wespoke.worker.work.llm import LlmWork
from wespoke_connectors.qdrant.base import Index, collection_name
from wespoke_connectors.tables import Row, StoreRefused
from wespoke_schemas.topics import Topic


def stage_work(
    store: ClusterStore, draining: bool, stopping: threading.Event
) -> dict[str, Callable[[], Work]]:
    """For each stage, how to make the work of one partition. Refuses settings that do not fit the store."""
    settings, cluster = store.settings, store.cluster
    require_live(store.tables)
    store.deployment.check_model(settings)
    keyring = store.keyring
    entries = cluster.name(Topic.ENTRIES)
    decoders = InputReader(store).decoders
    described = cluster.describe(decoders)
    if missing := decoders.keys() - described.keys():
        raise StoreRefused(f"input.topics names topics that do not exist: {', '.join(sorted(missing))}")
    models, envelope = store.models, Envelope(keyring)
    models.load()
    shared = Shared(
        stage=ConversationStage(settings, keyring, models, store.agents),
        cadence=settings.cadence,
        cluster=cluster,
        partitions=described[entries].partitions,
        decoder=decoders[entries],
        envelope=envelope,
        draining=draining,
        stopping=stopping,
    )
    return {
        "intake": lambda: IntakeWork(decoders, envelope),
        "conversation": lambda: ConversationWork(shared),
        "identity": lambda: StageWork(IdentityStage(keyring)),
        "llm": lambda: LlmWork(LlmStage(settings, models.llm), draining),
        "memory": lambda: StageWork(MemoryStage(settings)),
        "index": partial(IndexWork, _index_writer(store)),
    }


def _index_writer(store: ClusterStore) -> Callable[[Sequence[Row]], None]:
    """The partitions share one client. It is made on first use, since the stage runs only with a server."""

    @cache
    def server() -> Index:
        from wespoke_connectors.qdrant.server import ServerIndex

        deployment = store.deployment
        return ServerIndex(store.settings.qdrant, collection_name(deployment.id, deployment.embedding_model))

    return lambda rows: server().write(rows)
