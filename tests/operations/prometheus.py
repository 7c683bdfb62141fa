"""A real Prometheus on loopback, and the queries that deploy/ holds."""

import json
import subprocess
from functools import cache
from pathlib import Path

import httpx
import yaml
from prometheus_client.parser import text_string_to_metric_families

from tests.support.broker import ROOT, free_port
from tests.support.product import eventually

DEPLOY = ROOT / "deploy"


@cache
def tool(name):
    fetched = subprocess.run([DEPLOY / "prometheus/fetch.sh"], stdout=subprocess.PIPE, text=True, check=True)
    return Path(fetched.stdout.strip(), name)


def promtool(*arguments, stdin=None):
    done = subprocess.run([tool("promtool"), *arguments], input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def alerts():
    groups = yaml.safe_load((DEPLOY / "prometheus/alerts.yml").read_text())["groups"]
    return {rule["alert"]: rule for group in groups for rule in group["rules"]}


def dashboard_queries():
    panels = json.loads((DEPLOY / "grafana/lag.json").read_text())["panels"]
    return [
        target["expr"].replace("$__rate_interval", "5m") for panel in panels for target in panel["targets"]
    ]


def scaling_query():
    scaled = next(yaml.safe_load_all((DEPLOY / "kubernetes/scaling.yaml").read_text()))
    return scaled["spec"]["triggers"][0]["metadata"]["query"]


def total(text, name, **labels):
    """The sum of a page's samples that have this name and these labels."""
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return sum(s.value for s in samples if s.name == f"wespoke_{name}" and labels.items() <= s.labels.items())


class Prometheus:
    def __init__(self, folder, targets):
        """Our rules and jobs, with `targets` in place of Compose's DNS."""
        config = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())
        config["global"] = {"scrape_interval": "500ms", "evaluation_interval": "1s"}
        config["rule_files"] = [str(DEPLOY / "prometheus" / name) for name in config["rule_files"]]
        for job in config["scrape_configs"]:
            job["static_configs"] = [{"targets": [targets[job.pop("dns_sd_configs")[0]["names"][0]]]}]
        (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
        address = f"127.0.0.1:{free_port()}"
        self._http = httpx.Client(base_url=f"http://{address}/api/v1", trust_env=False, timeout=60)
        self._log = folder / "prometheus.log"
        options = {
            "config.file": "prometheus.yml",
            "storage.tsdb.path": "tsdb",
            "web.listen-address": address,
        }
        with self._log.open("wb") as log:
            command = [tool("prometheus"), *(f"--{name}={value}" for name, value in options.items())]
            self._process = subprocess.Popen(command, cwd=folder, stderr=log)

    def wait_for_scrapes(self):
        eventually(lambda: "ready to receive" in self._log.read_text() or self._process.poll() is not None)
        assert self._process.poll() is None, self._log.read_text()
        eventually(lambda: self.query("up") == [1, 1])

    def query(self, expression):
        answer = self._http.get("query", params={"query": expression}).json()
        assert answer["status"] == "success", answer
        return [float(series["value"][1]) for series in answer["data"]["result"]]

    def values(self, expression):
        """Waits for some, since a scrape that times out leaves none for a moment."""
        return eventually(lambda: self.query(expression))

    def active_alerts(self):
        """Pending or firing."""
        return {alert["labels"]["alertname"] for alert in self._http.get("alerts").json()["data"]["alerts"]}

    def close(self):
        self._http.close()
        self._process.kill()
        self._process.wait()
