"""The one reader: JSON records from untidy files, or an error that names file, line and remedy."""

import codecs
import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from itertools import compress, count
from pathlib import Path
from typing import Any, TextIO

from console import Faults, InputError, excerpt

Row = dict[str, Any]

MAX_TEXT = 64 * 2**20  # characters in one line, or in a JSON array or pretty-printed file
MAX_DOCUMENT = 2**30  # characters in an annotation file, a harness's log or a table
MAX_DEPTH = 200
LFS_POINTER = b"version https://git-lfs"  # how the stand-in for a file in Git LFS starts
ENCODINGS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
GAP = re.compile(r"[\s\ufeff\x1a]*")  # joining files leaves BOMs, and in cmd.exe a Ctrl-Z
DECODER = json.JSONDecoder(strict=False)


def open_text(path: Path, *, newline: str | None = None, errors: str = "strict") -> TextIO:
    """Open a file as UTF-8, or as its byte-order mark says."""
    if not path.is_file():
        cause = "is a folder" if path.is_dir() else "is not a regular file"
        raise InputError(f"{path} {cause if path.exists() else 'does not exist'}. Check the path.")
    with path.open("rb") as file:
        head = file.read(64)
    encoding = next((name for bom, name in ENCODINGS.items() if head.startswith(bom)), "utf-8-sig")
    if head.startswith(LFS_POINTER):
        raise InputError(f"{path} is a Git LFS pointer, not the file. Run `git lfs pull`.")
    if encoding == "utf-8-sig" and b"\0" in head:
        raise InputError(f"{path}, line 1: binary, or UTF-16 without a BOM. Save it as UTF-8 text.")
    return path.open(encoding=encoding, newline=newline, errors=errors)


class Undecodable(InputError):
    """A file is not text in its encoding."""


def undecodable(path: Path) -> InputError:
    """Return the error for a file with bad bytes, having found their line."""
    line = 1
    with open_text(path, errors="replace") as file:
        while (chunk := file.read(2**20)) and "\ufffd" not in chunk:
            line += chunk.count("\n")
    line += chunk.partition("\ufffd")[0].count("\n")
    return Undecodable(f"{path}, line {line}: undecodable bytes. Save the file as UTF-8.")


def read_text(path: Path, *, newline: str | None = None) -> str:
    try:
        with open_text(path, newline=newline) as file:
            text = file.read(min(path.stat().st_size, MAX_DOCUMENT) + 1)
    except UnicodeError:
        raise undecodable(path) from None
    if len(text) > MAX_DOCUMENT:
        raise InputError(f"{path} is over the limit of {MAX_DOCUMENT:,} characters. Split it.")
    return text


def read_json(path: Path) -> Row:
    """Return a file's one JSON object."""
    try:
        value = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", 1)
        raise InputError(
            f"{path}, line {line}: {cause(error)}. Mend or restore the file."
        ) from None
    if not isinstance(value, dict):
        raise InputError(
            f"{path}, line 1: expected one JSON object. Check that it is the right file."
        )
    return value


def read_records(
    path: Path, *, raw_keys: bool = False, limit: int = 0
) -> Iterator[tuple[int, Row]]:
    """Yield each object with its line, from JSON Lines, an array or pretty-printed objects.

    Keys are folded by `fold_key` unless `raw_keys`. Faults are raised after the last record.
    """
    faults, empty = Faults(path), True
    try:
        with open_text(path) as file:
            for lines, rows in blocks(file, faults, limit or MAX_TEXT):
                empty = False
                if raw_keys or all(key == fold_key(key) for key in set().union(*rows)):
                    yield from zip(lines, rows, strict=True)
                else:
                    yield from ((n, folded(r, n, faults)) for n, r in zip(lines, rows, strict=True))
    except UnicodeError:
        raise undecodable(path) from None
    faults.check("Mend or remove these lines: the file needs one JSON object per line.")
    if empty:
        raise InputError(f"{path} is empty. Check that the step that writes it has finished.")


def folded(row: Row, line: int, faults: Faults) -> Row:
    tidy: Row = {}
    for key, value in row.items():
        if tidy.setdefault(fold_key(key), value) not in (value,):
            faults.add(line, "two keys differ only in case or spaces. Keep one.")
    return tidy


def blocks(file: TextIO, faults: Faults, limit: int) -> Iterator[tuple[Sequence[int], list[Row]]]:
    """Yield objects and their lines, some hundreds at a time.

    Parsing a block of lines as one array takes half the time of parsing each. From the first
    block that is not one object per line, `free_values` reads the rest.
    """
    first = 1
    while text := file.read(2**16) + file.readline(limit + 1):
        split = text.split("\n")
        filled = list(map(str.strip, split))
        lines = list(compress(count(first), filled))
        longest = max(map(len, split))
        try:
            rows = DECODER.decode(f"[{','.join(filter(None, filled))}]")
            if longest > 5 * MAX_DEPTH or "[" in text:  # or it cannot be nested so deep
                check_depth(rows)
        except (ValueError, RecursionError):
            break
        if len(rows) != len(lines) or set(map(type, rows)) - {dict} or longest > limit:
            break
        if rows:
            yield lines, rows
        first += len(split) - 1
    else:
        return
    for line, value in free_values(text + file.read(limit + 1), first, faults, limit):
        if isinstance(value, dict):
            yield [line], [value]
        else:
            faults.add(line, f"expected a JSON object, found {excerpt(value)}.")


def free_values(text: str, line: int, faults: Faults, limit: int) -> Iterator[tuple[int, Any]]:
    """Yield the values of a text in any layout; the items of an array count as values."""
    if line == 1 and re.match(r"\s*[^\s\[{]", text) and not re.search(r"(?m)^ *\{\"", text):
        faults.add(1, f"this is not JSON; it starts with {excerpt(text, 30)}.")
        faults.check("If it is CSV or TSV, convert it with `benchmark.py import`.")
    at, counted, in_array = 0, 0, False
    while (at := GAP.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, at), at
        if text[at] in (",]" if in_array else "["):
            in_array, at = text[at] != "]", at + 1
            continue
        try:
            value, at = DECODER.raw_decode(text, at)
            check_depth([value])
        except (ValueError, RecursionError) as error:
            if len(text) > limit:
                break
            following = text.find("\n{", at)
            cut = following < 0 and not text.rstrip().endswith(("}", "]"))
            if in_array and isinstance(error, json.JSONDecodeError):
                line += text.count("\n", at, error.pos)
            faults.add(line, cause(error) + "; the file seems cut short." * cut + "." * (not cut))
            if following < 0 or in_array or faults.count >= 100:  # each error rescans the text
                return
            at = following
        else:
            yield line, value
    if len(text) > limit:
        faults.add(
            line, f"invalid JSON, or a line or array past the limit of {limit:,} characters."
        )
    elif in_array:
        faults.add(line, "the array is never closed; the file seems cut short.")


def check_depth(level: list[Any]) -> None:
    """Raise if values are nested past the limit, which Python's own limit would leave to chance."""
    for _ in range(MAX_DEPTH + 1):
        nested = (
            v.values() if isinstance(v, dict) else v for v in level if isinstance(v, dict | list)
        )
        if not (level := [item for items in nested for item in items]):
            return
    raise RecursionError


def cause(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return f"JSON nested deeper than the limit of {MAX_DEPTH} levels"
    return f"invalid JSON ({getattr(error, 'msg', 'a number is too long').removesuffix(' at')})"


def fold_key(key: str) -> str:
    """Return a key, condition or operation without its case and spacing.

    >>> fold_key(" Audio-Only ")
    'audio_only'
    """
    return "_".join(key.lower().replace("-", " ").split())


def scalar(value: object) -> str:
    """Return a string or number as text, and "" for anything else.

    >>> [scalar(value) for value in (" a ", 64, 64.0, 6.4, None, True, float("nan"), [1])]
    ['a', '64', '64', '6.4', '', '', '', '']
    """
    if isinstance(value, str):
        return value.strip()
    if type(value) is int:
        return str(value)
    is_finite = type(value) is float and value - value == 0
    return str(value).removesuffix(".0") if is_finite else ""


def fold_id(value: object) -> str:
    """Return an id without its case, outer spaces or leading zeros.

    >>> fold_id(1531) == fold_id(" 01531")
    True
    """
    text = (value.strip() if type(value) is str else scalar(value)).lower()
    return (text.lstrip("0") or "0") if text.isdigit() else text


def inside(folder: Path, name: object, place: object) -> Path:
    """Return folder/name for a name from a manifest, which may not lead out of the folder."""
    parts = scalar(name).replace("\\", "/").split("/")
    if not parts[0] or ".." in parts or ":" in parts[0] or not "".join(parts).isprintable():
        raise InputError(
            f"{place}: {excerpt(name)} is not a path inside {folder}. Make it relative."
        )
    return folder.joinpath(*parts)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(value: object) -> str:
    """Return the short hash of parsed data that goes into a signature."""
    text = json.dumps(value, sort_keys=True, check_circular=False)
    return hashlib.sha256(text.encode()).hexdigest()[:8]
