"""Percentile bootstrap over clusters, drawing the very indices that NumPy's generator would.

The published intervals came from `numpy.random.default_rng(seed).integers(0, n, (draws, n))`,
with a fresh generator for each. That is SeedSequence, then PCG64, then Lemire's bounded integers.
"""

import math
import struct
import sys
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice, repeat
from operator import add, mul, sub
from typing import NamedTuple

from ..base.console import tracked

DRAWS = 2000
SEED = 20260930
BITS_32, BITS_64, BITS_128 = 2**32 - 1, 2**64 - 1, 2**128 - 1
PCG_MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645
Interval = tuple[float, float]
Cell = tuple[str, str]  # A cluster, and a donor or "".
_Column = tuple[int, ...]  # One count of a statistic, in each cluster.


class Statistic(NamedTuple):
    """A value computed from totals of counts, such as a rate from its hits and its cases."""

    clusters: Sequence[Sequence[int]]  # These are the counts of each cluster.
    value: Callable[..., float]  # This takes their totals.

    @property
    def estimate(self) -> float:
        return self.value(*map(sum, zip(*self.clusters, strict=True)))


def clustered(
    counts: Iterable[tuple[str, Sequence[int]]], value: Callable[..., float]
) -> Statistic:
    """Return a statistic from each case's cluster and counts, with the clusters sorted by name."""
    sums: dict[str, Sequence[int]] = {}
    for cluster, of_case in counts:
        earlier = sums.get(cluster)
        sums[cluster] = tuple(map(add, earlier, of_case)) if earlier else of_case
    return Statistic([sums[cluster] for cluster in sorted(sums)], value)


def seed_sequence(seed: int) -> list[int]:
    """Return the four 64-bit words that NumPy's SeedSequence makes of a seed."""

    def hasher(constant: int, multiplier: int) -> Callable[[int], int]:
        def scramble(value: int) -> int:
            nonlocal constant
            value ^= constant
            constant = constant * multiplier & BITS_32
            value = value * constant & BITS_32
            return value ^ value >> 16

        return scramble

    entropy = [seed >> shift & BITS_32 for shift in range(0, max(seed.bit_length(), 128), 32)]
    scramble = hasher(0x43B0D7E5, 0x931E8875)
    pool = [scramble(word) for word in entropy[:4]]
    for source, word in enumerate(entropy):
        for target in (at for at in range(4) if at != source):
            mixed = (
                0xCA01F9DD * pool[target]
                - 0x4973F715 * scramble(pool[source] if source < 4 else word)
                & BITS_32
            )
            pool[target] = mixed ^ mixed >> 16
    scramble = hasher(0x8B51F9DD, 0x58F38DED)
    return [scramble(pool[at % 4]) | scramble(pool[at % 4 + 1]) << 32 for at in range(0, 8, 2)]


def random_blocks(seed: int) -> Iterator[Sequence[int]]:
    """Yield PCG64's output for ever, in blocks of 32-bit values."""
    state_high, state_low, increment_high, increment_low = seed_sequence(seed)
    increment = (increment_high << 65 | increment_low << 1 | 1) & BITS_128
    state = (increment + (state_high << 64 | state_low)) * PCG_MULTIPLIER + increment
    while True:
        block, state = _next_block(state, increment)
        yield block


@lru_cache(maxsize=1024)  # Every interval starts from the same seed, and so uses the same blocks.
def _next_block(state: int, increment: int) -> tuple[Sequence[int], int]:
    """Return PCG64's next 2,048 outputs, each as its low and its high half, and the new state."""
    outputs = []
    for _ in range(2048):
        state = state * PCG_MULTIPLIER + increment & BITS_128
        folded = (state >> 64 ^ state) & BITS_64
        rotated = (folded << 64 | folded) >> (state >> 122)
        outputs.append(rotated & BITS_64)
    halves = struct.unpack("<4096I", struct.pack("<2048Q", *outputs))
    return array("I", halves), state


def bounded(block: Sequence[int], n: int) -> list[int]:
    """Return a block as indices below n, by Lemire's multiply-and-reject.

    >>> bounded(next(random_blocks(SEED)), 500)[:5]
    [291, 208, 233, 183, 378]
    """
    threshold = 2**32 % n
    return [product >> 32 for value in block if (product := value * n) & BITS_32 >= threshold]


def _indices(n: int, seed: int) -> Iterator[int]:
    """Yield random indices below n for ever, as NumPy's `integers(0, n)` does."""
    return chain.from_iterable(bounded(block, n) for block in random_blocks(seed))


def intervals(
    statistics: Sequence[Statistic], draws: int = DRAWS, seed: int = SEED
) -> list[Interval]:
    """Return the 95% interval of each statistic. None may be without clusters."""
    return list(map(interval, replicates(statistics, draws, seed)))


def interval(values: Iterable[float]) -> Interval:
    """Return the range that holds the middle 95% of some values."""
    ordered = sorted(values)
    return quantile(ordered, 0.025), quantile(ordered, 0.975)


def replicates(statistics: Sequence[Statistic], draws: int, seed: int) -> Iterator[list[float]]:
    """Yield each statistic's value in every resample of its clusters.

    Statistics with as many clusters draw the same indices. So their counts are packed side by
    side, in one long integer for each cluster, and one sum totals them all.
    """
    columns_of_each = [list(zip(*clusters, strict=True)) for clusters, _ in statistics]
    by_size: dict[int, dict[_Column, None]] = {}
    for column in chain.from_iterable(columns_of_each):
        by_size.setdefault(len(column), {})[column] = None
    totals = {}
    for n, distinct in tracked("resampled", list(by_size.items())):
        packed = _Packed(list(distinct), n)
        drawn = map(packed.integers.__getitem__, _indices(n, seed))
        totals[n] = packed.unpack([sum(islice(drawn, n)) for _ in range(draws)], [n] * draws)
    for (clusters, value), columns in zip(statistics, columns_of_each, strict=True):
        yield list(map(value, *map(totals[len(clusters)], columns)))


def crossed_replicates(
    statistics: Sequence[tuple[Statistic, tuple[Cell, ...]]], draws: int, seed: int
) -> Iterator[list[float]]:
    """Yield each statistic's value when clusters and donors are both drawn, independently.

    Its counts are by cell, and a cell weighs the product of how often its two were drawn.
    """
    by_cells: dict[tuple[Cell, ...], dict[_Column, None]] = {}
    for (counts, _), cells in statistics:
        by_cells.setdefault(cells, {}).update(dict.fromkeys(zip(*counts, strict=True)))
    totals = {}
    for cells, columns in by_cells.items():
        clusters, donors = zip(*cells, strict=True)
        packed = _Packed(list(columns), len(set(clusters)) * len(set(donors)))
        sums, sizes = [], []
        both = zip(_times_drawn(clusters, seed), _times_drawn(donors, seed + 1), strict=True)
        for of_cluster, of_donor in islice(both, draws):
            weights = list(map(mul, of_cluster, of_donor))
            sums.append(sum(map(mul, packed.integers, weights)))
            sizes.append(sum(weights))
        totals[cells] = packed.unpack(sums, sizes)
    for (counts, value), cells in statistics:
        yield list(map(value, *map(totals[cells], zip(*counts, strict=True))))


def _times_drawn(names: Sequence[str], seed: int) -> Iterator[Iterator[int]]:
    """Yield, for each resample of the distinct names, how often each of `names` was drawn.

    An empty name stands for a case with no donor. It is never drawn, and always counts once.
    """
    distinct = sorted(set(names) - {""})
    indices = _indices(len(distinct), seed)
    while True:
        times = Counter(["", *map(distinct.__getitem__, islice(indices, len(distinct)))])
        yield map(times.get, names, repeat(0))


class _Packed:
    """Columns of counts, each in a field wide enough for the total of any resample."""

    def __init__(self, columns: list[_Column], most_drawn: int) -> None:
        self.place = {column: at for at, column in enumerate(columns)}
        largest = max(most_drawn * (max(column) - min(column)) for column in columns)
        self.kind = next(kind for kind in "HIQ" if largest < 256 ** array(kind).itemsize)
        # A field cannot hold a negative count, so each column is shifted to start at 0.
        raised = (map(sub, column, repeat(min(column))) for column in columns)
        rows = zip(*raised, strict=True)
        self.integers = [int.from_bytes(array(self.kind, row), sys.byteorder) for row in rows]

    def unpack(self, sums: list[int], sizes: list[int]) -> Callable[[_Column], list[int]]:
        """Return the function that gives a column's totals, from the sums of the integers."""
        fields = array(self.kind)
        width = len(self.place)
        for total in sums:
            fields.frombytes(total.to_bytes(width * fields.itemsize, sys.byteorder))

        def totals(column: _Column) -> list[int]:
            least = min(column)
            raised = fields[self.place[column] :: width]
            return [least * size + total for size, total in zip(sizes, raised, strict=True)]

        return totals


def quantile(ordered: Sequence[float], share: float) -> float:
    """Return a quantile as numpy.quantile does, interpolating from the nearer end."""
    position = (len(ordered) - 1) * share
    below = math.floor(position)
    low = ordered[below]
    high = ordered[min(below + 1, len(ordered) - 1)]
    part = position - below
    return low + (high - low) * part if part < 0.5 else high - (high - low) * (1 - part)


def mcnemar(gains: int, losses: int) -> float:
    """Return the exact two-sided p of McNemar's test on the two counts of discordant pairs.

    >>> mcnemar(1, 9), mcnemar(0, 0)
    (0.021484375, 1.0)
    """
    n = gains + losses
    tail = 0
    ways = 1  # This is the number of ways to choose k of the n pairs.
    for k in range(min(gains, losses) + 1):
        tail += ways
        ways = ways * (n - k) // (k + 1)
    return min(1.0, 2 * tail / (1 << n))
