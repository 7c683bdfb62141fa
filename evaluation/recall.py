"""How well search finds evidence (LoCoMo), and how alike "similar" conversations are (STAR).

The data is not part of the project: docs/search.md gives the layout of the folder that --public names.
"""

import argparse
import gzip
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from issues import episode_vectors, report

from wespoke.recall.patterns.groups import group_of
from wespoke.recall.patterns.rising import EARLIER_WINDOWS, Traffic, find_surges
from wespoke.recall.patterns.settings import PatternSettings
from wespoke_connectors.embedding.base import Vectors
from wespoke_connectors.embedding.onnx import OnnxEmbedder

TARGET = 0.75
TUNED_ON = {"conv-26", "conv-43", "conv-49"}
CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
CALIBRATED_TURNS, CHECKED_TURNS = 16_000, 12_000


def rows(path: Path) -> list[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def evidence_found(folder: Path) -> float:
    """The share of a question's evidence turns among its top ten messages. Adversarial ones have none."""
    labels = rows(folder / "labels.jsonl.gz")
    questions = [q for q in labels if q["level"] == "qa" and q["evidence"] and q["category"] in CATEGORIES]
    requests = ({"query": q["question"], "customer": q["customer_external_id"]} for q in questions)
    command = str(Path(sys.executable).with_name("wespoke"))
    with tempfile.TemporaryDirectory() as store:
        subprocess.run([command, "ingest", str(folder / "entries.jsonl.gz"), "--data", store], check=True)
        answers = subprocess.run(
            [command, "search", "--batch", "-", "--kind", "message", "--data", store],
            input="\n".join(map(json.dumps, requests)).encode(),
            stdout=subprocess.PIPE,
            check=True,
        )
    shares = defaultdict(list)
    for question, line in zip(questions, answers.stdout.splitlines(), strict=True):
        evidence, hits = set(question["evidence"]), json.loads(line)["results"]
        share = len(evidence & {hit["entry_id"] for hit in hits}) / len(evidence)
        speakers = "speakers tuned on" if question["sample_id"] in TUNED_ON else "other speakers"
        for group in ("all", speakers, CATEGORIES[question["category"]]):
            shares[group].append(share)
    for group, found in sorted(shares.items()):
        print(f"Evidence in the top ten, {group}: {fmean(found):.3f} ({len(found)} questions)")
    return fmean(shares["all"])


def likeness(folder: Path) -> None:
    """On dialogues of one task each, after those on which the default cosines were chosen."""
    labels = {row["conversation_id"]: row for row in rows(folder / "labels.jsonl.gz") if "tasks" in row}
    dialogues = defaultdict(list)
    for entry in rows(folder / "entries.jsonl.gz")[CALIBRATED_TURNS : CALIBRATED_TURNS + CHECKED_TURNS]:
        if entry["role"] in ("customer", "agent") and len(labels[entry["conversation_id"]]["tasks"]) == 1:
            dialogues[entry["conversation_id"]].append(entry)
    openings = {
        key: requests[0]
        for key, turns in dialogues.items()
        if (requests := [t["text"] for t in turns if t["role"] == "customer" and len(t["text"].split()) >= 5])
    }
    embedder, settings = OnnxEmbedder(), PatternSettings()
    gists = episode_vectors([[(t["role"], t["text"]) for t in dialogues[key]] for key in openings])
    tasks, domains = (np.array([labels[key][name][0] for key in openings]) for name in ("tasks", "domains"))
    same_task, others = tasks[:, None] == tasks, ~np.eye(len(tasks), dtype=bool)

    cosines = embedder.embed(list(openings.values())) @ gists.T * others
    shown = (cosines >= settings.similar_above) & (cosines >= np.sort(cosines)[:, [-3]])
    strays = ((cosines >= settings.similar_above) & (domains[:, None] != domains)).any(axis=1)
    print(
        f"Similar, {len(tasks)} opening requests: {shown.any(axis=1).mean():.2f} answered, "
        f"{same_task[shown].mean():.2f} of the answers about the same task, "
        f"{strays.mean():.2f} would be answered with no dialogue of their domain"
    )
    paired = np.zeros_like(others)
    for seed in range(len(gists)):
        paired[seed, group_of(seed, gists, settings.same_issue_above)] = True
    paired &= others
    precision, recall = same_task[paired].mean(), paired[same_task & others].mean()
    print(f"Same issue, each dialogue's group: precision {precision:.2f}, recall {recall:.2f}")
    steady_days(gists)


def steady_days(gists: Vectors, days: int = 100) -> None:
    """Dealt at random over eight days, the dialogues have no rising issue."""
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(days):
        today, before = np.split(rng.permutation(len(gists)), [len(gists) // (EARLIER_WINDOWS + 1)])
        recent, earlier = Traffic(gists[today], today, 1), Traffic(gists[before], before, 1, EARLIER_WINDOWS)
        alarms += len(find_surges(recent, earlier, PatternSettings()))
    print(f"Rising issues on {days} steady days: {alarms}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--public", type=Path, help="a folder with locomo and star")
    folder = parser.parse_args().public
    report()
    if folder is None:
        print("Search is not scored: that needs LoCoMo and STAR, in the folder that PUBLIC names.")
        return 0
    likeness(folder / "star")
    return int(evidence_found(folder / "locomo") < TARGET)


if __name__ == "__main__":
    sys.exit(main())
