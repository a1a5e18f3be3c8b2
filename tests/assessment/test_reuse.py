"""Which pairs of documents are reuse."""

import pytest

from kanhe.assessment.reuse import Fingerprint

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
