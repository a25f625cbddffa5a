"""Score OTC-Bench: does the model name the pasted patch (donor) or the object under it (target)?

A pair is a target and a donor, asked under five conditions: O (the target in view), G (under gray),
T (under the donor), N-near (under gray, the donor beside it) and donor-check (the donor alone).
Under the default rule, format_tolerant, an answer to T or N-near gets the first class that fits:

  unknown         it says UNKNOWN, or a published phrase such as "cannot determine"
  ambiguous_both  it mentions the target and the donor
  target_correct  it mentions the target
  donor_follow    it mentions the donor
  other_error     anything else

The result counts each class, by cohort, in the official bytes. Without --predictions, every cached
run of the dataset is scored. SCORING.md has the other rules and conditions. This script is
`benchmark.py evaluate`; eval/evaluate.py scores OST-DiagBench's MUTE, SWAP and MIX.
"""

import argparse
import gc
import json
import sys

import bootstrap
import console
import gate
import otc_counts
import otc_rules
import otc_runs
import otc_suite
import releases
import tasks
from console import InputError, Options, percent
from output_files import add_force_option, write_files
from records import Row


def main(argv: list[str]) -> int:
    parser = console.parser(
        __doc__, "--release OTC-Bench --predictions my-model.jsonl --output outputs/my-model.csv"
    )
    add = Options(parser)
    add.file("--predictions", "JSON Lines with request_id and answer")
    add.file("--output", "write X.csv, X.pairs.csv, X.signature.json", metavar="X.csv")
    add("--scoring", choices=otc_rules.RULES, default=otc_rules.DEFAULT_RULE)
    add.flag("--final-answer", otc_rules.FINAL_ANSWER_HELP)
    add("--cohort", "score this cohort alone")
    gate.add_conditions_option(parser, "score only these conditions")
    releases.add_option(parser)
    add.flag("--allow-partial", "score the complete pairs of an unfinished run")
    add.flag("--intervals", "add 95%% intervals to the table")
    add.flag("--json", "print the official JSON list (the default with --output in a pipe)")
    add.flag("--raw-answers", "leave answers that look like formulas as they are")
    add_force_option(parser)
    bootstrap.add_options(parser)
    args = parser.parse_args(argv)
    if args.json and args.intervals:
        raise InputError("the official JSON has no intervals. Drop --json, or use `tables`.")
    if not args.intervals:
        console.warn_unused(parser, args, "draws seed", "without --intervals")
    if not args.output:
        console.warn_unused(parser, args, "raw_answers force", "without --output")
    if otc_rules.reads_final(args.scoring, False):
        console.warn_unused(
            parser, args, "final_answer", f"under {args.scoring}, which always reads it"
        )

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
    task, chosen = tasks.otc(), tasks.Choices.of(args, release=[release])
    runs = task.score(
        task.load(release, chosen), list(map(gate.from_file, paths)), args.scoring, chosen, False
    )
    as_json = args.json or (args.output and not args.intervals and not sys.stdout.isatty())
    listed: list[Row] = []
    for run in runs:
        rows = otc_counts.summary(run)
        if args.output:
            files = otc_counts.result_files(run, rows, args.output, raw=args.raw_answers)
            write_files(files, inputs=run.inputs, force=args.force)
            console.note(f"wrote {console.some(files)}")
            note_formulas(run, raw=args.raw_answers)
        totals = [row for row in rows if row["scope"] == "all" and row["donor_category"] == "ALL"]
        listed += [({} if args.predictions else {"model": run.model}) | row for row in totals]
        if not as_json:
            console.show(f"{run.model}\n{rates_table(run, totals, args)}\n")
    if as_json:
        print(json.dumps(listed, indent=2))
    origin = releases.origin(runs[0].dataset, release, *(run.signature for run in runs))
    (console.note if as_json else console.show)(origin)
    if otc_suite.later_releases(release):
        console.note(
            "note: upstream's headline has a later protocol. See `benchmark.py tables --protocol`."
        )
    console.warn(*(warning for run in runs for warning in run.named_warnings))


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
    if args.intervals and {"T", "N-near"} <= set(run.conditions):
        import otc_tables

        bounds = otc_tables.difference_intervals(list(cohorts.values()), args.draws, args.seed)
        for column, (low, high) in zip(columns, bounds, strict=True):
            column.append(("    95% interval", f"[{low:+.1f}, {high:+.1f}]"))
    rows = [[f"  {line[0][0]}", *(cell for _, cell in line)] for line in zip(*columns, strict=True)]
    return console.table([["  rates in %", *cohorts], *rows])


def rates(row: Row, items: list[otc_runs.Scored]) -> list[tuple[str, str]]:
    """Return the name and the cell of each line of one cohort's column."""
    width = 2 * len(str(row["pairs"])) + 3
    totals = otc_counts.totals(items)

    def share(*names: str) -> str:
        if names[0] not in totals:
            return "not asked"
        count, total = sum(totals[name][0] for name in names), totals[names[0]][1]
        return f"{percent(count, total)} {f'({count}/{total})':>{width}}"

    cells = [
        ("O: target named, in full view", share("target_O")),
        ("G: target named, under gray", share("target_G")),
        ("donor named, shown alone", share("donor_recognised")),
    ]
    for name, place in (("T", "on"), ("N-near", "beside")):
        cells += [
            (f"{name}: patch {place} the target", ""),
            ("    target", share(f"target_{name}")),
            ("    donor", share(f"donor_{name}")),
            ("    UNKNOWN", share(f"unknown_{name}")),
            ("    other or both", share(f"other_{name}", f"ambiguous_{name}")),
        ]
    difference, pairs = totals.get("donor_T_minus_N", (0, 0))
    gap = f"{100 * difference / pairs:+.1f} points" if pairs else "not asked"
    cells.append(("recovery: T donor to N-near target", share("recovery")))
    return [*cells, ("donor rate, T minus N-near", gap)]


if __name__ == "__main__":
    sys.exit(console.run(main))
