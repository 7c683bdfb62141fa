"""A real Kafka broker on loopback, started with the same script as `make kafka-up`."""

import os
import signal
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# Lets a test see compaction, expiry and abandoned transactions within seconds.
EAGER = """
log.cleaner.backoff.ms=500
log.retention.check.interval.ms=500
log.initial.task.delay.ms=500
log.segment.delete.delay.ms=100
transaction.abort.timed.out.transaction.cleanup.interval.ms=1000
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Broker:
    def __init__(self, folder, properties="", port=None, eager=True):
        self.folder, self.port = Path(folder), port or free_port()
        self.address = f"127.0.0.1:{self.port}"
        self._properties = (EAGER if eager else "") + properties

    def _script(self, verb):
        settings = {
            "KAFKA_PORT": str(self.port),
            "KAFKA_DIR": str(self.folder),
            "KAFKA_PROPERTIES": self._properties,
        }
        subprocess.run([ROOT / "deploy/kafka/broker.sh", verb], env=os.environ | settings, check=True)

    def start(self):
        self._script("up")

    def stop(self):
        self._script("down")

    @contextmanager
    def frozen(self):
        """It keeps its connections, and answers nothing."""
        pid = int((self.folder / "pid").read_text())
        os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(pid, signal.SIGCONT)

    def segment_bytes(self, topic):
        """All that the broker's disk holds of a topic."""
        files = (self.folder / "data").glob(f"{topic}-[0-9]*/*.log*")
        return b"".join(_read_if_present(file) for file in files)


def _read_if_present(file):
    try:
        return file.read_bytes()
    except FileNotFoundError:
        return b""
