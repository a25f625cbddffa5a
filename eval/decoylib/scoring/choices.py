"""What to score runs on, and how: the options of a command, or of `decoybench.load`."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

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
    as_is: bool = False  # Answers that cannot be read are scored, however many there are.
    final_answer: bool = False
    draws: int = DRAWS
    seed: int = SEED
    resample: Sequence[str] = ()  # This holds "donors" if those are drawn too.
    slice: Sequence[str] = ()  # These are fields of the suite's rows.
    protocol: str = ""  # This is a later release of OTC-Bench, whose tables are being made.
    categories: Sequence[str] = ()  # These stand in for a suite's, for an answer that has no suite.

    @property
    def draws_donors(self) -> bool:
        """Whether the user has the donors resampled. Only then does a difference draw them."""
        return "donors" in self.resample

    def checked(self) -> "Choices":
        """Return the choices, refusing a `resample` that names nothing that can be drawn."""
        if self.resample and set(self.resample) - {"donors"} not in ({"targets"}, {"groups"}):
            raise InputError(
                "--resample takes targets or groups, alone or with donors after a comma."
            )
        return self
