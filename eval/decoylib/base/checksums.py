"""checksums.json: the SHA-256 of each file of a dataset, by its relative path."""

import hashlib
from contextlib import suppress
from pathlib import Path

from .console import InputError
from .output_files import json_text, write_files
from .records import LFS_POINTER, Row, inside, read_json, sha256
from .releases import subset_record

# checksums.json lists the files in these folders of a dataset.
COVERED = ("data", "media", "predictions", "results", "eval/lexicon")


def covered_files(folder: Path) -> list[str]:
    """Return the sorted relative paths that checksums.json should list, without hidden files."""
    paths = (path for subfolder in COVERED for path in (folder / subfolder).rglob("*"))
    names = (path.relative_to(folder).as_posix() for path in paths if path.is_file())
    return sorted(name for name in names if "/." not in name)


def pinned(folder: Path) -> Row:
    """Return the hashes in a dataset's checksums.json, or {} if it is missing or unreadable.

    It is left to `verify` to report what is wrong with the file.
    """
    with suppress(InputError):
        return read_json(folder / "checksums.json")
    return {}


def pinned_runs(folder: Path) -> set[str]:
    """Return the hashes of the prediction files that a dataset lists.

    For a subset, they include the hashes that the dataset it was drawn from listed.
    """
    hashes = pinned(folder)
    run_hashes = {str(hashes[name]) for name in hashes if name.startswith("predictions")}
    return run_hashes.union(subset_record(folder).get("pinned", ()))


def check_ours(folder: Path) -> None:
    """Refuse --update for a dataset that our builders did not make."""
    if not any((folder / "data").glob("o[ts][ct]_build.json")):
        raise InputError(
            f"{folder} was not made by decoybench's builders, so what it has frozen is its "
            "publisher's to change. Drop --update."
        )


def update(folder: Path) -> int:
    """Rewrite checksums.json and return how many files it lists.

    A dataset that has no .gitattributes gets one, so that git changes none of those files' bytes.
    """
    if not (folder / ".gitattributes").exists():
        write_files({folder / ".gitattributes": "* -text\n"})
    hashes = {name: sha256(folder / name) for name in covered_files(folder)}
    write_files({folder / "checksums.json": json_text(hashes)}, force=True)
    return len(hashes)


def repin(folder: Path, names: list[str]) -> None:
    """Update the hashes of these files alone, so that a change to any other file still shows."""
    path = folder / "checksums.json"
    hashes = read_json(path) if path.exists() else {}
    hashes |= {name: sha256(folder / name) for name in names}
    write_files({path: json_text(dict(sorted(hashes.items())))}, force=True)


def check(folder: Path) -> tuple[int, list[str], list[str]]:
    """Compare a dataset's files with its checksums.json.

    Return how many files are listed, a line for each that is missing or changed, and the names of
    the files that are not listed.
    """
    path = folder / "checksums.json"
    hashes = read_json(path)
    if not hashes:
        raise InputError(f"{path} lists no files. Restore it.")
    faults = []
    for name, listed_hash in hashes.items():
        file = inside(folder, name, path)
        expected = str(listed_hash).strip().lower()
        if not file.is_file():
            faults.append(f"{name} is missing")
        elif sha256(file) != expected:
            faults.append(f"{name} {_describe_change(file.read_bytes(), expected)}")
    unlisted = [name for name in covered_files(folder) if name not in hashes]
    return len(hashes), faults, unlisted


def hashes_of(content: bytes) -> set[str]:
    """Return the SHA-256 of a file's content as it is, with Unix line ends, and with Windows'."""
    with_unix_line_ends = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    forms = {content, with_unix_line_ends, with_unix_line_ends.replace(b"\n", b"\r\n")}
    return {hashlib.sha256(form).hexdigest() for form in forms}


def _describe_change(content: bytes, expected: str) -> str:
    """Return the words that say why a file's content does not have the expected SHA-256."""
    if expected in hashes_of(content):
        return "differs only in its line ends (clone with `git -c core.autocrlf=false clone`)"
    if content.startswith(LFS_POINTER):
        return "is a Git LFS pointer (run `git lfs pull`)"
    return "has changed"


def check_new(folder: Path, option: str = "--output") -> None:
    """Refuse to build in a folder that holds a dataset already."""
    if (folder / "checksums.json").exists():
        raise InputError(f"{folder} holds a dataset already. Choose a new folder for {option}.")
