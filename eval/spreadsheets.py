"""CSV, TSV and XLSX as users save them: any separator, a title above the header, empty rows."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from xml.etree import ElementTree

from console import Faults, InputError, some, warn
from records import MAX_DOCUMENT, MAX_TEXT, Undecodable, fold_key, read_text


def _cell_text(element: ElementTree.Element) -> str:
    runs = element.findall("{*}t") + element.findall("{*}r/{*}t")
    text = "".join(run.text or "" for run in runs)
    return re.sub("_x(00[0-9A-F]{2})_", lambda escape: chr(int(escape[1], 16)), text)


def _sheet_rows(book: zipfile.ZipFile) -> Iterator[list[str]]:
    (sheet,) = (name for name in book.namelist() if re.fullmatch(r"xl/worksheets/\w+\.xml", name))
    if sum(part.file_size for part in book.infolist()) > MAX_DOCUMENT:
        raise ValueError(f"it unpacks to over {MAX_DOCUMENT:,} bytes")
    strings = []
    if "xl/sharedStrings.xml" in book.namelist():
        strings = list(map(_cell_text, ElementTree.fromstring(book.read("xl/sharedStrings.xml"))))
    for row in ElementTree.fromstring(book.read(sheet)).iterfind("{*}sheetData/{*}row"):
        cells: list[str] = []
        for cell in row:
            column = 0
            for letter in cell.get("r", "").rstrip("0123456789")[:3]:
                column = 26 * column + ord(letter) - ord("@")
            cells += [""] * (column - 1 - len(cells))
            value, inline = cell.findtext("{*}v", ""), cell.find("{*}is")
            if formula := cell.findtext("{*}f"):  # as pandas saves any text that starts with =
                value = f"={formula}"
            elif cell.get("t") == "s":
                value = strings[int(value)]
            cells.append(value if inline is None else _cell_text(inline))
        yield cells


def _workbook_text(path: Path) -> str:
    """Return a workbook's one sheet as CSV."""
    try:
        with zipfile.ZipFile(path) as book:
            csv.writer(text := io.StringIO(newline="")).writerows(_sheet_rows(book))
    except (
        zipfile.BadZipFile,
        zlib.error,
        ElementTree.ParseError,
        ValueError,
        IndexError,
    ) as error:
        raise InputError(f"{path} is no workbook of one sheet ({error}). Save it as CSV.") from None
    return text.getvalue()


def table_text(path: Path) -> str:
    """Return a table's text. Excel's plain "CSV" is in the Windows code page."""
    if path.suffix.lower() == ".xlsx":
        return _workbook_text(path)
    try:
        return read_text(path, newline="")
    except Undecodable:
        content = path.read_bytes()
        if not content[:4].isascii() or re.search(
            rb"[\xc2-\xf4][\x80-\xbf]", content
        ):  # broken UTF
            raise
        warn(f"{path} is not UTF-8, and is read as Windows-1252.")
        return content.decode("cp1252", errors="replace")


def find_header(text: str, known: Collection[str]) -> tuple[str, int]:
    """Return the separator, and the number of the first line with most of the known columns."""
    scores = {
        (separator, number): sum(fold_key(cell.strip(' "')) in known for cell in cells)
        for number, line in enumerate(re.split("\r\n|\r|\n", text[:200_000])[:50], 1)
        for separator in ",;\t|"
        if len(cells := line.split(separator)) > 1
    }
    return max(scores, key=scores.__getitem__) if any(scores.values()) else ("", 0)


def _lines(text: str, path: Path) -> Iterator[str]:
    for number, line in enumerate(re.finditer(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++", text), 1):
        if line.end() - line.start() > MAX_TEXT:
            raise InputError(
                f"{path}, line {number}: longer than the limit of {MAX_TEXT:,} characters. Remove "
                "the column that holds so much."
            )
        yield line[0]


def read_table(path: Path, known: Collection[str]) -> list[tuple[int, dict[str, str]]]:
    """Return each row with its line. The header is the line with the `known` folded names."""
    text, faults, rows = table_text(path), Faults(path), []
    separator, first = find_header(text, known)
    if not first:
        raise InputError(
            f"{path}, line 1: no header row. Add one, with columns such as {some(known)}."
        )
    csv.field_size_limit(MAX_TEXT)
    source = _lines(text, path)
    above = list(islice(source, first))
    padded = f"{separator} " in above[-1]  # then a space after a separator is not part of a cell
    header = [
        name.strip()
        for name in next(csv.reader(above[-1:], delimiter=separator, skipinitialspace=True))
    ]
    names = [fold_key(name) for name in header if name]
    if len(set(names)) < len(names):
        raise InputError(f"{path}, line {first}: two columns have one name. Rename or remove one.")
    width = max(at for at, name in enumerate(header, 1) if name)
    reader = csv.reader(source, delimiter=separator, strict=True, skipinitialspace=padded)
    line = first + 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells[width:]):
                faults.add(line, f"has {len(cells)} cells under a header of {width}.")
            elif any(map(str.strip, cells)) and [cell.strip() for cell in cells] != header:
                cells += [""] * (width - len(cells))
                rows.append(
                    (line, {name: cell for name, cell in zip(header, cells, strict=False) if name})
                )
            line = first + reader.line_num + 1
    except csv.Error as error:
        faults.add(line, f"{error}.")
    faults.check(
        "Put quotes around cells that hold the separator or a line break, and double the quotes "
        "inside them."
    )
    return rows
