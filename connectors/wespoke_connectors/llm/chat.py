"""Schema-constrained chat completions, made in the background so that no stage waits for one."""

import asyncio
import threading
from concurrent.futures import Future
from itertools import count
from typing import Any

import httpx
from msgspec import DecodeError, Struct, json

from wespoke_connectors.llm import endpoint
from wespoke_connectors.llm.base import (
    MAX_WAIT_SECONDS,
    Completion,
    Prompt,
    T,
    Unavailable,
    Unusable,
    Usage,
    backoff,
)
from wespoke_connectors.llm.settings import LlmSettings

_OPTIONAL = frozenset(("temperature", "max_tokens", "response_format"))
_RETRY_TEMPERATURE = 0.4
"""At temperature 0, a second try would only repeat the first."""


class _Message(Struct):
    content: str | None = None
    refusal: str | None = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class _Response(Struct):
    choices: list[_Choice]
    usage: Any = None


class _CutOff(Unusable):
    pass


class ChatClient:
    """Safe to share between threads. A call that is waiting to be retried takes up no concurrency."""

    def __init__(self, settings: LlmSettings) -> None:
        self._settings = settings
        self._http = httpx.AsyncClient(
            base_url=settings.base_url or "",
            headers=endpoint.headers(settings.api_key),
            timeout=None,
            limits=httpx.Limits(max_connections=settings.concurrency),
        )
        self._slots = asyncio.Semaphore(settings.concurrency)
        self._paused_until = 0.0
        self._refused = frozenset[str]()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="llm", daemon=True)
        self._thread.start()

    def submit(self, prompt: Prompt, reply: type[T]) -> Future[Completion[T]]:
        """Returns at once. Cancelling the future stops the call and its retries.

        Once the attempts are used up, the future fails with the last `Unavailable` or `Unusable`.
        """
        return asyncio.run_coroutine_threadsafe(self._complete(prompt, reply), self._loop)

    async def _complete(self, prompt: Prompt, reply: type[T]) -> Completion[T]:
        settings = self._settings
        max_tokens, temperature, attempts = settings.max_tokens, 0.0, count()
        while True:
            body, refused = self._body(prompt, max_tokens, temperature), self._refused
            try:
                return _read(await self._post(body), reply)
            except (Unavailable, Unusable) as failure:
                if isinstance(failure, Unusable) and self._do_without(failure.parameter, refused):
                    continue
                attempt = next(attempts)
                if attempt + 1 >= settings.attempts or (
                    isinstance(failure, Unavailable) and not failure.passing
                ):
                    raise
                if isinstance(failure, Unusable):
                    temperature = _RETRY_TEMPERATURE
                if isinstance(failure, _CutOff):
                    max_tokens = 2 * settings.max_tokens
                await asyncio.sleep(backoff(settings.backoff_seconds, attempt))

    def _do_without(self, parameter: str | None, refused: frozenset[str]) -> bool:
        """Whether a request that was made without `refused` can be put another way.

        Reasoning models refuse `temperature`, and know `max_tokens` by a name that older servers lack.
        Some strict modes refuse a schema that bounds its arrays.
        """
        if parameter is None or parameter not in _OPTIONAL - refused:
            return False
        self._refused |= {parameter}
        return True

    def _body(self, prompt: Prompt, max_tokens: int, temperature: float) -> dict[str, Any]:
        schema = _unbounded(prompt.schema) if "response_format" in self._refused else prompt.schema
        body: dict[str, Any] = {
            "model": self._settings.model,
            "messages": [
                {"role": "system", "content": prompt.instructions},
                {"role": "user", "content": prompt.data},
            ],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "reply", "strict": True, "schema": schema},
            },
            "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens": max_tokens,
        }
        if "temperature" not in self._refused:
            body["temperature"] = temperature
        return body | self._settings.parameters

    async def _post(self, body: dict[str, Any]) -> bytes:
        async with self._slots:
            while (pause := self._paused_until - self._loop.time()) > 0:
                await asyncio.sleep(pause)
            try:
                # httpx times each read, so alone it would wait for ever on a reply that trickles.
                async with asyncio.timeout(self._settings.timeout_seconds):
                    response = await self._http.post("chat/completions", content=json.encode(body))
                endpoint.check("LLM", response)
            except (httpx.HTTPError, TimeoutError) as error:
                raise endpoint.unreachable("LLM", error) from None
            except Unavailable as failure:
                # A rate limit is the account's, so every call observes it.
                pause = min(failure.retry_after, MAX_WAIT_SECONDS)
                self._paused_until = max(self._paused_until, self._loop.time() + pause)
                raise
            return response.content

    def close(self) -> None:
        """Abandons the calls that are under way."""
        if not self._loop.is_closed():
            asyncio.run_coroutine_threadsafe(self._stop(), self._loop).result()
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    async def _stop(self) -> None:
        calls = asyncio.all_tasks() - {asyncio.current_task()}
        for call in calls:
            call.cancel()
        await asyncio.gather(*calls, return_exceptions=True)
        await self._http.aclose()


def _unbounded(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    return {name: _unbounded(part) for name, part in schema.items() if name != "maxItems"}


def _usage(reported: object) -> Usage:
    """It only feeds a metric, so a count that is null or no count at all is 0, and the reply stands."""
    counts = map(reported.get, Usage.__struct_fields__) if isinstance(reported, dict) else ()
    return Usage(*(max(tokens, 0) if isinstance(tokens, int) else 0 for tokens in counts))


def _read(content: bytes, reply: type[T]) -> Completion[T]:
    try:
        response = json.decode(content, type=_Response)
        choice = response.choices[0]
    except (DecodeError, UnicodeError, IndexError):
        raise Unavailable("The LLM endpoint answered with something other than a chat completion.") from None
    if choice.message.refusal or choice.finish_reason == "content_filter":
        raise Unusable("The model refused.")
    if choice.finish_reason == "length":
        raise _CutOff("The model's reply was cut off: raise llm.max_tokens.")
    try:
        return Completion(json.decode(choice.message.content or "", type=reply), _usage(response.usage))
    except DecodeError:
        raise Unusable("The model's reply does not follow the schema.") from None
