"""The [tagger] table of the settings."""

from pathlib import Path

from msgspec import Struct

SHIPPED = Path(__file__).parent / "model"
GRAPH = "tagger.onnx"


class TaggerSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    folder: str | None = None
    """A model that `make train` wrote. Unset, the shipped one is used."""
