"""Starting the service, overloading it, and its webhooks."""

import base64
import hmac
import http.server
import json
import queue
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from kanhe.assessment.rules import RULES
from kanhe.service.web.console.words import WORDS, Words
from tests import commands
from tests.service.server import Server


def test_the_first_start_says_how_to_get_in(tmp_path, monkeypatch):
    monkeypatch.setenv("KANHE_HOME", str(tmp_path / "new"))
    with subprocess.Popen(
        [*commands.KANHE, "serve", "--port", "0"], stderr=subprocess.PIPE, text=True
    ) as process:
        said = "".join(process.stderr.readline() for _ in range(4))
        process.terminate()
    assert all(each in said for each in ("http://127.0.0.1:", "admin user add", "admin key create"))
    assert not [path for path in (tmp_path / "new").rglob("*") if path.stat().st_mode & 0o077]


@pytest.mark.parametrize(
    ("option", "cause"),
    [("--host 0.0.0.0", "unencrypted"), ("--database mysql://a/b", "PostgreSQL or an SQLite")],
)
def test_unsafe_or_wrong_options_are_refused(option, cause, tmp_path):
    done = commands.kanhe("serve", *option.split(), "--folder", tmp_path, "--port", 0, status=2)
    assert cause in commands.the_error(done)


def test_every_finding_has_a_short_name_in_both_languages(monkeypatch):
    english, chinese = Words("en"), Words("zh")
    assert {len(each) for each in WORDS.values()} == {2}
    assert all(english(code).isascii() and not chinese(code).isascii() for code in RULES)
    monkeypatch.delitem(WORDS, "expired")
    assert (english("expired"), chinese("expired")) == ("Expired", "证件已于 … 过期")
    fields = [chinese.name(each, "id_card_front") for each in ("name", "shoe_size", "page")]
    assert fields == ["姓名", "shoe_size", "page"]
    assert (english.name("qr_name"), english("tobacco_licence")) == ("QR name", "Tobacco licence")


def test_webhooks_are_signed_and_retried_and_overload_gets_429(tmp_path, files):
    received, statuses = queue.Queue(), iter([500])

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            received.put((self.headers, self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(next(statuses, 204))
            self.end_headers()

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as hook:
        threading.Thread(target=hook.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{hook.server_port}/"
        with Server(tmp_path, "--webhook", address, "--max-queue", 2, "--sample", 1) as server:
            token = server.submit(files["licence"], wait=False).json()["id"]
            (first, _), (headers, body) = (received.get(timeout=30) for _ in range(2))
            secret = commands.kanhe("admin", "webhook-secret", env=server.environment).stdout
            signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
            digest = hmac.digest(base64.b64decode(secret.removeprefix("whsec_")), signed, "sha256")
            assert headers["webhook-signature"] == f"v1,{base64.b64encode(digest).decode()}"
            assert first["webhook-id"] == headers["webhook-id"]
            assert json.loads(body)["data"].items() >= {"id": token, "decision": "accept"}.items()

            assert server.api.get(f"/v1/assessments/{token}").json()["review"]["sampled"]
            server.console("ann").send_form(f"/console/cases/{token}/verdict", outcome="genuine")
            assert json.loads(received.get(timeout=30)[1])["data"]["verdict"] == "genuine"

            with ThreadPoolExecutor(3) as threads:
                answers = list(
                    threads.map(lambda _: server.submit(files["card"], wait=False), range(30))
                )
            assert {each.status_code for each in answers} == {202, 429}
            assert all("retry-after" in each.headers for each in answers if each.status_code == 429)
        hook.shutdown()
