"""A table with its caption, as text for the terminal, Markdown, LaTeX or the report's HTML."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from html import escape
from typing import NamedTuple
from urllib.parse import urlencode

from . import console
from .console import printable

# This says how LaTeX writes each character that cannot be given to it as it is.
LATEX = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {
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
# Each combining accent of Unicode has a LaTeX command of one character.
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030c\u030a\u0327", "`'^~\"vrc", strict=True))
WIDTH = 120  # A terminal is taken to be this many characters wide.
ARROWS = {"higher": " ↑", "lower": " ↓", "": ""}
_LABEL_NAMES = {"unknown": "UNKNOWN", "ambiguous": "both"}
# Markdown would act on these signs, on an underscore that starts a word, and on a link's bracket.
_MARKDOWN_SIGNS = re.compile(r"[\\|*`<>]|(?<![^\W_])_|\[(?=[^\]]*\]\()")

# For each column of the case browser, this gives the label that a case must have, or several
# labels of which it must have one.
Wanted = Mapping[str, str | Iterable[str]]
# This gives the address that a cell links to in the report, by the cell's row and column.
Links = dict[tuple[int, int], str]


class Table(NamedTuple):
    """A table whose cells are already text."""

    caption: str
    header: list[str]
    rows: list[list[str]]
    left: int  # This many columns at the left hold names. The other columns hold numbers.
    title: str = ""
    bold: frozenset[tuple[int, int]] = frozenset()  # Each bold cell is given by row and column.
    links: Links = {}
    blocks: frozenset[int] = frozenset()  # In LaTeX, a rule is drawn above each of these rows.


def minus(text: str) -> str:
    """Return a text with each hyphen replaced by a minus sign."""
    return text.replace("-", "−")


def annotated(table: Table, notes: Mapping[str, str]) -> Table:
    """Return a table with § after each name that has a note, and the notes in its caption."""

    def marked(row: list[str]) -> list[str]:
        names = [f"{name} §" if name in notes else name for name in row[: table.left]]
        return [*names, *row[table.left :]]

    footnotes = "".join(f"§ {name}: {note} " for name, note in notes.items())
    return table._replace(rows=list(map(marked, table.rows)), caption=footnotes + table.caption)


def plain(table: Table) -> str:
    """Return a table as text for the terminal.

    The columns that do not fit go into another table below, which repeats the columns of names.
    A Δ column is never parted from the column before it.
    """
    rows = [table.header, *table.rows]
    whole = console.table(rows, left=table.left)
    if _width(whole) <= WIDTH:
        return whole
    for cut in reversed(range(table.left + 1, len(table.header))):
        first_part = console.table([row[:cut] for row in rows], left=table.left)
        if _width(first_part) <= WIDTH and table.header[cut] != "Δ":
            header, *other_rows = (row[: table.left] + row[cut:] for row in rows)
            return f"{first_part}\n\n{plain(table._replace(header=header, rows=other_rows))}"
    return whole


def _width(text: str) -> int:
    """Return the length of a text's longest line."""
    return max(map(len, text.split("\n")))


def _one_line(text: str) -> str:
    """Return a text without control codes, and with each run of white space as one space."""
    return " ".join(printable(text).split())


def _escaped_rows(table: Table, escaped: Callable[[str], str], bold_format: str) -> list[list[str]]:
    """Return the header and the rows with every cell escaped, and bold cells in `bold_format`."""
    rows = [list(map(escaped, row)) for row in table.rows]
    for row, column in table.bold:
        rows[row][column] = bold_format.format(rows[row][column])
    return [list(map(escaped, table.header)), *rows]


def _escape_markdown(text: str) -> str:
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", _one_line(text))


def markdown(table: Table) -> str:
    """Return a table in Markdown, with its numbers aligned right and its caption below."""
    alignments = ["---" if column < table.left else "--:" for column in range(len(table.header))]
    header, *rows = _escaped_rows(table, _escape_markdown, "**{}**")
    lines = [f"| {' | '.join(row)} |" for row in (header, alignments, *rows)]
    return "\n".join([*lines, "", _escape_markdown(table.caption), ""])


def _latex_character(character: str) -> str:
    r"""Return a character in a form that every LaTeX engine compiles.

    >>> print(*map(_latex_character, "αé模"))
    $\alpha$ \'{e} \ifdefined\Umathchar 模\else{[}U+6A21{]}\fi{}
    """
    if character in LATEX or character.isascii():
        return LATEX.get(character, character)
    decomposed = unicodedata.normalize("NFD", character)
    letter, accent = decomposed[0], decomposed[1:]
    if letter.isascii() and accent in _ACCENTS:
        return f"\\{_ACCENTS[accent]}{{{letter}}}"
    # XeLaTeX and LuaLaTeX take the character. pdfLaTeX has no font for it, and shows its number.
    return rf"\ifdefined\Umathchar {character}\else{{[}}U+{ord(character):04X}{{]}}\fi{{}}"


def _escape_latex(text: str) -> str:
    return "".join(map(_latex_character, unicodedata.normalize("NFC", _one_line(text))))


def _breakable(caption: str) -> str:
    r"""Return a caption in LaTeX, in which a line may break between the parts of a signature.

    >>> print(_breakable("a|b,c, d"))
    a\textbar{}\allowbreak{}b,\allowbreak{}c, d
    """
    pieces = re.split(r"(?<=[|+,])(?=[a-z])", caption)
    return r"\allowbreak{}".join(map(_escape_latex, pieces))


def latex(table: Table) -> str:
    """Return a table as a LaTeX float, which shrinks if it is wider than the page."""
    cells = _escaped_rows(table, _escape_latex, r"\textbf{{{}}}")
    header, *rows = (" & ".join(row) + r" \\" for row in cells)
    for row in sorted(table.blocks - {0}, reverse=True):
        rows.insert(row, r"\midrule")
    columns = "l" * table.left + "r" * (len(table.header) - table.left)
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}",
        r"\begin{table*}[t]",
        r"\centering",
        rf"\caption{{{_breakable(table.caption)}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        header,
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def html(table: Table) -> str:
    """Return a table as an HTML figure with its caption."""
    rows = _html_row(table, "th", table.header, -1)
    rows += "".join(_html_row(table, "td", row, number) for number, row in enumerate(table.rows))
    return (
        f"<figure><div class=wide><table>{rows}</table></div>"
        f"<figcaption>{escape(table.caption)}</figcaption></figure>"
    )


def _html_row(table: Table, tag: str, texts: list[str], row_number: int) -> str:
    """Return one row of a table in HTML, with `tag` as the element of each cell."""
    cells = []
    for column, text in enumerate(texts):
        if column < table.left:
            cells.append(f"<{tag}>{escape(text)}</{tag}>")
        else:
            number = _html_number(text, table.links.get((row_number, column)))
            cells.append(f"<{tag} class=number>{number}</{tag}>")
    return f"<tr>{''.join(cells)}</tr>"


def _html_number(text: str, address: str | None) -> str:
    """Return a cell such as "5.0 [2.0, 8.0]" in HTML, with the interval in small type.

    The value links to the address, if there is one and the value is not "-".
    """
    value, bracket, interval = escape(text).partition(" [")
    if address and value != "-":
        value = f'<a href="{escape(address)}">{value}</a>'
    return f"{value} <small>[{interval}</small>" if bracket else value


def label_name(meaning: str) -> str:
    """Return the word that the report shows for a label."""
    return _LABEL_NAMES.get(meaning, meaning)


def view(task: str, wanted: Wanted | None = None, **filters: str) -> str:
    """Return the address at which the case browser shows the cases that have the wanted labels.

    >>> view("otc", {"T": "donor", "G": ["other", "both"]}, model="m")
    '#cases?task=otc&model=m&is.T=donor&is.G=other%7Cboth'
    """
    query = {"task": task} | filters
    for column, labels in (wanted or {}).items():
        query[f"is.{column}"] = labels if isinstance(labels, str) else "|".join(labels)
    return f"#cases?{urlencode(query)}"
