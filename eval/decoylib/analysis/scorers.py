"""What the scorers' command lines share."""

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
from ..tasks import registry
from . import options
from .runs import Gathered


def add_options(parser: argparse.ArgumentParser) -> None:
    Options(parser).file("--predictions", "JSON Lines (default: the dataset's own)")
    releases.add_option(parser)
    options.add_manifest_options(parser)
    Options(parser).flag("--json", "print the summary's JSON in place of the table")
    add_force_option(parser)
    options.add_resample_option(parser)
    bootstrap.add_options(parser)


def scored(task: Task, args: argparse.Namespace) -> Gathered:
    """Return the scores of the predictions that a scorer's command line means."""
    chosen, own = Choices.of(args), Path(f"predictions_{task.run_folder}.jsonl")
    if chosen.data:
        release = args.release or chosen.data.absolute().parent.parent
    else:
        release = registry.find(args.release, task)
    given = args.predictions or (own if own.exists() and not args.release else None)
    if not (paths := [given] if given else registry.cached_runs(release, task)):
        raise InputError(f"{release} has no cached runs. Name the answers with --predictions.")
    suite = task.load(release, chosen)
    sources = [registry.check_scorer(task, from_file(path)) for path in paths]
    return Gathered(judging.score(task, suite, sources, vars(args).get("scoring"), chosen))


def run(task: Task, args: argparse.Namespace, output: Path) -> int:
    """Score, write the task's files, and print the rates."""
    found = scored(task, args)
    write_files(files := task.files(found.scores, output), inputs=found.inputs, force=args.force)
    if args.json:
        print(json.dumps(task.summary_json(found.scores), indent=2))  # in ASCII, for any console
    for score in () if args.json else found.scores:
        rates = [rate for rate in rates_of(*found.scores) if rate.model == score.model]
        console.show(f"{task.plain(score, rates)}\n  intervals over {score.resampled}\n")
    found.sign_off(console.note if args.json else console.show)
    console.note(f"wrote {', '.join(path.name for path in files)} in {next(iter(files)).parent}")
    return 0
