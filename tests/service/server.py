"""A real `kanhe serve`, and the people and programs that use it."""

import contextlib
import os
import re
import subprocess
from pathlib import Path

import httpx

from kanhe.service.auth import accounts, api_keys
from kanhe.service.storage.store import Store
from tests.commands import KANHE, free_port
from tests.federation.support import eventually

PASSWORD = "correct horse battery"
SCOPES = ("assess", "read", "erase", "block", "metrics")


class Server:
    """Servers with the same `home` and `database` are one service.

    Only the checks run, unless the options have `--model` or `checks_alone` is False.
    """

    def __init__(self, home, *options, database=None, checks_alone=True):
        if checks_alone and "--model" not in options:
            options += ("--model", "none")
        self.home, self.options, self.port = Path(home), options, free_port()
        self.url, self.log = f"http://127.0.0.1:{self.port}", self.home / f"{self.port}.log"
        self.environment = os.environ | {
            "KANHE_HOME": str(home),
            "KANHE_DATABASE_URL": database or "",
        }
        self.store = Store(self.home / "service", database)
        self.api = self.client(*SCOPES)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(30)
        self.store.database.dispose()

    def start(self):
        with self.log.open("a") as log:
            command = [*KANHE, "serve", "--port", str(self.port), *map(str, self.options)]
            self.process = subprocess.Popen(command, env=self.environment, stderr=log)

        def is_up():
            assert self.process.poll() is None, self.log.read_text()
            with contextlib.suppress(httpx.TransportError):
                return self.api.get("/readyz").is_success

        eventually(is_up, 60)

    def client(self, *scopes):
        key = scopes and api_keys.create(self.store, f"key-{os.urandom(4).hex()}", scopes)
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=90, trust_env=False)

    def submit(self, *files, headers=None, wait=True, **fields):
        """Each file is a path, or a name and its content."""
        parts = [("files", (f.name, f.read_bytes()) if isinstance(f, Path) else f) for f in files]
        return self.api.post(
            "/v1/assessments", params={"wait": wait}, files=parts, data=fields, headers=headers
        )

    def console(self, name, role="reviewer"):
        """A client that is logged in. Its `send_form` posts a form."""
        accounts.add_user(self.store, name, role, PASSWORD)
        client = self.client()
        assert log_in(client, name, PASSWORD).status_code == 303
        csrf = csrf_in(client.get("/console"))
        client.send_form = lambda path, **fields: client.post(path, data={"csrf": csrf} | fields)
        return client

    def stored_bytes(self):
        return b"\n".join(path.read_bytes() for path in self.home.rglob("*") if path.is_file())


def csrf_in(response):
    return re.search(r'name="csrf" value="(\w+)"', response.text)[1]


def log_in(client, name, password):
    csrf = csrf_in(client.get("/console/login"))
    return client.post("/console/login", data={"csrf": csrf, "name": name, "password": password})
