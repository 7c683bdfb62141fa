"""`wespoke status`."""

import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime

import click

from wespoke.cli.options import json_option, with_settings
from wespoke.cli.output import write_json, write_text
from wespoke.monitoring.monitor import Monitor
from wespoke.settings import Settings
from wespoke.store import Store, open_store
from wespoke_connectors.outage import Outage
from wespoke_schemas.status import Health, Status
from wespoke_schemas.topics import Topic

RECENT_LETTERS = 1000
"""Of each partition."""


@click.command()
@click.option("--partitions", is_flag=True, help="List every partition, not only those that are behind.")
@click.option("--watch", is_flag=True, help="Ask again every few seconds, and show throughput too.")
@json_option
@with_settings
def status(settings: Settings, partitions: bool, watch: bool, as_json: bool) -> None:
    """Show each stage's lag and each provider's health. The exit status is 1 if there is a problem.

    Lag is asked of the broker, so it shows also when every worker is dead.
    """

    def show(found: Status) -> None:
        if as_json:
            write_json(found)
        else:
            if watch:
                click.clear()
            write_text("\n".join(_lines(found, partitions)))
        sys.stdout.flush()

    try:
        store = open_store(settings)
    except Outage as outage:
        show(_without_kafka(outage))
        sys.exit(1)
    with store, suppress(KeyboardInterrupt):
        monitor = Monitor(store)
        while True:
            monitor.refresh()
            show(found := monitor.status())
            if found.stages and found.mode == "kafka" and not as_json:
                _mention_dead_letters(store)
            if not watch:
                sys.exit(not found.healthy)
            time.sleep(settings.monitoring.interval_seconds)
            with suppress(Outage):
                store.catch_up(Topic.CONTROL)


def _mention_dead_letters(store: Store) -> None:
    from wespoke.cluster.store import ClusterStore
    from wespoke.monitoring.dead_letters import open_letters

    assert isinstance(store, ClusterStore)
    with suppress(Outage):
        if letters := open_letters(store.cluster, RECENT_LETTERS):
            click.echo(f"Recent dead letters: {len(letters):,}. `wespoke dead-letters list` shows them.")


def _without_kafka(outage: Outage) -> Status:
    return Status(
        at=datetime.now(UTC),
        mode="kafka",
        healthy=False,
        problems=[f"kafka is down. {outage}"],
        freshness_seconds=None,
        arrived_per_second=None,
        processed_per_second=None,
        stages=[],
        providers=[Health("kafka", up=False, cause=str(outage))],
        copies=[],
    )


def _lines(found: Status, every_partition: bool) -> Iterator[str]:
    yield from found.problems or ["Healthy."]
    if found.mode == "embedded":
        yield "\nThe store is embedded, so nothing waits in a queue."
    elif found.stages:
        yield from _lag_table(found, every_partition)
        yield f"\nProfiles are at most {found.freshness_seconds:,.1f} s behind."
        if found.arrived_per_second is not None:
            yield f"{found.arrived_per_second:,.1f} records/s in, {found.processed_per_second:,.1f} done."
    yield "\nProviders: " + ", ".join(f"{h.provider} {'up' if h.up else 'DOWN'}" for h in found.providers)
    for copy in found.copies:
        yield f"Copy: {copy.name}, as of {copy.as_of:%Y-%m-%d %H:%M} UTC"


def _lag_table(found: Status, every_partition: bool) -> Iterator[str]:
    rows = [("Stage", "Workers", "Lag", "Oldest")]
    for stage in found.stages:
        rows.append((stage.stage, str(stage.workers), f"{stage.records:,}", f"{stage.oldest_seconds:,.1f} s"))
        rows += [
            (f"  {lag.topic}/{lag.partition}", "", f"{lag.records:,}", f"{lag.oldest_seconds:,.1f} s")
            for lag in stage.partitions
            if lag.records or every_partition
        ]
    width = max(len(row[0]) for row in rows)
    yield ""
    for name, workers, records, oldest in rows:
        yield f"{name:<{width}}  {workers:>7}  {records:>11}  {oldest:>11}"
