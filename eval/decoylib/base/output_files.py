"""The one writer: files appear whole or not at all, and never over an input or a frozen file."""

import argparse
import csv
import io
import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from .console import InputError, Options
from .records import Row, read_json
from .releases import ROOT

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
# A scorer's file may have or lack these, by what it holds or by which release wrote it.
_OPTIONAL_COLUMNS = {"unread", "fields", "other_model", "checks"}


def _guarded(cell: object) -> object:
    """Return a cell, led by an apostrophe if a spreadsheet would run it as a formula."""
    if type(cell) is not str or not cell.startswith(FORMULA_STARTS):
        return cell
    is_number = re.fullmatch(r"-\d+(\.\d+)?", cell)
    return cell if is_number else f"'{cell}"


def csv_text(header: Iterable[str], rows: Iterable[Iterable[object]], *, raw: bool = False) -> str:
    """Return a table as OTC-Bench encodes it: BOM, CRLF, minimal quoting.

    Unless `raw`, text that a spreadsheet would run as a formula is led by an apostrophe.
    """
    out = io.StringIO(newline="")
    out.write("\ufeff")
    writer = csv.writer(out)
    writer.writerow(header)
    writer.writerows(rows if raw else (map(_guarded, row) for row in rows))
    return out.getvalue()


def rows_csv(rows: Sequence[Row]) -> str:
    return csv_text(rows[0], (row.values() for row in rows))


def json_text(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def jsonl_text(rows: Iterable[Row]) -> str:
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def encode(content: str | bytes) -> bytes:
    """Return a file's bytes. A lone surrogate becomes its escape, which JSON reads back."""
    return content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content


def beside(path: Path, ending: str) -> Path:
    """Return the file that goes with an output: X.pairs.csv for X.csv.

    >>> [beside(Path(name), ".pairs.csv").name for name in ("x.csv", "qwen2.5")]
    ['x.pairs.csv', 'qwen2.5.pairs.csv']
    """
    if not path.name or path.name == "..":
        raise InputError(f"{path} is a folder. Name a file to write.")
    is_extension = path.suffix[1:].lower() in "csv tsv json jsonl ndjson html htm txt".split()
    return path.with_name((path.stem if is_extension else path.name) + ending)


def add_force_option(parser: argparse.ArgumentParser) -> None:
    Options(parser).flag(
        "--force", "replace existing files even if they were edited or are not from this command"
    )


def is_frozen(path: Path) -> bool:
    """Return whether the file exists and its dataset's checksums.json pins it."""
    for listed in filter(Path.is_file, (folder / "checksums.json" for folder in path.parents)):
        with suppress(InputError):  # The file is some other tool's.
            name = path.relative_to(listed.parent).as_posix()
            return path.exists() and name in {listed.name, *read_json(listed)}
    return False


def _columns(content: bytes) -> set[str]:
    """Return the columns of a CSV, or the keys of a JSON file's first object, or else nothing."""
    text = content.decode("utf-8-sig", "replace").lstrip()
    if not text.startswith("{"):
        header = text.partition("\n")[0].strip()
        return set(header.split(",")) if "," in header else set()
    with suppress(ValueError, RecursionError):
        return set(json.JSONDecoder().raw_decode(text)[0])
    return set()


def _would_lose(path: Path, content: bytes) -> bool:
    """Return whether a file holds something other than an earlier table of the same columns."""
    old = path.read_bytes() if path.exists() else b""
    if old in (b"", content):
        return False
    columns = _columns(content) - _OPTIONAL_COLUMNS
    return not columns or columns != _columns(old) - _OPTIONAL_COLUMNS


def check_output(path: Path, *, inputs: Iterable[Path] = (), force: bool = False) -> Path:
    """Return the real path of an output, refusing one that must not be written."""
    real = Path(os.path.realpath(path))
    if real.exists() and not real.is_file():
        raise InputError(f"{path} is a folder or a device. Name a file to write.")
    if real.exists() and any(source.exists() and real.samefile(source) for source in inputs):
        raise InputError(f"{path} is an input of this command. Choose another output path.")
    if ROOT.name == "_decoybench" and real.is_relative_to(ROOT):
        raise InputError(f"{path} is inside the installed program. Write to a folder of your own.")
    if not force and (is_frozen(real) or is_frozen(Path(os.path.abspath(path)))):
        raise InputError(
            f"{path} is frozen: checksums.json pins it. Choose another output path "
            "(`benchmark.py replay --update` refreezes results)."
        )
    if path.is_symlink() and "blobs" in real.parts[-3:-1]:
        raise InputError(
            f"{path} is a link into a download cache, which writing would corrupt. Choose an "
            "output path outside the cache."
        )
    return real


def write_files(
    files: Mapping[Path, str | bytes], *, inputs: Sequence[Path] = (), force: bool = False
) -> None:
    """Write every file under a temporary name, and then give them their names, in order.

    Without `force`, a file is replaced only if it is a table with the same columns, and not frozen.
    """
    targets = [check_output(path, inputs=inputs, force=force) for path in files]
    for path, content in files.items():
        if not force and _would_lose(path, encode(content)):
            raise InputError(
                f"{path} is not an earlier output of this command, so what it holds would be lost. "
                "Move it away, or choose another output path."
            )
    drafts = [path.with_name(f".{path.name[:100]}.{os.getpid()}.part") for path in targets]
    try:
        for (path, content), draft in zip(files.items(), drafts, strict=True):
            try:
                draft.parent.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(encode(content))
            except OSError as error:
                raise InputError(
                    f"cannot write {path}: {error.strerror}. Choose a writable folder with space."
                ) from None
        for draft, target in zip(drafts, targets, strict=True):
            draft.replace(target)
    finally:
        for draft in filter(os.path.lexists, drafts):
            draft.unlink()


def would_change(path: Path, content: str | bytes, inputs: Iterable[Path] = ()) -> bool:
    """Return whether writing this would replace a file that holds something else."""
    return check_output(path, inputs=inputs).exists() and path.read_bytes() != encode(content)
