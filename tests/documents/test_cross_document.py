"""Names and codes across a submission."""

import pytest

from kanhe.documents.checks.cross_document import CrossChecks
from kanhe.documents.checks.submission import Checks
from kanhe.documents.document import Document, Field
from kanhe.documents.submission import Declared
from tests import forms
from tests.forms import CODE, NAME, TODAY, credit_code, finding_codes


def field(value, doubtful="", **options):
    return Field(
        value, (0, 0, 1, 1), tuple(0.4 if c in doubtful else 0.99 for c in value), **options
    )


def licence(person="李明华", **options):
    fields = {"credit_code": field(CODE), "name": field(NAME)}
    return Document(
        "business_licence",
        fields | ({"representative": field(person, **options)} if person else {}),
    )


def card(name, kind="id_card_front", **options):
    return Document(kind, {"name": field(name, **options)})


@pytest.mark.parametrize(
    ("representative", "holder", "findings"),
    [
        ("李明华", card("李明华"), set()),
        *(("买买提·艾力", card(f"买买提{dot}艾力"), set()) for dot in "·•."),
        ("李明华", card("王芳"), {"holder_mismatch"}),
        ("张伟", card("张强"), {"holder_mismatch"}),
        ("李明华", card("李明军"), {"holder_mismatch"}),
        ("李明华", card("李明毕", doubtful="毕"), {"name_close"}),
        ("李䶮华", card("李龑华"), {"name_close"}),
        ("李䶮华", card("李华"), {"name_close"}),
        ("李明华电子市场", card("李明华"), {"holder_mismatch"}),
        ("李明华", card("王芳", doubtful="王芳"), {"check_blocked"}),
        ("张伟", card("张强", doubtful="强"), {"check_blocked"}),
        (None, card("王芳"), {"check_blocked"}),
        ("吕明华", card("LYU MINGHUA", "passport", pinyin=True), set()),
        ("曾乐", card("ZENG LE", "passport", pinyin=True), set()),
        ("李明华", card("WANG FANG", "passport", pinyin=True), {"holder_mismatch"}),
        ("约翰·史密斯", card("SMITH JOHN", "passport"), set()),
        ("JOHN SMITH", card("SMITH JOHN", "passport"), set()),
        (
            "MARIA DEL CARMEN FERNANDEZ DE LA CRUZ",
            card("FERNANDEZ DE LA CRUZ MARIA DEL", "passport"),
            set(),
        ),
    ],
)
def test_the_holder(representative, holder, findings):
    assert finding_codes(licence(representative), holder) == findings


def test_one_of_several_cards_may_be_the_representative_s():
    assert finding_codes(licence(), card("王芳"), card("李明华")) == set()


def test_checks_that_could_not_run_are_listed():
    def skipped(*documents):
        return [each.reason.english for each in CrossChecks(documents, Declared()).skipped]

    assert skipped(licence(), card("李明华")) == []
    assert skipped(licence()) == ["no identity document was submitted"]
    assert skipped(licence(None), card("王芳")) == ["a field that it needs could not be read"]
    assert skipped(licence(), card("SMITH JOHN", "passport")) == [
        "the names are in different scripts"
    ]


def test_so_are_a_term_and_a_qr_code_that_were_not_read():
    skipped = Checks([licence(), card("李明华")], Declared(), TODAY).skipped
    assert [each.check for each in skipped] == ["expiry", "qr_code"]


def test_a_rare_character_on_both_documents_accuses_nobody():
    documents = forms.read(forms.licence(法定代表人="李䶮华")) + forms.read(
        forms.card_front(姓名="李䶮华")
    )
    assert finding_codes(*documents) <= {"name_close"}


@pytest.mark.parametrize(
    ("declared", "findings"),
    [
        ({"name": f" {NAME} ", "code": CODE.lower(), "person": "李 明 华"}, set()),
        ({"code": "".join(chr(ord(c) + 0xFEE0) for c in CODE)}, set()),
        ({"name": "示例市远大建材有限公司"}, {"declared_name_mismatch"}),
        ({"name": "有限公司"}, {"declared_name_mismatch"}),
        ({"person": "王芳"}, {"declared_person_mismatch"}),
        ({"code": credit_code("91449999MA5K3T7R")}, {"declared_code_mismatch"}),
        ({"code": "not a code"}, {"declared_code_mismatch"}),
        ({"code": CODE[:5] + CODE[6:]}, {"declared_code_mistyped"}),
    ],
)
def test_declared_values(declared, findings):
    assert finding_codes(licence(), **declared) == findings


def test_brackets_of_either_width_are_the_same():
    document = Document("business_licence", {"name": field("恒信(上海)有限公司")})
    assert finding_codes(document, name="恒信（上海）有限公司") == set()
