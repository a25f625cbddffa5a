"""`decoybench.study`: the command's findings and files, from Python values."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import contrasts
import grids
import library_input
import study_pages
from library_input import Names, Place, as_input_errors, listed, paths
from output_files import write_files
from records import fold_key, scalar
from tasks import Choices


class Study:
    """Many runs, compared. `rows`, `contrasts` and `flows` are the rows of the command's CSVs."""

    def __init__(self, pages: study_pages.Pages, chosen: Choices) -> None:
        self.rows, self.contrasts, self.flows = pages.found
        self.warnings = pages.grid.warnings
        self._files, self._inputs = pages.files(chosen.draws, chosen.seed), pages.grid.inputs
        self.markdown, self.latex = self._files["study.md"], self._files["study.tex"]

    def save(self, folder: Place) -> list[Path]:
        """Write the command's files into a folder, and return them."""
        files = {Path(folder, name): text for name, text in self._files.items()}
        with as_input_errors():
            write_files(files, inputs=self._inputs)
        return list(files)


def study(
    runs: Place | Sequence[Place] | Mapping[Place, Mapping[str, object]],
    *,
    by: Names = "model",
    over: Names = (),
    baseline: Mapping[str, object] | None = None,
    names: Mapping[str, str] | None = None,
    order: Names = (),
    metrics: Names = (),
    release: Place | Sequence[Place] = (),
    scoring: str | None = None,
    allow_partial: bool = False,
    **options: Any,
) -> Study:
    """Return what `benchmark.py study` finds. It also takes the other options of `load`.

    `runs` are predictions files, folders of them or a runs.csv; or a dict from file to factors.

    >>> from library import load
    >>> cached = load("otc").folder / "predictions"
    >>> both = {cached / f"smolvlm-{size}.jsonl": {"size": size} for size in ("256m", "500m")}
    >>> found = study(both, by="size", baseline={"size": "256m"}, draws=200)
    >>> [round(row["difference"]) for row in found.contrasts if row["metric"] == "donor_T"]
    [86]
    """
    chosen = library_input.choices(**options)._replace(
        release=paths(release), allow_partial=allow_partial
    )
    with as_input_errors():
        if isinstance(runs, Mapping):
            given = {Path(run): _factors(own) for run, own in runs.items()}
        else:
            table = next((path for path in paths(runs) if path.suffix.lower() == ".csv"), None)
            given = grids.gathered([path for path in paths(runs) if path != table], table)
        rule = scoring and library_input.rule(scoring)
        grid = grids.load(given, listed(by), listed(over), _factors(baseline or {}), rule, chosen)
    found = contrasts.of_grid(grid, chosen.draws, chosen.seed)
    looks = study_pages.Looks(names or {}, listed(order), listed(metrics))
    return Study(study_pages.Pages(grid, found, looks), chosen)


def _factors(given: Mapping[str, object]) -> dict[str, str]:
    return {fold_key(name): scalar(value) or str(value) for name, value in given.items()}
