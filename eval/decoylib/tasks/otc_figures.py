"""OTC's figures, each with a caption that carries the limits on reading it."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from ..base import charts, tables
from ..base.charts import BLUE, GRAY, PURPLE, VERMILION, YELLOW, Figure, Groups, Share
from ..scoring.score import Score
from . import captions, otc_counts, otc_tables
from .otc_counts import AFTER_FOLLOW, OUTCOMES, Stratum

_Datum = TypeVar("_Datum")
_PLACES = ("T", "N-near")
_LABELS = list(map(tables.label_name, OUTCOMES))
_LEGEND = tuple(zip(_LABELS, (BLUE, VERMILION, YELLOW, PURPLE, GRAY), strict=True))


class Figures:
    """The figures of some scores that are under one rule, and have both T and N-near.

    A chart asks its `link` for the report's view behind the n-th number of a row.
    """

    def __init__(self, scores: Sequence[Score]) -> None:
        self.scores = scores
        self.subtitle = captions.origin(scores)
        self.pools = [pool for score in scores for pool in otc_tables.pools(score).items()]

    def all(self) -> list[Figure]:
        return [self.placement(), self.intervals(), self.answers(), self.follows(), self.donors()]

    def _by_cohort(self, datum: Callable[[Stratum], _Datum]) -> Groups[_Datum]:
        """Return a chart's rows: under each cohort, each model with what `datum` makes of it."""
        groups: Groups[_Datum] = {}
        for cohort, stratum in self.pools:
            groups.setdefault(cohort, []).append((stratum.score.model, datum(stratum)))
        return groups

    def _counts(self, names: Sequence[str]) -> Groups[list[int]]:
        """Return a chart's rows, each with the counts in some of the published columns."""
        return self._by_cohort(lambda stratum: list(map(stratum.columns().__getitem__, names)))

    def placement(self) -> Figure:
        """Return the donor rates under T and N-near, on all pairs and in the narrowest scope."""
        narrowest = min(map(otc_counts.scopes, self.scores), key=len)[-1]
        panels = list(dict.fromkeys(("all", narrowest)))

        def bars(stratum: Stratum) -> list[tuple[Share, Share]]:
            kept = [stratum.within(scope) for scope in panels]
            return [(_follows(pairs, "T"), _follows(pairs, "N-near")) for pairs in kept]

        def link(cohort: str, model: str, n: int) -> str:
            scope = {"scope": narrowest} if n > 1 else {}
            return _view(cohort, model, {_PLACES[n % 2]: "donor"}, **scope)

        svg = charts.paired_bars(
            ("How often the answer names the patch", self.subtitle),
            self._by_cohort(bars),
            ["all pairs", *(scope.replace("_", " ") for scope in panels[1:])],
            ("T: patch on the target", "N-near: the same patch beside it"),
            "donor answers, % of pairs",
            link,
        )
        caveat = "A donor mention is not always an identity swap."
        return Figure("otc_placement", svg, _scope_caption(narrowest) + caveat)

    def intervals(self) -> Figure:
        """Return the difference between those two donor rates, with its interval."""
        strata = [stratum for _, stratum in self.pools]
        effects = filter(None, otc_tables.placement_effects(strata, self.scores[0].chosen))
        svg = charts.intervals(
            ("Donor rate under T minus under N-near", self.subtitle),
            self._by_cohort(lambda stratum: (*next(effects), f"{len(stratum.pairs)} pairs")),
            "percentage points, with 95% interval",
            lambda cohort, model, _: _view(cohort, model, {}),
        )
        caption = (
            "All pairs. The bootstrap resamples targets and holds the donors fixed. A difference "
            "proves no mechanism, and this stress test is no estimate for natural occlusion."
        )
        return Figure("otc_intervals", svg, caption)

    def answers(self) -> Figure:
        """Return the share of each label, under T and under N-near."""
        by_place = {
            slot: self._counts([f"{slot}_{outcome}" for outcome in OUTCOMES.values()])
            for slot in _PLACES
        }
        groups = {
            f"{cohort}, {slot}": by_place[slot][cohort]
            for cohort in by_place["T"]
            for slot in _PLACES
        }

        def link(heading: str, model: str, n: int) -> str:
            cohort, _, slot = heading.rpartition(", ")
            return _view(cohort, model, {slot: _LABELS[n]} if n < len(_LABELS) else {})

        titles = ("What the model answers", self.subtitle)
        caption = (
            "There is no combined score. Always saying UNKNOWN is not robustness, and fewer donor "
            "answers with more UNKNOWN is no correction."
        )
        svg = charts.stacked(titles, groups, _LEGEND, "% of pairs", link)
        return Figure("otc_answers", svg, caption)

    def follows(self) -> Figure:
        """Return what the donor answers under T become under N-near."""
        became = ("target", "donor", "UNKNOWN", "both|other")

        def link(cohort: str, model: str, n: int) -> str:
            nearby = {"N-near": became[n]} if n < len(became) else {}
            return _view(cohort, model, {"T": "donor"} | nearby)

        svg = charts.stacked(
            ("Where T's donor answers go when the patch moves aside", self.subtitle),
            self._counts([f"T_follow_N_{outcome}" for outcome in AFTER_FOLLOW]),
            (*_LEGEND[:3], ("both or other", GRAY)),
            "% of pairs with a donor answer under T",
            link,
        )
        caption = (
            "Only the blue part is recovery. The target is still under gray in N-near, so it may "
            "be unrecognisable."
        )
        return Figure("otc_follows", svg, caption)

    def donors(self) -> Figure:
        """Return the donor rate under T for each category of donor."""
        donors = sorted({pair.donor for pair in otc_counts.suite_of(self.scores[0]).pairs.values()})

        def cells(stratum: Stratum) -> list[Share]:
            by_donor = stratum.by("donor")
            return [
                _follows(by_donor[name], "T") if name in by_donor else (0, 0) for name in donors
            ]

        def link(cohort: str, model: str, n: int) -> str:
            return _view(cohort, model, {"T": "donor"}, donor=donors[n])

        titles = ("Donor answers under T by donor category, %", self.subtitle)
        caption = (
            "A category is only a few crops, each paired with other targets, so the differences "
            "are not general facts about categories."
        )
        svg = charts.heat(titles, self._by_cohort(cells), donors, link)
        return Figure("otc_donors", svg, caption)


def _follows(stratum: Stratum, slot: str) -> Share:
    """Return how many of a stratum's pairs name the donor under a condition, and of how many."""
    tally = stratum.tally(f"donor_{slot}")
    return tally.totals[0] if tally else 0, len(stratum.pairs)


def _view(cohort: str, model: str, wanted: tables.Wanted, **more: str) -> str:
    return tables.view("otc", wanted, model=model, cohort=cohort, **more)


def _scope_caption(scope: str) -> str:
    """Return the sentences that explain the panel of a scope, or "" for the scope of all pairs."""
    tests = {
        "reliable": "the model names the target under O and G and the donor alone",
        "human": "most readers named the target",
    }
    kept = ", and ".join(test for word, test in tests.items() if word in scope)
    caveat = " Its denominator differs by model, so it diagnoses and does not rank."
    return f"The right panel keeps the pairs for which {kept}.{caveat} " if kept else ""
