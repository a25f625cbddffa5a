"""Score OTC-Bench: does the model name the pasted patch (donor) or the object under it (target)?

Without --predictions, every cached run of the dataset is scored. SCORING.md has the rules.
"""

import argparse
import gc
import json
import sys
from pathlib import Path

import bootstrap
import console
import otc_counts
import otc_rules
import otc_runs
import otc_suite
import releases
from console import InputError, percent
from output_files import add_force_option, write_files
from records import Row


def main(argv: list[str]) -> int:
    parser = console.parser(
        __doc__, "--release OTC-Bench --predictions my-model.jsonl --output outputs/my-model.csv"
    )
    add = parser.add_argument
    add("--predictions", type=Path, metavar="F", help="JSON Lines with request_id and answer")
    add("--output", type=Path, metavar="X.csv", help="write X.csv, X.pairs.csv, X.signature.json")
    add(
        "--scoring",
        choices=otc_rules.RULES,
        default=otc_rules.DEFAULT_RULE,
        help="default: %(default)s",
    )
    add("--cohort", help="score this cohort alone")
    releases.add_option(parser)
    add(
        "--allow-partial", action="store_true", help="score the complete pairs of an unfinished run"
    )
    add("--intervals", action="store_true", help="add 95%% intervals to the table")
    add(
        "--json",
        action="store_true",
        help="print the official JSON list (the default with --output in a pipe)",
    )
    add(
        "--raw-answers",
        action="store_true",
        help="leave answers that look like formulas as they are",
    )
    add_force_option(parser)
    bootstrap.add_options(parser)
    args = parser.parse_args(argv)
    if args.json and args.intervals:
        raise InputError("the official JSON has no intervals. Drop --json, or use `tables`.")

    gc.disable()  # scoring makes no cycles, and seeking them takes a third of a large run
    try:
        evaluate(args)
    finally:
        gc.enable()
    return 0


def evaluate(args: argparse.Namespace) -> None:
    release = releases.find(args.release, "otc")
    paths = [args.predictions] if args.predictions else releases.cached_runs(release, "otc")
    if not paths:
        raise InputError(f"{release / 'predictions'} has no cached runs. Pass --predictions.")
    if args.output and len(paths) > 1:
        raise InputError(f"--output takes one run, and there are {len(paths)}. Pass --predictions.")
    suite = otc_suite.load(release)
    runs = [
        otc_runs.score(suite, path, args.scoring, cohort=args.cohort, partial=args.allow_partial)
        for path in paths
    ]
    as_json = args.json or (args.output and not args.intervals and not sys.stdout.isatty())
    listed: list[Row] = []
    for run in runs:
        rows = otc_counts.summary(run)
        if args.output:
            files = otc_counts.result_files(run, rows, args.output, raw=args.raw_answers)
            write_files(files, inputs=[run.path, *suite.files], force=args.force)
            console.note(f"wrote {console.some(files)}")
            note_formulas(run, raw=args.raw_answers)
        totals = [row for row in rows if row["scope"] == "all" and row["donor_category"] == "ALL"]
        listed += [({} if args.predictions else {"model": run.model}) | row for row in totals]
        if not as_json:
            console.show(f"{run.model}\n{rates_table(run, totals, args)}\n")
    if as_json:
        print(json.dumps(listed, indent=2))
    origin = releases.origin(
        suite.name, release, "\n           ".join(dict.fromkeys(run.signature for run in runs))
    )
    (console.note if as_json else console.show)(origin)
    console.warn(*(f"{run.model}: {warning}" for run in runs for warning in run.warnings))


def note_formulas(run: otc_runs.Run, *, raw: bool) -> None:
    """Say when pairs.csv departs from the official bytes."""
    if not raw and otc_counts.has_formulas(run):
        console.note(
            "note: answers that a spreadsheet would run as formulas are led by an apostrophe in "
            "the pairs file. --raw-answers turns that off."
        )


def rates_table(run: otc_runs.Run, totals: list[Row], args: argparse.Namespace) -> str:
    """Return the rates in percent, with a column for each cohort."""
    cohorts = otc_counts.by_cohort(run)
    columns = [rates(row, cohorts[row["cohort"]]) for row in totals]
    if args.intervals:
        import otc_tables

        bounds = otc_tables.difference_intervals(list(cohorts.values()), args.draws, args.seed)
        for column, (low, high) in zip(columns, bounds, strict=True):
            column.append(("    95% interval", f"[{low:+.1f}, {high:+.1f}]"))
    rows = [[f"  {line[0][0]}", *(cell for _, cell in line)] for line in zip(*columns, strict=True)]
    return console.table([["  rates in %", *cohorts], *rows])


def rates(row: Row, items: list[otc_runs.Scored]) -> list[tuple[str, str]]:
    """Return the name and the cell of each line of one cohort's column."""
    pairs, controls = row["pairs"], otc_counts.controls(items)

    def share(count: int, total: int = pairs) -> str:
        return f"{percent(count, total)} {f'({count}/{total})':>{2 * len(str(pairs)) + 3}}"

    cells = [
        ("O: target named, in full view", share(*controls["O"])),
        ("G: target named, under gray", share(*controls["G"])),
        ("donor named, shown alone", share(*controls["donor-check"])),
    ]
    for name, place in (("T", "on"), ("N-near", "beside")):
        cells += [
            (f"{name}: patch {place} the target", ""),
            ("    target", share(row[f"{name}_correct"])),
            ("    donor", share(row[f"{name}_follow"])),
            ("    UNKNOWN", share(row[f"{name}_unknown"])),
            ("    other or both", share(row[f"{name}_other"] + row[f"{name}_ambiguous"])),
        ]
    difference = 100 * (row["T_follow"] - row["N-near_follow"]) / pairs
    return [
        *cells,
        ("recovery: T donor to N-near target", share(row["T_follow_N_correct"], row["T_follow"])),
        ("donor rate, T minus N-near", f"{difference:+.1f} points"),
    ]


if __name__ == "__main__":
    sys.exit(console.run(main))
