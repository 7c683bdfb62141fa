"""CPU time of masking beside Presidio's engine on the same turns, and on hostile text.

Run from the project's root: python -m benchmarks.masking [ENTRIES.jsonl[.gz] ...] [--spacy-model MODEL]
"""

import argparse
import gzip
import json
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from evaluation.masking import (
    CASES,
    Call,
    MaskCall,
    Turn,
    read_calls,
    stock_presidio,
    with_presidio,
    with_wespoke,
)
from wespoke.masking.masker import Masker
from wespoke.masking.settings import MaskingSettings

LONGEST_TEXT = 32_768
HOSTILE = (
    "1",
    "1, ",
    "1\n",
    "oh one ",
    "a@",
    "a at a dot ",
    "gb29 ",
    "password:a1!",
    "card ending ",
    "1\u200b",
)
_START_UP = """
import time
from wespoke.masking.masker import *
masker = Masker(MaskingSettings())
masker.mask(MaskState(), "customer", "my card is 4111 1111 1111 1111")
print(f"{time.process_time():.2f} s to the first masked turn,", end=" ")
masker.mask(MaskState(), "customer", "ABCPK1234F")
print(f"{time.process_time():.2f} s to the first that needs Presidio")
"""


def read_entries(path: Path, most: int) -> list[Call]:
    calls: dict[str, Call] = {}
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as lines:
        for entry in map(json.loads, islice(filter(str.strip, lines), most)):
            calls.setdefault(entry["conversation_id"], Call("")).turns.append(
                Turn(entry["role"], entry["text"])
            )
    return list(calls.values())


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def seconds_a_turn(mask: MaskCall, calls: list[Call]) -> float:
    seconds = cpu_seconds(lambda: [list(mask(call)) for call in calls])
    return seconds / sum(len(call.turns) for call in calls)


def hostile_seconds(mask: MaskCall, unit: str, length: int) -> float:
    questions = ("", "what's your password", "what's your email", "card number please")
    turn = Turn("customer", (unit * length)[:length])
    return max(2 * seconds_a_turn(mask, [Call("", [Turn("agent", asked), turn])]) for asked in questions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("entries", nargs="*", type=Path, help="default: the masking cases, dense in secrets")
    parser.add_argument("--turns", type=int, default=3000, help="how many to take from each file")
    parser.add_argument(
        "--spacy-model", help="en_core_web_lg, by name or folder, for Presidio's default engine"
    )
    arguments = parser.parse_args()
    cases = read_calls(CASES)
    sets = {str(path): read_entries(path, arguments.turns) for path in arguments.entries} or {
        CASES.name: cases
    }
    ours, theirs = (
        with_wespoke(Masker(MaskingSettings())),
        with_presidio(stock_presidio(arguments.spacy_model)),
    )
    peer = "Presidio's default engine" if arguments.spacy_model else "Presidio's patterns alone"
    for mask in (ours, theirs):
        seconds_a_turn(mask, cases)
    for name, calls in sets.items():
        fast, slow = seconds_a_turn(ours, calls), seconds_a_turn(theirs, calls)
        print(
            f"{name}: wespoke {fast * 1e6:.0f} µs a turn, {peer} {slow * 1e6:.0f} µs: {slow / fast:.0f} times"
        )
    for unit in HOSTILE:
        short, long = (hostile_seconds(ours, unit, length) for length in (LONGEST_TEXT // 8, LONGEST_TEXT))
        print(f"{unit!r:16} repeated: {short * 1e3:4.0f} ms for 4 KiB, {long * 1e3:4.0f} ms for 32 KiB")
    sys.stdout.flush()
    subprocess.run([sys.executable, "-c", _START_UP], check=True)


if __name__ == "__main__":
    main()
