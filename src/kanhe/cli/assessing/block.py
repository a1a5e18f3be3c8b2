import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from kanhe._base.errors import InputError, KanheError, UsageError
from kanhe.cli._output import say
from kanhe.cli.assessing._store import ACTOR, open_store

if TYPE_CHECKING:
    from kanhe.assessment.reuse import Fingerprint

app = typer.Typer(no_args_is_help=True)

Values = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[VALUE]...",
        help="With none, each line of standard input is one. That keeps it out of the history.",
    ),
]
_ID_HEADINGS = ("身份证号", "身份证号码", "公民身份号码", "身份号码", "证件号码")


@app.command()
def add(
    context: typer.Context,
    kind: Annotated[
        Literal["code", "id_number", "file", "case"],
        typer.Argument(help="Credit codes, ID numbers, or the documents in files or in cases."),
    ],
    values: Values = None,
) -> None:
    """Add to a block list."""
    store, given = open_store(context), _placed(values)
    from kanhe.service import block_lists
    from kanhe.service.storage.queries import blocks

    if kind == "case":
        entries = block_lists.documents_of_cases(store, [each for _, each in given])
    elif kind == "file":
        entries = [blocks.for_document(store, each) for each in _read([each for _, each in given])]
    else:
        entries = block_lists.numbers(store, kind, given)
    if count := sum(not each.document.has_text for each in entries if each.document):
        say(
            f"No number or name was read on {count} of the documents, so they are recognised only "
            "in exactly the same file."
        )
    _report(block_lists.add(store, entries, ACTOR), len(entries))


@app.command("import")
def import_table(
    context: typer.Context,
    kind: Annotated[Literal["code", "id_number"], typer.Argument(help="The list to add to.")],
    table: Annotated[
        Path, typer.Argument(help="CSV or xlsx, with a column `credit_code` or `id_number`.")
    ],
) -> None:
    """Add every number in a table's column. If one is not valid, none is added."""
    store = open_store(context)
    from kanhe.service import block_lists

    if not (entries := block_lists.numbers(store, kind, _column(table, kind))):
        raise InputError(f"the table {table} has no numbers below its header")
    _report(block_lists.add(store, entries, ACTOR), len(entries))


@app.command()
def remove(
    context: typer.Context,
    kind: Annotated[
        Literal["code", "id_number", "file", "case", "entry"],
        typer.Argument(help="As for `add`, or the `id` of an entry from `list`."),
    ],
    values: Values = None,
) -> None:
    """Remove from a block list, whoever added it."""
    store, given = open_store(context), _placed(values)
    from kanhe.service import block_lists

    plain = [each for _, each in given]
    if kind == "case":
        count = block_lists.remove_cases(store, plain, ACTOR)
    elif kind == "file":
        count = block_lists.remove_documents(store, _read(plain), ACTOR)
    elif kind == "entry":
        if not all(each.isdecimal() and len(each) < 10 for each in plain):
            raise UsageError("give the `id` that `kanhe admin block list` shows")
        count = block_lists.remove_ids(store, list(map(int, plain)), ACTOR)
    else:
        count = block_lists.remove_numbers(store, block_lists.numbers(store, kind, given), ACTOR)
    if not count:
        raise KanheError("none of that is on the block lists")
    print(f"Removed {count} entries.")


@app.command("list")
def list_entries(context: typer.Context) -> None:
    """Print a JSON line for each entry. Numbers are stored as hashes, so they cannot be shown."""
    store, last = open_store(context), 0
    import msgspec

    from kanhe.service import block_lists

    while entries := block_lists.page(store, last, 1000):
        for entry in entries:
            print(msgspec.json.encode(entry).decode())
        last = entries[-1].id


def _report(added: int, given: int) -> None:
    print(f"Added {added} entries.{f' {given - added} were there already.' * (given > added)}")


def _placed(values: list[str] | None) -> list[tuple[str, str]]:
    """Each value with its place, for errors."""
    if not values and sys.stdin.isatty():
        say("Type one on each line, and then press Ctrl-D.")
    try:
        lines = values or sys.stdin.buffer.read().decode("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise InputError("standard input is not UTF-8; for a table, use `block import`") from None
    word = "value" if values else "line"
    given = [(f"{word} {n}", each.strip()) for n, each in enumerate(lines, 1) if each.strip()]
    if not given:
        raise UsageError("give the values as arguments, or on standard input")
    return given


def _column(table: Path, kind: str) -> Iterator[tuple[str, str]]:
    from kanhe.documents.manifest import cells
    from kanhe.documents.manifest.table import iter_table
    from kanhe.registry.table import HEADINGS

    heading = "credit_code" if kind == "code" else "id_number"
    aliases = HEADINGS | dict.fromkeys(_ID_HEADINGS, "id_number")
    for row in iter_table(table, "the table", [heading], aliases, None):
        if not cells.is_blank(cell := row.cells.get(heading, "")):
            yield f"row {row.number} of {table}", cell


def _read(files: list[str]) -> list["Fingerprint"]:
    from kanhe.assessment.pipeline import ScoringPipeline
    from kanhe.assessment.reuse import Fingerprint
    from kanhe.documents.submission import Submission

    documents = list[Fingerprint]()
    with ScoringPipeline(cache=False) as pipeline:
        for scored in pipeline.score_all(map(Submission.of_files, files), []):
            if error := scored.extracted.failures.error:
                raise InputError(f"nothing was changed, because {error}")
            documents += map(Fingerprint.of, scored.extracted.documents)
    return documents
