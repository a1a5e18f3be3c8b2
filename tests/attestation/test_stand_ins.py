"""Both halves of attestation, on stand-in devices under a root of the tests' own."""

import datetime
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from msgspec.structs import replace

from kanhe._base.errors import AttestationError, JobHalted
from kanhe.attestation import chains, quoting
from kanhe.attestation.verification import read_claims, verify_enclave, verify_evidence
from kanhe.federation import Hardware, audit, save_job
from kanhe.federation.self_check import EnclaveChallenge
from kanhe.protocol.messages import Attestation
from tests.attestation import stand_ins
from tests.attestation.stand_ins import (
    MEASUREMENT,
    NOW,
    Tsm,
    certificate,
    nitro_document,
    snp_report,
)
from tests.commands import kanhe, the_error
from tests.federation.support import HonestParties, last_words, make_federation, model_of

DAY = datetime.timedelta(1)


@pytest.fixture
def trusted(monkeypatch):
    monkeypatch.setattr(chains, "pinned", lambda vendor: [stand_ins.ROOT])


def on_hardware(job, protection):
    rules = Hardware("4,0,24,219", product="Milan") if protection == "sev-snp" else Hardware()
    return replace(job, protection=protection, measurements=(MEASUREMENT.hex(),), hardware=rules)


@pytest.fixture(params=["nitro", "sev-snp"])
def run(request, tmp_path, monkeypatch):
    monkeypatch.setenv("STAND_IN", request.param)
    with make_federation(tmp_path) as run:
        run.job = on_hardware(run.job, request.param)
        save_job(run.job, tmp_path / "job.toml")
        run.start("enclave", "tests.attestation.stand_ins:enclave")
        run.start("coordinator")
        yield run


def test_a_whole_job_on_a_stand_in_device(run, trusted):
    for name in run.job.names:
        run.start(name, "tests.attestation.stand_ins:trusting_party")
    run.wait()
    assert len(audit(run.job, model_of(run)).attestations) == 1


def test_a_real_party_refuses_a_root_that_is_not_the_vendor_s(run):
    run.start("party-1")
    assert "the chain does not lead to" in last_words(run, "party-1")


def test_there_is_no_falling_back_to_simulated(federation):
    (run := federation()).start("enclave")
    with pytest.raises(JobHalted, match="it offers simulated, and the job needs nitro"):
        EnclaveChallenge(run.addresses["enclave"], "nitro")
    parties = HonestParties()
    keys = parties.identities["a"].keys.public
    (evidence,) = quoting.quote("simulated", bytes(64))
    with pytest.raises(AttestationError):
        verify_enclave(
            on_hardware(parties.job, "nitro"), Attestation(keys, bytes(32), evidence), bytes(32)
        )


def test_the_self_check(federation):
    (run := federation()).start("enclave")
    check = (
        "attest",
        "check",
        "--platform",
        "simulated",
        "--enclave",
        run.addresses["enclave"],
        "--measurement",
    )
    assert "bound to a new challenge" in kanhe(*check, quoting.source_measurement()).stdout
    assert "measurement" in the_error(kanhe(*check, "00", status=1))


def test_a_tdx_quote_comes_through_configfs(real_data, monkeypatch):
    recorded = (real_data / "attestation/tdx/phala/quote.bin").read_bytes()
    data = read_claims("tdx", recorded).report_data
    monkeypatch.setattr(quoting, "TSM_REPORTS", device := Tsm("tdx_guest", {data: [recorded]}.get))
    assert quoting.quote("tdx", data) == (recorded,)
    with pytest.raises(AttestationError, match="come from tdx_guest, not sev_guest"):
        quoting.quote("sev-snp", data)
    assert device.entries == {}


@pytest.mark.parametrize("protection", ["nitro", "tdx"])
def test_a_machine_without_the_device_says_so(protection, tmp_path, monkeypatch):
    for name in ("NSM_DEVICE", "TSM_REPORTS"):
        monkeypatch.setattr(quoting, name, Path(tmp_path, "absent"))
    with pytest.raises(AttestationError, match=f"this machine gives no {protection} evidence"):
        quoting.quote(protection, bytes(64))


def revocation_list(serial, until=NOW + DAY, signer="ARK-Milan"):
    revoked = x509.RevokedCertificateBuilder(serial, NOW).build()
    builder = x509.CertificateRevocationListBuilder(
        stand_ins.ROOT.subject, NOW - 2 * DAY, until, [], [revoked]
    )
    return stand_ins.der(builder.sign(stand_ins.key_of(signer), hashes.SHA384()))


def verify_snp(lists=(), **options):
    report, table = snp_report(bytes(64), **options)
    rules = Hardware("snp=24", require_revocation_list=True, product="Milan")
    return verify_evidence(
        "sev-snp", report, [table, *lists], measurements=[MEASUREMENT.hex()], rules=rules
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"policy": 0x70000}, "migration agent"),
        ({"claimed_snp": 30}, "not the one that AMD certified"),
        ({"launched_snp": 8}, "its launch snp level is 8"),
        ({}, "revocation must be checked"),
        ({"lists": [revocation_list(stand_ins.MIDDLE.serial_number)]}, "AMD has revoked 'middle'"),
        ({"lists": [revocation_list(99, NOW - DAY)]}, "list has expired"),
        ({"lists": [revocation_list(99, signer="other")]}, "not signed by this chip's root"),
    ],
)
def test_what_no_real_snp_sample_shows(trusted, options, cause):
    assert verify_snp([revocation_list(99)]).unchecked == {}
    with pytest.raises(AttestationError, match=cause):
        verify_snp(**options)


@pytest.mark.parametrize(("bit", "cause"), [(0, "debug mode"), (29, "allows migration")])
def test_tdx_attributes(real_data, bit, cause):
    quote = bytearray((real_data / "attestation/tdx/phala/quote.bin").read_bytes())
    quote[48 + 120 + bit // 8] |= 1 << bit % 8
    with pytest.raises(AttestationError, match=cause):
        verify_evidence("tdx", bytes(quote), [], measurements=[])


def test_a_leaf_cannot_issue_certificates(trusted):
    document = nitro_document(b"", certificate("middle", "ARK-Milan", ca=False))
    with pytest.raises(AttestationError, match="may not issue others"):
        verify_evidence("nitro", document, [], measurements=[MEASUREMENT.hex()])


def test_expired_evidence_serves_only_for_past_rounds_of_this_job(trusted):
    parties = HonestParties()
    keys, nonce = parties.identities["a"].keys.public, bytes(32)

    def verify(created, live):
        job = replace(on_hardware(parties.job, "nitro"), created=created)
        document = nitro_document(quoting.report_data(keys, job.hash, nonce), until=NOW - DAY)
        verify_enclave(
            job, Attestation(keys, nonce, document, time=NOW - 2 * DAY), nonce if live else None
        )

    verify(NOW - 3 * DAY, live=False)
    for created, live in ((NOW - 3 * DAY, True), (NOW, False)):
        with pytest.raises(AttestationError, match="has expired"):
            verify(created, live)
