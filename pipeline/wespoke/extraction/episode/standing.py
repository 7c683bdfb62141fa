"""Where a conversation stands after each turn, and so its outcome if it ended there."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from wespoke.extraction.episode import english as en
from wespoke_schemas.claim import Claim
from wespoke_schemas.entry import Role
from wespoke_schemas.episode import Outcome

_MAX_OWED = 6


class Standing(Struct, frozen=True, omit_defaults=True):
    matter: Literal["none", "waiting", "answered", "refused", "failing", "settled"] = "none"
    """What became of the customer's latest matter."""
    trouble: bool = False
    """That matter is a problem, which an answer alone does not settle."""
    advised: bool = False
    """The agent has suggested or tried a fix for it."""
    offered: Literal["help", "escalate"] | None = None
    """A proposal that awaits the customer's yes or no."""
    escalated: bool = False
    owed: tuple[str, ...] = ()
    """What either side still owes. The empty string is a promise that the agent's next deed keeps."""

    @property
    def outcome(self) -> Outcome:
        if self.escalated:
            return "escalated"
        if self.owed:
            return "follow_up"
        if self.matter in ("none", "settled") or (self.matter == "answered" and not self.trouble):
            return "resolved"
        return "unresolved"


def stand(standing: Standing, role: Role, acts: frozenset[str], claims: Sequence[Claim]) -> Standing:
    """The standing after a turn with these acts and claims."""
    agreed = role == "customer" and "yes" in acts and standing.offered is not None
    if acts:
        standing = (_after_customer if role == "customer" else _after_agent)(standing, acts)
    for claim in claims:
        if claim.kind != "open_item":
            continue
        if agreed and not (claim.ends or claim.due_at):
            # "Shall I book it?" is mostly done in the agent's next turn, which seldom names it again.
            standing = replace(standing, owed=tuple(dict.fromkeys((*standing.owed, ""))))
        else:
            standing = replace(standing, owed=_owed(standing.owed, claim))
    return standing


def _after_customer(standing: Standing, acts: frozenset[str]) -> Standing:
    if "broken" in acts:
        return replace(standing, matter="failing", trouble=True)
    if "issue" in acts:
        return replace(standing, matter="waiting", trouble=True)
    if "yes" in acts and standing.offered:
        standing = replace(
            standing, matter="settled", escalated=standing.escalated or standing.offered == "escalate"
        )
    if standing.offered and not acts.isdisjoint(("yes", "no")):
        standing = replace(standing, offered=None)
    if "fixed" in acts:
        owed = tuple(filter(None, standing.owed))
        standing = Standing("settled", owed=owed)
    if not acts.isdisjoint(("request", "ask", "manager", "leave")):
        if standing.outcome == "unresolved" and standing.trouble:
            return standing
        return replace(standing, matter="waiting", trouble=not acts.isdisjoint(("manager", "leave", "upset")))
    if "upset" in acts and standing.matter != "settled":
        return replace(
            standing, matter="waiting" if standing.matter == "none" else standing.matter, trouble=True
        )
    return standing


def _after_agent(standing: Standing, acts: frozenset[str]) -> Standing:
    if "offer" in acts:
        standing = replace(standing, offered="escalate" if "escalate" in acts else "help")
    elif standing.offered and "ask" in acts:
        standing = replace(standing, offered=None)
    if "escalate" in acts and "offer" not in acts:
        return replace(standing, escalated=True)
    if "will" in acts:
        return replace(standing, matter="settled", owed=standing.owed or ("",))
    if "did" in acts:
        return replace(standing, matter="settled", advised=True, owed=tuple(filter(None, standing.owed)))
    if "cannot" in acts or "redirect" in acts:
        return replace(standing, matter="refused")
    if "solve" in acts or "answer" in acts:
        matter = "answered" if standing.matter == "waiting" else standing.matter
        return replace(standing, matter=matter, advised=standing.advised or "solve" in acts)
    return standing


def _owed(owed: tuple[str, ...], claim: Claim) -> tuple[str, ...]:
    owed = tuple(filter(None, owed))
    if not claim.ends:
        return owed if claim.value in owed else (*owed, claim.value)[-_MAX_OWED:]
    done = _stems(claim.value)
    return tuple(item for item in owed if done.isdisjoint(_stems(item)))


def _stems(text: str) -> set[str]:
    return {word[:5] for word in text.lower().split() if word not in en.FUNCTION_WORDS}
