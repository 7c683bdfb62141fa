"""The identity stage: handles, rulings and erasures in; each conversation's owner out.

It sees one command for each conversation, not for each turn, so one partition serves a whole space.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby

from msgspec import json
from msgspec.structs import replace

from wespoke.deployment import Keyring
from wespoke.identity.graph import Graph, LegRecord, LegRow, Mark, Region
from wespoke.identity.resolve import Link, Ownership, individual_id, kind_of, outranking, strength
from wespoke.stage import Step
from wespoke_schemas.commands import Assign, Erase, EraseLeg, Handles, IdentityCommand, Left, Ruling, Seen
from wespoke_schemas.profile import HandleOwner
from wespoke_schemas.topics import Topic, handle_key


class IdentityStage:
    name = "identity"
    inbox = Topic.IDENTITY_COMMANDS
    state = Topic.IDENTITIES
    decoder = json.Decoder(IdentityCommand)

    def __init__(self, keyring: Keyring) -> None:
        self._keyring = keyring

    def apply(self, commands: Sequence[IdentityCommand], step: Step) -> None:
        """Settles a run of `Seen` at once, so that a backlog costs no more for a caller with many handles."""
        for name, of_space in groupby(commands, lambda command: command.space):
            space = _Space(name, Graph(name, self._keyring, step), step)
            for command in of_space:
                if isinstance(command, Seen):
                    space.see(command)
                    continue
                space.settle()
                if isinstance(command, Ruling):
                    space.rule(command)
                elif isinstance(command, Left):
                    space.leave(command)
                else:
                    space.erase(command)
            space.settle()


@dataclass(frozen=True)
class _Space:
    name: str
    graph: Graph
    step: Step
    unsettled: dict[LegRecord, tuple[LegRow, Link]] = field(default_factory=dict)
    """Legs that have shown new handles, each with all of its handles. The graph does not have them yet."""

    def see(self, seen: Seen) -> None:
        leg = LegRecord(seen.conversation_id, seen.leg)
        if self.graph.mark(leg).erased_at:
            return
        old = self.unsettled[leg][1] if leg in self.unsettled else self.graph.link_of(leg)
        link = tuple(sorted({*old, *seen.handles}))
        if link == old:
            return
        if not self._dropped(leg, old, link, seen.started_at):
            self.unsettled[leg] = LegRow(leg.conversation_id, leg.leg, seen.started_at), link

    def settle(self) -> None:
        """Adds the unsettled legs to the graph, and tells them and all whom they affect who owns them."""
        if not self.unsettled:
            return
        region = self.graph.region(handle for _, link in self.unsettled.values() for handle in link)
        before = region.resolve()
        relinked = set()
        for leg, link in self.unsettled.values():
            if old := self.graph.link_of(leg):
                relinked.add(leg)
                self.graph.remove_leg(leg, old)
                if old in region.links and not next(self.graph.legs(old), None):
                    self.graph.remove_link(old, region)
            if link not in region.links:
                self.graph.add_link(link, region)
            self.graph.put_leg(leg, link)
        after = self._announce(before, region)
        for leg, link in self.unsettled.values():
            if after.of_link[link] or leg in relinked:
                self._assign(leg, after.of_link[link])
        self.unsettled.clear()

    def rule(self, ruling: Ruling) -> None:
        stronger, weaker = sorted(ruling.handles, key=strength)
        region = self.graph.region(ruling.handles)
        before = region.resolve()
        self.graph.add_ruling((stronger, weaker), ruling.together, ruling.at, region)
        self._announce(before, region)

    def erase(self, erase: Erase, kinds: Collection[str] = ()) -> None:
        """Also erases calls from a phone or an address that the individual shared, if nobody owns them.

        `kinds` are those of any handles that they had outside the graph.
        """
        region = self.graph.region([erase.handle])
        before = region.resolve()
        anchor = before.of_handle.get(erase.handle, erase.handle)
        if anchor is None:
            return
        own = {anchor, *before.handles_of(anchor)}
        links = set(before.links_of(anchor))
        shown = {handle for link in links for handle in link}
        links |= {link for link in before.links_of(None) if shown.issuperset(link)}
        for link in links:
            for leg in self.graph.legs(link):
                self._erase_leg(leg, link, erase.at)
        self._remove(links, own, before, region)
        # Erasing the same handle twice must not forget what the first erasure knew.
        kinds = {*kinds, *map(kind_of, own), *(() if links else self.graph.mark(anchor).kinds)}
        for handle in own - region.shared:
            self.graph.set_mark(handle, Mark(erase.at).with_kinds(kinds))
        self._announce(before, region)

    def _dropped(self, leg: LegRecord, old: Link, link: Link, started_at: datetime) -> bool:
        """Erases a leg if it is an erased person's: it was replayed, or was still on its way."""
        if not (marks := self._erased_since(link, started_at)):
            return False
        self.settle()
        theirs = [mark for handle, mark in marks.items() if not self._is_another(link, handle, started_at)]
        if not theirs:
            for handle in marks:
                self._share(handle)
            return False
        at = min(mark.erased_at for mark in theirs if mark.erased_at)
        self._erase_leg(leg, old, at)
        self._erase_aliases(link, at, {kind for mark in theirs for kind in mark.kinds})
        return True

    def _erased_since(self, handles: Iterable[str], since: datetime) -> dict[str, Mark]:
        marks = ((handle, self.graph.mark(handle)) for handle in handles)
        return {handle: mark for handle, mark in marks if mark.erased_at and mark.erased_at >= since}

    def _is_another(self, link: Link, erased: str, started_at: datetime) -> bool:
        """Whether a caller has a different id or address from the erased person whose handle they show."""
        stronger = outranking(erased, link)
        ownership = self.graph.region(stronger).resolve()
        anchors = filter(None, (ownership.of_handle.get(handle, handle) for handle in stronger))
        own = outranking(erased, (h for anchor in anchors for h in (anchor, *ownership.handles_of(anchor))))
        return self._differ(own, self.graph.mark(erased).kinds, started_at)

    def _differ(self, handles: set[str], erased_kinds: set[str], since: datetime) -> bool:
        """Whether these handles are of a kind that an erased person had, and none is that person's."""
        return not erased_kinds.isdisjoint(map(kind_of, handles)) and not self._erased_since(handles, since)

    def _share(self, handle: str) -> None:
        """An erased person and another both showed it, so it names neither, as if they had come in time."""
        region = self.graph.region([handle])
        before = region.resolve()
        self.graph.set_mark(handle, replace(self.graph.mark(handle), shared=True))
        region.shared.add(handle)
        self._announce(before, region)

    def _erase_leg(self, leg: LegRecord, link: Link, at: datetime) -> None:
        if link:
            self.graph.remove_leg(leg, link)
        self.graph.set_mark(leg, Mark(at))
        self.step.send(EraseLeg(self.name, leg.conversation_id, leg.leg, at))

    def _erase_aliases(self, link: Link, at: datetime, kinds: set[str]) -> None:
        """A call that was still on its way at an erasure may show more handles of the erased person.

        They go too, with any older calls, unless they name somebody with another id or address, or a later
        call. `kinds` are those of the handles that the person is known to have had.
        """
        kinds = kinds.union(map(kind_of, link))
        for handle in link:
            if (mark := self.graph.mark(handle)) != Mark():
                if kind_of(handle) == "external_id":
                    self.graph.set_mark(handle, mark.with_kinds(kinds))
                continue
            ownership = self.graph.region([handle]).resolve()
            if not (anchor := ownership.of_handle.get(handle, handle)):
                continue
            legs = [leg for found in ownership.links_of(anchor) for leg in self.graph.legs(found)]
            stronger = outranking(handle, ownership.handles_of(anchor))
            named = kind_of(anchor) == "external_id"
            if legs and stronger.isdisjoint(link) and self._differ(stronger, kinds, at):
                self._share(handle)
            elif not (legs and named) and all(leg.started_at <= at for leg in legs):
                self.erase(Erase(self.name, handle, at), kinds)

    def leave(self, left: Left) -> None:
        """Forgets an individual's handles once none of their conversations is left."""
        leg = LegRecord(left.conversation_id, left.leg)
        if not (link := self.graph.link_of(leg)):
            return
        self.graph.remove_leg(leg, link)
        region = self.graph.region(link)
        before = region.resolve()
        anchor = before.of_link.get(link)
        links = before.links_of(anchor) if anchor else [link]
        if link in region.links and not any(next(self.graph.legs(found), None) for found in links):
            self._remove(links, set(before.handles_of(anchor)) if anchor else set(), before, region)
            self._announce(before, region)

    def _remove(self, links: Collection[Link], own: set[str], before: Ownership, region: Region) -> None:
        for link in links:
            self.graph.remove_link(link, region)
        for pair in [pair for pair in region.rulings if own.intersection(pair)]:
            self.graph.remove_ruling(pair, region)
        others = {handle for link in region.links for handle in link}
        for handle in {handle for link in links for handle in link}:
            if before.of_handle.get(handle) is None or (handle in own and handle in others):
                # Otherwise this person's next call from the family phone would join a relative.
                self.graph.set_mark(handle, Mark(shared=True))
                region.shared.add(handle)

    def _announce(self, before: Ownership, region: Region) -> Ownership:
        """Sends out every difference between the old ownership and the region's present one."""
        after = region.resolve()
        touched = set()
        for handle in sorted(before.of_handle.keys() | after.of_handle.keys()):
            was, now = before.of_handle.get(handle, ""), after.of_handle.get(handle, "")
            if was != now:
                owner = None if now == "" else HandleOwner(self._id(now))
                self.step.publish(Topic.HANDLES, handle_key(self.name, handle), owner)
                touched |= {was, now}
        for anchor in sorted(filter(None, touched)):
            self.step.send(Handles(self.name, individual_id(self.name, anchor), after.handles_of(anchor)))
        for link, owner_now in sorted(after.of_link.items()):
            if before.of_link.get(link, owner_now) != owner_now:
                for leg in self.graph.legs(link):
                    self._assign(leg, owner_now)
        return after

    def _assign(self, leg: LegRecord, anchor: str | None) -> None:
        self.step.send(Assign(self.name, leg.conversation_id, leg.leg, self._id(anchor)))

    def _id(self, anchor: str | None) -> str | None:
        return anchor and individual_id(self.name, anchor)
