"""Checks a claimed result file, by seeking the options under which a run's score equals it."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from ..base import checksums
from ..base.console import InputError, some
from ..base.records import Row, comma_separated, fold_key, scalar
from ..base.signatures import Signature
from ..scoring.choices import Choices
from ..scoring.items import Suite
from ..scoring.judging import Admitted
from ..scoring.score import Score
from ..scoring.sources import Source, from_file
from ..scoring.task import Task
from ..tasks import datasets, registry
from ..tasks.registry import PRESENTATIONS
from . import differences, runs, stored

TABLES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl")


class Match(NamedTuple):
    """One way of scoring some runs, and how near it comes to a claim."""

    scores: list[Score]
    lines: list[str]  # These are the cells that differ.

    @property
    def distance(self) -> tuple[int, int]:
        """How many of the claimed rows it lacks, and then in how many places it differs."""
        return sum(line.startswith("missing row") for line in self.lines), len(self.lines)

    @property
    def command(self) -> str:
        """The scorer, with the options of this way."""
        score = self.scores[0]
        chosen = score.chosen
        values = {
            "scoring": score.rule,
            "cohort": chosen.cohort,
            "conditions": ",".join(chosen.conditions),
            "resample": ",".join(chosen.resample),
        }
        flags = {
            "final-answer": score.signature.final_answer,
            "allow-partial": score.signature.partial,
            "as-is": score.signature.as_is or score.other_model,
        }
        words = [f"--{name} {value}" for name, value in values.items() if value]
        words += [f"--{name}" for name, is_used in flags.items() if is_used]
        return " ".join([score.task.rows.scorer, *words])


class _Claim(NamedTuple):
    path: Path
    rows: list[Row]  # Their keys are folded.
    signature: Signature  # It is empty if none was saved with the file.

    def values(self, column: str) -> set[str]:
        return {scalar(row[column]) for row in self.rows if column in row}


def nearest(paths: Sequence[Path], path: Path, given: Choices) -> Match:
    """Return the first way of scoring some runs that gives a file, or else the nearest."""
    claim = _read(path)
    sources = list(map(from_file, paths))
    task = registry.task_of(sources[0])
    suite = runs.suite_of(task, sources, given)
    if len(sources) == 1 and len(claim.values("model")) == 1:  # A file may have been renamed.
        sources = [sources[0]._replace(model=min(claim.values("model")))]
    rules = sorted(task.rules.names, key=(claim.signature.scoring or task.rules.default).__ne__)
    matches = []
    refusals = []
    for chosen in _choices_to_try(task, suite, sources[0], claim, given):
        admitted = Admitted(task, suite, sources, chosen)
        for rule in task.rules.raw if chosen.final_answer else rules:
            try:
                scores = admitted.scores(rule)
            except InputError as error:
                refusals.append(error)
                continue
            matches.append(Match(scores, _differing(scores, claim)))
            if not matches[-1].lines:
                return matches[-1]
    if not matches:
        raise refusals[0]
    return min(matches, key=lambda match: match.distance)


def _read(path: Path) -> _Claim:
    rows = differences.read_rows(path)
    if not rows:
        raise InputError(_not_a_scorers(path, "is not a table that a scorer writes"))
    folded = [{fold_key(column): cell for column, cell in row.items()} for row in rows]
    return _Claim(path, folded, Signature.parse(differences.signature(path)))


def _not_a_scorers(path: Path, cause: str) -> str:
    return (
        f"{path} {cause}, so `replay` cannot make it again to compare it. If `tables`, `study` or "
        "`diagnose` wrote it, get the made_by.json of its folder from the author, and put that "
        "beside it. The files of other commands, such as `report`, cannot be replayed."
    )


def _choices_to_try(
    task: Task, suite: Suite, source: Source, claim: _Claim, given: Choices
) -> Iterator[Choices]:
    """Yield the options to try: the plainest first, and then any that the claim hints at."""
    cohorts = [given.cohort]
    if "cohort" in task.options and len(claim.values("cohort")) == 1:
        cohorts.append(given.cohort or min(claim.values("cohort")))
    conditions = [given.conditions, *_hinted_conditions(task, suite, source, claim)]
    resamples = [given.resample]
    if task.drawn_donors:
        resamples += [["groups"], ["groups", "donors"]]
    for resample, asked, cohort, reads_final in product(
        resamples,
        dict.fromkeys(map(tuple, conditions)),
        dict.fromkeys(cohorts),
        (False, True) if task.rules.raw else (False,),
    ):
        chosen = given._replace(cohort=cohort, conditions=asked, final_answer=reads_final)
        yield chosen._replace(resample=resample, allow_partial=True, as_is=True)


def _hinted_conditions(task: Task, suite: Suite, source: Source, claim: _Claim) -> list[list[str]]:
    """Return the sets of conditions that a claim's rows, columns or signature suggest."""
    if task.rows.modes:  # An OST result names the condition in each row.
        return [[mode for mode in task.rows.modes if mode in claim.values("condition")]]
    keys = (task.rows.key(row) for _, row in source.numbered())
    answered = {suite.items[key].condition for key in keys if key in suite.items}
    filled = []
    without_columns = []
    for condition in (condition for condition in task.conditions if condition in answered):
        columns = [
            column for column in claim.rows[0] if column.startswith(f"{fold_key(condition)}_")
        ]
        if not columns:
            without_columns.append(condition)
        elif any("" not in claim.values(column) for column in columns):
            filled.append(condition)
    # A condition that has no columns of its own shows only in which rows there are, so it is
    # tried both with and without. A score needs at least one condition.
    hints = [filled + without_columns, filled or without_columns[:1]]
    return [comma_separated(claim.signature.conditions), sorted(answered), *hints]


def _outputs(scores: Sequence[Score]) -> Mapping[Path, str]:
    """Return all that a scorer writes or prints of some scores."""
    task = scores[0].task
    presentation = PRESENTATIONS[task]
    # With --json, a scorer may print its scores with or without the models' names.
    outputs = {Path("printed.json"): json.dumps(presentation.printed(scores, named=False))}
    outputs[Path("named.json")] = json.dumps(presentation.printed(scores, named=True))
    # A result file whose rows name no model can hold only one model.
    if task.rows.names_model or len(scores) == 1:
        outputs |= presentation.files(scores, Path(Path(presentation.results_path).name))
    return outputs


def _differing(scores: Sequence[Score], claim: _Claim) -> list[str]:
    """Return how a claim differs from the scorer's output that has most nearly its columns."""
    is_json = claim.path.suffix == ".json"
    outputs = {
        path: text for path, text in _outputs(scores).items() if (path.suffix == ".json") == is_json
    }
    if not outputs:
        raise InputError(
            f"{claim.path} is the result of one run. Name only that with --predictions."
        )
    claimed_columns = set(claim.rows[0])
    columns = {path: stored.columns_of(text, path.suffix) for path, text in outputs.items()}
    like = min(outputs, key=lambda path: len(columns[path] ^ claimed_columns))
    if foreign := sorted(claimed_columns - columns[like]):
        scorer = scores[0].task.rows.scorer
        cause = f"has columns that `{scorer}` does not write ({some(foreign)})"
        raise InputError(_not_a_scorers(claim.path, cause))
    return stored.differences_from(
        claim.path, outputs[like], scores, suffix=like.suffix, rounded=True
    )


def check_unpinned(
    release: Path, chosen: Choices, skipped: Collection[Path] = ()
) -> dict[Path, tuple[bool, list[str]]]:
    """Check each file in results/ that has no checksum, by scoring the cached run of its name.

    Return for each file whether the score equals it, and the lines that tell the user so.
    """
    pinned = checksums.pinned(release)
    tasks = registry.tasks_of(release)
    cached = [run for task in tasks for run in datasets.cached_runs(release, task)]
    verdicts = {}
    for path in sorted((release / "results").rglob("*")):
        name = path.relative_to(release)
        is_table = path.suffix.lower() in TABLES and not path.name.startswith(".")
        if is_table and name.as_posix() not in pinned and name not in skipped:
            named = [
                run for run in cached if any(part.startswith(run.stem) for part in name.parts[1:])
            ]
            verdicts[name] = _given_by(named, path, chosen)
    return verdicts


def _given_by(candidates: list[Path], claim: Path, chosen: Choices) -> tuple[bool, list[str]]:
    """Return whether one of some runs gives a result, and how, or why not."""
    matches = []
    why_not = "no run in predictions/ has its name, and it is not pinned"
    for run in candidates:
        try:
            matches.append(nearest([run], claim, chosen))
        except InputError as error:
            why_not = str(error)
    if not matches:
        return False, [why_not]
    best = min(matches, key=lambda match: len(match.lines))
    return not best.lines, [f"{best.scores[0].sources[0].name}, by {best.command}", *best.lines]
