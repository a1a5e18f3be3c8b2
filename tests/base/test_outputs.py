"""No command destroys a model."""

import shutil

import pytest

import kanhe
from kanhe._base import outputs
from kanhe.federation import audit, load_job
from tests import commands
from tests.federation.support import make_plan, model_of


def test_a_second_job_keeps_the_first_one_s_model_and_receipts(federation):
    first = federation("first", plan=make_plan(8))
    first.start_all()
    first.wait()
    second = federation("second", plan=make_plan(8))
    for path in model_of(first).parent.glob("model*"):
        shutil.copy(path, model_of(second).parent)
    for _ in range(2):  # The same job again writes the same model, and keeps no copy of that.
        second.start_all()
        second.wait()
    (kept,) = model_of(second).parent.glob("model." + "?" * 12)
    assert audit(first.job, kept).closed and audit(second.job, model_of(second)).closed


def test_training_keeps_the_model_that_was_there_with_its_job(manifests, model, tmp_path):
    for path in model.parent.glob("model.kanhe*"):
        shutil.copy(path, tmp_path)
    out = tmp_path / "model.kanhe"
    done = commands.kanhe("train", manifests[0], "--out", out, "--rounds", 1)
    (kept,) = tmp_path.glob("model.*.kanhe")
    assert kept.read_bytes() == model.read_bytes() and f"is kept as {kept}" in done.stderr
    assert audit(load_job(f"{kept}.job.toml"), kept).closed
    assert [path.name for path in tmp_path.glob("model.kanhe*")] == ["model.kanhe"]


@pytest.mark.parametrize("crash_at", range(3))
def test_a_crash_while_replacing_a_model_loses_nothing(tmp_path, monkeypatch, crash_at):
    out, receipts = tmp_path / "m.kanhe", tmp_path / "m.kanhe.receipts.json"
    outputs.write_model(out, b"old", {receipts: b"old receipts"})
    write, steps = outputs.write_file, iter(range(9))

    def failing(*arguments, **options):
        if next(steps) == crash_at:
            raise SystemExit
        write(*arguments, **options)

    monkeypatch.setattr(outputs, "write_file", failing)
    with pytest.raises(SystemExit):
        outputs.write_model(out, b"new", {receipts: b"new receipts"})
    outputs.write_model(out, b"new", {receipts: b"new receipts"})
    assert [path.read_bytes() for path in sorted(tmp_path.iterdir())] == [
        *(b"old", b"old receipts", b"new", b"new receipts")
    ]


def test_no_other_output_replaces_a_model_or_its_receipts(manifests, model, tmp_path):
    copy = shutil.copy(model, tmp_path / "m.kanhe")
    (link := tmp_path / "link").symlink_to(copy)
    receipts = shutil.copy(f"{model}.receipts.json", tmp_path)
    for words in (
        ("train", manifests[0], "--from", copy, "--out", copy),
        ("simulate", *manifests, "--from", link, "--out", copy),
        ("report", manifests[0], "--model", model, "--out", copy),
        ("identity", "ann", "--key", tmp_path / "key", "--out", copy),
        ("assess", "--manifest", manifests[0], "--out", receipts),
    ):
        assert "would overwrite" in commands.the_error(commands.kanhe(*words, status=2))
    assert copy.read_bytes() == model.read_bytes()


def test_drawing_synthetic_data_again_keeps_a_model_in_its_folder(tmp_path):
    (manifest,) = kanhe.synthesise(tmp_path, parties=1, submissions=2).parties
    manifest.with_name("model.kanhe").write_text("mine")
    kanhe.synthesise(tmp_path, parties=1, submissions=2)
    assert manifest.with_name("model.kanhe").read_text() == "mine"
