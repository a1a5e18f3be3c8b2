"""Where kanhe keeps caches and state."""

import os
from pathlib import Path

from kanhe._base.errors import KanheError


def home() -> Path:
    return Path(os.environ.get("KANHE_HOME") or Path.home() / ".kanhe")


def private_directory(path: Path) -> Path:
    """Create `path`, and any missing parent, for the owner alone."""
    try:
        if not path.parent.exists():
            private_directory(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise KanheError(f"cannot create the folder {path}: {error.strerror}") from None
    return path
