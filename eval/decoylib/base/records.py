"""The one reader: JSON records from untidy files, or an error that names file, line and remedy."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import pairwise
from pathlib import Path
from typing import Any, TextIO, TypeVar

from .console import Faults, InputError, Missing, excerpt

Row = dict[str, Any]
_Member = TypeVar("_Member")
_Key = TypeVar("_Key")

MAX_TEXT = 64 * 2**20  # A line, a JSON array or a pretty-printed file may have so many characters.
MAX_DOCUMENT = 2**30  # An annotation file, a harness's log or a table may have so many bytes.
MAX_DEPTH = 200
LFS_POINTER = b"version https://git-lfs"  # The stand-in for a file in Git LFS starts so.
_GAP = re.compile(r"[\s\ufeff\x1a]*")  # Joining files leaves BOMs, and in cmd.exe a Ctrl-Z.


class _RepeatedKey(ValueError):
    """An object has a key twice, and a parser would silently keep the last."""


def _object(pairs: list[tuple[str, Any]]) -> Row:
    """Return the keys and values of a JSON object as a dict, refusing a key that is given twice."""
    row = dict(pairs)
    if len(row) < len(pairs):
        keys = sorted(key for key, _ in pairs)
        raise _RepeatedKey(next(a for a, b in pairwise(keys) if a == b))
    return row


_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_object)


def open_text(path: Path, *, newline: str | None = None, errors: str = "strict") -> TextIO:
    """Open a file as UTF-8, or as its byte-order mark says."""
    if not path.is_file():
        cause = "is a folder" if path.is_dir() else "is not a regular file"
        raise InputError(f"{path} {cause}. Check the path.") if path.exists() else Missing(path)
    with path.open("rb") as file:
        encoding = json.detect_encoding(file.read(4))
    return path.open(encoding=encoding, newline=newline, errors=errors)


def undecodable(path: Path) -> InputError:
    """Return the error for a file with bad bytes, having found their line."""
    line = 1
    with open_text(path, errors="replace") as file:
        while (chunk := file.read(2**20)) and "\ufffd" not in chunk:
            line += chunk.count("\n")
    line += chunk.partition("\ufffd")[0].count("\n")
    return InputError(
        f"{path}, line {line}: undecodable bytes. Save the file as UTF-8 (in Excel: CSV UTF-8). "
        "Unpack a compressed one, and convert a workbook with `benchmark.py import`."
    )


def read_text(path: Path, *, newline: str | None = None) -> str:
    try:
        with open_text(path, newline=newline) as file:
            if path.stat().st_size > MAX_DOCUMENT:
                raise InputError(f"{path} is over the limit of {MAX_DOCUMENT:,} bytes. Split it.")
            return file.read()
    except UnicodeError:
        raise undecodable(path) from None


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
    faults = Faults(path)
    empty = True
    try:
        with open_text(path) as file:
            is_large = path.stat().st_size > MAX_DOCUMENT  # Then it can be read only by lines.
            for line, value in _values(file, faults, MAX_TEXT if is_large else limit or MAX_TEXT):
                if isinstance(value, dict):
                    empty = False
                    yield line, value if raw_keys else folded(value, line, faults)
                else:
                    faults.add(line, f"expected a JSON object, found {excerpt(value)}.")
    except UnicodeError:
        raise undecodable(path) from None
    faults.check("Mend or remove these lines: the file needs one JSON object per line.")
    if empty:
        raise InputError(f"{path} is empty. Check that the step that writes it has finished.")


def folded(row: Row, line: int, faults: Faults) -> Row:
    """Return a row with its keys folded by `fold_key`."""
    if _are_folded(tuple(row)):
        return row
    keys = list(map(fold_key, row))
    tidy = dict(zip(keys, row.values(), strict=True))
    if any(tidy[key] not in (value,) for key, value in zip(keys, row.values(), strict=True)):
        faults.add(line, "two keys differ only in case or spaces. Keep one.")
    return tidy


@lru_cache(maxsize=64)  # The rows of a file nearly always have the same keys.
def _are_folded(keys: tuple[str, ...]) -> bool:
    return all(fold_key(key) == key for key in keys)


def _values(file: TextIO, faults: Faults, limit: int) -> Iterator[tuple[int, Any]]:
    """Yield the value on each line. From a line that is no whole object on, any layout is read."""
    for line, text in enumerate(iter(partial(file.readline, limit + 1), ""), 1):
        if len(text) > limit:
            faults.add(line, f"the line is longer than the limit of {limit:,} characters.")
            return
        if row := _whole_object(text):
            yield line, row
        elif not _GAP.fullmatch(text):
            yield from _free_values(text + file.read(limit + 1), line, faults, limit)
            return


def _whole_object(line: str) -> Row | None:
    """Return the object on a line, if the line holds one whole object and nothing else."""
    text = line.lstrip("\ufeff").strip(" \t\r\n")
    try:
        value, end = _DECODER.raw_decode(text)
        if text.count("[") + text.count("{") > MAX_DEPTH:
            _check_depth([value])
    except (ValueError, RecursionError):
        return None
    return value if end == len(text) and isinstance(value, dict) else None


def _free_values(text: str, line: int, faults: Faults, limit: int) -> Iterator[tuple[int, Any]]:
    """Yield the values of a text in any layout, with their lines. An array's items are values."""
    if line == 1:
        _check_is_json(text, faults)
    at = 0
    counted_to = 0
    in_array = False
    while (at := _after_gap(text, at)) < len(text):
        line += text.count("\n", counted_to, at)
        counted_to = at
        if text[at] in (",]" if in_array else "["):
            in_array = text[at] != "]"
            at += 1
            continue
        try:
            value, end = _DECODER.raw_decode(text, at)
            _check_depth([value])
        except (ValueError, RecursionError) as error:
            if len(text) > limit:
                break
            if in_array and isinstance(error, json.JSONDecodeError):
                line += text.count("\n", at, error.pos)
            at = text.find("\n{", at)  # Reading goes on at the next line that starts an object.
            is_cut = at < 0 and not text.rstrip().endswith(("}", "]"))
            faults.add(line, cause(error) + ("; the file seems cut short." if is_cut else "."))
            if at < 0 or in_array or faults.count >= 100:  # Each error scans the text again.
                return
        else:
            at = end
            yield line, value
    if len(text) > limit:
        faults.add(
            line, f"invalid JSON, or a line or array past the limit of {limit:,} characters."
        )
    elif in_array:
        faults.add(line, "the array is never closed; the file seems cut short.")


def _after_gap(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _check_is_json(text: str, faults: Faults) -> None:
    """Refuse a file that neither starts like JSON, nor has a line that starts an object."""
    if re.match(r"\s*[^\s\[{\ufeff]", text) and not re.search(r"(?m)^ *\{\"", text):
        faults.add(1, f"this is not JSON; it starts with {excerpt(text, 30)}.")
        if text.startswith(LFS_POINTER.decode()):
            faults.check("It is a Git LFS pointer, not the file. Run `git lfs pull`.")
        faults.check("If it is CSV or TSV, convert it with `benchmark.py import`.")


def _check_depth(level: list[Any]) -> None:
    """Raise if values are nested past the limit, which Python's own limit would leave to chance."""
    for _ in range(MAX_DEPTH):
        level = [inner for outer in level for inner in _containers_in(outer)]
        if not level:
            return
    raise RecursionError


def _containers_in(value: Any) -> list[Any]:
    """Return the objects and arrays that lie directly in a JSON value."""
    if not isinstance(value, dict | list):
        return []
    members = value.values() if isinstance(value, dict) else value
    return [member for member in members if isinstance(member, dict | list)]


def cause(error: Exception) -> str:
    """Return a JSON parser's error in a user's words."""
    if isinstance(error, _RepeatedKey):
        return f"the key {excerpt(error.args[0])} is given twice in one object"
    if isinstance(error, RecursionError):
        return f"JSON nested deeper than the limit of {MAX_DEPTH} levels"
    return f"invalid JSON ({getattr(error, 'msg', 'a number is too long').removesuffix(' at')})"


@lru_cache(maxsize=1024)
def fold_key(key: str) -> str:
    """Return a key, condition or operation without its case and spacing.

    >>> fold_key(" Audio-Only ")
    'audio_only'
    """
    return "_".join(key.lower().replace("-", " ").split())


def native(value: Any) -> Any:
    """Return a NumPy scalar as Python's own, and pandas' missing values as None."""
    kind = type(value)
    if kind.__name__ in ("NAType", "NaTType"):
        return None
    return value.item() if kind.__module__ == "numpy" and getattr(value, "ndim", 1) == 0 else value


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


def as_text(value: object) -> str:
    """Return a field of a suite for people to read."""
    if isinstance(value, list):
        return ", ".join(map(as_text, value))
    return str(value).lower() if isinstance(value, bool) else scalar(value)


def fold_id(value: object) -> str:
    """Return an id without its case, outer spaces or leading zeros.

    >>> fold_id(1531) == fold_id(" 01531") == fold_id("1531.0")
    True
    """
    text = (value.strip() if type(value) is str else scalar(value)).lower()
    digits = text.removesuffix(".0")  # A table's column of ids may have become floats.
    return (digits.lstrip("0") or "0") if digits.isdigit() else text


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


def flatten(row: Row, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield (dotted key, value). Objects in a list are keyed by their role, or their position.

    >>> dict(flatten({"Ref": {"donorLabel": "dog"}, "events": [{"role": "source", "name": "cat"}]}))
    {'ref.donor_label': 'dog', 'events.source.role': 'source', 'events.source.name': 'cat'}
    """
    for key, value in row.items():
        name = prefix + tidy_key(key)
        if isinstance(value, dict):
            yield from flatten(value, f"{name}.")
        elif isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
            tags = [fold_key(scalar(item.get("role"))) for item in value]
            distinct = all(tags) and len(set(tags)) == len(tags)
            for at, item in enumerate(value):
                yield from flatten(item, f"{name}.{tags[at] if distinct else at}.")
        else:
            yield name, value


def tidy_key(key: str) -> str:
    """Return a key in snake case: donorLabel and "Donor Label" both become donor_label."""
    plain = key.islower() and key.isidentifier()
    return key if plain else fold_key(re.sub("(?<=[a-z])(?=[A-Z])", "_", key))


def names(value: object) -> tuple[str, ...]:
    """Return a string, number or list of them as a tuple of names."""
    return tuple(filter(None, map(scalar, value if isinstance(value, list) else [value])))


def natural_order(text: str) -> list[tuple[str, float, str]]:
    """Return a key that sorts names as text, but the numbers in them by size.

    >>> sorted(["step-1000", "step-200", "lr-0.5", "lr-0.25", "base"], key=natural_order)
    ['base', 'lr-0.25', 'lr-0.5', 'step-200', 'step-1000']
    """
    pieces = re.findall(r"(\D*)(\d+(?:\.\d+)?|$)", text)
    return [(words, float(number or -1), number) for words, number in pieces]


def comma_separated(text: str) -> list[str]:
    """Return the words of an option such as "T, N-near"."""
    return [word.strip() for word in text.split(",") if word.strip()]


def grouped(
    members: Iterable[_Member], key: Callable[[_Member], _Key]
) -> dict[_Key, list[_Member]]:
    """Return things by their key, in the order in which the keys are met."""
    groups: dict[_Key, list[_Member]] = {}
    for member in members:
        groups.setdefault(key(member), []).append(member)
    return groups
