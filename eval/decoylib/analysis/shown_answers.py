"""A run's answers as the report shows them: each text, and what every rule made of it."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ..base.records import Row, as_text, fingerprint
from ..base.tables import label_name
from ..rules.rulings import Ruling, explained
from ..scoring.answers import Reading
from ..scoring.items import Item, ItemKey
from ..scoring.score import Score
from ..scoring.sources import STREAMING

UNUSABLE = "unusable"  # This is shown in place of a label if a rule finds no answer in a text.


class ShownRuling(NamedTuple):
    """What one rule made of an answer."""

    rule: str
    label: str
    right: bool | None  # An unusable answer is neither right nor wrong.
    text: str  # The rule read this text.
    # Each mark is a start and an end in that text, and why the words do not count if they do not.
    marks: tuple[tuple[int, int, str], ...]
    reason: str
    unread: str = ""  # If the label cannot be trusted, this says why.


class ShownAnswer(NamedTuple):
    """A model's text, with a ruling under each of its task's rules."""

    text: str  # This is the text as it was saved.
    is_cut_off: bool
    notes: tuple[str, ...]  # A streamed model wrote one of these after each chunk of the clip.
    rulings: tuple[ShownRuling, ...]

    @property
    def labels(self) -> list[str]:
        return [ruling.label for ruling in self.rulings]

    @property
    def dispute(self) -> str:
        """A short name for this text with these labels, or "" if all the rules give one label."""
        return fingerprint([self.text, self.labels]) if len(set(self.labels)) > 1 else ""

    def as_row(self) -> Row:
        """Return the answer as the page's script reads it."""
        rulings = {ruling.rule: ruling._asdict() for ruling in self.rulings}
        return self._asdict() | {"rulings": rulings, "dispute": self.dispute}


def of_run(score: Score) -> dict[Item, ShownAnswer]:
    """Return each of a run's answers, by its question."""
    under_each_rule = [_rulings(score.under(rule)) for rule in score.task.rules.names]
    notes = _notes(score)
    return {
        item: ShownAnswer(reading.text, reading.cut_off, notes.get(item.key, ()), tuple(rulings))
        for (item, reading), *rulings in zip(score.readings.items(), *under_each_rule, strict=True)
    }


def _rulings(score: Score) -> Iterator[ShownRuling]:
    """Yield what a score's rule made of each answer, in the order of the answers."""
    reads_final = score.task.rules.reads_final(score.rule, score.chosen)

    @cache  # Few answers are distinct, and it takes long to find the words that decided one.
    def shown(reading: Reading, ruling: Ruling, is_right: bool, unread: str) -> ShownRuling:
        if fault := reading.fault(needs_final=reads_final):
            return ShownRuling(score.rule, UNUSABLE, None, reading.text.strip(), (), fault)
        text = reading.final if reads_final and reading.final else reading.text
        label = label_name(ruling.meaning)
        marks = _marks(ruling, stripped=len(text) - len(text.lstrip()))
        return ShownRuling(
            score.rule, label, is_right, text.strip(), marks, ruling.reason(), unread
        )

    for item, reading, ruling in score.answers():
        yield shown(reading, ruling, score.is_right(item), score.unread.get(item, ""))


def _marks(ruling: Ruling, stripped: int) -> tuple[tuple[int, int, str], ...]:
    """Return a ruling's marks, for a text that has lost so many spaces at its start."""
    return tuple(
        (start - stripped, end - stripped, explained(cue) if cue else "")
        for start, end, cue in ruling.marks()
    )


def _notes(score: Score) -> dict[ItemKey, tuple[str, ...]]:
    """Return the notes in a streamed run's rows. The gate keeps none, so they are read again."""
    if score.setup.route != STREAMING:
        return {}
    row_format = score.task.rows
    notes = {}
    for source in score.sources:
        for _, row in source.numbered():
            is_of_this_model = (
                not row_format.names_model or source.model_of(row) == score.setup.model
            )
            if is_of_this_model and isinstance(row.get("notes"), list):
                notes[row_format.key(row)] = tuple(map(as_text, row["notes"]))
    return notes
