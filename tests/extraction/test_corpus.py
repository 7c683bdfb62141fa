import random
import re
from pathlib import Path

import pytest

from evaluation.memory import HELD_OUT, read_cases
from training import corpus
from training.phrases import compose

TRAINING = Path(corpus.__file__).parent
SAMPLE = (
    "# gym\nC issue: it's [Zoë|name], {my [fob|product] is dead} [noise]\nA offer: [a new one|?promise]?\n"
)


def test_marks_become_offsets():
    turn = corpus.parse_turn(SAMPLE.split("\n")[1])
    assert (turn.text, turn.acts) == ("it's Zoë, my fob is dead [noise]", ("issue",))
    assert [turn.text[span.start : span.end] for span in turn.spans] == ["Zoë", "fob"]
    assert [turn.text[start:end] for start, end in turn.gists] == ["my fob is dead"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("hello", "expected"),
        ("C offer: hi", "not an act"),
        ("C: [x|nmae]", "unknown label"),
        ("C: [ |name]", "empty"),
        ("C: {open", "not closed"),
        ("C: [a [b|name]|city]", "stray"),
        ("A: [Oz|name]", "needs '?'"),
    ],
)
def test_a_bad_line_is_reported_by_number_and_the_rest_is_kept(tmp_path, line, cause):
    path = tmp_path / "own.txt"
    path.write_text(f"{SAMPLE}{line}\n", encoding="utf-8")
    conversations, (error,) = corpus.read(path)
    assert len(conversations[0]) == 2
    assert "own.txt:4" in error and cause in error


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    (tmp_path / "clean.txt").write_text(SAMPLE, encoding="utf-8")
    (tmp_path / "saved.txt").write_text(SAMPLE.replace("\n", " \r\n\r\n"), encoding="utf-8-sig")
    assert corpus.read(tmp_path / "saved.txt") == corpus.read(tmp_path / "clean.txt")


def test_an_unreadable_file_is_named(tmp_path):
    (tmp_path / "old.txt").write_text(SAMPLE, encoding="cp1252")
    assert "UTF-8" in corpus.read(tmp_path / "old.txt")[1][0]
    assert "gone.txt" in corpus.read(tmp_path / "gone.txt")[1][0]


def test_our_data_parses_and_holds_no_held_out_sentence():
    def words(text):
        return tuple(re.findall(r"\w+", text.lower()))

    files = [corpus.read(path) for path in (TRAINING / "data").glob("*.txt")]
    assert not [error for _, errors in files for error in errors]
    trained = {words(turn.text) for found, _ in files for turns in found for turn in turns}
    tested = {words(entry["text"]) for case in read_cases(HELD_OUT) for entry in case.entries}
    # Counted, never shown: nobody may read the held-out cases.
    assert sum(len(sentence) >= 10 for sentence in trained & tested) == 0


def test_composed_turns_hold_no_trace_of_their_rules():
    texts = [turn.text for turns in compose(3000, random.Random(0)) for turn in turns]
    assert len(set(texts)) > 3000
    assert not [text for text in texts if re.search(r"[$()\0]|>>|\+s", text)]
