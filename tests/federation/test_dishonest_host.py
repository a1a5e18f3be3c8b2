"""Real parties face a dishonest coordinator or enclave."""

import shutil

import pytest

from kanhe.attestation import quoting
from tests.federation.support import last_words, make_plan, model_of, wait_for_round


def start_with(run, role, cheat):
    for each in ("enclave", "coordinator", *run.job.names):
        run.start(each, f"tests.federation.cheats:{cheat}" if each == role else None)


@pytest.mark.parametrize(
    ("role", "cheat", "reason"),
    [
        ("enclave", "other_code", "measurement '0bad0bad"),
        ("coordinator", "other_job", "the enclave is running another job"),
        ("coordinator", "old_evidence", "other keys or an earlier challenge"),
        ("coordinator", "own_keys", "other keys or an earlier challenge"),
    ],
)
def test_a_party_sends_nothing_to_the_wrong_enclave(federation, role, cheat, reason):
    start_with(run := federation(), role, cheat)
    assert reason in last_words(run, "party-1")
    assert not (run.directory / "party-1" / "journal.json").exists(), "it precedes any gradient"


@pytest.mark.parametrize(
    ("cheat", "reason"),
    [
        ("edited_receipt", "receipt of round 1 has a wrong signature"),
        ("replays_an_update", "receipt of round 2 is missing, out of order"),
        ("forges_an_update", "update of round 1 does not match its receipt"),
    ],
)
def test_a_party_takes_only_the_enclave_s_update(federation, cheat, reason):
    start_with(run := federation(), "coordinator", cheat)
    assert reason in last_words(run, "party-1")
    assert not model_of(run).exists()


def test_a_party_signs_one_set_of_members_for_a_round(federation):
    start_with(run := federation(count=4, quorum=3), "coordinator", "proposes_twice")
    assert "proposes other members for round 1" in last_words(run, "party-1")


def test_a_restarted_party_cannot_be_rolled_back(federation):
    run = federation(plan=make_plan(rounds=24), each={"pause": 0.1})
    start_with(run, "coordinator", "forgets_rounds")
    wait_for_round(run, 3)
    run.start("party-1")
    assert "asks for round 1 again" in last_words(run, "party-1")


def test_one_byte_of_the_enclave_s_code_changes_the_measurement(tmp_path):
    package = shutil.copytree(quoting.PACKAGE, tmp_path / "kanhe")
    assert quoting.source_measurement(package) == quoting.source_measurement()
    with (package / "enclave" / "rounds.py").open("a") as source:
        source.write(" ")
    assert quoting.source_measurement(package) != quoting.source_measurement()
