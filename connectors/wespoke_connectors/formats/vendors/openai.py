"""OpenAI-style message lists: a chat request, with or without its response."""

from collections.abc import Iterator

from wespoke_connectors.formats.base import BadInput, Delivery, Draft, Format, Payload
from wespoke_connectors.formats.drafts import HANDLES, without_memory
from wespoke_connectors.formats.fields import child, children, opaque_id, prose, word
from wespoke_connectors.formats.roles import role_named

_CONVERSATION_KEYS = ("conversation_id", "session_id", "thread_id")
_PASSED_ON = ("agent_id", "channel", "space", "visibility")


def _recognises(payload: Payload) -> bool:
    request = payload.get("request")
    return (
        "messages" in payload or "choices" in payload or (isinstance(request, dict) and "messages" in request)
    )


def _drafts(payload: Payload, delivery: Delivery) -> Iterator[Draft]:
    request, response = child(payload, "request") or payload, child(payload, "response") or payload
    choice = next(iter(children(response, "choices")), {})
    if "messages" not in request:
        if "message" in choice:
            raise BadInput('a response cannot be placed without its request: send {"request", "response"}')
        return  # A streamed chunk. The next request repeats its text whole.
    # Our own fields can travel in the request's metadata, or beside the request.
    about = child(request, "metadata") | request | payload
    customer = child(about, "customer") or {handle: about.get(handle) for handle in HANDLES}
    if not customer.get("external_id"):
        keys = ("safety_identifier", "user", "user_id", "customer_id")
        customer = customer | {"external_id": next((about[key] for key in keys if about.get(key)), None)}
    turns = list(_turns([*children(request, "messages"), child(choice, "message")], delivery))
    common = {key: about.get(key) for key in _PASSED_ON} | {
        "conversation_id": _conversation_id(about, customer, turns, delivery),
        "customer": customer,
        "source": "openai",
    }
    time = response.get("created") or about.get("timestamp") or delivery.time
    # There are no ids. The position, with the text, tells a resent message from a new one.
    for seq, (message, text) in enumerate(turns):
        yield common | {
            "seq": seq,
            "role": message.get("role"),
            "text": text,
            "timestamp": message.get("timestamp") or time,
        }


def _turns(messages: list[Payload], delivery: Delivery) -> Iterator[tuple[Payload, str]]:
    """Instructions and injected memory change from one request to the next, so they take no position."""
    for message in messages:
        if message and "role" not in message:
            raise BadInput("a message's role is missing")
        if role_named(message.get("role"), delivery.settings) == "system":
            continue
        if isinstance(message.get("content"), list):
            text = "\n".join(part for one in children(message, "content") if (part := prose(one, "text")))
        else:
            text = prose(message, "content") or prose(message, "text")
        if (text := without_memory(text)).strip():
            yield message, text


def _conversation_id(
    about: Payload, customer: Payload, turns: list[tuple[Payload, str]], delivery: Delivery
) -> str:
    for key in _CONVERSATION_KEYS:
        if given := word(about, key):
            return given
    if given := delivery.settings.defaults.get("conversation_id", ""):
        return given
    # Every resend starts with the same message. Only the lengths of its words are used, because a hash of
    # the words themselves would let a PIN among them be guessed.
    opening = next((text for message, text in turns if message.get("role") == "user"), "")
    outline = ",".join(str(len(part)) for part in opening.split())
    owner = (*(word(customer, handle) for handle in HANDLES), word(about, "agent_id"))
    return opaque_id("openai", *owner, outline)


FORMAT = Format(_recognises, _drafts)
