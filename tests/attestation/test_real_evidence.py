"""Evidence from real Nitro, SEV-SNP and TDX hardware."""

import datetime
import json
import random
from typing import NamedTuple

import pytest

from kanhe._base.errors import AttestationError
from kanhe.attestation import chains
from kanhe.attestation.verification import read_claims, verify_evidence
from kanhe.protocol.job import Hardware
from tests.commands import json_lines, kanhe, the_error

SOUND = [
    *("nitro/dstack", "nitro/evervault-2022", "tdx/phala"),
    *("sev-snp/dstack-milan", "sev-snp/virtee-milan", "sev-snp/trustee-azure-genoa"),
]
ONE_EACH = ["nitro/dstack", "tdx/phala", "sev-snp/dstack-milan"]
UNSOUND = {
    **{f"nitro/{name}-debug": "debug mode" for name in ("dstack", "evervault", "evervault-2023")},
    "sev-snp/google-milan": "debug mode",
    "sev-snp/trustee-vlek": "VMPL 1",
    "tdx/automata-v4": "TCB is out of date",
    "tdx/phala-outdated": "No matching TCB level",
    "tdx/automata-v5": "service TD",
    "tdx/google-cos": "needs Intel's collateral",
}


class Sample(NamedTuple):
    platform: str
    evidence: object
    endorsements: list
    expected: dict

    @property
    def measurement(self):
        names = {"nitro": ["pcr0"], "sev-snp": ["measurement"]}.get(self.platform)
        return ":".join(
            self.expected[name] for name in names or ["mrtd", *(f"rtmr{i}" for i in range(4))]
        )

    def arguments(self, **changes):
        options = {"measurement": self.measurement, "at": self.expected["verify_at"]} | changes
        words = [
            word
            for name, value in options.items()
            for word in (f"--{name.replace('_', '-')}", value)
        ]
        words += [word for path in self.endorsements for word in ("--endorsement", path)]
        return [
            "attest",
            "verify",
            "--platform",
            self.platform,
            "--evidence",
            self.evidence,
            *words,
        ]

    def verify(self, evidence=None, endorsements=None, rules=None):
        return verify_evidence(
            self.platform,
            self.evidence.read_bytes() if evidence is None else evidence,
            endorsements or [path.read_bytes() for path in self.endorsements],
            measurements=[self.measurement],
            at=datetime.datetime.fromisoformat(self.expected["verify_at"]),
            rules=rules,
        )


@pytest.fixture
def sample(real_data):
    def sample(name):
        folder = real_data / "attestation" / name
        (evidence,) = [p for p in folder.iterdir() if p.stem in ("document", "report", "quote")]
        endorsements = [p for p in folder.iterdir() if p.stem in ("vek", "collateral")]
        return Sample(
            name.split("/")[0],
            evidence,
            endorsements,
            json.loads((folder / "expected.json").read_text()),
        )

    return sample


@pytest.mark.parametrize("name", SOUND)
def test_sound_evidence_is_trusted_and_what_was_unchecked_is_named(sample, name):
    said = kanhe(*(each := sample(name)).arguments()).stdout
    assert f"measurement: {each.measurement}" in said
    assert (
        f"report_data: {each.expected.get('report_data') or each.expected['user_data'] or ''}\n"
        in said
    )
    assert (
        ("not checked: revocation" in said)
        == ("not checked: tcb" in said)
        == (each.platform != "tdx")
    )


@pytest.mark.parametrize(("name", "cause"), UNSOUND.items())
def test_unsound_evidence_is_refused_for_its_cause(sample, name, cause):
    assert cause in the_error(kanhe(*sample(name).arguments(), status=1))


@pytest.mark.parametrize("name", ONE_EACH)
def test_another_measurement_expiry_and_a_flipped_bit_are_refused(sample, name, tmp_path):
    each = sample(name)
    other = each.measurement[:-1] + ("1" if each.measurement[-1] == "0" else "0")
    assert "measurement" in the_error(kanhe(*each.arguments(measurement=other), status=1))
    later = datetime.datetime.fromisoformat(each.expected["valid"][1]) + datetime.timedelta(hours=1)
    assert "expired" in the_error(kanhe(*each.arguments(at=later.isoformat()), status=1))
    data = bytearray(each.evidence.read_bytes())
    data[data.index(read_claims(each.platform, bytes(data)).report_data)] ^= 1
    (tmp_path / "flipped").write_bytes(data)
    flipped = each._replace(evidence=tmp_path / "flipped")
    assert "signature" in the_error(kanhe(*flipped.arguments(), status=1))


def test_the_firmware_s_measurement_alone_is_not_enough(sample):
    each = sample("tdx/phala")
    assert "measurement" in the_error(
        kanhe(*each.arguments(measurement=each.expected["mrtd"]), status=1)
    )


@pytest.mark.parametrize("name", ONE_EACH)
def test_under_another_root_it_is_refused(sample, name, real_data, monkeypatch):
    each = sample(name)
    other = real_data / "attestation/sev-snp/roots/genoa.pem"
    refused = kanhe(*each._replace(endorsements=[*each.endorsements, other]).arguments(), status=1)
    assert "is not the pinned root" in the_error(refused)
    wrong = chains.pinned("intel-sgx" if each.platform == "nitro" else "aws-nitro")
    monkeypatch.setattr(chains, "pinned", lambda vendor: wrong)
    with pytest.raises(AttestationError):
        each.verify()


@pytest.mark.parametrize(
    ("name", "enough", "too_high"),
    [
        ("sev-snp/dstack-milan", "4,0,23,213", "snp=24"),
        ("sev-snp/trustee-azure-genoa", "10.0.23.84", "11,0,23,84"),
        ("tdx/phala", "17", "18"),
    ],
)
def test_a_minimum_tcb(sample, name, enough, too_high):
    def arguments(least):
        product = {"product": name.rpartition("-")[2]} if "snp" in name else {}
        return sample(name).arguments(min_tcb=least, **product)

    assert "not checked: tcb" not in kanhe(*arguments(enough)).stdout
    assert "out of date" in the_error(kanhe(*arguments(too_high), status=1))
    kanhe(*arguments("recent"), status=2)


def test_a_minimum_tcb_holds_for_one_product_whose_memory_was_checked(sample):
    milan, low = sample("sev-snp/dstack-milan"), "snp=23,microcode=84"
    assert "--product" in the_error(kanhe(*milan.arguments(min_tcb=low), status=2))
    refused = kanhe(*milan.arguments(min_tcb=low, product="Genoa"), status=1)
    assert "the chip is a Milan" in the_error(refused)
    old = sample("sev-snp/virtee-milan").arguments(min_tcb="3,0,8,115", product="Milan")
    assert "aliased memory" in the_error(kanhe(*old, status=1))


def test_cloud_traits_are_reported_and_may_be_forbidden(sample):
    assert sample("tdx/phala").verify().traits == ("dynamic_platform", "cached_keys", "smt")
    for name, trait in (("tdx/phala", "cached_keys"), ("sev-snp/virtee-milan", "smt")):
        with pytest.raises(AttestationError, match=f"{trait}, which is forbidden"):
            sample(name).verify(rules=Hardware(forbid=(trait,)))


def test_show_reads_without_trusting(sample):
    each = sample("sev-snp/google-milan")
    (shown,) = json_lines(
        kanhe("attest", "show", "--platform", "sev-snp", "--evidence", each.evidence, "--json")
    )
    assert (shown["debug"], shown["tcb"], list(shown["unchecked"])) == (
        True,
        "2,0,5,68",
        ["everything"],
    )


def test_an_sgx_quote_is_not_a_tdx_one(sample):
    with pytest.raises(AttestationError, match="an SGX quote"):
        sample("tdx/phala").verify(sample("sgx/phala").evidence.read_bytes())


def mangled(data, rng):
    place = rng.randrange(len(data))
    return rng.choice(
        [
            data[:place],
            data[:place] + bytes([data[place] ^ 1 << rng.randrange(8)]) + data[place + 1 :],
            data[:place] + rng.randbytes(rng.randint(1, 8)) + data[place:],
            data[:place] + b"\xff" * 4 + data[place + 4 :],
        ]
    )


@pytest.mark.parametrize("name", ONE_EACH)
def test_fuzzing_gives_refusals_or_the_very_same_claims(sample, name):
    """Some bytes, such as padding, are signed by nobody. Changing them must change nothing."""
    each, rng, refusals = sample(name), random.Random(name), 0
    truth, evidence = each.verify(), each.evidence.read_bytes()
    endorsements = [path.read_bytes() for path in each.endorsements]
    for attempt in range(600):
        try:
            if endorsements and attempt % 3 == 0:
                assert each.verify(endorsements=[mangled(endorsements[0], rng)]) == truth
            else:
                assert each.verify(mangled(evidence, rng)) == truth
        except AttestationError:
            refusals += 1
    assert refusals > 400
