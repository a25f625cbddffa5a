"""A lock that lets only one process at a time write a file of answers."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from .console import InputError

# These errors mean that the file system has no locks, as on some clusters.
_LOCKS_UNSUPPORTED = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


def _lock(file: BinaryIO) -> None:
    """Take the operating system's exclusive lock on a file, or raise OSError without waiting."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other runs from writing `path`, or raise an InputError if one is writing it already.

    The lock is held on a hidden file beside `path`, so that `path` itself can be replaced. It ends
    when the process does. On a file system without locks, a hidden file that already exists is
    taken to mean that another run is writing.
    """
    real_path = path.resolve()
    real_path.parent.mkdir(parents=True, exist_ok=True)
    lock_path = real_path.with_name(f".{real_path.name}.lock")
    existed_before = lock_path.exists()
    busy = f"another run is writing {path}. Wait for it, or choose another --output."
    with lock_path.open("ab") as lock_file:
        try:
            _lock(lock_file)
        except OSError as error:
            if error.errno not in _LOCKS_UNSUPPORTED:
                raise InputError(busy) from None
            if existed_before:
                raise InputError(f"{busy} If it has died, delete {lock_path}.") from None
        try:
            yield
        finally:
            with suppress(OSError):  # Windows does not delete a file that is open.
                lock_path.unlink()
