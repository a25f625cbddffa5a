"""Does a run give a claimed result? Find the rule and options under which it does."""

import tempfile
from collections.abc import Collection, Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

from ..base import checksums
from ..base.console import InputError, some
from ..base.output_files import write_files
from ..base.records import Row, comma_separated, fold_key, scalar
from ..base.signatures import Signature
from ..scoring import judging
from ..scoring.choices import Choices
from ..scoring.items import Suite
from ..scoring.score import Score
from ..scoring.sources import from_file
from ..scoring.task import Task
from ..tasks import datasets, registry
from ..tasks.registry import PRESENTATIONS
from . import differences, runs

TABLES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl")


class Match(NamedTuple):
    command: str  # the scorer with the options that come nearest
    score: Score
    lines: list[str]  # the cells that differ


def _tried(
    task: Task, suite: Suite, said: list[Row], claim: Path, rows: list[Row], given: Choices
) -> Iterator[tuple[str, Choices]]:
    """Yield the rules and options to try: the plainest first, and any that the claim hints at."""
    saved = Signature.parse(differences.signature(claim))
    cohorts, modes = ({scalar(row.get(key)) for row in rows} for key in ("cohort", "condition"))
    cohort = given.cohort or (
        min(cohorts) if len(cohorts) == 1 and "cohort" in task.options else ""
    )
    asked = [given.conditions, [mode for mode in task.rows.modes if mode in modes]]
    answered = {
        suite.items[key].condition for key in map(task.rows.key, said) if key in suite.items
    }
    asked += [] if task.rows.modes else [comma_separated(saved.conditions), sorted(answered)]
    rules = sorted(task.rules.names, key=lambda rule: rule != (saved.scoring or task.rules.default))
    drawn = [given.resample, *[["groups"], ["groups", "donors"]] * bool(task.drawn_donors)]
    for resample, conditions, own, is_final, rule in product(
        drawn,
        dict.fromkeys(map(tuple, asked)),
        dict.fromkeys([given.cohort, cohort or None]),
        (False, True),
        rules,
    ):
        if rule in task.rules.raw or not is_final:
            chosen = given._replace(cohort=own, conditions=conditions, final_answer=is_final)
            yield rule, chosen._replace(resample=resample, allow_partial=True, as_is=True)


def _command(score: Score) -> str:
    chosen, signed = score.chosen, score.signature
    valued = {"scoring": score.rule, "cohort": chosen.cohort}
    valued |= {"conditions": ",".join(chosen.conditions), "resample": ",".join(chosen.resample)}
    flags = {
        "final-answer": signed.final_answer,
        "allow-partial": signed.partial,
        "as-is": signed.as_is,
    }
    words = [f"--{name} {value}" for name, value in valued.items() if value]
    return " ".join(
        [score.task.rows.scorer, *words, *(f"--{name}" for name in flags if flags[name])]
    )


def nearest(run: Path, claim: Path, given: Choices) -> Match:
    """Return the first way of scoring a run that gives a file, or else the nearest."""
    if not (read := differences.read_rows(claim)):
        raise InputError(f"{claim} is no table of results. Name a CSV or JSON file of a scorer.")
    rows = [{fold_key(key): cell for key, cell in row.items()} for row in read]
    task = registry.task_of(source := from_file(run))
    suite, found, refusals = runs.suite_of(task, [source], given), list[Match](), []
    if len(models := {scalar(row["model"]) for row in rows if "model" in row}) == 1:
        source = source._replace(model=min(models))  # for rows that name none
    for rule, chosen in _tried(
        task, suite, [row for _, row in source.numbered()], claim, rows, given
    ):
        try:
            scores = judging.score(task, suite, [source], rule, chosen)
        except InputError as error:
            refusals.append(error)
            continue
        found.append(
            Match(_command(scores[0]), scores[0], _differing(task, scores, claim, set(rows[0])))
        )
        if not found[-1].lines:
            break
    if not found:
        raise refusals[0]
    return min(found, key=lambda match: len(match.lines))


def _differing(task: Task, scores: list[Score], claim: Path, columns: set[str]) -> list[str]:
    """Return how a claim differs from the scorer's file that has most nearly its columns."""
    with tempfile.TemporaryDirectory() as folder:
        write_files(
            files := PRESENTATIONS[task].files(
                scores, Path(folder, Path(PRESENTATIONS[task].frozen).name)
            )
        )
        kind = [own for own in files if (own.suffix == ".json") == (claim.suffix == ".json")]
        heads = {own: set(map(fold_key, (differences.read_rows(own) or [{}])[0])) for own in kind}
        like = min(kind, key=lambda own: len(heads[own] ^ columns))
        if foreign := sorted(columns - heads[like]):
            raise InputError(
                f"{claim} has columns that `{task.rows.scorer}` does not write: "
                f"{some(foreign)}. So it is not checked. Name the scorer's own file; for one of "
                "`tables` or `study`, run that command again and use `diff`."
            )
        return differences.between(claim, like, rounded=True)


def unpinned(
    release: Path, chosen: Choices, but: Collection[Path] = ()
) -> dict[Path, tuple[bool, list[str]]]:
    """Return, for each result that a dataset does not pin, whether its run gives it, and how."""
    pinned, found = checksums.pinned(release), {}
    cached = [
        run for task in registry.tasks_of(release) for run in datasets.cached_runs(release, task)
    ]
    for path in sorted((release / "results").rglob("*")):
        name = path.relative_to(release)
        if (
            path.suffix.lower() in TABLES
            and path.name[0] != "."
            and name.as_posix() not in pinned
            and name not in but
        ):
            own = [
                run for run in cached if any(part.startswith(run.stem) for part in name.parts[1:])
            ]
            found[name] = _given_by(own, path, chosen)
    return found


def _given_by(named: list[Path], claim: Path, chosen: Choices) -> tuple[bool, list[str]]:
    """Return whether one of some runs gives a result, and how, or why not."""
    matches, why = [], "no run in predictions/ has its name, and it is not pinned"
    for run in named:
        try:
            matches.append(nearest(run, claim, chosen))
        except InputError as error:
            why = str(error)
    if not (best := min(matches, key=lambda match: len(match.lines), default=None)):
        return False, [why]
    return not best.lines, [f"{best.score.sources[0].name}, by {best.command}", *best.lines]
