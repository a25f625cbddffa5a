"""A study: several runs, on either benchmark or both, scored exactly as the scorers do."""

import argparse
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

import bootstrap
import clash_scores
import event_scores
import manifest_keys
import manifests
import otc_runs
import otc_suite
import releases
from console import InputError, some
from ost_metrics import Judged
from records import read_records


class Study(NamedTuple):
    otc: list[otc_runs.Run]  # by rule, then by model
    ost: dict[str, Judged]  # by task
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


class Choices(NamedTuple):
    """What to score runs on, and how: the options of `add_options`."""

    release: Sequence[Path] = ()
    data: Path | None = None
    field: Sequence[str] = ()
    lexicon: Sequence[Path] = ()
    cohort: str | None = None
    allow_partial: bool = False
    draws: int = bootstrap.DRAWS
    seed: int = bootstrap.SEED


def add_runs_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--predictions",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        metavar="F",
        help="runs on either benchmark (default: the cached ones)",
    )


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--release",
        type=Path,
        action="append",
        metavar="DIR",
        help=(
            "dataset folder; give two for both benchmarks (default: the current folder if it "
            "holds one, else the starter suite)"
        ),
    )
    add("--data", type=Path, metavar="F", help="OST: another manifest than the dataset's whole one")
    manifest_keys.add_option(parser)
    event_scores.add_lexicon_option(parser)
    add("--cohort", help="OTC: this cohort alone")
    add("--allow-partial", action="store_true", help="score the usable part of unfinished runs")


def choices(args: argparse.Namespace) -> Choices:
    given = {name: value for name, value in vars(args).items() if value is not None}
    return Choices(**{name: given[name] for name in Choices._fields if name in given})


def task_of(path: Path) -> str:
    """Return the task that a predictions file answers, going by its first row."""
    line, row = next(read_records(path))
    if "request_id" in row and not ("id" in row and row.keys() & {"condition", "description"}):
        return "otc"
    if "answer" in row and ("condition" in row or "description" not in row):
        return "clash"
    if "description" in row:
        return "events"
    raise InputError(
        f"{path}, line {line}: no prediction; it has {some(row)}. Convert it with `benchmark.py "
        "import`."
    )


def folder_of(task: str, chosen: Choices) -> Path:
    """Return the first of the named dataset folders that has the task."""
    having = [folder for folder in chosen.release if task in releases.tasks_of(folder)]
    return releases.find(next(iter([*having, *chosen.release]), None), task)


def runs_by_task(paths: Sequence[Path], chosen: Choices) -> dict[str, list[Path]]:
    """Return the predictions for each task: the given ones, or else the datasets' cached runs."""
    runs: dict[str, list[Path]] = {}
    for path in paths:
        runs.setdefault(task_of(path), []).append(path)
    folders = (
        []
        if paths
        else [releases.find(folder) for folder in chosen.release] or [releases.find(None)]
    )
    for folder in folders:
        for task in releases.tasks_of(folder):
            runs.setdefault(task, releases.cached_runs(folder, task))
    if not any(runs.values()):
        raise InputError(
            f"{some(folder / 'predictions' for folder in folders)} has no cached runs. Name "
            "runs with --predictions."
        )
    return {task: runs[task] for task in releases.TASKS if runs.get(task)}


def score(
    paths: Sequence[Path], rules: Sequence[str], chosen: Choices, *, gaps: bool = False
) -> Study:
    """Return the study of some predictions. With `gaps`, a run may lack cases."""
    study, runs = Study([], {}, chosen.draws, chosen.seed), runs_by_task(paths, chosen)
    if own := sorted(runs.pop("otc", []), key=lambda path: path.stem):
        if len({path.stem for path in own}) < len(own):
            raise InputError(
                f"a model is named by its file, and two of {some(own)} share a name. Rename one."
            )
        suite, cohort = otc_suite.load(folder_of("otc", chosen)), chosen.cohort
        for rule, path in product(rules, own):
            study.otc.append(
                otc_runs.score(
                    suite, path, rule, cohort=cohort, partial=chosen.allow_partial, gaps=gaps
                )
            )
    elif chosen.cohort:
        raise InputError("--cohort is for OTC runs, and there is none. Drop it.")
    for task, own in runs.items():
        data = chosen.data or releases.manifest(folder_of(task, chosen), task)
        manifest, partial = manifests.load(data, task, chosen.field), chosen.allow_partial
        if task == "events":
            study.ost[task] = event_scores.score(
                manifest, own, lexicons=chosen.lexicon, partial=partial, gaps=gaps
            )
        else:
            study.ost[task] = clash_scores.score(manifest, own, partial=partial, gaps=gaps)
    return study
