"""Which dataset and which runs a scorer's command line means."""

import argparse
from collections.abc import Collection
from pathlib import Path

from ..analysis.gathered import Gathered
from ..base.console import InputError
from ..scoring import judging
from ..scoring.sources import from_file
from ..scoring.task import Task
from ..tasks import datasets, row_formats
from . import options


def scored(task: Task, args: argparse.Namespace, known: Collection[Task]) -> Gathered:
    """Return the scores of those runs. `known` are the tasks that may share its manifests."""
    chosen = options.choices(args)
    if chosen.data:
        release = args.release or chosen.data.absolute().parent.parent
    else:
        release = datasets.find(args.release, [task], known)
    paths = _runs(task, args, release)
    suite = task.load(release, chosen)
    sources = [row_formats.check_scorer(task.rows, from_file(path)) for path in paths]
    return Gathered(judging.score(task, suite, sources, vars(args).get("scoring"), chosen))


def _runs(task: Task, args: argparse.Namespace, release: Path) -> list[Path]:
    """Return the named run, or the current folder's under its official name, or the cached ones."""
    if args.predictions:
        return [args.predictions]
    if not args.release and datasets.official_name(task).exists():
        return [datasets.official_name(task)]
    if cached := datasets.cached_runs(release, task):
        return cached
    raise InputError(f"{release} has no cached runs. Name the answers with --predictions.")
