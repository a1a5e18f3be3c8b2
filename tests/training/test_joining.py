"""What a party is told, and what is refused, before a job starts."""

import shutil

import pytest

import kanhe
from kanhe.federation import load_job
from kanhe.model.file import ModelFile
from tests import commands
from tests.manifests import rewritten


@pytest.fixture(scope="module")
def members(tmp_path_factory):
    folder = tmp_path_factory.mktemp("members")
    for name in ("host", *"abcd"):
        commands.kanhe("identity", name, "--key", f"{name}.key", cwd=folder)
    return folder


@pytest.fixture
def create(members, tmp_path):
    def create(*options):
        commands.kanhe(
            *("job", "create", *(f"{name}.pub" for name in "abcd"), "--coordinator", "host.pub"),
            *("--address", "localhost:7443", "--protection", "simulated"),
            *("--out", job := tmp_path / "job.toml", *options),
            cwd=members,
        )
        return job

    return create


def test_approval_names_the_start_the_weights_and_what_a_quorum_leaks(
    create, members, manifests, model
):
    job, digest = create("--from", model, "--quorum", 3), ModelFile.load(model).digest
    shown = commands.kanhe("job", "show", job).stdout
    assert f"--from. Its file's SHA-256 is {digest}" in shown and "ESTIMATE YOUR GRADIENT" in shown
    assert "All count equally, whatever the size of their data" in shown
    rules = load_job(job).aggregation
    assert (rules.max_weight, rules.clip_norm) == (48, 100)
    check = ("party", job, manifests[0], "--key", members / "a.key", "--check")
    assert digest in commands.the_error(commands.kanhe(*check, cwd=job.parent, status=1))
    assert (
        "none of your submissions"
        not in commands.kanhe(*check, "--from", model, cwd=job.parent).stderr
    )


def test_a_check_says_what_a_manifest_cannot_give(create, members, manifests, tmp_path):
    job = create()
    assert "ESTIMATE" not in commands.kanhe("job", "show", job).stdout

    def check(manifest, status):
        words = ("party", job, manifest, "--key", members / "a.key", "--check")
        return commands.kanhe(*words, cwd=tmp_path, status=status).stderr

    assert "will have no calibration" in check(manifests[2], 0)
    forged = dict.fromkeys(("label", "submission_label"), lambda _: 1)
    manifest = rewritten(manifests[0], tmp_path / "m.csv", **forged)
    assert "no row to train on is labelled genuine" in check(manifest, 1)
    with pytest.raises(kanhe.KanheError, match=r"m\.csv, no row to train on is labelled genuine"):
        kanhe.simulate([manifests[1], manifest], out=tmp_path / "m")


def test_the_same_documents_at_two_parties_are_refused(manifests, tmp_path):
    copy = shutil.copytree(manifests[0].parent, tmp_path / "copy") / "manifest.csv"
    for twin in (manifests[0], copy):
        with pytest.raises(kanhe.KanheError, match="mostly the same files"):
            kanhe.simulate([*manifests, twin], out=tmp_path / "m")
