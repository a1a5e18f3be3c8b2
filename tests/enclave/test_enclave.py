"""A dishonest host talks to a real enclave process."""

import socket

import numpy as np
import pytest
from msgspec.structs import replace

from kanhe._base.errors import JobHalted
from kanhe._base.processes.children import end_child, start_child
from kanhe.federation import Aggregation, Identity
from kanhe.protocol import messages, sealing
from kanhe.protocol.channel import Channel, payload_size
from kanhe.protocol.receipts import Tally
from kanhe.protocol.transport import listen
from tests.federation.learners import PARAMETERS
from tests.federation.support import HonestParties, request_of


@pytest.fixture(scope="module")
def connect():
    listener, connections = listen("127.0.0.1:0"), []
    entry, descriptor = "kanhe.federation.simulation:enclave_process", listener.fileno()
    process = start_child(entry, "", str(descriptor), "", pass_fds=[descriptor])

    def connect(parties, version=messages.PROTOCOL_VERSION):
        connections.append(socket.create_connection(listener.getsockname(), 30))
        return Host(parties, Channel(connections[-1], 1 << 20), version)

    yield connect
    end_child(process)
    for each in (*connections, listener):
        each.close()


class Host:
    def __init__(self, parties, channel, version):
        self.parties, self.channel = parties, channel
        channel.send(messages.Start(version, parties.job))
        channel.send(messages.Challenge(bytes(32)))
        self.keys = channel.receive(messages.Attestation).keys

    def honest(self, names="abc", **changes):
        return [self.parties.contribution(name, self.keys, **changes) for name in names]

    def aggregate(self, contributions, votes=None):
        """The receipt, and the update as party a reads it."""
        job, (request, payload) = self.parties.job, request_of(contributions, votes)
        self.channel.send(request)
        self.channel.receive(messages.Proceed)
        self.channel.write(payload)
        answer = self.channel.receive(messages.Aggregated)
        receipt = answer.signed.receipt
        context = sealing.context(job.hash, self.keys.fingerprint, receipt.round, "", "down")
        plain = self.parties.identities["a"].keys.unwrap(answer.wrapped["a"], context, "the key")
        key = messages.msgspec.msgpack.decode(plain, type=messages.Secrets).key
        update = np.empty(job.plan.model.parameters, np.float32)
        sealing.unseal(key, context, self.channel.read_into, update.data.cast("B"))
        return receipt, update


def test_honest_parties_get_their_mean(connect):
    host = connect(HonestParties())
    receipt, update = host.aggregate(host.honest())
    assert receipt.contributors == ("a", "b", "c")
    assert update.tolist() == [2.0] * 8


def test_clipping_and_the_cap_on_weight_bound_one_party(connect):
    host = connect(
        HonestParties(parameters=4, aggregation=Aggregation(clip_norm=4.0, max_weight=2.0))
    )
    loud = host.honest("c", vector=np.full(4, 1e9, np.float32), tally=Tally(1e6, 0, 0, 0, ()))
    _, update = host.aggregate(host.honest("ab") + loud)
    np.testing.assert_allclose(update, (1 + 2 + 2 * 2) / 4, rtol=1e-6)


def test_refuses_a_stranger(connect):
    host, stranger = connect(HonestParties()), Identity.generate("z").keys
    with pytest.raises(JobHalted, match="'z' is not on the job's roster"):
        host.aggregate(host.honest() + host.honest("z", keys=stranger))


def test_refuses_a_stranger_under_a_member_s_name(connect):
    host, stranger = connect(HonestParties()), Identity.generate("c").keys
    with pytest.raises(JobHalted, match="contribution of c has a wrong signature"):
        host.aggregate(host.honest("ab") + host.honest("c", keys=stranger))


def test_refuses_a_replayed_round(connect):
    host = connect(HonestParties())
    host.aggregate(contributions := host.honest())
    with pytest.raises(JobHalted, match="round 1 is a replay"):
        host.aggregate(contributions)


def test_refuses_an_old_contribution_among_new_ones(connect):
    host = connect(HonestParties())
    receipt, _ = host.aggregate(old := host.honest())
    with pytest.raises(JobHalted, match="different rounds"):
        host.aggregate(host.honest("ab", round=2, parent=receipt.hash) + old[2:])


def test_refuses_a_replay_to_another_instance(connect):
    parties = HonestParties()
    with pytest.raises(JobHalted, match="made for another enclave"):
        connect(parties).aggregate(connect(parties).honest())


@pytest.mark.parametrize("change", [{"round": 2}, {"closing": True}, {"wrapped": b"other"}])
def test_refuses_an_altered_header(connect, change):
    host = connect(HonestParties())
    altered = [(replace(message, **change), payload) for message, payload in host.honest()]
    with pytest.raises(JobHalted, match="wrong signature"):
        host.aggregate(altered)


SEALED_CHUNK = sealing.CHUNK_BYTES + sealing.TAG_BYTES
TAMPERINGS = {
    "bit flipped": lambda own, other: own[:99] + bytes([own[99] ^ 1]) + own[100:],
    "another party's": lambda own, other: other,
    "end cut off and padded": lambda own, other: own[:-100] + bytes(100),
    "chunks swapped": lambda own, other: (
        own[SEALED_CHUNK : 2 * SEALED_CHUNK] + own[:SEALED_CHUNK] + own[2 * SEALED_CHUNK :]
    ),
}


@pytest.mark.parametrize("tamper", TAMPERINGS.values(), ids=TAMPERINGS)
def test_refuses_an_altered_gradient(connect, tamper):
    host = connect(HonestParties(parameters=2 * PARAMETERS))
    first, (message, payload), last = host.honest()
    tampered = tamper(payload, first[1])
    assert len(tampered) == payload_size(host.parties.job, False)
    with pytest.raises(JobHalted, match="contribution of b: sealed data was altered"):
        host.aggregate([first, (message, tampered), last])


@pytest.mark.parametrize(
    ("names", "reason"), [("a", "below the quorum"), ("aaa", "once each"), ("cba", "roster order")]
)
def test_refuses_to_isolate_a_party(connect, names, reason):
    host = connect(HonestParties())
    with pytest.raises(JobHalted, match=reason):
        host.aggregate(host.honest(names))


def test_a_forked_enclave_cannot_rerun_a_round_with_another_subset(connect):
    parties = HonestParties(4, quorum=3)
    votes = parties.votes(["a", "b", "c", "d"])
    first, fork = connect(parties), connect(parties)
    first.aggregate(first.honest("abcd"), votes)
    with pytest.raises(JobHalted, match="a's vote has a wrong signature"):
        fork.aggregate(fork.honest("abc"), votes)


def test_every_instance_gives_a_round_the_same_value(connect):
    hosts = [connect(parties := HonestParties()), connect(parties)]
    assert len({host.aggregate(host.honest())[0].hash for host in hosts}) == 1


@pytest.mark.parametrize(
    "fault",
    [
        {"vector": np.full(8, np.inf, np.float32)},
        {"vector": np.full(8, 3e38, np.float32)},
        {"tally": Tally(-1.0, 0.0, 0.0, 0.0, ())},
        {"tally": Tally(1.0, float("nan"), 0.0, 0.0, ())},
        {"tally": Tally(1.0, 0.0, 0.0, 0.0, (1.0,))},
        {"tally": "nonsense"},
        {"state": bytes(32)},
    ],
)
def test_an_unsound_contribution_is_left_out_and_named(connect, fault):
    host = connect(HonestParties(4, quorum=3))
    contributions = host.honest("a", **fault) + host.honest("bcd")
    receipt, update = host.aggregate(contributions, host.parties.votes(list("abcd")))
    assert (receipt.contributors, receipt.refused) == (("b", "c", "d"), ("a",))
    assert update.tolist() == [3.0] * 8


def test_names_a_version_mismatch(connect):
    with pytest.raises(JobHalted, match="protocol version 1, not 7"):
        connect(HonestParties(), version=7)


def test_a_huge_weight_cannot_hold_the_model_still_while_members_change(connect):
    """Party a sends zeros, and the host leaves d out of the first round and puts it in the next."""
    parties, parameters = HonestParties(4, quorum=3), 8
    host, weights = connect(parties), np.zeros(parameters, np.float32)
    targets = dict(zip("bcd", np.random.default_rng(0).normal(size=(3, parameters)), strict=True))
    sums, place, still = [], {}, {"vector": weights * 0, "tally": Tally(1e15, 0.0, 0.0, 0.0, ())}
    for number, members in enumerate(("abc", "abcd"), 1):
        gradients = {name: np.float32(weights - targets[name]) for name in members[1:]}
        sent = [parties.contribution("a", host.keys, **still, **place)]
        sent += [
            parties.contribution(n, host.keys, vector=g, **place) for n, g in gradients.items()
        ]
        receipt, update = host.aggregate(
            sent, parties.votes(tuple(members), number, place.get("parent"))
        )
        total = sum(gradients.values())
        assert np.allclose(update, total / (4 + len(gradients))), "a counts as four, and no more"
        sums.append(total)
        weights, place = weights - 0.5 * update, {"round": 2, "parent": receipt.hash}
    error = np.linalg.norm(sums[1] - sums[0] - gradients["d"]) / np.linalg.norm(gradients["d"])
    assert error > 0.05
