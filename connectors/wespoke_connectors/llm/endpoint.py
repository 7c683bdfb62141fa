"""What chat and embedding endpoints share: the key, and what their failures mean.

Servers echo prompts in their error messages, so no error here quotes more than a status and a code.
"""

import re

import httpx

from wespoke_connectors.llm.base import Unavailable, Unusable

_ADVICE = {
    401: "check the API key",
    402: "check the account's credit",
    403: "check the API key and its access to the model",
    404: "check the base URL and the model's name",
    405: "check the base URL",
}
_REQUEST_REFUSED = (400, 413, 422)


def headers(api_key: str | None) -> dict[str, str]:
    key = (api_key or "").strip()
    return {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {})


def unreachable(what: str, error: Exception) -> Unavailable:
    timed_out = isinstance(error, TimeoutError | httpx.TimeoutException)
    return Unavailable(f"The {what} endpoint {'timed out' if timed_out else 'cannot be reached'}.")


def check(what: str, response: httpx.Response) -> None:
    """Raises `Unusable` or `Unavailable` unless the response is a success."""
    if response.is_success:
        return
    status = response.status_code
    code, parameter = (_error_field(response, name) for name in ("code", "param"))
    detail = ", ".join(filter(None, (code, parameter)))
    message = f"The {what} endpoint answered {status}{f' ({detail})' if detail else ''}"
    if status in _REQUEST_REFUSED:
        raise Unusable(f"{message}.", parameter)
    advice = "check the base URL" if response.is_redirect else _ADVICE.get(status)
    if advice:
        raise Unavailable(f"{message}: {advice}.", passing=False)
    asked = response.headers.get("Retry-After", "")
    raise Unavailable(f"{message}.", float(asked) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", asked) else 0)


def _error_field(response: httpx.Response, name: str) -> str | None:
    found = re.search(rf'"{name}"\s*:\s*"([a-z_.]{{1,40}})"', response.text[:4000])
    return found[1] if found else None
