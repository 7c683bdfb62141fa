"""An operator's changes to items. Each is a claim, so it survives a replay and yields to a later word."""

import re
import secrets
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from msgspec.structs import replace

from wespoke.access.view import View
from wespoke.control import audit
from wespoke.control.deletion import Deletion
from wespoke.identity.resolve import kind_of
from wespoke.masking.state import MaskState
from wespoke.memory.fold import Held, fold
from wespoke.memory.ledger import SUMMARY, TOPICS, PoolLedger
from wespoke.memory.mentions import BLANK, mentions
from wespoke.recall.reader import Reader
from wespoke.refusals import Forbidden, NotFound
from wespoke_connectors.formats.base import BadInput
from wespoke_schemas.claim import Claim, ItemKind, Polarity
from wespoke_schemas.commands import SHARED, Command, Edit
from wespoke_schemas.entry import DEFAULT
from wespoke_schemas.memory import field_name
from wespoke_schemas.profile import Item, Profile
from wespoke_schemas.topics import Topic

MOST_VALUE_CHARACTERS = 300
MOST_SUMMARY_CHARACTERS = 700
MOST_TOPICS = 8
ONE_VALUE_KEYS = frozenset({"name", "preferred_name", "address", "location", "contact_method"})
"""A new value replaces the old one under these keys, and under any whose present value did so."""
EVIDENCE = ("edit",)
_KEY = re.compile(r"[^\W_]\w{0,63}")


class Editor:
    """Edits one profile, or with None the shared memory of the view's pool.

    `who` is the handle that the operator named them by. If it is one of several external ids, the edits stay
    with it when those are unlinked.

    Each method returns whether the change has taken effect yet: on Kafka that needs a running worker.
    """

    def __init__(self, view: View, profile: Profile | None, who: str | None = None) -> None:
        view.grant.require("edit")
        if profile is None and view.grant.callers is not None:
            raise Forbidden("A key that is limited to some callers may not edit shared memory.")
        self._view, self._store, self._profile = view, view.store, profile
        self._pool = profile.pool if profile else view.viewer.pool or DEFAULT
        reader = Reader(self._store.tables, self._store.settings)
        ledger = reader.ledger(view.grant.space, profile.individual_id if profile else SHARED)
        self._ids = [handle for handle in ledger.handles if kind_of(handle) == "external_id"]
        named = who and reader.find(view.grant.space, who)[0]
        self._handle = named if named in self._ids else ledger.anchor
        self._ledger = ledger.pools.get(self._pool, PoolLedger())
        self._folded = fold(self._ledger.claims, self._store.settings.memory)
        self._now = datetime.now(UTC)

    def add(
        self,
        kind: ItemKind,
        key: str,
        value: str,
        polarity: Polarity | None = None,
        due_at: datetime | None = None,
        expires_at: datetime | None = None,
    ) -> bool:
        key = field_name(self._text("key", key, 64))
        if not _KEY.fullmatch(key) or key in (SUMMARY, TOPICS):
            raise BadInput(f"key must be letters, digits and underscores, and not {SUMMARY} or {TOPICS}")
        if (kind == "resource") != (self._profile is None):
            raise BadInput("shared memory holds resources, and a caller's profile holds the other kinds")
        if not (self._view.grant.sees_kind(kind) and self._view.grant.sees_field(key)):
            raise Forbidden("This key may not see that kind or field.")
        same_key = [held for held in self._folded.held if (held.item.kind, held.item.key) == (kind, key)]
        single = (
            key in ONE_VALUE_KEYS or kind == "resource" or any(h.support[-1].claim.single for h in same_key)
        )
        claim = self._claim(kind, key, self._value(key, value), single=single)
        polarity = polarity if kind == "preference" else None
        return self._send("add", [replace(claim, polarity=polarity, due_at=due_at, expires_at=expires_at)])

    def change(
        self,
        item_id: str,
        value: str | None = None,
        polarity: Polarity | None = None,
        due_at: datetime | None = None,
        expires_at: datetime | None = None,
    ) -> bool:
        """What is not given stays. The old item goes to the history, and the new one has a new id."""
        item = (held := self._held(item_id)).item
        if BLANK in (value or "") and self._view.grant.limits_fields:
            raise Forbidden(
                "This key may not save a value with blanked words: they would be lost for everybody."
            )
        changed = self._claim(
            item.kind,
            item.key,
            item.value if value is None else self._value(item.key, value),
            single=held.support[-1].claim.single,
            polarity=item.polarity and (polarity or item.polarity),
            due_at=due_at or item.due_at,
            expires_at=expires_at or item.expires_at,
        )
        return self._send("edit", [self._ending(item), changed])

    def close(self, item_id: str) -> bool:
        """Moves an item, such as an open item that is done, to the history."""
        ending = self._ending(self._held(item_id).item)
        # Whichever id the item goes with at an unlinking, it stays closed.
        others = [self._edit(handle, [ending]) for handle in self._ids if handle != self._handle]
        return self._send("close", [ending], others)

    def delete(self, item_id: str) -> bool:
        """Removes an item, the values that it replaced, and the messages and sentences that say it."""
        held = self._held(item_id)
        self._store.catch_up(Topic.MEMORIES)
        deletion, claims = Deletion(held, self._folded, self._ledger), []
        # Both keep their time, so that what was said since, or is still on its way, applies as it would have.
        for item in deletion.reworded():
            claim = self._claim(
                item.kind, item.key, item.value, due_at=item.due_at, expires_at=item.expires_at
            )
            claims.append(replace(claim, observed_at=item.observed_at))
        revived = deletion.revived(self._store.settings.memory)
        endings = [
            self._edit(self._handle, [replace(self._ending(p), observed_at=p.ended_at)]) for p in revived
        ]
        if any(mentions(self._ledger.rewritten(SUMMARY) or "", claim.value) for claim in deletion.claims):
            claims.append(self._claim("fact", SUMMARY, ""))
        claims.append(replace(self._ending(held.item), deletes=True))
        done = self._send(
            "delete", claims, [*deletion.redactions(self._store.tables, self._view.grant.space), *endings]
        )
        self._store.scrub()
        return done

    def rewrite(self, summary: str | None = None, topics: Sequence[str] | None = None) -> bool:
        """They stand until the caller's next conversation. An empty one brings back the automatic text."""
        if self._view.grant.limits_content or self._profile is None:
            raise Forbidden(
                "Only a key that sees all of a caller's profile may rewrite its summary or topics."
            )
        claims = []
        if summary is not None:
            text = summary.strip() and self._text("summary", summary, MOST_SUMMARY_CHARACTERS)
            claims.append(self._claim("fact", SUMMARY, text))
        if topics is not None:
            if len(topics) > MOST_TOPICS:
                raise BadInput(f"a profile has at most {MOST_TOPICS} topics")
            claims.append(self._claim("fact", TOPICS, "\n".join(self._text("topic", t, 60) for t in topics)))
        return self._send("edit", claims)

    def _held(self, item_id: str) -> Held:
        for held in self._folded.held:
            if held.item.id == item_id and self._view.grant.sees_item(held.item):
                return held
        raise NotFound("There is no item with that id.")

    def _value(self, key: str, value: str) -> str:
        """It is masked behind its key, which tells an order's number from a PIN."""
        lead = f"{key.replace('_', ' ')}: "
        return self._text("value", value, MOST_VALUE_CHARACTERS, lead).split(": ", 1)[-1]

    def _text(self, name: str, text: str, most: int, lead: str = "") -> str:
        """An operator's words are masked like anybody's."""
        if not 0 < len(text := " ".join(text.split())) <= most:
            raise BadInput(f"{name} must have from 1 to {most} characters")
        return self._store.models.masker.mask(MaskState(), "customer", lead + text)[0].text

    def _claim(self, kind: ItemKind, key: str, value: str, **more: Any) -> Claim:
        at = self._time_for(key)
        return Claim(
            kind=kind, key=key, value=value, observed_at=at, evidence=EVIDENCE, confidence=1.0, **more
        )

    def _time_for(self, key: str) -> datetime:
        """Now, or just after what it changes, since a sender's clock may be ahead of ours."""
        ledger = self._ledger
        times = [
            said.claim.observed_at for said in (*ledger.claims, *ledger.rewrites) if said.claim.key == key
        ]
        if key in (SUMMARY, TOPICS):
            times += [episode.ended_at for episode in ledger.conversations()]
        return max([self._now, *(at + timedelta(microseconds=1) for at in times)])

    def _ending(self, item: Item) -> Claim:
        return self._claim(item.kind, item.key, "", ends=True, item_id=item.id)

    def _edit(self, handle: str | None, claims: list[Claim]) -> Edit:
        name = f"edit-{secrets.token_hex(8)}"
        return Edit(self._view.grant.space, name, handle, self._pool, tuple(claims), self._now)

    def _send(self, action: audit.Action, claims: list[Claim], more: Sequence[Command] = ()) -> bool:
        individual_id = self._profile.individual_id if self._profile else None
        audit.record(self._store, self._view.grant, action, individual_id, pool=self._pool)
        return self._store.send(*more, self._edit(self._handle, claims))
