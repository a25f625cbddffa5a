"""A predictions file that grows one whole answer at a time, and the run record beside it."""

import codecs
import json
import os
import re
import threading
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..base import credentials
from ..base.console import Faults, InputError, note
from ..base.locks import locked
from ..base.output_files import beside, check_output, encode, json_text, jsonl_text, write_files
from ..base.records import Row, flatten, read_records
from ..scoring import answers
from ..scoring.items import ItemKey
from ..scoring.sources import read_record
from ..scoring.task import Task


def record_path(predictions: Path) -> Path:
    if predictions.suffix != ".jsonl":  # or two files could share one record
        raise InputError(f"{predictions} must end in .jsonl. Rename it.")
    return beside(predictions, ".run.json")


def changes(old: Row, new: Row, excused: tuple[object, object] = (0, 0)) -> list[str]:
    """Return a phrase for each setting that differs, but from the one `excused` to the other."""
    was, now = dict(flatten(old)), dict(flatten(new))
    return [
        f"{key} was {json.dumps(was.get(key))} and is now {json.dumps(now.get(key))}"
        for key in sorted(was.keys() | now.keys())
        if was.get(key) != now.get(key) and (was.get(key), now.get(key)) != excused
    ]


def _is_row(line: bytes) -> bool:
    try:
        return isinstance(json.loads(line.decode("utf-8-sig")), dict)
    except (ValueError, RecursionError):
        return False


class Journal:
    """The answers saved so far. Make one with `opened`."""

    def __init__(self, path: Path) -> None:
        self.path, self.lock = path, threading.Lock()
        self.record: Row = {}
        self.rows: dict[ItemKey, Row] = {}
        if path.exists() and path.stat().st_size:
            if not record_path(path).exists():
                raise InputError(
                    f"{path} exists, and no run record says how it was made. Choose another "
                    "--output."
                )
            self.record = read_record(record_path(path))

    def agree(self, section: str, values: Row, excused: tuple[object, object] = (0, 0)) -> None:
        """Record settings, refusing any that differ from those of the answers already saved."""
        values = credentials.masked(json.loads(json.dumps(values, default=str)))
        if changed := changes(self.record.setdefault(section, values) or {}, values, excused):
            raise InputError(
                f"{self.path} was started with other settings: {'; '.join(changed)}.\n"
                "  Resume with the same ones, or choose another --output."
            )

    def save_record(self) -> None:
        write_files({record_path(self.path): json_text(self.record)}, force=True)

    def load(self, task: Task, known: Container[ItemKey]) -> None:
        """Read the saved answers, having dropped a torn last line."""
        self._end_last_line()
        faults, seen = Faults(self.path), dict[ItemKey, int]()
        for line, row in read_records(self.path, raw_keys=True) if self.path.stat().st_size else ():
            self.rows[key := task.rows.key(row)] = row
            if key not in known:
                faults.add(line, f"{' '.join(key)!r} is not a question of this run.")
            elif seen.setdefault(key, line) != line:
                faults.add(line, f"repeats line {seen[key]}.")
            elif fault := task.rows.read(row.get(task.rows.text_key), answers.ending(row)).failure:
                faults.add(line, f"{fault}.")
        faults.check("Remove these lines and run the command again.")

    def _end_last_line(self) -> None:
        """Make the file fit to append to, or refuse it untouched if it is not as `run` writes."""
        self.path.touch()
        content = self.path.read_bytes()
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
            os.truncate(self.path, len(content) - len(last))
            note(f"note: dropped the torn last line of {self.path}; it will be asked again.")
        elif last:
            self._append(b"\n")

    def _append(self, data: bytes) -> None:
        with self.path.open("ab", buffering=0) as file:
            end = file.tell()
            if file.write(data) != len(data):
                file.truncate(end)
                raise InputError(
                    f"cannot add to {self.path}: the disk is full. Free space and resume."
                )

    def save(self, key: ItemKey, row: Row) -> None:
        """Add an answer, or put it in the place of one that was cut off."""
        with self.lock:
            if key in self.rows:
                write_files({self.path: jsonl_text((self.rows | {key: row}).values())}, force=True)
            else:
                self._append(encode(jsonl_text([row])))
            self.rows[key] = row


@contextmanager
def opened(path: Path) -> Iterator[Journal]:
    """Yield the journal of a predictions file, locked.

    A new run that is stopped before its first answer leaves no file.
    """
    for file_to_write in (path, record_path(path)):
        check_output(file_to_write)
    with locked(path):
        is_new = not (path.exists() or record_path(path).exists())
        try:
            yield Journal(path)
        except BaseException:
            if is_new and not (path.exists() and path.stat().st_size):
                path.unlink(missing_ok=True)
                record_path(path).unlink(missing_ok=True)
            raise
