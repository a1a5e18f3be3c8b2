"""The keys of a masked job. An epoch lasts until any party restarts."""

import secrets

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from kanhe._base.errors import ProtocolError
from kanhe.protocol.encoding import canonical, digest
from kanhe.protocol.job import Job
from kanhe.protocol.keys import PrivateKeys
from kanhe.protocol.messages import Epoch, KeyOffer


class FreshKey:
    """A party's masking key. It is never stored, so its masks cannot be recovered after exit."""

    def __init__(self, job: Job, name: str, keys: PrivateKeys) -> None:
        self._private = X25519PrivateKey.generate()
        public, wrapped = self._private.public_key().public_bytes_raw(), []
        if name == job.names[0]:
            secret = secrets.token_bytes(32)
            wrapped = [party.keys.wrap(secret, _context(job, public)) for party in job.parties]
        signature = keys.sign(_statement(job, name, public, tuple(wrapped)))
        self.offer = KeyOffer(public, tuple(wrapped), signature)

    def shared_with(self, other: KeyOffer) -> bytes:
        try:
            return self._private.exchange(X25519PublicKey.from_public_bytes(other.key))
        except ValueError:
            raise ProtocolError("another party's masking key is malformed") from None


def epoch_id(epoch: Epoch) -> bytes:
    return digest("epoch", epoch)


def check_offer(job: Job, name: str, offer: KeyOffer) -> None:
    statement = _statement(job, name, offer.key, offer.group_secret)
    job.keys_of(name).verify(offer.signature, statement, f"{name}'s masking key")
    if len(offer.group_secret) != (len(job.names) if name == job.names[0] else 0):
        raise ProtocolError(f"{name}'s masking key is malformed")


def group_secret(job: Job, name: str, keys: PrivateKeys, epoch: Epoch) -> bytes:
    """Verify the epoch's key offers, and return the secret that all the parties share.

    It is encrypted to their long-term keys, so a restarted party can still unmask earlier rounds.
    """
    if len(epoch.offers) != len(job.names):
        raise ProtocolError("the masking keys are not those of the whole roster")
    for each, offer in zip(job.names, epoch.offers, strict=True):
        check_offer(job, each, offer)
    first = epoch.offers[0]
    wrapped = first.group_secret[job.names.index(name)]
    return keys.unwrap(wrapped, _context(job, first.key), "the parties' secret")


def _statement(job: Job, name: str, key: bytes, wrapped: tuple[bytes, ...]) -> bytes:
    return canonical("masking key", job.hash, name, key, wrapped)


def _context(job: Job, key: bytes) -> bytes:
    return digest("group secret", job.hash, key)
