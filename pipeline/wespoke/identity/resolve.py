"""Who owns what: a pure function of the set of links and rulings, so their order cannot matter.

A handle is `kind:value`. A link is a set of handles that one caller showed in one conversation.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b

Link = tuple[str, ...]
Pair = tuple[str, str]

KINDS = ("external_id", "email", "phone")
"""From the surest sign of one person to the least: households share a phone more often than a mailbox."""


def kind_of(handle: str) -> str:
    return handle.partition(":")[0]


def strength(handle: str) -> tuple[int, str]:
    """Sorts the strongest handle first."""
    return KINDS.index(kind_of(handle)), handle


def outranking(handle: str, others: Iterable[str]) -> set[str]:
    """Those of a surer kind, which can tell apart two callers who both showed the handle."""
    surer = KINDS[: KINDS.index(kind_of(handle))]
    return {other for other in others if kind_of(other) in surer}


def individual_id(space: str, anchor: str) -> str:
    """Unkeyed, so that a replay or another deployment gives the same id."""
    return blake2b(f"{space}\0{anchor}".encode(), digest_size=12).hexdigest()


@dataclass(frozen=True)
class Ownership:
    """An individual is known by their anchor: the strongest of their handles. None is nobody."""

    of_handle: dict[str, str | None]
    of_link: dict[Link, str | None]

    def links_of(self, anchor: str | None) -> list[Link]:
        return [link for link, owner in self.of_link.items() if owner == anchor]

    def handles_of(self, anchor: str) -> tuple[str, ...]:
        return tuple(self._handles.get(anchor, ()))

    @cached_property
    def _handles(self) -> dict[str | None, list[str]]:
        handles = defaultdict(list)
        for handle, owner in sorted(self.of_handle.items()):
            handles[owner].append(handle)
        return handles


class _Groups:
    """Union-find in which the strongest handle is the root."""

    def __init__(self) -> None:
        self._parent: dict[str, str] = {}

    def anchor(self, handle: str) -> str:
        while handle in self._parent:
            handle = self._parent[handle]
        return handle

    def unite(self, one: str, other: str) -> None:
        stronger, weaker = sorted((self.anchor(one), self.anchor(other)), key=strength)
        if stronger != weaker:
            self._parent[weaker] = stronger


def resolve(
    links: Collection[Link], rulings: dict[Pair, bool], known_shared: Iterable[str] = ()
) -> Ownership:
    """Each handle joins the one individual that showed it beside a stronger handle.

    A handle that two individuals showed is shared, and names neither. A ruling is a pair, stronger first:
    true gives the weaker handle to the stronger's individual, and false keeps it from them.
    """
    kept = {link: _without_rulings(link, rulings) for link in links}
    beside: dict[str, list[Link]] = {handle: [] for group in (*links, *rulings) for handle in group}
    for handles in kept.values():
        for handle in handles:
            beside[handle].append(handles)
    given = defaultdict(list)
    for (stronger, weaker), together in rulings.items():
        if together:
            given[weaker].append(stronger)
    groups, shared = _Groups(), set(known_shared) - given.keys()

    def principal(handles: Link) -> str | None:
        return next((handle for handle in handles if handle not in shared), None)

    def claimants(handle: str) -> set[str]:
        principals = (principal(handles) for handles in beside[handle])
        return {groups.anchor(other) for other in principals if other and other != handle}

    def settle(handle: str) -> None:
        owners = set(given[handle]) if handle in given else claimants(handle)
        if len(owners) > 1 and handle not in given:
            shared.add(handle)
        elif handle not in shared:
            for owner in owners:
                groups.unite(owner, handle)

    ordered = sorted(beside, key=strength)
    phones = [handle for handle in ordered if kind_of(handle) == "phone"]
    for handle in ordered[: len(ordered) - len(phones)]:
        settle(handle)
    with_email = {groups.anchor(h) for h in ordered if kind_of(h) == "email" and h not in shared}
    open_phones = [phone for phone in phones if phone not in shared and phone not in given]
    for pair in _bridged(map(claimants, open_phones), with_email):
        groups.unite(*pair)
    for handle in phones:
        settle(handle)

    of_handle = {handle: None if handle in shared else groups.anchor(handle) for handle in ordered}
    owners = {link: principal(handles) for link, handles in kept.items()}
    return Ownership(of_handle, {link: handle and of_handle[handle] for link, handle in owners.items()})


def _without_rulings(link: Link, rulings: dict[Pair, bool]) -> Link:
    """The link's handles, strongest first, less any that an operator parted from a stronger one."""
    handles = sorted(link, key=strength)
    return tuple(h for h in handles if all(rulings.get((other, h), True) for other in handles))


def _bridged(claimants_of_phones: Iterable[set[str]], with_email: set[str]) -> list[Pair]:
    """An external id that has no e-mail address, and an address with no id, that only a phone connects."""
    pairs = set()
    for claimants in claimants_of_phones:
        named, *others = sorted(claimants, key=strength) or [""]
        kinds = [kind_of(named), *map(kind_of, others)]
        if kinds == ["external_id", "email"] and named not in with_email:
            pairs.add((named, others[0]))
    ends = Counter(end for pair in pairs for end in pair)
    return [pair for pair in pairs if all(ends[end] == 1 for end in pair)]
