"""SVG charts with two axes, in panels: arrows between points, and curves with intervals."""

import math
from collections.abc import Callable, Sequence
from itertools import cycle
from typing import Any, NamedTuple

from . import charts
from .charts import BLUE, BOLD, INK, LETTER, MARGIN, PURPLE, RULE, SKY, VERMILION, box, faint, text

SIDE = 240  # A panel's plot is a square with this side.
_COLUMN_STEP = 320
_ROW_STEP = 320
_PANELS_PER_ROW = 3
_LEGEND_TOP = 66
_LEGEND_STEP = 18
_TICK_STEPS = (0.25, 0.5, 1, 2, 5, 10, 20, 50, 100)
_COLOURS = (BLUE, VERMILION, "#009e73", PURPLE, "#e69f00", SKY)
_DASHES = ("none", "6 3", "2 3")

_Pixel = tuple[float, float]


class _Stroke(NamedTuple):
    """The colour and the dash pattern with which a series is drawn."""

    colour: str
    dash: str


# Each series has a colour of its own. Once the colours run out, they are used again with dashes.
_STROKES = [_Stroke(colour, dash) for dash in _DASHES for colour in _COLOURS]


class Panel(NamedTuple):
    """One plot of a chart, with the titles of its x and y axes."""

    title: str
    axes: tuple[str, str]
    # Each series is a name and then its points. A point is (x, y), or (x, y, low, high).
    series: Sequence[Sequence[Any]]


class PlotArea(NamedTuple):
    """Where a panel's square lies on the page, and the ticks that its two axes span."""

    left: int
    bottom: int
    x_ticks: list[float]
    y_ticks: list[float]

    def pixel(self, x: float, y: float) -> _Pixel:
        """Return where on the page a point of the data is drawn."""
        return (
            self.left + SIDE * _fraction_along(self.x_ticks, x),
            self.bottom - SIDE * _fraction_along(self.y_ticks, y),
        )


def _fraction_along(ticks: list[float], value: float) -> float:
    """Return how far along an axis a value is, from 0 to 1. A lone tick lies in the middle."""
    return (value - ticks[0]) / (ticks[-1] - ticks[0]) if len(ticks) > 1 else 0.5


def line(points: Sequence[_Pixel], colour: str, dash: str = "none") -> str:
    """Return an SVG line through the points."""
    coordinates = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    stroke = f'stroke="{colour}" stroke-width="2" stroke-dasharray="{dash}"'
    return f'<polyline points="{coordinates}" fill="none" {stroke}/>'


def _dot(centre: _Pixel, colour: str, fill: str) -> str:
    """Return a small SVG circle with an outline in `colour`."""
    x, y = centre
    paint = f'fill="{fill}" stroke="{colour}" stroke-width="2"'
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4" {paint}/>'


def _round_ticks(values: Sequence[float]) -> list[float]:
    """Return a few evenly spaced round numbers that span the values, and at least 0 to 1."""
    low, high = min(0.0, *values), max(1.0, *values)
    step = next(step for step in _TICK_STEPS if high - low <= 5 * step)
    return [step * index for index in range(math.floor(low / step), math.ceil(high / step) + 1)]


def _plot(
    titles: tuple[str, str],
    panels: Sequence[Panel],
    draw_series: Callable[[PlotArea, Sequence[Any], _Stroke], list[str]],
    x_ticks_for: Callable[[Sequence[float]], list[float]],
) -> str:
    """Return an SVG with a title, a subtitle, a legend of the series, and the panels in rows.

    `draw_series` returns the elements of one series. `x_ticks_for` chooses a panel's x ticks from
    its x values. Series of the same name look the same in every panel.
    """
    title, subtitle = titles
    names = list(dict.fromkeys(name for panel in panels for name, *_ in panel.series))
    strokes = dict(zip(names, cycle(_STROKES)))
    legend, top = _legend(strokes)
    elements = [
        text(MARGIN, 20, title, style=f'{BOLD} font-size="15"'),
        faint(MARGIN, 40, subtitle),
        *legend,
    ]
    for number, panel in enumerate(panels):
        area = PlotArea(*_lower_left_corner(number, top), *_ticks_of(panel, x_ticks_for))
        elements += grid(area) + panel_titles(panel, area)
        for name, *points in panel.series:
            elements += draw_series(area, points, strokes[name])
    height = top + _ROW_STEP * math.ceil(len(panels) / _PANELS_PER_ROW)
    return charts.document(title, (_page_width(titles, names, len(panels)), height), elements)


def _legend(strokes: dict[str, _Stroke]) -> tuple[list[str], int]:
    """Return a line of legend for each series that has a name, and the y below the last line."""
    elements = []
    y = _LEGEND_TOP
    for name, stroke in strokes.items():
        if name:
            sample = line([(MARGIN, y), (MARGIN + 24, y)], stroke.colour, stroke.dash)
            elements += [sample, text(MARGIN + 32, y, name)]
            y += _LEGEND_STEP
    return elements, y


def _lower_left_corner(panel_number: int, top: int) -> tuple[int, int]:
    """Return the left and the bottom of a panel's square, where the panels begin at `top`."""
    row, column = divmod(panel_number, _PANELS_PER_ROW)
    return MARGIN + 50 + column * _COLUMN_STEP, top + 30 + SIDE + row * _ROW_STEP


def _ticks_of(
    panel: Panel, x_ticks_for: Callable[[Sequence[float]], list[float]]
) -> tuple[list[float], list[float]]:
    """Return a panel's x ticks and y ticks. The y ticks span the points and their intervals."""
    points = [point for _, *series_points in panel.series for point in series_points]
    x_values = [point[0] for point in points]
    y_values = [y for point in points for y in point[1:]]
    return x_ticks_for(x_values), _round_ticks(y_values)


def grid(area: PlotArea) -> list[str]:
    """Return a grid line and a label for each tick of both axes."""
    elements = []
    for tick in area.x_ticks:
        x, _ = area.pixel(tick, 0)
        elements.append(box(x - 0.5, area.bottom - SIDE / 2, 1, SIDE, RULE))
        elements.append(faint(x, area.bottom + 14, _tick_label(tick), "middle"))
    for tick in area.y_ticks:
        _, y = area.pixel(0, tick)
        elements.append(box(area.left, y, SIDE, 1, RULE))
        elements.append(faint(area.left - 9, y, _tick_label(tick), "end"))
    return elements


def _tick_label(tick: float) -> str:
    return f"{tick:g}".replace("-", "−")


def panel_titles(panel: Panel, area: PlotArea) -> list[str]:
    """Return a panel's title and the titles of its axes. The y axis's title runs upwards."""
    left, bottom = area.left, area.bottom
    x_title, y_title = panel.axes
    turned = f'fill="{INK}" transform="rotate(-90 {left - 42} {bottom - SIDE / 2})"'
    return [
        text(left, bottom - SIDE - 16, panel.title, style=BOLD),
        text(left + SIDE / 2, bottom + 32, x_title, "middle"),
        text(left - 42, bottom - SIDE / 2, y_title, "middle", turned),
    ]


def _page_width(titles: tuple[str, str], series_names: Sequence[str], panel_count: int) -> int:
    """Return the width that holds a row of panels, both titles and each line of the legend."""
    title, subtitle = titles
    panels_width = _COLUMN_STEP * min(panel_count, _PANELS_PER_ROW)
    legend_widths = (32 + LETTER * len(name) for name in series_names)
    widest = max(panels_width, 8 * len(title), 6.4 * len(subtitle), *legend_widths)
    return round(widest + 2 * MARGIN)


def arrows(titles: tuple[str, str], panels: Sequence[Panel]) -> str:
    """Return a chart in which each series is an arrow from its first point to its second."""
    every_series = [series for panel in panels for series in panel.series]
    y_values = [y for _, *points in every_series for _, y in points]
    # The x axis reaches at least as far as the y axis, so that the arrows' slopes do not mislead.
    return _plot(titles, panels, _draw_arrow, lambda x_values: _round_ticks([*x_values, *y_values]))


def _draw_arrow(area: PlotArea, points: Sequence[Any], stroke: _Stroke) -> list[str]:
    """Return an arrow from a hollow dot. Points too close for an arrowhead are two dots."""
    start, end = (area.pixel(*point) for point in points)
    hollow_dot = _dot(start, stroke.colour, "white")
    # As complex numbers, points can be added and turned.
    tip = complex(*end)
    displacement = tip - complex(*start)
    if abs(displacement) < 10:
        return [hollow_dot, _dot(end, stroke.colour, stroke.colour)]
    direction = displacement / abs(displacement)
    neck = tip - direction * 8
    shaft = line([start, (neck.real, neck.imag)], stroke.colour, stroke.dash)
    corners = (tip, tip - direction * complex(11, 5), tip - direction * complex(11, -5))
    coordinates = " ".join(f"{corner.real:.1f},{corner.imag:.1f}" for corner in corners)
    head = f'<polygon points="{coordinates}" fill="{stroke.colour}"/>'
    return [shaft, head, hollow_dot]


def curves(titles: tuple[str, str], panels: Sequence[Panel]) -> str:
    """Return a chart in which each series is a line through its points, with their intervals."""
    return _plot(titles, panels, _draw_curve, lambda x_values: sorted(set(x_values)))


def _draw_curve(area: PlotArea, points: Sequence[Any], stroke: _Stroke) -> list[str]:
    """Return a line through the points, and for each point a dot and a bar for its interval."""
    elements = [line([area.pixel(x, y) for x, y, _, _ in points], stroke.colour, stroke.dash)]
    for x, y, low, high in points:
        elements.append(line([area.pixel(x, low), area.pixel(x, high)], stroke.colour))
        elements.append(_dot(area.pixel(x, y), stroke.colour, stroke.colour))
    return elements
