"""Assessing the pictures of `benchmarks.forger`, and the figures that come of it."""

import json
import subprocess
import sys
from typing import NamedTuple

import kanhe
from benchmarks.realdata import TODAY
from kanhe.assessment.rules import EDIT_CODES
from kanhe.documents.submission import Submission
from kanhe.evaluation.breakdowns import ScoredRow, compare
from kanhe.evaluation.scoring import check_score


class Assessed(NamedTuple):
    submission: Submission
    result: kanhe.Assessment

    def column(self, name):
        return self.submission.columns.get(name, "")


def show(name, figures):
    print(json.dumps({name: figures}), flush=True)


def forged(folder, split):
    """The folder of a split's pictures. They are made if they are absent."""
    if not (folder / split / "manifest.csv").exists():
        options = ["--split", split, "--repeats", "2" if split == "test" else "1"]
        command = [sys.executable, "-m", "benchmarks.forger", folder / split, *options]
        subprocess.run(command, check=True)
    return folder / split


def spread(items, limit):
    """At most `limit` items, from all over the list."""
    return items[:: -(-len(items) // limit)] if limit and items else items


def assessed(assessor, folder, limit=None, source=None):
    """The pictures of `folder`'s manifest. `limit` counts licences, each with all its copies."""
    rows = kanhe.read_manifest(folder / "manifest.csv")
    rows = [each for each in rows if source in (None, each.columns["source"])]
    merchants = spread(sorted({each.merchant for each in rows}), limit)
    rows = [each for each in rows if each.merchant in merchants]
    return list(map(Assessed, rows, assessor.assess_all(rows, as_of=TODAY, reuse=False)))


def has_edit_finding(result):
    return any(each.code in EDIT_CODES for each in result.all_findings)


def ranking(pictures):
    """How well `risk` ranks the edited pictures above the genuine ones."""
    group = compare(
        [
            ScoredRow(
                row.label, row.merchant, result.risk or 0, check_score(result.all_findings), None
            )
            for row, result in pictures
        ]
    )
    counts = {"edited": group.forged, "genuine": group.count - group.forged}
    if not group.model:
        return counts
    return counts | {
        "roc_auc": group.model.roc_auc,
        "interval": group.model.intervals["roc_auc"],
        "recall_at_5pct": group.model.recall_at_5pct_fpr,
        "checks_alone": group.checks_alone.roc_auc,
        "edit_findings": sum(has_edit_finding(result) for row, result in pictures if row.label),
    }


def rankings(pictures):
    """Overall, by each column, and by edit and field within a set. The keys name the group."""
    genuine = [each for each in pictures if not each.submission.label]
    edited = [each for each in pictures if each.submission.label]
    figures = {"all": ranking(pictures)}
    for column in ("source", "saving"):  # Genuine pictures have these too.
        for name, group in _grouped(pictures, [column]):
            figures[name] = ranking(group)
    for columns in (["set"], ["edit"], ["field"], ["care"], ["set", "edit"], ["set", "field"]):
        for name, group in _grouped(edited, columns):
            # Addresses are edited only in uploads, so licences would be no fair comparison.
            sources = {each.column("source") for each in group}
            figures[name] = ranking(group + [e for e in genuine if e.column("source") in sources])
    return figures


def _grouped(pictures, columns):
    groups = {}
    for each in pictures:
        name = ", ".join(f"{column}={each.column(column)}" for column in columns)
        groups.setdefault(name, []).append(each)
    return sorted(groups.items())


def false_alarms(pictures):
    """By source, how many genuine pictures get an edit finding. Originals are counted apart."""
    groups = {}
    for row, result in pictures:
        if not row.label:
            state = "originals" if row.columns["saving"] == "original" else "saved again"
            groups.setdefault(f"genuine {row.columns['source']}, {state}", []).append(result)
    return {
        name: {
            "genuine": len(results),
            "edit_findings": (count := sum(map(has_edit_finding, results))),
            "share": round(count / len(results), 4),
            "review": sum(each.decision == "review" for each in results),
        }
        for name, results in sorted(groups.items())
    }
