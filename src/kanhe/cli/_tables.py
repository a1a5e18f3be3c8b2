"""Results as tables for people. Every cell is plain text, never markup."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from kanhe._base.text import printable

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


def print_assessment(assessment: "Assessment") -> None:
    title = Text(f"{printable(assessment.submission)}: ", "bold")
    title.append(assessment.decision, _COLOURS[assessment.decision])
    title.append(_risk(assessment.risk))
    rows: list[tuple[str | Text, ...]] = []
    for document in assessment.documents:
        where = f"{document.file}, page {document.page}"
        rows.append((Text(document.kind, "bold"), where + _risk(document.risk)))
        rows += [(f"  {name}", value) for name, value in document.fields.items()]
        rows += [_finding(each, "  ") for each in document.findings]
    rows += [_finding(each, "") for each in assessment.findings]
    rows += [("not checked", f"{each.check}: {each.reason}") for each in assessment.unchecked]
    if assessment.model and not assessment.model.decides:
        rows.append(
            ("note", "the model was trained on synthetic data, so its risk decides nothing")
        )
    if assessment.model and assessment.model.protection == "simulated":
        rows.append(("note", "the model was trained with a simulated enclave"))
    if assessment.error:
        rows.append((Text("error", "red"), assessment.error))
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


def _finding(finding: "Finding", indent: str) -> tuple[Text, str]:
    severity = Text(indent + finding.severity, _COLOURS.get(finding.severity, "yellow"))
    return severity, f"{finding.message} [{finding.code}]"


def _risk(risk: float | None) -> str:
    return "" if risk is None else f", risk {risk:.2f}" if risk >= 0.1 else f", risk {risk:.4f}"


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
