"""Several runs, on any tasks, each scored on its dataset as its scorer would."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ..base.console import InputError, some
from ..base.records import grouped
from ..scoring.choices import Choices
from ..scoring.items import Suite
from ..scoring.judging import Admitted
from ..scoring.sources import Source, from_file
from ..scoring.task import Task
from ..tasks import datasets, registry
from ..tasks.registry import TASKS
from .gathered import Gathered


def _named_folders(chosen: Choices) -> list[Path]:
    """Return the folders of --release, each only once however it is spelled."""
    return list({folder.resolve(): folder for folder in chosen.release}.values())


def dataset_folders(chosen: Choices) -> list[Path]:
    """Return the named dataset folders, or else the current folder or the starter suite."""
    return list(map(registry.find, _named_folders(chosen))) or [registry.find(None)]


def folder_of(
    task: Task,
    chosen: Choices,
    run: Source | None = None,
    load: Callable[[Path], Suite] | None = None,
) -> Path:
    """Return the named dataset folder that holds the task.

    Of several, a run's own is the one that its record fits, and then the one that it lies in.
    `load` lets a caller with many runs load each folder's suite only once.
    """
    if run and chosen.data and "data" in task.options:
        return chosen.data.absolute().parent.parent
    named = _named_folders(chosen)
    holding = [folder for folder in named if task in registry.tasks_of(folder)]
    if len(holding) < 2 or run is None:
        return registry.find(next(iter([*holding, *named]), None), task)
    load = load or (lambda folder: task.load(folder, chosen))
    fitting = [folder for folder in holding if not load(folder).mismatch(run.record)]
    candidates = [folder for folder in fitting if _lies_in(run, folder)] or fitting
    if len(candidates) == 1:
        return candidates[0]
    raise InputError(
        f"{run.name} could be a run on {'any' if candidates else 'none'} of "
        f"{some(candidates or holding)}, since no run record tells them apart. Name only its own "
        "dataset with --release."
    )


def _lies_in(run: Source, folder: Path) -> bool:
    return run.path is not None and run.path.resolve().is_relative_to(folder.resolve())


def files_among(paths: Sequence[Path]) -> list[Path]:
    """Return some paths, with each folder replaced by the predictions files in it."""
    return [file for path in paths for file in _runs_under(path) or [path]]


def _runs_under(folder: Path) -> list[Path]:
    """Return the predictions files at any depth in a folder, but for hidden ones."""
    return [
        path
        for path in sorted(folder.rglob("*.jsonl"))
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]


def named_or_cached(paths: Sequence[Path], chosen: Choices) -> list[Source]:
    """Return the named predictions, or else the datasets' cached runs."""
    if paths:
        return list(map(from_file, files_among(paths)))
    folders = dataset_folders(chosen)
    held = [(folder, task) for folder in folders for task in registry.tasks_of(folder)]
    cached = [path for folder, task in held for path in datasets.cached_runs(folder, task)]
    if not cached:
        raise InputError(
            f"{some(folder / 'predictions' for folder in folders)} has no cached runs. Name "
            "runs with --predictions."
        )
    return list(map(from_file, cached))


def by_task(sources: Sequence[Source]) -> dict[Task, list[Source]]:
    """Return some runs by the task that each answers, in the order of the tasks."""
    runs = grouped(sources, registry.task_of)
    return {task: runs[task] for task in TASKS.values() if task in runs}


def unused(tasks: Sequence[Task], rules: Sequence[str], chosen: Choices) -> list[str]:
    """Return the names of the options that were given, and that none of some tasks takes."""
    given = {name for task in TASKS.values() for name in task.options if getattr(chosen, name)}
    idle = given - {name for task in tasks for name in task.options}
    if rules and not any(rule in task.rules.names for task in tasks for rule in rules):
        idle.add("scoring")
    return sorted(idle)


def unused_options(tasks: Sequence[Task], rules: Sequence[str], chosen: Choices) -> list[str]:
    """Return a warning for each option that has no effect on runs of some tasks."""
    idle = unused(tasks, rules, chosen)
    if "cohort" in idle:
        raise InputError("--cohort is for OTC runs, and there is none. Drop it.")
    names = " or ".join(task.name for task in tasks)
    return [f"--{option.replace('_', '-')} has no effect on {names} runs." for option in idle]


def suite_of(task: Task, sources: Sequence[Source], chosen: Choices) -> Suite:
    """Return the one suite that some runs answer."""
    folders = {folder_of(task, chosen, source): source.name for source in sources}
    if len(folders) > 1:
        places = " and ".join(f"{run} is on {folder}" for folder, run in folders.items())
        raise InputError(f"{places}. One table holds one dataset of a benchmark: score them apart.")
    return task.load(next(iter(folders)), chosen)


def score(
    sources: Sequence[Source], rules: Sequence[str], chosen: Choices, *, published: bool = False
) -> Gathered:
    """Return the scores of some predictions, under those of `rules` that their task has.

    A task that has none of them gets its usual rule. With `published`, its other published rules
    come before that one.
    """
    runs = by_task(sources)
    warnings = unused_options(list(runs), rules, chosen)
    scores = []
    for task, of_task in runs.items():
        admitted = Admitted(task, suite_of(task, of_task, chosen), of_task, chosen)
        named = [rule for rule in rules if rule in task.rules.names]
        usual = [] if named else admitted.scores()
        if usual and published:
            named = [rule for rule in task.rules.published if rule != usual[0].rule]
        for rule in named:
            scores += admitted.scores(rule)
        scores += usual
    if not chosen.data:
        used = {score.suite.folder.resolve() for score in scores}
        idle = (folder for folder in chosen.release if folder.resolve() not in used)
        warnings += [f"--release {folder} has no effect: no run is on it." for folder in idle]
    return Gathered(scores, warnings)


def side_by_side(
    named: Sequence[tuple[Source, str | None]], rule: str | None, chosen: Choices
) -> Gathered:
    """Return one score for each file, all on the same cases and under one rule.

    Each file comes with the name of a model, which a file that holds only one does not need.
    """
    rules = [rule] if rule else []
    of_files = [score([_of_model(source, model)], rules, chosen) for source, model in named]
    scores = [gathered.scores[0] for gathered in of_files]
    if len({(score.task, score.signature.data) for score in scores}) > 1:
        places = " and ".join(f"{score.task.name} of {score.suite.location}" for score in scores)
        raise InputError(
            f"{some(source.name for source, _ in named)} answer different tasks or cases: "
            f"{places}. Name runs on the same cases."
        )
    return Gathered(scores, [text for text in of_files[0].unused if text in of_files[-1].unused])


def _of_model(source: Source, model: str | None) -> Source:
    """Return the rows of the named model in a file, or of its only one."""
    names_model = registry.task_of(source).rows.names_model
    named = (
        {source.model_of(row) for _, row in source.numbered()} if names_model else {source.model}
    )
    if model in named or (not model and len(named) == 1):
        return source._replace(only_model=model) if model and names_model else source
    raise InputError(
        f"{source.name} holds the answers of {some(sorted(named))}. Choose one with --model; for a "
        "baseline with --baseline-model, and in `compare` with --models."
    )
