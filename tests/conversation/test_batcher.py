import random

from hypothesis import given
from hypothesis import strategies as st

from tests.support.calls import call
from tests.support.embedded import decode
from wespoke.conversation.batching.batcher import ENTRIES_A_STEP, Batcher
from wespoke.conversation.batching.order import Arrival, Position
from wespoke.conversation.settings import CadenceSettings


class Line:
    """A batcher, and a stage that remembers how far each conversation has got."""

    def __init__(self, **cadence):
        self.batcher, self.next_seq = Batcher(CadenceSettings(**cadence)), {}

    def add(self, entries, at):
        for entry in decode(entries):
            self.batcher.add(Arrival(entry, at, Position("entries", 0, entry.seq or 0)))

    def take(self, now, **pace):
        batches = self.batcher.take(now, lambda space, name: self.next_seq.get(name, 0), **pace)
        for entry in (
            arrival.entry for batch in batches for arrival in batch if arrival.entry.seq is not None
        ):
            self.next_seq[entry.conversation_id] = max(
                self.next_seq.get(entry.conversation_id, 0), entry.seq + 1
            )
        return [[arrival.entry.text for arrival in batch] for batch in batches]


def numbered(count, name="c", **fields):
    return call(name, *(f"C: {n}" for n in range(count)), **fields)


def test_a_batch_closes_at_its_age_however_often_entries_come():
    line, entries = Line(), numbered(3)
    for second, entry in zip((0, 2, 4), entries, strict=True):
        line.add([entry], second)
    assert line.take(4.9) == []
    assert line.take(5) == [["0", "1", "2"]]
    assert line.batcher.weight == 0


def test_batches_of_nearly_the_same_age_close_together_and_none_late():
    line = Line()
    for name, at in (("a", 0.1), ("b", 0.4), ("c", 0.6)):
        line.add(call(name, f"C: {name}"), at)
    assert [line.take(now) for now in (4.9, 5.1, 5.6)] == [[], [["a"], ["b"]], [["c"]]]


def test_a_batch_closes_at_its_count():
    line, entries = Line(max_entries=3), numbered(3)
    line.add(entries[:2], 0)
    assert line.take(0) == []
    line.add(entries[2:], 0)
    assert line.take(0) == [["0", "1", "2"]]


def test_an_end_closes_its_own_conversation_only():
    line = Line()
    line.add([*numbered(1, "a"), *numbered(1, "b")], 0)
    line.add([{"conversation_id": "a", "type": "end", "timestamp": "2026-06-01T10:01:00Z"}], 0)
    assert line.take(0) == [["0", ""]]


def test_an_entry_waits_for_the_one_before_it():
    line, entries = Line(max_entries=1), numbered(4)
    line.add([entries[0], entries[1], entries[3]], 0)
    assert line.take(0) == [["0", "1"]]
    assert [arrival.position.offset for arrival in line.batcher.held()] == [3]
    line.add([entries[2]], 1)
    assert line.take(1) == [["2", "3"]]


def test_the_wait_is_bounded_and_a_late_entry_is_still_taken():
    line, entries = Line(max_entries=1), numbered(4)
    line.add([entries[0], entries[3]], 0)
    assert [line.take(0), line.take(2.9), line.take(3)] == [[["0"]], [], [["3"]]]
    line.add([entries[1]], 60)
    assert line.take(60) == [["1"]]


def test_a_backlog_lengthens_the_wait_and_a_flush_ends_it():
    line = Line(max_entries=1)
    line.add(numbered(4)[3:], 0)
    assert line.take(10, patience=20) == []
    assert line.take(10, patience=0) == [["3"]]


def test_entries_without_seq_go_in_time_order_after_the_wait():
    line = Line(max_entries=1)
    line.add(numbered(3, seq=None)[::-1], 0)
    assert [line.take(1), line.take(3)] == [[], [["0", "1", "2"]]]


def test_two_calls_under_one_id_are_not_interleaved():
    line = Line()
    line.add(call("c", "C: b0", "C: b1", at="2026-06-01T10:05:00") + call("c", "C: a0", "C: a1"), 0)
    assert line.take(5) == [["a0", "a1", "b0", "b1"]]


def test_a_step_is_bounded():
    line = Line()
    line.add(numbered(ENTRIES_A_STEP + 7), 0)
    assert [len(line.take(0)[0]), len(line.take(0)[0])] == [ENTRIES_A_STEP, 7]


def test_a_step_cuts_no_batch_that_the_next_can_take_whole():
    line = Line()
    line.add(numbered(ENTRIES_A_STEP - 2) + numbered(6, "d"), 0)
    assert [list(map(len, line.take(5))) for _ in range(2)] == [[ENTRIES_A_STEP - 2], [6]]


@given(st.integers(), st.integers(1, 25))
def test_disorder_within_the_wait_comes_out_in_order(seed, max_entries):
    rng, line, taken = random.Random(seed), Line(max_entries=max_entries), []
    arrivals = sorted((n * 0.3 + rng.uniform(0, 2.9), n) for n in range(40))
    entries = numbered(40)
    for at, n in arrivals:
        line.add([entries[n]], at)
        taken += line.take(at)
    taken += line.take(99)
    assert [text for batch in taken for text in batch] == [str(n) for n in range(40)]
