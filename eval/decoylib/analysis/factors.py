"""The fields of a suite as factors, and which of them a rate depends on beyond chance.

Each factor is tested on each rate by permutation. All those tests are corrected together, by
Westfall and Young's permutation form of Holm's method, so that chance names a factor for one run
in forty however many rates and fields there are.
"""

import math
import random
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from ..base.records import as_text, grouped
from ..scoring.items import Item, Suite
from ..scoring.metrics import Tally

FieldLevels = dict[str, str]  # The level that each item has in one field, by the item's id.
NO_LEVEL = "none"  # A case that lacks a field has this level.
_NO_FACTOR = re.compile(r"(^|[_.])(path|file|filename|image|url|sha\d*|hash|md5|prompt)$")
_FEW = 6  # A field with no more numbers than this keeps each as a level of its own.
_PERMUTATIONS = 499
_LEVEL = 0.025  # This is stricter than usual, since nobody chose the factors before looking.
_Positions = list[list[int]]  # The positions of some values, in one list for each level or block.


class Effect(NamedTuple):
    """How much one rate depends on one factor."""

    factor: str
    levels: list[str]  # This has the level of each of the rate's cases.
    strength: float  # The share of variation that it explains, less what chance seldom exceeds.
    p: float

    @property
    def is_beyond_chance(self) -> bool:
        return self.p < _LEVEL


class _Trial(NamedTuple):
    """One permutation test, before the correction."""

    rate: int  # This is the rate's place among those that are tested.
    factor: str
    strength: float
    scores: list[float]  # The data's standard score comes first, and then each permutation's.


def of_suite(suite: Suite) -> dict[str, FieldLevels]:
    """Return every field of a suite that holds a single value."""
    fields: dict[str, dict[str, object]] = {}
    for name, item in {item.id: item for item in suite.items.values()}.items():
        for key, value in suite.about(item).items():
            if not isinstance(value, list) and as_text(value):
                fields.setdefault(key, {})[name] = value
    return {key: _levels(key, values) for key, values in fields.items()}


def _levels(key: str, values: Mapping[str, object]) -> FieldLevels:
    """Return a field's values as levels. Many numbers become thirds, and a word stays a word."""
    levels = {name: as_text(value) for name, value in values.items()}
    numbers = {name: value for name, value in values.items() if isinstance(value, int | float)}
    ordered = sorted(numbers.values())
    if len(set(ordered)) <= _FEW or key.endswith("id"):
        return levels
    cuts = [ordered[third * len(ordered) // 3 - 1] for third in (1, 2)]
    thirds = grouped(ordered, lambda number: bisect_left(cuts, number))
    ranges = {third: f"{members[0]:.4g} to {members[-1]:.4g}" for third, members in thirds.items()}
    return levels | {name: ranges[bisect_left(cuts, number)] for name, number in numbers.items()}


def sliced(tally: Tally, levels: FieldLevels) -> dict[str, Tally]:
    """Return a tally within each level of a field, or nothing if no case has that field."""
    if not any(item.id in levels for item in tally.counts):
        return {}
    cases = grouped(tally.counts.items(), lambda case: levels.get(case[0].id, NO_LEVEL))
    return {level: tally._replace(counts=dict(cases[level])) for level in sorted(cases)}


def _candidates(fields: Mapping[str, FieldLevels], items: Sequence[Item]) -> dict[str, list[str]]:
    """Return each case's level in the fields that could matter.

    A field cannot if it is constant, is nearly an id, or divides the cases just as another does.
    """
    most_levels = max(2, len({item.cluster for item in items}) / 2)
    candidates = {}
    divisions = set()
    for name in sorted(fields, key=lambda name: (name.endswith("id"), len(name), name)):
        levels = [fields[name].get(item.id, NO_LEVEL) for item in items]
        numbers = {level: number for number, level in enumerate(dict.fromkeys(levels))}
        division = tuple(map(numbers.get, levels))
        is_new = division not in divisions and not _NO_FACTOR.search(name)
        if is_new and 1 < len(numbers) <= most_levels:
            candidates[name] = levels
            divisions.add(division)
    return candidates


def effects(
    rates: Sequence[Tally], fields: Mapping[str, FieldLevels], seed: int
) -> list[list[Effect]]:
    """Return each factor's effect on each of some yes-or-no rates, the strongest first."""
    rng = random.Random(seed)
    candidates = []
    trials: list[_Trial] = []
    for number, tally in enumerate(rates):
        items = sorted(tally.counts, key=lambda item: item.name)
        candidates.append(_candidates(fields, items))
        hits = [float(tally.counts[item][0]) for item in items]
        clusters = _positions([item.cluster for item in items], range(len(items)))
        trials += _trials(number, hits, clusters, candidates[-1], rng)
    by_rate: list[dict[str, Effect]] = [{} for _ in rates]
    for trial, p in _corrected(trials):  # Of a factor's two tests, the stronger comes first.
        levels = candidates[trial.rate][trial.factor]
        by_rate[trial.rate].setdefault(
            trial.factor, Effect(trial.factor, levels, trial.strength, p)
        )
    return [sorted(of_rate.values(), key=_rank) for of_rate in by_rate]


def _rank(effect: Effect) -> tuple[bool, float]:
    return not effect.is_beyond_chance, -effect.strength


def _positions(levels: Sequence[str], kept: Collection[int]) -> _Positions:
    """Return some positions, in one list for each level that they have."""
    return list(grouped(kept, levels.__getitem__).values())


def _trials(
    rate: int,
    hits: list[float],
    clusters: _Positions,
    factors: Mapping[str, list[str]],
    rng: random.Random,
) -> Iterator[_Trial]:
    """Yield up to two tests of each factor on one rate.

    The clusters that have a single level are permuted whole. In those that hold several levels,
    the cases are permuted within the cluster.
    """
    between = {}
    within = {}
    for name, levels in factors.items():
        is_mixed = [len({levels[at] for at in cluster}) > 1 for cluster in clusters]
        pure = [number for number, mixed in enumerate(is_mixed) if not mixed]
        between[name] = _positions([levels[cluster[0]] for cluster in clusters], pure)
        mixed_clusters = (
            cluster for cluster, mixed in zip(clusters, is_mixed, strict=True) if mixed
        )
        within[name] = _positions(levels, [at for cluster in mixed_clusters for at in cluster])
    means = [sum(hits[at] for at in cluster) / len(cluster) for cluster in clusters]
    share = sum(hits) / len(hits)
    variance = share * (1 - share) or 1
    # A cluster whose cases all agree looks the same however they are permuted.
    varied = [cluster for cluster, mean in zip(clusters, means, strict=True) if 0 < mean < 1]
    for values, blocks, tested in (
        (means, [list(range(len(means)))], between),
        (hits, varied, within),
    ):
        testable = {name: levels for name, levels in tested.items() if len(levels) > 1}
        for name, spreads in _permuted(values, blocks, testable, rng).items():
            mean, deviation = _mean_and_deviation(spreads[1:])
            strength = (spreads[0] - mean - 2 * deviation) / variance
            yield _Trial(rate, name, strength, _standard_scores(spreads))


def _permuted(
    values: list[float], blocks: _Positions, factors: Mapping[str, _Positions], rng: random.Random
) -> dict[str, list[float]]:
    """Return each factor's spread in some values, and then in each permutation within blocks."""
    spreads: dict[str, list[float]] = {name: [] for name in factors}
    block_of = {at: number for number, block in enumerate(blocks) for at in block}
    moved = values.copy()
    for _ in range(_PERMUTATIONS + 1) if factors else ():
        for name, levels in factors.items():
            spreads[name].append(_spread(moved, levels))
        ranks = {at: block + rng.random() for at, block in block_of.items()}
        for at, other in zip(block_of, sorted(ranks, key=ranks.__getitem__), strict=True):
            moved[at] = values[other]
    return spreads


def _spread(values: Sequence[float], levels: _Positions) -> float:
    """Return the sum of squares between some levels, divided by the number of all the values."""
    sums = [math.fsum(map(values.__getitem__, level)) for level in levels]
    squares = math.fsum(total**2 / len(level) for total, level in zip(sums, levels, strict=True))
    between = squares - math.fsum(sums) ** 2 / sum(map(len, levels))
    return max(0.0, round(between / len(values), 12))


def _mean_and_deviation(values: Sequence[float]) -> tuple[float, float]:
    mean = math.fsum(values) / len(values)
    return mean, math.sqrt(math.fsum((value - mean) ** 2 for value in values) / len(values))


def _standard_scores(spreads: Sequence[float]) -> list[float]:
    """Return spreads on a scale that all tests share. A cube root makes them nearly normal."""
    roots = [spread ** (1 / 3) for spread in spreads]
    mean, deviation = _mean_and_deviation(roots)
    return [round((root - mean) / deviation, 9) if deviation > 1e-9 else 0.0 for root in roots]


def _corrected(trials: Sequence[_Trial]) -> list[tuple[_Trial, float]]:
    """Return the tests from the strongest down, each with its corrected p.

    That is how often chance gives a score as high in this test or in any weaker one.
    """
    ordered = sorted(trials, key=lambda trial: -trial.scores[0])
    highest = [-math.inf] * (_PERMUTATIONS + 1)
    p_values = []
    for trial in reversed(ordered):
        highest = list(map(max, highest, trial.scores))
        p_values.append(sum(score >= trial.scores[0] for score in highest) / len(highest))
    return list(zip(ordered, accumulate(reversed(p_values), max), strict=True))


def say_the_same(first: Sequence[str], second: Sequence[str]) -> bool:
    """Return whether knowing either factor saves most errors in guessing the other.

    Each factor is given as the level of every case. The measure is Goodman and Kruskal's lambda.
    """

    def predicts(known: Sequence[str], sought: Sequence[str]) -> bool:
        by_level = grouped(zip(known, sought, strict=True), lambda pair: pair[0]).values()
        right = sum(max(Counter(pairs).values()) for pairs in by_level)
        blind = max(Counter(sought).values())
        return right - blind >= 0.6 * (len(sought) - blind)

    return predicts(first, second) or predicts(second, first)
