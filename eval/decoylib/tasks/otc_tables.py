"""OTC-Bench's four paper tables, for any suite."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ..base.console import InputError
from ..base.records import Row, fold_id, grouped, read_records
from ..scoring import bootstrap, claims
from ..scoring.choices import Choices
from ..scoring.items import Suite
from ..scoring.task import Score
from . import otc_counts, otc_layout
from .otc_counts import BY_NAME, SCOPES, Scored, counts, pairs_of, scopes, strata, suite_of, tally

NAMES = (
    "main_table.csv",
    "donor_instance_table.csv",
    "strict_vs_descriptive_donor.csv",
    "near_slot_geometry_sensitivity.csv",
)
Effect = tuple[float, float, float]  # in points: an estimate, and the ends of its interval
_TARGETS = "data/targets.jsonl"
OVERLAP = "P_overlaps_other_coco_annotations"


def pools(score: Score) -> dict[str, list[Scored]]:
    """Return the cohorts as the paper reports them.

    Cohorts named NAME_N with one NAME are pooled, and named by their total of targets:
    old_96 and old_204 become old_300. Pools come in the order of their first target.
    """
    cohorts = otc_counts.by_cohort(score)

    def family(cohort: str) -> str:
        name, _, size = cohort.rpartition("_")
        return name if name and size == str(sizes[cohort]) else cohort

    sizes = Counter(
        cohort
        for cohort, _ in {(p.cohort, fold_id(p.target_id)) for p in suite_of(score).pairs.values()}
    )
    pooled = {}
    for name, members in grouped(cohorts, family).items():
        label = (
            f"{name}_{sum(sizes[member] for member in members)}" if len(members) > 1 else members[0]
        )
        pooled[label] = [one for member in members for one in cohorts[member]]
    return dict(sorted(pooled.items(), key=lambda pool: min(one.pair.target_id for one in pool[1])))


def placement_effects(samples: Sequence[Sequence[Scored]], chosen: Choices) -> list[Effect | None]:
    """Return the donor rate under T minus that under N-near, with the published interval.

    That holds the donors fixed. Where the user has them drawn, the interval is ours.
    """
    tallies = [tally(BY_NAME["donor_T_minus_N"], members) for members in samples]
    if "donors" in chosen.resample:
        drawn = [claims.sample(own, donors=True) for own in tallies if own]
        ends = zip(drawn, claims.intervals(drawn, chosen.draws, chosen.seed), strict=True)
        ours = ((100 * s.statistic.estimate, 100 * low, 100 * high) for s, (low, high) in ends)
        return [next(ours) if own else None for own in tallies]
    statistics = [
        claims.sample(own).statistic._replace(value=lambda gap, pairs: 100 * gap / pairs)
        for own in tallies
        if own
    ]
    bounds = bootstrap.intervals(statistics, chosen.draws, chosen.seed)
    found = ((own.estimate, *ends) for own, ends in zip(statistics, bounds, strict=True))
    return [next(found) if own else None for own in tallies]


def main_table(scores: Sequence[Score]) -> list[Row]:
    """Return a row for each run, pooled cohort and scope, with the placement difference."""
    rows: list[Row] = []
    samples = []
    for score in scores:
        cohorts = pools(score)
        if len(cohorts) > 1:
            cohorts[f"all_{counts(pairs_of(score))['targets']}_descriptive"] = pairs_of(score)
        for cohort, members in cohorts.items():
            for scope in scopes(score, unanimous=True):
                samples.append(list(filter(SCOPES[scope], members)))
                row = {
                    "model": score.model,
                    "scoring": score.rule,
                    "cohort": cohort,
                    "scope": scope,
                }
                rows.append(row | {"donor_category": "ALL"} | counts(samples[-1]))
    for result, effect in zip(rows, placement_effects(samples, scores[0].chosen), strict=True):
        estimate, low, high = effect or [None] * 3
        result["follow_difference_pp"] = estimate
        result |= {"cluster_ci_low_pp": low, "cluster_ci_high_pp": high}
    return rows


def donor_instances(score: Score) -> Iterator[Row]:
    for cohort, members in pools(score).items():
        for scope in dict.fromkeys(("all", scopes(score)[-1])):
            for donor_id, own in strata(filter(SCOPES[scope], members), "donor_id").items():
                row = {"model": score.model, "donor_id": donor_id, "cohort": cohort, "scope": scope}
                yield row | {"donor_category": own[0].pair.donor} | counts(own)


def strict_against_descriptive(score: Score) -> Iterator[Row]:
    for cohort, own in pools(score).items():
        yield {"model": score.model, "cohort": cohort, "pairs": len(own)} | {
            f"{condition}_{name}": sum(case[condition].ruling.label == name for _, case in own)
            if condition in otc_counts.conditions_of(score)
            else None
            for condition in ("T", "N-near")
            for name in ("strict_donor", "descriptive_donor")
        }


def _knows_overlaps(suite: Suite) -> bool:
    """A sibling suite does not, since it moves P and has no annotations."""
    path = suite.folder / _TARGETS
    return path.exists() and OVERLAP.lower() in next(read_records(path))[1]


def geometry_sensitivity(score: Score) -> Iterator[Row]:
    fields: dict[str, otc_layout.Check] = {
        "target_id": otc_layout.is_text,
        OVERLAP: lambda value: isinstance(value, bool),
    }
    path = score.suite.folder / _TARGETS
    overlaps = {
        fold_id(name): row[OVERLAP] for name, row in otc_layout.read_table(path, fields).items()
    }
    if missing := [
        pair.target_id for pair, _ in pairs_of(score) if fold_id(pair.target_id) not in overlaps
    ]:
        raise InputError(f"{path} lacks {missing[0]}. Restore the file.")
    for cohort, members in pools(score).items():
        for flag in (False, True):
            own = [one for one in members if overlaps[fold_id(one.pair.target_id)] is flag]
            row = {
                "model": score.model,
                "cohort": cohort,
                "scope": f"near_other_annotation_overlap_{flag}",
            }
            yield row | {"donor_category": "ALL"} | counts(own)


def paper_tables(scores: Sequence[Score]) -> tuple[dict[str, list[Row]], list[str]]:
    """Return the tables that these runs allow by file name, and a note on each of the others."""
    rules = {score.rule for score in scores}
    tolerant = (
        "semantic" if "semantic" in rules and "format_tolerant" not in rules else "format_tolerant"
    )
    tables, notes = {NAMES[0]: main_table(scores)}, []
    for name, scoring, rows_of in (
        (NAMES[1], tolerant, donor_instances),
        (NAMES[2], "frozen", strict_against_descriptive),
        (NAMES[3], tolerant, geometry_sensitivity),
    ):
        if scoring not in rules:
            notes.append(f"skipped {name}: it needs --scoring {scoring}.")
        elif rows_of is geometry_sensitivity and not _knows_overlaps(scores[0].suite):
            notes.append(f"skipped {name}: it needs {OVERLAP} in data/targets.jsonl.")
        else:
            tables[name] = [
                row for score in scores if score.rule == scoring for row in rows_of(score)
            ]
    return tables, notes
