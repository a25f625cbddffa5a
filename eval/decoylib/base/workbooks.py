"""An XLSX workbook of one sheet as CSV text, with each cell as a spreadsheet shows it."""

import csv
import io
import re
import zipfile
import zlib
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from .console import InputError
from .records import MAX_DOCUMENT

_CELL_LIMIT = 32_767  # A workbook cuts a cell's text at this many characters.
# A workbook refers to these number formats by their ids alone. Each code here stands for a whole
# kind of format: percentages, dates and times, and money.
_BUILT_IN_FORMATS = {
    **dict.fromkeys((9, 10), "0%"),
    **dict.fromkeys((*range(14, 23), *range(45, 48)), "d"),
    **dict.fromkeys((5, 6, 7, 8, 42, 44), "$0"),
}
# These are the parts of a format code that do not stand for digits. The groups capture the text
# that is shown: quoted text, a currency in brackets, an escaped character, or a currency sign.
# Other brackets and padding show nothing.
_LITERAL = re.compile(r'"([^"]*)"|\[\$([^]-]*)[^]]*]|\\(.)|([$€£¥])|\[[^]]*]|[_*].')
_UNREADABLE = (zipfile.BadZipFile, zlib.error, ElementTree.ParseError, ValueError, IndexError)


def as_csv(path: Path) -> str:
    """Return a workbook's one sheet as CSV."""
    text = io.StringIO(newline="")
    try:
        with zipfile.ZipFile(path) as book:
            csv.writer(text).writerows(_sheet_rows(book))
    except _UNREADABLE as error:
        raise InputError(f"{path} is no workbook of one sheet ({error}). Save it as CSV.") from None
    return text.getvalue()


def _sheet_rows(book: zipfile.ZipFile) -> list[list[str]]:
    """Return the text of every cell of a workbook's one sheet, row by row."""
    if sum(part.file_size for part in book.infolist()) > MAX_DOCUMENT:
        raise ValueError(f"it unpacks to over {MAX_DOCUMENT:,} bytes")
    sheet = _only_sheet(book)
    formats = _number_formats(book)
    strings = _shared_strings(book)
    # Only a workbook that a spreadsheet has calculated has a chain of calculations.
    is_calculated = "xl/calcChain.xml" in book.namelist()
    rows: dict[int, list[str]] = {}
    for row in sheet.iterfind("{*}sheetData/{*}row"):
        row_number = int(row.get("r", len(rows) + 1))
        cells: list[str] = []
        for cell in row:
            _, column = _row_and_column(cell.get("r", ""))
            _pad(cells, column - 1)
            cells.append(
                _text_saved_as_formula(cell, is_calculated) or _shown(cell, strings, formats)
            )
        rows[row_number] = cells
    _fill_merged_cells(sheet, rows)
    return list(rows.values())


def _pad(cells: list[str], length: int) -> None:
    """Add empty cells to a row until it has at least this length."""
    cells += [""] * (length - len(cells))


def _only_sheet(book: zipfile.ZipFile) -> Element:
    """Return the sheet that has cells. Raise ValueError unless exactly one has."""
    names = (name for name in book.namelist() if re.fullmatch(r"xl/worksheets/\w+\.xml", name))
    sheets = (ElementTree.fromstring(book.read(name)) for name in names)
    filled = [sheet for sheet in sheets if sheet.find("{*}sheetData/{*}row/{*}c/*") is not None]
    if len(filled) != 1:
        raise ValueError(f"{len(filled)} of its sheets have cells")
    return filled[0]


def _number_formats(book: zipfile.ZipFile) -> list[str]:
    """Return, for each cell style of a workbook, the code that formats a positive number."""
    if "xl/styles.xml" not in book.namelist():
        return []
    styles = ElementTree.fromstring(book.read("xl/styles.xml"))
    codes = dict(_BUILT_IN_FORMATS)
    for custom_format in styles.iterfind("{*}numFmts/{*}numFmt"):
        codes[int(custom_format.get("numFmtId", 0))] = custom_format.get("formatCode", "")
    format_ids = (int(style.get("numFmtId", 0)) for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return [codes.get(format_id, "").split(";")[0] for format_id in format_ids]


def _shared_strings(book: zipfile.ZipFile) -> list[str]:
    """Return the list of texts to which a workbook's cells refer by index."""
    if "xl/sharedStrings.xml" not in book.namelist():
        return []
    return list(map(_string_text, ElementTree.fromstring(book.read("xl/sharedStrings.xml"))))


def _string_text(string: Element) -> str:
    """Return the text of a string element, with its runs joined and escapes like _x000D_ undone."""
    runs = string.findall("{*}t") + string.findall("{*}r/{*}t")
    text = "".join(run.text or "" for run in runs)
    return re.sub("_x(00[0-9A-F]{2})_", lambda escape: chr(int(escape[1], 16)), text)


def _row_and_column(reference: str) -> tuple[int, int]:
    """Return the row and the column of a cell such as B3, each counted from 1."""
    letters = reference.rstrip("0123456789")
    digits = reference[len(letters) :]
    column = 0
    for letter in letters[:3]:
        column = 26 * column + ord(letter) - ord("A") + 1
    return int(digits or 0), column


def _text_saved_as_formula(cell: Element, is_calculated: bool) -> str:
    """Return a cell's formula with its "=" if the formula has no result, and otherwise "".

    pandas saves any text that starts with "=" as a formula, whose result is empty or 0. So 0 is a
    real result only in a workbook that a spreadsheet has calculated.
    """
    formula = cell.findtext("{*}f")
    if not formula or cell.get("t") == "str":
        return ""
    result = cell.findtext("{*}v", "")
    has_no_result = result == "" or (result == "0" and not is_calculated)
    return f"={formula}" if has_no_result else ""


def _shown(cell: Element, strings: list[str], formats: list[str]) -> str:
    """Return a cell as a spreadsheet shows it, or "[error: ...]" if what was typed is lost."""
    kind = cell.get("t", "n")
    value = cell.findtext("{*}v", "")
    is_number = kind == "n" and value != ""
    format_code = formats[int(cell.get("s", 0))] if formats and is_number else ""
    if kind == "e":
        return f"[error: the cell holds {value}]"
    if kind == "d" or _is_date_format(format_code):
        return f"[error: made a date or time ({value[:8]}); save it as text]"
    if kind == "b":
        return "TRUE" if value == "1" else "FALSE"
    if is_number:
        return _formatted_number(value, format_code)
    text = strings[int(value)] if kind == "s" else value
    inline_string = cell.find("{*}is")
    if inline_string is not None:
        text = _string_text(inline_string)
    if len(text) == _CELL_LIMIT:
        return f"[error: cut at a cell's {_CELL_LIMIT:,} characters]"
    return text


def _is_date_format(format_code: str) -> bool:
    """Return whether a format code shows a number as a date or a time."""
    return bool(re.search("(?i)[dmyhs]", _LITERAL.sub("", format_code)))


def _formatted_number(value: str, format_code: str) -> str:
    """Return a number with all its digits, and with the text that its format puts around it.

    >>> _formatted_number("8.199999999999999", ""), _formatted_number("18", '"$"#,##0')
    ('8.2', '$18')
    >>> _formatted_number("0.64", "0%")
    '64%'
    """
    blanked = _LITERAL.sub(lambda literal: " " * len(literal[0]), format_code)
    digits_start = next((index for index, sign in enumerate(blanked) if sign in "0#?Gg"), 0)
    before = _literal_text(format_code[:digits_start])
    after = _literal_text(format_code[digits_start:])
    number = float(value)
    if "%" in blanked:
        digits = f"{100 * number:.12g}%"
    elif value.isdigit():
        digits = value
    else:
        digits = f"{number:.15g}"
    return f"{before}{digits}{after}".strip()


def _literal_text(format_code: str) -> str:
    """Return the fixed text, such as a currency sign, that a part of a format code shows."""
    return "".join("".join(groups) for groups in _LITERAL.findall(format_code))


def _fill_merged_cells(sheet: Element, rows: dict[int, list[str]]) -> None:
    """Copy the text of each merged cell into every row that it spans, in its first column."""
    for merged in sheet.iterfind("{*}mergeCells/{*}mergeCell"):
        (top, column), (bottom, _) = map(_row_and_column, merged.get("ref", "").split(":"))
        text = "".join(rows.get(top, [])[column - 1 : column])  # The top row may lack this cell.
        for row_number, cells in rows.items():
            if top < row_number <= bottom:
                _pad(cells, column)
                cells[column - 1] = text
