"""The coordinator's side of a masked job: it adds up numbers that it cannot read."""

from collections.abc import Sequence

import numpy as np

from kanhe._base.errors import JobHalted
from kanhe.federation.coordinator.round_state import Arrival, Board
from kanhe.federation.coordinator.spool import chunks_of
from kanhe.federation.coordinator.storage import StoredRelease
from kanhe.federation.masked.arithmetic import add_tallies
from kanhe.federation.masked.epoch import check_offer, epoch_id
from kanhe.protocol import messages
from kanhe.protocol.channel import payload_size
from kanhe.protocol.receipts import SignedReceipt


class Summing:
    """A round has two steps: the sum goes out to be co-signed, and only then is it released."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self._offers: dict[str, messages.KeyOffer] = {}
        self.epoch: messages.Epoch | None = None

    def offer(self, name: str, offer: messages.KeyOffer) -> None:
        board = self._board
        check_offer(board.job, name, offer)
        with board.lock:
            if self._offers.get(name) != offer:
                self._offers[name] = offer
                if len(self._offers) == len(board.job.names):
                    self.epoch = messages.Epoch(
                        tuple(self._offers[each] for each in board.job.names)
                    )
                    board.use_keys(epoch_id(self.epoch))

    def aggregate(self, members: Sequence[str]) -> None:
        board = self._board
        with board.lock:
            if board.ready_members() != members:
                return
            if board.masked_sum is None:
                board.masked_sum = self._sum([board.arrivals[name] for name in members])
            else:
                self._release(*board.masked_sum)
            board.changed()

    def close(self) -> None:
        pass

    def _sum(self, arrivals: Sequence[Arrival]) -> tuple[messages.MaskedSum, memoryview]:
        size = payload_size(self._board.job, arrivals[0].contribution.closing)
        if len({each.contribution.closing for each in arrivals}) > 1:
            raise JobHalted("the parties disagree on whether training has stopped")
        for arrival in arrivals:
            arrival.payload.seek(0)
        total, start = np.zeros(size // 4, np.uint32), 0
        for chunks in zip(*(chunks_of(each.payload, size) for each in arrivals), strict=True):
            part = total[start : (start := start + len(chunks[0]) // 4)]
            for chunk in chunks:
                part += np.frombuffer(chunk, np.uint32)
        tally = add_tallies(each.contribution.wrapped for each in arrivals)
        return messages.MaskedSum(tally), total.view(np.uint8).data

    def _release(self, masked: messages.MaskedSum, data: memoryview) -> None:
        board, names = self._board, self._board.job.names
        if len(agreed := {each.receipt for each in board.cosignatures.values()}) > 1:
            raise JobHalted("the parties signed different receipts for one round")
        assert self.epoch and board.instance
        signatures = b"".join(board.cosignatures[name].signature for name in names)
        signed = SignedReceipt(agreed.pop(), board.instance, signatures)
        stored = StoredRelease(
            1, messages.Aggregated(signed, dict.fromkeys(names, masked.tally)), self.epoch
        )
        board.archive.write_release(stored, lambda file: file.write(data))
        board.archive.ledger.append(signed, self.epoch)
        board.clear_round()
