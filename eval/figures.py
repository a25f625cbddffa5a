"""The report's figures, each with a caption that carries the limits on reading it."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple, TypeVar

import charts
import headlines
import otc_counts
import otc_tables
import views
from charts import BLUE, GRAY, PURPLE, VERMILION, YELLOW, Groups, Share
from otc_runs import Run
from records import Row
from studies import Study
from tasks import TASKS, Scores

Datum = TypeVar("Datum")
ANSWER_TYPES = tuple(zip(views.OTC_LABELS, (BLUE, VERMILION, YELLOW, PURPLE, GRAY), strict=True))
CLASH_LABELS = (
    ("audio (correct)", BLUE),
    ("subtitle", VERMILION),
    ("both", PURPLE),
    ("neither", GRAY),
)
_CAPTIONS = {
    "intervals": "All pairs. The bootstrap resamples targets and holds the donors fixed. A "
    "difference proves no mechanism, and this stress test is no estimate for natural occlusion.",
    "answers": "There is no combined score. Always saying UNKNOWN is not robustness, and fewer "
    "donor answers with more UNKNOWN is no correction.",
    "follows": "Only the blue part is recovery. The target is still under gray in N-near, so it "
    "may be unrecognisable.",
    "donors": "A category is only a few crops, each paired with other targets, so the differences "
    "are not general facts about categories.",
    "conditions": "Only the video shows the subtitle. A label says which values occur in the "
    "answer, not which it affirms. A model that fails with audio alone cannot show a pull toward "
    "the subtitle.",
}


class Figure(NamedTuple):
    name: str  # starts with its task
    svg: str
    caption: str
    linked: str = ""  # the SVG for the report's page, in which each number leads to its cases


def _figure(name: str, linked: str, caption: str) -> Figure:
    return Figure(name, charts.unlinked(linked), caption, linked)


def origin(scores: Sequence[Scores]) -> str:
    """Return a figure's subtitle: the dataset, any rule, and what sets these scores apart."""
    rule = [f"rule: {scores[0].scoring}"] if scores[0].scoring else []
    return "; ".join([scores[0].dataset, *rule, *headlines.marks(s.signature for s in scores)])


def _subset_caption(scope: str) -> str:
    tests = {
        "reliable": "the model names the target under O and G and the donor alone",
        "human": "most readers named the target",
    }
    kept = ", and ".join(test for word, test in tests.items() if word in scope)
    caveat = " Its denominator differs by model, so it diagnoses and does not rank."
    return f"The right panel keeps the pairs for which {kept}.{caveat} " if kept else ""


def otc_figures(runs: list[Run], main: list[Row]) -> Iterator[Figure]:
    """Yield the figures of runs under one rule, from the main table's rows."""
    rule, pools = runs[0].scoring, {run.model: otc_tables.pools(run) for run in runs}
    rows = {(r["model"], r["cohort"], r["scope"]): r for r in main if r["scoring"] == rule}
    about = origin(runs)
    subset = min(map(otc_counts.scopes, runs), key=len)[-1]
    panels = list(dict.fromkeys(("all", subset)))

    def by_cohort(datum: Callable[[str, str], Datum]) -> Groups[Datum]:
        groups: Groups[Datum] = {}
        for model, cohorts in pools.items():
            for cohort in cohorts:
                groups.setdefault(cohort, []).append((model, datum(model, cohort)))
        return groups

    def follows(model: str, cohort: str) -> list[tuple[Share, Share]]:
        both = (rows[model, cohort, scope] for scope in panels)
        return [((r["T_follow"], r["pairs"]), (r["N-near_follow"], r["pairs"])) for r in both]

    def difference(model: str, cohort: str) -> tuple[float, float, float, str]:
        r = rows[model, cohort, "all"]
        low, high = r["cluster_ci_low_pp"], r["cluster_ci_high_pp"]
        return r["follow_difference_pp"], low, high, f"{r['pairs']} pairs"

    def counts(*columns: str) -> Groups[list[int]]:
        return by_cohort(lambda model, cohort: [rows[model, cohort, "all"][c] for c in columns])

    def strata(model: str, cohort: str) -> list[Share]:
        by_donor = ([i for i in pools[model][cohort] if i.pair.donor == d] for d in donors)
        tallies = map(otc_counts.counts, by_donor)
        return [(tally["T_follow"], tally["pairs"]) for tally in tallies]

    def behind(cohort: str, model: str, wanted: views.Wanted, **more: str) -> str:
        return views.view("otc", wanted, model=model, cohort=cohort, **more)

    def behind_placement(cohort: str, model: str, n: int) -> str:
        scope = {"scope": subset} if n > 1 else {}
        return behind(cohort, model, {("T", "N-near")[n % 2]: "donor"}, **scope)

    def behind_answers(heading: str, model: str, n: int) -> str:
        cohort, _, condition = heading.rpartition(", ")
        return behind(cohort, model, {condition: views.OTC_LABELS[n]} if n < 5 else {})

    def behind_follows(cohort: str, model: str, n: int) -> str:
        became = ("target", "donor", "UNKNOWN", "both|other")
        return behind(cohort, model, {"T": "donor"} | ({"N-near": became[n]} if n < 4 else {}))

    donors = sorted({pair.donor for pair in runs[0].suite.pairs})
    names = ("T: patch on the target", "N-near: the same patch beside it")
    titles, axis = ("How often the answer names the patch", about), "donor answers, % of pairs"
    kept = ["all pairs", *(scope.replace("_", " ") for scope in panels[1:])]
    svg = charts.paired_bars(titles, by_cohort(follows), kept, names, axis, behind_placement)
    caveat = "A donor mention is not always an identity swap."
    yield _figure("otc_placement", svg, _subset_caption(subset) + caveat)

    titles = ("Donor rate under T minus under N-near", about)
    axis = "percentage points, with 95% interval"
    svg = charts.intervals(titles, by_cohort(difference), axis, lambda c, m, _: behind(c, m, {}))
    yield _figure("otc_intervals", svg, _CAPTIONS["intervals"])

    outcomes = {
        condition: counts(*(f"{condition}_{outcome}" for outcome in otc_counts.OUTCOMES))
        for condition in ("T", "N-near")
    }
    types = {
        f"{cohort}, {condition}": groups[cohort]
        for cohort in outcomes["T"]
        for condition, groups in outcomes.items()
    }
    titles = ("What the model answers", about)
    svg = charts.stacked(titles, types, ANSWER_TYPES, "% of pairs", behind_answers)
    yield _figure("otc_answers", svg, _CAPTIONS["answers"])

    moved = counts(*(f"T_follow_N_{outcome}" for outcome in otc_counts.AFTER_FOLLOW))
    titles = ("Where T's donor answers go when the patch moves aside", about)
    legend = (*ANSWER_TYPES[:3], ("both or other", GRAY))
    axis = "% of pairs with a donor answer under T"
    svg = charts.stacked(titles, moved, legend, axis, behind_follows)
    yield _figure("otc_follows", svg, _CAPTIONS["follows"])

    def behind_donors(cohort: str, model: str, n: int) -> str:
        return behind(cohort, model, {"T": "donor"}, donor=donors[n])

    titles = ("Donor answers under T by donor category, %", about)
    svg = charts.heat(titles, by_cohort(strata), donors, behind_donors)
    yield _figure("otc_donors", svg, _CAPTIONS["donors"])


def of_otc(runs: list[Run], main: list[Row]) -> list[Figure]:
    placed = [run for run in runs if otc_tables.has_difference(run.scored)]
    return list(otc_figures(placed, main)) if placed else []


def of_clash(dataset: str, summary: list[Row]) -> Figure:
    labels: Groups[list[int]] = {}
    links: dict[tuple[str, str], list[str]] = {}
    for (model, condition), grouped in groupby(summary, itemgetter("model", "condition")):
        own, name = list(grouped), views.CONDITIONS[condition]
        labels.setdefault(model, []).append((name, [row["count"] for row in own]))
        links[model, name] = [
            *(views.of_rate("clash", row) for row in own),
            views.of_rate("clash", own[0], whole=True),
        ]
    titles = ("CLASH: speech or subtitle?", dataset)
    svg = charts.stacked(titles, labels, CLASH_LABELS, "% of items", lambda m, c, n: links[m, c][n])
    return _figure("clash_conditions", svg, _CAPTIONS["conditions"])


def of_rates(title: str, dataset: str, summary: list[Row], task: str, caveat: str = "") -> Figure:
    rates: Groups[tuple[float, float, float, str]] = {}
    links = {}
    for row in (row for row in summary if row["count"] is not None):
        column = views.column(row["operation"], row["condition"])
        metric = row["metric"].replace("_", " ")
        better = TASKS[task].measures[row["metric"]].better_on(row["operation"])
        heading = f"{column}: {metric}" + (f" ({better} is better)" if better else "")
        links[heading, row["model"]] = views.of_rate(task, row)
        value, low, high = (100 * row[key] for key in ("value", "ci_low", "ci_high"))
        datum = (value, low, high, f"{row['count']}/{row['n']}")
        rates.setdefault(heading, []).append((row["model"], datum))
    axis = "% of cases, with 95% interval"
    svg = charts.intervals((title, dataset), rates, axis, lambda own, model, _: links[own, model])
    method = "The intervals are those of the table."
    return _figure(f"{task}_rates", svg, caveat + method)


def of_events(dataset: str, summary: list[Row]) -> Figure:
    caveat = "A model that reports nothing has no hallucinations, so read them beside the recalls. "
    title = "MUTE, SWAP and MIX: which sounds are reported"
    return of_rates(title, dataset, summary, "events", caveat)


def of_study(study: Study, rule: str, rows: dict[str, list[Row]]) -> list[Figure]:
    """Return every figure under one rule, from `study.headlines()`."""
    tasks = study.under(rule).items()
    return [
        figure for task, own in tasks for figure in TASKS[task].looks().figures(own, rows[task])
    ]


# Kept for programs written against earlier releases.


def ost_figure(task: str, dataset: str, summary: list[Row]) -> Figure:
    return {"events": of_events, "clash": of_clash}[task](dataset, summary)


def draw(study: Study, rule: str, main: list[Row], summaries: dict[str, list[Row]]) -> list[Figure]:
    return of_study(study, rule, {"otc": main} | summaries)
