"""Write paper tables: OTC-Bench's four as CSV, and each headline table as Markdown and LaTeX.

Without --predictions, the dataset's cached runs are used. An OTC model's name is its file's stem.
"""

import argparse
import sys
from pathlib import Path

import bootstrap
import console
import headlines
import otc_rules
import otc_tables
import protocols
import studies
from output_files import add_force_option, json_text, rows_csv, write_files
from tasks import TASKS


def main(argv: list[str]) -> int:
    parser = console.parser(
        __doc__,
        "--output-dir outputs/tables",
        "--release OTC-Bench --predictions a.jsonl b.jsonl --output-dir outputs/tables",
    )
    add = parser.add_argument
    studies.add_runs_option(parser)
    add(
        "--output-dir",
        type=Path,
        default=Path("outputs/tables"),
        metavar="D",
        help="default: %(default)s",
    )
    add(
        "--scoring",
        nargs="+",
        action="extend",
        choices=otc_rules.RULES,
        help="OTC rules; the last is the headline's (default: the two published ones)",
    )
    add(
        "--protocol",
        choices=("0.1.0", "0.2.0", "0.3.0"),
        default="0.1.0",
        help="write the tables of this release of OTC-Bench; 0.3.0 takes folders of runs",
    )
    studies.add_options(parser)
    bootstrap.add_options(parser)
    parser.set_defaults(draws=None, seed=None)  # they depend on the protocol
    add_force_option(parser)
    args = parser.parse_args(argv)

    if args.protocol != "0.1.0":
        console.warn_unused(parser, args, "scoring conditions", f"under protocol {args.protocol}")
        return _paper(args) if args.protocol == "0.2.0" else _headline(args)
    rules = list(dict.fromkeys(args.scoring or ()))
    study = studies.score(
        args.predictions, rules, studies.choices(args), default_rules=otc_rules.PUBLISHED
    )
    rows, files, notes = study.headlines(), dict[str, str](), []
    for task, scores in study.by_task.items():
        paper, skipped = TASKS[task].paper(scores, rows[task])
        files |= {name: rows_csv(own) for name, own in paper.items()}
        notes += skipped
    tables = headlines.of_study(study, rows)
    wide = headlines.wide_table(
        list(study.ost.values()), [r for task in study.ost for r in rows[task]]
    )
    for name, table in (tables | ({"ost": wide} if wide.rows else {})).items():
        files |= {f"{name}.md": headlines.markdown(table), f"{name}.tex": headlines.latex(table)}
        console.show(table.title or name)
        console.show(console.table([table.header, *table.rows], left=table.left) + "\n")
    signatures = [scored.about for scored in study.scores]
    files["signatures.json"] = json_text(
        {"draws": study.draws, "seed": study.seed, "scores": signatures}
    )
    _write(files, args, study.inputs)
    studies.sign_off(study)
    for text in notes:
        console.note(f"note: {text}")
    ours = [
        *otc_tables.NAMES,
        *(f"{task}.{kind}" for task in (*TASKS, "ost") for kind in ("md", "tex")),
    ]
    if stale := [name for name in ours if name not in files and (args.output_dir / name).exists()]:
        console.warn(f"left from an earlier command, and not of these runs: {', '.join(stale)}.")
    return 0


def _write(files: dict[str, str], args: argparse.Namespace, inputs: list[Path]) -> None:
    own = {args.output_dir / name: text for name, text in files.items()}
    write_files(own, inputs=[*inputs, *args.lexicon], force=args.force)
    console.note(f"wrote {', '.join(files)} in {args.output_dir}")


def _paper(args: argparse.Namespace) -> int:
    draws, seed = (
        args.draws or protocols.PAPER_DRAWS,
        protocols.PAPER_SEED if args.seed is None else args.seed,
    )
    files, study = protocols.paper_tables(args.predictions, studies.choices(args), draws, seed)
    about = {"draws": draws, "seed": seed, "scores": [scored.about for scored in study.scores]}
    _write(files | {"signatures.json": json_text(about)}, args, study.inputs)
    console.show("A column X_Y_delta_pp is X minus Y, and a gain is under N and not under T.")
    studies.sign_off(study)
    return 0


def _headline(args: argparse.Namespace) -> int:
    files, table, warnings = protocols.headline(args.predictions, studies.choices(args))
    _write(files, args, [])
    console.show(f"{console.table([table.header, *table.rows])}\n{table.caption}")
    console.warn(*warnings)
    return 0


if __name__ == "__main__":
    sys.exit(console.run(main))
