"""SVG charts that are rows of marks under headings, in colour-blind safe colours."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from html import escape
from typing import NamedTuple, TypeVar

from .console import printable

Datum = TypeVar("Datum")
Groups = dict[str, list[tuple[str, Datum]]]  # heading: (row label, what the row shows)
Share = tuple[int, int]  # count, out of
Link = Callable[[str, str, int], str]  # the address behind a heading's row's n-th number

# Okabe and Ito's colours, and a gray.
BLUE, VERMILION, SKY = "#0072b2", "#d55e00", "#56b4e9"
PURPLE, YELLOW, GRAY = "#cc79a7", "#f0e442", "#d0d0d0"
INK, FAINT, RULE = "#1a1a1a", "#555555", "#dddddd"
LETTER = 7.2  # a generous width of one character at 12 px
MARGIN = 14


def text(
    x: float, y: float, words: str, anchor: str = "start", style: str = f'fill="{INK}"'
) -> str:
    words = escape(printable(words).replace("\n", " "))
    return f'<text x="{x:.1f}" y="{y + 4:.1f}" text-anchor="{anchor}" {style}>{words}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return (
        f'<rect x="{x:.1f}" y="{y - height / 2:.1f}" width="{width:.1f}" height="{height}" '
        f'fill="{colour}"/>'
    )


def faint(x: float, y: float, words: str, anchor: str = "start") -> str:
    return text(x, y, words, anchor, f'fill="{FAINT}"')


def _number(n: int, *parts: str) -> list[str]:
    """Return the parts that show a row's n-th number, for `chart` to make a link of."""
    return [f"<a {n}>", *parts, "</a>"]


def unlinked(svg: str) -> str:
    return re.sub(r"(?m)^</?a\b.*\n", "", svg)


class Figure(NamedTuple):
    name: str  # starts with its task
    linked: str  # the SVG for the report's page, in which each number leads to its cases
    caption: str

    @property
    def svg(self) -> str:
        return unlinked(self.linked)


def chart(
    titles: tuple[str, str],
    groups: Groups[Datum],
    draw: Callable[[float, float, Datum], list[str]],
    *,
    width: float,
    pitch: int,
    legend: Sequence[tuple[str, str]] = (),
    columns: Sequence[tuple[float, str]] = (),
    ticks: Sequence[tuple[float, str]] = (),
    axis: str = "",
    link: Link | None = None,
) -> str:
    """Return an SVG whose rows, `pitch` apart and `width` wide, `draw(x, y, datum)` draws."""
    left = MARGIN + 20 + LETTER * max(len(label) for rows in groups.values() for label, _ in rows)
    parts = [
        text(MARGIN, 20, titles[0], style=f'fill="{INK}" font-size="15" font-weight="bold"'),
        faint(MARGIN, 40, titles[1]),
    ]
    x, y = float(MARGIN), 66.0
    for name, colour in legend:
        parts += [box(x, y, 12, 12, colour), text(x + 17, y, name)]
        x += 44 + LETTER * len(name)
    y += 24 if legend else 0
    parts += [text(left + at, y, name, "middle") for at, name in columns]
    y += 18 if columns else 0
    for heading, rows in groups.items():
        parts.append(text(MARGIN, y, heading, style=f'fill="{INK}" font-weight="bold"'))
        y += 10
        height = pitch * len(rows)
        for at, name in ticks:
            colour = "#999999" if name == "0" else RULE
            parts.append(box(left + at - 0.5, y + height / 2, 1, height, colour))
        for label, datum in rows:
            parts.append(text(left - 10, y + pitch / 2, label, "end"))
            for part in draw(left, y + pitch / 2, datum):
                opens = link and re.fullmatch(r"<a (\d+)>", part)
                if link and opens:
                    part = f'<a href="{escape(link(heading, label, int(opens[1])))}">'
                parts.append(part)
            y += pitch
        y += 16
    parts += [faint(left + at, y - 4, name, "middle") for at, name in ticks]
    if ticks:
        parts.append(faint(left + (ticks[0][0] + ticks[-1][0]) / 2, y + 14, axis, "middle"))
    longest = max(9 * len(titles[0]), LETTER * max(map(len, (titles[1], *groups))))
    size = round(max(left + width, x, MARGIN + longest) + MARGIN), round(y + 32 if ticks else y)
    svg = document(titles[0], size, parts)
    return svg if link else unlinked(svg)


def document(title: str, size: tuple[int, int], parts: Sequence[str]) -> str:
    head = (
        '<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{0}" height="{1}" viewBox="0 '
        '0 {0} {1}" font-family="Helvetica, Arial, sans-serif" font-size="12">'
    ).format(*size)
    ground = box(0, size[1] / 2, size[0], size[1], "white")
    return "\n".join(
        [head, f"<title>{escape(printable(title))}</title>", ground, *parts, "</svg>\n"]
    )


def paired_bars(
    titles: tuple[str, str],
    groups: Groups[list[tuple[Share, Share]]],
    panels: Sequence[str],
    names: tuple[str, str],
    axis: str,
    link: Link | None = None,
) -> str:
    """Return two bars for each row in each panel, with their counts."""
    scale, step = 170, 290

    def draw(x: float, y: float, row: list[tuple[Share, Share]]) -> list[str]:
        parts = []
        for panel, shares in enumerate(row):
            start = x + panel * step
            if not shares[0][1]:
                parts.append(faint(start + 5, y, "no pairs"))
                continue
            for bar, (count, n) in enumerate(shares):
                end, middle = start + scale * count / n, y + (-7, 7)[bar]
                parts += _number(
                    2 * panel + bar,
                    box(start, middle, end - start, 12, (VERMILION, SKY)[bar]),
                    text(end + 5, middle, f"{100 * count / n:.1f} ({count}/{n})"),
                )
        return parts

    ticks = [
        (panel * step + at * scale / 100, str(at))
        for panel in range(len(panels))
        for at in (0, 100)
    ]
    columns = [(panel * step + scale / 2, name) for panel, name in enumerate(panels)]
    legend = list(zip(names, (VERMILION, SKY), strict=True))
    frame = partial(chart, titles, groups, draw, legend=legend, ticks=ticks, axis=axis, link=link)
    return frame(width=step * len(panels), pitch=36, columns=columns)


def intervals(
    titles: tuple[str, str],
    groups: Groups[tuple[float, float, float, str]],
    axis: str,
    link: Link | None = None,
) -> str:
    """Return a point with its interval for each row of (value, low, high, note), in percent."""
    data = [datum for rows in groups.values() for _, datum in rows]
    low = min(0, *(d[1] // 20 * 20 for d in data))
    high = max(20, *(-(-d[2] // 20) * 20 for d in data))

    def shown(value: float, lower: float, upper: float) -> str:
        return f"{value:.1f} [{lower:.1f}, {upper:.1f}]".replace("-", "−")

    notes_at = max(470, 340 + LETTER * max(len(shown(*datum[:3])) for datum in data))

    def place(value: float) -> float:
        return 6 + 320 * (value - low) / (high - low)

    def draw(x: float, y: float, datum: tuple[float, float, float, str]) -> list[str]:
        value, lower, upper, note = datum
        return _number(
            0,
            box(x + place(lower), y, place(upper) - place(lower), 2, BLUE),
            f'<circle cx="{x + place(value):.1f}" cy="{y:.1f}" r="4" fill="{BLUE}"/>',
            text(x + 340, y, shown(value, lower, upper)),
            faint(x + notes_at, y, note),
        )

    ticks = [
        (place(at), str(at).replace("-", "−"))
        for at in range(int(low), int(high) + 1, 20 if high - low > 60 else 10)
    ]
    width = notes_at + LETTER * max(len(d[3]) for d in data)
    return chart(titles, groups, draw, width=width, pitch=22, link=link, ticks=ticks, axis=axis)


def stacked(
    titles: tuple[str, str],
    groups: Groups[list[int]],
    legend: Sequence[tuple[str, str]],
    axis: str,
    link: Link | None = None,
) -> str:
    """Return a full bar for each row, split by its counts."""
    scale = 440

    def draw(x: float, y: float, counts: list[int]) -> list[str]:
        total = sum(counts)
        parts = _number(len(counts), faint(x + scale + 8, y, f"n = {total}"))
        for at, (count, (_, colour)) in enumerate(zip(counts, legend, strict=True)):
            if width := count and scale * count / total:
                ink = 'fill="white"' if colour == BLUE else 'fill="black"'
                share = text(x + width / 2, y, f"{100 * count / total:.0f}", "middle", ink)
                bar = box(x, y, max(0.5, width - 1), 18, colour)
                parts += _number(at, bar, share) if width > 20 else _number(at, bar)
                x += width
        return parts

    ticks = [(scale * at / 100, str(at)) for at in range(0, 101, 25)]
    frame = partial(chart, titles, groups, draw, legend=legend, ticks=ticks, axis=axis, link=link)
    return frame(width=scale + 72, pitch=24)


def heat(
    titles: tuple[str, str],
    groups: Groups[list[Share]],
    names: Sequence[str],
    link: Link | None = None,
) -> str:
    """Return a grid of shares, darker where larger."""
    cell = max(64, 6 + LETTER * max(map(len, names)))

    def draw(x: float, y: float, shares: list[Share]) -> list[str]:
        parts = []
        for at, (count, n) in enumerate(shares):
            share, middle = count / max(1, n), x + (at + 0.5) * cell
            colour = "#" + "".join(
                f"{round(light + (dark - light) * share):02x}"
                for light, dark in ((253, 222), (246, 110), (238, 20))
            )
            shown = f"{100 * share:.0f}" if n else "–"
            parts += _number(
                at,
                box(x + at * cell, y, cell - 2, 34, colour),
                text(middle, y - 7, shown, "middle", 'font-weight="bold"'),
                text(middle, y + 8, f"{count}/{n}", "middle", 'font-size="11"'),
            )
        return parts

    columns = [((at + 0.5) * cell, name) for at, name in enumerate(names)]
    return chart(
        titles, groups, draw, width=cell * len(names), pitch=36, columns=columns, link=link
    )
