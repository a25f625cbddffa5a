"""Write paper tables: OTC-Bench's four as CSV, and each headline table as Markdown and LaTeX.

Without --predictions, the dataset's cached runs are used. An OTC model's name is its file's stem.
"""

import argparse
import sys
from collections.abc import Sequence
from itertools import chain

from decoylib.analysis import protocols, runs
from decoylib.analysis.gathered import Gathered
from decoylib.base import console, tables
from decoylib.base.console import Options
from decoylib.base.output_files import add_force_option, json_text, rows_csv, write_folder
from decoylib.base.tables import Table, minus
from decoylib.commands import any_task, options
from decoylib.scoring.score import Score
from decoylib.scoring.task import Task
from decoylib.tasks import captions
from decoylib.tasks.registry import PRESENTATIONS, RULES, TASKS


def main(argv: list[str]) -> int:
    parser = console.parser(
        __doc__,
        "--output-dir outputs/tables",
        "--release OTC-Bench --predictions a.jsonl b.jsonl --output-dir outputs/tables",
    )
    add = Options(parser)
    options.add_runs(parser)
    add.folder("--output-dir", default="outputs/tables")
    meaning = "rules; the last is the headline's (default: the published ones)"
    add("--scoring", meaning, nargs="+", action="extend", choices=RULES)
    meaning = "write the tables of this release of OTC-Bench; 0.3.0 takes folders of runs"
    add("--protocol", meaning, choices=("0.1.0", "0.2.0", "0.3.0"), default="0.1.0")
    any_task.add_options(parser)
    options.add_bootstrap(parser)
    parser.set_defaults(draws=None, seed=None)  # they depend on the protocol
    add_force_option(parser)
    args = parser.parse_args(argv)

    if args.protocol != "0.1.0":
        console.warn_unused(parser, args, "scoring conditions", f"under protocol {args.protocol}")
        return _paper(args) if args.protocol == "0.2.0" else _headline(args)
    rules = list(dict.fromkeys(args.scoring or ()))
    found = runs.score(args.predictions, rules, options.choices(args), published=True)
    files, notes = dict[str, str](), []
    for task, scores in found.by_task.items():
        paper, skipped = PRESENTATIONS[task].paper_tables(scores)
        files |= {name: rows_csv(own) for name, own in paper.items()}
        notes += skipped
    made = {
        task.name: captions.cautioned(PRESENTATIONS[task].table(scores), scores)
        for task, scores in found.headline.items()
    }
    if across := {task: own for task, own in found.headline.items() if PRESENTATIONS[task].across}:
        made |= _across_tasks(across)
    for name, table in made.items():
        files |= {f"{name}.md": tables.markdown(table), f"{name}.tex": tables.latex(table)}
        console.show(f"{table.title or name}\n{tables.plain(table)}\n")
    for score in (
        score for own in found.headline.values() for score in own if captions.caution(score)
    ):
        console.show(f"§ {score.model}: {captions.caution(score)}")
    names = (
        name
        for task in TASKS.values()
        for name in (task.name, (task.benchmark or task).name.lower())
    )
    ours = [name for task in TASKS.values() for name in PRESENTATIONS[task].papers]
    ours += [f"{name}.{kind}" for name in dict.fromkeys(names) for kind in ("md", "tex")]
    _write(files, args, found, ours)
    for text in notes:
        console.note(f"note: {text}")
    return 0


def _across_tasks(by_task: dict[Task, list[Score]]) -> dict[str, Table]:
    """Return the table with a row for each model, across a benchmark's tasks, by its name."""
    values, shown = dict[str, dict[str, str]](), set[str]()
    for task, scores in by_task.items():
        for rate in PRESENTATIONS[task].rates(scores):
            if name := PRESENTATIONS[task].across.get((" ".join(rate.part), rate.metric.name)):
                values.setdefault(rate.model, {})[name] = minus(rate.cells[0])
                if rate.row["value"] or not rate.metric.is_rare:
                    shown.add(name)
    header = [
        name for task in by_task for name in PRESENTATIONS[task].across.values() if name in shown
    ]
    rows = [
        [model, *(own.get(name, "-") for name in header)] for model, own in sorted(values.items())
    ]
    named = dict.fromkeys(scores[0].dataset for scores in by_task.values())
    unchecked = captions.unproven(
        captions.unchecked_media(score) for score in chain(*by_task.values())
    )
    caption = (
        f"In % (but d′), on {'; '.join(named)}. "
        "Halluc.: the absent source is reported. Arrows point to the better end. "
        + "".join(f"{text} " for text in (PRESENTATIONS[task].caveat, unchecked) if text)
        + f"Signature: {', '.join(map(captions.signature_of, by_task.values()))}"
    )
    table = captions.cautioned(
        Table(caption, ["Model", *header], rows, 1), chain(*by_task.values())
    )
    return {(task.benchmark or task).name.lower(): table} if rows else {}


def _write(
    files: dict[str, str], args: argparse.Namespace, found: Gathered, others: Sequence[str]
) -> None:
    chosen = found.scores[0].chosen
    about = {
        "draws": chosen.draws,
        "seed": chosen.seed,
        "scores": [captions.about(s) for s in found.scores],
    }
    files["signatures.json"] = json_text(about)
    write_folder(args.output_dir, files, found.inputs, args.force, others)
    found.sign_off()


def _paper(args: argparse.Namespace) -> int:
    files, found = protocols.paper_tables(
        args.predictions, options.choices(args), args.draws, args.seed
    )
    console.show("A column X_Y_delta_pp is X minus Y, and a gain is under N and not under T.")
    _write(files, args, found, [])
    return 0


def _headline(args: argparse.Namespace) -> int:
    files, table, warnings = protocols.headline(args.predictions, options.choices(args))
    write_folder(args.output_dir, files, args.lexicon, args.force)
    console.show(f"{console.table([table.header, *table.rows])}\n{table.caption}")
    console.warn(*warnings)
    return 0


if __name__ == "__main__":
    sys.exit(console.run(main))
