"""A check for each thing that the pipeline depends on. None of them sends a caller's text or costs tokens."""

import shutil
import sqlite3
from collections.abc import Callable
from contextlib import closing
from functools import cache, partial
from http import HTTPStatus

import httpx

from wespoke.store import Store
from wespoke_connectors.llm.endpoint import headers
from wespoke_connectors.outage import Outage
from wespoke_connectors.redis.settings import RedisSettings
from wespoke_schemas.status import Health
from wespoke_schemas.topics import Topic

TIMEOUT_SECONDS = 5
LEAST_FREE_BYTES = 100 * 1024 * 1024

Check = Callable[[], Health]


def provider_checks(store: Store) -> dict[str, Check]:
    """Of the providers that the settings name, but for Kafka: asking for lag is its check."""
    settings = store.settings
    probes: dict[str, Callable[[], None]] = {"storage": partial(_check_storage, store)}
    if url := settings.qdrant.url:
        # Qdrant's client, too, takes a URL without a port to mean Qdrant's own.
        key = {"api-key": settings.qdrant.api_key} if settings.qdrant.api_key else {}
        probes["qdrant"] = partial(_get, url, "collections", key, port=6333)
    if url := settings.llm.base_url:
        probes["llm"] = partial(_get, url, "models", headers(settings.llm.api_key))
    if url := settings.embedding.base_url:
        probes["embedding"] = partial(_get, url, "models", headers(settings.embedding.api_key))
    if settings.redis.url:
        probes["redis"] = partial(_check_redis, settings.redis)
    if settings.input.schema_registry:
        probes["schema-registry"] = partial(_check_registry, settings.input.schema_registry)
    return {name: partial(_health, name, probe) for name, probe in probes.items()}


def _health(provider: str, probe: Callable[[], None]) -> Health:
    try:
        probe()
    except (Outage, OSError, sqlite3.Error) as failure:
        return Health(provider, up=False, cause=str(failure))
    return Health(provider, up=True)


def _check_storage(store: Store) -> None:
    store.tables.get(Topic.CONTROL, "")
    free = shutil.disk_usage(store.tables.path.parent).free
    if free < LEAST_FREE_BYTES:
        raise Outage(f"The data folder's disk has only {free // 2**20} MiB free.")


@cache
def _http() -> httpx.Client:
    return httpx.Client(timeout=TIMEOUT_SECONDS)


def _get(base_url: str, path: str, credentials: dict[str, str], port: int | None = None) -> None:
    """Some model servers have no list of models, so any answer will do but a refusal or a failure."""
    try:
        url = httpx.URL(f"{base_url.rstrip('/')}/{path}")
        explicit = base_url.split("/")[2].rpartition(":")[2].isdigit()
        url = url if explicit or port is None else url.copy_with(port=port)
        response = _http().get(url, headers=credentials)
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        raise Outage(f"It cannot be reached ({type(error).__name__}).") from None
    if response.status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        raise Outage(f"It answered {response.status_code}: check the API key.")
    if response.is_server_error and response.status_code != HTTPStatus.NOT_IMPLEMENTED:
        raise Outage(f"It answered {response.status_code}.")


def _check_redis(settings: RedisSettings) -> None:
    from wespoke_connectors.redis.copy import RedisCopy

    with closing(RedisCopy(settings)) as copy:
        copy.ping()


def _check_registry(configuration: dict[str, str]) -> None:
    from confluent_kafka.schema_registry import SchemaRegistryClient
    from confluent_kafka.schema_registry.error import SchemaRegistryError

    try:
        with SchemaRegistryClient({"timeout": TIMEOUT_SECONDS, "max.retries": 0, **configuration}) as client:
            client.get_subjects()
    except SchemaRegistryError as error:
        raise Outage(f"It answered {error.http_status_code}.") from None
    except Exception as error:  # The client's HTTP library, and so its errors, differ between versions.
        raise Outage(f"It cannot be reached ({type(error).__name__}).") from None
