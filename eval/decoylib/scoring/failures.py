"""Why a case failed. A task's causes are a table, and a case gets the first row that fits.

Cause("patch_on_target", "names the patch, but only where it covers the object", [("T", "donor")])
"""

from collections.abc import Sequence
from typing import NamedTuple

from .metrics import Answer, Case

Test = tuple[str, str]  # a slot, and the labels that it may have: "a|b", or "!a" for any but a
RIGHT = "right"


class Cause(NamedTuple):
    name: str
    meaning: str  # in plain words
    tests: Sequence[Test] = ()
    groups: tuple[str, ...] = ()  # in which it applies, if not in all
    experiment: str = "split"  # what to try next; see analysis/experiments.py


UNDETERMINED = Cause("undetermined", "the run lacks a condition that would tell", experiment="run")


def _holds(answer: Answer, labels: str) -> bool:
    return (answer.ruling.meaning in labels.removeprefix("!").split("|")) != labels.startswith("!")


def cause_of(case: Case, causes: Sequence[Cause]) -> Cause:
    """Return a case's cause. A row that only a missing answer could rule out leaves it open."""
    group = next(iter(case.values())).item.group
    for cause in (own for own in causes if group in (own.groups or [group])):
        if all(_holds(case[slot], labels) for slot, labels in cause.tests if slot in case):
            return cause if all(slot in case for slot, _ in cause.tests) else UNDETERMINED
    return UNDETERMINED
