"""The options that many commands share, and that need no list of the tasks."""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..base.console import Options
from ..base.records import comma_separated
from ..scoring.bootstrap import DRAWS, SEED
from ..scoring.choices import Choices
from ..scoring.task import Task

FINAL_ANSWER = (
    "remove reasoning, special tokens and an echoed prompt from each answer before a published "
    "rule reads it"
)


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
    meaning = (
        "the rule that turns an answer into a label. semantic reads whole sentences by their "
        "meaning. The others are the benchmarks' own, and expect short answers. The default is "
        "format_tolerant for OTC, occurs for CLASH, and semantic for an OTC suite with new "
        "categories. If the default and semantic give very different rates, the command stops "
        "until you name one"
    )
    Options(parser)("--scoring", meaning, choices=rules)


def add_resample(parser: argparse.ArgumentParser) -> None:
    meaning = (
        "what the bootstrap resamples: targets or targets,donors on OTC, and groups or "
        "groups,donors on OST (default: donors are held fixed, except in the interval of a MIX "
        "rate)"
    )
    Options(parser)("--resample", meaning, type=comma_separated, metavar="A,B")


def add_bootstrap(parser: argparse.ArgumentParser) -> None:
    # The help states the defaults itself, since `tables` replaces them under one protocol.
    meaning = f"how many resamples the bootstrap draws (default: {DRAWS})"
    Options(parser).count("--draws", 2, meaning, default=DRAWS)
    Options(parser).count("--seed", 0, f"the seed of the bootstrap (default: {SEED})", default=SEED)


def add_conditions(parser: argparse.ArgumentParser, purpose: str, tasks: Iterable[Task]) -> None:
    known = dict.fromkeys(", ".join(task.conditions) for task in tasks)
    meaning = f"{purpose}, separated by commas; choose from {'; or from '.join(known)}"
    Options(parser)("--conditions", meaning, type=comma_separated, default=(), metavar="A,B")


def add_lexicon(parser: argparse.ArgumentParser) -> None:
    meaning = "add the sounds and synonyms in this file to the lexicon (see data/SCHEMA.md)"
    Options(parser).file("--lexicon", meaning, action="append", default=[], metavar="FILE")


def add_as_is(parser: argparse.ArgumentParser) -> None:
    meaning = (
        "score a run even if many answers are cut off, are refusals, are not in English, or came "
        "from another model; the results are marked"
    )
    Options(parser).flag("--as-is", meaning)
