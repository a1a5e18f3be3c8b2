"""The commands of docs/tutorial.md, run in one shell as a reader runs them."""

import contextlib
import csv
import json
import os
import re
import signal
import subprocess
import sysconfig

import httpx
import pytest

from tests.commands import free_port
from tests.conftest import ROOT
from tests.federation.support import eventually
from tests.service.server import PASSWORD, csrf_in, log_in

pytestmark = pytest.mark.slow

SECONDS_FOR_A_BLOCK = 1200
FEWER_ROUNDS = {
    "--rounds 30 --detector-rounds 4": "--rounds 6 --detector-rounds 1",
    "after 30 rounds": "after 6 rounds",
}


class Reader:
    """Runs the page's `sh` blocks in order, and compares each with the `text` block below it."""

    def __init__(self, page, shell, folder):
        self.blocks = re.findall(r"^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", page, re.S | re.M)
        self.shell, self.folder = shell, folder
        (folder / "typed").write_text(f"{PASSWORD}\n")

    def run_through(self, words):
        """Runs up to the next block that holds `words`, and returns what that block printed."""
        while True:
            commands, shown = self.blocks.pop(0)
            printed = self.run(commands)
            lines = [" ".join(line.split()) for line in printed.splitlines()]
            for line in shown.splitlines():
                pattern = ".*".join(map(re.escape, " ".join(line.split()).split("…")))
                assert any(re.fullmatch(pattern, each) for each in lines), f"{line}\n{printed}"
            if words in commands:
                return printed

    def run(self, commands):
        script, out, err, done = (self.folder / name for name in ("block", "out", "err", "done"))
        script.write_text(commands)
        done.unlink(missing_ok=True)
        line = 'source "$HERE/block" <"$HERE/typed" >"$HERE/out" 2>"$HERE/err"; : >"$HERE/done"'
        print(line, file=self.shell.stdin, flush=True)
        eventually(lambda: done.exists() or self.shell.poll() is not None, SECONDS_FOR_A_BLOCK)
        assert done.exists() and "Traceback" not in err.read_text(), commands + err.read_text()
        return out.read_text()


@contextlib.contextmanager
def terminal(folder):
    """A shell that exits at the first failure. Whatever it started ends with it."""
    environment = {name: value for name, value in os.environ.items() if "KANHE_" not in name} | {
        "PATH": f"{sysconfig.get_path('scripts')}{os.pathsep}{os.environ['PATH']}",
        "HERE": str(folder),
        "KANHE_HOME": str(folder / "unused"),
        "no_proxy": "*",
        "COLUMNS": "200",  # Tables wrap to the terminal's width.
    }
    options = {"cwd": folder, "env": environment, "text": True, "start_new_session": True}
    with subprocess.Popen(["bash", "-eu"], stdin=subprocess.PIPE, **options) as shell:
        try:
            yield shell
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def review_the_case(browser):
    """Sends the forms that the keys of step 4 send."""
    assert log_in(browser, "ann", PASSWORD).status_code == 303
    form = {"csrf": csrf_in(browser.get("/console"))}
    case = browser.post("/console/next", data=form).headers["location"].partition("?")[0]
    assert case in browser.get("/console").text
    page = browser.get(case).text
    assert re.search(r'value="holder_mismatch" data-key="4">.*Wrong holder', page)
    assert all(f'data-key="{key}"' in page for key in "nf")
    verdict = {"outcome": "forged", "reason": "holder_mismatch", "file": "1"}
    assert browser.post(f"{case}/verdict", data=form | verdict).status_code == 303
    assert case not in browser.get("/console").text


def is_stopped(browser):
    try:
        browser.get("/healthz")
    except httpx.TransportError as error:
        return isinstance(error, httpx.ConnectError)
    return False


def test_the_tutorial(tmp_path):
    port, work = free_port(), tmp_path / "kanhe-tutorial"
    page = (ROOT / "docs/tutorial.md").read_text()
    for written, used in (FEWER_ROUNDS | {"8000": str(port)}).items():
        assert written in page
        page = page.replace(written, used)
    with (
        terminal(tmp_path) as shell,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=90, trust_env=False) as browser,
    ):
        reader = Reader(page, shell, tmp_path)
        assert len(reader.blocks) == page.count("```sh")
        assert sum(bool(shown) for _, shown in reader.blocks) == page.count("```text")

        reader.run_through("--out results.csv")
        results, listed = rows_of(work / "results.csv"), rows_of(work / "data/party-1/manifest.csv")
        assert len(results) == len(listed)
        decisions = {row["submission"]: row["decision"] for row in results}
        forged = {row["submission"]: row["forgery"] for row in listed if row["label"] == "1"}
        assert forged["party-1-00001"] == "borrowed" and "party-1-00003" not in forged
        assert {decisions[name] for name in forged if forged[name] == "borrowed"} == {"review"}
        assert sum(decisions[name] == "accept" for name in forged) >= 3

        assert json.loads(reader.run_through("merchant=shop-1"))["risk"] is None
        assert browser.get("/docs").is_success
        review_the_case(browser)
        reader.run_through("admin export")
        labels = [row["label"] for row in rows_of(work / "verdicts/manifest.csv")]
        assert labels[1] == "1" != labels[0]

        assert "Checks alone" in reader.run_through("--model joint.kanhe")
        answer = json.loads(reader.run_through("merchant=shop-3"))
        assert 0 <= answer["risk"] <= 1
        before = json.loads(reader.run_through("model show"))
        assert before["live"] == answer["model"]["digest"] != before["shadow"]
        assert before["comparison"]

        def live_model():
            return json.loads(reader.run("kanhe admin model show"))["live"]

        assert live_model() == before["shadow"]
        reader.run_through("model rollback")
        assert live_model() == before["live"]

        reader.run_through("kill")
        eventually(lambda: is_stopped(browser), 90)
        assert reader.blocks == []
    assert not (tmp_path / "unused").exists()
