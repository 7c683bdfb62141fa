"""On Kafka, passes the work that the old workers left unfinished to the namespace that replaces theirs."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from msgspec import DecodeError, json

from wespoke.cluster.groups import runner_name, stage_inputs
from wespoke.cluster.lag import lags
from wespoke.cluster.store import ClusterStore
from wespoke.monitoring.dead_letters import open_letters
from wespoke.replay.stamps import stamp_of
from wespoke.replay.standing import INHERITED_KEY, inherited_topics
from wespoke.replay.targets.namespace import Namespace
from wespoke.replay.targets.target import encoded
from wespoke.stage import addressed
from wespoke_connectors.kafka.cluster import Partition
from wespoke_connectors.kafka.consumers import records_in
from wespoke_connectors.kafka.producers import FencedWriter, Record
from wespoke_connectors.tables import StoreRefused
from wespoke_schemas import commands
from wespoke_schemas.topics import Topic

LEAVING_SECONDS = 90

_decoder: json.Decoder[commands.Command] = json.Decoder(
    commands.IdentityCommand | commands.ConversationCommand | commands.LlmCommand | commands.MemoryCommand
)


class Handover:
    """Make one only once the old namespace is standing by. It waits until no worker can write there."""

    def __init__(self, live: ClusterStore) -> None:
        self._live, cluster = live, live.cluster
        stages = stage_inputs(cluster, live.settings)
        deadline = time.monotonic() + LEAVING_SECONDS
        while any(cluster.members(cluster.name(stage)) for stage in stages):
            if time.monotonic() > deadline:
                raise StoreRefused("The workers have not stopped. Stop them, and switch again.")
            time.sleep(0.2)
        # Ends any transaction that a killed worker left open, and shuts out a frozen one.
        writers = {runner_name(lag.stage, lag.partition) for lag in lags(cluster, live.settings)}
        with ThreadPoolExecutor(16) as threads:
            list(threads.map(partial(FencedWriter, cluster), writers))

        unfinished = {lag.partition: range(lag.committed, lag.end) for lag in lags(cluster, live.settings)}
        inputs = {cluster.name(Topic.ENTRIES), *live.settings.input.topics}
        self._offsets = {p: offsets.start for p, offsets in unfinished.items() if p.topic in inputs}
        self._rekeyed = {p: r for p, r in unfinished.items() if p.topic == cluster.name(Topic.REKEYED)}
        passed_on = {*inputs, cluster.name(Topic.REKEYED), cluster.name(Topic.MEMORIES)}
        self._commands = list(self._read({p: r for p, r in unfinished.items() if p.topic not in passed_on}))
        if any(map(_is_correction, self._commands)):
            raise StoreRefused(
                "An operator's edit is still on its way. Let a worker apply it, and switch again."
            )

    def _read(self, ranges: dict[Partition, range]) -> Iterator[commands.Command]:
        for record in records_in(self._live.cluster, ranges):
            with suppress(DecodeError):
                yield _decoder.decode(record.value() or b"")

    def commit(self, target: Namespace) -> None:
        """With the target's uncommitted changes, in one transaction.

        The new workers read on from the old ones' offsets, on the old entries topic too.
        """
        live, name = self._live, target.cluster.name
        # A namespace that is taken up again still has its entries topic, and its conversation stage reads it.
        entries = name(Topic.ENTRIES)
        if own := {p: offset for p, offset in self._offsets.items() if p.topic == entries}:
            FencedWriter(target.cluster, "handover", name("conversation")).commit([], own)
        inherited = [topic for topic in inherited_topics(live.tables) if topic != entries]
        inherited.append(live.cluster.name(Topic.ENTRIES))
        target.tables.write(Topic.CONTROL, encoded({INHERITED_KEY: inherited}))
        outputs = (addressed(command) for command in self._commands if self._applies(command, target))
        records = [Record(name(topic), key, value) for topic, key, value in outputs]
        records += (
            Record(name(Topic.REKEYED), (record.key() or b"").decode(errors="replace"), record.value())
            for record in records_in(live.cluster, self._rekeyed)
        )
        letters = open_letters(live.cluster)
        records += (Record(name(Topic.DEAD_LETTERS), letter.key, json.encode(letter)) for letter in letters)
        target.commit(records, self._offsets)

    def _applies(self, command: commands.Command, target: Namespace) -> bool:
        """The replay's ledgers are already made from its episodes, and those read again need no more LLM."""
        if isinstance(command, commands.Observation | commands.Withdraw):
            return False
        if isinstance(command, commands.LlmCommand | commands.Extracted):
            stamp = stamp_of(target.tables, command.key)
            return not (stamp and stamp.reread)
        return True


def _is_correction(command: commands.Command) -> bool:
    """Until it is in the ledger, the replay cannot tell which episodes it rests on."""
    if isinstance(command, commands.Observation):
        return command.episode.agent_id.startswith(commands.OPERATOR)
    if isinstance(command, commands.Seen | commands.Assign):
        return command.conversation_id.startswith("edit-")
    return isinstance(command, commands.Edit | commands.Redact)
