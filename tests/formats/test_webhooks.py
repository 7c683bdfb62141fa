"""Signatures, computed here as the vendors' guides describe them."""

import base64
import hashlib
import hmac
from urllib.parse import urlencode

import pytest

from tests.formats import vendors
from tests.formats.vendors import BUSINESS, NOW, PHONE, body
from wespoke_connectors.formats.settings import FormatSettings
from wespoke_connectors.formats.webhooks import BadSignature, receive_webhook

URL = "https://memory.example/webhooks/twilio?site=1"
SMS = {"To": BUSINESS, "MessageSid": "SM1", "From": PHONE, "Body": "Café & cake ", "FromCity": ""}


def twilio_headers(url, fields, token="token"):
    signed = url + "".join(name + fields[name] for name in sorted(fields))
    digest = hmac.new(token.encode(), signed.encode(), hashlib.sha1).digest()
    return {"X-Twilio-Signature": base64.b64encode(digest).decode()}


def slack_headers(content, age=0):
    sent = str(int(NOW.timestamp()) - age)
    digest = hmac.new(b"token", b"v0:" + sent.encode() + b":" + content, hashlib.sha256).hexdigest()
    return {"X-Slack-Request-Timestamp": sent, "X-Slack-Signature": f"v0={digest}"}


def receive(format, headers, content, url=URL, secrets=("retired", "token")):
    return receive_webhook(format, url, headers, content, secrets, NOW, FormatSettings())


@pytest.mark.parametrize("signed_url", [URL, URL.replace(".example", ".example:443")])
def test_twilio_form(signed_url):
    accepted = receive("twilio", twilio_headers(signed_url, SMS), urlencode(SMS).encode())
    assert [entry.text for entry in accepted.entries] == [SMS["Body"]]
    assert (accepted.content_type, accepted.body.endswith(b"<Response/>")) == ("text/xml", True)


@pytest.mark.parametrize(
    ("headers", "secrets"),
    [
        ({}, ["token"]),
        ({"X-Twilio-Signature": "é"}, ["token"]),
        (twilio_headers(URL, SMS | {"Body": "other"}), ["token"]),
        (twilio_headers(URL + "0", SMS), ["token"]),
        (twilio_headers(URL, SMS), []),
        (twilio_headers(URL, SMS, token=""), [""]),
    ],
)
def test_twilio_refusals(headers, secrets):
    with pytest.raises(BadSignature):
        receive("twilio", headers, urlencode(SMS).encode(), secrets=secrets)


def test_twilio_json_is_covered_by_its_hash():
    content = body(vendors.twilio_sms()[:1])
    url = f"{URL}&bodySHA256={hashlib.sha256(content).hexdigest()}"
    assert len(receive("twilio", twilio_headers(url, {}), content, url).entries) == 1
    with pytest.raises(BadSignature, match="bodySHA256"):
        receive("twilio", twilio_headers(url, {}), content.replace(b"4521", b"4522"), url)
    with pytest.raises(BadSignature, match="bodySHA256"):
        receive("twilio", twilio_headers(URL, {}), content)


def test_slack_event_and_challenge():
    event, challenge = body(vendors.slack()[0]), body({"type": "url_verification", "challenge": "abc"})
    assert len(receive("slack", slack_headers(event, age=299), event).entries) == 1
    assert receive("slack", slack_headers(challenge), challenge).body == b"abc"
    with pytest.raises(BadSignature):
        receive("slack", slack_headers(event), challenge)


@pytest.mark.parametrize("headers", [slack_headers(b"{}", age=301), slack_headers(b"{}", age=-301), {}])
def test_slack_refuses_a_stale_request(headers):
    with pytest.raises(BadSignature, match="Timestamp"):
        receive("slack", headers, b"{}")
