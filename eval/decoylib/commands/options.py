"""The options that many commands share, and that need no list of the tasks."""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..base.console import Options
from ..base.records import comma_separated
from ..scoring.bootstrap import DRAWS, SEED
from ..scoring.choices import Choices
from ..scoring.task import Task

FINAL_ANSWER = "give a published rule the answer without echo, reasoning or tokens"


def choices(args: argparse.Namespace) -> Choices:
    """Return the choices that a command line makes. An option that it lacks keeps its default."""
    given = {name: value for name, value in vars(args).items() if value is not None}
    given.pop("protocol", None)  # This is set only while a protocol's own tables are made.
    if isinstance(given.get("release"), Path):
        given["release"] = [given["release"]]
    return Choices(**{name: given[name] for name in Choices._fields if name in given}).checked()


def add_runs(parser: argparse.ArgumentParser) -> None:
    meaning = "runs on either benchmark, or folders of them (default: the cached runs)"
    Options(parser).file("--predictions", meaning, nargs="+", default=[])


def add_rule(parser: argparse.ArgumentParser, rules: Sequence[str]) -> None:
    meaning = "the rule (default: the published one, where it reads the answers rightly)"
    Options(parser)("--scoring", meaning, choices=rules)


def add_resample(parser: argparse.ArgumentParser) -> None:
    meaning = "targets or groups, alone or with donors (default: alone, but with donors for MIX)"
    Options(parser)("--resample", meaning, type=comma_separated, metavar="A,B")


def add_bootstrap(parser: argparse.ArgumentParser) -> None:
    Options(parser).count("--draws", 2, f"bootstrap replicates (default: {DRAWS})", default=DRAWS)
    Options(parser).count("--seed", 0, f"default: {SEED}", default=SEED)


def add_conditions(parser: argparse.ArgumentParser, purpose: str, tasks: Iterable[Task]) -> None:
    known = dict.fromkeys(", ".join(task.conditions) for task in tasks)
    meaning = f"{purpose}: of {', or of '.join(known)}"
    Options(parser)("--conditions", meaning, type=comma_separated, default=(), metavar="A,B")


def add_lexicon(parser: argparse.ArgumentParser) -> None:
    add = Options(parser)
    add.file("--lexicon", "more sounds and synonyms", action="append", default=[], metavar="FILE")


def add_as_is(parser: argparse.ArgumentParser) -> None:
    meaning = "also score answers that are cut off, refusals, not in English, or another model's"
    Options(parser).flag("--as-is", meaning)
