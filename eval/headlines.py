"""Each benchmark's headline table, as Markdown and LaTeX to paste into a paper."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any, NamedTuple

import event_scores
import otc_counts
import otc_tables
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
CONDITIONS = {"av": "with video", "audio_only": "audio only", "audio_only-av": "both"}
UNCHECKED = (
    "The scores follow the published definitions and are not checked against the official scorer."
)


class Table(NamedTuple):
    caption: str
    header: list[str]
    rows: list[list[str]]
    left: int  # the number of text columns
    title: str = ""


def minus(text: str) -> str:
    return text.replace("-", "−")


def rates(counts: Row) -> list[str]:
    return [percent(counts[column], counts["pairs"]) for column in RATES.values()]


def no_width(rows: list[list[str]]) -> str:
    """Return a sentence for the caption if some interval is a single point."""
    found = any(re.search(r"\[(\S+), \1\]", cell) for row in rows for cell in row)
    return "An interval of no width understates the uncertainty. " if found else ""


def otc_table(runs: list[Run], main: list[Row]) -> Table:
    """Return the rates of runs under one rule, cohort by cohort, from the main table's rows."""
    overall = {(r["model"], r["scoring"], r["cohort"]): r for r in main if r["scope"] == "all"}
    cohorts: dict[str, list[list[str]]] = {}
    for run in runs:
        for cohort, items in otc_tables.pools(run).items():
            row, in_view = overall[run.model, run.scoring, cohort], otc_counts.controls(items)["O"]
            low, high = row["cluster_ci_low_pp"], row["cluster_ci_high_pp"]
            gap = minus(f"{row['follow_difference_pp']:.1f} [{low:.1f}, {high:.1f}]")
            cohorts.setdefault(cohort, []).append(
                [cohort, run.model, str(len(items)), percent(*in_view), *rates(row), gap]
            )
    rows = [row for members in cohorts.values() for row in members]
    header = ["Cohort", "Model", "Pairs", "O target", *RATES, "T − N donor"]
    caption = (
        f"Answers in % on {runs[0].suite.name}, under the {runs[0].scoring} rule. O: no patch, "
        "counted once for each target. T: patch on the target. N: patch beside it. Last column: "
        f"points, with a 95% bootstrap interval over targets. {no_width(rows)}"
        f"Signature: {', '.join(dict.fromkeys(run.signature for run in runs))}"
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


def ost_summaries(study: Study) -> dict[str, list[Row]]:
    return study._replace(otc=[]).headlines()


# Each task's table, from its scores and their headline rows. OTC's is under the last rule.
_TABLES: dict[str, Callable[[list[Any], list[Row]], Table]] = {
    "otc": lambda runs, main: otc_table([r for r in runs if r.scoring == runs[-1].scoring], main),
    "events": lambda scores, summary: events_table(scores[0], summary),
    "clash": lambda scores, summary: clash_table(scores[0], summary),
}


def of_study(study: Study, rows: dict[str, list[Row]]) -> dict[str, Table]:
    """Return the headline tables by name, from `study.headlines()`."""
    return {task: _TABLES[task](scores, rows[task]) for task, scores in study.by_task.items()}


def tables(study: Study, main: list[Row], summaries: dict[str, list[Row]]) -> dict[str, Table]:
    return of_study(study, {"otc": main} | summaries)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def markdown(table: Table) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\|*`<>]|(?<![^\W_])_|\[(?=[^\]]*\]\()", r"\\\g<0>", one_line(text))

    rule = ["---" if at < table.left else "--:" for at in range(len(table.header))]
    lines = [f"| {' | '.join(map(escaped, row))} |" for row in (table.header, rule, *table.rows)]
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

    header, *rows = (" & ".join(map(escaped, row)) + r" \\" for row in (table.header, *table.rows))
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
