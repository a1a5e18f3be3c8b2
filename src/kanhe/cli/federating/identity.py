from pathlib import Path
from typing import Annotated

import typer

from kanhe._base.errors import UsageError
from kanhe._base.outputs import prepare_output, same_file
from kanhe.cli import _options as options


def command(
    name: Annotated[str, typer.Argument(help="How the other members will know you.")],
    out: Annotated[Path | None, typer.Option(help="The public half.  [default: NAME.pub]")] = None,
    key: options.Key = None,
) -> None:
    """Make your keys, once. Send the public half to the job's organiser."""
    from kanhe.federation.job.identity import Identity, default_identity_path, short_fingerprint

    key, identity = key or default_identity_path(), Identity.generate(name)
    out = out or Path(f"{name}.pub")
    if same_file(out, key):
        raise UsageError("--out would overwrite the private key")
    prepare_output(out)
    if key.exists() and (stored := Identity.load(key)).name == name:
        identity = stored
    else:
        identity.save(key)
    identity.save_public(out)
    print(f"Private key: {key} (it never leaves this machine)")
    print(f"Public half: {out} (send this to the organiser)")
    print(f"Fingerprint: {short_fingerprint(identity.keys.public)}")
