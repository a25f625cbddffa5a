"""The causes of each of a run's cases, their counts, and the tests of those that are a change."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import NamedTuple

from ..rules.rulings import Ruling
from ..scoring import claims, failures, metrics
from ..scoring.failures import NO_SOUND_SENT, RIGHT, UNDETERMINED, Cause, CauseTable, WayToFail
from ..scoring.items import Item
from ..scoring.metrics import Case, Counts, Metric, Tally
from ..scoring.score import Score
from ..scoring.sources import AUDIO_BLIND


class Blamed(NamedTuple):
    """A cause of one case, and the question whose answer shows it."""

    cause: Cause
    item: Item


class Shift(NamedTuple):
    """A cause that is a change between two conditions, set against the opposite change."""

    failure: str
    cause: Cause
    worse: int  # So many cases changed for the worse, and have the cause.
    better: int  # So many changed the opposite way.
    p: float  # It is corrected for the number of such causes, by Holm's method.

    @property
    def is_real(self) -> bool:
        """Whether the cases that got worse outweigh those that got better, beyond chance."""
        return self.worse > self.better and claims.is_significant(self.p)


class CaseCauses:
    """Why each case of a run failed. A case that was not asked where it could fail is left out."""

    def __init__(self, score: Score) -> None:
        self.score = score
        self.table = score.task.causes or _plain_table(score)
        self.right = Cause(RIGHT, self.table.right)
        self.is_deaf = score.task.has_clips and score.setup.route == AUDIO_BLIND
        self._meanings = {
            name: self.table.filled({slot: score.rulings[case[slot]].meaning for slot in case})
            for name, case in score.cases.by_name.items()
        }
        every = {name: self._of_case(name, case) for name, case in score.cases.by_name.items()}
        self.by_case = {name: blamed for name, blamed in every.items() if blamed}

    def _failures(self, case: Case) -> list[WayToFail]:
        return self.table.failures_in(next(iter(case.values())).group)

    def _of_case(self, name: str, case: Case) -> list[Blamed]:
        """Return a case's causes, or `right` alone, or nothing if its answers cannot tell."""
        possible = self._failures(case)
        blamed = []
        for failure in possible:
            if cause := failures.cause_of(failure, self._meanings[name]):
                blamed.append(Blamed(NO_SOUND_SENT if self.is_deaf else cause, case[failure.slot]))
        if not blamed and all(failure.slot in case for failure in possible):
            return [Blamed(self.right, case[possible[0].slot])]
        return blamed

    def names(self, case: str) -> list[str]:
        """Return the names of a case's causes, each once."""
        return list(dict.fromkeys(cause.name for cause, _ in self.by_case.get(case, ())))

    @property
    def stand_ins(self) -> set[str]:
        """The conditions whose answers stood in for missing ones."""
        return {
            case[other].condition
            for case in self.score.cases.by_name.values()
            for slot, other in self.table.stand_ins.items()
            if other in case and slot not in case
        }

    def _possible(self, group: str) -> list[Cause]:
        """Return the causes that a group's cases can have, given the conditions that were asked."""
        if self.is_deaf:
            return [self.right, NO_SOUND_SENT]
        asked = self.table.filled(
            {slot: "" for case in self.score.cases.by_group[group] for slot in case}
        )
        possible = [self.right]
        for failure in self.table.failures_in(group):
            for cause in failure.causes:
                if all(slot in asked for slot in (*dict(cause.tests), *(cause.between or ()))):
                    possible.append(cause)
        return possible

    @cached_property
    def known(self) -> dict[str, Cause]:
        """The causes that the run has or could have, by name and in the order of the table."""
        seen = {cause.name for blamed in self.by_case.values() for cause, _ in blamed}
        seen |= {
            cause.name for group in self.score.cases.by_group for cause in self._possible(group)
        }
        listed = [cause for failure in self.table.failures for cause in failure.causes]
        ordered = [self.right, *listed, NO_SOUND_SENT, UNDETERMINED]
        return {cause.name: cause for cause in ordered if cause.name in seen}

    @cached_property
    def tallies(self) -> dict[tuple[str, str], Tally]:
        """How many of each group's cases have each cause that is possible there, by both names."""
        groups: dict[str, list[Case]] = {group: [] for group in self.score.cases.by_group}
        rulings = {}
        for name, blamed in self.by_case.items():
            item = blamed[0].item
            groups[item.group].append({"case": item})
            rulings[item] = Ruling(" ".join(self.names(name)))
        wanted = [Metric(name, ("case",), partial(_has_cause, name)) for name in self.known]
        possible = {(group, cause.name) for group in groups for cause in self._possible(group)}
        return {
            (tally.group, tally.metric.name): tally
            for tally in metrics.count(wanted, groups, rulings)
            if tally.totals[0] or (tally.group, tally.metric.name) in possible
        }

    @cached_property
    def shifts(self) -> list[Shift]:
        """Each cause that is a change and that some case has, with its paired test."""
        by_cause: dict[tuple[str, str], list[tuple[str, int]]] = {}
        for key, cluster, direction in () if self.is_deaf else self._directions():
            by_cause.setdefault(key, []).append((cluster, direction))
        p_values = claims.holm([_paired_p(moves) for moves in by_cause.values()])
        shifts = []
        for ((failure, cause), moves), p in zip(by_cause.items(), p_values, strict=True):
            directions = [direction for _, direction in moves]
            if worse := directions.count(1):
                shifts.append(Shift(failure, self.known[cause], worse, directions.count(-1), p))
        return sorted(shifts, key=lambda shift: list(self.known).index(shift.cause.name))

    def _directions(self) -> Iterator[tuple[tuple[str, str], str, int]]:
        """Yield the names of a failure and its cause, a cluster, and which way a case changed."""
        for name, blamed in self.by_case.items():
            for failure in self._failures(self.score.cases.by_name[name]):
                for cause in failure.causes:
                    if direction := failures.direction(failure, cause, self._meanings[name]):
                        yield (failure.name, cause.name), blamed[0].item.cluster, direction


def _has_cause(name: str, causes: Ruling) -> Counts:
    return int(name in causes.label.split()), 1


def _paired_p(moves: list[tuple[str, int]]) -> float:
    """Return the p of some cases' changes, each given with its cluster."""
    by_cluster: dict[str, int] = {}
    for cluster, direction in moves:
        by_cluster[cluster] = by_cluster.get(cluster, 0) + direction
    return claims.sign_flips(by_cluster.values())


def _plain_table(score: Score) -> CauseTable:
    """Return the table for a task that has none: a case is wrong if its first answer is."""
    item = next(iter(score.readings))
    test = item.slot, f"!{score.task.right(item)}"
    return CauseTable("is right", [WayToFail("answer", test, [Cause("wrong", "is wrong")])])
