"""What users stored with each release opens whole. The archives are never made again."""

import json
import subprocess
import tarfile
from pathlib import Path

import pytest

import kanhe
from kanhe.federation import Identity, audit, load_job, load_member
from tests import commands, forms
from tests.service.postgres import programs
from tests.service.server import PASSWORD, Server, csrf_in, log_in

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.xz"))


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name.removesuffix(".tar.xz"))
def release(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


@pytest.fixture
def expected(release):
    return json.loads((release / "expected.json").read_text())


def as_in(old, new):
    """`new` without the keys that later versions added."""
    if isinstance(old, dict):
        return {key: as_in(value, new[key]) for key, value in old.items()}
    if isinstance(old, list):
        return [as_in(*pair) for pair in zip(old, new, strict=True)]
    return new


def test_identities_jobs_receipts_and_the_policy(release, expected):
    for name in ("host", "alpha"):
        assert Identity.load(release / f"{name}.key").member == load_member(release / f"{name}.pub")
    for name, job_hash in expected["jobs"].items():
        assert job_hash in commands.kanhe("job", "show", release / name).stdout
    for name, rounds in (("model.kanhe", 120), ("masked", 5)):
        ledger = audit(load_job(release / f"{name}.job.toml"), release / name)
        assert (len(ledger.receipts), len(ledger.endorsements)) == (rounds + 1, 3)
    assert kanhe.Policy.load(release / "policy.toml") == kanhe.Policy(
        required=("business_licence", ("id_card_front", "passport")),
        review_threshold=0.3,
        effects={"credit_code_invalid": "reject"},
    )


def test_a_job_that_started_from_no_model_cannot_be_joined(release):
    words = ("party", "sev-snp.toml", "m.csv", "--key", "alpha.key", "--check")
    (release / "m.csv").write_text("submission,file,label\ns1,card.jpg,0")
    done = commands.kanhe(*words, cwd=release, status=1)
    assert "names no model to start from" in commands.the_error(done)


def test_the_model_scores_as_it_did(release, expected):
    files = [release / "licence.jpg", release / "card.jpg"]
    now = kanhe.assess(files, model=release / "model.kanhe", as_of=forms.TODAY).to_dict()
    then = expected["assessment"]
    assert now["model"] == then["model"] | {"base": False}
    for new, old in zip(now["documents"], then["documents"], strict=True):
        # Processors with and without bfloat16 differ a little.
        assert new["risk"] == pytest.approx(old["risk"], rel=0.2)
        assert new["fields"].items() >= old["fields"].items()


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_the_store(release, expected, database, request):
    url, then = None, expected[database]
    if database == "postgresql":
        url, dump = request.getfixturevalue("postgres")(), release / "postgresql/dump.sql"
        load = [programs() / "psql", "--quiet", "-v", "ON_ERROR_STOP=1", "-f", dump, url]
        subprocess.run(load, check=True, stdout=subprocess.DEVNULL)
    with Server(release / database, database=url, checks_alone=False) as server:
        server.api.headers["authorization"] = then["authorization"]

        def admin(*words):
            return commands.kanhe("admin", *words, env=server.environment)

        assert commands.json_lines(admin("trail"))[: len(then["trail"])] == then["trail"]
        assert admin("webhook-secret").stdout == then["webhook_secret"]
        for answer in then["answers"]:
            assert as_in(answer, server.api.get(f"/v1/assessments/{answer['id']}").json()) == answer

        first, forged, *_ = (each["id"] for each in then["answers"])
        console = server.client()
        assert log_in(console, "ann", PASSWORD).status_code == 303
        assert "校验不符" in (page := console.get(f"/console/cases/{forged}")).text
        assert csrf_in(page) and console.get(f"/console/cases/{forged}/pictures/0").is_success
        admin("export", release / "verdicts")
        exported = kanhe.read_manifest(release / "verdicts/manifest.csv")
        assert [(each.merchant, each.label) for each in exported] == [("M17", 0), ("商户二", 1)]
        assert exported[1].uploads[0].path.read_bytes() == (release / "forged.jpg").read_bytes()

        assert [each["case"] for each in commands.json_lines(admin("block", "list"))] == [forged]

        files = (release / "licence.jpg", release / "card.jpg")
        repeat = server.submit(*files, merchant="M17", headers={"Idempotency-Key": "first"})
        assert repeat.json()["id"] == first
        for merchant in ("商户二", "m99"):
            server.api.post("/v1/erasures", json={"merchant": merchant})
        own, other = (server.submit(files[1], merchant=each) for each in ("m17", "new"))
        assert own.json()["model"] == then["answers"][0]["model"] | {"base": False}
        assert "reused" not in own.text and "document_reused" in other.text
        # The stored licence has no signature of its photograph, and matches by its text.
        assert "document_reused" in server.submit(files[0], merchant="another").text
        assert server.api.post("/v1/erasures", json={"merchant": "Ｍ17"}).json() == {"erased": 2}


def test_a_store_is_not_upgraded_with_the_wrong_keys(release, expected):
    where, (keys,) = ("admin", "--folder", release / "sqlite/service"), release.glob("sq*/*/keys-*")
    right = json.loads(keys.read_text())
    keys.write_text(json.dumps(right | {"masters": {"2": right["index"]}}))
    done = commands.kanhe(*where, "rotate", status=1)
    assert "lacks master key 2" in commands.the_error(done)
    keys.write_text(json.dumps(right))
    assert "of 4 cases" in commands.kanhe(*where, "rotate").stdout
