"""Nothing passes by being unchecked, and all the documents must be of one business."""

import pytest

import kanhe
from kanhe._base.errors import SettingError
from kanhe.documents.checks.submission import Checks
from kanhe.documents.submission import Declared
from tests import forms
from tests.forms import CODE, ID_NUMBER, NAME, TODAY, as_read, credit_code

OTHER_CODE, OTHER_NAME = credit_code("91449999MA5K3T8R"), "示例市远大建材有限公司"
LICENCE = as_read(credit_code=CODE, name=NAME, representative="李明华")
OLD = as_read(registration_number="110108000000016", name=NAME, representative="李明华")
SOLE = {"credit_code": credit_code("92449999MA5K3T7Q"), "entity_type": "个体工商户"}
SHOP = as_read(**SOLE, name="示例市小李早点铺", representative="李明华")
UNNAMED = as_read(**SOLE, trade_name="none", representative="李明华")
BACK = as_read("id_card_back", valid_from="2020-03-16", valid_until="indefinite")


def outcome(*documents, policy=None, **declared):
    """The decision, and the findings and skipped checks that led to it."""
    checks = Checks(documents, Declared(**declared), TODAY)
    codes = {each.code for found in (checks.findings, *checks.by_document) for each in found}
    decision = (policy or kanhe.Policy()).decide(codes, None, failed=False, skipped=checks.skipped)
    return decision, codes | {each.check for each in checks.skipped if each.reason.effect != "none"}


@pytest.mark.parametrize(
    ("document", "declared", "decision", "causes"),
    [
        (LICENCE, {"name": NAME, "code": CODE, "person": "李明华"}, "accept", set()),
        (BACK, {"name": NAME}, "resubmit", {"declared_name"}),
        (BACK, {"code": CODE}, "resubmit", {"declared_code"}),
        (BACK, {"person": "李明华"}, "resubmit", {"declared_person"}),
        (LICENCE, {"name": "Another Trading Co"}, "review", {"declared_name"}),
        (LICENCE, {"code": "QWERTYUPASDFG"}, "review", {"declared_code_mismatch"}),
        (LICENCE, {"code": "110108000000016"}, "resubmit", {"declared_code"}),
        (OLD, {}, "resubmit", {"licence_superseded"}),
        (OLD, {"code": CODE}, "resubmit", {"licence_superseded", "declared_code"}),
        (UNNAMED, {"name": "李明华"}, "accept", set()),
        (UNNAMED, {"name": OTHER_NAME}, "review", {"declared_name"}),
        (as_read(credit_code=CODE), {"name": NAME}, "resubmit", {"check_blocked"}),
    ],
)
def test_a_declared_value_must_be_confirmed(document, declared, decision, causes):
    assert outcome(document, **declared) == (decision, causes)


@pytest.mark.parametrize(
    ("first", "second", "causes"),
    [
        (LICENCE, LICENCE, set()),
        (LICENCE, as_read(credit_code=OTHER_CODE, name=OTHER_NAME), {"several_businesses"}),
        (LICENCE, as_read(name=OTHER_NAME), {"several_businesses"}),
        (LICENCE, as_read(credit_code=OTHER_CODE, name=NAME + "东区分公司"), set()),
        (LICENCE, as_read("bank_permit", name=NAME), set()),
        (LICENCE, as_read("bank_permit", name=OTHER_NAME), {"business_mismatch"}),
        (LICENCE, as_read("bank_permit"), {"check_blocked"}),
        (LICENCE, as_read("trademark_certificate", name=NAME), set()),
        (LICENCE, as_read("trademark_certificate", name="李明华"), {"business_mismatch"}),
        (SHOP, as_read("trademark_certificate", name="李明华"), set()),
        (SHOP, as_read("trademark_certificate", name="孙丽"), {"business_mismatch"}),
        (UNNAMED, as_read("bank_permit", name="个体户李明华"), set()),
        (UNNAMED, as_read("bank_permit", name="个体户孙丽"), {"business_mismatch"}),
        (UNNAMED, as_read("food_licence", name="李明华", id_number=ID_NUMBER), set()),
        (SHOP, as_read("food_licence", name="李明华", id_number=ID_NUMBER), set()),
        (SHOP, as_read("food_licence", name="孙丽"), {"food_licence_mismatch"}),
        (BACK, as_read("bank_permit", name=NAME), {"business"}),
    ],
)
def test_all_documents_are_of_one_business(first, second, causes):
    decision, found = outcome(first, second)
    assert (found, decision == "accept") == (causes, not causes)


@pytest.mark.parametrize("check", ["holder", "expiry", "qr_code"])
def test_a_policy_can_act_on_a_check_that_did_not_run(check):
    policy = kanhe.Policy(unchecked={check: "reject"})
    complete = as_read(
        credit_code=CODE, qr_credit_code=CODE, representative="李明华", valid_until="indefinite"
    )
    assert outcome(LICENCE, policy=policy)[0] == "reject"
    assert outcome(complete, as_read("id_card_front", name="李明华"), policy=policy)[0] == "accept"


def test_a_policy_can_also_let_one_pass_and_must_name_a_real_one():
    lenient = kanhe.Policy(unchecked={"declared_name": "none"})
    assert outcome(BACK, policy=lenient, name=NAME)[0] == "accept"
    with pytest.raises(SettingError, match="'expirey' is not a check"):
        kanhe.Policy(unchecked={"expirey": "review"})


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, {"field_unreadable"}),
        ({"类型": "有限责任公司分公司"}, set()),
        ({"统一社会信用代码": credit_code("91139999MA5K3T7Q")}, set()),
    ],
)
def test_an_erased_term_is_unreadable_except_where_it_is_left_empty(changes, expected):
    assert forms.finding_codes(forms.one(forms.licence(营业期限="", **changes))) == expected
