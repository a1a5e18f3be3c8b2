"""Every byte that the coordinator receives, sends, logs and stores is searched for secrets."""

import base64

import pytest

from kanhe.federation import Identity


def leaks(federation, monkeypatch, switch_off):
    monkeypatch.setenv("SWITCH_OFF", switch_off)
    run = federation()
    (taps := run.directory / "taps").mkdir()
    run.start("enclave", "tests.federation.taps:enclave")
    run.start("coordinator", "tests.federation.taps:coordinator")
    for name in run.job.names:
        run.start(name, "tests.federation.taps:party")
    run.wait()

    stored = [path for path in (run.directory / "coordinator").iterdir() if path.is_file()]
    seen = b"".join(path.read_bytes() for path in [*taps.glob("seen-*"), *stored])
    assert {path.name.split("-")[1] for path in taps.glob("seen-*")} == {
        "sent",
        "received",
        "stored",
        "logged",
    }
    # Five rounds of three gradients in and out, one update in and stored, and three updates out.
    assert len(seen) > 5 * 11 * 4 * run.job.plan.model.parameters

    secrets = {(path.name.split("-")[1], path.read_bytes()) for path in taps.glob("secret-*")}
    for name in run.job.names:
        secrets.add(("identity", Identity.load(run.directory / name / "identity.key").keys.secret))
    kinds = {"key", "gradient", "update", "state", "loss", "identity"}
    assert {kind for kind, _ in secrets} == kinds
    return {kind for kind, secret in secrets if any(form in seen for form in forms_of(secret))}


def forms_of(secret):
    if secret:
        yield from (secret[:15].hex().encode(), base64.b64encode(secret[:15]))
        yield from {secret[:16], secret[-16:], secret[len(secret) // 64 * 32 :][:16]}


def test_the_coordinator_sees_no_gradient_update_or_key(federation, monkeypatch):
    assert leaks(federation, monkeypatch, "nothing") == set()


@pytest.mark.parametrize(
    ("switch_off", "found"),
    [("sealing", {"gradient", "update"}), ("wrapping", {"key", "state", "loss"})],
)
def test_the_same_search_finds_them_without_encryption(federation, monkeypatch, switch_off, found):
    assert leaks(federation, monkeypatch, switch_off) == found
