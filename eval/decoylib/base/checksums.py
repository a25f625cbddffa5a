"""checksums.json: the SHA-256 of each file of a dataset, by its relative path."""

import hashlib
from contextlib import suppress
from pathlib import Path

from .console import InputError
from .output_files import json_text, write_files
from .records import LFS_POINTER, Row, inside, read_json, sha256
from .releases import subset_record

COVERED = ("data", "media", "predictions", "results", "eval/lexicon")


def covered_files(folder: Path) -> list[str]:
    paths = (path for name in COVERED for path in (folder / name).rglob("*") if path.is_file())
    names = (path.relative_to(folder).as_posix() for path in paths)
    return sorted(name for name in names if "/." not in name)


def pinned(folder: Path) -> Row:
    """Return the hashes that a dataset lists, if it has any. `verify` says what ails the list."""
    with suppress(InputError):
        return read_json(folder / "checksums.json")
    return {}


def pinned_runs(folder: Path) -> set[str]:
    """Return the hashes of the predictions that a dataset pins, or that a subset's parent did."""
    own = (str(value) for name, value in pinned(folder).items() if name.startswith("predictions"))
    return {*own, *subset_record(folder).get("pinned", ())}


def check_ours(folder: Path) -> None:
    """Refuse to refreeze a dataset that our builders did not make."""
    if not any((folder / "data").glob("o[ts][ct]_build.json")):
        raise InputError(
            f"{folder} was not made by decoybench's builders, so what it has frozen is its "
            "publisher's to change. Drop --update."
        )


def update(folder: Path) -> int:
    """Rewrite checksums.json and return how many files it lists."""
    hashes = {name: sha256(folder / name) for name in covered_files(folder)}
    write_files({folder / "checksums.json": json_text(hashes)}, force=True)
    return len(hashes)


def repin(folder: Path, names: list[str]) -> None:
    """Update the hashes of these files alone, so that a change to any other still shows."""
    path = folder / "checksums.json"
    hashes = read_json(path) if path.exists() else {}
    hashes |= {name: sha256(folder / name) for name in names}
    write_files({path: json_text(dict(sorted(hashes.items())))}, force=True)


def check(folder: Path) -> tuple[int, list[str], list[str]]:
    """Return how many files are listed, a line for each fault, and the files not listed."""
    path = folder / "checksums.json"
    hashes = read_json(path)
    if not hashes:
        raise InputError(f"{path} lists no files. Restore it.")
    faults = []
    for name, value in hashes.items():
        file, expected = inside(folder, name, path), str(value).strip().lower()
        if not file.is_file():
            faults.append(f"{name} is missing")
        elif sha256(file) != expected:
            faults.append(f"{name} {difference(file.read_bytes(), expected)}")
    return len(hashes), faults, [name for name in covered_files(folder) if name not in hashes]


def difference(content: bytes, expected: str) -> str:
    unix = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if any(
        hashlib.sha256(form).hexdigest() == expected
        for form in (unix, unix.replace(b"\n", b"\r\n"))
    ):
        return "differs only in its line ends (clone with `git -c core.autocrlf=false clone`)"
    if content.startswith(LFS_POINTER):
        return "is a Git LFS pointer (run `git lfs pull`)"
    return "has changed"


def check_new(folder: Path, option: str = "--output") -> None:
    """Refuse to build where there is a dataset already."""
    if (folder / "checksums.json").exists():
        raise InputError(f"{folder} holds a dataset already. Choose a new folder for {option}.")
