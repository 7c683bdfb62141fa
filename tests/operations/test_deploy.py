"""What can be checked of deploy/ without a container engine or a cluster."""

import re
import shlex
from importlib.metadata import version

import pytest
import yaml
from kubernetes_validate import validate

from tests.operations.prometheus import DEPLOY, alerts, promtool
from tests.support.broker import ROOT
from wespoke.cli.main import COMMANDS
from wespoke.monitoring.metrics import reference
from wespoke.settings import PREFIX, Settings, _places, load_settings

COMPOSE = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
KUSTOMIZATION = yaml.safe_load((DEPLOY / "kubernetes/kustomization.yaml").read_text())
DOCKERFILE = (DEPLOY / "Dockerfile").read_text()
MANIFESTS = [
    manifest
    for name in KUSTOMIZATION["resources"]
    for manifest in yaml.safe_load_all((DEPLOY / "kubernetes" / name).read_text())
]

TROUBLE = {
    "WespokeNoWorkers": {'wespoke_workers{stage="memory"}': "0x30"},
    "WespokeStageBehind": {'wespoke_oldest_unprocessed_seconds{stage="memory"}': "200x30"},
    "WespokeRecordsNearExpiry": {'wespoke_oldest_unprocessed_seconds{stage="memory"}': "300000x30"},
    "WespokeProfilesSlow": {
        'wespoke_entry_to_readable_seconds_bucket{le="30.0"}': "0+90x30",
        'wespoke_entry_to_readable_seconds_bucket{le="60.0"}': "0+100x30",
        'wespoke_entry_to_readable_seconds_bucket{le="+Inf"}': "0+100x30",
    },
    "WespokeProviderDown": {'wespoke_provider_up{provider="qdrant"}': "0x30"},
    "WespokeNotReady": {"wespoke_ready": "0x30"},
    "WespokeDeadLetters": {"wespoke_dead_letters_total": "0x20 1x9"},
    "WespokeLlmBehind": {'wespoke_oldest_unprocessed_seconds{stage="llm"}': "1000x30"},
    "WespokeLlmErrors": {'wespoke_llm_errors_total{type="unusable"}': "0+1x30"},
    "WespokeStaleCopy": {'wespoke_copy_age_seconds{copy="next"}': "90000x30"},
    "WespokeNoMetrics": {"up": "1x30"},
}


def test_prometheus_takes_its_configuration_and_each_alert_fires_on_its_trouble(tmp_path):
    promtool("check", "config", DEPLOY / "prometheus/prometheus.yml")
    tests = [
        {
            "interval": "1m",
            "input_series": [
                {"series": series, "values": values} for series, values in TROUBLE[name].items()
            ],
            "promql_expr_test": [
                {
                    "expr": f'count(ALERTS{{alertname="{name}", alertstate="firing"}})',
                    "eval_time": "25m",
                    "exp_samples": [{"labels": "{}", "value": 1}],
                }
            ],
        }
        for name in alerts()
    ]
    rules = [str(DEPLOY / "prometheus/alerts.yml")]
    (tmp_path / "tests.yml").write_text(yaml.safe_dump({"rule_files": rules, "tests": tests}))
    promtool("test", "rules", tmp_path / "tests.yml")


def test_the_manual_has_every_metric_and_a_runbook_for_every_alert():
    manual = (ROOT / "docs/operations.md").read_text()
    assert reference() in manual, "paste in the output of `python -m wespoke.monitoring.metrics`"
    runbooks = {
        f"docs/operations.md#{name.lower()}" for name in re.findall(r"^### (Wespoke\w+)", manual, re.M)
    }
    assert runbooks == {rule["annotations"]["runbook"] for rule in alerts().values()}


@pytest.mark.parametrize("manifest", MANIFESTS, ids=lambda m: f"{m['kind']}-{m['metadata']['name']}")
def test_a_manifest_follows_its_schema_or_names_what_exists(manifest):
    workloads = {m["metadata"]["name"]: m["spec"]["template"] for m in MANIFESTS if m["kind"] == "Deployment"}
    if manifest["kind"] == "ScaledObject":
        assert manifest["spec"]["scaleTargetRef"]["name"] in workloads
    elif manifest["kind"] == "PodMonitor":
        for pod in workloads.values():
            assert manifest["spec"]["selector"]["matchLabels"].items() <= pod["metadata"]["labels"].items()
    else:
        validate(manifest, "1.33", strict=True)


def test_every_variable_command_and_port_is_one_that_wespoke_has():
    image = dict(re.findall(r"(WESPOKE_\w+)=(\S+)", DOCKERFILE.rpartition("FROM")[2]))
    cluster = dict(line.split("=") for line in KUSTOMIZATION["configMapGenerator"][0]["literals"])
    known = {PREFIX + "_".join(place).upper() for place, _ in _places(Settings)}
    for variables in (COMPOSE["worker"]["environment"], cluster):
        assert {*image, *variables} <= known
        settings = load_settings(environment=image | variables)

    ports = {"worker": settings.monitoring.port, "serve": settings.api.port}
    assert ports.keys() <= COMMANDS.keys()
    for service in (COMPOSE["worker"], COMPOSE["api"]):
        assert f":{ports[service['command'][0]]}/readyz" in service["healthcheck"]["test"][-1]
    for pod in (m["spec"]["template"]["spec"] for m in MANIFESTS if m["kind"] == "Deployment"):
        assert pod["containers"][0]["ports"][0]["containerPort"] == ports[pod["containers"][0]["args"][0]]
    assert (
        COMPOSE["api"]["image"]
        == f"wespoke:{KUSTOMIZATION['images'][0]['newTag']}"
        == f"wespoke:{version('wespoke')}"
    )


def test_compose_listens_on_loopback_has_no_default_password_and_mounts_what_exists():
    for service in COMPOSE.values():
        assert all(port.startswith("127.0.0.1:") for port in service.get("ports", ()))
        for name, value in service.get("environment", {}).items():
            assert not re.search("SECRET|PASSWORD|API_KEY", name) or re.fullmatch(r"\$\{\w+:\?.*}", value)
        mounted = [volume.partition(":")[0] for volume in service.get("volumes", ())]
        assert all((DEPLOY / path).is_file() for path in mounted if path.startswith("."))


def test_the_image_is_not_root_and_copies_only_what_it_is_sent():
    assert re.findall(r"^USER (\d+)", DOCKERFILE, re.M) == ["10001"]
    copied = {
        path
        for line in re.findall(r"^COPY (?!--from)(.*)", DOCKERFILE, re.M)
        for path in shlex.split(line)[:-1]
    }
    assert copied == set(re.findall(r"^!(.*)", (DEPLOY / "Dockerfile.dockerignore").read_text(), re.M))
    assert all((ROOT / path).exists() for path in copied)
