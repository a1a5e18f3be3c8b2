"""Schemathesis against the API's own description."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow


def test_no_server_error_and_every_answer_is_as_described(server, tmp_path):
    checks = "not_a_server_error,response_schema_conformance,content_type_conformance,ignored_auth"
    command = [
        *(Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"),
        *("--header", f"Authorization: {server.api.headers['authorization']}"),
        *("--checks", checks, "--max-examples", "40", "--seed", "1", "--no-color"),
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout[-6000:]
    assert "failed" not in server.log.read_text()
