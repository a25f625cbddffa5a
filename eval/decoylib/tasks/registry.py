"""The tasks, and which of them a stored file belongs to: a run, a dataset, a signature."""

from pathlib import Path

from ..base import releases
from ..base.console import InputError, Missing, some
from ..base.records import Row
from ..base.signatures import Signature
from ..scoring.sources import Source
from ..scoring.task import Task
from . import clash, events, otc, probes
from .otc_suite import OFFICIAL

_ALL: list[Task] = [
    otc.Otc(),
    events.Events(),
    clash.Clash(),
    probes.Probes(),
]
TASKS = {task.name: task for task in _ALL}


def _fitting(row: Row) -> Task | None:
    best = max(TASKS.values(), key=lambda task: task.fits(row))
    return best if best.fits(row) else None


def task_of(source: Source) -> Task:
    """Return the task that a run answers, going by its first row."""
    line, row = next(source.numbered(), (1, {}))
    if task := _fitting(row):
        return task
    raise InputError(
        f"{source.name}, line {line}: no prediction; it has {some(row) or 'no keys'}. Convert it "
        "with `benchmark.py import`."
    )


def check_scorer(task: Task, source: Source) -> Source:
    """Return a run, unless it is meant for another task's scorer."""
    line, row = next(source.numbered(), (1, {}))
    other = _fitting(row)
    if other and not row.keys() >= set(task.keys) and row.keys() >= set(other.keys):
        raise InputError(
            f"{source.name}, line {line}: has {' and '.join(other.keys)}, where "
            f"{' and '.join(task.keys)} belong. Use `benchmark.py {other.scorer}`, or rename the "
            "keys."
        )
    return source


def tasks_of(release: Path) -> list[Task]:
    """Return the tasks that a dataset has. A combined manifest counts only where it is alone."""
    own = [task for task in TASKS.values() if (release / "data" / task.manifests[0]).exists()]
    split = {name for task in own for name in task.manifests}
    return [
        task
        for task in TASKS.values()
        if task in own or (task.manifest(release).exists() and split.isdisjoint(task.manifests))
    ]


def find(given: Path | None, *tasks: Task) -> Path:
    """Return the dataset folder for any of the tasks: the given, the current, or the starter."""
    wanted = tasks or TASKS.values()
    for folder in [given] if given else [Path(), releases.ROOT]:
        if set(wanted) & set(tasks_of(folder)):
            return folder
    if given and not given.exists():
        raise InputError(f"--release: {Missing(given)}")
    names = " or ".join(dict.fromkeys(f"data/{task.manifests[0]}" for task in wanted))
    raise InputError(
        f"{given or 'the current folder'} has no {names}. Name the dataset's folder with --release."
    )


def cached_runs(release: Path, task: Task) -> list[Path]:
    """Return the predictions that a dataset holds, in order."""
    folder = release / "predictions" / task.run_folder
    paths = [path for path in folder.glob("*.jsonl") if not path.name.startswith(".")]
    if (own := release / f"predictions_{task.run_folder}.jsonl").exists():
        paths.append(own)
    return sorted(paths, key=lambda path: releases.rank(path.stem))


def changed_parts(old: str, new: str) -> dict[str, tuple[str, str]]:
    """Return the parts in which two signatures differ, with "none" for one that is absent.

    The first release signed no `inputs`, so only for the official data does their absence tell.
    An OST signature without `stats` is of a release that signed no `conditions`.
    """
    a, b = Signature.parse(old), Signature.parse(new)
    both = {n: (a.parts.get(n, "none"), b.parts.get(n, "none")) for n in a.parts | b.parts}
    if not (a.inputs and b.inputs) and a.data not in OFFICIAL:
        both.pop("inputs", None)
    if a.task.startswith("ost") and not (a.stats and b.stats):
        both.pop("conditions", None)
    return {name: values for name, values in both.items() if len(set(values)) > 1}
