"""Whole jobs, with real processes and sockets."""

import stat

import numpy as np
import pytest

from kanhe._base.errors import KanheError
from kanhe.federation import Aggregation, Optimiser
from kanhe.federation.job.ledger import ledger_path, load_ledger
from tests.federation.learners import weights_of
from tests.federation.support import last_words, make_plan, model_of, pooled_weights


def finished(federation):
    federation.start_all()
    federation.wait()
    return federation


def test_equals_pooled_training_and_every_party_holds_the_same_file(federation):
    plan = make_plan(rounds=30)
    run = finished(federation(plan=plan))
    assert len({model_of(run, name).read_bytes() for name in run.job.names}) == 1
    np.testing.assert_allclose(weights_of(model_of(run)), pooled_weights(plan), rtol=0, atol=1e-5)
    assert not list(run.directory.rglob("*.release")), "the coordinator keeps what all have"
    for name in ("identity.key", "checkpoint", "journal.json", "model", "."):
        assert stat.S_IMODE((run.directory / "party-1" / name).stat().st_mode) & 0o077 == 0


def test_bfloat16_on_the_wire_stays_close(federation):
    plan = make_plan(rounds=10, optimiser=Optimiser(method="sgd", learning_rate=0.1))
    run = finished(federation(plan=plan, aggregation=Aggregation(wire="bfloat16")))
    error = np.abs(weights_of(model_of(run)) - pooled_weights(plan)).max()
    assert 1e-5 < error < 0.02


@pytest.mark.parametrize("stop", [{"target_loss": 0.5}, {"patience": 4, "min_improvement": 0.01}])
def test_stops_early(federation, stop):
    optimiser = Optimiser(method="sgd", momentum=0, learning_rate=0.5)
    run = finished(federation(plan=make_plan(100, 500, optimiser, validate_every=2, **stop)))
    receipts = load_ledger(ledger_path(model_of(run))).receipts
    assert 3 < len(receipts) < 20
    assert [each.receipt.closing for each in receipts] == [False] * (len(receipts) - 1) + [True]


def test_a_gradient_that_is_not_finite_halts_the_job_and_its_sender_is_named(federation):
    run = federation(special={1: {"poison_from": 2}})
    with pytest.raises(KanheError, match="round 3 has no quorum: what party-2 sent is not finite"):
        finished(run)
    assert not model_of(run).exists()


def test_with_a_quorum_to_spare_the_receipt_names_the_sender_and_the_job_goes_on(federation):
    run = finished(federation(count=4, quorum=3, special={3: {"poison_from": 0}}))
    first = load_ledger(ledger_path(model_of(run))).receipts[0].receipt
    assert (first.contributors, first.refused) == (run.job.names[:3], ("party-4",))
    np.testing.assert_allclose(weights_of(model_of(run)), pooled_weights(run.job.plan), atol=1e-5)


def test_another_model_shape_is_named(federation):
    with pytest.raises(KanheError, match=r"party-3: .*number of parameters is 9 here and 70000"):
        finished(federation(special={2: {"parameters": 9}}))


def test_a_job_in_which_nobody_has_an_example_fails(federation):
    run = federation(plan=make_plan(8), each={"weight": 0})
    run.start_all()
    for name in run.job.names:
        assert "nothing was trained" in last_words(run, name)
        assert not model_of(run, name).exists()
