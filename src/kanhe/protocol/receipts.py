"""The hash chain of rounds, and what parties sign about it."""

from collections.abc import Sequence

from blake3 import blake3

from kanhe.protocol.encoding import Digest, Record, canonical, digest
from kanhe.protocol.job import Count, Job, Name


class Tally(Record, frozen=True):
    """The numbers that go with a vector. They travel sealed, and only their sums come out."""

    weight: float
    """The denominator of the training loss."""
    loss: float
    """Its numerator."""
    validation_weight: float
    validation_loss: float
    statistics: tuple[float, ...]


class Receipt(Record, frozen=True):
    """The public record of a round. Every enclave that computes the round makes the same one."""

    round: Count
    parent: Digest
    """The hash of the previous receipt, or of the job."""
    contributors: tuple[Name, ...]
    refused: tuple[Name, ...]
    closing: bool
    commitment: Digest

    @property
    def hash(self) -> bytes:
        return digest("receipt", self)


class SignedReceipt(Record, frozen=True):
    receipt: Receipt
    instance: Digest
    """The fingerprint of the enclave's keys."""
    signature: bytes


def first_state(job: Job) -> bytes:
    return digest("state", job.hash)


def next_state(state: bytes, update: memoryview, tally: Tally) -> bytes:
    """A running hash of all that was released. The coordinator never learns it."""
    # Everyone hashes every update, and with SHA-256 that took an eighth of a round.
    return digest("state", state, blake3(update).digest(), tally)


def commitment(state: bytes) -> bytes:
    """Publishing the state itself would let the coordinator test guesses at the next sums."""
    return digest("commitment", state)


def receipt_statement(job: Job, receipt: Receipt) -> bytes:
    return canonical("signed receipt", job.hash, receipt.hash)


def vote_statement(job: Job, number: int, parent: bytes, members: Sequence[str]) -> bytes:
    return canonical("vote", job.hash, number, parent, members)


def endorsement_statement(job: Job, head: bytes, model_digest: bytes) -> bytes:
    return canonical("endorsement", job.hash, head, model_digest)
