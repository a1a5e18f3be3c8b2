"""Assessments as one HTML page, which loads nothing and runs no script."""

import base64
import contextlib
import datetime
import functools
import hashlib
import importlib.resources
import shutil
import tempfile
import tomllib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, get_args

import jinja2

from kanhe._base.languages import Language
from kanhe.assessment.export.pictures import Drawings, with_drawings
from kanhe.assessment.redaction import is_secret, masked
from kanhe.assessment.result import AssessedDocument, Assessment, Decision, Finding
from kanhe.assessment.wording import model_notes, risk_figure
from kanhe.documents import glossary
from kanhe.documents.findings import Severity
from kanhe.documents.submission import Submission

_TEMPLATES = importlib.resources.files(__package__) / "templates"
_DECISIONS: tuple[Decision, ...] = get_args(Decision)[::-1]
_SEVERITIES: tuple[Severity, ...] = get_args(Severity)[::-1]
_OPEN_CASES = 10  # For each decision. A browser decodes no picture in a closed case.


@dataclass
class _Summary:
    decisions: Counter[Decision] = field(default_factory=Counter)
    findings: Counter[str] = field(default_factory=Counter)
    """In how many submissions each code was found."""
    examples: dict[str, tuple[Severity, str]] = field(default_factory=dict)
    """The first message of each code."""
    errors: int = 0
    notes: set[str] = field(default_factory=set)

    def add(self, assessment: Assessment, language: Language) -> None:
        found = {
            each.code: (each.severity, _shown(assessment, each.message))
            for each in assessment.all_findings
        }
        self.decisions[assessment.decision] += 1
        self.findings.update(found.keys())
        self.examples = found | self.examples
        self.errors += assessment.error is not None
        self.notes.update(model_notes(assessment, language))


def write_page(
    assessments: Iterable[Assessment],
    submissions: Iterable[Submission] | None,
    language: Language,
    file: BinaryIO,
    folder: Path,
) -> None:
    """The cases wait in nameless files in `folder`, as the summary and the gravest come first."""
    templates, summary = _templates(language), _Summary()
    with contextlib.ExitStack() as stack:
        cases = {
            each: stack.enter_context(tempfile.TemporaryFile(dir=folder)) for each in _DECISIONS
        }
        drawn = stack.enter_context(contextlib.closing(with_drawings(assessments, submissions)))
        for assessment, drawings in drawn:
            summary.add(assessment, language)
            is_open = summary.decisions[assessment.decision] <= _OPEN_CASES
            case = _case(templates, assessment, drawings, is_open)
            cases[assessment.decision].write(case.encode(errors="replace"))
        style = (_TEMPLATES / "page.css").read_text("utf-8")
        top = templates.get_template("top.html").render(
            summary=summary,
            decisions=_DECISIONS,
            style=style,
            style_hash=_base64(hashlib.sha256(style.encode()).digest()),
            today=datetime.date.today(),
        )
        file.write(top.encode(errors="replace"))
        for part in cases.values():
            part.seek(0)
            shutil.copyfileobj(part, file)
        file.write(b"</main></body></html>\n")


def _case(
    templates: jinja2.Environment, assessment: Assessment, drawings: Drawings, is_open: bool
) -> str:
    pictures: dict[tuple[str, int, int], list[AssessedDocument]] = {}
    for each in assessment.documents:
        pictures.setdefault((each.file, each.page, each.turns), []).append(each)
    return templates.get_template("case.html").render(
        case=assessment,
        pictures=[(drawings.get(key), documents) for key, documents in pictures.items()],
        show=functools.partial(_shown, assessment),
        is_open=is_open,
    )


def _shown(assessment: Assessment, text: str, field: str = "", kind: str = "") -> str:
    """All text from the user passes through here. A message may quote a secret field."""
    for document in () if is_secret(field, kind) else assessment.documents:
        for name, value in document.fields.items():
            if is_secret(name, document.kind) and value:
                text = text.replace(value, masked(value, name, document.kind))
    return masked(text, field, kind)


def _templates(language: Language) -> jinja2.Environment:
    words = tomllib.loads((_TEMPLATES / "words.toml").read_text("utf-8"))
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals["language"] = language
    templates.globals["words"] = {key: both[language == "zh"] for key, both in words.items()}
    templates.globals["title"] = lambda name, kind="": glossary.title(name, language, kind)
    templates.globals["term"] = lambda name: glossary.term(name, language)
    templates.filters |= {
        "base64": _base64,
        "risk": risk_figure,
        "gravest_first": _gravest_first,
    }
    return templates


def _gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda each: _SEVERITIES.index(each.severity))


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
