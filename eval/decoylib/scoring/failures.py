"""Why a case failed. A task's causes are a table, and a case gets the first row that fits.

Cause("patch_on_target", "names the patch, but only where it covers the object", [("T", "donor")])
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..rules.rulings import Ruling
from .items import Item
from .metrics import Case

SlotTest = tuple[str, str]  # A slot, and its allowed labels: "a|b", or "!a" for any label but a.
RIGHT = "right"


class Cause(NamedTuple):
    name: str
    meaning: str  # This says in plain words what the model does.
    tests: Sequence[SlotTest] = ()
    groups: tuple[str, ...] = ()  # The cause applies in these groups, or in all if none is named.
    experiment: str = "split"  # This is what to try next; see analysis/experiments.py.

    def applies_to(self, group: str) -> bool:
        return not self.groups or group in self.groups


UNDETERMINED = Cause("undetermined", "the run lacks a condition that would tell", experiment="run")
IS_RIGHT = Cause(RIGHT, "is right")  # These two serve a task that has no table of causes.
IS_WRONG = Cause("wrong", "is wrong")


def deciding_slots(causes: Sequence[Cause]) -> list[str]:
    """Return the slots whose answers decide whether a case is right."""
    return [slot for cause in causes if cause.name == RIGHT for slot, _ in cause.tests]


def _is_allowed(meaning: str, labels: str) -> bool:
    if labels.startswith("!"):
        return meaning not in labels[1:].split("|")
    return meaning in labels.split("|")


def cause_of(case: Case, rulings: Mapping[Item, Ruling], causes: Sequence[Cause]) -> Cause:
    """Return the first cause that fits a case.

    If only an answer that the run lacks could rule that cause out, the case is undetermined.
    """
    group = next(iter(case.values())).group
    for cause in causes:
        if not cause.applies_to(group):
            continue
        answered = [(slot, labels) for slot, labels in cause.tests if slot in case]
        if all(_is_allowed(rulings[case[slot]].meaning, labels) for slot, labels in answered):
            return cause if len(answered) == len(cause.tests) else UNDETERMINED
    return UNDETERMINED
