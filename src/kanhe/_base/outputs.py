"""Where a command's result goes. No result ever destroys a model or its receipts."""

import contextlib
import glob
import hashlib
import logging
import os
from pathlib import Path

from kanhe._base.errors import KanheError, UsageError
from kanhe._base.files import reason_of, write_file

_log = logging.getLogger(__name__)
_MODEL_HEADER = b'{"__metadata__":{"kanhe"'
_BESIDE_A_MODEL = (".receipts.json", ".job.toml", ".report.html", ".party-*.html")


def same_file(one: Path | str, other: Path | str) -> bool:
    """Whether they are one file now, or would be once it is written."""
    with contextlib.suppress(OSError):
        return Path(one).samefile(other)
    return os.path.realpath(one) == os.path.realpath(other)


def prepare_output(path: Path, *, for_model: bool = False) -> None:
    """Fail before long work, not after it, if its result has nowhere to go."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise KanheError(f"cannot write {path}: {reason_of(error)}") from None
    if path.is_dir():
        raise KanheError(f"cannot write {path}: it is a folder; give a file name")
    if not os.access(path.parent, os.W_OK):
        raise KanheError(f"cannot write {path}: permission denied")
    if not path.is_file():
        return
    if path.name.endswith(".receipts.json"):
        raise UsageError(f"writing {path} would overwrite a model's receipts; choose another name")
    with path.open("rb") as file:
        if not for_model and file.read(64)[8:].startswith(_MODEL_HEADER):
            raise UsageError(f"writing {path} would overwrite the model there; choose another name")


def write_model(path: Path, model: bytes, beside: dict[Path, bytes] | None = None) -> None:
    """Write `model`, and the public files `beside` it. An earlier model there is kept."""
    if path.is_file() and (earlier := path.read_bytes()) != model:
        _keep(path, earlier)
    for other, data in (beside or {}).items():
        write_file(other, data, private=False)
    write_file(path, model)


def _keep(path: Path, model: bytes) -> None:
    """Under a name from its digest. After a crash at any step, doing this again loses nothing."""
    kept = path.with_stem(f"{path.stem}.{hashlib.sha256(model).hexdigest()[:12]}")
    write_file(kept, model)
    for ending in _BESIDE_A_MODEL:
        for other in list(path.parent.glob(glob.escape(path.name) + ending)):
            moved = kept.with_name(kept.name + other.name.removeprefix(path.name))
            if moved.exists():
                other.unlink()
            else:
                other.rename(moved)
    _log.warning("the earlier model at %s is kept as %s", path, kept)
