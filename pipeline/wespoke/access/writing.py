"""What one grant may write."""

from wespoke.access.grant import Grant
from wespoke.recall.reader import Reader
from wespoke.recall.sessions import spoken_in
from wespoke.refusals import Forbidden
from wespoke.store import Store
from wespoke_schemas.entry import Entry
from wespoke_schemas.topics import handle_key


class Pen:
    """Cheap to make: one for each request."""

    def __init__(self, store: Store, grant: Grant) -> None:
        grant.require("write")
        self._store, self._grant = store, grant
        self._owner = Reader(store.tables, store.settings).owner
        self._individuals = set(filter(None, map(self._owner, grant.callers or ())))
        self._checked: set[str] = set()

    def check(self, entry: Entry) -> None:
        """Raises `Forbidden` unless the entry lies within the key's space, agent and callers."""
        grant = self._grant
        if entry.space != grant.space:
            raise Forbidden("space is not this key's")
        if grant.agent_id not in (None, entry.agent_id):
            raise Forbidden("agent_id is not this key's")
        if grant.callers is None:
            return
        if entry.visibility == "shared":
            raise Forbidden("a key that is limited to some callers may not write to shared memory")
        self.check_handles(entry.customer.handles() if entry.customer else [])
        if entry.conversation_id not in self._checked:
            # Naming a caller in somebody else's conversation would claim it, or unite the two.
            episodes = spoken_in(self._store, grant.space, entry.conversation_id)
            if any(episode.owner not in self._individuals for episode in episodes):
                raise Forbidden("conversation_id is in use outside this key's callers")
            self._checked.add(entry.conversation_id)

    def check_handles(self, handles: list[str]) -> None:
        """Every one must be the key's, since handles that arrive together are linked."""
        callers = self._grant.callers
        keys = [handle_key(self._grant.space, handle) for handle in handles]
        if callers is not None and not (
            keys and all(key in callers or self._owner(key) in self._individuals for key in keys)
        ):
            raise Forbidden("customer must name one of this key's callers, and nobody else")
