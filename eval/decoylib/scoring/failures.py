"""Why a case failed.

A case can fail in more than one way: on SWAP, a model can miss the sound that is there, and also
claim the one that is not. Each way has a table of causes, and gets the first row that fits.

WayToFail("target", ("T", "!target"), [Cause("not_recognised", "...", [("O", "!target")]), ...])
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

SlotTest = tuple[str, str]  # A slot, and its allowed labels: "a|b", or "!a" for any label but a.
Meanings = Mapping[str, str]  # The meaning of each of a case's answers, by its slot.
RIGHT = "right"


class Cause(NamedTuple):
    name: str
    meaning: str  # This says in plain words what the model does.
    tests: Sequence[SlotTest] = ()
    experiment: str = "train"  # This is what to try next; see analysis/experiments.py.
    # If the cause is that an answer changes from one slot to another, these are the two slots.
    between: tuple[str, str] | None = None


class WayToFail(NamedTuple):
    """One way in which a case can fail."""

    name: str  # This says what the model gets wrong, such as the donor.
    test: SlotTest  # The case has failed in this way if the test holds.
    causes: Sequence[Cause]  # The last has no tests, so that one of them always fits.
    groups: tuple[str, ...] = ()  # It applies in these groups, or in all if none is named.

    @property
    def slot(self) -> str:
        return self.test[0]


class CauseTable(NamedTuple):
    right: str  # This says in plain words what a model does when it does not fail.
    failures: Sequence[WayToFail]
    # If a case lacks a slot that a cause needs, its answer in another slot may stand in.
    stand_ins: Mapping[str, str] = {}

    def failures_in(self, group: str) -> list[WayToFail]:
        return [failure for failure in self.failures if group in (failure.groups or [group])]

    def filled(self, meanings: Meanings) -> Meanings:
        """Return a case's meanings, with a stand-in for each slot that lacks one of its own."""
        stand_ins = self.stand_ins.items()
        return {slot: meanings[other] for slot, other in stand_ins if other in meanings} | {
            **meanings
        }


UNDETERMINED = Cause(
    "undetermined", "fails, and has no control answer to show why", experiment="run"
)
NO_SOUND_SENT = Cause("no_sound_sent", "was sent no sound, as its record says", experiment="sound")


def holds(test: SlotTest, meanings: Meanings) -> bool:
    slot, labels = test
    if labels.startswith("!"):
        return meanings[slot] not in labels[1:].split("|")
    return meanings[slot] in labels.split("|")


def cause_of(failure: WayToFail, meanings: Meanings) -> Cause | None:
    """Return the first cause that fits a case, or None if the case has not failed in this way.

    If only an answer that the run lacks could rule that cause out, the case is undetermined.
    """
    if failure.slot not in meanings or not holds(failure.test, meanings):
        return None
    for cause in failure.causes:
        answered = [test for test in cause.tests if test[0] in meanings]
        if all(holds(test, meanings) for test in answered):
            return cause if len(answered) == len(cause.tests) else UNDETERMINED
    return UNDETERMINED


def direction(failure: WayToFail, cause: Cause, meanings: Meanings) -> int:
    """Return 1 if a case has a cause that is a change, -1 if it has the opposite change, else 0.

    The opposite change is what would be that cause if the two answers were exchanged.
    """
    if not cause.between or not all(slot in meanings for slot in cause.between):
        return 0
    first, second = cause.between
    exchanged = {**meanings, first: meanings[second], second: meanings[first]}
    has_it, has_opposite = (cause_of(failure, case) == cause for case in (meanings, exchanged))
    return int(has_it) - int(has_opposite)
