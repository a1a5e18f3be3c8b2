"""Assessing and training open no network connection, from Python or from any native library."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.commands import KANHE


def network_calls(command, tmp_path):
    # Libraries hold their telemetry back in CI, and for users who once opted out.
    plain = {name: value for name, value in os.environ.items() if name != "CI"}
    environment = plain | {"HOME": str(tmp_path), "KANHE_HOME": str(tmp_path / "home")}
    trace = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-e",
        "trace=socket,connect",
        "-o",
        tmp_path / "trace",
    ]
    subprocess.run([*trace, *command], check=True, env=environment, capture_output=True)
    return [line for line in (tmp_path / "trace").read_text().splitlines() if "AF_INET" in line]


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_no_process_makes_an_internet_socket(manifests, tmp_path):
    assert network_calls([sys.executable, "-c", "import socket; socket.socket()"], tmp_path)
    files = manifests[0].parent.glob("files/00001-*")
    assert network_calls([*KANHE, "assess", *files], tmp_path) == []


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_training_makes_no_internet_socket(manifests, tmp_path):
    file = manifests[0].parent / "files/00001-business_licence.jpg"
    (manifest := tmp_path / "m.csv").write_text(f"submission,file,label\ns1,{file},0")
    train = ("train", manifest, "--out", tmp_path / "m", "--rounds", "2")
    assert network_calls([*KANHE, *train], tmp_path) == []


def test_openvino_s_telemetry_is_never_imported():
    script = (
        "import sys, kanhe.features.pipeline.worker\n"
        "kanhe.documents.ocr.runtime.openvino()\n"
        "assert 'openvino' in sys.modules\n"
        "assert not [name for name in sys.modules if 'telemetry' in name or 'onnxruntime' in name]"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
