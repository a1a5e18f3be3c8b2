import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from kanhe._base.errors import KanheError
from kanhe._base.extras import require
from kanhe._base.files import read_file
from kanhe.cli import _options as options
from kanhe.cli._output import say
from kanhe.cli.assessing import block
from kanhe.cli.assessing._store import ACTOR, naming_outages, open_store

app = typer.Typer(no_args_is_help=True)
user, key, model = (typer.Typer(no_args_is_help=True) for _ in range(3))
app.add_typer(user, name="user", help="Accounts for the console.")
app.add_typer(key, name="key", help="Keys for the API.")
app.add_typer(model, name="model", help="The live model and its shadow.")
app.add_typer(block.app, name="block", help="Block lists of codes, ID numbers and documents.")

UserName = Annotated[str, typer.Argument(help="The name with which the user logs in.")]
KeyName = Annotated[str, typer.Argument(help="The name of the API key.")]


@app.callback()
def _where(
    context: typer.Context,
    database: options.Database = None,
    folder: options.ServiceFolder = None,
    keys: options.ServiceKeys = None,
) -> None:
    """Look after the service. It need not be stopped."""
    context.obj = (folder, database, keys)


def _password() -> str:
    """Never an argument, which other users could see."""
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    return sys.stdin.readline().rstrip("\r\n")


@user.command("add")
def add_user(
    context: typer.Context,
    name: UserName,
    role: Annotated[
        Literal["reviewer", "admin"], typer.Option(help="What the user may do in the console.")
    ] = "reviewer",
) -> None:
    """Make an account. The password is asked for, or read from standard input."""
    store = open_store(context, create=True)
    from kanhe.service.auth import accounts

    accounts.add_user(store, name, role, _password())


@user.command("password")
def set_password(context: typer.Context, name: UserName) -> None:
    """Set a new password, and end the account's sessions."""
    store = open_store(context)
    from kanhe.service.auth import accounts

    accounts.set_password(store, name, _password())


@user.command("remove")
def remove_user(context: typer.Context, name: UserName) -> None:
    """Remove an account. Its verdicts and its audit trail stay."""
    store = open_store(context)
    from kanhe.service.auth import accounts

    accounts.remove_user(store, name)


@user.command("list")
def list_users(context: typer.Context) -> None:
    """Show each account and its role."""
    store = open_store(context)
    from kanhe.service.storage.queries import accounts

    for row in accounts.every(store):
        print(row.name, row.role)


@key.command("create")
def create_key(
    context: typer.Context,
    name: KeyName,
    scope: Annotated[
        list[str] | None,
        typer.Option(
            help="assess, read, read_any, erase, block or metrics. May be repeated.  "
            "[default: assess]"
        ),
    ] = None,
) -> None:
    """Print a new key. It cannot be shown again."""
    store = open_store(context, create=True)
    from kanhe.service.auth import api_keys

    print(api_keys.create(store, name, scope or ["assess"]))


@key.command("revoke")
def revoke_key(context: typer.Context, name: KeyName) -> None:
    """End a key at once."""
    store = open_store(context)
    from kanhe.service.auth import api_keys

    api_keys.revoke(store, name)


@key.command("list")
def list_keys(context: typer.Context) -> None:
    """Show each key's name and scopes."""
    store = open_store(context)
    from kanhe.service.storage.queries import api_keys

    for row in api_keys.every(store):
        print(row.name, row.scopes)


@model.command("shadow")
def shadow(
    context: typer.Context,
    file: Annotated[str | None, typer.Argument(help="A model file, or `base`.")] = None,
) -> None:
    """Run a model beside the live one. With no file, stop doing so."""
    store = open_store(context)
    from kanhe.service import model_registry

    if file == "base":
        model_registry.shadow(store, "base", ACTOR)
    else:
        data = None if file is None else read_file(Path(file), "the model file")
        model_registry.shadow(store, data, ACTOR)


@model.command("promote")
def promote(context: typer.Context) -> None:
    """Make the shadow model live."""
    store = open_store(context)
    from kanhe.service import model_registry

    model_registry.promote(store, ACTOR)


@model.command("rollback")
def roll_back(context: typer.Context) -> None:
    """Go back to the model that was live before."""
    store = open_store(context)
    from kanhe.service import model_registry

    model_registry.roll_back(store, ACTOR)


@model.command("show")
def show_models(context: typer.Context) -> None:
    """Show the models, and how the shadow compares, as JSON."""
    store = open_store(context)
    import msgspec

    from kanhe.service import model_registry

    selection = model_registry.selection(store)
    compared = model_registry.compare(store, selection.shadow) if selection.shadow else None
    more = {"live_digest": model_registry.digest_of(selection.live) or None, "comparison": compared}
    print(msgspec.json.encode(msgspec.structs.asdict(selection) | more).decode())


@app.command()
def export(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(help="Where to write the files and their manifest.")],
) -> None:
    """Write the verdicts as a manifest to train on, with their files, unencrypted."""
    store = open_store(context)
    from kanhe.service.review.export import export_to_folder

    count = export_to_folder(store, folder, ACTOR)
    print(f"Wrote {folder / 'manifest.csv'} and {count} files.")
    say("They are not encrypted, and erasure does not reach them: delete them after training.")


@app.command()
def erase(
    context: typer.Context,
    merchant: Annotated[str, typer.Argument(help="The merchant, as it was submitted.")],
) -> None:
    """Remove all that is stored of a merchant."""
    store = open_store(context)
    from kanhe.service.storage.erasure import erase_merchant

    if not (count := erase_merchant(store, merchant, ACTOR)):
        raise KanheError("no case has that merchant")
    print(f"Erased {count} cases.")


@app.command()
def rotate(context: typer.Context) -> None:
    """Change the master key, and destroy the old one."""
    store = open_store(context)
    from kanhe.service.storage import rotation

    done = rotation.rotate(store, ACTOR)
    print(f"Rewrapped the keys of {done.rewrapped} cases. Make a new backup.")
    if done.unreadable:
        say(f"No key in the key file opens {done.unreadable} other cases. They were left alone.")


@app.command()
def backup(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(help="A new folder.")],
    keys_to: Annotated[
        Path | None, typer.Option(help="Where the keys' copy goes.  [default: in the backup]")
    ] = None,
) -> None:
    """Copy the database, files, models and keys as of one moment, while the service runs."""
    store = open_store(context)
    from kanhe.service.storage.backups import back_up

    made = back_up(store, folder, keys_to, ACTOR)
    print(f"Wrote {made.cases} cases and {made.files} files to {folder}.")
    if not keys_to:
        say("It holds the keys too, so whoever has it can read it. --keys-to keeps them apart.")
    if made.incomplete:
        raise KanheError(
            f"the store lacks files of {len(made.incomplete)} cases, and so does the backup; "
            f"{folder}/backup.json lists them. Check that --folder is the service's own"
        )


@app.command()
def restore(
    context: typer.Context,
    source: Annotated[Path, typer.Argument(metavar="BACKUP", help="A folder from `backup`.")],
    keys_from: Annotated[
        Path | None, typer.Option(help="The file from --keys-to.  [default: in the backup]")
    ] = None,
) -> None:
    """Fill an empty database, SQLite or PostgreSQL, from a backup. Start the service afterwards."""
    require("service")
    from kanhe.service.storage import backups
    from kanhe.service.storage.store import default_folder

    folder, database, keys = context.obj
    with naming_outages():
        done = backups.restore(
            source,
            keys_from,
            folder=folder or default_folder(),
            database=database,
            keys=keys,
            actor=ACTOR,
        )
    open_store(context)
    print(f"Restored {done.cases} cases, as of {done.taken:%Y-%m-%d %H:%M:%S} UTC.")
    say("Repeat any erasure, and any removal of a key or an account, that came after that.")


@app.command()
def webhook_secret(context: typer.Context) -> None:
    """Print the secret that signs webhooks."""
    store = open_store(context)
    from kanhe.service.queue import webhooks

    print(webhooks.secret(store))


@app.command()
def trail(context: typer.Context) -> None:
    """Print the audit trail, a JSON line for each entry."""
    store = open_store(context)
    import msgspec

    from kanhe.service.storage.queries import audit_trail

    for entry in audit_trail.every(store):
        print(msgspec.json.encode(entry._asdict()).decode())
