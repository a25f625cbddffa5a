"""A study: several runs, on either benchmark or both, scored exactly as the scorers do."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import bootstrap
import clash_scores
import event_scores
import manifests
import otc_runs
import otc_suite
import releases
from console import InputError, some
from ost_metrics import Scored
from records import read_records


class Study(NamedTuple):
    otc: list[otc_runs.Run]  # by rule, then by model
    ost: dict[str, Scored]  # by task
    draws: int = bootstrap.DRAWS
    seed: int = bootstrap.SEED

    @property
    def inputs(self) -> list[Path]:
        otc = [path for run in self.otc for path in (run.path, *run.suite.files)]
        return otc + [path for s in self.ost.values() for path in (s.manifest.path, *s.paths)]

    @property
    def warnings(self) -> list[str]:
        otc = (f"{run.model}: {warning}" for run in self.otc for warning in run.warnings)
        return [*dict.fromkeys(otc), *(w for scored in self.ost.values() for w in scored.warnings)]

    @property
    def signatures(self) -> list[str]:
        return [run.signature for run in self.otc] + [s.signature for s in self.ost.values()]

    def origins(self) -> list[str]:
        """Return the dataset and the signatures of each task."""
        signatures = "\n           ".join(dict.fromkeys(run.signature for run in self.otc))
        lines = [
            releases.origin(run.suite.name, run.suite.folder, signatures) for run in self.otc[:1]
        ]
        return lines + [
            releases.origin(s.manifest.name, s.manifest.path, s.signature)
            for s in self.ost.values()
        ]


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that `score` reads."""
    releases.add_option(parser)
    manifests.add_option(parser)
    add = parser.add_argument
    add("--cohort", help="OTC: this cohort alone")
    add(
        "--lexicon",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="more sounds and synonyms",
    )
    add("--allow-partial", action="store_true", help="score the usable part of unfinished runs")
    bootstrap.add_options(parser)


def task_of(path: Path) -> str:
    """Return the task that a predictions file answers, going by its first row."""
    line, row = next(read_records(path))
    for task, key in (("otc", "request_id"), ("events", "description"), ("clash", "answer")):
        if key in row:
            return task
    raise InputError(
        f"{path}, line {line}: no prediction; it has {some(row)}. Convert it with `benchmark.py "
        "import`."
    )


def runs_by_task(release: Path | None, paths: Sequence[Path]) -> dict[str, tuple[Path, list[Path]]]:
    """Return each task's dataset folder and predictions: the given, or else the cached."""
    if paths:
        tasks = [task_of(path) for path in paths]
        own = {
            task: [p for p, t in zip(paths, tasks, strict=True) if t == task]
            for task in releases.TASKS
        }
        return {task: (releases.find(release, task), own[task]) for task in own if own[task]}
    folder = releases.find(release)
    cached = {task: releases.cached_runs(folder, task) for task in releases.tasks_of(folder)}
    if not any(cached.values()):
        raise InputError(
            f"{folder / 'predictions'} has no cached runs. Name runs with --predictions."
        )
    return {task: (folder, cached[task]) for task in cached if cached[task]}


def score(
    paths: Sequence[Path], rules: Sequence[str], args: argparse.Namespace, *, gaps: bool = False
) -> Study:
    """Return the study of some predictions. With `gaps`, a run may lack cases."""
    study, partial = Study([], {}, args.draws, args.seed), args.allow_partial
    for task, (folder, own) in runs_by_task(args.release, paths).items():
        if task == "otc":
            if len({path.stem for path in own}) < len(own):
                raise InputError(
                    f"a model is named by its file, and two of {some(own)} share a name. Rename "
                    "one."
                )
            suite = otc_suite.load(folder)
            for rule in rules:
                study.otc.extend(
                    otc_runs.score(
                        suite, path, rule, cohort=args.cohort, partial=partial, gaps=gaps
                    )
                    for path in sorted(own, key=lambda path: path.stem)
                )
            continue
        manifest = manifests.load(releases.manifest(folder, task), task, args.field)
        if task == "events":
            study.ost[task] = event_scores.score(
                manifest, own, lexicons=args.lexicon, partial=partial, gaps=gaps
            )
        else:
            study.ost[task] = clash_scores.score(manifest, own, partial=partial, gaps=gaps)
    return study
