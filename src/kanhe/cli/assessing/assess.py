import datetime
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from kanhe._base.errors import UsageError
from kanhe._base.extras import require
from kanhe._base.outputs import same_file
from kanhe._base.progress import Progress, silent
from kanhe.cli import _options as options
from kanhe.cli._output import say, showing_progress

if TYPE_CHECKING:
    from kanhe.assessment.result import Assessment


def command(
    files: Annotated[
        list[str] | None, typer.Argument(metavar="[FILE]...", help="One merchant's submission.")
    ] = None,
    manifest: Annotated[Path | None, typer.Option(help="Many submissions, as CSV or xlsx.")] = None,
    model: Annotated[Path | None, typer.Option(help="Without one, only the checks run.")] = None,
    policy: options.PolicyFile = None,
    as_json: options.Json = False,
    out: Annotated[Path | None, typer.Option(help="Write a .csv, .xlsx or .jsonl file.")] = None,
    as_of: Annotated[
        datetime.datetime | None,
        typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="Judge expiry as of this day."),
    ] = None,
    lang: Annotated[Literal["en", "zh"], typer.Option(help="The findings' language.")] = "en",
    trust_synthetic: options.TrustSynthetic = False,
    workers: options.Workers = None,
    cache: Annotated[bool, typer.Option(help="Keep what was read, for the next run.")] = True,
    scheduler: options.Scheduler = None,
) -> None:
    """Read and check merchants' documents, and give each submission a decision."""
    if bool(files) == bool(manifest):
        raise UsageError("give either the files of one submission, or --manifest")
    if out and manifest and same_file(out, manifest):
        raise UsageError("--out would overwrite the manifest")
    require("model" if model else "documents")
    from kanhe.assessment.assessor import Assessor
    from kanhe.assessment.export import export
    from kanhe.documents.manifest import read_manifest
    from kanhe.documents.submission import Submission

    submissions = read_manifest(manifest) if manifest else [Submission.of_files(files or [])]
    rules = options.policy_of(policy, trust_synthetic)
    errors: list[str] = []
    with (
        Assessor(
            model, policy=rules, language=lang, workers=workers, cache=cache, scheduler=scheduler
        ) as assessor,
        showing_progress(bars=bool(manifest and (out or not sys.stdout.isatty()))) as progress,
    ):
        results = assessor.assess_all(submissions, as_of=as_of.date() if as_of else None)
        results = _watched(results, len(submissions), progress if manifest else silent, errors)
        if out:
            export(_printed(results, as_json) if as_json else results, out)
        else:
            for _ in _printed(results, as_json):
                pass
    if errors:
        raise typer.Exit(1)


def _watched(
    results: Iterable["Assessment"], total: int, progress: Progress, errors: list[str]
) -> Iterator["Assessment"]:
    for done, result in enumerate(results, 1):
        if result.error:
            errors.append(result.submission)
            say(
                f"error: {result.submission}: {result.error}"
                if total > 1
                else f"error: {result.error}"
            )
        yield result
        progress("Assessing", done, total)


def _printed(results: Iterable["Assessment"], as_json: bool) -> Iterator["Assessment"]:
    for result in results:
        if as_json:
            print(result.to_json(), flush=True)
        elif result.documents:
            from kanhe.cli._tables import print_assessment

            print_assessment(result)
        yield result
