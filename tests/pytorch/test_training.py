"""Needs PyTorch, so `make test-torch` runs it."""

import subprocess
import sys
from pathlib import Path

from wespoke.extraction.local.tagger import Tagger
from wespoke.extraction.local.windows import Said
from wespoke_connectors.embedding.onnx import OnnxEmbedder

ROOT = Path(__file__).parents[2]


def train(*arguments):
    command = [sys.executable, "-m", "training.train", *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def test_a_model_learns_a_users_own_labels(tmp_path):
    own = "#\nC: my berth is [pontoon C|fact] these days\n#\nC issue: {the gate is stuck}\n" * 160
    (tmp_path / "own.txt").write_text(own)
    done = train(
        tmp_path / "own.txt", "--out", tmp_path / "model", "--epochs=5", "--composed=0", "--hold-out=0"
    )
    assert done.returncode == 0, done.stderr
    tagger, text = Tagger(OnnxEmbedder(), tmp_path / "model"), "my berth is pontoon C these days"
    berth, gate = tagger.tag([(Said(True, text), ()), (Said(True, "the gate is stuck"), ())], {})
    (span,) = berth.spans
    assert (text[span.start : span.end], span.label) == ("pontoon C", "fact")
    assert "issue" in gate.acts


def test_a_bad_file_stops_training_with_its_line(tmp_path):
    (tmp_path / "own.txt").write_text("C: fine\nC: [Oz|nmae]\n")
    done = train(tmp_path / "own.txt", "--out", tmp_path / "model")
    assert done.returncode == 1
    assert "own.txt:2: unknown label 'nmae'" in done.stderr
