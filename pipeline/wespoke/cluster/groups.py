"""The stages' consumer groups: which topics each reads, and what each partition's runner is called."""

from wespoke.settings import Settings
from wespoke_connectors.kafka.cluster import Cluster, Partition
from wespoke_schemas.topics import Topic


def stage_inputs(cluster: Cluster, settings: Settings) -> dict[str, list[str]]:
    """The topics that each stage reads under these settings. Its consumer group has the stage's name."""
    own = {
        "conversation": [Topic.ENTRIES, Topic.REKEYED, Topic.CONVERSATION_COMMANDS],
        "identity": [Topic.IDENTITY_COMMANDS],
        "memory": [Topic.OBSERVATIONS],
        "llm": [Topic.LLM_COMMANDS] if settings.llm.model or _has_used_llm(cluster) else [],
        "index": [Topic.MEMORIES] if settings.qdrant.url else [],
    }
    inputs = {stage: [cluster.name(topic) for topic in topics] for stage, topics in own.items()}
    inputs["intake"] = [topic for topic in settings.input.topics if topic != cluster.name(Topic.ENTRIES)]
    return {stage: topics for stage, topics in inputs.items() if topics}


def runner_name(stage: str, partition: Partition) -> str:
    """Of the partition's runner, its state file and its transactional id.

    Vendors' topics may differ in their number of partitions, and are then not assigned together.
    """
    topic = f"-{partition.topic}" if stage == "intake" else ""
    return f"{stage}{topic}-{partition.partition}"


def _has_used_llm(cluster: Cluster) -> bool:
    """The stage outlives its settings: its state may still hold turns, and erasures must reach them."""
    return any(cluster.end_offsets(cluster.partitions([cluster.name(Topic.LLM_COMMANDS)])).values())
