"""The coordinator's connection to the enclave."""

import contextlib
import datetime
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import msgspec

from kanhe._base.errors import Disconnected, JobHalted, ProtocolError
from kanhe._base.files import read_file
from kanhe.federation.coordinator.round_state import HEARTBEAT_SECONDS, RoundState
from kanhe.federation.coordinator.spool import receive_into, send_whole
from kanhe.federation.coordinator.storage import StoredRelease
from kanhe.protocol import messages
from kanhe.protocol.channel import Channel, frame_limit, payload_size
from kanhe.protocol.transport import connect, split_address

_SILENCE_SECONDS = 120.0


class EnclaveLink:
    """Connects on demand. If the connection is lost, so are its keys, and the round restarts."""

    key_request: type[messages.Message] = messages.Challenge

    def __init__(self, round_state: RoundState, address: str, endorsements: Sequence[Path]) -> None:
        split_address(address)
        self._round_state, self._address, self._endorsements = round_state, address, endorsements
        self._read_endorsements()
        self._lock = threading.Lock()
        self._channel: Channel | None = None
        self._attestation: messages.Attestation | None = None

    def agree_keys(
        self, party: str, request: messages.Message, keep_alive: Callable[[], None]
    ) -> messages.Attestation:
        spoken = time.monotonic()
        while True:
            try:
                return self._attest(request)
            except Disconnected:
                self._round_state.wait(lambda: None, 0.1)
            except ProtocolError as error:  # The enclave's fault, not this party's.
                raise JobHalted(f"the enclave sent {error}") from None
            if time.monotonic() - spoken > HEARTBEAT_SECONDS:
                keep_alive()
                spoken = time.monotonic()

    def check(self, contribution: messages.Contribution) -> None:
        """Nothing to check here, as only the enclave can decrypt a contribution."""

    def aggregate(self, members: Sequence[str]) -> None:
        """Have the enclave combine the members' contributions, and publish the result."""
        round_state = self._round_state
        with self._use():
            with round_state.lock:
                if round_state.ready_members() != members:  # The enclave was lost in the meantime.
                    return
                arrivals, votes = (
                    [round_state.arrivals[name] for name in members],
                    dict(round_state.votes),
                )
            channel, attestation = self._channel, self._attestation
            assert channel and attestation
            size = payload_size(round_state.job, arrivals[0].contribution.closing)
            channel.send(messages.Aggregate(tuple(each.contribution for each in arrivals), votes))
            channel.receive(messages.Proceed)
            for arrival in arrivals:
                send_whole(arrival.payload, channel, size)
            aggregated = channel.receive(messages.Aggregated)
            stored = StoredRelease(1, aggregated, attestation)
            round_state.storage.write_release(
                stored, lambda file: receive_into(file, channel, size)
            )
            with round_state.lock:
                round_state.storage.ledger.append(aggregated.signed, attestation)
                round_state.clear_round()

    def close(self) -> None:
        if self._channel:
            self._channel.socket.close()
        self._channel = self._attestation = None

    def _attest(self, challenge: messages.Message) -> messages.Attestation:
        with self._use():
            self._channel = self._channel or self._connect()
            self._channel.send(challenge)
            made = self._channel.receive(messages.Attestation)
            endorsements = (*self._read_endorsements(), *made.endorsements)
            now = datetime.datetime.now(datetime.UTC)
            attestation = msgspec.structs.replace(made, endorsements=endorsements, time=now)
            if self._attestation is None:
                self._attestation = attestation
                self._round_state.use_keys(attestation.keys.fingerprint)
            return attestation

    @contextlib.contextmanager
    def _use(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except Disconnected as error:
                self.close()
                self._round_state.use_keys(
                    None, f"the coordinator cannot reach the enclave: {error}"
                )
                raise

    def _read_endorsements(self) -> list[bytes]:
        """Read on every use, so that the vendor's collateral can be refreshed during a job."""
        return [read_file(path, "the endorsement", limit=1 << 20) for path in self._endorsements]

    def _connect(self) -> Channel:
        channel = Channel(
            connect(self._address, _SILENCE_SECONDS), frame_limit(self._round_state.job)
        )
        channel.send(messages.Start(messages.PROTOCOL_VERSION, self._round_state.job))
        return channel
