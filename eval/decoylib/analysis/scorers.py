"""The command line of a scorer that writes a task's files, as OST-DiagBench's do."""

import argparse
import json
from pathlib import Path

from ..base import console, releases
from ..base.console import InputError, Options
from ..base.output_files import add_force_option, write_files
from ..scoring import bootstrap, judging
from ..scoring.choices import Choices
from ..scoring.sources import from_file
from ..scoring.task import Task, rates_of
from ..tasks import manifest_keys, registry
from . import options
from .runs import Gathered


def add_options(parser: argparse.ArgumentParser) -> None:
    add = Options(parser)
    add.file("--data", "the manifest (default: the dataset's own)")
    add.file("--predictions", "JSON Lines (default: the dataset's own)")
    releases.add_option(parser)
    manifest_keys.add_option(parser)
    add.flag("--allow-partial", "score the cases that have usable answers")
    options.add_conditions_option(parser, "score only these conditions")
    add.flag("--json", "print the summary's JSON in place of the table")
    add_force_option(parser)
    bootstrap.add_options(parser)


def run(task: Task, args: argparse.Namespace, output: Path) -> int:
    """Score the predictions that a command line means, write the files, and print the rates."""
    if args.data:
        release = args.release or args.data.absolute().parent.parent
    else:
        release = registry.find(args.release, task)
    own = Path(f"predictions_{task.run_folder}.jsonl")
    given = args.predictions or (own if own.exists() and not args.release else None)
    if not (paths := [given] if given else registry.cached_runs(release, task)):
        raise InputError(
            f"{release / own} does not exist. Name the model's answers with --predictions."
        )
    chosen = Choices.of(args)
    suite = task.load(release, chosen)
    sources = [registry.check_scorer(task, from_file(path)) for path in paths]
    found = Gathered(judging.score(task, suite, sources, task.default_rule, chosen))
    write_files(files := task.files(found.scores, output), inputs=found.inputs, force=args.force)
    if args.json:
        print(json.dumps(task.summary_json(found.scores), indent=2))  # in ASCII, for any console
    for score in () if args.json else found.scores:
        rates = [rate for rate in rates_of(*found.scores) if rate.model == score.model]
        console.show(f"{task.plain(score, rates)}\n")
    found.sign_off(console.note if args.json else console.show)
    console.note(f"wrote {', '.join(path.name for path in files)} in {next(iter(files)).parent}")
    return 0
