"""A seeded, stratified draw of whole clusters, and a rest that shares nothing with it."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ..base.records import grouped

_EXCHANGES_PER_CLUSTER = 10  # A draw tries this many exchanges for each cluster in it.
_PARTITIONS = 60  # A split tries this many ways to part the donors, for each number of donors.

# A donor is its kind (a category or a sound), and a name for its picture or recording.
Donor = tuple[str, str]
NO_DONOR = ("", "")


class Cluster(NamedTuple):
    """Questions that are drawn together: those about one target, one group or one CLASH item."""

    stratum: str  # This is the target's cohort and category, or the source's sound.
    parts: dict[Donor, set[str]]  # The folded ids of the questions are grouped by their donor.
    material: set[object]  # A model could learn these by heart: a photograph, a video, a fact.

    @property
    def donors(self) -> list[Donor]:
        return [donor for donor in self.parts if donor != NO_DONOR]

    def having(self, donors: Collection[Donor]) -> "Cluster | None":
        """Return the cluster without the questions that use any donor but these.

        Return None if the cluster had donors and none of them is left.
        """
        parts = {
            donor: ids for donor, ids in self.parts.items() if donor == NO_DONOR or donor in donors
        }
        reduced = self._replace(parts=parts)
        return reduced if reduced.donors or not self.donors else None


# A split is the clusters that were drawn, and the rest.
_Split = tuple[list[Cluster], list[Cluster]]


def draw(clusters: Sequence[Cluster], size: int, seed: int) -> list[Cluster]:
    """Return `size` clusters, taken at even steps through the strata from a random start.

    Every cluster is then as likely as any other, and each stratum has its share to within one.
    Exchanges within a stratum then bring each donor near its share.
    """
    rng = random.Random(seed)
    ordered = _shuffled_by_stratum(clusters, rng)
    start = rng.random()
    taken = {int((start + step) * len(ordered) / size) for step in range(size)}
    drawn = [ordered[index] for index in sorted(taken)]
    spares = defaultdict(list)
    for index, cluster in enumerate(ordered):
        if index not in taken:
            spares[cluster.stratum].append(cluster)
    excess = _excess_uses(drawn, clusters, size, rng)
    _balance_donors(drawn, spares, excess, size, rng)
    return drawn


def _shuffled_by_stratum(clusters: Sequence[Cluster], rng: random.Random) -> list[Cluster]:
    """Return the clusters in a random order in which those of one stratum stand together."""
    strata = sorted({cluster.stratum for cluster in clusters})
    stratum_ranks = {stratum: rng.random() for stratum in strata}
    return sorted(clusters, key=lambda cluster: (stratum_ranks[cluster.stratum], rng.random()))


def _donor_uses(clusters: Sequence[Cluster]) -> Counter[Donor]:
    """Return how many of the clusters use each donor."""
    return Counter(donor for cluster in clusters for donor in cluster.donors)


def _excess_uses(
    drawn: list[Cluster], clusters: Sequence[Cluster], size: int, rng: random.Random
) -> Counter[Donor]:
    """Return how many more times each donor is used in a draw of `size` than its fair share."""
    excess = _donor_uses(drawn)
    for donor, uses in _donor_uses(clusters).items():
        # The share is rounded up or down by chance, or else a rare donor would never be drawn.
        excess[donor] -= int(uses * size / len(clusters) + rng.random())
    return excess


def _balance_donors(
    drawn: list[Cluster],
    spares: defaultdict[str, list[Cluster]],
    excess: Counter[Donor],
    size: int,
    rng: random.Random,
) -> None:
    """Exchange drawn clusters, in place, for spare ones of the same stratum to even out the donors.

    Exchanges are tried at random. One is made if it lowers the sum of the squares of `excess`,
    which holds how many more times each donor is used than its share.
    """
    for drawn_index in rng.choices(range(size), k=_EXCHANGES_PER_CLUSTER * size):
        leaving = drawn[drawn_index]
        stratum_spares = spares[leaving.stratum]
        if not stratum_spares:
            continue
        spare_index = rng.randrange(len(stratum_spares))
        entering = stratum_spares[spare_index]
        changes = Counter(entering.donors)
        changes.subtract(leaving.donors)
        squares_before = sum(excess[donor] ** 2 for donor in changes)
        squares_after = sum((excess[donor] + change) ** 2 for donor, change in changes.items())
        if squares_after < squares_before:
            drawn[drawn_index] = entering
            stratum_spares[spare_index] = leaving
            excess.update(changes)


def split(
    clusters: Sequence[Cluster], size: int, seed: int
) -> tuple[list[Cluster], list[Cluster]] | None:
    """Return `size` drawn clusters and the rest, with no donor in both, or None if none is found.

    The donors are parted first, and each cluster loses the questions of the other side's donors.
    The draw gets its share of the donors, or more if it cannot be filled otherwise. Of several
    random tries, the one that loses least is returned.
    """
    rng = random.Random(seed)
    donors = sorted(_donor_uses(clusters))
    fair_count = math.ceil(len(donors) * size / len(clusters))
    for donor_count in range(fair_count, len(donors)):
        successes = []
        for _ in range(_PARTITIONS):
            drawn_donors = _pick_donors(donors, donor_count, rng)
            drawn, rest = _split_by_donors(clusters, drawn_donors, size, rng)
            if len(drawn) == size and rest:
                successes.append((drawn, rest))
        if successes:
            return max(successes, key=_part_count)
    return None


def _part_count(halves: _Split) -> int:
    """Return how many parts the clusters on both sides of a split still have."""
    drawn, rest = halves
    return sum(len(cluster.parts) for cluster in drawn + rest)


def _pick_donors(donors: list[Donor], count: int, rng: random.Random) -> set[Donor]:
    """Return `count` random donors, taking about the same share from each kind of donor."""
    by_kind = grouped(rng.sample(donors, len(donors)), lambda donor: donor[0])
    ranks = {}
    for donors_of_kind in by_kind.values():
        for position, donor in enumerate(donors_of_kind):
            ranks[donor] = position / len(donors_of_kind)
    return set(sorted(ranks, key=ranks.__getitem__)[:count])


def _split_by_donors(
    clusters: Sequence[Cluster], drawn_donors: set[Donor], size: int, rng: random.Random
) -> _Split:
    """Return up to `size` clusters with only `drawn_donors`, and the rest with only the others.

    A cluster that has no donor left on its side is dropped.
    """
    rest_donors = {donor for cluster in clusters for donor in cluster.donors} - drawn_donors
    taken = set(_drawing_order(clusters, drawn_donors, rest_donors, rng)[:size])
    drawn: list[Cluster] = []
    rest: list[Cluster] = []
    for index, cluster in enumerate(clusters):
        side, donors = (drawn, drawn_donors) if index in taken else (rest, rest_donors)
        if reduced := cluster.having(donors):
            side.append(reduced)
    return drawn, rest


def _drawing_order(
    clusters: Sequence[Cluster],
    drawn_donors: set[Donor],
    rest_donors: set[Donor],
    rng: random.Random,
) -> list[int]:
    """Return the indices of the clusters that can be drawn with `drawn_donors`, best first.

    The strata are interleaved in proportion to their sizes. Within a stratum, the clusters that use
    none of `rest_donors` come first, because they lose no questions by being drawn.
    """
    ranks = {}
    strata = grouped(range(len(clusters)), lambda index: clusters[index].stratum)
    for members in strata.values():
        shuffled = rng.sample(members, len(members))
        drawable = [index for index in shuffled if clusters[index].having(drawn_donors)]
        drawable.sort(key=lambda index: not rest_donors.isdisjoint(clusters[index].donors))
        for position, index in enumerate(drawable):
            ranks[index] = (position + rng.random()) / len(members)
    return sorted(ranks, key=ranks.__getitem__)


def apart(
    clusters: Sequence[Cluster], drawn: Sequence[Cluster], *, by_donors: bool
) -> list[Cluster]:
    """Return the clusters that share no question and no material with the drawn ones.

    With `by_donors`, the picture or recording of a donor counts as material too.
    """
    drawn_contents = set().union(*(_contents(cluster, by_donors) for cluster in drawn))
    return [
        cluster for cluster in clusters if drawn_contents.isdisjoint(_contents(cluster, by_donors))
    ]


def _contents(cluster: Cluster, with_donors: bool) -> set[object]:
    """Return a cluster's material and question ids, and if asked, the names of its donors."""
    contents = cluster.material.union(*cluster.parts.values())
    if with_donors:
        contents.update(picture for _, picture in cluster.donors)
    return contents
