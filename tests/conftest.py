import contextlib
import fcntl
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from tests.commands import kanhe
from tests.federation.support import make_federation

ROOT = Path(__file__).parents[1]
QUIET_CHROMIUM = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def _shared(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@pytest.fixture(scope="session", autouse=True)
def environment(tmp_path_factory):
    """A home of the run's own, and a path on which child processes find the tests' helpers."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KANHE_HOME", str(_shared(tmp_path_factory) / "home"))
        patch.setenv("PYTHONPATH", str(ROOT))
        yield


@pytest.fixture(scope="session")
def without_torch(tmp_path_factory):
    """Environment variables for a process that cannot find torch."""
    folder = tmp_path_factory.mktemp("without-torch")
    (folder / "sitecustomize.py").write_text("import sys; sys.modules['torch'] = None")
    return {"PYTHONPATH": str(folder)}


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("KANHE_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no real data at {folder}; set KANHE_DATA")
    return folder


@pytest.fixture(scope="session")
def small_demo(environment, tmp_path_factory):
    """One small run of `kanhe demo`, shared by the tests and by the processes that run them."""
    folder = _shared(tmp_path_factory) / "demo"
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "report.html").exists():
            kanhe("demo", "--out", folder, "--submissions", 18, "--rounds", 6, status=0)
    return folder


@pytest.fixture(scope="session")
def manifests(small_demo):
    return sorted(small_demo.glob("data/party-*/manifest.csv"))


@pytest.fixture(scope="session")
def model(small_demo):
    return small_demo / "model.kanhe"


@pytest.fixture(scope="session")
def chromium():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield (browser := playwright.chromium.launch(executable_path=path, args=QUIET_CHROMIUM))
        browser.close()


@pytest.fixture(scope="session")
def postgres():
    """Makes empty databases in a server of the run's own, and gives their URLs."""
    from tests.service import postgres

    if not postgres.programs():
        pytest.skip("needs PostgreSQL's initdb")
    with postgres.running() as new_database:
        yield new_database


@pytest.fixture
def federation(tmp_path):
    """Makes federations of real processes, and ends them after the test."""
    with contextlib.ExitStack() as stack:

        def make(name="job", **options):
            return stack.enter_context(make_federation(tmp_path / name, **options))

        yield make
