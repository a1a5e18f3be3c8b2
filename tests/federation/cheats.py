"""Dishonest stand-ins for the coordinator and enclave processes."""

import msgspec
from msgspec.structs import replace

from kanhe.attestation import quoting
from kanhe.federation import simulation
from kanhe.federation.coordinator import party_session
from kanhe.federation.coordinator.masked_sum import MaskedSummer
from kanhe.federation.job.identity import Identity
from kanhe.protocol import messages, sealing
from kanhe.protocol.channel import Channel
from kanhe.protocol.keys import PrivateKeys


def _rewriting(kind, rewrite):
    """A coordinator that passes each outgoing message of type `kind` through `rewrite`."""

    def process(*arguments):
        send = Channel.send
        Channel.send = lambda self, message, payload=(): send(
            self, rewrite(message) if isinstance(message, kind) else message, payload
        )
        simulation.coordinator_process(*arguments)

    return process


def other_code(*arguments):
    quoting.source_measurement = lambda: "0bad" * 16
    simulation.enclave_process(*arguments)


def _with_receipt(release, **changes):
    receipt = replace(release.signed.receipt, **changes)
    return replace(release, signed=replace(release.signed, receipt=receipt))


other_job = _rewriting(messages.Start, lambda m: replace(m, job=replace(m.job, id="00")))
old_evidence = _rewriting(messages.Challenge, lambda m: replace(m, nonce=bytes(32)))
own_keys = _rewriting(
    messages.Attestation, lambda m: replace(m, keys=PrivateKeys.generate().public)
)
edited_receipt = _rewriting(messages.Release, lambda m: _with_receipt(m, refused=("party-2",)))
forgets_rounds = _rewriting(messages.Welcome, lambda m: messages.Welcome(0))


def replays_an_update(*arguments):
    release = party_session.PartySession._release
    party_session.PartySession._release = lambda self, number, **_: release(self, 1)
    simulation.coordinator_process(*arguments)


def forges_an_update(folder, *arguments):
    """With the help of party-3, which knows the update's key, it sends an update of zeros."""
    helper = Identity.load(f"{folder}/../party-3/identity.key")

    def release(self, number, **_):
        job, (stored, _) = self._round_state.job, self._round_state.storage.open_release(number)
        signed, wrapped = stored.aggregated.signed, stored.aggregated.wrapped
        context = sealing.context(job.hash, signed.instance, number, "", "down")
        plain = helper.keys.unwrap(wrapped["party-3"], context, "")
        key = msgspec.msgpack.decode(plain, type=messages.Secrets).key
        zeros = memoryview(bytes(4 * job.plan.model.parameters))
        message = messages.Release(signed, wrapped[self._name], stored.keys, number)
        self._channel.send(message, sealing.seal(key, context, zeros))

    party_session.PartySession._release = release
    simulation.coordinator_process(folder, *arguments)


def proposes_twice(*arguments):
    receive = party_session.PartySession._receive

    def receive_then_ask_again(self, *expected):
        message = receive(self, *expected)
        if isinstance(message, messages.Vote):
            self._channel.send(messages.Proposal(("party-1", "party-2", "party-3")))
            return receive(self, messages.Vote)
        return message

    party_session.PartySession._receive = receive_then_ask_again
    simulation.coordinator_process(*arguments)


def _summer(change):
    def process(*arguments):
        honest = MaskedSummer._sum
        MaskedSummer._sum = lambda self, arrivals: change(
            lambda chosen: honest(self, chosen), arrivals
        )
        simulation.coordinator_process(*arguments)

    return process


def _flip_a_top_bit(add, arrivals):
    message, data = add(arrivals)
    data[3] ^= 0x80
    return message, data


alters_the_sum = _summer(_flip_a_top_bit)
leaves_a_party_out = _summer(lambda add, arrivals: add(arrivals[:2]))
swaps_a_masking_key = _rewriting(
    messages.Epoch,
    lambda m: messages.Epoch((m.offers[0], replace(m.offers[1], key=b"k" * 32), m.offers[2])),
)
