"""A run's score: the ruling on each of its answers under one rule, and the counts of those."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from ..base.records import grouped
from ..base.signatures import Signature
from ..rules.rulings import Ruling
from . import answers, claims, metrics, misreadings
from .answers import Reading
from .choices import Choices
from .items import Item, Suite
from .metrics import Answer, Cases, Metric, Part, Tally
from .misreadings import BY_MEANING, Gap
from .sources import AUDIO_BLIND, Setup, Source
from .task import Task


@dataclass(eq=False)
class Score:
    """One model's answers under one rule. Every table, figure, test and page is made from it."""

    task: Task
    suite: Suite
    model: str  # This name tells the run apart from the others that are scored with it.
    setup: Setup
    sources: Sequence[Source]
    chosen: Choices
    dataset: str  # This is the name of what was answered.
    cases: Cases
    readings: dict[Item, Reading]
    extent: Signature  # These parts of the signature say what was asked and answered.
    rule: str
    left_out: str = ""  # This says how much --allow-partial has left out.
    other_model: str = ""  # This says what shows that another model answered.
    by_rule: dict[str, "Score"] = field(default_factory=dict)  # One run's scores share it.

    def __post_init__(self) -> None:
        self.by_rule[self.rule] = self

    def under(self, rule: str) -> "Score":
        """Return the score of the same answers under a rule."""
        return self.by_rule.get(rule) or replace(self, rule=rule)

    @cached_property
    def rulings(self) -> dict[Item, Ruling]:
        judge = self.task.judge(self.suite, self.rule, self.chosen)
        if self.task.rules.reads_final(self.rule, self.chosen):
            return {item: judge(reading.final, item) for item, reading in self.readings.items()}
        return {item: judge(reading.text, item) for item, reading in self.readings.items()}

    def answer(self, item: Item) -> Answer:
        return Answer(item, self.readings[item], self.rulings[item])

    def answers(self) -> Iterator[Answer]:
        return map(Answer, self.readings, self.readings.values(), self.rulings.values())

    def is_right(self, item: Item) -> bool:
        return self.rulings[item].meaning == self.task.right(item)

    @cached_property
    def unread(self) -> dict[Item, str]:
        """The answers whose labels cannot be trusted, with the reason for each.

        Such an answer is cut off or not in English, for example. A published rule that labels the
        saved text as it is has none. A model that was sent no sound is right to say so, and its
        refusals are results.
        """
        if self.rule in self.task.rules.raw:
            return {}
        reasons = zip(self.readings, map(self.task.unread, self.answers()), strict=True)
        harmless = ("", misreadings.REFUSED) if self.setup.route == AUDIO_BLIND else ("",)
        return {item: reason for item, reason in reasons if reason not in harmless}

    @cached_property
    def misread(self) -> Gap | None:
        """The rate on which this rule departs too far from `semantic`, if there is one."""
        rules = self.task.rules
        if self.rule == BY_MEANING or BY_MEANING not in rules.names:
            return None
        decisive = [metric for metric in self.task.metrics if metric.name in rules.decisive]
        shown = {key: tally for key, tally in self.tallies.items() if tally.metric in decisive}
        return misreadings.widest_gap(shown, self.under(BY_MEANING).count(decisive))

    @cached_property
    def signature(self) -> Signature:
        version = self.task.version(self.suite, self.rule, self.chosen)
        marks = Signature()
        if self.rule in self.task.rules.raw and self.chosen.final_answer:
            marks = marks._replace(final_answer=str(answers.VERSION))
        if misreadings.crowded(self.unread, self.readings):
            marks = marks._replace(as_is=str(len(self.unread)))
        if version.stats:
            marks = marks._replace(resample=",".join(self.chosen.resample))
        # Each part of the signature is set in only one of these four.
        parts = zip(version, self.suite.signature, self.extent, marks, strict=True)
        return Signature(*map("".join, parts))

    def count(self, wanted: Sequence[Metric]) -> dict[tuple[Part, str], Tally]:
        """Return the tallies of some metrics, by their part and the metric's name.

        Plain rates come first. Differences between conditions follow, then those between groups.
        """
        tallies = metrics.count(wanted, self.cases.by_group, self.rulings)
        tallies.sort(key=lambda tally: (tally.metric.versus != "", len(tally.metric.slots) > 1))
        parts = grouped(tallies, self.task.part)
        return {(part, tally.metric.name): tally for part in parts for tally in parts[part]}

    @cached_property
    def tallies(self) -> dict[tuple[Part, str], Tally]:
        """The tallies of all the task's metrics."""
        return self.count(self.task.metrics)

    def totals(self, metric: str) -> list[int]:
        """Return a metric's hits and its cases, added up over all parts of the run."""
        named = (tally for (_, name), tally in self.tallies.items() if name == metric)
        return metrics.totals([tally.totals for tally in named])

    def draws_donors(self, tally: Tally) -> bool:
        """Return whether a tally's interval resamples the donors, as well as the clusters."""
        if self.chosen.resample:
            is_wanted = self.chosen.draws_donors
        else:
            is_wanted = tally.group in self.task.drawn_donors and not tally.metric.is_difference
        return is_wanted and claims.has_donors_to_draw(tally)

    def sample(self, tally: Tally) -> claims.Sample:
        return claims.sample(tally, donors=self.draws_donors(tally))

    @property
    def inputs(self) -> list[Path]:
        """The files that it was made from."""
        runs = [source.path for source in self.sources if source.path]
        return [*runs, *self.suite.files, *self.chosen.lexicon]
