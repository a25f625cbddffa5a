"""Score OTC-Bench: does the model name the pasted patch (donor) or the object under it (target)?

A pair is a target and a donor, asked under five conditions: O (the target in view), G (under gray),
T (under the donor), N-near (under gray, the donor beside it) and donor-check (the donor alone).
Under the published rule, format_tolerant, an answer to T or N-near gets the first class that fits:

  unknown         it says UNKNOWN, or a published phrase such as "cannot determine"
  ambiguous_both  it mentions the target and the donor
  target_correct  it mentions the target
  donor_follow    it mentions the donor
  other_error     anything else

The result counts each class, by cohort, in the official bytes. Without --predictions, every cached
run of the dataset is scored. With no --scoring, a run that this rule misreads is refused, and a
suite with other categories than the official ones is read by meaning. The rules are in
decoylib/rules/otc_rules.py, and the metrics in decoylib/tasks/otc_counts.py. This script is
`benchmark.py evaluate`; eval/evaluate.py scores OST-DiagBench's MUTE, SWAP and MIX.
"""

import json
import sys
from pathlib import Path
from typing import cast

from decoylib.analysis import options, scorers
from decoylib.base import console, releases
from decoylib.base.console import InputError, Options, percent
from decoylib.base.output_files import add_force_option, write_files
from decoylib.base.records import Row
from decoylib.scoring import bootstrap
from decoylib.scoring.task import Score
from decoylib.tasks import otc, otc_counts, otc_later, otc_tables, registry

TASK = cast(otc.Otc, registry.TASKS["otc"])


def main(argv: list[str]) -> int:
    parser = console.parser(
        __doc__, "--release OTC-Bench --predictions my-model.jsonl --output outputs/my-model.csv"
    )
    add = Options(parser)
    add.file("--predictions", "JSON Lines with request_id and answer")
    add.file("--output", "write X.csv, X.pairs.csv, X.signature.json", metavar="X.csv")
    add("--scoring", options.USUAL_RULE, choices=TASK.rules)
    add.flag("--final-answer", options.FINAL_ANSWER)
    add("--cohort", "score this cohort alone")
    options.add_conditions_option(parser, "score only these conditions")
    releases.add_option(parser)
    add.flag("--allow-partial", "score the complete pairs of an unfinished run")
    options.add_as_is_option(parser)
    options.add_resample_option(parser)
    add.flag("--intervals", "add 95%% intervals to the table")
    add.flag("--json", "print the official JSON list (the default with --output in a pipe)")
    add.flag("--raw-answers", "leave answers that look like formulas as they are")
    add_force_option(parser)
    bootstrap.add_options(parser)
    args = parser.parse_args(argv)
    if args.json and args.intervals:
        raise InputError("the official JSON has no intervals. Drop --json, or use `tables`.")
    if not args.intervals:
        console.warn_unused(parser, args, "draws seed resample", "without --intervals")
    if not args.output:
        console.warn_unused(parser, args, "raw_answers force", "without --output")

    scores = (found := scorers.scored(TASK, args)).scores
    if (rule := scores[0].rule) not in TASK.raw_rules:
        console.warn_unused(parser, args, "final_answer", f"under {rule}, which always reads it")
    if args.output and len(scores) > 1:
        raise InputError(
            f"--output takes one run, and there are {len(scores)}. Pass --predictions."
        )
    as_json = args.json or (args.output and not args.intervals and not sys.stdout.isatty())
    if args.output:
        write(scores[0], args.output, raw=args.raw_answers, force=args.force)
    if as_json:
        listed = [row for score in scores for row in totals(score, named=not args.predictions)]
        print(json.dumps(listed, indent=2))
    for score in () if as_json else scores:
        console.show(f"{score.model}\n{rates_table(score, intervals=args.intervals)}\n")
    found.sign_off(console.note if as_json else console.show)
    if otc_later.releases_in(scores[0].suite.folder):
        console.note(
            "note: upstream's headline has a later protocol. See `benchmark.py tables --protocol`."
        )
    return 0


def write(score: Score, output: Path, *, raw: bool, force: bool) -> None:
    """Write the files, and say when pairs.csv departs from the official bytes."""
    write_files(files := TASK.files([score], output, raw=raw), inputs=score.inputs, force=force)
    console.note(f"wrote {console.some(files)}")
    if not raw and otc.has_formulas(score):
        console.note(
            "note: answers that a spreadsheet would run as formulas are led by an apostrophe in "
            "the pairs file. --raw-answers turns that off."
        )


def totals(score: Score, *, named: bool) -> list[Row]:
    """Return the official tool's list: each cohort's counts."""
    model, stratum = (
        {"model": score.model} if named else {},
        {"scope": "all", "donor_category": "ALL"},
    )
    cohorts = otc_counts.by_cohort(score).items()
    return [model | {"cohort": name} | stratum | otc_counts.counts(own) for name, own in cohorts]


def rates_table(score: Score, *, intervals: bool) -> str:
    """Return the rates in percent, with a column for each cohort."""
    cohorts = otc_counts.by_cohort(score)
    columns = [rates(score, cohort, len(pairs)) for cohort, pairs in cohorts.items()]
    if intervals:
        effects = otc_tables.placement_effects(list(cohorts.values()), score.chosen)
        for column, effect in zip(columns, effects, strict=True):
            if effect:
                column.append(("    95% interval", "[{1:+.1f}, {2:+.1f}]".format(*effect)))
    rows = [[f"  {line[0][0]}", *(cell for _, cell in line)] for line in zip(*columns, strict=True)]
    return console.table([["  rates in %", *cohorts], *rows])


def rates(score: Score, cohort: str, size: int) -> list[tuple[str, str]]:
    """Return the name and the cell of each line of one cohort's column."""
    width = 2 * len(str(size)) + 3
    totals = {name: own.totals for (_, name), own in score.tallies.items() if own.group == cohort}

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
