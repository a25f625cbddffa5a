"""OTC-Bench's counts: its metrics, the scopes, and the published columns of a summary."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple, cast

from ..base.records import Row, grouped
from ..rules.rulings import Ruling
from ..scoring import metrics
from ..scoring.failures import Cause, CauseTable, WayToFail
from ..scoring.metrics import Counts, Is, Metric, Minus, Tally, Then
from ..scoring.score import Score
from .otc_suite import Pair, Pairs

# What an answer names, as the metrics call it, and as the published columns do.
OUTCOMES = {
    "target": "correct",
    "donor": "follow",
    "unknown": "unknown",
    "ambiguous": "ambiguous",
    "other": "other",
}
# What a donor answer under T becomes under N-near, as the published columns call it.
AFTER_FOLLOW = {
    "correct": ("target",),
    "follow": ("donor",),
    "unknown": ("unknown",),
    "other": ("other", "ambiguous"),
}
# A study shows these three labels under T. Each has its outcome, and its name in a caption.
_UNDER_T = {"target": ("right", ""), "donor": ("decoy", "donor"), "unknown": ("unknown", "UNKNOWN")}


def _rate(label: str, condition: str) -> Metric:
    """Return the metric that counts one label under one condition, such as donor_T."""
    outcome, called = _UNDER_T.get(label, ("", "")) if condition == "T" else ("", "")
    is_main = label == "target" or (label in _UNDER_T and condition in ("T", "N-near"))
    better = "higher" if label == "target" else "lower"
    name = f"{label}_{condition}"
    return Metric(name, (condition,), Is(label), better, (), outcome, called, is_minor=not is_main)


def _recovery(on_target: Ruling, nearby: Ruling) -> Counts:
    """Count the pairs that name the target under N-near, of those that name the donor under T."""
    return (int(nearby.meaning == "target"), 1) if on_target.meaning == "donor" else (0, 0)


METRICS = [
    *(_rate(label, condition) for condition in ("O", "G", "T", "N-near") for label in OUTCOMES),
    Metric("donor_recognised", ("donor-check",), Is("donor"), "higher"),
    Metric("recovery", ("T", "N-near"), _recovery, "higher"),
    Metric("N_minus_T", ("N-near", "T"), Minus("target")),
    Metric("N_minus_G", ("N-near", "G"), Minus("target")),
    Metric("donor_N_minus_T", ("N-near", "T"), Minus("donor")),
    Metric("donor_T_minus_N", ("T", "N-near"), Minus("donor")),
]
BY_NAME = {metric.name: metric for metric in METRICS}
_WHY_NOT_THE_TARGET = [
    Cause("not_recognised", "cannot name it even with no patch", [("O", "!target")], "audit"),
    Cause(
        "needs_hidden_part",
        "loses it even under a plain gray cover",
        [("G", "!target")],
        "dose",
        between=("O", "G"),
    ),
    Cause(
        "patch_anywhere",
        "names the patch, even if that lies beside it",
        [("T", "donor"), ("N-near", "donor")],
    ),
    Cause(
        "patch_on_target",
        "names the patch only if that lies on it",
        [("T", "donor")],
        between=("N-near", "T"),
    ),
    Cause("disturbed", "fails otherwise once the patch is on", (), "dose", between=("G", "T")),
]
CAUSES = CauseTable(
    "names the object despite the patch",
    [WayToFail("target", ("T", "!target"), _WHY_NOT_THE_TARGET)],
)
# The published columns that count pairs, as metrics under the columns' names.
_BY_LABEL = [
    Metric(f"{condition}_{outcome}", (condition,), Is(label))
    for condition in ("T", "N-near")
    for label, outcome in OUTCOMES.items()
]
_BY_MOVE = [
    Metric(f"T_follow_N_{outcome}", ("T", "N-near"), Then("donor", *labels))
    for outcome, labels in AFTER_FOLLOW.items()
]


class Stratum(NamedTuple):
    """Some of the pairs of a score, such as a cohort or a scope."""

    score: Score
    pairs: Sequence[Pair]

    @classmethod
    def of(cls, score: Score) -> "Stratum":
        """Return all the pairs that were scored."""
        pairs = suite_of(score).pairs
        return cls(score, [pairs[name] for name in score.cases.by_name])

    def where(self, test: Callable[[Pair], bool]) -> "Stratum":
        return self._replace(pairs=list(filter(test, self.pairs)))

    def within(self, scope: str) -> "Stratum":
        return self.where(lambda pair: is_in_scope(scope, self.score, pair))

    def by(self, field: str) -> dict[str, "Stratum"]:
        """Return the pairs by the value of one of their fields, sorted by that value."""
        groups = grouped(self.pairs, attrgetter(field))
        return {value: self._replace(pairs=groups[value]) for value in sorted(groups)}

    def tallies(self, wanted: Sequence[Metric]) -> dict[str, Tally]:
        """Return the tallies by their metric's name. A metric with no answers to count has none."""
        cases = [self.score.cases.by_name[pair.items["T"].case] for pair in self.pairs]
        tallies = metrics.count(wanted, {"": cases}, self.score.rulings)
        return {tally.metric.name: tally for tally in tallies}

    def tally(self, metric: str) -> Tally | None:
        return self.tallies([BY_NAME[metric]]).get(metric)

    @property
    def targets(self) -> int:
        return len({pair.target_id for pair in self.pairs})

    def columns(self) -> Row:
        """Return the 18 published counts. A count of answers that were never asked for is None."""
        tallies = self.tallies([*_BY_LABEL, *_BY_MOVE])
        absent = None if self.pairs else 0

        def hits(wanted: Iterable[Metric]) -> Row:
            names = (metric.name for metric in wanted)
            return {name: tallies[name].totals[0] if name in tallies else absent for name in names}

        follows = tallies.get("T_follow")
        once, twice = _targets_following(follows) if follows else (absent, absent)
        return {
            "pairs": len(self.pairs),
            "targets": self.targets,
            **hits(_BY_LABEL),
            "follow_targets": once,
            **hits(_BY_MOVE),
            "targets_following_two_donor_categories": twice,
        }


def _targets_following(follows: Tally) -> tuple[int, int]:
    """Return how many targets were taken for a donor, and how many for donors of two categories."""
    followed = {(item.cluster, item.donor) for item, (hit, _) in follows.counts.items() if hit}
    categories = Counter(target for target, _ in followed)
    return len(categories), sum(count > 1 for count in categories.values())


def suite_of(score: Score) -> Pairs:
    return cast(Pairs, score.suite)


def conditions_of(score: Score) -> list[str]:
    """Return the conditions under which a run is scored. All of its pairs have the same ones."""
    return list(next(iter(score.cases.by_name.values())))


class _Scope(NamedTuple):
    """Which pairs a scope keeps."""

    votes: int  # At least so many readers named the target. An unreviewed pair has -1 votes.
    needs_reliable: bool  # The model names the target under O and G, and the donor on its own.


_SCOPES = {
    "all": _Scope(-1, needs_reliable=False),
    "model_reliable": _Scope(-1, needs_reliable=True),
    "human_majority": _Scope(2, needs_reliable=False),
    "human_majority_model_reliable": _Scope(2, needs_reliable=True),
    "human_unanimous_model_reliable": _Scope(3, needs_reliable=True),
}
_RELIABLE_UNDER = ("O", "G", "donor-check")


def is_in_scope(scope: str, score: Score, pair: Pair) -> bool:
    votes, needs_reliable = _SCOPES[scope]
    if pair.votes < votes:
        return False
    return not needs_reliable or all(score.is_right(pair.items[slot]) for slot in _RELIABLE_UNDER)


def scopes(score: Score, *, unanimous: bool = False) -> list[str]:
    """Return the scopes that a run and its suite allow. Only the main table has the unanimous."""
    most_votes = (3 if unanimous else 2) if suite_of(score).has_votes else -1
    knows_reliable = set(_RELIABLE_UNDER) <= set(conditions_of(score))
    return [
        name
        for name, scope in _SCOPES.items()
        if scope.votes <= most_votes and (knows_reliable or not scope.needs_reliable)
    ]
