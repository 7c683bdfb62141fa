"""Spells a stretch of chat or speech out as plain words."""

import re

from wespoke.extraction.episode import english as en
from wespoke.extraction.episode.english import Clause

MAX_WORDS = 26
MAX_WORD_LENGTH = 40

_URL = r"(?:<LINK>|<URL>|https?://\S+|www\.\S+)"
_LINK_AS_MEANS = re.compile(
    rf"\b(?:(?:at|on|via|using|through|with|from) (?:this|the|the following) link|here|at|via)\b"
    rf"[\s:,]*{_URL}.*",
    re.I,
)
_LINK_AS_OBJECT = re.compile(rf"\b(to|by|with|from|on|see|visit|use|try|check|follow)[\s:]+{_URL}.*", re.I)
_LINK = re.compile(rf"{_URL}.*")
_ASIDE = re.compile(r"\[[^\]]*\]|\([^)]*\)|[\^~*][A-Z]\w*\s*$|\b\d/\d\W*$|^\W*\d/\d\b")
_WORD = re.compile(r"<[A-Z_]+>|[@$£€]?\w(?:[\w/+-]|'(?=\w)|[.:,](?=\d)|\.(?=[a-z]{2,3}\b))*%?|[,&:>]")
_HANDLE = re.compile(r"@\w+|Ask[A-Z]\w+|\w{2,}(?:Helps?|Support|Cares?|Assist)|[a-z]{2,}(?:support|cares)")

_FILLERS = en.words("um umm ummm uh uhh uhhh er erm ah eh hmm hm mm mmm lol haha smh omg wtf btw ugh")
_OPENERS = en.words(
    "hi hiya hello hey dear yeah yes yep yup ok okay alright oh so well and "
    "but also then , : kindly please sorry "
    "thanks great sure excellent perfect brilliant lovely wow now anyway basically actually honestly "
    "unfortunately however just understood done absolutely certainly apologies guys awesome cool sadly"
)
_OPENING_PHRASES = re.compile(
    r"(?:good (?:morning|afternoon|evening|day)|morning \w+ ,|thank you(?: so much| very much)?"
    r"(?! (?:for|so|very)\b)"
    r"|what (?:i|we) (?:will|can) do is|one (?:more )?thing(?= (?:please|i|,))"
    r"|that is it(?= you )|there it is"
    r"|of course|all right|got it|rest assured(?: that)?|as (?:stated|mentioned)"
    r"|(?:i am|we are) afraid(?: that)?(?! of\b)"
    r"|no (?:problem|worries)|you know|i mean|the thing is|by the way|in that case|looks like|it looks like"
    r"|i am (?:so |very |really )?sorry(?! (?:to|for|about|that|you|this|we)\b)"
    r"|i am (?:just )?(?:calling|ringing|writing|phoning) (?:because|as)|i (?:can )?see(?: that)?(?= [^,])"
    r"|(?:no|nope|right|there|team|morning) (?:,|(?=i |we |my |so |it )))(?: |$)"
)
_COURTEOUS = en.words("to for about that you this we if")
_CLOSERS = en.words("please thanks mate guys sir madam though below asap ok okay , :")
_DANGLING = en.CONJUNCTIONS | en.words("a an the my our your their of i we at with from via to")
_JOINTS = en.words(", and but so because as which although while since")

_SHORT_FORMS = en.words(
    "im=i_am ive=i_have weve=we_have youve=you_have theyve=they_have youre=you_are theyre=they_are "
    "youll=you_will theyll=they_will itll=it_will youd=you_would wed=we_would theyd=they_would cant=cannot "
    "wont=will_not dont=do_not doesnt=does_not didnt=did_not isnt=is_not arent=are_not wasnt=was_not "
    "werent=were_not hasnt=has_not havent=have_not hadnt=had_not couldnt=could_not wouldnt=would_not "
    "shouldnt=should_not aint=is_not theres=there_is thats=that_is whats=what_is wheres=where_is "
    "whens=when_is hows=how_is whos=who_is heres=here_is hes=he_is shes=she_is yall=you u=you ur=your "
    "pls=please plz=please wanna=want_to gonna=going_to gotta=have_to cuz=because coz=because cos=because "
    "bc=because amp=and &=and wk=week hrs=hours hr=hour mins=minutes acct=account "
    "thx=thanks til=until gt=> wouldve=would_have shouldve=should_have w=with wks=weeks "
)
_SPELLED_OUT = {short: long.split("_") for short, long in (form.split("=") for form in _SHORT_FORMS)}
_NEED_APOSTROPHE = {
    "i'll": ["i", "will"],
    "i'd": ["i", "would"],
    "we'll": ["we", "will"],
    "we're": ["we", "are"],
    "it's": ["it", "is"],
    "let's": ["let", "us"],
    "he'll": ["he", "will"],
    "she'll": ["she", "will"],
}
_WITHOUT_APOSTROPHE = {short.replace("'", ""): long for short, long in _NEED_APOSTROPHE.items()}
_ALREADY_PLAIN = en.KNOWN - en.SUBJECTS - {*_WITHOUT_APOSTROPHE, "your", "been", "got", "gone"}
"""Most words are among these, which no rule changes."""
_ACRONYMS = en.words("US IT")
_HANDLE_WITHOUT_ITS_SIGN = re.compile(r"[A-Z]\w+")
_RUN_TOGETHER = re.compile(r"(?:[A-Z][a-z]{2,}){2,}")
_AFTER_IS = en.words("not still been got gone just due broken working coming going showing down in on")
_INITIALS = re.compile(r"(?!TV|PC|ID|UK|US|EU|DM|OS|AM|PM|[GMT]B|HD)[A-Z]{2}")
_AFTER_A_HANDLE = en.DETERMINERS | en.QUESTION_WORDS | en.words("need get if so")
_COMMON_NOUN = re.compile(
    r"[A-Z][a-z]+(?:-[a-z]+|tions?|ments?|ing|ed|ly|ers|ices?|ts)"
    r"|Best|Money|Internet|Flight|Train|App|Account|Card|Package|Parcel|Item"
    r"|Product|Delivery|Battery|Customer|One|Two"
)


def spell_out(text: str) -> Clause:
    """Plain words, without handles, links, fillers, greetings or stammers. Empty if too little is left."""
    if "<" in text or "/" in text or "www" in text:
        text = _LINK_AS_MEANS.sub("through a link", text)
        text = _LINK.sub("", _LINK_AS_OBJECT.sub(r"\1 a link", text))
    text = _ASIDE.sub("", text.lower() if text.isupper() and "<" not in text else text).replace("’", "'")
    clause = _without_opening(_plain_words(_WORD.findall(text)[: 3 * MAX_WORDS]))
    if clause[-3:] == ["i", "am", "afraid"]:
        del clause[-3:]
    if len(clause) > MAX_WORDS:
        joints = [at for at in range(6, MAX_WORDS + 1) if clause[at] in _JOINTS]
        if not joints:
            return [*clause[:MAX_WORDS], "…"]
        clause = clause[: joints[-1]]
    while clause and (clause[-1] in _CLOSERS or clause[-1] in _DANGLING or _ends_in_a_name(clause)):
        clause.pop()
    return clause if len(clause) > 1 else []


def _ends_in_a_name(clause: Clause) -> bool:
    """Someone is addressed, as in "it has shipped, Dave", or the agent signs with initials."""
    if len(clause) < 4 or not clause[-1].isalpha() or not clause[-1][0].isupper():
        return False
    before = clause[-2]
    if _INITIALS.fullmatch(clause[-1]) and (before in en.PARTICIPLES or before.isdigit()):
        return True
    if before == ",":
        return clause[-3].islower()
    return before in ("you", "us", "this", "that", "it", "today", "now", "further", "here", "there", "done")


def _plain_words(said: list[str]) -> Clause:
    clause: Clause = []
    for at, word in enumerate(said):
        if word in _ALREADY_PLAIN and (not clause or clause[-1] != word):
            clause.append(word)
            continue
        lower = word.lower()
        if lower in _FILLERS or len(word) > MAX_WORD_LENGTH:
            continue
        if lower in _WITHOUT_APOSTROPHE and _is_contraction(lower, word, clause, said[at + 1 : at + 3]):
            words = _WITHOUT_APOSTROPHE[lower]
        elif lower == "your" and en.word_at(said, at + 1) in ("still", "not", "a", "going", "just"):
            words = ["you", "are"]
        elif lower == "m" and clause[-1:] == ["i"]:
            words = ["am"]
        elif lower in en.KNOWN:
            is_name = clause and word[0].isupper() and lower not in en.FUNCTION_WORDS and word[1:].islower()
            words = [word if is_name or word in _ACRONYMS or (clause and word == "May") else lower]
        elif lower in _NEED_APOSTROPHE:
            words = _NEED_APOSTROPHE[lower]
        elif (bare := lower.replace("'", "")) in _SPELLED_OUT:
            words = _SPELLED_OUT[bare]
        elif lower.endswith("'s") and _follows_is(en.word_at(said, at + 1)):
            words = [word[:-2], "is"]
        elif _HANDLE.fullmatch(word):
            words = ["the", "company"] if clause and clause[-1] in en.PREPOSITIONS else []
        else:
            words = [lower if lower in _OPENERS or en.is_gerund(lower) else word]
        if words and clause and clause[-1] == words[0] and words[0] in en.FUNCTION_WORDS:
            clause.pop()
        if words and words[0] in en.SUBJECTS and clause[-2:-1] == words[:1] and clause[-1] in ("have", "am"):
            del clause[-2:]
        if words in (["been"], ["got"], ["gone"]) and clause and clause[-1] == "is":
            clause[-1] = "has"
        clause += words
    return clause


def _follows_is(word: str) -> bool:
    """Tells "the door's working" from "the door's lock"."""
    return word in _AFTER_IS or word in en.DETERMINERS


def _is_contraction(lower: str, word: str, before: Clause, after: list[str]) -> bool:
    """Whether "ill", "id", "well", "were", "its" or "lets" lacks its apostrophe."""
    following = [later.lower() for later in after]
    next_word = en.word_at(following, en.skip_adverbs(following, 0))
    opens = not before or before[-1] in _OPENERS or before[-1] in en.CONJUNCTIONS or word.istitle()
    if lower == "its":
        return opens or next_word in en.DETERMINERS or next_word == "been" or following[:1] == ["not"]
    if lower == "were":
        return opens and (next_word.endswith("ing") or next_word in en.PREDICATES or following[:1] == ["not"])
    return (opens or lower != "lets") and word != "ID" and (next_word in en.VERBS or next_word == "rather")


def _without_opening(clause: Clause) -> Clause:
    while clause:
        first = clause[0]
        if first in ("sorry", "thanks", "apologies") and en.word_at(clause, 1) in _COURTEOUS:
            return []
        if phrase := _OPENING_PHRASES.match(" ".join(clause[:7]).lower()):
            clause = clause[len(phrase[0].split()) :]
        elif first in _OPENERS or _is_vocative(clause):
            clause = clause[1:]
        else:
            is_name = en.word_at(clause, 1)[:1].isupper() or not _COMMON_NOUN.fullmatch(first)
            return clause if is_name else [first.lower(), *clause[1:]]
    return clause


def _is_vocative(clause: Clause) -> bool:
    """A name that opens the clause only to address someone."""
    if len(clause) < 2 or clause[0] in en.KNOWN:
        return False
    after = clause[1]
    asks = after in en.AUXILIARIES and en.word_at(clause, 2) in en.SUBJECTS
    if _HANDLE_WITHOUT_ITS_SIGN.fullmatch(clause[0]) and (after in _AFTER_A_HANDLE or asks):
        return True
    is_subject = after in en.AUXILIARIES or after in en.PRESENTS or after in en.PREDICATES or after == "not"
    if _RUN_TOGETHER.fullmatch(clause[0]) and after in en.KNOWN and not (is_subject or after in _JOINTS):
        return True
    return after in (",", ":", "i", "my", "hi", "hey", "hello", "please", "why", "how", "thanks") or (
        clause[0][0].isupper() and after in ("we", "you", "your", "what", "the", "this", "it")
    )
