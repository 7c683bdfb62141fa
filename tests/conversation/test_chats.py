"""What chats do that calls do not: edits, resent histories, and questions put to a whole room."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from tests.formats import vendors
from tests.support.calls import call
from wespoke.access.grant import Grant
from wespoke.control import people
from wespoke_schemas.topics import Topic

EARLIER = 1780394400
ASKED = ["I cannot log in", "What is your password?", "sunflowr", "Thanks. Which office are you in?"]


def slack(*texts, channel_type="im"):
    """Messages that alternate between a person and the bot, which addresses nobody."""
    return [
        {"type": "message", "team": "T1", "channel": "C1", "channel_type": channel_type, "text": text}
        | {"ts": f"{EARLIER + n}.000100", "user": "U1"}
        | ({"user": "UBOT", "bot_id": "B1"} if n % 2 else {})
        for n, text in enumerate(texts)
    ]


def edit(message, text, after):
    changed = message | {"text": text, "edited": {"ts": f"{EARLIER + after}.000000"}}
    return message | {"subtype": "message_changed", "message": changed, "previous_message": message}


def request(*texts, at=EARLIER, **fields):
    messages = [{"role": "assistant" if n % 2 else "user", "content": text} for n, text in enumerate(texts)]
    return {"user": "crm-1", "conversation_id": "c", "created": at, "messages": messages, **fields}


def send(store, *deliveries, now=None):
    for payloads in deliveries:
        store.driver.ingest(vendors.decode(payloads, now=now or datetime.now(UTC)))
    return store


def erase(store, who="crm-1"):
    people.erase(store.store, Grant(role="admin"), who)
    return store


def hours_on(hours):
    return int(time.time()) + 3600 * hours


def command(name, **values):
    data = {"name": name, "options": [{"name": key, "value": value} for key, value in values.items()]}
    interaction = {"id": 1, "type": 2, "channel_id": 5, "user": {"id": 7}, "data": data}
    return {"t": "INTERACTION_CREATE", "d": interaction}


@pytest.mark.parametrize(
    "payloads",
    [
        [command("verify", pin="4821", password="sunflower")],
        [command("password", text="sunflower")],
        "command=%2Fpin&text=4821&user_id=U1&team_id=T1&channel_id=D1&trigger_id=1.2",
        slack("> What is your password?\nsunflower"),
        slack("> Enter your password\nsunflower"),
        slack("> Password:\nsunflower"),
        slack("Hello", "What is your PIN?", "4821", channel_type="mpim"),
    ],
)
def test_a_secret_is_masked_wherever_its_cue_is(scripted, payloads):
    said = " ".join(send(scripted(), payloads).messages())
    assert ("<" in said, "sunflower" in said, "4821" in said) == (True, False, False)


@pytest.mark.parametrize(
    ("first", "second"), [("My order number is", "4521"), ("It works", "thanks"), ("Hi", "VPN")]
)
def test_a_second_message_is_not_taken_for_an_answer(scripted, first, second):
    assert send(scripted(), slack(first, "-", second)[::2]).messages() == [first, second]


def test_a_quotation_is_not_kept(scripted):
    assert send(scripted(), slack("> I am allergic to nuts\nNote that")).messages() == ["Note that"]


def test_an_edit_is_masked_against_its_own_question(scripted):
    messages = slack(*ASKED, "Leeds")
    store = send(scripted(), messages[:4], [edit(messages[2], "sunflower", after=4)], messages[4:])
    assert store.messages()[-2:] == ["<PASSWORD>", "Leeds"]


def test_an_edit_does_not_use_up_the_latest_question(scripted):
    first, question, answer = slack("I am in Leds", "What is your password?", "sunflower")
    store = send(scripted(), [first, question], [edit(first, "Leeds", after=2)], [answer])
    assert store.messages()[-1] == "<PASSWORD>"


@pytest.mark.parametrize("more", [0, 60])
def test_an_edited_history_is_masked_against_what_precedes_it(scripted, more):
    whole = request(*ASKED, *["I see", "Good"] * more)
    store = send(scripted(), [whole], [request(*ASKED[:2], "sunflower", at=EARLIER + 30)])
    assert store.messages()[-1] == "<PASSWORD>"


def test_an_edited_history_keeps_its_harmless_numbers(scripted):
    turn = "I live at 3 Quay Street and my order is 4521"
    edited = request("Hi", "Hello", turn, "Noted", at=EARLIER + 30)
    assert send(scripted(), [request("Hi", "Hello", "I see", "Noted")], [edited]).messages()[-1] == turn


@pytest.mark.parametrize("apart", [30, 0])
def test_each_branch_of_a_history_has_its_own_question(scripted, apart):
    start = ["Hi", "Hello", "I need help"]
    branches = [[ASKED[1]], ["Which office?", "Leeds"], [ASKED[1], "sunflower"]]
    requests = [request(*start, *rest, at=EARLIER + n * apart) for n, rest in enumerate(branches)]
    said = send(scripted(), *([[one] for one in requests] if apart else [requests])).messages()
    assert "<PASSWORD>" in said
    assert ("sunflower" in said, "Leeds" in said) == (False, bool(apart))


@pytest.mark.parametrize("conversation_id", ["c", None])
def test_a_resent_history_does_not_restore_what_was_erased(scripted, conversation_id):
    old = ["fact name = Ann", "What is your password?"]
    new = ["sunflower", "Thanks", "fact pet + cat"]
    store = erase(send(scripted(), [request(*old, conversation_id=conversation_id)]))
    for count in (1, 3):
        send(store, [request(*old, *new[:count], at=hours_on(count), conversation_id=conversation_id)])
    assert store.messages() == ["<PASSWORD>", *new[1:]]


def test_nor_what_was_said_in_the_rest_of_the_call(scripted):
    turns = ["fact name = Ann", "Hello", "fact pet + newt", "Noted", "bye"]
    store = erase(send(scripted(), [request(*turns[:2])]))
    send(store, [request(*turns[:4], at=hours_on(0))], [request(*turns, at=hours_on(2))])
    assert store.messages() == ["bye"]


@pytest.mark.parametrize("together", [True, False])
def test_a_history_that_starts_anew_after_an_erasure_is_remembered(scripted, together):
    old = ["fact name = Ann", "Hello", "I see", "Good"]
    fresh = ["Order 4521 is late", ASKED[1], "sunflower"]
    requests = [request(*fresh[:1], at=hours_on(1)), request(*fresh, at=hours_on(1) + 9)]
    store = erase(send(scripted(), [request(*old)]))
    send(store, *([requests] if together else [[one] for one in requests]))
    send(store, [request(*old, "bye", at=hours_on(2))])
    assert store.messages() == [*fresh[:2], "<PASSWORD>", "bye"]


def test_so_is_one_whose_messages_have_times_of_their_own(scripted):
    store, fresh = erase(send(scripted(), [request(*ASKED)])), request("Hi", "Hello", "bye")
    for n, message in enumerate(fresh["messages"]):
        message["timestamp"] = hours_on(1) + n
    assert send(store, [fresh]).messages() == ["Hi", "Hello", "bye"]


def test_so_is_another_callers_history_under_that_id(scripted):
    store = erase(send(scripted(), [request("fact name = Ann", "Hello")]))
    assert len(send(store, [request("Hi", "Hello", "bye", user="crm-2", at=hours_on(1))]).messages()) == 3


def test_so_is_a_call_that_counts_from_the_start_again(scripted):
    store = erase(scripted().ingest(call("c", "C: fact name = Ann", "A: Hello", "C: bye")))
    at = datetime.fromtimestamp(hours_on(1), UTC).isoformat()
    store.ingest(call("c", "C: Order 4521 is late", f"A: {ASKED[1]}", "C: sunflower", at=at))
    assert store.messages() == ["Order 4521 is late", ASKED[1], "<PASSWORD>"]


def test_an_erased_text_message_stays_out_though_it_has_no_time_of_its_own(scripted):
    old, during, new = (
        {"MessageSid": f"SM{n}", "From": vendors.PHONE, "To": vendors.BUSINESS, "Body": f"fact pet + {pet}"}
        for n, pet in enumerate(["newt", "quokka", "cat"])
    )
    store = send(erase(send(scripted(), [old]), vendors.PHONE), [during])
    send(store, [old, during, new], now=datetime.now(UTC) + timedelta(hours=1))
    assert store.values(vendors.PHONE) == ["cat"]


def test_an_erasure_leaves_no_hash_of_a_text(scripted):
    store = erase(send(scripted(), [request(*ASKED)]))
    send(store, [request(*ASKED, at=hours_on(0))], [request(*ASKED, at=hours_on(2))])
    assert [key for key, _ in store.tables.scan(Topic.CONVERSATIONS) if "/seen/" in key] == []
