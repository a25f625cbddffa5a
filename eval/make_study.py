"""Turn many runs into a paper's table: means over prompts or seeds, and changes from a baseline.

Runs are grouped --by some factors, and averaged --over others. A run's factors are its --tag
values, its recorded settings (model, route, prompt, system, seed, temperature), and any columns of
--runs.

  study.csv      each group's mean in percent, its deviation over runs, and a 95% interval
  contrasts.csv  each group minus its baseline, with a paired interval, p, Holm's corrected p,
                 its range under all scoring rules, and the difference that these cases could show
  flows.csv      where the baseline's answers went: to the right one, to UNKNOWN or elsewhere

The headline table is shown, and saved as study.md and study.tex. Each other part has two such
files, and the figures are SVG. `replay --claimed` can make the folder again from its made_by.json.
"""

import argparse
import sys
import textwrap

from decoylib.analysis import grid_runs, makers, study_tables
from decoylib.analysis.gathered import labelled, note_fields
from decoylib.analysis.recipes import Recipe
from decoylib.base import console, tables
from decoylib.base.console import Options
from decoylib.base.output_files import add_force_option
from decoylib.base.records import comma_separated
from decoylib.commands import any_task, options
from decoylib.tasks.registry import RULES


def command_line() -> argparse.ArgumentParser:
    parser = console.parser(
        __doc__,
        "outputs/runs --by model,method --over prompt,seed --baseline method=none",
        "--runs predictions/example/runs.csv --by prompt --baseline prompt=default",
    )
    add = Options(parser)

    def add_list(name: str, meaning: str, metavar: str = "A,B", **more: object) -> None:
        add(name, meaning, type=comma_separated, metavar=metavar, **{"default": []} | more)

    add.file("paths", "predictions files, or folders of them", nargs="*", metavar="RUN")
    add.file("--runs", "a table of runs, with a column `path` and one for each factor", "runs.csv")
    add_list(
        "--by", "the factors that get a row for each value (default: model)", default=["model"]
    )
    add_list("--over", "the factors to average over, such as prompt,seed")
    add_list("--baseline", "the value of a --by factor that rows are compared with", "FACTOR=VALUE")
    add.folder("--output-dir", "the folder to write into", default="outputs/study")
    meaning = "show a factor, a value or a metric under another name"
    add("--name", meaning, action="append", default=[], metavar="OLD=NEW")
    add_list("--order", "the values whose rows come first")
    add_list(
        "--metrics", "the table's columns, in order, such as CLEAN/av/source_recall,joint_recall"
    )
    meaning = "also write the means within each level of this field of the suite"
    add_list("--slice", meaning, "KEY", action="extend")
    options.add_resample(parser)
    options.add_rule(parser, RULES)
    any_task.add_options(parser)
    options.add_bootstrap(parser)
    add_force_option(parser)
    return parser


def main(argv: list[str]) -> int:
    args = command_line().parse_args(argv)
    design = {
        name: vars(args)[name] for name in ("by", "over", "baseline", "name", "order", "metrics")
    }
    recipe = Recipe(
        "study", options.choices(args), [args.scoring] if args.scoring else [], **design
    )
    made, view = makers.of_study(recipe, grid_runs.gathered(args.paths, args.runs))
    if args.runs:
        made = made._replace(inputs=[*made.inputs, args.runs])
    any_task.save(made, args.output_dir, force=args.force)
    headline = study_tables.tables(view)[0]
    console.show(f"{tables.plain(headline)}\n{textwrap.fill(headline.caption, tables.WIDTH)}\n")
    console.show(labelled("signature", view.signatures))
    note_fields(*(about.get("fields", {}) for about in view.grid.about))
    console.warn(*view.grid.warnings)
    return 0


if __name__ == "__main__":
    sys.exit(console.run(main))
