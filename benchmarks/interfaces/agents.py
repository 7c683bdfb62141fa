"""What runs in an agent's own process: the MCP tools, and the in-process reader."""

import time
from functools import partial

import mcp
from anyio.from_thread import start_blocking_portal

from benchmarks.harness import deployment
from benchmarks.interfaces.routes import Asker
from benchmarks.interfaces.stores import AGENT, FREQUENT, Sample
from benchmarks.interfaces.timing import Figures, Work, latency, rounded
from tests.support.broker import Broker
from tests.support.product import COMMAND
from wespoke.store import open_store
from wespoke_connectors.client.reader import ProfileReader
from wespoke_connectors.kafka.producers import Publisher, Record
from wespoke_schemas.topics import Topic

TOOL_ARGUMENTS = {
    "search_memory": lambda sample: {"query": sample.query()},
    "save_to_memory": lambda sample: {"text": sample.note()},
}
READER_METHODS = ("profile", "context")


def time_tools(asker: Asker) -> Figures:
    """Through `wespoke mcp`, as a host calls them."""
    ways = {
        "through a server": (["--url", asker.served.url], {"API_KEY": asker.served.key(agent_id=AGENT)}),
        "on the store": (["--agent", AGENT], {}),
    }
    figures, who = {}, asker.newcomer().identities.external_id[0]
    for way, (arguments, variables) in ways.items():
        environment = asker.sample.wespoke.environment(CUSTOMER=who, **variables)
        server = mcp.StdioServerParameters(command=COMMAND, args=["mcp", *arguments], env=environment)
        figures |= {f"{title}, {way}": figure for title, figure in _hosted(server, asker.sample).items()}
    return figures


def _hosted(server: mcp.StdioServerParameters, sample: Sample) -> Figures:
    started = time.monotonic()
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(mcp.Client(server)) as host:
        portal.call(host.list_tools)
        figures = {"`wespoke mcp`, until its tools are listed": rounded((time.monotonic() - started) * 1000)}

        def call(name: str, arguments: dict[str, str]) -> None:
            if (result := portal.call(host.call_tool, name, arguments)).is_error:
                raise SystemExit(f"{name} failed: {result.content[0].text}")

        def prepare(name: str) -> Work:
            return partial(call, name, TOOL_ARGUMENTS[name](sample))

        for name in TOOL_ARGUMENTS:
            prepare(name)()  # Loads the models.
            figures[f"`{name}`"] = latency(partial(prepare, name), 2)
    return figures


def time_reader(sample: Sample, broker: Broker) -> Figures:
    with deployment(broker) as product, open_store(sample.wespoke.settings) as store:
        cluster = product.cluster
        cluster.create_topics()
        for topic in (Topic.HANDLES, Topic.PROFILES):
            Publisher(cluster).publish(Record(cluster.name(topic), *row) for row in store.tables.scan(topic))
        started = time.monotonic()
        with ProfileReader(broker.address, broker=product.settings.broker) as reader:
            figures = {
                "`ProfileReader`, until it has caught up": rounded((time.monotonic() - started) * 1000)
            }

            def prepare(name: str, who: str | None) -> Work:
                return partial(getattr(reader, name), who or sample.anyone().phone)

            for name in READER_METHODS:
                figures[f"Its `{name}()`"] = latency(partial(prepare, name, None), 1)
                figures[f"Its `{name}()`, after 100 conversations"] = latency(
                    partial(prepare, name, FREQUENT), 1
                )
    return figures
