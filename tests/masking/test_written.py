"""Secrets as machines write them: in markup, escapes, field names, commands and lists of words."""

import pytest

from tests.masking.talking import talk
from wespoke.masking.state import MaskState

CARDS = ("4539 1488 0343 6467", "3782 822463 10005")
SEED = "legal winner thank year wave sausage worth useful about one you yellow"


def as_tool(masker, text):
    return masker.mask(MaskState(), "tool", text)[0].text


@pytest.mark.parametrize("lead", ["", "My card is ", "GET /pay?card="])
@pytest.mark.parametrize(
    "between",
    [
        *("&nbsp;", "&#160;", "&#xA0;", "&amp;nbsp;", "&ndash;", "&nbsp; &nbsp;"),
        *("<br>", "<BR />\n", "</b> <b>", "</td><td>", "</p><p>", '</span><span style="width:20px">'),
        *("%20", "%2520", "%C2%A0", "%2D", "%0D%0A", "+", "=C2=A0", "&nbsp", "<o:p></o:p>", "<span hidden>"),
        *(r"\n", r"\r\n", r"\t", r"\\n", r"\u00a0", r"\xa0", r"\u003cbr\u003e", "&lt;br&gt;"),
        *("** **", "_ _", "` `", "~~ ~~"),
    ],
)
def test_a_card_is_hidden_whatever_parts_its_groups(masker, lead, between):
    for card in CARDS:
        text = lead + card.replace(" ", between)
        masked = as_tool(masker, text)
        assert masked.startswith(f"{lead}<")
        assert not any(group in masked for group in card.split())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<b>4111</b> <b>1111</b> <b>1111</b> <b>1111</b>", "<b><CARD></b>"),
        ("<b>PIN:</b> 4821", "<b>PIN:</b> <PIN>"),
        ("<b>Password</b>: <i>sunflower</i>", "<b>Password</b>: <i><PASSWORD></i>"),
        ("<b>Password:</b><br>sunflower", "<b>Password:</b><br><PASSWORD>"),
        ("**Password:** sunflower", "**Password:** <PASSWORD>"),
        ("<td>CVV</td><td>912</td>", "<td>CVV</td><td><CVV></td>"),
        ("Rene\u0301&#8217;s PIN&nbsp;is&nbsp;4821.", "Rene\u0301&#8217;s PIN&nbsp;is&nbsp;<PIN>."),
        ("GET /u?to=sam.reed%40example.com&page=2", "GET /u?to=<EMAIL>&page=2"),
        ("sam&#64;example.com", "<EMAIL>"),
        (r'{"body":"{\"password\":\"sunflower\"}"}', r'{"body":"{\"password\":\"<PASSWORD>\"}"}'),
        (r'{"note":"hello\npin 4821"}', r'{"note":"hello\npin <PIN>"}'),
    ],
)
def test_markup_does_not_part_a_value_from_its_cue(masker, text, expected):
    assert talk(masker, text) == [as_tool(masker, text)] == [expected]


def test_a_question_in_markup_stays_open(masker):
    assert talk(masker, "A: <p>Your&nbsp;<b>PIN</b>?</p>", "<p>4821</p>")[1] == "<p><PIN></p>"


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ('<a href="mailto:sam@example.com">write</a>', "sam"),
        ('<span title="4539148803436467">card</span>', "4539"),
        ("Sam <a.reed@example.com>", "reed"),
        ("<newPassword>sunflower</newPassword>", "sunflower"),
        ('<a href="/pay?card=4539%201488%200343%206467">pay</a>', "1488"),
        ("GET /s?q=my+password+is+sunflower", "sunflower"),
        ("<pin>4821</pin>", "4821"),
        ("my password is <sunflower>", "sunflower"),
        ("password=let%20me%20in2", "let"),
        ("https://bob:p%40ss%2Fword@localhost/", "word"),
        ("write to sam+shop@example.com", "sam"),
        (r"my password is Xy7\nthe", "the"),
    ],
)
def test_what_only_looks_like_markup_or_lies_in_it_is_still_searched(masker, text, secret):
    assert secret not in talk(masker, text)[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"userPin":"4821"}', '{"userPin":"<PIN>"}'),
        ('{"newPassword":"sunflower"}', '{"newPassword":"<PASSWORD>"}'),
        ("{'CardCVV': 912, 'itemCount': 300}", "{'CardCVV': <CVV>, 'itemCount': 300}"),
        ('{"userPINCode" : 4821}', '{"userPINCode" : <PIN>}'),
        ('{"mothersMaidenName":"Nowak"}', '{"mothersMaidenName":"<SECURITY_ANSWER>"}'),
        ("POST oldPassword=sunflower", "POST oldPassword=<PASSWORD>"),
        ("{'newPassword': 'sunflower'}", "{'newPassword': '<PASSWORD>'}"),
        ('{"passwordConfirmation":"sunflower"}', '{"passwordConfirmation":"<PASSWORD>"}'),
        ("<userPin>4821</userPin>", "<userPin><PIN></userPin>"),
    ],
)
def test_a_field_name_in_camel_case_is_a_cue(masker, text, expected):
    assert as_tool(masker, text) == expected


@pytest.mark.parametrize(
    "command",
    [
        "curl -u bob:{} https://x",
        "curl -s https://x --user 'bob:{}' -o out",
        "curl -X POST \\\n  -su bob:{} https://x",
        "curl --proxy-user=bob:{} https://x",
        "mysql -u root -p{}",
        "/usr/bin/mysqldump -h db -P3306 -p'{}' shop",
        "sshpass -p {} ssh -p 22 host",
        "docker login -u bob -p {} registry",
        "redis-cli -h db -a {} ping",
        'sqlcmd -S db -U sa -P "{}"',
        "tool --password {}",
        "export PGPASSWORD={}",
    ],
)
@pytest.mark.parametrize("password", ["S3cret99", "sunflower"])
def test_a_password_in_a_command_is_hidden(masker, command, password):
    text = command.format(password)
    assert talk(masker, text) == [as_tool(masker, text)] == [command.format("<PASSWORD>")]


@pytest.mark.parametrize(
    "phrase",
    [
        SEED,
        f"{SEED} {SEED}",
        SEED.title().replace(" ", ", "),
        SEED.replace(" ", "\n"),
        SEED.replace(" year ", " year um "),
        " ".join(f"{place}. {word}" for place, word in enumerate(SEED.split(), 1))[3:],
    ],
)
def test_a_seed_phrase_is_hidden_whole(masker, phrase):
    for lead in ("My seed phrase is ", "Recovery phrase: ", "mnemonic: ", "my 12 words are "):
        assert talk(masker, f"{lead}{phrase}. Can you help?") == [f"{lead}<PASSWORD>. Can you help?"]
    assert talk(masker, "A: What is your recovery phrase?", phrase)[1] == "<PASSWORD>"


def test_a_seed_phrase_is_hidden_over_two_turns(masker):
    lines = ("my seed phrase is legal winner thank year wave sausage", "worth useful about one you yellow")
    assert talk(masker, *lines) == ["my seed phrase is <PASSWORD>", "<PASSWORD>"]


@pytest.mark.parametrize(
    "text",
    [
        "<p>Order <b>44719022</b> cost &pound;1200 &amp; is 50% off</p>",
        "**Order number:** 44719022",
        '{"orderId":4471902215,"totalAmount":1200,"createdAt":"2027-01-02"}',
        "mkdir -p backups && docker run --name mongo -p 80:80 mongo",
        "mysql -u root -p shop && mkdir -pv backups",
        "My password is locked. Okay passed fire station what now?",
        "I lost my wallet. Inside: cash, driving licence, library card, bus pass, gym card, photos, keys",
        "To reset your **password**:\n1. Open the app",
        "Reset password -\nUrgent",
        "I lost my seed phrase when moving house last year and cannot open the wallet, what can I do?",
        "Never share your recovery phrase with anyone, including support staff, friends or family members.",
    ],
)
def test_harmless_markup_commands_and_talk_stay_readable(masker, text):
    assert talk(masker, text) == [text]


@pytest.mark.parametrize(
    "text", ['{"password2":"tulip"}', "new_password1=tulip", '{"newPassword2": "tulip"}']
)
def test_a_numbered_password_field_is_a_cue(masker, text):
    assert "tulip" not in as_tool(masker, text)
