"""The library's arguments: Python values, checked and put into the forms that commands use."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..base.console import InputError
from ..base.records import comma_separated
from ..scoring.bootstrap import DRAWS, SEED
from ..scoring.choices import Choices

FilePath = str | os.PathLike[str]
Names = str | Sequence[str]


def choices(
    *,
    cohort: str | None = None,
    conditions: Names = (),
    final_answer: bool = False,
    data: FilePath | None = None,
    fields: Mapping[str, str] | None = None,
    lexicon: FilePath | Sequence[FilePath] = (),
    draws: int = DRAWS,
    seed: int = SEED,
    resample: Names = (),
    as_is: bool = False,
) -> Choices:
    """Return the options of `load` or `study` as the choices that the scorers take."""
    if draws < 2 or seed < 0:
        raise InputError("draws must be at least 2, and seed at least 0.")
    return Choices(
        data=None if data is None else Path(data).absolute(),
        field=[f"{role}={key}" for role, key in (fields or {}).items()],
        lexicon=paths(lexicon),
        cohort=cohort,
        draws=draws,
        seed=seed,
        final_answer=final_answer,
        conditions=listed(conditions),
        resample=listed(resample),
        as_is=as_is,
    ).checked()


def as_json(release: Path, scoring: str | None, chosen: Choices) -> str:
    """Return, as JSON, the keywords with which `load` gives a suite that rewards as this one."""
    options = {
        "release": release,
        "scoring": scoring,
        "cohort": chosen.cohort,
        "final_answer": chosen.final_answer,
        "data": chosen.data,
        "fields": dict(field.split("=", 1) for field in chosen.field),
        "lexicon": chosen.lexicon,
    }
    return json.dumps(options, default=os.fspath)


def check_rule(scoring: str | None, rules: Sequence[str]) -> None:
    """Refuse a rule's name that is not among a task's rules. None asks for the usual rule."""
    if scoring not in (None, *rules):
        raise InputError(f"there is no rule {scoring!r}. Choose from {', '.join(rules)}.")


def listed(given: Names) -> list[str]:
    """Return a list of names, which may be given as on a command line: "T,N-near"."""
    return comma_separated(given) if isinstance(given, str) else list(given)


def paths(given: FilePath | Sequence[FilePath]) -> list[Path]:
    """Return one path, or several, as a list of absolute paths."""
    places = [given] if isinstance(given, str | os.PathLike) else given
    return [Path(path).absolute() for path in places]
