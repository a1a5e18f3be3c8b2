"""Every public settings object checks itself, however it is built."""

import math

import numpy as np
import pytest
from msgspec.structs import replace

import kanhe
from kanhe import Budget, Declared, Policy
from kanhe.federation import Aggregation, Hardware, Optimiser, Plan, Stop, Timing, load_job
from tests import commands


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: Policy(effects={"holder_mismatch": "Reject"}), "effects .* 'Reject'"),
        (lambda: Policy(effects={"holder": "reject"}), "no finding called"),
        (lambda: Policy(review_threshold=30), "review_threshold .* <= 1"),
        (lambda: Policy(reject_threshold=math.nan), "reject_threshold"),
        (lambda: Policy(trust_synthetic_model="false"), "trust_synthetic_model"),
        (lambda: Policy(required="business_licence"), "required"),
        (lambda: Policy(required=[[]]), "empty list"),
        (lambda: replace(Policy(), review_threshold=-1), "review_threshold"),
        (lambda: Declared(code=915001065771894426), "Declared.code"),
        (lambda: Budget("2%"), "base_rate"),
        (lambda: Aggregation("median"), "method"),
        (lambda: Aggregation(clip_norm=0), "clip_norm"),
        (lambda: Hardware(forbid="smt"), "forbid"),
        (lambda: Hardware(product="Rome"), "product"),
        (lambda: Optimiser(learning_rate=-1), "learning_rate"),
        (lambda: Optimiser(schedule="Linear"), "schedule"),
        (lambda: Plan("tfn"), "Plan.model"),
        (lambda: Stop(max_rounds=0), "max_rounds"),
        (lambda: Timing(round_deadline=math.inf), "round_deadline"),
        (lambda: kanhe.Assessor("none", workers=-1), "workers"),
    ],
)
def test_a_wrong_value_is_refused_by_name(build, cause):
    with pytest.raises(kanhe.KanheError, match=cause):
        build()


def test_right_values_may_come_in_any_usual_form():
    loose = Policy(required=[["passport", "id_card_front"]], review_threshold=np.float32(0.5))
    assert loose == Policy(required=(("passport", "id_card_front"),), review_threshold=0.5)
    assert Stop(max_rounds=np.int64(3)) == Stop(max_rounds=3)


@pytest.mark.parametrize("load", [Policy.load, load_job])
@pytest.mark.parametrize("value", ["9" * 6000, "0x" + "f" * 6000, "[" * 6000, "1e999"])
def test_an_absurd_number_in_a_file_is_an_error(load, value, tmp_path):
    for name in ("format", "review_threshold"):
        (path := tmp_path / "settings.toml").write_text(f"{name} = {value}")
        with pytest.raises(kanhe.KanheError, match=r"settings\.toml"):
            load(path)


def test_a_loop_of_links_is_an_error(tmp_path):
    (loop := tmp_path / "loop.csv").symlink_to(loop)
    for words in (
        ("assess", "--manifest", loop, "--out", tmp_path / "out.csv"),
        ("train", loop, "--out", tmp_path / "model"),
    ):
        assert "symbolic links" in commands.the_error(commands.kanhe(*words, status=1))
