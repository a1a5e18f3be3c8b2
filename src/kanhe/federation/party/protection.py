"""The party's interface to what hides its gradient: an enclave, or masks."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol, TypeVar

from kanhe._base.text import printable
from kanhe.federation.party.local_update import LocalUpdate
from kanhe.protocol import messages
from kanhe.protocol.channel import Channel
from kanhe.protocol.receipts import Tally

M = TypeVar("M", bound=messages.Message)


class CoordinatorChannel:
    """A party's connection to the coordinator. It passes `Waiting` messages to a callback."""

    def __init__(self, channel: Channel, waiting: Callable[[str], None]) -> None:
        self.send, self.read_into = channel.send, channel.read_into
        self._channel, self._waiting = channel, waiting

    def receive(self, *expected: type[M]) -> M:
        while isinstance(
            message := self._channel.receive(messages.Waiting, *expected), messages.Waiting
        ):
            self._waiting(printable(message.reason))
        return message  # type: ignore[return-value]


class RoundResult(NamedTuple):
    update: memoryview
    tally: Tally


class Protection(Protocol):
    request: type[messages.Message]
    """What the coordinator may ask between a contribution and its release."""

    def establish(self, coordinator: CoordinatorChannel) -> None:
        """Agree and check keys. Nothing is sealed before this."""

    def seal(
        self, local_update: LocalUpdate
    ) -> tuple[messages.Contribution, Iterable[memoryview]]: ...

    def answer(
        self, request: messages.Message, local_update: LocalUpdate, coordinator: CoordinatorChannel
    ) -> RoundResult | None:
        """Returns the round's sums, if answering needed them."""

    def open(
        self, release: messages.Release, state: bytes, coordinator: CoordinatorChannel
    ) -> RoundResult: ...
