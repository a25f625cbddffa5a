"""How well our labels agree with readers' labels, and each rate corrected for the difference."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import NormalDist, fmean
from typing import NamedTuple

from ..base.records import Row
from ..scoring.items import Item
from ..scoring.metrics import Answer
from ..scoring.score import Score

_Z = NormalDist().inv_cdf(0.975)
Labels = dict[int, str]  # A reader's labels, by the answer's position among those of the run.


class Audited(NamedTuple):
    """An answer as an audit sees it."""

    answer: Answer
    label: str  # Our rule gave it this label.
    allowed: Sequence[str]  # A reader may give it any of these labels.
    # It counts toward these rates. Each rate comes with the labels that are hits for it.
    rates: Mapping[str, Sequence[str]]

    @property
    def text(self) -> str:
        """What a reader judges: the final answer, since special tokens can betray the model."""
        return self.answer.reading.final or self.answer.reading.text


def answers_of(score: Score) -> list[Audited]:
    """Return a run's answers, each with its possible labels and the main rates that count it."""
    rates: dict[Item, dict[str, Sequence[str]]] = {item: {} for item in score.readings}
    for (part, name), tally in score.tallies.items():
        if tally.metric.labels and tally.is_yes_or_no and not tally.metric.is_minor:
            for item in tally.counts:
                rates[item]["/".join([*part, name])] = tally.metric.labels
    return [
        Audited(answer, answer.ruling.meaning, score.task.labels(answer.item), rates[answer.item])
        for answer in score.answers()
    ]


def findings(answers: Sequence[Audited], readers: Mapping[str, Labels]) -> Row:
    """Return the agreement with the readers and among them, the disagreements, and the rates."""
    given: dict[int, list[str]] = {}  # These are all the labels that each answer was given.
    for labels in readers.values():
        for at, label in labels.items():
            given.setdefault(at, []).append(label)
    ours_and_theirs = [(answers[at].label, label) for at in given for label in given[at]]
    among_readers = [
        (first[at], second[at])
        for first, second in combinations(readers.values(), 2)
        for at in first
        if at in second
    ]
    return agreement(ours_and_theirs) | {
        "readers": {
            name: agreement([(answers[at].label, label) for at, label in labels.items()])
            for name, labels in readers.items()
        },
        "between_readers": agreement(among_readers) if among_readers else None,
        "disagreements": [
            _disagreement(answers[at], labels)
            for at, labels in sorted(given.items())
            if set(labels) != {answers[at].label}
        ],
        "rates": corrected(answers, given),
    }


def _disagreement(audited: Audited, labels: Sequence[str]) -> Row:
    name = audited.answer.item.name
    return {"id": name, "automatic": audited.label, "readers": labels, "answer": audited.text}


def agreement(pairs: Sequence[tuple[str, str]]) -> Row:
    """Return the agreement of two labellings in percent, and Cohen's kappa, if it is defined.

    >>> agreement([("a", "a"), ("a", "b"), ("b", "b"), ("b", "b")])
    {'n': 4, 'agreement': 75.0, 'kappa': 0.5}
    """
    n = len(pairs)
    same = sum(first == second for first, second in pairs)
    firsts, seconds = (Counter(side) for side in zip(*pairs, strict=True))
    by_chance = sum(count * seconds[label] for label, count in firsts.items())
    kappa = (n * same - by_chance) / (n * n - by_chance) if by_chance < n * n else None
    return {"n": n, "agreement": 100 * same / n, "kappa": kappa}


def corrected(answers: Sequence[Audited], given: Mapping[int, Sequence[str]]) -> list[Row]:
    """Return each rate as we count it, and with the mean error on the audited answers added.

    `given` has the readers' labels of each audited answer, by its position in `answers`.
    """
    hits: dict[str, list[bool]] = {}
    errors: dict[str, list[float]] = {}
    for at, audited in enumerate(answers):
        for rate, hit_labels in audited.rates.items():
            is_hit = audited.label in hit_labels
            hits.setdefault(rate, []).append(is_hit)
            if at in given:
                share_of_readers = fmean(label in hit_labels for label in given[at])
                errors.setdefault(rate, []).append(share_of_readers - is_hit)
    return [{"metric": rate} | _corrected_rate(hits[rate], errors.get(rate, [])) for rate in hits]


def _corrected_rate(hits: Sequence[bool], errors: Sequence[float]) -> Row:
    """Return one rate's figures. An error is positive where we missed a hit that readers saw."""
    rate = fmean(hits)
    row: Row = {"n": len(hits), "audited": len(errors), "automatic": 100 * rate}
    if not errors:
        return row | {"corrected": None, "ci_low": None, "ci_high": None}
    missed = sum(error for error in errors if error > 0)
    wrong = sum(-error for error in errors if error < 0)
    low, high = shift_interval(missed, wrong, len(errors), len(hits))
    shifts = {"corrected": fmean(errors), "ci_low": low, "ci_high": high}
    return row | {name: 100 * min(1, max(0, rate + shift)) for name, shift in shifts.items()}


def shift_interval(missed: float, wrong: float, n: int, total: int) -> tuple[float, float]:
    """Return Tango's 95% score interval for what a rate is off by, as a share.

    Of `n` answers drawn from `total`, readers found `missed` hits that we had not, and took `wrong`
    ones away. The interval has a width even when both are 0, unless every answer was read.

    >>> [round(end, 3) for end in shift_interval(0, 0, 100, 10**9)]
    [-0.037, 0.037]
    """
    limit = _Z**2 * n * (total - n) / max(1, total - 1)

    def is_inside(shift: float) -> bool:
        """Return whether Tango's score test accepts a shift."""
        b = -missed - wrong + (2 * n - missed + wrong) * shift
        wrong_share = (math.sqrt(max(0, b * b + 8 * n * wrong * shift * (1 - shift))) - b) / (4 * n)
        return (missed - wrong - n * shift) ** 2 <= limit * (2 * wrong_share + shift * (1 - shift))

    def end_toward(outside: float) -> float:
        """Return the interval's end, by bisection between the estimate and a shift outside it."""
        inside = (missed - wrong) / n
        for _ in range(40):
            middle = (inside + outside) / 2
            if is_inside(middle):
                inside = middle
            else:
                outside = middle
        return inside

    return end_toward(-1), end_toward(1)
