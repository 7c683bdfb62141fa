"""Lists dead letters, and sends their records through again once the cause is mended."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from confluent_kafka import Message
from msgspec import DecodeError, json

from wespoke.cluster.input import InputReader
from wespoke.cluster.store import ClusterStore
from wespoke_connectors.formats.base import BadInput
from wespoke_connectors.kafka.cluster import Cluster, Partition
from wespoke_connectors.kafka.consumers import partition_of_record, records_in
from wespoke_connectors.kafka.producers import Record
from wespoke_schemas.dead_letter import DeadLetter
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


def redrive(store: ClusterStore, letters: Iterable[DeadLetter]) -> Iterator[Redriven]:
    """Reads each record again, and produces its entries to the entries topic if it is now good.

    A letter is closed only after that. If this is cut short in between, the worker drops the repeat.
    """
    reader = InputReader(store)
    ordered = sorted(letters, key=lambda one: (one.topic, one.partition, one.offset))
    for start in range(0, len(ordered), LETTERS_A_ROUND):
        some = ordered[start : start + LETTERS_A_ROUND]
        records = _records(store.cluster, [letter for letter in some if letter.topic in reader.decoders])
        results, entries = [], []
        for letter in some:
            try:
                if letter.topic not in reader.decoders:
                    raise BadInput("it is not on an input topic; the producer must send the entry again")
                record = records.get((Partition(letter.topic, letter.partition), letter.offset))
                if record is None:
                    raise BadInput("the record has expired")
                entries += reader.entries(record, letter.at)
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
