"""What the commands that take runs on any task share: their options, and saving a folder."""

import argparse
from pathlib import Path

from ..analysis.recipes import Made
from ..base import console, releases
from ..base.console import Options
from ..tasks import manifest_keys
from ..tasks.registry import TASKS
from . import options


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that say which dataset the runs answer, and how much of it is scored."""
    add = Options(parser)
    meaning = f"the dataset folder; repeat the option for a second benchmark {releases.DEFAULT}"
    add.folder("--release", meaning, action="append", metavar="DIR")
    add_manifest_options(parser)
    options.add_lexicon(parser)
    add("--cohort", "OTC: score only this cohort of targets, such as new_500")
    add.flag("--final-answer", f"OTC: {options.FINAL_ANSWER}")


def add_manifest_options(parser: argparse.ArgumentParser) -> None:
    """Add those of them that OST's scorers take too."""
    meaning = "OST: score only the cases in this manifest, such as data/mute.jsonl"
    Options(parser).file("--data", meaning)
    manifest_keys.add_option(parser)
    options.add_conditions(parser, "score only these conditions", TASKS.values())
    Options(parser).flag("--allow-partial", "score an unfinished run on the cases that it has")
    options.add_as_is(parser)


def save(made: Made, folder: Path, *, force: bool) -> None:
    """Write a command's files and their record, and say which they are."""
    paths = made.save(folder, force=force)
    console.note(f"wrote {', '.join(path.name for path in paths)} in {folder}")
