"""Check our automatic labels against readers' labels, on a blind sample of one run's answers.

First, --sample writes a sheet. A reader fills its `label` column with one of `allowed_labels`.
Then --sheet reads it back, and prints the agreement, the disagreements, and each rate corrected
for the labelling error that was measured. An audit changes no score.
"""

import argparse
import json
import sys
from collections.abc import Sequence

from decoylib.analysis import audit_sheets, audits, runs
from decoylib.analysis.gathered import Gathered
from decoylib.base import console
from decoylib.base.console import InputError, Options, excerpt, some
from decoylib.base.output_files import would_change, write_files
from decoylib.base.records import Row
from decoylib.commands import any_task, options
from decoylib.scoring.sources import from_file
from decoylib.tasks import captions
from decoylib.tasks.registry import RULES

FEW_ANSWERS = 20  # A correction that rests on fewer audited answers gets a warning.


def arguments(argv: list[str]) -> argparse.Namespace:
    parser = console.parser(
        __doc__,
        "--predictions predictions/smolvlm-500m.jsonl --sample 100 --output outputs/sheet.csv",
        "--predictions predictions/smolvlm-500m.jsonl --sheet outputs/sheet.csv",
    )
    add = Options(parser)
    add.file("--predictions", "the answers of one model", required=True)
    step = Options(parser.add_mutually_exclusive_group(required=True))
    step.count("--sample", 1, "draw this many answers, and write them to a sheet")
    step.file("--sheet", "read the labels in these sheets, one for each reader", nargs="+")
    add.file("--output", "with --sample: the sheet to write")
    add.count("--seed", 0, "with --sample: the seed of the draw (default: 0)", default=0)
    add("--model", "the model to audit, if the file holds several", metavar="NAME")
    add.flag("--json", "with --sheet: print JSON in place of the tables")
    options.add_rule(parser, RULES)
    any_task.add_options(parser)
    args = parser.parse_args(argv)
    if bool(args.sample) != bool(args.output):
        raise InputError("--sample and --output go together. Give both, or --sheet alone.")
    console.warn_unused(parser, args, "json" if args.sample else "seed", "on this step")
    return args


def main(argv: list[str]) -> int:
    args = arguments(argv)
    run = from_file(args.predictions), args.model
    gathered = runs.side_by_side([run], args.scoring, options.choices(args))
    if args.sample:
        write_sheet(gathered, args)
    else:
        read_sheets(gathered, args)
    return 0


def write_sheet(gathered: Gathered, args: argparse.Namespace) -> None:
    """Draw a sample of a run's answers, and write it as a sheet for people to label."""
    (score,) = gathered.scores
    answers = audits.answers_of(score)
    text = audit_sheets.drawn(answers, args.sample, args.seed, with_question=not score.task.prompt)
    if would_change(args.output, text):
        raise InputError(f"{args.output} exists, and may hold labels. Choose another --output.")
    write_files({args.output: text}, inputs=gathered.inputs)
    count = min(args.sample, len(answers))
    console.show(f"wrote {count:,} of {len(answers):,} answers to {args.output}")
    gathered.sign_off()


def read_sheets(gathered: Gathered, args: argparse.Namespace) -> None:
    """Read the labelled sheets, and print how far the rule agrees with their readers."""
    (score,) = gathered.scores
    answers = audits.answers_of(score)
    readers: dict[str, audits.Labels] = {}
    for path in args.sheet:
        readers.update(audit_sheets.readers(path, answers, partial=args.allow_partial))
    findings = audits.findings(answers, readers)
    warn_of_few_answers(findings["rates"])
    if args.json:
        print(json.dumps(captions.saved_details(score) | findings, indent=2))
        console.warn(*gathered.warnings)
        return
    show_agreement(findings)
    show_disagreements(findings["disagreements"])
    show_rates(findings["rates"])
    gathered.sign_off()


def warn_of_few_answers(rates: Sequence[Row]) -> None:
    thin = [rate["metric"] for rate in rates if 0 < rate["audited"] < min(FEW_ANSWERS, rate["n"])]
    if thin:
        console.warn(
            f"the correction of {some(thin)} rests on fewer than {FEW_ANSWERS} audited answers, so "
            "trust only its interval. Draw a larger sample, or narrow it with --cohort or "
            "--conditions."
        )


def show_agreement(findings: Row) -> None:
    """Print the rule's agreement with the readers, and theirs with each other."""
    readers = findings["readers"]
    by_name = {"with the readers": findings}
    if len(readers) > 1 or any(audit_sheets.PARTIAL in name for name in readers):
        by_name |= {f"with {name}": figures for name, figures in readers.items()}
    if findings["between_readers"]:
        by_name["between readers"] = findings["between_readers"]
    for name, figures in by_name.items():
        kappa = "undefined, since only one label was used"
        if figures["kappa"] is not None:
            kappa = f"{figures['kappa']:.3f}"
        share = f"{figures['agreement']:.1f}% of {figures['n']}"
        console.show(f"agreement {name}: {share}; kappa {kappa}")


def show_disagreements(disagreements: Sequence[Row]) -> None:
    rows = [
        [row["id"], row["automatic"], ", ".join(row["readers"]), excerpt(row["answer"])]
        for row in disagreements
    ]
    if rows:
        console.show("\n" + console.table([["id", "ours", "readers", "answer"], *rows], left=4))


def show_rates(rates: Sequence[Row]) -> None:
    """Print each rate as the rule gives it, and as the readers' labels correct it."""
    rows = [["rate (%)", "automatic", "corrected [95%]", "audited"]]
    for rate in rates:
        corrected = "-"
        if rate["audited"]:
            corrected = f"{rate['corrected']:.1f} [{rate['ci_low']:.1f}, {rate['ci_high']:.1f}]"
        audited = f"{rate['audited']} of {rate['n']}"
        rows.append([rate["metric"], f"{rate['automatic']:.1f}", corrected, audited])
    console.show("\n" + console.table(rows))
    console.show(
        "The intervals cover only the labelling error on these answers, and not the sampling of "
        "the cases.\n"
    )


if __name__ == "__main__":
    sys.exit(console.run(main))
