import datetime
import functools
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kanhe._base.errors import UsageError
from kanhe._base.languages import Language, language_named
from kanhe._base.outputs import same_file
from kanhe._base.progress import Progress, silent
from kanhe.cli import _options as options
from kanhe.cli._output import say, showing_progress
from kanhe.cli.assessing._store import open_store

if TYPE_CHECKING:
    from kanhe.assessment.result import Assessment


def command(
    context: typer.Context,
    files: Annotated[
        list[str] | None, typer.Argument(metavar="[FILE]...", help="One merchant's submission.")
    ] = None,
    manifest: Annotated[Path | None, typer.Option(help="Many submissions, as CSV or xlsx.")] = None,
    model: options.AnyModel = None,
    policy: options.PolicyFile = None,
    registry: options.Registry = None,
    reuse: Annotated[
        bool, typer.Option(help="Find reuse among the merchants of a manifest.")
    ] = True,
    block_lists: Annotated[
        bool, typer.Option("--block-lists", help="Use the lists in the service's store.")
    ] = False,
    as_json: options.Json = False,
    out: Annotated[
        Path | None, typer.Option(help="Write a .csv, .xlsx, .jsonl or .html file.")
    ] = None,
    as_of: Annotated[
        datetime.datetime | None,
        typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="Judge expiry as of this day."),
    ] = None,
    lang: Annotated[
        str,
        typer.Option(metavar="en|zh", help="The messages' language. Forms like zh-CN work too."),
    ] = "en",
    scope: options.Scope = True,
    text: options.Text = False,
    trust_synthetic: options.TrustSynthetic = False,
    workers: options.Workers = None,
    cache: Annotated[bool, typer.Option(help="Keep what was read, for the next run.")] = True,
    scheduler: options.Scheduler = None,
    database: options.Database = None,
    folder: options.ServiceFolder = None,
    keys: options.ServiceKeys = None,
) -> None:
    """Read and check merchants' documents, and give each submission a decision."""
    if bool(files) == bool(manifest):
        raise UsageError("give either the files of one submission, or --manifest")
    if out and manifest and same_file(out, manifest):
        raise UsageError("--out would overwrite the manifest")
    if out and registry and same_file(out, registry):
        raise UsageError("--out would overwrite the registry")
    language = language_named(lang)
    model = options.model_named(model)
    from kanhe.assessment.assessor import Assessor
    from kanhe.assessment.export import export
    from kanhe.documents.manifest import read_manifest
    from kanhe.documents.submission import Submission

    submissions = read_manifest(manifest) if manifest else [Submission.of_files(files or [])]
    rules = options.policy_of(policy, trust_synthetic)
    errors, blocked = list[str](), None
    if block_lists:
        context.obj = (folder, database, keys)
        store = open_store(context)
        from kanhe.service.block_lists import check

        blocked = functools.partial(check, store)
    with (
        Assessor(
            model,
            policy=rules,
            registry=registry,
            block_lists=blocked,
            language=language,
            scope=scope,
            text=text,
            workers=workers,
            cache=cache,
            scheduler=scheduler,
        ) as assessor,
        showing_progress(bars=bool(manifest and (out or not sys.stdout.isatty()))) as progress,
    ):
        results = assessor.assess_all(
            submissions, as_of=as_of.date() if as_of else None, reuse=reuse
        )
        results = _watched(
            results, len(submissions), progress if manifest else silent, errors, language
        )
        if out:
            results = _printed(results, as_json, language) if as_json else results
            export(results, out, submissions=submissions, language=language)
        else:
            for _ in _printed(results, as_json, language):
                pass
    if errors:
        raise typer.Exit(1)


def _watched(
    results: Iterable["Assessment"],
    total: int,
    progress: Progress,
    errors: list[str],
    language: Language,
) -> Iterator["Assessment"]:
    for done, result in enumerate(results, 1):
        if result.error:
            errors.append(result.submission)
            parts = [
                "错误" if language == "zh" else "error",
                *[result.submission] * (total > 1),
                result.error,
            ]
            say(("：" if language == "zh" else ": ").join(parts))
        yield result
        progress("Assessing", done, total)


def _printed(
    results: Iterable["Assessment"], as_json: bool, language: Language
) -> Iterator["Assessment"]:
    for result in results:
        if as_json:
            print(result.to_json(), flush=True)
        elif result.documents:
            from kanhe.cli._tables import print_assessment

            print_assessment(result, language)
        yield result
