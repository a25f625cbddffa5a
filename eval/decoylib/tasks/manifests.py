"""An OST manifest as clips, whatever its fields are called (see manifest_keys.py)."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..base import releases
from ..base.console import Faults, InputError, excerpt
from ..base.records import Row, flatten, fold_id, names, read_records, scalar
from .manifest_keys import candidates, parse_fields, settle

REFERENCES = {
    "CLEAN": ("source",),
    "MUTE": ("source",),
    "SWAP": ("source", "donor"),
    "MIX": ("source", "donor"),
    "CLASH": ("audio", "subtitle"),
}
EVENTS, CLASH = ("CLEAN", "MUTE", "SWAP", "MIX"), ("CLASH",)
# The operations in each manifest of data/.
FILES = {
    **{operation.lower(): (operation,) for operation in REFERENCES},
    "audio_event": EVENTS,
    "ost_diagbench": tuple(REFERENCES),
}


class Clip(NamedTuple):
    """A row of a manifest."""

    id: str
    operation: str
    group: str  # the cluster; "#" and the id for a clip that has none
    references: dict[str, tuple[str, ...]]  # by role: the label, then its aliases
    question: str
    line: int
    row: Row  # flattened
    about: str = ""  # where a task asks several questions of a row, which this is


class Manifest(NamedTuple):
    path: Path
    operations: tuple[str, ...]  # that were asked for
    clips: dict[str, Clip]  # by folded id, in the order of the ids
    others: set[str]  # folded ids that belong to another task
    mapping: dict[str, str]  # the key that holds each role


def read_rows(
    path: Path, chosen: dict[str, str]
) -> tuple[list[tuple[int, str, Row]], dict[str, str]]:
    """Return each row's line, operation and flat fields, and the keys of the common roles.

    In a subset, `chosen` gains the keys that its parent had for each role.
    """
    lines, rows = zip(
        *((n, dict(flatten(row))) for n, row in read_records(path, raw_keys=True)), strict=True
    )
    if "request_id" in rows[0] and "id" not in rows[0]:
        raise InputError(f"{path} is an OTC-Bench file. Use `benchmark.py evaluate`.")
    start = f"{path}, line {lines[0]}"
    for role, key in releases.subset_record(path.parent.parent).get("fields", {}).items():
        if any(key in row for row in rows):  # a few rows may not show what the parent's did
            chosen.setdefault(role, key)
    by_folder = any(operation_of(row, "") for row in rows)
    needed = {"id": True, "operation": not by_folder, "group": False}
    mapping = {role: settle(role, rows, chosen, start, needed=needed[role]) for role in needed}
    faults, seen, listed = Faults(path), dict[str, int](), []
    for line, row in zip(lines, rows, strict=True):
        key, operation = fold_id(row.get(mapping["id"])), operation_of(row, mapping["operation"])
        if not key:
            faults.add(line, f"{mapping['id']} is missing or blank.")
        elif seen.setdefault(key, line) != line:
            faults.add(line, f"id {excerpt(row[mapping['id']])} repeats line {seen[key]}.")
        elif operation not in REFERENCES:
            faults.add(
                line, f"the operation {excerpt(operation)} is none of {', '.join(REFERENCES)}."
            )
        listed.append((line, operation, row))
    faults.check("Check that this is the manifest; --field ROLE=KEY names a key outright.")
    return listed, mapping


def operations_in(path: Path, fields: Sequence[str]) -> list[tuple[str, ...]]:
    """Return those of EVENTS and CLASH of which a manifest has rows."""
    found = {operation for _, operation, _ in read_rows(path, parse_fields(fields))[0]}
    return [own for own in (EVENTS, CLASH) if found.intersection(own)]


def load(
    path: Path, operations: tuple[str, ...], fields: Sequence[str] = (), *, references: bool = True
) -> Manifest:
    """Return the manifest's clips of some operations. Asking a model needs no references."""
    chosen, faults = parse_fields(fields), Faults(path)
    listed, mapping = read_rows(path, chosen)
    if not (own := [entry for entry in listed if entry[1] in operations]):
        other = "score-clash" if listed[0][1] in CLASH else "score-events"
        raise InputError(f"{path} has no {'/'.join(operations)} rows. Use `benchmark.py {other}`.")
    for role in ("source", "donor", "audio", "subtitle") if references else ():
        if holders := [
            (line, row) for line, operation, row in own if role in REFERENCES[operation]
        ]:
            some_rows = [row for _, row in holders]
            mapping[role] = settle(
                role, some_rows, chosen, f"{path}, line {holders[0][0]}", needed=True
            )
            mapping[f"{role}_aliases"] = ", ".join(
                k for k in candidates(role, some_rows, aliases=True) if k != mapping[role]
            )
    if operations == CLASH:
        rows, start = [row for *_, row in own], f"{path}, line {own[0][0]}"
        mapping["question"] = settle("question", rows, chosen, start, needed=not references)
    clips = {
        fold_id(row[mapping["id"]]): _clip(line, op, row, mapping, faults) for line, op, row in own
    }
    faults.check("Fill these in; if another key holds them, pass --field ROLE=KEY.")
    ordered = {key: clips[key] for key in sorted(clips, key=lambda key: (len(key), key))}
    others = {fold_id(row[mapping["id"]]) for *_, row in listed} - set(clips)
    return Manifest(
        path, operations, ordered, others, {r: key for r, key in mapping.items() if key}
    )


def operation_of(row: Row, key: str) -> str:
    """Return a row's operation; without such a key, the folder of its media says it."""
    if key:
        return scalar(row.get(key)).upper()
    folders = scalar(row.get("media_path")).upper().split("/")[:-1]
    return next((folder for folder in folders if folder in REFERENCES), "")


def _clip(line: int, operation: str, row: Row, mapping: dict[str, str], faults: Faults) -> Clip:
    found = {}
    for role in filter(mapping.__contains__, REFERENCES[operation]):
        found[role] = names(row.get(mapping[role]))
        if not found[role]:
            faults.add(line, f"{mapping[role]} (the role {role!r}) is missing or blank.")
        for key in mapping[f"{role}_aliases"].split(", "):
            found[role] += names(row.get(key))
    name, group = scalar(row[mapping["id"]]), fold_id(row.get(mapping["group"]))
    question = row.get(mapping.get("question", ""))
    question = question if isinstance(question, str) else ""
    return Clip(name, operation, group or f"#{fold_id(name)}", found, question, line, row)


def whole(manifest: Manifest, release: Path) -> Manifest | None:
    """Return the dataset's own manifest, if this one is a cut of it."""
    near, id_key = manifest.path.parent, manifest.mapping["id"]
    fields = [f"{role}={key}" for role, key in manifest.mapping.items() if "aliases" not in role]
    own = {fold_id(clip.row[id_key]): clip.operation for clip in manifest.clips.values()}
    names = ("clash" if manifest.operations == CLASH else "audio_event", "ost_diagbench")
    for folder in (near, near / "data", release / "data", Path("data")):
        for path in (folder / f"{name}.jsonl" for name in names):
            with suppress(InputError):  # there is none here, or some other dataset's
                larger = load(path, manifest.operations, fields, references=False)
                if own.items() < {key: c.operation for key, c in larger.clips.items()}.items():
                    return larger
    return None
