"""Confining a process that decodes merchants' files, in case one of them takes it over.

Landlock limits it to reading code and fonts. Seccomp leaves it no way to write a file, or to reach
the network or another process. Both act on the calling thread and its later ones, so
call `confine` first of all.
"""

import contextlib
import ctypes
import errno
import os
import sys
import sysconfig
import termios
from collections.abc import Iterator, Mapping
from pathlib import Path

_SYSTEM_PATHS = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache"),
    *("/usr/share/fonts", "/usr/share/X11/fonts", "/usr/local/share/fonts", "/dev/urandom"),
    *("/proc/self", "/proc/cpuinfo", "/proc/meminfo", "/sys/devices/system", "/sys/fs/cgroup"),
)
_SYSTEM_CALLS = """
    access arch_prctl brk clock_getres clock_gettime clock_nanosleep clone clone3 close dup exit
    exit_group faccessat faccessat2 fcntl fstat fstatfs futex get_mempolicy getcpu getcwd
    getdents64 getegid geteuid getgid getpid getppid getrandom getrusage getsockname getsockopt
    gettid gettimeofday getuid lseek lstat madvise mbind membarrier mmap mprotect mremap munmap
    nanosleep newfstatat poll ppoll pread64 pselect6 read readlink readlinkat readv
    recvfrom restart_syscall rseq rt_sigaction rt_sigprocmask rt_sigreturn sched_getaffinity
    sched_yield select sendto set_robust_list sigaltstack stat statfs statx sysinfo time times
    uname write writev
"""
_VARIABLES = ("PYTHON", "LD_", "LANG", "LC_", "TZ", "ONEDNN_", "OPENBLAS_", "NPY_", "OPENCV_")


def without_secrets(environment: Mapping[str, str]) -> dict[str, str]:
    """The variables that libraries need. Others may hold a database's password."""
    return {name: value for name, value in environment.items() if name.startswith(_VARIABLES)}


def confine(paths: Mapping[Path, Path]) -> list[str]:
    """Confine this process for good. Gives what this system could not confine.

    It may also read each module or package in `paths`, and list the folder that it maps to.
    """
    gaps = []
    with contextlib.suppress(ImportError, RuntimeError, OSError):
        import pyseccomp  # noqa: F401 (it runs a program to find libseccomp, which Landlock would stop)
    try:
        _limit_files(paths)
    except (ImportError, OSError, ValueError):
        gaps.append("files (this needs Linux 5.13 or later, with Landlock on)")
    try:
        _limit_system_calls()
    except (ImportError, RuntimeError, OSError):
        gaps.append("the network (this needs Linux, with libseccomp)")
    return gaps


def _limit_files(paths: Mapping[Path, Path]) -> None:
    from landlock import FSAccess, Ruleset

    ctypes.set_errno(0)  # The library takes any earlier error for its own.
    rules = Ruleset()
    for path in filter(os.path.exists, (*_readable(), *paths)):
        listing = FSAccess.READ_DIR if path.is_dir() else 0
        rules.allow(path, rules=FSAccess.READ_FILE | listing)
    rules.allow(
        *filter(os.path.isdir, (*sys.path, *map(str, paths.values()))), rules=FSAccess.READ_DIR
    )
    rules.apply()


def _readable() -> Iterator[Path]:
    yield from map(Path, _SYSTEM_PATHS)
    yield from map(Path, filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)))
    yield Path(sysconfig.get_path("stdlib")).parent
    yield Path(__file__).parents[2]
    for folder in map(Path, sys.path):
        if folder.name in ("site-packages", "dist-packages"):
            yield folder
            continue
        # An application's own folder may hold its keys beside its code.
        with contextlib.suppress(OSError):
            for each in folder.iterdir():
                code = each.suffix in (".py", ".so", ".libs", ".dist-info")
                if code or os.path.exists(each / "__init__.py"):  # noqa: PTH110 (never raises)
                    yield each


def _limit_system_calls() -> None:
    import pyseccomp
    from pyseccomp import ALLOW, EQ, MASKED_EQ, Arg

    # Libraries take this error for an old kernel, and go on without the call.
    calls = pyseccomp.SyscallFilter(pyseccomp.ERRNO(errno.ENOSYS))
    for name in _SYSTEM_CALLS.split():
        with contextlib.suppress(OSError):  # An old libseccomp does not know every name.
            calls.add_rule(ALLOW, name)
    writing = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
    for name, flags in (("open", 1), ("openat", 2)):
        calls.add_rule(ALLOW, name, Arg(flags, MASKED_EQ, writing, 0))
    for request in (termios.FIONBIO, termios.FIOCLEX):
        calls.add_rule(ALLOW, "ioctl", Arg(1, EQ, request))
    for name in ("kill", "tgkill"):
        calls.add_rule(ALLOW, name, Arg(0, EQ, os.getpid()))
    for name in ("prlimit64", "sched_setaffinity"):
        calls.add_rule(ALLOW, name, Arg(0, EQ, 0))  # Process 0 is the caller.
    calls.load()
