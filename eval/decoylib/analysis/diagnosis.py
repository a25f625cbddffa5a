"""One run's diagnosis: why its cases fail, where, what it says instead, and what to try next."""

import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import cycle

from ..base import charts, console, tables
from ..base.charts import Figure
from ..base.console import excerpt
from ..base.output_files import csv_text, json_text
from ..base.records import Row, grouped
from ..rules import prose
from ..scoring import claims
from ..scoring.failures import RIGHT, UNDETERMINED, Cause
from ..scoring.items import Item
from ..scoring.metrics import Counts, Is, Metric, Tally, tidy
from ..scoring.score import Score
from ..tasks import captions
from ..tasks.captions import origin
from ..tasks.registry import PRESENTATIONS
from . import experiments, factors

_COLUMNS = {
    "causes": "cohort cause count n share ci_low ci_high",
    "factors": "cohort metric factor level rate ci_low ci_high n p_holm",
    "wrong_answers": "answer count label id",
    "moves": "from to count n",
}
_WIDTH, _MOST_FACTORS, _MOST_ANSWERS = 100, 7, 4  # on the screen
_COLOURS = (
    charts.BLUE,
    charts.GRAY,
    charts.YELLOW,
    charts.PURPLE,
    charts.VERMILION,
    charts.SKY,
    "#009e73",
)


def _table(*scores: Score) -> dict[str, Cause]:
    """Return the causes that some runs can have, by name and in order."""
    seen = [cause for score in scores for cause, _ in score.causes.values()]
    groups = {item.group for score in scores for _, item in score.causes.values()}
    listed = [own for own in scores[0].task.causes if groups & {*(own.groups or groups)}]
    ordered = sorted([*listed, *seen], key=lambda own: (own.name != RIGHT, own is UNDETERMINED))
    return {cause.name: cause for cause in ordered}


def _counts(score: Score) -> dict[str, Counter[str]]:
    """Return how many cases of each group have each cause."""
    cases = grouped(score.causes.values(), lambda own: own[1].group)
    names = (name for name in score.task.groups or sorted(cases) if name in cases)
    return {name: Counter(cause.name for cause, _ in cases[name]) for name in names}


def figure(scores: list[Score]) -> Figure:
    """Return the runs' causes as a chart whose bars lead to their cases."""
    table, task = _table(*scores), scores[0].task
    bars: charts.Groups[list[int]] = {}
    for score in scores:
        for group, counts in _counts(score).items():
            bars.setdefault(group, []).append((score.model, [counts[name] for name in table]))

    def link(group: str, model: str, number: int) -> str:
        return tables.view(
            task.name, model=model, group=group, cause=[*table, "|".join(table)][number]
        )

    legend = list(zip((name.replace("_", " ") for name in table), cycle(_COLOURS), strict=False))
    svg = charts.stacked(("Why cases fail", origin(scores)), bars, legend, "% of cases", link)
    said = "; ".join(f"{name.replace('_', ' ')}: {own.meaning}" for name, own in table.items())
    return Figure(f"{task.name}_causes", svg, f"Each case has the first cause that fits. {said}.")


class Diagnosis:
    """`causes`, `factors`, `wrong_answers` and `moves` are the rows of its files."""

    def __init__(self, score: Score, baseline: Score | None = None) -> None:
        self.score, self.baseline = score, baseline
        self._table, self._counts = _table(score, *filter(None, [baseline])), _counts(score)
        self._named: list[tuple[float, str]] = []  # the factors that pass: strength, and a line
        self.causes, self.factors = self._causes(), list(self._factors())

    def _with_intervals(self, rows: list[tuple[Row, Tally]]) -> Iterator[tuple[Row, Tally, Row]]:
        chosen, samples = self.score.chosen, [self.score.sample(own) for _, own in rows]
        bounds = claims.intervals(samples, chosen.draws, chosen.seed)
        for (row, tally), (low, high) in zip(rows, bounds, strict=True):
            yield row, tally, {"ci_low": tidy(100 * low), "ci_high": tidy(100 * high)}

    def _causes(self) -> list[Row]:
        cases = [(cause.name, replace(main)) for cause, main in self.score.causes.values()]
        rows = []
        for group, counts in self._counts.items():
            for name in (n for n in self._table if counts[n] or self._applies(n, group)):
                hits: dict[Item, Counts] = {
                    item: (int(own == name), 1) for own, item in cases if item.group == group
                }
                row = {"cohort": group, "cause": name, "count": counts[name], "n": counts.total()}
                rows.append((row, Tally(Metric(name, (), Is()), group, hits)))
        return [row | {"share": own.value} | ends for row, own, ends in self._with_intervals(rows)]

    def _applies(self, name: str, group: str) -> bool:
        return any(
            own.name == name and group in (own.groups or [group]) for own in self.score.task.causes
        )

    def _factors(self) -> Iterator[Row]:
        score, rows = self.score, []
        every, plain = (
            factors.of_suite(score.suite),
            {k: t for k, t in score.tallies.items() if t.is_yes_or_no},
        )
        headline = {k: t for k, t in plain.items() if t.metric.outcome in ("right", "decoy")}
        for (part, metric), tally in (headline or plain).items():
            items, named = sorted(tally.counts, key=lambda item: item.name), list[str]()
            levels = factors.candidates(every, items)
            for effect in factors.effects(tally, items, levels, score.chosen.seed):
                own = levels[effect.factor]
                slices = factors.sliced(tally, dict(zip((i.id for i in items), own, strict=True)))
                keys = {"cohort": " ".join(part), "metric": metric, "factor": effect.factor}
                rows += [
                    (keys | {"level": level, "p": effect.p}, one) for level, one in slices.items()
                ]
                if claims.is_significant(effect.p) and not any(
                    factors.say_the_same(own, levels[other]) for other in named
                ):
                    named.append(effect.factor)
                    self._named.append(
                        (effect.strength, self._factor_line(part, effect.factor, slices))
                    )
        for row, tally, ends in self._with_intervals(rows):
            p = row.pop("p")
            yield row | {"rate": tally.value} | ends | {"n": len(tally.counts), "p_holm": p}

    def _factor_line(self, part: tuple[str, ...], factor: str, slices: dict[str, Tally]) -> str:
        large = {level: own for level, own in slices.items() if len(own.counts) >= 5}
        metric, shown = next(iter(slices.values())).metric, large if len(large) > 1 else slices
        ordered = sorted(
            shown, key=lambda level: shown[level].value or 0, reverse=metric.better == "lower"
        )
        worst, best = (f"{shown[own].value:.0f}% ({own[:20]})" for own in (ordered[0], ordered[-1]))
        where = " ".join(
            PRESENTATIONS[self.score.task].plain_names.get(word, word) for word in part
        )
        return (
            f"{where}: {metric.called or 'right'} answers by {factor}: worst {worst}, best {best}"
        )

    @cached_property
    def wrong_answers(self) -> list[Row]:
        """The answers on which a case failed, by their normalised text, the commonest first."""
        score = self.score
        slots = {
            slot for cause in score.task.causes if cause.name == RIGHT for slot, _ in cause.tests
        }
        wrong = {
            item: score.answer(item)
            for name, (cause, main) in sorted(score.causes.items())
            for slot, item in score.cases.by_name[name].items()
            if cause.name != RIGHT and (slot in slots or item is main)
            if not score.is_right(item)
        }
        alike = grouped(
            wrong.values(), lambda own: prose.normalise(own.reading.final or own.reading.text)
        )
        return [
            {"answer": own[0].reading.final or own[0].reading.text, "count": len(own)}
            | {"label": own[0].ruling.meaning, "id": own[0].item.id}
            for own in sorted(alike.values(), key=len, reverse=True)
        ]

    @cached_property
    def moves(self) -> list[Row]:
        """What became of each of the baseline's causes, on the cases that both runs have."""
        old, new = self.baseline.causes if self.baseline else {}, self.score.causes
        went = grouped((name for name in old if name in new), lambda name: old[name][0].name)
        return [
            {"from": cause, "to": now, "count": count, "n": len(went[cause])}
            for cause in self._table
            for now, count in Counter(
                new[name][0].name for name in sorted(went.get(cause, ()))
            ).most_common()
        ]

    def files(self) -> dict[str, str]:
        names = [name for name in _COLUMNS if self.baseline or name != "moves"]
        files = {
            f"{n}.csv": csv_text(_COLUMNS[n].split(), map(dict.values, getattr(self, n)))
            for n in names
        }
        signature = str(claims.signed(self.score.signature, self.score.chosen.resample))
        return files | {
            "diagnosis.json": json_text(captions.about(self.score) | {"signature": signature})
        }

    def __str__(self) -> str:
        score, task = self.score, PRESENTATIONS[self.score.task]
        lines = _wrapped(f"{score.model} on {origin([score])}.") + _wrapped(task.setting)
        lines += [
            "",
            "WHY. Each case gets the first cause that fits. In % (number), by part of the suite:",
        ]
        shown = [
            [name, own.meaning, *(self._cell(name, g) for g in self._counts)]
            for name, own in self._table.items()
        ]
        lines += console.table([["", "", *self._counts], *shown], left=2).split("\n")
        lines += task.remarks(score)
        if self.baseline:
            lines += ["", f"SINCE {self.baseline.model}. Where its cases went:"]
        for cause, rows in grouped(self.moves, lambda row: row["from"]).items():
            went = ", ".join("{count} {to}".format_map(row) for row in rows)
            lines += _wrapped(f"{cause} ({rows[0]['n']}): {went}", "  ")
        lines += ["", "WHERE. What the rates depend on beyond chance:"]
        named = [line for _, line in sorted(self._named, reverse=True)[:_MOST_FACTORS]]
        lines += [
            row for line in named or ["No field of the suite does."] for row in _wrapped(line, "  ")
        ]
        lines += [
            "",
            "INSTEAD. Its commonest wrong answers, each with an id for the command `explain`:",
        ] * bool(self.wrong_answers)
        common = self.wrong_answers[:_MOST_ANSWERS]
        lines += [
            f"  {row['count']:5,} x {excerpt(row['answer'], 50)}, such as {row['id']}"
            for row in common
        ]
        return "\n".join(
            [*lines, "", *self._next(), "", "This describes one run, and proves no mechanism."]
        )

    def _cell(self, name: str, group: str) -> str:
        counts = self._counts[group]
        is_there = counts[name] or self._applies(name, group)
        return f"{100 * counts[name] / counts.total():.0f} ({counts[name]})" if is_there else ""

    def _next(self) -> list[str]:
        failed = Counter(own.name for own, _ in self.score.causes.values() if own.name != RIGHT)
        if not failed:
            return ["NEXT. Nothing failed."]
        ((name, count),), lines = failed.most_common(1), []
        lead = f"NEXT. The largest cause is {name}: {count:,} of {failed.total():,} failures. "
        for cause in dict.fromkeys(own for own in (name, UNDETERMINED.name) if failed[own]):
            why, command = experiments.suggested(self._table[cause].experiment, self.score)
            lines += _wrapped(lead * (cause == name) + why) + experiments.typed(command, _WIDTH)
        return lines


def _wrapped(text: str, indent: str = "") -> list[str]:
    return textwrap.wrap(text, _WIDTH, initial_indent=indent, subsequent_indent=indent * 2)
