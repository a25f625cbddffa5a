"""Dataset folders: which tasks one holds, which folder a command means, and its cached runs."""

from collections.abc import Collection
from pathlib import Path

from ..base import releases
from ..base.console import InputError, Missing
from ..scoring.task import Task


def tasks_of(release: Path, known: Collection[Task]) -> list[Task]:
    """Return those of the known tasks that a dataset holds.

    A manifest that combines several tasks counts only if none of them has a manifest of its own.
    """
    with_own_file = [task for task in known if (release / "data" / task.manifests[0]).exists()]
    taken = {name for task in with_own_file for name in task.manifests}

    def is_in_combined_file(task: Task) -> bool:
        return task.manifest(release).exists() and taken.isdisjoint(task.manifests)

    return [task for task in known if task in with_own_file or is_in_combined_file(task)]


def find(given: Path | None, wanted: Collection[Task], known: Collection[Task]) -> Path:
    """Return a folder that holds a wanted task: the given one, the current one, or the starter."""
    for folder in [given] if given else [Path(), releases.ROOT]:
        if any(task in wanted for task in tasks_of(folder, known)):
            return folder
    if given and not given.exists():
        raise InputError(f"--release: {Missing(given)}")
    names = " or ".join(dict.fromkeys(f"data/{task.manifests[0]}" for task in wanted))
    raise InputError(
        f"{given or 'the current folder'} has no {names}. Name the dataset's folder with --release."
    )


def cached_runs(release: Path, task: Task) -> list[Path]:
    """Return the predictions that a dataset holds for a task, in the order of their models."""
    folder = release / "predictions" / task.rows.run_folder
    paths = [path for path in folder.glob("*.jsonl") if not path.name.startswith(".")]
    if (release / official_name(task)).exists():
        paths.append(release / official_name(task))
    return sorted(paths, key=lambda path: releases.rank(path.stem))


def official_name(task: Task) -> Path:
    """Return the name under which OST-DiagBench's own scorers look for a run."""
    return Path(f"predictions_{task.rows.run_folder}.jsonl")
