"""The runs of a study as a grid: each run's factors and counts, checked to be comparable."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import gate
import measures
import otc_rules
import spreadsheets
import studies
from bootstrap import Statistic
from console import Faults, InputError, excerpt, some
from gate import Source
from manifest_keys import flatten
from measures import Counts
from records import Row, fingerprint, fold_key, read_json, scalar
from signatures import Signature
from tasks import TASKS, Choices, Focus, Scores, Task

Levels = tuple[str, ...]  # a value of each of some factors
OUTCOMES = ("right", "decoy", "unknown", "other")
_COLUMNS = frozenset(
    """cohort metric mean sample_sd n_runs ci_low ci_high difference p p_holm from to count n
    percent""".split()
)
_NOT_FACTORS = ("task", "name", "dataset_hash", "conditions", "cohort", "shard", "tags")


class Run(NamedTuple):
    """What a study keeps of one model's run."""

    name: str
    factors: dict[str, str]
    declared: frozenset[str]  # those of them that the user gave, by a tag or in runs.csv
    signature: str
    cases: str  # a hash of which cases were counted
    statistics: dict[tuple[str, str], Statistic]  # by part and metric
    outcomes: dict[str, bytes]  # by part: each case's place in OUTCOMES


class Grid(NamedTuple):
    task: Task[Any, Any]
    by: Sequence[str]
    over: Sequence[str]
    groups: dict[Levels, list[Run]]  # by their `by` levels, and in one order of their `over` levels
    baselines: dict[Levels, Levels]  # of each group that is not one itself
    doses: Sequence[str]  # the factors that tell sibling suites apart
    about: list[Row]  # of each distinct dataset and signature
    clusters: str
    inputs: list[Path]
    warnings: list[str]


def gathered(paths: Sequence[Path], table: Path | None) -> dict[Path, dict[str, str]]:
    """Return the runs in some files and folders and in a runs.csv, with its factors for each."""
    runs = _listed_runs(table) if table else {}
    known = {path.resolve() for path in runs}
    for path in paths:
        inside = sorted(p for p in path.rglob("*.jsonl") if not p.name.startswith("."))
        for run in inside or [path]:
            if run.resolve() not in known:
                known.add(run.resolve())
                runs[run] = {}
    return runs


def _listed_runs(table: Path) -> dict[Path, dict[str, str]]:
    """Return the runs of a runs.csv, with the factors in its columns."""
    faults, runs = Faults(table), {}
    for line, row in spreadsheets.read_table(table, ["path"]):
        own = {fold_key(key): cell.strip() for key, cell in row.items()}
        path = table.parent / own.pop("path").replace("\\", "/")
        if not path.is_file() or path in runs:
            faults.add(line, f"{path} {'is listed twice' if path in runs else 'is no file'}.")
        elif blank := [key for key, cell in own.items() if not cell]:
            faults.add(line, f"{some(blank)} is blank.")
        runs[path] = own
    faults.check("Each row needs a path, relative to this file, and a value for every factor.")
    return runs


def _recorded(source: Source, model: str, named_by_rows: bool) -> dict[str, str]:
    """Return the factors that a run record gives."""
    settings = source.settings
    decoding = settings.pop("decoding", None) or {}
    own = dict(flatten({k: v for k, v in (decoding | settings).items() if k not in _NOT_FACTORS}))
    for key in ("prompt", "system"):
        text, name = own.pop(key, None), own.pop(f"{key}_name", None)
        own[key] = name or text or "default"
    own["model"] = model if named_by_rows else source.settings.get("name", model)
    own.setdefault("seed", "default")
    own.setdefault("temperature", "default")
    return {key: scalar(value) or str(value) for key, value in own.items() if value is not None}


def _siblings(folder: Path) -> list[Path]:
    """Return a dataset, or else the datasets in a folder of them."""
    inside = sorted(data.parent for data in folder.glob("*/data"))
    return [folder] if (folder / "data").is_dir() or not inside else inside


def _doses(folder: Path) -> dict[str, str]:
    """Return the dose that a built suite records."""
    records = (read_json(path) for path in sorted(folder.glob("data/o[ts][ct]_build.json")))
    return {k: scalar(v) for record in records for k, v in dict(record.get("dose", {})).items()}


def _outcomes(counts: Counts, part: str, focus: Focus) -> bytes:
    def hit(metric: str) -> set[str]:
        return {name for name, (_, *own) in counts.get((part, metric), {}).items() if own[0]}

    decoy, unknown, right = hit(focus.decoy), hit(focus.unknown), hit(focus.right)

    def outcome(case: str) -> str:
        if case in decoy:
            return "decoy"
        if case in unknown:
            return "unknown"
        return "right" if case in right or not focus.right else "other"

    return bytes(OUTCOMES.index(outcome(case)) for case in sorted(counts[part, focus.decoy]))


def _runs(task: Task[Any, Any], scored: Scores, given: Mapping[str, str]) -> Iterator[Run]:
    (source,), by_model = scored.sources, task.counts(scored)
    tags = {
        fold_key(key): scalar(value) for key, value in dict(source.settings.get("tags", {})).items()
    }
    for model, counts in by_model.items():
        factors = _recorded(source, model, model != source.model) | _doses(scored.suite.folder)
        focuses = {part: task.focus(part) for part, _ in counts}
        yield Run(
            source.name if len(by_model) == 1 else f"{source.name} ({model})",
            factors | tags | dict(given),
            frozenset([*tags, *given]),
            scored.signature,
            fingerprint(sorted({(part, len(cases)) for (part, _), cases in counts.items()})),
            {
                key: measures.statistic(cases.values(), task.measures[key[1]].value)
                for key, cases in counts.items()
            },
            {
                p: _outcomes(counts, p, own)
                for p, own in focuses.items()
                if own and (p, own.decoy) in counts
            },
        )


def load(
    listed: Mapping[Path, Mapping[str, str]],
    by: Sequence[str],
    over: Sequence[str],
    baseline: Mapping[str, str],
    rule: str | None,
    chosen: Choices,
) -> Grid:
    """Return the grid of some runs, each given with any factors that its record lacks."""
    by, over = [fold_key(name) for name in by], [fold_key(name) for name in over]
    if taken := _COLUMNS.intersection(by):
        raise InputError(f"{some(taken)} is a column of the study's files. Rename that factor.")
    if not listed or not by or len({*by, *over}) < len(by) + len(over):
        raise InputError("a study needs runs, a factor in --by, and no factor named twice.")
    tasks = {studies.task_of(path): path for path in listed}
    if len(tasks) > 1:
        raise InputError(f"{some(tasks.values())} answer different tasks. Study one at a time.")
    task = TASKS[next(iter(tasks))]
    warnings = studies.unused_options([task.name], [rule] if rule else [], chosen)
    runs, about, inputs, folders = list[Run](), list[Row](), list[Path](), set[Path]()
    own_rule = (rule or otc_rules.DEFAULT_RULE) if task.rules else ""
    chosen = chosen._replace(
        release=[own for folder in chosen.release for own in _siblings(folder)]
    )
    loaded = cache(lambda folder: task.load(folder, chosen))
    for path, given in listed.items():
        folder = studies.folder_of(task.name, chosen, path, loaded)
        folders.add(folder)
        (scored,) = task.score(loaded(folder), [gate.from_file(path)], own_rule, chosen, False)
        runs += _runs(task, scored, given)
        inputs += scored.inputs
        warnings += [f"{path}: {warning}" for warning in scored.warnings]
        if (own := {k: v for k, v in scored.about.items() if k != "model"}) not in about:
            about.append(own)
    doses = sorted({name for folder in folders for name in _doses(folder)} & {*by, *over})
    _check_alike(runs, doses)
    groups = _groups(runs, by, over)
    warnings += _check_unnamed(runs, by, over)
    clusters = getattr(loaded(folder), "clusters", "targets")
    baselines = _baselines(list(groups), by, baseline)
    return Grid(task, by, over, groups, baselines, doses, about, clusters, inputs, warnings)


def _levels(run: Run, factors: Sequence[str]) -> Levels:
    return tuple(run.factors.get(name, "") for name in factors)


def described(factors: Sequence[str], levels: Levels) -> str:
    return ", ".join(
        f"{name}={excerpt(value, 30)}" for name, value in zip(factors, levels, strict=True)
    )


def _check_alike(runs: list[Run], doses: Sequence[str]) -> None:
    """Refuse runs that differ in their suite, rule or cases. Prompts and doses are factors."""

    signed = {run.name: Signature.parse(run.signature)._replace(prompt="") for run in runs}

    def fixed(run: Run, other: Run) -> Signature:
        is_sibling = _levels(run, doses) != _levels(other, doses)
        return signed[run.name]._replace(inputs="") if is_sibling else signed[run.name]

    for one, other in product(runs, runs):
        if fixed(one, other) != fixed(other, one):
            raise InputError(
                f"{one.name} and {other.name} have different signatures:\n  {one.signature}\n  "
                f"{other.signature}\n  Score all on the same cases, as with --conditions."
            )
        if one.cases != other.cases:
            raise InputError(
                f"{one.name} and {other.name} answer different subsets. Finish them, or choose "
                "what they share with --conditions."
            )


def _groups(runs: list[Run], by: Sequence[str], over: Sequence[str]) -> dict[Levels, list[Run]]:
    named, cells = [*by, *over], dict[Levels, Run]()
    for run in runs:
        if lacking := [name for name in named if name not in run.factors]:
            raise InputError(
                f"{run.name} has no factor {lacking[0]!r}; it has {', '.join(run.factors)}. Give "
                "it with `run --tag`, or in a column of --runs."
            )
        if (twin := cells.setdefault(_levels(run, named), run)) is not run:
            differing = [n for n in run.factors if run.factors[n] != twin.factors.get(n)]
            remedy = f"They differ in {some(differing)}: name that in --by or --over."
            raise InputError(
                f"{twin.name} and {run.name} are both {described(named, _levels(run, named))}. "
                + (remedy if differing else "Drop one, or tell them apart in --runs.")
            )
    values = [dict.fromkeys(run.factors[name] for run in runs) for name in named]
    if missing := [cell for cell in product(*values) if cell not in cells]:
        nearest = max(runs, key=lambda run: sum(map(str.__eq__, _levels(run, named), missing[0])))
        raise InputError(
            f"the grid has no run for {some(f'({described(named, cell)})' for cell in missing)}.\n"
            f"  Add it beside runs such as {nearest.name}, or leave out a whole level."
        )
    groups: dict[Levels, list[Run]] = {}
    for cell in product(*values):
        groups.setdefault(cell[: len(by)], []).append(cells[cell])
    return groups


def _check_unnamed(runs: list[Run], by: Sequence[str], over: Sequence[str]) -> list[str]:
    """Refuse a factor that varies and is not named. Return a warning for each that is excused.

    A recorded setting is excused if named factors decide it, as a model does its revision.
    """

    def conflict(name: str, deciding: Sequence[str]) -> tuple[Run, Run] | None:
        first: dict[Levels, Run] = {}
        pairs = ((first.setdefault(_levels(run, deciding), run), run) for run in runs)
        return next(((a, b) for a, b in pairs if a.factors.get(name) != b.factors.get(name)), None)

    warnings = []
    for name in sorted({name for run in runs for name in run.factors} - {*by, *over}):
        if not (pair := conflict(name, [])):
            continue
        options = [*([factor] for factor in (*by, *over)), by]
        deciding = next((own for own in options if not conflict(name, own)), None)
        if deciding is None or any(name in run.declared for run in runs):
            a, b = conflict(name, by) or pair
            raise InputError(
                f"{name} varies and is named nowhere: it is {excerpt(a.factors.get(name))} in "
                f"{a.name} and {excerpt(b.factors.get(name))} in {b.name}.\n  Name it in --by or "
                "--over, or leave out the runs that differ."
            )
        warnings.append(f"{name} varies with {' and '.join(deciding)}, so their effects are one.")
    return warnings


def _baselines(
    groups: list[Levels], by: Sequence[str], baseline: Mapping[str, str]
) -> dict[Levels, Levels]:
    fixed = {fold_key(name): value for name, value in baseline.items()}
    for name, value in fixed.items():
        if name not in by:
            raise InputError(f"--baseline names {name!r}, which is not in --by. Add it there.")
        if value not in (values := dict.fromkeys(group[by.index(name)] for group in groups)):
            raise InputError(
                f"no run has {name}={value}. Choose from {some(map(excerpt, values))}."
            )
    own = {group: tuple(map(fixed.get, by, group)) for group in groups}
    return {group: base for group, base in own.items() if base != group}
