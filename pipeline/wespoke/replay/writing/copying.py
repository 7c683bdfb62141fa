"""Gives a copy the live store's word on who is who, and takes out of it what the live store has lost."""

from collections.abc import Callable, Iterator
from functools import partial

from msgspec import json

from wespoke.conversation.recording.episodes import EpisodeState
from wespoke.memory.ledger import HANDLES
from wespoke.replay.stamps import stamp_of, version_of
from wespoke.replay.targets.target import Target
from wespoke.replay.writing.episodes import EPISODES_A_STEP, EpisodeWriter
from wespoke.replay.writing.rows import episode_rows, is_episode_row, paired
from wespoke.stage import Step
from wespoke_connectors.paging import pages
from wespoke_connectors.tables import Row, Tables
from wespoke_schemas.commands import Handles
from wespoke_schemas.topics import Topic

ROWS_A_STEP = 2000


def copy_table(
    target: Target, topic: Topic, shared: Callable[[str], bool] = bool, wanted: Callable[[str], bool] = bool
) -> None:
    """Makes the copy's `shared` rows equal to those of the live store that are also `wanted`."""
    theirs = (row for row in target.live.tables.scan(topic) if shared(row[0]) and wanted(row[0]))
    pairs = paired(theirs, (row for row in target.tables.scan(topic) if shared(row[0])))
    for page in pages(((key, live) for key, live, own in pairs if live != own), ROWS_A_STEP):
        with target.tables.transaction():
            target.tables.write(topic, page)
        target.commit()


def copy_conversations(target: Target) -> None:
    """Their legs, sightings and timers, without their episodes."""
    copy_table(target, Topic.CONVERSATIONS, lambda key: not is_episode_row(key))


def prune(target: Target) -> None:
    """Afterwards the copy holds nothing that has been erased or deleted. No model is needed for it."""
    writer = EpisodeWriter(target.live.tables, target.store)
    for page in pages(_lost_episodes(target.live.tables, target.tables), EPISODES_A_STEP):
        writer.remove(page)
        target.commit()
    copy_table(target, Topic.IDENTITIES)
    copy_table(target, Topic.HANDLES)
    copy_conversations(target)
    pairs = paired(_handles(target.live.tables), _handles(target.tables))
    for rows in pages(((key, live) for key, live, own in pairs if live != own), ROWS_A_STEP):
        target.store.driver.run(partial(_send_handles, rows))
        target.commit()


def _lost_episodes(live: Tables, copy: Tables) -> Iterator[str]:
    """Also those that have lost a part since they were copied: the next replay makes them anew."""
    for key, row, own in paired(episode_rows(live), episode_rows(copy)):
        episode = key.partition("/")[0]
        if row is None:
            yield episode
        elif own:
            theirs = json.decode(row, type=EpisodeState)
            begun_anew = theirs.episode.started_at > json.decode(own, type=EpisodeState).episode.started_at
            stamp = stamp_of(copy, episode) if theirs.redacted else None
            if begun_anew or (theirs.redacted and (not stamp or stamp.version != version_of(live, episode))):
                yield episode


def _handles(tables: Tables) -> Iterator[tuple[str, bytes]]:
    return (row for row in tables.scan(Topic.LEDGER) if row[0].split("/")[2:] == [HANDLES])


def _send_handles(rows: list[Row], step: Step) -> None:
    for key, record in rows:
        space, individual_id, _ = key.split("/")
        step.send(Handles(space, individual_id, json.decode(record or b"[]", type=tuple[str, ...])))
