"""The memory stage: observations in; each individual's ledger and profiles out."""

from collections.abc import Sequence

from msgspec import json

from wespoke.memory.ledger import HANDLES, Ledger, ledger_prefix
from wespoke.memory.profile import build_profile
from wespoke.settings import Settings
from wespoke.stage import Step
from wespoke_schemas.commands import SHARED, MemoryCommand, Observation, Withdraw
from wespoke_schemas.memory import claim_key, episode_key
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
                    step.put(prefix + claim_key(command.key, number), claim)
            elif isinstance(command, Withdraw):
                step.delete_all(f"{prefix}{command.key}/")
            elif command.handles:
                step.put(prefix + HANDLES, command.handles)
            else:
                step.delete(prefix + HANDLES)
        for space, individual_id in dict.fromkeys((c.space, c.individual_id) for c in commands):
            if individual_id != SHARED:
                self._publish(space, individual_id, step)

    def _publish(self, space: str, individual_id: str, step: Step) -> None:
        ledger = Ledger.read(step.rows(ledger_prefix(space, individual_id)), self._settings.scope)
        pools = ledger.pools if ledger.handles else {}
        for pool, held in pools.items():
            profile = build_profile(space, pool, individual_id, ledger.handles, held, self._settings.memory)
            step.publish(Topic.PROFILES, profile_key(space, pool, individual_id), profile)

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
