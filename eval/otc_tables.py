"""OTC-Bench's four paper tables, for any suite."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import bootstrap
import measures
import otc_layout
from console import InputError
from otc_counts import SCOPES, by_cohort, cases, counts, grouped, metrics_of, scopes
from otc_runs import Run, Scored
from otc_suite import Suite, under
from records import Row, fold_id, read_records

NAMES = (
    "main_table.csv",
    "donor_instance_table.csv",
    "strict_vs_descriptive_donor.csv",
    "near_slot_geometry_sensitivity.csv",
)
OVERLAP = "P_overlaps_other_coco_annotations"


def pools(run: Run) -> dict[str, list[Scored]]:
    """Return the cohorts as the paper reports them.

    Cohorts named NAME_N with one NAME are pooled, and named by their total of targets:
    old_96 and old_204 become old_300. Pools come in the order of their first target.
    """
    cohorts = by_cohort(run)

    def family(cohort: str) -> str:
        name, _, size = cohort.rpartition("_")
        return name if name and size == str(sizes[cohort]) else cohort

    sizes = Counter(
        cohort for cohort, _ in {(p.cohort, fold_id(p.target_id)) for p in run.suite.pairs}
    )
    pooled = {}
    for name, members in grouped(cohorts, family).items():
        label = (
            f"{name}_{sum(sizes[member] for member in members)}" if len(members) > 1 else members[0]
        )
        pooled[label] = [item for member in members for item in cohorts[member]]
    return dict(
        sorted(pooled.items(), key=lambda pool: min(item.pair.target_id for item in pool[1]))
    )


def placement_effect(items: list[Scored]) -> bootstrap.Statistic:
    """Return the donor rate under T minus that under N-near, in points, clustered by target."""
    return measures.statistic(
        cases("donor_T_minus_N", items).values(), lambda gap, pairs: 100 * gap / pairs
    )


def has_difference(items: list[Scored]) -> bool:
    return bool(items) and "donor_T_minus_N" in metrics_of(items)


def difference_intervals(
    samples: list[list[Scored]], draws: int = bootstrap.DRAWS, seed: int = bootstrap.SEED
) -> list[bootstrap.Interval]:
    return bootstrap.intervals([placement_effect(items) for items in samples], draws, seed)


def main_table(runs: list[Run], draws: int, seed: int) -> list[Row]:
    """Return a row for each run, pooled cohort and scope, with the placement difference."""
    rows: list[Row] = []
    samples = []
    for run in runs:
        cohorts = pools(run)
        if len(cohorts) > 1:
            cohorts[f"all_{counts(run.scored)['targets']}_descriptive"] = run.scored
        for cohort, members in cohorts.items():
            for scope in scopes(run, unanimous=True):
                samples.append(list(filter(SCOPES[scope], members)))
                row = {"model": run.model, "scoring": run.scoring, "cohort": cohort, "scope": scope}
                rows.append(row | {"donor_category": "ALL"} | counts(samples[-1]))
    statistics = [placement_effect(items) if has_difference(items) else None for items in samples]
    bounds = iter(bootstrap.intervals(list(filter(None, statistics)), draws, seed))
    for result, statistic in zip(rows, statistics, strict=True):
        estimate, low, high = (statistic.estimate, *next(bounds)) if statistic else [None] * 3
        result["follow_difference_pp"] = estimate
        result |= {"cluster_ci_low_pp": low, "cluster_ci_high_pp": high}
    return rows


def donor_instances(run: Run) -> Iterator[Row]:
    for cohort, members in pools(run).items():
        for scope in dict.fromkeys(("all", scopes(run)[-1])):
            for donor_id, items in grouped(
                filter(SCOPES[scope], members), lambda item: item.pair.donor_id
            ).items():
                row = {"model": run.model, "donor_id": donor_id, "cohort": cohort, "scope": scope}
                yield row | {"donor_category": items[0].pair.donor} | counts(items)


def strict_against_descriptive(run: Run) -> Iterator[Row]:
    for cohort, items in pools(run).items():
        yield {"model": run.model, "cohort": cohort, "pairs": len(items)} | {
            f"{condition}_{name}": sum(under(classes, condition) == name for _, classes in items)
            if condition in run.conditions
            else None
            for condition in ("T", "N-near")
            for name in ("strict_donor", "descriptive_donor")
        }


def targets_file(suite: Suite) -> Path:
    return suite.folder / "data" / "targets.jsonl"


def _knows_overlaps(suite: Suite) -> bool:
    """A sibling suite does not, since it moves P and has no annotations."""
    path = targets_file(suite)
    return path.exists() and OVERLAP.lower() in next(read_records(path))[1]


def geometry_sensitivity(run: Run) -> Iterator[Row]:
    fields: dict[str, otc_layout.Check] = {
        "target_id": otc_layout.is_text,
        OVERLAP: lambda value: isinstance(value, bool),
    }
    overlaps = {
        fold_id(name): row[OVERLAP]
        for name, row in otc_layout.read_table(targets_file(run.suite), fields).items()
    }
    if missing := [
        pair.target_id for pair, _ in run.scored if fold_id(pair.target_id) not in overlaps
    ]:
        raise InputError(f"{targets_file(run.suite)} lacks {missing[0]}. Restore the file.")
    for cohort, members in pools(run).items():
        for flag in (False, True):
            items = [item for item in members if overlaps[fold_id(item.pair.target_id)] is flag]
            row = {
                "model": run.model,
                "cohort": cohort,
                "scope": f"near_other_annotation_overlap_{flag}",
            }
            yield row | {"donor_category": "ALL"} | counts(items)


def beside_main(runs: list[Run], main: list[Row]) -> tuple[dict[str, list[Row]], list[str]]:
    """Return the tables that these runs allow by file name, and a note on each of the others."""
    rules = {run.scoring for run in runs}
    tolerant = (
        "semantic" if "semantic" in rules and "format_tolerant" not in rules else "format_tolerant"
    )
    tables, notes = {NAMES[0]: main}, []
    for name, scoring, rows_of in (
        (NAMES[1], tolerant, donor_instances),
        (NAMES[2], "frozen", strict_against_descriptive),
        (NAMES[3], tolerant, geometry_sensitivity),
    ):
        if scoring not in rules:
            notes.append(f"skipped {name}: it needs --scoring {scoring}.")
        elif rows_of is geometry_sensitivity and not _knows_overlaps(runs[0].suite):
            notes.append(f"skipped {name}: it needs {OVERLAP} in data/targets.jsonl.")
        else:
            tables[name] = [row for run in runs if run.scoring == scoring for row in rows_of(run)]
    return tables, notes


# Kept for programs written against earlier releases.


def paper_tables(runs: list[Run], draws: int, seed: int) -> tuple[dict[str, list[Row]], list[str]]:
    return beside_main(runs, main_table(runs, draws, seed))


def difference(items: list[Scored]) -> bootstrap.Statistic:
    """Return placement_effect with three counts to a cluster: under T, under N-near, and pairs."""
    on_target, nearby = (cases(name, items).values() for name in ("donor_T", "donor_N-near"))
    both = (
        (target, (hit, other, n))
        for (target, hit, n), (_, other, _) in zip(on_target, nearby, strict=True)
    )
    value = placement_effect(items).value
    return measures.clustered(both, lambda hits, others, pairs: value(hits - others, pairs))
