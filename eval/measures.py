"""Metrics as counts by cluster, from which every rate, difference and interval is computed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import bootstrap

Case = tuple[str, *tuple[int, ...]]  # its cluster (a target, or a video), then its counts
# A run's cases by id, for each part and metric. A part is a cohort, or an operation and condition.
Counts = dict[tuple[str, str], Mapping[str, Case]]


def share(hits: int, out_of: int) -> float:
    """Return a rate, or a difference of rates. A resample may have nothing to count: then 0."""
    return hits / out_of if out_of else 0.0


class Measure(NamedTuple):
    """What all commands know of a metric."""

    better: str  # "higher", "lower", or "" where neither is
    value: Callable[..., float] = share  # from the totals of its cases' counts
    yes_or_no: bool = False  # each case is one hit or none, so that McNemar's test applies
    labels: tuple[str, ...] = ()  # of the answers that count toward it, if a label alone says so
    signed: bool = False  # a difference of shares, from -1 to 1
    about: str = ""  # where a case has several questions, those that it counts
    unit: str = ""  # what it counts, where an answer has two of them
    lower_on: tuple[str, ...] = ()  # the operations on which lower is better, all the same

    def better_on(self, part: str) -> str:
        """Return the better end on a part, or on an operation."""
        return "lower" if part.partition(" ")[0] in self.lower_on else self.better

    @property
    def scale(self) -> int:
        """What its value is multiplied by for people to read: shares are shown in percent."""
        return 100 if self.value is share else 1


def totals(cases: Iterable[Case]) -> list[int]:
    _, *columns = zip(*cases, strict=True)
    return list(map(sum, columns))


def estimate(cases: Iterable[Case], measure: Measure) -> float | None:
    """Return a metric as people read it, or None for a share of nothing."""
    own = totals(cases)
    if measure.value is not share:
        return measure.value(*own)
    hits, out_of = own
    return 100 * hits / out_of if out_of else None


def clustered(
    counts: Iterable[tuple[str, Sequence[int]]], value: Callable[..., float]
) -> bootstrap.Statistic:
    """Return a statistic from each case's cluster and counts, with the clusters sorted by name."""
    sums: dict[str, Sequence[int]] = {}
    for cluster, own in counts:
        earlier = sums.get(cluster)
        sums[cluster] = [a + b for a, b in zip(earlier, own, strict=True)] if earlier else own
    return bootstrap.Statistic([sums[cluster] for cluster in sorted(sums)], value)


def statistic(cases: Iterable[Case], value: Callable[..., float] = share) -> bootstrap.Statistic:
    return clustered(((case[0], case[1:]) for case in cases), value)


def change(old: bootstrap.Statistic, new: bootstrap.Statistic) -> bootstrap.Statistic:
    """Return new minus old, paired: both have the same clusters, and get the same resamples."""
    width = len(old.clusters[0])
    both = [(*a, *b) for a, b in zip(old.clusters, new.clusters, strict=True)]
    return bootstrap.Statistic(
        both, lambda *sums: new.value(*sums[width:]) - old.value(*sums[:width])
    )


def tidy(value: float) -> float:
    """Return a value to 12 places, which hides how platforms differ in their last bit."""
    return round(value, 12) + 0.0
