"""Write paper tables: OTC-Bench's four as CSV, and each headline table as Markdown and LaTeX.

Without --predictions, the dataset's cached runs are used. An OTC model's name is its file's stem.
"""

import sys
from pathlib import Path

import bootstrap
import console
import headlines
import otc_rules
import otc_tables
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
    studies.add_options(parser)
    bootstrap.add_options(parser)
    add_force_option(parser)
    args = parser.parse_args(argv)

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
        {"draws": args.draws, "seed": args.seed, "scores": signatures}
    )
    write_files(
        {args.output_dir / name: text for name, text in files.items()},
        inputs=[*study.inputs, *args.lexicon],
        force=args.force,
    )
    studies.sign_off(study)
    console.note(
        "\n".join(
            [*(f"note: {text}" for text in notes), f"wrote {', '.join(files)} in {args.output_dir}"]
        )
    )
    ours = [
        *otc_tables.NAMES,
        *(f"{task}.{kind}" for task in (*TASKS, "ost") for kind in ("md", "tex")),
    ]
    if stale := [name for name in ours if name not in files and (args.output_dir / name).exists()]:
        console.warn(f"left from an earlier command, and not of these runs: {', '.join(stale)}.")
    return 0


if __name__ == "__main__":
    sys.exit(console.run(main))
