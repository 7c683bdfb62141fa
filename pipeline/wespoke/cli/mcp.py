"""`wespoke mcp`."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime

import click

from wespoke.access.grant import Grant
from wespoke.access.view import View
from wespoke.cli.options import space_option, with_settings
from wespoke.control.notes import save_note
from wespoke.monitoring.logs import service_logs
from wespoke.recall.search.searcher import Searcher
from wespoke.refusals import Forbidden, NotFound
from wespoke.settings import Settings
from wespoke.store import Store, open_store
from wespoke_connectors.client.http import Client, Refused
from wespoke_connectors.client.mcp import serve_stdio
from wespoke_connectors.client.tools import Memory, MemoryTools
from wespoke_connectors.formats.base import BadInput
from wespoke_schemas.api import Note, NoteKind, Problem, Saved
from wespoke_schemas.entry import DEFAULT
from wespoke_schemas.memory import MemoryKind
from wespoke_schemas.search import Hit
from wespoke_schemas.topics import Topic


@click.command()
@click.option("--customer", metavar="WHO", envvar="WESPOKE_CUSTOMER", required=True, help="The one caller.")
@click.option("--url", envvar="WESPOKE_URL", help="Go through this server, with the key in WESPOKE_API_KEY.")
@click.option("--agent", help="Without --url: act as this agent.")
@click.option("--read-only", is_flag=True, help="Leave out save_to_memory.")
@space_option
@with_settings
def mcp(
    settings: Settings, customer: str, url: str | None, agent: str | None, read_only: bool, space: str
) -> None:
    """Serve search_memory and save_to_memory to an MCP host, on standard input and output.

    The host names the caller here, or in WESPOKE_CUSTOMER, and the model cannot choose another. WHO is an
    external id, a phone number or an e-mail address.
    """
    if url and (agent or space != DEFAULT):
        raise click.UsageError("With --url, the API key decides the agent and the space.")
    with ExitStack() as stack:
        try:
            if url:
                memory: Memory = stack.enter_context(Client(url))
            else:
                grant = Grant(space=space, role="agent", agent_id=agent or DEFAULT, actor="mcp")
                memory = StoreMemory(stack.enter_context(open_store(settings, create=True)), grant)
            tools = MemoryTools(memory, customer, read_only=read_only)
        except ValueError as error:
            raise click.UsageError(str(error)) from None
        with service_logs(settings.monitoring):
            asyncio.run(serve_stdio(tools))


class StoreMemory:
    """What the tools need, straight from a store."""

    def __init__(self, store: Store, grant: Grant) -> None:
        self._store, self._grant = store, grant

    def search(self, customer: str, query: str, kinds: Sequence[MemoryKind], limit: int) -> list[Hit]:
        store = self._store
        store.catch_up(Topic.HANDLES, Topic.LEDGER, Topic.MEMORIES)
        store.index.update()
        with _refusing():
            view = View(store, self._grant)
            return view.recall(
                Searcher(store, store.models.embedder),
                query,
                view.known(customer),
                datetime.now(UTC),
                kinds,
                limit,
            )

    def save(self, customer: str, text: str, kind: NoteKind) -> Saved:
        self._store.catch_up(Topic.HANDLES)
        with _refusing():
            return save_note(self._store, self._grant, Note(customer=customer, text=text, kind=kind))


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except (BadInput, Forbidden, NotFound) as error:
        raise Refused(Problem(400, "refused", str(error))) from None
