"""Tasks that worker processes import by name."""

import os
import signal
import socket
import subprocess
import time

from kanhe._base.errors import InputError


def task(request):
    if request in (b"crash", b"crash in %d" % os.getpid()):
        os.kill(os.getpid(), signal.SIGSEGV)
    if request == b"stopped":
        os.kill(os.getpid(), signal.SIGTERM)
    if request == b"hang":
        time.sleep(600)
    if request == b"refuse":
        raise InputError("no")
    return b"%d" % os.getpid() if request == b"pid" else request.upper()


def attempt(request):
    """Stands for a decoder that a file has taken over."""
    try:
        return str(eval(request, {"os": os, "socket": socket, "subprocess": subprocess})).encode()
    except (OSError, KeyError):
        return b"refused"
