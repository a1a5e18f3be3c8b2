"""The contract's commands, and what they do with bad input."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

import kanhe as library
from kanhe._base.paths import home
from tests.commands import CHECKS_ALONE, KANHE, json_lines, kanhe, the_error
from tests.federation.support import eventually


@pytest.fixture(scope="module")
def picture(manifests):
    return manifests[0].parent / "files/00001-business_licence.jpg"


def test_assess_gives_the_contract_s_object_and_python_gives_the_same(picture, model):
    (result,) = json_lines(kanhe("assess", picture, "--model", model, "--json"))
    assert result == library.assess([picture], model=model).to_dict()
    assert result.keys() >= {"submission", "decision", "risk", "error", "findings", "documents"}
    (document,) = result["documents"]
    assert (document["kind"], document["page"], document["risk"]) == (
        "business_licence",
        1,
        result["risk"],
    )
    assert document["fields"]["credit_code"] in kanhe(*CHECKS_ALONE, picture).stdout


def test_the_demo_s_model_on_a_real_licence(real_data, model):
    (result,) = json_lines(
        kanhe("assess", real_data / "licences/003.jpg", "--model", model, "--json")
    )
    assert result["documents"][0]["fields"]["credit_code"] == "91410105MA446NH017"
    assert 0 < result["risk"] < 1 and result["decision"] == "accept"


def test_a_bad_row_does_not_end_a_batch(picture, tmp_path):
    contents = {"empty.jpg": b"", "cut.jpg": picture.read_bytes()[:5000], "text.jpg": b"hello"}
    for name, data in contents.items():
        (tmp_path / name).write_bytes(data)
    names = ["missing.jpg", *contents, ".", picture]
    (tmp_path / "m.csv").write_text(
        "submission,file\n" + "".join(f"s{i},{n}\n" for i, n in enumerate(names))
    )
    results = json_lines(kanhe(*CHECKS_ALONE, "--manifest", tmp_path / "m.csv", "--json", status=1))
    assert [each["submission"] for each in results] == [f"s{i}" for i in range(6)]
    causes = ["does not exist", "is empty", "cut short", "is not a picture", "is a folder"]
    assert all(cause in each["error"] for cause, each in zip(causes, results, strict=False))
    assert results[-1]["error"] is None and results[-1]["documents"]


def test_train_then_evaluate(manifests, small_demo, tmp_path):
    kanhe(
        *("train", manifests[0], "--out", tmp_path / "new/alone.kanhe", "--rounds", 3),
        *("--from", small_demo / "model.kanhe", "--detector-rounds", 0),
    )
    arguments = (
        "evaluate",
        small_demo / "data/test/manifest.csv",
        "--model",
        tmp_path / "new/alone.kanhe",
    )
    (result,) = json_lines(kanhe(*arguments, "--json"))
    for ranking in (result, result["checks_alone"]):
        for name in ("roc_auc", "pr_auc", "recall_at_1pct_fpr"):
            low, high = ranking["intervals"][name]
            assert 0 <= low <= ranking[name] <= high <= 1
    assert (
        result["synthetic_data"]
        and sum(b["submissions"] for b in result["calibration"]["bins"]) == 18
    )
    assert f"{result['roc_auc']:.3f}" in kanhe(*arguments).stdout


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("assess", 2, "give either the files"),
        ("assess missing.jpg", 1, "missing.jpg does not exist"),
        ("assess {picture} --as-of soon", 2, "--as-of"),
        ("assess {picture} --model cut.kanhe", 1, "cut.kanhe is damaged"),
        ("assess {picture} --model {picture}", 1, "not a kanhe model"),
        ("assess {picture} --out result.txt", 2, "must end in .csv"),
        ("assess --manifest no-column.csv", 1, "has no column 'file'"),
        ("simulate {party} --out m", 2, "at least two manifests"),
        (
            "simulate {party} unusable.csv --out m",
            1,
            "unusable.csv has no usable rows",
        ),
        (
            "simulate {party} unlabelled.csv --out m",
            1,
            "no row to train on has a label",
        ),
        ("train {party} --out m --rounds 5 --detector-rounds 5", 2, "leave none of 5"),
        ("report {party} --model {model} --out {model}", 2, "would overwrite the model"),
        ("train {party} --out .", 1, "it is a folder"),
        ("evaluate unlabelled.csv --model {model}", 1, "labelled both 0 and 1"),
    ],
)
def test_bad_input_gets_one_clear_message(
    picture, manifests, model, tmp_path, command, status, message
):
    (tmp_path / "cut.kanhe").write_bytes(model.read_bytes()[:-100])
    (tmp_path / "no-column.csv").write_text("submission,picture\ns1,a.jpg\n")
    (tmp_path / "unusable.csv").write_text("submission,file,label\ns1,a.jpg,0\n")
    (tmp_path / "unlabelled.csv").write_text(f"submission,file\ns1,{picture}\n")
    before = set(tmp_path.iterdir())
    words = [
        word.format(picture=picture, party=manifests[0], model=model) for word in command.split()
    ]
    assert message in the_error(kanhe(*words, status=status, cwd=tmp_path))
    assert set(tmp_path.iterdir()) == before


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.slow
def test_an_interrupted_simulation_leaves_no_child_and_resumes(
    manifests, tmp_path, tmp_path_factory, monkeypatch, ending
):
    cache = home() / "cache"
    monkeypatch.setenv("KANHE_HOME", str(tmp_path_factory.mktemp("home")))
    (home() / "cache").symlink_to(cache)
    rows = [f"{each.id},{each.uploads[0].path},0" for each in library.read_manifest(manifests[0])]
    parties = home() / "first.csv", home() / "second.csv"
    for path, own in zip(parties, (rows[:2], rows[2:4]), strict=True):
        path.write_text("\n".join(["submission,file,label", *own]))
    arguments = [
        "simulate",
        *parties,
        "--out",
        tmp_path / "m",
        "--rounds",
        "60",
        "--detector-rounds",
        "0",
    ]
    with subprocess.Popen([*KANHE, *arguments], stderr=subprocess.PIPE, text=True) as process:
        eventually(lambda: list(home().glob("simulations/*/party-1/checkpoint")))
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(ending)
        assert "Traceback" not in process.stderr.read()
    assert len(children) == 4
    eventually(
        lambda: not any(each.is_running() and each.status() != "zombie" for each in children)
    )
    assert not list(tmp_path.iterdir())
    assert "resuming an interrupted run" in kanhe(*arguments).stderr
    kanhe("audit", tmp_path / "m.job.toml", tmp_path / "m")


def test_help_and_the_federation_import_nothing_heavy():
    script = (
        "import sys, kanhe, kanhe.cli\n"
        "assert 'numpy' not in sys.modules\n"
        "from kanhe.federation import *\n"
        "assert not {'torch', 'cv2', 'PIL', 'openvino'} & sys.modules.keys()\n"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_policy_loads_without_the_reader_and_dir_lists_the_interface():
    script = (
        "import sys, kanhe, kanhe.federation\n"
        "assert {'assess', 'train', 'Policy', 'plugins'} <= set(dir(kanhe))\n"
        "assert set(kanhe.federation.__all__) <= set(dir(kanhe.federation))\n"
        "kanhe.Policy(effects={'blurred': 'review'})\n"
        "assert not {'torch', 'openvino'} & sys.modules.keys()\n"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_missing_extra_is_named(without_torch):
    done = kanhe("train", "m.csv", "--out", "m", status=1, env=os.environ | without_torch)
    assert "pip install '.[model]'" in the_error(done)
