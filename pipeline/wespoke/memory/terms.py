"""The words of a value that tell it from other values."""

import re
import threading
from functools import lru_cache

from Stemmer import Stemmer

from wespoke.memory.references import split_reference

_WORD = re.compile(r"[^\W_]+")
_CLITIC = re.compile(r"['’](?:s|ll|m|ve|d|re)\b")
_EMPTY_WORDS = frozenset(
    _WORD.findall(
        """a about again all already also am an and any anything are as at be been both by for from has have
        her here him his i if in into is it its just me mine my now of off on once one ones or our out
        over please round she so some soon that the their theirs them then there these they this those
        through to too up us was we were when will with you your yours"""
    )
)
_SAME = {
    "call": "calls called calling phone phoned phoning ring ringing rang rung telephone callback",
    "text": "texts texted texting sms",
    "email": "emails emailed emailing",
    "post": "posted posting mail mailed mailing letter letters postal",
    "technician": "engineer engineers tech installer fitter repairman plumber electrician mechanic crew",
    "refund": "refunds refunded money reimburse reimbursed reimbursement repay",
    "photo": "photos photograph photographs picture pictures pic pics image images",
    "resume": "cv",
    "document": "documents docs doc paperwork papers",
    "parcel": "package shipment delivery",
    "cheque": "cheques",
    "quote": "quotation estimate",
    "marketing": "promotions promotional promo promos offers advertising ads spam",
    "mother": "mum mom mam",
    "father": "dad",
    "child": "children kid kids",
    "dog": "puppy",
    "cat": "kitten",
    "send": "sent",
    "pay": "paid",
    "come": "came",
    "get": "got",
}
_CANONICAL = {word: name for name, words in _SAME.items() for word in words.split()}
_LIGHT_WORDS = """across ahead another arrange arrive back book bring check chase come contact copy dig do
    done drop finish follow forward get give go issue know land let look make new organise pop process
    provide put raise receive replacement request return see send ship show somebody someone sort submit
    take team thing touch turn update upload use want way"""

_stemmer = Stemmer("english", 0)
_stemming = threading.Lock()


def _words(text: str) -> list[str]:
    words = _WORD.findall(_CLITIC.sub("", text.casefold().replace("e-mail", "email")))
    return [word for word in words if word not in _EMPTY_WORDS]


def _stemmed(words: list[str]) -> tuple[str, ...]:
    with _stemming:
        return tuple(_stemmer.stemWords(words))


@lru_cache(8192)
def stems(text: str) -> tuple[str, ...]:
    """Stems in order, less the words that say nothing."""
    return _stemmed(_words(text))


@lru_cache(8192)
def all_terms(text: str) -> frozenset[str]:
    """The stems, with common synonyms made one."""
    return frozenset(_stemmed([_CANONICAL.get(word, word) for word in _words(text)]))


@lru_cache(8192)
def terms(value: str) -> frozenset[str]:
    """Less an open item's reference: a callback about an order is not done when that order arrives."""
    return all_terms(split_reference(value).task)


@lru_cache(8192)
def subject(text: str) -> frozenset[str]:
    """The terms that say what a value is about: "send over the contract" is about the contract."""
    return terms(text) - terms(_LIGHT_WORDS)


@lru_cache(8192)
def telling(text: str) -> frozenset[str]:
    """The stems that would give a value away, so not "phone" or "new"."""
    return frozenset(stems(text)).difference(stems(f"{_LIGHT_WORDS} call phone text email post mail"))


CHANNELS = terms("call text email post")
