"""The paper's Figure 4: whether each run hears, and how much of that the video takes away.

Panel (a) sets CLEAN's recall against MUTE's hallucination. Panels (b) and (c) set the rates with
the sound alone, as outlines, against those with video, as filled bars.
"""

from collections.abc import Iterator, Sequence
from statistics import NormalDist
from typing import NamedTuple

from ..base import charts, plots, signatures
from ..base.charts import BLUE, BOLD, FAINT, INK, LETTER, MARGIN, RULE, VERMILION, box, faint, text
from ..scoring.sources import AUDIO_BLIND, OFFLINE, STREAMING
from . import captions, ost_tables
from .ost_tables import CLEAN_SR, MUTE_VHR, Column, PaperRow

_TITLE = "Does the model hear, and what does the video take away?"
_TOP = 96  # The panels begin here, under the titles.
_PITCH = 24  # The rows of bars are this far apart.
_BAR = 120  # A bar of 100% is this long.
_BAR_STEP = _BAR + 86  # The columns of bars are this far apart, which leaves room for the numbers.
_TICKS = [0.0, 25.0, 50.0, 75.0, 100.0]
_COLOURS = {AUDIO_BLIND: FAINT, OFFLINE: BLUE, STREAMING: VERMILION}


class _Bars(NamedTuple):
    """One column of bars."""

    heading: str
    alone: Column
    with_video: Column


_BARS = (
    _Bars("(b) SWAP: donor recall", ost_tables.SWAP_ALONE[0], ost_tables.SWAP_AFR),
    _Bars("(b) MIX: donor recall", ost_tables.MIX_ALONE[0], ost_tables.MIX_DR),
    _Bars("(c) CLASH: accuracy", ost_tables.CLASH_ALONE, ost_tables.CLASH_ACC),
)


def svg(rows: Sequence[PaperRow]) -> str:
    """Return the figure without the panels that no run can fill, or "" if it has none."""
    has_points = any(_point(row) for row in rows)
    columns = [
        bars
        for bars in _BARS
        if any(row.cell(bars.alone) or row.cell(bars.with_video) for row in rows)
    ]
    if not (has_points or columns):
        return ""
    subtitle = _subtitle(rows)
    elements = [
        text(MARGIN, 20, _TITLE, style=f'{BOLD} font-size="15"'),
        faint(MARGIN, 40, subtitle),
    ]
    left = float(MARGIN)
    bottom = _TOP + _PITCH * len(rows) + 50
    if has_points:
        elements += _scatter(rows)
        left += plots.SIDE + 110
        bottom = max(bottom, _TOP + plots.SIDE + 70)
    names = [f"{number}. {row.label}, {row.route}" for number, row in enumerate(rows, 1)]
    for number, (name, row) in enumerate(zip(names, rows, strict=True)):
        y = _row_y(number)
        elements += [_marker(left + 5, y, row.route), text(left + 18, y, name)]
    left += 24 + LETTER * max(map(len, names))
    for number, bars in enumerate(columns):
        elements += _bars(bars, rows, left + number * _BAR_STEP)
    legend = "The outline and the first number are with the sound alone, the others with video (%)."
    if columns:
        elements.append(faint(left, _row_y(len(rows)) + 6, legend))
    right = left + max(_BAR_STEP * len(columns), 6.4 * len(legend) if columns else 0)
    width = max(right, 9 * len(_TITLE), 6.4 * len(subtitle)) + MARGIN
    return charts.document(_TITLE, (round(width), bottom), elements)


def _subtitle(rows: Sequence[PaperRow]) -> str:
    scores = [score for row in rows for score in row.scores]
    phrases = [captions.datasets(score.dataset for score in scores)]
    phrases += signatures.marks(score.signature for score in scores)
    if any(map(captions.caution, scores)):
        phrases.append("see § in the tables")
    return "; ".join(phrases)


def _row_y(number: int) -> float:
    return _TOP + _PITCH * (number + 0.5)


def _point(row: PaperRow) -> tuple[float, float] | None:
    """Return a run's place in panel (a), or None if it lacks MUTE or CLEAN."""
    hallucination = row.value(MUTE_VHR)
    recall = row.value(CLEAN_SR)
    return None if hallucination is None or recall is None else (hallucination, recall)


def _marker(x: float, y: float, route: str) -> str:
    """Return a circle for an offline run, a diamond for a streamed one, or else a square."""
    paint = f'fill="{_COLOURS[route]}" stroke="white"'
    if route == OFFLINE:
        return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="5.5" {paint}/>'
    is_diamond = route == STREAMING
    corners = (
        ((0, -7), (7, 0), (0, 7), (-7, 0)) if is_diamond else ((-5, -5), (5, -5), (5, 5), (-5, 5))
    )
    points = " ".join(f"{x + right:.1f},{y + down:.1f}" for right, down in corners)
    return f'<polygon points="{points}" {paint}/>'


def _scatter(rows: Sequence[PaperRow]) -> Iterator[str]:
    """Yield panel (a). Runs at the same point share one label with all their numbers."""
    area = plots.PlotArea(MARGIN + 50, _TOP + plots.SIDE, _TICKS, _TICKS)
    axes = ("MUTE: absent sound reported, %", "CLEAN: sound reported, %")
    yield from plots.grid(area)
    yield from plots.panel_titles(plots.Panel("(a) Hearing, or guessing?", axes, ()), area)
    for d_prime in (0, 1, 2):
        curve = [area.pixel(*point) for point in _equal_d_prime(d_prime)]
        yield plots.line(curve, "#999999", "2 4" if d_prime else "6 3")
        x, y = curve[len(curve) // 2]
        yield faint(x + 5, y + 9, f"d′ = {d_prime}" if d_prime else "d′ = 0: deaf")
    numbers_at: dict[tuple[float, float], list[str]] = {}
    for number, row in enumerate(rows, 1):
        if point := _point(row):
            numbers_at.setdefault(point, []).append(str(number))
            yield _marker(*area.pixel(*point), row.route)
    for point, numbers in numbers_at.items():
        x, y = area.pixel(*point)
        yield text(x + 9, y + 1, ", ".join(numbers), style=BOLD)


def _equal_d_prime(d_prime: float) -> list[tuple[float, float]]:
    """Return the pairs of hallucination and recall, in percent, that give one d′."""
    share_below = NormalDist().cdf
    biases = (step / 5 for step in range(-20, 21))
    half = d_prime / 2
    return [(100 * share_below(bias - half), 100 * share_below(bias + half)) for bias in biases]


def _bars(bars: _Bars, rows: Sequence[PaperRow], left: float) -> Iterator[str]:
    """Yield one column of panel (b) or (c), with a bar for each run."""
    yield text(left, _TOP - 16, bars.heading, style=BOLD)
    for x in (left, left + _BAR):
        yield box(x - 0.5, _TOP + _PITCH * len(rows) / 2, 1, _PITCH * len(rows), RULE)
    for number, row in enumerate(rows):
        y = _row_y(number)
        alone = row.value(bars.alone)
        with_video = row.value(bars.with_video)
        if with_video is not None:
            yield box(left, y, _BAR * with_video / 100, 10, _COLOURS[row.route])
        if alone is not None:
            size = f'width="{_BAR * alone / 100:.1f}" height="16"'
            yield f'<rect x="{left:.1f}" y="{y - 8:.1f}" {size} fill="none" stroke="{INK}"/>'
        numbers = ("–" if value is None else f"{value:.0f}" for value in (alone, with_video))
        yield faint(left + _BAR + 6, y, " / ".join(numbers))
