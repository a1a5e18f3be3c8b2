"""The inputs that version 0.1.0 got wrong, each with its right result."""

import pytest

import kanhe
from tests.forms import CODE, NAME, TODAY

pytestmark = pytest.mark.slow

# The plain drawn forms lack an emblem and a seal, which is not the fault that they are to show.
DRAWN = {
    "early-xiamen-code": ({"early_credit_code"}, {}),
    "id-no-such-province": ({"id_region_unknown"}, {}),
    "short-name-rare-character": ({"name_close"}, {}),
    "zone-letter-o": (set(), {"document_number": "A07O12345"}),
    "zone-belgian-long-number": (set(), {"document_number": "000123456591"}),
    "zone-no-expiry": (set(), {"document_number": "B01234567", "valid_until": "indefinite"}),
    "font-not-embedded": (set(), {"credit_code": CODE, "name": NAME, "representative": "李明华"}),
    "sole-trader-expired": ({"expired", "licence_superseded"}, {"valid_until": "2013-09-21"}),
    "copy-mark-after-number": ({"licence_superseded"}, {"registration_number": "449999600123454"}),
    "date-with-nian": (set(), {"established": "2013-10-22"}),
    "food-from-and-until": (set(), {"valid_until": "2028-03-09"}),
    "food-wrapped-name": (set(), {"name": "示例市第一职业技术教育学校东区职工食堂"}),
    "food-qr-differs": ({"qr_code_mismatch", "qr_field_mismatch"}, {}),
    "qr-names-another": ({"qr_field_mismatch"}, {}),
    "sole-trader-no-name": (set(), {"trade_name": "none"}),
    "sole-trader-short-name": (set(), {"name": "李明华"}),
}
# The decision, and a finding or an unchecked item that leads to it.
DECIDED = {
    "id-sides-opposite": ("review", "id_number_invalid"),
    "typed-page": ("review", "typed_page"),
    "marked-sample": ("review", "specimen_mark"),
    "marked-void": ("review", "void_mark"),
    "ai-mark-visible": ("review", "ai_mark"),
    "ai-label-xmp": ("review", "ai_label"),
    "ai-label-png": ("review", "ai_label"),
    "term-end-hidden": ("resubmit", "field_unreadable"),
    "two-licences-one-page": ("review", "credit_code_invalid"),
    "licence-and-id-one-page": ("review", "holder_mismatch"),
    "id-back-alone": ("resubmit", "declared_name"),
    "bank-permit-of-another": ("review", "business_mismatch"),
    "two-companies": ("review", "several_businesses"),
    "declared-one-character": ("review", "declared_name_mismatch"),
    "declared-junk-code": ("review", "declared_code_mismatch"),
    "declared-latin-name": ("review", "declared_name"),
    "declared-code-old-licence": ("resubmit", "declared_code"),
    "reused-b": ("review", "document_reused"),
}


def test_each_row_of_the_manifest(real_data):
    submissions = kanhe.read_manifest(real_data / "faults" / "manifest.csv")
    with kanhe.Assessor("none", workers=1) as assessor:
        results = {each.submission: each for each in assessor.assess_all(submissions, as_of=TODAY)}

    def codes(result):
        return {each.code for each in result.all_findings}

    def field(submission, name):
        return results.pop(submission).documents[0].fields.get(name)

    def counts(submission):
        """How many findings of a failed checksum each document has."""
        documents = results[submission].documents
        return [sum(each.code.endswith("_invalid") for each in d.findings) for d in documents]

    assert counts("two-licences-one-page") == [0, 1]
    assert sorted(counts("id-sides-opposite")) == [0, 0, 1]
    assert counts("licence-and-id-one-page") == [0, 0]
    for name, (findings, fields) in DRAWN.items():
        result = results.pop(name)
        assert codes(result) - {"typed_page", "specimen_mark"} == findings, name
        assert fields.items() <= result.documents[0].fields.items(), name
    for name, (decision, cause) in DECIDED.items():
        result = results.pop(name)
        assert result.decision == decision, name
        assert cause in codes(result) | {each.check for each in result.unchecked}, name
    assert "restricted_use" in codes(results.pop("only-for-another-purpose"))
    assert "site_watermark" in codes(results.pop("another-site-watermark"))
    assert field("misread-place", "name").startswith("绍兴")
    assert field("stray-symbol", "entity_type") == "有限责任公司"
    assert field("name-fragment", "name") is None
    assert results.pop("reused-a").decision == "accept"
    assert not results, "the manifest has rows that this test does not know"
