"""One run's diagnosis: why its cases fail, where, what it says instead, and what to try next."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from html import escape

from ..base import charts, tables
from ..base.charts import Figure, Share
from ..base.console import InputError
from ..base.output_files import csv_text, json_text
from ..base.records import Row, grouped
from ..rules import prose
from ..scoring import claims
from ..scoring.failures import RIGHT, Cause, CauseTable
from ..scoring.metrics import Tally, tidy
from ..scoring.score import Score
from ..tasks import captions
from . import diagnosis_screen, factors
from .case_causes import CaseCauses
from .diagnosis_screen import Dependence

_COLUMNS = {
    "causes": "cohort cause count n share ci_low ci_high",
    "factors": "cohort metric factor level rate ci_low ci_high n p_holm",
    "wrong_answers": "answer count label id",
    "moves": "from to count n",
}


class Diagnosis:
    """What `diagnose` finds. `causes`, `factors`, `wrong_answers` and `moves` are its rows."""

    def __init__(self, score: Score, baseline: Score | None = None) -> None:
        self._score = score
        self._causes = _of_whole_run(score)
        self._baseline = _of_whole_run(baseline) if baseline else None

    @cached_property
    def causes(self) -> list[Row]:
        """The share of each group's cases that have each cause."""
        tallies = self._causes.tallies
        intervals = _intervals(self._score, list(tallies.values()))
        return [
            {"cohort": group, "cause": cause, "count": tally.totals[0], "n": len(tally.counts)}
            | {"share": tally.value, **interval}
            for ((group, cause), tally), interval in zip(tallies.items(), intervals, strict=True)
        ]

    @cached_property
    def _dependences(self) -> list[Dependence]:
        """Each headline rate with each factor's effect on it, the strongest factor first."""
        score = self._score
        plain = {key: tally for key, tally in score.tallies.items() if tally.is_yes_or_no}
        headline = {
            key: plain[key] for key in plain if plain[key].metric.outcome in (RIGHT, "decoy")
        }
        rates = headline or plain
        fields = factors.of_suite(score.suite)
        effects = factors.effects(list(rates.values()), fields, score.chosen.seed)
        return [
            Dependence(part, tally.metric, effect, factors.sliced(tally, fields[effect.factor]))
            for ((part, _), tally), of_rate in zip(rates.items(), effects, strict=True)
            for effect in of_rate
        ]

    @cached_property
    def factors(self) -> list[Row]:
        """Each headline rate within each level of each factor."""
        levels = [
            (dependence, level, tally)
            for dependence in self._dependences
            for level, tally in dependence.by_level.items()
        ]
        intervals = _intervals(self._score, [tally for *_, tally in levels])
        return [
            {"cohort": " ".join(part), "metric": metric.name, "factor": effect.factor}
            | {"level": level, "rate": tally.value, **interval}
            | {"n": len(tally.counts), "p_holm": effect.p}
            for ((part, metric, effect, _), level, tally), interval in zip(
                levels, intervals, strict=True
            )
        ]

    @cached_property
    def wrong_answers(self) -> list[Row]:
        """The answers on which a case failed, by their normalised text, the commonest first."""
        score = self._score
        by_case = self._causes.by_case
        blamed = (blame for name in sorted(by_case) for blame in by_case[name])
        failed = dict.fromkeys(item for cause, item in blamed if cause.name != RIGHT)
        texts = {item: score.readings[item].final or score.readings[item].text for item in failed}
        alike = grouped(failed, lambda item: prose.normalise(texts[item]))
        return [
            {"answer": texts[items[0]], "count": len(items)}
            | {"label": score.rulings[items[0]].meaning, "id": items[0].id}
            for items in sorted(alike.values(), key=len, reverse=True)
        ]

    @cached_property
    def moves(self) -> list[Row]:
        """What became of the cases with each of the baseline's causes, if both runs have them."""
        baseline = self._baseline
        if not baseline:
            return []
        shared = sorted(baseline.by_case.keys() & self._causes.by_case.keys())
        rows = []
        for cause in baseline.known:
            cases = [name for name in shared if cause in baseline.names(name)]
            became = Counter(" and ".join(self._causes.names(name)) for name in cases)
            for now, count in became.most_common():
                rows.append({"from": cause, "to": now, "count": count, "n": len(cases)})
        return rows

    def files(self) -> dict[str, str]:
        """Return the text of each of the command's files, by the file's name."""
        files = {}
        for name, columns in _COLUMNS.items():
            if self._baseline or name != "moves":
                rows = map(dict.values, getattr(self, name))
                files[f"{name}.csv"] = csv_text(columns.split(), rows)
        signature = claims.signed(self._score.signature, self._score.chosen.resample)
        about = captions.saved_details(self._score) | {"signature": str(signature)}
        return files | {"diagnosis.json": json_text(about)}

    def __repr__(self) -> str:
        sections = [
            diagnosis_screen.opening(self._score),
            diagnosis_screen.why(self._causes),
            diagnosis_screen.since(self._baseline.score, self.moves) if self._baseline else [],
            diagnosis_screen.where(self._score, self._dependences),
            diagnosis_screen.instead(self.wrong_answers),
            diagnosis_screen.next_step(self._causes),
            ["These findings describe one run. They do not prove what happens inside the model."],
        ]
        return "\n\n".join("\n".join(lines) for lines in sections if lines)

    def _repr_html_(self) -> str:
        """Let a notebook show the screen."""
        return f"<pre>{escape(repr(self))}</pre>"


def _of_whole_run(score: Score) -> CaseCauses:
    """Return a run's causes, refusing a run that was never asked where a case can fail."""
    causes = CaseCauses(score)
    if not causes.by_case:
        needed = dict.fromkeys(failure.slot.split()[-1] for failure in causes.table.failures)
        raise InputError(
            f"{score.sources[0].name} cannot be diagnosed: a case counts as right or wrong by its "
            f"answer under the condition {' and '.join(needed)}, and no such answer is scored. "
            "Ask the model under that condition too, and leave it in --conditions."
        )
    return causes


def _intervals(score: Score, tallies: Sequence[Tally]) -> Iterator[Row]:
    """Yield the two ends of each tally's interval, in percent."""
    samples = list(map(score.sample, tallies))
    for low, high in claims.intervals(samples, score.chosen.draws, score.chosen.seed):
        yield {"ci_low": tidy(100 * low), "ci_high": tidy(100 * high)}


def figure(scores: Sequence[Score]) -> Figure | None:
    """Return some runs' causes as a chart whose cells lead to their cases, if they have any."""
    runs = [causes for causes in map(CaseCauses, scores) if causes.by_case]
    if not runs:
        return None
    known = {name: cause for causes in runs for name, cause in causes.known.items()}
    rows: charts.Groups[list[Share]] = {}
    for causes in runs:
        for group in dict.fromkeys(group for group, _ in causes.tallies):
            shares = [_share(causes.tallies.get((group, name))) for name in known]
            rows.setdefault(group, []).append((causes.score.model, shares))
    task = scores[0].task

    def link(group: str, model: str, column: int) -> str:
        return tables.view(task.name, model=model, group=group, cause=list(known)[column])

    titles = "Why cases fail, in % of cases", captions.origin(scores)
    svg = charts.heat(titles, rows, [name.replace("_", " ") for name in known], link)
    return Figure(f"{task.name}_causes", svg, _figure_caption(runs[0].table, known.values()))


def _share(tally: Tally | None) -> Share:
    """Return how many cases have a cause, and of how many. An impossible cause has no tally."""
    return (tally.totals[0], len(tally.counts)) if tally else (0, 0)


def _figure_caption(table: CauseTable, causes: Iterable[Cause]) -> str:
    """Return the caption of the chart of causes, which says what each of its columns means."""
    sentences = ["Each cell is the percentage of cases with a cause. A dash means that none can."]
    if len(table.failures) > 1:
        sentences.append(
            "A case that fails in two ways has two causes, so a row can add up to more than 100."
        )
    for cause in causes:
        sentences.append(f"“{cause.name.replace('_', ' ')}” means that {clause_of(cause)}.")
    return " ".join(sentences)


def clause_of(cause: Cause) -> str:
    """Return a cause's meaning as a clause with a subject, such as "the model copies the text"."""
    return f"the model {cause.meaning}"
