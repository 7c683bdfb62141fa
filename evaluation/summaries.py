"""How close episode summaries come to people's summaries of real support threads (TweetSumm).

The data is not part of the project: docs/episodes.md gives the layout of the folder that --public names.
"""

import argparse
import gzip
import json
import re
import subprocess
import sys
import tempfile
import zlib
from collections import Counter
from pathlib import Path
from statistics import fmean

TARGET = 0.38
MOST_WORDS = 60


def rouge_l(candidate: str, reference: str) -> float:
    """F1 of the longest common subsequence of words, without stemming."""
    ours, theirs = re.findall(r"\w+", candidate.lower())[:MOST_WORDS], re.findall(r"\w+", reference.lower())
    lengths = [0] * (len(theirs) + 1)
    for word in ours:
        above = lengths[:]
        for at, other in enumerate(theirs, 1):
            lengths[at] = above[at - 1] + 1 if word == other else max(above[at], lengths[at - 1])
    return 2 * lengths[-1] / (len(ours) + len(theirs))


def episodes_from(entries: Path) -> dict[str, dict[str, str]]:
    command = str(Path(sys.executable).with_name("wespoke"))
    with tempfile.TemporaryDirectory() as store:
        subprocess.run([command, "ingest", str(entries), "--data", store], check=True)
        export = subprocess.run([command, "export", "--data", store], stdout=subprocess.PIPE, check=True)
    records = map(json.loads, export.stdout.splitlines())
    return {episode["conversation_id"]: episode for record in records for episode in record["episodes"]}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--public", type=Path, help="a folder with tweetsumm")
    parser.add_argument("--show", type=int, default=0, metavar="N", help="print N of the development half")
    arguments = parser.parse_args()
    if arguments.public is None:
        print("Summaries are not scored: that needs TweetSumm, in the folder that PUBLIC names.")
        return 0
    folder = arguments.public / "tweetsumm"
    with gzip.open(folder / "labels.jsonl.gz", "rt", encoding="utf-8") as lines:
        threads = {
            row["conversation_id"]: row["summaries"] for row in map(json.loads, lines) if row.get("summaries")
        }
    episodes = episodes_from(folder / "entries.jsonl.gz")
    # Even hashes are the development half. The other half has shaped no rule.
    halves: tuple[list[float], list[float]] = ([], [])
    for thread, references in threads.items():
        summary, half = episodes[thread]["summary"], zlib.crc32(thread.encode()) % 2
        halves[half].append(max(rouge_l(summary, reference) for reference in references))
        if half == 0 and len(halves[0]) <= arguments.show:
            print(f"wespoke:   {summary}\nreference: {references[0]}\n")
    development, held_out = map(fmean, halves)
    print(
        f"TweetSumm: ROUGE-L {held_out:.3f} on {len(halves[1])} unseen threads, {development:.3f} on the rest"
    )
    outcomes = Counter(episode["outcome"] for episode in episodes.values())
    print("  " + ", ".join(f"{outcome} {count}" for outcome, count in outcomes.most_common()))
    return int(held_out < TARGET)


if __name__ == "__main__":
    sys.exit(main())
