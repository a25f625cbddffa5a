"""Rewrites JSON, tags and tables as plain lines of the form "key: value", for prose.py to read."""

import re
from itertools import groupby

# This matches a key of JSON, or of a dict that Python printed, with the brace or comma before it.
JSON_KEY = r"""[{,]\s{0,40}["'][^"'\n]{1,60}["'] ?:"""
_KEY = r"""["']([^"']{1,60})["'] ?:"""
# These are the names of a field or a column that says whether a sound is heard.
_WHETHER_HEARD = r"(?:is[ _])?(?:present|audible|heard|detected)"
# This matches a field by which an object of JSON says that its sound is not heard.
_UNHEARD_FIELD = rf"""(?ix)["'](?:{_WHETHER_HEARD}["']:\ ?["']?(?:false|no)
    |(?:modality|type|source)["']:\ ?["'](?:visual|video|seen))\b["']?"""
_UNHEARD_KEY = "not heard"
# These are the ways in which a cell of a table says yes and no.
_YES = ("yes", "true", "✓", "✔", "✅")
_NO = ("no", "false", "✗", "✘", "❌")
# This matches the heading of a column that tells what is seen.
_SIGHT_COLUMN = r"(?i)\b(?:visuals?|video|pictures?|images?|screen|seen?|shown|frames?|scene)\b"
# This matches the line of dashes under a table's headings.
_TABLE_RULE = r"[ |:]*-[-|: ]*"


def plain_lines(text: str) -> list[str]:
    """Return a text's lines, with JSON keys, tags and table rows rewritten as "key: value"."""
    written = _tags_as_keys(_json_as_keys(text)).splitlines()
    if "|" not in text:
        return written
    lines: list[str] = []
    for has_bars, neighbours in groupby(written, lambda line: "|" in line):
        block = list(neighbours)
        lines += _table_as_keys(block) if has_bars else block
    return lines


def _json_as_keys(text: str) -> str:
    """Return JSON as one "key: value" line for each key. Other text is returned as it is."""
    if ":" not in text or not re.search(JSON_KEY, text):
        return text
    single_line = " ".join(text.split())
    # {"sound": "guitar", "heard": false} must not be read as a line that reports a guitar.
    single_line = re.sub(r"\{[^{}]*\}", _with_denial_in_each_key, single_line)
    keyed_lines = re.sub(_KEY, r"\n\1:", single_line)
    return re.sub(r"[\[\]{}\"]", " ", keyed_lines)  # This drops the brackets and the quotes.


def _with_denial_in_each_key(json_object: re.Match[str]) -> str:
    """Return an object of JSON, with every key renamed if a field says that it is not heard."""
    if not re.search(_UNHEARD_FIELD, json_object[0]):
        return json_object[0]
    other_fields = re.sub(_UNHEARD_FIELD, "", json_object[0])
    return re.sub(_KEY, f'"{_UNHEARD_KEY}":', other_fields)


def _tags_as_keys(text: str) -> str:
    r"""Return a text in which each opening tag starts a line as a key, and \boxed{ as "answer:".

    Closing tags, <br> and code fences become line breaks.

    >>> _tags_as_keys("<audio>rain</audio>")
    '\naudio: rain\n'
    """
    if not any(sign in text for sign in "<`\\"):
        return text
    text = re.sub(r"</\w{1,20}>|<br ?/?>|```\w{0,20}", "\n", text)
    return re.sub(r"<(\w{1,20})>|\\(boxed)\{", lambda tag: f"\n{tag[1] or 'answer'}: ", text)


def _table_as_keys(rows: list[str]) -> list[str]:
    """Return the plain lines of some neighbouring lines that each have a "|".

    They are a table with headings if the second is a line of dashes. Otherwise a line that opens
    with "|" is a lone row, and in any other line a "|" between spaces only ends a line.
    """
    lines = []
    if len(rows) > 2 and re.fullmatch(_TABLE_RULE, rows[1]):
        headings = _cells(rows[0])
        for row in rows[2:]:
            lines += _row_under_headings(_cells(row), headings)
        return lines
    for row in rows:
        lines += [_first_cell_as_key(_cells(row))] if row.startswith("|") else row.split(" | ")
    return lines


def _cells(row: str) -> list[str]:
    """Return the cells of a table's row, without spaces or emphasis around them."""
    between_borders = row.strip().removeprefix("|").removesuffix("|")
    return [cell.strip(" *") for cell in between_borders.split("|")]


def _first_cell_as_key(cells: list[str]) -> str:
    """Return the cells of a row "| a | b | c |" as "a : b , c"."""
    key, *values = [cell for cell in cells if cell] or [""]
    return f"{key} : {' , '.join(values)}" if values else key


def _row_under_headings(cells: list[str], headings: list[str]) -> list[str]:
    """Return the plain lines of a table's row.

    A yes or no under a heading such as "Audible" holds for the whole row. If a column tells what is
    seen, each cell gets a line under its own heading. Otherwise the row's first cell is its key.

    >>> _row_under_headings(["A dog", "Rain"], ["Picture", "Sound"])
    ['Picture: A dog', 'Sound: Rain']
    """
    columns = list(zip(headings, cells, strict=False))
    for heading, cell in columns:
        if re.match(rf"(?i){_WHETHER_HEARD}\b", heading) and cell.lower() in _YES + _NO:
            key = "heard" if cell.lower() in _YES else _UNHEARD_KEY
            return [f"{key}: {' ; '.join(text for text in cells if text.lower() not in _NO)}"]
    if any(re.search(_SIGHT_COLUMN, heading) for heading, _ in columns):
        return [f"{heading}: {cell}" for heading, cell in columns if cell]
    return [_first_cell_as_key(cells)]
