"""How a task's results are shown: its scorer's files, its tables and its figures.

The defaults suit any task. A task with published files or tables of its own has a subclass.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ..base import tables
from ..base.charts import Figure
from ..base.output_files import json_text, jsonl_text, rows_csv
from ..base.records import Row, grouped
from ..base.tables import Table
from ..scoring import claims
from ..scoring.items import Item
from ..scoring.metrics import Answer, Part, Tally, tidy
from ..scoring.score import Score
from ..scoring.task import Task
from . import captions, rates
from .rates import Rate


class Card(NamedTuple):
    """The cases that the report shows side by side, such as the clips of one video."""

    id: str
    cases: list[str]  # These are the names by which a score knows the cases.
    about: str = ""  # This says what the card's answers are judged against, if that is the same.
    traits: Mapping[str, Sequence[str]] = {}  # The report has a menu to filter by each of these.
    described: Item | None = None  # This item has the suite's fields, if not a case's first does.


class Presentation:
    columns: tuple[str, ...] = ("group", "metric")  # A summary names a part and a metric by these.
    question = ""  # This heads the task's section in a report.
    setting = ""  # This says what a model must do, for a reader who knows no benchmark.
    plain_names: Mapping[str, str] = {}  # These replace the words of a part in a table.
    caveat = ""  # Every table's caption ends with this.
    results_path = "{task}/{run}"  # A cached run's results lie here, under results/.
    across: Mapping[tuple[str, str], str] = {}  # These are its columns in a table of all tasks.
    compared: Mapping[str, str] = {}  # `compare` shows these metrics, and saves them by this name.
    has_mcnemar = True  # No two cases share an answer, so `compare` fills its column mcnemar_p.
    # Under each of these conditions the model heard an item's file, but did not see its pictures.
    # The report plays only the sound, and says with this sentence what the model saw.
    shown_instead: Mapping[str, str] = {}
    papers: tuple[str, ...] = ()  # These are the file names of the benchmark's published tables.

    def __init__(self, task: Task) -> None:
        self.task = task

    # The scorer's files, and what it prints.

    def files(self, scores: Sequence[Score], output: Path) -> dict[Path, str]:
        """Return the text of each file that the scorer writes."""
        return {
            output / "scored.jsonl": jsonl_text(self.rows(scores)),
            output / "summary.csv": rows_csv(self.summary(scores)),
            output / "summary.json": json_text(self.summary_json(scores)),
        }

    def rows(self, scores: Sequence[Score]) -> list[Row]:
        """Return a row for each scored answer. Its `unread` says why, if it cannot be read."""
        return [
            {"id": answer.item.id, "model": score.model, "condition": answer.item.condition}
            | self.row(answer)
            | {"unread": score.unread.get(answer.item)}
            for score in scores
            for answer in score.answers()
        ]

    def row(self, answer: Answer) -> Row:
        """Return the columns of a scored row that follow its id, model and condition."""
        item, reading, ruling = answer
        words = [finding.words for finding in ruling.findings() if finding.words]
        row = {self.columns[0]: item.group, "group_id": item.cluster, "answer": reading.text}
        return row | {"label": ruling.label, "words": words}

    def summary(self, scores: Sequence[Score]) -> list[Row]:
        return [rate.row for rate in self.rates(scores)]

    def summary_json(self, scores: Sequence[Score]) -> Row:
        first = scores[0]
        drawn = {"draws": first.chosen.draws, "seed": first.chosen.seed}
        summary: Row = {
            "signature": captions.signature_of(scores),
            "dataset": first.dataset,
            "fields": first.suite.mapping,
            "bootstrap": drawn | {"over": captions.resampled(first)},
            "unread": {score.model: len(score.unread) for score in scores},
            "summary": self.summary(scores),
        }
        if others := {score.model: score.other_model for score in scores if score.other_model}:
            summary["other_model"] = others
        return summary

    def printed(self, scores: Sequence[Score], *, named: bool) -> object:
        """Return what the scorer prints with --json. With `named`, it must name each model."""
        return self.summary_json(scores)

    def plain(self, score: Score, its_rates: Sequence[Rate]) -> str:
        """Return what the scorer prints of one model."""
        reasons = Counter(score.unread.values()).items()
        unread = ", ".join(f"{count:,} {reason}" for reason, count in reasons) or "none"
        return f"{rates.plain(its_rates, self.columns)}\n  unread answers: {unread}"

    # Tables and figures.

    def rates(self, scores: Sequence[Score]) -> list[Rate]:
        """Return every metric of some scores, but for the checks, with its interval."""
        return _rates(self, *scores)

    def table(self, scores: Sequence[Score]) -> Table:
        """Return the headline table of some scores under one rule."""
        caption = (
            f"{self.task.title} on {scores[0].dataset}. Shares in %, with 95% intervals over "
            f"{captions.resampled(scores[0])}; arrows point to the better end. "
            f"{captions.unnamed_setups(scores)}{captions.closing(scores, self.caveat)}"
        )
        return rates.table(self.rates(scores), self.columns, caption)

    def report_tables(self, scores: Sequence[Score]) -> list[Table]:
        return [self.table(scores)]

    def rule_table(self, scores: Sequence[Score]) -> Table | None:
        """Return a table of each model under every rule, if the task has several rules."""
        return None

    def figures(self, scores: Sequence[Score]) -> list[Figure]:
        svg = rates.figure(self.rates(scores), (self.task.title, captions.origin(scores)))
        return [Figure(f"{self.task.name}_rates", svg, "The intervals are those of the table.")]

    def paper_tables(self, scores: Sequence[Score]) -> tuple[dict[str, list[Row]], list[str]]:
        """Return the published tables that these scores allow, and a note on each of the others."""
        return {}, []

    def remarks(self, score: Score) -> list[str]:
        """Return the lines that `diagnose` shows under a run's causes."""
        return []

    # Single answers, in the report and in `explain`.

    def cards(self, score: Score) -> Iterator[Card]:
        """Yield a card for each cluster."""
        ordered = sorted(score.readings, key=self.place)
        for cluster, items in sorted(grouped(ordered, lambda item: item.cluster).items()):
            yield Card(cluster, list(dict.fromkeys(item.case for item in items)))

    def place(self, item: Item) -> tuple[int, ...]:
        """Return the key that puts the answers of a card in order: by group, then by condition."""
        groups = (*self.task.groups, item.group)
        return groups.index(item.group), list(self.task.conditions).index(item.condition)

    def column(self, group: str, slot: str) -> str:
        """Return the heading of an answer in the report."""
        return f"{group}, {slot}"

    def kind(self, item: Item) -> str:
        """Return what `explain` says of an item beside its references."""
        return item.group


@lru_cache(maxsize=4)  # A file, a table and a figure all show the same rates.
def _rates(shown: Presentation, *scores: Score) -> list[Rate]:
    listed = [
        (score, part, tally)
        for score in scores
        for (part, _), tally in score.tallies.items()
        if not tally.metric.check
    ]
    samples = [score.sample(tally) for score, _, tally in listed]
    intervals = claims.intervals(samples, scores[0].chosen.draws, scores[0].chosen.seed)
    return [
        _rate(shown, score, part, tally, (sample.statistic.estimate, *interval))
        for (score, part, tally), sample, interval in zip(listed, samples, intervals, strict=True)
    ]


def _rate(
    shown: Presentation, score: Score, part: Part, tally: Tally, values: tuple[float, float, float]
) -> Rate:
    """Return a tally as a rate, given its value and the two ends of its interval."""
    row: Row = {"model": score.model}
    row.update(zip(shown.columns, (*part, tally.metric.name), strict=True))
    row["count"], row["n"] = tally.out_of
    row["value"], row["ci_low"], row["ci_high"] = map(tidy, values)
    row["unread"] = sum(item in tally.counts for item in score.unread)
    words = [shown.plain_names.get(word, word) for word in part]
    hits, cases = (_link(shown, score.model, tally, to_all=to_all) for to_all in (False, True))
    return Rate(score.model, part, tally.metric, row, words, hits, cases)


def _link(shown: Presentation, model: str, tally: Tally, *, to_all: bool) -> str:
    """Return a link that opens the report's case browser on the cases behind one number.

    The link lists the answers that the number counts or, with `to_all`, all the cases of its
    denominator. A difference of two rates counts no one label, so its link always lists all cases.
    """
    metric = tally.metric
    groups = filter(None, (tally.group, metric.versus))
    columns = [shown.column(group, slot) for group in groups for slot in metric.slots]
    filters = {"model": model}
    # Event recall counts sounds and not answers, and a MIX clip has two sounds. The page then says
    # how many sounds the listed answers stand for.
    if unit := getattr(metric.count, "unit", ""):
        filters["unit"] = unit
        if to_all:
            filters["each"] = "2"
    if metric.labels and not to_all:
        if len(columns) == 1:  # The page has a menu of labels for each single condition.
            return tables.view(shown.task.name, {columns[0]: metric.labels}, **filters)
        filters["label"] = "|".join(metric.labels)
    return tables.view(shown.task.name, None, **filters, condition="|".join(columns))
