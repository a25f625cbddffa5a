"""A predictions file that grows one whole answer at a time, and the run record beside it."""

import codecs
import json
import os
import re
import threading
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..base.console import Faults, InputError, note, some
from ..base.credentials import HIDDEN
from ..base.locks import locked
from ..base.output_files import beside, check_output, encode, json_text, jsonl_text, write_files
from ..base.records import Row, flatten, read_records
from ..scoring import answers
from ..scoring.items import ItemKey
from ..scoring.row_format import RowFormat
from ..scoring.sources import read_record

# A killed run leaves the start of one row, or the zeros of a block that was never written.
_TORN_LINE = re.compile(rb'(\{("((?!\}\s*\{")[^\0])*+)?)?\0*')


def record_path(predictions: Path) -> Path:
    """Return the path of the run record that goes with a predictions file."""
    if predictions.suffix != ".jsonl":  # Otherwise two files could share one record.
        raise InputError(f"{predictions} does not end in .jsonl. Choose an --output that does.")
    return beside(predictions, ".run.json")


def started_settings(predictions: Path) -> Row:
    """Return the settings of the answers that a file already has, or {} if it has none."""
    is_resumable = predictions.suffix == ".jsonl" and _has_content(predictions)
    if not (is_resumable and record_path(predictions).exists()):
        return {}
    return dict(read_record(record_path(predictions)).get("settings", {}))


def differences(old: Row, new: Row) -> dict[str, tuple[object, object]]:
    """Return the old and the new value of each setting that differs, by its dotted name."""
    was, now = dict(flatten(old)), dict(flatten(new))
    names = sorted(was.keys() | now.keys())
    return {
        name: (was.get(name), now.get(name)) for name in names if was.get(name) != now.get(name)
    }


def described(changes: dict[str, tuple[object, object]]) -> str:
    """Return what `differences` found, in words."""
    return "; ".join(
        f"{name} was {json.dumps(old)} and is now {json.dumps(new)}"
        for name, (old, new) in changes.items()
    )


def _was_hidden(old: object, new: object) -> bool:
    """Return whether an older record took all or part of this value for a secret, and hid it."""
    if old == HIDDEN:
        return new is not None
    old_text, new_text = json.dumps(old), json.dumps(new)
    pattern = ".+".join(map(re.escape, old_text.split(HIDDEN)))
    return HIDDEN not in new_text and bool(re.fullmatch(pattern, new_text))


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _is_row(line: bytes) -> bool:
    try:
        return isinstance(json.loads(line.decode("utf-8-sig")), dict)
    except (ValueError, RecursionError):
        return False


def _append(path: Path, data: bytes) -> None:
    """Add bytes to the end of a file, all of them or none."""
    with path.open("ab", buffering=0) as file:
        end = file.tell()
        if file.write(data) != len(data):
            file.truncate(end)
            raise InputError(
                f"cannot add to {path}, since the disk is full. Free some space, and run the same "
                "command again."
            )


class Journal:
    """The answers saved so far, and their run record. Make one with `opened`.

    An answer that replaces a cut-off one is first added to a hidden file beside the predictions,
    which are rewritten once, at the end. If the run is killed, the next one does that.
    """

    def __init__(self, path: Path, row_format: RowFormat) -> None:
        self.path = path
        self.format = row_format
        self.record: Row = {}
        self.rows: dict[ItemKey, Row] = {}
        self._lock = threading.RLock()
        self._replacements_path = path.with_name(f".{path.name}.replacements")
        self._has_replacements = False
        if not _has_content(path):
            return
        if not record_path(path).exists():
            raise InputError(
                f"{path} exists, and no run record says how it was made, so it cannot be resumed. "
                "Choose another --output."
            )
        self.record = read_record(record_path(path))

    def agree(self, section: str, values: Row, excused: tuple[object, object] = (0, 0)) -> None:
        """Put settings into the record, refusing any that differ from those of the saved answers.

        `excused` is an old and a new value, between which any setting may change.
        """
        recorded = self.record.setdefault(section, values)
        changes = differences(recorded, values)
        hidden = [name for name, change in changes.items() if _was_hidden(*change)]
        refused = {
            name: change
            for name, change in changes.items()
            if name not in hidden and change != excused
        }
        if refused:
            raise InputError(
                f"{self.path} was started with other settings: {described(refused)}.\n"
                "  Resume it with the same settings, or choose another --output for a new run."
            )
        if hidden and section == "settings":
            note(
                f"note: the run record hid {some(hidden)} as secrets, so a change there cannot be "
                "seen. Make sure that you resume with the same values."
            )
            # The saved rows name their model, and the new ones must name it alike.
            self.record[section] = values | {"name": recorded["name"]}

    def save_record(self) -> None:
        write_files({record_path(self.path): json_text(self.record)}, force=True)

    def add_to_record(self, facts: Row) -> None:
        """Put some facts into the record, and save it if any of them is new."""
        with self._lock:
            if not facts.items() <= self.record.items():
                self.record |= facts
                self.save_record()

    def record_larger_cap(self, cap: int) -> None:
        """Record the largest token cap under which any answer was saved."""
        with self._lock:
            self.add_to_record({"largest_cap": max(cap, self.record.get("largest_cap", 0))})

    def load(self, known: Container[ItemKey]) -> None:
        """Read the saved answers, which must be to `known` questions. Mend what a kill has left."""
        self._end_last_line()
        if _has_content(self.path):
            self._read_rows(known)
        self._read_replacements()
        self.merge_replacements()

    def _end_last_line(self) -> None:
        """Make the file fit to append to, or refuse it untouched if it is not as `run` writes."""
        self.path.touch()
        content = self.path.read_bytes()
        *whole_lines, last_line = re.split(rb"\r\n|\r|\n", content.removeprefix(codecs.BOM_UTF8))
        is_torn = bool(last_line.strip()) and not _is_row(last_line)
        has_only_rows = all(_is_row(line) for line in whole_lines if line.strip())
        if not has_only_rows or (is_torn and not _TORN_LINE.fullmatch(last_line)):
            self._refuse_layout()
        if is_torn:
            os.truncate(self.path, len(content) - len(last_line))
            note(f"note: dropped the torn last line of {self.path}; its question is asked again.")
        elif last_line:
            _append(self.path, b"\n")

    def _refuse_layout(self) -> None:
        """Refuse a file that another program has saved in its own way."""
        list(read_records(self.path))  # If the file cannot be read at all, this says why.
        raise InputError(
            f"{self.path} is no longer UTF-8 with one row on each line, so nothing can be added. "
            "It is untouched. Copy its answers with `benchmark.py import`, and resume the copy."
        )

    def _read_rows(self, known: Container[ItemKey]) -> None:
        """Read every row, refusing any that is foreign, repeated or no answer."""
        faults = Faults(self.path)
        first_lines: dict[ItemKey, int] = {}
        for line, row in read_records(self.path, raw_keys=True):
            key = self.format.key(row)
            self.rows[key] = row
            first_line = first_lines.setdefault(key, line)
            if key not in known:
                faults.add(line, f"{' '.join(key)!r} is not a question of this run.")
            elif first_line != line:
                faults.add(line, f"repeats line {first_line}.")
            elif failure := self.reading(row).failure:
                faults.add(line, f"{failure}.")
        faults.check("Remove each faulty line, and run the command again.")

    def reading(self, row: Row) -> answers.Reading:
        """Return how the gate reads a row's answer."""
        return self.format.read(row.get(self.format.text_key), answers.ending(row))

    def _read_replacements(self) -> None:
        """Take up the answers with which a killed run had replaced cut-off ones."""
        if not self._replacements_path.exists():
            return
        lines = filter(_is_row, self._replacements_path.read_bytes().splitlines())
        for row in map(json.loads, lines):
            key = self.format.key(row)
            if key in self.rows and self.reading(self.rows[key]).cut_off:
                self.rows[key] = row
        self._has_replacements = True

    def save(self, key: ItemKey, row: Row) -> None:
        """Save an answer, perhaps in place of a cut-off one."""
        with self._lock:
            is_replacement = key in self.rows
            path = self._replacements_path if is_replacement else self.path
            _append(path, encode(jsonl_text([row])))
            self.rows[key] = row
            self._has_replacements = self._has_replacements or is_replacement

    def merge_replacements(self) -> None:
        """Rewrite the predictions if any cut-off answer has been replaced."""
        with self._lock:
            if self._has_replacements:
                write_files({self.path: jsonl_text(self.rows.values())}, force=True)
                self._replacements_path.unlink()
                self._has_replacements = False


@contextmanager
def opened(path: Path, row_format: RowFormat) -> Iterator[Journal]:
    """Yield the journal of a predictions file, locked.

    A new run that is stopped before its first answer leaves no file.
    """
    for file_to_write in (path, record_path(path)):
        check_output(file_to_write)
    with locked(path):
        is_new = not (path.exists() or record_path(path).exists())
        journal = Journal(path, row_format)
        try:
            yield journal
        except BaseException:
            if is_new and not _has_content(path):
                path.unlink(missing_ok=True)
                record_path(path).unlink(missing_ok=True)
            raise
        finally:
            journal.merge_replacements()
