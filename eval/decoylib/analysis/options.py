"""The options that the commands on runs share. `Choices.of` collects them."""

import argparse

from ..base import releases
from ..base.console import Options
from ..tasks import manifest_keys
from ..tasks.registry import TASKS

RULES = tuple(dict.fromkeys(rule for task in TASKS.values() for rule in task.rules if rule))
FINAL_ANSWER = "give a published rule the answer without echo, reasoning or tokens"
USUAL_RULE = "the rule (default: the published one, where it reads the answers rightly)"


def listed(text: str) -> list[str]:
    return [word.strip() for word in text.split(",") if word.strip()]


def add_runs_option(parser: argparse.ArgumentParser) -> None:
    meaning = "runs on either benchmark (default: the cached ones)"
    Options(parser).file("--predictions", meaning, nargs="+", default=[])


def add_rule_option(parser: argparse.ArgumentParser) -> None:
    Options(parser)("--scoring", USUAL_RULE, choices=RULES)


def add_resample_option(parser: argparse.ArgumentParser) -> None:
    meaning = "targets or groups, alone or with donors (default: alone, but with donors for MIX)"
    Options(parser)("--resample", meaning, type=listed, metavar="A,B")


def add_conditions_option(parser: argparse.ArgumentParser, purpose: str) -> None:
    known = dict.fromkeys(", ".join(task.conditions) for task in TASKS.values())
    meaning = f"{purpose}: of {', or of '.join(known)}"
    Options(parser)("--conditions", meaning, type=listed, default=(), metavar="A,B")


def add_lexicon_option(parser: argparse.ArgumentParser) -> None:
    add = Options(parser)
    add.file("--lexicon", "more sounds and synonyms", action="append", default=[], metavar="FILE")


def add_options(parser: argparse.ArgumentParser) -> None:
    add = Options(parser)
    found = f"dataset folder; give two for both benchmarks {releases.DEFAULT}"
    add.folder("--release", found, action="append", metavar="DIR")
    add_manifest_options(parser)
    add_lexicon_option(parser)
    add("--cohort", "OTC: this cohort alone")
    add.flag("--final-answer", f"OTC: {FINAL_ANSWER}")


def add_manifest_options(parser: argparse.ArgumentParser) -> None:
    Options(parser).file("--data", "OST: another manifest than the dataset's whole one")
    manifest_keys.add_option(parser)
    add_conditions_option(parser, "score only these conditions")
    Options(parser).flag("--allow-partial", "score the usable part of unfinished runs")
    add_as_is_option(parser)


def add_as_is_option(parser: argparse.ArgumentParser) -> None:
    Options(parser).flag(
        "--as-is", "score answers that are cut off, not in English, or another model's"
    )
