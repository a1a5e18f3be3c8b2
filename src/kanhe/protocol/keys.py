"""Key pairs: Ed25519 for signing, and HPKE with X-Wing for wrapping secrets."""

import secrets
from typing import Annotated, Self

import msgspec
from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric import ed25519, mlkem, x25519

from kanhe._base.errors import ProtocolError
from kanhe.protocol.encoding import Digest, Record, digest

_SUITE = hpke.Suite(hpke.KEM.MLKEM768_X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_256_GCM)
_MLKEM_BYTES = 1184
SECRET_BYTES = 128


class PublicKeys(Record, frozen=True):
    signing: Digest
    wrapping: Annotated[bytes, msgspec.Meta(min_length=1216, max_length=1216)]

    @property
    def fingerprint(self) -> bytes:
        return digest("fingerprint", self.signing, self.wrapping)

    def verify(self, signature: bytes, message: bytes, what: str) -> None:
        try:
            ed25519.Ed25519PublicKey.from_public_bytes(self.signing).verify(signature, message)
        except InvalidSignature:
            raise ProtocolError(f"{what} has a wrong signature") from None

    def wrap(self, secret: bytes, context: bytes) -> bytes:
        try:
            key = hpke.MLKEM768X25519PublicKey(
                mlkem.MLKEM768PublicKey.from_public_bytes(self.wrapping[:_MLKEM_BYTES]),
                x25519.X25519PublicKey.from_public_bytes(self.wrapping[_MLKEM_BYTES:]),
            )
            return _SUITE.encrypt(secret, key, info=context)
        except ValueError:
            raise ProtocolError("a public wrapping key is malformed") from None


class PrivateKeys:
    def __init__(self, secret: bytes) -> None:
        self.secret = secret
        self.signing = ed25519.Ed25519PrivateKey.from_private_bytes(secret[:32])
        curve = x25519.X25519PrivateKey.from_private_bytes(secret[32:64])
        lattice = mlkem.MLKEM768PrivateKey.from_seed_bytes(secret[64:])
        self._wrapping = hpke.MLKEM768X25519PrivateKey(lattice, curve)
        self.public = PublicKeys(
            self.signing.public_key().public_bytes_raw(),
            lattice.public_key().public_bytes_raw() + curve.public_key().public_bytes_raw(),
        )

    @classmethod
    def generate(cls) -> Self:
        return cls(secrets.token_bytes(SECRET_BYTES))

    def sign(self, message: bytes) -> bytes:
        return self.signing.sign(message)

    def unwrap(self, wrapped: bytes, context: bytes, what: str) -> bytes:
        try:
            return _SUITE.decrypt(wrapped, self._wrapping, info=context)
        except (InvalidTag, ValueError):
            raise ProtocolError(f"{what} was altered or meant for someone else") from None
