"""The coordinator's interface to a protection: an enclave, or masks."""

from collections.abc import Callable, Sequence
from typing import Protocol

from kanhe.protocol import messages


class Combiner(Protocol):
    key_request: type[messages.Message]
    """The message with which a party starts to agree keys."""

    def agree_keys(
        self, party: str, request: messages.Message, keep_alive: Callable[[], None]
    ) -> messages.Message:
        """The answer to a `key_request`. Call `keep_alive` every few seconds while waiting."""

    def check(self, contribution: messages.Contribution) -> None:
        """Raise `ProtocolError` if the contribution could not be combined with others."""

    def aggregate(self, members: Sequence[str]) -> None:
        """Take the next step towards releasing the round of these members."""

    def close(self) -> None: ...
