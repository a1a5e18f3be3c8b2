"""Stand-ins for the devices and the vendors' keys, made from their specifications."""

import ctypes
import datetime
import os
import struct
from pathlib import Path

import cbor2
from cryptography import x509
from cryptography.hazmat import asn1
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.serialization import Encoding

from kanhe.attestation import chains, quoting
from kanhe.federation import simulation

MEASUREMENT = bytes(range(48))
TCB = {"3.1": 4, "3.2": 0, "3.3": 24, "3.8": 219}
NOW = datetime.datetime.now(datetime.UTC)


def key_of(name):
    return ec.derive_private_key(int.from_bytes(name.encode()), ec.SECP384R1())


def certificate(name, issuer, ca=True, extensions=(), until=datetime.datetime(2099, 1, 1)):
    names = [
        x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, each)]) for each in (issuer, name)
    ]
    builder = x509.CertificateBuilder(
        *names, key_of(name).public_key(), len(name), datetime.datetime(2020, 1, 1), until
    )
    builder = builder.add_extension(x509.BasicConstraints(ca, None), True)
    for number, value in extensions:
        identifier = x509.ObjectIdentifier(f"1.3.6.1.4.1.3704.1.{number}")
        builder = builder.add_extension(x509.UnrecognizedExtension(identifier, value), False)
    return builder.sign(key_of(issuer), hashes.SHA384(), ecdsa_deterministic=True)


ROOT, MIDDLE = certificate("ARK-Milan", "ARK-Milan"), certificate("middle", "ARK-Milan")


def der(each):
    return each.public_bytes(Encoding.DER)


def signature(name, data):
    return utils.decode_dss_signature(key_of(name).sign(data, ec.ECDSA(hashes.SHA384())))


def nitro_document(user_data, middle=MIDDLE, **leaf):
    payload = cbor2.dumps(
        {
            "module_id": "stand-in",
            "digest": "SHA384",
            "timestamp": int(NOW.timestamp() * 1000),
            "pcrs": {0: MEASUREMENT},
            "certificate": der(certificate("leaf", "middle", False, **leaf)),
            "cabundle": [der(ROOT), der(middle)],
            "user_data": user_data,
        }
    )
    protected = cbor2.dumps({1: -35})
    parts = signature("leaf", cbor2.dumps(["Signature1", protected, b"", payload]))
    return cbor2.dumps([protected, {}, payload, b"".join(each.to_bytes(48) for each in parts)])


def snp_report(data, policy=0x30000, claimed_snp=TCB["3.3"], launched_snp=TCB["3.3"]):
    """The report, and the host's table of certificates."""
    report = bytearray(0x4A0)
    struct.pack_into("<I4xQ32xII8xQ", report, 0, 3, policy, 0, 1, 1 << 5)
    report[0x50:0xC0], report[0x1A0:0x1E0] = data + MEASUREMENT, b"c" * 64
    for start, snp in ((0x38, claimed_snp), (0x180, claimed_snp), (0x1F0, launched_snp)):
        report[start : start + 8] = bytes([4, 0, 0, 0, 0, 0, snp, 219])
    report[0x2A0:0x330] = b"".join(
        each.to_bytes(72, "little") for each in signature("SEV-VCEK", report[:0x2A0])
    )
    levels = [(number, asn1.encode_der(level)) for number, level in TCB.items()]
    chip = der(certificate("SEV-VCEK", "middle", False, [*levels, ("4", b"c" * 64)]))
    entries = struct.pack("<16sII", b"v" * 16, 72, len(chip)) + struct.pack(
        "<16sII", b"a" * 16, 72 + len(chip), len(der(MIDDLE))
    )
    return bytes(report), entries + bytes(24) + chip + der(MIDDLE)


def nsm_ioctl(device, command, call):
    """As linux/nsm.h has it: _IOWR(0x0A, 0, two pairs of an address and a length)."""
    assert command == 3 << 30 | 32 << 16 | 0x0A << 8
    request, length, response, room = struct.unpack("4Q", call)
    assert length <= 0x1000 and room == 0x3000
    asked = cbor2.loads(ctypes.string_at(request, length))["Attestation"]
    assert asked.keys() == {"user_data", "nonce", "public_key"}
    answer = cbor2.dumps({"Attestation": {"document": nitro_document(asked["user_data"])}})
    ctypes.memmove(response, answer, len(answer))
    struct.pack_into("Q", call, 24, len(answer))


class Tsm:
    """/sys/kernel/config/tsm/report, as the kernel's ABI documentation describes it."""

    def __init__(self, provider, respond, entries=None, path=()):
        self.provider, self.respond, self.path = provider, respond, path
        self.entries = {} if entries is None else entries

    def __truediv__(self, name):
        return Tsm(self.provider, self.respond, self.entries, (*self.path, name))

    def mkdir(self):
        self.entries[self.path[0]] = None

    def rmdir(self):
        del self.entries[self.path[0]]

    def read_text(self):
        assert self.path[0] in self.entries and self.path[1] == "provider"
        return f"{self.provider}\n"

    def write_bytes(self, data):
        assert self.path[0] in self.entries and self.path[1] == "inblob" and len(data) == 64
        self.entries[self.path[0]] = dict(
            zip(("outblob", "auxblob"), self.respond(data), strict=False)
        )

    def read_bytes(self):
        return self.entries[self.path[0]][self.path[1]]


def enclave(folder, descriptor, _):
    quoting.NSM_DEVICE, quoting.fcntl.ioctl = Path(os.devnull), nsm_ioctl
    quoting.TSM_REPORTS = Tsm("sev_guest", snp_report)
    simulation.serve(simulation.socket.socket(fileno=int(descriptor)), os.environ["STAND_IN"])


def trusting_party(*arguments):
    chains.pinned = lambda vendor: [ROOT]
    simulation.party_process(*arguments)
