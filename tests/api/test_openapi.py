"""Schemathesis, against the description that the server gives of itself."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.calls import call

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
DESTRUCTIVE = "^(erase|clear|delete_|link|unlink)"
# Schemathesis reuses the ids that it sees in replies, and would revoke its own key.
CONFIG = """
[[operations]]
include-operation-id = "revoke_key"
parameters = {{ "path.key_id" = "{key_id}" }}

[[operations]]
include-path-regex = "individual_id"

[operations.parameters]
"path.individual_id" = "{individual_id}"
"path.item_id" = "{item_id}"
"query.pool" = "default"
"""


@pytest.mark.parametrize(
    "choice", ["exclude", "include"], ids=["while the caller exists", "destructive routes"]
)
def test_no_request_makes_a_server_error(serve, tmp_path, choice):
    api = serve(cadence={"reorder_wait_seconds": 0})
    api.client().send(call("c1", "C: fact pet = heron", "C: fact pet = otter", "C: preference seat = aisle"))
    profile, spare = api.store.profile("crm-1"), api.key().split("_")[1]
    config = CONFIG.format(individual_id=profile.individual_id, item_id=profile.facts[0].id, key_id=spare)
    (tmp_path / "schemathesis.toml").write_text(config)
    command = [
        *(Path(sys.executable).with_name("schemathesis"), "run", f"{api.url}/openapi.json"),
        *("--header", f"Authorization: Bearer {api.token}", "--checks", CHECKS),
        *(f"--{choice}-operation-id-regex", DESTRUCTIVE),
        *("--phases", "coverage,fuzzing", "--max-examples", "10", "--generation-deterministic"),
        *("--suppress-health-check", "all", "--no-color"),
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-6000:]
    assert api.request("GET", "/v1/me").is_success
