"""Several runs, on any tasks, each scored on its dataset as its scorer would."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..base.console import InputError, merged, note, show, some, warn
from ..base.records import grouped
from ..scoring import judging
from ..scoring.choices import Choices
from ..scoring.items import Suite
from ..scoring.misreadings import BY_MEANING
from ..scoring.sources import Source, from_file
from ..scoring.task import Score, Task, unproven
from ..tasks import registry
from ..tasks.registry import TASKS


class Gathered(NamedTuple):
    scores: list[Score]  # by task, then by rule, then by model
    unused: Sequence[str] = ()  # a warning for each option that had no effect

    @property
    def by_task(self) -> dict[Task, list[Score]]:
        return grouped(self.scores, lambda score: score.task)

    @property
    def headline(self) -> dict[Task, list[Score]]:
        """Each task's scores under its last rule."""
        tasks = self.by_task.items()
        return {task: [s for s in own if s.rule == own[-1].rule] for task, own in tasks}

    @property
    def inputs(self) -> list[Path]:
        return [path for score in self.scores for path in score.inputs]

    @property
    def warnings(self) -> list[str]:
        return [*self.unused, *merged(own for s in self.scores for own in s.named_warnings)]

    def sign_off(self, say: Callable[[str], None] = show) -> None:
        """Print what was scored, by which fields, and any warnings."""
        suites = [score.suite for score in self.scores]
        places = (own.folder if len(self.by_task) > 1 else own.location for own in suites)
        say(labelled("dataset", [*(s.dataset for s in self.scores), *map(os.path.abspath, places)]))
        say(labelled("signature", (score.signature for score in self.scores)))
        if unchecked := unproven(score.unproven for score in self.scores):
            say(unchecked)
        for own in dict.fromkeys(
            f"{s.model}: {s.other_model}." for s in self.scores if s.other_model
        ):
            say(own)
        if any(s.rule == BY_MEANING == s.task.usual_rule(s.suite, s.chosen) for s in self.scores):
            note(f"note: the rule is {BY_MEANING}; the published one lacks this suite's names.")
        note_fields(*(suite.mapping for suite in suites))
        warn(*self.warnings)


def labelled(label: str, values: Iterable[object]) -> str:
    return f"{label + ':':11}" + f"\n{'':11}".join(dict.fromkeys(map(str, values)))


def note_fields(*mappings: Mapping[str, str]) -> None:
    if pairs := dict.fromkeys("=".join(pair) for own in mappings for pair in own.items()):
        note(labelled("fields", [", ".join(pairs)]))


def folder_of(
    task: Task,
    chosen: Choices,
    run: Source | None = None,
    load: Callable[[Path], Suite] | None = None,
) -> Path:
    """Return the named dataset folder that has the task.

    Of several, a run's own is the one that it lies in, or the one that its record fits.
    """
    if run and chosen.data and "data" in task.options:
        return chosen.data.absolute().parent.parent
    named = {folder.resolve(): folder for folder in chosen.release}.values()
    having = [folder for folder in named if task in registry.tasks_of(folder)]
    if len(having) < 2 or run is None:
        return registry.find(next(iter([*having, *named]), None), task)
    load = load or (lambda folder: task.load(folder, chosen))
    fitting = [folder for folder in having if not load(folder).mismatch(run.record)]
    around = [f for f in fitting if run.path and run.path.resolve().is_relative_to(f.resolve())]
    if len(own := around or fitting) == 1:
        return own[0]
    raise InputError(
        f"{run.name} could be a run on {'any' if own else 'none'} of {some(own or having)}, by its "
        "run record or the want of one. Name its own dataset alone with --release."
    )


def by_task(paths: Sequence[Path], chosen: Choices) -> dict[Task, list[Source]]:
    """Return the predictions for each task: the given ones, or else the datasets' cached runs."""
    runs: dict[Task, list[Source]] = {task: [] for task in TASKS.values()}
    for source in map(from_file, paths):
        runs[registry.task_of(source)].append(source)
    named = {folder.resolve(): folder for folder in chosen.release}.values()
    folders = [] if paths else [registry.find(folder) for folder in named or [None]]
    for folder in folders:
        for task in registry.tasks_of(folder):
            runs[task] += map(from_file, registry.cached_runs(folder, task))
    if not any(runs.values()):
        raise InputError(
            f"{some(folder / 'predictions' for folder in folders)} has no cached runs. Name "
            "runs with --predictions."
        )
    return {task: sources for task, sources in runs.items() if sources}


def unused(tasks: Sequence[Task], rules: Sequence[str], chosen: Choices) -> list[str]:
    """Return the options that were given, and that none of these tasks has."""
    given = {name for task in TASKS.values() for name in task.options if getattr(chosen, name)}
    idle = given - {name for task in tasks for name in task.options}
    has_rule = not rules or any(rule in task.rules for task in tasks for rule in rules)
    return sorted(idle | (set() if has_rule else {"scoring"}))


def unused_options(tasks: Sequence[Task], rules: Sequence[str], chosen: Choices) -> list[str]:
    """Return a warning for each of them."""
    if "cohort" in (idle := unused(tasks, rules, chosen)):
        raise InputError("--cohort is for OTC runs, and there is none. Drop it.")
    on = " or ".join(task.name for task in tasks)
    return [f"--{name.replace('_', '-')} has no effect on {on} runs." for name in idle]


def suite_of(task: Task, sources: Sequence[Source], chosen: Choices) -> Suite:
    """Return the one suite that some runs answer."""
    folders = {folder_of(task, chosen, source): source.name for source in sources}
    if len(folders) > 1:
        own = " and ".join(f"{run} is on {folder}" for folder, run in folders.items())
        raise InputError(f"{own}. One table holds one dataset of a benchmark: score them apart.")
    return task.load(next(iter(folders)), chosen)


def score(
    paths: Sequence[Path], rules: Sequence[str], chosen: Choices, *, published: bool = False
) -> Gathered:
    """Return the scores of some predictions, under those of `rules` that their task has.

    With none, it is the default rule, after the other `published` ones if those are wanted.
    """
    runs, scores = by_task(paths, chosen), []
    warnings = unused_options(list(runs), rules, chosen)
    for task, sources in runs.items():
        suite, named = suite_of(task, sources, chosen), [r for r in rules if r in task.rules]
        usual = [] if named else judging.score(task, suite, sources, None, chosen)
        if usual and published:
            named = [rule for rule in task.published if rule != usual[0].rule]
        for rule in named:
            scores += judging.score(task, suite, sources, rule, chosen)
        scores += usual
    if not chosen.data:
        used = {score.suite.folder.resolve() for score in scores}
        idle = (folder for folder in chosen.release if folder.resolve() not in used)
        warnings += [f"--release {folder} has no effect: no run is on it." for folder in idle]
    return Gathered(scores, warnings)


def side_by_side(
    named: Sequence[tuple[Path, str | None]], rule: str | None, chosen: Choices
) -> Gathered:
    """Return one score for each file, all on the same cases and under one rule.

    Each comes with the name of its model, which a file that holds only one does not need.
    """
    found, scores = [score([path], [rule] if rule else [], chosen) for path, _ in named], []
    for own, (path, model) in zip(found, named, strict=True):
        if len(fitting := [one for one in own.scores if model in (None, one.model)]) != 1:
            models = some(one.model for one in own.scores)
            raise InputError(
                f"{path} holds {models}. Choose one with --model (compare: --models; a baseline: "
                "--baseline-model)."
            )
        scores += fitting
    if len({(one.task, one.signature.data) for one in scores}) > 1:
        places = " and ".join(f"{one.task.name} of {one.suite.location}" for one in scores)
        raise InputError(
            f"{some(path for path, _ in named)} answer different tasks or cases: {places}. Name "
            "runs on the same cases."
        )
    if len({one.rule for one in scores}) > 1:  # only one keeps the published rule
        return side_by_side(named, BY_MEANING, chosen)
    return Gathered(scores, [text for text in found[0].unused if text in found[-1].unused])
