"""All that a server keeps between requests."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from wespoke.api.feeds.feed import Feed
from wespoke.api.limits import RateLimit
from wespoke.console.directory import Directory
from wespoke.embedded.store import EmbeddedStore
from wespoke.monitoring.monitor import Monitor
from wespoke.recall.patterns.finder import Patterns
from wespoke.recall.search.searcher import Searcher
from wespoke.store import Store
from wespoke_connectors.background import repeating
from wespoke_connectors.outage import Outage


class Service:
    def __init__(self, store: Store) -> None:
        """Loads the models, so that a missing one stops the start."""
        store.index.deployment.check_model(store.settings)
        self.store = store
        self.rate = RateLimit(store.settings.api.requests_per_second)
        self.searcher = Searcher(store, store.models.embedder)
        self.patterns = Patterns(store, store.models.embedder)
        self.directory = Directory(store.tables)
        self.feed = _feed(store)
        self.monitor = Monitor(store, self.feed.waiting)

    @property
    def ready(self) -> bool:
        return self.feed.ready

    def require_ready(self) -> None:
        if not self.ready:
            raise Outage("This server is still catching up with Kafka.")

    @contextmanager
    def running(self, on_failure: Callable[[BaseException], None]) -> Iterator[None]:
        """Background work lasts as long as this context. A fault in it goes to `on_failure`."""
        with (
            self.feed.running(on_failure),
            self.monitor.running(on_failure),
            repeating("caller list", self.directory.fill, 1, on_failure),
        ):
            yield


def _feed(store: Store) -> Feed:
    if isinstance(store, EmbeddedStore):
        from wespoke.api.feeds.live import Live

        return Live(store)

    from wespoke.api.feeds.replica import Replica
    from wespoke.cluster.store import ClusterStore

    assert isinstance(store, ClusterStore)
    return Replica(store)
