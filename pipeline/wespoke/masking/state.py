"""What masking remembers of a conversation between turns."""

from msgspec import Struct


class MaskState(Struct, frozen=True, omit_defaults=True):
    """Types and lengths only, never a value or its hash. Its size is bounded."""

    asked: tuple[str, ...] = ()
