"""One space's links, rulings and erasure marks, as rows of the identity stage's state under its name."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from wespoke.deployment import Keyring
from wespoke.identity.resolve import Link, Ownership, Pair, kind_of, resolve
from wespoke.stage import Step

CROWD = 50
"""A phone or an address in more links than this is a switchboard or a placeholder, and is shared for good."""


class Edge(Struct, frozen=True, omit_defaults=True):
    """A link, or a ruling on a pair. It is stored under each of its handles."""

    handles: tuple[str, ...]
    together: bool | None = None
    ruled_at: datetime | None = None
    given_at: datetime | None = None
    """When a ruling last gave this phone or address to the stronger handle, even if another has undone it."""


class LegRecord(Struct, frozen=True):
    conversation_id: str
    leg: int


class LegRow(LegRecord, frozen=True):
    started_at: datetime


class Mark(Struct, frozen=True, omit_defaults=True):
    """All that is left of a handle or a leg after an erasure, under its keyed hash."""

    erased_at: datetime | None = None
    named: bool = False
    """The erased individual had an external id, so a caller with another one is somebody else."""
    shared: bool = False
    emailed: bool = False
    """They had an e-mail address, so a caller with another one and their phone is somebody else."""

    @property
    def kinds(self) -> set[str]:
        return {kind for kind, had in (("external_id", self.named), ("email", self.emailed)) if had}

    def with_kinds(self, kinds: Collection[str]) -> "Mark":
        had = self.kinds.union(kinds)
        return replace(self, named="external_id" in had, emailed="email" in had)


@dataclass
class Region:
    """Everything that bears on who owns some handles."""

    links: set[Link] = field(default_factory=set)
    rulings: dict[Pair, bool] = field(default_factory=dict)
    shared: set[str] = field(default_factory=set)
    given_at: dict[Pair, datetime] = field(default_factory=dict)

    def add_ruling(self, edge: Edge) -> None:
        pair = edge.handles[0], edge.handles[1]
        self.rulings[pair] = bool(edge.together)
        if edge.given_at:
            self.given_at[pair] = edge.given_at

    def resolve(self) -> Ownership:
        """A phone or an address that was given to several callers is the last one's."""
        in_order = sorted(self.given_at, key=lambda pair: (self.given_at[pair], pair))
        last = {weaker: stronger for stronger, weaker in in_order}
        standing = {
            (stronger, weaker): together
            for (stronger, weaker), together in self.rulings.items()
            if not together or last.get(weaker, stronger) == stronger
        }
        return resolve(self.links, standing, self.shared)


class Graph:
    def __init__(self, space: str, keyring: Keyring, step: Step) -> None:
        self._space, self._keyring, self._step = space, keyring, step

    def _hash(self, *parts: str) -> str:
        return self._keyring.hash("identity", self._space, *parts)

    def region(self, handles: Iterable[str]) -> Region:
        """Follows edges outwards, but not through a handle that is shared for good."""
        region, visited = Region(), set(handles)
        queue = list(visited)
        while queue:
            handle = queue.pop()
            closed = self.mark(handle).shared
            if closed:
                region.shared.add(handle)
                if self._step.get(self._edge_key(handle, "link", (handle,)), Edge):
                    region.links.add((handle,))
            for edge in self._edges(handle, "ruling/" if closed else ""):
                if edge.together is None:
                    region.links.add(edge.handles)
                else:
                    region.add_ruling(edge)
                queue += [other for other in edge.handles if other not in visited]
                visited.update(edge.handles)
        return region

    def add_link(self, link: Link, region: Region) -> None:
        region.links.add(link)
        for handle in link:
            self._step.put(self._edge_key(handle, "link", link), Edge(link))
            if handle in region.shared or kind_of(handle) == "external_id":
                continue
            if next(islice(self._edges(handle, "link/"), CROWD, None), None):
                self.set_mark(handle, Mark(shared=True))
                region.shared.add(handle)

    def remove_link(self, link: Link, region: Region) -> None:
        region.links.remove(link)
        for handle in link:
            self._step.delete(self._edge_key(handle, "link", link))

    def add_ruling(self, pair: Pair, together: bool, at: datetime, region: Region) -> None:
        """The later ruling holds; at the same time, the one that keeps them apart."""
        edge = self._step.get(self._edge_key(pair[0], "ruling", pair), Edge) or Edge(pair)
        if not edge.ruled_at or (edge.ruled_at, not edge.together) < (at, not together):
            edge = replace(edge, together=together, ruled_at=at)
        if together and kind_of(pair[1]) != "external_id":
            edge = replace(edge, given_at=max(at, edge.given_at or at))
        region.add_ruling(edge)
        for handle in pair:
            self._step.put(self._edge_key(handle, "ruling", pair), edge)

    def remove_ruling(self, pair: Pair, region: Region) -> None:
        del region.rulings[pair]
        region.given_at.pop(pair, None)
        for handle in pair:
            self._step.delete(self._edge_key(handle, "ruling", pair))

    def _edge_key(self, handle: str, sort: str, handles: tuple[str, ...]) -> str:
        return f"{self._space}/edge/{self._hash(handle)}/{sort}/{self._hash(*handles)}"

    def _edges(self, handle: str, sort: str) -> Iterator[Edge]:
        return (edge for _, edge in self._step.scan(f"{self._space}/edge/{self._hash(handle)}/{sort}", Edge))

    def link_of(self, leg: LegRecord) -> Link:
        """All the handles that a leg has shown."""
        return self._step.get(f"{self._space}/leg/{self._hash(_name(leg))}", Link) or ()

    def legs(self, link: Link) -> Iterator[LegRow]:
        return (leg for _, leg in self._step.scan(f"{self._space}/link/{self._hash(*link)}/", LegRow))

    def put_leg(self, leg: LegRow, link: Link) -> None:
        self._step.put(f"{self._space}/leg/{self._hash(_name(leg))}", link)
        self._step.put(f"{self._space}/link/{self._hash(*link)}/{self._hash(_name(leg))}", leg)

    def remove_leg(self, leg: LegRecord, link: Link) -> None:
        self._step.delete(f"{self._space}/leg/{self._hash(_name(leg))}")
        self._step.delete(f"{self._space}/link/{self._hash(*link)}/{self._hash(_name(leg))}")

    def mark(self, subject: str | LegRecord) -> Mark:
        return self._step.get(f"{self._space}/mark/{self._hash(_name(subject))}", Mark) or Mark()

    def set_mark(self, subject: str | LegRecord, mark: Mark) -> None:
        self._step.put(f"{self._space}/mark/{self._hash(_name(subject))}", mark)


def _name(subject: str | LegRecord) -> str:
    return subject if isinstance(subject, str) else f"leg:{subject.leg}:{subject.conversation_id}"
