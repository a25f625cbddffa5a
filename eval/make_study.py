"""Turn many runs into a paper's table: means over prompts or seeds, and changes from a baseline.

Runs are grouped --by some factors, and averaged --over others. A run's factors are its --tag values
and its recorded settings (model, prompt, system, seed, temperature), or the columns of --runs.

  study.csv      each group's mean, its deviation over runs, and a 95% interval, in percent
  contrasts.csv  each group minus its baseline, with a paired interval, p, Holm's p, its range
                 under all rules, and the difference that these cases could show
  flows.csv      where the baseline's answers went: to the right one, to UNKNOWN or elsewhere

The headline table is shown, and saved as study.md and study.tex. Each other part has its own two
files, and figures are SVG. See docs/repair.md.
"""

import sys
import textwrap

from decoylib.analysis import contrasts, grid_runs, grids
from decoylib.analysis.gathered import labelled, note_fields
from decoylib.analysis.study_pages import Looks, Pages
from decoylib.base import console, tables
from decoylib.base.console import InputError, Options
from decoylib.base.output_files import add_force_option, write_folder
from decoylib.base.records import comma_separated
from decoylib.commands import any_task, options
from decoylib.tasks.registry import RULES


def main(argv: list[str]) -> int:
    parser = console.parser(
        __doc__,
        "outputs/runs --by model,method --over prompt,seed --baseline method=none",
        "--runs predictions/example/runs.csv --by prompt --baseline prompt=default",
    )
    add = Options(parser)
    add.file("paths", "predictions, or a folder of them", nargs="*", metavar="RUN")
    add.file("--runs", "a path column, and one for each factor", metavar="runs.csv")
    add(
        "--by",
        "a row for each (default: model)",
        type=comma_separated,
        default=["model"],
        metavar="A,B",
    )
    add("--over", "factors to average over", type=comma_separated, default=[], metavar="A,B")
    add("--baseline", "a level of --by", type=comma_separated, default=[], metavar="FACTOR=VALUE")
    add.folder("--output-dir", default="outputs/study")
    renames = "show a value, factor or metric so"
    add("--name", renames, action="append", default=[], metavar="OLD=NEW")
    add("--order", "values whose rows come first", type=comma_separated, default=[], metavar="A,B")
    add("--metrics", "the table's columns", type=comma_separated, default=[], metavar="A,B")
    add(
        "--slice",
        "also write the means within each level of a field of the suite",
        type=comma_separated,
        action="extend",
        default=[],
        metavar="KEY",
    )
    options.add_resample(parser)
    options.add_rule(parser, RULES)
    any_task.add_options(parser)
    options.add_bootstrap(parser)
    add_force_option(parser)
    args = parser.parse_args(argv)

    runs = grid_runs.gathered(args.paths, args.runs)
    baseline, names = _pairs(args.baseline, "--baseline"), _pairs(args.name, "--name")
    grid = grids.load(runs, args.by, args.over, baseline, args.scoring, options.choices(args))
    found = contrasts.of_grid(grid, args.draws, args.seed)
    pages = Pages(grid, found, Looks(names, args.order, args.metrics))
    files = pages.files(args.draws, args.seed)
    inputs = [*grid.inputs, *filter(None, [args.runs])]
    drawn = [
        "slices.csv",
        *(p.name for own in ("*.svg", "study_*") for p in args.output_dir.glob(own)),
    ]
    write_folder(args.output_dir, files, inputs, args.force, drawn)
    headline = pages.tables()[0]
    console.show(f"{tables.plain(headline)}\n{textwrap.fill(headline.caption, tables.WIDTH)}\n")
    console.show(labelled("signature", pages.signatures))
    note_fields(*(about.get("fields", {}) for about in grid.about))
    console.warn(*grid.warnings)
    return 0


def _pairs(given: list[str], option: str) -> dict[str, str]:
    if odd := [text for text in given if "=" not in text]:
        raise InputError(f"{option} has {odd[0]!r}. Write it with an equals sign: method=none.")
    return {key: value for key, _, value in (text.partition("=") for text in given)}


if __name__ == "__main__":
    sys.exit(console.run(main))
