"""Training starts from the base model, and says how it ends against it."""

import json
import logging

import numpy as np
import pytest
from msgspec.structs import replace

import kanhe
from kanhe.federation.learner import check_model
from kanhe.model.base import BASE_PATH, base_model
from kanhe.model.calibration import Predictions
from kanhe.model.file import ModelFile
from kanhe.training import comparison
from kanhe.training.data.dataset import Examples
from kanhe.training.learners import initialisation
from kanhe.training.plans import learner_for
from kanhe.training.train import LabelledManifest, prepare
from tests import commands


def initial_tensors(**options):
    learner = learner_for(kanhe.make_plan(**options), Examples())
    return learner.tensors(learner.initial_weights())


def test_a_plan_starts_from_the_base_model_and_records_it():
    tensors, base = initial_tensors(), base_model()
    assert all(np.array_equal(tensors[name], each) for name, each in base.tensors.items())
    assert kanhe.make_plan().model.settings["base_model"] == base.digest


@pytest.mark.parametrize("fusion", ["low_rank", "concatenation"])
def test_another_fusion_keeps_the_rest_of_the_base_model(fusion):
    first, again, other = (initial_tensors(fusion=fusion, seed=seed) for seed in (0, 0, 1))
    for name, tensor in first.items():
        assert np.array_equal(tensor, again[name])
        if name.startswith("verdict."):
            assert not tensor.any()
        elif not name.startswith("fusion."):
            assert np.array_equal(tensor, base_model().tensors[name])
        elif tensor.ndim > 1:
            assert not np.array_equal(tensor, other[name])


def test_a_party_with_another_base_model_is_told_and_can_give_the_right_one(monkeypatch, tmp_path):
    plan, base = kanhe.make_plan(fusion="low_rank"), base_model()
    newer = tmp_path / "newer.kanhe"
    newer.write_bytes(ModelFile(replace(base.card, rounds=7), base.tensors).to_bytes())
    monkeypatch.setattr(initialisation, "base_model", lambda: ModelFile.load(newer))
    with pytest.raises(kanhe.KanheError, match=f"another base model.*--from.*{base.digest}"):
        learner_for(plan, Examples())
    with pytest.raises(kanhe.KanheError, match="not the model that the job starts from"):
        learner_for(plan, Examples(), newer)
    check_model(learner_for(plan, Examples(), BASE_PATH).model, plan.model)


def test_training_reports_against_the_base_model_and_keeps_its_threshold(manifests, tmp_path):
    words = ("--out", tmp_path / "m", "--rounds", 1, "--detector-rounds", 0, "--json")
    done = commands.kanhe("train", manifests[0], *words)
    result = json.loads(done.stdout)
    (compared,) = result["comparisons"]
    assert (compared["start"], compared["forgeries"]) == ("base model", "practice edits")
    assert f"the base model: ROC AUC {compared['roc_auc']:.3f} against" in done.stderr
    assert result["calibration"]["edit_threshold"] == base_model().card.calibration.edit_threshold


def test_a_worse_model_gets_a_warning(manifests, monkeypatch, caplog):
    """Scores that are right for one model and wrong for the other stand in for the networks."""
    (examples,) = prepare([LabelledManifest.read(manifests[0])], hold_out_all=True)
    good, bad = base_model(), ModelFile(base_model().card, {})

    def predict(model, tried, _):
        forged = np.array([each.truth > 0 for each in tried], float)
        return Predictions(forged, forged if model is good else -forged, forged, forged)

    monkeypatch.setattr(comparison, "predict", predict)
    with caplog.at_level(logging.INFO, "kanhe"):
        results = [
            comparison.compare_with_start(new, start, manifests[0], data)
            for new, start, data in (
                (bad, good, examples),
                (good, bad, examples),
                (bad, good, Examples()),
            )
        ]
    assert [each.conclusion for each in results] == ["worse", "better", "not_measured"]
    assert (results[0].forgeries, results[0].start_roc_auc, results[0].roc_auc) == (
        "known forgeries",
        1,
        0,
    )
    assert [each.levelname for each in caplog.records[-3:]] == ["WARNING", "INFO", "WARNING"]
    assert "worse than the base model" in caplog.messages[-3]
