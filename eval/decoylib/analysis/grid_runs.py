"""What a study keeps of each run: its factors, and its counts as samples."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..base import spreadsheets
from ..base.console import Faults, InputError, some
from ..base.records import fingerprint, flatten, fold_key, read_json, scalar
from ..base.signatures import Signature
from ..scoring.claims import Sample
from ..scoring.items import Item, Suite
from ..scoring.metrics import Tally
from ..scoring.sources import Source, from_file
from ..scoring.task import Score
from . import factors as fields
from .factors import Levels

Listed = tuple[Source, Mapping[str, str]]  # a run, with any factors that its record lacks
Key = tuple[str, str]  # a part and a metric

OUTCOMES = ("right", "decoy", "unknown", "other")
_DECIDING = ("decoy", "unknown", "right")  # the first that a case hits is its outcome
_NOT_FACTORS = ("task", "name", "dataset_hash", "conditions", "cohort", "shard", "tags")


class Trial(NamedTuple):
    """What a study keeps of one model's run."""

    name: str
    factors: dict[str, str]
    declared: frozenset[str]  # those of them that the user gave, by a tag or in runs.csv
    signatures: list[Signature]  # one for each task
    cases: str  # a hash of which cases were counted
    samples: dict[Key, Sample]
    outcomes: dict[str, bytes]  # by part: each case's place in OUTCOMES
    slices: Mapping[tuple[str, str, str, str], tuple[Sample, int]] = {}  # and how many cases
    under_rules: Mapping[str, Mapping[Key, float]] = {}
    texts: Mapping[str, str] = {}  # of the prompts that the factors name
    caution: str = ""
    unproven: str = ""


def values_of(suite: Suite, keys: Sequence[str]) -> dict[str, Levels]:
    """Return the levels of some fields."""
    known = {fold_key(key): own for key, own in fields.of_suite(suite).items()} if keys else {}
    if unknown := [key for key in keys if fold_key(key) not in known]:
        raise InputError(
            f"no row of the suite has the field {unknown[0]!r}. --slice takes {', '.join(known)}."
        )
    return {key: known[fold_key(key)] for key in keys}


def gathered(paths: Sequence[Path], table: Path | None) -> list[Listed]:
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
    return [(from_file(path), factors) for path, factors in runs.items()]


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


def _outcomes(tallies: Mapping[str, Tally]) -> bytes:
    """Return what became of each case of a part, from its tallies by outcome."""

    def outcome(item: Item) -> str:
        hit = (name for name in _DECIDING if name in tallies and tallies[name].counts[item][0])
        return next(hit, "other" if "right" in tallies else "right")

    cases = sorted(tallies["decoy"].counts, key=lambda item: item.name)
    return bytes(OUTCOMES.index(outcome(item)) for item in cases)


def keyed(score: Score) -> dict[Key, Tally]:
    return {(" ".join(part), name): tally for (part, name), tally in score.tallies.items()}


def under_rules(score: Score, among: Mapping[Key, Tally] = {}) -> dict[str, dict[Key, float]]:
    """Return a run's metrics under each rule, if there are several; on the cases of `among`."""
    found: dict[str, dict[Key, float]] = {}
    for rule in filter(None, score.task.rules):
        tallies = keyed(score.under(rule))
        if among:
            tallies = {
                key: tallies[key].among(other) for key, other in among.items() if key in tallies
            }
        values = ((key, tally.value) for key, tally in tallies.items())
        found[rule] = {key: value for key, value in values if value is not None}
    return found


def of_score(
    score: Score, name: str, given: Mapping[str, str], values: Mapping[str, Levels], by_name: bool
) -> Trial:
    """Return a model's run. If `by_name`, a file's name stands for a model that has no other.

    `values` are those of the fields to slice by.
    """
    (source,), tallies = score.sources, keyed(score)
    tags = {fold_key(k): scalar(v) for k, v in dict(source.settings.get("tags", {})).items()}
    declared = frozenset([*tags, *given])
    factors = {"model": score.model} if by_name else {}
    factors |= _recorded(source, score.model) | doses(score.suite.folder) | tags | dict(given)
    by_outcome: dict[str, dict[str, Tally]] = {}
    for (part, _), tally in tallies.items():
        by_outcome.setdefault(part, {})[tally.metric.outcome] = tally
    return Trial(
        name,
        factors,
        declared,
        [score.signature],
        fingerprint(sorted({(part, len(own.counts)) for (part, _), own in tallies.items()})),
        {key: score.sample(tally) for key, tally in tallies.items()},
        {part: _outcomes(own) for part, own in by_outcome.items() if "decoy" in own},
        {
            (*key, field, value): (score.sample(own), len(own.counts))
            for field, levels in values.items()
            for key, tally in tallies.items()
            for value, own in fields.sliced(tally, levels).items()
        },
        under_rules(score),
        {k: scalar(source.settings.get(k)) for k in ("prompt", "system") if k not in declared},
        score.caution,
        score.unproven,
    )


def told_apart(runs: list[Trial]) -> list[Trial]:
    """Return the runs, with a hash after a name that prompts of different texts share."""
    for key in ("prompt", "system"):
        named = [run for run in runs if run.texts.get(key)]
        texts = Counter(name for name, _ in {(run.factors[key], run.texts[key]) for run in named})
        for run in named:
            if texts[run.factors[key]] > 1:
                run.factors[key] += f"-{fingerprint(run.texts[key])}"
    return runs


def joined(runs: Sequence[Trial]) -> Trial:
    """Return one set-up's runs on several tasks as one run."""
    parts: dict[str, Any] = {
        name: {key: value for run in runs for key, value in getattr(run, name).items()}
        for name in ("samples", "outcomes", "slices")
    }
    parts["under_rules"] = {rule: own for run in runs for rule, own in run.under_rules.items()}
    parts["caution"] = " ".join(filter(None, (run.caution for run in runs)))
    parts["unproven"] = max(run.unproven for run in runs)
    return runs[0]._replace(signatures=[own for run in runs for own in run.signatures], **parts)
