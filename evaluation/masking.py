"""How many secrets wespoke hides, and how many look-alikes it keeps, beside stock Presidio.

`make eval` runs this. Case files are described in cases/README.md. With --public, two public data sets are
scored too.
"""

import argparse
import gzip
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wespoke.masking.masker import Masker
from wespoke.masking.settings import MaskingSettings
from wespoke.masking.state import MaskState
from wespoke_schemas.entry import Role

Extent = tuple[int, int]

CASES = Path(__file__).parent / "cases/masking.txt"
TARGETS = (0.97, 0.95)
_MARK = re.compile(r"\[\[(.*?)\]\](?!\])|\{\{(.*?)\}\}")
_ROLES: dict[str, Role] = {"C:": "customer", "A:": "agent"}
# The publishers' labels that must be masked, and those that must stay readable.
_STAR = ("AccountNumber PIN DateOfBirth SecurityAnswer1 SecurityAnswer2", "CustomerName PatientName FullName")
_SYNTH = ("CREDIT_CARD PHONE_NUMBER EMAIL_ADDRESS US_SSN IBAN_CODE", "PERSON STREET_ADDRESS GPE AGE")


@dataclass
class Turn:
    role: Role
    text: str
    secrets: list[Extent] = field(default_factory=list)
    look_alikes: list[Extent] = field(default_factory=list)


@dataclass
class Call:
    title: str
    turns: list[Turn] = field(default_factory=list)


MaskCall = Callable[[Call], Iterable[Sequence[Extent]]]
"""Gives what is masked in each turn."""


def read_turn(role: Role, marked: str) -> Turn:
    turn = Turn(role, _MARK.sub(lambda mark: mark[0][2:-2], marked))
    for count, mark in enumerate(_MARK.finditer(marked)):
        start = mark.start() - 4 * count
        (turn.look_alikes if mark[1] is None else turn.secrets).append((start, start + len(mark[0]) - 4))
    return turn


def read_calls(path: Path) -> list[Call]:
    calls: list[Call] = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").split("\n"), 1):
        match line.split(maxsplit=1):
            case ["#", title]:
                calls.append(Call(title))
            case [speaker, text] if speaker in _ROLES and calls:
                calls[-1].turns.append(read_turn(_ROLES[speaker], text))
            case [] | ["@", _]:
                pass
            case _:
                raise ValueError(f"{path}:{number}: expected '# title', or after one '@', 'C:' or 'A:'")
    if not calls:
        raise ValueError(f"{path}: no cases")
    return calls


def _rows(path: Path) -> list[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def _labelled(role: Role, text: str, spans: list[dict[str, Any]], labels: tuple[str, str]) -> Turn:
    marked = ([(s["start"], s["end"]) for s in spans if s["label"] in names.split()] for names in labels)
    return Turn(role, text, *marked)


def read_public(folder: Path) -> Iterator[tuple[str, list[Call]]]:
    labels = _rows(folder / "star/labels.jsonl.gz")
    spans = {row["entry_id"]: row["matched_spans"] for row in labels if row.get("matched_spans")}
    bank = {row["conversation_id"]: Call("") for row in labels if "bank" in row.get("domains", [])}
    for entry in _rows(folder / "star/entries.jsonl.gz"):
        if call := bank.get(entry["conversation_id"]):
            call.turns.append(
                _labelled(entry["role"], entry["text"], spans.get(entry["entry_id"], []), _STAR)
            )
    yield "STAR bank chats", list(bank.values())
    items = _rows(folder / "presidio_synth/items.jsonl.gz")
    yield (
        "Presidio synthetic",
        [Call("", [_labelled("customer", i["text"], i["spans"], _SYNTH)]) for i in items],
    )


def with_wespoke(masker: Masker) -> MaskCall:
    def mask(call: Call) -> Iterator[list[Extent]]:
        state = MaskState()
        for turn in call.turns:
            masked, state = masker.mask(state, turn.role, turn.text)
            yield [(span.start, span.end) for span in masked.spans]

    return mask


def stock_presidio(spacy_model: str | None) -> Any:
    """Presidio's default engine on that spaCy model. Without one, its patterns alone."""
    import spacy
    import tldextract
    from presidio_analyzer import AnalyzerEngine
    from presidio_analyzer.nlp_engine import NlpEngineProvider, NoOpNlpEngine

    # Presidio's e-mail recogniser would fetch the list of domain suffixes. Its bundled copy will do.
    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)
    if spacy_model is None:
        return AnalyzerEngine(nlp_engine=NoOpNlpEngine(models=[{"lang_code": "en", "model_name": "none"}]))
    if not (spacy.util.is_package(spacy_model) or Path(spacy_model).is_dir()):
        raise ValueError(f"{spacy_model} is neither an installed spaCy model nor a folder")
    configuration = NlpEngineProvider().nlp_configuration
    configuration["models"] = [{"lang_code": "en", "model_name": spacy_model}]
    return AnalyzerEngine(nlp_engine=NlpEngineProvider(nlp_configuration=configuration).create_engine())


def with_presidio(engine: Any, leave: Sequence[str] = ()) -> MaskCall:
    def mask(call: Call) -> Iterator[list[Extent]]:
        for turn in call.turns:
            yield [(r.start, r.end) for r in engine.analyze(turn.text, "en") if r.entity_type not in leave]

    return mask


def faults(call: Call, mask: MaskCall) -> tuple[list[str], list[str]]:
    """The secrets with a letter or digit left showing, and the look-alikes with any part masked."""
    leaked, lost = [], []
    for turn, extents in zip(call.turns, mask(call), strict=True):
        text, masked = turn.text, {place for start, end in extents for place in range(start, end)}
        showing = {place for place, char in enumerate(text) if char.isalnum()} - masked
        leaked += [
            text[start:end] for start, end in turn.secrets if not showing.isdisjoint(range(start, end))
        ]
        lost += [
            text[start:end] for start, end in turn.look_alikes if not masked.isdisjoint(range(start, end))
        ]
    return leaked, lost


def score(name: str, calls: list[Call], mask: MaskCall, *, explain: bool = False) -> bool:
    """Prints both rates, and tells whether they meet the targets."""
    secrets = hidden = sum(len(turn.secrets) for call in calls for turn in call.turns)
    look_alikes = kept = sum(len(turn.look_alikes) for call in calls for turn in call.turns)
    for call in calls:
        leaked, lost = faults(call, mask)
        hidden, kept = hidden - len(leaked), kept - len(lost)
        if explain and (leaked or lost):
            print(f"    {call.title}: leaked {leaked}, lost {lost}")
    rates = (hidden / secrets if secrets else 1, kept / look_alikes if look_alikes else 1)
    print(f"  {name:34} hidden {rates[0]:6.1%} of {secrets:<5} kept {rates[1]:6.1%} of {look_alikes}")
    return all(rate >= target for rate, target in zip(rates, TARGETS, strict=True))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", type=Path, default=[CASES])
    parser.add_argument("--public", type=Path, help="a folder that holds star/ and presidio_synth/")
    parser.add_argument(
        "--spacy-model", help="en_core_web_lg, by name or folder, for Presidio's default engine"
    )
    parser.add_argument("--explain", action="store_true", help="list wespoke's faults")
    arguments = parser.parse_args()
    try:
        sets = [(path.name, read_calls(path)) for path in arguments.cases]
        sets += read_public(arguments.public) if arguments.public else []
        engine = stock_presidio(arguments.spacy_model)
    except (OSError, ValueError) as error:
        parser.error(str(error))
    peers = {"Presidio, patterns alone": with_presidio(engine)}
    if arguments.spacy_model:
        readable = ("PERSON", "LOCATION", "NRP", "DATE_TIME", "ORGANIZATION")
        peers = {
            "Presidio": with_presidio(engine),
            "Presidio, no names, places or dates": with_presidio(engine, readable),
        }
    ours, passed = with_wespoke(Masker(MaskingSettings())), True
    for title, calls in sets:
        print(f"Masking: {title}")
        passed &= score("wespoke", calls, ours, explain=arguments.explain)
        for name, mask in peers.items():
            score(name, calls, mask)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
