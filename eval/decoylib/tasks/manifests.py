"""An OST manifest as clips, whatever its fields are called (see manifest_keys.py)."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..base import releases
from ..base.console import Faults, InputError, excerpt
from ..base.records import Row, flatten, fold_id, names, read_records, scalar
from .manifest_keys import candidates, parse_fields, settle

# A row of each operation needs a reference for each of these roles.
REFERENCES = {
    "CLEAN": ("source",),
    "MUTE": ("source",),
    "SWAP": ("source", "donor"),
    "MIX": ("source", "donor"),
    "CLASH": ("audio", "subtitle"),
}
EVENTS = ("CLEAN", "MUTE", "SWAP", "MIX")
CLASH = ("CLASH",)
# Each manifest in data/ holds the rows of these operations.
FILES = {
    **{operation.lower(): (operation,) for operation in REFERENCES},
    "audio_event": EVENTS,
    "ost_diagbench": tuple(REFERENCES),
}


class Clip(NamedTuple):
    """A row of a manifest, with its fields identified."""

    id: str
    operation: str
    group: str  # This names the clip's cluster. A clip without a group has "#" and its id.
    references: dict[str, tuple[str, ...]]  # Each role has its label, and then its aliases.
    question: str
    line: int
    row: Row  # Nested fields are flattened to dotted keys.
    about: str = ""  # If a task asks several questions of one row, this tells them apart.


class Manifest(NamedTuple):
    """The clips of some operations in a manifest file."""

    path: Path
    operations: tuple[str, ...]  # These operations were asked for. The file may lack some.
    clips: dict[str, Clip]  # The keys are folded ids, in order.
    others: set[str]  # These are the folded ids of the rows that belong to another task.
    mapping: dict[str, str]  # This gives the key that holds each role.


class _NumberedRow(NamedTuple):
    """A flattened row of a manifest, with its line and its operation."""

    line: int
    operation: str
    row: Row


def operations_in(path: Path, fields: Sequence[str]) -> list[tuple[str, ...]]:
    """Return a list with EVENTS, CLASH or both, according to which rows a manifest has."""
    rows, _ = _read_rows(path, parse_fields(fields))
    present = {numbered.operation for numbered in rows}
    return [operations for operations in (EVENTS, CLASH) if present.intersection(operations)]


def load(
    path: Path, operations: tuple[str, ...], fields: Sequence[str] = (), *, references: bool = True
) -> Manifest:
    """Return a manifest's clips of some operations. `fields` are the values of --field.

    To ask a model, pass `references=False`. The references are then not looked for.
    """
    chosen = parse_fields(fields)
    all_rows, mapping = _read_rows(path, chosen)
    rows = [numbered for numbered in all_rows if numbered.operation in operations]
    if not rows:
        command = "score-clash" if all_rows[0].operation in CLASH else "score-events"
        raise InputError(
            f"{path} has no {'/'.join(operations)} rows. Use `benchmark.py {command}`."
        )
    if references:
        mapping |= _reference_keys(path, rows, chosen)
    if operations == CLASH:
        mapping["question"] = _key_of("question", path, rows, chosen, needed=not references)
    clips = _clips(path, rows, mapping)
    other_ids = {fold_id(numbered.row[mapping["id"]]) for numbered in all_rows} - set(clips)
    settled_keys = {role: key for role, key in mapping.items() if key}
    return Manifest(path, operations, clips, other_ids, settled_keys)


def _read_rows(path: Path, chosen: dict[str, str]) -> tuple[list[_NumberedRow], dict[str, str]]:
    """Return a manifest's rows, and the keys that hold the id, the operation and the group.

    `chosen` has the keys that the user named. In a subset, it gains those that the parent used.
    """
    rows_by_line = [(line, dict(flatten(row))) for line, row in read_records(path, raw_keys=True)]
    rows = [row for _, row in rows_by_line]
    if "request_id" in rows[0] and "id" not in rows[0]:
        raise InputError(f"{path} is an OTC-Bench file. Use `benchmark.py evaluate`.")
    _inherit_keys(path, rows, chosen)
    first_line, _ = rows_by_line[0]
    mapping = _common_keys(rows, chosen, f"{path}, line {first_line}")
    numbered_rows = [
        _NumberedRow(line, _operation_of(row, mapping["operation"]), row)
        for line, row in rows_by_line
    ]
    _check_ids_and_operations(path, numbered_rows, mapping["id"])
    return numbered_rows, mapping


def _inherit_keys(path: Path, rows: list[Row], chosen: dict[str, str]) -> None:
    """If the manifest is a subset's, add to `chosen` the key that its parent had for each role.

    The few rows of a subset may be too few to show which key holds a role.
    """
    parent_keys = releases.subset_record(path.parent.parent).get("fields", {})
    for role, key in parent_keys.items():
        if any(key in row for row in rows):
            chosen.setdefault(role, key)


def _common_keys(rows: list[Row], chosen: dict[str, str], place: str) -> dict[str, str]:
    """Return the keys of the id, the operation and the group. The last two may be ""."""
    paths_name_operations = any(_operation_of(row, "") for row in rows)
    return {
        "id": settle("id", rows, chosen, place, needed=True),
        "operation": settle("operation", rows, chosen, place, needed=not paths_name_operations),
        "group": settle("group", rows, chosen, place, needed=False),
    }


def _operation_of(row: Row, key: str) -> str:
    """Return a row's operation from this key, or if the key is "", from the folder of its media."""
    if key:
        return scalar(row.get(key)).upper()
    folders = scalar(row.get("media_path")).upper().split("/")[:-1]
    return next((folder for folder in folders if folder in REFERENCES), "")


def _check_ids_and_operations(path: Path, rows: list[_NumberedRow], id_key: str) -> None:
    """Refuse a manifest in which an id is missing or repeated, or an operation is unknown."""
    faults = Faults(path)
    first_lines: dict[str, int] = {}
    for line, operation, row in rows:
        folded_id = fold_id(row.get(id_key))
        first_line = first_lines.setdefault(folded_id, line)
        if not folded_id:
            faults.add(line, f"{id_key} is missing or blank.")
        elif first_line != line:
            faults.add(line, f"id {excerpt(row[id_key])} repeats line {first_line}.")
        elif operation not in REFERENCES:
            known = ", ".join(REFERENCES)
            faults.add(line, f"the operation {excerpt(operation)} is none of {known}.")
    faults.check("Check that this is the manifest; --field ROLE=KEY names a key outright.")


def _key_of(
    role: str, path: Path, rows: list[_NumberedRow], chosen: dict[str, str], *, needed: bool
) -> str:
    """Return the key that holds a role in these rows. An error names the first row's line."""
    place = f"{path}, line {rows[0].line}"
    return settle(role, [numbered.row for numbered in rows], chosen, place, needed=needed)


def _reference_keys(path: Path, rows: list[_NumberedRow], chosen: dict[str, str]) -> dict[str, str]:
    """Return the key of each reference that the rows need, and the keys of its aliases.

    The keys of a role's aliases are joined by ", " and stored under "<role>_aliases".
    """
    mapping = {}
    for role in ("source", "donor", "audio", "subtitle"):
        holders = [numbered for numbered in rows if role in REFERENCES[numbered.operation]]
        if not holders:
            continue
        mapping[role] = _key_of(role, path, holders, chosen, needed=True)
        alias_keys = candidates(role, [numbered.row for numbered in holders], aliases=True)
        mapping[f"{role}_aliases"] = ", ".join(key for key in alias_keys if key != mapping[role])
    return mapping


def _clips(path: Path, rows: list[_NumberedRow], mapping: dict[str, str]) -> dict[str, Clip]:
    """Return the rows as clips by folded id. The ids are sorted by length first, as numbers are."""
    faults = Faults(path)
    clips = {
        fold_id(numbered.row[mapping["id"]]): _clip(numbered, mapping, faults) for numbered in rows
    }
    faults.check("Fill these in; if another key holds them, pass --field ROLE=KEY.")
    return {key: clips[key] for key in sorted(clips, key=lambda key: (len(key), key))}


def _clip(numbered: _NumberedRow, mapping: dict[str, str], faults: Faults) -> Clip:
    """Return one row as a clip, and add a fault for each reference that is blank."""
    line, operation, row = numbered
    references = {}
    for role in REFERENCES[operation]:
        if role not in mapping:
            continue
        references[role] = names(row.get(mapping[role]))
        if not references[role]:
            faults.add(line, f"{mapping[role]} (the role {role!r}) is missing or blank.")
        for alias_key in mapping[f"{role}_aliases"].split(", "):
            references[role] += names(row.get(alias_key))
    clip_id = scalar(row[mapping["id"]])
    group = fold_id(row.get(mapping["group"])) or f"#{fold_id(clip_id)}"
    question = row.get(mapping.get("question", ""))
    if not isinstance(question, str):
        question = ""
    return Clip(clip_id, operation, group, references, question, line, row)


def field_options(manifest: Manifest) -> list[str]:
    """Return the values of --field that make another file be read with this manifest's keys."""
    return [f"{role}={key}" for role, key in manifest.mapping.items() if "aliases" not in role]


def whole(manifest: Manifest, release: Path) -> Manifest | None:
    """Return the dataset's full manifest if the given one has only some of its rows, else None."""
    id_key = manifest.mapping["id"]
    cases = {(fold_id(clip.row[id_key]), clip.operation) for clip in manifest.clips.values()}
    for path in _full_manifest_paths(manifest, release):
        with suppress(InputError):  # The file may be missing, or belong to another dataset.
            larger = load(path, manifest.operations, field_options(manifest), references=False)
            if cases < {(key, clip.operation) for key, clip in larger.clips.items()}:
                return larger
    return None


def _full_manifest_paths(manifest: Manifest, release: Path) -> Iterator[Path]:
    """Yield the paths at which the full manifest of this one's task may be, nearest first."""
    task_file = "clash" if manifest.operations == CLASH else "audio_event"
    nearby = manifest.path.parent
    for folder in (nearby, nearby / "data", release / "data", Path("data")):
        yield folder / f"{task_file}.jsonl"
        yield folder / "ost_diagbench.jsonl"
