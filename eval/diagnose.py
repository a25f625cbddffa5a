"""Say why a model fails, where, and what to try next. It takes a run on any task.

  causes.csv         why cases fail, told from the answers to each case under all conditions
  factors.csv        each headline rate by each field of the suite, with a permutation test
  wrong_answers.csv  what the model said instead of the right answer
  moves.csv          with --baseline: what became of the cases that had each cause in that run

A task's causes are a table in decoylib/tasks/. They describe a run, and do not prove what happens
inside the model.
"""

import argparse
import sys

from decoylib.analysis import makers
from decoylib.analysis.recipes import Listed, Recipe
from decoylib.base import console
from decoylib.base.console import Options
from decoylib.base.output_files import add_force_option
from decoylib.commands import any_task, options
from decoylib.scoring.sources import from_file
from decoylib.tasks.registry import RULES


def command_line() -> argparse.ArgumentParser:
    parser = console.parser(
        __doc__, "predictions/smolvlm-500m.jsonl --baseline predictions/smolvlm-256m.jsonl"
    )
    add = Options(parser)
    add.file("run", "the predictions file to diagnose", metavar="RUN")
    add.file("--baseline", "an earlier run on the same cases, to see what changed", metavar="RUN")
    add("--model", "the model to diagnose, if the file holds several", default="", metavar="NAME")
    add("--baseline-model", "the same for the file of --baseline", default="", metavar="NAME")
    add.folder("--output-dir", "the folder to write into", default="outputs/diagnosis")
    options.add_rule(parser, RULES)
    options.add_resample(parser)
    any_task.add_options(parser)
    options.add_bootstrap(parser)
    add_force_option(parser)
    return parser


def main(argv: list[str]) -> int:
    args = command_line().parse_args(argv)
    rules = [args.scoring] if args.scoring else []
    models = {"model": args.model, "baseline_model": args.baseline_model}
    recipe = Recipe("diagnose", options.choices(args), rules, **models)
    listed: list[Listed] = [(from_file(path), {}) for path in (args.run, args.baseline) if path]
    made, diagnosis, gathered = makers.of_diagnose(recipe, listed)
    any_task.save(made, args.output_dir, force=args.force)
    console.show(str(diagnosis))
    gathered.sign_off(console.note)
    return 0


if __name__ == "__main__":
    sys.exit(console.run(main))
