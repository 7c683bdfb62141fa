"""One extraction for all the partitions that are waiting for one."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

from wespoke.extraction.base import Batch, Extraction


@dataclass(eq=False)
class _Request:
    batches: Sequence[Batch]
    extractions: list[Extraction] | None = None


class PooledExtractor:
    """Threads take turns, and each serves all who wait.

    Side by side they would run the models on smaller batches, and read the same scripted line several times.
    """

    def __init__(self, extract: Callable[[Sequence[Batch]], list[Extraction]]) -> None:
        self._extract = extract
        self._requests: list[_Request] = []
        self._turn = threading.Lock()

    def extract(self, batches: Sequence[Batch]) -> list[Extraction]:
        """As `Extractor` describes. After a failure, each thread that still waits tries for itself."""
        own = _Request(batches)
        self._requests.append(own)
        try:
            with self._turn:
                if own.extractions is None:
                    self._serve([request for request in self._requests.copy() if request.extractions is None])
        finally:
            self._requests.remove(own)
        assert own.extractions is not None
        return own.extractions

    def _serve(self, requests: list[_Request]) -> None:
        extractions = iter(self._extract([batch for request in requests for batch in request.batches]))
        for request in requests:
            request.extractions = list(islice(extractions, len(request.batches)))
