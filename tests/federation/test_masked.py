"""Jobs with no enclave."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kanhe._base.errors import KanheError, ProtocolError
from kanhe.federation import Aggregation, audit
from kanhe.federation.job.ledger import ledger_path, load_ledger, save_ledger
from kanhe.federation.masked.arithmetic import Masks, add_tallies
from kanhe.protocol.receipts import Tally
from tests.federation.job.test_audit import tamperings
from tests.federation.learners import weights_of
from tests.federation.support import (
    MASKED,
    HonestParties,
    last_words,
    make_plan,
    model_of,
    pooled_weights,
)


def test_equals_pooled_training_with_no_enclave_running(federation, tmp_path):
    run = federation(plan=make_plan(rounds=30), **MASKED)
    run.start_all()
    run.wait()
    assert "enclave" not in run.processes
    assert len({model_of(run, name).read_bytes() for name in run.job.names}) == 1
    np.testing.assert_allclose(weights_of(model_of(run)), pooled_weights(run.job.plan), atol=5e-3)
    ledger = load_ledger(ledger_path(model_of(run)))
    assert audit(run.job, model_of(run)).head == ledger.head
    for tampered in list(tamperings(ledger))[::7]:
        save_ledger(tampered, tmp_path / "receipts")
        with pytest.raises(KanheError):
            audit(run.job, model_of(run), tmp_path / "receipts")


@pytest.mark.parametrize(
    ("cheat", "reason"),
    [
        ("alters_the_sum", "the sum of round 1 was altered"),
        ("leaves_a_party_out", "the sum of round 1 was altered"),
        ("swaps_a_masking_key", "party-2's masking key has a wrong signature"),
    ],
)
def test_a_dishonest_coordinator_is_caught(federation, cheat, reason):
    run = federation(**MASKED)
    run.start("coordinator", f"tests.federation.cheats:{cheat}")
    for name in run.job.names:
        run.start(name)
    assert reason in last_words(run, "party-1")


def test_a_party_whose_gradient_is_not_finite_stops(federation):
    (run := federation(special={1: {"poison_from": 1}}, **MASKED)).start_all()
    assert "not finite" in last_words(run, "party-2")


JOB = HonestParties(
    protection="masked", aggregation=Aggregation(clip_norm=10.0, max_weight=5.0)
).job


def masked_sum(vectors, weights):
    parts = []
    for place, (vector, weight) in enumerate(zip(vectors, weights, strict=True)):
        pairs = [
            (1 if other > place else -1, bytes([place + other]))
            for other in range(3)
            if other != place
        ]
        tally = Tally(weight, -2.5, 0.0, 0.0, ())
        parts.append(
            Masks(JOB, b"e", b"g", pairs).mask(1, b"s", np.float32(vector), tally, pads=place == 0)
        )
    total = np.sum([np.frombuffer(data, np.uint32) for _, data in parts], 0, np.uint32)
    return add_tallies(tally for tally, _ in parts), total


VECTORS = st.lists(st.floats(-1e6, 1e6), min_size=8, max_size=8) | st.just([1e9] + [0] * 7)


@given(st.tuples(VECTORS, VECTORS, VECTORS), st.tuples(*[st.floats(1, 1e6)] * 3))
def test_the_sum_never_overflows(vectors, weights):
    tally, total = masked_sum(vectors, weights)
    sums = Masks(JOB, b"e", b"g").unmask(1, b"s", tally, total.view(np.uint8).data)
    clipped = [np.array(each) * 10 / max(10, np.linalg.norm(each)) for each in vectors]
    np.testing.assert_allclose(
        total.view(np.float32), np.average(clipped, 0, np.minimum(weights, 5)), atol=1e-5
    )
    assert (sums.weight, sums.loss) == pytest.approx((sum(weights), -7.5))


@given(st.integers(0, 8 * 32 + 7 * 128 - 1))
def test_any_changed_bit_of_the_sum_is_caught_or_changes_nothing(bit):
    tally, total = masked_sum([[1.0] * 8] * 3, [1.0] * 3)
    data = bytearray(total.tobytes() + tally)
    data[bit // 8] ^= 1 << bit % 8
    if 32 <= bit // 8 < 40:  # The unused top half of the slot that holds the 64-bit checksum.
        assert Masks(JOB, b"e", b"g").unmask(1, b"s", data[32:], memoryview(data)[:32]).weight == 3
        return
    with pytest.raises(ProtocolError, match="was altered"):
        Masks(JOB, b"e", b"g").unmask(1, b"s", data[32:], memoryview(data)[:32])


@pytest.mark.parametrize("other", [(2, b"s"), (1, b"t")])
def test_a_sum_serves_only_for_its_own_round_and_state(other):
    tally, total = masked_sum([[1.0] * 8] * 3, [1.0] * 3)
    with pytest.raises(ProtocolError):
        Masks(JOB, b"e", b"g").unmask(*other, tally, total.view(np.uint8).data)
