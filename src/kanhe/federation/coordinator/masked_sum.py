"""The coordinator's side of a masked job: it adds up numbers that it cannot read."""

from collections.abc import Callable, Sequence

import numpy as np

from kanhe._base.errors import JobHalted, ProtocolError
from kanhe.federation.coordinator.round_state import ReceivedContribution, RoundState
from kanhe.federation.coordinator.spool import chunks_of
from kanhe.federation.coordinator.storage import StoredRelease
from kanhe.federation.masked.arithmetic import add_tallies, tally_size
from kanhe.federation.masked.epoch import check_offer, epoch_id
from kanhe.protocol import messages
from kanhe.protocol.channel import payload_size
from kanhe.protocol.receipts import SignedReceipt


class MaskedSummer:
    """A round has two steps: the parties check and sign the sum, and only then is it released."""

    key_request: type[messages.Message] = messages.KeyOffer

    def __init__(self, round_state: RoundState) -> None:
        self._round_state = round_state
        round_state.awaits_party_keys = True
        self._offers: dict[str, messages.KeyOffer] = {}
        self.epoch: messages.Epoch | None = None

    def agree_keys(
        self, party: str, request: messages.Message, keep_alive: Callable[[], None]
    ) -> messages.Epoch:
        assert isinstance(request, messages.KeyOffer)
        self._take_offer(party, request)
        while not (epoch := self._round_state.wait(lambda: self.epoch)):
            keep_alive()
        return epoch

    def check(self, contribution: messages.Contribution) -> None:
        if len(contribution.wrapped) != tally_size(self._round_state.job, contribution.closing):
            raise ProtocolError("its masked tally is misshapen")

    def aggregate(self, members: Sequence[str]) -> None:
        round_state = self._round_state
        with round_state.lock:
            if round_state.ready_members() != members:
                return
            if round_state.masked_sum is None:
                round_state.masked_sum = self._sum([round_state.arrivals[name] for name in members])
            else:
                self._release(*round_state.masked_sum)
            round_state.changed()

    def close(self) -> None:
        pass

    def _take_offer(self, name: str, offer: messages.KeyOffer) -> None:
        round_state = self._round_state
        check_offer(round_state.job, name, offer)
        with round_state.lock:
            if self._offers.get(name) != offer:
                self._offers[name] = offer
                if len(self._offers) == len(round_state.job.names):
                    self.epoch = messages.Epoch(
                        tuple(self._offers[each] for each in round_state.job.names)
                    )
                    round_state.awaits_party_keys = False
                    round_state.use_keys(epoch_id(self.epoch))

    def _sum(
        self, arrivals: Sequence[ReceivedContribution]
    ) -> tuple[messages.MaskedSum, memoryview]:
        size = payload_size(self._round_state.job, arrivals[0].contribution.closing)
        if len({each.contribution.closing for each in arrivals}) > 1:
            raise JobHalted("the parties disagree on whether training has stopped")
        for arrival in arrivals:
            arrival.payload.seek(0)
        # uint32 addition wraps modulo 2^32, which is what makes the pairwise masks cancel.
        total, start = np.zeros(size // 4, np.uint32), 0
        for chunks in zip(*(chunks_of(each.payload, size) for each in arrivals), strict=True):
            part = total[start : (start := start + len(chunks[0]) // 4)]
            for chunk in chunks:
                part += np.frombuffer(chunk, np.uint32)
        tally = add_tallies(each.contribution.wrapped for each in arrivals)
        return messages.MaskedSum(tally), total.view(np.uint8).data

    def _release(self, masked: messages.MaskedSum, data: memoryview) -> None:
        round_state, names = self._round_state, self._round_state.job.names
        if len(agreed := {each.receipt for each in round_state.cosignatures.values()}) > 1:
            raise JobHalted("the parties signed different receipts for one round")
        assert self.epoch and round_state.instance
        signatures = b"".join(round_state.cosignatures[name].signature for name in names)
        signed = SignedReceipt(agreed.pop(), round_state.instance, signatures)
        stored = StoredRelease(
            1, messages.Aggregated(signed, dict.fromkeys(names, masked.tally)), self.epoch
        )
        round_state.storage.write_release(stored, lambda file: file.write(data))
        round_state.storage.ledger.append(signed, self.epoch)
        round_state.clear_round()
