"""Our generator and intervals against NumPy's."""

import math
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from decoylib.scoring import bootstrap


@pytest.mark.parametrize("seed", [0, 1, 20260930, 20261009, 2**40 + 3, 2**150 + 7])
@pytest.mark.parametrize("n", [2, 43, 500, 3 * 2**30])  # the last rejects a quarter of the draws
def test_indices(seed, n):
    ours = [
        i for block in islice(bootstrap.random_blocks(seed), 2) for i in bootstrap.bounded(block, n)
    ]
    assert ours == np.random.default_rng(seed).integers(0, n, len(ours)).tolist()


@given(
    st.lists(
        st.lists(st.tuples(st.integers(0, 9), st.integers(1, 9)), min_size=1, max_size=6),
        min_size=1,
        max_size=4,
    ),
    st.integers(2, 60),
    st.integers(0, 99),
)
def test_intervals_to_the_last_digit(samples, draws, seed):
    statistics = [bootstrap.Statistic(clusters, lambda a, b: 100 * a / b) for clusters in samples]
    for clusters, bounds in zip(samples, bootstrap.intervals(statistics, draws, seed), strict=True):
        n = len(clusters)
        totals = np.array(clusters)[np.random.default_rng(seed).integers(0, n, (draws, n))].sum(1)
        assert (
            list(bounds) == np.quantile(100 * totals[:, 0] / totals[:, 1], [0.025, 0.975]).tolist()
        )


@given(st.integers(0, 700), st.integers(0, 700))
def test_mcnemar(a, b):
    tail = sum(math.comb(a + b, k) for k in range(min(a, b) + 1))
    assert bootstrap.mcnemar(a, b) == min(1, 2 * tail / 2 ** (a + b))


@pytest.mark.parametrize("size", [1, 2, 5, 2000])
def test_quantiles_to_the_last_digit(size):
    ordered, shares = np.sort(np.random.default_rng(size).random(size)), np.linspace(0, 1, 201)
    found = [bootstrap.quantile(ordered.tolist(), share) for share in shares.tolist()]
    assert found == np.quantile(ordered, shares).tolist()


@pytest.mark.parametrize("largest", [2**15 - 1, 2**15, 2**15 + 9, 2**31])
def test_a_large_column_does_not_spill_into_a_small_one(largest):
    counts = np.array([[largest, 0], [0, 1]])
    statistic = bootstrap.Statistic(counts.tolist(), lambda *totals: list(totals))
    totals = counts[np.random.default_rng(7).integers(0, 2, (20, 2))].sum(1)
    assert next(bootstrap.replicates([statistic], 20, 7)) == totals.tolist()


@pytest.mark.parametrize("largest", [3000, 2**16 // 40, 2**31])
def test_resampled_totals_do_not_overflow(largest):
    counts = np.random.default_rng(1).integers(-largest, largest, (40, 2))
    statistic = bootstrap.Statistic(counts.tolist(), lambda a, b: a - 2 * b)
    totals = counts[np.random.default_rng(7).integers(0, 40, (50, 40))].sum(1)
    assert next(bootstrap.replicates([statistic], 50, 7)) == list(totals[:, 0] - 2 * totals[:, 1])
