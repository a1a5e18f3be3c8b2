"""Calibrating a model to a platform's own budget."""

import numpy as np
import pytest

import kanhe
from kanhe.model.file import ModelFile
from tests import commands


@pytest.mark.slow
def test_a_calibrated_model_reviews_what_its_budget_allows(small_demo, model, tmp_path):
    test, out = small_demo / "data/test/manifest.csv", tmp_path / "local"
    genuine = [each for each in kanhe.read_manifest(test) if not each.label]

    def results(base_rate, budget):
        kanhe.calibrate(
            test, model=model, out=out, base_rate=base_rate, review_budget=budget, unseen=True
        )
        with kanhe.Assessor(
            out, policy=kanhe.Policy(trust_synthetic_model=True, allow_specimens=True)
        ) as assessor:
            found = list(assessor.assess_all(genuine))
        return np.mean([each.risk for each in found]), np.mean(
            [each.decision == "review" for each in found]
        )

    (low_risk, few), (high_risk, many) = results(0.002, 0.1), results(0.1, 0.7)
    assert low_risk < 0.01 < high_risk and few <= 0.2 and many >= 0.5
    local, shared = ModelFile.load(out), ModelFile.load(model)
    assert (local.card.calibrated_from, local.detector_digest) == (
        shared.digest,
        shared.detector_digest,
    )
    words = (
        "calibrate",
        test,
        "--model",
        model,
        "--out",
        out,
        "--review-budget",
        0.1,
        "--base-rate",
    )
    assert "such as 0.02 for 2%" in commands.the_error(commands.kanhe(*words, 2, status=2))
    assert "nothing is held out" in commands.the_error(commands.kanhe(*words, 0.02, status=1))
