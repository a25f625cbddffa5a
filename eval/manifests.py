"""An OST manifest as cases, whatever its fields are called (see manifest_keys.py)."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import parts
from console import Faults, InputError, excerpt
from forms import EVENTS, FORMS
from judges import Item
from manifest_keys import candidates, flatten, likely_groups, names, parse_fields, settle
from prose import normalise
from records import Row, fingerprint, fold_id, read_records, scalar
from releases import STARTER
from words import unaccented

REFERENCES = {
    "CLEAN": ("source",),
    "MUTE": ("source",),
    "SWAP": ("source", "donor"),
    "MIX": ("source", "donor"),
    "CLASH": ("audio", "subtitle"),
}
# The operations in each manifest of data/.
FILES = {
    **{operation.lower(): (operation,) for operation in REFERENCES},
    "audio_event": EVENTS.operations,
    "ost_diagbench": tuple(REFERENCES),
}


class Case(NamedTuple):
    id: str
    operation: str
    group: str  # the bootstrap's cluster; "#" and the id for a case that has none
    references: dict[str, tuple[str, ...]]  # by role: the label, then its aliases
    question: str
    line: int
    row: Row  # flattened, for the media paths
    about: str = ""  # where a task asks several questions of a row, which this is

    @property
    def item(self) -> Item:
        return Item(
            self.id, f"{self.operation} {self.about}".strip(), self.references, self.question
        )


class Manifest(NamedTuple):
    path: Path
    task: str
    cases: dict[str, Case]  # by folded id, in the order of the ids
    others: set[str]  # folded ids that belong to the other scorer
    mapping: dict[str, str]  # the key that holds each role
    release: Path | None = None  # the dataset that was named with it

    @property
    def folder(self) -> Path:
        """The dataset folder, to which the media paths are relative."""
        return self.path.absolute().parent.parent

    @property
    def operations(self) -> tuple[str, ...]:
        return FORMS[self.task].operations

    @property
    def fields(self) -> str:
        return ", ".join(f"{role}={key}" for role, key in self.mapping.items())

    @property
    def clusters(self) -> str:
        """What an interval resamples."""
        grouped = any(not case.group.startswith("#") for case in self.cases.values())
        return "groups" if grouped else "cases"

    @property
    def warnings(self) -> list[str]:
        alone = [case for case in self.cases.values() if case.group.startswith("#")]
        if not alone:
            return []
        likely = likely_groups([case.row for case in alone])
        return [
            f"{len(alone):,} of {len(self.cases):,} cases have no group, so the intervals take "
            "each as independent. If cases share a video, name the key that says so: "
            f"--field group={next(iter(likely), 'KEY')}"
        ]

    @property
    def digest(self) -> str:
        """Hashes what scoring uses, in a form that spacing and accents do not move."""

        def plain(name: str) -> object:
            return unaccented(name).split() if "CLASH" in self.operations else normalise(name)

        return fingerprint(
            [
                (key, c.operation, c.group, [list(map(plain, n)) for n in c.references.values()])
                for key, c in self.cases.items()
            ]
        )

    @property
    def name(self) -> str:
        suites = {scalar(case.row.get("suite")) for case in self.cases.values()}
        if suites == {"starter"}:
            return STARTER
        if caveat := FORMS[self.task].caveat:
            return f"{len(self.cases):,} questions on OST's clips ({caveat})"
        name = "OST-DiagBench manifest" if suites == {""} else "custom OST suite"
        name = f"subset of a larger {name}" if parts.record(self.folder) else name
        return f"{name}, {len(self.cases):,} cases (not checked against the official scorer)"


def read_rows(
    path: Path, chosen: dict[str, str]
) -> tuple[list[tuple[int, str, Row]], dict[str, str]]:
    """Return each row's line, operation and flat fields, and the keys of the common roles."""
    lines, rows = zip(
        *((n, dict(flatten(row))) for n, row in read_records(path, raw_keys=True)), strict=True
    )
    if "request_id" in rows[0] and "id" not in rows[0]:
        raise InputError(f"{path} is an OTC-Bench file. Use `benchmark.py evaluate`.")
    start = f"{path}, line {lines[0]}"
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


def tasks_in(path: Path, fields: Sequence[str]) -> list[str]:
    operations = {operation for _, operation, _ in read_rows(path, parse_fields(fields))[0]}
    return [task for task, form in FORMS.items() if operations.intersection(form.operations)]


def load(path: Path, task: str, fields: Sequence[str] = (), *, references: bool = True) -> Manifest:
    """Return the manifest's cases that belong to a task. Asking a model needs no references."""
    form, chosen, faults = FORMS[task], parse_fields(fields), Faults(path)
    listed, mapping = read_rows(path, chosen)
    if not (own := [entry for entry in listed if entry[1] in form.operations]):
        other = FORMS[tasks_in(path, fields)[0]].scorer
        raise InputError(
            f"{path} has no {'/'.join(form.operations)} rows. Use `benchmark.py {other}`."
        )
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
    if not form.prompt:
        rows, start = [row for *_, row in own], f"{path}, line {own[0][0]}"
        mapping["question"] = settle("question", rows, chosen, start, needed=not references)
    cases = {
        fold_id(row[mapping["id"]]): make_case(line, op, row, mapping, faults)
        for line, op, row in own
    }
    faults.check("Fill these in; if another key holds them, pass --field ROLE=KEY.")
    ordered = {key: cases[key] for key in sorted(cases, key=lambda key: (len(key), key))}
    others = {fold_id(row[mapping["id"]]) for *_, row in listed} - set(cases)
    return Manifest(path, task, ordered, others, {r: key for r, key in mapping.items() if key})


def operation_of(row: Row, key: str) -> str:
    """Return a row's operation; without such a key, the folder of its media says it."""
    if key:
        return scalar(row.get(key)).upper()
    folders = scalar(row.get("media_path")).upper().split("/")[:-1]
    return next((folder for folder in folders if folder in REFERENCES), "")


def make_case(line: int, operation: str, row: Row, mapping: dict[str, str], faults: Faults) -> Case:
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
    return Case(name, operation, group or f"#{fold_id(name)}", found, question, line, row)


# Kept for programs written against earlier releases.


OPERATIONS = {task: form.operations for task, form in FORMS.items() if form.operations}
SCORERS = {
    "events": "eval/evaluate.py (score-events)",
    "clash": "eval/score_clash.py (score-clash)",
}
