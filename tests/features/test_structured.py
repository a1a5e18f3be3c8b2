"""The features that come from the checks."""

import datetime

import pytest

from kanhe.assessment.rules import RULES
from kanhe.documents.checks.submission import Checks
from kanhe.documents.document import Document, Field
from kanhe.documents.loading.page import Origin
from kanhe.documents.submission import Declared
from kanhe.features.fields import FIELD_GROUPS
from kanhe.features.structured import FINDING_CODES, structured_features

VALID, INVALID = "91350100M000100Y43", "91350100M000100Y44"


def test_every_feature_names_findings_that_exist():
    assert {code for codes in FINDING_CODES for code in codes} <= RULES.keys()


@pytest.mark.parametrize(
    ("code", "declared", "findings", "disputed"),
    [
        (VALID, Declared(), set(), set()),
        (INVALID, Declared(), {"credit_code_invalid"}, {"number"}),
        (VALID, Declared(name="另一家商贸有限公司"), {"declared_name_mismatch"}, {"name"}),
    ],
)
def test_a_finding_raises_its_feature_and_that_of_its_field(code, declared, findings, disputed):
    values = {"credit_code": code, "name": "福州示例科技有限公司", "representative": "张三"}
    fields = {
        name: Field(value, (0, 40 * row, 300, 40 * row + 30), (1.0,) * len(value), confirmed=True)
        for row, (name, value) in enumerate(values.items())
    }
    documents = [Document("business_licence", fields)]
    checks = Checks(documents, declared, datetime.date(2025, 6, 1))
    (row,) = structured_features(documents, [Origin("JPEG")], checks)
    raised = {code for codes, on in zip(FINDING_CODES, row, strict=True) if on for code in codes}
    assert findings <= raised and bool(findings) == bool(raised - {"field_unreadable"})
    by_group = zip(FIELD_GROUPS, row[-len(FIELD_GROUPS) :], strict=True)
    assert {group for group, on in by_group if on} == disputed
