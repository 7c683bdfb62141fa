"""The console in headless Chromium, against a real server."""

import csv
import json
import re

import pytest
from playwright.sync_api import expect

from tests.console.steps import answer, card, days_ago, go, listed, press, sign_in
from tests.support.calls import call

MAREN = {"external_id": "crm-1", "phone": "+14155550132"}
CALLS = [
    call(
        "first",
        "C: fact name = Maren Holloway",
        "C: fact address = Alder Street",
        "A: What is the long card number?",
        "C: 4111 1111 1111 1111",
        "C: preference seat = aisle",
        who=MAREN,
        at=days_ago(180),
    ),
    call(
        "second",
        "C: fact address = Juniper Avenue",
        "A: open_item refund + the second charge",
        who=MAREN,
        at=days_ago(2),
    ),
    call("other", "C: fact name = José Almeida", who={"email": "jose@example.com"}, at=days_ago(1)),
]
HTML = '<img src=x onerror="alert(1)"><b>bold</b><script>alert(2)</script>'


def test_signing_in_and_out(page, serve):
    served = serve(*CALLS)
    page.goto(served.url)
    for wrong in (served.token[:-1], "“not a key”"):
        page.get_by_label("API key").fill(wrong)
        press(page, "Sign in")
        expect(page.get_by_role("alert")).to_contain_text("not valid")

    sign_in(page, served, f" {served.token} ")
    page.reload()
    expect(listed(page)).to_have_text(["José Almeida", "Maren Holloway"])
    assert served.token not in page.url + page.evaluate("JSON.stringify(localStorage) + document.cookie")

    press(page, "Sign out")
    expect(page.get_by_label("API key")).to_have_value("")
    assert page.evaluate("sessionStorage.length") == 0


def test_a_revoked_key_is_signed_out(page, serve):
    served = serve(*CALLS)
    token = served.key(role="supervisor")
    sign_in(page, served, token)
    expect(listed(page)).to_have_count(2)
    served.ok("DELETE", f"/v1/keys/{token.split('_')[1]}")
    page.get_by_role("link", name="Patterns").click()
    expect(page.get_by_role("alert")).to_contain_text("no longer works")


def test_finding_a_caller_by_keyboard(page, serve):
    crowd = [call(f"c{n}", "C: hello", who=f"bulk-{n:02d}", at=days_ago(3 + n)) for n in range(30)]
    sign_in(page, serve(*CALLS, *crowd))
    expect(page.get_by_text("32 callers")).to_be_visible()
    expect(listed(page)).to_have_count(25)
    press(page, "Older")
    expect(listed(page)).to_have_text([f"bulk-{n}" for n in range(23, 30)])

    for typed, found in [("jose", ["José Almeida"]), ("zebra", []), ("(415) 555-0132", ["Maren Holloway"])]:
        page.get_by_role("main").focus()
        page.keyboard.press("/")
        page.keyboard.type(typed)
        expect(listed(page)).to_have_text(found)
        expect(page.get_by_text("No caller matches")).to_have_count(0 if found else 1)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Maren Holloway")
    assert "0132" not in page.url

    page.go_back()
    expect(listed(page)).to_have_text(["Maren Holloway"])


def test_a_callers_page_shows_decay_history_evidence_and_context(page, serve):
    served = serve(*CALLS)
    sign_in(page, served)
    go(page, "Maren Holloway")
    (preference,) = served.ok("POST", "/v1/profiles/find", {"customer": "crm-1"})["preferences"]
    assert preference["confidence"] == 0.45
    expect(card(page, "Preferences").get_by_role("img", name="90% when last said, 45% now")).to_be_visible()
    expect(card(page, "Facts").get_by_label("Earlier values")).to_contain_text("Alder Street")
    expect(card(page, "Conversations").get_by_role("button")).to_have_count(2)

    block = served.ok("POST", "/v1/context", {"customer": "crm-1", "agent_id": "support"})["block"]
    assert card(page, "What the agent is told").locator("pre").text_content() == block

    press(page, "Evidence for aisle")
    evidence = page.get_by_role("dialog")
    expect(evidence.locator("mark")).to_have_text("preference seat = aisle")
    expect(evidence).to_contain_text("<CARD>")
    expect(evidence).not_to_contain_text("4111")
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Evidence for aisle")).to_be_focused()

    served.client().save("crm-1", "Keeps bees")
    page.reload()
    expect(card(page, "Facts")).to_contain_text("Noted by an agent")


def test_editing(page, serve):
    served = serve(*CALLS)
    sign_in(page, served)
    go(page, "Maren Holloway")

    press(page, "Edit Juniper Avenue")
    answer(page, "Save", Value="Quay Street")
    expect(card(page, "What the agent is told")).to_contain_text("Quay Street")
    expect(card(page, "Facts").get_by_label("Earlier values")).to_contain_text("Juniper Avenue")
    expect(card(page, "Facts")).to_be_focused()

    press(page, "Add preference")
    page.get_by_label("About").fill("?!")
    page.get_by_label("Value", exact=True).fill("video tutorials")
    page.get_by_label("The caller").select_option("dislike")
    press(page.get_by_role("dialog"), "Add")
    expect(page.get_by_role("alert")).to_contain_text("letters, digits")
    answer(page, "Add", About="General")
    expect(card(page, "Preferences")).to_contain_text("video tutorialsDislikes")

    press(page, "Close the second charge")
    expect(card(page, "Open items")).to_contain_text("Nothing is open")
    press(page, "Delete aisle")
    answer(page, "Delete")
    expect(card(page, "Preferences")).not_to_contain_text("aisle")

    press(page, "Edit the summary and topics")
    answer(page, "Save", Topics="moving, refunds")
    expect(card(page, "Summary").get_by_role("listitem")).to_have_text(["Moving", "Refunds"])
    assert not served.store.profile("crm-1").summary_edited
    press(page, "Edit the summary and topics")
    answer(page, "Save", Summary="A patient customer.")
    expect(card(page, "Summary")).to_contain_text("A patient customer.")

    profile = served.store.profile("crm-1")
    assert (profile.summary, profile.topics) == ("A patient customer.", ("moving", "refunds"))
    assert served.store.values("crm-1") == ["Maren Holloway", "Quay Street", "video tutorials"]


def test_an_edit_sends_only_what_was_changed(page, serve):
    visit = "send a plumber to Alder Street"
    served = serve(
        call("c", "C: fact address = Alder Street", f"A: open_item visit + {visit}", at=days_ago(1))
    )
    sign_in(page, served, served.key(role="supervisor", hidden_fields=["address"]))
    go(page, "crm-1")
    press(page, "Edit send a plumber to …")
    answer(page, "Save", Due="2099-01-05")
    expect(card(page, "What the agent is told")).to_contain_text("due 2099-01-05")
    (item,) = served.store.profile("crm-1").open_items
    assert item.value == visit

    press(page, "Edit send a plumber to …")
    page.get_by_label("Due").fill("")
    press(page.get_by_role("dialog"), "Save")
    expect(page.get_by_role("dialog").locator("input:invalid")).to_have_count(1)
    answer(page, "Save", Due="2099-01-05")
    assert served.store.profile("crm-1").open_items[0].id == item.id


def test_the_page_follows_a_caller_through_a_merge_and_a_split(page, serve):
    sign_in(page, serve(*CALLS))
    go(page, "José Almeida")
    handles = page.get_by_label("Handles").locator("bdi")
    press(page, "Link a handle")
    answer(page, "Link", External="crm-1")
    expect(handles).to_have_text(["crm-1", "+14155550132", "jose@example.com"])
    press(page, "Unlink jose@example.com")
    answer(page, "Unlink")
    expect(handles).to_have_text(["crm-1", "+14155550132"])
    expect(page.get_by_role("heading", level=1)).to_have_text("Maren Holloway")


def test_erasing(page, serve):
    served = serve(*CALLS)
    sign_in(page, served)
    go(page, "Maren Holloway")
    address = page.url

    press(page, "Erase")
    page.get_by_label("to confirm").fill("yes")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Erase for good")).to_be_disabled()
    press(page, "Cancel")
    assert served.store.view().known("crm-1")

    press(page, "Erase")
    answer(page, "Erase for good", confirm="erase")
    expect(listed(page)).to_have_text(["José Almeida"])
    page.goto(address)
    expect(page.get_by_text("Nothing is remembered about this caller")).to_be_visible()
    assert not re.search(rb"holloway|4155550132", served.store.disk().lower())


def test_a_callers_words_stay_text(page, serve):
    hostile = {"agent_id": HTML[:30], "channel": "<i>chat</i>", "speaker": HTML, "at": days_ago(1)}
    kinds = ("fact name", "preference general", "open_item promise", "entity order")
    turns = [f"C: {kind} = {HTML}" for kind in kinds] + ['C: fact pet = =HYPERLINK("x")']
    served = serve(
        call("<u>one</u>", *turns, who="<b>crm</b>", **hostile),
        call("team", f"C: resource runbook = {HTML}", who=None, visibility="shared"),
    )

    def shown_as_text(place, text=HTML):
        expect(place).to_contain_text(text)
        expect(page.locator("body :is(img[src=x], b, i, u, script)")).to_have_count(0)

    sign_in(page, served)
    shown_as_text(page.get_by_role("table"))
    go(page, HTML)
    for title in ("Facts", "Preferences", "Open items", "Entities", "Conversations"):
        shown_as_text(card(page, title))
    for opener in ("Evidence for", "Delete <", "Erase"):
        page.get_by_role("button", name=opener).first.click()
        shown_as_text(page.get_by_role("dialog"))
        page.keyboard.press("Escape")

    with page.expect_download() as saved:
        press(page, "Export as CSV")
    with saved.value.path().open(encoding="utf-8-sig", newline="") as file:
        assert {HTML, '\'=HYPERLINK("x")'} <= {row["value"] for row in csv.DictReader(file)}
    with page.expect_download() as saved:
        press(page, "Export as JSON")
    assert json.loads(saved.value.path().read_text())["results"][0]["profile"]["facts"][0]["value"] == HTML

    go(page, "Patterns")
    shown_as_text(card(page, "Shared memory"))
    go(page, "Settings")
    shown_as_text(card(page, "Agents"), HTML[:30])
    go(page, "Try it")
    page.get_by_label("Conversation", exact=True).fill(HTML)
    shown_as_text(card(page, "As it is stored"))
    with pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = 'The browser itself refuses.'")


def test_a_key_gets_only_the_controls_that_it_may_use(page, serve):
    served = serve(*CALLS)
    sign_in(page, served, served.key(role="reader"))
    expect(page.get_by_label("Sections").get_by_role("link")).to_have_text(["Callers", "Patterns", "Try it"])
    go(page, "Maren Holloway")
    expect(card(page, "What the agent is told")).to_contain_text("Juniper Avenue")
    changing = re.compile("Add|Edit|Delete|Close|Erase|Export|[Ll]ink")
    expect(page.get_by_role("button", name=changing)).to_have_count(0)
    page.goto(f"{served.url}/#/settings")
    expect(page.get_by_text("This key cannot open Settings")).to_be_visible()


def test_settings_take_effect_and_clearing_empties_the_list(page, serve):
    served = serve(*CALLS)
    sign_in(page, served)
    go(page, "Settings")
    page.get_by_role("switch", name="Preferences").uncheck()
    page.get_by_label("Threshold").fill("0.8")
    press(page, "Save changes")
    expect(page.get_by_role("link", name="support")).to_contain_text("Custom")
    changed = {"context": {"preferences": False}, "similar_threshold": 0.8}
    assert served.store.store.agents.overrides("default") == {"support": changed}

    page.get_by_role("switch", name="Remember and recall").uncheck()
    press(page, "Save changes")
    expect(page.get_by_role("link", name="support")).to_contain_text("Off")
    assert served.ok("POST", "/v1/context", {"customer": "crm-1", "agent_id": "support"})["block"] == ""

    press(page, "Clear all")
    answer(page, "Clear for good", confirm="clear all")
    go(page, "Callers")
    expect(page.get_by_text("No callers yet")).to_be_visible()


def test_patterns_and_shared_memory(page, serve):
    down = "C: my internet is down and there is no connection"
    served = serve(*(call(f"c{n}", down, who=f"crm-{n}", at=days_ago(0.1)) for n in range(6)))
    sign_in(page, served)
    go(page, "Patterns")
    expect(card(page, "Rising issues").get_by_role("img", name="Callers each day: 0, 6")).to_be_visible()
    page.get_by_label("Period").select_option("1")
    expect(card(page, "Rising issues")).to_contain_text("Nothing is rising")
    press(page, "Add resource")
    answer(page, "Add", Name="Outage runbook", Where="the ops wiki")
    expect(card(page, "Shared memory")).to_contain_text("Outage runbookthe ops wiki")


def test_the_pipeline_is_drawn_and_a_failure_can_be_retried(page, serve):
    sign_in(page, serve(monitoring={"interval_seconds": 0.1}))
    page.route("**/v1/dead-letters*", lambda route: route.abort())
    go(page, "Pipeline")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.unroute("**/v1/dead-letters*")
    press(page, "Try again")
    expect(card(page, "Dead letters")).to_contain_text("There are none")
    expect(page.get_by_text("The pipeline is healthy")).to_be_visible()
    expect(card(page, "Providers")).to_contain_text("StorageUp")
    expect(card(page, "Throughput").get_by_role("img")).to_be_visible()


def test_a_pasted_conversation_is_masked_and_remembered(page, serve):
    sign_in(page, serve(scripted=False))
    go(page, "Try it")
    pasted = "[10:02] AGENT (Sam): Who is calling?\r\n\r\n**Customer:** My name is Priya Raman.\r\nPIN: 4821"
    page.get_by_label("Conversation", exact=True).fill(pasted)
    turns = card(page, "As it is stored").get_by_role("paragraph")
    expect(turns).to_contain_text(["Who is calling?", "My name is Priya Raman.", "PIN: <PIN>"])
    expect(card(page, "Facts")).to_contain_text("Priya Raman")


def test_no_page_is_wider_than_a_phone(page, serve):
    page.set_viewport_size({"width": 340, "height": 640})
    long_winded = call("long", f"C: fact name = {'Wolfeschlegel' * 9}", who="x" * 120, agent_id="a" * 90)
    sign_in(page, serve(*CALLS, long_winded))
    for link in ("Patterns", "Pipeline", "Settings", "Try it", "Callers", "Wolfeschlegel" * 9):
        go(page, link)
        expect(page.locator("[aria-busy]")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, link
