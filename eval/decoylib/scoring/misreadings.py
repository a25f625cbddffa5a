"""What would make a score false: a rule that misreads a run, or answers that no rule can read."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from .items import Item
from .metrics import Part, Tally

BY_MEANING = "semantic"  # the rule that the published ones are held against
CUT_OFF, FOREIGN = "cut off by the token cap", "not in English"
_POINTS, _ANSWERS = 5, 10  # by which two rules must differ
Tallies = Mapping[tuple[Part, str], Tally]


class Gap(NamedTuple):
    """A rate on which a rule departs from what the answers mean."""

    rate: str
    shown: float
    meant: float
    items: list[Item]  # on which the two differ

    def said(self, rule: str) -> str:
        meant = f"{self.meant:.1f} under {BY_MEANING}"
        return f"{self.rate} is {self.shown:.1f} under {rule}, and {meant}."


def widest_gap(shown: Tallies, meant: Tallies, decisive: Collection[str]) -> Gap | None:
    """Return the decisive rate on which two rules differ most, if they differ by too much."""
    gaps = []
    for (part, name), tally in shown.items():
        if name in decisive:
            other = meant[part, name]
            items = [item for item, own in tally.counts.items() if own != other.counts[item]]
            gap = Gap("/".join([*part, name]), tally.value or 0, other.value or 0, items)
            if round(abs(gap.shown - gap.meant), 9) > _POINTS and len(items) >= _ANSWERS:
                gaps.append(gap)
    return max(gaps, key=lambda gap: abs(gap.shown - gap.meant), default=None)


def crowded(unread: Iterable[Item], scored: Iterable[Item]) -> list[str]:
    """Return the groups with more unread answers than are harmless: over one, and over 1%."""
    sizes, found = (Counter(item.group for item in items) for items in (scored, unread))
    return [group for group, count in found.items() if count > max(1, sizes[group] / 100)]
