"""SVG charts with two axes, in panels: arrows between points, and curves with intervals."""

import math
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any, NamedTuple

from . import charts
from .charts import BLUE, INK, LETTER, MARGIN, PURPLE, RULE, SKY, VERMILION, box, faint, text

_SIDE, _ACROSS, _DOWN, _PER_ROW = 240, 320, 320, 3  # a panel's plot, and the steps between panels
# Each series has a colour, and once those run out, a dash.
_STYLES = list(
    product(("none", "6 3", "2 3"), (BLUE, VERMILION, "#009e73", PURPLE, "#e69f00", SKY))
)
_Place = Callable[[float, float], tuple[float, float]]


class Panel(NamedTuple):
    title: str
    axes: tuple[str, str]
    series: Sequence[Sequence[Any]]  # a name, then points: (x, y), or (x, y, low, high)


def _line(points: Sequence[tuple[float, float]], colour: str, dash: str = "none") -> str:
    listed = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    stroke = f'stroke="{colour}" stroke-width="2" stroke-dasharray="{dash}"'
    return f'<polyline points="{listed}" fill="none" {stroke}/>'


def _dot(at: tuple[float, float], colour: str, fill: str) -> str:
    paint = f'fill="{fill}" stroke="{colour}" stroke-width="2"'
    return f'<circle cx="{at[0]:.1f}" cy="{at[1]:.1f}" r="4" {paint}/>'


def _ticks(values: Sequence[float]) -> list[float]:
    """Return round numbers from 0, or below it, to past the values."""
    low, high = min(0.0, *values), max(1.0, *values)
    step = next(step for step in (0.25, 0.5, 1, 2, 5, 10, 20, 50, 100) if high - low <= 5 * step)
    return [step * at for at in range(math.floor(low / step), math.ceil(high / step) + 1)]


def _plot(
    titles: tuple[str, str],
    panels: Sequence[Panel],
    draw: Callable[[_Place, Sequence[Any], str, str], list[str]],
    x_ticks: Callable[[Sequence[float]], list[float]],
) -> str:
    names = list(dict.fromkeys(name for panel in panels for name, *_ in panel.series))
    styles = {name: _STYLES[at % len(_STYLES)] for at, name in enumerate(names)}
    bold = f'fill="{INK}" font-weight="bold"'
    parts = [
        text(MARGIN, 20, titles[0], style=f'{bold} font-size="15"'),
        faint(MARGIN, 40, titles[1]),
    ]
    top = 66
    for name in filter(None, names):
        parts += [
            _line([(MARGIN, top), (MARGIN + 24, top)], *styles[name][::-1]),
            text(MARGIN + 32, top, name),
        ]
        top += 18
    for number, panel in enumerate(panels):
        row, column = divmod(number, _PER_ROW)
        left, bottom = MARGIN + 50 + column * _ACROSS, top + 30 + _SIDE + row * _DOWN
        points = [point for _, *own in panel.series for point in own]
        xs, ys = x_ticks([p[0] for p in points]), _ticks([y for p in points for y in p[1:]])
        place = _placer(left, bottom, xs, ys)
        for x in xs:
            parts += [box(place(x, 0)[0] - 0.5, bottom - _SIDE / 2, 1, _SIDE, RULE)]
            parts += [faint(place(x, 0)[0], bottom + 14, f"{x:g}".replace("-", "−"), "middle")]
        for y in ys:
            parts += [box(left, place(0, y)[1], _SIDE, 1, RULE)]
            parts += [faint(left - 9, place(0, y)[1], f"{y:g}".replace("-", "−"), "end")]
        turned = f'fill="{INK}" transform="rotate(-90 {left - 42} {bottom - _SIDE / 2})"'
        parts += [
            text(left, bottom - _SIDE - 16, panel.title, style=bold),
            text(left + _SIDE / 2, bottom + 32, panel.axes[0], "middle"),
            text(left - 42, bottom - _SIDE / 2, panel.axes[1], "middle", turned),
        ]
        for name, *own in panel.series:
            parts += draw(place, own, *styles[name][::-1])
    widths = (_ACROSS * min(len(panels), _PER_ROW), 8 * len(titles[0]), 6.4 * len(titles[1]))
    width = max(*widths, *(32 + LETTER * len(name) for name in names)) + 2 * MARGIN
    return charts.document(
        titles[0], (round(width), top + _DOWN * math.ceil(len(panels) / _PER_ROW)), parts
    )


def _placer(left: float, bottom: float, xs: list[float], ys: list[float]) -> _Place:
    def share(value: float, ticks: list[float]) -> float:
        return (value - ticks[0]) / (ticks[-1] - ticks[0]) if len(ticks) > 1 else 0.5

    return lambda x, y: (left + _SIDE * share(x, xs), bottom - _SIDE * share(y, ys))


def arrows(titles: tuple[str, str], panels: Sequence[Panel]) -> str:
    """Return panels in which each series is an arrow, from a hollow point to its second."""

    def draw(place: _Place, points: Sequence[Any], colour: str, dash: str) -> list[str]:
        start, end = (place(*point) for point in points)
        tip, way = complex(*end), complex(*end) - complex(*start)
        if abs(way) < 10:  # too short for a head
            return [_dot(start, colour, "white"), _dot(end, colour, colour)]
        head = (tip, *(tip - way / abs(way) * complex(11, side) for side in (5, -5)))
        corners = " ".join(f"{corner.real:.1f},{corner.imag:.1f}" for corner in head)
        neck = tip - way / abs(way) * 8
        shaft = _line([start, (neck.real, neck.imag)], colour, dash)
        return [
            shaft,
            f'<polygon points="{corners}" fill="{colour}"/>',
            _dot(start, colour, "white"),
        ]

    # The across axis reaches as far as the upright one, so that a slope means what it seems to.
    heights = [y for _, _, series in panels for _, *points in series for _, y in points]
    return _plot(titles, panels, draw, lambda values: _ticks([*values, *heights]))


def curves(titles: tuple[str, str], panels: Sequence[Panel]) -> str:
    """Return panels in which each series is a line through its points, with their intervals."""

    def draw(place: _Place, points: Sequence[Any], colour: str, dash: str) -> list[str]:
        parts = [_line([place(x, y) for x, y, _, _ in points], colour, dash)]
        for x, y, low, high in points:
            parts += [
                _line([place(x, low), place(x, high)], colour),
                _dot(place(x, y), colour, colour),
            ]
        return parts

    return _plot(titles, panels, draw, lambda values: sorted(set(values)))
