"""From counts to a claim: every interval and test but those of OTC-Bench's published tables.

An interval is the smallest that holds the percentile bootstrap's and a second one, which does not
shrink to nothing near 0 and 100% or on few clusters. `p` is that of a paired randomisation test.
Where k kinds of donor are drawn too, the second interval and `p` are those of t on k - 1 degrees of
freedom. SCORING.md gives the formulas, and their size and coverage in simulations.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, zip_longest
from operator import mul, sub
from typing import NamedTuple

from ..base.signatures import Signature
from . import bootstrap, metrics
from .bootstrap import Cell, Interval, Statistic, clustered
from .metrics import Metric, Tally, share

VERSION = "3"  # a signature's `stats`
LEVEL = 0.05
_Z, _Z_POWER = 1.959963984540054, 0.8416212335729143  # of 97.5% and of 80%
_EXACT_UP_TO = 100  # clusters that differ, and by unequal amounts
_FEWEST_TO_TEST = 20  # clusters, for a metric that is no sum over them
_FEWEST_TO_REJECT = 6  # clusters: five that all agree give p = 0.0625


class Sample(NamedTuple):
    """A metric's counts in one run, or in several on the same cases."""

    statistic: Statistic
    metric: Metric
    cells: Sequence[Cell] = ()  # if donors are resampled, the counts are by cluster and donor

    @property
    def value(self) -> float | None:
        """As people read it, or None for a share of nothing."""
        return metrics.estimate(self.statistic.clusters, self.metric)

    @property
    def kinds(self) -> int:
        """How many donors are drawn, or clusters if those are fewer; 0 if donors are fixed."""
        return min((len(set(names) - {""}) for names in zip(*self.cells, strict=True)), default=0)

    @property
    def clusters(self) -> Sequence[Sequence[int]]:
        """The counts of each cluster, whatever its donors."""
        rows, value = self.statistic
        if not self.cells:
            return rows
        named = zip((cluster for cluster, _ in self.cells), rows, strict=True)
        return clustered(named, value).clusters


class Drawn(NamedTuple):
    sample: Sample
    replicates: list[float]


class Change(NamedTuple):
    """One sample minus another, with shares as fractions."""

    low: float
    high: float
    p: float | None
    detectable: float | None  # the difference that these cases show with 80% power


def has_donors_to_draw(tally: Tally) -> bool:
    return len({item.donor for item in tally.counts} - {""}) > 1


def sample(tally: Tally, *, donors: bool = False) -> Sample:
    """Return a metric's cases as a sample, in which the donors may be resampled too."""
    metric, _, counts = tally
    if not (donors and has_donors_to_draw(tally)):
        rows = zip([item.cluster for item in counts], counts.values(), strict=True)
        return Sample(clustered(rows, metric.value), metric)
    cells = [(item.cluster, item.donor) for item in counts]
    by_cell = zip(map("\0".join, cells), counts.values(), strict=True)
    return Sample(clustered(by_cell, metric.value), metric, sorted(set(cells)))


def mean(runs: Sequence[Sample]) -> Sample:
    """Return the mean of some runs' values, as one statistic of the clusters that they share."""
    (first, *_), value = runs[0].statistic
    side_by_side = list(zip(*(run.statistic.clusters for run in runs), strict=True))
    if value is share and all(len({n for _, n in rows}) == 1 for rows in side_by_side):
        # Out of the same cases, the mean of the shares is the share of their sums.
        summed = [tuple(map(sum, zip(*rows, strict=True))) for rows in side_by_side]
        return runs[0]._replace(statistic=Statistic(summed, value))

    def of_totals(*totals: int) -> float:
        starts = range(0, len(totals), len(first))
        return sum(value(*totals[at : at + len(first)]) for at in starts) / len(runs)

    joined = [tuple(chain(*rows)) for rows in side_by_side]
    return runs[0]._replace(statistic=Statistic(joined, of_totals))


def resampled(samples: Sequence[Sample], draws: int, seed: int) -> Iterator[Drawn]:
    """Yield each sample's value in every resample. Samples of the same cases get the same ones."""
    plain = bootstrap.replicates([s.statistic for s in samples if not s.cells], draws, seed)
    crossed = [(s.statistic, tuple(s.cells)) for s in samples if s.cells]
    with_donors = bootstrap.crossed_replicates(crossed, draws, seed)
    return (Drawn(s, next(with_donors if s.cells else plain)) for s in samples)


def intervals(samples: Sequence[Sample], draws: int, seed: int) -> list[Interval]:
    return list(map(interval, resampled(samples, draws, seed)))


def interval(drawn: Drawn) -> Interval:
    """Return the 95% interval of a metric."""
    statistic, metric, _ = drawn.sample
    clusters = drawn.sample.clusters
    if statistic.value is share and not metric.is_signed:
        second = _wilson(clusters)
    else:
        step = _usual_step(clusters) if statistic.value is share else _one_case(statistic)
        second = _around(statistic.estimate, _error(drawn.replicates, step))
    if kinds := drawn.sample.kinds:
        low, high = _around(statistic.estimate, _error(drawn.replicates, 0), _t(_Z, kinds))
        second = min(low, second[0]), max(high, second[1])
    return _within(_holding(drawn.replicates, second), _range(metric))


def change(old: Drawn, new: Drawn) -> Change:
    """Return the interval and the test of new minus old, which have the same clusters."""
    replicates = list(map(sub, new.replicates, old.replicates))
    statistics = old.sample.statistic, new.sample.statistic
    estimate = statistics[1].estimate - statistics[0].estimate
    before, after = old.sample.clusters, new.sample.clusters
    counted = min(sum(any(row[1::2]) for row in rows) for rows in (before, after))
    p: float | None
    if all(s.value is share for s in statistics) and [r[1] for r in before] == [
        r[1] for r in after
    ]:
        gaps = [(b - a, n) for (a, n), (b, _) in zip(before, after, strict=True)]
        error = _error(replicates, step := _usual_step(gaps))
        p = sign_flips(gap for gap, _ in gaps)
    else:
        error = _error(replicates, step := max(map(_one_case, statistics)))
        p = _t_test(estimate, error, counted) if counted >= _FEWEST_TO_TEST else None
    bounds, reach = _holding(replicates, _around(estimate, error)), _Z + _Z_POWER
    if kinds := new.sample.kinds:
        bounds = _around(estimate, error, _t(_Z, kinds))
        reach = _t(_Z, kinds) + _t(_Z_POWER, kinds)
        p = None if p is None else _t_test(estimate, error, kinds)
    least, most = _range(new.sample.metric)
    low, high = _within(bounds, (least - most, most - least))
    # A difference of d steps has a variance of d steps squared, however still the baseline is.
    # One step more allows for the exact test, which moves by whole steps.
    detectable = reach * max(error, reach * step) + step
    return Change(low, high, p, None if p is None or counted < _FEWEST_TO_REJECT else detectable)


def sign_flips(differences: Iterable[int]) -> float:
    """Return the two-sided p when each cluster's difference keeps or flips its sign by chance.

    >>> sign_flips([1] * 4), sign_flips([1] * 5 + [0] * 19), sign_flips([9, 7]), sign_flips([])
    (0.125, 0.0625, 0.5, 1.0)
    """
    moved = [difference for difference in differences if difference]
    sizes, gains = list(map(abs, moved)), [difference for difference in moved if difference > 0]
    if len(set(sizes)) < 2:
        return bootstrap.mcnemar(len(gains), len(moved) - len(gains))
    if len(moved) > _EXACT_UP_TO:  # the normal approximation, corrected for continuity
        distance = max(0, abs(sum(moved)) - math.gcd(*sizes))
        return _normal_tails(distance / math.sqrt(sum(map(mul, sizes, sizes))))
    smaller_side = min(sum(gains), sum(sizes) - sum(gains))
    ways = [1]  # of signing the clusters so far, by the total of the positive ones
    for size in sizes:
        both = zip_longest(ways, [0] * size + ways, fillvalue=0)
        ways = list(map(sum, both))[: smaller_side + 1]
    return min(1.0, 2 * sum(ways) / (1 << len(moved)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Return a family's p-values, adjusted by Holm's step-down method.

    >>> holm([0.04, 0.01, 0.03])
    [0.06, 0.03, 0.06]
    """
    adjusted, largest = list(p_values), 0.0
    for rank, at in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        largest = adjusted[at] = min(1.0, max(largest, (len(p_values) - rank) * p_values[at]))
    return adjusted


def is_significant(p: float | None) -> bool:
    return p is not None and p < LEVEL


def rests_on_rule(difference: float, low: float | None, high: float | None) -> bool:
    """Return whether another rule gives the other sign, or under half the size.

    >>> rests_on_rule(-10.3, -65.2, 1.0), rests_on_rule(8.0, 4.0, 9.0)
    (True, False)
    """
    weakest = low if difference > 0 else high
    return weakest is not None and 2 * weakest * difference < difference**2


def nothing_significant(detectable: Iterable[float | None]) -> str:
    """Return the sentence for a table with nothing significant, from its rows' `detectable`."""
    sizes = sorted(size for size in detectable if size is not None)
    if not sizes or sizes[0] > 100:
        return "No difference is significant, and these cases are too few to show one."
    span = " to ".join(dict.fromkeys(f"{size:.1f}" for size in (sizes[0], sizes[-1])))
    return f"No difference is significant; these cases would show {span} points with 80% power."


def _range(metric: Metric) -> Interval:
    if metric.scale == 1:
        return -math.inf, math.inf
    return -1.0 if metric.is_signed or metric.versus else 0.0, 1.0


def _holding(replicates: Sequence[float], second: Interval) -> Interval:
    low, high = bootstrap.interval(replicates)
    return min(low, second[0]), max(high, second[1])


def _within(bounds: Interval, possible: Interval) -> Interval:
    return max(bounds[0], possible[0]), min(bounds[1], possible[1])


def _wilson(clusters: Sequence[Sequence[int]]) -> Interval:
    """Return Wilson's interval, on as many independent cases as the clusters are worth."""
    hits, n = map(sum, zip(*clusters, strict=True))
    if not n:
        return 0.0, 1.0
    rate, size = hits / n, n / sum(1 for _, out_of in clusters if out_of)
    squares = math.fsum((count - rate * out_of) ** 2 for count, out_of in clusters)
    # Half a cluster whose cases all agree is added, so that with no hit each cluster is one case.
    worth = n / max(1.0, (squares + size**2 / 2) / (n * rate * (1 - rate) + size / 2))
    middle = (rate * worth + _Z**2 / 2) / (worth + _Z**2)
    return _around(middle, math.sqrt(worth * rate * (1 - rate) + _Z**2 / 4) / (worth + _Z**2))


def _usual_step(gaps: Sequence[Sequence[int]]) -> float:
    """Return how far a cluster that changes moves a difference: wholly, if none has changed."""
    sizes, n = [abs(gap) for gap, _ in gaps], sum(out_of for _, out_of in gaps)
    whole = n / max(1, sum(1 for _, out_of in gaps if out_of))
    return (sum(map(mul, sizes, sizes)) + whole**2 / 2) / (sum(sizes) + whole / 2) / n if n else 1.0


def _one_case(statistic: Statistic) -> float:
    """Return how far one hit moves a value. Its totals are hits and their cases, by turns."""
    totals = list(map(sum, zip(*statistic.clusters, strict=True)))
    moved = (
        statistic.value(*totals[:at], totals[at] + by, *totals[at + 1 :])
        for at in range(0, len(totals), 2)
        for by in (-1, 1)
    )
    estimate = statistic.estimate
    return max(abs(value - estimate) for value in moved)


def _error(replicates: Sequence[float], step: float) -> float:
    """Return the bootstrap's standard error, had one more cluster moved each way."""
    middle = math.fsum(replicates) / len(replicates)
    variance = math.fsum(map(mul, replicates, replicates)) / len(replicates) - middle**2
    return math.sqrt(max(variance, 0.0) + 2 * step**2)


def _around(value: float, error: float, reach: float = _Z) -> Interval:
    return value - reach * error, value + reach * error


def _t(z: float, clusters: int) -> float:
    """Return how many of a bootstrap's errors are as rare as z, by the inverse of `_t_test`.

    >>> round(_t(_Z, 8) / math.sqrt(8 / 7), 2)  # Student's t on 7 degrees of freedom is 2.36
    2.37
    """
    freedom = max(1, clusters - 1)
    corrected = z * (8 * freedom + 3) / (8 * freedom + 1)
    return math.sqrt((freedom + 1) * math.expm1(corrected**2 / freedom))


def _t_test(estimate: float, error: float, clusters: int) -> float:
    """Return the p of a t-test on a bootstrap's error, by Wallace's approximation (1959)."""
    if clusters < 2 or not error:
        return 1.0
    freedom = clusters - 1
    z = math.sqrt(freedom * math.log1p((estimate / error) ** 2 / clusters))
    return _normal_tails(z * (8 * freedom + 1) / (8 * freedom + 3))


def _normal_tails(z: float) -> float:
    return float(f"{math.erfc(z / math.sqrt(2)):.9g}")  # platforms differ in the last bits


def signed(signature: Signature, resample: Sequence[str] = ()) -> Signature:
    """Return a score's signature, with the method of the claims that are made from it."""
    named = "" if [*resample] == ["targets"] else ",".join(resample)
    return signature._replace(stats=VERSION, resample=named)
