import numpy as np
import pytest

from kanhe.model import calibration


def test_summed_histograms_recover_the_true_mapping():
    generator = np.random.default_rng(0)
    logits = generator.normal(0, 4, 60_000)
    forged = generator.random(len(logits)) < 1 / (1 + np.exp(-(0.5 * logits - 2)))
    parts = [calibration.histograms(logits[i::3], forged[i::3]) for i in range(3)]
    fitted = calibration.fit(np.sum(parts, 0))
    assert (fitted.slope, fitted.intercept) == pytest.approx((0.5, -2), abs=0.04)


def test_a_few_separable_examples_do_not_give_certainty():
    fitted = calibration.fit(calibration.histograms(np.array([-30.0, -9, 9, 30]), np.arange(4) > 1))
    low, high = fitted.risk(np.array([-9.0, 9.0]))
    assert 0.05 < low < 0.5 < high < 0.95


def test_one_class_leaves_the_logit_alone():
    fitted = calibration.fit(calibration.histograms(np.zeros(5), np.zeros(5, bool)))
    assert (fitted.slope, fitted.intercept, fitted.genuine, fitted.forged) == (1, 0, 5, 0)
