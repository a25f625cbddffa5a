"""How OTC's results are shown: its headline table, and its part of the report."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..base import tables
from ..base.charts import Figure
from ..base.console import percent
from ..base.records import Row
from ..base.tables import Links, Table, minus
from ..scoring import claims
from ..scoring.choices import Choices
from ..scoring.items import Item
from ..scoring.score import Score
from . import captions, otc_counts, otc_figures, otc_files, otc_tables
from .otc_counts import OUTCOMES, Stratum
from .presentation import Card, Presentation

_Column = tuple[str, str]  # A condition, and the label that is counted under it.
_PLACES = ("T", "N-near")
_RATES = [(slot, label) for slot in _PLACES for label in ("target", "donor", "unknown")]
_RATE_NAMES = [f"{slot} {tables.label_name(label)}" for slot, label in _RATES]
_HEADLINE = [("O", "target"), *_RATES]


class OtcPresentation(Presentation):
    question = "OTC: does the model name the patch, or the object under it?"
    setting = (
        "The model must name the object in a red box, or say UNKNOWN. Part of the object is "
        "covered by a patch that shows another object, the donor. A case is one object with one "
        "donor."
    )
    results_path = "{run}_{rule}.csv"
    has_mcnemar = False
    papers = otc_tables.NAMES
    compared = {
        "target_O": "O correct",
        "target_G": "G correct",
        "donor_recognised": "donor recognised",
        **{
            f"{label}_{slot}": f"{slot} {OUTCOMES[label]}" for slot in _PLACES for label in OUTCOMES
        },
        "recovery": "recovery",
        "donor_T_minus_N": "follow, T minus N-near",
    }

    def files(self, scores: Sequence[Score], output: Path) -> dict[Path, str]:
        (score,) = scores
        return otc_files.files(score, output)

    def rows(self, scores: Sequence[Score]) -> list[Row]:
        (score,) = scores
        columns = otc_files.PAIR_COLUMNS
        return [dict(zip(columns, row, strict=True)) for row in otc_files.pair_rows(score)]

    def summary(self, scores: Sequence[Score]) -> list[Row]:
        (score,) = scores
        return list(otc_files.summary(score))

    def printed(self, scores: Sequence[Score], *, named: bool) -> object:
        return otc_files.totals(scores, named=named)

    def table(self, scores: Sequence[Score]) -> Table:
        """Return the rates of runs under one rule, cohort by cohort."""
        pools = [pool for score in scores for pool in otc_tables.pools(score).items()]
        cohorts = [cohort for cohort, _ in pools]
        pools.sort(key=lambda pool: cohorts.index(pool[0]))
        cells = _headline_cells([stratum for _, stratum in pools], scores[0].chosen)
        rows = []
        links = Links()
        for y, (cohort, stratum) in enumerate(pools):
            rows.append([cohort, stratum.score.model, str(len(stratum.pairs)), *next(cells)])
            views = _views(_HEADLINE, model=stratum.score.model, cohort=cohort)
            links |= {(y, x): view for x, view in enumerate([*views, views[0]], 2)}
        short = [f"{slot[0]} {label.replace('unknown', 'unk.')}" for slot, label in _RATES]
        header = ["Cohort", "Model", "Pairs", "O target", *short, "T − N donor"]
        title = f"otc, under {scores[0].rule}"
        return Table(_headline_caption(scores, rows), header, rows, 2, title, links=links)

    def report_tables(self, scores: Sequence[Score]) -> list[Table]:
        """Return the headline table with the report's longer names."""
        headline = self.table(scores)
        sentences = []
        for name, pool in otc_tables.pools(scores[0]).items():
            cohorts = list(pool.by("cohort"))
            if len(cohorts) > 1:
                sentences.append(f"{name} pools {' and '.join(cohorts)}.")
        sentences.append(headline.caption.replace(" N: ", " N-near: "))
        header = [*headline.header[:4], *_RATE_NAMES, "Donor, T − N-near"]
        return [headline._replace(header=header, caption=" ".join(sentences))]

    def rule_table(self, scores: Sequence[Score]) -> Table:
        pools = [pool for score in scores for pool in otc_tables.pools(score).items()]
        rows = []
        links = Links()
        for y, (cohort, stratum) in enumerate(sorted(pools, key=lambda pool: pool[0])):
            score = stratum.score
            shares = (_percent(stratum, column) for column in _RATES)
            rows.append([cohort, score.model, score.rule, str(len(stratum.pairs)), *shares])
            views = _views(_RATES, model=score.model, cohort=cohort, rule=score.rule)
            links |= {(y, x): view for x, view in enumerate(views, 3)}
        header = ["Cohort", "Model", "Rule", "Pairs", *_RATE_NAMES]
        caption = "Answers in %. Compare only scores under one rule."
        return Table(caption, header, rows, 3, links=links)

    def figures(self, scores: Sequence[Score]) -> list[Figure]:
        placed = [score for score in scores if set(_PLACES) <= set(otc_counts.conditions_of(score))]
        return otc_figures.Figures(placed).all() if placed else []

    def paper_tables(self, scores: Sequence[Score]) -> tuple[dict[str, list[Row]], list[str]]:
        return otc_tables.paper_tables(scores)

    def cards(self, score: Score) -> Iterator[Card]:
        """Yield a card for each pair. Whether a pair is in a scope can depend on the rule."""
        scopes = [name for name in otc_counts.scopes(score) if name != "all"]
        for pool_name, pool in otc_tables.pools(score).items():
            for pair in pool.pairs:
                traits = {
                    "cohort": list(dict.fromkeys((pool_name, pair.cohort))),
                    "donor": [pair.donor],
                    "scope": [name for name in scopes if otc_counts.is_in_scope(name, score, pair)],
                }
                on_target = pair.items["T"]
                about = f"target: {pair.target}, donor: {pair.donor}"
                pair_id = f"{pair.target_id}__{pair.donor_id}"
                yield Card(pair_id, [on_target.case], about, traits, described=on_target)

    def column(self, group: str, slot: str) -> str:
        return slot

    def kind(self, item: Item) -> str:
        return item.slot


def _percent(stratum: Stratum, column: _Column) -> str:
    slot, label = column
    tally = stratum.tally(f"{label}_{slot}")
    return percent(*tally.totals) if tally else "-"


def _headline_cells(strata: Sequence[Stratum], chosen: Choices) -> Iterator[list[str]]:
    """Yield the numbers of each stratum's row. The rates of wrong answers have an interval."""
    samples = {
        (row, (slot, label)): claims.sample(tally)
        for row, stratum in enumerate(strata)
        for slot, label in _RATES
        if label != "target" and (tally := stratum.tally(f"{label}_{slot}"))
    }
    intervals = claims.intervals(list(samples.values()), chosen.draws, chosen.seed)
    brackets = {
        cell: f" [{100 * low:.1f}, {100 * high:.1f}]"
        for cell, (low, high) in zip(samples, intervals, strict=True)
    }
    effects = otc_tables.placement_effects(strata, chosen)
    for row, (stratum, effect) in enumerate(zip(strata, effects, strict=True)):
        cells = [_percent(stratum, name) + brackets.get((row, name), "") for name in _HEADLINE]
        yield [*cells, minus("{:.1f} [{:.1f}, {:.1f}]".format(*effect)) if effect else "-"]


def _headline_caption(scores: Sequence[Score], rows: Sequence[Sequence[str]]) -> str:
    sentences = [
        f"Answers in % on {scores[0].dataset}, under the {scores[0].rule} rule, with 95% "
        "intervals over targets. O: no patch, counted once for each target. T: patch on "
        "the target. N: patch beside it. Last column: points, with the published bootstrap."
    ]
    if any(re.search(r"\[(\S+), \1\]", cell) for row in rows for cell in row):
        sentences.append("An interval of no width understates the uncertainty.")
    signatures = dict.fromkeys(str(claims.signed(score.signature)) for score in scores)
    return " ".join([*sentences, captions.closing(scores, signature=", ".join(signatures))])


def _views(columns: Sequence[_Column], **filters: str) -> list[str]:
    """Return the report's views behind a row's number of pairs, and behind each of its rates."""
    wanted = [{}, *({slot: tables.label_name(label)} for slot, label in columns)]
    return [tables.view("otc", labels, **filters) for labels in wanted]
