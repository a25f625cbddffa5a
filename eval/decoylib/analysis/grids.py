"""The runs of a study as a grid: each run's factors and counts, checked to be comparable."""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

from ..base.console import InputError, excerpt, merged, some
from ..base.records import Row, fold_key, grouped
from ..base.signatures import Signature
from ..scoring import judging
from ..scoring.choices import Choices
from ..scoring.metrics import Metric
from ..scoring.misreadings import BY_MEANING
from ..scoring.score import Score
from ..scoring.task import Task
from ..tasks import captions
from ..tasks.registry import TASKS, task_of
from . import differences, grid_runs
from .grid_runs import Listed, MetricKey, Trial
from .runs import folder_of, unused_options

Levels = tuple[str, ...]  # a value of each of some factors
_COLUMNS = differences.STUDY_VALUES | {"cohort", "metric", "from", "to"}


class Grid(NamedTuple):
    tasks: Sequence[Task]
    by: Sequence[str]
    over: Sequence[str]
    groups: dict[
        Levels, list[Trial]
    ]  # by their `by` levels, and in one order of their `over` levels
    baselines: dict[Levels, Levels]  # of each group that is not one itself
    about: list[Row]  # of each distinct dataset and signature
    clusters: str
    inputs: list[Path]
    warnings: list[str]
    chosen: Choices

    @property
    def metrics(self) -> dict[MetricKey, Metric]:
        first = next(iter(self.groups.values()))[0]
        return {key: sample.metric for key, sample in first.samples.items()}


def load(
    listed: Iterable[Listed],
    by: Sequence[str],
    over: Sequence[str],
    baseline: Mapping[str, str],
    rule: str | None,
    chosen: Choices,
) -> Grid:
    """Return the grid of some runs."""
    by, over = [fold_key(name) for name in by], [fold_key(name) for name in over]
    if taken := _COLUMNS.intersection(by):
        raise InputError(f"{some(taken)} is a column of the study's files. Rename that factor.")
    if taken := _COLUMNS.union(by).intersection(map(fold_key, chosen.slice)):
        raise InputError(f"--slice {some(taken)} is a column already. Slice by another field.")
    by_task = grouped(listed, lambda run: task_of(run[0]))
    if not by_task or not by or len({*by, *over}) < len(by) + len(over):
        raise InputError("a study needs runs, a factor in --by, and no factor named twice.")
    tasks = [task for task in TASKS.values() if task in by_task]
    if len({task.benchmark or task for task in tasks}) > 1:
        firsts = some(runs[0][0].name for runs in by_task.values())
        raise InputError(f"{firsts} answer different benchmarks. Study one at a time.")
    warnings = unused_options(list(by_task), [rule] if rule else [], chosen)
    chosen = chosen._replace(release=[s for top in chosen.release for s in grid_runs.siblings(top)])
    grid = _joined([_of_task(task, by_task[task], by, over, rule, chosen) for task in tasks])
    if "donors" in chosen.resample and "donors" not in grid.clusters:
        warnings.append("--resample has no effect: these cases have no donors.")
    return grid._replace(
        baselines=_baselines(list(grid.groups), by, baseline),
        warnings=merged([*warnings, *grid.warnings]),
    )


def _of_task(
    task: Task,
    listed: list[Listed],
    by: Sequence[str],
    over: Sequence[str],
    rule: str | None,
    chosen: Choices,
) -> Grid:
    runs, about, inputs, warnings = list[Trial](), list[Row](), list[Path](), list[str]()
    folders, sought = set[Path](), set[tuple[str, bool]]()
    rule = rule if rule in task.rules.names else None
    loaded = cache(lambda folder: task.load(folder, chosen))
    values = cache(lambda folder: grid_runs.slicing_fields(loaded(folder), chosen.slice))
    for source, given in listed:
        folders.add(folder := folder_of(task, chosen, source, loaded))
        scores = judging.score(task, loaded(folder), [source], rule, chosen)
        for score in scores:
            name = source.name if len(scores) == 1 else f"{source.name} ({score.model})"
            runs.append(
                grid_runs.of_score(score, name, given, values(folder), "model" in (*by, *over))
            )
            inputs += score.inputs
            warnings += captions.warnings(score, name)
            sought.update(_sought(score))
            own = {key: value for key, value in captions.about(score).items() if key != "model"}
            about += [own] * (own not in about)
    if len({run.signatures[0].scoring for run in runs}) > 1:  # only some keep the published rule
        return _of_task(task, listed, by, over, BY_MEANING, chosen)
    doses = sorted({name for folder in folders for name in grid_runs.doses(folder)} & {*by, *over})
    grid_runs.tell_prompts_apart(runs)
    _check_alike(runs, doses)
    groups = _groups(runs, by, over)
    warnings += _check_unnamed(runs, by, over)
    if unmatched := sorted(name for name, _ in sought if (name, True) not in sought):
        warnings.append(
            f"no answer of any run matched {some(map(repr, unmatched))}. See with `explain` "
            "whether the models or the names are at fault."
        )
    return Grid(
        [task], by, over, groups, {}, about, captions.resampled(score), inputs, warnings, chosen
    )


def _sought(score: Score) -> Iterator[tuple[str, bool]]:
    """Yield each reference that is matched or is right, and whether it is matched."""
    for item, ruling in score.rulings.items():
        named, right = ruling.meaning.split(), score.task.right(item).split()
        for role, (name, *_) in item.references.items():
            if (is_matched := not {role, "both", "ambiguous"}.isdisjoint(named)) or role in right:
                yield name, is_matched


def _joined(grids: list[Grid]) -> Grid:
    """Return the grids of several tasks as one, in which each run has the metrics of them all."""
    first, named = grids[0], [*grids[0].by, *grids[0].over]
    cells = [{_levels(r, named): r for runs in g.groups.values() for r in runs} for g in grids]
    for grid, its_cells in zip(grids, cells, strict=True):
        if missing := sorted(set(ChainMap(*cells)) - set(its_cells)):
            raise InputError(
                f"there is no {grid.tasks[0].name} run for {described(named, missing[0])}. Add "
                "it, or study one task at a time."
            )
    return first._replace(
        tasks=[task for grid in grids for task in grid.tasks],
        groups={
            group: [grid_runs.joined([of[_levels(run, named)] for of in cells]) for run in runs]
            for group, runs in first.groups.items()
        },
        about=[about for grid in grids for about in grid.about],
        inputs=[path for grid in grids for path in grid.inputs],
        warnings=[warning for grid in grids for warning in grid.warnings],
    )


def _levels(run: Trial, factors: Sequence[str]) -> Levels:
    return tuple(run.factors.get(name, "") for name in factors)


def described(factors: Sequence[str], levels: Levels) -> str:
    return ", ".join(
        f"{name}={excerpt(value, 30)}" for name, value in zip(factors, levels, strict=True)
    )


def _check_alike(runs: list[Trial], doses: Sequence[str]) -> None:
    """Refuse runs that differ in their suite, rule or cases. Prompts and doses are factors."""

    signed = {run.name: run.signatures[0]._replace(prompt="", as_is="") for run in runs}

    def fixed(run: Trial, other: Trial) -> Signature:
        is_sibling = _levels(run, doses) != _levels(other, doses)
        return signed[run.name]._replace(inputs="") if is_sibling else signed[run.name]

    for one, other in product(runs, runs):
        if fixed(one, other) != fixed(other, one):
            raise InputError(
                f"{one.name} and {other.name} have different signatures:\n  {one.signatures[0]}\n"
                f"  {other.signatures[0]}\n  Score all on the same cases, as with --conditions."
            )
        if one.cases != other.cases:
            raise InputError(
                f"{one.name} and {other.name} answer different subsets. Finish them, or choose "
                "what they share with --conditions."
            )


def _groups(runs: list[Trial], by: Sequence[str], over: Sequence[str]) -> dict[Levels, list[Trial]]:
    named, cells = [*by, *over], dict[Levels, Trial]()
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
    return grouped(map(cells.__getitem__, product(*values)), lambda run: _levels(run, by))


def _check_unnamed(runs: list[Trial], by: Sequence[str], over: Sequence[str]) -> list[str]:
    """Refuse a factor that varies and is not named. Return a warning for each that is excused.

    A recorded setting is excused if named factors decide it, as a model does its revision.
    """

    def conflict(name: str, deciding: Sequence[str]) -> tuple[Trial, Trial] | None:
        first: dict[Levels, Trial] = {}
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
