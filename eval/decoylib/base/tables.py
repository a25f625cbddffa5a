"""A table with its caption, for the terminal, Markdown, LaTeX and a report, where it links."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from html import escape
from typing import NamedTuple
from urllib.parse import urlencode

from . import console
from .console import printable

LATEX = {c: f"\\{c}" for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "|": r"\textbar{}", "<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}",
    "*": "{*}", "↑": r"$\uparrow$", "↓": r"$\downarrow$", "−": "$-$",
    "≥": r"$\geq$", "≤": r"$\leq$", "≠": r"$\neq$", "≈": r"$\approx$", "±": r"$\pm$",
    "×": r"$\times$", "→": r"$\rightarrow$", "←": r"$\leftarrow$", "∞": r"$\infty$", "′": "$'$",
    "†": r"$^\dagger$", "‡": r"$^\ddagger$", "§": r"\S{}",
    "°": r"$^\circ$", "·": r"$\cdot$", "µ": r"$\mu$", "λ": r"$\lambda$", "Λ": r"$\Lambda$",
    "–": "--", "—": "---", "‘": "`", "’": "'", "“": "``", "”": "''", "ß": r"\ss{}", "ø": r"\o{}",
    "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}", "æ": r"\ae{}", "œ": r"\oe{}",
}  # fmt: skip
LATEX |= {
    letter: f"$\\{name}$"
    for letter, name in zip(
        "αβγδεζηθικμνξπρστυφχψωΓΔΘΞΠΣΦΨΩ",
        """alpha beta gamma delta epsilon zeta eta theta iota kappa mu nu xi pi rho sigma tau
        upsilon phi chi psi omega Gamma Delta Theta Xi Pi Sigma Phi Psi Omega""".split(),
        strict=True,
    )
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030c\u030a\u0327", "`'^~\"vrc", strict=True))
WIDTH = 120  # of a terminal
ARROWS = {"higher": " ↑", "lower": " ↓", "": ""}


Wanted = Mapping[str, str | Iterable[str]]  # a label, or any of several, by column
_RENAMED = {"unknown": "UNKNOWN", "ambiguous": "both"}
Links = dict[tuple[int, int], str]  # in a report: the address behind a cell, by row and column


class Table(NamedTuple):
    caption: str
    header: list[str]
    rows: list[list[str]]
    left: int  # the number of text columns
    title: str = ""
    bold: frozenset[tuple[int, int]] = frozenset()  # the row and column of each bold cell
    links: Links = {}


def minus(text: str) -> str:
    return text.replace("-", "−")


def annotated(table: Table, notes: Mapping[str, str]) -> Table:
    """Return a table in which the names that have a note are marked, and the caption gives it."""
    rows = [
        [f"{cell} §" if cell in notes and x < table.left else cell for x, cell in enumerate(row)]
        for row in table.rows
    ]
    said = "".join(f"§ {name}: {note} " for name, note in notes.items())
    return table._replace(rows=rows, caption=said + table.caption)


def plain(table: Table) -> str:
    """Return a table for the terminal. Columns that do not fit go on below, under the names."""
    rows, left = [table.header, *table.rows], table.left
    text = console.table(rows, left=left)
    for end in reversed(range(left + 1, len(table.header))) if _width(text) > WIDTH else ():
        first = console.table([row[:end] for row in rows], left=left)
        if _width(first) <= WIDTH and table.header[end] != "Δ":
            header, *rest = (row[:left] + row[end:] for row in rows)
            return f"{first}\n\n{plain(table._replace(header=header, rows=rest))}"
    return text


def _width(text: str) -> int:
    return max(map(len, text.split("\n")))


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def _marked(table: Table, escaped: Callable[[str], str], bold: str) -> list[list[str]]:
    """Return the header and the rows, escaped, with each bold cell put into a form."""
    rows = [list(map(escaped, row)) for row in table.rows]
    for y, x in table.bold:
        rows[y][x] = bold.format(rows[y][x])
    return [list(map(escaped, table.header)), *rows]


def markdown(table: Table) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\|*`<>]|(?<![^\W_])_|\[(?=[^\]]*\]\()", r"\\\g<0>", one_line(text))

    rule = ["---" if at < table.left else "--:" for at in range(len(table.header))]
    header, *rows = _marked(table, escaped, "**{}**")
    lines = [f"| {' | '.join(row)} |" for row in (header, rule, *rows)]
    return "\n".join([*lines, "", escaped(table.caption), ""])


def _latex_character(character: str) -> str:
    r"""Return a character in a form that every LaTeX engine compiles.

    >>> print(*map(_latex_character, "αé模"))
    $\alpha$ \'{e} \ifdefined\Umathchar 模\else{[}U+6A21{]}\fi{}
    """
    if character in LATEX or character.isascii():
        return LATEX.get(character, character)
    parts = unicodedata.normalize("NFD", character)
    if parts[0].isascii() and parts[1:] in _ACCENTS:
        return f"\\{_ACCENTS[parts[1:]]}{{{parts[0]}}}"
    # XeLaTeX and LuaLaTeX take the character. pdfLaTeX has no font for it, and shows its number.
    return rf"\ifdefined\Umathchar {character}\else{{[}}U+{ord(character):04X}{{]}}\fi{{}}"


def latex(table: Table) -> str:
    def escaped(text: str) -> str:
        return "".join(map(_latex_character, unicodedata.normalize("NFC", one_line(text))))

    header, *rows = (" & ".join(row) + r" \\" for row in _marked(table, escaped, r"\textbf{{{}}}"))
    columns = "l" * table.left + "r" * (len(table.header) - table.left)
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}",
        r"\begin{table*}[t]",
        r"\centering",
        rf"\caption{{{escaped(table.caption)}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{columns}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def html(table: Table) -> str:
    def cell(tag: str, text: str, y: int, x: int) -> str:
        if x < table.left:
            return f"<{tag}>{escape(text)}</{tag}>"
        value, bracket, interval = escape(text).partition(" [")
        if (link := table.links.get((y, x))) and value != "-":
            value = f'<a href="{escape(link)}">{value}</a>'
        value += f" <small>[{interval}</small>" if bracket else ""
        return f"<{tag} class=number>{value}</{tag}>"

    def row(tag: str, texts: list[str], y: int) -> str:
        return f"<tr>{''.join(cell(tag, text, y, x) for x, text in enumerate(texts))}</tr>"

    rows = row("th", table.header, -1)
    rows += "".join(row("td", texts, y) for y, texts in enumerate(table.rows))
    return (
        f"<figure><div class=wide><table>{rows}</table></div>"
        f"<figcaption>{escape(table.caption)}</figcaption></figure>"
    )


def label_name(meaning: str) -> str:
    """Return a label as the report words it."""
    return _RENAMED.get(meaning, meaning)


def view(task: str, wanted: Wanted | None = None, **filters: str) -> str:
    """Return the address of a view of the case browser.

    >>> view("otc", {"T": "donor", "G": ["other", "both"]}, model="m")
    '#cases?task=otc&model=m&is.T=donor&is.G=other%7Cboth'
    """
    labels = {
        f"is.{name}": own if isinstance(own, str) else "|".join(own)
        for name, own in (wanted or {}).items()
    }
    return f"#cases?{urlencode({'task': task} | filters | labels)}"
