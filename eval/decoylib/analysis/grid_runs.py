"""What a study keeps of each run: its factors, and its counts as samples."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..base import spreadsheets
from ..base.console import Faults, InputError, some
from ..base.records import fingerprint, flatten, fold_key, read_json, scalar
from ..base.signatures import Signature
from ..scoring.claims import Sample
from ..scoring.items import Item, Suite
from ..scoring.metrics import Tally
from ..scoring.score import Score
from ..scoring.sources import Source, from_file
from ..tasks import captions
from . import factors as fields
from .factors import FieldLevels
from .recipes import Listed
from .runs import files_among

MetricKey = tuple[str, str]  # A part, and the name of a metric.
SliceKey = tuple[str, str, str, str]  # A part, a metric, a field of the suite, and a level of it.
UnderRules = Mapping[str, Mapping[MetricKey, float]]  # A run's values under each rule.

OUTCOMES = ("right", "decoy", "unknown", "other")
_DECIDING = ("decoy", "unknown", "right")  # The first of these that a case hits is its outcome.
_NOT_FACTORS = ("task", "name", "dataset_hash", "conditions", "cohort", "shard", "tags")
_WORDINGS = ("prompt", "system")


class Trial(NamedTuple):
    """What a study keeps of one model's run."""

    name: str
    factors: dict[str, str]
    declared: frozenset[str]  # The user gave these factors, by a tag or in runs.csv.
    signatures: list[Signature]  # There is one for each task.
    sizes: dict[MetricKey, int]  # This has the number of cases behind each metric.
    samples: dict[MetricKey, Sample]
    outcomes: dict[str, bytes]  # For each part, this has each case's index in OUTCOMES.
    slices: Mapping[SliceKey, tuple[Sample, int]] = {}  # Each comes with its number of cases.
    under_rules: UnderRules = {}
    texts: Mapping[str, str] = {}  # These are the full prompts that the factors only name.
    caution: str = ""
    unproven: str = ""


def slicing_fields(suite: Suite, names: Sequence[str]) -> dict[str, FieldLevels]:
    """Return the levels of the fields that --slice names, refusing one that the suite lacks."""
    if not names:
        return {}
    known = {fold_key(name): levels for name, levels in fields.of_suite(suite).items()}
    if unknown := [name for name in names if fold_key(name) not in known]:
        raise InputError(
            f"no row of the suite has the field {unknown[0]!r}. --slice takes {', '.join(known)}."
        )
    return {name: known[fold_key(name)] for name in names}


def gathered(paths: Sequence[Path], table: Path | None) -> list[Listed]:
    """Return the runs in some files and folders and in a runs.csv, with its factors for each."""
    runs = _listed_runs(table) if table else {}
    known = {path.resolve() for path in runs}
    for run in files_among(paths):
        if run.resolve() not in known:
            known.add(run.resolve())
            runs[run] = {}
    return [(from_file(path), factors) for path, factors in runs.items()]


def _listed_runs(table: Path) -> dict[Path, dict[str, str]]:
    """Return the runs of a runs.csv, with the factors in its columns."""
    faults = Faults(table)
    runs = {}
    for line, row in spreadsheets.read_table(table, ["path"]):
        factors = {fold_key(column): cell.strip() for column, cell in row.items()}
        path = table.parent / factors.pop("path").replace("\\", "/")
        if not path.is_file() or path in runs:
            faults.add(line, f"{path} {'is listed twice' if path in runs else 'is no file'}.")
        elif blank := [name for name, value in factors.items() if not value]:
            faults.add(line, f"{some(blank)} is blank.")
        runs[path] = factors
    faults.check("Each row needs a path, relative to this file, and a value for every factor.")
    return runs


def _recorded(source: Source, model: str) -> dict[str, str]:
    """Return the factors that a run's record and rows give. A file's name is none of them."""
    settings = source.settings
    decoding = settings.pop("decoding", None) or {}
    kept = {
        name: value for name, value in (decoding | settings).items() if name not in _NOT_FACTORS
    }
    factors = dict(flatten(kept))
    for wording in _WORDINGS:
        text = factors.pop(wording, None)
        factors[wording] = factors.pop(f"{wording}_name", None) or text or "default"
    is_named_by_rows = model != source.model
    factors["model"] = model if is_named_by_rows else settings.get("name", factors.get("model"))
    factors.setdefault("seed", "default")
    factors.setdefault("temperature", "default")
    return {
        name: scalar(value) or str(value) for name, value in factors.items() if value is not None
    }


def siblings(folder: Path) -> list[Path]:
    """Return a dataset, or else the datasets in a folder of them."""
    inside = sorted(data.parent for data in folder.glob("*/data"))
    return [folder] if (folder / "data").is_dir() or not inside else inside


def doses(folder: Path) -> dict[str, str]:
    """Return how strong a built suite's decoy is, as its builder recorded it."""
    dose = {}
    for path in sorted(folder.glob("data/o[ts][ct]_build.json")):
        dose.update(read_json(path).get("dose", {}))
    return {name: scalar(value) for name, value in dose.items()}


def _outcomes(tallies: Mapping[MetricKey, Tally]) -> dict[str, bytes]:
    """Return what became of each case, for each part in which a model can follow a decoy."""
    by_part: dict[str, dict[str, Tally]] = {}
    for (part, _), tally in tallies.items():
        by_part.setdefault(part, {})[tally.metric.outcome] = tally
    outcomes = {}
    for part, by_outcome in by_part.items():
        if "decoy" in by_outcome:
            cases = sorted(by_outcome["decoy"].counts, key=lambda item: item.name)
            outcomes[part] = bytes(OUTCOMES.index(_outcome(item, by_outcome)) for item in cases)
    return outcomes


def _outcome(item: Item, by_outcome: Mapping[str, Tally]) -> str:
    """Return a case's outcome. Where no metric counts right answers, all the others are right."""
    for outcome in _DECIDING:
        if outcome in by_outcome and by_outcome[outcome].counts[item][0]:
            return outcome
    return "other" if "right" in by_outcome else "right"


def keyed(score: Score) -> dict[MetricKey, Tally]:
    return {(" ".join(part), name): tally for (part, name), tally in score.tallies.items()}


def path_of(key: MetricKey) -> str:
    """Return a metric's key as users name it, such as MUTE/av/visual_hallucination."""
    part, metric = key
    return "/".join([*part.split(), metric])


def is_named(key: MetricKey, name: str) -> bool:
    """Return whether a user's name fits a metric. It may have any words of the part before it.

    >>> [is_named(("MIX av", "recall"), name) for name in ("recall", "MIX/recall", "SWAP/recall")]
    [True, True, False]
    """
    part, metric = key
    *words, last = name.split("/")
    return last == metric and set(words) <= {part, *part.split()}


def under_rules(score: Score, among: Mapping[MetricKey, Tally] | None = None) -> UnderRules:
    """Return a run's values under each rule, if its task has several rules.

    With `among`, only the metrics and the cases of those tallies are counted.
    """
    by_rule = {}
    for rule in filter(None, score.task.rules.names):
        tallies = keyed(score.under(rule))
        if among:
            tallies = {key: tallies[key].among(among[key]) for key in among if key in tallies}
        values = {key: tally.value for key, tally in tallies.items()}
        by_rule[rule] = {key: value for key, value in values.items() if value is not None}
    return by_rule


def of_score(
    score: Score,
    name: str,
    given: Mapping[str, str],
    slicing: Mapping[str, FieldLevels],
    by_name: bool,
) -> Trial:
    """Return what a study keeps of a score. `given` are the run's factors in runs.csv.

    If `by_name`, a file's name stands for a model that has no other name.
    """
    (source,) = score.sources
    tallies = keyed(score)
    declared = source.tags | dict(given)
    factors = {"model": score.model} if by_name else {}
    if score.task.has_clips:
        factors["route"] = score.setup.route
    factors |= _recorded(source, score.model) | doses(score.suite.folder) | declared
    slices = {
        (*key, field, level): (score.sample(sliced), len(sliced.counts))
        for field, levels in slicing.items()
        for key, tally in tallies.items()
        for level, sliced in fields.sliced(tally, levels).items()
    }
    return Trial(
        name,
        factors,
        frozenset(declared),
        signatures=[score.signature],
        sizes={key: len(tally.counts) for key, tally in tallies.items()},
        samples={key: score.sample(tally) for key, tally in tallies.items()},
        outcomes=_outcomes(tallies),
        slices=slices,
        under_rules=under_rules(score),
        texts={key: scalar(source.settings.get(key)) for key in _WORDINGS if key not in declared},
        caution=captions.caution(score),
        unproven=captions.unchecked_media(score),
    )


def tell_prompts_apart(runs: Sequence[Trial]) -> None:
    """Where prompts of different texts have one name, put the text's hash after that name."""
    for wording in _WORDINGS:
        worded = [run for run in runs if run.texts.get(wording)]
        distinct = {(run.factors[wording], run.texts[wording]) for run in worded}
        texts_of_name = Counter(name for name, _ in distinct)
        for run in worded:
            if texts_of_name[run.factors[wording]] > 1:
                run.factors[wording] += f"-{fingerprint(run.texts[wording])}"


def joined(runs: Sequence[Trial]) -> Trial:
    """Return one set-up's runs on several tasks as one run."""
    return runs[0]._replace(
        signatures=[signature for run in runs for signature in run.signatures],
        samples={key: sample for run in runs for key, sample in run.samples.items()},
        outcomes={part: cases for run in runs for part, cases in run.outcomes.items()},
        slices={key: sliced for run in runs for key, sliced in run.slices.items()},
        under_rules={rule: values for run in runs for rule, values in run.under_rules.items()},
        caution=" ".join(filter(None, (run.caution for run in runs))),
        unproven=max(run.unproven for run in runs),
    )
