"""The same photograph with other text, in the service."""

import sqlalchemy as sql

from kanhe.service.storage import schema
from kanhe.service.storage.cases import with_token
from tests import forms
from tests.photos import OTHER_VALUES, photographed, resized_jpeg


def test_an_edit_is_boxed_and_linked_until_its_original_is_erased(server):
    original = ("a.png", forms.as_bytes(photographed(forms.licence().image)))
    edited = ("b.jpg", resized_jpeg(photographed(forms.licence(**OTHER_VALUES).image)))
    first = server.submit(original, merchant="victim").json()
    second = server.submit(edited, merchant="forger").json()

    (document,) = second["documents"]
    found = [each for each in document["findings"] if each["other_submission"]]
    assert {(e["code"], e["other_submission"]) for e in found} == {("photo_reused", first["id"])}
    assert document["field_details"]["name"]["box"] in [each["box"] for each in found]
    assert second["decision"] == "review"
    page = server.console("ann").get(f"/console/cases/{second['id']}").text
    assert 'data-code="photo_reused"' in page and f"/console/cases/{first['id']}" in page

    case = with_token(server.store, first["id"])
    (fingerprint,) = case.result.fingerprints
    assert fingerprint.photo.signature.ink.data not in server.stored_bytes()
    its_marks = sql.select(schema.marks).where(schema.marks.c.case_id == case.id)
    assert len(server.store.rows(its_marks)) == len(fingerprint.marks()) > 30
    server.api.post("/v1/erasures", json={"merchant": "victim"})
    assert not server.store.rows(its_marks)
    assert "reused" not in server.submit(edited, merchant="forger").text
