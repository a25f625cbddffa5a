"""A study as a paper's tables: a headline, and a table for each other part."""

from collections.abc import Iterator, Mapping, Sequence

from ..base.console import some
from ..base.records import Row
from ..base.tables import ARROWS, Table
from ..scoring import claims
from ..scoring.metrics import Metric
from ..tasks import captions
from ..tasks.registry import PRESENTATIONS
from . import grid_runs
from .grid_checks import Levels
from .grid_runs import MetricKey
from .study_view import StudyView

_Headings = Mapping[MetricKey, str]  # A table's metrics, in order, each with its heading.
_FLOWS = ("right", "unknown", "other")


def tables(view: StudyView) -> list[Table]:
    """Return the headline table, and then one for each other part.

    The headline runs across the parts if their metrics differ, and is else the largest part's.
    """
    sizes = {
        part: len(cases)
        for runs in view.grid.groups.values()
        for part, cases in runs[0].outcomes.items()
    }
    parts = sorted(view.parts, key=lambda part: -sizes.get(part, 0))
    of_parts = [_table(view, part, _headings(view, part), flows_of=part) for part in parts]
    across = _headings_across(view)
    has_one_kind = {name for _, name in across} <= {name for _, name in _headings(view, parts[0])}
    names_parts = any("/" in name for name in view.looks.metrics) and len(parts) > 1
    if has_one_kind and not names_parts:
        return of_parts
    return [_table(view, "the main rates", across, flows_of=""), *of_parts]


def _heading(view: StudyView, key: MetricKey) -> str:
    return view.name(key[1]) + ARROWS[view.metrics[key].better]


def _headings(view: StudyView, part: str) -> _Headings:
    return {key: _heading(view, key) for key in view.columns if key[0] == part}


def _headings_across(view: StudyView) -> _Headings:
    """Return the columns of a table of all parts: the named metrics, or else the tasks' own."""
    usual: dict[MetricKey, str] = {}
    for task in view.grid.tasks:
        usual |= PRESENTATIONS[task].across
    if not view.looks.metrics:
        return {key: heading for key, heading in usual.items() if view.is_worth_showing(key)}
    kept = {key: heading for key, heading in usual.items() if key[1] not in view.looks.names}
    return {key: kept.get(key, f"{key[0]} {_heading(view, key)}") for key in view.columns}


def _table(view: StudyView, title: str, headings: _Headings, flows_of: str) -> Table:
    """Return a table of some metrics. It ends with the flows of the part `flows_of`, if any."""
    left = len(view.grid.by)
    header = list(map(view.name, view.grid.by))
    rows = {group: list(map(view.name, group)) for group in view.groups}
    bold = set()
    for key, heading in headings.items():
        bold |= {(row, len(header)) for row in _best_rows(view, key)}
        header += [heading, "Δ"] if view.changes else [heading]
        for group, row in rows.items():
            row += _cells(view, group, key)
    has_flows = any(part == flows_of for _, (part, _) in view.flows)
    outcomes = view.outcomes(flows_of) if has_flows else {}
    if outcomes:
        header += ["→ right", f"→ {outcomes['unknown'].called}", "→ other"]
        for group, row in rows.items():
            row += _flow_cells(view, group, flows_of)
    marks = "".join(cell for row in rows.values() for cell in row[left:])
    sentences = [f"§ {view.label(group)}: {caution}" for group, caution in view.cautions.items()]
    sentences += _caption(view, title, headings, outcomes, marks)
    for group in view.cautions:
        rows[group][left - 1] += " §"
    return Table(" ".join(sentences), header, list(rows.values()), left, title, frozenset(bold))


def _cells(view: StudyView, group: Levels, key: MetricKey) -> list[str]:
    """Return a group's mean of a metric, and if the study has baselines, its change."""
    mean = view.means.get((group, key))
    value = view.rounded(mean["mean"], key) if mean else "–"
    if mean and mean["sample_sd"] is not None:
        value += f" ± {view.rounded(mean['sample_sd'], key)}"
    if not view.changes:
        return [value]
    change = view.changes.get((group, key))
    return [value, view.rounded(change["difference"], key, "+") + _marks(change) if change else ""]


def _marks(change: Row) -> str:
    """Return a star for a significant change, and ‡ too if that rests on the rule."""
    if not claims.is_significant(change["p_holm"]):
        return ""
    extremes = change["rules_low"], change["rules_high"]
    return "*‡" if claims.rests_on_rule(change["difference"], *extremes) else "*"


def _flow_cells(view: StudyView, group: Levels, part: str) -> list[str]:
    """Return where the baseline's decoy answers went, with † if mostly to an abstention."""
    flows = [view.flows.get((group, (part, outcome)), {}) for outcome in _FLOWS]
    to_right, to_unknown, _ = flows
    if not to_right.get("n"):
        return ["", "", ""]
    cells = [f"{flow['percent']:.1f}" for flow in flows]
    if to_unknown["count"] > to_right["count"]:
        cells[1] += "†"
    return cells


def _best_rows(view: StudyView, key: MetricKey) -> list[int]:
    """Return the rows that print as the best value does, unless all do or a value is in doubt."""
    better = view.metrics[key].better
    printed = {
        row: float(view.rounded(view.means[group, key]["mean"], key).replace("−", "-"))
        for row, group in enumerate(view.groups)
        if (group, key) in view.means
    }
    if not better or len(set(printed.values())) < 2 or view.cautions:
        return []
    best = (max if better == "higher" else min)(printed.values())
    return [row for row, value in printed.items() if value == best]


def _caption(
    view: StudyView, title: str, headings: _Headings, outcomes: Mapping[str, Metric], marks: str
) -> Iterator[str]:
    grid = view.grid
    shown = [view.metrics[key] for key in headings]
    tasks = [task.title for task in grid.tasks if any(metric in task.metrics for metric in shown)]
    yield f"{'; '.join(tasks)}: {title}, in %."
    runs = len(next(iter(grid.groups.values())))
    if runs > 1:
        yield f"A cell is the mean ± SD over {runs} runs ({', '.join(grid.over)})."
    if not view.cautions and len(view.groups) > 1:
        yield "The best value is bold."
    if changes := [row for (_, key), row in view.changes.items() if key in headings]:
        yield from _on_changes(view, headings, changes, marks)
    if outcomes:
        yield f"→ shows where the baseline's {outcomes['decoy'].called} answers went, in %."
    if outcomes and "†" in marks:
        unknown = outcomes["unknown"].called
        yield f"†: more of them became {unknown} than right, which is no correction."
    if unchecked := captions.unproven(
        run.unproven for runs in grid.groups.values() for run in runs
    ):
        yield unchecked
    yield f"On {view.origin}."


def _on_changes(
    view: StudyView, headings: _Headings, changes: Sequence[Row], marks: str
) -> Iterator[str]:
    """Yield the sentences that explain a table's columns of changes."""
    yield (
        f"Δ is the row minus its baseline. A star means p < {claims.LEVEL} in a paired test over "
        f"{view.grid.tested_over}, with Holm's correction within each column; the runs themselves "
        "are held fixed."
    )
    if "‡" in marks:
        yield "‡: another scoring rule gives the opposite sign, or less than half the size."
    if not any(claims.is_significant(row["p_holm"]) for row in changes):
        shares = (row for row in changes if view.metrics[row["cohort"], row["metric"]].scale == 100)
        yield claims.nothing_significant(row["detectable"] for row in shares)
    if hopeless := [grid_runs.path_of(key) for key in headings if key in view.findings.untestable]:
        yield f"There are too few cases for any change in {some(hopeless)} to get a star."
