"""A task's metrics are a table, and one function counts them all.

Metric("donor_T", ("T",), Is("donor"), "lower")
Metric("N_minus_T", ("N-near", "T"), Minus("target"))
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from ..rules.rulings import Ruling
from .answers import Reading
from .items import Item

Counts = tuple[int, ...]  # of one case: its hits, and what they are out of
Part = tuple[str, ...]  # what is reported apart: a cohort, or an operation and a condition


class Answer(NamedTuple):
    item: Item
    model: str
    reading: Reading  # the text as saved, and the final answer in it
    ruling: Ruling


Case = Mapping[str, Answer]  # by slot


class Is:
    """Counts the answers that have one of some labels."""

    def __init__(self, *labels: str) -> None:
        self.labels = labels

    def __call__(self, ruling: Ruling) -> Counts:
        return (1, 1) if ruling.meaning in self.labels else (0, 1)


class Minus:
    """Counts such answers in the first slot, less those in the second."""

    def __init__(self, *labels: str) -> None:
        self.labels = labels

    def __call__(self, first: Ruling, second: Ruling) -> Counts:
        if (is_first := first.meaning in self.labels) == (second.meaning in self.labels):
            return 0, 1
        return (1, 1) if is_first else (-1, 1)


def share(hits: int, out_of: int) -> float:
    """Return a rate, or a difference of rates. A resample may have nothing to count: then 0."""
    return hits / out_of if out_of else 0.0


def gap(hits: int, out_of: int, other_hits: int, other_out_of: int) -> float:
    """Return one group's rate less another's."""
    return share(hits, out_of) - share(other_hits, other_out_of)


class Metric(NamedTuple):
    """A function of the rulings in some slots of one case."""

    name: str
    slots: tuple[str, ...]
    count: Callable[..., Counts]  # type: ignore[assignment]  # takes those rulings
    better: str = ""  # "higher", "lower", or "" where neither is
    groups: tuple[str, ...] = ()  # in which it is counted, if not in all
    outcome: str = ""  # "right", "decoy" or "unknown", for the three that a study shows
    called: str = ""  # such answers, in a caption
    versus: str = ""  # a second group, whose totals `value` gets after the first's
    value: Callable[..., float] = share  # from the totals of the cases' counts
    pooled: bool = False  # each of the slots counts as a case of its own
    is_minor: bool = False  # an audit leaves it out
    is_check: bool = False  # it tells whether the others were gamed, and stands apart from them

    @property
    def labels(self) -> tuple[str, ...]:
        """Those of the answers that count toward it, if a label alone says so."""
        return self.count.labels if isinstance(self.count, Is) and not self.versus else ()

    @property
    def is_signed(self) -> bool:
        return isinstance(self.count, Minus)

    @property
    def scale(self) -> int:
        """What its value is multiplied by for people to read: shares are shown in percent."""
        return 100 if self.value in (share, gap) else 1


class Tally(NamedTuple):
    """A metric's counts in one part of a run. A case goes by the item in its first slot."""

    metric: Metric
    group: str
    counts: dict[Item, Counts]

    @property
    def totals(self) -> list[int]:
        return totals(self.counts.values())

    @property
    def value(self) -> float | None:
        return estimate(self.counts.values(), self.metric)

    @property
    def out_of(self) -> tuple[int | None, int]:
        """Its `count` and `n` in a file. Only a share has a count."""
        if self.metric.value is not share:
            return None, len(self.counts)
        hits, n = self.totals
        return hits, n

    @property
    def is_yes_or_no(self) -> bool:
        """Whether each case is one answer, and a hit or none."""
        is_one = len(self.metric.slots) == 1
        return is_one and all(own in ((0, 1), (1, 1)) for own in self.counts.values())

    def among(self, other: "Tally") -> "Tally":
        """Return the tally of only those cases that another has too."""
        kept = {item.name for item in other.counts}
        return self._replace(counts={i: own for i, own in self.counts.items() if i.name in kept})


def count(metrics: Sequence[Metric], groups: Mapping[str, Sequence[Case]]) -> list[Tally]:
    """Return each metric's tally in each group that has its slots.

    An answer that several cases share, as a target's pairs share O, counts once.
    """

    @cache
    def in_slots(group: str, slots: tuple[str, ...]) -> tuple[list[Item], list[list[Ruling]]]:
        needed = set(slots)
        cases = [case for case in groups.get(group, ()) if case.keys() >= needed]
        rulings = [[case[slot].ruling for case in cases] for slot in slots]
        return [case[slots[0]].item for case in cases], rulings

    def counted(metric: Metric, group: str) -> dict[Item, Counts]:
        found: dict[Item, Counts] = {}
        for slots in zip(metric.slots) if metric.pooled else [metric.slots]:
            items, rulings = in_slots(group, slots)
            found.update(zip(items, map(metric.count, *rulings), strict=True))
        return found

    tallies = []
    for group in groups:
        for metric in (own for own in metrics if group in (own.groups or groups)):
            counts = counted(metric, group)
            if metric.versus:
                counts = _side_by_side(counts, counted(metric, metric.versus))
            tallies += [Tally(metric, group, counts)] if any(counts.values()) else []
    return tallies


def _side_by_side(first: dict[Item, Counts], second: dict[Item, Counts]) -> dict[Item, Counts]:
    left = {item: (*own, 0, 0) for item, own in first.items()}
    return left | {item: (0, 0, *own) for item, own in second.items()} if first and second else {}


def totals(counts: Iterable[Sequence[int]]) -> list[int]:
    return list(map(sum, zip(*counts, strict=True)))


def estimate(counts: Iterable[Sequence[int]], metric: Metric) -> float | None:
    """Return a metric as people read it, or None for a share of nothing."""
    if metric.value is not share:
        return metric.scale * metric.value(*totals(counts))
    hits, out_of = totals(counts)
    return 100 * hits / out_of if out_of else None


def tidy(value: float) -> float:
    """Return a value to 12 places, which hides how platforms differ in their last bit."""
    return round(value, 12) + 0.0
