"""Asking a running enclave for evidence, as a coordinator would: the first test on new hardware."""

import secrets

from kanhe._base.errors import AttestationError, Disconnected
from kanhe.attestation.platform import Claims
from kanhe.attestation.quoting import report_data
from kanhe.federation.job.identity import Identity
from kanhe.federation.job.jobfile import new_job
from kanhe.protocol import messages
from kanhe.protocol.channel import Channel, frame_limit
from kanhe.protocol.job import Hardware, Model, Plan
from kanhe.protocol.transport import connect


class EnclaveChallenge:
    """The evidence that the enclave at `address` gives for a throwaway job and a new nonce."""

    def __init__(self, address: str, protection: str) -> None:
        host, *parties = (Identity.generate(name).member for name in ("host", "a", "b", "c"))
        job = new_job(
            Plan(Model("self-check", 1, "0", "0")),
            coordinator=host,
            parties=parties,
            address="localhost:0",
            protection=protection,
            measurements=["0"],
            hardware=Hardware("0,0,0,0", product="Milan") if protection == "sev-snp" else None,
        )
        try:
            with connect(address, 60) as connection:
                channel = Channel(connection, frame_limit(job))
                channel.send(messages.Start(messages.PROTOCOL_VERSION, job))
                channel.send(messages.Challenge(nonce := secrets.token_bytes(32)))
                self.attestation = channel.receive(messages.Attestation)
        except Disconnected as error:
            raise Disconnected(f"cannot reach an enclave at {address}: {error}") from None
        self._expected = report_data(self.attestation.keys, job.hash, nonce)

    def check_binding(self, claims: Claims) -> None:
        if claims.report_data != self._expected:
            raise AttestationError(
                "the evidence does not bind the enclave's keys, the job and the nonce"
            )
