"""The sections of the screen that `diagnose` prints, each as a list of lines."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..base import console
from ..base.console import excerpt, plural
from ..base.records import Row, grouped
from ..scoring.failures import RIGHT, UNDETERMINED
from ..scoring.metrics import Metric, Part, Tally
from ..scoring.score import Score
from ..tasks import captions
from ..tasks.registry import PRESENTATIONS
from . import experiments, factors
from .case_causes import CaseCauses, Shift
from .factors import Effect

_WIDTH = 100
_MOST_FACTORS = 7
_MOST_ANSWERS = 4
_FEWEST_IN_A_LEVEL = 5  # A smaller level is not called the worst or the best, if others are larger.


class Dependence(NamedTuple):
    """One rate, and how it depends on one factor."""

    part: Part
    metric: Metric
    effect: Effect
    by_level: dict[str, Tally]


def _wrapped(text: str, indent: str = "") -> list[str]:
    return textwrap.wrap(text, _WIDTH, initial_indent=indent, subsequent_indent=indent * 2)


def opening(score: Score) -> list[str]:
    lines = _wrapped(f"{score.model} on {captions.origin([score])}.")
    if caution := captions.caution(score):
        lines += _wrapped(f"Take care: {caution}")
    return lines + _wrapped(PRESENTATIONS[score.task].setting)


def why(causes: CaseCauses) -> list[str]:
    """Return the table of causes, and what is needed to read it."""
    groups = list(dict.fromkeys(group for group, _ in causes.tallies))
    rows = [["", "The model...", *groups]]
    for name, cause in causes.known.items():
        tallies = [causes.tallies.get((group, name)) for group in groups]
        if any(tallies):
            cells = (f"{tally.value:.0f} ({tally.totals[0]})" if tally else "" for tally in tallies)
            rows.append([name, cause.meaning, *cells])
    lines = ["WHY. Each cell is the % of cases with that cause, and their number in brackets."]
    lines += console.table(rows, left=2).split("\n")
    for remark in _remarks(causes):
        lines += _wrapped(remark)
    if causes.shifts:
        lines.append("Answers also change by chance, so the cases that got better are counted too:")
    for shift in causes.shifts:
        lines += _wrapped(_shift_line(shift, causes.shifts), "  ")
    return lines


def _remarks(causes: CaseCauses) -> Iterator[str]:
    """Yield the sentences that say how to read the table of causes."""
    score = causes.score
    if twice := sum(len(causes.names(case)) > 1 for case in causes.by_case):
        yield f"A case can fail in two ways, and then has two causes. Here {twice:,} do."
    if unasked := len(score.cases.by_name) - len(causes.by_case):
        yield f"Left out, for lack of the answers that decide a case: {plural(unasked, 'case')}."
    if causes.is_deaf:
        return
    for condition in sorted(causes.stand_ins):
        yield f"Where the run has no answer with the sound alone, that under {condition} stands in."
    yield from PRESENTATIONS[score.task].remarks(score)


def _shift_line(shift: Shift, every: Sequence[Shift]) -> str:
    has_twin = sum(other.cause.name == shift.cause.name for other in every) > 1
    name = f"{shift.cause.name} (the {shift.failure})" if has_twin else shift.cause.name
    verdict = "more than chance" if shift.is_real else "so no harm is shown"
    counts = f"{shift.worse:,} got worse and {shift.better:,} got better"
    return f"{name}: {counts}, {verdict} (p = {shift.p:.2g})."


def since(baseline: Score, moves: Sequence[Row]) -> list[str]:
    lines = _wrapped(f"SINCE {baseline.model}. The cases that had each cause there now have these:")
    for cause, rows in grouped(moves, lambda row: row["from"]).items():
        became = ", ".join(f"{row['count']} {row['to']}" for row in rows)
        lines += _wrapped(f"{cause} ({rows[0]['n']}): {became}", "  ")
    return lines


def where(score: Score, dependences: Sequence[Dependence]) -> list[str]:
    """Return the factors that pass their test. Of two that say the same, only one is named."""
    named: list[Dependence] = []
    for dependence in dependences:
        if dependence.effect.is_beyond_chance and not _repeats(dependence, named):
            named.append(dependence)
    named.sort(key=lambda dependence: -dependence.effect.strength)
    sentences = [_factor_line(score, dependence) for dependence in named[:_MOST_FACTORS]]
    lines = ["WHERE. These fields of the suite change a rate by more than chance would:"]
    for sentence in sentences or ["No field of the suite does."]:
        lines += _wrapped(sentence, "  ")
    return lines


def _repeats(dependence: Dependence, named: Sequence[Dependence]) -> bool:
    """Return whether a factor says the same as one that is named for the same rate already."""
    of_rate = (other for other in named if other[:2] == dependence[:2])
    levels = dependence.effect.levels
    return any(factors.say_the_same(levels, other.effect.levels) for other in of_rate)


def _factor_line(score: Score, dependence: Dependence) -> str:
    part, metric, effect, by_level = dependence
    large = [level for level, tally in by_level.items() if len(tally.counts) >= _FEWEST_IN_A_LEVEL]
    rates = {level: by_level[level].value or 0 for level in (large if len(large) > 1 else by_level)}
    ordered = sorted(rates, key=rates.__getitem__, reverse=metric.better == "lower")
    worst, best = (f"{rates[level]:.0f}% ({level[:20]})" for level in (ordered[0], ordered[-1]))
    place = " ".join(PRESENTATIONS[score.task].plain_names.get(word, word) for word in part)
    answers = f"{metric.called or 'right'} answers"
    return f"{place}: {answers} by {effect.factor}: worst {worst}, best {best}"


def instead(wrong_answers: Sequence[Row]) -> list[str]:
    if not wrong_answers:
        return []
    lines = [
        "INSTEAD. These are the commonest wrong answers. `explain ID --predictions RUN` shows one."
    ]
    for row in wrong_answers[:_MOST_ANSWERS]:
        lines.append(f"  {row['count']:5,} x {excerpt(row['answer'], 50)}, such as {row['id']}")
    return lines


def _weights(causes: CaseCauses) -> Counter[str]:
    """Return how many cases each cause is to blame for.

    A change between two conditions counts only if it is beyond chance, and then by how far the
    cases that got worse outnumber those that got better.
    """
    weights: Counter[str] = Counter()
    for (_, name), tally in causes.tallies.items():
        if name != RIGHT and not causes.known[name].between:
            weights[name] += tally.totals[0]
    for shift in causes.shifts:
        if shift.is_real:
            weights[shift.cause.name] += shift.worse - shift.better
    return +weights


def next_step(causes: CaseCauses) -> list[str]:
    """Return the largest cause that is to blame, and the experiment that it calls for."""
    failed = [names for names in map(causes.names, causes.by_case) if names != [RIGHT]]
    if not failed:
        return ["NEXT. No case failed."]
    weights = _weights(causes)
    if not weights:
        return _wrapped(
            "NEXT. No cause stands out: every failure is a change that may be chance. A suite with "
            "more cases would tell."
        )
    ((largest, _),) = weights.most_common(1)
    count = sum(largest in names for names in failed)
    lead = f"NEXT. The largest cause is {largest}: {count:,} of {len(failed):,} failures. "
    lines = _experiment(lead, causes, largest)
    if weights[UNDETERMINED.name] and largest != UNDETERMINED.name:
        lines += _experiment("Some failures are undetermined. ", causes, UNDETERMINED.name)
    return lines


def _experiment(lead: str, causes: CaseCauses, name: str) -> list[str]:
    reason, commands = experiments.suggested(causes.known[name].experiment, causes.score)
    typed = (line for command in commands for line in experiments.typed(command, _WIDTH))
    return [*_wrapped(lead + reason), *typed]
