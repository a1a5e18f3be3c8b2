"""The commands of docs/deploying.md, run as they stand."""

import contextlib
import json
import os
import re
import shlex
import subprocess
import urllib.request

import pytest

from tests.commands import KANHE, free_port, kanhe
from tests.conftest import ROOT
from tests.federation.support import eventually

pytestmark = pytest.mark.slow


def free_address():
    return f"127.0.0.1:{free_port()}"


def metrics_at(address):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with contextlib.suppress(OSError):
        return direct.open(f"http://{address}/metrics").read().decode()
    return ""


def test_the_guide(manifests, tmp_path):
    for name, manifest in zip(("alpha", "beta", "gamma"), manifests, strict=True):
        (tmp_path / name).mkdir()
        (tmp_path / name / "files").symlink_to(manifest.parent / "files")
        (tmp_path / name / "manifest.csv").write_bytes(manifest.read_bytes())
        (tmp_path / f"home-{name}").mkdir()
        (tmp_path / f"home-{name}/cache").symlink_to(f"{os.environ['KANHE_HOME']}/cache")
    enclave, metrics = free_address(), free_address()
    guide = (ROOT / "docs/deploying.md").read_text().replace("host.example:7443", free_address())
    guide = guide.replace("kanhe enclave &", f"kanhe enclave --listen {enclave} &")
    watched = f"--enclave {enclave} --metrics {metrics} --log-json"
    guide = guide.replace("coordinator job.toml &", f"coordinator job.toml {watched} &")
    running, said = [], {}
    with contextlib.ExitStack() as stack:
        for machine, line in re.findall(r"^(\w+)\$ kanhe (.*)$", guide, re.M):
            home = {"KANHE_HOME": str(tmp_path / f"home-{machine}"), "OMP_NUM_THREADS": "1"}
            options = {"cwd": tmp_path, "env": os.environ | home}
            if "HASH" in line:
                line = line.replace("HASH", re.search("Job (.{64})", said["job show"])[1])
            words = shlex.split(line.removesuffix("&"))
            if line.endswith("&"):
                running.append(
                    stack.enter_context(
                        subprocess.Popen(
                            [*KANHE, *words], stderr=subprocess.PIPE, text=True, **options
                        )
                    )
                )
                stack.callback(running[-1].kill)
                continue
            if running and "job status" not in said:
                eventually(
                    lambda: re.search(r'kanhe_round{member="host"} [1-9]', metrics_at(metrics)), 120
                )
                assert [process.wait(120) for process in running[1:]] == [0] * 4
            said[" ".join(words[:2])] = kanhe(*words, **options).stdout
        logs = [json.loads(line) for line in running[1].stderr]
    assert "SIMULATED" in said["job show"] and "After 30 rounds at most" in said["job show"]
    assert "alpha: finished, 30 of 30 rounds" in said["job status"]
    assert "31, unbroken" in said["audit job.toml"]
    assert (logs[-1]["phase"], logs[-1]["round"]) == ("finished", 30)
    assert (tmp_path / "alpha/model.kanhe.report.html").exists()
    assert len({path.read_bytes() for path in tmp_path.glob("*/model.kanhe")}) == 1
