"""TLS to the service and to its database, and a proxy in front."""

import datetime
import ipaddress
import ssl

import httpx
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from kanhe.service.auth import accounts
from tests import commands
from tests.service import postgres as postgresql
from tests.service.server import PASSWORD, Server, csrf_in


def self_signed(folder, name):
    """The files of a certificate for 127.0.0.1, and of its key."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    valid = (now - datetime.timedelta(1), now + datetime.timedelta(1))
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(subject, subject, key.public_key(), 1, *valid)
    certificate, pem = builder.add_extension(address, False), serialization.Encoding.PEM
    (folder / f"{name}.crt").write_bytes(certificate.sign(key, hashes.SHA256()).public_bytes(pem))
    (private := folder / f"{name}.key").touch(0o600)
    plain = (serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    private.write_bytes(key.private_bytes(pem, *plain))
    return folder / f"{name}.crt", private


def test_the_database_s_url_means_what_it_means_to_libpq(postgres, tmp_path):
    server, client, other = (self_signed(tmp_path, name) for name in ("server", "client", "other"))
    with postgresql.running() as database:
        database.require_tls(*server, client[0])
        database.control("restart")
        url, identity = database(), f"sslcert={client[0]}&sslkey={client[1]}"

        def admin(*words, query, status=0, host="127.0.0.1"):
            where = ("--database", f"{url.replace('127.0.0.1', host)}?{query}")
            return commands.kanhe("admin", "--folder", tmp_path, *where, *words, status=status)

        usual = "connect_timeout=7&channel_binding=prefer&target_session_attrs=read-write"
        sound = f"{identity}&sslmode=verify-full&sslrootcert={server[0]}"
        admin("key", "create", "shop", query=f"{sound}&{usual}")
        assert "shop" in admin("key", "list", query=f"{identity}&sslmode=require").stdout
        for query, host, cause in (
            (f"{identity}&sslmode=require&sslrootcert={other[0]}", "127.0.0.1", "verify failed"),
            (f"{sound}&hostaddr=127.0.0.1", "localhost", "does not match host name"),
            ("sslmode=require&password=hunter2", "127.0.0.1", "client certificate"),
            ("sslmode=strong", "127.0.0.1", "invalid sslmode"),
            ("connect_timeout=soon", "127.0.0.1", "connect_timeout"),
            ("colour=red", "127.0.0.1", "colour"),
        ):
            error = commands.the_error(admin("key", "list", query=query, host=host, status=1))
            assert cause in error and "hunter2" not in error


def test_the_service_s_own_certificate(tmp_path):
    certificate, key = self_signed(tmp_path, "service")
    server = Server(tmp_path, "--tls-cert", certificate, "--tls-key", key)
    secure = server.url.replace("http", "https")
    trust = ssl.create_default_context(cafile=certificate)
    server.api = httpx.Client(base_url=secure, headers=server.api.headers, verify=trust)
    with server:
        assert server.submit(("a.jpg", b"hello")).status_code == 200
        assert "Secure" in server.api.get("/console/login").headers["set-cookie"]
        for address in (server.url, secure):  # With no TLS, and with no trust in this certificate.
            with pytest.raises(httpx.TransportError):
                httpx.get(f"{address}/healthz", trust_env=False)
    wrong = ("--tls-cert", certificate, "--tls-key", self_signed(tmp_path, "other")[1])
    done = commands.kanhe("serve", "--port", 0, *wrong, env=server.environment, status=1)
    assert "cannot use the TLS certificate" in commands.the_error(done)


@pytest.mark.parametrize(
    ("proxy", "believed"), [("localhost", True), ("127.0.0.9/8", True), ("127.0.0.2", False)]
)
def test_only_the_named_proxy_is_believed_about_the_client(tmp_path, proxy, believed):
    with Server(tmp_path, "--proxy", proxy) as server:
        accounts.add_user(server.store, "ann", "reviewer", PASSWORD)

        def log_in(password, address):
            csrf = csrf_in(server.client().get("/console/login"))
            headers = {"X-Forwarded-For": address, "Cookie": f"kanhe_login={csrf}"}
            form = {"csrf": csrf, "name": "ann", "password": password}
            return server.client().post("/console/login", data=form, headers=headers).status_code

        assert [log_in("guess", "192.0.2.1") for _ in range(6)] == [401] * 5 + [429]
        assert log_in(PASSWORD, "192.0.2.2") == (303 if believed else 429)
