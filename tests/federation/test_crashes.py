"""Kills, stragglers and full disks."""

import json
import os
import signal
import subprocess

import pytest

from kanhe._base.errors import KanheError
from kanhe.federation import Timing, audit
from tests.federation.chaos import SHAPES, Reference
from tests.federation.support import (
    eventually,
    last_words,
    make_plan,
    model_of,
    status_of,
    wait_for_round,
)

SLOW = {"plan": make_plan(rounds=70), "each": {"pause": 0.03}}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.slow
def test_random_kills_give_the_model_of_an_undisturbed_run(tmp_path, shape):
    reference = Reference(tmp_path, shape)
    assert sum(len(reference.disturbed(seed)) for seed in range(3)) >= 3


def test_everything_killed_at_once_resumes(federation):
    run = federation(**SLOW)
    run.start_all()
    wait_for_round(run, 28)
    for process in run.processes.values():
        process.kill()
    run.start_all()
    run.wait()
    assert len(audit(run.job, model_of(run)).attestations) == 2


def test_a_party_that_cannot_reproduce_its_gradient_stops(federation):
    run = federation(**SLOW)
    run.start_all()
    wait_for_round(run, 2)
    run.processes["party-2"].send_signal(signal.SIGSTOP)
    held = json.loads((run.directory / "party-2/journal.json").read_text())["round"]
    wait_for_round(run, held)
    eventually(lambda: status_of(run, "party-1").phase == "waiting")
    run._arguments["party-1"] = json.dumps({"seed": 0, "salt": 1})
    run.start("party-1")
    assert "is not the one sent before the restart" in last_words(run, "party-1")
    eventually(lambda: "party-2" in status_of(run, "party-3").detail)


@pytest.mark.slow
def test_a_straggler_is_left_behind_and_catches_up_by_replay(federation):
    # It dies while computing. Had it been proposed as a member, the round would rightly wait.
    dying = {3: {"dies_at": 3}}
    run = federation(count=4, quorum=3, timing=Timing(round_deadline=0.5), special=dying, **SLOW)
    for role in ("enclave", "coordinator", "party-4"):
        run.start(role)
    wait_for_round(run, 1, "party-4")  # Or a slow start might leave it out from the beginning.
    for name in run.job.names[:3]:
        run.start(name)
    wait_for_round(run, 27)
    run._arguments["party-4"] = json.dumps({"seed": 3})
    run.start("enclave")  # The rounds to replay now come from an instance that is gone.
    run.start("party-4")
    run.wait()
    assert len({model_of(run, name).read_bytes() for name in run.job.names}) == 1
    receipts = audit(run.job, model_of(run, "party-4")).receipts
    assert "party-4" not in receipts[20].receipt.contributors


def test_a_party_that_missed_the_whole_job_still_gets_the_model(federation):
    run = federation(count=4, quorum=3, timing=Timing(round_deadline=0.3))
    for role in ("enclave", "coordinator", *run.job.names[:3]):
        run.start(role)
    assert run.processes["party-1"].wait(60) == 0
    run.start("party-4")
    run.wait()
    assert model_of(run, "party-4").read_bytes() == model_of(run).read_bytes()


def test_when_a_job_cannot_go_on_everyone_is_told_who_is_awaited(federation):
    run = federation(timing=Timing(give_up_after=6))
    for role in ("enclave", "coordinator", "party-1", "party-3"):
        run.start(role)
    for role in ("party-1", "party-3", "coordinator"):
        assert "round 1 waits for party-2 (not connected)" in last_words(run, role)
    run.start_all()
    run.wait()


def test_a_missing_enclave_is_named(federation):
    run = federation()
    run._listeners["enclave"].close()
    for role in ("coordinator", "party-1"):
        run.start(role)
    eventually(
        lambda: "cannot reach the enclave" in getattr(status_of(run, "party-1"), "detail", "")
    )


@pytest.mark.parametrize("role", ["coordinator", "party-2"])
def test_a_full_disk_stops_the_job_cleanly_and_it_resumes(federation, role, request):
    run = federation(plan=make_plan(rounds=30))
    folder, key = run.directory / role, (run.directory / role / "identity.key").read_bytes()
    size = "2m" if role == "coordinator" else "200k"
    mount = ["mount", "-t", "tmpfs", "-o", f"size={size},mode=700", "tmpfs", folder]
    if os.geteuid() or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a small file system")
    request.addfinalizer(lambda: subprocess.run(["umount", "--lazy", folder], check=True))
    (folder / "identity.key").write_bytes(key)
    run.start_all()
    assert "no space left on device" in last_words(run, role).lower()
    if role == "coordinator":
        assert "no space left" in last_words(run, "party-1").lower()
    else:
        eventually(
            lambda: "party-2 (it stopped: a local error)" in status_of(run, "party-1").detail
        )
    assert not list(folder.glob(".*partial"))
    subprocess.run(["mount", "-o", "remount,size=64m", folder], check=True)
    run.start_all()
    run.wait()
    audit(run.job, model_of(run))


def test_two_processes_cannot_share_a_state_folder(federation):
    from kanhe._base.files import sole_use

    run = federation()
    with (
        sole_use(run.directory / "party-1"),
        pytest.raises(KanheError, match="another kanhe process"),
    ):
        run.start_all()
        run.wait()
