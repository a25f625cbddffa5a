"""Each benchmark's headline table, as Markdown and LaTeX to paste into a paper."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import bootstrap
import event_scores
import measures
import otc_counts
import otc_tables
import views
from console import percent, printable
from ost_metrics import Judged, cells
from otc_runs import Run
from records import Row
from studies import Study

LATEX = {c: f"\\{c}" for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "|": r"\textbar{}", "<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}",
    "*": "{*}", "↑": r"$\uparrow$", "↓": r"$\downarrow$", "−": "$-$",
    "≥": r"$\geq$", "≤": r"$\leq$", "≠": r"$\neq$", "≈": r"$\approx$", "±": r"$\pm$",
    "×": r"$\times$", "→": r"$\rightarrow$", "←": r"$\leftarrow$", "∞": r"$\infty$", "′": "$'$",
    "†": r"$^\dagger$",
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
_MARKS = {"partial:": "partial", "prompt:": "changed prompt", "final-answer:": "final answers"}
_WIDE = {  # the wide OST table's columns, by operation, condition and metric or label
    ("MUTE", "av", "visual_hallucination"): "MUTE halluc. ↓",
    ("SWAP", "av", "visual_hallucination"): "SWAP halluc. ↓",
    ("SWAP", "av", "donor_recall"): "SWAP donor ↑",
    ("MIX", "av", "source_recall"): "MIX source ↑",
    ("MIX", "av", "donor_recall"): "MIX donor ↑",
    ("MIX", "av", "joint_recall"): "MIX both ↑",
    ("CLEAN-MUTE", "av", "d_prime"): "d′ ↑",
    ("CLASH", "av", "audio"): "CLASH audio ↑",
    ("CLASH", "av", "subtitle"): "CLASH subtitle ↓",
    ("CLASH", "audio_only", "audio"): "CLASH, no video ↑",
}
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
    joined = " ".join(signatures)
    return [mark for part, mark in _MARKS.items() if f"|{part}" in joined]


def rates(counts: Row) -> list[str]:
    own = (counts[column] for column in RATES.values())
    return ["-" if count is None else percent(count, counts["pairs"]) for count in own]


def no_width(rows: list[list[str]]) -> str:
    """Return a sentence for the caption if some interval is a single point."""
    found = any(re.search(r"\[(\S+), \1\]", cell) for row in rows for cell in row)
    return "An interval of no width understates the uncertainty. " if found else ""


def otc_table(
    runs: list[Run], main: list[Row], draws: int = bootstrap.DRAWS, seed: int = bootstrap.SEED
) -> Table:
    """Return the rates of runs under one rule, cohort by cohort, from the main table's rows."""
    overall = {(r["model"], r["scoring"], r["cohort"]): r for r in main if r["scope"] == "all"}
    pools = [(run, *pool) for run in runs for pool in otc_tables.pools(run).items()]
    bounded = [f"{label}_{c}" for c in ("T", "N-near") for label in ("donor", "unknown")]
    statistics = {
        (run.model, cohort, name): measures.statistic(otc_counts.cases(name, items).values())
        for run, cohort, items in pools
        for name in bounded
        if name in otc_counts.metrics_of(items)
    }
    bounds = dict(
        zip(statistics, bootstrap.intervals(list(statistics.values()), draws, seed), strict=True)
    )
    columns = [
        "target_O",
        *(f"{label}_{c}" for c in ("T", "N-near") for label in ("target", "donor", "unknown")),
    ]
    cohorts: dict[str, list[list[str]]] = {}
    for run, cohort, items in pools:
        row, totals, shown = overall[run.model, run.scoring, cohort], otc_counts.totals(items), []
        for name in columns:
            interval = bounds.get((run.model, cohort, name))
            around = (
                " [{:.1f}, {:.1f}]".format(*(100 * end for end in interval)) if interval else ""
            )
            shown.append(percent(*totals.get(name, (0, 0))) + around)
        gap = [
            row[key] for key in ("follow_difference_pp", "cluster_ci_low_pp", "cluster_ci_high_pp")
        ]
        shown.append("-" if None in gap else minus("{:.1f} [{:.1f}, {:.1f}]".format(*gap)))
        cohorts.setdefault(cohort, []).append([cohort, run.model, str(len(items)), *shown])
    rows = [row for members in cohorts.values() for row in members]
    header = ["Cohort", "Model", "Pairs", "O target", *RATES, "T − N donor"]
    reworded = [run.model for run in runs if "|prompt:" in run.signature]
    caption = (
        f"Answers in % on {runs[0].dataset}, under the {runs[0].scoring} rule, with 95% "
        "bootstrap intervals over targets. O: no patch, counted once for each target. T: patch on "
        f"the target. N: patch beside it. Last column: points. {no_width(rows)}"
        + (f"With a changed prompt: {', '.join(reworded)}. " if reworded else "")
        + f"Signature: {', '.join(dict.fromkeys(run.signature for run in runs))}"
    )
    return Table(caption, header, rows, 2, f"otc, under {runs[0].scoring}")


def with_interval(row: Row) -> str:
    value, _, interval = cells(row)
    return minus(f"{value} {interval}")


def events_table(scored: Judged, summary: list[Row]) -> Table:
    rows = []
    for row in summary:
        arrow = "↓" if row["metric"] in event_scores.LOWER_IS_BETTER else "↑"
        metric = row["metric"].replace("_", " ")
        keys = [row["model"], row["operation"], CONDITIONS[row["condition"]], f"{metric} {arrow}"]
        rows.append([*keys, str(row["n"]), with_interval(row)])
    caption = (
        f"MUTE, SWAP and MIX on {scored.manifest.name}. Shares in %, with 95% bootstrap intervals "
        f"over {scored.manifest.clusters}; arrows point to the better end. {no_width(rows)}"
        f"{UNCHECKED} Signature: {scored.signature}"
    )
    return Table(caption, ["Model", "Operation", "Condition", "Metric", "n", "Value"], rows, 4)


def clash_table(scored: Judged, summary: list[Row]) -> Table:
    rows = []
    for at in range(0, len(summary), 4):
        audio, subtitle, *rest = summary[at : at + 4]
        shares = [with_interval(audio), with_interval(subtitle), *(cells(row)[0] for row in rest)]
        rows.append([audio["model"], CONDITIONS[audio["condition"]], str(audio["n"]), *shares])
    caption = (
        f"CLASH on {scored.manifest.name}: which value the answer holds, in %, with 95% bootstrap "
        f"intervals over {scored.manifest.clusters}. Only audio is correct. {no_width(rows)}"
        f"{UNCHECKED} Signature: {scored.signature}"
    )
    return Table(
        caption, ["Model", "Condition", "n", "Audio ↑", "Subtitle ↓", "Both", "Neither"], rows, 2
    )


def wide_table(scores: Sequence[Judged], summary: list[Row]) -> Table:
    """Return a row for each model, across MUTE, SWAP, MIX and CLASH."""
    values: dict[str, dict[str, str]] = {}
    for row in summary:
        key = (row.get("operation", "CLASH"), row["condition"], row.get("metric") or row["label"])
        if key in _WIDE:
            values.setdefault(row["model"], {})[_WIDE[key]] = minus(cells(row)[0])
    header = [name for name in _WIDE.values() if any(name in own for own in values.values())]
    rows = [
        [model, *(own.get(name, "-") for name in header)] for model, own in sorted(values.items())
    ]
    caption = (
        f"In % (but d′), on {'; '.join(dict.fromkeys(scored.dataset for scored in scores))}. "
        "Halluc.: the absent source is reported. Arrows point to the better end. "
        f"{UNCHECKED} Signature: {', '.join(scored.signature for scored in scores)}"
    )
    return Table(caption, ["Model", *header], rows, 1)


def ost_summaries(study: Study) -> dict[str, list[Row]]:
    return study._replace(otc=[]).headlines()


# Each task's table, from its headline rows. OTC's is under the last rule.
_TABLES: dict[str, Callable[[Study, list[Row]], Table]] = {
    "otc": lambda study, main: otc_table(
        [run for run in study.otc if run.scoring == study.otc[-1].scoring],
        main,
        study.draws,
        study.seed,
    ),
    "events": lambda study, summary: events_table(study.ost["events"], summary),
    "clash": lambda study, summary: clash_table(study.ost["clash"], summary),
}


def of_study(study: Study, rows: dict[str, list[Row]]) -> dict[str, Table]:
    """Return the headline tables by name, from `study.headlines()`."""
    return {task: _TABLES[task](study, rows[task]) for task in study.by_task}


def tables(study: Study, main: list[Row], summaries: dict[str, list[Row]]) -> dict[str, Table]:
    return of_study(study, {"otc": main} | summaries)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def _marked(table: Table, escaped: Callable[[str], str], bold: str) -> list[list[str]]:
    """Return the header and the rows, escaped, with each bold cell put into a form."""
    rows = [
        [
            bold.format(escaped(cell)) if (y, x) in table.bold else escaped(cell)
            for x, cell in enumerate(row)
        ]
        for y, row in enumerate(table.rows)
    ]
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
        *(
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            header,
            r"\midrule",
            *rows,
            r"\bottomrule",
        ),
        r"\end{tabular}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"
