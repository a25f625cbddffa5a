"""Why two result files differ: another rule, cohort, run or subset, or changed answers."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from ..base.console import InputError, plural, some
from ..base.output_files import beside
from ..base.records import Row, fold_key
from ..tasks.registry import RULES, changed_parts
from . import differences
from .differences import KeyedRow

VERSION = "another version of the rule"
METHOD = "another method of tests and intervals"
_COHORT = "another cohort"
_SUBSET = "another subset"
_PARTS = {  # Each cause shows in these parts of the signatures.
    "another rule": ("scoring", "final-answer", "ledger"),
    VERSION: ("rules", "lexicon"),
    "another suite": ("data", "inputs"),
    "another prompt": ("prompt",),
    METHOD: ("stats", "resample"),
    _COHORT: ("cohort",),
    _SUBSET: ("conditions", "partial", "subset", "as-is"),
}
_RULE_IN_NAME = re.compile(f"_({'|'.join(RULES)})(?=[.])")
_ANSWER_COLUMN = re.compile(r"(?:(?:o|g|t|n_near|donor_check)_)?answer|description")


def between(old: Path, new: Path) -> list[str]:
    """Return the causes that can be told from two files and from those beside them."""
    signatures = differences.signature(old), differences.signature(new)
    before, after = _rows(old), _rows(new)
    signed = by_signature(*signatures) if all(signatures) else {}
    if not any("ci_low" in row for row in before):
        signed.pop(METHOD, None)
    causes = list(signed.values() if all(signatures) else _by_twin(old, new, after))
    if signed.keys().isdisjoint((_COHORT, _SUBSET)):
        causes += _by_extent(before, after)
    answers = _answer_rows(old, before), _answer_rows(new, after)
    return [*causes, *_by_answers(*answers, is_explained=bool(causes))]


def by_signature(old: str, new: str) -> dict[str, str]:
    """Return a sentence for each cause that two signatures show, by that cause."""
    changed = changed_parts(old, new)
    sentences = {}
    for cause, names in _PARTS.items():
        phrases = [f"{name} {' -> '.join(changed[name])}" for name in names if name in changed]
        if phrases:
            sentences[cause] = f"{cause} ({', '.join(phrases)})."
    if "scoring" in changed:  # The versions of two different rules do not compare.
        sentences.pop(VERSION, None)
    return sentences


def _rows(path: Path) -> list[Row]:
    """Return a file's rows with their keys folded, or none if it is no table."""
    with suppress(InputError):
        rows = differences.read_rows(path) or []
        return [{fold_key(key): cell for key, cell in row.items()} for row in rows]
    return []


def _by_twin(old: Path, new: Path, rows: list[Row]) -> Iterator[str]:
    """Yield a cause if another result beside `old` holds all the rows of `new`.

    That file's name then tells whether `new` is of another rule or another run.
    """
    if not rows:
        return
    neighbours = sorted(old.parent.glob(f"*{old.suffix}"))
    for path in sorted(neighbours, key=lambda path: len(_differing_in_name(old, path))):
        if path.samefile(old) or path.samefile(new) or len(path.suffixes) != len(old.suffixes):
            continue
        lines = differences.between_rows(_rows(path), rows)
        if all(line.startswith("missing row") for line in lines):
            differing = " and ".join(_differing_in_name(old, path))
            yield f"another {differing}: every row of {new} is in {path}."
            return


def _differing_in_name(first: Path, second: Path) -> list[str]:
    """Return which of "rule" and "run" differ in two names of the form RUN_RULE.csv."""
    (run, *rule), (other_run, *other_rule) = (
        _RULE_IN_NAME.split(path.name) for path in (first, second)
    )
    differs = {"rule": rule != other_rule, "run": run != other_run}
    return [part for part in differs if differs[part]]


def _by_extent(old: list[Row], new: list[Row]) -> Iterator[str]:
    """Yield a cause if two tables have other cohorts, or other numbers of cases."""
    was, now = (
        sorted({str(row["cohort"]) for row in rows if "cohort" in row}) for rows in (old, new)
    )
    if was and now and was != now:
        yield f"another cohort ({some(was)} -> {some(now)})."
    before, after = (
        differences.keyed(row for row in rows if row.get("scope", "all") == "all")
        for rows in (old, new)
    )
    for key in filter(after.__contains__, before):
        name, _, cells = before[key]
        other_cells = after[key].cells
        size = next(
            (column for column in ("pairs", "n") if column in cells and column in other_cells), ""
        )
        if size and not differences.same(size, cells[size], other_cells[size]):
            yield f"another subset ({name}: {size} {cells[size]} -> {other_cells[size]})."
            return


def _answer_rows(path: Path, its_rows: list[Row]) -> list[Row]:
    """Return the rows that hold a result's answers: its own, or those of a file beside it."""
    stem = path.name.partition(".summary")[0]
    companions = [beside(path, ".pairs.csv"), path.with_name(f"{stem}.jsonl")]
    if path.stem in ("summary", "breakdown"):
        companions.append(path.with_name("scored.jsonl"))
    for rows in chain([its_rows], (_rows(other) for other in companions if other.is_file())):
        if rows and any(map(_ANSWER_COLUMN.fullmatch, rows[0])):
            return [{key: cell for key, cell in row.items() if key != "model"} for row in rows]
    return []


def _by_answers(old: list[Row], new: list[Row], *, is_explained: bool) -> Iterator[str]:
    """Yield a cause if the answers differ, or if they do not and nothing else explains it."""
    before, after = differences.keyed(old), differences.keyed(new)
    common = [key for key in before if key in after]
    changed = [before[key].name for key in common if _answers_differ(before[key], after[key])]
    if changed:
        kind = "another run" if 2 * len(changed) > len(common) else "changed answers"
        yield f"{kind}: {len(changed):,} of {plural(len(common), 'case')} differ ({some(changed)})."
    elif is_explained or not common:
        return
    elif before.keys() != after.keys():
        yield f"another subset ({len(before):,} -> {plural(len(after), 'case')})."
    else:
        yield "the answers are the same, so they were scored otherwise, or a file was edited."


def _answers_differ(old: KeyedRow, new: KeyedRow) -> bool:
    columns = filter(_ANSWER_COLUMN.fullmatch, old.cells)
    return not all(
        differences.same(name, old.cells[name], new.cells.get(name, "")) for name in columns
    )
