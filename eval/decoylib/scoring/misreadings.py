"""What would make a score false: a rule that misreads a run, or answers that no rule can read."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from ..rules import readable, refusals
from .items import Item
from .metrics import Answer, Part, Tally

BY_MEANING = "semantic"  # The published rules are held against this one.
CUT_OFF = "cut off by the token cap"
FOREIGN = "not in English"
REFUSED = "refused: the model says that it got no clip or picture, or cannot take one"
# Two rules disagree on a run if a rate differs by over so many points, in at least so many answers.
_TOO_FAR_APART = ((5, 10), (10, 2))
Tallies = Mapping[tuple[Part, str], Tally]


class Gap(NamedTuple):
    """A rate on which a rule departs from what the answers mean."""

    rate: str
    shown: float
    meant: float
    items: list[Item]  # The two rules differ on these.

    @property
    def points(self) -> float:
        return round(abs(self.shown - self.meant), 9)

    def said(self, rule: str) -> str:
        meant = f"{self.meant:.1f} under {BY_MEANING}"
        return f"{self.rate} is {self.shown:.1f} under {rule}, and {meant}."


def widest_gap(shown: Tallies, meant: Tallies) -> Gap | None:
    """Return the rate on which two rules differ most, if they differ by too much."""
    gaps = []
    for (part, name), tally in shown.items():
        other = meant[part, name]
        items = [item for item, counts in tally.counts.items() if counts != other.counts[item]]
        gap = Gap("/".join([*part, name]), tally.value or 0, other.value or 0, items)
        if any(gap.points > points and len(items) >= count for points, count in _TOO_FAR_APART):
            gaps.append(gap)
    return max(gaps, key=lambda gap: gap.points, default=None)


def obstacle(answer: Answer, *, may_be_a_name: bool = False) -> str:
    """Return what keeps our rules from reading all that an answer would say, or "".

    If the answer `may_be_a_name`, a word or two that we do not know pass as English.
    """
    item, reading, _ = answer
    if reading.is_unfinished:
        return CUT_OFF
    if _is_plain_english(reading.final, may_be_a_name):
        return ""
    known = (item.prompt, *(name for names in item.references.values() for name in names))
    return "" if readable.is_english(reading.final, known, may_be_a_name=may_be_a_name) else FOREIGN


@lru_cache(maxsize=4096)  # Few of a run's answers are distinct.
def _is_plain_english(text: str, may_be_a_name: bool) -> bool:
    """Return whether a text is English even without the words of its question and references."""
    return readable.is_english(text, may_be_a_name=may_be_a_name)


def refusal(answer: Answer) -> str:
    """Return REFUSED if an answer is a refusal, or else ""."""
    return REFUSED if _is_refusal(answer.reading.final) else ""


_is_refusal = lru_cache(maxsize=4096)(refusals.is_refusal)


def crowded(unread: Collection[Item], scored: Iterable[Item]) -> list[str]:
    """Return the groups with more unread answers than are harmless: over one, and over 1%."""
    if not unread:
        return []
    sizes = Counter(item.group for item in scored)
    counts = Counter(item.group for item in unread)
    return [group for group, count in counts.items() if count > max(1, sizes[group] / 100)]
