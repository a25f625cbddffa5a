"""`decoybench.study`: the command's findings and files, from Python values."""

import os
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from itertools import filterfalse
from pathlib import Path
from typing import Any

from ..analysis import grid_runs, makers, study_tables
from ..analysis.recipes import Listed, Made, Recipe
from ..analysis.study_view import StudyView
from ..base import tables
from ..base.records import fold_key, scalar
from ..scoring.sources import from_file, from_rows
from ..tasks.registry import RULES
from . import arguments
from .arguments import FilePath, Names, listed, paths
from .messages import as_input_errors, with_keywords

_Run = FilePath | Iterable[Mapping[str, Any]]  # A predictions file, or its rows.
_Factors = Mapping[str, object]


class Study:
    """Many runs, compared. `rows`, `contrasts`, `flows` and `slices` are the rows of its CSVs."""

    def __init__(self, made: Made, view: StudyView) -> None:
        self.rows = view.findings.means
        self.contrasts = view.findings.contrasts
        self.flows = view.findings.flows
        self.slices = view.slices
        self.warnings = list(map(with_keywords, view.grid.warnings))
        self.markdown = made.files["study.md"]
        self.latex = made.files["study.tex"]
        self._made = made
        self._headline = study_tables.tables(view)[0]

    def save(self, folder: FilePath, *, force: bool = False) -> list[Path]:
        """Write the command's files into a folder, and return their paths."""
        with as_input_errors():
            return self._made.save(Path(folder), force=force)

    def __repr__(self) -> str:
        caption = textwrap.fill(self._headline.caption, tables.WIDTH)
        return f"{tables.plain(self._headline)}\n{caption}"

    def _repr_html_(self) -> str:
        """Let a notebook show the headline table."""
        return tables.html(self._headline)


def study(
    runs: _Run | Iterable[_Run | tuple[_Run, _Factors]] | Mapping[FilePath, _Factors | _Run],
    *,
    by: Names = "model",
    over: Names = (),
    baseline: Mapping[str, object] | None = None,
    names: Mapping[str, str] | None = None,
    order: Names = (),
    metrics: Names = (),
    release: FilePath | Sequence[FilePath] = (),
    scoring: str | None = None,
    allow_partial: bool = False,
    resample: Names = (),
    slice: Names = (),
    **options: Any,
) -> Study:
    """Return what `benchmark.py study` finds. It also takes the other options of `load`.

    `runs` are predictions files, folders of them or a runs.csv; or a dict from file to factors.
    A run may also be its rows, alone, as (rows, factors), or in a dict under its model's name.

    >>> from .suites import load
    >>> cached = load("otc").folder / "predictions"
    >>> both = {cached / f"smolvlm-{size}.jsonl": {"size": size} for size in ("256m", "500m")}
    >>> sizes = study(both, by="size", baseline={"size": "256m"}, draws=200)
    >>> [round(row["difference"]) for row in sizes.contrasts if row["metric"] == "donor_T"]
    [86]
    """
    with as_input_errors():
        chosen = arguments.choices(resample=resample, **options)
        arguments.check_rule(scoring, RULES)
        recipe = Recipe(
            "study",
            chosen._replace(
                release=paths(release), allow_partial=allow_partial, slice=listed(slice)
            ),
            scoring=[scoring] if scoring else [],
            by=listed(by),
            over=listed(over),
            baseline=list(map("=".join, _factors(baseline or {}).items())),
            name=list(map("=".join, (names or {}).items())),
            order=listed(order),
            metrics=listed(metrics),
        )
        return Study(*makers.of_study(recipe, _sources(runs)))


def _factors(given: Mapping[str, object]) -> dict[str, str]:
    return {fold_key(name): scalar(value) or str(value) for name, value in given.items()}


def _sources(runs: Any) -> list[Listed]:
    """Return each run with the factors that were given for it."""
    given = _as_list(runs)
    files = paths(list(filter(_is_path, given)))
    table = next((path for path in files if path.suffix.lower() == ".csv"), None)
    sources = grid_runs.gathered([path for path in files if path != table], table)
    for number, run in enumerate(filterfalse(_is_path, given), 1):
        has_factors = isinstance(run, tuple) and len(run) == 2 and not isinstance(run[0], Mapping)
        answers, factors = run if has_factors else (run, {})
        if _is_path(answers):
            source = from_file(Path(answers))
        else:
            source = from_rows(answers, f"run {number}")._replace(name=f"<run {number}>")
        sources.append((source, _factors(factors)))
    return sources


def _as_list(runs: Any) -> list[Any]:
    """Return any form of `runs` as a list whose entries are runs, or runs with their factors."""
    if isinstance(runs, Mapping):
        return [
            (key, value) if isinstance(value, Mapping) else (value, {"model": key})
            for key, value in runs.items()
        ]
    if _is_path(runs) or hasattr(runs, "to_dict"):
        return [runs]
    entries = list(runs)
    is_one_run = entries and isinstance(entries[0], Mapping)
    return [entries] if is_one_run else entries


def _is_path(run: object) -> bool:
    return isinstance(run, str | os.PathLike)
