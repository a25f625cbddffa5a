"""The scores that one command has made, and the lines with which it ends."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..base.console import merged, note, show, warn
from ..base.records import grouped
from ..scoring.misreadings import BY_MEANING
from ..scoring.score import Score
from ..scoring.task import Task
from ..tasks import captions


class Gathered(NamedTuple):
    scores: list[Score]  # They are sorted by task, then by rule, then by model.
    unused: Sequence[str] = ()  # This has a warning for each option that had no effect.

    @property
    def by_task(self) -> dict[Task, list[Score]]:
        return grouped(self.scores, lambda score: score.task)

    @property
    def headline(self) -> dict[Task, list[Score]]:
        """Each task's scores under the last of its rules."""
        return {
            task: [score for score in scores if score.rule == scores[-1].rule]
            for task, scores in self.by_task.items()
        }

    @property
    def inputs(self) -> list[Path]:
        return [path for score in self.scores for path in score.inputs]

    @property
    def warnings(self) -> list[str]:
        of_runs = (text for score in self.scores for text in captions.warnings(score, score.model))
        return [*self.unused, *merged(of_runs)]

    def sign_off(self, say: Callable[[str], None] = show) -> None:
        """Print the dataset, the signatures, and all that a reader of the scores must know."""
        scores = self.scores
        suites = [score.suite for score in scores]
        places = [suite.folder if len(self.by_task) > 1 else suite.location for suite in suites]
        say(
            labelled(
                "dataset", [*(score.dataset for score in scores), *map(os.path.abspath, places)]
            )
        )
        say(labelled("signature", (score.signature for score in scores)))
        if unchecked := captions.unproven(map(captions.unchecked_media, scores)):
            say(unchecked)
        others = (f"{score.model}: {score.other_model}." for score in scores if score.other_model)
        for line in dict.fromkeys(others):
            say(line)
        if any(
            score.rule == BY_MEANING and not score.suite.has_published_names for score in scores
        ):
            note(f"note: the rule is {BY_MEANING}; the published one lacks this suite's names.")
        note_fields(*(suite.mapping for suite in suites))
        warn(*self.warnings)


def labelled(label: str, values: Iterable[object]) -> str:
    """Return a label, and beside it the distinct values, one under the other."""
    return f"{label + ':':11}" + f"\n{'':11}".join(dict.fromkeys(map(str, values)))


def note_fields(*mappings: Mapping[str, str]) -> None:
    """Print which key of a manifest was read for each role."""
    pairs = dict.fromkeys(f"{role}={key}" for mapping in mappings for role, key in mapping.items())
    if pairs:
        note(labelled("fields", [", ".join(pairs)]))
