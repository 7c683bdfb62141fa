"""Takes things out of the conversation stage. What it has seen is remembered, so a replay adds none again."""

from datetime import datetime

from wespoke.conversation.admission.legs import Conversation, episode_name
from wespoke.conversation.admission.repeats import Sightings
from wespoke.conversation.admission.transcript import Transcript
from wespoke.conversation.recording.episodes import EpisodeState
from wespoke.conversation.timers import DropAnonymous, DropMessages, Timer
from wespoke.stage import Step
from wespoke_schemas.commands import Left
from wespoke_schemas.memory import episode_key, message_key
from wespoke_schemas.topics import Topic


def episodes_of(key: str, conversation: Conversation, number: int, step: Step) -> list[EpisodeState]:
    count = len(conversation.legs[number].agents)
    states = (step.get(episode_key(episode_name(key, number, n)), EpisodeState) for n in range(count))
    return [state for state in states if state]


def erase_leg(key: str, conversation: Conversation, number: int, at: datetime, step: Step) -> None:
    """What remains stops a replay and the rest of a call in progress.

    That is the leg's hashed handles, its times, its length, and the hashed ids of a vendor's messages.
    """
    leg = conversation.legs[number]
    # Earlier releases did not count a leg's history.
    leg.history = leg.history or conversation.transcript.next_seq
    _empty(key, conversation, number, step, keep_ids=leg.vendors_ids)
    leg.erased, leg.latest = True, max(leg.latest, at)


def drop_episode(state: EpisodeState, step: Step) -> None:
    """With its last episode a leg leaves the identity stage, which can then forget its handles."""
    state.delete(step)
    key, number, _ = state.key.split(".")
    conversation = step.get(key, Conversation)
    if conversation and not episodes_of(key, conversation, int(number), step):
        leg = conversation.legs[int(number)]
        leg.owner, leg.left = None, True
        step.put(key, conversation)
        step.send(Left(state.space, state.episode.conversation_id, int(number)))


def on_timer(timer: Timer, step: Step) -> None:
    if isinstance(timer, DropAnonymous):
        _drop_anonymous(timer.conversation, timer.leg, step)
    elif isinstance(timer, DropMessages):
        for number in range(timer.start, timer.stop):
            step.publish(Topic.MEMORIES, message_key(timer.episode, number), None)
    elif (
        state := step.get(episode_key(timer.episode), EpisodeState)
    ) and state.arrived_at == timer.arrived_at:
        drop_episode(state, step)


def _empty(key: str, conversation: Conversation, number: int, step: Step, keep_ids: bool = False) -> None:
    for episode in episodes_of(key, conversation, number, step):
        episode.delete(step)
    for row, sightings in step.scan(f"{key}/seen/", Sightings):
        others = [sighting for sighting in sightings if sighting[0] != number]
        if others == sightings:
            continue
        if others or keep_ids:
            step.put(row, others)
        else:
            step.delete(row)
    leg = conversation.legs[number]
    leg.owner, leg.agents, leg.agent = None, [], 0
    conversation.transcript.before = {}
    if not any(other.agents for other in conversation.legs):
        conversation.transcript = Transcript(next_seq=conversation.transcript.next_seq)


def _drop_anonymous(key: str, number: int, step: Step) -> None:
    conversation = step.get(key, Conversation)
    if conversation is None or conversation.legs[number].handles:
        return
    if any(episode.has_resources for episode in episodes_of(key, conversation, number, step)):
        return
    _empty(key, conversation, number, step)
    conversation.legs[number].on_notice = False
    if len(conversation.legs) == 1:
        step.delete(key)
    else:
        step.put(key, conversation)
