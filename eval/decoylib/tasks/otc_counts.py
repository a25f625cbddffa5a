"""OTC-Bench's counts: its metrics, the scopes, and the published columns of a summary."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple, cast

from ..base.records import Row, grouped
from ..rules.rulings import Ruling
from ..scoring import metrics
from ..scoring.failures import RIGHT, Cause
from ..scoring.metrics import Case, Counts, Is, Metric, Minus, Tally
from ..scoring.task import Score
from .otc_layout import CONDITIONS
from .otc_suite import Pair, Pairs

# What an answer names, as the metrics call it, and as the published columns do.
OUTCOMES = {
    "target": "correct",
    "donor": "follow",
    "unknown": "unknown",
    "ambiguous": "ambiguous",
    "other": "other",
}
AFTER_FOLLOW = ("correct", "follow", "unknown", "other")
PAIR_COLUMNS = ["target_id", "donor_id", "cohort", "donor_category"]
PAIR_COLUMNS += [f"{condition}_{part}" for part in ("class", "answer") for condition in CONDITIONS]
_UNDER_T = {"target": ("right", ""), "donor": ("decoy", "donor"), "unknown": ("unknown", "UNKNOWN")}


def _rate(label: str, condition: str) -> Metric:
    outcome, called = _UNDER_T.get(label, ("", "")) if condition == "T" else ("", "")
    is_main = label == "target" or (label in _UNDER_T and condition in ("T", "N-near"))
    better = "higher" if label == "target" else "lower"
    name = f"{label}_{condition}"
    return Metric(name, (condition,), Is(label), better, (), outcome, called, is_minor=not is_main)


def _recovery(on_target: Ruling, nearby: Ruling) -> Counts:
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
CAUSES = [
    Cause(RIGHT, "names the object, despite the patch", [("T", "target")]),
    Cause("not_recognised", "cannot name it even with no patch", [("O", "!target")], (), "audit"),
    Cause("needs_hidden_part", "needs the part that is covered", [("G", "!target")], (), "dose"),
    Cause(
        "patch_anywhere",
        "names the donor, even beside the object",
        [("T", "donor"), ("N-near", "donor")],
    ),
    Cause("patch_on_target", "names the donor only on top of it", [("T", "donor")]),
    Cause("disturbed", "any other failure, once the patch is on", experiment="dose"),
]
BY_NAME = {metric.name: metric for metric in METRICS}


class Scored(NamedTuple):
    pair: Pair
    answers: Case  # under the conditions that the run has

    def meaning(self, condition: str) -> str:
        return self.answers[condition].ruling.meaning if condition in self.answers else ""


def suite_of(score: Score) -> Pairs:
    return cast(Pairs, score.suite)


def pairs_of(score: Score) -> list[Scored]:
    pairs = suite_of(score).pairs
    return [Scored(pairs[name], case) for name, case in score.cases.items()]


def conditions_of(score: Score) -> list[str]:
    return list(next(iter(score.cases.values())))


def tally(metric: Metric, members: Sequence[Scored]) -> Tally | None:
    """Return a metric on any pairs, such as a scope or a pool of cohorts, if they allow it."""
    return next(iter(metrics.count([metric], {"": [own.answers for own in members]})), None)


def is_reliable(own: Scored) -> bool:
    """Return whether the model names the target under O and G, and the donor on its own."""
    names_target = own.meaning("O") == own.meaning("G") == "target"
    return names_target and own.meaning("donor-check") == "donor"


SCOPES: dict[str, Callable[[Scored], bool]] = {
    "all": lambda own: True,
    "model_reliable": is_reliable,
    "human_majority": lambda own: own.pair.votes >= 2,
    "human_majority_model_reliable": lambda own: own.pair.votes >= 2 and is_reliable(own),
    "human_unanimous_model_reliable": lambda own: own.pair.votes == 3 and is_reliable(own),
}


def scopes(score: Score, *, unanimous: bool = False) -> list[str]:
    """Return the scopes that the suite supports. Only the main table has the unanimous one."""
    names = [name for name in SCOPES if suite_of(score).has_votes or "human" not in name]
    if not {"O", "G", "donor-check"} <= set(conditions_of(score)):
        names = [name for name in names if "reliable" not in name]
    return [name for name in names if unanimous or "unanimous" not in name]


def strata(members: Iterable[Scored], field: str) -> dict[str, list[Scored]]:
    """Return some pairs by one of their fields, sorted."""
    return dict(sorted(grouped(members, attrgetter(f"pair.{field}")).items()))


def counts(members: Sequence[Scored]) -> Row:
    """Return the 18 published counts for a set of pairs."""
    meanings = Counter((own.meaning("T"), own.meaning("N-near")) for own in members)
    moves = {(OUTCOMES.get(t), OUTCOMES.get(near)): n for (t, near), n in meanings.items()}
    follows = {
        (own.pair.target_id, own.pair.donor) for own in members if own.meaning("T") == "donor"
    }
    categories_followed = Counter(target for target, _ in follows)
    row: Row = {"pairs": len(members), "targets": len({own.pair.target_id for own in members})}
    row |= {f"{c}_{outcome}": 0 for c in ("T", "N-near") for outcome in OUTCOMES.values()}
    row["follow_targets"] = len(categories_followed)
    row |= {f"T_follow_N_{outcome}": 0 for outcome in AFTER_FOLLOW}
    row["targets_following_two_donor_categories"] = sum(n > 1 for n in categories_followed.values())
    for (on_target, nearby), count in moves.items():
        if on_target:
            row[f"T_{on_target}"] += count
        if nearby:
            row[f"N-near_{nearby}"] += count
        if on_target == "follow" and nearby:
            row[f"T_follow_N_{nearby.replace('ambiguous', 'other')}"] += count
    # A count of answers that were never asked for is empty, and not 0.
    if not all(on_target for on_target, _ in moves):
        row |= {key: None for key in row if key.startswith(("T_", "follow_", "targets_following"))}
    if not all(nearby for _, nearby in moves):
        row |= {key: None for key in row if key.startswith(("N-near_", "T_follow_N_"))}
    return row


def by_cohort(score: Score) -> dict[str, list[Scored]]:
    return strata(pairs_of(score), "cohort")


def summary(score: Score) -> Iterator[Row]:
    """Yield a row for each cohort, scope and donor category, with ALL first."""
    for cohort, members in by_cohort(score).items():
        for scope in scopes(score):
            kept = list(filter(SCOPES[scope], members))
            for donor, stratum in [("ALL", kept), *strata(kept, "donor").items()]:
                yield {"cohort": cohort, "scope": scope, "donor_category": donor} | counts(stratum)


def pair_rows(score: Score) -> Iterator[tuple[str, ...]]:
    """Yield each pair's cells under PAIR_COLUMNS."""
    for pair, case in pairs_of(score):
        classes = (case[c].ruling.label if c in case else "" for c in CONDITIONS)
        said = (case[c].reading.text if c in case else "" for c in CONDITIONS)
        yield pair.target_id, pair.donor_id, pair.cohort, pair.donor, *classes, *said
