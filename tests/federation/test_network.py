"""TLS, strangers, proxies and start order."""

import contextlib
import http.server
import selectors
import socket
import ssl
import threading
import time

import pytest

from kanhe._base.errors import Disconnected, JobHalted
from kanhe.federation import Identity, audit, run_party
from kanhe.federation.party.connection import Connector
from kanhe.federation.tls import RosterTls
from kanhe.protocol import messages
from kanhe.protocol.job import Member
from kanhe.protocol.transport import listen, split_address
from tests.federation.learners import Quadratic
from tests.federation.support import eventually, model_of, status_of


def identity_of(run, name):
    return Identity.load(run.directory / name / "identity.key")


def dial(run, identity):
    return Connector(run.job, identity, run.addresses["coordinator"], None).open()


@pytest.fixture
def waiting(federation):
    (run := federation()).start("coordinator")
    return run


def test_members_speak_tls_1_3_and_nothing_older(waiting):
    channel = dial(waiting, identity := identity_of(waiting, "party-1"))
    with channel.socket:
        channel.send(messages.Hello(1, waiting.job.hash))
        assert (channel.receive(messages.Welcome).released, channel.socket.version()) == (
            0,
            "TLSv1.3",
        )
    old = RosterTls(identity, [waiting.job.coordinator], server=False).context
    old.minimum_version = old.maximum_version = ssl.TLSVersion.TLSv1_2
    with pytest.raises(OSError):
        old.wrap_socket(socket.create_connection(split_address(waiting.addresses["coordinator"])))


@pytest.mark.parametrize("claims_a_member_s_key", [False, True])
def test_a_stranger_gets_no_word(waiting, claims_a_member_s_key):
    stranger = Identity.generate("party-1")
    if claims_a_member_s_key:
        stranger.keys.public = waiting.job.parties[0].keys
    with pytest.raises(Disconnected), (channel := dial(waiting, stranger)).socket:
        channel.send(messages.Hello(1, waiting.job.hash))
        channel.receive(messages.Welcome)


def test_a_party_refuses_a_server_without_the_coordinator_s_key(waiting):
    other = Member("coordinator", Identity.generate("x").keys.public)
    job = messages.msgspec.structs.replace(waiting.job, coordinator=other)
    with pytest.raises(Disconnected, match="does not hold the coordinator's key"):
        Connector(
            job, identity_of(waiting, "party-1"), waiting.addresses["coordinator"], None
        ).open()


@pytest.mark.parametrize(
    ("frame", "reason"),
    [
        (messages.Hello(2, bytes(32)), "protocol version 2, and the coordinator version 1"),
        (messages.Hello(1, bytes(32)), "its job file has hash 0000"),
        (messages.Fetch(1), "unexpected message"),
        (b"\x7f\xff\xff\xff", "over the limit"),
    ],
)
def test_a_mismatch_is_named_at_the_handshake(waiting, frame, reason):
    channel = dial(waiting, identity_of(waiting, "party-1"))
    with channel.socket, pytest.raises(JobHalted, match=reason):
        (channel.write if isinstance(frame, bytes) else channel.send)(frame)
        channel.receive(messages.Welcome)


def test_silent_and_babbling_strangers_do_not_stall_a_job_or_take_threads(waiting):
    import psutil

    target, coordinator = (
        split_address(waiting.addresses["coordinator"]),
        waiting.processes["coordinator"],
    )
    eventually(lambda: status_of(waiting, "coordinator"))
    with contextlib.ExitStack() as stack:
        for index in range(450):
            stranger = stack.enter_context(socket.create_connection(target))
            stranger.sendall(
                [b"", b"\x16\x03\x01\x3f\xff\x01", b"GET / HTTP/1.0\r\n\r\n"][index % 3]
            )
        process = psutil.Process(coordinator.pid)
        eventually(lambda: 250 < process.num_fds() < 280)
        assert process.num_threads() < 5
        for role in ("enclave", *waiting.job.names):
            waiting.start(role)
        waiting.wait()


class ConnectProxy(http.server.BaseHTTPRequestHandler):
    """Cuts its first tunnel part-way through a gradient."""

    def do_CONNECT(self):
        self.server.logins.append(self.headers["Proxy-Authorization"])
        budget = 400_000 if len(self.server.logins) == 1 else 10**9
        with (
            socket.create_connection(split_address(self.path)) as far,
            selectors.DefaultSelector() as ready,
        ):
            self.send_response(200)
            self.end_headers()
            ready.register(far, selectors.EVENT_READ, self.connection)
            ready.register(self.connection, selectors.EVENT_READ, far)
            with contextlib.suppress(OSError):
                while budget > 0 and (data := (key := ready.select()[0][0]).fileobj.recv(1 << 16)):
                    key.data.sendall(data)
                    budget -= len(data)

    def log_message(self, *_):
        pass


def test_through_a_proxy_that_drops_the_connection(waiting):
    for role in ("enclave", "party-2", "party-3"):
        waiting.start(role)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), ConnectProxy) as proxy:
        proxy.logins = []
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        run_party(
            waiting.job,
            identity_of(waiting, "party-1"),
            Quadratic(0),
            out=model_of(waiting),
            address=waiting.addresses["coordinator"],
            proxy=f"http://user:p%40ss@127.0.0.1:{proxy.server_port}",
        )
        proxy.shutdown()
    assert len(proxy.logins) > 2 and set(proxy.logins) == {"Basic dXNlcjpwQHNz"}
    audit(waiting.job, model_of(waiting))


def test_start_order_does_not_matter(federation):
    run = federation()
    for listener in run._listeners.values():
        listener.close()
    for name in run.job.names:
        run.start(name)
    eventually(lambda: "cannot reach" in getattr(status_of(run, "party-1"), "detail", ""))
    for role in ("coordinator", "enclave"):
        run._listeners[role] = listen(run.addresses[role])
        run.start(role)
        time.sleep(0.5)
    run.wait()
