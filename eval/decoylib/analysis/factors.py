"""The fields of a suite as factors, and which of them a rate depends on beyond chance."""

import random
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from statistics import fmean, pstdev
from typing import NamedTuple

from ..base.records import as_text, grouped
from ..scoring import claims
from ..scoring.items import Item, Suite
from ..scoring.metrics import Tally

FieldLevels = dict[str, str]  # of a factor, by an item's id
_NO_FACTOR = re.compile(r"(^|[_.])(path|file|filename|image|url|sha\d*|hash|md5|prompt)$")
_FEW = 6  # numbers that stay levels of their own
_PERMUTATIONS = 40  # for each factor, and 1,000 at least, so that Holm's correction can reject


class Effect(NamedTuple):
    factor: str
    strength: float  # the share of variation that it explains, less what chance seldom exceeds
    p: float


def of_suite(suite: Suite) -> dict[str, FieldLevels]:
    """Return every field that holds one value. A number with many values is cut into thirds."""
    found: dict[str, dict[str, object]] = {}
    for item in suite.items.values():
        for key, value in suite.about(item).items():
            if not isinstance(value, list) and as_text(value):
                found.setdefault(key, {})[item.id] = value
    return {key: _levels(key, values) for key, values in found.items()}


def _levels(key: str, values: Mapping[str, object]) -> FieldLevels:
    numbers = {n: v for n, v in values.items() if isinstance(v, int | float) and v == v}
    ordered = sorted(numbers.values())
    if len(numbers) < len(values) or len(set(ordered)) <= _FEW or key.endswith("id"):
        return {name: as_text(value) for name, value in values.items()}
    cuts = [ordered[third * len(ordered) // 3 - 1] for third in (1, 2)]
    thirds = grouped(ordered, lambda number: bisect_left(cuts, number))
    names = {third: f"{own[0]:.4g} to {own[-1]:.4g}" for third, own in thirds.items()}
    return {name: names[bisect_left(cuts, number)] for name, number in numbers.items()}


def candidates(factors: Mapping[str, FieldLevels], items: Sequence[Item]) -> dict[str, list[str]]:
    """Return each case's level of the factors that could matter: no constant, id or repetition."""
    clusters, found, splits = len({item.cluster for item in items}), {}, set()
    for name in sorted(factors, key=lambda name: (name.endswith("id"), len(name), name)):
        levels = [factors[name].get(item.id, "none") for item in items]
        first = {level: at for at, level in reversed(list(enumerate(levels)))}
        split = tuple(map(first.get, levels))
        if (
            1 < len(first) <= max(2, clusters / 2)
            and not _NO_FACTOR.search(name)
            and split not in splits
        ):
            found[name] = levels
            splits.add(split)
    return found


def effects(
    tally: Tally, items: Sequence[Item], levels: Mapping[str, list[str]], seed: int
) -> list[Effect]:
    """Return each factor's effect with Holm's p, the strongest first.

    Whole clusters are permuted, or the cases within each for a factor that varies there.
    """
    hits = [float(tally.counts[item][0]) for item in items]
    rate, clusters = (
        fmean(hits),
        list(grouped(range(len(items)), lambda at: items[at].cluster).values()),
    )
    inner = {
        name: own
        for name, own in levels.items()
        if any(own[a] != own[b] for c in clusters for a, b in pairwise(c))
    }
    outer = {
        name: [own[c[0]] for c in clusters] for name, own in levels.items() if name not in inner
    }
    means = [fmean(hits[at] for at in cluster) for cluster in clusters]
    total, rng = rate * (1 - rate) or 1, random.Random(seed)
    times = max(1000, _PERMUTATIONS * len(levels)) - 1
    found = [
        *_tested(means, [list(range(len(means)))], outer, times, rng),
        *_tested(hits, [own for own in clusters if len(own) > 1], inner, times, rng),
    ]
    corrected = claims.holm([own.p for own in found])
    ranked = (
        Effect(own.factor, own.strength / total, p) for own, p in zip(found, corrected, strict=True)
    )
    return sorted(ranked, key=lambda own: (not claims.is_significant(own.p), -own.strength))


def _tested(
    values: list[float],
    blocks: list[list[int]],
    levels: Mapping[str, list[str]],
    times: int,
    rng: random.Random,
) -> Iterator[Effect]:
    """Yield each factor's variance between levels, against that when values move within blocks."""
    places = {
        name: list(grouped(range(len(values)), own.__getitem__).values())
        for name, own in levels.items()
    }
    found: dict[str, list[float]] = {name: [] for name in levels}
    block_of = {at: number for number, block in enumerate(blocks) for at in block}
    movable, moved = [at for block in blocks for at in block], values.copy()
    for _ in range(times + 1) if levels else ():
        for name, own in places.items():
            squares = (sum(map(moved.__getitem__, level)) ** 2 / len(level) for level in own)
            found[name].append(round(sum(squares) / len(values), 12))
        ranks = {at: block_of[at] + rng.random() for at in movable}
        for at, other in zip(movable, sorted(ranks, key=ranks.__getitem__), strict=True):
            moved[at] = values[other]
    for name, (seen, *chance) in found.items():
        p = (1 + sum(own >= seen for own in chance)) / (1 + times)
        yield Effect(name, seen - fmean(chance) - 2 * pstdev(chance), p)


def say_the_same(one: Sequence[str], other: Sequence[str]) -> bool:
    """Return whether either factor removes most errors in guessing the other: Goodman's lambda."""

    def predicts(known: Sequence[str], sought: Sequence[str]) -> bool:
        by_level = grouped(zip(known, sought, strict=True), lambda pair: pair[0]).values()
        right = sum(max(Counter(own).values()) for own in by_level)
        blind = max(Counter(sought).values())
        return right - blind >= 0.6 * (len(sought) - blind)

    return predicts(one, other) or predicts(other, one)


def sliced(tally: Tally, levels: FieldLevels) -> dict[str, Tally]:
    """Return a tally within each level. Cases that have none are left out."""
    cases = grouped(tally.counts.items(), lambda case: levels.get(case[0].id, ""))
    return {level: tally._replace(counts=dict(cases[level])) for level in sorted(cases) if level}
