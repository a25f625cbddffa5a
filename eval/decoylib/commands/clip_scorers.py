"""What the command lines of OST's three scorers share."""

import argparse
import json
from pathlib import Path

from ..base import console, releases
from ..base.console import Options
from ..base.output_files import add_force_option, write_files
from ..scoring.task import Task
from ..tasks import captions
from ..tasks.registry import PRESENTATIONS, TASKS
from . import any_task, options, scorers


def add_options(parser: argparse.ArgumentParser) -> None:
    meaning = "the model's answers, as JSON Lines (default: the dataset's cached runs)"
    Options(parser).file("--predictions", meaning)
    releases.add_option(parser)
    any_task.add_manifest_options(parser)
    Options(parser).flag("--json", "print the summary's JSON in place of the table")
    add_force_option(parser)
    options.add_resample(parser)
    options.add_bootstrap(parser)


def run(task: Task, args: argparse.Namespace, output: Path) -> int:
    """Score the runs, write the task's files, and print the rates."""
    gathered = scorers.scored(task, args, TASKS.values())
    shown = PRESENTATIONS[task]
    files = shown.files(gathered.scores, output)
    write_files(files, inputs=gathered.inputs, force=args.force)
    if args.json:
        print(json.dumps(shown.summary_json(gathered.scores), indent=2))  # Any console takes ASCII.
    else:
        for score in gathered.scores:
            rates = [rate for rate in shown.rates(gathered.scores) if rate.model == score.model]
            listing = shown.plain(score, rates)
            console.show(f"{listing}\n  intervals over {captions.resampled(score)}\n")
    gathered.sign_off(console.note if args.json else console.show)
    console.note(f"wrote {', '.join(path.name for path in files)} in {next(iter(files)).parent}")
    return 0
