"""What a turn settles, given the turns before it: answers, accepted offers, corrections and closings."""

import re
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from wespoke.extraction.local.mentions import Mention, due_in, expiry_in, mentions_in
from wespoke.extraction.local.screening import screened
from wespoke.extraction.local.slots import OPEN
from wespoke.extraction.local.tags import Span, Tags
from wespoke.extraction.local.values import IDENTIFIERS, key_of, value_of
from wespoke.memory.references import for_another, split_reference, with_reference
from wespoke.memory.terms import subject, terms
from wespoke_schemas.claim import Claim
from wespoke_schemas.turn import Turn

_REMEMBERED = 8
_REACH = 6
"""How many turns later an offer may still be accepted, a value corrected or a date added."""
_UNSAY_REACH = 3
_MATTER_WORDS = 10
_SAYS_ONLY_HOW = (
    "call text email post technician visit reply confirm hear person colleague manager specialist"
)
_MOVED = re.compile(r"\b(?:moved|relocated|shifted|new (?:address|place|house|flat|home))\b", re.I)
_WITH_TOWN = re.compile(r"\d.*[a-z]{2}(?:,| in) [a-z]{3}", re.I)
_SURNAME = re.compile(r"\b(?:sur|last |family |second )name\b", re.I)
_POSTCODE = re.compile(
    r"[a-z]{1,2} ?\d[a-z\d]? ?\d ?[a-z] ?[a-z]|[\d -]{4,11}|(?:flat|apt|apartment|unit) \w+", re.I
)
_CORRECTS = re.compile(
    r"\W*(?:(?:oh|no|um|uh|sorry|apologies|actually)\W+)*"
    r"(?:i meant?|no wait|wait no|oops|typo|correction|my (?:bad|mistake)"
    r"|scra(?:tch|p) that|make that|that should be)\b",
    re.I,
)
_DONE_IN_THE_CALL = re.compile(r"book|reserve|schedule|confirm|apply|add|set|switch|change|cancel", re.I)
_SENDS = re.compile(r"(?:re)?send|e-?mail|text|forward|share", re.I)
_WAVED_OFF = re.compile(r"no need|(?:don'?t|do not) (?:bother|need|want|send)|not necessary|rather not", re.I)


class Settled(Struct, frozen=True, array_like=True):
    """A mention, and the number of the turn that last touched it."""

    turn: int
    mention: Mention


class Dialogue(Struct, omit_defaults=True):
    """What later turns can refer back to. Bounded in size."""

    turns: int = 0
    question: str = ""
    """The end of the agent's latest question."""
    asked: str = ""
    """The key that it named, if any."""
    offered: tuple[Settled, ...] = ()
    """What holds if the caller says yes."""
    checking: bool = False
    """The offer was a question of fact, so a no ends the fact."""
    recent: tuple[Settled, ...] = ()
    open: tuple[Settled, ...] = ()
    matter: str = ""
    """What the caller came about, in their words."""
    caller_turn: int = 0
    agent_turn: int = 0
    """Each side's latest turn, unless something has been taken back since."""

    def forget_context(self) -> None:
        """For when turns are missing: what follows may answer something that was not seen."""
        self.question = self.asked = ""
        self.offered = ()
        self.turns += _REACH


def settle(dialogue: Dialogue, turn: Turn, tags: Tags) -> list[Claim]:
    """The claims of the next turn. Moves the dialogue on, in place."""
    dialogue.turns += 1
    spans = screened(turn.text, tags)
    by_caller = turn.role == "customer"
    question, asked = (dialogue.question, dialogue.asked) if by_caller else ("", "")
    mentions = mentions_in(turn, spans, question, asked)
    settling = _Settling(dialogue, turn, tags)
    if "unsay" in tags.acts and not any(mention.claim.ends for mention in mentions):
        settling.unsay()
    if by_caller:
        dialogue.caller_turn = dialogue.turns
        settling.note_matter()
        settling.answer_offer(mentions)
    else:
        dialogue.agent_turn = dialogue.turns
        settling.note_question(spans, mentions)
    for mention in sorted(mentions, key=lambda mention: not mention.claim.ends):
        if not mention.proposed:
            settling.take(mention)
    settling.attach_dates(spans, mentions)
    settling.close_unnamed(mentions)
    return settling.claims


class _Settling:
    """One turn's work on the dialogue."""

    def __init__(self, dialogue: Dialogue, turn: Turn, tags: Tags) -> None:
        self.dialogue, self.turn, self.acts, self.gists = dialogue, turn, tags.acts, tags.gists
        self.claims: list[Claim] = []

    def unsay(self) -> None:
        """Ends what the speaker's last turn stated or arranged, and for an agent what was agreed since."""
        dialogue = self.dialogue
        if self.turn.role == "customer":
            said = [one for one in (*dialogue.recent, *dialogue.open) if one.turn == dialogue.caller_turn]
        else:
            said = [one for one in dialogue.open if one.turn >= dialogue.agent_turn > 0]
            dialogue.offered = ()
        for settled in said:
            if dialogue.turns - settled.turn <= _UNSAY_REACH:
                self._end(settled.mention.claim)
        dialogue.caller_turn = dialogue.agent_turn = 0

    def note_matter(self) -> None:
        wants = not self.acts.isdisjoint(("issue", "request", "ask"))
        if wants and self.gists and not self.dialogue.matter and self.acts.isdisjoint(("inject", "foreign")):
            start, end = self.gists[0]
            if 2 < len(words := self.turn.text[start:end].split()) <= _MATTER_WORDS:
                self.dialogue.matter = value_of("key", " ".join(words), by_caller=True)

    def note_question(self, spans: Sequence[Span], mentions: Sequence[Mention]) -> None:
        dialogue = self.dialogue
        offered = tuple(Settled(dialogue.turns, mention) for mention in mentions if mention.proposed)
        if not offered and self.acts.isdisjoint(("ask", "offer")):
            if "will" in self.acts:
                dialogue.question = ""
            return
        keys = [self.turn.text[span.start : span.end] for span in spans if span.label == "key"]
        dialogue.question = self.turn.text[-80:]
        dialogue.asked = key_of(value_of("key", keys[-1], False)) if keys else ""
        # A yes to "this or that?" picks neither.
        either = len(offered) > 1 and " or " in self.turn.text
        dialogue.offered = () if either else offered[:_REMEMBERED]
        dialogue.checking = "offer" not in self.acts

    def answer_offer(self, mentions: Sequence[Mention]) -> None:
        dialogue = self.dialogue
        agrees, refuses = "yes" in self.acts, "no" in self.acts
        if not agrees and not refuses:
            return
        offered, dialogue.offered = self._within_reach(dialogue.offered), ()
        own = {mention.label for mention in mentions}
        for mention in offered:
            claim = self._said_again(mention.claim)
            if agrees and not refuses and (mention.label in OPEN or mention.label not in own):
                self.take(Mention(mention.label, claim))
            elif refuses and not agrees and dialogue.checking and claim.kind == "fact":
                self.claims.append(replace(claim, ends=True))

    def take(self, mention: Mention) -> None:
        if mention.claim.kind == "open_item":
            (self._close if mention.claim.ends else self._open)(mention)
        elif mention.claim.ends:
            self.claims.append(mention.claim)
        elif not any(
            claim.ends and terms(claim.value) == terms(mention.claim.value) for claim in self.claims
        ):
            self._state(mention)

    def _state(self, mention: Mention) -> None:
        dialogue, label, claim = self.dialogue, mention.label, mention.claim
        family = IDENTIFIERS if label in IDENTIFIERS else {label}
        earlier = [s for s in dialogue.recent if s.mention.label in family and s.turn < dialogue.turns]
        repeated = next((s.mention.claim for s in earlier if s.mention.claim.value == claim.value), None)
        if repeated and claim.kind == "entity":
            claim = replace(claim, key=repeated.key)
        elif not repeated and (last := self._within_reach(earlier[-1:])):
            claim = self._following(last[0].claim, label, claim)
        if label in ("address", "city") and not claim.expires_at and self._has_moved(label, claim):
            self._leave_home(claim)
        # Values listed in one turn stand side by side, but nobody has two home addresses.
        if label != "address" and any(c.key == claim.key and c.single and not c.ends for c in self.claims):
            if label in ("name", "age"):
                return
            claim = replace(claim, single=False)
        self.claims.append(claim)
        dialogue.recent = (*dialogue.recent, Settled(dialogue.turns, Mention(label, claim)))[-_REMEMBERED:]

    def _following(self, last: Claim, label: str, claim: Claim) -> Claim:
        """A value soon after another of its kind may correct that one, or complete it."""
        if "fix" in self.acts or _CORRECTS.match(self.turn.text):
            if not any(other.ends for other in self.claims):
                self._end(last)
            self._renumber(last.value, claim.value)
            return replace(claim, key=last.key) if label in IDENTIFIERS or claim.key == "detail" else claim
        if (
            label == "name"
            and " " not in claim.value + last.value
            and _SURNAME.search(self.dialogue.question)
        ):
            return replace(
                claim, value=f"{last.value} {claim.value}", evidence=last.evidence + claim.evidence
            )
        if label == "address" and _POSTCODE.fullmatch(claim.value) and claim.value not in last.value:
            value = f"{last.value}, {claim.value}"
            return replace(claim, value=value, evidence=(*last.evidence[-3:], *claim.evidence))
        return claim

    def _renumber(self, wrong: str, right: str) -> None:
        """A promise for an order follows that order's correction."""
        for mention in [settled.mention for settled in self.dialogue.open]:
            task, key, number = split_reference(mention.claim.value)
            if number == wrong:
                self._end(mention.claim)
                value = with_reference(task, key, right)
                self._keep_open(mention, replace(self._said_again(mention.claim), value=value))

    def _has_moved(self, label: str, claim: Claim) -> bool:
        if _MOVED.search(self.turn.text):
            return True
        if label == "address":
            return _WITH_TOWN.search(claim.value) is not None
        return f"{claim.value} now".lower() in self.turn.text.lower()

    def _leave_home(self, claim: Claim) -> None:
        """After a move, a new street outdates the old town, and a new town the old street."""
        key = "location" if claim.key == "address" else "address"
        if not any(settled.mention.claim.key == key for settled in self.dialogue.recent):
            self.claims.append(replace(claim, key=key, value="", ends=True))

    def _open(self, mention: Mention) -> None:
        claim = mention.claim
        about, task = subject(claim.value), split_reference(claim.value).task
        theirs = claim.key == "customer_task"
        side = [s for s in self._open_like(claim) if (s.mention.claim.key == "customer_task") == theirs]
        side = [settled for settled in side if settled.turn < self.dialogue.turns]
        same = [s.mention for s in side if about and _same_subject(about, subject(s.mention.claim.value))]
        if not same and not about - subject("email post text" if theirs else ""):
            # "I'll send them" takes up what was last spoken of.
            same = self._within_reach(_latest(side))
        for earlier in same:
            self._keep_open(earlier, replace(self._said_again(earlier.claim), due_at=claim.due_at))
        if same or not terms(claim.value) - terms("do have"):
            return
        if mention.label == "need":
            claim = replace(claim, value=f"provide {claim.value.removeprefix('provide ')}")
        elif self.dialogue.matter and not about - subject(_SAYS_ONLY_HOW) and task.count(" ") < 8:
            claim = replace(claim, value=f'{task} about "{self.dialogue.matter}"{claim.value[len(task) :]}')
        self._keep_open(mention, claim)

    def _open_like(self, claim: Claim) -> list[Settled]:
        """What is open, but for what concerns another order or ticket."""
        return [one for one in self.dialogue.open if not for_another(one.mention.claim.value, claim.value)]

    def _keep_open(self, mention: Mention, claim: Claim) -> None:
        others = [settled for settled in self.dialogue.open if settled.mention.claim.value != claim.value]
        settled = Settled(self.dialogue.turns, Mention(mention.label, claim))
        self.dialogue.open = (*others, settled)[-_REMEMBERED:]
        self.claims.append(claim)

    def _close(self, mention: Mention) -> None:
        about, still_open = subject(mention.claim.value), self._open_like(mention.claim)
        named = [s for s in still_open if about & subject(s.mention.claim.value)]
        if not about - subject("email text post") and still_open:
            for settled in named[-1:] or _latest(still_open):
                self._end(settled.mention.claim)
        elif named:
            self._end(max(named, key=lambda s: len(about & subject(s.mention.claim.value))).mention.claim)
        elif "fixed" in self.acts and (promised := self._just_promised()):
            self._end(promised)
        elif terms(mention.claim.value):
            self.claims.append(mention.claim)

    def _just_promised(self) -> Claim | None:
        """Something that was to be sent at once, a few turns ago."""
        for settled in self.dialogue.open[-1:]:
            claim, ago = settled.mention.claim, self.dialogue.turns - settled.turn
            if 1 < ago <= 3 and not claim.due_at and _SENDS.match(claim.value):
                return claim
        return None

    def _end(self, claim: Claim) -> None:
        dialogue = self.dialogue
        dialogue.open = tuple(s for s in dialogue.open if s.mention.claim.value != claim.value)
        dialogue.recent = tuple(s for s in dialogue.recent if s.mention.claim.value != claim.value)
        self.claims.append(replace(self._said_again(claim), ends=True))

    def attach_dates(self, spans: Sequence[Span], mentions: Sequence[Mention]) -> None:
        """A date with nothing to belong to in its own turn belongs to what was last spoken of."""
        dialogue = self.dialogue
        dues = [due_in(self.turn, span) for span in spans if span.label == "due" and span.modifier != "-"]
        if (due := next(filter(None, dues[::-1]), None)) and not any(m.label in OPEN for m in mentions):
            offers = [s for s in dialogue.offered if s.mention.label in OPEN]
            dated = [
                replace(mention, claim=replace(self._said_again(mention.claim), due_at=due))
                for mention in self._within_reach(offers or _latest(dialogue.open))
            ]
            if self.turn.role == "customer" or not (offers or "offer" in self.acts):
                dialogue.offered = ()
                for mention in dated:
                    self._keep_open(mention, mention.claim)
            elif len(dues) == 1:
                dialogue.offered = tuple(Settled(dialogue.turns, mention) for mention in dated)
        untils = [expiry_in(self.turn, span) for span in spans if span.label == "until"]
        if untils and untils[-1] and not any(mention.claim.expires_at for mention in mentions):
            passing = [settled for settled in dialogue.recent if settled.mention.claim.expires_at]
            for mention in self._within_reach(_latest(passing)):
                self.claims.append(replace(self._said_again(mention.claim), expires_at=untils[-1]))

    def close_unnamed(self, mentions: Sequence[Mention]) -> None:
        """Ends a promise that the caller waves off, or that the agent has now carried out."""
        promises = [s for s in self.dialogue.open if s.mention.label == "promise"]
        promises = [settled for settled in promises if settled.turn < self.dialogue.turns]
        if any(mention.claim.kind == "open_item" for mention in mentions):
            return
        if "no" in self.acts and _WAVED_OFF.search(self.turn.text):
            for settled in promises:
                if settled.turn == self.dialogue.turns - 1 and not self.dialogue.question:
                    self._end(settled.mention.claim)
        elif "did" in self.acts and "will" not in self.acts:
            done = terms(self.turn.text)
            for settled in promises:
                claim = settled.mention.claim
                about = subject(claim.value.partition(' about "')[0])
                # An offer that is accepted and then reported done in the next breath was never left open.
                at_once = len(claim.evidence) > 1 and settled.turn == self.dialogue.turns - 1
                booked = at_once and _DONE_IN_THE_CALL.match(claim.value) and claim.key == "promise"
                if not claim.due_at and (booked or (about and done.issuperset(terms(claim.value)))):
                    self._end(claim)

    def _within_reach(self, settled: Sequence[Settled]) -> list[Mention]:
        return [one.mention for one in settled if self.dialogue.turns - one.turn <= _REACH]

    def _said_again(self, claim: Claim) -> Claim:
        evidence = tuple(dict.fromkeys((claim.evidence[0], self.turn.entry_id)))
        return replace(claim, observed_at=self.turn.at, evidence=evidence)


def _latest(settled: Sequence[Settled]) -> list[Settled]:
    """Those of the last turn that has any."""
    return [one for one in settled if one.turn == settled[-1].turn]


def _same_subject(one: frozenset[str], other: frozenset[str]) -> bool:
    return bool(other) and (one <= other or other <= one or len(one & other) >= 2)
