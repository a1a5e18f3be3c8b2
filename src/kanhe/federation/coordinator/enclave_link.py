"""The coordinator's connection to the enclave."""

import contextlib
import datetime
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from kanhe._base.errors import Disconnected
from kanhe._base.files import read_file
from kanhe.federation.coordinator.round_state import Board
from kanhe.federation.coordinator.spool import receive_into, send_whole
from kanhe.federation.coordinator.storage import StoredRelease
from kanhe.protocol import messages
from kanhe.protocol.channel import Channel, frame_limit, payload_size
from kanhe.protocol.transport import connect, split_address

_SILENCE_SECONDS = 120.0


class EnclaveLink:
    """Connects on demand. Losing the connection loses the instance, and the round starts over."""

    def __init__(self, board: Board, address: str, endorsements: Sequence[Path]) -> None:
        split_address(address)
        self._board, self._address, self._endorsements = board, address, endorsements
        self._read_endorsements()
        self._lock = threading.Lock()
        self._channel: Channel | None = None
        self._attestation: messages.Attestation | None = None

    def attest(self, challenge: messages.Challenge) -> messages.Attestation:
        with self._use():
            self._channel = self._channel or self._connect()
            self._channel.send(challenge)
            made = self._channel.receive(messages.Attestation)
            endorsements = (*self._read_endorsements(), *made.endorsements)
            now = datetime.datetime.now(datetime.UTC)
            attestation = msgspec.structs.replace(made, endorsements=endorsements, time=now)
            if self._attestation is None:
                self._attestation = attestation
                self._board.use_keys(attestation.keys.fingerprint)
            return attestation

    def aggregate(self, members: Sequence[str]) -> None:
        """Have the enclave combine the members' contributions, and publish the result."""
        board = self._board
        with self._use():
            with board.lock:
                if board.ready_members() != members:  # The enclave was lost in the meantime.
                    return
                arrivals, votes = [board.arrivals[name] for name in members], dict(board.votes)
            channel, attestation = self._channel, self._attestation
            assert channel and attestation
            size = payload_size(board.job, arrivals[0].contribution.closing)
            channel.send(messages.Aggregate(tuple(each.contribution for each in arrivals), votes))
            channel.receive(messages.Proceed)
            for arrival in arrivals:
                send_whole(arrival.payload, channel, size)
            aggregated = channel.receive(messages.Aggregated)
            stored = StoredRelease(1, aggregated, attestation)
            board.archive.write_release(stored, lambda file: receive_into(file, channel, size))
            with board.lock:
                board.archive.ledger.append(aggregated.signed, attestation)
                board.clear_round()

    def close(self) -> None:
        if self._channel:
            self._channel.socket.close()
        self._channel = self._attestation = None

    @contextlib.contextmanager
    def _use(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except Disconnected as error:
                self.close()
                self._board.use_keys(None, f"the coordinator cannot reach the enclave: {error}")
                raise

    def _read_endorsements(self) -> list[bytes]:
        """Anew each time, so that collateral can be refreshed while a job runs."""
        return [read_file(path, "the endorsement", limit=1 << 20) for path in self._endorsements]

    def _connect(self) -> Channel:
        channel = Channel(connect(self._address, _SILENCE_SECONDS), frame_limit(self._board.job))
        channel.send(messages.Start(messages.PROTOCOL_VERSION, self._board.job))
        return channel
