"""A study's findings as its tables and figures need them: in order, named, and easy to look up."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from ..base import signatures
from ..base.console import InputError
from ..base.records import Row, natural_order
from ..base.signatures import Signature
from ..base.tables import minus
from ..scoring import claims
from ..scoring.metrics import Metric
from ..scoring.sources import ROUTES
from ..tasks import captions
from . import contrasts, grid_runs
from .contrasts import Findings
from .grid_checks import Levels
from .grid_runs import MetricKey
from .grids import Grid

_ByCell = dict[tuple[Levels, MetricKey], Row]


class Looks(NamedTuple):
    """What the user chose of how a study is shown."""

    names: Mapping[str, str]  # These replace the names of factors, their values and metrics.
    order: Sequence[str] = ()  # The rows with these values come first.
    metrics: Sequence[str] = ()  # These are shown in place of the task's usual ones.


class StudyView:
    def __init__(self, grid: Grid, findings: Findings, looks: Looks) -> None:
        self.grid = grid
        self.findings = findings
        self.looks = looks
        self.metrics = grid.metrics
        self.means = self._by_cell(findings.means, "metric")
        self.changes = self._by_cell(findings.contrasts, "metric")
        # A flow is known by its part, and by the outcome that the decoy's answers went to.
        self.flows = self._by_cell((row for row in findings.flows if row["from"] == "decoy"), "to")
        values = {value for group in grid.groups for value in group}
        metric_names = {metric.name for task in grid.tasks for metric in task.metrics}
        _check_known("--name", looks.names, {*values, *grid.by, *metric_names})
        _check_known("--order", looks.order, values)
        self._short = _shortened({*values, *grid.by})
        self.groups = sorted(grid.groups, key=self._rank)
        self.cautions = {
            group: run.caution for group in self.groups for run in grid.groups[group] if run.caution
        }
        filled = {key for _, key in self.means}
        self._keys = [key for key in self.metrics if key in filled]
        # These are the metrics that the tables and figures show, in order.
        self.columns = self._named_columns() if looks.metrics else self._usual_columns()
        self.parts = list(dict.fromkeys(part for part, _ in self.columns))

    def _by_cell(self, rows: Iterable[Row], last: str) -> _ByCell:
        by = self.grid.by
        return {(tuple(row[name] for name in by), (row["cohort"], row[last])): row for row in rows}

    def _rank(self, group: Levels) -> list[tuple[object, ...]]:
        """Return the key that sorts rows: the user's order first, and then each baseline.

        Routes have their own order, and values that differ only in their numbers are sorted by
        those. The rest stay in the order of their runs.
        """
        order = list(self.looks.order)
        baseline = self.grid.baselines.get(group, group)
        ranks: list[tuple[object, ...]] = []
        for at, value in enumerate(group):
            given = [_without_numbers(other[at]) for other in self.grid.groups]
            place = ROUTES.index(value) if value in ROUTES else given.index(_without_numbers(value))
            chosen = order.index(value) if value in order else len(order)
            size = number(value) or 0.0
            ranks.append((chosen, value != baseline[at], place, size, natural_order(value)))
        return ranks

    def _named_columns(self) -> list[MetricKey]:
        """Return the metrics that --metrics names, in its order."""
        columns = []
        for name in self.looks.metrics:
            named = [key for key in self._keys if grid_runs.is_named(key, name)]
            if not named:
                known = ", ".join(sorted({metric for _, metric in self._keys}))
                raise InputError(
                    f"--metrics has {name!r}. Choose from {known}; or name a part too, as in "
                    f"{grid_runs.path_of(self._keys[0])}."
                )
            columns += named
        return list(dict.fromkeys(columns))

    def _usual_columns(self) -> list[MetricKey]:
        """Return each part's metrics of right, decoy and unknown answers, and any rare one."""
        tasks = self.grid.tasks
        counts_right = any(metric.outcome == "right" for task in tasks for metric in task.metrics)
        if not (counts_right and any(metric.outcome for metric in self.metrics.values())):
            return self._keys
        columns = []
        for part in dict.fromkeys(part for part, _ in self._keys):
            of_part = [(part, metric.name) for metric in self.outcomes(part).values()]
            rare = [key for key in self._keys if key[0] == part and self.metrics[key].is_rare]
            of_part[2:2] = filter(self.is_worth_showing, rare)
            columns += of_part
        return columns

    def is_worth_showing(self, key: MetricKey) -> bool:
        """Return whether the study has a metric, and, if it is a rare one, some row is not 0."""
        means = [
            self.means[group, key]["mean"] for group in self.groups if (group, key) in self.means
        ]
        return bool(means) and (any(means) or not self.metrics[key].is_rare)

    def outcomes(self, part: str) -> dict[str, Metric]:
        """Return the metrics that say what became of a part's cases, by their outcome."""
        of_part = (metric for (its_part, _), metric in self.metrics.items() if its_part == part)
        by_outcome = {metric.outcome: metric for metric in of_part}
        order = ("right", "decoy", "unknown") if "decoy" in by_outcome else ()
        return {outcome: by_outcome[outcome] for outcome in order if outcome in by_outcome}

    def name(self, word: str) -> str:
        """Return how a factor, a value or a metric is shown."""
        return self.looks.names.get(word, self._short.get(word, word))

    def label(self, values: Sequence[str]) -> str:
        return ", ".join(map(self.name, values))

    def rounded(self, value: float, key: MetricKey, sign: str = "") -> str:
        """Return a metric's value as a table shows it. With sign "+", it always has a sign."""
        places = 1 if self.metrics[key].scale == 100 else 2
        return minus(f"{round(value, places) + 0.0:{sign}.{places}f}")

    @cached_property
    def slices(self) -> list[Row]:
        return contrasts.slices(self.grid)

    @property
    def signatures(self) -> list[str]:
        """The signatures of the scores, with the method of the tests and intervals."""
        scored = (Signature.parse(about["signature"]) for about in self.grid.about)
        resample = self.grid.chosen.resample
        return [str(claims.signed(signature, resample)) for signature in scored]

    @property
    def origin(self) -> str:
        """The dataset, and what sets these scores apart from the usual ones."""
        scored = [Signature.parse(about["signature"]) for about in self.grid.about]
        phrases = [captions.datasets(about["dataset"] for about in self.grid.about)]
        phrases += [f"rule {signature.scoring}" for signature in scored if signature.scoring]
        phrases += signatures.marks(scored)
        if self.cautions:
            phrases.append("see § in the table")
        return "; ".join(dict.fromkeys(phrases))


def number(text: str) -> float | None:
    """Return the number that a factor's value is, or None if it is no number."""
    return float(text) if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?", text) else None


def _without_numbers(value: str) -> str:
    return "0" if number(value) is not None else re.sub(r"\d+(\.\d+)?", "0", value)


def _check_known(option: str, given: Iterable[str], known: set[str]) -> None:
    if unknown := [word for word in given if word not in known]:
        raise InputError(f"{option} has {unknown[0]!r}. Choose from {', '.join(sorted(known))}.")


def _shortened(names: set[str]) -> dict[str, str]:
    """Return long names without their middles, where that leaves them distinct."""
    short = {name: f"{name[:20]}...{name[-25:]}" if len(name) > 48 else name for name in names}
    times = Counter(short.values())
    return {name: cut for name, cut in short.items() if times[cut] == 1}
