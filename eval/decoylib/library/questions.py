"""The two small values that a suite gives its users: a question, and an answer's label."""

from pathlib import Path
from typing import NamedTuple

from ..base.records import Row
from ..rules.rulings import Ruling
from ..tasks.registry import TASKS


class Question(NamedTuple):
    """What to ask a model. It holds no label."""

    id: str
    condition: str  # This is av, audio_only or neutral_video; or O, G, T, N-near or donor-check.
    prompt: str
    media: list[tuple[str, Path]]  # Each file comes with its kind: "image", "video" or "audio".
    task: str

    def row(self, answer: object, **notes: object) -> Row:
        """Return the row that `Suite.score` takes for this answer, with notes such as `error`.

        >>> Question("90073", "av", "How much?", [], "clash").row("37%")
        {'id': '90073', 'condition': 'av', 'answer': '37%'}
        """
        return TASKS[self.task].rows.row(self.id, self.condition, "", notes | {"answer": answer})


class Label(NamedTuple):
    """What a rule makes of one answer."""

    label: str
    correct: bool
    words: tuple[str, ...]  # These words of the answer matched a reference.
    cues: tuple[str, ...]  # These cues, such as a negation, cancelled a match.


def label_of(ruling: Ruling, right_meaning: str) -> Label:
    """Return a rule's ruling in the form that users get."""
    words = tuple(finding.words for finding in ruling.findings() if finding.words)
    cues = tuple(finding.cue for finding in ruling.findings() if finding.cue)
    return Label(ruling.label, ruling.meaning == right_meaning, words, cues)
