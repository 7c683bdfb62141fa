"""The identity stage: handles, rulings and erasures in; each conversation's owner out.

It sees one command for each conversation, not for each turn, so one partition serves a whole space.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from msgspec import json

from wespoke.deployment import Keyring
from wespoke.identity.graph import Graph, LegRecord, Mark, Region
from wespoke.identity.resolve import Link, Ownership, individual_id, kind_of, strength
from wespoke.stage import Step
from wespoke_schemas.commands import Assign, Erase, EraseLeg, Handles, IdentityCommand, Ruling, Seen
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
        for command in commands:
            space = _Space(command.space, Graph(command.space, self._keyring, step), step)
            if isinstance(command, Seen):
                space.see(command)
            elif isinstance(command, Ruling):
                space.rule(command)
            else:
                space.erase(command)


@dataclass(frozen=True)
class _Space:
    name: str
    graph: Graph
    step: Step

    def see(self, seen: Seen) -> None:
        leg = LegRecord(seen.conversation_id, seen.leg)
        if self.graph.mark(leg).erased_at:
            return
        old = self.graph.link_of(leg)
        link = tuple(sorted({*old, *seen.handles}))
        if link == old:
            return
        if erased_at := self._erased_since(link, seen.started_at):
            self._erase_leg(leg, old, erased_at)
            self._forget_unused(old)
            return

        region = self.graph.region(link)
        before = region.resolve()
        if old:
            # The old link stays: a subset of the new one says nothing more, and other legs may have it.
            self.graph.remove_leg(leg, old)
        if link not in region.links:
            self.graph.add_link(link, region)
        after = self._announce(before, region)
        self.graph.put_leg(leg, link)
        if after.of_link[link] or old:
            self._assign(leg, after.of_link[link])

    def rule(self, ruling: Ruling) -> None:
        stronger, weaker = sorted(ruling.handles, key=strength)
        region = self.graph.region(ruling.handles)
        before = region.resolve()
        self.graph.add_ruling((stronger, weaker), ruling.together, ruling.at, region)
        self._announce(before, region)

    def erase(self, erase: Erase) -> None:
        """Also erases calls from a phone or an address that the individual shared, if nobody owns them."""
        region = self.graph.region([erase.handle])
        before = region.resolve()
        anchor = before.of_handle.get(erase.handle, erase.handle)
        if anchor is None:
            return
        own = {anchor, *before.handles_of(anchor)}
        links = {link for link, owner in before.of_link.items() if owner == anchor}
        shown = {handle for link in links for handle in link}
        links |= {link for link, owner in before.of_link.items() if owner is None and shown.issuperset(link)}
        for link in links:
            for leg in self.graph.legs(link):
                self._erase_leg(leg, link, erase.at)
            self.graph.remove_link(link, region)
        for pair in [pair for pair in region.rulings if own.intersection(pair)]:
            self.graph.remove_ruling(pair, region)

        others = {handle for link in region.links for handle in link}
        for handle in own | shown:
            if handle in own and handle not in others:
                self.graph.set_mark(handle, Mark(erase.at, named=kind_of(anchor) == "external_id"))
            elif handle in own or before.of_handle[handle] is None:
                # Otherwise the erased person's next call from the family phone would join a relative.
                self.graph.set_mark(handle, Mark(shared=True))
                region.shared.add(handle)
        self._announce(before, region)

    def _erased_since(self, link: Link, started_at: datetime) -> datetime | None:
        """The time of an erasure that covers a conversation: it was replayed, or was still on its way."""
        named = any(kind_of(handle) == "external_id" for handle in link)
        for handle in link:
            mark = self.graph.mark(handle)
            somebody_else = named and mark.named and kind_of(handle) != "external_id"
            if mark.erased_at and mark.erased_at >= started_at and not somebody_else:
                return mark.erased_at
        return None

    def _erase_leg(self, leg: LegRecord, link: Link, at: datetime) -> None:
        if link:
            self.graph.remove_leg(leg, link)
        self.graph.set_mark(leg, Mark(at))
        self.step.send(EraseLeg(self.name, leg.conversation_id, leg.leg, at))

    def _forget_unused(self, link: Link) -> None:
        """Removes the handles that a leg showed before it turned out to be an erased person's."""
        if link and not self.graph.legs(link):
            region = self.graph.region(link)
            before = region.resolve()
            self.graph.remove_link(link, region)
            self._announce(before, region)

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
