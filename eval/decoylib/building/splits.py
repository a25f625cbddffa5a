"""A seeded, stratified draw of whole clusters, and a rest that shares nothing with it."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ..base.records import grouped

_EXCHANGES = 10  # that are tried, for each cluster drawn
_PARTITIONS = 60  # of the donors, that are tried
Donor = tuple[str, str]  # its kind, and its picture or recording
NO_DONOR = ("", "")


class Cluster(NamedTuple):
    stratum: str  # the target's category, or the source's sound
    parts: dict[Donor, set[str]]  # the folded ids of its questions, by the donor that they have
    material: set[object]  # what a model could learn by heart: a photograph, a video, a fact

    @property
    def donors(self) -> list[Donor]:
        return [donor for donor in self.parts if donor != NO_DONOR]

    def having(self, donors: Collection[Donor]) -> "Cluster | None":
        """Return it without the parts of other donors, or None if no donor of its own is left."""
        own = self._replace(
            parts={d: ids for d, ids in self.parts.items() if d in (NO_DONOR, *donors)}
        )
        return own if own.donors or not self.donors else None


def draw(clusters: Sequence[Cluster], size: int, seed: int) -> list[Cluster]:
    """Return `size` clusters, taken at even steps through the strata from a random start.

    Every cluster is then as likely as any other, and each stratum has its share to within one.
    Exchanges within a stratum then bring each donor near its share.
    """
    rng = random.Random(seed)
    places = {stratum: rng.random() for stratum in sorted({own.stratum for own in clusters})}
    ordered = sorted(clusters, key=lambda own: (places[own.stratum], rng.random()))
    start = rng.random()
    taken = {int((start + step) * len(ordered) / size) for step in range(size)}
    drawn, spare = [ordered[at] for at in sorted(taken)], defaultdict(list)
    for at, own in enumerate(ordered):
        if at not in taken:
            spare[own.stratum].append(own)

    excess = Counter(donor for own in drawn for donor in own.donors)
    for donor, uses in Counter(donor for own in clusters for donor in own.donors).items():
        # Rounded by chance, or a rare donor would never be drawn.
        excess[donor] -= int(uses * size / len(clusters) + rng.random())
    for at in rng.choices(range(size), k=_EXCHANGES * size):
        if others := spare[drawn[at].stratum]:
            other = rng.randrange(len(others))
            moved = Counter(others[other].donors)
            moved.subtract(drawn[at].donors)
            if sum((excess[donor] + n) ** 2 - excess[donor] ** 2 for donor, n in moved.items()) < 0:
                drawn[at], others[other] = others[other], drawn[at]
                excess.update(moved)
    return drawn


def split(
    clusters: Sequence[Cluster], size: int, seed: int
) -> tuple[list[Cluster], list[Cluster]] | None:
    """Return a draw and the other clusters, with no donor in both; None if there is no way.

    The donors are parted first, with each kind on both sides where it can be. Of some tries, the
    one that keeps most questions counts.
    """
    rng, donors = random.Random(seed), sorted({d for own in clusters for d in own.donors})
    for count in range(math.ceil(len(donors) * size / len(clusters)), len(donors)):
        tries = (
            _split_by(clusters, _first(donors, count, rng), size, rng) for _ in range(_PARTITIONS)
        )
        if found := [(own, rest) for own, rest in tries if len(own) == size and rest]:
            return max(found, key=lambda both: sum(len(own.parts) for half in both for own in half))
    return None


def _first(donors: list[Donor], count: int, rng: random.Random) -> set[Donor]:
    kinds = grouped(rng.sample(donors, len(donors)), lambda donor: donor[0]).values()
    ranks = {donor: at / len(own) for own in kinds for at, donor in enumerate(own)}
    return set(sorted(ranks, key=ranks.__getitem__)[:count])


def _split_by(
    clusters: Sequence[Cluster], ours: set[Donor], size: int, rng: random.Random
) -> tuple[list[Cluster], list[Cluster]]:
    """Draw from each stratum by its size, first those that lose nothing to the other side."""
    theirs, ranks = {donor for own in clusters for donor in own.donors} - ours, dict[int, float]()
    for members in grouped(range(len(clusters)), lambda at: clusters[at].stratum).values():
        able = [at for at in rng.sample(members, len(members)) if clusters[at].having(ours)]
        able.sort(key=lambda at: not theirs.isdisjoint(clusters[at].donors))
        ranks |= {at: (rank + rng.random()) / len(members) for rank, at in enumerate(able)}
    taken = set(sorted(ranks, key=ranks.__getitem__)[:size])
    sides = [
        (at in taken, own.having(ours if at in taken else theirs))
        for at, own in enumerate(clusters)
    ]
    drawn, rest = (
        [own for side, own in sides if own and side is wanted] for wanted in (True, False)
    )
    return drawn, rest


def apart(
    clusters: Sequence[Cluster], drawn: Sequence[Cluster], *, by_donors: bool
) -> list[Cluster]:
    """Return the clusters that share no material with the drawn ones."""

    def held(own: Cluster) -> set[object]:
        pictures = (picture for _, picture in own.donors if by_donors)
        return {*own.material, *pictures, *(name for ids in own.parts.values() for name in ids)}

    taken = set().union(*map(held, drawn))
    return [own for own in clusters if taken.isdisjoint(held(own))]
