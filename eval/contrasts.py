"""A study's numbers: each group's mean over its runs, and its paired change from its baseline.

The runs are held fixed, and whole targets or groups are resampled, the same ones in every run.
"""

import statistics
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from operator import sub
from typing import NamedTuple

import bootstrap
import measures
from bootstrap import Statistic
from grids import OUTCOMES, Grid, Levels
from measures import Measure, tidy
from records import Row

_TIE = 1e-12  # two equal shares may differ by this much as floats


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


def two_sided(differences: Sequence[float]) -> float:
    """Return the p-value of no difference: twice the share of resamples on its rarer side.

    >>> two_sided([1.0] * 999), two_sided([0.0] * 999)
    (0.002, 1.0)
    """
    ordered = sorted(differences)
    rarer = min(bisect_right(ordered, _TIE), len(ordered) - bisect_left(ordered, -_TIE))
    return min(1.0, 2 * (rarer + 1) / (len(ordered) + 1))


def holm(p_values: Sequence[float]) -> list[float]:
    """Return a family's p-values, adjusted by Holm's step-down method.

    >>> holm([0.04, 0.01, 0.03])
    [0.06, 0.03, 0.06]
    """
    adjusted, largest = list(p_values), 0.0
    for rank, at in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        largest = adjusted[at] = min(1.0, max(largest, (len(p_values) - rank) * p_values[at]))
    return adjusted


def _value(statistic: Statistic, measure: Measure) -> float | None:
    return measures.estimate([("", *counts) for counts in statistic.clusters], measure)


def _mean(runs: list[Statistic]) -> Statistic:
    """Return the mean of some runs' values, as one statistic of the clusters that they share."""
    value, width = runs[0].value, len(runs[0].clusters[0])
    side_by_side = list(zip(*(run.clusters for run in runs), strict=True))
    if value is measures.share and all(len({n for _, n in own}) == 1 for own in side_by_side):
        # Out of the same cases, the mean of the shares is the share of their sums.
        return Statistic([tuple(map(sum, zip(*own, strict=True))) for own in side_by_side], value)

    def mean(*totals: int) -> float:
        starts = range(0, len(totals), width)
        return sum(value(*totals[at : at + width]) for at in starts) / len(runs)

    return Statistic([tuple(chain(*own)) for own in side_by_side], mean)


def _bounds(replicates: Sequence[float], scale: int) -> Row:
    low, high = bootstrap.interval(replicates)
    return {"ci_low": tidy(scale * low), "ci_high": tidy(scale * high)}


def of_grid(grid: Grid, draws: int, seed: int) -> Findings:
    """Return the rows of a study's three files, by group, then part, then metric."""
    keys = list(next(iter(grid.groups.values()))[0].statistics)
    spreads, pooled = {}, []
    for key in keys:
        for group, runs in grid.groups.items():
            own = [run.statistics[key] for run in runs]
            values = [_value(statistic, grid.task.measures[key[1]]) for statistic in own]
            # A run with no donor answer has no recovery, and is left out of that mean.
            if defined := [s for s, value in zip(own, values, strict=True) if value is not None]:
                spreads[key, group] = spread([value for value in values if value is not None])
                pooled.append(_mean(defined))
    stream = bootstrap.replicates(pooled, draws, seed)
    means, changes = {}, {}
    for key in keys:
        drawn = {group: next(stream) for group in grid.groups if (key, group) in spreads}
        scale = grid.task.measures[key[1]].scale
        for group in drawn:
            means[group, key] = spreads[key, group] | _bounds(drawn[group], scale)
        family = [(g, base) for g, base in grid.baselines.items() if g in drawn and base in drawn]
        differences = [list(map(sub, drawn[group], drawn[base])) for group, base in family]
        p_values = list(map(two_sided, differences))
        for (group, base), own_draws, p, p_holm in zip(
            family, differences, p_values, holm(p_values), strict=True
        ):
            gap = tidy(spreads[key, group]["mean"] - spreads[key, base]["mean"])
            tests = {"p": p, "p_holm": p_holm}
            changes[group, key] = {"difference": gap} | _bounds(own_draws, scale) | tests

    def rows(found: dict[tuple[Levels, tuple[str, str]], Row]) -> list[Row]:
        return [
            dict(zip(grid.by, group, strict=True))
            | {"cohort": part, "metric": name}
            | found[group, (part, name)]
            for group in grid.groups
            for part, name in keys
            if (group, (part, name)) in found
        ]

    return Findings(rows(means), rows(changes), list(_flows(grid)))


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
