"""Presidio's registry: its recognisers of cards, ids, IBANs and phones, with ours and the operator's.

Importing Presidio imports spaCy, which takes longer than masking tens of thousands of turns. So the registry
is built when the first value needs it, and this module is light.
"""

import threading
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from wespoke.masking.settings import MaskingSettings
from wespoke.masking.text.tokens import Found

if TYPE_CHECKING:
    from presidio_analyzer import EntityRecognizer

_LEAST_SCORE = 0.1
"""Below this, a Presidio pattern says little more than "some digits"."""


class Recognizers:
    """Thread-safe. Makes no network call, unless the policy needs a name model that is not yet cached."""

    def __init__(self, settings: MaskingSettings) -> None:
        self._settings = settings
        self._by_kind: dict[str, list[EntityRecognizer]] = {}
        self._lock = threading.Lock()

    def load(self) -> None:
        with self._lock:
            if not self._by_kind:
                from wespoke.masking.presidio.registry import build_registry

                by_kind: dict[str, list[EntityRecognizer]] = {}
                for recognizer in build_registry(self._settings).recognizers:
                    by_kind.setdefault(recognizer.supported_entities[0], []).append(recognizer)
                self._by_kind = by_kind

    def identify(self, value: str, candidates: Sequence[str]) -> str | None:
        """The first of the candidate types that the whole value is."""
        value = value.upper()
        for kind in candidates:
            if any(found.end - found.start == len(value) for found in self.search(value, kind)):
                return kind
        return None

    def search(self, text: str, kind: str) -> Iterator[Found]:
        """What the recognisers that are registered for this type find in the text."""
        if not self._by_kind:
            self.load()
        for recognizer in self._by_kind[kind]:
            for result in recognizer.analyze(text, recognizer.supported_entities, None):  # type: ignore[arg-type]
                if result.score >= _LEAST_SCORE:
                    yield Found(result.start, result.end, result.entity_type)
