"""One invented conversation, written as each source would send it."""

import csv
import io
import json
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

from wespoke_connectors.files.reader import read_entries
from wespoke_connectors.formats.records import RecordDecoder
from wespoke_connectors.formats.settings import FormatSettings

START = datetime(2026, 6, 2, 10, tzinfo=UTC)
NOW = START + timedelta(minutes=5)
PHONE, BUSINESS = "+14155550132", "+18005550199"
TURNS = [
    ("customer", "Hello, I am calling about order 4521. It has not arrived."),
    ("agent", "Sorry about that. What is the best way to reach you?"),
    ("customer", "I prefer text messages, because I work nights."),
    ("agent", "Noted. I will call you back on Friday about the refund."),
    ("customer", "Thanks. By the way, I live in Leeds & I am allergic to peanuts."),
]


def turns():
    """Position, whether the customer speaks, text and time."""
    for n, (role, text) in enumerate(TURNS):
        yield n, role == "customer", text, START + timedelta(seconds=10 * n)


def native():
    return [
        {
            "conversation_id": "c7",
            "entry_id": str(100 + n),
            "seq": n,
            "timestamp": at.isoformat(),
            "role": "customer" if caller else "agent",
            "text": text,
            "customer": {"external_id": "881", "phone": PHONE},
        }
        for n, caller, text, at in turns()
    ]


def contact_record():
    return {
        "ContactId": "contact-1",
        "Channel": "VOICE",
        "InitiationTimestamp": START.isoformat(),
        "CustomerEndpoint": {"Address": PHONE, "Type": "TELEPHONE_NUMBER"},
        "Attributes": {"customerId": "881"},
    }


def _lens_turn(n, caller, text, **rest):
    return {"Id": f"turn-{n}", "ParticipantId": "p1" if caller else "p2", "Content": text, **rest}


def _lens_role(caller):
    return "CUSTOMER" if caller else "AGENT"


def lens_voice():
    head = {"ContactId": "contact-1", "Channel": "VOICE"}
    events = [head | {"EventType": "STARTED"}]
    for n, caller, text, _ in turns():
        partial = {"Utterance": {"Id": f"u{n}", "TranscriptId": f"turn-{n}", "PartialContent": text[:9]}}
        turn = _lens_turn(n, caller, text, ParticipantRole=_lens_role(caller), BeginOffsetMillis=10_000 * n)
        events.append(head | {"EventType": "SEGMENTS", "Segments": [partial, {"Transcript": turn}]})
    return [*events, head | {"EventType": "COMPLETED"}, contact_record()]


def lens_chat():
    head = {"ContactId": "contact-1", "Channel": "CHAT"}
    segments = [
        {
            "Transcript": _lens_turn(
                n, c, text, ParticipantRole=_lens_role(c), Time={"AbsoluteTime": at.isoformat()}
            )
        }
        for n, c, text, at in turns()
    ]
    return [
        contact_record(),
        head | {"StreamingEventType": "SEGMENTS", "Segments": [*segments, {"Event": {"Id": "left"}}]},
        head | {"StreamingEventType": "COMPLETED"},
    ]


def lens_post_call():
    recording = "s3://bucket/CallRecordings/2026/06/02/contact-1_20260602T10:00_UTC.wav"
    analysis = {
        "Channel": "VOICE",
        "JobStatus": "COMPLETED",
        "CustomerMetadata": {"ContactId": "contact-1", "InputS3Uri": recording},
        "Participants": [
            {"ParticipantId": "p1", "ParticipantRole": "CUSTOMER"},
            {"ParticipantId": "p2", "ParticipantRole": "AGENT"},
        ],
        "Transcript": [_lens_turn(n, c, text, BeginOffsetMillis=10_000 * n) for n, c, text, _ in turns()],
    }
    return [analysis, contact_record()]


def twilio_sms():
    """Inbound messages come by webhook or Event Streams; replies only from the REST API."""
    return [
        {
            "specversion": "1.0",
            "type": "com.twilio.messaging.inbound-message.received",
            "source": "/messages",
            "id": f"EZ{n}",
            "data": {
                "messageSid": f"SM{n}",
                "from": PHONE,
                "to": BUSINESS,
                "body": text,
                "timestamp": at.isoformat(),
            },
        }
        if caller
        else {
            "sid": f"SM{n}",
            "account_sid": "AC1",
            "direction": "outbound-api",
            "from": BUSINESS,
            "to": PHONE,
            "body": text,
            "date_sent": at.strftime("%a, %d %b %Y %H:%M:%S +0000"),
        }
        for n, caller, text, at in turns()
    ]


def twilio_conversations():
    head = {"ConversationSid": "CH1", "AccountSid": "AC1"}
    messages = [
        {
            "EventType": "onMessageAdded",
            "MessageSid": f"IM{n}",
            "Index": str(3 * n),
            "Author": PHONE if caller else "jo",
            "Source": "SMS" if caller else "API",
            "Body": text,
            "DateCreated": at.isoformat(),
        }
        for n, caller, text, at in turns()
    ]
    joined = {
        "EventType": "onParticipantAdded",
        "MessagingBinding.Address": PHONE,
        "DateCreated": START.isoformat(),
    }
    closed = {"EventType": "onConversationStateUpdated", "StateTo": "closed", "StateUpdated": NOW.isoformat()}
    return [urlencode(head | fields) for fields in (joined, *messages, closed)]


def twilio_transcription():
    events = [
        {"CallSid": "CA1", "From": PHONE, "To": BUSINESS, "Direction": "inbound", "CallStatus": "ringing"}
    ]
    head = {"CallSid": "CA1", "TranscriptionSid": "GT1"}
    for n, caller, text, at in turns():
        for final, said in ((False, text[:9]), (True, text)):
            content = {
                "TranscriptionEvent": "transcription-content",
                "Track": "inbound_track" if caller else "outbound_track",
                "SequenceId": 2 * n + 2 + final,
                "Final": str(final).lower(),
                "Timestamp": at.strftime("%Y-%m-%dT%H:%M:%S.000000000Z"),
                "TranscriptionData": json.dumps({"transcript": said, "confidence": 0.9}),
            }
            events.append(head | content)
    events.append(head | {"TranscriptionEvent": "transcription-stopped", "Timestamp": NOW.isoformat()})
    return [urlencode(event) for event in events]


def genesys():
    def notification(topic, **body):
        common = {"conversationId": "g1", "communicationId": "leg1", "eventTime": NOW.isoformat()}
        return {"topicName": topic, "eventBody": common | body}

    topic, began = "v2.conversations.g1.transcription", int(START.timestamp() * 1000)
    events = [
        notification(
            "v2.detail.events.conversation.g1.customer.start", ani=f"tel:{PHONE}", direction="INBOUND"
        ),
        notification(topic, status={"status": "SESSION_ONGOING"}),
    ]
    for n, caller, text, _ in turns():
        best = {"offsetMs": 10_000 * n, "transcript": text.lower(), "decoratedTranscript": text}
        said = {"utteranceId": f"u{n}", "channel": "EXTERNAL" if caller else "INTERNAL"}
        transcripts = [
            said | {"isFinal": False, "alternatives": [{"transcript": text[:9]}]},
            said | {"isFinal": True, "alternatives": [best]},
        ]
        detail = notification(topic, sessionStartTimeMs=began, transcripts=transcripts)
        events.append({"detail-type": topic, "time": NOW.isoformat(), "detail": detail})
    return [*events, notification(topic, status={"status": "SESSION_ENDED"})]


def vcon():
    dialog = [
        {"type": "text", "start": at.isoformat(), "parties": [0, 1], "originator": 1 - caller, "body": text}
        for _, caller, text, at in turns()
    ]
    parties = [{"tel": PHONE, "type": "person"}, {"name": "Jo", "type": "bot"}]
    return [{"vcon": "0.4.0", "uuid": "0190-7", "parties": parties, "dialog": dialog[::-1]}]


def openai():
    """A request for each of the customer's turns, which resends all that came before."""
    requests, history = [], []
    for n, caller, text, at in turns():
        history.append({"role": "user" if caller else "assistant", "content": text})
        if caller:
            system = {"role": "system", "content": f"Be brief. <caller_memory>{n} calls</caller_memory>"}
            requests.append({"user": "881", "created": int(at.timestamp()), "messages": [system, *history]})
    return requests


def slack(**where):
    where = where or {"channel": "D1", "channel_type": "im"}
    return [
        {
            "type": "event_callback",
            "team_id": "T1",
            "event_id": f"Ev{n}",
            "authorizations": [{"user_id": "UBOT", "is_bot": True}],
            "event": {
                "type": "message",
                "text": text.replace("&", "&amp;"),
                "ts": f"{at.timestamp():.6f}",
                **where,
            }
            | ({"user": "U1"} if caller else {"user": "UBOT", "bot_id": "B1", "parent_user_id": "U1"}),
        }
        for n, caller, text, at in turns()
    ]


def teams(kind="personal", **channel):
    person, bot = {"id": "29:ada", "aadObjectId": "aad-1"}, {"id": "28:helper"}
    return [
        {
            "type": "message",
            "id": str(n),
            "timestamp": at.isoformat(),
            "text": text,
            "from": person if caller else bot,
            "recipient": bot if caller else person,
            "conversation": {"id": "19:room", "conversationType": kind, "tenantId": "ten"},
            "channelData": {"channel": channel},
        }
        for n, caller, text, at in turns()
    ]


def discord(**where):
    return [
        {
            "op": 0,
            "t": "MESSAGE_CREATE",
            "d": {
                "id": str(n),
                "type": 0,
                "channel_id": "55",
                "content": text,
                "timestamp": at.isoformat(),
                **where,
            }
            | ({"author": {"id": "7"}} if caller else {"author": {"id": "9", "bot": True}}),
        }
        for n, caller, text, at in turns()
    ]


SOURCES = {
    "native": ("wespoke", native),
    "contact-lens voice": ("contact-lens", lens_voice),
    "contact-lens chat": ("contact-lens", lens_chat),
    "contact-lens post-call": ("contact-lens", lens_post_call),
    "twilio sms": ("twilio", twilio_sms),
    "twilio conversations": ("twilio", twilio_conversations),
    "twilio transcription": ("twilio", twilio_transcription),
    "genesys": ("genesys", genesys),
    "vcon": ("vcon", vcon),
    "openai": ("openai", openai),
    "slack": ("slack", slack),
    "teams": ("teams", teams),
    "discord": ("discord", discord),
}


def body(payload):
    return (payload if isinstance(payload, str) else json.dumps(payload)).encode()


def as_lines(payloads):
    return b"".join(body(payload) + b"\n" for payload in payloads)


def as_table(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return out.getvalue()


def decode(payload, format="auto", headers=None, now=NOW, **settings):
    value = payload if isinstance(payload, bytes) else body(payload)
    return RecordDecoder(FormatSettings(**settings), format).decode(value, headers or {}, now)


def read(content, format=None, **settings):
    data = content.encode() if isinstance(content, str) else content
    return list(read_entries(io.BytesIO(data), FormatSettings(**settings), format, NOW))
