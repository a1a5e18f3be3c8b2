"""Results as tables for people. Every cell is plain text, never markup."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from kanhe._base.languages import Bilingual, Language, in_language
from kanhe._base.text import printable
from kanhe.assessment.wording import model_notes, risk_figure
from kanhe.documents.glossary import term

if TYPE_CHECKING:
    from kanhe.assessment.result import Assessment, Finding
    from kanhe.evaluation.breakdowns import Group
    from kanhe.evaluation.metrics import Ranking

_COLOURS = {
    "accept": "green",
    "resubmit": "yellow",
    "review": "red",
    "reject": "red",
    "high": "red",
}
_MEASURES = {
    "roc_auc": "ROC AUC",
    "pr_auc": "PR AUC",
    "recall_at_1pct_fpr": "Recall at 1% FPR",
    "recall_at_5pct_fpr": "At 5%",
}


def print_assessment(assessment: "Assessment", language: Language = "en") -> None:
    def words(english: str, chinese: str, *parts: object) -> str:
        return in_language(Bilingual(english, chinese).fill(*parts), language)

    def risk(value: float | None) -> str:
        return "" if value is None else words(", risk {}", "，风险分 {}", risk_figure(value))

    def finding(each: "Finding", indent: str) -> tuple[Text, str]:
        severity = Text(
            indent + term(each.severity, language), _COLOURS.get(each.severity, "yellow")
        )
        return severity, words("{} [{}]", "{}", each.message, each.code)

    title = Text(words("{}: ", "{}：", printable(assessment.submission)), "bold")
    title.append(term(assessment.decision, language), _COLOURS[assessment.decision])
    title.append(risk(assessment.risk))
    rows: list[tuple[str | Text, ...]] = []
    for document in assessment.documents:
        where = words("{}, page {}", "{}，第 {} 页", document.file, document.page)
        rows.append((Text(term(document.kind, language), "bold"), where + risk(document.risk)))
        rows += [
            (f"  {term(name, language, document.kind)}", term(value, language))
            for name, value in document.fields.items()
        ]
        rows += [finding(each, "  ") for each in document.findings]
    rows += [finding(each, "") for each in assessment.findings]
    for each in assessment.unchecked:
        reason = words("{}: {}", "{}：{}", term(each.check, language), each.reason)
        rows.append((words("not checked", "未检查"), reason))
    rows += [(words("note", "说明"), each) for each in model_notes(assessment, language)]
    if assessment.error:
        rows.append((Text(words("error", "错误"), "red"), assessment.error))
    _console().print(title)
    _print(("", ""), rows)


def print_rankings(rankings: Mapping[str, "Ranking"]) -> None:
    rows = [(name, *(_cell(each, m) for m in _MEASURES)) for name, each in rankings.items()]
    _print(("", *_MEASURES.values()), rows)


def print_groups(column: str, groups: Mapping[str, "Group"]) -> None:
    headings = [f"ROC AUC by {printable(column)}", "Count", "Forged", "Model", "Checks alone"]
    headings += ["Existing score"] * any(each.existing_score for each in groups.values())
    rows = [
        [name or "(empty)", str(each.count), str(each.forged)]
        + [_cell(one, "roc_auc") for one in (each.model, each.checks_alone, each.existing_score)]
        for name, each in groups.items()
    ]
    _print(headings, (row[: len(headings)] for row in rows))


def _cell(ranking: "Ranking | None", measure: str) -> str:
    if ranking is None:
        return ""
    low, high = ranking.intervals[measure]
    return f"{getattr(ranking, measure):.3f} ({low:.2f}-{high:.2f})"


def _print(headings: Sequence[str], rows: Iterable[Sequence[str | Text]]) -> None:
    columns = (
        Column(Text(each), overflow="fold", no_wrap=not place and any(headings))
        for place, each in enumerate(headings)
    )
    table = Table(*columns, box=box.SIMPLE_HEAD, show_header=any(headings), show_edge=False)
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else Text(printable(cell)) for cell in row))
    _console().print(table, "")


def _console() -> Console:
    return Console(width=shutil.get_terminal_size((120, 24)).columns)
