"""The business licence (营业执照), in all its layouts, on paper and electronic."""

from kanhe.documents.kind import Kind
from kanhe.documents.kinds.business_licence import checks, fields, form, labels

KIND = Kind(
    "business_licence",
    fields.read,
    checks.check,
    needs=(("credit_code", "registration_number"), ("name", "trade_name"), ("representative",)),
    wants=("established", "address"),
    in_colour=True,
    headings=labels.HEADINGS,
    rows={
        "name": labels.NAME,
        "representative": labels.PERSON,
        "established": labels.ESTABLISHED,
        "valid_until": labels.TERM,
        "capital": labels.CAPITAL,
        "address": labels.ADDRESS,
        "credit_code": labels.CODE,
    },
    also_needs=fields.also_needs,
    finish=lambda page_text, read, options: form.inspect(
        page_text, fields.finish(page_text, read, options)
    ),
    skips=fields.skips,
)
