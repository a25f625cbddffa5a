"""The report's figures, each with a caption that carries the limits on reading it."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple, TypeVar

import charts
import event_scores
import headlines
import otc_counts
import otc_tables
import views
from charts import BLUE, GRAY, PURPLE, VERMILION, YELLOW, Groups, Share
from otc_runs import Run
from records import Row
from studies import Study
from tasks import Scores

Datum = TypeVar("Datum")
ANSWER_TYPES = (
    ("target", BLUE),
    ("donor", VERMILION),
    ("UNKNOWN", YELLOW),
    ("both", PURPLE),
    ("other", GRAY),
)
CLASH_LABELS = (
    ("audio (correct)", BLUE),
    ("subtitle", VERMILION),
    ("both", PURPLE),
    ("neither", GRAY),
)


class Figure(NamedTuple):
    name: str  # starts with its task
    svg: str
    caption: str
    linked: str = ""  # the SVG for the report's page, in which each number leads to its cases


def _figure(name: str, linked: str, caption: str) -> Figure:
    return Figure(name, charts.unlinked(linked), caption, linked)


def _marks(scores: Sequence[Scores]) -> str:
    return "".join(f"; {mark}" for mark in headlines.marks(s.signature for s in scores))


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
    about = f"{runs[0].dataset}; rule: {rule}{_marks(runs)}"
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
        return (
            r["follow_difference_pp"],
            r["cluster_ci_low_pp"],
            r["cluster_ci_high_pp"],
            f"{r['pairs']} pairs",
        )

    def counts(*columns: str) -> Groups[list[int]]:
        return by_cohort(
            lambda model, cohort: [rows[model, cohort, "all"][name] for name in columns]
        )

    def strata(model: str, cohort: str) -> list[Share]:
        tallies = (
            otc_counts.counts([i for i in pools[model][cohort] if i.pair.donor == d])
            for d in donors
        )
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
    yield _figure(
        "otc_placement",
        charts.paired_bars(
            ("How often the answer names the patch", about),
            by_cohort(follows),
            ["all pairs", *(scope.replace("_", " ") for scope in panels[1:])],
            names,
            "donor answers, % of pairs",
            behind_placement,
        ),
        _subset_caption(subset) + "A donor mention is not always an identity swap.",
    )
    yield _figure(
        "otc_intervals",
        charts.intervals(
            ("Donor rate under T minus under N-near", about),
            by_cohort(difference),
            "percentage points, with 95% interval",
            lambda cohort, model, _: behind(cohort, model, {}),
        ),
        "All pairs. The bootstrap resamples targets and holds the donors fixed. A difference "
        "proves no mechanism, and this stress test is no estimate for natural occlusion.",
    )
    outcomes = {
        condition: counts(*(f"{condition}_{outcome}" for outcome in otc_counts.OUTCOMES))
        for condition in ("T", "N-near")
    }
    types = {
        f"{cohort}, {condition}": groups[cohort]
        for cohort in outcomes["T"]
        for condition, groups in outcomes.items()
    }
    yield _figure(
        "otc_answers",
        charts.stacked(
            ("What the model answers", about), types, ANSWER_TYPES, "% of pairs", behind_answers
        ),
        "There is no combined score. Always saying UNKNOWN is not robustness, and fewer donor "
        "answers with more UNKNOWN is no correction.",
    )
    moved = counts(*(f"T_follow_N_{outcome}" for outcome in otc_counts.AFTER_FOLLOW))
    yield _figure(
        "otc_follows",
        charts.stacked(
            ("Where T's donor answers go when the patch moves aside", about),
            moved,
            (*ANSWER_TYPES[:3], ("both or other", GRAY)),
            "% of pairs with a donor answer under T",
            behind_follows,
        ),
        "Only the blue part is recovery. The target is still under gray in N-near, so it may be "
        "unrecognisable.",
    )
    yield _figure(
        "otc_donors",
        charts.heat(
            ("Donor answers under T by donor category, %", about),
            by_cohort(strata),
            donors,
            lambda cohort, model, n: behind(cohort, model, {"T": "donor"}, donor=donors[n]),
        ),
        "A category is only a few crops, each paired with other targets, so the differences are "
        "not general facts about categories.",
    )


def _clash_figure(dataset: str, summary: list[Row]) -> Figure:
    labels: Groups[list[int]] = {}
    links: dict[tuple[str, str], list[str]] = {}
    for (model, condition), grouped in groupby(summary, itemgetter("model", "condition")):
        own, name = list(grouped), views.CONDITIONS[condition]
        labels.setdefault(model, []).append((name, [row["count"] for row in own]))
        links[model, name] = [*map(views.of_clash, own), views.view("clash", model=model)]
    return _figure(
        "clash_conditions",
        charts.stacked(
            ("CLASH: speech or subtitle?", dataset),
            labels,
            CLASH_LABELS,
            "% of items",
            lambda model, name, n: links[model, name][n],
        ),
        "Only the video shows the subtitle. A label says which values occur in the "
        "answer, not which it affirms. A model that fails with audio alone cannot show a "
        "pull toward the subtitle.",
    )


def _events_figure(dataset: str, summary: list[Row]) -> Figure:
    rates: Groups[tuple[float, float, float, str]] = {}
    links = {}
    for row in (row for row in summary if row["count"] is not None):
        column = views.column(row["operation"], row["condition"])
        metric, better = row["metric"].replace("_", " "), event_scores.better(row["metric"])
        heading = f"{column}: {metric} ({better} is better)"
        links[heading, row["model"]] = views.of_events(row)
        value, low, high = (100 * row[key] for key in ("value", "ci_low", "ci_high"))
        rates.setdefault(heading, []).append(
            (row["model"], (value, low, high, f"{row['count']}/{row['n']}"))
        )
    return _figure(
        "events_rates",
        charts.intervals(
            ("MUTE, SWAP and MIX: which sounds are reported", dataset),
            rates,
            "% of cases, with 95% interval",
            lambda heading, model, _: links[heading, model],
        ),
        "A model that reports nothing has no hallucinations, so read them beside the recalls. "
        "The bootstrap resamples as in the table, and gives a rate of 0 or 100% no width.",
    )


_OST_FIGURES = {"events": _events_figure, "clash": _clash_figure}


def ost_figure(task: str, dataset: str, summary: list[Row]) -> Figure:
    return _OST_FIGURES[task](dataset, summary)


def of_study(study: Study, rule: str, rows: dict[str, list[Row]]) -> list[Figure]:
    """Return every figure, from `study.headlines()`. OTC's are under one rule."""
    runs = [r for r in study.otc if r.scoring == rule and otc_tables.has_difference(r.scored)]
    drawn = list(otc_figures(runs, rows["otc"])) if runs else []
    ost = study.ost.items()
    return drawn + [ost_figure(task, s.dataset + _marks([s]), rows[task]) for task, s in ost]


def draw(study: Study, rule: str, main: list[Row], summaries: dict[str, list[Row]]) -> list[Figure]:
    return of_study(study, rule, {"otc": main} | summaries)
