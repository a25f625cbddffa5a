"""OTC's headline table and figures, each with a caption that carries the limits on reading it."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import TypeVar

from ..base import charts, tables
from ..base.charts import BLUE, GRAY, PURPLE, VERMILION, YELLOW, Figure, Groups, Share
from ..base.console import percent
from ..base.records import Row
from ..base.tables import Links, Table, minus
from ..scoring import claims
from ..scoring.task import Score, closing, origin
from . import otc_counts, otc_tables
from .otc_counts import BY_NAME, OUTCOMES, Scored, tally

_Datum = TypeVar("_Datum")
_LABELS = list(map(tables.label_name, OUTCOMES))
_ANSWER_TYPES = tuple(zip(_LABELS, (BLUE, VERMILION, YELLOW, PURPLE, GRAY), strict=True))
_RATES = [(c, label) for c in ("T", "N-near") for label in ("target", "donor", "unknown")]
_RATE_NAMES = [f"{condition} {tables.label_name(label)}" for condition, label in _RATES]
_CAPTIONS = {
    "intervals": "All pairs. The bootstrap resamples targets and holds the donors fixed. A "
    "difference proves no mechanism, and this stress test is no estimate for natural occlusion.",
    "answers": "There is no combined score. Always saying UNKNOWN is not robustness, and fewer "
    "donor answers with more UNKNOWN is no correction.",
    "follows": "Only the blue part is recovery. The target is still under gray in N-near, so it "
    "may be unrecognisable.",
    "donors": "A category is only a few crops, each paired with other targets, so the differences "
    "are not general facts about categories.",
}


@lru_cache(maxsize=2)  # the table and the figures show the same
def _main_table(*scores: Score) -> list[Row]:
    return otc_tables.main_table(scores)


def _percent(condition: str, label: str, members: Sequence[Scored]) -> str:
    own = tally(BY_NAME[f"{label}_{condition}"], members)
    return percent(*own.totals) if own else "-"


def _links(rates: Sequence[tuple[str, str]], **filters: str) -> list[str]:
    """Return the views behind a row's number of pairs, and behind each of its rates."""
    wanted = [{}, *({condition: tables.label_name(label)} for condition, label in rates)]
    return [tables.view("otc", own, **filters) for own in wanted]


def table(scores: Sequence[Score]) -> Table:
    """Return the rates of runs under one rule, cohort by cohort."""
    overall = {(r["model"], r["cohort"]): r for r in _main_table(*scores) if r["scope"] == "all"}
    pools = [(s.model, *pool) for s in scores for pool in otc_tables.pools(s).items()]
    columns, chosen = [("O", "target"), *_RATES], scores[0].chosen
    samples = {
        (model, cohort, condition, label): claims.sample(own)
        for model, cohort, members in pools
        for condition, label in columns
        if label != "target" and (own := tally(BY_NAME[f"{label}_{condition}"], members))
    }
    intervals = claims.intervals(list(samples.values()), chosen.draws, chosen.seed)
    bounds = {
        key: f" [{100 * low:.1f}, {100 * high:.1f}]"
        for key, (low, high) in zip(samples, intervals, strict=True)
    }
    rows, links, cohorts = [], Links(), [cohort for _, cohort, _ in pools]
    for y, (model, cohort, members) in enumerate(sorted(pools, key=lambda p: cohorts.index(p[1]))):
        shown = [_percent(*c, members) + bounds.get((model, cohort, *c), "") for c in columns]
        form = "{follow_difference_pp:.1f} [{cluster_ci_low_pp:.1f}, {cluster_ci_high_pp:.1f}]"
        gap = overall[model, cohort]
        shown.append("-" if gap["follow_difference_pp"] is None else minus(form.format_map(gap)))
        rows.append([cohort, model, str(len(members)), *shown])
        behind = _links(columns, model=model, cohort=cohort)
        links |= {(y, x): link for x, link in enumerate([*behind, behind[0]], 2)}
    short = [f"{c[0]} {label.replace('unknown', 'unk.')}" for c, label in _RATES]
    header = ["Cohort", "Model", "Pairs", "O target", *short, "T − N donor"]
    signed = dict.fromkeys(str(claims.signed(score.signature)) for score in scores)
    has_point = any(re.search(r"\[(\S+), \1\]", cell) for row in rows for cell in row)
    caption = (
        f"Answers in % on {scores[0].dataset}, under the {scores[0].rule} rule, with 95% "
        "intervals over targets. O: no patch, counted once for each target. T: patch on "
        "the target. N: patch beside it. Last column: points, with the published bootstrap. "
        + "An interval of no width understates the uncertainty. " * has_point
        + closing(scores, ", ".join(signed))
    )
    return Table(caption, header, rows, 2, f"otc, under {scores[0].rule}", links=links)


def report_table(scores: Sequence[Score]) -> Table:
    """Return the headline table with the report's longer names."""
    own = table(scores)
    pools = {
        name: sorted({one.pair.cohort for one in members})
        for name, members in otc_tables.pools(scores[0]).items()
    }
    pooled = (f"{name} pools {' and '.join(of)}. " for name, of in pools.items() if of[1:])
    caption = "".join(pooled) + own.caption.replace(" N: ", " N-near: ")
    return own._replace(
        header=[*own.header[:4], *_RATE_NAMES, "Donor, T − N-near"], caption=caption
    )


def rule_table(scores: Sequence[Score]) -> Table:
    pools = [(*pool, score) for score in scores for pool in otc_tables.pools(score).items()]
    rows, links = [], Links()
    for y, (cohort, members, score) in enumerate(sorted(pools, key=lambda pool: pool[0])):
        shares = (_percent(*rate, members) for rate in _RATES)
        rows.append([cohort, score.model, score.rule, str(len(members)), *shares])
        behind = _links(_RATES, model=score.model, cohort=cohort, rule=score.rule)
        links |= {(y, x): link for x, link in enumerate(behind, 3)}
    header = ["Cohort", "Model", "Rule", "Pairs", *_RATE_NAMES]
    return Table("Answers in %. Compare only scores under one rule.", header, rows, 3, links=links)


def _subset_caption(scope: str) -> str:
    tests = {
        "reliable": "the model names the target under O and G and the donor alone",
        "human": "most readers named the target",
    }
    kept = ", and ".join(test for word, test in tests.items() if word in scope)
    caveat = " Its denominator differs by model, so it diagnoses and does not rank."
    return f"The right panel keeps the pairs for which {kept}.{caveat} " if kept else ""


def figures(scores: Sequence[Score]) -> Iterator[Figure]:
    """Yield the figures of scores under one rule that have T and N-near."""
    pools, about = {score.model: otc_tables.pools(score) for score in scores}, origin(scores)
    rows = {(r["model"], r["cohort"], r["scope"]): r for r in _main_table(*scores)}
    subset = min(map(otc_counts.scopes, scores), key=len)[-1]
    panels = list(dict.fromkeys(("all", subset)))

    def by_cohort(datum: Callable[[str, str], _Datum]) -> Groups[_Datum]:
        groups: Groups[_Datum] = {}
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

    def behind(cohort: str, model: str, wanted: tables.Wanted, **more: str) -> str:
        return tables.view("otc", wanted, model=model, cohort=cohort, **more)

    def behind_placement(cohort: str, model: str, n: int) -> str:
        scope = {"scope": subset} if n > 1 else {}
        return behind(cohort, model, {("T", "N-near")[n % 2]: "donor"}, **scope)

    def behind_answers(heading: str, model: str, n: int) -> str:
        cohort, _, condition = heading.rpartition(", ")
        return behind(cohort, model, {condition: _LABELS[n]} if n < 5 else {})

    def behind_follows(cohort: str, model: str, n: int) -> str:
        became = ("target", "donor", "UNKNOWN", "both|other")
        return behind(cohort, model, {"T": "donor"} | ({"N-near": became[n]} if n < 4 else {}))

    donors = sorted({pair.donor for pair in otc_counts.suite_of(scores[0]).pairs.values()})
    names = ("T: patch on the target", "N-near: the same patch beside it")
    titles, axis = ("How often the answer names the patch", about), "donor answers, % of pairs"
    kept = ["all pairs", *(scope.replace("_", " ") for scope in panels[1:])]
    svg = charts.paired_bars(titles, by_cohort(follows), kept, names, axis, behind_placement)
    caveat = "A donor mention is not always an identity swap."
    yield Figure("otc_placement", svg, _subset_caption(subset) + caveat)

    titles = ("Donor rate under T minus under N-near", about)
    axis = "percentage points, with 95% interval"
    svg = charts.intervals(titles, by_cohort(difference), axis, lambda c, m, _: behind(c, m, {}))
    yield Figure("otc_intervals", svg, _CAPTIONS["intervals"])

    outcomes = {
        condition: counts(*(f"{condition}_{outcome}" for outcome in OUTCOMES.values()))
        for condition in ("T", "N-near")
    }
    types = {
        f"{cohort}, {condition}": groups[cohort]
        for cohort in outcomes["T"]
        for condition, groups in outcomes.items()
    }
    titles = ("What the model answers", about)
    svg = charts.stacked(titles, types, _ANSWER_TYPES, "% of pairs", behind_answers)
    yield Figure("otc_answers", svg, _CAPTIONS["answers"])

    moved = counts(*(f"T_follow_N_{outcome}" for outcome in otc_counts.AFTER_FOLLOW))
    titles = ("Where T's donor answers go when the patch moves aside", about)
    legend = (*_ANSWER_TYPES[:3], ("both or other", GRAY))
    axis = "% of pairs with a donor answer under T"
    svg = charts.stacked(titles, moved, legend, axis, behind_follows)
    yield Figure("otc_follows", svg, _CAPTIONS["follows"])

    def behind_donors(cohort: str, model: str, n: int) -> str:
        return behind(cohort, model, {"T": "donor"}, donor=donors[n])

    titles = ("Donor answers under T by donor category, %", about)
    svg = charts.heat(titles, by_cohort(strata), donors, behind_donors)
    yield Figure("otc_donors", svg, _CAPTIONS["donors"])
