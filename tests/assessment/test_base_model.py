"""The base model is the default. No test here depends on what it makes of a document."""

import os

import pytest

import kanhe
from kanhe.model.base import base_model
from tests import commands, forms


@pytest.fixture(scope="module")
def card(tmp_path_factory):
    forms.card_front().image.save(path := tmp_path_factory.mktemp("base") / "card.png")
    return path


@pytest.fixture(scope="module")
def manifest(card):
    forms.card_front(number=forms.ID_NUMBER[:-2] + "00").image.save(card.with_name("bad.png"))
    (path := card.with_name("m.csv")).write_text("submission,file,label\na,card.png,0\nb,bad.png,1")
    return path


def test_with_no_option_the_base_model_gives_a_risk_and_may_decide(card):
    (result,) = commands.json_lines(commands.kanhe("assess", card, "--json", "--workers", 1))
    assert result == kanhe.assess(card).to_dict() and 0 <= result["risk"] <= 1
    used = {"digest": base_model().digest, "base": True, "decides": True}
    assert result["model"].items() >= used.items()
    assert not {"model", "edits"} & {each["check"] for each in result["unchecked"]}


@pytest.mark.parametrize("model", [None, "none"])
def test_none_runs_the_checks_alone(card, model):
    result = kanhe.assess(card, model=model)
    assert (result.risk, result.model, result.unchecked[-1].check) == (None, None, "model")


def test_without_torch_the_checks_run_and_the_extra_is_named_once(manifest, without_torch):
    words, environment = ("assess", "--manifest", manifest, "--json"), os.environ | without_torch
    done = commands.kanhe(*words, env=environment)
    assert done.stderr.count("pip install '.[model]'") == 1
    reasons = [each["unchecked"][-1]["reason"] for each in commands.json_lines(done)]
    assert len(reasons) == 2 and all("pip install '.[model]'" in each for each in reasons)
    assert "pip" not in commands.kanhe(*words, "--model", "none", env=environment).stderr
    asked = commands.kanhe(*words, "--model", "base", env=environment, status=1)
    assert "needs the extra 'model'" in commands.the_error(asked)


def test_evaluating_measures_the_base_model_or_the_checks_alone(manifest):
    assert kanhe.evaluate(manifest).model.base
    alone = kanhe.evaluate(manifest, model=None)
    assert (alone.roc_auc, alone.model, alone.calibration) == (1, None, None)
    assert alone.by["kind"]["id_card_front"].model is None
    shown = commands.kanhe("evaluate", manifest, "--model", "none").stdout
    assert "Checks alone" in shown and "Brier" not in shown
