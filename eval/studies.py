"""Several runs, on either benchmark or both, each scored on its dataset as its scorer would."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import bootstrap
import event_scores
import gate
import identity
import manifest_keys
import otc_rules
import otc_runs
import releases
from console import InputError, Options, merged, note, show, some, warn
from ost_metrics import Judged
from records import Row, read_records
from tasks import TASKS, Scores
from tasks import Choices as Choices


class Study(NamedTuple):
    otc: list[otc_runs.Run]  # by rule, then by model
    ost: dict[str, Judged]  # by task
    draws: int = bootstrap.DRAWS
    seed: int = bootstrap.SEED
    unused: Sequence[str] = ()  # a warning for each option that had no effect

    @property
    def by_task(self) -> dict[str, list[Scores]]:
        found: dict[str, list[Scores]] = {"otc": [*self.otc]} if self.otc else {}
        return found | {task: [scored] for task, scored in self.ost.items()}

    @property
    def scores(self) -> list[Scores]:
        return [*self.otc, *self.ost.values()]

    @property
    def inputs(self) -> list[Path]:
        return [path for scored in self.scores for path in scored.inputs]

    @property
    def warnings(self) -> list[str]:
        own = (warning for scored in self.scores for warning in scored.named_warnings)
        return [*self.unused, *merged(own)]

    @property
    def signatures(self) -> list[str]:
        return [scored.signature for scored in self.scores]

    def origins(self) -> list[str]:
        """Return the dataset and the signatures of each task."""
        return [
            releases.origin(own[0].dataset, own[0].location, *(s.signature for s in own))
            for own in self.by_task.values()
        ]

    def headlines(self) -> dict[str, list[Row]]:
        """Return the rows behind each task's headline table and figures."""
        tasks = self.by_task.items()
        return {task: TASKS[task].headline(own, self.draws, self.seed) for task, own in tasks}

    def under(self, rule: str) -> dict[str, list[Scores]]:
        """Return each task's scores under a rule, or under its only one."""
        tasks = self.by_task.items()
        return {task: [s for s in own if s.scoring in (rule, "")] for task, own in tasks}


def sign_off(*scored: Study) -> None:
    """Print what was scored, by which fields, and any warnings."""
    show("\n".join(dict.fromkeys(line for study in scored for line in study.origins())))
    for fields in dict.fromkeys(s.manifest.fields for study in scored for s in study.ost.values()):
        note(f"fields:    {fields}")
    warn(*dict.fromkeys(warning for study in scored for warning in study.warnings))


def add_runs_option(parser: argparse.ArgumentParser) -> None:
    meaning = "runs on either benchmark (default: the cached ones)"
    Options(parser).file("--predictions", meaning, nargs="+", default=[])


def add_rule_option(parser: argparse.ArgumentParser) -> None:
    rules = otc_rules.RULES
    Options(parser)("--scoring", f"OTC (default: {otc_rules.DEFAULT_RULE})", choices=rules)


def add_resample_option(parser: argparse.ArgumentParser) -> None:
    meaning = "targets,donors (OST: groups,donors) draws the donors too (default: holds them fixed)"
    Options(parser)(
        "--resample", meaning, type=lambda s: s.replace(" ", "").split(","), metavar="A,B"
    )


def add_options(parser: argparse.ArgumentParser) -> None:
    add = Options(parser)
    found = f"dataset folder; give two for both benchmarks {releases.DEFAULT}"
    add.folder("--release", found, action="append", metavar="DIR")
    add.file("--data", "OST: another manifest than the dataset's whole one")
    manifest_keys.add_option(parser)
    event_scores.add_lexicon_option(parser)
    add("--cohort", "OTC: this cohort alone")
    gate.add_conditions_option(parser, "score only these conditions")
    add.flag("--final-answer", f"OTC: {otc_rules.FINAL_ANSWER_HELP}")
    add.flag("--allow-partial", "score the usable part of unfinished runs")


def choices(args: argparse.Namespace) -> Choices:
    return Choices.of(args)


def task_of(path: Path | gate.Source) -> str:
    """Return the task that a run answers, going by its first row."""
    name = path.name if isinstance(path, gate.Source) else path
    rows = path.numbered() if isinstance(path, gate.Source) else read_records(path)
    line, row = next(rows, (1, {}))
    if task := gate.task_of(row):
        return task
    raise InputError(
        f"{name}, line {line}: no prediction; it has {some(row) or 'no keys'}. Convert it with "
        "`benchmark.py import`."
    )


def folder_of(
    task: str, chosen: Choices, run: Path | None = None, load: Callable[[Path], Any] | None = None
) -> Path:
    """Return the named dataset folder that has the task.

    Of several, a run's own is the one that it lies in, or the one that its record fits.
    """
    if run and chosen.data and "data" in TASKS[task].options:
        return chosen.data.absolute().parent.parent
    named = {folder.resolve(): folder for folder in chosen.release}.values()
    having = [folder for folder in named if task in releases.tasks_of(folder)]
    if len(having) < 2 or run is None:
        return releases.find(next(iter([*having, *named]), None), task)
    record = gate.from_file(run).record
    load = load or (lambda folder: TASKS[task].load(folder, chosen))
    fitting = [folder for folder in having if not identity.mismatch(record, load(folder))]
    around = [f for f in fitting if run.resolve().is_relative_to(f.resolve())]
    if len(own := around or fitting) == 1:
        return own[0]
    raise InputError(
        f"{run} could be a run on {'any' if own else 'none'} of {some(own or having)}, by its run "
        "record or the want of one. Name its own dataset alone with --release."
    )


def runs_by_task(paths: Sequence[Path], chosen: Choices) -> dict[str, list[Path]]:
    """Return the predictions for each task: the given ones, or else the datasets' cached runs."""
    runs: dict[str, list[Path]] = {}
    for path in paths:
        runs.setdefault(task_of(path), []).append(path)
    named = {folder.resolve(): folder for folder in chosen.release}.values()
    folders = [] if paths else [releases.find(folder) for folder in named or [None]]
    for folder in folders:
        for task in releases.tasks_of(folder):
            runs.setdefault(task, []).extend(releases.cached_runs(folder, task))
    if not any(runs.values()):
        raise InputError(
            f"{some(folder / 'predictions' for folder in folders)} has no cached runs. Name "
            "runs with --predictions."
        )
    return {task: runs[task] for task in TASKS if runs.get(task)}


def unused_options(tasks: Sequence[str], rules: Sequence[str], chosen: Choices) -> list[str]:
    """Return a warning for each option that none of these tasks has."""
    given = {name for task in TASKS.values() for name in task.options if getattr(chosen, name)}
    unused = given - {name for task in tasks for name in TASKS[task].options}
    if "cohort" in unused:
        raise InputError("--cohort is for OTC runs, and there is none. Drop it.")
    if rules and not any(TASKS[task].rules for task in tasks):
        unused.add("scoring")
    on = " or ".join(tasks)
    return [f"--{name.replace('_', '-')} has no effect on {on} runs." for name in sorted(unused)]


def _one_folder(task: str, runs: Sequence[Path], chosen: Choices) -> Path:
    folders = {folder_of(task, chosen, run): run for run in runs}
    if len(folders) > 1:
        own = " and ".join(f"{run} is on {folder}" for folder, run in folders.items())
        raise InputError(f"{own}. One table holds one dataset of a benchmark: score them apart.")
    return next(iter(folders))


def score(
    paths: Sequence[Path],
    rules: Sequence[str],
    chosen: Choices,
    *,
    gaps: bool = False,
    default_rules: Sequence[str] = (otc_rules.DEFAULT_RULE,),
) -> Study:
    """Return the study of some predictions. With `gaps`, a run may lack cases."""
    runs, scores, used = runs_by_task(paths, chosen), {}, set()
    unused = unused_options(list(runs), rules, chosen)
    for name, own in runs.items():
        task = TASKS[name]
        if task.rules and len({path.stem for path in own}) < len(own):
            _one_folder(name, own, chosen)
            raise InputError(
                f"a model is named by its file, and two of {some(own)} share a name. Rename one."
            )
        folder = _one_folder(name, own, chosen)
        used.add(folder.resolve())
        suite = task.load(folder, chosen)
        sources = [gate.from_file(path) for path in releases.in_order(own)]
        scores[name] = [
            scored
            for rule in ((rules or default_rules) if task.rules else [""])
            for scored in task.score(suite, sources, rule, chosen, gaps)
        ]
    if not gaps and not chosen.data:
        idle = (folder for folder in chosen.release if folder.resolve() not in used)
        unused += [f"--release {folder} has no effect: no run is on it." for folder in idle]
    otc = scores.pop("otc", [])
    ost = {task: together for task, (together,) in scores.items()}
    return Study(otc, ost, chosen.draws, chosen.seed, unused)
