"""The API, the store and the review queue, on each database."""

import csv
import io
import socket
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sqlalchemy as sql
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from PIL import Image

import kanhe
from kanhe.documents.geometry import overlap
from kanhe.service.auth import accounts
from kanhe.service.storage import erasure, rotation, schema
from kanhe.service.storage.cases import StoredCase
from kanhe.service.storage.store import Store
from kanhe.service.web.app import API, CONSOLE
from kanhe.service.web.middleware import OPEN_PATHS
from tests import commands, forms
from tests.federation.support import eventually
from tests.service.server import PASSWORD, SCOPES, log_in

NOT_A_PICTURE = ("a.jpg", b"hello")


def codes(answer):
    return [each["code"] for document in answer["documents"] for each in document["findings"]]


def paths_of(*routers):
    return [
        (method, route.path.format(id="0" * 32, token="0" * 32, number=0), route)
        for router in routers
        for route in router.routes
        for method in route.methods
        if route.path not in OPEN_PATHS
    ]


def test_the_migrations_give_the_schema_and_a_later_one_is_refused(server):
    with server.store.database.begin() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.METADATA) == []
    server.store.rows(sql.text("UPDATE alembic_version SET version_num = '99'"))
    done = commands.kanhe("admin", "key", "list", env=server.environment, status=1)
    server.store.rows(sql.text("UPDATE alembic_version SET version_num = '3'"))
    assert "from a newer kanhe" in commands.the_error(done)


def test_the_answer_is_python_s_at_once_or_by_polling(server, files, monkeypatch):
    monkeypatch.chdir(files["forged"].parent)
    expected = kanhe.assess(
        ["forged.jpg", "card.jpg"], model=None, declared=kanhe.Declared(person="王芳")
    ).to_dict()
    expected["unchecked"].insert(-1, {"check": "reuse", "reason": "no merchant was given"})
    answer = server.submit(files["forged"], files["card"], declared_person="王芳")
    assert answer.status_code == 200 and answer.json().items() >= expected.items()
    later = server.submit(files["forged"], files["card"], declared_person="王芳", wait=False)
    assert (later.status_code, later.json()["status"]) == (202, "queued")
    eventually(lambda: server.api.get(later.headers["location"]).status_code == 200)
    assert server.api.get(later.headers["location"]).json().items() >= expected.items()
    assert "校验" in server.api.get(later.headers["location"], params={"lang": "ZH_cn"}).text


def test_requests_with_one_idempotency_key_make_one_case(server):
    def send(merchant):
        return server.submit(NOT_A_PICTURE, merchant=merchant, headers={"Idempotency-Key": "k1"})

    with ThreadPoolExecutor(6) as threads:
        answers = [each.json() for each in threads.map(send, ["twice"] * 6)]
    assert all(each == answers[0] for each in answers) and "not a picture" in answers[0]["error"]
    assert len(server.api.get("/v1/assessments", params={"merchant": "twice"}).json()["items"]) == 1
    assert send("another").status_code == 409


def test_a_key_reads_only_its_own_cases_and_has_its_own_idempotency_keys(server):
    def send(client, content):
        parts, key = {"files": ("a.jpg", content)}, {"Idempotency-Key": "order-1"}
        return client.post("/v1/assessments", files=parts, headers=key).json()["id"]

    one, other, lister = (server.client("assess", *more) for more in ([], [], ["read"]))
    token = send(one, b"a")
    assert len({token, send(other, b"a"), send(lister, b"b")}) == 3 and send(one, b"a") == token
    readers = (one, other, lister, server.client("assess", "read_any"))
    statuses = [each.get(f"/v1/assessments/{token}").status_code for each in readers]
    assert statuses == [200, 404, 404, 200]


def test_spellings_of_a_merchant_s_id_are_one_merchant(server):
    card = ("a.png", forms.as_bytes(forms.card_front(number=forms.id_number("44999919880316001"))))
    spellings = ("M17", "m17", "Ｍ１７", " m17\u200b")
    answers = [server.submit(card, merchant=each).json() for each in spellings]
    assert not [each for each in answers if "reused" in str(codes(each))]
    assert len(server.api.get("/v1/assessments", params={"merchant": "m17"}).json()["items"]) == 4
    assert server.api.post("/v1/erasures", json={"merchant": "Ｍ17"}).json() == {"erased": 4}


@pytest.mark.parametrize(
    ("encoding", "of_part", "of_request"),
    [("gbk", "GBK", ""), ("gbk", "gb2312", "UTF-8"), ("gbk", "", "GBK"), ("utf-8", "US-ASCII", "")],
)
def test_a_field_is_read_in_its_stated_charset(server, files, encoding, of_part, of_request):
    def send(of_part, of_request):
        kind = f"text/plain; charset={of_part}" if of_part else None
        values = {"merchant": "商户喆", "declared_name": forms.NAME}
        parts = {name: (None, text.encode(encoding), kind) for name, text in values.items()}
        header = "multipart/form-data; boundary=the-end" + (
            of_request and f"; charset={of_request}"
        )
        parts["files"] = ("a.jpg", files["licence"].read_bytes())
        return server.api.post("/v1/assessments", files=parts, headers={"content-type": header})

    answer = send(of_part, of_request)
    assert answer.json()["merchant"] == "商户喆" and "declared_name_mismatch" not in answer.text
    assert server.api.post("/v1/erasures", json={"merchant": "商户喆"}).json() == {"erased": 1}
    for wrong in ["klingon", *[""] * (encoding == "gbk")]:
        assert "'merchant' is not text in" in send(wrong, "").json()["detail"]


def test_pages_of_a_list_hold_each_case_once(server):
    made = [server.submit(NOT_A_PICTURE, merchant="paged").json()["id"] for _ in range(5)]
    listed, after = [], ""
    while after is not None:
        found = server.api.get(
            "/v1/assessments", params={"merchant": "paged", "limit": 2, "after": after}
        ).json()
        listed, after = listed + [each["id"] for each in found["items"]], found["next"]
    assert listed == made[::-1]


@pytest.mark.parametrize(
    ("request_", "status", "cause"),
    [
        ({"json": {}}, 415, "multipart"),
        ({"files": {"file": NOT_A_PICTURE}}, 422, "called `files`"),
        ({"files": {"files": NOT_A_PICTURE}, "data": {"merchant_id": "1"}}, 422, "merchant_id"),
        ({"files": {"files": NOT_A_PICTURE}, "data": {"submitted_at": "soon"}}, 422, "ISO date"),
        ({"files": [("files", NOT_A_PICTURE)] * 51}, 400, "Too many files"),
    ],
)
def test_bad_requests_get_a_problem_that_names_the_cause(server, request_, status, cause):
    answer = server.api.post("/v1/assessments", **request_)
    assert (answer.status_code, answer.headers["content-type"]) == (
        status,
        "application/problem+json",
    )
    assert cause in answer.json()["detail"]


def test_a_large_body_is_refused_unread_and_a_missing_key_comes_first(server):
    def status(*headers):
        with socket.create_connection(("127.0.0.1", server.port), 10) as peer:
            lines = [
                "POST /v1/assessments HTTP/1.1",
                "Host: a",
                "Content-Length: 3000000",
                *headers,
            ]
            peer.sendall("\r\n".join([*lines, "", ""]).encode())
            return int(peer.recv(4096).split()[1])

    assert (status(), status(f"Authorization: {server.api.headers['authorization']}")) == (401, 413)
    start = b'--b\r\nContent-Disposition: form-data; name="files"; filename="a"\r\n\r\n'
    kind = {"content-type": "multipart/form-data; boundary=b"}
    endless = server.api.post(
        "/v1/assessments", content=iter([start, bytes(3 << 20)]), headers=kind
    )
    assert endless.status_code == 413


def test_every_route_refuses_no_credentials_and_too_weak_a_role(server):
    nobody, reviewer, admin = (
        server.client(),
        server.console("weak"),
        server.console("strong", "admin"),
    )
    described = nobody.get("/openapi.json").json()["paths"]
    for method, path, route in paths_of(*API):
        (scope,) = described[route.path][method.lower()]["security"][0]["key"]
        others = server.client(*set(SCOPES) - {scope})
        statuses = [each.request(method, path).status_code for each in (nobody, admin, others)]
        assert statuses == [401, 401, 403], path
    for method, path, route in paths_of(*CONSOLE):
        assert [each.request(method, path).status_code for each in (nobody, server.api)] == [
            401
        ] * 2
        if method == "POST":
            assert admin.post(path, data={"csrf": "guessed"}).status_code == 403, path
        if route.endpoint.__module__.endswith("admin"):
            answer = reviewer.send_form(path) if method == "POST" else reviewer.get(path)
            assert answer.status_code == 403, path
    assert nobody.get("/v1/anything").status_code == 401 and len(paths_of(*CONSOLE)) > 12


def test_revoking_a_key_or_an_account_acts_at_once(server):
    def admin(*words, **options):
        return commands.kanhe("admin", *words, env=server.environment, **options).stdout.strip()

    key = admin("key", "create", "shop", "--scope", "metrics")
    headers, console = {"Authorization": f"Bearer {key}"}, server.console("leaver")
    assert "kanhe_awaiting_review" in server.api.get("/metrics", headers=headers).text
    assert key.encode() not in server.stored_bytes()
    admin("key", "revoke", "shop")
    accounts.remove_user(server.store, "leaver")
    assert (
        server.api.get("/metrics", headers=headers).status_code
        == console.get("/console").status_code
        == 401
    )


def test_login_is_throttled(server):
    accounts.add_user(server.store, "guessed", "reviewer", PASSWORD)
    tries = [log_in(server.client(), "guessed", each).status_code for each in [*"12345", PASSWORD]]
    assert tries == [401] * 5 + [429]


def test_two_reviewers_never_get_the_same_case(server, files):
    for number in range(2):
        server.submit(files["forged"], submission=f"s{number}")
    reviewers = [server.console(f"rival{number}") for number in range(4)]
    with ThreadPoolExecutor(4) as threads:
        given = list(
            threads.map(lambda each: each.send_form("/console/next").headers["location"], reviewers)
        )
    held = [each for each in given if "cases" in each]
    assert len(set(held)) == len(held) >= 2
    holder, other = (reviewers[(given.index(held[0]) + step) % 4] for step in (0, 1))
    assert 'id="verdict"' not in other.get(held[0]).text
    statuses = [
        e.send_form(f"{held[0]}/verdict", outcome="genuine").status_code
        for e in (other, holder, holder)
    ]
    assert statuses == [409, 303, 303]
    assert server.store.count(schema.trail, schema.trail.c.action == "decided") == 1
    assert [each.send_form(f"{held[0]}/reopen").status_code for each in (other, holder)] == [
        403,
        303,
    ]


def test_reuse_is_found_under_another_merchant_and_never_under_one_s_own(server, files):
    with Image.open(files["licence"]) as picture:
        cropped = picture.crop((15, 20, picture.width - 25, picture.height - 10))
    copy = ("copy.jpg", forms.as_bytes(cropped.resize((700, 780)), "JPEG", quality=60))
    other = forms.licence(
        统一社会信用代码="91350100M000100Y43", 名称="示例市永泰食品有限公司", 法定代表人="王芳"
    )
    first, own = (
        server.submit(each, merchant="ring-1").json() for each in (files["licence"], copy)
    )
    stolen = server.submit(copy, merchant="ring-2").json()
    template = server.submit(
        ("b.png", forms.as_bytes(other.image, "PNG")), merchant="ring-3"
    ).json()
    assert ["document_reused" in codes(each) for each in (first, own, stolen, template)] == [
        0,
        0,
        1,
        0,
    ]
    assert stolen["decision"] == "review"
    (finding,) = [each for each in stolen["documents"][0]["findings"] if each["other_submission"]]
    assert finding["other_submission"] == first["id"] and first["id"] in finding["message"]
    assert stolen["id"] in server.console("linker").get(f"/console/cases/{first['id']}").text


def test_id_numbers_stay_hidden_until_revealed_and_that_is_recorded(server, files):
    answer = server.submit(
        (f"{forms.ID_NUMBER}.jpg", files["card"].read_bytes()), declared_code=forms.ID_NUMBER
    )
    console, path = server.console("curious"), f"/console/cases/{answer.json()['id']}"

    def number_is_shown(page):
        address = page.text.partition('data-source="')[2].partition('"')[0]
        picture = Image.open(io.BytesIO(console.get(address).content))
        left, top, right, bottom = forms.card_front().parts["number"]
        return forms.ID_NUMBER in page.text, np.std(
            picture.crop((left + 9, top + 14, right - 9, bottom - 14)).convert("L")
        ) > 20

    assert number_is_shown(console.get(path)) == (False, False)
    assert forms.ID_NUMBER not in console.get("/console?state=all").text
    assert number_is_shown(console.send_form(f"{path}/reveal")) == (True, True)
    actions = server.store.rows(
        sql.select(schema.trail.c.action).where(schema.trail.c.actor == "curious")
    )
    assert {"saw", "revealed ID numbers"} <= {each.action for each in actions}


@pytest.mark.parametrize("degrees", [90, 180])
def test_each_view_of_a_page_hides_a_card_that_lies_another_way(server, degrees):
    card, page = forms.card_front(), Image.new("RGB", (1100, 2200), "white")
    left, top, right, bottom = card.parts["number"]
    number, on_page = Image.new("L", card.image.size), Image.new("L", page.size)
    number.paste(255, (left + 9, top + 14, right - 9, bottom - 14))
    on_page.paste(number.rotate(degrees, expand=True), (150, 1370))
    page.paste(card.image.rotate(degrees, expand=True), (150, 1370))
    page.paste(forms.licence(统一社会信用代码=forms.CODE[:-2] + "33").image, (50, 30))
    answer = server.submit(("both.png", forms.as_bytes(page))).json()
    assert len({each["turns"] for each in answer["documents"]}) == 2

    console, path = server.console(f"turner{degrees}"), f"/console/cases/{answer['id']}"
    shown = console.get(path).text
    assert forms.ID_NUMBER not in shown
    for place, document in enumerate(answer["documents"]):
        view = Image.open(io.BytesIO(console.get(f"{path}/pictures/{place}").content)).convert("L")
        secret = on_page.rotate(90 * document["turns"], expand=True)
        assert view.size == secret.size and f'viewBox="0 0 {view.width} {view.height}"' in shown
        assert np.std(view.crop(secret.getbbox())) < 5
        details = document["field_details"]
        if document["kind"] == "id_card_front":
            assert overlap(secret.getbbox(), details["id_number"]["box"]) > 0.9
        else:
            assert np.std(view.crop(details["credit_code"]["box"])) > 20
            assert 'data-code="credit_code_invalid"' in shown


def test_a_formula_stays_text_in_the_export(server, files):
    formula = "=HYPERLINK(1)"
    answer = server.submit(
        (f"{formula}/../x.jpg", files["forged"].read_bytes()),
        NOT_A_PICTURE,
        merchant=formula,
        declared_name=formula,
    )
    console = server.console("exporter", "admin")
    console.send_form(
        f"/console/cases/{answer.json()['id']}/verdict", outcome="forged", reason="other", file="0"
    )
    archive = zipfile.ZipFile(io.BytesIO(console.send_form("/console/export").content))
    (row,) = csv.DictReader(io.StringIO(archive.read("manifest.csv").decode("utf-8-sig")))
    assert all(row[each].startswith("'=") for each in ("merchant", "declared_name", "file_name"))
    assert (row["label"], archive.read(row["file"])) == ("1", files["forged"].read_bytes())
    assert ".." not in row["file"]


def test_rotation_under_load_keeps_every_case_and_drops_the_old_key(server, tmp_path):
    keys, url = server.store.key_file, server.environment["KANHE_DATABASE_URL"] or None
    (tmp_path / "old.json").write_bytes(keys.read_bytes())
    with ThreadPoolExecutor(4) as threads:
        sent = [threads.submit(server.submit, NOT_A_PICTURE) for _ in range(20)]
        rotation.rotate(server.store, "operator")
    assert all(each.result().status_code == 200 for each in sent)
    rows = server.store.rows(schema.cases.select())
    assert all(StoredCase(server.store, row).file(0) for row in rows)
    with pytest.raises(kanhe.KanheError, match="lacks master key"):
        Store(keys.parent, url, tmp_path / "old.json")
    with pytest.raises(kanhe.KanheError, match=r"key file .* does not exist"):
        Store(keys.parent, url, tmp_path / "lost.json")


def test_nothing_is_stored_in_the_clear_and_erasure_leaves_nothing(server, files, request):
    commands.kanhe(*commands.CHECKS_ALONE, files["card"], env=server.environment)
    answer = server.submit(
        files["card"], merchant="gone-merchant", declared_code=forms.ID_NUMBER
    ).json()
    assert answer["documents"][0]["fields"]["id_number"] == forms.ID_NUMBER
    stored = server.stored_bytes()
    if server.environment["KANHE_DATABASE_URL"]:
        server.store.rows(sql.text("CHECKPOINT"))
        folder = request.getfixturevalue("postgres").folder
        stored += b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
    plain = [forms.ID_NUMBER, forms.CODE, "gone-merchant", answer["documents"][0]["fields"]["name"]]
    assert not any(each.encode() in stored for each in plain)
    assert answer["id"].encode() in stored and files["card"].read_bytes()[700:740] not in stored

    (row,) = server.store.rows(schema.cases.select().where(schema.cases.c.token == answer["id"]))
    assert server.store.count(schema.marks, schema.marks.c.case_id == row.id) and list(
        server.home.glob("cache/*/*/*")
    )
    assert server.api.post("/v1/erasures", json={"merchant": "gone-merchant"}).json() == {
        "erased": 1
    }
    assert server.api.get(f"/v1/assessments/{answer['id']}").status_code == 404
    assert not server.store.count(schema.marks, schema.marks.c.case_id == row.id)
    assert not [*server.home.rglob(f"{answer['id']}*"), *server.home.glob("cache/*/*/*")]
    left = server.stored_bytes()
    assert (
        row.wrapped_key not in left and server.store.keys.merchant_hash("gone-merchant") not in left
    )


def test_a_key_in_use_cannot_be_dropped(server):
    server.submit(NOT_A_PICTURE)
    with pytest.raises(sql.exc.IntegrityError):
        server.store.rows(schema.master_keys.delete())


def test_retention_erases_only_what_is_older(server):
    old, new = (server.submit(NOT_A_PICTURE).json()["id"] for _ in range(2))
    aged = schema.cases.update().where(schema.cases.c.token == old)
    server.store.rows(aged.values(created=time.time() - 31 * 86400))
    assert erasure.erase_older_than(server.store, 30) == 1
    assert [server.api.get(f"/v1/assessments/{each}").status_code for each in (old, new)] == [
        404,
        200,
    ]
    assert "failed" not in server.log.read_text()
