"""SVG charts that are rows of marks under headings, in colour-blind safe colours."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from html import escape
from typing import NamedTuple, TypeVar

from .console import printable

Datum = TypeVar("Datum")
# Each heading has a list of rows. A row is its label and the data that it shows.
Groups = dict[str, list[tuple[str, Datum]]]
# A share is a count, and the total that it is counted out of.
Share = tuple[int, int]
# A link takes a heading, a row's label and the index of a number in that row, and gives an address.
Link = Callable[[str, str, int], str]
# An interval row is an estimate, the lower and the upper end of its interval, and a note.
_IntervalRow = tuple[float, float, float, str]
# Each column title or tick is its distance from the left end of the rows, and its text.
_AxisLabels = Sequence[tuple[float, str]]

# These are Okabe and Ito's colours, and a gray.
BLUE = "#0072b2"
VERMILION = "#d55e00"
SKY = "#56b4e9"
PURPLE = "#cc79a7"
YELLOW = "#f0e442"
GRAY = "#d0d0d0"

# These are the colours of text, of less important text, and of grid lines.
INK = "#1a1a1a"
FAINT = "#555555"
RULE = "#dddddd"

LETTER = 7.2  # This is a generous width for one character at 12 px.
MARGIN = 14
BOLD = f'fill="{INK}" font-weight="bold"'

_BAR_COLOURS = (VERMILION, SKY)  # The upper bar of a pair has the first colour.
_BAR_LENGTH = 170  # A paired bar of 100% is this long.
_PANEL_WIDTH = 290
_STACK_LENGTH = 440
_THIN = 20  # A segment of a stacked bar that is no wider than this has no room for its number.
_SMALL_LETTER = 6.4  # This is a generous width for one character at 11 px.


def text(
    x: float, y: float, words: str, anchor: str = "start", style: str = f'fill="{INK}"'
) -> str:
    """Return an SVG element with one line of text, centred vertically on `y`."""
    words = escape(printable(words).replace("\n", " "))
    return f'<text x="{x:.1f}" y="{y + 4:.1f}" text-anchor="{anchor}" {style}>{words}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    """Return an SVG rectangle that has the middle of its left side at (x, y)."""
    return (
        f'<rect x="{x:.1f}" y="{y - height / 2:.1f}" width="{width:.1f}" height="{height}" '
        f'fill="{colour}"/>'
    )


def faint(x: float, y: float, words: str, anchor: str = "start") -> str:
    """Return an SVG element with one line of gray text."""
    return text(x, y, words, anchor, f'fill="{FAINT}"')


def _linkable(index: int, *elements: str) -> list[str]:
    """Wrap the elements that show one number of a row in a placeholder for a link.

    `index` says which of the row's numbers it is. `chart` fills the placeholder in, or removes it.
    """
    return [f"<a {index}>", *elements, "</a>"]


def _with_addresses(elements: list[str], address_of: Callable[[int], str]) -> list[str]:
    """Return a row's elements with each placeholder from `_linkable` made into a real link."""
    linked = []
    for element in elements:
        if placeholder := re.fullmatch(r"<a (\d+)>", element):
            element = f'<a href="{escape(address_of(int(placeholder[1])))}">'
        linked.append(element)
    return linked


def unlinked(svg: str) -> str:
    """Return an SVG without the lines that open and close its links."""
    return re.sub(r"(?m)^</?a\b.*\n", "", svg)


class Figure(NamedTuple):
    """A chart with its name and its caption."""

    name: str  # The name starts with the name of the figure's task.
    linked: str  # This is the SVG for the report's page, in which each number leads to its cases.
    caption: str

    @property
    def svg(self) -> str:
        """Return the SVG without links, for saving as a file."""
        return unlinked(self.linked)


def chart(
    titles: tuple[str, str],
    groups: Groups[Datum],
    draw: Callable[[float, float, Datum], list[str]],
    *,
    width: float,
    pitch: int,
    legend: Sequence[tuple[str, str]] = (),
    columns: _AxisLabels = (),
    ticks: _AxisLabels = (),
    axis: str = "",
    link: Link | None = None,
) -> str:
    """Return an SVG of labelled rows under headings, with a title and a subtitle on top.

    `draw(x, y, datum)` returns the elements of one row. The rows are `width` wide and `pitch`
    apart. The legend and the column titles go above them, and the axis with its ticks below.
    """
    title, subtitle = titles
    longest_label = max(len(label) for rows in groups.values() for label, _ in rows)
    left = MARGIN + 20 + LETTER * longest_label
    elements = [
        text(MARGIN, 20, title, style=f'fill="{INK}" font-size="15" font-weight="bold"'),
        faint(MARGIN, 40, subtitle),
    ]
    y = 66.0
    legend_elements, legend_right = _legend(legend, y)
    if legend:
        elements += legend_elements
        y += 24
    if columns:
        elements += [text(left + offset, y, name, "middle") for offset, name in columns]
        y += 18
    for heading, rows in groups.items():
        elements.append(text(MARGIN, y, heading, style=BOLD))
        y += 10
        elements += _grid_lines(ticks, left, y, pitch * len(rows))
        for label, datum in rows:
            marks = draw(left, y + pitch / 2, datum)
            if link:
                marks = _with_addresses(marks, partial(link, heading, label))
            elements += [text(left - 10, y + pitch / 2, label, "end"), *marks]
            y += pitch
        y += 16
    if ticks:
        elements += _axis(ticks, axis, left, y)
        y += 32
    widest_text = max(9 * len(title), LETTER * max(map(len, (subtitle, *groups))))
    right = max(left + width, legend_right, MARGIN + widest_text)
    svg = document(title, (round(right + MARGIN), round(y)), elements)
    return svg if link else unlinked(svg)


def _legend(legend: Sequence[tuple[str, str]], y: float) -> tuple[list[str], float]:
    """Return the elements of a legend of (name, colour) in one line, and the x where it ends."""
    elements = []
    x = float(MARGIN)
    for name, colour in legend:
        elements += [box(x, y, 12, 12, colour), text(x + 17, y, name)]
        x += 44 + LETTER * len(name)
    return elements, x


def _grid_lines(ticks: _AxisLabels, left: float, top: float, height: int) -> list[str]:
    """Return a vertical line at each tick. The line at 0 is darker."""
    return [
        box(left + offset - 0.5, top + height / 2, 1, height, "#999999" if name == "0" else RULE)
        for offset, name in ticks
    ]


def _axis(ticks: _AxisLabels, title: str, left: float, y: float) -> list[str]:
    """Return the labels of the ticks, and the axis's title centred below them."""
    labels = [faint(left + offset, y - 4, name, "middle") for offset, name in ticks]
    first_offset, last_offset = ticks[0][0], ticks[-1][0]
    return [*labels, faint(left + (first_offset + last_offset) / 2, y + 14, title, "middle")]


def document(title: str, size: tuple[int, int], elements: Sequence[str]) -> str:
    """Return a whole SVG file that has the elements on a white background, one on each line."""
    width, height = size
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="Helvetica, Arial, sans-serif" font-size="12">'
    )
    title_element = f"<title>{escape(printable(title))}</title>"
    background = box(0, height / 2, width, height, "white")
    return "\n".join([opening, title_element, background, *elements, "</svg>\n"])


def paired_bars(
    titles: tuple[str, str],
    groups: Groups[list[tuple[Share, Share]]],
    panels: Sequence[str],
    names: tuple[str, str],
    axis: str,
    link: Link | None = None,
) -> str:
    """Return a chart with two bars for each row in each panel, labelled with their counts."""
    ticks = [
        (panel * _PANEL_WIDTH + percent * _BAR_LENGTH / 100, str(percent))
        for panel in range(len(panels))
        for percent in (0, 100)
    ]
    columns = [(panel * _PANEL_WIDTH + _BAR_LENGTH / 2, name) for panel, name in enumerate(panels)]
    return chart(
        titles,
        groups,
        _draw_bar_pairs,
        width=_PANEL_WIDTH * len(panels),
        pitch=36,
        legend=list(zip(names, _BAR_COLOURS, strict=True)),
        columns=columns,
        ticks=ticks,
        axis=axis,
        link=link,
    )


def _draw_bar_pairs(x: float, y: float, pairs: list[tuple[Share, Share]]) -> list[str]:
    """Return one row's two bars in each panel, or "no pairs" where a panel counted nothing."""
    elements = []
    for panel, shares in enumerate(pairs):
        start = x + panel * _PANEL_WIDTH
        _, first_total = shares[0]
        if not first_total:
            elements.append(faint(start + 5, y, "no pairs"))
            continue
        for bar, (count, total) in enumerate(shares):
            end = start + _BAR_LENGTH * count / total
            middle = y - 7 if bar == 0 else y + 7
            elements += _linkable(
                2 * panel + bar,
                box(start, middle, end - start, 12, _BAR_COLOURS[bar]),
                text(end + 5, middle, f"{100 * count / total:.1f} ({count}/{total})"),
            )
    return elements


def intervals(
    titles: tuple[str, str],
    groups: Groups[tuple[float, float, float, str]],
    axis: str,
    link: Link | None = None,
) -> str:
    """Return a chart of a point and its interval for each (value, low, high, note), in percent."""
    data = [datum for rows in groups.values() for _, datum in rows]
    low, high = _axis_range(data)
    longest_numbers = max(len(_interval_text(datum)) for datum in data)
    notes_offset = max(470, 340 + LETTER * longest_numbers)

    def offset_of(value: float) -> float:
        return 6 + 320 * (value - low) / (high - low)

    def draw(x: float, y: float, datum: _IntervalRow) -> list[str]:
        value, lower, upper, note = datum
        return _linkable(
            0,
            box(x + offset_of(lower), y, offset_of(upper) - offset_of(lower), 2, BLUE),
            f'<circle cx="{x + offset_of(value):.1f}" cy="{y:.1f}" r="4" fill="{BLUE}"/>',
            text(x + 340, y, _interval_text(datum)),
            faint(x + notes_offset, y, note),
        )

    step = 20 if high - low > 60 else 10
    tick_values = range(int(low), int(high) + 1, step)
    ticks = [(offset_of(value), str(value).replace("-", "−")) for value in tick_values]
    width = notes_offset + LETTER * max(len(note) for *_, note in data)
    return chart(titles, groups, draw, width=width, pitch=22, link=link, ticks=ticks, axis=axis)


def _axis_range(data: Sequence[_IntervalRow]) -> tuple[float, float]:
    """Return the multiples of 20 that enclose every interval, and at least 0 to 20."""
    rounded_down = (lower // 20 * 20 for _, lower, _, _ in data)
    rounded_up = (-(-upper // 20) * 20 for _, _, upper, _ in data)
    return min(0, *rounded_down), max(20, *rounded_up)


def _interval_text(datum: _IntervalRow) -> str:
    """Return an estimate and its interval in the form "1.0 [−2.0, 4.0]"."""
    value, lower, upper, _ = datum
    return f"{value:.1f} [{lower:.1f}, {upper:.1f}]".replace("-", "−")


def stacked(
    titles: tuple[str, str],
    groups: Groups[list[int]],
    legend: Sequence[tuple[str, str]],
    axis: str,
    link: Link | None = None,
) -> str:
    """Return a chart with a full-length bar for each row, split in proportion to its counts."""
    rows = [counts for of_heading in groups.values() for _, counts in of_heading]
    has_thin_segments = any(_is_thin(count, sum(counts)) for counts in rows for count in counts)
    return chart(
        titles,
        groups,
        partial(_draw_stack, legend),
        width=_STACK_LENGTH + 72,
        pitch=44 if has_thin_segments else 24,
        legend=legend,
        ticks=[(_STACK_LENGTH * percent / 100, str(percent)) for percent in range(0, 101, 25)],
        axis=axis,
        link=link,
    )


def _is_thin(count: int, total: int) -> bool:
    """Return whether a count has a segment, but one that is too narrow to hold its number."""
    return 0 < _STACK_LENGTH * count <= _THIN * total


def _draw_stack(
    legend: Sequence[tuple[str, str]], x: float, y: float, counts: list[int]
) -> list[str]:
    """Return one row's total, and a coloured segment for each of its counts that is not 0.

    A wide segment holds its percentage. A thin one has its name and percentage under the bar.
    """
    total = sum(counts)
    elements = _linkable(len(counts), faint(x + _STACK_LENGTH + 8, y, f"n = {total}"))
    segment_left = label_left = x
    for index, (count, (name, colour)) in enumerate(zip(counts, legend, strict=True)):
        if not count:
            continue
        width = _STACK_LENGTH * count / total
        percentage = 100 * count / total
        if _is_thin(count, total):
            words = f"{name} {percentage:.2g}"
            label = _small_key(label_left, y + 17, words, colour)
            label_left += 24 + _SMALL_LETTER * len(words)
        else:
            ink = 'fill="white"' if colour == BLUE else 'fill="black"'
            label = [text(segment_left + width / 2, y, f"{percentage:.0f}", "middle", ink)]
        segment = box(segment_left, y, max(0.5, width - 1), 18, colour)
        tip = f"{name}: {count} of {total}"
        elements += _linkable(index, *_with_tooltip(tip, segment, *label))
        segment_left += width
    return elements


def _small_key(x: float, y: float, words: str, colour: str) -> list[str]:
    """Return a small square of a colour, and some words in small type beside it."""
    return [box(x, y, 8, 8, colour), text(x + 11, y, words, style=f'fill="{INK}" font-size="11"')]


def _with_tooltip(tip: str, *elements: str) -> list[str]:
    """Group some elements under a text that a browser shows when the pointer rests on them."""
    return [f"<g><title>{escape(printable(tip))}</title>", *elements, "</g>"]


def heat(
    titles: tuple[str, str],
    groups: Groups[list[Share]],
    names: Sequence[str],
    link: Link | None = None,
) -> str:
    """Return a grid of shares with a column for each name. A larger share has a darker cell."""
    cell_width = max(64, 6 + LETTER * max(map(len, names)))
    columns = [((index + 0.5) * cell_width, name) for index, name in enumerate(names)]
    draw = partial(_draw_cells, cell_width)
    width = cell_width * len(names)
    return chart(titles, groups, draw, width=width, pitch=36, columns=columns, link=link)


def _draw_cells(cell_width: float, x: float, y: float, shares: list[Share]) -> list[str]:
    """Return a shaded cell for each share of one row, with its percentage above its counts.

    A share out of no cases is a dash.
    """
    elements = []
    for index, (count, total) in enumerate(shares):
        middle = x + (index + 0.5) * cell_width
        if not total:
            elements.append(faint(middle, y, "–", "middle"))
            continue
        fraction = count / total
        elements += _linkable(
            index,
            box(x + index * cell_width, y, cell_width - 2, 34, _shade(fraction)),
            text(middle, y - 7, f"{100 * fraction:.0f}", "middle", 'font-weight="bold"'),
            text(middle, y + 8, f"{count}/{total}", "middle", 'font-size="11"'),
        )
    return elements


def _shade(fraction: float) -> str:
    """Return the colour that lies this fraction of the way from nearly white to orange."""
    lightest, darkest = (253, 246, 238), (222, 110, 20)
    channels = zip(lightest, darkest, strict=True)
    return "#" + "".join(
        f"{round(light + (dark - light) * fraction):02x}" for light, dark in channels
    )
