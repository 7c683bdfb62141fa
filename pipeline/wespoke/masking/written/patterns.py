"""Finds the secrets that are known by how they are written: IBANs, keys and the like."""

import re
from collections.abc import Container, Iterator

from wespoke.masking import kinds
from wespoke.masking.cues.access import HANDING
from wespoke.masking.cues.cue import Cue
from wespoke.masking.kinds import SECRETS
from wespoke.masking.presidio.recognizers import Recognizers
from wespoke.masking.text.number_words import MONTHS, STARTERS
from wespoke.masking.text.tokens import Found, Tokens, word_set

_IBAN_COUNTRIES = word_set("""
    ad ae al at az ba be bg bh br ch cr cy cz de dk do ee eg es fi fo fr gb ge gi gl gr gt hr hu ie il is it
    jo kw kz lb li lt lu lv mc md me mk mt mu nl no pk pl pt qa ro rs sa se si sk sm tn tr ua va xk
""")
_IBAN = re.compile(
    r"(?<![\da-z])[a-z]{2} ?\d\d[ .-]?(?:[a-z]{4}[ .-]?)?(?=[a-z]?\d)[\da-z]{2,30}"
    r"(?:[ .-](?=[a-z]{0,3}\d)[\da-z]{1,12}){0,8}(?![\da-z])"
)
_TEN_FIGURES = re.compile("(?:[^0-9]*+[0-9]){10}")
_SHIPPING = re.compile(r"track|parcel|order|ref|serial|invoice|claim|pedido|seguimiento")
SHORTEST_KEY = 14
_UNBROKEN = re.compile(rf"\s\S{{{SHORTEST_KEY}}}")
_LONG_WORD = re.compile(r"(?<![\w.+/-])[\w.+/-]{14,}={0,2}", re.ASCII)
_MIXED = re.compile(r"[a-zA-Z][-_]?\d|[a-z][A-Z]{2}|_(?:live|test)_|^A[KS]IA")
_LINK_SECRET = re.compile(
    r"[?&#](?:\w{0,12}(?:token|key|secret|sig|signature|auth|otp|code)|pwd)=([^\s&]{6,})"
)
_BASIC_AUTH = re.compile(r"authorization\W{1,4}basic ([\w+/]{8,}=*)")
_LINK_PASSWORD = re.compile(r"://[^\s:/@]{1,64}:([^\s/@]{1,128})@")
_PRIVATE_KEY = re.compile(r"-----begin [a-z ]{0,20}private key-----(?s:.*?)(?:-----end [a-z ]{0,32}-----|\Z)")
_NAME_AND_NUMBER = re.compile(r"[A-Za-z]+\d{0,3}[a-zA-Z]?|[A-Za-z]+[#$]+[\dA-Z]+")
_LETTER_CODE = re.compile(r"(?: is| was)?[ :=]{1,3}([A-Z]{4,10}(?:-[A-Z]{3,10}){0,8})(?![\w-])")
_BIC = re.compile(r"\b[A-Z]{4}([A-Z]{2})[A-Z\d]{2}(?:[A-Z\d]{3})?\b")
_STRONG_PASSWORD = re.compile(
    r"(?<![^\s\"'(:])(?=[^\s]{0,24}[a-z]{2})(?=[^\s]{0,24}\d)(?=[^\s]{0,24}(?:[!#$%&*^@]\w|\d[!#$*]|[a-z]!))"
    r"[A-Z][\w!#$%&*^@]{6,24}(?![^\s\"'),.?]|\.\w)"
)
_WEAK_PASSWORD = re.compile(
    r"(?<![^\s\"'(:=])(?!i[A-Z])(?=\S{0,24}[a-z]{2})"
    r"([A-Za-z][A-Za-z_]{3,24})(?:\d\d|\d[A-Za-z]{2}|(?<=[a-z_]{6})\d)[\w!#$%&*^@]{0,24}"
    r"(?![^\s\"'),.;?])"
)
_VERSIONED = word_set("windows office iphone ipad galaxy pixel android xbox playstation covid python")
_FEAST_DAY = re.compile(
    r"\b(?:christmas|xmas|boxing day|new year'?s|hallowe'?en|(?:st\.? )?valentine'?s|st\.? \w{3,9}'?s day"
    r"|bonfire night|guy fawkes|april fool'?s|(?:leap|independence|republic|may) day|nochebuena|navidad"
    r"|nochevieja)(?: (?:day|eve|night))?\b"
)


def find_feast_days(tokens: Tokens) -> Iterator[Found]:
    """A date of birth by its name, with its year: "Christmas Day 1950"."""
    for match in _FEAST_DAY.finditer(tokens.lower):
        words = tokens.within(*match.span())
        last = words[-1]
        for index in range(last + 1, last + 7):
            if (word := tokens.word(index)).isdigit() or word in STARTERS:
                last = index
            elif word not in ("of", "in", "and", "oh", "de", "del", "y"):
                break
        yield tokens.found(words[0], last, kinds.DATE_OF_BIRTH)


def find_bank_codes(tokens: Tokens) -> Iterator[Found]:
    """SWIFT codes, which may hold no digit. Other words look the same, so one must have been spoken of."""
    for match in _BIC.finditer(tokens.text):
        if match[1].lower() in _IBAN_COUNTRIES or match[1] in ("US", "IN", "CA", "AU", "MX", "SG", "HK"):
            yield Found(*match.span(), kinds.BANK_CODE)


def find_letter_codes(tokens: Tokens, cues: list[Cue]) -> Iterator[Found]:
    """One-time codes that are named and hold no digit: "recovery code QXKP-TRWM"."""
    for cue in cues:
        is_named = cue.kind == kinds.ONE_TIME_CODE and cue.names and not tokens.written(cue.last).isupper()
        if is_named and (match := _LETTER_CODE.match(tokens.text, tokens.end(cue.last))):
            yield Found(*match.span(1), kinds.ONE_TIME_CODE)


def find_strong_passwords(tokens: Tokens) -> Iterator[Found]:
    """What is written like nothing but a password: Tiger$2020, Passw0rd!."""
    for match in _STRONG_PASSWORD.finditer(tokens.text):
        value = match[0].rstrip("!")
        # "Thanks for the Pixel8!" and "Order#4471" are none.
        if not _NAME_AND_NUMBER.fullmatch(value):
            yield Found(*match.span(), kinds.PASSWORD)


def find_weak_passwords(
    tokens: Tokens, cues: list[Cue], taken: Container[int], *, wary: bool
) -> Iterator[Found]:
    """A word run into figures, unless a cue calls it something else: Bluebell22, hunter2, but not Pixel8.

    Unless `wary`, it must also be offered to something: "it rejects Bluebell22".
    """
    named = {cue.last + step for cue in cues if cue.kind not in SECRETS for step in (0, 1, 2)}
    for match in _WEAK_PASSWORD.finditer(tokens.text):
        first = tokens.within(*match.span())[0]
        if match[1].lower() in MONTHS or first in named or first in taken:
            continue
        before = "" if tokens.opens_clause(first) else tokens.word(first - 1)
        is_offered = before in HANDING or (before == "with" and tokens.word(first - 2) == "in")
        if wary or (is_offered and match[1].lower() not in _VERSIONED):
            yield Found(*match.span(), kinds.PASSWORD)


def find_ibans(tokens: Tokens, recognizers: Recognizers, expected: bool) -> Iterator[Found]:
    """Also those with a wrong check digit, unless they are given as a tracking number or the like.

    When one is `expected`, its first groups are enough.
    """
    if not (expected or _TEN_FIGURES.match(tokens.text)):
        return
    for match in _IBAN.finditer(tokens.lower):
        value = re.sub(r"[ .-]", "", match[0])
        is_word = (
            match[0][2] == " " and not tokens.text[match.start()].isupper() and value[:2] not in ("gb", "nl")
        )
        is_short = len(value) < 15 or sum(map(str.isdigit, value)) < 10
        if value[:2] not in _IBAN_COUNTRIES or is_word or (is_short and not expected):
            continue
        doubtful = _SHIPPING.search(tokens.lower, max(0, match.start() - 24), match.start())
        if not doubtful or recognizers.identify(value, (kinds.IBAN,)):
            yield Found(*match.span(), kinds.IBAN)


def find_keys(tokens: Tokens, recognizers: Recognizers) -> Iterator[Found]:
    text = tokens.text
    if "=" in text:
        yield from (Found(*match.span(1), kinds.API_KEY) for match in _LINK_SECRET.finditer(tokens.lower))
    if "Basic " in text:
        yield from (Found(*match.span(1), kinds.PASSWORD) for match in _BASIC_AUTH.finditer(tokens.lower))
    if "://" in text:
        yield from (Found(*match.span(1), kinds.PASSWORD) for match in _LINK_PASSWORD.finditer(text))
    if "-----" in text:
        yield from (Found(*match.span(), kinds.API_KEY) for match in _PRIVATE_KEY.finditer(tokens.lower))
    if not _UNBROKEN.search(f" {text}"):
        return
    for match in _LONG_WORD.finditer(text):
        word = match[0].rstrip(".")
        is_link = word.startswith(("/", "www.")) or ".com" in word
        if not is_link and _MIXED.search(word) and any(recognizers.search(word[:256], kinds.API_KEY)):
            yield Found(match.start(), match.start() + len(word), kinds.API_KEY)
