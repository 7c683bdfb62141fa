"""The memory stage: observations in; each individual's ledger and profiles out."""

from collections.abc import Sequence

from msgspec import json

from wespoke.memory.ledger import HANDLES, Ledger, ledger_prefix
from wespoke.memory.profile import build_profile
from wespoke.settings import Settings
from wespoke.stage import Step
from wespoke_schemas.commands import SHARED, Known, KnownItem, MemoryCommand, Observation, Withdraw
from wespoke_schemas.memory import claim_key, episode_key
from wespoke_schemas.profile import Profile
from wespoke_schemas.topics import Topic, profile_key


class MemoryStage:
    name = "memory"
    inbox = Topic.OBSERVATIONS
    state = Topic.LEDGER
    decoder = json.Decoder(MemoryCommand)

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def apply(self, commands: Sequence[MemoryCommand], step: Step) -> None:
        """Folds each individual once, however many of the commands are theirs."""
        for command in commands:
            prefix = ledger_prefix(command.space, command.individual_id)
            if isinstance(command, Observation):
                step.put(prefix + episode_key(command.key), command.episode)
                for number, claim in command.claims.items():
                    if claim is None:
                        step.delete(prefix + claim_key(command.key, number))
                    else:
                        step.put(prefix + claim_key(command.key, number), claim)
            elif isinstance(command, Withdraw):
                step.delete_all(f"{prefix}{command.key}/")
            elif command.handles:
                step.put(prefix + HANDLES, command.handles)
            else:
                step.delete(prefix + HANDLES)
        profiles = {
            (space, individual_id): self._publish(space, individual_id, step)
            for space, individual_id in dict.fromkeys((c.space, c.individual_id) for c in commands)
            if individual_id != SHARED
        }
        if self._settings.llm.model:
            for seen in {c.key: c for c in commands if isinstance(c, Observation)}.values():
                pools = profiles.get((seen.space, seen.individual_id), {})
                if profile := pools.get(self._settings.scope.pool_of(seen.episode.agent_id)):
                    step.send(Known(seen.space, seen.episode.conversation_id, seen.key, _for_llm(profile)))

    def _publish(self, space: str, individual_id: str, step: Step) -> dict[str, Profile]:
        ledger = Ledger.read(step.rows(ledger_prefix(space, individual_id)), self._settings.scope)
        pools = ledger.pools if ledger.handles else {}
        profiles = {}
        for pool, held in pools.items():
            profile = build_profile(space, pool, individual_id, ledger.handles, held, self._settings.memory)
            step.publish(Topic.PROFILES, profile_key(space, pool, individual_id), profile)
            profiles[pool] = profile

        # Remembered, not derived, so that an erasure still finds a profile after the pools were rearranged.
        row = f"{space}/{individual_id}"
        published = step.get(row, list[str]) or []
        for pool in published:
            if pool not in pools:
                step.publish(Topic.PROFILES, profile_key(space, pool, individual_id), None)
        if published and not pools:
            step.delete(row)
        elif published != sorted(pools):
            step.put(row, sorted(pools))
        return profiles


def _for_llm(profile: Profile) -> tuple[KnownItem, ...]:
    """The most relevant items of each part that a conversation can end. The LLM is shown a few of them."""
    parts = (profile.open_items, profile.do_not, profile.facts, profile.preferences)
    return tuple(KnownItem(i.kind, i.key, i.value, i.polarity) for part in parts for i in part[:15])
