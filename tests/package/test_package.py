"""What is shipped: the wheel, and the generated schemas."""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import jsonschema
import pytest

from tests.support.broker import ROOT
from tests.support.calls import call
from wespoke_schemas.generate import documents


def test_the_wheel_runs_the_demo_outside_the_checkout(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    uv, site = Path(sys.executable).with_name("uv"), tmp_path / "site"
    subprocess.run([uv, "pip", "install", "--no-deps", "--target", site, *tmp_path.glob("*.whl")], check=True)
    packages = {path.name for path in site.iterdir() if path.is_dir() and "." not in path.name}
    assert packages == {"bin", "wespoke", "wespoke_connectors", "wespoke_schemas"}

    # -S leaves out the editable install, so only the wheel's files can be imported.
    path = os.pathsep.join([str(site), sysconfig.get_path("purelib")])
    done = subprocess.run(
        [sys.executable, "-S", "-m", "wespoke", "demo"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    told = done.stdout.partition("<caller_memory>")[2]
    assert all(
        text in told for text in ("Maren Holloway", "Juniper", "noon", "refund", "Past conversations: 3")
    )
    assert "<CARD>" in done.stdout
    assert "four five three nine" not in done.stdout


@pytest.mark.parametrize("name", documents())
def test_the_generated_schemas_are_current(name):
    assert (ROOT / "schemas" / name).read_bytes() == documents()[name], "run `make schemas`"


def test_the_entry_schema_says_what_a_producer_must_send():
    validator = jsonschema.Draft202012Validator(json.loads(documents()["json/entry.json"]))
    (entry,) = call("c", "C: hello")
    assert validator.is_valid(entry | {"role": "user", "unknown": 1})
    assert validator.is_valid({"conversation_id": "c", "timestamp": entry["timestamp"], "type": "end"})
    for required in ("conversation_id", "timestamp", "role", "text"):
        assert not validator.is_valid({name: value for name, value in entry.items() if name != required})
