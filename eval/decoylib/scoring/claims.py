"""From counts to a claim: every interval and test but those of OTC-Bench's published tables.

An interval is the smallest that holds the percentile bootstrap's and a second one, which does not
shrink to nothing near 0 and 100% or on few clusters. `p` is that of a paired randomisation test.
Where k kinds of donor are drawn too, the second interval and `p` are those of t on k - 1 degrees of
freedom. SCORING.md gives the formulas, and their size and coverage in simulations.

A *step* is how far a value moves when one cluster changes.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, zip_longest
from operator import add, mul, sub
from typing import NamedTuple

from ..base.signatures import Signature
from . import bootstrap, metrics
from .bootstrap import Cell, Interval, Statistic, clustered
from .metrics import Metric, Tally, share

VERSION = "4"  # This is a signature's `stats`.
LEVEL = 0.05
_Z = 1.959963984540054  # 97.5% of the normal curve lies below this.
_Z_POWER = 0.8416212335729143  # 80% of it lies below this.
_EXACT_UP_TO = 100  # The test is exact unless more clusters than this differ, by unequal amounts.
_FEWEST_TO_TEST = 20  # A metric that is no sum over the clusters needs so many to get a p.


class Sample(NamedTuple):
    """A metric's counts in one run, or in several on the same cases."""

    statistic: Statistic
    metric: Metric
    cells: Sequence[Cell] = ()  # If donors are resampled, the counts are by cluster and donor.

    @property
    def value(self) -> float | None:
        """Its value as people read it, or None for a share of nothing."""
        return metrics.estimate(self.statistic.clusters, self.metric)

    @property
    def kinds(self) -> int:
        """How many donors are drawn, or clusters if those are fewer; 0 if donors are fixed."""
        return min((len(set(names) - {""}) for names in zip(*self.cells, strict=True)), default=0)

    @property
    def clusters(self) -> Sequence[Sequence[int]]:
        """The counts of each cluster, whatever its donors."""
        return self.with_donors_fixed().statistic.clusters

    def with_donors_fixed(self) -> "Sample":
        """Return the same counts as a sample in which only the clusters are resampled."""
        if not self.cells:
            return self
        counts, value = self.statistic
        named = zip((cluster for cluster, _ in self.cells), counts, strict=True)
        return Sample(clustered(named, value), self.metric)


class Drawn(NamedTuple):
    """A sample, and its value in each of the bootstrap's resamples."""

    sample: Sample
    replicates: list[float]


class Change(NamedTuple):
    """One sample minus another, with shares as fractions."""

    low: float
    high: float
    p: float | None
    least_p: float  # No difference on these cases could have a smaller p.
    detectable: float | None  # These cases show a difference of this size four times in five.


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
    value = runs[0].statistic.value
    width = len(runs[0].statistic.clusters[0])
    side_by_side = list(zip(*(run.statistic.clusters for run in runs), strict=True))
    if value is share and all(len({n for _, n in cluster}) == 1 for cluster in side_by_side):
        # Out of the same cases, the mean of the shares is the share of their sums.
        summed = [tuple(map(sum, zip(*cluster, strict=True))) for cluster in side_by_side]
        return runs[0]._replace(statistic=Statistic(summed, value))

    def mean_of_values(*totals: int) -> float:
        starts = range(0, len(totals), width)
        return sum(value(*totals[at : at + width]) for at in starts) / len(runs)

    joined = [tuple(chain(*cluster)) for cluster in side_by_side]
    return runs[0]._replace(statistic=Statistic(joined, mean_of_values))


def resampled(samples: Sequence[Sample], draws: int, seed: int) -> Iterator[Drawn]:
    """Yield each sample's value in every resample. Samples of the same cases get the same ones."""
    plain = [sample.statistic for sample in samples if not sample.cells]
    crossed = [(sample.statistic, tuple(sample.cells)) for sample in samples if sample.cells]
    donors_fixed = bootstrap.replicates(plain, draws, seed)
    donors_drawn = bootstrap.crossed_replicates(crossed, draws, seed)
    for sample in samples:
        yield Drawn(sample, next(donors_drawn if sample.cells else donors_fixed))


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
    estimate = new.sample.statistic.estimate - old.sample.statistic.estimate
    least, most = _range(new.sample.metric)
    widest = most - least
    gaps = _gaps(old.sample, new.sample)
    if gaps:
        step = _usual_step(gaps)
    else:
        step = max(_one_case(old.sample.statistic), _one_case(new.sample.statistic))
    error = _error(replicates, step)
    counted = min(_counted_clusters(old.sample), _counted_clusters(new.sample))
    kinds = new.sample.kinds
    if kinds:
        bounds = _around(estimate, error, _t(_Z, kinds))
    else:
        bounds = _holding(replicates, _around(estimate, error))
    low, high = _within(bounds, (-widest, widest))
    if not gaps and counted < _FEWEST_TO_TEST:
        return Change(low, high, p=None, least_p=1.0, detectable=None)
    if gaps and not kinds:
        p = sign_flips(gap for gap, _ in gaps)
        least_p = sign_flips([1] * counted)
    else:
        p = _t_test(estimate, error, kinds or counted)
        least_p = _t_test(widest, _error([0.0], step), kinds or counted)
    detectable = _detectable(error, step, kinds)
    is_reachable = is_significant(least_p) and detectable <= widest
    return Change(low, high, p, least_p, detectable if is_reachable else None)


def _gaps(old: Sample, new: Sample) -> list[tuple[int, int]]:
    """Return each cluster's change in hits, with its number of cases.

    The list is empty unless both samples are shares of the very same cases.
    """
    if old.statistic.value is not share or new.statistic.value is not share:
        return []
    both = list(zip(old.clusters, new.clusters, strict=True))
    if any(before[1] != after[1] for before, after in both):
        return []
    return [(after[0] - before[0], before[1]) for before, after in both]


def _counted_clusters(sample: Sample) -> int:
    """Return how many of a sample's clusters have a case that counts toward it."""
    return sum(any(counts[1::2]) for counts in sample.clusters)


def _detectable(error: float, step: float, kinds: int) -> float:
    """Return the difference that a test finds four times in five, given its standard error."""
    reach = _t(_Z, kinds) + _t(_Z_POWER, kinds) if kinds else _Z + _Z_POWER
    # A difference of d steps has a variance of d steps squared, however still the baseline is.
    # One step more allows for the exact test, which moves by whole steps.
    return reach * max(error, reach * step) + step


def sign_flips(differences: Iterable[int]) -> float:
    """Return the two-sided p when each cluster's difference keeps or flips its sign by chance.

    >>> sign_flips([1] * 4), sign_flips([1] * 5 + [0] * 19), sign_flips([9, 7]), sign_flips([])
    (0.125, 0.0625, 0.5, 1.0)
    """
    moved = [difference for difference in differences if difference]
    sizes = list(map(abs, moved))
    gains = [difference for difference in moved if difference > 0]
    if len(set(sizes)) < 2:
        return bootstrap.mcnemar(len(gains), len(moved) - len(gains))
    if len(moved) > _EXACT_UP_TO:  # The normal approximation serves, corrected for continuity.
        distance = max(0, abs(sum(moved)) - math.gcd(*sizes))
        return _normal_tails(distance / math.sqrt(sum(map(mul, sizes, sizes))))
    smaller_side = min(sum(gains), sum(sizes) - sum(gains))
    ways = [1]  # ways[t] counts the choices of signs so far whose positive sizes add up to t.
    for size in sizes:
        both = zip_longest(ways, [0] * size + ways, fillvalue=0)
        ways = [add(*pair) for pair in both][: smaller_side + 1]
    return min(1.0, 2 * sum(ways) / (1 << len(moved)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Return a family's p-values, adjusted by Holm's step-down method.

    >>> holm([0.04, 0.01, 0.03])
    [0.06, 0.03, 0.06]
    """
    adjusted = list(p_values)
    largest = 0.0
    for rank, at in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        largest = min(1.0, max(largest, (len(p_values) - rank) * p_values[at]))
        adjusted[at] = largest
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
    if not sizes:
        return "No difference is significant, and these cases are too few to show one reliably."
    span = " to ".join(dict.fromkeys(f"{size:.1f}" for size in (sizes[0], sizes[-1])))
    return (
        f"No difference is significant. With these cases, a true difference of {span} points "
        "would be found four times in five."
    )


def _range(metric: Metric) -> Interval:
    """Return the least and the greatest value that a metric can have."""
    if metric.scale == 1:
        return -math.inf, math.inf
    return -1.0 if metric.is_difference else 0.0, 1.0


def _holding(replicates: Sequence[float], second: Interval) -> Interval:
    """Return the smallest interval that holds both the percentile interval and a second one."""
    low, high = bootstrap.interval(replicates)
    return min(low, second[0]), max(high, second[1])


def _within(bounds: Interval, possible: Interval) -> Interval:
    return max(bounds[0], possible[0]), min(bounds[1], possible[1])


def _wilson(clusters: Sequence[Sequence[int]]) -> Interval:
    """Return Wilson's interval, on as many independent cases as the clusters are worth."""
    hits, n = map(sum, zip(*clusters, strict=True))
    if not n:
        return 0.0, 1.0
    rate = hits / n
    size = n / sum(1 for _, out_of in clusters if out_of)
    squares = math.fsum((count - rate * out_of) ** 2 for count, out_of in clusters)
    # Half a cluster whose cases all agree is added, so that with no hit each cluster is one case.
    worth = n / max(1.0, (squares + size**2 / 2) / (n * rate * (1 - rate) + size / 2))
    middle = (rate * worth + _Z**2 / 2) / (worth + _Z**2)
    return _around(middle, math.sqrt(worth * rate * (1 - rate) + _Z**2 / 4) / (worth + _Z**2))


def _usual_step(gaps: Sequence[Sequence[int]]) -> float:
    """Return the step of a difference of shares, from each cluster's change and its cases.

    The step is how far the difference moves when one cluster changes. It is the mean size of the
    clusters' changes, weighted by size. Half a cluster in which every case changes is added, so
    that there is a step even if no cluster has changed.
    """
    sizes = [abs(gap) for gap, _ in gaps]
    n = sum(out_of for _, out_of in gaps)
    whole = n / max(1, sum(1 for _, out_of in gaps if out_of))
    return (sum(map(mul, sizes, sizes)) + whole**2 / 2) / (sum(sizes) + whole / 2) / n if n else 1.0


def _one_case(statistic: Statistic) -> float:
    """Return the most that a value moves if one hit is added or taken away.

    Its totals alternate between a number of hits and the number of cases that those are out of.
    """
    totals = list(map(sum, zip(*statistic.clusters, strict=True)))
    moved = (
        statistic.value(*totals[:at], totals[at] + by, *totals[at + 1 :])
        for at in range(0, len(totals), 2)
        for by in (-1, 1)
    )
    estimate = statistic.estimate
    return max(abs(value - estimate) for value in moved)


def _error(replicates: Sequence[float], step: float) -> float:
    """Return the bootstrap's standard error, widened as if one more cluster had moved each way."""
    middle = math.fsum(replicates) / len(replicates)
    variance = math.fsum(map(mul, replicates, replicates)) / len(replicates) - middle**2
    return math.sqrt(max(variance, 0.0) + 2 * step**2)


def _around(value: float, error: float, reach: float = _Z) -> Interval:
    return value - reach * error, value + reach * error


def _t(z: float, clusters: int) -> float:
    """Return how many bootstrap errors on few clusters are as rare as z is on the normal curve.

    It is the inverse of `_t_test`.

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
    """Return the chance of a normal value beyond ±z, to the nine digits that platforms share."""
    return float(f"{math.erfc(z / math.sqrt(2)):.9g}")


def signed(signature: Signature, resample: Sequence[str] = ()) -> Signature:
    """Return a score's signature, with the method of the claims that are made from it."""
    named = "" if list(resample) == ["targets"] else ",".join(resample)
    return signature._replace(stats=VERSION, resample=named)
