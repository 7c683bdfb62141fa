"""The little English grammar that reported speech needs: word classes and verb forms."""

Clause = list[str]
"""Words and commas, with contractions expanded and common words in lower case."""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


BE = words("am is are was were")
MODALS = words("can cannot could will would shall should may might must")
AUXILIARIES = BE | MODALS | words("have has had do does did")
SUBJECTS = words("i we you he she it they there")
OBJECTS = words("me us you him her it them")
INDEFINITES = words("someone somebody anyone anybody everyone nobody something anything everything nothing")
DETERMINERS = words(
    "a an the my our your his her their its this that these those some any no every each another both all"
)
QUESTION_WORDS = words("what when where which who whose why how")
PREPOSITIONS = words(
    "about above across after against around as at before behind below between by during except for from in "
    "inside into near of off on onto out outside over per regarding since than through till to under until "
    "up upon via with within without"
)
CONJUNCTIONS = words(
    "and but or so because if unless although though while whilst whereas once whether then yet as since "
    "until till when whenever after before"
)
ADVERBS = words(
    "not never just still already also really actually always only even ever now again simply currently "
    "recently definitely certainly usually often literally honestly kindly please possibly maybe first "
    "finally constantly accidentally probably quickly successfully totally completely gladly happily"
)
PREDICATES = words(
    "able unable available unavailable open closed down broken dead late wrong right correct ready due free "
    "okay ok fine safe possible valid active eligible included so too very slow high low expensive higher "
    "lower better cheaper normal true real empty blank full sure aware happy sorry afraid glad here gone "
    "interested allergic stuck offline online required necessary different same"
)
"""Words that follow "is" and so end its subject."""

_REGULAR = words(
    "accept access activate add adjust advise agree allow amend answer appear apply approve arrange arrive "
    "ask assist attach attempt authorise authorize avoid bill block book boot borrow browse call cancel "
    "carry change charge chase chat check claim clean clear click close collect compensate complain complete "
    "confirm connect consider contact continue convert copy correct cover crash create credit damage "
    "deactivate decide decline delay delete deliver deny deposit describe die direct disable disappear "
    "disconnect discuss dispatch dispute dm double-check downgrade download drop e-mail earn edit email "
    "enable end enrol enroll ensure enter escalate exchange expect expedite expire explain export extend "
    "fail file fill finish fix flag follow force forward guarantee handle happen hate head help hope ignore "
    "import improve include increase inform insert install investigate invite issue join jump land launch "
    "leak like list live load locate lock log look love lower mail manage mark mention message miss modify "
    "monitor move need note notice notify offer open order own park pass pause perform phone pick place plan "
    "play plug pop post power prefer press print proceed process promise provide pull purchase push qualify "
    "raise reach reactivate realise realize reboot rebook receive recommend reconnect recover redeem reduce "
    "refer refill refresh refund refuse register reimburse reinstall reissue reject release remain remember "
    "remind remove renew rent reopen reorder repair replace reply report request require reschedule reserve "
    "resolve respond restart restore retry return reverse review roll save scan schedule scroll search seem "
    "select settle share ship sign skip solve sort start stay stop stream submit subscribe suggest supply "
    "support suspend swap swipe switch sync talk tap test text toggle top touch track transfer travel "
    "troubleshoot try turn tweet type unblock uninstall unlock unplug unsubscribe update upgrade upload use "
    "verify view visit wait waive walk want wash watch wipe wish wonder work"
)
_IRREGULAR = {
    base: (past, participle)
    for base, past, participle in (
        forms.split("/")
        for forms in words(
            "be/was/been become/became/become begin/began/begun break/broke/broken bring/brought/brought "
            "buy/bought/bought catch/caught/caught choose/chose/chosen come/came/come cost/cost/cost "
            "cut/cut/cut do/did/done drive/drove/driven eat/ate/eaten fall/fell/fallen feel/felt/felt "
            "find/found/found fly/flew/flown forget/forgot/forgotten freeze/froze/frozen get/got/gotten "
            "give/gave/given go/went/gone have/had/had hear/heard/heard hit/hit/hit hold/held/held "
            "keep/kept/kept know/knew/known leave/left/left let/let/let lose/lost/lost make/made/made "
            "mean/meant/meant meet/met/met pay/paid/paid put/put/put quit/quit/quit read/read/read "
            "resend/resent/resent reset/reset/reset ring/rang/rung run/ran/run say/said/said see/saw/seen "
            "sell/sold/sold send/sent/sent set/set/set shoot/shot/shot show/showed/shown shut/shut/shut "
            "sit/sat/sat speak/spoke/spoken spend/spent/spent split/split/split steal/stole/stolen "
            "take/took/taken teach/taught/taught tell/told/told think/thought/thought throw/threw/thrown "
            "understand/understood/understood withdraw/withdrew/withdrawn write/wrote/written"
        )
    )
}
_DOUBLED = words(
    "cancel chat drop flag log plan plug pop refer scan ship skip stop submit swap tap top transfer unplug"
)
VERBS = _REGULAR | frozenset(_IRREGULAR)
"""Base forms of the verbs that service conversations use."""

_THIRD_PERSON = {"am": "is", "are": "is", "were": "was", "have": "has", "be": "is"}


def third_person(verb: str) -> str:
    """The form that follows "the customer". Modals, past forms and unknown words stay as they are."""
    if verb in _THIRD_PERSON:
        return _THIRD_PERSON[verb]
    if verb not in VERBS or verb in ("cut", "hit", "put", "quit", "read", "reset", "set", "shut", "split"):
        return verb
    if verb.endswith("y") and verb[-2] not in "aeou":
        return verb[:-1] + "ies"
    return verb + ("es" if verb.endswith(("s", "sh", "ch", "x", "o")) else "s")


def past(verb: str) -> str:
    """The simple past of one of `VERBS`."""
    if verb in _IRREGULAR:
        return _IRREGULAR[verb][0]
    if verb.endswith("y") and verb[-2] not in "aeou":
        return verb[:-1] + "ied"
    return (verb + verb[-1] if verb in _DOUBLED else verb.removesuffix("e")) + "ed"


PASTS = frozenset(map(past, VERBS))
PARTICIPLES = frozenset(map(past, _REGULAR)) | {participle for _, participle in _IRREGULAR.values()} | {"got"}
PRESENTS = frozenset(map(third_person, VERBS)) - VERBS
FUNCTION_WORDS = (
    AUXILIARIES
    | SUBJECTS
    | OBJECTS
    | INDEFINITES
    | DETERMINERS
    | QUESTION_WORDS
    | PREPOSITIONS
    | CONJUNCTIONS
    | ADVERBS
)
KNOWN = FUNCTION_WORDS | PREDICATES | VERBS | PASTS | PARTICIPLES | PRESENTS


def is_gerund(word: str) -> bool:
    stem = word.removesuffix("ing")
    return stem != word and (stem in VERBS or stem + "e" in VERBS or stem[:-1] in VERBS)


def skip_adverbs(clause: Clause, at: int) -> int:
    """The position of the first word from `at` on that is no adverb; the clause's length if none is."""
    while at < len(clause) and (clause[at] in ADVERBS or clause[at].endswith(("ally", "tely", "ntly"))):
        at += 1
    return at


def word_at(clause: Clause, at: int) -> str:
    return clause[at] if 0 <= at < len(clause) else ""
