"""A registry behind an HTTP endpoint."""

import contextlib

import pytest

from kanhe import KanheError
from kanhe.registry import open_registry
from kanhe.registry.businesses import Business, RegistryUnavailable
from tests.forms import CODE, NAME
from tests.registry.stand_in import endpoint

ROW = {"credit_code": CODE, "name": NAME, "established": "2018/5/21", "status": None, "more": 1}


def test_it_sends_the_token_and_uses_no_proxy(monkeypatch):
    monkeypatch.setenv("KANHE_REGISTRY_TOKEN", "secret")
    with endpoint([ROW]) as server, endpoint([]) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        with contextlib.closing(open_registry(server.url)) as registry:
            listed = [Business(CODE, name=NAME, established="2018-05-21")]
            assert registry.with_code(CODE) == registry.with_name(NAME) == listed
            assert registry.with_code("9" * 18) == []
    assert server.asked[0] == ({"credit_code": CODE}, "Bearer secret") and not proxy.asked


@pytest.mark.parametrize(
    "answer",
    [
        *((status, b'{"businesses": []}') for status in (307, 404, 500)),
        *((200, body) for body in (b"<html>", b"{}", b"\xff", b" " * (2 << 20))),
        (200, b'{"businesses": [{"credit_code": "91350100M000100Y43"}]}'),
        None,
    ],
    ids=lambda answer: f"{answer!s:.40}",
)
def test_a_bad_answer_or_silence_is_not_absence(answer, monkeypatch):
    with endpoint([ROW]) as server:
        server.answer = answer
        if not answer:
            monkeypatch.setattr("kanhe.registry.endpoint._SECONDS", 0.2)
            server.may_answer.clear()
        with (
            contextlib.closing(open_registry(server.url)) as registry,
            pytest.raises(RegistryUnavailable),
        ):
            registry.with_code(CODE)
    assert len(server.asked) <= 1


@pytest.mark.parametrize("url", ["http://registry.example/a", "ftp://127.0.0.1/a", "https://"])
def test_an_address_without_tls_is_refused(url):
    with pytest.raises(KanheError, match="must be an https"):
        open_registry(url)
