"""Running `kanhe` as a user does."""

import json
import socket
import subprocess
import sys

KANHE = [sys.executable, "-m", "kanhe"]
CHECKS_ALONE = ("assess", "--model", "none")


def kanhe(*arguments, status=0, **options):
    command = [*KANHE, *map(str, arguments)]
    done = subprocess.run(
        command, capture_output=True, text=True, stdin=subprocess.DEVNULL, timeout=900, **options
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def json_lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def the_error(done):
    (line,) = [line for line in done.stderr.splitlines() if line.lower().startswith("error")]
    return line
