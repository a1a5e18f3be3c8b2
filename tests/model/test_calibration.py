import numpy as np
import pytest

from kanhe.model import calibration
from kanhe.model.calibration import Predictions, Truth
from kanhe.training.budget import Budget, spend


def predictions(logits, truth):
    logits = np.asarray(logits, float)
    return Predictions(np.asarray(truth, int), logits, logits, np.ones(len(logits)))


def fit(logits, truth, base_rate=None):
    return calibration.fit(calibration.histograms(predictions(logits, truth)), base_rate)


def overlapping(genuine, forged, seed=0):
    truth = np.arange(genuine + forged) >= genuine
    return np.random.default_rng(seed).normal(3 * truth - 2, 1.5), truth


def test_summed_histograms_recover_the_true_mapping():
    generator = np.random.default_rng(0)
    logits = generator.normal(0, 4, 60_000)
    forged = generator.random(len(logits)) < 1 / (1 + np.exp(-(0.5 * logits - 2)))
    parts = [calibration.histograms(predictions(logits[i::3], forged[i::3])) for i in range(3)]
    fitted = calibration.fit(np.sum(parts, 0))
    assert (fitted.slope, fitted.intercept) == pytest.approx((0.5, -2), abs=0.04)


def test_a_few_separable_examples_do_not_give_certainty():
    low, high = fit([-9] * 5 + [9] * 5, np.arange(10) > 4).risk(np.array([-9.0, 9.0]))
    assert 0.05 < low < 0.5 < high < 0.95


def test_one_class_leaves_the_logit_alone():
    fitted = fit(np.zeros(5), np.zeros(5))
    assert (fitted.slope, fitted.intercept, fitted.genuine, fitted.base_rate) == (1, 0, 5, None)


def test_a_stated_base_rate_holds_though_half_of_the_labels_were_forged():
    fitted = fit(*overlapping(5000, 5000), base_rate=0.002)
    assert fitted.risk(overlapping(499_000, 1000, 1)[0]).mean() == pytest.approx(0.002, rel=0.1)


def test_practice_edits_stand_in_only_for_too_few_known_forgeries():
    logits, truth = overlapping(100, 100)
    few, enough = (
        fit(logits, truth * np.where(np.arange(200) < 100 + known, Truth.FORGED, Truth.PRACTICE))
        for known in (4, 25)
    )
    assert (few.practice, few.base_rate, enough.practice, enough.base_rate) == (96, 0.02, 0, 0.2)


@pytest.mark.parametrize("count", [12, 40, 2000])
def test_the_edit_threshold_spares_genuine_documents_that_it_has_not_seen(count):
    generator = np.random.default_rng(0)
    unseen = generator.gumbel(0, 1.2, 20_000)
    limits = [fit(generator.gumbel(0, 1.2, count), [0] * count).edit_threshold for _ in range(60)]
    assert 0.002 < np.mean([(unseen > each).mean() for each in limits]) < 0.02


def test_findings_and_risks_together_spend_the_budget():
    logits, truth = overlapping(20_000, 500)
    findings = np.random.default_rng(1).random(len(truth)) < 0.01
    spent = spend(predictions(logits, truth), findings, Budget(0.1, 0.12))
    reviewed = 0.9 * spent.reviewed[~truth].mean() + 0.1 * spent.reviewed[truth].mean()
    assert reviewed == pytest.approx(0.12, abs=0.001) and spent.reviewed[findings].all()
