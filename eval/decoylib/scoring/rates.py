"""Metrics with their intervals, as rows of a summary, a table and a figure."""

from collections.abc import Sequence
from typing import NamedTuple

from ..base import charts, console
from ..base.records import Row
from ..base.tables import ARROWS, Links, Table, minus
from .metrics import Metric, Part


class Rate(NamedTuple):
    """One model's metric in one part."""

    model: str
    part: Part
    metric: Metric
    row: Row  # of the summary
    shown: list[str]  # the part, in plain words
    link: str  # to the cases that count toward it
    whole: str  # to all its cases

    @property
    def cells(self) -> list[str]:
        """Its value, counts and interval, for a person to read."""
        places, scale = (1, 100) if self.metric.scale == 100 else (2, 1)
        keys = ("value", "ci_low", "ci_high")
        value, low, high = (f"{scale * self.row[key]:.{places}f}" for key in keys)
        is_share = self.row["count"] is not None and not self.metric.is_signed
        counts = ("{count}/{n}" if is_share else "n = {n}").format_map(self.row)
        return [value, counts, f"[{low}, {high}]"]

    @property
    def with_interval(self) -> str:
        value, _, interval = self.cells
        return minus(f"{value} {interval}")


def plain(rates: Sequence[Rate], columns: Sequence[str]) -> str:
    """Return one model's rates, for the terminal."""
    lines = [["", *own.part, own.metric.name, own.metric.better, *own.cells] for own in rates]
    header = ["", *columns, "better", "value", "count", "95% interval"]
    listing = console.table([header, *lines], left=len(columns) + 2)
    return f"{rates[0].model} (shares in %)\n{listing}"


def table(rates: Sequence[Rate], columns: Sequence[str], caption: str) -> Table:
    rows, links, left = [], Links(), len(columns) + 1
    for y, rate in enumerate(rates):
        metric = rate.metric.name.replace("_", " ") + ARROWS[rate.metric.better]
        rows.append([rate.model, *rate.shown, metric, str(rate.row["n"]), rate.with_interval])
        links |= {(y, left): rate.whole, (y, left + 1): rate.link}
    header = ["Model", *map(str.capitalize, columns), "n", "Value"]
    return Table(caption, header, rows, left, links=links)


def figure(rates: Sequence[Rate], titles: tuple[str, str]) -> str:
    """Return a chart of the shares, with their intervals."""
    groups: charts.Groups[tuple[float, float, float, str]] = {}
    links = {}
    for rate in (rate for rate in rates if rate.metric.scale == 100):
        heading = f"{', '.join(rate.shown)}: {rate.metric.name.replace('_', ' ')}"
        heading += f" ({rate.metric.better} is better)" if rate.metric.better else ""
        links[heading, rate.model] = rate.link
        value, low, high = (100 * rate.row[key] for key in ("value", "ci_low", "ci_high"))
        groups.setdefault(heading, []).append((rate.model, (value, low, high, rate.cells[1])))
    axis = "% of cases, or a difference in points, with 95% interval"
    return charts.intervals(titles, groups, axis, lambda own, model, _: links[own, model])
