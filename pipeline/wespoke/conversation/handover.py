"""With an LLM: hands an episode's masked turns to the LLM stage, and takes its results back."""

from msgspec.structs import replace

from wespoke.control.agents import AgentSettings
from wespoke.conversation.admission.admitted import Run
from wespoke.conversation.recording.episodes import EpisodeState
from wespoke.conversation.recording.recorder import Addition
from wespoke.extraction.base import Extraction
from wespoke.extraction.llm.portions import portions
from wespoke.stage import Step
from wespoke_schemas.claim import Claim
from wespoke_schemas.commands import Extracted, Heard, Retell
from wespoke_schemas.episode import Story
from wespoke_schemas.memory import episode_key


def hand_over(
    state: EpisodeState, run: Run, local: Extraction, agent: AgentSettings, most_turns: int, step: Step
) -> list[Claim]:
    """The local story stands in until the LLM stage has given one. The local claims are held back.

    Returns those of them that the agent never stores, so that their turns are withheld now, from the LLM too.
    """
    if not state.extracted:
        state.retell(local.story)
    withheld = [claim for claim in local.claims if not agent.stores(claim)]
    told = _told(state)
    for turns, claims in portions(run.turns, local, withheld, most_turns):
        step.send(
            replace(
                _heard(state),
                turns=tuple(turns),
                local_claims=tuple(claims),
                local_story=Story(outcome=local.story.outcome) if withheld else local.story,
                told=told,
                shared=run.shared,
            )
        )
        state.handed_over += len(turns)
    return withheld


def hand_over_end(state: EpisodeState, step: Step) -> None:
    step.send(replace(_heard(state), ended=True))


def hand_over_redaction(state: EpisodeState, step: Step) -> None:
    if state.handed_over:
        step.send(Retell(state.space, state.episode.conversation_id, state.key, _told(state)))


def take_back(result: Extracted, step: Step) -> list[Addition]:
    """What a result adds: nothing if its episode has been deleted or its turns have had a result already."""
    state = step.get(episode_key(result.key), EpisodeState)
    if state is None or result.turns[0] < state.extracted:
        return []
    state.extracted = result.turns[1]
    state.retell(result.story)
    return [Addition(state, [], result.claims)]


def _told(state: EpisodeState) -> Story | None:
    fields = {name: getattr(state.episode, name) for name in Story.__struct_fields__}
    return Story(**fields) if state.extracted else None


def _heard(state: EpisodeState) -> Heard:
    return Heard(state.space, state.episode.conversation_id, state.key, state.handed_over)
