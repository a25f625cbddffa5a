"""A predictions file that grows one whole answer at a time, and the run record beside it."""

import codecs
import json
import os
import re
import sys
import threading
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ..base.console import Faults, InputError, note
from ..base.output_files import beside, check_output, encode, json_text, jsonl_text, write_files
from ..base.records import Row, read_json, read_records
from ..scoring import answers
from ..scoring.items import Key
from ..scoring.task import Task


def record_path(predictions: Path) -> Path:
    if predictions.suffix != ".jsonl":  # or two files could share one record
        raise InputError(f"{predictions} must end in .jsonl. Rename it.")
    return beside(predictions, ".run.json")


def changes(old: Row, new: Row) -> list[str]:
    """Return a phrase for each setting that differs."""
    return [
        f"{key} was {json.dumps(old.get(key))} and is now {json.dumps(new.get(key))}"
        for key in sorted(old.keys() | new.keys())
        if old.get(key) != new.get(key)
    ]


def _is_row(line: bytes) -> bool:
    try:
        return isinstance(json.loads(line.decode("utf-8-sig")), dict)
    except (ValueError, RecursionError):
        return False


class Journal:
    """The answers saved so far. Make one with `opened`."""

    def __init__(self, path: Path, file: BinaryIO) -> None:
        self.path, self.file, self.lock = path, file, threading.Lock()
        self.record: Row = {}
        if path.stat().st_size:
            if not record_path(path).exists():
                raise InputError(
                    f"{path} exists, and no run record says how it was made. Choose another "
                    "--output."
                )
            self.record = read_json(record_path(path))

    def agree(self, section: str, values: Row) -> None:
        """Record settings, refusing any that differ from those of the answers already saved."""
        values = json.loads(json.dumps(values, default=str))
        if changed := changes(self.record.setdefault(section, values) or {}, values):
            raise InputError(
                f"{self.path} was started with other settings: {'; '.join(changed)}.\n"
                "  Resume with the same ones, or choose another --output."
            )

    def save_record(self) -> None:
        write_files({record_path(self.path): json_text(self.record)}, force=True)

    def answered(self, task: Task, known: Container[Key]) -> set[Key]:
        """Return the keys that have an answer, having dropped a torn last line."""
        self._end_last_line()
        faults, seen = Faults(self.path), dict[Key, int]()
        for line, row in read_records(self.path) if self.path.stat().st_size else ():
            key = task.key(row)
            if key not in known:
                faults.add(line, f"{' '.join(key)!r} is not a question of this run.")
            elif seen.setdefault(key, line) != line:
                faults.add(line, f"repeats line {seen[key]}.")
            elif fault := task.read(row.get(task.keys[1]), answers.ending(row)).failure:
                faults.add(line, f"{fault}.")
        faults.check("Remove these lines and run the command again.")
        return set(seen)

    def _end_last_line(self) -> None:
        """Make the file fit to append to, or refuse it untouched if it is not as `run` writes."""
        self.file.seek(0)
        content = self.file.read()
        *whole, last = re.split(rb"\r\n|\r|\n", content.removeprefix(codecs.BOM_UTF8))
        is_torn = bool(last.strip()) and not _is_row(last)
        # A tear leaves the start of one row, or the zeros of a block that was never written.
        is_one_start = re.fullmatch(rb'(\{("((?!\}\s*\{")[^\0])*+)?)?\0*', last)
        if not all(_is_row(line) for line in whole if line.strip()) or (
            is_torn and not is_one_start
        ):
            for _ in read_records(self.path):  # for its message, if there is a worse fault
                pass
            raise InputError(
                f"{self.path} is no longer UTF-8 with one row on each line, so nothing can be "
                "added. It is untouched. Copy its answers with `benchmark.py import`, and resume "
                "the copy."
            )
        if is_torn:
            self.file.truncate(len(content) - len(last))
            note(f"note: dropped the torn last line of {self.path}; it will be asked again.")
        elif last:
            self.file.write(b"\n")

    def append(self, row: Row) -> None:
        data = encode(jsonl_text([row]))
        with self.lock:
            end = self.file.seek(0, os.SEEK_END)
            if self.file.write(data) != len(data):
                self.file.truncate(end)
                raise InputError(
                    f"cannot add to {self.path}: the disk is full. Free space and resume."
                )


@contextmanager
def opened(path: Path) -> Iterator[Journal]:
    """Yield the journal of a predictions file, locked until this process ends, however it ends.

    A new run that is stopped before its first answer leaves no file.
    """
    for file_to_write in (path, record_path(path)):
        check_output(file_to_write)
    path.parent.mkdir(parents=True, exist_ok=True)
    is_new, is_ours = not (path.exists() or record_path(path).exists()), False
    try:
        with path.open("a+b", buffering=0) as file:
            _lock(file, path)
            is_ours = True
            yield Journal(path, file)
    except BaseException:
        if is_new and is_ours and not path.stat().st_size:
            path.unlink()
            record_path(path).unlink(missing_ok=True)
        raise


def _lock(file: BinaryIO, path: Path) -> None:
    try:
        if sys.platform == "win32":
            import msvcrt

            file.seek(2**31 - 2)  # far past the answers, since a locked byte cannot be read
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        raise InputError(
            f"another run is writing {path}. Wait for it, or use --shard with its own --output."
        ) from None
