"""A PostgreSQL server in a temporary folder."""

import contextlib
import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pg8000.native

from tests.commands import free_port


def programs():
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return found and Path(found).resolve().parent


@contextlib.contextmanager
def running():
    port, numbers = free_port(), itertools.count()
    with tempfile.TemporaryDirectory() as folder:
        # It refuses to run as root.
        options = {"cwd": folder, "check": True, "stdout": subprocess.DEVNULL}
        if not os.geteuid():
            shutil.chown(folder, "nobody")
            options["user"] = "nobody"
        data = ["--pgdata", f"{folder}/data"]
        subprocess.run(
            [
                programs() / "initdb",
                *data,
                "-U",
                "kanhe",
                "-A",
                "trust",
                "-E",
                "UTF8",
                "--locale",
                "C",
                "-N",
            ],
            **options,
        )
        settings = f"-p {port} -k {folder} -c listen_addresses=127.0.0.1"
        subprocess.run(
            [programs() / "pg_ctl", *data, "-l", f"{folder}/log", "-o", settings, "start"],
            **options,
        )

        def new_database():
            with pg8000.native.Connection("kanhe", "127.0.0.1", "postgres", port) as connection:
                connection.run(f"CREATE DATABASE {(name := f'test{next(numbers)}')}")
            return f"postgresql://kanhe@127.0.0.1:{port}/{name}"

        new_database.folder = Path(folder)
        try:
            yield new_database
        finally:
            subprocess.run([programs() / "pg_ctl", *data, "-m", "immediate", "stop"], **options)
