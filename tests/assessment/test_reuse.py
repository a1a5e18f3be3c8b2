"""Which pairs of documents are reuse, and which match a blocked document."""

import pytest

import kanhe
from kanhe.assessment.blocking import HashedDocument
from kanhe.assessment.reuse import Fingerprint
from tests import forms

FACTS = {"name": "示例市恒信商贸有限公司", "established": "2018-05-21", "representative": "李明华"}
ANOTHER = {"name": "示例市永泰食品有限公司", "established": "2018-05-21", "representative": "王芳"}
SAME_LOOK, OTHER_LOOK = bytes(31) + b"\7", b"\xff" * 32


def fingerprint(code, details, picture, kind="business_licence"):
    return Fingerprint(
        kind, f"{code}{details}{picture}", picture, {"credit_code": code} if code else {}, details
    )


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (fingerprint("A", FACTS, OTHER_LOOK), "document_reused"),
        (fingerprint(None, {"name": FACTS["name"]}, OTHER_LOOK), "document_reused"),
        (fingerprint("B", FACTS, SAME_LOOK), "document_reused"),
        (fingerprint("A", ANOTHER, OTHER_LOOK), "number_reused"),
        (fingerprint("A", FACTS, OTHER_LOOK, "food_licence"), "number_reused"),
        (fingerprint("B", ANOTHER, SAME_LOOK), None),
        (fingerprint(None, ANOTHER, SAME_LOOK), None),
        (fingerprint(None, {}, SAME_LOOK), "file_reused"),
        (fingerprint(None, {}, SAME_LOOK, "other"), "file_reused"),
    ],
)
def test_a_template_accuses_nobody_and_every_match_shares_a_mark(other, expected):
    first = fingerprint("A", FACTS, bytes(32))
    for one, two in ((first, other), (other, first)):
        assert getattr(one.match(two), "code", None) == expected
    assert not expected or set(first.marks()) & set(other.marks())


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (fingerprint("A", FACTS, OTHER_LOOK), "document_blocked"),
        (fingerprint("A", {}, OTHER_LOOK), "document_blocked"),
        (fingerprint(None, FACTS, OTHER_LOOK), "document_blocked"),
        (fingerprint("B", FACTS, SAME_LOOK), "document_like_blocked"),
        (fingerprint("A", FACTS | {"representative": "王芳"}, SAME_LOOK), "document_like_blocked"),
        (fingerprint("A", FACTS, SAME_LOOK, "food_licence"), None),
        (fingerprint("B", ANOTHER, SAME_LOOK), None),
        (fingerprint(None, FACTS | {"name": ANOTHER["name"]}, SAME_LOOK), None),
        (fingerprint(None, {}, SAME_LOOK), None),
    ],
)
def test_a_blocked_document_is_known_by_its_text_and_not_by_its_layout(other, expected):
    pair = [
        HashedDocument.of(each, str.encode) for each in (fingerprint("A", FACTS, bytes(32)), other)
    ]
    for one, two in (pair, pair[::-1]):
        assert getattr(one.match(two), "code", None) == expected


def test_in_a_batch_the_later_row_of_another_merchant_names_the_first(tmp_path):
    (picture := forms.licence().image).save(tmp_path / "a.png")
    picture.resize((750, 825)).save(tmp_path / "b.jpg", quality=60)
    other = {"名称": ANOTHER["name"], "法定代表人": "王芳"}
    forms.licence(统一社会信用代码="91350100M000100Y43", **other).image.save(tmp_path / "c.png")
    rows = ["nameless,a.png,", "first,a.png,m1", "own,b.jpg,M1", "alike,c.png,m2", "copy,b.jpg,m3"]
    (tmp_path / "m.csv").write_text("\n".join(["submission,file,merchant", *rows]))
    submissions = kanhe.read_manifest(tmp_path / "m.csv")
    with kanhe.Assessor("none", workers=1) as assessor:
        results = list(assessor.assess_all(submissions))
        apart = [
            *assessor.assess_all(submissions[4:]),
            *assessor.assess_all(submissions, reuse=False),
        ]
    ((name, finding),) = [
        (result.submission, each)
        for result in results + apart
        for each in result.all_findings
        if "reused" in each.code
    ]
    assert (name, finding.code, finding.other_submission) == ("copy", "document_reused", "first")
    assert "first" in finding.message and results[4].decision == "review"
    assert ["reuse" in str(each.unchecked) for each in results] == [True, *[False] * 4]
