"""Which fields the console hides."""

from types import SimpleNamespace

import pytest

from kanhe.assessment.redaction import hidden_boxes, masked
from kanhe.documents.document import Document, Field


@pytest.mark.parametrize(
    ("kind", "name", "value", "hidden"),
    [
        ("id_card_front", "address", "示例市虚构路1号2单元301室", True),
        ("business_licence", "address", "示例市虚构路1号2单元301室", False),
        ("bank_permit", "account_number", "1234567890123", True),
        ("bank_permit", "bank", "示例银行虚构路支行", False),
    ],
)
def test_a_secret_field_is_masked_and_painted_over(kind, name, value, hidden):
    document = Document(kind, {name: Field(value, box := (1, 2, 3, 4), (1.0,))})
    assert (value[3:6] not in masked(value, name, kind)) == hidden
    assert hidden_boxes(SimpleNamespace(document=document, lines=())) == [box] * hidden
