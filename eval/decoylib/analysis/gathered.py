"""The scores that one command has made, and the lines with which it ends."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..base.console import merged, note, show, warn
from ..base.records import grouped
from ..scoring.score import Score
from ..scoring.task import Task
from ..tasks import captions

_USUAL_FIELDS = frozenset(
    """id=id operation=operation group=group_id source=source_sound donor=donor_sound
    audio=audio_answer subtitle=subtitle_answer question=question source_aliases=source_aliases
    donor_aliases=donor_aliases audio_aliases=audio_aliases
    subtitle_aliases=subtitle_aliases""".split()
)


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

    def sign_off(
        self, say: Callable[[str], None] = show, *, has_shown_cautions: bool = False
    ) -> None:
        """Print the dataset, the signatures, and all that a reader of the scores must know."""
        scores = self.scores
        suites = [score.suite for score in scores]
        places = (suite.folder if len(self.by_task) > 1 else suite.location for suite in suites)
        names = captions.datasets(score.dataset for score in scores)
        say(labelled("dataset", [names, *map(os.path.abspath, places)]))
        say(labelled("signature", (score.signature for score in scores)))
        if unchecked := captions.unproven(map(captions.unchecked_media, scores)):
            say(unchecked)
        others = (f"{score.model}: {score.other_model}." for score in scores if score.other_model)
        for line in () if has_shown_cautions else dict.fromkeys(others):
            say(line)
        note_fields(*(suite.mapping for suite in suites))
        warn(*self.warnings)


def labelled(label: str, values: Iterable[object]) -> str:
    """Return a label, and beside it the distinct values, one under the other."""
    return f"{label + ':':11}" + f"\n{'':11}".join(dict.fromkeys(map(str, values)))


def note_fields(*mappings: Mapping[str, str]) -> None:
    """Print which key of a manifest was read for each role, unless all are our usual keys."""
    pairs = dict.fromkeys(f"{role}={key}" for mapping in mappings for role, key in mapping.items())
    if not _USUAL_FIELDS.issuperset(pairs):
        note(labelled("fields", [", ".join(pairs)]))
