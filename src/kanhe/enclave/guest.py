"""The first and only process of the enclave's image. It has no disk, no network and no shell."""

import ctypes
import logging
import os
from pathlib import Path

from kanhe.enclave.server import serve
from kanhe.protocol.transport import connect, listen

PORT = 7444
_NITRO_PARENT, _NITRO_READY = "vsock:3:9000", b"\xb7"
_SYS_INIT_MODULE = 175  # On x86-64.


def main() -> None:
    # With no console, descriptors 0 to 2 are free, and a socket there would receive error output.
    while os.open(os.devnull, os.O_RDWR) <= 2:
        pass
    protection = os.environ["KANHE_PROTECTION"]  # From the kernel's measured command line.
    system = ctypes.CDLL(None, use_errno=True)
    logging.basicConfig(level=logging.INFO)

    def check(result: int, what: object) -> None:
        if result:
            raise OSError(ctypes.get_errno(), f"cannot set up {what}")

    def mount(kind: bytes, place: bytes) -> None:
        check(system.mount(kind, place, kind, 0, None), place)

    for kind, place in ((b"devtmpfs", b"/dev"), (b"proc", b"/proc"), (b"sysfs", b"/sys")):
        mount(kind, place)
    for module in sorted(Path("/modules").iterdir()):
        code = module.read_bytes()
        check(system.syscall(_SYS_INIT_MODULE, code, ctypes.c_size_t(len(code)), b""), module)
    Path("/proc/sys/kernel/modules_disabled").write_text("1")
    if protection in ("tdx", "sev-snp"):
        mount(b"configfs", b"/sys/kernel/config")
    listener = listen(f"vsock:any:{PORT}")
    if protection == "nitro":  # The parent ends an enclave that does not say that it has booted.
        with connect(_NITRO_PARENT, 60) as parent:
            parent.sendall(_NITRO_READY)
            parent.recv(1)
    logging.info("the %s enclave is listening", protection)
    serve(listener, protection)
