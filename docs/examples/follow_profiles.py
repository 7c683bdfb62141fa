"""A downstream agent: keeps a list of overdue promises from the profile topic, with a plain Kafka consumer.

python follow_profiles.py HOST:PORT [TOPIC]
"""

import json
import sys
from datetime import UTC, datetime

from confluent_kafka import Consumer


def overdue(profile, now):
    def past(time):
        return time is not None and datetime.fromisoformat(time) <= now

    return [
        item["value"]
        for item in profile["open_items"]
        if past(item["due_at"]) and not past(item["expires_at"])
    ]


def main(servers, topic="wespoke.profiles"):
    consumer = Consumer(
        {
            "bootstrap.servers": servers,
            "group.id": "overdue-promises",
            # The topic is compacted, so reading it from the start rebuilds the list.
            "auto.offset.reset": "earliest",
            "enable.auto.commit": False,
            # Workers write in transactions. Java's consumer would also read the aborted ones by default.
            "isolation.level": "read_committed",
        }
    )
    consumer.subscribe([topic])
    promises = {}
    try:
        while True:
            record = consumer.poll(1)
            if record is None:
                continue
            if record.error():
                print(record.error(), file=sys.stderr)
                continue
            key = record.key().decode()
            # A tombstone means that the caller was erased or merged. Keep nothing of them.
            late = [] if record.value() is None else overdue(json.loads(record.value()), datetime.now(UTC))
            if late != promises.pop(key, []):
                print(json.dumps({"profile": key, "overdue": late}), flush=True)
            if late:
                promises[key] = late
    finally:
        consumer.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
