"""What the two OST scorers share: a scored run, and metrics with intervals over whole groups."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import bootstrap
import claims
import console
import identity
import measures
import releases
from answers import Reading
from gate import Source
from judges import Judge, Ruling
from manifests import Manifest
from measures import Counts, Measure
from measures import clustered as clustered
from measures import tidy as tidy
from ost_answers import Answer, Predictions
from output_files import json_text, jsonl_text, rows_csv
from records import Row
from signatures import Signature

_COLUMNS = ("operation", "condition", "metric")


class Judged(NamedTuple):
    """Predictions with their verdicts."""

    manifest: Manifest
    paths: Sequence[Path]
    rows: list[Row]  # one per prediction, as written to the scored file
    signature: str
    warnings: list[str]
    sources: Sequence[Source] = ()
    readings: Sequence[Reading] = ()  # of each row
    checks: Sequence[Mapping[str, tuple[int, int]]] = ()  # of each row: hits, and out of how many

    @property
    def suite(self) -> Manifest:
        return self.manifest

    @property
    def scoring(self) -> str:
        """An OST task has one rule, with no name."""
        return ""

    @property
    def dataset(self) -> str:
        return self.manifest.name

    @property
    def location(self) -> Path:
        return self.manifest.path

    @property
    def inputs(self) -> list[Path]:
        return [self.manifest.path, *self.paths]

    @property
    def named_warnings(self) -> list[str]:
        return self.warnings

    @property
    def about(self) -> Row:
        """What is saved with any table of these runs."""
        return {
            "dataset": self.dataset,
            "signature": self.signature,
            "fields": self.manifest.mapping,
        }

    def by_model(self) -> dict[str, list[Row]]:
        models: dict[str, list[Row]] = {}
        for row in self.rows:
            models.setdefault(row["model"], []).append(row)
        return models


def judged(
    manifest: Manifest,
    sources: Sequence[Source],
    predictions: Predictions,
    rows: list[Row],
    rules: str,
) -> Judged:
    """Return a scored run with its signature. `rules` is the part that identifies the rule."""
    signed = Signature.parse(f"{rules}|{predictions.partial}")._replace(
        task=f"ost-{manifest.task}",
        data=manifest.digest,
        inputs=identity.ost_inputs(manifest),
        stats=claims.VERSION,
    )
    paths, warnings = [source.path for source in sources if source.path], predictions.warnings
    return Judged(manifest, paths, rows, str(signed), warnings, sources, predictions.readings)


def _columns(answer: Answer, _final: str, ruling: Ruling) -> Row:
    row = {"operation": answer.case.operation, "group_id": answer.case.group, "answer": answer.text}
    return row | {"label": ruling.label, "words": list(ruling.words)}


def labelled(
    manifest: Manifest,
    sources: Sequence[Source],
    predictions: Predictions,
    judge: Judge,
    rule: Signature,
    columns: Callable[[Answer, str, Ruling], Row] = _columns,
) -> Judged:
    """Return a run with each answer judged. `columns` gives the rest of its scored row."""
    rows = [
        {"id": answer.case.id, "model": answer.model, "condition": answer.condition}
        | columns(answer, reading.final, judge(reading.final, answer.case.item))
        for answer, reading in zip(predictions.answers, predictions.readings, strict=True)
    ]
    return judged(manifest, sources, predictions, rows, str(rule))


class Metric(NamedTuple):
    """A summary row still to be computed."""

    keys: Row
    hits: int | None
    n: int
    statistic: bootstrap.Statistic


class _Gap(Metric):
    """A difference of shares, which may be negative."""


def metric(keys: Row, cases: Sequence[measures.Case], measure: measures.Measure) -> Metric:
    """Return the summary row of a metric's cases. Only a share has a count."""
    statistic = measures.statistic(cases, measure.value)
    if measure.value is not measures.share:
        return Metric(keys, None, len(cases), statistic)
    hits, n = measures.totals(cases)
    return (_Gap if measure.signed else Metric)(keys, hits, n, statistic)


def metrics(
    model: str, counts: Counts, known: Mapping[str, Measure], columns: Sequence[str] = _COLUMNS
) -> Iterator[Metric]:
    """Yield one model's metrics. `columns` names each word of a part, and then the metric."""
    for (part, name), cases in counts.items():
        keys = dict(zip(("model", *columns), (model, *part.split(), name), strict=True))
        yield metric(keys, list(cases.values()), known[name])


def summary_rows(metrics: list[Metric], draws: int, seed: int) -> list[Row]:
    samples = [
        claims.Sample(m.statistic, Measure("", value=m.statistic.value, signed=isinstance(m, _Gap)))
        for m in metrics
    ]
    bounds = claims.intervals(samples, draws, seed)
    return [
        keys
        | {"count": count, "n": n, "value": tidy(statistic.estimate)}
        | {"ci_low": tidy(low), "ci_high": tidy(high)}
        for (keys, count, n, statistic), (low, high) in zip(metrics, bounds, strict=True)
    ]


def about(scored: Judged, draws: int, seed: int) -> Row:
    """Return the head of a summary's JSON."""
    return {
        "signature": scored.signature,
        "dataset": scored.manifest.name,
        "fields": scored.manifest.mapping,
        "bootstrap": {"draws": draws, "seed": seed, "over": scored.manifest.clusters},
    }


def result_files(
    scored: Judged, rows: list[Row], folder: Path, draws: int, seed: int, **more: object
) -> dict[Path, str]:
    return {
        folder / "scored.jsonl": jsonl_text(scored.rows),
        folder / "summary.csv": rows_csv(rows),
        folder / "summary.json": json_text(about(scored, draws, seed) | {"summary": rows} | more),
    }


def cells(row: Row) -> list[str]:
    """Return a summary row's value, counts and interval for a person to read."""
    if row["count"] is None:
        return [f"{row['value']:.2f}", "", f"[{row['ci_low']:.2f}, {row['ci_high']:.2f}]"]
    value, low, high = (f"{100 * row[key]:.1f}" for key in ("value", "ci_low", "ci_high"))
    return [value, f"{row['count']}/{row['n']}", f"[{low}, {high}]"]


def rates_table(summary: list[Row], model: str, known: Mapping[str, Measure]) -> str:
    """Return one model's rows of a summary, for the terminal."""
    keys = list(summary[0])[1 : list(summary[0]).index("count")]
    lines = [
        ["", *(row[key] for key in keys), known[row[keys[-1]]].better_on(row[keys[0]]), *cells(row)]
        for row in summary
        if row["model"] == model
    ]
    header = ["", *keys, "better", "value", "count", "95% interval"]
    return f"{model} (shares in %)\n{console.table([header, *lines], left=len(keys) + 2)}"


def sign_off(scored: Judged, *, summary_json: str = "") -> None:
    """Print what was scored, by which fields, and any warnings. With JSON, that alone is output."""
    manifest = scored.manifest
    origin = releases.origin(manifest.name, manifest.path, scored.signature)
    if summary_json:
        print(json.dumps(json.loads(summary_json), indent=2))  # in ASCII, for any console
    (console.note if summary_json else console.show)(origin)
    console.note(f"fields:    {manifest.fields}")
    console.warn(*scored.warnings)


# Kept for programs written against earlier releases.


def rate(keys: Row, cases: list[tuple[str, int]], *, out_of: int = 1) -> Metric:
    """Return a share, from each case's group and its hits."""
    return metric(keys, [(group, hits, out_of) for group, hits in cases], measures.Measure(""))


def gap(keys: Row, cases: list[tuple[str, int, int]]) -> Metric:
    """Return a paired difference of shares, from each case's group and its two outcomes."""
    return metric(keys, [(group, a - b, 1) for group, a, b in cases], Measure("", signed=True))
