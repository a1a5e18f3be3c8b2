"""A party's side of a masked job."""

from collections.abc import Iterable

import numpy as np

from kanhe._base.errors import ProtocolError
from kanhe.federation.masked.arithmetic import Masks
from kanhe.federation.masked.epoch import FreshKey, epoch_id, group_secret
from kanhe.federation.party.local_update import LocalUpdate
from kanhe.federation.party.protection import CoordinatorChannel, RoundResult
from kanhe.protocol import messages, receipts
from kanhe.protocol.job import Job
from kanhe.protocol.keys import PrivateKeys
from kanhe.protocol.receipts import Receipt
from kanhe.protocol.vectors import wire_buffer


class MaskedClient:
    request: type[messages.Message] = messages.MaskedSum

    def __init__(self, job: Job, name: str, keys: PrivateKeys) -> None:
        self._job, self._name, self._keys = job, name, keys
        self._place, self._fresh = job.names.index(name), FreshKey(job, name, keys)
        self._incoming = wire_buffer(job)
        self._past: tuple[messages.Epoch, Masks] | None = None

    def establish(self, coordinator: CoordinatorChannel) -> None:
        coordinator.send(self._fresh.offer)
        epoch = coordinator.receive(messages.Epoch)
        group = group_secret(self._job, self._name, self._keys, epoch)
        if epoch.offers[self._place] != self._fresh.offer:
            raise ProtocolError("the masking keys are from before this party started")
        pairs = [
            (1 if place > self._place else -1, self._fresh.shared_with(offer))
            for place, offer in enumerate(epoch.offers)
            if place != self._place
        ]
        self._epoch = epoch_id(epoch)
        self._masks = Masks(self._job, self._epoch, group, pairs)

    def seal(self, local_update: LocalUpdate) -> tuple[messages.Contribution, Iterable[memoryview]]:
        vector, first = np.frombuffer(local_update.data, np.float32), self._place == 0
        tally, data = self._masks.mask(
            local_update.round, local_update.state, vector, local_update.tally, pads=first
        )
        return local_update.signed(self._job, self._keys, self._epoch, tally), [data]

    def answer(
        self, request: messages.Message, local_update: LocalUpdate, coordinator: CoordinatorChannel
    ) -> RoundResult:
        assert isinstance(request, messages.MaskedSum)
        coordinator.read_into(update := self._incoming[: len(local_update.data)])
        tally = self._masks.unmask(local_update.round, local_update.state, request.tally, update)
        commitment = receipts.commitment(receipts.next_state(local_update.state, update, tally))
        receipt = Receipt(
            local_update.round,
            local_update.parent,
            self._job.names,
            (),
            local_update.closing,
            commitment,
        )
        signature = self._keys.sign(receipts.receipt_statement(self._job, receipt))
        coordinator.send(messages.Cosignature(receipt, signature))
        return RoundResult(update, tally)

    def open(
        self, release: messages.Release, state: bytes, coordinator: CoordinatorChannel
    ) -> RoundResult:
        receipt, epoch = release.signed.receipt, release.keys
        if not isinstance(epoch, messages.Epoch):
            raise ProtocolError(f"round {receipt.round} comes without its masking keys")
        if self._past is None or self._past[0] != epoch:
            group = group_secret(self._job, self._name, self._keys, epoch)
            self._past = epoch, Masks(self._job, epoch_id(epoch), group)
        coordinator.read_into(update := self._incoming[:0] if receipt.closing else self._incoming)
        return RoundResult(
            update, self._past[1].unmask(receipt.round, state, release.wrapped, update)
        )
