"""Each benchmark's headline table, as Markdown and LaTeX to paste into a paper."""

import re
from typing import NamedTuple

import clash_scores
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
}  # fmt: skip
RATES = {
    f"{condition[0]} {name}": f"{condition}_{outcome}"
    for condition in ("T", "N-near")
    for name, outcome in (("target", "correct"), ("donor", "follow"), ("unk.", "unknown"))
}
CONDITIONS = {"av": "with video", "audio_only": "audio only"}
UNCHECKED = (
    "The scores follow the published definitions and are not checked against the official scorer."
)


class Table(NamedTuple):
    caption: str
    header: list[str]
    rows: list[list[str]]
    left: int  # the number of text columns


def minus(text: str) -> str:
    return text.replace("-", "−")


def rates(counts: Row) -> list[str]:
    return [percent(counts[column], counts["pairs"]) for column in RATES.values()]


def no_width(rows: list[list[str]]) -> str:
    """Return a sentence for the caption if some interval is a single point."""
    found = any(re.search(r"\[(\S+), \1\]", cell) for row in rows for cell in row)
    return "An interval of no width understates the uncertainty. " * found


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
    return Table(caption, header, rows, 2)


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
        f"over groups; arrows point to the better end. {no_width(rows)}{UNCHECKED} "
        f"Signature: {scored.signature}"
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
        f"intervals over groups. Only audio is correct. {no_width(rows)}{UNCHECKED} "
        f"Signature: {scored.signature}"
    )
    return Table(
        caption, ["Model", "Condition", "n", "Audio ↑", "Subtitle ↓", "Both", "Neither"], rows, 2
    )


def ost_summaries(study: Study) -> dict[str, list[Row]]:
    scorers = {"events": event_scores.summary, "clash": clash_scores.summary}
    return {
        task: scorers[task](scored, study.draws, study.seed) for task, scored in study.ost.items()
    }


def tables(study: Study, main: list[Row], summaries: dict[str, list[Row]]) -> dict[str, Table]:
    """Return the headline tables by name. OTC's is under the last rule of the study."""
    found = {}
    if study.otc:
        found["otc"] = otc_table(
            [run for run in study.otc if run.scoring == study.otc[-1].scoring], main
        )
    for task, table in (("events", events_table), ("clash", clash_table)):
        if task in study.ost:
            found[task] = table(study.ost[task], summaries[task])
    return found


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def markdown(table: Table) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\|*`<>]|(?<![^\W_])_|\[(?=[^\]]*\]\()", r"\\\g<0>", one_line(text))

    rule = ["---" if at < table.left else "--:" for at in range(len(table.header))]
    lines = [f"| {' | '.join(map(escaped, row))} |" for row in (table.header, rule, *table.rows)]
    return "\n".join([*lines, "", escaped(table.caption), ""])


def latex(table: Table) -> str:
    def escaped(text: str) -> str:
        return "".join(LATEX.get(character, character) for character in one_line(text))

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
