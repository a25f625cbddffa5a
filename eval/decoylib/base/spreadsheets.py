"""CSV, TSV and XLSX as users save them: any separator, a title above the header, empty rows."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from . import workbooks
from .console import Faults, InputError, some
from .records import MAX_TEXT, fold_key, read_text

_SEPARATORS = ",;\t|"
# A cell looks like an id if it has no spaces, and starts with three digits after any letters.
_ID_START = re.compile(r"[A-Za-z_]*\d{3,}(?=[\w:-]*$)")


class _Header(NamedTuple):
    """A table's header row, and what it shows of how the rows below it are written."""

    line: int
    names: list[str]  # A column without a name has "".
    separator: str
    is_padded: bool  # If it is true, a space after a separator is not part of the next cell.


def read_table(path: Path, known: Collection[str]) -> list[tuple[int, dict[str, str]]]:
    """Return each row of a table with its line number, as a dict of cells by column name.

    `known` holds folded column names. The header is the line that has most of them.
    """
    text = _text(path)
    separator, header_line = _find_header(text, known)
    if not header_line:
        raise InputError(
            f"{path}, line 1: no header row. Add one, with columns such as {some(known)}."
        )
    csv.field_size_limit(MAX_TEXT)
    lines = _lines(text, path)
    *_, header_text = islice(lines, header_line)
    names = _column_names(header_text, separator, f"{path}, line {header_line}")
    header = _Header(header_line, names, separator, is_padded=f"{separator} " in header_text)
    return _read_rows(lines, header, path)


def lines_above_header(path: Path, known: Collection[str]) -> list[str]:
    """Return the lines that `read_table` passes over as a title."""
    text = _text(path)
    _, header_line = _find_header(text, known)
    return [line.strip() for line in islice(_lines(text, path), max(0, header_line - 1))]


def _text(path: Path) -> str:
    is_workbook = path.suffix.lower() == ".xlsx"
    return workbooks.as_csv(path) if is_workbook else read_text(path, newline="")


def _find_header(text: str, known: Collection[str]) -> tuple[str, int]:
    """Return the separator and the number of the header's line, or ("", 0) if there is no header.

    Among the first 50 lines, the header is the earliest that has most of the known column names.
    """
    best = ("", 0)
    most_known = 0
    first_lines = re.split("\r\n|\r|\n", text[:200_000])[:50]
    for number, line in enumerate(first_lines, 1):
        for separator in _SEPARATORS:
            if separator not in line:
                continue
            known_count = sum(fold_key(cell.strip(' "')) in known for cell in line.split(separator))
            if known_count > most_known:
                best = (separator, number)
                most_known = known_count
    return best


def _lines(text: str, path: Path) -> Iterator[str]:
    """Yield each line of a text with its line end, and refuse a line that is too long."""
    for number, line in enumerate(re.finditer(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++", text), 1):
        if line.end() - line.start() > MAX_TEXT:
            raise InputError(
                f"{path}, line {number}: longer than the limit of {MAX_TEXT:,} characters. Remove "
                "the column that holds so much."
            )
        yield line[0]


def _column_names(header_text: str, separator: str, place: str) -> list[str]:
    """Return the names in a header line. Refuse two names that are the same once folded."""
    cells = next(csv.reader([header_text], delimiter=separator, skipinitialspace=True))
    names = [cell.strip() for cell in cells]
    folded = [fold_key(name) for name in names if name]
    if len(set(folded)) < len(folded):
        raise InputError(f"{place}: two columns have one name. Rename or remove one.")
    return names


def _read_rows(
    lines: Iterator[str], header: _Header, path: Path
) -> list[tuple[int, dict[str, str]]]:
    """Return the rows below a header, each with the line on which it starts.

    Empty rows and repeats of the header are skipped. Rows with faulty quotes raise an InputError.
    """
    faults = Faults(path)
    rows = []
    width = max(column for column, name in enumerate(header.names, 1) if name)
    reader = csv.reader(
        lines, delimiter=header.separator, strict=True, skipinitialspace=header.is_padded
    )
    first_line = header.line + 1
    try:
        for cells in reader:
            last_line = header.line + reader.line_num
            stripped = [cell.strip() for cell in cells]
            if any(stripped[width:]):
                faults.add(first_line, f"has {len(cells)} cells under a header of {width}.")
            elif last_line > first_line and _joins_rows(cells, header.separator):
                faults.add(first_line, "a quote opens here, and takes the next rows into one cell.")
            elif any(stripped) and stripped != header.names:
                cells += [""] * (width - len(cells))
                named_cells = zip(header.names, cells, strict=False)
                rows.append((first_line, {name: cell for name, cell in named_cells if name}))
            first_line = last_line + 1
    except csv.Error as error:
        faults.add(first_line, f"{error}.")
    faults.check(
        "Put quotes around cells that hold the separator or a line break, and double the quotes "
        "inside them."
    )
    return rows


def _joins_rows(cells: list[str], separator: str) -> bool:
    """Return whether a record of several lines is really several rows, joined by a stray quote.

    It is if two of its lines each have every column, and ids of the same shape in the same column.

    >>> [_joins_rows(["001", said], ",") for said in ("A man\\n002,Rain", "Rain\\nthen, wind")]
    [True, False]
    """
    id_shapes: Counter[tuple[int, str]] = Counter()
    for line in separator.join(cells).splitlines():
        line_cells = line.split(separator)
        if len(line_cells) < len(cells):
            continue
        for column, cell in enumerate(line_cells):
            if id_start := _ID_START.match(cell):
                id_shapes[column, re.sub(r"\d", "0", id_start[0])] += 1
    return any(count > 1 for count in id_shapes.values())
