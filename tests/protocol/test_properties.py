"""Seeded properties of the round rules, the frames, sealing and the stop rule."""

import contextlib
import io
import socket

import msgspec
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from kanhe._base.errors import KanheError, ProtocolError
from kanhe.enclave.rounds import Instance
from kanhe.federation import Aggregation
from kanhe.protocol import messages, sealing
from kanhe.protocol.channel import Channel
from kanhe.protocol.receipts import Tally
from kanhe.protocol.stopping import stop_reason
from kanhe.protocol.vectors import from_wire, to_wire
from tests.documents.test_properties import EDITS, edited
from tests.federation.support import HonestParties, make_plan, request_of

CAST = HonestParties(5, quorum=4)
PICKS = st.lists(st.integers(0, 40), max_size=7) | st.sampled_from(
    ["all", "first four", "last four"]
)


@settings(max_examples=150)
@example([(0, "all"), (1, "first four"), (0, "all"), (1, "last four"), (0, "last four")])
@given(st.lists(st.tuples(st.integers(0, 1), PICKS), max_size=8))
def test_no_delivery_of_messages_gives_a_round_two_values(attempts):
    """The host forks the enclave, then duplicates, drops and reorders all that it has ever seen.

    The parties are honest: they move on after a release, and sign one set of members a round.
    """
    job = CAST.job
    enclaves = [Instance(job) for _ in range(2)]
    keys = [each.attest(bytes(32)).keys for each in enclaves]
    head, seen, signed, released, votes = (1, job.hash), [], {}, {}, {}
    for which, picks in attempts:
        number, parent = head
        fresh = [
            CAST.contribution(name, keys[which], round=number, parent=parent) for name in job.names
        ]
        seen += fresh
        named = {"all": fresh, "first four": fresh[:4], "last four": fresh[1:]}
        chosen = (
            named[picks] if isinstance(picks, str) else [seen[-1 - i % len(seen)] for i in picks]
        )
        members = [message.party for message, _ in chosen]
        for name, vote in CAST.votes(members, number, parent).items():
            if signed.setdefault((name, number), members) == members:
                votes[name] = vote
        request, payload = request_of(chosen, votes)
        with contextlib.suppress(ProtocolError):
            answer, _ = enclaves[which].aggregate(
                request, lambda data=payload: io.BytesIO(data).readinto
            )
            receipt = answer.signed.receipt
            assert released.setdefault(receipt.round, receipt) == receipt
            assert len(set(receipt.contributors)) == len(receipt.contributors) >= job.needed
            assert all(signed[name, receipt.round] == members for name in members)
            if which == 0:  # It hides what the fork released, and tries that round again.
                head = (receipt.round + 1, receipt.hash)
    if attempts and attempts[0][1] == "all":
        assert released


def frame_of(message):
    encoded = msgspec.msgpack.encode(message)
    return len(encoded).to_bytes(4) + encoded


_KEYS = CAST.identities["a"].keys.public
SAMPLES = [
    messages.Start(1, CAST.job),
    request_of([CAST.contribution("a", _KEYS)], CAST.votes(["a"]))[0],
    messages.Attestation(_KEYS, bytes(32), b"evidence"),
    messages.Hello(1, bytes(32)),
    messages.Proposal(("a", "b")),
]


@settings(max_examples=500)
@given(st.sampled_from(SAMPLES), EDITS, st.booleans())
def test_a_mangled_frame_is_a_message_or_a_refusal(sample, edits, true_length):
    body = edited(frame_of(sample)[4:], edits)
    frame = len(body).to_bytes(4) + body if true_length else edited(frame_of(sample), edits)
    ours, theirs = socket.socketpair()
    with ours, theirs, contextlib.suppress(KanheError):
        theirs.sendall(frame)
        theirs.close()
        message = Channel(ours, 1 << 16).receive(*map(type, SAMPLES))
        assert isinstance(message, messages.Message) and (edits or message == sample)


@given(st.integers(1, 3), st.integers(-1, 1), st.integers(1, 2))
def test_sealing_round_trips_and_notices_a_missing_end(chunks, extra, dropped):
    plain = np.random.default_rng(chunks).bytes(chunks * sealing.CHUNK_BYTES + extra)
    key, context = sealing.new_key(), bytes(32)
    sealed = b"".join(map(bytes, sealing.seal(key, context, memoryview(plain))))
    assert len(sealed) == sealing.sealed_size(len(plain))
    sealing.unseal(
        key, context, io.BytesIO(sealed).readinto, opened := memoryview(bytearray(len(plain)))
    )
    assert opened == plain
    if chunks > dropped:
        with pytest.raises(ProtocolError):
            shorter = opened[: (chunks - dropped) * sealing.CHUNK_BYTES]
            sealing.unseal(key, context, io.BytesIO(sealed).readinto, shorter)


HALF = HonestParties(aggregation=Aggregation(wire="bfloat16")).job


@given(
    st.lists(
        st.integers(0, 2**32 - 1) | st.sampled_from([0x7FFFFFFF, 0x3F808000, 0x3F818000]),
        min_size=1,
    )
)
def test_bfloat16_rounds_as_torch_does(bits):
    import torch

    vector = np.array(bits, np.uint32).view(np.float32)
    expected = torch.from_numpy(vector).bfloat16().float().numpy()
    np.testing.assert_array_equal(from_wire(HALF, to_wire(HALF, vector)), expected)


@given(st.lists(st.floats(0.01, 5), min_size=1, max_size=30), st.integers(1, 5))
def test_patience_ends_training_that_many_rounds_after_the_best(losses, patience):
    history = [Tally(1, 9, 2, 2 * loss, ()) for loss in losses]
    since_best = len(losses) - 1 - losses.index(min(losses))
    reason = stop_reason(make_plan(8, 99, patience=patience, min_improvement=0), history)
    assert (reason is not None) == (since_best >= patience)
