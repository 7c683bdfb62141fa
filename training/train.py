"""Train the tagger on labelled files and write a model folder. `make train` runs this."""

import argparse
import sys
import zlib
from collections.abc import Sequence
from pathlib import Path

import torch

from training import corpus
from training.examples import encode, examples_of, in_context
from training.export import export
from training.fitting import Recipe, fit
from training.network import Network
from training.public import read_public
from training.scoring import f1_scores
from training.teacher import Teacher
from wespoke.extraction.local.settings import GRAPH
from wespoke.extraction.local.tagger import Tagger
from wespoke_connectors.embedding.onnx import OnnxEmbedder

TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
Conversations = list[list[corpus.Turn]]


def read_all(paths: Sequence[Path]) -> Conversations:
    """Read files, and the .txt files of folders. Exits with every error if a line is wrong."""
    files = [file for path in paths for file in (sorted(path.glob("*.txt")) if path.is_dir() else [path])]
    results = [corpus.read(file) for file in files]
    if errors := [error for _, found in results for error in found]:
        sys.exit("\n".join(errors))
    return [turns for found, _ in results for turns in found] or sys.exit("the files hold no turns")


def split(conversations: Conversations, percent: int) -> tuple[Conversations, Conversations]:
    """Those to train on, and those held out. Adding files moves no conversation across."""
    sides: tuple[Conversations, Conversations] = ([], [])
    for turns in conversations:
        sides[zlib.crc32("".join(turn.text for turn in turns).encode()) % 100 < percent].append(turns)
    return sides


def report(folder: Path, encoder: OnnxEmbedder, conversations: Conversations) -> None:
    """Score the exported model, which is the one that will run."""
    tagger, examples = Tagger(encoder, folder), examples_of(conversations)
    scores = f1_scores(examples, tagger.tag(in_context(examples, encoder), {}))
    print(f"F1 on {len(examples)} held-out turns:", ", ".join(f"{k} {v:.3f}" for k, v in scores.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+", type=Path, help="labelled files, or folders of them")
    parser.add_argument("--out", type=Path, required=True, help="the model folder to write")
    parser.add_argument("--teacher", default=TEACHER, help="a MiniLM encoder: its name, or a folder")
    parser.add_argument(
        "--epochs", type=int, default=12, help="for the teacher, and twice that for the tagger"
    )
    parser.add_argument(
        "--composed", type=int, default=Recipe.composed, help="turns from phrases.txt an epoch"
    )
    parser.add_argument("--hold-out", type=int, default=3, help="percent of conversations to score on")
    parser.add_argument("--public", type=Path, help="a folder of public data sets (see MODEL_CARD.md)")
    arguments = parser.parse_args()
    if arguments.epochs < 1 or arguments.composed < 0 or not 0 <= arguments.hold_out <= 50:
        parser.error("--epochs must be at least 1, --composed at least 0, and --hold-out 0 to 50")
    if arguments.public and not arguments.public.is_dir():
        parser.error(f"{arguments.public} is not a folder")
    arguments.out.mkdir(parents=True, exist_ok=True)
    kept, held_out = split(read_all(arguments.data), arguments.hold_out)
    examples = examples_of(kept) + (read_public(arguments.public) if arguments.public else [])
    labelled = [example for example in examples if example.known != "nothing"]
    torch.manual_seed(0)
    encoder, teacher = OnnxEmbedder(), Teacher(arguments.teacher)
    fit(teacher, encoder, labelled, Recipe(arguments.epochs, 3e-4, 32, arguments.composed))
    network = Network(teacher)
    fit(network, encoder, examples, Recipe(2 * arguments.epochs, 5e-4, 64, arguments.composed), teacher)
    export(network.cpu(), encode(labelled[:: 1 + len(labelled) // 2000], encoder), arguments.out / GRAPH)
    if held_out:
        report(arguments.out, encoder, held_out)


if __name__ == "__main__":
    main()
