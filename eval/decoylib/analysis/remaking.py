"""A folder of `tables`, `study` or `diagnose`, made again from its record and a reviewer's runs.

The record is someone else's file. It only chooses among the options of those commands, and among
the files that the reviewer has named.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..base import checksums, folder_records
from ..base.console import VERSION, InputError, some
from ..base.folder_records import Making
from ..base.output_files import encode
from ..base.records import Row
from ..scoring.choices import Choices
from ..scoring.sources import Source
from . import diff_causes, makers, recipes, stored
from .recipes import GET_UNEDITED, Listed, Made

COMMANDS = ("tables", "study", "diagnose")


class FileVerdict(NamedTuple):
    """How one file compares with the one that was made again."""

    path: Path
    state: str  # This is "identical", "same cells", "different" or "unchecked".
    lines: list[str]


class Remade(NamedTuple):
    making: Making
    made: Made

    def causes(self) -> list[str]:
        """Return what the record shows of why the files might differ now."""
        recorded = self.making.details.get("signatures")
        pairs = zip(
            recorded if isinstance(recorded, list) else (),
            dict.fromkeys(self.made.signatures),
            strict=False,
        )
        causes = [
            cause
            for was, now in pairs
            for cause in diff_causes.by_signature(str(was), now).values()
        ]
        if self.making.version != VERSION:
            causes.append(
                f"they were made by decoybench {self.making.version}, and this is {VERSION}."
            )
        return list(dict.fromkeys(causes))


def makings_of(claim: Path) -> list[Making]:
    """Return the recorded calls that wrote a folder, or a file in one."""
    folder = claim if claim.is_dir() else claim.parent
    _check_inside(folder / folder_records.NAME)
    calls = [call for call in folder_records.read(folder) if call.command in COMMANDS]
    return calls if claim.is_dir() else [call for call in calls if claim.name in call.files][-1:]


def _check_inside(path: Path) -> None:
    if path.is_symlink() and path.resolve().parent != path.parent.resolve():
        raise InputError(
            f"{path} is a link that leads out of its folder, so it is not read. Put a copy of the "
            "file in the link's place."
        )


def again(making: Making, folder: Path, offered: Sequence[Source], places: Choices) -> Remade:
    """Make a call's files again, from the offered runs and the dataset that `places` names."""
    record = folder / folder_records.NAME
    recipe = recipes.from_record(making, places, record)
    for option, paths in (
        ("data", [places.data] if places.data else []),
        ("lexicon", places.lexicon),
    ):
        _check_same_files(_rows(making, option, record), paths, option, record)
    wanted = _rows(making, "runs", record)
    if not wanted:
        raise InputError(f"{record} lists no runs. {GET_UNEDITED}")
    return Remade(making, makers.made(recipe, _offered_for(wanted, offered, record)))


def _rows(making: Making, key: str, record: Path) -> list[Row]:
    """Return the files that a record lists under a key, each with a name and a hash."""
    rows = making.details.get(key, [])
    if not isinstance(rows, list) or not all(map(_is_file_row, rows)):
        raise InputError(f"{record} has a faulty list under {key!r}. {GET_UNEDITED}")
    return rows


def _is_file_row(row: Any) -> bool:
    if not isinstance(row, dict) or not isinstance(row.get("factors", {}), dict):
        return False
    texts = [row.get("name"), row.get("sha256"), row.get("record_sha256", "")]
    return all(isinstance(text, str) for text in (*texts, *row.get("factors", {}).values()))


def _hashes(path: Path | None) -> set[str]:
    """Return a file's hashes under either kind of line end. No file has the hash ""."""
    return checksums.hashes_of(path.read_bytes()) if path and path.is_file() else {""}


def _check_same_files(wanted: list[Row], paths: Sequence[Path], option: str, record: Path) -> None:
    """Refuse a --data or --lexicon that is not the file that the record names."""
    pairs = zip(wanted, paths, strict=False)
    if len(wanted) == len(paths) and all(row["sha256"] in _hashes(path) for row, path in pairs):
        return
    if not wanted:
        raise InputError(f"by {record}, the files were made without --{option}. Drop it.")
    raise InputError(
        f"by {record}, the files were made with --{option} {some(row['name'] for row in wanted)}. "
        f"Get the same file from the author, and name it with --{option}."
    )


def _offered_for(wanted: list[Row], offered: Sequence[Source], record: Path) -> list[Listed]:
    """Return the offered run for each recorded one, under the name that it had then."""
    hashes = [(source, _hashes(source.path), _hashes(source.record_path)) for source in offered]
    listed: list[Listed] = []
    faults = []
    for row in wanted:
        name = Path(row["name"])
        same_answers = [
            (source, of_record) for source, of_run, of_record in hashes if row["sha256"] in of_run
        ]
        same = [
            source
            for source, of_record in same_answers
            if row.get("record_sha256", "") in of_record
        ]
        if same:
            source = min(same, key=lambda source: source.model != name.stem)
            listed.append((source._replace(model=name.stem), row.get("factors", {})))
        else:
            faults.append(_why_missing(row, [source for source, _ in same_answers], offered))
    if faults:
        remedy = (
            "Get each run from the author, unchanged and with its .run.json, and name it with "
            "--predictions."
        )
        raise InputError("\n  ".join([f"{record} lists runs that are not here.", *faults, remedy]))
    return listed


def _why_missing(row: Row, same_answers: Sequence[Source], offered: Sequence[Source]) -> str:
    """Return why none of the offered runs is the one in this row of a folder's record."""
    name = row["name"]
    if not row["sha256"]:
        return f"{name} was rows in a program's memory, and no file, so it cannot be checked."
    if same_answers:
        run = same_answers[0]
        state = "another run record than it had" if run.record_path else "lost its .run.json"
        return f"{run.name} holds the answers of {name}, but has {state}."
    if namesakes := [source.name for source in offered if Path(source.name).name == name]:
        return f"{some(namesakes)} has other bytes than the {name} that was used."
    return f"{name} is missing."


def verdicts(claim: Path, remade: Sequence[Remade]) -> Iterator[FileVerdict]:
    """Yield a verdict on a claimed file, or on each file in a claimed folder."""
    if claim.is_dir():
        visible = (path for path in sorted(claim.iterdir()) if not path.name.startswith("."))
        paths = [path for path in visible if path.is_file() and path.name != folder_records.NAME]
    else:
        paths = [claim]
    for path in paths:
        # Where two calls write a file of one name, the record says whose it is now.
        listing = [call for call in remade if path.name in call.making.files]
        making_it = [call for call in listing or remade if path.name in call.made.files]
        if making_it:
            _check_inside(path)
            yield _compared(path, making_it[-1].made.files[path.name])
        elif listing:
            yield FileVerdict(path, "different", ["the recorded command does not write this file"])
        else:
            yield FileVerdict(
                path, "unchecked", ["no command that can be repeated wrote this file"]
            )


def _compared(path: Path, text: str) -> FileVerdict:
    if path.read_bytes() == encode(text):
        return FileVerdict(path, "identical", [])
    lines = stored.differences_from(path, text, rounded=True)
    return FileVerdict(path, "different" if lines else "same cells", lines)
