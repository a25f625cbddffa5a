"""Turn many runs into a paper's table: means over prompts or seeds, and changes from a baseline.

Runs are grouped --by some factors, and averaged --over others. A run's factors are its --tag values
and its recorded settings (model, prompt, system, seed, temperature), or the columns of --runs.

  study.csv      each group's mean, its deviation over runs, and a 95% interval, in percent
  contrasts.csv  each group minus its baseline, with a paired interval, p, and Holm's p
  flows.csv      where the baseline's answers went: to the right one, to UNKNOWN or elsewhere

It also writes the table as study.md and study.tex, and figures as SVG. See docs/studies.md.
"""

import sys
from pathlib import Path

import bootstrap
import console
import contrasts
import grids
import studies
from console import InputError
from output_files import add_force_option, write_files
from study_pages import Looks, Pages


def main(argv: list[str]) -> int:
    parser = console.parser(
        __doc__,
        "outputs/runs --by model,method --over prompt,seed --baseline method=none",
        "--runs predictions/example/runs.csv --by prompt --baseline prompt=default",
    )
    add = parser.add_argument
    add("paths", type=Path, nargs="*", metavar="RUN", help="predictions, or a folder of them")
    add("--runs", type=Path, metavar="runs.csv", help="a path column, and one for each factor")
    add(
        "--by",
        type=_listed,
        default=["model"],
        metavar="A,B",
        help="a row for each (default: model)",
    )
    add("--over", type=_listed, default=[], metavar="A,B", help="factors to average over")
    add("--baseline", type=_listed, default=[], metavar="FACTOR=VALUE", help="a level of --by")
    add(
        "--output-dir",
        type=Path,
        default=Path("outputs/study"),
        metavar="D",
        help="default: %(default)s",
    )
    add(
        "--name",
        action="append",
        default=[],
        metavar="OLD=NEW",
        help="show a value, factor or metric so",
    )
    add("--order", type=_listed, default=[], metavar="A,B", help="values whose rows come first")
    add("--metrics", type=_listed, default=[], metavar="A,B", help="the table's columns")
    studies.add_rule_option(parser)
    studies.add_options(parser)
    bootstrap.add_options(parser)
    add_force_option(parser)
    args = parser.parse_args(argv)

    runs = grids.gathered(args.paths, args.runs)
    baseline, names = _pairs(args.baseline, "--baseline"), _pairs(args.name, "--name")
    grid = grids.load(runs, args.by, args.over, baseline, args.scoring, studies.choices(args))
    found = contrasts.of_grid(grid, args.draws, args.seed)
    pages = Pages(grid, found, Looks(names, args.order, args.metrics))
    files = pages.files(args.draws, args.seed)
    write_files(
        {args.output_dir / name: text for name, text in files.items()},
        inputs=[*grid.inputs, *args.lexicon, *filter(None, [args.runs])],
        force=args.force,
    )
    for table in map(pages.table, pages.parts):
        console.show(
            f"{console.table([table.header, *table.rows], left=table.left)}\n{table.caption}\n"
        )
    for about in grid.about:
        console.show(f"signature: {about['signature']}")
    for fields in {
        str(about["fields"]): about["fields"] for about in grid.about if "fields" in about
    }.values():
        console.note("fields:    " + ", ".join(f"{role}={key}" for role, key in fields.items()))
    console.note(f"wrote {', '.join(files)} in {args.output_dir}")
    if stale := [path.name for path in args.output_dir.glob("*.svg") if path.name not in files]:
        console.warn(f"left from an earlier command, and not of these runs: {', '.join(stale)}.")
    console.warn(*grid.warnings)
    return 0


def _listed(text: str) -> list[str]:
    return [word.strip() for word in text.split(",") if word.strip()]


def _pairs(given: list[str], option: str) -> dict[str, str]:
    if odd := [text for text in given if "=" not in text]:
        raise InputError(f"{option} has {odd[0]!r}. Write it with an equals sign: method=none.")
    return {key: value for key, _, value in (text.partition("=") for text in given)}


if __name__ == "__main__":
    sys.exit(console.run(main))
