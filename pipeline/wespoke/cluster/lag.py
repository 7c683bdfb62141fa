"""How far each stage is behind, asked of the broker so that a stalled worker shows."""

import time
from typing import NamedTuple

from wespoke.cluster.groups import stage_inputs
from wespoke.settings import Settings
from wespoke_connectors.kafka.cluster import Cluster, Partition
from wespoke_schemas.topics import Topic


class Lag(NamedTuple):
    stage: str
    partition: Partition
    committed: int
    end: int

    @property
    def records(self) -> int:
        return max(self.end - self.committed, 0)


def lags(cluster: Cluster, settings: Settings) -> list[Lag]:
    """Offsets are read before ends. A stage commits its offset with its outputs, so work that moves on
    to another stage in between still counts, and no lag anywhere means that all is done.
    """
    inputs = {stage: cluster.partitions(topics) for stage, topics in stage_inputs(cluster, settings).items()}
    committed = {
        stage: cluster.committed(cluster.name(stage), found) for stage, found in inputs.items() if found
    }
    everything = {partition for found in inputs.values() for partition in found}
    firsts, ends = cluster.first_offsets(everything), cluster.end_offsets(everything)
    return [
        Lag(stage, partition, committed[stage].get(partition, firsts[partition]), ends[partition])
        for stage, found in inputs.items()
        for partition in found
    ]


def passed_through(cluster: Cluster, seconds: float) -> bool:
    """Waits until the commands sent so far, and all that they cause, have been applied.

    False if that takes too long, or at once if no worker is running.
    """
    if not cluster.members(cluster.name("conversation")):
        return False
    deadline = time.monotonic() + seconds
    identity, conversation = (
        ("identity", Topic.IDENTITY_COMMANDS),
        ("conversation", Topic.CONVERSATION_COMMANDS),
    )
    # An edit takes the longest way: it asks the identity stage for its owner.
    for stage, topic in (conversation, identity, conversation, ("memory", Topic.OBSERVATIONS)):
        partitions = cluster.partitions([cluster.name(topic)])
        firsts, ends = cluster.first_offsets(partitions), cluster.end_offsets(partitions)
        while True:
            committed = firsts | cluster.committed(cluster.name(stage), partitions)
            if all(committed[partition] >= end for partition, end in ends.items()):
                break
            if time.monotonic() > deadline:
                return False
            time.sleep(0.05)
    return True
