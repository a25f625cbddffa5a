"""What to score runs on, and how: the options of a command, or of `decoybench.load`."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..base.console import InputError
from .bootstrap import DRAWS, SEED


class Choices(NamedTuple):
    release: Sequence[Path] = ()
    data: Path | None = None
    field: Sequence[str] = ()
    lexicon: Sequence[Path] = ()
    cohort: str | None = None
    conditions: Sequence[str] = ()
    allow_partial: bool = False
    as_is: bool = False  # score answers that cannot be read, however many
    final_answer: bool = False
    draws: int = DRAWS
    seed: int = SEED
    resample: Sequence[str] = ()  # with "donors" if those are drawn too; none for the usual
    slice: Sequence[str] = ()  # fields of the suite's rows
    protocol: str = ""  # a later release's, whose tables are being made
    categories: Sequence[str] = ()  # beside the suite's own, for an answer that stands alone

    @classmethod
    def of(cls, args: argparse.Namespace, **more: Any) -> "Choices":
        given = {name: value for name, value in (vars(args) | more).items() if value is not None}
        given.pop("protocol", None)  # only the making of its tables sets it
        if isinstance(given.get("release"), Path):
            given["release"] = [given["release"]]
        return cls(**{name: given[name] for name in cls._fields if name in given}).checked()

    def checked(self) -> "Choices":
        if self.resample and set(self.resample) - {"donors"} not in ({"targets"}, {"groups"}):
            raise InputError(
                "--resample takes targets or groups, alone or with donors after a comma."
            )
        return self
