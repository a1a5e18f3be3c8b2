"""A PostgreSQL server in a temporary folder."""

import contextlib
import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psutil
import psycopg

from tests.commands import free_port


def programs():
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return found and Path(found).resolve().parent


class Postgres:
    """Calling it makes an empty database, and gives its URL."""

    def __init__(self, folder):
        self.folder, self.port, self._numbers = Path(folder), free_port(), itertools.count()
        self._user = None if os.geteuid() else "nobody"  # It refuses to run as root.
        self._own(self.folder)
        self._run("initdb", "-U", "kanhe", "-A", "trust", "-E", "UTF8", "--locale", "C", "-N")

    def __call__(self):
        address = f"postgresql://kanhe@127.0.0.1:{self.port}"
        with psycopg.connect(
            f"host={self.folder} port={self.port} user=kanhe dbname=postgres"
        ) as c:
            c.autocommit = True
            c.execute(f"CREATE DATABASE {(name := f'test{next(self._numbers)}')}")
        return f"{address}/{name}"

    def require_tls(self, certificate, key, client_root):
        """From its next start, clients need TLS and a certificate from `client_root`."""
        for name, path in (("server.crt", certificate), ("server.key", key), ("ca", client_root)):
            self._own(shutil.copy(path, self.folder / "data" / name))
        with (self.folder / "data/postgresql.conf").open("a") as settings:
            settings.write("ssl = on\nssl_ca_file = 'ca'\n")
        (self.folder / "data/pg_hba.conf").write_text(
            "local all all trust\nhostssl all all 127.0.0.1/32 trust clientcert=verify-ca\n"
        )

    def control(self, action, mode="fast"):
        settings = f"-p {self.port} -k {self.folder} -c listen_addresses=127.0.0.1"
        self._run("pg_ctl", "-l", self.folder / "log", "-o", settings, "-m", mode, action)

    @contextlib.contextmanager
    def frozen(self):
        """Its kernel goes on accepting connections and data."""
        main = psutil.Process(int((self.folder / "data/postmaster.pid").read_text().split()[0]))
        main.suspend()
        processes = [main, *main.children()]
        try:
            for each in processes:
                with contextlib.suppress(psutil.NoSuchProcess):
                    each.suspend()
            yield
        finally:
            for each in processes:
                with contextlib.suppress(psutil.NoSuchProcess):
                    each.resume()

    def _own(self, path):
        if self._user:
            shutil.chown(path, self._user)

    def _run(self, program, *words):
        command = [programs() / program, "--pgdata", self.folder / "data", *words]
        subprocess.run(
            command, cwd=self.folder, check=True, stdout=subprocess.DEVNULL, user=self._user
        )


@contextlib.contextmanager
def running():
    with tempfile.TemporaryDirectory() as folder:
        (server := Postgres(folder)).control("start")
        try:
            yield server
        finally:
            server.control("stop", "immediate")
