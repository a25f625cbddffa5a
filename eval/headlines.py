"""Each benchmark's headline table, as Markdown and LaTeX to paste into a paper."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter
from typing import NamedTuple

import bootstrap
import claims
import otc_counts
import otc_tables
import views
from console import percent, printable
from ost_metrics import Judged, cells
from otc_runs import Run
from records import Row
from signatures import Signature
from studies import Study
from tasks import TASKS

LATEX = {c: f"\\{c}" for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "|": r"\textbar{}", "<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}",
    "*": "{*}", "↑": r"$\uparrow$", "↓": r"$\downarrow$", "−": "$-$",
    "≥": r"$\geq$", "≤": r"$\leq$", "≠": r"$\neq$", "≈": r"$\approx$", "±": r"$\pm$",
    "×": r"$\times$", "→": r"$\rightarrow$", "←": r"$\leftarrow$", "∞": r"$\infty$", "′": "$'$",
    "†": r"$^\dagger$", "‡": r"$^\ddagger$",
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
RATES = {
    f"{condition[0]} {name}": f"{condition}_{outcome}"
    for condition in ("T", "N-near")
    for name, outcome in (("target", "correct"), ("donor", "follow"), ("unk.", "unknown"))
}
CONDITIONS = views.CONDITIONS
ARROWS = {"higher": " ↑", "lower": " ↓", "": ""}
_MARKS = {"partial": "partial", "prompt": "changed prompt", "final-answer": "final answers"}
UNCHECKED = (
    "The scores follow the published definitions and are not checked against the official scorer."
)


class Table(NamedTuple):
    caption: str
    header: list[str]
    rows: list[list[str]]
    left: int  # the number of text columns
    title: str = ""
    bold: frozenset[tuple[int, int]] = frozenset()  # the row and column of each bold cell


def minus(text: str) -> str:
    return text.replace("-", "−")


def marks(signatures: Iterable[str]) -> list[str]:
    """Return what must be said of some scores where there is no room for their signatures."""
    parts = {part for signature in signatures for part in Signature.parse(signature).parts}
    return [mark for part, mark in _MARKS.items() if part in parts]


def rates(counts: Row) -> list[str]:
    own = (counts[column] for column in RATES.values())
    return ["-" if count is None else percent(count, counts["pairs"]) for count in own]


def no_width(rows: list[list[str]]) -> str:
    """Return a sentence for the caption if some interval is a single point."""
    found = any(re.search(r"\[(\S+), \1\]", cell) for row in rows for cell in row)
    return "An interval of no width understates the uncertainty. " if found else ""


def nothing_significant(detectable: Iterable[float | None]) -> str:
    """Return the sentence for a table with nothing significant, from its rows' `detectable`."""
    sizes = sorted(size for size in detectable if size is not None)
    if not sizes or sizes[0] > 100:
        return "No difference is significant, and these cases are too few to show one."
    span = " to ".join(dict.fromkeys(f"{size:.1f}" for size in (sizes[0], sizes[-1])))
    return f"No difference is significant; these cases would show {span} points with 80% power."


def otc_table(
    runs: list[Run], main: list[Row], draws: int = bootstrap.DRAWS, seed: int = bootstrap.SEED
) -> Table:
    """Return the rates of runs under one rule, cohort by cohort, from the main table's rows."""
    overall = {(r["model"], r["scoring"], r["cohort"]): r for r in main if r["scope"] == "all"}
    pools = [(run, *pool) for run in runs for pool in otc_tables.pools(run).items()]
    columns = ["target_O"]
    columns += [f"{label}_{c}" for c in ("T", "N-near") for label in ("target", "donor", "unknown")]
    statistics = {
        (run.model, cohort, name): claims.sample(
            otc_counts.cases(name, items), otc_counts.MEASURES[name]
        )
        for run, cohort, items in pools
        for name in columns
        if name in otc_counts.metrics_of(items) and not name.startswith("target")
    }
    intervals = claims.intervals(list(statistics.values()), draws, seed)
    bounds = {
        key: f" [{100 * low:.1f}, {100 * high:.1f}]"
        for key, (low, high) in zip(statistics, intervals, strict=True)
    }
    gap_of = itemgetter("follow_difference_pp", "cluster_ci_low_pp", "cluster_ci_high_pp")
    cohorts: dict[str, list[list[str]]] = {}
    for run, cohort, items in pools:
        gap, totals = gap_of(overall[run.model, run.scoring, cohort]), otc_counts.totals(items)
        shown = [
            percent(*totals.get(n, (0, 0))) + bounds.get((run.model, cohort, n), "")
            for n in columns
        ]
        shown.append("-" if None in gap else minus("{:.1f} [{:.1f}, {:.1f}]".format(*gap)))
        cohorts.setdefault(cohort, []).append([cohort, run.model, str(len(items)), *shown])
    rows = [row for members in cohorts.values() for row in members]
    header = ["Cohort", "Model", "Pairs", "O target", *RATES, "T − N donor"]
    signed = dict.fromkeys(claims.signed(run.signature, "targets") for run in runs)
    reworded = [run.model for run in runs if Signature.parse(run.signature).prompt]
    caption = (
        f"Answers in % on {runs[0].dataset}, under the {runs[0].scoring} rule, with 95% "
        "intervals over targets. O: no patch, counted once for each target. T: patch on "
        f"the target. N: patch beside it. Last column: points, with the published bootstrap. "
        f"{no_width(rows)}"
        + (f"With a changed prompt: {', '.join(reworded)}. " if reworded else "")
        + f"Signature: {', '.join(signed)}"
    )
    return Table(caption, header, rows, 2, f"otc, under {runs[0].scoring}")


def with_interval(row: Row) -> str:
    value, _, interval = cells(row)
    return minus(f"{value} {interval}")


def rates_table(title: str, scored: Judged, summary: list[Row], caveat: str = "") -> Table:
    rows, known = [], TASKS[scored.manifest.task].measures
    for row in summary:
        better = known[row["metric"]].better_on(row["operation"])
        metric = row["metric"].replace("_", " ") + ARROWS[better]
        keys = [row["model"], row["operation"], CONDITIONS[row["condition"]], metric]
        rows.append([*keys, str(row["n"]), with_interval(row)])
    caption = (
        f"{title} on {scored.manifest.name}. Shares in %, with 95% intervals "
        f"over {scored.manifest.clusters}; arrows point to the better end. "
        f"{caveat}Signature: {scored.signature}"
    )
    return Table(caption, ["Model", "Operation", "Condition", "Metric", "n", "Value"], rows, 4)


def events_table(scored: Judged, summary: list[Row]) -> Table:
    return rates_table("MUTE, SWAP and MIX", scored, summary, f"{UNCHECKED} ")


def clash_table(scored: Judged, summary: list[Row]) -> Table:
    rows = []
    for at in range(0, len(summary), 4):
        audio, subtitle, *rest = summary[at : at + 4]
        shares = [with_interval(audio), with_interval(subtitle), *(cells(row)[0] for row in rest)]
        rows.append([audio["model"], CONDITIONS[audio["condition"]], str(audio["n"]), *shares])
    caption = (
        f"CLASH on {scored.manifest.name}: which value the answer holds, in %, with 95% "
        f"intervals over {scored.manifest.clusters}. Only audio is correct. "
        f"{UNCHECKED} Signature: {scored.signature}"
    )
    return Table(
        caption, ["Model", "Condition", "n", "Audio ↑", "Subtitle ↓", "Both", "Neither"], rows, 2
    )


def wide_table(scores: Sequence[Judged], summary: list[Row]) -> Table:
    """Return a row for each model, across MUTE, SWAP, MIX and CLASH."""
    values: dict[str, dict[str, str]] = {}
    wide = {k: name for s in scores for k, name in TASKS[s.manifest.task].looks().columns.items()}
    for row in summary:
        part = f"{row.get('operation', '')} {row['condition']}".strip()
        if name := wide.get((part, row.get("metric") or row["label"])):
            values.setdefault(row["model"], {})[name] = minus(cells(row)[0])
    header = [name for name in wide.values() if any(name in own for own in values.values())]
    rows = [
        [model, *(own.get(name, "-") for name in header)] for model, own in sorted(values.items())
    ]
    caption = (
        f"In % (but d′), on {'; '.join(dict.fromkeys(scored.dataset for scored in scores))}. "
        "Halluc.: the absent source is reported. Arrows point to the better end. "
        f"{UNCHECKED} Signature: {', '.join(scored.signature for scored in scores)}"
    )
    return Table(caption, ["Model", *header], rows, 1)


def of_study(study: Study, rows: dict[str, list[Row]]) -> dict[str, Table]:
    """Return the headline tables by name, under the last rule, from `study.headlines()`."""
    last = study.under(study.otc[-1].scoring if study.otc else "").items()
    return {t: TASKS[t].looks().table(own, rows[t], study.draws, study.seed) for t, own in last}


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


# Kept for programs written against earlier releases.


def ost_summaries(study: Study) -> dict[str, list[Row]]:
    return study._replace(otc=[]).headlines()


def tables(study: Study, main: list[Row], summaries: dict[str, list[Row]]) -> dict[str, Table]:
    return of_study(study, {"otc": main} | summaries)
