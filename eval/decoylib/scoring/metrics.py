"""A task's metrics are a table, and one function counts them all.

Metric("donor_T", ("T",), Is("donor"), "lower")
Metric("N_minus_T", ("N-near", "T"), Minus("target"))
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache
from operator import itemgetter
from typing import NamedTuple

from ..base.records import grouped
from ..rules.rulings import Ruling
from .answers import Reading
from .items import Item, Unit

Counts = tuple[int, ...]  # One case's hits, and how many chances it had.
Part = tuple[str, ...]  # What is reported apart: a cohort, or an operation and a condition.
Case = Mapping[str, Item]  # The questions of one case, by their slots.


class Answer(NamedTuple):
    item: Item
    reading: Reading  # This has the text as it was saved, and the final answer in it.
    ruling: Ruling


class Cases(NamedTuple):
    """The cases that a run is scored on."""

    by_name: dict[str, Case]
    by_group: dict[str, list[Case]]

    @classmethod
    def of(cls, units: Iterable[Unit], order: Sequence[str]) -> "Cases":
        """Return the cases that some units form.

        Their groups are those of `order`, in that order. If it is empty, they are sorted by name.
        """
        by_name: dict[str, dict[str, Item]] = {}
        for unit in units:
            case = by_name.setdefault(unit.case, {})
            for item in unit.items:
                case[item.slot] = item
        cases: dict[str, Case] = dict(by_name)
        groups = grouped(cases.values(), lambda case: next(iter(case.values())).group)
        names = [name for name in order or sorted(groups) if name in groups]
        return cls(cases, {name: groups[name] for name in names})


class Is:
    """Counts the answers that have one of some labels."""

    def __init__(self, *labels: str) -> None:
        self.labels = labels

    def __call__(self, ruling: Ruling) -> Counts:
        return (1, 1) if ruling.meaning in self.labels else (0, 1)


class Minus:
    """Counts the answers with one of some labels in the first slot, less those in the second."""

    def __init__(self, *labels: str) -> None:
        self.labels = labels

    def __call__(self, first: Ruling, second: Ruling) -> Counts:
        return int(first.meaning in self.labels) - int(second.meaning in self.labels), 1


class Then:
    """Counts the cases with one label in the first slot, and one of some others in the second."""

    def __init__(self, first: str, *second: str) -> None:
        self.first = first
        self.second = second

    def __call__(self, first: Ruling, second: Ruling) -> Counts:
        return int(first.meaning == self.first and second.meaning in self.second), 1


def share(hits: int, out_of: int) -> float:
    """Return a rate, or a difference of rates. A resample may have nothing to count: then 0."""
    return hits / out_of if out_of else 0.0


def gap(hits: int, out_of: int, other_hits: int, other_out_of: int) -> float:
    """Return one group's rate less another's."""
    return share(hits, out_of) - share(other_hits, other_out_of)


class Check(NamedTuple):
    """What a metric needs if its job is to show that the other metrics were gamed."""

    counted: str  # This says what the metric is a share of.
    limit: float  # A share above this gets the warning.
    warning: str


class Metric(NamedTuple):
    """A function of the rulings in some slots of one case.

    `count` takes those rulings, and may look only at their `label`, `meaning` and `counts`.
    """

    name: str
    slots: tuple[str, ...]
    count: Callable[..., Counts]  # type: ignore[assignment]
    better: str = ""  # This is "higher" or "lower", or "" where neither is better.
    groups: tuple[str, ...] = ()  # It is counted in these groups, or in all if none is named.
    outcome: str = ""  # This is "right", "decoy" or "unknown" for the three that a study shows.
    called: str = ""  # A caption uses this word for the answers that it counts.
    versus: str = ""  # This is a second group. `value` gets its totals after the first group's.
    value: Callable[..., float] = share  # This takes the totals of the cases' counts.
    pooled: bool = False  # Each of the slots counts as a case of its own.
    is_minor: bool = False  # An audit leaves it out.
    is_rare: bool = False  # A headline table shows it only if some run has a hit.
    check: Check | None = None

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels of the answers that count as hits, if one answer's label alone decides."""
        return self.count.labels if isinstance(self.count, Is) and not self.versus else ()

    @property
    def is_signed(self) -> bool:
        return isinstance(self.count, Minus)

    @property
    def is_difference(self) -> bool:
        """Whether it compares two conditions or two groups, and so can be negative."""
        return self.is_signed or bool(self.versus)

    @property
    def scale(self) -> int:
        """What its value is multiplied by for people to read: shares are shown in percent."""
        return 100 if self.value in (share, gap) else 1


class Tally(NamedTuple):
    """A metric's counts in one group of a run. Each case is known by the item in its first slot."""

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
        """Its columns `count` and `n` in a file. Only a share has a count."""
        if self.metric.value is not share:
            return None, len(self.counts)
        hits, chances = self.totals
        return hits, chances

    @property
    def is_yes_or_no(self) -> bool:
        """Whether each case is a single answer, which is either a hit or a miss."""
        return len(self.metric.slots) == 1 and set(self.counts.values()) <= {(0, 1), (1, 1)}

    def among(self, other: "Tally") -> "Tally":
        """Return the tally of only those cases that another tally has too."""
        shared = {item.name for item in other.counts}
        kept = {item: counts for item, counts in self.counts.items() if item.name in shared}
        return self._replace(counts=kept)


class _Combinations(NamedTuple):
    """The rulings in some slots of many cases. Few combinations of labels are distinct."""

    items: list[Item]  # This has the item in the first slot of each case.
    numbers: list[int]  # This has the number of each case's combination.
    distinct: list[Sequence[Ruling]]  # This has the rulings of one case for each number.


def count(
    metrics: Sequence[Metric], groups: Mapping[str, Sequence[Case]], rulings: Mapping[Item, Ruling]
) -> list[Tally]:
    """Return each metric's tally in each group whose cases have its slots.

    An answer that several cases share, as a target's pairs share O, counts once.
    """

    @cache
    def in_slots(group: str, slots: tuple[str, ...]) -> _Combinations:
        return _combinations(groups.get(group, ()), slots, rulings)

    def counted(metric: Metric, group: str) -> dict[Item, Counts]:
        counts: dict[Item, Counts] = {}
        for slots in zip(metric.slots) if metric.pooled else [metric.slots]:
            items, numbers, distinct = in_slots(group, slots)
            by_number = [metric.count(*combination) for combination in distinct]
            counts.update(zip(items, map(by_number.__getitem__, numbers), strict=True))
        return counts

    tallies = []
    for group in groups:
        for metric in metrics:
            if metric.groups and group not in metric.groups:
                continue
            counts = counted(metric, group)
            if metric.versus:
                counts = _side_by_side(counts, counted(metric, metric.versus))
            if any(counts.values()):
                tallies.append(Tally(metric, group, counts))
    return tallies


def _combinations(
    cases: Sequence[Case], slots: tuple[str, ...], rulings: Mapping[Item, Ruling]
) -> _Combinations:
    """Number the distinct combinations of labels in the cases that have all of some slots."""
    for slot in slots:
        cases = [case for case in cases if slot in case]
    columns = [[rulings[case[slot]] for case in cases] for slot in slots]
    keys = list(zip(*map(_countable, columns), strict=True))
    examples = dict(zip(keys, zip(*columns, strict=True), strict=True))
    number_of = {key: number for number, key in enumerate(examples)}
    items = [case[slots[0]] for case in cases]
    return _Combinations(items, list(map(number_of.__getitem__, keys)), list(examples.values()))


def _countable(rulings: Iterable[Ruling]) -> list[object]:
    """Return all that a metric can see of each ruling: its label, and any counts of its own."""
    return [
        (ruling.label, *ruling.counts.items()) if ruling.counts else ruling.label
        for ruling in rulings
    ]


def _side_by_side(first: dict[Item, Counts], second: dict[Item, Counts]) -> dict[Item, Counts]:
    """Return the counts of two groups in four columns, or nothing if either group is empty."""
    if not (first and second):
        return {}
    left: dict[Item, Counts] = {item: (*counts, 0, 0) for item, counts in first.items()}
    return left | {item: (0, 0, *counts) for item, counts in second.items()}


def totals(counts: Collection[Sequence[int]]) -> list[int]:
    """Return the sum of each column of some cases' counts."""
    columns = range(len(next(iter(counts), ())))
    return [sum(map(itemgetter(column), counts)) for column in columns]


def estimate(counts: Collection[Sequence[int]], metric: Metric) -> float | None:
    """Return a metric as people read it, or None for a share of nothing."""
    if metric.value is not share:
        return metric.scale * metric.value(*totals(counts))
    hits, out_of = totals(counts)
    return 100 * hits / out_of if out_of else None


def tidy(value: float) -> float:
    """Return a value to 12 places, which hides how platforms differ in their last bit."""
    return round(value, 12) + 0.0
