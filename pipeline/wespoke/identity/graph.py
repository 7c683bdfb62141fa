"""One space's links, rulings and erasure marks, as rows of the identity stage's state under its name."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice

from msgspec import Struct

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


@dataclass
class Region:
    """Everything that bears on who owns some handles."""

    links: set[Link] = field(default_factory=set)
    rulings: dict[Pair, bool] = field(default_factory=dict)
    shared: set[str] = field(default_factory=set)

    def resolve(self) -> Ownership:
        return resolve(self.links, self.rulings, self.shared)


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
                    region.rulings[edge.handles[0], edge.handles[1]] = edge.together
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
        earlier = self._step.get(self._edge_key(pair[0], "ruling", pair), Edge)
        if earlier and earlier.ruled_at and (earlier.ruled_at, not earlier.together) >= (at, not together):
            return
        region.rulings[pair] = together
        for handle in pair:
            self._step.put(self._edge_key(handle, "ruling", pair), Edge(pair, together, at))

    def remove_ruling(self, pair: Pair, region: Region) -> None:
        del region.rulings[pair]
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
