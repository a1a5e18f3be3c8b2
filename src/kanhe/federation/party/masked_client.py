"""A party's side of a masked job."""

from collections.abc import Iterable

import numpy as np

from kanhe._base.errors import ProtocolError
from kanhe.federation.masked.arithmetic import Masks
from kanhe.federation.masked.epoch import FreshKey, epoch_id, group_secret
from kanhe.federation.party.local_update import Offer
from kanhe.federation.party.protection import Conversation, Opened
from kanhe.protocol import messages, receipts
from kanhe.protocol.job import Job
from kanhe.protocol.keys import PrivateKeys
from kanhe.protocol.receipts import Receipt
from kanhe.protocol.vectors import wire_buffer


class MaskGuard:
    question: type[messages.Message] = messages.MaskedSum

    def __init__(self, job: Job, name: str, keys: PrivateKeys) -> None:
        self._job, self._name, self._keys = job, name, keys
        self._place, self._fresh = job.names.index(name), FreshKey(job, name, keys)
        self._incoming = wire_buffer(job)
        self._past: tuple[messages.Epoch, Masks] | None = None

    def establish(self, conversation: Conversation) -> None:
        conversation.send(self._fresh.offer)
        epoch = conversation.receive(messages.Epoch)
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

    def seal(self, offer: Offer) -> tuple[messages.Contribution, Iterable[memoryview]]:
        vector, first = np.frombuffer(offer.data, np.float32), self._place == 0
        tally, data = self._masks.mask(offer.round, offer.state, vector, offer.tally, pads=first)
        return offer.signed(self._job, self._keys, self._epoch, tally), [data]

    def answer(
        self, question: messages.Message, offer: Offer, conversation: Conversation
    ) -> Opened:
        assert isinstance(question, messages.MaskedSum)
        conversation.read_into(update := self._incoming[: len(offer.data)])
        tally = self._masks.unmask(offer.round, offer.state, question.tally, update)
        commitment = receipts.commitment(receipts.next_state(offer.state, update, tally))
        receipt = Receipt(offer.round, offer.parent, self._job.names, (), offer.closing, commitment)
        signature = self._keys.sign(receipts.receipt_statement(self._job, receipt))
        conversation.send(messages.Cosignature(receipt, signature))
        return Opened(update, tally)

    def open(self, release: messages.Release, state: bytes, conversation: Conversation) -> Opened:
        receipt, epoch = release.signed.receipt, release.keys
        if not isinstance(epoch, messages.Epoch):
            raise ProtocolError(f"round {receipt.round} comes without its masking keys")
        if self._past is None or self._past[0] != epoch:
            group = group_secret(self._job, self._name, self._keys, epoch)
            self._past = epoch, Masks(self._job, epoch_id(epoch), group)
        conversation.read_into(update := self._incoming[:0] if receipt.closing else self._incoming)
        return Opened(update, self._past[1].unmask(receipt.round, state, release.wrapped, update))
