"""The record in a folder of results, which says how the folder was made.

It lists each command that wrote there, with its options and the hashes of its runs and its files.
So a file is replaced only if it still has the bytes that this command wrote, the files of the last
time that this time does not write are removed, and `replay` can make the folder again.

A record may come from someone else. So it may hold plain file names, and no other path.
"""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from . import checksums
from .console import VERSION, InputError, note
from .output_files import check_output, encode, is_frozen, json_text, write_files
from .records import Row, read_json

NAME = "made_by.json"
_FORMAT = 1


class Making(NamedTuple):
    """One call of a command that wrote into a folder."""

    command: str
    subjects: list[
        str
    ]  # A later call on any of these, such as a benchmark, takes this one's place.
    details: Row = {}  # `replay` needs these: the options, the runs and the signatures.
    files: dict[str, str] = {}  # This has the SHA-256 of each file that it wrote, by name.
    version: str = VERSION

    def takes_the_place_of(self, earlier: "Making") -> bool:
        return self.command == earlier.command and not set(self.subjects).isdisjoint(
            earlier.subjects
        )

    def wrote(self, path: Path) -> bool:
        """Return whether a file is as this call wrote it, but for its line ends."""
        return path.is_file() and self.files.get(path.name) in checksums.hashes_of(
            path.read_bytes()
        )


def read(folder: Path) -> list[Making]:
    """Return the calls that a folder's record lists, the latest last. It may have no record."""
    path = folder / NAME
    if not path.exists():
        return []
    record = read_json(path)
    listed = record.get("made")
    if (
        record.get("format") != _FORMAT
        or not isinstance(listed, list)
        or not all(map(_is_making, listed))
    ):
        raise InputError(
            f"{path} is not a record that this version of decoybench can read. Restore it, or move "
            "it away."
        )
    return [Making(**entry) for entry in listed]


def _is_making(entry: object) -> bool:
    if not isinstance(entry, dict) or entry.keys() != set(Making._fields):
        return False
    command, subjects, details, files, version = Making(**entry)
    if not (isinstance(subjects, list) and isinstance(details, dict) and isinstance(files, dict)):
        return False
    texts = [command, version, *subjects, *files.values()]
    return all(isinstance(text, str) for text in texts) and all(map(_is_plain_name, files))


def _is_plain_name(name: str) -> bool:
    """Return whether a name stands for a file in the folder itself, on any system."""
    return name not in ("", ".", "..", NAME) and name.isprintable() and set(name).isdisjoint("/\\:")


def foreign_files(folder: Path, files: Mapping[str, str], making: Making) -> list[Path]:
    """Return the files that writing these would lose: those that this command has not written."""
    earlier = [call for call in read(folder) if call.command == making.command]
    foreign = []
    for name, text in files.items():
        path = folder / name
        is_lost = path.is_file() and path.read_bytes() not in (b"", encode(text))
        if is_lost and not any(call.wrote(path) for call in earlier):
            foreign.append(path)
    return foreign


def write(
    folders: Mapping[Path, Mapping[str, str]], making: Making, inputs: Sequence[Path], force: bool
) -> None:
    """Write a command's files into one or more folders, and bring each one's record up to date.

    Nothing is written unless all of them can be.
    """
    for folder, files in folders.items():
        for name in (*files, NAME):
            check_output(folder / name, inputs=inputs, force=force)
        if not force and (foreign := foreign_files(folder, files, making)):
            raise InputError(
                f"{foreign[0]} was not written by `{making.command}`, or has been edited since, so "
                "what it holds would be lost. Choose another output, or pass --force to replace it."
            )
    for folder, files in folders.items():
        hashes = {name: hashlib.sha256(encode(text)).hexdigest() for name, text in files.items()}
        _write_folder(folder, files, making._replace(files=hashes), inputs)


def _write_folder(
    folder: Path, files: Mapping[str, str], making: Making, inputs: Sequence[Path]
) -> None:
    """Write a command's files and record, and remove its earlier files that no longer apply."""
    earlier = read(folder)
    # The record is written first, and lists both the old and the new files. If the command is
    # killed halfway, the next one then knows every file as its own.
    texts = {folder / NAME: _text([*earlier, making])}
    write_files(texts | {folder / name: text for name, text in files.items()}, force=True)
    kept = []
    for call in earlier:
        remaining = {name: value for name, value in call.files.items() if name not in files}
        if making.takes_the_place_of(call):
            _remove(call, (folder / name for name in remaining), inputs)
        elif remaining:
            kept.append(call._replace(files=remaining))
    write_files({folder / NAME: _text([*kept, making])}, force=True)


def _remove(call: Making, stale: Iterable[Path], inputs: Sequence[Path]) -> None:
    """Remove those of an earlier call's files that are unchanged, and name the others."""
    for path in filter(Path.is_file, stale):
        is_input = any(source.exists() and path.samefile(source) for source in inputs)
        if call.wrote(path) and not (is_input or is_frozen(path)):
            path.unlink()
        else:
            note(
                f"note: {path} is from other runs. It is not removed, since it has been edited, is "
                "in checksums.json, or is an input of this command."
            )


def _text(calls: Sequence[Making]) -> str:
    return json_text({"format": _FORMAT, "made": [call._asdict() for call in calls]})
