"""The size of our tests and the coverage of our intervals, in seeded simulations.

`python tests/tools/simulate.py` prints the figures of SCORING.md. The tests run a quick form.
"""

import sys
import tempfile
from contextlib import chdir
from itertools import product
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

import screens
from decoylib.scoring import bootstrap, claims
from decoylib.scoring.items import Item
from decoylib.scoring.metrics import Is, Metric, Tally, share

RATE = Metric("rate", (), Is())
RATES = (0.02, 0.1, 0.3, 0.5)
SHAPES = ((1, 0), (2, 0), (2, 0.5), (4, 0), (4, 0.5), (4, 1))  # cases a cluster, and correlation


def outcomes(rng, times, clusters, rate, shape):
    """Return yes-or-no cases, by simulation, cluster and case."""
    cases, alike = shape
    own, common = (rng.random((times, clusters, n)) < rate for n in (cases, 1))
    return np.where(rng.random((times, clusters, 1)) < alike, common, own)


def drawn(hits, draws):
    cases = hits.shape[2]
    statistics = [[(n, cases) for n in row] for row in hits.sum(2).tolist()]
    samples = [claims.Sample(bootstrap.Statistic(rows, share), RATE) for rows in statistics]
    return list(claims.resampled(samples, draws, bootstrap.SEED))


def summed(bounds, replicates, truth):
    """Return the coverage, and the mean width over the bootstrap's."""
    low, high = np.array(bounds).T
    plain = np.diff(np.quantile(replicates, [0.025, 0.975], axis=1), axis=0).mean()
    return np.mean((low <= truth) & (truth <= high)), (high - low).mean() / max(plain, 1e-9)


def of_rate(clusters, rate, shape, times, draws):
    samples = drawn(outcomes(np.random.default_rng(0), times, clusters, rate, shape), draws)
    return summed(list(map(claims.interval, samples)), [s.replicates for s in samples], rate)


def of_change(clusters, rates, shape, times, draws, kept=0.0):
    """Return coverage, width, the share of p < 0.05, and the mean `detectable`.

    A share of clusters, `kept`, get the same answers in both runs.
    """
    rng = np.random.default_rng(1)
    old, new = (outcomes(rng, times, clusters, rate, shape) for rate in rates)
    new = np.where(rng.random((times, clusters, 1)) < kept, old, new)
    pairs = list(zip(drawn(old, draws), drawn(new, draws), strict=True))
    changes = [claims.change(*pair) for pair in pairs]
    gaps = [np.subtract(b.replicates, a.replicates) for a, b in pairs]
    return (
        *summed([change[:2] for change in changes], gaps, (1 - kept) * (rates[1] - rates[0])),
        np.mean([change.p < 0.05 for change in changes]),
        np.mean([change.detectable or 0 for change in changes]),
    )


def size(clusters, rate, shape, times):
    rng = np.random.default_rng(2)
    old, new = (outcomes(rng, times, clusters, rate, shape).sum(2) for _ in "ab")
    return np.mean([claims.sign_flips(gaps) < 0.05 for gaps in (new - old).tolist()])


def with_donors(layout, spread, times, draws):
    """Return the coverage of a rate and of a change, and the share of p < 0.05, with no change.

    `layout` lists each case's cluster, kind of donor and donor. Rates differ by `spread`, half of
    its variance by kind, and each run has its own. Their mean is 40%.
    """
    rng = np.random.default_rng(3)
    _, kinds, donors = (np.unique(own, return_inverse=True)[1] for own in zip(*layout, strict=True))
    items = [Item(str(n), {}, cluster=c, donor=kind) for n, (c, kind, _) in enumerate(layout)]

    def rates(size):
        shifts = (
            rng.normal(0, spread / 2**0.5, (size, own.max() + 1))[:, own] for own in (kinds, donors)
        )
        return np.clip(0.4 + sum(shifts), 0, 1)

    truth = rates(4000).mean()
    hits = (rng.random((2 * times, len(items))) < rates(2 * times)).astype(int).tolist()
    tallies = (
        Tally(RATE, "", {i: (h, 1) for i, h in zip(items, row, strict=True)}) for row in hits
    )
    samples = [claims.sample(tally, donors=True) for tally in tallies]
    found = list(claims.resampled(samples, draws, bootstrap.SEED))
    changes = list(map(claims.change, found[:times], found[times:]))
    assert all((own.p < 0.05) == (own.low > 0 or own.high < 0) for own in changes)
    return (
        np.mean([low <= truth <= high for low, high in map(claims.interval, found)]),
        np.mean([own.low <= 0 <= own.high for own in changes]),
        np.mean([own.p < 0.05 for own in changes]),
    )


def mix_layout(groups=510, kinds=5):
    """The paper's: five families of four recordings."""
    return [(f"g{n}", f"k{n % kinds}", f"d{n % (4 * kinds)}") for n in range(groups)]


def otc_layout(targets=500):
    """That of new_500: two donors for each target, of 16 in 8 categories."""
    donors = ((n, d % 16) for n in range(targets) for d in (n, n + 1 + n // 16 % 7))
    return [(f"t{n}", f"k{d % 8}", f"d{d}") for n, d in donors]


def of_screens(task):
    """Return how many screens name a factor or blame the picture, by chance and when planted."""

    def made(times, **planted):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            return list(screens.screens(task, times, **planted))

    by_chance = made(200)
    return (
        sum(map(screens.names_a_factor, by_chance)),
        sum(map(screens.blames_the_picture, by_chance)),
        sum(screens.names_a_factor(screen, "planted") for screen in made(30, factor=0.2)),
        sum(map(screens.blames_the_picture, made(30, picture=0.2))),
    )


if __name__ == "__main__":
    print("screens that name a factor, and blame the picture: of 200 by chance, and of 30 planted")
    for task in ("otc", "events", "clash", "probes"):
        print(task, *of_screens(task), flush=True)
    print("with donors drawn: spread, coverage of rates and of changes, and size")
    for layout, spread in product((mix_layout, otc_layout), (0, 0.2, 0.26)):
        print(layout.__name__, spread, np.round(with_donors(layout(), spread, 1000, 500), 3))
    print("clusters, cases, greatest size, least coverage and greatest width of rates and changes")
    for clusters, shapes in product((2, 10, 24, 64, 500), (SHAPES[:1], SHAPES[1:])):
        settings = list(product(RATES, shapes))
        rates = np.array([of_rate(clusters, *own, 500, 500) for own in settings])
        changes = np.array(
            [
                of_change(clusters, (rate, other), shape, 500, 500)
                for rate, shape in settings
                for other in (rate, rate / 2)
            ]
        )
        figures = [max(size(clusters, *own, 5000) for own in settings)]
        figures += [f(own[:, at]) for own in (rates, changes) for at, f in enumerate((min, max))]
        print(clusters, "several" if shapes[1:] else "one", np.round(figures, 3), flush=True)
