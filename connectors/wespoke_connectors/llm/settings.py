"""The `[llm]` table of the settings."""

from typing import Annotated, Any

from msgspec import Meta, Struct

Positive = Annotated[float, Meta(gt=0)]
Count = Annotated[int, Meta(gt=0)]


class LlmSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """Naming a `model` and its `base_url` puts the LLM extractor in the local one's place."""

    model: str | None = None
    base_url: str | None = None
    """Up to and including the version, as in `https://api.openai.com/v1`."""
    api_key: str | None = None
    max_entries: Count = 20
    max_age_seconds: Annotated[float, Meta(ge=0)] = 120
    concurrency: Count = 8
    """The most calls that one process has under way."""
    timeout_seconds: Positive = 90
    attempts: Count = 4
    """Tries in a row. A batch then goes to the back of the queue, or to the local extractor."""
    backoff_seconds: Positive = 1
    patience_hours: Annotated[float, Meta(ge=0)] = 24
    """How long a batch waits for an endpoint that is down before the local extractor takes it."""
    max_tokens: Count = 2000
    parameters: dict[str, Any] = {}
    """Further fields for each request, such as `reasoning_effort`."""

    def __post_init__(self) -> None:
        if bool(self.model) != bool(self.base_url):
            raise ValueError("llm.model and llm.base_url must be set together")
        if self.base_url and not self.base_url.startswith(("http://", "https://")):
            raise ValueError("llm.base_url must begin with http:// or https://")
        if not (self.api_key or "").isascii():
            raise ValueError("llm.api_key holds characters that no key has")

    def __repr__(self) -> str:
        return f"LlmSettings(model={self.model!r})"
