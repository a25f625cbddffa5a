"""Score OTC-Bench: does the model name the pasted patch (donor) or the object under it (target)?

A pair is a target and a donor, asked under five conditions: O (the target in view), G (under gray),
T (under the donor), N-near (under gray, the donor beside it) and donor-check (the donor alone).
Under the published rule, format_tolerant, an answer to T or N-near gets the first class that fits:

  unknown         it says UNKNOWN, or a published phrase such as "cannot determine"
  ambiguous_both  it mentions the target and the donor
  target_correct  it mentions the target
  donor_follow    it mentions the donor
  other_error     anything else

The result counts each class by cohort, byte for byte as the official tool does. Without
--predictions, every cached run of the dataset is scored. The rules are in
decoylib/rules/otc_rules.py, and the metrics in decoylib/tasks/otc_counts.py. This script is
`benchmark.py evaluate`; eval/evaluate.py scores OST-DiagBench's MUTE, SWAP and MIX.
"""

import argparse
import json
import sys
from pathlib import Path

from decoylib.base import console, releases
from decoylib.base.console import InputError, Options, percent
from decoylib.base.output_files import add_force_option, write_files
from decoylib.commands import options, scorers
from decoylib.scoring.score import Score
from decoylib.tasks import otc_files, otc_later, otc_tables
from decoylib.tasks.otc import TASK
from decoylib.tasks.otc_counts import Stratum


def command_line() -> argparse.ArgumentParser:
    parser = console.parser(
        __doc__, "--release OTC-Bench --predictions my-model.jsonl --output outputs/my-model.csv"
    )
    add = Options(parser)
    add.file("--predictions", "the model's answers, as JSON Lines with request_id and answer")
    add.file("--output", "write X.csv, X.pairs.csv and X.signature.json", metavar="X.csv")
    options.add_rule(parser, TASK.rules.names)
    add.flag("--final-answer", options.FINAL_ANSWER)
    add("--cohort", "score only this cohort of targets, such as new_500")
    options.add_conditions(parser, "score only these conditions", [TASK])
    releases.add_option(parser)
    add.flag("--allow-partial", "score the complete pairs of an unfinished run")
    options.add_as_is(parser)
    options.add_resample(parser)
    add.flag("--intervals", "add 95%% confidence intervals to the table")
    add.flag("--json", "print the counts as the official JSON list; so does --output in a pipe")
    add.flag("--raw-answers", "do not put an apostrophe before answers that look like formulas")
    add_force_option(parser)
    options.add_bootstrap(parser)
    return parser


def main(argv: list[str]) -> int:
    parser = command_line()
    args = parser.parse_args(argv)
    if args.json and args.intervals:
        raise InputError("the official JSON has no intervals. Drop --json, or use `tables`.")
    if not args.intervals:
        console.warn_unused(parser, args, "draws seed resample", "without --intervals")
    if not args.output:
        console.warn_unused(parser, args, "raw_answers force", "without --output")

    gathered = scorers.scored(TASK, args, [TASK])
    scores = gathered.scores
    rule = scores[0].rule
    if rule not in TASK.rules.raw:
        console.warn_unused(parser, args, "final_answer", f"under {rule}, which always reads it")
    if args.output:
        write(scores, args.output, raw=args.raw_answers, force=args.force)
    if args.json or (args.output and not args.intervals and not sys.stdout.isatty()):
        print(json.dumps(otc_files.totals(scores, named=not args.predictions), indent=2))
        gathered.sign_off(console.note)
    else:
        for score in scores:
            console.show(f"{score.model}\n{rates_table(score, intervals=args.intervals)}\n")
        gathered.sign_off()
    if otc_later.releases_in(scores[0].suite.folder):
        console.note(
            "note: these numbers follow OTC-Bench's first release. Its authors' newest results are "
            "made otherwise; for those, see --protocol in `benchmark.py tables --help`."
        )
    return 0


def write(scores: list[Score], output: Path, *, raw: bool, force: bool) -> None:
    """Write one run's files, and say so if pairs.csv departs from the official bytes."""
    if len(scores) > 1:
        raise InputError(
            f"--output takes one run, and there are {len(scores)}. Pass --predictions."
        )
    (score,) = scores
    files = otc_files.files(score, output, raw=raw)
    write_files(files, inputs=score.inputs, force=force)
    console.note(f"wrote {console.some(files)}")
    if not raw and otc_files.has_formulas(score):
        console.note(
            "note: answers that a spreadsheet would run as formulas are led by an apostrophe in "
            "the pairs file. --raw-answers turns that off."
        )


def rates_table(score: Score, *, intervals: bool) -> str:
    """Return the rates in percent, with a column for each cohort."""
    cohorts = Stratum.of(score).by("cohort")
    columns = [rates(score, cohort, len(stratum.pairs)) for cohort, stratum in cohorts.items()]
    if intervals:
        effects = otc_tables.placement_effects(list(cohorts.values()), score.chosen)
        for column, effect in zip(columns, effects, strict=True):
            if effect:
                column.append(("    95% interval", f"[{effect.low:+.1f}, {effect.high:+.1f}]"))
    rows = [[f"  {line[0][0]}", *(cell for _, cell in line)] for line in zip(*columns, strict=True)]
    return console.table([["  rates in %", *cohorts], *rows])


def rates(score: Score, cohort: str, pairs: int) -> list[tuple[str, str]]:
    """Return the name and the cell of each line in one cohort's column."""
    width = 2 * len(str(pairs)) + 3
    tallies = {name: tally for (_, name), tally in score.tallies.items() if tally.group == cohort}

    def share(*metrics: str) -> str:
        """Return the share of the answers that any of some metrics counts."""
        if metrics[0] not in tallies:
            return "not asked"
        count = sum(tallies[name].totals[0] for name in metrics)
        total = tallies[metrics[0]].totals[1]
        return f"{percent(count, total)} {f'({count}/{total})':>{width}}"

    lines = [
        ("O: target named, in full view", share("target_O")),
        ("G: target named, under gray", share("target_G")),
        ("donor named, shown alone", share("donor_recognised")),
    ]
    for condition, place in (("T", "on"), ("N-near", "beside")):
        lines += [
            (f"{condition}: patch {place} the target", ""),
            ("    target", share(f"target_{condition}")),
            ("    donor", share(f"donor_{condition}")),
            ("    UNKNOWN", share(f"unknown_{condition}")),
            ("    other or both", share(f"other_{condition}", f"ambiguous_{condition}")),
        ]
    lines.append(("recovery: T donor to N-near target", share("recovery")))
    difference = tallies.get("donor_T_minus_N")
    points = f"{difference.value:+.1f} points" if difference else "not asked"
    return [*lines, ("donor rate, T minus N-near", points)]


if __name__ == "__main__":
    sys.exit(console.run(main))
