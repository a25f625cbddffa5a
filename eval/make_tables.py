"""Write a paper's tables as CSV, Markdown and LaTeX.

For OTC-Bench, these are its four published tables and a headline. For OST-DiagBench, they are
Tables 2, 6, 7 and 8 and Figure 4 of its paper, and every rate with its confidence interval.

Without --predictions, the dataset's cached runs are used. An OTC model is named by its file. Two
runs of one model are told apart by their route and their tags. The folder also gets made_by.json,
from which `replay --claimed` can make it again.
"""

import argparse
import sys
import textwrap

from decoylib.analysis import makers, protocols, runs
from decoylib.analysis.recipes import PROTOCOLS, Listed, Recipe
from decoylib.base import console, tables
from decoylib.base.console import Options
from decoylib.base.output_files import add_force_option
from decoylib.commands import any_task, options
from decoylib.tasks import captions, otc_later
from decoylib.tasks.registry import RULES


def command_line() -> argparse.ArgumentParser:
    parser = console.parser(
        __doc__,
        "--output-dir outputs/tables",
        "--release OTC-Bench --predictions a.jsonl b.jsonl --output-dir outputs/tables",
    )
    add = Options(parser)
    options.add_runs(parser)
    add.folder("--output-dir", "the folder to write into", default="outputs/tables")
    meaning = "the scoring rules; the headline uses the last (default: the published ones)"
    add("--scoring", meaning, nargs="+", action="extend", choices=RULES, default=[])
    meaning = (
        "OTC: write the tables of this release; 0.2.0 has its own default draws and seed, and for "
        "0.3.0, --predictions names folders of runs"
    )
    add("--protocol", meaning, choices=PROTOCOLS, default=PROTOCOLS[0])
    any_task.add_options(parser)
    options.add_bootstrap(parser)
    parser.set_defaults(draws=None, seed=None)  # Their defaults depend on the protocol.
    add_force_option(parser)
    return parser


def main(argv: list[str]) -> int:
    parser = command_line()
    args = parser.parse_args(argv)
    if args.protocol != PROTOCOLS[0]:
        console.warn_unused(parser, args, "scoring conditions", f"under protocol {args.protocol}")
    if args.protocol == "0.2.0":
        args.draws = args.draws or otc_later.PAPER_DRAWS
        args.seed = otc_later.PAPER_SEED if args.seed is None else args.seed
    chosen = options.choices(args)
    listed: list[Listed]
    if args.protocol == "0.3.0":
        listed = list(protocols.runs_in(args.predictions, chosen))
    else:
        listed = [(source, {}) for source in runs.named_or_cached(args.predictions, chosen)]
    recipe = Recipe("tables", chosen, args.scoring, args.protocol)
    made, shown, notes, gathered = makers.of_tables(recipe, listed)
    any_task.save(made, args.output_dir, force=args.force)
    for table in shown:
        console.show("\n".join(filter(None, [table.title, tables.plain(table)])) + "\n")
    if args.protocol == "0.3.0":
        console.show(textwrap.fill(shown[0].caption, tables.WIDTH))
    else:
        headline = (score for scores in gathered.headline.values() for score in scores)
        for score in filter(captions.caution, headline):
            console.show(f"§ {score.model}: {captions.caution(score)}")
    gathered.sign_off(has_shown_cautions=True)
    for text in notes:
        console.note(f"note: {text}")
    return 0


if __name__ == "__main__":
    sys.exit(console.run(main))
