"""The service with a registry, in a file or behind an endpoint."""

from tests.federation.support import eventually
from tests.forms import CODE, NAME
from tests.registry.stand_in import endpoint
from tests.service.server import Server


def test_a_changed_file_is_used_without_a_restart_and_a_bad_one_is_not(tmp_path, files):
    (registry := tmp_path / "registry.csv").write_text(f"credit_code,status\n{CODE},存续\n")
    with Server(tmp_path / "home", "--registry", registry, "--workers", 1) as server:
        assert "registry" not in server.submit(files["licence"]).text
        registry.write_text(f"credit_code,status\n{CODE},注销\n")
        eventually(lambda: "registry_status_closed" in server.submit(files["licence"]).text, 30)
        registry.write_text("nonsense")
        eventually(lambda: "earlier rows stay in use" in server.log.read_text(), 30)
        assert "registry_status_closed" in server.submit(files["licence"]).text


def test_a_slow_endpoint_holds_up_no_other_case_and_its_failure_is_unchecked(tmp_path, files):
    with (
        endpoint([{"credit_code": CODE, "name": NAME, "representative": "王芳"}]) as registry,
        Server(tmp_path, "--registry", registry.url, "--workers", 1) as server,
    ):
        assert "registry_representative_mismatch" in server.submit(files["licence"]).text
        registry.may_answer.clear()
        registry.answer = (500, b"")
        waiting = server.submit(files["licence"], wait=False).headers["location"]
        eventually(lambda: len(registry.asked) == 2, 30)
        assert server.submit(("a.jpg", b"hello")).status_code == 200
        assert server.api.get(waiting).status_code == 202
        registry.may_answer.set()
        eventually(lambda: server.api.get(waiting).status_code == 200, 30)
        answer = server.api.get(waiting).json()
    assert answer["decision"] == "review"
    assert {"check": "registry", "reason": "the registry gave no usable answer"} in answer[
        "unchecked"
    ]
    assert "the registry gave no answer" in (log := server.log.read_text()) and CODE not in log
