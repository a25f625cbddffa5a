"""A dataset's results/ folder, held against what its cached runs give today."""

import json
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..base import checksums
from ..base.output_files import encode, rows_csv
from ..base.records import comma_separated
from ..base.signatures import Signature
from ..scoring.choices import Choices
from ..scoring.judging import Admitted
from ..scoring.score import Score
from ..scoring.sources import Source
from ..scoring.task import Task
from ..tasks import datasets, otc_later, registry
from ..tasks.registry import PRESENTATIONS
from . import claimed, diff_causes, differences, protocols, runs, stored
from .remaking import FileVerdict


class Fresh(NamedTuple):
    """The text that a result has today, and the scores that it is made from."""

    text: str
    scores: Sequence[Score] = ()


def stored_names(release: Path) -> list[Path]:
    """Return the files in a dataset's results/, each by its path from there."""
    results = release / "results"
    paths = (
        path for path in results.rglob("*") if path.is_file() and not path.name.startswith(".")
    )
    return sorted(path.relative_to(results) for path in paths)


def result_path(task: Task, run: str, rule: str) -> Path:
    """Return the output under results/ with which a cached run's scorer is called."""
    return Path(PRESENTATIONS[task].results_path.format(task=task.name, run=run, rule=rule))


def rescored(chosen: Choices, only: Collection[Path] | None) -> dict[Path, Fresh]:
    """Return the results that a dataset's cached runs give, by their paths under results/.

    With `only`, the slower kinds of result are made only if those paths include one of the kind,
    and each is made with the options that it was frozen with.
    """

    def is_wanted(*words: str) -> bool:
        return only is None or any(word in path.name for path in only for word in words)

    files: dict[Path, Fresh] = {}
    for task, sources in runs.by_task(runs.named_or_cached([], chosen)).items():
        shown = PRESENTATIONS[task]
        suite = runs.suite_of(task, sources, chosen)
        rules = [
            rule for rule in task.rules.names if rule in task.rules.published or is_wanted(rule)
        ]
        by_rule: dict[str, list[Score]] = {rule: [] for rule in rules}
        for source in sources:  # Each file is frozen alone.
            frozen_with = chosen if only is None else _as_frozen(chosen, task, source)
            admitted = Admitted(task, suite, [source], frozen_with)
            for rule in rules:
                scores = admitted.scores(rule)
                by_rule[rule] += scores
                for path, text in shown.files(
                    scores, result_path(task, source.model, rule)
                ).items():
                    files.setdefault(
                        path, Fresh(text, scores)
                    )  # A name with no rule is the first's.
        published = [score for rule in task.rules.published for score in by_rule[rule]]
        if is_wanted(*shown.papers):
            tables, _ = shown.paper_tables(published if only is None else _pinned(published))
            files |= {Path(name): Fresh(rows_csv(rows)) for name, rows in tables.items()}
        if is_wanted(".svg"):
            for figure in shown.figures(by_rule[task.rules.published[-1]]):
                files[Path("figures", f"{figure.name}.svg")] = Fresh(figure.svg)
    return files


def _pinned(scores: list[Score]) -> list[Score]:
    """Return the scores of the runs whose results are pinned, or all if none is.

    A run that was added to the dataset later is in none of its frozen tables.
    """
    listed = checksums.pinned(scores[0].suite.folder)
    paths = {score: result_path(score.task, score.model, score.rule) for score in scores}
    models = {score.model for score in scores if f"results/{paths[score].as_posix()}" in listed}
    return [score for score in scores if score.model in models] or scores


def _as_frozen(chosen: Choices, task: Task, source: Source) -> Choices:
    """Return the choices that give a run's frozen intervals. Under stats:2, donors were fixed."""
    path = chosen.release[0] / "results" / result_path(task, source.model, task.rules.default)
    saved = Signature.parse(differences.signature(path / "summary.csv" if path.is_dir() else path))
    named = saved.resample or ("groups" if saved.stats == "2" else "")
    return chosen._replace(resample=comma_separated(named))


def verdicts(chosen: Choices) -> Iterator[FileVerdict]:
    """Yield a verdict on each of a dataset's results, and on each run that has none."""
    (release,) = chosen.release
    names = stored_names(release)
    fresh = rescored(chosen, names)
    unpinned = claimed.check_unpinned(
        release, chosen, skipped={Path("results", name) for name in fresh}
    )
    papers = [name for shown in PRESENTATIONS.values() for name in shown.papers]
    for name in names:
        path = Path("results", name)
        made = fresh.get(Path(name.name) if name.name in papers else name)
        if made:
            state, lines = _compared(release / path, made)
            causes = _changed_version(release, name, fresh) if state == "different" else []
            yield FileVerdict(path, state, causes + lines)
        elif path in unpinned:
            is_given, lines = unpinned[path]
            yield FileVerdict(path, "same cells" if is_given else "different", lines)
        else:
            yield FileVerdict(path, "unchecked", ["no cached run gives this file"])
    yield from _later_tables(release)
    yield from _missing(release)
    yield from _without_results(release, [lines[0] for _, lines in unpinned.values()])


def _compared(path: Path, fresh: Fresh) -> tuple[str, list[str]]:
    """Return how a frozen file compares with its fresh text, and the cells that differ."""
    if path.read_bytes() == encode(fresh.text):
        return "identical", []
    if path.suffix == ".svg":  # Its numbers are checked in the tables that it is drawn from.
        return "same cells", ["the figure is drawn otherwise now"]
    lines = stored.differences_from(path, fresh.text, fresh.scores)
    return "different" if lines else "same cells", lines


def _changed_version(release: Path, name: Path, fresh: dict[Path, Fresh]) -> list[str]:
    """Return lines that name a changed rule or method as the cause, where it may be."""
    saved = next((path for path in differences.signature_files(name) if path in fresh), None)
    was = differences.signature(release / "results" / name)
    if not (saved and was):
        return []
    causes = diff_causes.by_signature(was, json.loads(fresh[saved].text)["signature"])
    likely = [diff_causes.VERSION]
    if name in fresh and "ci_low" in fresh[name].text:
        likely.append(diff_causes.METHOD)
    return [f"cause: frozen under {causes[cause]}" for cause in likely if cause in causes]


def _later_tables(release: Path) -> Iterator[FileVerdict]:
    """Yield a verdict on each table of OTC-Bench's later releases, where a clone has them."""
    paper = [release / "paper" / "results" / name for name in otc_later.PAPER_TABLES]
    fresh: dict[str, str] = {}
    if any(map(Path.exists, paper)):
        chosen = Choices([release], draws=otc_later.PAPER_DRAWS, seed=otc_later.PAPER_SEED)
        fresh, _ = protocols.paper_tables(runs.named_or_cached([], chosen), chosen)
    for folder, version in (("paper", "0.2.0"), ("current", "0.3.0"), ("artifacts", "0.3.0")):
        for path in sorted((release / folder).rglob("*.csv")):
            name = path.relative_to(release)
            if path in paper:
                yield FileVerdict(name, *_compared(path, Fresh(fresh[path.name])))
            else:
                yield FileVerdict(
                    name, "unchecked", [f"we do not replay this table of release {version}"]
                )


def _missing(release: Path) -> Iterator[FileVerdict]:
    """Yield a verdict on each run or result that checksums.json lists, and that is gone."""
    for name in checksums.pinned(release):
        is_ours_to_check = name.startswith(("results/", "predictions/", "paper/results/"))
        if is_ours_to_check and not (release / name).exists():
            yield FileVerdict(
                Path(name), "different", ["checksums.json lists it, and it is missing"]
            )


def _without_results(release: Path, matched: Sequence[str]) -> Iterator[FileVerdict]:
    """Yield a verdict on each cached run that has no result. `matched` names those of others."""
    for task in registry.tasks_of(release):
        for path in datasets.cached_runs(release, task):
            outputs = (result_path(task, path.stem, rule) for rule in task.rules.names)
            has_results = any((release / "results" / output).exists() for output in outputs)
            if not (has_results or any(str(path) in line for line in matched)):
                yield FileVerdict(
                    path.relative_to(release), "unchecked", ["it has no frozen results"]
                )
