"""How a worker and a re-drive read a record, and where a worker connects. No broker is needed."""

import json
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from aiokafka import ConsumerRecord
from confluent_kafka import TIMESTAMP_CREATE_TIME

from wespoke.cluster.input import InputReader
from wespoke.settings import BadSettings, load_settings
from wespoke.worker.agent import broker_urls
from wespoke.worker.transport import Fetch
from wespoke.worker.work.base import Work
from wespoke.worker.work.intake import decoded
from wespoke_connectors.kafka.cluster import Cluster, Partition

SMS = b"MessageSid=SM1&From=%2B14155550132&To=%2B14155550100&Body=sunflower"
NOW = datetime.now(UTC).replace(microsecond=0)
DAY = timedelta(days=1)


def reader(**table):
    settings = load_settings(environment={}, input={"topics": {"vendor": "auto"}, **table})
    return InputReader(SimpleNamespace(settings=settings, cluster=Cluster("", settings.broker)))


def times(value, milliseconds, appended=False):
    record = ConsumerRecord("vendor", 0, 0, milliseconds, int(appended), None, value, None, 0, 0, ())
    fetch = Fetch(Partition("vendor", 0), 0, 1, [record], 0)
    return [entry.timestamp for entry, _ in decoded(fetch, reader().decoders["vendor"], Work())]


def stamp(at):
    return int(at.timestamp() * 1000)


def dated(at):
    return json.dumps({"conversation_id": "c", "timestamp": str(at), "role": "agent", "text": "Hi"}).encode()


@pytest.mark.parametrize("appended", [False, True])
def test_a_payload_without_a_time_takes_its_records(appended):
    assert times(SMS, stamp(NOW - 3 * DAY), appended) == [NOW - 3 * DAY]


@pytest.mark.parametrize("milliseconds", [None, -1, 0, stamp(NOW) // 1000, stamp(NOW + 9 * DAY), 2**63 - 1])
def test_a_producers_absent_or_impossible_time_gives_way_to_now(milliseconds):
    (at,) = times(SMS, milliseconds)
    assert NOW <= at <= datetime.now(UTC)


@pytest.mark.parametrize("error", [-9 * DAY, 9 * DAY])
def test_a_producers_clock_has_no_say_in_what_is_the_future(error):
    assert times(dated(NOW), stamp(NOW + error)) == [NOW]
    assert times(dated(NOW + 8 * DAY), stamp(NOW + error)) == []


def test_a_redrive_dates_a_record_no_later_than_its_first_reading():
    record = Mock(topic=lambda: "vendor", value=lambda: SMS, headers=lambda: None)
    record.timestamp = lambda: (TIMESTAMP_CREATE_TIME, stamp(NOW - DAY))
    assert [entry.timestamp for entry in reader().entries(record)] == [NOW - DAY]
    assert [entry.timestamp for entry in reader().entries(record, NOW - 2 * DAY)] == [NOW - 2 * DAY]


@pytest.mark.parametrize(
    "table", [{"user": "hunter2"}, {"basic.auth.user.info": "hunter2"}, {"ssl.ca.location": "/no/such.pem"}]
)
def test_what_the_schema_registrys_client_refuses_is_a_bad_setting(table):
    with pytest.raises(BadSettings, match=r"Bad setting: input\.schema_registry") as refusal:
        reader(schema_registry={"url": "http://127.0.0.1:19630", **table})
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("servers", "hosts"),
    [
        ("PLAINTEXT://127.0.0.1:19601", ["127.0.0.1:19601"]),
        ("SASL_SSL://a:1, sasl_ssl://b:2,", ["a:1", "b:2"]),
        ("a:1 [::1]:2,b", ["a:1", "[::1]:2", "b"]),
    ],
)
def test_a_worker_reads_bootstrap_servers_as_the_other_commands_do(servers, hosts):
    assert broker_urls(servers) == [f"kafka://{host}" for host in hosts]
