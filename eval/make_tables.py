"""Write paper tables: OTC-Bench's four as CSV, and each headline table as Markdown and LaTeX.

Without --predictions, the dataset's cached runs are used. An OTC model's name is its file's stem.
"""

import argparse
import sys

import bootstrap
import console
import headlines
import otc_rules
import otc_tables
import protocols
import studies
from console import Options
from output_files import add_force_option, json_text, rows_csv, write_folder
from tasks import TASKS


def main(argv: list[str]) -> int:
    parser = console.parser(
        __doc__,
        "--output-dir outputs/tables",
        "--release OTC-Bench --predictions a.jsonl b.jsonl --output-dir outputs/tables",
    )
    add = Options(parser)
    studies.add_runs_option(parser)
    add.folder("--output-dir", default="outputs/tables")
    meaning = "OTC rules; the last is the headline's (default: the two published ones)"
    add("--scoring", meaning, nargs="+", action="extend", choices=otc_rules.RULES)
    meaning = "write the tables of this release of OTC-Bench; 0.3.0 takes folders of runs"
    add("--protocol", meaning, choices=("0.1.0", "0.2.0", "0.3.0"), default="0.1.0")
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
    ours = [*otc_tables.NAMES, *(f"{t}.{kind}" for t in (*TASKS, "ost") for kind in ("md", "tex"))]
    _write(files, args, study, ours)
    for text in notes:
        console.note(f"note: {text}")
    return 0


def _write(
    files: dict[str, str], args: argparse.Namespace, study: studies.Study, others: list[str]
) -> None:
    about = {"draws": study.draws, "seed": study.seed, "scores": [s.about for s in study.scores]}
    files["signatures.json"] = json_text(about)
    write_folder(args.output_dir, files, [*study.inputs, *args.lexicon], args.force, others)
    studies.sign_off(study)


def _paper(args: argparse.Namespace) -> int:
    draws = args.draws or protocols.PAPER_DRAWS
    seed = protocols.PAPER_SEED if args.seed is None else args.seed
    files, study = protocols.paper_tables(args.predictions, studies.choices(args), draws, seed)
    console.show("A column X_Y_delta_pp is X minus Y, and a gain is under N and not under T.")
    _write(files, args, study._replace(draws=draws, seed=seed), [])
    return 0


def _headline(args: argparse.Namespace) -> int:
    files, table, warnings = protocols.headline(args.predictions, studies.choices(args))
    write_folder(args.output_dir, files, args.lexicon, args.force)
    console.show(f"{console.table([table.header, *table.rows])}\n{table.caption}")
    console.warn(*warnings)
    return 0


if __name__ == "__main__":
    sys.exit(console.run(main))
