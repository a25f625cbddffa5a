"""The runs of a study as a grid: each run's factors and counts, checked to be comparable."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ..base.console import InputError, merged, some, tracked
from ..base.records import Row, fold_key, grouped
from ..scoring import judging
from ..scoring.choices import Choices
from ..scoring.metrics import Metric
from ..scoring.score import Score
from ..scoring.task import Task
from ..tasks import captions
from ..tasks.registry import TASKS, task_of
from . import differences, grid_checks, grid_runs
from .grid_checks import Levels, described, levels_of
from .grid_runs import MetricKey, Trial
from .recipes import Listed
from .runs import folder_of, unused_options

_COLUMNS = differences.STUDY_VALUES | {"cohort", "metric", "from", "to"}


class Grid(NamedTuple):
    tasks: Sequence[Task]
    by: Sequence[str]
    over: Sequence[str]
    # The runs are grouped by their `by` levels. Every group has the same `over` levels, in order.
    groups: dict[Levels, list[Trial]]
    baselines: dict[Levels, Levels]  # A group that is a baseline, or that lacks one, has none.
    about: list[Row]  # There is a row for each distinct dataset and signature.
    clusters: str  # This says what the interval of a mean is drawn over.
    tested_over: str  # This says the same of a difference.
    inputs: list[Path]
    warnings: list[str]
    chosen: Choices

    @property
    def metrics(self) -> dict[MetricKey, Metric]:
        """The metrics that any run has, in the order of the run that has the most."""
        firsts = sorted(
            (runs[0] for runs in self.groups.values()), key=lambda run: -len(run.samples)
        )
        return {key: sample.metric for run in firsts for key, sample in run.samples.items()}


def load(
    listed: Iterable[Listed],
    by: Sequence[str],
    over: Sequence[str],
    baseline: Mapping[str, str],
    rule: str | None,
    chosen: Choices,
    keep: Callable[[Score], None] = lambda _: None,
) -> Grid:
    """Return the grid of some runs. It keeps no score, but hands each to `keep`."""
    by = list(map(fold_key, by))
    over = list(map(fold_key, over))
    by_task = grouped(listed, lambda run: task_of(run[0]))
    _check_design(by_task, by, over, chosen)
    warnings = unused_options(list(by_task), [rule] if rule else [], chosen)
    folders = [sibling for folder in chosen.release for sibling in grid_runs.siblings(folder)]
    chosen = chosen._replace(release=folders)
    loaders = [_Loader(task, rule, chosen, keep) for task in TASKS.values() if task in by_task]
    grid = _joined([loader.grid(by_task[loader.task], by, over) for loader in loaders])
    if chosen.draws_donors and "donors" not in grid.clusters:
        warnings.append("--resample has no effect: these cases have no donors.")
    baselines = _baselines(list(grid.groups), by, baseline)
    return grid._replace(baselines=baselines, warnings=merged([*warnings, *grid.warnings]))


def _check_design(
    by_task: Mapping[Task, list[Listed]], by: Sequence[str], over: Sequence[str], chosen: Choices
) -> None:
    """Refuse factors that no file could hold, and runs that no one table could."""
    if taken := _COLUMNS.intersection(by):
        raise InputError(f"{some(taken)} is a column of the study's files. Rename that factor.")
    if taken := _COLUMNS.union(by).intersection(map(fold_key, chosen.slice)):
        raise InputError(f"--slice {some(taken)} is a column already. Slice by another field.")
    if not by_task or not by or len({*by, *over}) < len(by) + len(over):
        raise InputError("a study needs runs, a factor in --by, and no factor named twice.")
    if len({task.benchmark or task for task in by_task}) > 1:
        firsts = some(runs[0][0].name for runs in by_task.values())
        raise InputError(f"{firsts} answer different benchmarks. Study one at a time.")


class _Loader:
    """Scores the runs on one task one after the other, and keeps what a study needs of each."""

    def __init__(
        self, task: Task, rule: str | None, chosen: Choices, keep: Callable[[Score], None]
    ) -> None:
        self.task = task
        self.rule = rule if rule in task.rules.names else None
        self.chosen = chosen
        self.keep = keep
        self.suite_in = cache(lambda folder: task.load(folder, chosen))
        self.slicing = cache(lambda suite: grid_runs.slicing_fields(suite, chosen.slice))
        self.about: list[Row] = []
        self.inputs: list[Path] = []
        self.warnings: list[str] = []
        self.doses: set[str] = set()
        self.is_matched: dict[str, bool] = {}  # Whether any answer has matched each reference.
        self.resampled: set[str] = set()
        self.tested_over: set[str] = set()

    def grid(self, listed: Sequence[Listed], by: Sequence[str], over: Sequence[str]) -> Grid:
        """Score the runs, refuse any that cannot be compared, and group them.

        A group has one value of each factor in `by`, and is averaged over the factors in `over`.
        """
        named = [*by, *over]
        runs: list[Trial] = []
        for run in tracked("scored", listed):
            runs += self._trials(run, by_name="model" in named)
        grid_runs.tell_prompts_apart(runs)
        grid_checks.check_alike(runs, sorted(self.doses.intersection(named)))
        groups = grid_checks.groups(runs, by, over)
        warnings = self.warnings + grid_checks.check_unnamed(runs, by, over)
        unmatched = sorted(name for name, is_matched in self.is_matched.items() if not is_matched)
        if unmatched:
            warnings.append(
                f"no answer of any run matched {some(map(repr, unmatched))}. See with `explain` "
                "whether the models miss these, or call them by other names."
            )
        # Some metrics resample the donors too. The longest description is the one that says so.
        return Grid(
            tasks=[self.task],
            by=by,
            over=over,
            groups=groups,
            baselines={},
            about=self.about,
            clusters=max(self.resampled, key=len),
            tested_over=max(self.tested_over, key=len),
            inputs=self.inputs,
            warnings=warnings,
            chosen=self.chosen,
        )

    def _trials(self, run: Listed, *, by_name: bool) -> Iterator[Trial]:
        """Yield a trial for each model in a file."""
        source, factors = run
        suite = self.suite_in(folder_of(self.task, self.chosen, source, self.suite_in))
        scores = judging.score(self.task, suite, [source], self.rule, self.chosen)
        for score in scores:
            name = source.name if len(scores) == 1 else f"{source.name} ({score.model})"
            self._note(score, name)
            yield grid_runs.of_score(score, name, factors, self.slicing(suite), by_name)

    def _note(self, score: Score, name: str) -> None:
        """Note what the study as a whole must say of a score."""
        self.keep(score)
        self.inputs += score.inputs
        self.warnings += captions.warnings(score, name)
        self.doses.update(grid_runs.doses(score.suite.folder))
        self.resampled.add(captions.resampled(score))
        self.tested_over.add(captions.tested_over(score))
        about = {
            key: value for key, value in captions.saved_details(score).items() if key != "model"
        }
        if about not in self.about:
            self.about.append(about)
        for reference, is_matched in _doubtful_references(score):
            self.is_matched[reference] = is_matched or self.is_matched.get(reference, False)


def _doubtful_references(score: Score) -> Iterator[tuple[str, bool]]:
    """Yield each use of a reference that our word lists lack, and whether the answer matched it.

    Such a name is matched only by its own words. Only uses that are right or matched are yielded.
    """
    unlisted = score.suite.unlisted
    for item, ruling in score.rulings.items() if unlisted else ():
        named = ruling.meaning.split()
        for role, (name, *_) in item.references.items():
            is_matched = not {role, "both", "ambiguous"}.isdisjoint(named)
            if name in unlisted and (is_matched or role in score.task.right(item).split()):
                yield name, is_matched


def _joined(grids: list[Grid]) -> Grid:
    """Return the grids of several tasks as one, in which a run has the metrics of all its tasks."""
    first = grids[0]
    groups = {}
    for group in dict.fromkeys(group for grid in grids for group in grid.groups):
        of_tasks = [grid.groups[group] for grid in grids if group in grid.groups]
        cells = grouped(
            (run for runs in of_tasks for run in runs), lambda run: levels_of(run, first.over)
        )
        groups[group] = [grid_runs.joined(runs) for runs in cells.values()]
    order = [levels_of(run, first.over) for run in next(iter(first.groups.values()))]
    for grid in grids:
        levels = [levels_of(run, first.over) for run in next(iter(grid.groups.values()))]
        if unshared := sorted(set(levels) ^ set(order)):
            raise InputError(
                f"only one of {first.tasks[0].name} and {grid.tasks[0].name} has runs for "
                f"{described(first.over, unshared[0])}. Add them, or study one task at a time."
            )
    for runs in groups.values():
        runs.sort(key=lambda run: order.index(levels_of(run, first.over)))
    return first._replace(
        tasks=[task for grid in grids for task in grid.tasks],
        groups=groups,
        about=[about for grid in grids for about in grid.about],
        inputs=[path for grid in grids for path in grid.inputs],
        warnings=[warning for grid in grids for warning in grid.warnings],
    )


def _baselines(
    groups: list[Levels], by: Sequence[str], baseline: Mapping[str, str]
) -> dict[Levels, Levels]:
    """Return the baseline of each group that has one.

    With the baseline method=none, the group (qwen, lora) is compared with the group (qwen, none).
    """
    fixed = {fold_key(name): value for name, value in baseline.items()}
    for name, value in fixed.items():
        if name not in by:
            raise InputError(f"--baseline names {name!r}, which is not in --by. Add it there.")
        values = dict.fromkeys(group[by.index(name)] for group in groups)
        if value not in values:
            raise InputError(f"no run has {name}={value}. Choose from {some(map(repr, values))}.")
    candidates = {
        group: tuple(fixed.get(name, level) for name, level in zip(by, group, strict=True))
        for group in groups
    }
    return {group: base for group, base in candidates.items() if base != group and base in groups}
