"""Metrics with their intervals, as rows of a summary, a table and a figure."""

from collections.abc import Sequence
from typing import NamedTuple

from ..base import charts, console
from ..base.records import Row
from ..base.tables import ARROWS, Links, Table, minus
from ..scoring.metrics import Metric, Part

_NUMBERS = ("value", "ci_low", "ci_high")


class Rate(NamedTuple):
    """One model's metric in one part."""

    model: str
    part: Part
    metric: Metric
    row: Row  # This is its row in the summary.
    shown: list[str]  # This is the part, in plain words.
    hits_link: str  # In the report, this leads to the cases that count toward it.
    cases_link: str  # This leads to all its cases.

    @property
    def cells(self) -> list[str]:
        """Its value, its counts and its interval, for a person to read."""
        scale = self.metric.scale
        places = 1 if scale == 100 else 2
        value, low, high = (f"{scale * self.row[key]:.{places}f}" for key in _NUMBERS)
        is_share = self.row["count"] is not None and not self.metric.is_signed
        counts = ("{count}/{n}" if is_share else "n = {n}").format_map(self.row)
        return [value, counts, f"[{low}, {high}]"]

    @property
    def with_interval(self) -> str:
        value, _, interval = self.cells
        return minus(f"{value} {interval}")


def plain(rates: Sequence[Rate], columns: Sequence[str]) -> str:
    """Return one model's rates, for the terminal."""
    lines = [["", *rate.part, rate.metric.name, rate.metric.better, *rate.cells] for rate in rates]
    header = ["", *columns, "better", "value", "count", "95% interval"]
    listing = console.table([header, *lines], left=len(columns) + 2)
    return f"{rates[0].model} (shares in %)\n{listing}"


def table(rates: Sequence[Rate], columns: Sequence[str], caption: str) -> Table:
    """Return a table with a row for each rate. `columns` head the words of a part and a metric."""
    rows = []
    links = Links()
    left = len(columns) + 1
    for y, rate in enumerate(rates):
        metric = rate.metric.name.replace("_", " ") + ARROWS[rate.metric.better]
        rows.append([rate.model, *rate.shown, metric, str(rate.row["n"]), rate.with_interval])
        links[y, left] = rate.cases_link
        links[y, left + 1] = rate.hits_link
    header = ["Model", *map(str.capitalize, columns), "n", "Value"]
    return Table(caption, header, rows, left, links=links)


def figure(rates: Sequence[Rate], titles: tuple[str, str]) -> str:
    """Return a chart of the shares, with their intervals."""
    groups: charts.Groups[tuple[float, float, float, str]] = {}
    links = {}
    for rate in rates:
        if rate.metric.scale != 100:
            continue
        heading = f"{', '.join(rate.shown)}: {rate.metric.name.replace('_', ' ')}"
        if rate.metric.better:
            heading += f" ({rate.metric.better} is better)"
        links[heading, rate.model] = rate.hits_link
        value, low, high = (100 * rate.row[key] for key in _NUMBERS)
        groups.setdefault(heading, []).append((rate.model, (value, low, high, rate.cells[1])))
    axis = "% of cases, or a difference in points, with 95% interval"
    return charts.intervals(titles, groups, axis, lambda heading, model, _: links[heading, model])
