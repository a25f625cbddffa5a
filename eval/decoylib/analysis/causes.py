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

VERSION, _COHORT, _SUBSET = "another version of the rule", "another cohort", "another subset"
METHOD = "another method of tests and intervals"
_PARTS = {  # what it means when a part of the signatures differs
    "another rule": ("scoring", "final-answer", "ledger"),
    VERSION: ("rules", "lexicon"),
    "another suite": ("data", "inputs"),
    "another prompt": ("prompt",),
    METHOD: ("stats", "resample"),
    _COHORT: ("cohort",),
    _SUBSET: ("conditions", "partial", "subset", "as-is"),
}
_RULE_IN_NAME = re.compile(f"_({'|'.join(RULES)})(?=[.])")
_SAID = re.compile(r"(?:(?:o|g|t|n_near|donor_check)_)?answer|description")


def by_signature(old: str, new: str) -> dict[str, str]:
    """Return a sentence for each cause that two signatures show."""
    changed = changed_parts(old, new)
    if "scoring" in changed:  # versions of two rules do not compare
        changed = {name: own for name, own in changed.items() if name not in _PARTS[VERSION]}
    phrases = {
        cause: [f"{name} {' -> '.join(changed[name])}" for name in names if name in changed]
        for cause, names in _PARTS.items()
    }
    return {cause: f"{cause} ({', '.join(own)})." for cause, own in phrases.items() if own}


def _rows(path: Path) -> list[Row]:
    with suppress(InputError):
        rows = differences.read_rows(path) or []
        return [{fold_key(key): cell for key, cell in row.items()} for row in rows]
    return []


def _by_twin(old: Path, new: Path, rows: list[Row]) -> Iterator[str]:
    """Yield the result beside `old` that holds all the rows of `new`, and what its name says."""
    if not rows:
        return

    def differing(path: Path) -> list[str]:
        (run, *rule), (its_run, *its_rule) = (_RULE_IN_NAME.split(p.name) for p in (old, path))
        return ["rule"] * (rule != its_rule) + ["run"] * (run != its_run)

    for path in sorted(old.parent.glob(f"*{old.suffix}"), key=lambda p: (len(differing(p)), p)):
        if path.samefile(old) or path.samefile(new) or len(path.suffixes) != len(old.suffixes):
            continue
        lines = differences.between_rows(_rows(path), rows, 0, True)
        if all(line.startswith("missing row") for line in lines):
            yield f"another {' and '.join(differing(path))}: every row of {new} is in {path}."
            return


def _by_extent(old: list[Row], new: list[Row]) -> Iterator[str]:
    """Yield what the tables' own keys and sizes show."""
    cohorts = [sorted({str(row["cohort"]) for row in own if "cohort" in row}) for own in (old, new)]
    if all(cohorts) and cohorts[0] != cohorts[1]:
        yield f"another cohort ({some(cohorts[0])} -> {some(cohorts[1])})."
    whole = [
        differences.keyed(row for row in own if row.get("scope", "all") == "all")
        for own in (old, new)
    ]
    for key in (key for key in whole[0] if key in whole[1]):
        (name, a), (_, b) = whole[0][key], whole[1][key]
        size = next((column for column in ("pairs", "n") if column in a and column in b), "")
        if size and not differences.same(size, a[size][1], b[size][1], 0, True):
            yield f"another subset ({name}: {size} {a[size][1]} -> {b[size][1]})."
            return


def _scored_rows(path: Path, own: list[Row]) -> list[Row]:
    """Return the rows that hold a result's answers: its own, or those of the file beside it."""
    stem = path.name.partition(".summary")[0]
    others = [beside(path, ".pairs.csv"), path.with_name(f"{stem}.jsonl")]
    others += [path.with_name("scored.jsonl")] if path.stem in ("summary", "breakdown") else []
    for rows in chain([own], (_rows(other) for other in others if other.is_file())):
        if rows and any(map(_SAID.fullmatch, rows[0])):
            return [{key: cell for key, cell in row.items() if key != "model"} for row in rows]
    return []


def _by_answers(old: list[Row], new: list[Row], is_explained: bool) -> Iterator[str]:
    before, after = differences.keyed(old), differences.keyed(new)
    if not (common := [key for key in before if key in after]):
        return
    changed = [
        before[key][0]
        for key in common
        if any(
            not differences.same(column, cell, after[key][1].get(column, ("", ""))[1], 0, True)
            for column, (_, cell) in before[key][1].items()
            if _SAID.fullmatch(column)
        )
    ]
    if changed:
        kind = "another run" if 2 * len(changed) > len(common) else "changed answers"
        yield f"{kind}: {len(changed):,} of {plural(len(common), 'case')} differ ({some(changed)})."
    elif not is_explained and before.keys() != after.keys():
        yield f"another subset ({len(before):,} -> {plural(len(after), 'case')})."
    elif not is_explained:
        yield "the answers are the same, so they were scored otherwise, or a file was edited."


def between(old: Path, new: Path) -> list[str]:
    """Return the causes that can be told from two files and those beside them."""
    signatures = differences.signature(old), differences.signature(new)
    signed = by_signature(*signatures) if all(signatures) else {}
    before, after = _rows(old), _rows(new)
    if not any("ci_low" in row for row in before):
        signed.pop(METHOD, None)
    found = list(signed.values() if all(signatures) else _by_twin(old, new, after))
    if signed.keys().isdisjoint((_COHORT, _SUBSET)):
        found += _by_extent(before, after)
    return [*found, *_by_answers(_scored_rows(old, before), _scored_rows(new, after), bool(found))]
