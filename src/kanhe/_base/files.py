"""Reading with clear errors, and writing that is whole or absent."""

import errno
import fcntl
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from kanhe._base.errors import InputError, KanheError
from kanhe._base.languages import Bilingual

PARTIAL_SUFFIX = ".partial"
_CAUSES = {
    **dict.fromkeys((errno.EACCES, errno.EPERM), "没有读取权限"),
    **dict.fromkeys((errno.EINVAL, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG), "路径无效"),
}


def read_file(
    path: Path, what: str, *, limit: int | None = None, shown_as: str | None = None
) -> bytes:
    with open_file(path, what, limit=limit, shown_as=shown_as) as file:
        return file.read()


@contextmanager
def open_file(
    path: Path, what: str, *, limit: int | None = None, shown_as: str | None = None
) -> Iterator[BinaryIO]:
    def fault(cause: Bilingual) -> InputError:
        return InputError(Bilingual("{} {} {}").fill(what, shown_as or path, cause))

    try:
        size = path.stat().st_size
        if not path.is_file():
            raise fault(
                Bilingual("is a folder or a device, not a file", "是文件夹或设备，不是普通文件")
            )
        if limit is not None and size > limit:
            raise fault(too_large(limit))
        if size == 0:
            raise fault(Bilingual("is empty", "是空文件"))
        with path.open("rb") as file:
            yield file
    except FileNotFoundError:
        raise fault(Bilingual("does not exist", "不存在")) from None
    except (OSError, ValueError) as error:
        raise fault(unreadable(error)) from None


def too_large(limit: int) -> Bilingual:
    return Bilingual("is larger than the limit of {} MiB", "超过了 {} MiB 的大小上限").fill(
        limit >> 20
    )


def unreadable(error: Exception) -> Bilingual:
    cause = _CAUSES.get(getattr(error, "errno", None) or errno.EINVAL, "磁盘或系统出错")
    return Bilingual(f"cannot be read: {reason_of(error)}", f"无法读取：{cause}")


@contextmanager
def atomic_file(path: Path, *, private: bool = True, durable: bool = True) -> Iterator[BinaryIO]:
    """Yield a stream whose content replaces `path` only if the block completes."""
    partial = path.with_name(f".{secrets.token_hex(8)}{PARTIAL_SUFFIX}")
    mode = 0o600 if private else 0o666
    try:
        with os.fdopen(
            os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb"
        ) as stream:
            yield stream
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        partial.replace(path)
        if durable:
            sync_directory(path.parent)
    except OSError as error:
        raise KanheError(f"cannot write {path}: {reason_of(error)}") from None
    finally:
        with suppress(OSError):  # On a read-only disk, even a missing file gives an error.
            partial.unlink()


def write_file(path: Path, data: bytes, *, private: bool = True, durable: bool = True) -> None:
    with atomic_file(path, private=private, durable=durable) as stream:
        stream.write(data)


@contextmanager
def sole_use(directory: Path) -> Iterator[None]:
    """Lock a state folder, and clear away what a killed process left half written."""
    with (directory / "lock").open("w") as lock:
        # The children of a killed process take a moment to follow it.
        for _ in range(20):
            with suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            time.sleep(0.05)
        else:
            raise KanheError(f"another kanhe process is using {directory}")
        for leftover in directory.glob(f".*{PARTIAL_SUFFIX}"):
            leftover.unlink()
        yield


def is_in_use(directory: Path) -> bool:
    try:
        with (directory / "lock").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def sync_directory(directory: Path) -> None:
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def reason_of(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error).lower()
