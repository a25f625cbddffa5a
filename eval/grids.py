"""The runs of a study as a grid: each run's factors and counts, checked to be comparable."""

from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import gate
import grid_runs
import otc_rules
import studies
from console import InputError, excerpt, merged, reworded, some
from gate import Source
from grid_runs import OUTCOMES as OUTCOMES
from grid_runs import Run as Run
from grid_runs import gathered as gathered
from records import Row, fold_key
from signatures import Signature
from tasks import TASKS, Choices, Focus, Task

Levels = tuple[str, ...]  # a value of each of some factors
_COLUMNS = frozenset(
    """cohort metric mean sample_sd n_runs ci_low ci_high difference p p_holm from to count n
    percent rules_low rules_high detectable""".split()
)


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
    tasks: Sequence[Task[Any, Any]] = ()  # where there are several, `task` stands for them all
    slice: str = ""


def load(
    listed: Mapping[Path, Mapping[str, str]] | Iterable[tuple[Source, Mapping[str, str]]],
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
    if fold_key(chosen.slice) in {*_COLUMNS, *by}:
        raise InputError(f"--slice {chosen.slice} is a column already. Slice by another field.")
    if isinstance(listed, Mapping):
        listed = [(gate.from_file(path), given) for path, given in listed.items()]
    by_task: dict[str, list[tuple[Source, Mapping[str, str]]]] = {}
    for source, given in listed:
        by_task.setdefault(studies.task_of(source), []).append((source, given))
    if not by_task or not by or len({*by, *over}) < len(by) + len(over):
        raise InputError("a study needs runs, a factor in --by, and no factor named twice.")
    tasks = [task for task in TASKS.values() if task.name in by_task]
    if len(tasks) > 1 and not all(task.form.operations for task in tasks):
        firsts = some(runs[0][0].name for runs in by_task.values())
        raise InputError(f"{firsts} answer different benchmarks. Study one at a time.")
    warnings = studies.unused_options(list(by_task), [rule] if rule else [], chosen)
    chosen = chosen._replace(release=[s for top in chosen.release for s in grid_runs.siblings(top)])
    grid = _joined([_of_task(task, by_task[task.name], by, over, rule, chosen) for task in tasks])
    runs = [run for group in grid.groups.values() for run in group]
    if chosen.slice and not any(run.slices for run in runs):
        raise InputError(f"no row of the suite has the field {chosen.slice!r}. Check --slice.")
    if any(any(run.cells.values()) for run in runs):
        grid = grid._replace(clusters=f"{grid.clusters} and donors")
    elif "donors" in chosen.resample:
        warnings.append("--resample has no effect: these cases have no donors.")
    return grid._replace(
        baselines=_baselines(list(grid.groups), by, baseline),
        warnings=merged([*warnings, *grid.warnings]),
        tasks=tasks,
        slice=chosen.slice,
    )


def _of_task(
    task: Task[Any, Any],
    listed: list[tuple[Source, Mapping[str, str]]],
    by: Sequence[str],
    over: Sequence[str],
    rule: str | None,
    chosen: Choices,
) -> Grid:
    runs, about, inputs, warnings = list[Run](), list[Row](), list[Path](), list[str]()
    folders, sought = set[Path](), set[tuple[str, bool]]()
    rule = (rule or otc_rules.DEFAULT_RULE) if task.rules else ""
    loaded = cache(lambda folder: task.load(folder, chosen))
    cuts = cache(lambda folder: grid_runs.cuts(task, loaded(folder), chosen.resample, chosen.slice))
    for source, given in listed:
        folders.add(
            folder := studies.folder_of(task.name, chosen, source.path or Path(source.name), loaded)
        )
        (scored,) = task.score(loaded(folder), [source], rule, chosen, False)
        runs += grid_runs.of_scores(task, scored, given, cuts(folder), "model" in (*by, *over))
        inputs += scored.inputs
        warnings += [reworded(warning, f"{source.name}: ") for warning in scored.warnings]
        sought.update(task.sought(scored))
        if (own := {k: v for k, v in scored.about.items() if k != "model"}) not in about:
            about.append(own)
    doses = sorted({name for folder in folders for name in grid_runs.doses(folder)} & {*by, *over})
    _check_alike(grid_runs.told_apart(runs), doses)
    groups = _groups(runs, by, over)
    warnings += _check_unnamed(runs, by, over)
    if unmatched := sorted(name for name, _ in sought if (name, True) not in sought):
        warnings.append(
            f"no answer of any run matched {some(map(repr, unmatched))}. See with `explain` "
            "whether the models or the names are at fault."
        )
    clusters = getattr(loaded(folder), "clusters", "targets")
    return Grid(task, by, over, groups, {}, doses, about, clusters, inputs, warnings)


def _joined(grids: list[Grid]) -> Grid:
    """Return the grids of OST's tasks as one, in which each run has the metrics of them all."""
    first, named = grids[0], [*grids[0].by, *grids[0].over]
    cells = [{_levels(r, named): r for runs in g.groups.values() for r in runs} for g in grids]
    for grid, its_cells in zip(grids, cells, strict=True):
        if missing := sorted(set(ChainMap(*cells)) - set(its_cells)):
            raise InputError(
                f"there is no {grid.task.name} run for {described(named, missing[0])}. Add it, or "
                "study one task at a time."
            )
    task = first.task._replace(
        measures={name: measure for g in grids for name, measure in g.task.measures.items()},
        focus=lambda part: next(filter(None, (_focus(grid, part) for grid in grids)), None),
    )
    return first._replace(
        task=task if len(grids) > 1 else first.task,
        groups={
            group: [grid_runs.joined([of[_levels(run, named)] for of in cells]) for run in runs]
            for group, runs in first.groups.items()
        },
        about=[about for grid in grids for about in grid.about],
        inputs=[path for grid in grids for path in grid.inputs],
        warnings=[warning for grid in grids for warning in grid.warnings],
    )


def _focus(grid: Grid, part: str) -> Focus | None:
    return grid.task.focus(part) if part in next(iter(grid.groups.values()))[0].outcomes else None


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
