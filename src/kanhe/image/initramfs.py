"""The enclave's file system: Python, a few libraries and the trusted code, as one cpio archive."""

import io
import lzma
import re
import stat
import subprocess
import tarfile
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath

Entry = tuple[int, bytes]
"""A mode, and the content or a link's target."""

SITE = "usr/local/lib/python3.11/dist-packages"
FILE, PROGRAM, LINK, FOLDER = (
    stat.S_IFREG | 0o444,
    stat.S_IFREG | 0o555,
    stat.S_IFLNK | 0o777,
    stat.S_IFDIR | 0o555,
)

# Python starts before /dev is mounted. Until the kernel's generator is ready, it needs urandom.
_DEVICES = {"dev/null": (1, 3), "dev/urandom": (1, 9), "dev/console": (5, 1)}
_INIT = b"#!/usr/bin/python3.11 -IB\nfrom kanhe.enclave.guest import main\n\nmain()\n"
_UNUSED = re.compile(
    r"^(etc|usr/share)/|/(gconv|tests?|pydoc_data|unittest|venv|f2py|distutils|include)/"
    r"|\.(pyi|pxd|a|h)$|\.dist-info/(?!.*(LICEN|licen))|/sitecustomize\.py$"
)


def package_files(deb: bytes) -> Iterator[tuple[str, Entry]]:
    unpacked = subprocess.run(
        ["dpkg-deb", "--fsys-tarfile", "-"], input=deb, capture_output=True, check=True
    )
    with tarfile.open(fileobj=io.BytesIO(unpacked.stdout)) as archive:
        for member in archive:
            path = member.name.removeprefix("./")
            if member.issym():
                yield path, (LINK, member.linkname.encode())
            elif content := archive.extractfile(member):
                yield path, (PROGRAM if member.mode & 0o100 else FILE, content.read())


def wheel_files(wheel: bytes) -> Iterator[tuple[str, Entry]]:
    with zipfile.ZipFile(io.BytesIO(wheel)) as archive:
        for member in archive.infolist():
            if not member.is_dir():
                yield f"{SITE}/{member.filename}", (FILE, archive.read(member))


def kernel_and_modules(deb: bytes, names: Sequence[str]) -> tuple[bytes, list[bytes]]:
    files = {PurePosixPath(path).name: data for path, (_, data) in package_files(deb)}
    kernel = next(data for name, data in files.items() if name.startswith("vmlinuz-"))
    return kernel, [lzma.decompress(files[f"{name}.ko.xz"]) for name in names]


def file_system(
    libraries: Mapping[str, Entry], sources: Mapping[str, str], modules: Sequence[bytes]
) -> dict[str, Entry]:
    files = {path: entry for path, entry in libraries.items() if not _UNUSED.search(path)}
    files |= {f"{SITE}/kanhe/{path}": (FILE, text.encode()) for path, text in sources.items()}
    files |= {f"modules/{index:02}.ko": (FILE, code) for index, code in enumerate(modules)}
    files |= dict.fromkeys(("dev", "proc", "sys", "modules"), (FOLDER, b""))
    files |= dict.fromkeys(_DEVICES, (stat.S_IFCHR | 0o600, b""))
    return files | {"init": (PROGRAM, _INIT)}


def archive_of(files: Mapping[str, Entry]) -> bytes:
    """In the kernel's "newc" format: sorted, with no times or owners, and not compressed, since
    compressors differ between machines."""
    folders = {
        str(parent): (FOLDER, b"") for path in files for parent in PurePosixPath(path).parents[:-1]
    }
    archive = bytearray()
    entries = [*sorted({**folders, **files}.items()), ("TRAILER!!!", (0, b""))]
    for inode, (path, (mode, data)) in enumerate(entries, 1):
        name, device = path.encode() + b"\0", _DEVICES.get(path, (0, 0))
        fields = (inode, mode, 0, 0, 1, 0, len(data), 0, 0, *device, len(name), 0)
        for part in (b"070701" + b"".join(b"%08x" % field for field in fields) + name, data):
            archive += part + bytes(-len(part) % 4)
    return bytes(archive)
