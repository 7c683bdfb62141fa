"""What the holder of an API key may do and see."""

from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import force_setattr, replace

from wespoke.refusals import Forbidden
from wespoke_schemas.api import NOTE
from wespoke_schemas.entry import DEFAULT
from wespoke_schemas.memory import MemoryKind, field_name
from wespoke_schemas.profile import Item

Role = Literal["producer", "reader", "agent", "supervisor", "admin"]
Permission = Literal["write", "read", "edit", "export", "identify", "erase", "monitor", "administer"]

_SUPERVISING: frozenset[Permission] = frozenset(
    {"write", "read", "edit", "export", "identify", "erase", "monitor"}
)
PERMISSIONS: dict[Role, frozenset[Permission]] = {
    "producer": frozenset({"write"}),
    "reader": frozenset({"read"}),
    "agent": frozenset({"write", "read"}),
    "supervisor": _SUPERVISING,
    "admin": _SUPERVISING | {"administer"},
}
_UNLIMITED_ONLY: frozenset[Permission] = frozenset({"identify", "erase", "administer"})
"""These reach past any limit: a link brings in another person's memory, and an erasure spans all pools."""


class Grant(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    space: Annotated[str, Meta(pattern=r"^[^/]+$")] = DEFAULT
    role: Role
    agent_id: str | None = None
    """Binds it to that agent's pool, episodes and switches."""
    kinds: frozenset[MemoryKind] | None = None
    """The only kinds of memory that it sees."""
    fields: frozenset[str] | None = None
    """The only fields that it sees: items' keys, and `external_id`, `phone` and `email`."""
    hidden_fields: frozenset[str] = frozenset()
    callers: frozenset[str] | None = None
    """The only callers that it sees, each as the key of one of their handles."""
    actor: str = "cli"
    """Its name in the audit log."""

    def __post_init__(self) -> None:
        for limit in ("fields", "hidden_fields"):
            if names := getattr(self, limit):
                force_setattr(self, limit, frozenset(map(field_name, names)))

    @property
    def limits_fields(self) -> bool:
        return self.fields is not None or bool(self.hidden_fields)

    @property
    def limits_content(self) -> bool:
        return self.limits_fields or self.kinds is not None

    @property
    def oversees(self) -> bool:
        """It reads every pool and every agent's episodes."""
        return self.role in ("supervisor", "admin") and self.agent_id is None

    def as_agent(self, agent_id: str | None) -> "Grant":
        """What one that oversees would see as that agent, within its own limits. With None, itself."""
        if agent_id in (None, self.agent_id):
            return self
        if not self.oversees:
            raise Forbidden("Only a supervisor or an admin may read as another agent.")
        return replace(self, role="agent", agent_id=agent_id)

    def may(self, permission: Permission) -> bool:
        limited = self.limits_content or self.agent_id is not None or self.callers is not None
        return permission in PERMISSIONS[self.role] and not (limited and permission in _UNLIMITED_ONLY)

    def require(self, permission: Permission) -> None:
        if permission not in PERMISSIONS[self.role]:
            raise Forbidden(f"The role {self.role} may not {permission}.")
        if not self.may(permission):
            raise Forbidden(f"A key that is bound to an agent, or limited in any way, may not {permission}.")

    def sees_kind(self, kind: MemoryKind) -> bool:
        """Free text can tell any field, so a key that is limited by field sees none."""
        if self.limits_fields and kind in ("message", "episode"):
            return False
        return self.kinds is None or kind in self.kinds

    def sees_field(self, name: str) -> bool:
        """A note is free text, so a key that is limited by field sees it only if it is named."""
        if name == NOTE and self.hidden_fields and self.fields is None:
            return False
        return name not in self.hidden_fields and (self.fields is None or name in self.fields)

    def sees_item(self, item: Item) -> bool:
        return self.sees_kind(item.kind) and self.sees_field(item.key)
