"""Train the tagger on labelled files and write a model folder. `make train` runs this."""

import argparse
import sys
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from tokenizers import Tokenizer
from transformers import AutoTokenizer

from training import corpus
from training.examples import Example, examples_of
from training.export import export
from training.fitting import DEVICE, Recipe, fit
from training.network import Network
from training.public import read_public
from training.scoring import f1_scores
from wespoke.extraction.local.tagger import GRAPH, TOKENIZER, Tagger
from wespoke.extraction.local.windows import Said, Windower

BASE = "sentence-transformers/all-MiniLM-L6-v2"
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


def tokenizer_of(base: str) -> Tokenizer:
    return AutoTokenizer.from_pretrained(base).backend_tokenizer


def save(network: Network, tokenizer: Tokenizer, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    export(network.cpu(), folder / GRAPH)
    tokenizer.save(str(folder / TOKENIZER), pretty=False)


def report(folder: Path, conversations: Conversations) -> None:
    """Score the exported model, which is the one that will run."""
    tagger, examples = Tagger(folder), examples_of(conversations)
    said = (
        [Said(turn.speaker == "C", turn.text) for turn in (*before, last)] for last, before, _ in examples
    )
    scores = f1_scores(examples, (tagger.tag(turns[-1], turns[:-1]) for turns in said))
    print(f"F1 on {len(examples)} held-out turns:", ", ".join(f"{k} {v:.3f}" for k, v in scores.items()))


def teach(base: str, tokenizer: Tokenizer, examples: Sequence[Example], recipe: Recipe) -> Network:
    """Train a larger encoder, for the tagger to copy."""
    teacher = Network(base, small=False)
    teacher.read_as(tokenizer_of(base), tokenizer)
    labelled = [example for example in examples if example.known != "nothing"]
    fit(teacher, Windower(tokenizer), labelled, replace(recipe, epochs=min(recipe.epochs, 8), rate=7e-5))
    return teacher


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+", type=Path, help="labelled files, or folders of them")
    parser.add_argument("--out", type=Path, required=True, help="the model folder to write")
    parser.add_argument("--base", default=BASE, help="a BERT encoder: its name, or a folder")
    parser.add_argument("--epochs", type=int, default=Recipe.epochs)
    parser.add_argument(
        "--composed", type=int, default=Recipe.composed, help="turns from phrases.txt an epoch"
    )
    parser.add_argument("--hold-out", type=int, default=3, help="percent of conversations to score on")
    parser.add_argument("--public", type=Path, help="a folder of public data sets (see MODEL_CARD.md)")
    parser.add_argument("--teacher", help="a larger encoder with BERT's word pieces, to train first and copy")
    arguments = parser.parse_args()
    if arguments.epochs < 1 or arguments.composed < 0 or not 0 <= arguments.hold_out <= 50:
        parser.error("--epochs must be at least 1, --composed at least 0, and --hold-out 0 to 50")
    if arguments.public and not arguments.public.is_dir():
        parser.error(f"{arguments.public} is not a folder")
    arguments.out.mkdir(parents=True, exist_ok=True)
    kept, held_out = split(read_all(arguments.data), arguments.hold_out)
    examples = examples_of(kept) + (read_public(arguments.public) if arguments.public else [])
    workers = 4 if DEVICE == "cuda" else 0
    recipe = Recipe(epochs=arguments.epochs, composed=arguments.composed, workers=workers)
    torch.manual_seed(recipe.seed)
    network, tokenizer = Network(arguments.base), tokenizer_of(arguments.base)
    teacher = teach(arguments.teacher, tokenizer, examples, recipe) if arguments.teacher else None
    if not teacher:
        examples = [example for example in examples if example.known != "nothing"]
    fit(network, Windower(tokenizer), examples, recipe, teacher)
    save(network, tokenizer, arguments.out)
    if held_out:
        report(arguments.out, held_out)


if __name__ == "__main__":
    main()
