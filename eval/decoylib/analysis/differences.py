"""What differs between two result files, cell by cell, whatever their row order or encoding."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..base import spreadsheets
from ..base.console import InputError, excerpt
from ..base.output_files import FORMULA_STARTS
from ..base.records import Row, flatten, fold_id, fold_key, read_json, read_records, read_text
from . import text_differences

# A row is known by the first of these lists whose first column it has, or else by _SUMMARY_KEYS.
_CASE_KEYS = (
    ["request_id"],
    ["target_id", "donor_id"],
    ["id", "model", "condition"],
    ["mode", "model", "t", "n"],
)
_SUMMARY_KEYS = (
    "model route scoring cohort part donor_id scope donor_category by sound operation condition "
    "metric label cause factor level from to"
).split()
STUDY_VALUES = frozenset(  # Every other column of a study's files is a key.
    """mean sample_sd n_runs ci_low ci_high difference p p_holm rules_low rules_high detectable
    count n percent""".split()
)
_KNOWN = [*_SUMMARY_KEYS, "request_id", "target_id", "id", "pairs", "value", "percent"]
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")


class Precision(NamedTuple):
    """How nearly two numbers must agree."""

    tolerance: float = 0.0
    rounded: bool = False  # Either may have lost its last digits to a spreadsheet.


AFTER_A_SPREADSHEET = Precision(rounded=True)


class KeyedRow(NamedTuple):
    name: str  # These are the values of its key columns, for a message.
    columns: dict[str, str]  # This has each column's name as it is spelled, by its folded name.
    cells: dict[str, str]  # This has each cell's text, by its column's folded name.


def signature_files(path: Path) -> list[Path]:
    """Return the files in which a result file's signature may be saved."""
    stem = re.sub(r"\.(pairs|summary|signature|flips)$", "", path.stem)
    if stem in ("study", "contrasts", "flows", "slices"):
        return [path.parent / "study.json"]
    names = (f"{stem}.signature.json", f"{stem}.summary.json", "summary.json")
    return [path.parent / name for name in names]


def signature(path: Path) -> str:
    """Return the signature that was saved with a result file, or ""."""
    for saved in signature_files(path):
        with suppress(InputError):
            about = read_json(saved)
            # Stored files of `study` and `compare` may have only the signatures of their runs.
            of_runs = [
                *about.get("signatures", []),
                *(run["signature"] for run in about.get("scores", [])),
            ]
            return str(about.get("signature", next(iter(of_runs), "")))
    return ""


def _is_spreadsheet(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".tsv")


def read_rows(path: Path) -> list[Row] | None:
    """Return a file's rows, or None if it is no table.

    A JSON object gives the rows of each of its lists, and then one row of all its other values.
    """
    suffix = path.suffix.lower()
    if _is_spreadsheet(path):
        return [row for _, row in spreadsheets.read_table(path, _KNOWN)]
    if suffix == ".jsonl" or (suffix == ".json" and read_text(path).lstrip().startswith("[")):
        return [row for _, row in read_records(path)]
    if suffix != ".json":
        return None
    rows = []
    rest = {}
    for key, value in read_json(path).items():
        if isinstance(value, list) and all(isinstance(row, dict) for row in value):
            rows += value
        else:
            rest[key] = value
    return [*rows, dict(flatten(rest))]


def keyed(rows: Iterable[Row]) -> dict[tuple[object, ...], KeyedRow]:
    """Return rows by the values of their key columns. Rows with the same ones are numbered."""
    by_key: dict[tuple[object, ...], KeyedRow] = {}
    seen: Counter[tuple[str, ...]] = Counter()
    for row in rows:
        columns = {fold_key(column): column for column in row}
        texts = (cell if isinstance(cell, str) else json.dumps(cell) for cell in row.values())
        cells = dict(zip(map(fold_key, row), texts, strict=True))
        values = [_unguarded(cells[column]) for column in _key_columns(cells) if column in cells]
        key = tuple(map(fold_id, values))
        seen[key] += 1
        by_key[key, seen[key]] = KeyedRow(" ".join(values) or "(top level)", columns, cells)
    return by_key


def _key_columns(cells: Row) -> list[str]:
    """Return the columns that tell a row from the others of its table."""
    if cells.keys() & {"n_runs", "difference", "percent"} and "part" not in cells:
        return sorted(cells.keys() - STUDY_VALUES)
    return next((keys for keys in _CASE_KEYS if keys[0] in cells), _SUMMARY_KEYS)


def _unguarded(text: str) -> str:
    """Return a cell without the apostrophe that keeps a spreadsheet from running it."""
    return text[1:] if text.startswith("'") and text.startswith(FORMULA_STARTS, 1) else text


def _ungrouped(cell: str, other: str) -> str:
    """Return a count without its thousands separators, and any other cell as it is.

    "1,600" is a count, since a spreadsheet saves 1.6 as "1,6". "1,625" is one beside another count.

    >>> _ungrouped("1,600", "1.6"), _ungrouped("1.600", "1600"), _ungrouped("0,125", "0.125")
    ('1600', '1600', '0,125')
    """
    is_grouped = re.fullmatch(r"-?[1-9]\d{0,2}([,. \xa0\u202f'])\d{3}(\1\d{3})*", cell)
    is_count = other.removeprefix("-").isdigit() or (cell.endswith("0") and "." not in cell)
    return re.sub(r"[^\d-]", "", cell) if is_grouped and is_count else cell


def same(column: str, old: str, new: str, precision: Precision = AFTER_A_SPREADSHEET) -> bool:
    """Return whether two cells of a column say the same."""
    old, new = (_unguarded(text).replace("\r\n", "\n").replace("\r", "\n") for text in (old, new))
    if old == new or column.endswith(("answer", "description")):
        return old == new
    old, new = old.strip(), new.strip()
    old, new = _ungrouped(old, new), _ungrouped(new, old)
    if _NUMBER.fullmatch(old) and _NUMBER.fullmatch(new) and "sha256" not in column:
        return _is_same_number(old.replace(",", "."), new.replace(",", "."), precision)
    return old == new or (old.lower() == new.lower() and old.lower() in ("true", "false"))


def _is_same_number(old: str, new: str, precision: Precision) -> bool:
    """Return whether two cells hold one number, within the tolerance or but for rounding."""
    first, second = float(old), float(new)
    if old.isdigit() and new.isdigit():  # Counts get no tolerance.
        return first == second
    is_written_alike = re.sub(r"\d", "0", old) == re.sub(r"\d", "0", new)
    if is_written_alike and not precision.tolerance:  # Then a digit that differs was not rounded.
        return old == new
    if abs(first - second) <= precision.tolerance:
        return True
    return precision.rounded and (first in _roundings(second) or second in _roundings(first))


def _roundings(number: float) -> tuple[float, ...]:
    """Return the values that spreadsheets save for a number."""
    to_nine_places = round(number, 9) if abs(number) > 1e-5 else number
    return to_nine_places, float(f"{number:.10g}"), float(f"{number:.15g}")


def between_rows(
    old: list[Row], new: list[Row], precision: Precision = AFTER_A_SPREADSHEET
) -> Iterator[str]:
    """Yield a line for each changed cell, and for each added or missing row or column."""
    before, after = keyed(old), keyed(new)
    old_columns, new_columns = (
        {key: name for row in side.values() for key, name in row.columns.items()}
        for side in (before, after)
    )
    if "unread" not in old_columns:  # A stored result may lack it.
        new_columns.pop("unread", None)
    if old_columns and new_columns:
        yield from (
            f"missing column: {old_columns[key]}" for key in old_columns if key not in new_columns
        )
        yield from (
            f"added column: {new_columns[key]}" for key in new_columns if key not in old_columns
        )
    shared = {key: name for key, name in old_columns.items() if key in new_columns}
    for key, row in before.items():
        if key not in after:
            yield f"missing row: {row.name}"
            continue
        for column, heading in shared.items():
            was, now = row.cells.get(column, ""), after[key].cells.get(column, "")
            if not same(column, was, now, precision):
                yield f"{row.name}: {heading}: {_shown(was)} -> {_shown(now)}"
    yield from (f"added row: {row.name}" for key, row in after.items() if key not in before)


def _shown(cell: str) -> str:
    return cell if _NUMBER.fullmatch(cell) else excerpt(cell, 300)


def between(old: Path, new: Path, *, tolerance: float = 0.0, rounded: bool = False) -> list[str]:
    """Return a line for each place in which two files differ."""
    if old.is_file() and new.is_file() and old.read_bytes() == new.read_bytes():
        return []
    before, after = read_rows(old), read_rows(new)
    if before is None or after is None:
        return text_differences.between(old.read_bytes(), new.read_bytes())
    titles = [_above_header(old), _above_header(new)]
    lines = [
        f"only one file has this above its header: {excerpt(line, 200)}"
        for line in (*titles[0], *titles[1])
        if not all(line in title for title in titles)
    ]
    return lines + list(between_rows(before, after, Precision(tolerance, rounded)))


def _above_header(path: Path) -> list[str]:
    """Return the lines above a table's header that have a digit, and so might pass for results."""
    lines = spreadsheets.lines_above_header(path, _KNOWN) if _is_spreadsheet(path) else []
    return [line for line in lines if re.search(r"\d", line)]
