"""OTC-Bench's four paper tables, for any suite."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from ..base.console import InputError
from ..base.records import Row, fold_id, grouped, read_records
from ..rules.rulings import Ruling
from ..scoring import bootstrap, claims
from ..scoring.choices import Choices
from ..scoring.items import Suite
from ..scoring.metrics import Counts, Metric, Tally
from ..scoring.score import Score
from . import otc_layout
from .otc_counts import Stratum, scopes, suite_of

MAIN = "main_table.csv"
INSTANCES = "donor_instance_table.csv"
STRICTNESS = "strict_vs_descriptive_donor.csv"
GEOMETRY = "near_slot_geometry_sensitivity.csv"
NAMES = (MAIN, INSTANCES, STRICTNESS, GEOMETRY)
_TARGETS = "data/targets.jsonl"
OVERLAP = "P_overlaps_other_coco_annotations"


class Placement(NamedTuple):
    """The donor rate under T minus that under N-near, in points, with its 95% interval."""

    estimate: float
    low: float
    high: float


def pools(score: Score) -> dict[str, Stratum]:
    """Return the cohorts as the paper reports them.

    Cohorts named NAME_N with one NAME are pooled, and named by their total of targets:
    old_96 and old_204 become old_300. Pools come in the order of their first target.
    """
    cohorts = Stratum.of(score).by("cohort")
    targets = {(pair.cohort, pair.target_id) for pair in suite_of(score).pairs.values()}
    sizes = Counter(cohort for cohort, _ in targets)

    def family(cohort: str) -> str:
        name, _, size = cohort.rpartition("_")
        return name if name and size == str(sizes[cohort]) else cohort

    pooled = {}
    for name, members in grouped(cohorts, family).items():
        total = sum(sizes[member] for member in members)
        pairs = [pair for member in members for pair in cohorts[member].pairs]
        pooled[f"{name}_{total}" if len(members) > 1 else members[0]] = Stratum(score, pairs)
    order = sorted(pooled, key=lambda name: min(pair.target_id for pair in pooled[name].pairs))
    return {name: pooled[name] for name in order}


def placement_effects(strata: Sequence[Stratum], chosen: Choices) -> list[Placement | None]:
    """Return the effect of the patch's place in each stratum, or None where it cannot be told."""
    tallies = [stratum.tally("donor_T_minus_N") for stratum in strata]
    estimated = _with_donors_drawn if chosen.draws_donors else _as_published
    effects = estimated([tally for tally in tallies if tally], chosen)
    return [next(effects) if tally else None for tally in tallies]


def _as_published(tallies: Sequence[Tally], chosen: Choices) -> Iterator[Placement]:
    """Yield each effect with the published interval, which holds the donors fixed."""
    statistics = [
        claims.sample(tally).statistic._replace(value=lambda gap, pairs: 100 * gap / pairs)
        for tally in tallies
    ]
    intervals = bootstrap.intervals(statistics, chosen.draws, chosen.seed)
    for statistic, interval in zip(statistics, intervals, strict=True):
        yield Placement(statistic.estimate, *interval)


def _with_donors_drawn(tallies: Sequence[Tally], chosen: Choices) -> Iterator[Placement]:
    """Yield each effect with our interval, which draws the donors too."""
    samples = [claims.sample(tally, donors=True) for tally in tallies]
    intervals = claims.intervals(samples, chosen.draws, chosen.seed)
    for sample, (low, high) in zip(samples, intervals, strict=True):
        yield Placement(100 * sample.statistic.estimate, 100 * low, 100 * high)


def _main_strata(score: Score) -> Iterator[tuple[Row, Stratum]]:
    """Yield the keys and the pairs of each of a score's rows in the main table."""
    cohorts = pools(score)
    if len(cohorts) > 1:
        everything = Stratum.of(score)
        cohorts[f"all_{everything.targets}_descriptive"] = everything
    for cohort, pool in cohorts.items():
        for scope in scopes(score, unanimous=True):
            keys = {"model": score.model, "scoring": score.rule, "cohort": cohort, "scope": scope}
            yield keys | {"donor_category": "ALL"}, pool.within(scope)


def main_table(scores: Sequence[Score]) -> list[Row]:
    """Return a row for each run, pooled cohort and scope, with the placement difference."""
    listed = [row for score in scores for row in _main_strata(score)]
    effects = placement_effects([stratum for _, stratum in listed], scores[0].chosen)
    names = ("follow_difference_pp", "cluster_ci_low_pp", "cluster_ci_high_pp")
    return [
        keys | stratum.columns() | dict(zip(names, effect or [None] * 3, strict=True))
        for (keys, stratum), effect in zip(listed, effects, strict=True)
    ]


def donor_instances(score: Score) -> Iterator[Row]:
    """Yield the counts for each donor crop, on all pairs and in the narrowest scope."""
    for cohort, pool in pools(score).items():
        for scope in dict.fromkeys(("all", scopes(score)[-1])):
            for donor_id, stratum in pool.within(scope).by("donor_id").items():
                row = {"model": score.model, "donor_id": donor_id, "cohort": cohort, "scope": scope}
                yield row | {"donor_category": stratum.pairs[0].donor} | stratum.columns()


def _has_class(name: str, ruling: Ruling) -> Counts:
    return int(ruling.label == name), 1


def strict_against_descriptive(score: Score) -> Iterator[Row]:
    """Yield how many donor answers are the donor's name alone, and how many only mention it."""
    wanted = [
        Metric(f"{condition}_{name}", (condition,), partial(_has_class, name))
        for condition in ("T", "N-near")
        for name in ("strict_donor", "descriptive_donor")
    ]
    for cohort, pool in pools(score).items():
        row: Row = {"model": score.model, "cohort": cohort, "pairs": len(pool.pairs)}
        row |= dict.fromkeys(metric.name for metric in wanted)
        yield row | {name: tally.totals[0] for name, tally in pool.tallies(wanted).items()}


def _knows_overlaps(suite: Suite) -> bool:
    """Return whether a suite records for its targets if the nearby slot covers another object."""
    path = suite.folder / _TARGETS
    return path.exists() and OVERLAP.lower() in next(read_records(path))[1]


def _overlaps(score: Score) -> dict[str, bool]:
    """Return, for each scored target, whether its nearby slot covers another object."""
    checks: dict[str, otc_layout.Check] = {
        "target_id": otc_layout.is_text,
        OVERLAP: lambda value: isinstance(value, bool),
    }
    path = score.suite.folder / _TARGETS
    rows = {fold_id(name): row for name, row in otc_layout.read_table(path, checks).items()}
    overlaps = {}
    for pair in Stratum.of(score).pairs:
        if fold_id(pair.target_id) not in rows:
            raise InputError(f"{path} lacks {pair.target_id}. Restore the file.")
        overlaps[pair.target_id] = rows[fold_id(pair.target_id)][OVERLAP]
    return overlaps


def geometry_sensitivity(score: Score) -> Iterator[Row]:
    """Yield the counts for the targets whose nearby slot is free, and for the others."""
    overlaps = _overlaps(score)
    for cohort, pool in pools(score).items():
        for is_covered in (False, True):
            pairs = [pair for pair in pool.pairs if overlaps[pair.target_id] is is_covered]
            scope = f"near_other_annotation_overlap_{is_covered}"
            row = {"model": score.model, "cohort": cohort, "scope": scope, "donor_category": "ALL"}
            yield row | Stratum(score, pairs).columns()


def paper_tables(scores: Sequence[Score]) -> tuple[dict[str, list[Row]], list[str]]:
    """Return the tables that these runs allow by file name, and a note on each of the others."""
    by_rule = grouped(scores, lambda score: score.rule)
    is_by_meaning = "semantic" in by_rule and "format_tolerant" not in by_rule
    tolerant = "semantic" if is_by_meaning else "format_tolerant"
    makers: dict[str, tuple[str, Callable[[Score], Iterator[Row]]]] = {
        INSTANCES: (tolerant, donor_instances),
        STRICTNESS: ("frozen", strict_against_descriptive),
        GEOMETRY: (tolerant, geometry_sensitivity),
    }
    tables = {MAIN: main_table(scores)}
    notes = []
    for name, (rule, rows_of) in makers.items():
        if rule not in by_rule:
            notes.append(f"skipped {name}: it needs --scoring {rule}.")
        elif name == GEOMETRY and not _knows_overlaps(scores[0].suite):
            notes.append(
                f"skipped {name}, since data/targets.jsonl does not say whether a nearby patch "
                f"covers another object ({OVERLAP}). No other table needs that."
            )
        else:
            tables[name] = [row for score in by_rule[rule] for row in rows_of(score)]
    return tables, notes
