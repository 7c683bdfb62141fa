"""How well wespoke remembers, measured through its command line. `make eval` runs this.

Case files are described in cases/README.md. With --public, three public data sets are scored too.
"""

import argparse
import gzip
import json
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from statistics import fmean
from typing import Any

Json = dict[str, Any]

HELD_OUT = Path(__file__).parent / "cases/memory.txt"
HARDER = [HELD_OUT.with_name(name) for name in ("complaints.txt", "traps.txt")]
"""Held out too. They have no target."""
READ_AT = "2026-07-01T00:00:00Z"
PERSONAL = ("facts", "preferences", "do_not")
USEFUL_RELATIONS = {
    *("name", "have_pet", "have_vehicle", "have_chidren", "marital_status", "diet", "health_status"),
    *("attend_school", "employed_by_general", "employed_by_company", "live_in_citystatecountry"),
}


@dataclass
class Case:
    customer: str
    title: str
    entries: list[Json] = field(default_factory=list)
    checks: list[str] = field(default_factory=list)


def entry(customer: str, conversation: str, seq: int, start: datetime, role: str, text: str) -> Json:
    return {
        "conversation_id": conversation,
        "seq": seq,
        "timestamp": f"{start + timedelta(seconds=10 * seq):%FT%TZ}",
        "role": role,
        "text": text,
        "customer": {"external_id": customer},
    }


def read_cases(path: Path) -> list[Case]:
    cases: list[Case] = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").split("\n"), 1):
        match line.split(maxsplit=1):
            case []:
                pass
            case ["#", title]:
                cases.append(Case(f"caller-{number}", title))
                conversation = ""
            case ["@", when] if cases:
                day, channel = when.split()
                start = datetime.fromisoformat(day if "T" in day else f"{day}T10:00")
                conversation, seq = f"conversation-{number}", 0
            case [("C:" | "A:") as speaker, text] if cases and conversation:
                role = "customer" if speaker == "C:" else "agent"
                said = entry(cases[-1].customer, conversation, seq, start, role, text)
                cases[-1].entries.append(said | {"channel": channel})
                seq += 1
            case ["+" | "-" | "=", _] if cases:
                cases[-1].checks.append(line.strip())
            case _:
                sys.exit(f"{path}:{number}: not a line of a case")
    return cases


def profiles_from(entries: Iterable[Json]) -> defaultdict[str, Json]:
    """Each customer's profile after the entries have gone into an empty store."""
    with tempfile.TemporaryDirectory() as store:

        def wespoke(*arguments: str, stdin: str = "") -> bytes:
            command = [str(Path(sys.executable).with_name("wespoke")), *arguments, "--data", store]
            return subprocess.run(command, input=stdin.encode(), stdout=subprocess.PIPE, check=True).stdout

        wespoke("ingest", "-", stdin="\n".join(map(json.dumps, entries)))
        profiles = [json.loads(line)["profile"] for line in wespoke("export", "--at", READ_AT).splitlines()]
    return defaultdict(dict, {profile["identities"]["external_id"][0]: profile for profile in profiles})


def texts_of(profile: Json, part: str, short_only: bool = False) -> list[str]:
    """What a check on that part is matched against."""
    if part == "outcome":
        latest = sorted(profile.get("recent_interactions", []), key=lambda one: one["at"])[-1:]
        return [interaction["outcome"] for interaction in latest]
    if part == "summary":
        return [" ".join([profile.get("summary", ""), *profile.get("topics", [])])]
    homes = {"facts": "known", "do_not": "avoid", "open_items": "open", "entities": "entities"}
    texts = []
    for section in (*homes, "preferences"):
        for item in profile.get(section, []):
            home = homes.get(section) or ("avoid" if item["polarity"] == "dislike" else "known")
            short = len(item["value"].split()) <= (20 if section in ("do_not", "open_items") else 12)
            if part in (home, "any") and (short or not short_only):
                due = f" due {item['due_at'][:10]}" if item.get("due_at") else ""
                texts.append(f"{item['key'].replace('_', ' ')}: {item['value']}{due}")
    return texts


def holds(check: str, profile: Json) -> bool:
    if check.startswith("="):
        return not any(profile.get(section) for section in (*PERSONAL, "open_items"))
    sign, part, pattern = check.split(" ", 2)
    wanted = sign == "+"
    return wanted == any(re.search(pattern, text, re.I) for text in texts_of(profile, part, wanted))


def score_cases(path: Path, explain: bool = False) -> tuple[float, float]:
    """Prints results by kind. Returns the shares of cases that pass and of must-not checks that hold."""
    cases = read_cases(path)
    profiles = profiles_from(entry for case in cases for entry in case.entries)
    by_kind: defaultdict[str, list[bool]] = defaultdict(list)
    must_not = []
    for case in cases:
        profile = profiles[case.customer]
        failed = [check for check in case.checks if not holds(check, profile)]
        by_kind[case.title.partition(":")[0]].append(not failed)
        must_not += [check not in failed for check in case.checks if not check.startswith("+")]
        if failed and explain:
            print(f"# {case.title}", *failed, f"memory: {texts_of(profile, 'any')}", sep="\n  ")
    passed = fmean(result for results in by_kind.values() for result in results)
    held = fmean(must_not or [True])
    print(f"{path.name}: {passed:.1%} of {len(cases)} cases pass, {held:.1%} of must-not checks hold")
    print("  " + ", ".join(f"{kind} {sum(results)}/{len(results)}" for kind, results in by_kind.items()))
    return passed, held


def score_public(folder: Path) -> None:
    """Each utterance is one caller's only turn. See docs/extraction.md for the folder's layout."""

    def read(name: str) -> list[Json]:
        with gzip.open(folder / name / "items.jsonl.gz", "rt", encoding="utf-8") as lines:
            return [json.loads(line) for line in lines]

    def objects(item: Json) -> list[str]:
        useful = [triple for triple in item["triples"] if triple["relation"] in USEFUL_RELATIONS]
        return [triple["object"]["text"] for triple in useful if triple["object"]]

    facts = [item for item in read("personaext") if objects(item)][:1000]
    tastes, questions = read("prefeval"), read("banking77")[::5]
    day = datetime(2026, 6, 30)
    items = facts + tastes + questions
    profiles = profiles_from(entry(i["item_id"], i["item_id"], 0, day, "customer", i["text"]) for i in items)

    def stored(item: Json) -> Sequence[Json]:
        return [memory for section in PERSONAL for memory in profiles[item["item_id"]].get(section, [])]

    def found(item: Json) -> bool:
        return len(stored(item)) <= 4 and any(
            re.search(rf"\b{re.escape(words.removesuffix('s'))}s?\b", text, re.I)
            for words in objects(item)
            for memory in stored(item)
            for text in [f"{memory['key'].replace('_', ' ')} {memory['value']}"]
            if len(memory["value"].split()) <= len(words.split()) + 4
        )

    print(f"PersonaExt: {fmean(map(found, facts)):.1%} of facts found")
    print(f"PrefEval: {fmean(1 <= len(stored(item)) <= 4 for item in tastes):.1%} give a memory")
    print(f"BANKING77: {fmean(not stored(item) for item in questions):.1%} of questions store nothing")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", type=Path, default=[HELD_OUT, *HARDER], help="case files")
    parser.add_argument("--explain", action="store_true", help="show what failed; not for held-out files")
    parser.add_argument("--public", type=Path, help="a folder with personaext, prefeval and banking77")
    arguments = parser.parse_args()
    held_out = {path.resolve() for path in (HELD_OUT, *HARDER)}
    if arguments.explain and any(path.resolve() in held_out for path in arguments.cases):
        parser.error(f"a case that has been studied measures nothing: explain {HELD_OUT.stem}-dev.txt")
    results = {path: score_cases(path, arguments.explain) for path in arguments.cases}
    if arguments.public:
        score_public(arguments.public)
    judged = [result for path, result in results.items() if path not in HARDER]
    return int(any(passed < 0.75 or held < 0.92 for passed, held in judged))


if __name__ == "__main__":
    sys.exit(main())
