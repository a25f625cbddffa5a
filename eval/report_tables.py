"""The report's tables as HTML, in which each number leads to the cases behind it."""

from collections import Counter
from collections.abc import Mapping
from html import escape
from itertools import combinations

import claims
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
_GUARDED = ("target_O", "target_T", "donor_T")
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
    links |= {(y, 4): views.of_rate(task, row, whole=True) for y, row in enumerate(summary)}
    return [html_table(table, links)]


def of_clash(table: Table, scores: list[Judged], summary: list[Row]) -> list[str]:
    links = {(at // 4, 3 + at % 4): views.of_rate("clash", row) for at, row in enumerate(summary)}
    links |= {(y, 2): views.of_rate("clash", r, whole=True) for y, r in enumerate(summary[::4])}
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
    caption = "What the video does to each item. p is McNemar's exact test, by group."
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
    examples = {views.way(case): case for case in cases if case["rules"]}
    differing = Counter(views.way(case) for case in cases if case["rules"])
    if not (commonest := differing.most_common(12)):
        return "<p>The rules agree on every answer.</p>"
    rows: list[list[str]] = []
    rules = list(examples[commonest[0][0]]["rules"])
    for way, times in commonest:
        labels = map(views.label_name, examples[way]["rules"].values())
        rows.append([console.excerpt(examples[way]["text"].strip(), 50), *labels, str(times)])
    left = 1 + len(rules)
    links = {(y, left): view("otc", way=way) for y, (way, _) in enumerate(commonest)}
    caption = f"The rules differ on {differing.total():,} answers. These are the commonest."
    return html_table(Table(caption, ["Answer", *rules, "Times"], rows, left), links)


# Kept for programs written against earlier releases.


HEADLINES = {"otc": of_otc, "events": of_rates, "clash": of_clash}


def frail_gaps(runs: list[Run], rule: str) -> list[str]:
    """Return a warning of the significant gaps between models that another rule would not show."""
    counts = {(run.model, run.scoring): otc_counts.by_metric(run) for run in runs}
    rules, found = {run.scoring for run in runs}, []

    def gaps(a: str, b: str, rule: str, key: tuple[str, str]) -> tuple[float, list[int]]:
        old, new = (counts.get((model, rule), {}).get(key, {}) for model in (a, b))
        shared, by_target = old.keys() & new.keys(), Counter[str]()
        for name in shared:
            (target, *before), (_, *after) = old[name], new[name]
            by_target[target] += after[0] - before[0]
        return 100 * by_target.total() / max(1, len(shared)), list(by_target.values())

    for a, b in combinations(dict.fromkeys(run.model for run in runs), 2):
        for key in (key for key in counts[a, rule] if key[1] in _GUARDED):
            (gap, by_target), every = gaps(a, b, rule, key), [gaps(a, b, r, key)[0] for r in rules]
            low, high = min(every), max(every)
            if claims.rests_on_rule(gap, low, high) and claims.sign_flips(by_target) < 0.05:
                said = headlines.minus(f"{gap:+.1f} points, and {low:+.1f} to {high:+.1f}")
                found.append((-abs(gap), f"{b} minus {a} on {'/'.join(key)} is {said} by rule"))
    listed = "; ".join(text for _, text in sorted(found)[:3])
    more = f"; and {len(found) - 3} more" if len(found) > 3 else ""
    return [f"These gaps may be the rule's and not the models': {listed}{more}."] if found else []
