"""An audit's numbers: agreement with readers, and rates corrected for the error that they found."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from statistics import NormalDist, fmean
from typing import NamedTuple

from ..base.records import Row
from ..scoring.items import Item
from ..scoring.metrics import Answer
from ..scoring.task import Score

_Z = NormalDist().inv_cdf(0.975)


class Audited(NamedTuple):
    """An answer as an audit sees it."""

    answer: Answer
    label: str  # ours
    allowed: Sequence[str]
    rates: Mapping[str, Sequence[str]]  # those that it counts toward, and the labels that are hits


def cases(score: Score) -> Iterator[Audited]:
    rates: dict[Item, dict[str, Sequence[str]]] = {item: {} for item in score.answers}
    for (part, name), tally in score.tallies.items():
        if tally.metric.labels and tally.is_yes_or_no and not tally.metric.is_minor:
            for item in tally.counts:
                rates[item]["/".join([*part, name])] = tally.metric.labels
    for item, answer in score.answers.items():
        yield Audited(answer, answer.ruling.meaning, score.task.labels(item), rates[item])


def agreement(pairs: Sequence[tuple[str, str]]) -> Row:
    """Return the agreement of two labellings in percent, and Cohen's kappa, if it is defined.

    >>> agreement([("a", "a"), ("a", "b"), ("b", "b"), ("b", "b")])
    {'n': 4, 'agreement': 75.0, 'kappa': 0.5}
    """
    n, same = len(pairs), sum(a == b for a, b in pairs)
    first, second = (Counter(side) for side in zip(*pairs, strict=True))
    chance = sum(count * second[label] for label, count in first.items())
    kappa = (n * same - chance) / (n * n - chance) if chance < n * n else None
    return {"n": n, "agreement": 100 * same / n, "kappa": kappa}


def shift_interval(missed: float, wrong: float, n: int, total: int) -> tuple[float, float]:
    """Return Tango's 95% score interval for what a rate is off by, as a share.

    Of `n` answers drawn from `total`, readers found `missed` hits that we had not, and took `wrong`
    ones away. It has a width even when both are 0, unless every answer was read.

    >>> [round(end, 3) for end in shift_interval(0, 0, 100, 10**9)]
    [-0.037, 0.037]
    """
    limit = _Z**2 * n * (total - n) / max(1, total - 1)

    def is_inside(shift: float) -> bool:
        b = -missed - wrong + (2 * n - missed + wrong) * shift
        wrong_share = (math.sqrt(max(0, b * b + 8 * n * wrong * shift * (1 - shift))) - b) / (4 * n)
        return (missed - wrong - n * shift) ** 2 <= limit * (2 * wrong_share + shift * (1 - shift))

    def end(outside: float) -> float:
        inside = (missed - wrong) / n
        for _ in range(40):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if is_inside(middle) else (inside, middle)
        return inside

    return end(-1), end(1)


def corrected(cases: Sequence[Audited], read: Mapping[int, Sequence[str]]) -> list[Row]:
    """Return each rate, plus the mean error in its sample. `read` has the labels by case."""
    hits: dict[str, list[bool]] = {}
    errors: dict[str, list[float]] = {}
    for at, case in enumerate(cases):
        for name, labels in case.rates.items():
            hits.setdefault(name, []).append(hit := case.label in labels)
            if at in read:
                errors.setdefault(name, []).append(fmean(own in labels for own in read[at]) - hit)
    rows = []
    for name, own in hits.items():
        rate, sample = fmean(own), errors.get(name, [])
        row: Row = {"metric": name, "n": len(own), "audited": len(sample), "automatic": 100 * rate}
        values: list[float | None] = [None] * 3
        if sample:
            missed, wrong = (sum(max(0, sign * error) for error in sample) for sign in (1, -1))
            shifts = (fmean(sample), *shift_interval(missed, wrong, len(sample), len(own)))
            values = [100 * min(1, max(0, rate + shift)) for shift in shifts]
        rows.append(row | dict(zip(("corrected", "ci_low", "ci_high"), values, strict=True)))
    return rows
