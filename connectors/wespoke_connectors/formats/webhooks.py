"""Webhooks without a web server: check the sender's signature, then decode the body."""

import base64
import hashlib
import hmac
from collections.abc import Mapping, Sequence
from datetime import datetime
from urllib.parse import parse_qs, urlsplit

from msgspec import Struct

from wespoke_connectors.formats.base import MAX_RECORD, BadInput, Delivery
from wespoke_connectors.formats.catalog import all_or_nothing, decode_value, format_named
from wespoke_connectors.formats.envelopes import TOO_LARGE, parse_body, parse_form
from wespoke_connectors.formats.fields import required
from wespoke_connectors.formats.settings import FormatSettings
from wespoke_schemas.entry import Entry

SIGNED_FORMATS = ("twilio", "slack")

_SLACK_MAX_AGE = 300
_TWIML = b'<?xml version="1.0" encoding="UTF-8"?><Response/>'


class BadSignature(Exception):
    """The request is not shown to come from the vendor. Nothing in it was read."""


class Accepted(Struct, frozen=True):
    """What to store, and the body of the 200 response to send once it is durable."""

    entries: list[Entry]
    body: bytes = b""
    content_type: str = "text/plain"


def receive_webhook(
    format: str,
    url: str,
    headers: Mapping[str, str],
    body: bytes,
    secrets: Sequence[str],
    now: datetime,
    settings: FormatSettings,
) -> Accepted:
    """Checks and decodes one POST. `format` is one of `SIGNED_FORMATS`.

    `url` is the public one that the vendor called, with its query. Any one of `secrets` may match, so that
    they can be rotated; with none, every request is refused. Raises `BadSignature` or `BadInput`.
    """
    if format not in SIGNED_FORMATS:
        raise ValueError(f"only {' and '.join(SIGNED_FORMATS)} sign their webhooks")
    if isinstance(secrets, str):
        raise TypeError("secrets must be a list: each letter of a string would be taken for a secret")
    if len(body) > MAX_RECORD:
        raise BadInput(TOO_LARGE)
    named = {name.lower(): value for name, value in headers.items()}
    keys = [secret.encode() for secret in secrets if secret]
    if not keys:
        raise BadSignature(f"no secret is set for {format}")
    if format == "twilio":
        _check_twilio(url, named, body, keys)
    else:
        _check_slack(named, body, keys, now)
    value = parse_body(body)
    if format == "slack" and isinstance(value, dict):
        if value.get("type") == "url_verification":
            return Accepted([], required(value, "challenge").encode())
        if "ssl_check" in value:
            return Accepted([])
    entries = all_or_nothing(decode_value(value, format_named(format), Delivery(settings, now)))
    # Twilio would text any other body back to the caller.
    return Accepted(entries, _TWIML, "text/xml") if format == "twilio" else Accepted(entries)


def _check_twilio(url: str, headers: Mapping[str, str], body: bytes, keys: list[bytes]) -> None:
    try:
        parts = urlsplit(url)
        port = parts.port
        body_hash = parse_qs(parts.query).get("bodySHA256")
        fields = [] if body_hash else sorted(set(parse_form(body.decode())))
    except ValueError:
        raise BadSignature("the URL or the form is malformed") from None
    if body_hash and not _same(body_hash[0].lower(), hashlib.sha256(body).hexdigest()):
        raise BadSignature("bodySHA256 does not match the body")
    if not body_hash and body.lstrip().startswith((b"{", b"[")):
        raise BadSignature("a JSON body needs bodySHA256 in the URL")
    # Twilio signs the URL sometimes with its port and sometimes without.
    host = parts.netloc.rpartition(":")[0] if port else parts.netloc
    netlocs = (host, f"{host}:{port or (443 if parts.scheme == 'https' else 80)}")
    form = "".join(name + value for name, value in fields)
    signed = [(url.replace(parts.netloc, netloc, 1) + form).encode(errors="replace") for netloc in netlocs]
    expected = (base64.b64encode(hmac.digest(key, text, "sha1")).decode() for key in keys for text in signed)
    if not any(_same(headers.get("x-twilio-signature", ""), one) for one in expected):
        raise BadSignature("X-Twilio-Signature does not match: check the auth token and the public URL")


def _check_slack(headers: Mapping[str, str], body: bytes, keys: list[bytes], now: datetime) -> None:
    sent = headers.get("x-slack-request-timestamp", "")
    readable = sent.isascii() and sent.isdigit() and len(sent) <= 12
    if not readable or abs(now.timestamp() - int(sent)) > _SLACK_MAX_AGE:
        raise BadSignature("X-Slack-Request-Timestamp is missing, or more than five minutes from now")
    signed = f"v0:{sent}:".encode() + body
    expected = ("v0=" + hmac.digest(key, signed, "sha256").hex() for key in keys)
    if not any(_same(headers.get("x-slack-signature", ""), one) for one in expected):
        raise BadSignature("X-Slack-Signature does not match: check the signing secret")


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())
