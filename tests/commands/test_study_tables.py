"""The marks of a study's table."""

from pathlib import Path

import pytest

from decoylib.analysis import contrasts, grids, study_tables
from decoylib.analysis.study_view import Looks, StudyView
from decoylib.scoring.choices import Choices
from decoylib.scoring.sources import from_file
from planted import otc_run


def method_row(change=None, flows=None):
    """Return the method's row of a real study's table, with some of its findings replaced."""
    runs = {Path(f"{name}.jsonl"): {} for name in "ab"}
    for seed, run in enumerate(runs):
        otc_run(run, seed)
    grid = grids.load(
        [(from_file(path), own) for path, own in runs.items()],
        ["model"],
        [],
        {"model": "a"},
        None,
        Choices(draws=20, seed=0),
    )
    found = contrasts.of_grid(grid)
    for row in found.contrasts:
        row |= change or {}
    for row in found.flows:
        row["count"] = (flows or {}).get(row["to"], 0)
    return "".join(study_tables.tables(StudyView(grid, found, Looks({})))[0].rows[1])


@pytest.mark.parametrize(
    ("p", "p_holm", "starred"), [(0.01, 0.049, True), (0.01, 0.05, False), (0.01, 0.2, False)]
)
def test_a_star_needs_holms_p_under_the_level(p, p_holm, starred):
    assert ("*" in method_row({"p": p, "p_holm": p_holm})) == starred


@pytest.mark.parametrize(
    ("right", "unknown", "marked"), [(2, 3, True), (3, 3, False), (3, 2, False)]
)
def test_a_dagger_needs_more_unknown_than_right(right, unknown, marked):
    assert ("†" in method_row(flows={"right": right, "unknown": unknown, "other": 9})) == marked
