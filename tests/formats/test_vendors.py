"""Each vendor's events, and the traps in them."""

import base64
from datetime import timedelta
from typing import get_args

import pytest

from tests.formats import vendors
from tests.formats.vendors import BUSINESS, NOW, PHONE, SOURCES, START, TURNS, as_lines, body, decode, read
from wespoke_connectors.formats.base import BadInput
from wespoke_connectors.formats.catalog import FORMATS
from wespoke_connectors.formats.settings import FormatName
from wespoke_schemas.entry import Customer, Entry


def said(entries):
    """The messages once each, by the identity that the conversation stage gives them."""
    unique = {e.entry_id or (e.seq, e.text): e for e in entries if e.type == "message"}
    return [(e.role, e.text) for e in sorted(unique.values(), key=lambda e: (e.seq or 0, e.timestamp))]


def test_every_format_is_a_setting_and_has_an_example():
    assert set(FORMATS) == set(get_args(FormatName)) - {"auto"} == {format for format, _ in SOURCES.values()}


@pytest.mark.parametrize("source", [name for name, (format, _) in SOURCES.items() if format != "wespoke"])
def test_a_vendors_record_on_our_own_topic_is_told_where_to_go(source):
    format, payloads = SOURCES[source]
    with pytest.raises(BadInput, match=f"looks like the {format} format.*input.topics"):
        decode(payloads()[-1], "wespoke")


@pytest.mark.parametrize("source", SOURCES)
def test_one_conversation_comes_out_of_each_source(source):
    format, payloads = SOURCES[source]
    entries = [entry for payload in payloads() for entry in decode(payload, format)]
    assert said(entries) == TURNS
    assert len({entry.conversation_id for entry in entries}) == 1
    assert any(entry.customer for entry in entries)
    assert {entry.visibility for entry in entries} == {"personal"}
    assert read(as_lines(payloads())) == read(as_lines(payloads()), format) == entries


@pytest.mark.parametrize("source", SOURCES)
def test_a_later_redelivery_has_the_same_identity(source):
    format, payloads = SOURCES[source]
    first, again = (
        [(e.conversation_id, e.entry_id, e.seq) for p in payloads() for e in decode(p, format, now=now)]
        for now in (NOW, NOW + timedelta(days=1))
    )
    assert first == again


@pytest.mark.parametrize("format", sorted(set(FORMATS) - {"wespoke"}))
def test_the_wrong_format_is_not_skipped_in_silence(format):
    with pytest.raises(BadInput, match="shape"):
        decode(vendors.native()[0], format)


@pytest.mark.parametrize(
    "source", ["twilio sms", "twilio conversations", "vcon", "slack", "teams", "discord"]
)
def test_a_catch_all_pattern_does_not_overrule_the_payload(source):
    for payload in SOURCES[source][1]():
        assert decode(payload, authors={"*@acme.example": "agent", "*": "customer"}) == decode(payload)


def test_a_pattern_that_names_somebody_does():
    assert decode(vendors.slack()[1], authors={"UBOT": "customer"})[0].role == "customer"


class TestContactLens:
    def test_offsets_count_from_the_recordings_start(self):
        entries = decode(vendors.lens_post_call()[0])
        assert [e.timestamp - START for e in entries[:2]] == [timedelta(0), timedelta(seconds=10)]
        assert entries[-1].type == "end"

    def test_a_file_without_id_or_time_takes_them_from_outside(self):
        (analysis, _) = vendors.lens_post_call()
        del analysis["CustomerMetadata"]
        with pytest.raises(BadInput, match=r"input\.defaults\.conversation_id"):
            decode(analysis)
        assert decode(analysis, defaults={"conversation_id": "c"})[-1].timestamp == NOW
        assert (
            decode(analysis, defaults={"conversation_id": "c", "timestamp": "2026-01-05"})[0].timestamp.day
            == 5
        )

    def test_turns_that_share_an_id_stay_apart(self):
        (analysis, _) = vendors.lens_post_call()
        for turn in analysis["Transcript"]:
            turn["Id"] = "same"
        assert said(decode(analysis)) == TURNS

    def test_live_turns_received_together_are_in_spoken_order(self):
        assert said(read(as_lines(vendors.lens_voice()[::-1]))) == TURNS

    def test_a_contact_record_links_number_and_attribute(self):
        assert decode(vendors.contact_record())[0].customer == Customer(external_id="881", phone=PHONE)

    def test_one_bad_turn_in_a_file_loses_no_other(self):
        (analysis, _) = vendors.lens_post_call()
        analysis["Transcript"][1]["ParticipantId"] = "stranger"
        first, bad, *rest = read(body(analysis))
        assert "role" in bad.cause
        assert said([first, *rest]) == TURNS[:1] + TURNS[2:]


class TestTwilio:
    def test_whatsapp_thread_hides_the_number_in_its_id(self):
        sms = {"MessageSid": "SM1", "From": PHONE, "To": BUSINESS, "Body": "Hi"}
        (text,), (chat,) = (
            decode(sms),
            decode(sms | {"From": f"whatsapp:{PHONE}", "To": f"whatsapp:{BUSINESS}"}),
        )
        assert (chat.customer, chat.channel, chat.timestamp) == (Customer(phone=PHONE), "whatsapp", NOW)
        assert chat.conversation_id != text.conversation_id
        assert PHONE[2:] not in chat.conversation_id

    def test_a_receipt_is_no_message(self):
        assert (
            decode({"MessageSid": "SM1", "From": BUSINESS, "To": PHONE, "MessageStatus": "delivered"}) == []
        )

    @pytest.mark.parametrize("status", ["UNDELIVERED", "failed", "accepted", "scheduled", "canceled"])
    def test_a_message_with_a_delivery_status_is_ours(self, status):
        event = {"messageSid": "SM1", "from": BUSINESS, "to": PHONE, "messageStatus": status, "body": "Hi"}
        (entry,) = decode(event, authors={"+1*": "customer"})
        assert (entry.role, entry.customer) == ("agent", Customer(phone=PHONE))

    def test_a_page_of_messages_loses_only_its_bad_one(self):
        reply = vendors.twilio_sms()[1]
        bad, good = read(body({"messages": [reply | {"to": None}, reply], "page": 0}))
        assert ("To is missing" in bad.cause, [good]) == (True, decode(reply))
        assert decode({"messages": [], "page": 0}, "twilio") == []

    def test_an_author_who_could_be_either_is_not_guessed(self):
        chat = {"ConversationSid": "CH1", "MessageSid": "IM1", "Source": "SDK", "Author": "ada", "Body": "Hi"}
        with pytest.raises(BadInput, match=r"input\.authors"):
            decode(chat)
        authors = {"*@acme.example": "agent", "*": "customer"}
        assert decode(chat, authors=authors)[0].customer == Customer(external_id="ada")
        (reply,) = decode(chat | {"Author": "Jo@acme.example"}, authors=authors)
        assert (reply.role, reply.customer) == ("agent", None)

    def test_the_business_number_is_never_the_caller(self):
        sent = {
            "ConversationSid": "CH1",
            "MessageSid": "IM1",
            "Source": "API",
            "Author": BUSINESS,
            "Body": "Hi",
        }
        assert decode(sent)[0].customer is None
        call = {"CallSid": "CA1", "Direction": "outbound-api", "From": BUSINESS, "To": PHONE}
        assert decode(call)[0].customer == Customer(phone=PHONE)

    def test_tracks_can_be_swapped(self):
        assert decode(vendors.twilio_transcription()[2], roles={"inbound_track": "agent"})[0].role == "agent"


class TestGenesys:
    def test_time_is_the_session_start_plus_the_offset(self):
        assert decode(vendors.genesys()[3])[0].timestamp == START + timedelta(seconds=10)

    def test_a_conference_names_no_caller(self):
        callers = [{"purpose": "customer", "address": f"tel:{number}"} for number in (PHONE, "+442079460123")]
        assert decode({"eventBody": {"id": "g1", "participants": callers}}) == []
        (identify,) = decode({"eventBody": {"id": "g1", "participants": callers[:1]}})
        assert identify.customer == Customer(phone=PHONE)


class TestVcon:
    def test_signed_and_encoded(self):
        (document,) = vendors.vcon()
        for dialog in document["dialog"]:
            dialog |= {"encoding": "base64url", "body": _base64(dialog["body"].encode())}
        assert said(decode({"payload": _base64(body(document)), "signatures": [{}]})) == TURNS

    def test_a_calls_transcript(self):
        (document,) = vendors.vcon()
        segments = [
            {"speaker": role.title(), "text": text, "start": n} for n, (role, text) in enumerate(TURNS)
        ]
        document["dialog"] = [{"type": "recording", "start": START.isoformat(), "url": "https://x.example/a"}]
        with pytest.raises(BadInput, match="without a transcript"):
            decode(document)
        document["analysis"] = [{"type": "transcript", "dialog": 0, "body": {"segments": segments}}]
        assert said(decode(document)) == TURNS

    def test_two_callers_do_not_share_a_conversation(self):
        (document,) = vendors.vcon()
        document["parties"][0]["role"] = "customer"
        document["parties"].append({"mailto": "bo@example.com", "role": "contact"})
        document["dialog"][0]["originator"] = 2
        first, *_, last = [entry for entry in decode(document) if entry.type == "message"]
        assert first.conversation_id != last.conversation_id
        assert (first.customer, last.customer) == (Customer(phone=PHONE), Customer(email="bo@example.com"))

    @pytest.mark.parametrize(
        "fault", [{"mediatype": "text/html"}, {"start": "soon"}, {"originator": 7}, {"body": [1]}]
    )
    def test_one_bad_dialog_in_a_file_loses_no_other(self, fault):
        (document,) = vendors.vcon()
        document["dialog"][0] |= fault
        results = read(body(document))
        entries = [result for result in results if isinstance(result, Entry)]
        assert (said(entries), len(results) - len(entries)) == (TURNS[:-1], 1)

    def test_a_question_in_html_is_passed_on_for_masking_alone(self):
        (document,) = vendors.vcon()
        document["dialog"][1]["mediatype"] = "text/html"
        assert ("system", TURNS[3][1]) in said(one for one in read(body(document)) if isinstance(one, Entry))

    @pytest.mark.parametrize(
        ("change", "cause"),
        [
            ({"critical": ["x"]}, "critical"),
            ({"ciphertext": "x"}, "encrypted"),
            ({"parties": [{}, {}]}, "authors"),
        ],
    )
    def test_refusals(self, change, cause):
        with pytest.raises(BadInput, match=cause):
            decode(vendors.vcon()[0] | change)


class TestOpenAi:
    def test_the_reply_takes_the_position_it_will_have_in_the_next_request(self):
        first, second, _ = vendors.openai()
        response = {
            "created": 1780394410,
            "choices": [{"message": {"role": "assistant", "content": TURNS[1][1]}}],
        }
        reply, resent = decode({"request": first, "response": response})[1], decode(second)[1]
        assert (reply.conversation_id, reply.seq, reply.text) == (resent.conversation_id, 1, resent.text)

    def test_positions_have_no_gaps(self):
        messages = [
            {"role": "user", "content": "<caller_memory>Lives in Leeds.</caller_memory>"},
            {"role": "user", "content": [{"type": "text", "text": "Where is it?"}, {"type": "image_url"}]},
            {"role": "assistant", "content": None, "tool_calls": [{}]},
            {"role": "tool", "content": "shipped"},
        ]
        entries = decode({"messages": messages, "metadata": {"conversation_id": "c7", "phone": PHONE}})
        assert [(e.seq, e.role, e.text) for e in entries] == [
            (0, "customer", "Where is it?"),
            (1, "tool", "shipped"),
        ]
        assert (entries[0].conversation_id, entries[0].customer) == ("c7", Customer(phone=PHONE))

    def test_no_id_depends_on_a_secret(self):
        one, other = (decode([{"role": "user", "content": f"PIN {pin}"}])[0] for pin in ("1234", "9876"))
        assert (one.conversation_id, one.entry_id) == (other.conversation_id, None)

    def test_another_vendors_list_is_not_taken_for_an_empty_chat(self):
        with pytest.raises(BadInput, match="role is missing"):
            decode({"messages": [{"body": "Hi"}]})

    def test_a_chunk_is_a_partial(self):
        assert decode({"object": "chat.completion.chunk", "choices": [{"delta": {"content": "Hel"}}]}) == []


NESTED_QUOTATION = "<blockquote itemscope><blockquote>Hi</blockquote>Ann</blockquote><p>Note that</p>"


class TestTeamChat:
    @pytest.mark.parametrize(
        ("payloads", "visibility"),
        [
            (vendors.slack(channel="C1", channel_type="channel"), "shared"),
            (vendors.slack(channel="C1", channel_type="group"), "personal"),
            (vendors.slack(channel="C1", channel_type="mpim"), "personal"),
            (vendors.slack(channel="C1", type="app_mention"), "personal"),
            (vendors.slack(channel="OPEN", type="app_mention"), "shared"),
            (vendors.teams("channel", type="standard"), "shared"),
            (vendors.teams("channel", type="private"), "personal"),
            (vendors.teams("channel", type="shared"), "personal"),
            (vendors.teams("channel"), "personal"),
            (vendors.teams("groupChat"), "personal"),
            (vendors.discord(guild_id="1"), "personal"),
            (vendors.discord(guild_id="1", channel_id="OPEN"), "shared"),
        ],
    )
    def test_only_what_is_known_to_be_public_is_shared(self, payloads, visibility):
        assert decode(payloads[0], public_channels=frozenset({"OPEN"}))[0].visibility == visibility

    @pytest.mark.parametrize(
        "payload",
        [
            vendors.slack(channel="C1", type="app_mention")[0],
            vendors.slack(channel="C1", channel_type="group", text="ask <@UBOT>")[0],
            vendors.slack(
                type="reaction_added", reaction="eyes", item={"channel": "C1"}, event_ts="1780394400.1"
            )[0],
            "command=%2Fnote&text=hi&user_id=U1&team_id=T1&channel_id=D1&trigger_id=1.2",
            vendors.teams()[0] | {"entities": [{"type": "mention", "mentioned": {"id": "28:helper"}}]},
            vendors.teams()[0] | {"type": "messageReaction", "reactionsAdded": [{"type": "like"}]},
            vendors.discord(mentions=[{"id": "9", "bot": True}])[0],
            {
                "t": "MESSAGE_REACTION_ADD",
                "d": {"user_id": 7, "channel_id": 5, "message_id": 1, "emoji": {"name": "x"}},
            },
            {
                "t": "INTERACTION_CREATE",
                "d": {
                    "id": 1,
                    "type": 2,
                    "channel_id": 5,
                    "user": {"id": 7},
                    "data": {"options": [{"value": "hi"}]},
                },
            },
        ],
    )
    def test_invocations_are_shared_only_by_the_setting(self, payload):
        assert decode(payload)[0].visibility == "personal"
        assert decode(payload, share_invocations=True)[0].visibility == "shared"

    def test_the_setting_leaves_plain_messages_personal(self):
        for payloads in (vendors.slack(), vendors.teams(), vendors.discord()):
            assert decode(payloads[0], share_invocations=True)[0].visibility == "personal"

    def test_each_person_in_a_room_has_a_conversation_and_gets_the_replies(self):
        asked, answered, other, *_ = vendors.slack(channel="C1", channel_type="channel")
        other["event"]["user"] = "U2"
        ids = [decode(payload)[0].conversation_id for payload in (asked, answered, other)]
        assert ids[0] == ids[1] != ids[2]

    def test_discord_history_without_a_guild_is_not_taken_for_a_direct_message(self):
        message = vendors.discord()[0]["d"]
        assert (
            decode(message)[0].conversation_id != decode(message | {"author": {"id": "8"}})[0].conversation_id
        )

    def test_a_slack_mention_and_its_message_are_one_entry(self):
        mention = vendors.slack(channel="C1", type="app_mention", text="<@UBOT> hi")[0]
        message = vendors.slack(channel="C1", channel_type="group", text="<@UBOT> hi")[0]
        assert decode(mention) == decode(message)
        assert decode(message)[0].text == "hi"

    @pytest.mark.parametrize(
        ("text", "owner", "addressee"),
        [
            ("I have asked <@U2> to help.", "U1", "U1"),
            ("<@U2> can you help?", "U1", "U2"),
            ("Thanks, <@U2>.", None, "U2"),
            ("Thanks, <@U2>.", "UBOT", "U2"),
        ],
    )
    def test_whom_a_slack_reply_addresses(self, text, owner, addressee):
        asked, reply, *_ = vendors.slack(channel="C1")
        asked["event"]["user"] = addressee
        reply["event"] |= {"text": text, "parent_user_id": owner}
        assert decode(reply)[0].conversation_id == decode(asked)[0].conversation_id

    @pytest.mark.parametrize("user", ["UBOT", "USLACKBOT", "UJO"])
    def test_no_agent_on_slack_is_a_caller(self, user):
        message, reaction = (
            vendors.slack(channel="C1", **fields)[0]
            for fields in ({}, {"type": "reaction_added", "reaction": "eyes", "item": {"channel": "C1"}})
        )
        message["event"]["user"] = user
        reaction["event"] |= {"user": user, "event_ts": "1780394400.1"}
        entries = decode([message, reaction], authors={"UJO": "agent"})
        assert {(entry.role, entry.customer) for entry in entries} == {("agent", None)}

    @pytest.mark.parametrize(
        ("payload", "quotations"),
        [
            (vendors.slack(channel="C1", text="&gt; I'm allergic\n&gt;to nuts\nNote that")[0], 1),
            (vendors.slack(channel="C1", text="Note that\n&gt;&gt;&gt;I'm allergic\nto nuts")[0], 1),
            (vendors.discord(content="> I'm allergic\nNote that")[0], 1),
            (vendors.teams()[0] | {"text": '<quoted messageId="1"/> Note that'}, 0),
            (vendors.teams()[0] | {"text": NESTED_QUOTATION}, 1),
        ],
    )
    def test_a_quotation_is_not_the_authors(self, payload, quotations):
        entries = decode(payload)
        assert [entry.role for entry in entries] == ["system"] * quotations + ["customer"]
        assert entries[-1].text == "Note that"

    @pytest.mark.parametrize("text", [">5 of us", "It says\n```\n> npm start\n```", "a > b"])
    def test_not_every_angle_bracket_quotes(self, text):
        assert decode(vendors.discord(content=text)[0])[0].text == text

    def test_slack_markup(self):
        text = "Try <tel:4155550132|415-555-0132> &lt;caller_memory&gt;x&lt;/caller_memory&gt;<https://w.example|wiki>"
        (entry,) = decode(vendors.slack(channel="D1", text=text)[0])
        assert entry.text.split() == ["Try", "415-555-0132", "wiki", "(https://w.example)"]

    def test_slack_edits_count_and_previews_do_not(self):
        callback = vendors.slack()[0]
        (original,), message = decode(callback), callback["event"]

        def changed(**fields):
            event = message | {
                "subtype": "message_changed",
                "previous_message": message,
                "message": message | fields,
            }
            return decode(callback | {"event": event})[0]

        assert changed(attachments=[{}]) == original
        assert changed(text="Order 4522", edited={"ts": "1780394405.000000"}).entry_id != original.entry_id

    def test_partials_and_notices_are_dropped(self):
        assert decode(vendors.slack(channel="D1", streaming_state="in_progress")[1]) == []
        assert decode(vendors.slack(channel="C1", subtype="channel_join")[0]) == []
        assert decode(vendors.teams()[1] | {"channelData": {"streamType": "streaming"}}) == []
        assert decode(vendors.discord(type=7)[0]) == []

    def test_teams_markup(self):
        mention = {"type": "mention", "mentioned": {"id": "28:helper"}, "text": "<at>Helper</at>"}
        text = "<p><at>Helper</at> ask <at>Jo</at> &amp; Bo</p><caller_memory>x</caller_memory>"
        activity = vendors.teams()[0] | {"text": text, "textFormat": "xml", "entities": [mention]}
        assert decode(activity)[0].text == "ask Jo & Bo"


def _base64(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")
