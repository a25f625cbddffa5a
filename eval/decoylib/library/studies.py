"""`decoybench.study`: the command's findings and files, from Python values."""

import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import filterfalse
from pathlib import Path
from typing import Any

from ..analysis import contrasts, grid_runs, grids, study_pages
from ..base.output_files import write_files
from ..base.records import fold_key, scalar
from ..scoring.choices import Choices
from ..scoring.sources import from_file, from_rows
from ..tasks.registry import RULES
from . import arguments
from .arguments import FilePath, Names, as_input_errors, listed, paths


class Study:
    """Many runs, compared. `rows`, `contrasts`, `flows` and `slices` are its CSVs' rows."""

    def __init__(self, pages: study_pages.Pages, chosen: Choices) -> None:
        self.rows, self.contrasts, self.flows = pages.found
        self.slices = pages.slices(chosen.draws, chosen.seed)
        self.warnings = pages.grid.warnings
        self._files, self._inputs = pages.files(chosen.draws, chosen.seed), pages.grid.inputs
        self.markdown, self.latex = self._files["study.md"], self._files["study.tex"]

    def save(self, folder: FilePath) -> list[Path]:
        """Write the command's files into a folder, and return them."""
        files = {Path(folder, name): text for name, text in self._files.items()}
        with as_input_errors():
            write_files(files, inputs=self._inputs)
        return list(files)


_Run = FilePath | Iterable[Mapping[str, Any]]  # a file, or its rows
_Factors = Mapping[str, object]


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
    >>> found = study(both, by="size", baseline={"size": "256m"}, draws=200)
    >>> [round(row["difference"]) for row in found.contrasts if row["metric"] == "donor_T"]
    [86]
    """
    chosen = arguments.choices(resample=resample, **options)._replace(
        release=paths(release), allow_partial=allow_partial, slice=listed(slice)
    )
    with as_input_errors():
        arguments.check_rule(scoring, RULES)
        grid = grids.load(
            _sources(runs), listed(by), listed(over), _factors(baseline or {}), scoring, chosen
        )
    found = contrasts.of_grid(grid, chosen.draws, chosen.seed)
    looks = study_pages.Looks(names or {}, listed(order), listed(metrics))
    return Study(study_pages.Pages(grid, found, looks), chosen)


def _factors(given: Mapping[str, object]) -> dict[str, str]:
    return {fold_key(name): scalar(value) or str(value) for name, value in given.items()}


def _sources(runs: Any) -> list[grid_runs.Listed]:
    """Return each run with the factors that were given for it."""
    if isinstance(runs, Mapping):
        named = runs.items()
        runs = [(k, v) if isinstance(v, Mapping) else (v, {"model": k}) for k, v in named]
    given = [runs] if _is_place(runs) or hasattr(runs, "to_dict") else list(runs)
    if given and isinstance(given[0], Mapping):  # the rows of one run
        given = [given]
    places = paths(list(filter(_is_place, given)))
    table = next((path for path in places if path.suffix.lower() == ".csv"), None)
    found = grid_runs.gathered([path for path in places if path != table], table)
    for number, run in enumerate(filterfalse(_is_place, given), 1):
        has_factors = isinstance(run, tuple) and len(run) == 2 and not isinstance(run[0], Mapping)
        run, factors = run if has_factors else (run, {})
        if _is_place(run):
            source = from_file(Path(run))
        else:
            source = from_rows(run, f"run {number}")._replace(name=f"<run {number}>")
        found.append((source, _factors(factors)))
    return found


def _is_place(run: object) -> bool:
    return isinstance(run, str | os.PathLike)
