"""`wespoke worker`."""

import click

from wespoke.cli.options import with_settings
from wespoke.monitoring.logs import service_logs
from wespoke.settings import Settings


@click.command()
@click.option(
    "--drain", is_flag=True, help="Flush open conversations, and exit once every stage has caught up."
)
@with_settings
def worker(settings: Settings, drain: bool) -> None:
    """Run the pipeline on Kafka, creating any missing topics.

    Start as many workers as the topics have partitions. SIGTERM commits what has been read and leaves the
    group; a worker that is killed loses nothing either.
    """
    if not settings.kafka:
        raise click.UsageError("A worker needs --kafka HOST:PORT. Without Kafka, use `wespoke ingest`.")
    import uvloop

    from wespoke.worker.worker import run_worker

    with service_logs(settings.monitoring):
        uvloop.run(run_worker(settings, drain=drain))
