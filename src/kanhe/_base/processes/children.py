"""Child processes that never outlive their parent."""

import importlib
import json
import logging
import os
import runpy
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from kanhe._base.errors import KanheError, UsageError
from kanhe._base.processes.confinement import confine, without_secrets
from kanhe._base.processes.memory import keep_freed_memory

# One thread each: kanhe runs a process per core, and results must not depend on the core count.
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)
_PATHS = "KANHE_CHILD_PATHS"


def start_child(
    entry: str,
    *arguments: str,
    pass_fds: Sequence[int] = (),
    confined: bool = False,
    paths: Mapping[Path, Path] | None = None,
) -> subprocess.Popen[bytes]:
    """Run the function `entry` ("module:name") in a new interpreter, with piped standard output.

    The child has its own session, so Ctrl-C reaches only the parent, which then ends it.
    If it is `confined`, `entry` also gets, as further arguments, what the system could not confine.
    It can also import each module or package in `paths`, from the folder that it maps to.
    """
    mode = "confined" if confined else "free"
    environment = (without_secrets(os.environ) if confined else dict(os.environ)) | _ONE_THREAD
    if paths:  # Not on PYTHONPATH, which would let it read all the other code in those folders.
        environment[_PATHS] = json.dumps([list(map(str, each)) for each in paths.items()])
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, str(os.getpid()), mode, entry, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        env=environment,
        start_new_session=True,
        pass_fds=pass_fds,
    )


def end_child(child: subprocess.Popen[bytes]) -> None:
    child.kill()
    child.wait()
    if child.stdout:
        child.stdout.close()


def name_of(function: Callable[..., object]) -> str:
    """A name by which a child can `resolve` the function, even one in the user's own script."""
    module = sys.modules[function.__module__]
    if getattr(module, function.__name__, None) is not function or not hasattr(module, "__file__"):
        raise UsageError(f"{function.__name__} must be defined at the top level of a Python file")
    importable = module.__package__ and module.__name__ != "__main__"
    return f"{module.__name__ if importable else module.__file__}:{function.__name__}"


def resolve(entry: str) -> Any:
    where, _, name = entry.rpartition(":")
    if not where.endswith(".py"):
        return getattr(importlib.import_module(where), name)
    sys.path.insert(0, str(Path(where).parent))
    return runpy.run_path(where)[name]


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _follow_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os.kill(os.getpid(), signal.SIGKILL)


def _main(parent: str, mode: str, entry: str, *arguments: str) -> None:
    paths = {Path(code): Path(folder) for code, folder in json.loads(os.environ.pop(_PATHS, "[]"))}
    if mode == "confined":
        arguments += tuple(confine(paths))
    sys.path.extend(map(str, paths.values()))
    threading.Thread(target=_follow_parent, args=(int(parent),), daemon=True).start()
    logging.getLogger("kanhe").addHandler(logging.NullHandler())  # The parent does the talking.
    keep_freed_memory()
    try:
        resolve(entry)(*arguments)
    except KanheError as error:
        print(error, flush=True)
        sys.exit(1)


if __name__ == "__main__":
    _main(*sys.argv[1:])
