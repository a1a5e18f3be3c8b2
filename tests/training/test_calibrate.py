"""Calibrating a model to a platform's own budget."""

import numpy as np
import pytest

import kanhe
from kanhe.assessment.rules import EDIT_CODES
from kanhe.model.base import BASE_PATH, base_model
from kanhe.model.calibration import Calibration
from kanhe.model.file import ModelFile
from kanhe.training.traffic import Traffic, with_thresholds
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

    (low_risk, few), (high_risk, many) = results(0.002, 0.1), results(0.1, 0.9)
    assert low_risk < 0.01 < high_risk and few <= 0.3 and many >= 0.5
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


def test_unlabelled_uploads_set_the_base_model_s_thresholds(small_demo, tmp_path):
    folder, out = small_demo / "data/test", tmp_path / "ours.kanhe"
    done = commands.kanhe("calibrate", folder, "--out", out, "--edit-rate", 0.1, "--base-rate", 0.3)
    assert "from 36 unlabelled" in done.stdout and "only roughly" in done.stderr
    card = ModelFile.load(out).card
    assert (card.calibrated_from, card.calibration.base_rate) == (base_model().digest, 0.3)
    with kanhe.Assessor(out) as assessor:
        results = [assessor.assess(each) for each in folder.glob("files/*")]
    edited = sum(any(f.code in EDIT_CODES for f in each.all_findings) for each in results)
    assert 0 < edited <= 0.15 * 36 and f"{edited} of these 36 get an edit finding" in done.stderr
    assert results[0].model.base and results[0].model.digest != base_model().digest


def test_labels_fit_the_base_model_s_risk_and_too_few_keep_its_edit_threshold(manifests, tmp_path):
    own = kanhe.read_manifest(manifests[2])
    fitted = kanhe.calibrate(manifests[2], out=tmp_path / "m").card.calibration
    assert (fitted.genuine, fitted.unlabelled) == (sum(not each.label for each in own), 0)
    assert fitted.edit_threshold == base_model().card.calibration.edit_threshold


def test_forgeries_with_findings_spend_the_budget_and_do_not_raise_the_review_threshold():
    generator = np.random.default_rng(0)
    logits = np.r_[generator.gumbel(0, 1, 970), generator.normal(12, 1, 30)]
    risks = np.r_[generator.uniform(0, 0.2, 970), np.full(30, 0.99)]
    traffic = Traffic(risks, logits, np.arange(1000) < 5, [])
    fitted, by_findings = with_thresholds(Calibration(), traffic, 0.015, 0.08)
    has_finding = traffic.flagged | (logits > fitted.edit_threshold)
    assert has_finding[970:].all() and by_findings == has_finding.mean() < 0.06
    assert (has_finding | (risks > fitted.review_threshold)).sum() == 80
    assert with_thresholds(Calibration(), traffic, 0.015, 0.01)[0].review_threshold < 0.2


def test_what_cannot_be_calibrated_is_refused(small_demo, manifests, tmp_path):
    folder, out = small_demo / "data/test/files", tmp_path / "m"
    for given, options, cause in (
        (folder, {}, "needs at least 50 submissions, and there are 36"),
        (manifests[0], {"ignore_labels": True}, "needs at least 50 submissions"),
        ([next(folder.iterdir())] * 50, {}, "50 different submissions .* there are 1;"),
        ([folder, tmp_path / "absent"], {}, "absent does not exist"),
        (manifests, {}, "either one manifest"),
        (folder, {"edit_rate": 1.5}, "such as 0.015"),
        (folder, {"model": "none"}, "nothing to calibrate"),
        (folder, {"out": BASE_PATH}, "would overwrite the model"),
    ):
        with pytest.raises(kanhe.KanheError, match=cause):
            kanhe.calibrate(given, **{"out": out} | options)
    assert not out.exists()
