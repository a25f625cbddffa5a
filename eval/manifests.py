"""OST-DiagBench manifests, whatever their fields are called.

The official reference fields are not public, so each role is found by the words in its key.
"""

import argparse
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from console import Faults, InputError, excerpt
from prose import normalise
from records import Row, fingerprint, fold_id, fold_key, read_records, scalar
from releases import STARTER
from words import unaccented

OPERATIONS = {"events": ("CLEAN", "MUTE", "SWAP", "MIX"), "clash": ("CLASH",)}
SCORERS = {
    "events": "eval/evaluate.py (score-events)",
    "clash": "eval/score_clash.py (score-clash)",
}
REFERENCES = {
    "CLEAN": ("source",),
    "MUTE": ("source",),
    "SWAP": ("source", "donor"),
    "MIX": ("source", "donor"),
    "CLASH": ("audio", "subtitle"),
}
# For each role: our own key, then the words that mark it in any other.
ROLES = {
    "id": ("id", "id uid"),
    "operation": ("operation", "operation op task"),
    "group": ("group_id", ""),
    "question": ("question", "question cloze"),
    "source": ("source_sound", "source src visual visible removed absent"),
    "donor": ("donor_sound", "donor inserted added injected"),
    "audio": ("audio_answer", "audio spoken speech new edited replacement"),
    "subtitle": ("subtitle_answer", "subtitle caption old original"),
}
OPPOSITES = {"source": "donor", "donor": "source", "audio": "subtitle", "subtitle": "audio"}
OWN_KEYS = {key for key, _ in ROLES.values()}
ALIAS_WORDS = {"alias", "aliases", "synonyms", "keywords", "variants", "accepted"}
LABEL_WORDS = set(
    (
        "label labels sound sounds event events class category name names value values fact "
        "answer answers"
    ).split()
)
NOT_LABELS = set(
    "id ids uid index idx path paths file filename url uri dataset corpus split license licence "
    "hash sha sha256 md5 codec format rate channels gain db lufs onset offset start end duration "
    "seconds ms time timestamp role type kind language lang voice model transcript "
    "sentence utterance count fold level".split()
)
DATASETS = {"vggsound", "ave", "esc50", "audioset", "fsd50k", "audiocaps", "music21", "youtube"}
FILE_NAME = re.compile(r"(?i)^\w+://|\.(mp4|m4a|wav|mp3|flac|ogg|webm|mkv|mov|srt|vtt|jsonl?|txt)$")


class Case(NamedTuple):
    id: str
    operation: str
    group: str  # the bootstrap's cluster
    references: dict[str, tuple[str, ...]]  # by role: the label, then its aliases
    question: str
    line: int
    row: Row  # flattened, for the media paths


class Manifest(NamedTuple):
    path: Path
    task: str
    cases: dict[str, Case]  # by folded id, in the order of the ids
    others: set[str]  # folded ids that belong to the other scorer
    mapping: dict[str, str]

    @property
    def digest(self) -> str:
        """Hashes what scoring uses, in a form that spacing and accents do not move."""

        def plain(name: str) -> object:
            return normalise(name) if self.task == "events" else unaccented(name).split()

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
        name = "OST-DiagBench manifest" if suites == {""} else "custom OST suite"
        return f"{name}, {len(self.cases):,} cases (not checked against the official scorer)"


def add_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--field",
        action="append",
        default=[],
        metavar="ROLE=KEY",
        help=f"the OST manifest's dotted key for a role ({', '.join(ROLES)})",
    )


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
    plain = key.islower() and key.isidentifier()
    return key if plain else fold_key(re.sub("(?<=[a-z])(?=[A-Z])", "_", key))


def names(value: object) -> tuple[str, ...]:
    """Return a string, number or list of them as a tuple of names."""
    return tuple(filter(None, map(scalar, value if isinstance(value, list) else [value])))


def candidates(role: str, rows: Sequence[Row], *, aliases: bool = False) -> list[str]:
    """Return the keys that could hold a role, or its aliases. Our own key goes before any."""
    own, marks = f"{role}_aliases" if aliases else ROLES[role][0], set(ROLES[role][1].split())
    if any(names(row.get(own)) for row in rows):
        return [own]
    fitting = {}
    for key in dict.fromkeys(key for row in rows for key in row if key not in OWN_KEYS):
        words = set(re.split("[._]", key))
        if words & marks and bool(words & ALIAS_WORDS) == aliases and fits(role, words):
            values = [name for row in rows for name in names(row.get(key))]
            if 2 * sum(is_no_label(name, role) for name in values) < len(values):
                fitting[key] = words
    return [key for key, words in fitting.items() if "text" not in words] or list(fitting)


def fits(role: str, words: set[str]) -> bool:
    """Return whether the other words of a key that bears a role's mark leave it that role's."""
    if role == "id":
        return words <= {"id", "uid", "case", "sample", "item", "example"}
    if role not in OPPOSITES:
        return words == {role, "type"} or not words & NOT_LABELS
    is_media = words & {"video", "clip", "track", "recording"} and not words & LABEL_WORDS
    return not (words & NOT_LABELS or is_media or (OPPOSITES[role] in words and role not in words))


def is_no_label(name: str, role: str) -> bool:
    """Return whether a value is a path or a dataset's name or, for a sound, an id."""
    if FILE_NAME.search(name) or re.sub(r"[\W_]", "", name.lower()) in DATASETS:
        return True
    return role in ("source", "donor") and bool(re.search(r"\d{3}|^\W*\w?\d+$|^\S+/\S+/", name))


def settle(
    role: str, rows: Sequence[Row], chosen: dict[str, str], place: str, *, needed: bool
) -> str:
    """Return the one key that holds a role, or stop and say how to name it."""
    if role in chosen:
        found = [chosen[role]] if any(chosen[role] in row for row in rows) else []
    else:
        found = candidates(role, rows)
    if len(found) == 1 or not (needed or role in chosen):
        return found[0] if len(found) == 1 else ""
    problem = f"{' and '.join(found)} could each hold" if found else "no key holds"
    raise InputError(
        f"{place}: {problem} the role {role!r}. The row's keys: {', '.join(rows[0])}.\n"
        f"  Settle it with --field {role}={found[0] if found else 'dotted.key'}"
    )


def parse_fields(fields: Sequence[str]) -> dict[str, str]:
    chosen = {role.strip(): tidy_key(key) for role, _, key in (f.partition("=") for f in fields)}
    if not all(chosen.values()) or not set(chosen) <= set(ROLES):
        raise InputError(f"--field takes ROLE=KEY, with a role from {', '.join(ROLES)}.")
    return chosen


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
    return [task for task in OPERATIONS if operations.intersection(OPERATIONS[task])]


def load(path: Path, task: str, fields: Sequence[str] = (), *, references: bool = True) -> Manifest:
    """Return the manifest's cases that belong to a task. Asking a model needs no references."""
    chosen, faults = parse_fields(fields), Faults(path)
    listed, mapping = read_rows(path, chosen)
    if not (own := [entry for entry in listed if entry[1] in OPERATIONS[task]]):
        other = next(name for name in SCORERS if name != task)
        raise InputError(f"{path} has no {'/'.join(OPERATIONS[task])} rows. Use {SCORERS[other]}.")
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
    if task == "clash":
        mapping["question"] = settle(
            "question",
            [row for *_, row in own],
            chosen,
            f"{path}, line {own[0][0]}",
            needed=not references,
        )
    cases = {
        fold_id(row[mapping["id"]]): make_case(line, op, row, mapping, faults)
        for line, op, row in own
    }
    faults.check("Fill these in; if another key holds them, pass --field ROLE=KEY.")
    ordered = {key: cases[key] for key in sorted(cases, key=lambda key: (len(key), key))}
    return Manifest(
        path,
        task,
        ordered,
        {fold_id(row[mapping["id"]]) for *_, row in listed} - set(cases),
        {r: k for r, k in mapping.items() if k},
    )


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
    return Case(
        name,
        operation,
        group or f"#{fold_id(name)}",
        found,
        question if isinstance(question, str) else "",
        line,
        row,
    )
