"""Add your own kinds of document, and your own checks."""

from kanhe.documents.document import Document, Field, Fields
from kanhe.documents.findings import RawFinding, Rule
from kanhe.documents.kind import Kind, check_term
from kanhe.documents.plugin import Context, Plugin, register
from kanhe.documents.reading.labelled import labelled_form
from kanhe.documents.reading.page_text import PageText

__all__ = [
    "Context",
    "Document",
    "Field",
    "Fields",
    "Kind",
    "PageText",
    "Plugin",
    "RawFinding",
    "Rule",
    "check_term",
    "labelled_form",
    "register",
]
