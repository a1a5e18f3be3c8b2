"""Differential privacy for each merchant."""

import json
import signal
import time

import numpy as np
import pytest
from msgspec.structs import replace
from scipy import stats

from kanhe._base.errors import KanheError
from kanhe.federation import Aggregation, Stop, audit, with_privacy
from kanhe.federation.job.approval import ensure_approved
from kanhe.federation.keystream import Keystream
from kanhe.federation.privacy.accounting import epsilon_spent
from kanhe.federation.privacy.mechanism import Mechanism
from kanhe.protocol.job import Privacy
from tests.federation.learners import Quadratic
from tests.federation.support import (
    HonestParties,
    eventually,
    make_plan,
    model_of,
    private,
    status_of,
    wait_for_round,
)


@pytest.mark.parametrize(
    ("epsilon", "rounds", "rate"), [(1, 200, 0.2), (3, 1000, 0.02), (8, 200, 0.2)]
)
def test_epsilon_agrees_with_an_independent_accountant(epsilon, rounds, rate):
    from opacus.accountants import PRVAccountant

    privacy = with_privacy(make_plan(8, rounds), epsilon, sampling_rate=rate).privacy
    other = PRVAccountant()
    other.history = [(privacy.noise, rate, rounds), (privacy.statistics_noise, 1, 1)]
    assert 0.99 * epsilon < epsilon_spent(privacy, rounds) <= epsilon
    assert other.get_epsilon(privacy.delta, eps_error=0.005) == pytest.approx(epsilon, rel=0.01)


def test_a_job_that_would_overspend_is_refused_at_approval(tmp_path):
    plan = with_privacy(make_plan(8, 20), 2)
    ensure_approved(HonestParties(plan=plan).job, tmp_path, None, lambda: True)
    with pytest.raises(
        KanheError, match="states epsilon 2, but its noise and its 21 rounds spend 2"
    ):
        ensure_approved(
            HonestParties(plan=replace(plan, stop=Stop(21))).job, tmp_path, None, lambda: True
        )


class Merchants:
    def __init__(self, parts):
        self.parts, self.merchant_count = parts, len(parts)

    def merchant_gradient(self, weights, merchant, step):
        return self.parts[merchant]

    def merchant_statistics(self, weights):
        return self.parts


def release(parts, size, seed=b"s", quorum=3, rate=1.0):
    mechanism = Mechanism(Privacy(1, 1e-5, rate, 2.0, 3.0, 5.0, 10.0), Merchants(parts), quorum)
    vector, tally = mechanism.gradient(weights := np.zeros(size, np.float32), 0, seed, slice(size))
    assert (tally.weight, tally.loss, tally.validation_weight) == (1, 0, 0)
    return vector * 10, np.array(mechanism.statistics(weights, size, seed).statistics)


@pytest.mark.parametrize(("extra", "moves"), [(1e30, True), (1e3, True), (np.nan, False)])
def test_one_merchant_moves_a_release_by_at_most_the_bound(extra, moves):
    others = [np.ones(9, np.float32)] * 4
    pairs = zip(
        release(others, 9), release([*others, np.full(9, extra, np.float32)], 9), strict=True
    )
    assert [np.linalg.norm(a - b) for a, b in pairs] == pytest.approx(
        [2 * moves, 1 * moves], abs=1e-4
    )


def test_the_other_parties_noise_suffices_without_any_one_party_s():
    shares = [release([], 100_000, bytes([party]), quorum=5) for party in range(4)]
    gradient, counts = np.sum(shares, 0)
    assert (gradient.std(), counts.std()) == pytest.approx((3.0 * 2.0, 5.0), rel=0.01)
    assert stats.kstest(Keystream(b"s", "noise").normal(100_000), "norm").pvalue > 0.01


def test_merchants_are_sampled_independently():
    parts = [np.ones(1, np.float32)] * 400
    seeds = [seed.to_bytes(2) for seed in range(150)]
    counts = [
        (release(parts, 1, seed, rate=0.25)[0] - release([], 1, seed)[0])[0] for seed in seeds
    ]
    assert (np.mean(counts), np.var(counts)) == pytest.approx((100, 75), rel=0.2)


@pytest.mark.parametrize(
    "options",
    [{}, {"protection": "masked", "aggregation": Aggregation(clip_norm=99.0, max_weight=1.0)}],
)
@pytest.mark.slow
def test_a_crash_neither_resets_nor_spends_the_budget_twice(federation, options):
    run = federation(plan=private(make_plan(50, 30)), each={"pause": 0.015}, **options)
    run.start_all()
    wait_for_round(run, 3)
    run.processes["party-2"].send_signal(signal.SIGSTOP)
    eventually(
        lambda: status_of(run, "party-1").phase == "waiting" and status_of(run, "party-1").rounds
    )
    journal = run.directory / "party-1/journal.json"
    before = json.loads(journal.read_text())
    run.start("party-1")  # It must draw the same merchants and noise again, or it would stop.
    restarted = time.time()
    eventually(
        lambda: (now := status_of(run, "party-1")).updated > restarted and "party-2" in now.detail
    )
    assert json.loads(journal.read_text()) == before
    run.processes["party-2"].send_signal(signal.SIGCONT)
    run.wait()
    assert len(audit(run.job, model_of(run)).receipts) == 31
    assert "the privacy budget was spent" in status_of(run, "party-1").detail


def test_noise_does_not_come_from_the_job():
    from kanhe.federation.party.trainer import train_alone

    plan = private(make_plan(50, 2))
    first, second = (train_alone(plan, Quadratic(0, 50)) for _ in range(2))
    assert not np.allclose(first.weights, second.weights)
    assert all(
        (each.loss, each.validation_loss) == (0, 0) for each in [*first.history, first.closing]
    )
