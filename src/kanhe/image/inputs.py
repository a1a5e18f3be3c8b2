"""The image's inputs, each pinned by its SHA-256: Debian packages and Python wheels."""

import hashlib
import importlib.metadata
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec

from kanhe._base.errors import InputError, KanheError
from kanhe._base.files import read_file
from kanhe._base.formats import load_stored

DEFAULT_LOCK = Path(__file__).with_name("inputs.lock.json")

_KERNEL = "linux-image-6.12-cloud-amd64"  # Has the drivers for TDX and SEV-SNP guests.
_PACKAGES = (
    *("libc6", "libgcc-s1", "libstdc++6", "zlib1g", "libexpat1", "libffi8"),
    *("python3.11-minimal", "libpython3.11-minimal", "libpython3.11-stdlib"),
)
WHEELS = ("blake3", "cbor2", "cffi", "cryptography", "msgspec", "numpy", "typing_extensions")
_PIP_TARGET = (
    *("--no-deps", "--only-binary=:all:", "--python-version=3.11"),
    *(f"--platform=manylinux_2_{minor}_x86_64" for minor in (17, 27, 28)),
    "--platform=manylinux2014_x86_64",
)


class Input(msgspec.Struct, frozen=True):
    name: str
    version: str
    file: str
    sha256: str


class Lock(msgspec.Struct, frozen=True):
    format: Literal[1]
    inputs: tuple[Input, ...]


def load_lock(path: Path) -> Lock:
    return load_stored(path, Lock, "the lock file")


def read_inputs(lock: Lock, folder: Path, *, fetch: bool) -> dict[Input, bytes]:
    """`fetch` gets what `folder` lacks through this machine's own apt and pip."""
    missing = [each for each in lock.inputs if not (folder / each.file).exists()]
    if missing and not fetch:
        raise InputError(f"{folder} lacks {missing[0].file}; add --fetch to download the inputs")
    _download([(each.name, each.version) for each in missing], folder)
    contents = {each: read_file(folder / each.file, "the input") for each in lock.inputs}
    for each, data in contents.items():
        if hashlib.sha256(data).hexdigest() != each.sha256:
            raise InputError(f"{folder / each.file} is not the file that the lock pins")
    return contents


def pin_current(folder: Path) -> Lock:
    """Pin the packages that apt offers today, and the wheels of the versions installed here."""
    kernel = _run(["apt-cache", "depends", _KERNEL], folder).split("Depends:")[1].split()[0]
    wanted = [(name, _candidate(name)) for name in (kernel, *_PACKAGES)]
    wanted += [(name, importlib.metadata.version(name)) for name in WHEELS]
    _download(wanted, folder)
    inputs = []
    for name, version in wanted:
        pattern = (
            f"{name}-{version}-*.whl"
            if name in WHEELS
            else f"{name}_{version.replace(':', '%3a')}_*.deb"
        )
        path = max(folder.glob(pattern))
        inputs.append(
            Input(name, version, path.name, hashlib.sha256(path.read_bytes()).hexdigest())
        )
    return Lock(1, tuple(inputs))


def _candidate(package: str) -> str:
    return _run(["apt-cache", "policy", package], Path()).split("Candidate:")[1].split()[0]


def _download(wanted: Sequence[tuple[str, str]], folder: Path) -> None:
    if packages := [f"{name}={version}" for name, version in wanted if name not in WHEELS]:
        _run(["apt-get", "download", *packages], folder)
    if wheels := [f"{name}=={version}" for name, version in wanted if name in WHEELS]:
        _run([sys.executable, "-m", "pip", "download", *_PIP_TARGET, *wheels], folder)


def _run(command: Sequence[str], folder: Path) -> str:
    folder.mkdir(parents=True, exist_ok=True)
    done = subprocess.run(
        command, cwd=folder, capture_output=True, text=True, env=os.environ | {"LC_ALL": "C"}
    )
    if done.returncode:
        raise KanheError(f"`{' '.join(command[:4])}` failed: {done.stderr.strip()[-400:]}")
    return done.stdout
