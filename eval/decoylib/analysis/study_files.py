"""Every file of a study: its CSVs, its tables, its figures and its signatures."""

import re
from collections.abc import Iterator

from ..base import charts, plots, tables
from ..base.output_files import csv_text, json_text, rows_csv
from ..base.records import Row
from . import study_tables
from .grid_runs import MetricKey
from .study_view import StudyView, number

_COLUMNS = {  # Each of these files starts with the factors of --by and the part.
    "study.csv": "metric mean sample_sd n_runs ci_low ci_high",
    "contrasts.csv": "metric difference ci_low ci_high p p_holm rules_low rules_high detectable",
    "flows.csv": "from to count n percent",
}


def files(view: StudyView) -> dict[str, str]:
    """Return the text of each file, by its name."""
    findings = view.findings
    made = {}
    for name, rows in zip(
        _COLUMNS, (findings.means, findings.contrasts, findings.flows), strict=True
    ):
        header = [*view.grid.by, "cohort", *_COLUMNS[name].split()]
        made[name] = csv_text(header, map(dict.values, rows))
    if view.grid.chosen.slice:
        made["slices.csv"] = rows_csv(view.slices)
    headline, *others = study_tables.tables(view)
    by_stem = {"study": headline} | {_stem(f"study_{table.title}"): table for table in others}
    for stem, table in by_stem.items():
        made |= {f"{stem}.md": tables.markdown(table), f"{stem}.tex": tables.latex(table)}
    figures = [("contrasts", _contrasts(view)), ("tradeoff", _tradeoff(view)), *_curves(view)]
    made |= {f"{stem}.svg": svg for stem, svg in figures if svg}
    return made | {"study.json": json_text(_about(view))}


def _stem(name: str) -> str:
    """Return a name that holds a user's words as a part of a file's name."""
    return re.sub(r"[^\w-]", "_", name)


def _about(view: StudyView) -> Row:
    """Return what a study rests on: its signatures, its bootstrap, and each run's factors."""
    grid = view.grid
    runs = [
        {name: run.factors[name] for name in (*grid.by, *grid.over)}
        | {"signature": ", ".join(map(str, run.signatures))}
        for group in grid.groups.values()
        for run in group
    ]
    return {
        "signature": view.signatures[0],
        "draws": grid.chosen.draws,
        "seed": grid.chosen.seed,
        "over": grid.clusters,
        "scores": grid.about,
        "runs": runs,
    }


def _contrasts(view: StudyView) -> str:
    """Return the figure of each change with its interval, or "" if the study has no baseline."""
    groups: charts.Groups[tuple[float, float, float, str]] = {}
    for key in view.columns:
        part, metric = key
        for group in view.groups:
            if row := view.changes.get((group, key)):
                test = "no test" if row["p_holm"] is None else f"p = {row['p_holm']:.2g}"
                datum = (row["difference"], row["ci_low"], row["ci_high"], test)
                heading = f"{part}: {view.name(metric)}"
                groups.setdefault(heading, []).append((view.label(group), datum))
    titles = ("Each group minus its baseline", view.origin)
    axis = "points, with the paired 95% interval; p has Holm's correction"
    return charts.intervals(titles, groups, axis) if groups else ""


def _tradeoff(view: StudyView) -> str:
    """Return the figure that tells a real fall in decoy answers from a rise in abstentions."""
    panels = []
    for part in view.parts:
        outcomes = view.outcomes(part)
        if not outcomes.keys() >= {"unknown", "decoy"}:
            continue
        on_axes = outcomes["unknown"], outcomes["decoy"]
        keys = [(part, metric.name) for metric in on_axes]
        points = {
            group: tuple(view.means[group, key]["mean"] for key in keys)
            for group in view.groups
            if all((group, key) in view.means for key in keys)
        }
        arrows = [
            (view.label(group), points[baseline], points[group])
            for group in points
            if (baseline := view.grid.baselines.get(group)) in points
        ]
        x_title, y_title = (f"{metric.called} answers, %" for metric in on_axes)
        if arrows:
            panels.append(plots.Panel(part, (x_title, y_title), arrows))
    title = "From each baseline (hollow): down is less misled, and right is more abstention"
    return plots.arrows((title, view.origin), panels) if panels else ""


def _curves(view: StudyView) -> Iterator[tuple[str, str]]:
    """Yield the stem and the figure for each factor whose values are numbers."""
    for at, factor in enumerate(view.grid.by):
        numbers = {number(group[at]) for group in view.groups}
        if None not in numbers and len(numbers) > 1:
            panels = [_curve(view, key, at) for key in view.columns]
            titles = (f"By {view.name(factor)}, with 95% intervals", view.origin)
            yield _stem(f"curve_{factor}"), plots.curves(titles, panels)


def _curve(view: StudyView, key: MetricKey, at: int) -> plots.Panel:
    """Return a metric against the factor at one place, with a line for each level of the others."""
    lines: dict[str, list[tuple[float, ...]]] = {}
    for group in view.groups:
        if row := view.means.get((group, key)):
            others = view.label(group[:at] + group[at + 1 :])
            point = (float(group[at]), row["mean"], row["ci_low"], row["ci_high"])
            lines.setdefault(others, []).append(point)
    part, metric = key
    unit = ", %" if view.metrics[key].scale == 100 else ""
    axes = (view.name(view.grid.by[at]), view.name(metric) + unit)
    return plots.Panel(part, axes, [(name, *sorted(points)) for name, points in lines.items()])
