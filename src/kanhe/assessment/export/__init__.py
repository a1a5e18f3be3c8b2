"""Assessments as a file: JSON lines, a table, or a page with the pictures."""

from collections.abc import Iterable
from pathlib import Path

from kanhe._base.errors import UsageError
from kanhe._base.files import atomic_file
from kanhe._base.languages import language_named
from kanhe._base.outputs import prepare_output
from kanhe.assessment.export.tables import Cell, table_rows, write_csv, write_xlsx
from kanhe.assessment.result import Assessment
from kanhe.documents.submission import Submission

__all__ = ["Cell", "export", "write_csv"]


def export(
    assessments: Iterable[Assessment],
    path: Path | str,
    *,
    submissions: Iterable[Submission] | None = None,
    language: str = "en",
) -> None:
    """Write assessments to a file. The file appears only when it is complete.

    Args:
        assessments: The results to write.
        path: Its extension chooses the format. `.csv` and `.xlsx` give a row for each document.
            `.jsonl` and `.json` give one line of JSON for each submission. `.html` gives one page
            with each picture, its boxes and its findings, and with ID numbers hidden.
        submissions: For a page, the submissions that were assessed, which say where the files
            are. Without them, each document's `file` is taken as a path.
        language: "en", "zh" or a form such as "zh-CN", for a page's own words. With Chinese, a
            table gains columns. Findings stay in the language in which they were assessed.

    Example:
        kanhe.export([kanhe.assess("licence.jpg")], "results.html")
    """
    path = Path(path)
    if (ending := path.suffix.lower()) not in (".csv", ".xlsx", ".jsonl", ".json", ".html"):
        raise UsageError(f"{path} must end in .csv, .xlsx, .jsonl or .html")
    language = language_named(language)
    prepare_output(path)
    with atomic_file(path) as file:
        if ending.startswith(".json"):
            file.writelines(f"{each.to_json()}\n".encode() for each in assessments)
        elif ending == ".html":
            from kanhe.assessment.export.page import write_page  # Only a page needs Jinja.

            write_page(assessments, submissions, language, file, path.parent)
        else:
            (write_csv if ending == ".csv" else write_xlsx)(table_rows(assessments, language), file)
