import numpy as np
import pytest

from kanhe.model import calibration
from kanhe.model.calibration import Calibration, Predictions, Truth
from kanhe.model.edit_threshold import edit_threshold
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


START = Calibration(0.8, -4.0, 500, 0, 900, 0.02, edit_threshold=6.0)


def after_training(logits, truth, kept, **how):
    counts = calibration.histograms(predictions(logits, truth))
    return calibration.fit_after_training(counts, kept, **how)


def test_with_little_held_out_an_unchanged_detector_keeps_the_starting_calibration():
    for logits, truth in (([], []), ([-3, -2, 4], [0, 0, 2])):
        fitted = after_training(logits, truth, START)
        assert (fitted.slope, fitted.intercept, fitted.edit_threshold) == (0.8, -4, 6)
        assert fitted.inherited
    fitted = after_training(*overlapping(40, 40), START)
    assert (fitted.inherited, fitted.genuine, fitted.edit_threshold) == (False, 40, 6)


def test_with_nothing_held_out_a_trained_detector_has_no_threshold_and_a_low_prior():
    fitted = after_training([], [], None)
    assert (fitted.edit_threshold, fitted.base_rate) == (None, None)
    assert fitted.risk(np.zeros(1)) == pytest.approx(0.02, abs=0.001)


def test_the_starting_threshold_gives_way_to_enough_evidence():
    logits, truth = overlapping(2000, 40)
    assert after_training(logits, truth, START).edit_threshold < 3
    assert after_training(logits, truth, START, noisy=True).edit_threshold == 6
    logits, truth = overlapping(40, 40)
    assert after_training(logits + 8, truth, START).edit_threshold > 9


@pytest.mark.parametrize("count", [50, 120, 1000])
@pytest.mark.parametrize("forged_share", [0, 0.04])
def test_unlabelled_scores_give_the_promised_rate_though_some_are_forged(count, forged_share):
    generator, forged = np.random.default_rng(0), round(forged_share * count)
    unseen = generator.gumbel(0, 1.2, 20_000)

    def limit():
        logits = np.r_[generator.gumbel(0, 1.2, count - forged), generator.normal(12, 1, forged)]
        return edit_threshold(logits, 0.015, 0.05)

    limits = [limit() for _ in range(100)]
    assert 0.003 < np.mean([(unseen > each).mean() for each in limits]) < 0.018
    assert np.median(limits) < 7.5


def test_equal_scores_get_no_finding():
    assert -3 < edit_threshold(np.full(60, -3.0), 0.015, 0.05) < -2.9
