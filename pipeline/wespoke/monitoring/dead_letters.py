"""Lists dead letters, and sends their records through again once the cause is mended."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from confluent_kafka import TIMESTAMP_LOG_APPEND_TIME, Message
from msgspec import DecodeError, json

from wespoke.cluster.store import ClusterStore
from wespoke_connectors.formats.base import BadInput
from wespoke_connectors.formats.records import RecordDecoder
from wespoke_connectors.kafka.cluster import Cluster, Partition
from wespoke_connectors.kafka.producers import Record
from wespoke_connectors.kafka.ranges import headers_of, partition_of_record, records_in
from wespoke_schemas.dead_letter import DeadLetter
from wespoke_schemas.entry import Entry
from wespoke_schemas.topics import Topic

LETTERS_A_ROUND = 500


class Redriven(NamedTuple):
    letter: DeadLetter
    failure: str | None


def open_letters(cluster: Cluster, latest: int | None = None) -> list[DeadLetter]:
    """Those not re-driven or dismissed, oldest first. `latest` bounds the offsets read of each partition."""
    partitions = cluster.partitions([cluster.name(Topic.DEAD_LETTERS)])
    firsts, ends = cluster.first_offsets(partitions), cluster.end_offsets(partitions, settled=True)
    ranges = {p: range(firsts[p], ends[p])[-latest if latest else 0 :] for p in partitions}
    letters: dict[bytes | None, DeadLetter] = {}
    for record in records_in(cluster, ranges):
        try:
            letters[record.key()] = json.decode(record.value() or b"", type=DeadLetter)
        except DecodeError:
            letters.pop(record.key(), None)
    return sorted(letters.values(), key=lambda letter: (letter.at, letter.key))


def dismiss(store: ClusterStore, letters: Iterable[DeadLetter]) -> None:
    topic = store.cluster.name(Topic.DEAD_LETTERS)
    store.publisher.publish(Record(topic, letter.key, None) for letter in letters)


class InputReader:
    """Reads records of the input topics as a worker with these settings would."""

    def __init__(self, store: ClusterStore) -> None:
        reading = store.settings.input
        formats = {store.cluster.name(Topic.ENTRIES): "wespoke", **reading.topics}
        self.decoders = {topic: RecordDecoder(reading, name) for topic, name in formats.items()}

    def entries(self, record: Message) -> list[Entry]:
        """Raises `BadInput`."""
        clock, milliseconds = record.timestamp()
        stamped = clock == TIMESTAMP_LOG_APPEND_TIME
        received_at = datetime.fromtimestamp(milliseconds / 1000, UTC) if stamped else datetime.now(UTC)
        return self.decoders[record.topic() or ""].decode(record.value(), headers_of(record), received_at)


def redrive(store: ClusterStore, letters: Iterable[DeadLetter]) -> Iterator[Redriven]:
    """Reads each record again, and produces its entries to the entries topic if it is now good.

    A letter is closed only after that. If this is cut short in between, the worker drops the repeat.
    """
    reader, ordered = (
        InputReader(store),
        sorted(letters, key=lambda one: (one.topic, one.partition, one.offset)),
    )
    for start in range(0, len(ordered), LETTERS_A_ROUND):
        some = ordered[start : start + LETTERS_A_ROUND]
        records = _records(store.cluster, [letter for letter in some if letter.topic in reader.decoders])
        results, entries = [], []
        for letter in some:
            try:
                if letter.topic not in reader.decoders:
                    raise BadInput("it is not on an input topic; the producer must send the entry again")
                if (
                    record := records.get((Partition(letter.topic, letter.partition), letter.offset))
                ) is None:
                    raise BadInput("the record has expired")
                entries += reader.entries(record)
                results.append(Redriven(letter, None))
            except BadInput as error:
                results.append(Redriven(letter, str(error)))
        store.ingest(entries)
        dismiss(store, (letter for letter, failure in results if failure is None))
        yield from results


def _records(cluster: Cluster, letters: list[DeadLetter]) -> dict[tuple[Partition, int], Message]:
    """`letters` are in order of offset."""
    wanted = [(Partition(letter.topic, letter.partition), letter.offset) for letter in letters]
    lasts, firsts = dict(wanted), dict(reversed(wanted))
    ranges = {partition: range(firsts[partition], last + 1) for partition, last in lasts.items()}
    found = (((partition_of_record(r), r.offset() or 0), r) for r in records_in(cluster, ranges))
    places = set(wanted)
    return {place: record for place, record in found if place in places}
