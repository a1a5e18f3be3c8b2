"""Stand-ins for the usual processes that record what passes, inside TLS."""

import logging
import os
import socket
import threading
from pathlib import Path

from kanhe._base import files
from kanhe.federation import simulation
from kanhe.federation.party import local_update
from kanhe.protocol import sealing
from kanhe.protocol.channel import Channel


def _record(folder, name, data):
    with (Path(folder).parent / "taps" / name).open("ab") as file:
        file.write(data)


def _maybe_switch_sealing_off():
    class Clear:
        generate_key = staticmethod(lambda bits: os.urandom(bits // 8))

        def __init__(self, key):
            pass

        def encrypt_into(self, nonce, data, bound_to, out):
            out[: len(data)] = data

        def decrypt_into(self, nonce, data, bound_to, out):
            out[:] = data[: len(out)]

    if os.environ["SWITCH_OFF"] == "sealing":
        sealing.AESGCM = Clear
    if os.environ["SWITCH_OFF"] == "wrapping":
        from kanhe.protocol.keys import PrivateKeys, PublicKeys

        PublicKeys.wrap = lambda self, secret, context: secret
        PrivateKeys.unwrap = lambda self, wrapped, context, what: wrapped


def coordinator(folder, *arguments):
    write, read_into, replace = Channel.write, Channel.read_into, files.Path.replace

    def tapped_write(self, data):
        _record(folder, f"seen-sent-{threading.get_ident()}", data)
        write(self, data)

    def tapped_read(self, view):
        read_into(self, view)
        _record(folder, f"seen-received-{threading.get_ident()}", view)

    def tapped_replace(self, target):  # Catches files that are deleted before the job ends.
        _record(folder, "seen-stored", self.read_bytes())
        return replace(self, target)

    Channel.write, Channel.read_into, files.Path.replace = tapped_write, tapped_read, tapped_replace
    sendfile = socket.socket.sendfile

    def tapped_sendfile(self, file, offset, size):
        _record(folder, f"seen-sent-{threading.get_ident()}", os.pread(file.fileno(), size, offset))
        return sendfile(self, file, offset, size)

    socket.socket.sendfile = tapped_sendfile
    logging.basicConfig(filename=Path(folder).parent / "taps" / "seen-logged", level=logging.DEBUG)
    simulation.coordinator_process(folder, *arguments)


def enclave(*arguments):
    _maybe_switch_sealing_off()
    simulation.enclave_process(*arguments)


def party(folder, *arguments):
    _maybe_switch_sealing_off()
    seal, unseal, sealed_offer = sealing.seal, sealing.unseal, local_update.LocalUpdate.seal
    keep = lambda kind, data: _record(folder, f"secret-{kind}-{os.urandom(8).hex()}", data)  # noqa: E731

    def tapped_seal(key, bound_to, plain):
        keep("key", key)
        keep("gradient", plain)
        return seal(key, bound_to, plain)

    def tapped_unseal(key, bound_to, read_into, plain):
        unseal(key, bound_to, read_into, plain)
        keep("key", key)
        keep("update", plain)

    def tapped_offer(self, *rest):
        if self.round > 1:  # The first state is a hash of the job, which is no secret.
            keep("state", self.state)
        keep(
            "loss",
            local_update.msgspec.msgpack.encode(self.tally.loss or self.tally.validation_loss),
        )
        return sealed_offer(self, *rest)

    sealing.seal, sealing.unseal, local_update.LocalUpdate.seal = (
        tapped_seal,
        tapped_unseal,
        tapped_offer,
    )
    simulation.party_process(folder, *arguments)
