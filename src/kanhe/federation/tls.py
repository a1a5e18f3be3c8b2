"""TLS 1.3 in which the roster's keys are the only trust anchors.

Each member is its own certificate authority: its roster key signs a throwaway TLS key. The other
side builds the matching anchor from the public key in the job, so no certificate is exchanged.
"""

import datetime
import ssl
import tempfile
from collections.abc import Sequence

from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import NameOID

from kanhe._base.errors import ProtocolError
from kanhe.federation.job.identity import Identity
from kanhe.protocol.job import Member

# The job already limits a key's use, so certificates never expire and clocks do not matter.
_VALIDITY = (datetime.datetime(1971, 1, 1), datetime.datetime(9999, 1, 1))


class RosterTls:
    def __init__(self, identity: Identity, peers: Sequence[Member], *, server: bool) -> None:
        self._anchors = {peer.name: _anchor(peer) for peer in peers}
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER if server else ssl.PROTOCOL_TLS_CLIENT)
        context.minimum_version = ssl.TLSVersion.TLSv1_3
        context.check_hostname = False
        context.verify_mode = ssl.CERT_REQUIRED
        if server:
            context.num_tickets = 0
        anchors = b"".join(anchor.public_bytes(Encoding.DER) for anchor in self._anchors.values())
        context.load_verify_locations(cadata=anchors)
        with tempfile.NamedTemporaryFile() as file:  # The ssl module reads keys only from files.
            file.write(_leaf_with_key(identity))
            file.flush()
            context.load_cert_chain(file.name)
        self.context = context

    def peer_name(self, connection: ssl.SSLSocket) -> str:
        leaf = x509.load_der_x509_certificate(connection.getpeercert(binary_form=True) or b"")
        for name, anchor in self._anchors.items():
            try:
                leaf.verify_directly_issued_by(anchor)
            except (ValueError, TypeError, InvalidSignature):
                continue
            return name
        raise ProtocolError("the peer's certificate was not signed by a key on the roster")


def _anchor(member: Member) -> x509.Certificate:
    name = _name(member.keys.signing.hex())
    return (
        _builder(name, name, Ed25519PublicKey.from_public_bytes(member.keys.signing))
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .sign(Ed25519PrivateKey.generate(), None)  # Nothing checks an anchor's own signature.
    )


def _leaf_with_key(identity: Identity) -> bytes:
    key = Ed25519PrivateKey.generate()
    issuer = _name(identity.keys.public.signing.hex())
    leaf = _builder(_name("kanhe"), issuer, key.public_key()).sign(identity.keys.signing, None)
    secret = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    return leaf.public_bytes(Encoding.PEM) + secret


def _builder(
    subject: x509.Name, issuer: x509.Name, key: Ed25519PublicKey
) -> x509.CertificateBuilder:
    return x509.CertificateBuilder(issuer, subject, key, x509.random_serial_number(), *_VALIDITY)


def _name(text: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, text)])
