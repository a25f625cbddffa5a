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

from .console import InputError, Options, note, warn
from .records import Row, read_json
from .releases import ROOT

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _is_formula(text: str) -> bool:
    return text.startswith(FORMULA_STARTS) and not re.fullmatch(r"-\d+(\.\d+)?", text)


def csv_text(header: Iterable[str], rows: Iterable[Iterable[object]], *, raw: bool = False) -> str:
    """Return a table as OTC-Bench encodes it: BOM, CRLF, minimal quoting.

    Unless `raw`, text that a spreadsheet would run as a formula is led by an apostrophe.
    """
    if not raw:
        rows = ([f"'{c}" if type(c) is str and _is_formula(c) else c for c in row] for row in rows)
    out = io.StringIO(newline="")
    out.write("\ufeff")
    writer = csv.writer(out)
    writer.writerow(header)
    writer.writerows(rows)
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
    Options(parser).flag("--force", "let the output replace frozen results, or other files")


def is_frozen(path: Path) -> bool:
    """Return whether the file exists and its dataset's checksums.json pins it."""
    for listed in filter(Path.is_file, (folder / "checksums.json" for folder in path.parents)):
        with suppress(InputError):  # it is some other tool's
            name = path.relative_to(listed.parent).as_posix()
            return path.exists() and name in {listed.name, *read_json(listed)}
    return False


def _kind(text: str) -> object:
    """Return what tells one kind of output from another: a table's last columns, or a first word.

    The first columns may be the user's factors. Only some files have `unread` or `fields`.
    """
    text = text.removeprefix("\ufeff").lstrip()
    columns = text.partition("\n")[0].strip().split(",")
    if text.startswith(("<", "|", "%")):
        return text.split()[0], "decoybench" in text and text.startswith("<!")
    with suppress(ValueError, TypeError, RecursionError):
        columns = list(json.JSONDecoder().raw_decode(text)[0])
    return [column for column in columns if column not in ("unread", "fields")][-3:]


def _is_another_kind(path: Path, content: str | bytes) -> bool:
    if isinstance(content, bytes) or not path.exists():
        return False
    old = path.read_text("utf-8", "replace")
    return bool(old.strip()) and _kind(old) != _kind(content)


def check_output(path: Path, *, inputs: Iterable[Path] = (), force: bool = False) -> Path:
    """Return the real path of an output, or refuse it."""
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
    """Write every file under a temporary name, then give them all their names.

    `force` lets them replace frozen files, and files of another kind.
    """
    targets = [check_output(path, inputs=inputs, force=force) for path in files]
    if not force and (others := [path for path in files if _is_another_kind(path, files[path])]):
        raise InputError(
            f"{others[0]} is no earlier output of this command, and what it holds would be lost. "
            "Choose another output path."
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


def write_folder(
    folder: Path,
    files: Mapping[str, str],
    inputs: Sequence[Path],
    force: bool,
    others: Iterable[str] = (),
) -> None:
    """Write a command's files, and warn of `others` of its kind that an earlier one left."""
    write_files({folder / name: text for name, text in files.items()}, inputs=inputs, force=force)
    note(f"wrote {', '.join(files)} in {folder}")
    if stale := [name for name in others if name not in files and (folder / name).exists()]:
        warn(f"left from an earlier command, and not of these runs: {', '.join(stale)}.")
