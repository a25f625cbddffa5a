"""CSV, TSV and XLSX as users save them: any separator, a title above the header, empty rows."""

import csv
import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from xml.etree import ElementTree

from .console import Faults, InputError, some
from .records import MAX_DOCUMENT, MAX_TEXT, fold_key, read_text

_CELL = 32_767  # characters, at which a workbook cuts a text
_BUILT_IN = {9: "0%", 10: "0%"} | dict.fromkeys((*range(14, 23), *range(45, 48)), "d")
_BUILT_IN |= dict.fromkeys((5, 6, 7, 8, 42, 44), "$0")
_LITERAL = re.compile(r'"([^"]*)"|\[\$([^]-]*)[^]]*]|\\(.)|([$€£¥])|\[[^]]*]|[_*].')


def _cell_text(element: ElementTree.Element) -> str:
    runs = element.findall("{*}t") + element.findall("{*}r/{*}t")
    text = "".join(run.text or "" for run in runs)
    return re.sub("_x(00[0-9A-F]{2})_", lambda escape: chr(int(escape[1], 16)), text)


def _number_formats(book: zipfile.ZipFile) -> list[str]:
    """Return the format code of each style, as it is for a positive number."""
    if "xl/styles.xml" not in book.namelist():
        return []
    styles = ElementTree.fromstring(book.read("xl/styles.xml"))
    own = styles.iterfind("{*}numFmts/{*}numFmt")
    codes = _BUILT_IN | {int(n.get("numFmtId", 0)): n.get("formatCode", "") for n in own}
    used = (int(style.get("numFmtId", 0)) for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return [codes.get(n, "").split(";")[0] for n in used]


def _number(value: str, code: str) -> str:
    """Return a number with the text that its format puts around it, and all its digits.

    >>> _number("8.199999999999999", ""), _number("18", '"$"#,##0'), _number("0.64", "0%")
    ('8.2', '$18', '64%')
    """
    bare = _LITERAL.sub(lambda own: " " * len(own[0]), code)
    start = next((at for at, sign in enumerate(bare) if sign in "0#?Gg"), 0)
    before, after = (
        "".join("".join(own) for own in _LITERAL.findall(part))
        for part in (code[:start], code[start:])
    )
    shown = f"{100 * float(value):.12g}%" if "%" in bare else f"{float(value):.15g}"
    return f"{before}{value if value.isdigit() and '%' not in bare else shown}{after}".strip()


def _shown(cell: ElementTree.Element, strings: list[str], formats: list[str]) -> str:
    """Return a cell as a spreadsheet shows it, or a failure text if what was typed is lost."""
    kind, value, inline = cell.get("t", "n"), cell.findtext("{*}v", ""), cell.find("{*}is")
    code = formats[int(cell.get("s", 0))] if formats and kind == "n" and value else ""
    if kind == "e":
        return f"[error: the cell holds {value}]"
    if kind == "d" or re.search("(?i)[dmyhs]", _LITERAL.sub("", code)):
        return f"[error: made a date or time ({value[:8]}); save it as text]"
    if kind == "b":
        return "TRUE" if value == "1" else "FALSE"
    if kind == "n" and value:
        return _number(value, code)
    if kind == "s":
        value = strings[int(value)]
    value = value if inline is None else _cell_text(inline)
    return f"[error: cut at a cell's {_CELL:,} characters]" if len(value) == _CELL else value


def _place(reference: str) -> tuple[int, int]:
    """Return the row and column of a cell such as B3, each from 1."""
    letters, column = reference.rstrip("0123456789"), 0
    for letter in letters[:3]:
        column = 26 * column + ord(letter) - ord("@")
    return int(reference[len(letters) :] or 0), column


def _sheet_rows(book: zipfile.ZipFile) -> list[list[str]]:
    if sum(part.file_size for part in book.infolist()) > MAX_DOCUMENT:
        raise ValueError(f"it unpacks to over {MAX_DOCUMENT:,} bytes")
    names = (name for name in book.namelist() if re.fullmatch(r"xl/worksheets/\w+\.xml", name))
    every = (ElementTree.fromstring(book.read(name)) for name in names)
    sheets = [own for own in every if own.find("{*}sheetData/{*}row/{*}c/*") is not None]
    if len(sheets) != 1:
        raise ValueError(f"{len(sheets)} of its sheets have cells")
    strings, formats = [], _number_formats(book)
    if "xl/sharedStrings.xml" in book.namelist():
        strings = list(map(_cell_text, ElementTree.fromstring(book.read("xl/sharedStrings.xml"))))
    # pandas saves any text that starts with = as a formula, whose result is empty or 0. Only a
    # workbook that a spreadsheet has calculated has a chain of calculations.
    no_result = ("",) if "xl/calcChain.xml" in book.namelist() else ("", "0")
    rows: dict[int, list[str]] = {}
    for row in sheets[0].iterfind("{*}sheetData/{*}row"):
        cells = rows[int(row.get("r", len(rows) + 1))] = []
        for cell in row:
            cells += [""] * (_place(cell.get("r", ""))[1] - 1 - len(cells))
            formula, result = cell.findtext("{*}f"), cell.findtext("{*}v", "")
            is_text = formula and result in no_result and cell.get("t") != "str"
            cells.append(f"={formula}" if is_text else _shown(cell, strings, formats))
    for merged in sheets[0].iterfind("{*}mergeCells/{*}mergeCell"):  # shown in each of its rows
        (top, column), (bottom, _) = map(_place, merged.get("ref", "").split(":"))
        for cells in (rows[number] for number in rows if top < number <= bottom):
            cells += [""] * (column - len(cells))
            cells[column - 1] = "".join(rows.get(top, [])[column - 1 : column])
    return list(rows.values())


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


def _joins_rows(cells: list[str], separator: str) -> bool:
    """Return whether lines of one record look like rows: each is full, with an id in one column.

    >>> [_joins_rows(["001", said], ",") for said in ("A man\\n002,Rain", "Rain\\nthen, wind")]
    [True, False]
    """
    lines = (line.split(separator) for line in separator.join(cells).splitlines())
    ids = Counter(
        (column, re.sub(r"\d", "0", start[0]))
        for own in lines
        if len(own) >= len(cells)
        for column, cell in enumerate(own)
        if (start := re.match(r"[A-Za-z_]*\d{3,}(?=[\w:-]*$)", cell))
    )
    return any(count > 1 for count in ids.values())


def read_table(path: Path, known: Collection[str]) -> list[tuple[int, dict[str, str]]]:
    """Return each row with its line. The header is the line with the `known` folded names."""
    text = _workbook_text(path) if path.suffix.lower() == ".xlsx" else read_text(path, newline="")
    faults, rows = Faults(path), []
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
            elif reader.line_num > line - first and _joins_rows(cells, separator):
                faults.add(line, "a quote opens here, and takes the next rows into one cell.")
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
