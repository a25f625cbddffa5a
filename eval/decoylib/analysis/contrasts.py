"""A study's numbers: each group's mean over its runs, and its paired change from its baseline.

The runs are held fixed, and whole targets or groups are resampled, the same ones in every run.
"""

import statistics
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..base.records import Row
from ..scoring import claims
from ..scoring.choices import Choices
from ..scoring.claims import Drawn, Sample, holm
from ..scoring.metrics import tidy
from .grid_checks import Levels
from .grid_runs import OUTCOMES, MetricKey, Trial, UnderRules
from .grids import Grid


class Findings(NamedTuple):
    """The rows of study.csv, contrasts.csv and flows.csv."""

    means: list[Row]
    contrasts: list[Row]
    flows: list[Row]
    untestable: set[MetricKey]  # No change in these could be significant, on so few cases.


class Side(NamedTuple):
    """One of the two sides of a contrast: a metric in one run, or in a group of runs."""

    drawn: Drawn
    under_rules: Sequence[UnderRules]  # There is one for each run.


class Contrast(NamedTuple):
    """One side minus the other."""

    change: claims.Change  # Shares are fractions here.
    rules_low: float | None  # These two are the extremes under any rule. Shares are in percent.
    rules_high: float | None


class _Pooled(NamedTuple):
    """A metric in a group of runs."""

    spread: Row
    mean: Sample


def for_test(sample: Sample, chosen: Choices) -> Sample:
    """Return the sample for the test of a difference, whose donors are fixed by default."""
    return sample if chosen.draws_donors else sample.with_donors_fixed()


def between(key: MetricKey, old: Side, new: Side) -> Contrast:
    """Return new minus old, with its interval and test, and its range under the other rules."""
    differences = []
    for rule in old.under_rules[0]:
        before, after = (
            [run[rule][key] for run in side.under_rules if key in run.get(rule, ())]
            for side in (old, new)
        )
        if before and after:
            differences.append(tidy(statistics.fmean(after) - statistics.fmean(before)))
    change = claims.change(old.drawn, new.drawn)
    return Contrast(change, min(differences, default=None), max(differences, default=None))


def spread(values: Sequence[float]) -> Row:
    """Return the mean of some runs' values and their sample deviation, which one run lacks.

    >>> spread([1.0, 2.0, 3.0])
    {'mean': 2.0, 'sample_sd': 1.0, 'n_runs': 3}
    """
    deviation = statistics.stdev(values) if len(values) > 1 else None
    return {"mean": statistics.mean(values), "sample_sd": deviation, "n_runs": len(values)}


def _pooled(samples: Sequence[Sample]) -> _Pooled | None:
    """Return a metric over those of some runs in which it has a value, or None if it has none.

    Recovery, for one, has no value in a run that never names the donor.
    """
    values = [sample.value for sample in samples]
    defined = [sample for sample, value in zip(samples, values, strict=True) if value is not None]
    if not defined:
        return None
    return _Pooled(spread([value for value in values if value is not None]), claims.mean(defined))


def _bounds(low: float, high: float, scale: int) -> Row:
    return {"ci_low": tidy(scale * low), "ci_high": tidy(scale * high)}


def _family(grid: Grid, key: MetricKey, drawn: Mapping[Levels, Drawn]) -> dict[Levels, Contrast]:
    """Return the contrasts of one metric in one part, which Holm's correction takes together."""
    sides = {
        group: Side(drawn[group], [run.under_rules for run in grid.groups[group]])
        for group in drawn
    }
    return {
        group: between(key, sides[baseline], sides[group])
        for group, baseline in grid.baselines.items()
        if group in sides and baseline in sides
    }


def _is_untestable(family: Mapping[Levels, Contrast]) -> bool:
    """Return whether even the greatest change would not be significant after Holm's correction."""
    least = [change.least_p for change, *_ in family.values() if change.p is not None]
    return bool(family) and not claims.is_significant(min(holm(least), default=None))


def _contrast_rows(
    grid: Grid, family: Mapping[Levels, Contrast], means: Mapping[Levels, Row], scale: int
) -> dict[Levels, Row]:
    """Return each group's cells in contrasts.csv, with p corrected over this family of tests."""
    tested = {group: change.p for group, (change, *_) in family.items() if change.p is not None}
    corrected = dict(zip(tested, holm(list(tested.values())), strict=True))
    return {
        group: {
            "difference": tidy(means[group]["mean"] - means[grid.baselines[group]]["mean"]),
            **_bounds(change.low, change.high, scale),
            "p": change.p,
            "p_holm": corrected.get(group),
            "rules_low": rules_low,
            "rules_high": rules_high,
            "detectable": change.detectable and tidy(scale * change.detectable),
        }
        for group, (change, rules_low, rules_high) in family.items()
    }


def _pooled_by_group(grid: Grid, key: MetricKey) -> dict[Levels, _Pooled]:
    by_group = {
        group: _pooled([run.samples[key] for run in runs if key in run.samples])
        for group, runs in grid.groups.items()
    }
    return {group: pooled for group, pooled in by_group.items() if pooled}


def of_grid(grid: Grid) -> Findings:
    """Return the rows of a study's three files, by group, then part, then metric."""
    chosen = grid.chosen
    pooled = {key: _pooled_by_group(grid, key) for key in grid.metrics}
    samples = [mean for by_group in pooled.values() for _, mean in by_group.values()]
    # A mean's interval may draw the donors where the test of a difference holds them fixed.
    fixed = [for_test(mean, chosen) for mean in samples if for_test(mean, chosen) is not mean]
    for_means = claims.resampled(samples, chosen.draws, chosen.seed)
    for_tests = claims.resampled(fixed, chosen.draws, chosen.seed)
    means: dict[MetricKey, dict[Levels, Row]] = {}
    changes = {}
    untestable = set()
    for key, metric in grid.metrics.items():
        means[key] = {}
        tested = {}
        for group, (its_spread, mean) in pooled[key].items():
            drawn = next(for_means)
            means[key][group] = its_spread | _bounds(*claims.interval(drawn), metric.scale)
            tested[group] = drawn if for_test(mean, chosen) is mean else next(for_tests)
        family = _family(grid, key, tested)
        changes[key] = _contrast_rows(grid, family, means[key], metric.scale)
        if _is_untestable(family):
            untestable.add(key)
    return Findings(_rows(grid, means), _rows(grid, changes), list(_flows(grid)), untestable)


def _keys(grid: Grid, group: Levels, part: str) -> Row:
    return dict(zip(grid.by, group, strict=True)) | {"cohort": part}


def _rows(grid: Grid, numbers: Mapping[MetricKey, Mapping[Levels, Row]]) -> list[Row]:
    """Return each group's numbers on each metric as a row that starts with their keys."""
    return [
        _keys(grid, group, part) | {"metric": metric} | by_group[group]
        for group in grid.groups
        for (part, metric), by_group in numbers.items()
        if group in by_group
    ]


def slices(grid: Grid) -> list[Row]:
    """Return the rows of slices.csv: each group's means within each level of a --slice field."""
    listed = []
    for group, runs in grid.groups.items():
        for key, (_, n) in runs[0].slices.items():
            part, metric, field, level = key
            if pooled := _pooled([run.slices[key][0] for run in runs if key in run.slices]):
                row = _keys(grid, group, part) | {"metric": metric}
                row |= dict.fromkeys(grid.chosen.slice, "") | {field: level}
                listed.append((row | pooled.spread, pooled.mean, n))
    intervals = claims.intervals(
        [mean for _, mean, _ in listed], grid.chosen.draws, grid.chosen.seed
    )
    return [
        row | _bounds(*interval, mean.metric.scale) | {"n": n}
        for (row, mean, n), interval in zip(listed, intervals, strict=True)
    ]


def _flows(grid: Grid) -> Iterator[Row]:
    """Yield what each outcome of the baseline became, case by case and run by matching run."""
    for group, baseline in grid.baselines.items():
        pairs = list(zip(grid.groups[baseline], grid.groups[group], strict=True))
        for part in filter(pairs[0][1].outcomes.__contains__, pairs[0][0].outcomes):
            for move in _moves(pairs, part):
                yield _keys(grid, group, part) | move


def _moves(pairs: Sequence[tuple[Trial, Trial]], part: str) -> Iterator[Row]:
    """Yield how many of a part's cases went from each outcome to each, in some pairs of runs."""
    moves: Counter[tuple[int, int]] = Counter()
    for old, new in pairs:
        moves.update(zip(old.outcomes[part], new.outcomes[part], strict=True))
    for was, before in enumerate(OUTCOMES):
        counts = [moves[was, now] for now in range(len(OUTCOMES))]
        total = sum(counts)
        for after, count in zip(OUTCOMES, counts, strict=True):
            percent = 100 * count / total if total else None
            yield {"from": before, "to": after, "count": count, "n": total, "percent": percent}
