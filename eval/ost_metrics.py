"""What the two OST scorers share: a scored run, and metrics with intervals over whole groups."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import bootstrap
import console
import releases
from manifests import Manifest
from records import Row


class Judged(NamedTuple):
    """Predictions with their verdicts."""

    manifest: Manifest
    paths: Sequence[Path]
    rows: list[Row]  # one per prediction, as written to the scored file
    signature: str
    warnings: list[str]

    def by_model(self) -> dict[str, list[Row]]:
        models: dict[str, list[Row]] = {}
        for row in self.rows:
            models.setdefault(row["model"], []).append(row)
        return models


class Metric(NamedTuple):
    """A summary row still to be computed."""

    keys: Row
    hits: int | None
    n: int
    statistic: bootstrap.Statistic


def clustered(
    counts: Iterable[tuple[str, Sequence[int]]], value: Callable[..., float]
) -> bootstrap.Statistic:
    """Return a statistic from each case's group and counts, with the groups sorted by name."""
    totals: dict[str, Sequence[int]] = {}
    for group, own in counts:
        totals[group] = (
            [a + b for a, b in zip(totals[group], own, strict=True)] if group in totals else own
        )
    return bootstrap.Statistic([totals[group] for group in sorted(totals)], value)


def rate(keys: Row, cases: list[tuple[str, int]], *, out_of: int = 1) -> Metric:
    """Return a share, from each case's group and its hits."""
    statistic = clustered(
        ((group, (hits, out_of)) for group, hits in cases), lambda hits, n: hits / n
    )
    return Metric(keys, sum(hits for _, hits in cases), out_of * len(cases), statistic)


def gap(keys: Row, cases: list[tuple[str, int, int]]) -> Metric:
    """Return a paired difference of shares, from each case's group and its two outcomes."""
    statistic = clustered(
        ((group, (a, b, 1)) for group, a, b in cases), lambda a, b, n: (a - b) / n
    )
    return Metric(keys, sum(a - b for _, a, b in cases), len(cases), statistic)


def summary_rows(metrics: list[Metric], draws: int, seed: int) -> list[Row]:
    bounds = bootstrap.intervals([metric.statistic for metric in metrics], draws, seed)
    return [
        keys
        | {
            "count": count,
            "n": n,
            "value": tidy(statistic.estimate),
            "ci_low": tidy(low),
            "ci_high": tidy(high),
        }
        for (keys, count, n, statistic), (low, high) in zip(metrics, bounds, strict=True)
    ]


def tidy(value: float) -> float:
    """Return a value to 12 places, which hides how platforms differ in their last bit."""
    return round(value, 12) + 0.0


def about(scored: Judged, draws: int, seed: int) -> Row:
    """Return the head of a summary's JSON."""
    return {
        "signature": scored.signature,
        "dataset": scored.manifest.name,
        "bootstrap": {"draws": draws, "seed": seed},
    }


def cells(row: Row) -> list[str]:
    """Return a summary row's value, counts and interval for a person to read."""
    if row["count"] is None:
        return [f"{row['value']:.2f}", "", f"[{row['ci_low']:.2f}, {row['ci_high']:.2f}]"]
    value, low, high = (f"{100 * row[key]:.1f}" for key in ("value", "ci_low", "ci_high"))
    return [value, f"{row['count']}/{row['n']}", f"[{low}, {high}]"]


def sign_off(scored: Judged) -> None:
    """Print what was scored, by which fields, and any warnings."""
    manifest = scored.manifest
    console.show(releases.origin(manifest.name, manifest.path, scored.signature))
    console.note(
        "fields:    " + ", ".join(f"{role}={key}" for role, key in manifest.mapping.items())
    )
    console.warn(*scored.warnings)
