"""One writer at a time for a file of answers."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from .console import InputError

_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)  # as on some clusters' file systems


def _lock(file: BinaryIO) -> None:
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold a lock on a hidden file beside another, which can so be replaced whole.

    The lock ends with the process. Where there are no locks, that the hidden file exists serves.
    """
    real = path.resolve()
    real.parent.mkdir(parents=True, exist_ok=True)
    was_there = (mark := real.with_name(f".{real.name}.lock")).exists()
    busy = f"another run is writing {path}. Wait for it, or choose another --output."
    with mark.open("ab") as file:
        try:
            _lock(file)
        except OSError as error:
            if error.errno not in _NO_LOCKS:
                raise InputError(busy) from None
            if was_there:
                raise InputError(f"{busy} If it has died, delete {mark}.") from None
        try:
            yield
        finally:
            with suppress(OSError):  # Windows keeps a file that is open
                mark.unlink()
