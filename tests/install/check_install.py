"""Installations outside the checkout. They take minutes, so only `make test-install` runs them."""

import os
import re
import subprocess
import sys
import venv
import zipfile

import pytest

from kanhe.model.base import BASE_PATH
from tests.conftest import ROOT


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--outdir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def installed(requirement, folder):
    venv.create(folder / "venv", with_pip=True)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment["KANHE_HOME"] = str(folder / "home")

    def run(program, *arguments):
        command = [folder / "venv/bin" / program, *arguments]
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)

    done = run("pip", "install", "--constraint", ROOT / "constraints.txt", requirement)
    assert done.returncode == 0, done.stderr
    return run


def test_the_whole_demo_from_a_wheel(wheel, tmp_path):
    done = installed(f"{wheel}[all]", tmp_path)("kanhe", "demo")
    assert done.returncode == 0, done.stderr
    federated, *alone, base, _ = map(
        float, re.findall(r"^ [A-Za-z][\w -]+?  +([01]\.\d+)", done.stdout, re.M)
    )
    assert len(alone) == 3 and federated >= 0.85 and federated > max(sum(alone) / 3, base)


def test_heic_is_read_only_with_a_current_decoder_of_the_user_s_own(wheel, tmp_path, real_data):
    run, picture = installed(f"{wheel}[documents]", tmp_path), real_data / "awkward/heic/pug.heic"
    assert "heif" not in run("pip", "freeze").stdout
    assert "send it as JPEG" in run("kanhe", "assess", picture).stderr
    for version, status in (("1.4.0", 1), ("1.9.0", 0)):  # The first has libheif 1.23.0.
        assert run("pip", "install", f"pillow-heif=={version}").returncode == 0
        done = run("kanhe", "assess", picture)
        assert (done.returncode, "send it as JPEG" in done.stderr) == (status, bool(status))


def test_the_wheel_holds_the_base_model(wheel):
    with zipfile.ZipFile(wheel) as archive:
        assert archive.read("kanhe/model/base.kanhe") == BASE_PATH.read_bytes()


def test_a_small_demo_from_a_git_url(tmp_path):
    run = installed(f"kanhe[all] @ git+file://localhost{ROOT}", tmp_path)
    done = run("kanhe", "demo", "--submissions", "12", "--rounds", "3")
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "kanhe-demo/model.kanhe").exists()


def test_without_extras_there_is_a_coordinator_and_no_torch(wheel, tmp_path):
    run = installed(str(wheel), tmp_path)
    assert not re.search("torch|opencv|openvino|rapidocr", run("pip", "freeze").stdout)
    assert run("python", "-c", "from kanhe.federation import *").returncode == 0
    assert len(run("kanhe", "enclave", "--measurement").stdout.strip()) == 64
    assert "extra 'documents'" in run("kanhe", "assess", "a.jpg").stderr
