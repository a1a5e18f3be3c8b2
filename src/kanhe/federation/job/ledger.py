"""The public record of a job: evidence, receipts and the parties' final signatures."""

from pathlib import Path
from typing import Literal

import msgspec

from kanhe._base.errors import ProtocolError
from kanhe._base.files import write_file
from kanhe._base.formats import load_edited, pretty_json
from kanhe.attestation.verification import verify_enclave
from kanhe.protocol.encoding import Digest
from kanhe.protocol.job import Job, Name
from kanhe.protocol.messages import Attestation, Endorsement, Epoch
from kanhe.protocol.receipts import SignedReceipt, endorsement_statement, receipt_statement


class Ledger(msgspec.Struct, forbid_unknown_fields=True):
    format: Literal[1]
    job: Digest
    attestations: dict[Digest, Attestation] = {}  # By instance.
    receipts: list[SignedReceipt] = []
    endorsements: dict[Name, Endorsement] = {}

    @property
    def head(self) -> bytes:
        return self.receipts[-1].receipt.hash if self.receipts else self.job

    @property
    def closed(self) -> bool:
        return bool(self.receipts) and self.receipts[-1].receipt.closing

    def check_next(self, job: Job, signed: SignedReceipt, keys: Attestation | Epoch | None) -> None:
        """Raise unless `signed` is the next link of the chain, from those who may sign it."""
        receipt, number = signed.receipt, len(self.receipts) + 1
        what, statement = f"the receipt of round {number}", receipt_statement(job, receipt)
        if not job.has_enclave:  # Every party's signature, in roster order.
            last = len(job.parties) - 1
            for place, party in enumerate(job.parties):
                signature = signed.signature[
                    64 * place : None if place == last else 64 * place + 64
                ]
                party.keys.verify(signature, statement, what)
        elif not isinstance(keys, Attestation):
            raise ProtocolError(f"the evidence for round {number} is missing")
        else:
            if self.attestations.get(signed.instance) != keys:
                verify_enclave(job, keys, None)
            if keys.keys.fingerprint != signed.instance:
                raise ProtocolError(f"{what} comes with another enclave's evidence")
            keys.keys.verify(signed.signature, statement, what)
        if self.closed or (receipt.round, receipt.parent) != (number, self.head):
            raise ProtocolError(f"{what} is missing, out of order or from another chain")
        if len(set(receipt.contributors) & set(job.names)) < job.needed:
            raise ProtocolError(f"{what} names fewer parties than the quorum")

    def append(self, signed: SignedReceipt, keys: Attestation | Epoch | None) -> None:
        if isinstance(keys, Attestation):
            self.attestations[signed.instance] = keys
        self.receipts.append(signed)

    def check_endorsement(self, job: Job, name: str, endorsement: Endorsement) -> None:
        statement = endorsement_statement(job, self.head, endorsement.model_digest)
        job.keys_of(name).verify(endorsement.signature, statement, f"{name}'s endorsement")

    def endorsers(self, model_digest: bytes) -> list[str]:
        return [
            name for name, each in self.endorsements.items() if each.model_digest == model_digest
        ]

    def check_endorsed(self, job: Job, model_digest: bytes) -> None:
        """Raise unless the chain is complete and a quorum signed it with this model file."""
        if not self.closed:
            raise ProtocolError(
                f"the receipts end at round {len(self.receipts)}, before the job did"
            )
        for name, endorsement in self.endorsements.items():
            self.check_endorsement(job, name, endorsement)
        if len(self.endorsers(model_digest)) < job.needed:
            raise ProtocolError("this model file is not the one that a quorum of parties signed")


def ledger_path(model: Path) -> Path:
    return model.with_name(f"{model.name}.receipts.json")


def save_ledger(ledger: Ledger, path: Path) -> None:
    write_file(path, pretty_json(ledger), private=False)


def load_ledger(path: Path) -> Ledger:
    return load_edited(path, Ledger, "the receipts file", msgspec.json.decode)
