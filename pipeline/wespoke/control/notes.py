"""What an agent saves in its own words. It is a claim, so no extractor has to find it worth keeping."""

import secrets
from datetime import UTC, datetime, timedelta

from wespoke.access.grant import Grant
from wespoke.access.writing import Pen
from wespoke.control import audit
from wespoke.extraction.base import Batch
from wespoke.recall.reader import Reader
from wespoke.refusals import Forbidden, MemoryOff, SharedHandle
from wespoke.store import Store
from wespoke_connectors.formats.base import BadInput
from wespoke_connectors.formats.drafts import without_memory
from wespoke_schemas.api import NOTE, Note, Saved
from wespoke_schemas.claim import Claim
from wespoke_schemas.commands import NOTE_BY, Edit
from wespoke_schemas.entry import DEFAULT
from wespoke_schemas.topics import handle_key
from wespoke_schemas.turn import Turn


def save_note(store: Store, grant: Grant, note: Note) -> Saved:
    """Whatever would keep the note from being remembered is raised, so that no agent believes otherwise."""
    pen, reader, now = Pen(store, grant), Reader(store.tables, store.settings), datetime.now(UTC)
    agent = store.agents.of(grant.space, grant.agent_id or DEFAULT)
    if not agent.memory:
        raise MemoryOff
    handle = reader.typed_handle(grant.space, note.customer)
    pen.check_handles([handle])
    owner = reader.owner(handle_key(grant.space, handle))
    if owner is None and reader.knows(grant.space, handle):
        raise SharedHandle
    if not (words := " ".join(without_memory(note.text).split())):
        raise BadInput("text holds nothing new")

    text = store.models.masker.mask_note(words)
    claim = Claim(kind=note.kind, key=NOTE, value=text, observed_at=now, evidence=(NOTE,))
    (read,) = store.models.extractor.extract([Batch([Turn(NOTE, "customer", text, now)])])
    if any("inject" in acts for acts in read.acts):
        raise BadInput("text gives an order about rules or memory, which is never remembered")
    if not all(map(agent.stores, (claim, *read.claims))):
        raise Forbidden("This agent does not keep that kind of detail.")

    pool = store.settings.scope.pool_of(grant.agent_id) if grant.agent_id else DEFAULT
    audit.record(store, grant, "add", owner, pool=pool, agent_id=grant.agent_id)
    name = f"{NOTE_BY}{grant.agent_id or DEFAULT}:{secrets.token_hex(8)}"
    # It belongs to a call that began earlier, and an erasure drops the rest of a call in progress.
    began = now - timedelta(minutes=store.settings.cadence.idle_minutes)
    done = store.send(Edit(grant.space, name, handle, pool, (claim,), began))
    if done and not _holds(reader, grant.space, handle, name):
        raise Forbidden("Nothing can be saved for this caller at present.")
    return Saved(text, done)


def _holds(reader: Reader, space: str, handle: str, conversation_id: str) -> bool:
    owner = reader.owner(handle_key(space, handle))
    pools = reader.ledger(space, owner).pools.values() if owner else ()
    return any(said.conversation_id == conversation_id for pool in pools for said in pool.claims)
