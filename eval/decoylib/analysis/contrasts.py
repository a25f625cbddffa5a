"""A study's numbers: each group's mean over its runs, and its paired change from its baseline.

The runs are held fixed, and whole targets or groups are resampled, the same ones in every run.
"""

import statistics
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..base.records import Row
from ..scoring import claims
from ..scoring.claims import Drawn, Sample, holm
from ..scoring.metrics import tidy
from .grid_runs import OUTCOMES, Key
from .grids import Grid, Levels


class Findings(NamedTuple):
    means: list[Row]  # study.csv
    contrasts: list[Row]  # contrasts.csv
    flows: list[Row]  # flows.csv


def spread(values: Sequence[float]) -> Row:
    """Return the mean of some runs' values and their sample deviation, which one run lacks.

    >>> spread([1.0, 2.0, 3.0])
    {'mean': 2.0, 'sample_sd': 1.0, 'n_runs': 3}
    """
    deviation = statistics.stdev(values) if len(values) > 1 else None
    return {"mean": statistics.mean(values), "sample_sd": deviation, "n_runs": len(values)}


def _pooled(samples: list[Sample]) -> tuple[Row, Sample] | None:
    """Return the spread and the mean of some runs. One with no donor answer has no recovery."""
    defined = [(sample, value) for sample in samples if (value := sample.value) is not None]
    if not defined:
        return None
    return spread([value for _, value in defined]), claims.mean([sample for sample, _ in defined])


def _bounds(low: float, high: float, scale: int) -> Row:
    return {"ci_low": tidy(scale * low), "ci_high": tidy(scale * high)}


def across_rules(
    key: Key,
    old: Sequence[Mapping[str, Mapping[Key, float]]],
    new: Sequence[Mapping[str, Mapping[Key, float]]],
) -> Row:
    """Return the least and greatest difference under any rule, from each run's `under_rules`."""
    gaps = []
    for rule in old[0]:
        a, b = ([run[rule][key] for run in runs if key in run[rule]] for runs in (old, new))
        if a and b:
            gaps.append(tidy(statistics.fmean(b) - statistics.fmean(a)))
    return {"rules_low": min(gaps, default=None), "rules_high": max(gaps, default=None)}


def _family(
    grid: Grid, key: Key, means: dict[Levels, Row], drawn: dict[Levels, Drawn]
) -> dict[Levels, Row]:
    """Return the contrasts of one metric in one part, which Holm's correction takes together."""
    pairs = {g: base for g, base in grid.baselines.items() if g in drawn and base in drawn}
    changes = {g: claims.change(drawn[base], drawn[g]) for g, base in pairs.items()}
    tested = {group: change.p for group, change in changes.items() if change.p is not None}
    corrected = dict(zip(tested, holm(list(tested.values())), strict=True))
    rows = {}
    for group, (low, high, p, detectable) in changes.items():
        base, scale = pairs[group], drawn[group].sample.metric.scale
        old, new = ([run.under_rules for run in grid.groups[g]] for g in (base, group))
        rows[group] = (
            {"difference": tidy(means[group]["mean"] - means[base]["mean"])}
            | _bounds(low, high, scale)
            | {"p": p, "p_holm": corrected.get(group)}
            | across_rules(key, old, new)
            | {"detectable": detectable and tidy(scale * detectable)}
        )
    return rows


def of_grid(grid: Grid, draws: int, seed: int) -> Findings:
    """Return the rows of a study's three files, by group, then part, then metric."""
    metrics = grid.metrics
    pooled = {
        key: {
            group: pool
            for group, runs in grid.groups.items()
            if (pool := _pooled([run.samples[key] for run in runs]))
        }
        for key in metrics
    }
    samples = [mean for groups in pooled.values() for _, mean in groups.values()]
    stream, means, changes = claims.resampled(samples, draws, seed), {}, {}
    for key, groups in pooled.items():
        drawn, scale = {group: next(stream) for group in groups}, metrics[key].scale
        means[key] = {g: groups[g][0] | _bounds(*claims.interval(drawn[g]), scale) for g in groups}
        changes[key] = _family(grid, key, means[key], drawn)

    def rows(found: dict[Key, dict[Levels, Row]]) -> list[Row]:
        return [
            dict(zip(grid.by, group, strict=True))
            | {"cohort": part, "metric": name}
            | groups[group]
            for group in grid.groups
            for (part, name), groups in found.items()
            if group in groups
        ]

    return Findings(rows(means), rows(changes), list(_flows(grid)))


def slices(grid: Grid, draws: int, seed: int) -> list[Row]:
    """Return the rows of slices.csv: each group's means within each level of a --slice field."""
    rows, samples = [], []
    for group, runs in grid.groups.items():
        for key, (_, n) in runs[0].slices.items():
            if pool := _pooled([run.slices[key][0] for run in runs if key in run.slices]):
                names = dict(zip((*grid.by, "cohort", "metric"), (*group, *key[:2]), strict=True))
                names |= dict.fromkeys(grid.chosen.slice, "") | {key[2]: key[3]}
                rows.append((names | pool[0], n))
                samples.append(pool[1])
    bounds = zip(claims.intervals(samples, draws, seed), samples, strict=True)
    return [
        row | _bounds(*interval, sample.metric.scale) | {"n": n}
        for (row, n), (interval, sample) in zip(rows, bounds, strict=True)
    ]


def _flows(grid: Grid) -> Iterator[Row]:
    """Yield what each outcome of the baseline became, case by case and run by matching run."""
    for group, base in grid.baselines.items():
        pairs = list(zip(grid.groups[base], grid.groups[group], strict=True))
        for part in pairs[0][0].outcomes:
            moves = Counter(
                move
                for old, new in pairs
                for move in zip(old.outcomes[part], new.outcomes[part], strict=True)
            )
            for was, before in enumerate(OUTCOMES):
                total = sum(count for (start, _), count in moves.items() if start == was)
                for now, after in enumerate(OUTCOMES):
                    keys = dict(zip(grid.by, group, strict=True)) | {"cohort": part}
                    move = {"from": before, "to": after, "count": moves[was, now], "n": total}
                    yield (
                        keys | move | {"percent": 100 * moves[was, now] / total if total else None}
                    )
