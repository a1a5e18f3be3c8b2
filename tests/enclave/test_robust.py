"""Robust aggregators, and options that cannot work together."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from kanhe._base.errors import UsageError
from kanhe.enclave.multi_krum import MultiKrum
from kanhe.enclave.trimmed_mean import TrimmedMean
from kanhe.federation import Aggregation, Hardware, Optimiser
from kanhe.federation.job.approval import describe
from tests.federation.learners import Quadratic, weights_of
from tests.federation.support import MASKED, HonestParties, make_plan, model_of, private

HONEST = np.random.default_rng(0).standard_normal((5, 6), np.float32)


def combined(method, vectors, **rules):
    aggregator = method(Aggregation(tolerate=2, **rules), 6)
    for index, vector in enumerate(vectors):
        aggregator.add(np.float32(vector), 10.0**index)
    return aggregator.result()


@given(st.lists(st.lists(st.floats(-1e9, 1e9), min_size=6, max_size=6), min_size=2, max_size=2))
def test_two_poisoners_cannot_pull_the_update_far(poison):
    vectors = np.float32([*HONEST, *poison])
    trimmed = combined(TrimmedMean, vectors)
    np.testing.assert_allclose(trimmed, stats.trim_mean(vectors, 0.29), atol=1e-6)
    assert (HONEST.min(0) <= trimmed).all() and (trimmed <= HONEST.max(0)).all()
    assert np.linalg.norm(combined(MultiKrum, vectors) - HONEST.mean(0)) < 4


def test_multi_krum_keeps_the_closest_three_and_ignores_stated_weights():
    close = HONEST[:3] / 100
    vectors = [[50] * 6, HONEST[3], *close, HONEST[4], [-9] * 6]
    np.testing.assert_allclose(combined(MultiKrum, vectors), close.mean(0), atol=1e-6)


def test_normalising_judges_direction_and_length_and_averages_directions():
    vectors = [[scale, 0, 0, 0, 0, 0] for scale in (0, 3, -3, -2, 2, 7)] + [[0, 1e9, 0, 0, 0, 0]]
    assert combined(MultiKrum, vectors, normalise=True) == pytest.approx([1, 0, 0, 0, 0, 0])


@pytest.mark.parametrize(
    ("method", "withstands"), [("mean", False), ("trimmed_mean", True), ("multi_krum", True)]
)
def test_in_a_job_with_two_of_seven_poisoning(federation, method, withstands):
    plan = make_plan(200, 25, Optimiser("sgd", 0.3, momentum=0))
    rules = Aggregation(method, 2 * withstands)
    run = federation(
        count=7, plan=plan, aggregation=rules, special={0: {"factor": -10}, 1: {"factor": -10}}
    )
    run.start_all()
    run.wait()
    assert (Quadratic(4, 200).validate(weights_of(model_of(run))).loss < 1) == withstands


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (
            {"count": 7, "protection": "masked", "aggregation": Aggregation("multi_krum", 2, 1.0)},
            "no method can be robust",
        ),
        ({"count": 4, "quorum": 3, **MASKED}, "only if every party takes part"),
        ({"protection": "masked"}, "needs clip_norm and max_weight"),
        ({"measurements": ["00"], **MASKED}, "masked has none"),
        ({"count": 6, "aggregation": Aggregation("trimmed_mean", 2)}, "needs a quorum of 7"),
        ({"aggregation": Aggregation("trimmed_mean")}, "need each other"),
        ({"protection": "nitro"}, "an enclave needs measurements"),
        ({"protection": "sev-snp", "measurements": ["00"]}, "needs a min_tcb"),
        (
            {"protection": "sev-snp", "measurements": ["00"], "hardware": Hardware("4,0,24,219")},
            "needs a product",
        ),
        (
            {"protection": "nitro", "measurements": ["00"], "hardware": Hardware("1")},
            "no TCB level",
        ),
        (
            {"protection": "nitro", "measurements": ["00"], "hardware": Hardware(forbid=("smt",))},
            "does not report",
        ),
        (
            {"plan": private(make_plan(8, optimiser=Optimiser(local_steps=2)))},
            "needs local_steps = 1",
        ),
        ({"plan": private(make_plan(8, patience=3))}, "no loss is released"),
        ({"plan": private(make_plan(8)), "aggregation": Aggregation(clip_norm=1.0)}, "a plain sum"),
        (
            {
                "plan": private(make_plan(8)),
                "count": 5,
                "aggregation": Aggregation("multi_krum", 1),
            },
            "a plain sum",
        ),
    ],
)
def test_options_that_cannot_work_together_are_refused(options, reason):
    with pytest.raises(UsageError, match=reason):
        HonestParties(**options)


def test_approval_says_that_masking_gives_up_the_defence():
    assert "NO DEFENCE against a party that poisons" in describe(HonestParties(**MASKED).job)
