"""The report's tables as HTML, in which each number leads to the cases behind it."""

from collections import Counter
from collections.abc import Mapping
from html import escape

import clash_scores
import console
import headlines
import otc_counts
import otc_tables
import views
from headlines import Table
from ost_metrics import Judged
from otc_runs import Run
from records import Row
from views import view

_Links = Mapping[tuple[int, int], str]  # by row and column
_RATES = [(condition, label) for condition in ("T", "N-near") for label in views.OTC_LABELS[:3]]


def html_table(table: Table, links: _Links | None = None) -> str:
    def cell(tag: str, text: str, y: int, x: int) -> str:
        if x < table.left:
            return f"<{tag}>{escape(text)}</{tag}>"
        value, bracket, interval = escape(text).partition(" [")
        if (link := (links or {}).get((y, x))) and value != "-":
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


def of_otc(table: Table, runs: list[Run], _: list[Row]) -> list[str]:
    wanted = [{}, *({c: label} for c, label in [("O", "target"), *_RATES]), {}]
    links = {
        (y, x): view("otc", own, model=model, cohort=cohort)
        for y, (cohort, model, *_) in enumerate(table.rows)
        for x, own in enumerate(wanted, 2)
    }
    header = [*table.header[:4], *map(" ".join, _RATES), "Donor, T − N-near"]
    pools = {
        name: sorted({item.pair.cohort for item in items})
        for name, items in otc_tables.pools(runs[0]).items()
    }
    pooled = (f"{name} pools {' and '.join(own)}. " for name, own in pools.items() if own[1:])
    caption = "".join(pooled) + table.caption.replace(" N: ", " N-near: ")
    return [html_table(table._replace(header=header, caption=caption), links)]


def of_rates(table: Table, scores: list[Judged], summary: list[Row]) -> list[str]:
    task = scores[0].manifest.task
    links = {(y, 5): views.of_rate(task, row) for y, row in enumerate(summary)}
    links |= {(y, 4): view(task, model=row["model"]) for y, row in enumerate(summary)}
    return [html_table(table, links)]


def of_clash(table: Table, scores: list[Judged], summary: list[Row]) -> list[str]:
    links = {(at // 4, 3 + at % 4): views.of_rate("clash", row) for at, row in enumerate(summary)}
    links |= {(y, 2): view("clash", model=row[0]) for y, row in enumerate(table.rows)}
    paired = clash_scores.paired(scores[0])
    return [html_table(table, links), *([_paired(paired)] if paired else [])]


def _paired(paired: list[Row]) -> str:
    wrong = ("subtitle", "both", "neither")
    columns: dict[str, views.Wanted] = {
        "Items": {},
        "Right alone, wrong with video": {"audio only": "audio", "with video": wrong},
        "Of those, subtitle": {"audio only": "audio", "with video": "subtitle"},
        "Wrong alone, right with video": {"audio only": wrong, "with video": "audio"},
    }
    rows = [[*map(str, list(row.values())[:-1]), f"{row['mcnemar_p']:.2g}"] for row in paired]
    links = {
        (y, x): view("clash", wanted, model=row["model"])
        for y, row in enumerate(paired)
        for x, wanted in enumerate(columns.values(), 1)
    }
    caption = "What the video does to each item. McNemar's exact test takes items as independent."
    return html_table(Table(caption, ["Model", *columns, "p"], rows, 1), links)


def rule_tables(runs: list[Run], cases: list[Row]) -> list[str]:
    """Return each model under every rule, and the commonest answers on which they differ."""
    rows = [
        [cohort, run.model, run.scoring, str(len(own)), *headlines.rates(otc_counts.counts(own))]
        for run in runs
        for cohort, own in otc_tables.pools(run).items()
    ]
    rows.sort(key=lambda row: row[0])
    links = {
        (y, x): view("otc", wanted, model=model, cohort=cohort, rule=rule)
        for y, (cohort, model, rule, *_) in enumerate(rows)
        for x, wanted in enumerate([{}, *({c: label} for c, label in _RATES)], 3)
    }
    header = ["Cohort", "Model", "Rule", "Pairs", *map(" ".join, _RATES)]
    caption = "Answers in %. Compare only scores under one rule."
    table = html_table(Table(caption, header, rows, 3), links)
    return ["<h3>Each model under every rule</h3>", table, _disagreements(cases)]


def _disagreements(cases: list[Row]) -> str:
    differing = Counter(
        (case["text"], *map(views.label_name, case["rules"].values()))
        for case in cases
        if case["rules"]
    )
    if not (commonest := differing.most_common(12)):
        return "<p>The rules agree on every answer.</p>"
    rows = [[console.excerpt(text.strip(), 50), *own, str(n)] for (text, *own), n in commonest]
    rules = next(list(case["rules"]) for case in cases if case["rules"])
    first, left = rules[0], 1 + len(rules)
    links = {}
    for y, ((text, *labels), _) in enumerate(commonest):
        by_rule = zip(rules, labels, strict=True)
        other = next((rule for rule, label in by_rule if label != labels[0]), first)
        sought = {"search": text.strip()[:200], "in": "answers"}
        links[y, left] = view("otc", None, rule=first, other=other, differ="1", **sought)
    caption = f"The rules differ on {differing.total():,} answers. These are the commonest."
    return html_table(Table(caption, ["Answer", *rules, "Times"], rows, left), links)


# Kept for programs written against earlier releases.


HEADLINES = {"otc": of_otc, "events": of_rates, "clash": of_clash}
