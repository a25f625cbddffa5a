"""The files of OTC's scorer: the official summary and pairs, and our signature."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..base.output_files import FORMULA_STARTS, beside, csv_text, json_text, rows_csv
from ..base.records import Row
from ..scoring.score import Score
from .otc_counts import Stratum, conditions_of, scopes, suite_of
from .otc_layout import CONDITIONS

PAIR_COLUMNS = ["target_id", "donor_id", "cohort", "donor_category"]
PAIR_COLUMNS += [f"{condition}_{part}" for part in ("class", "answer") for condition in CONDITIONS]


def summary(score: Score) -> Iterator[Row]:
    """Yield a row for each cohort, scope and donor category, with ALL first."""
    for cohort, whole in Stratum.of(score).by("cohort").items():
        for scope in scopes(score):
            kept = whole.within(scope)
            for donor, stratum in [("ALL", kept), *kept.by("donor").items()]:
                keys = {"cohort": cohort, "scope": scope, "donor_category": donor}
                yield keys | stratum.columns()


def totals(scores: Sequence[Score], *, named: bool) -> list[Row]:
    """Return the official tool's JSON list: each cohort's counts, led by the model if `named`."""
    rows = []
    for score in scores:
        model = {"model": score.model} if named else {}
        for cohort, stratum in Stratum.of(score).by("cohort").items():
            keys = {"cohort": cohort, "scope": "all", "donor_category": "ALL"}
            rows.append(model | keys | stratum.columns())
    return rows


def pair_rows(score: Score) -> Iterator[tuple[str, ...]]:
    """Yield each pair's cells under PAIR_COLUMNS. A condition that was not asked is blank."""
    asked = conditions_of(score)
    for pair in Stratum.of(score).pairs:
        items = [pair.items[slot] if slot in asked else None for slot in CONDITIONS]
        classes = (score.rulings[item].label if item else "" for item in items)
        texts = (score.readings[item].text if item else "" for item in items)
        yield pair.target_id, pair.donor_id, pair.cohort, pair.donor, *classes, *texts


def has_formulas(score: Score) -> bool:
    """Return whether a spreadsheet would run any of the answers as a formula."""
    return any(reading.text.startswith(FORMULA_STARTS) for reading in score.readings.values())


def files(score: Score, output: Path, *, raw: bool = False) -> dict[Path, str]:
    """Return the text of the three files. With `raw`, no answer is guarded as a formula."""
    hashes = dict(suite_of(score).hashes)
    if score.sources[0].sha256:
        hashes["predictions"] = score.sources[0].sha256
    about = {"signature": str(score.signature), "dataset": score.dataset, "input_sha256": hashes}
    pairs = csv_text(PAIR_COLUMNS, pair_rows(score), raw=raw or not has_formulas(score))
    return {
        output: rows_csv(list(summary(score))),
        beside(output, ".pairs.csv"): pairs,
        beside(output, ".signature.json"): json_text(about),
    }
