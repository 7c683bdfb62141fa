"""A real Redis on loopback."""

import subprocess

import redis

from tests.support.broker import ROOT, free_port
from tests.support.product import eventually


class Redis:
    def __init__(self, folder):
        subprocess.run([ROOT / "deploy/redis/install.sh"], check=True)
        self._folder, self._port = folder, free_port()
        self.url = f"redis://127.0.0.1:{self._port}"
        self.client = redis.Redis.from_url(self.url)

    def start(self):
        """From its last snapshot, if it has one."""
        options = ["--bind", "127.0.0.1", "--port", str(self._port), "--dir", self._folder, "--save", ""]
        self._process = subprocess.Popen(["redis-server", *options], stdout=subprocess.DEVNULL)
        eventually(self._answers)

    def _answers(self):
        try:
            return self.client.ping()
        except redis.ConnectionError:
            return False

    def close(self):
        """As a crash would."""
        self._process.kill()
        self._process.wait()
