"""What a study keeps of each run: its factors, and its counts as samples."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import claims
import spreadsheets
from bootstrap import Cell, Statistic
from console import Faults, InputError, some
from gate import Source
from manifest_keys import flatten
from measures import Case, Counts
from records import fingerprint, fold_key, read_json, scalar
from tasks import Focus, Scores, Task

Key = tuple[str, str]  # a part and a metric

OUTCOMES = ("right", "decoy", "unknown", "other")


_NOT_FACTORS = ("task", "name", "dataset_hash", "conditions", "cohort", "shard", "tags")


class Run(NamedTuple):
    """What a study keeps of one model's run."""

    name: str
    factors: dict[str, str]
    declared: frozenset[str]  # those of them that the user gave, by a tag or in runs.csv
    signature: str
    cases: str  # a hash of which cases were counted
    statistics: dict[Key, Statistic]
    outcomes: dict[str, bytes]  # by part: each case's place in OUTCOMES
    cells: Mapping[Key, Sequence[Cell]] = {}  # of the statistics, if donors are resampled
    slices: Mapping[tuple[str, str, str], tuple[claims.Sample, int]] = {}  # and how many cases
    under_rules: Mapping[str, Mapping[Key, float]] = {}
    texts: Mapping[str, str] = {}  # of the prompts that the factors name


class Cuts(NamedTuple):
    """What a study needs to know of each case of a suite, by the case's name."""

    donors: Mapping[str, str]  # if they are resampled
    values: Mapping[str, str]  # of the field to slice by


def cuts(task: Task[Any, Any], suite: Any, resample: Sequence[str], key: str) -> Cuts:
    """Return the cuts that --resample and --slice ask for."""
    if resample and (set(resample) - {"donors"} not in ({"targets"}, {"groups"})):
        raise InputError("--resample takes targets or targets,donors; for OST, also groups,donors.")
    values = {}
    if key:
        rows = {
            name: {fold_key(field): cell for field, cell in flatten(row)}
            for name, row in task.fields(suite).items()
        }
        values = {name: _shown(row.get(fold_key(key))) for name, row in rows.items()}
    return Cuts(task.donors(suite) if "donors" in resample else {}, values)


def _shown(cell: object) -> str:
    if isinstance(cell, list):
        return ", ".join(map(_shown, cell))
    return str(cell).lower() if isinstance(cell, bool) else scalar(cell)


def gathered(paths: Sequence[Path], table: Path | None) -> dict[Path, dict[str, str]]:
    """Return the runs in some files and folders and in a runs.csv, with its factors for each."""
    runs = _listed_runs(table) if table else {}
    known = {path.resolve() for path in runs}
    for path in paths:
        inside = [
            run
            for run in sorted(path.rglob("*.jsonl"))
            if not any(part.startswith(".") for part in run.relative_to(path).parts)
        ]
        for run in inside or [path]:
            if run.resolve() not in known:
                known.add(run.resolve())
                runs[run] = {}
    return runs


def _listed_runs(table: Path) -> dict[Path, dict[str, str]]:
    """Return the runs of a runs.csv, with the factors in its columns."""
    faults, runs = Faults(table), {}
    for line, row in spreadsheets.read_table(table, ["path"]):
        own = {fold_key(key): cell.strip() for key, cell in row.items()}
        path = table.parent / own.pop("path").replace("\\", "/")
        if not path.is_file() or path in runs:
            faults.add(line, f"{path} {'is listed twice' if path in runs else 'is no file'}.")
        elif blank := [key for key, cell in own.items() if not cell]:
            faults.add(line, f"{some(blank)} is blank.")
        runs[path] = own
    faults.check("Each row needs a path, relative to this file, and a value for every factor.")
    return runs


def _recorded(source: Source, model: str) -> dict[str, str]:
    """Return the factors that a run's record and rows give. A file's name is none of them."""
    settings = source.settings
    decoding = settings.pop("decoding", None) or {}
    own = dict(flatten({k: v for k, v in (decoding | settings).items() if k not in _NOT_FACTORS}))
    for key in ("prompt", "system"):
        text, name = own.pop(key, None), own.pop(f"{key}_name", None)
        own[key] = name or text or "default"
    own["model"] = model if model != source.model else settings.get("name", own.get("model"))
    own.setdefault("seed", "default")
    own.setdefault("temperature", "default")
    return {key: scalar(value) or str(value) for key, value in own.items() if value is not None}


def siblings(folder: Path) -> list[Path]:
    """Return a dataset, or else the datasets in a folder of them."""
    inside = sorted(data.parent for data in folder.glob("*/data"))
    return [folder] if (folder / "data").is_dir() or not inside else inside


def doses(folder: Path) -> dict[str, str]:
    """Return the dose that a built suite records."""
    records = (read_json(path) for path in sorted(folder.glob("data/o[ts][ct]_build.json")))
    return {k: scalar(v) for record in records for k, v in dict(record.get("dose", {})).items()}


def _outcomes(counts: Counts, part: str, focus: Focus) -> bytes:
    def hit(metric: str) -> set[str]:
        return {name for name, (_, *own) in counts.get((part, metric), {}).items() if own[0]}

    decoy, unknown, right = hit(focus.decoy), hit(focus.unknown), hit(focus.right)

    def outcome(case: str) -> str:
        if case in decoy:
            return "decoy"
        if case in unknown:
            return "unknown"
        return "right" if case in right or not focus.right else "other"

    return bytes(OUTCOMES.index(outcome(case)) for case in sorted(counts[part, focus.decoy]))


def of_scores(
    task: Task[Any, Any], scored: Scores, given: Mapping[str, str], cut: Cuts, by_name: bool
) -> Iterator[Run]:
    """Yield each model's run. If `by_name`, a file's name stands for a model that has no other."""
    (source,), by_model = scored.sources, task.counts(scored)
    tags = {fold_key(k): scalar(v) for k, v in dict(source.settings.get("tags", {})).items()}
    declared = frozenset([*tags, *given])
    texts = {k: scalar(source.settings.get(k)) for k in ("prompt", "system") if k not in declared}
    for model, counts in by_model.items():
        factors = {"model": model} if by_name else {}
        factors |= _recorded(source, model) | doses(scored.suite.folder) | tags | dict(given)
        focuses = {part: task.focus(part) for part, _ in counts}
        samples = {
            key: claims.sample(cases, task.measures[key[1]], cut.donors)
            for key, cases in counts.items()
        }
        yield Run(
            source.name if len(by_model) == 1 else f"{source.name} ({model})",
            factors,
            declared,
            scored.signature,
            fingerprint(sorted({(part, len(cases)) for (part, _), cases in counts.items()})),
            {key: sample.statistic for key, sample in samples.items()},
            {
                part: _outcomes(counts, part, focus)
                for part, focus in focuses.items()
                if focus and (part, focus.decoy) in counts
            },
            {key: sample.cells for key, sample in samples.items()},
            {
                (*key, value): (claims.sample(part, task.measures[key[1]], cut.donors), len(part))
                for key, cases in counts.items()
                for value, part in _sliced(cases, cut.values)
            },
            task.under_rules(scored, scored),
            texts,
        )


def _sliced(
    cases: Mapping[str, Case], values: Mapping[str, str]
) -> list[tuple[str, dict[str, Case]]]:
    slices: dict[str, dict[str, Case]] = {}
    for name in filter(values.get, cases) if values else ():
        slices.setdefault(values[name], {})[name] = cases[name]
    return sorted(slices.items())


def told_apart(runs: list[Run]) -> list[Run]:
    """Return the runs, with a hash after a name that prompts of different texts share."""
    for key in ("prompt", "system"):
        named = [run for run in runs if run.texts.get(key)]
        texts = Counter(name for name, _ in {(run.factors[key], run.texts[key]) for run in named})
        for run in named:
            if texts[run.factors[key]] > 1:
                run.factors[key] += f"-{fingerprint(run.texts[key])}"
    return runs


def joined(runs: Sequence[Run]) -> Run:
    """Return one set-up's runs on several tasks as one run."""
    parts: dict[str, Any] = {
        name: {key: value for run in runs for key, value in getattr(run, name).items()}
        for name in ("statistics", "outcomes", "cells", "slices")
    }
    return runs[0]._replace(signature=", ".join(run.signature for run in runs), **parts)
