"""A study as a paper shows it: a table for each part, and its figures."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from operator import itemgetter
from typing import NamedTuple

from ..base import charts, plots, signatures, tables
from ..base.console import InputError
from ..base.output_files import csv_text, json_text, rows_csv
from ..base.records import Row
from ..base.signatures import Signature
from ..base.tables import ARROWS, Table, minus
from ..scoring import claims
from ..scoring.metrics import Metric
from ..tasks.captions import unproven
from ..tasks.registry import PRESENTATIONS
from . import contrasts
from .contrasts import Findings
from .grids import Grid, Levels

_COLUMNS = {
    "study.csv": "mean sample_sd n_runs ci_low ci_high",
    "contrasts.csv": "difference ci_low ci_high p p_holm rules_low rules_high detectable",
}


class Looks(NamedTuple):
    """What the user chose of how a study is shown."""

    names: Mapping[str, str]  # of factors, their values, and metrics
    order: Sequence[str] = ()  # values that come first
    metrics: Sequence[str] = ()  # in place of the task's own three


class Pages:
    """The tables, figures and files of one study."""

    def __init__(self, grid: Grid, found: Findings, looks: Looks) -> None:
        self.grid, self.found, self.looks = grid, found, looks
        self.known = grid.metrics
        self.means, self.changes = (
            self._keyed(rows, "metric") for rows in (found.means, found.contrasts)
        )
        self.flows = self._keyed([row for row in found.flows if row["from"] == "decoy"], "to")
        values = {value for group in grid.groups for value in group}
        for option, given, known in (
            (
                "--name",
                looks.names,
                {*values, *grid.by, *(m.name for t in grid.tasks for m in t.metrics)},
            ),
            ("--order", looks.order, values),
            ("--metrics", looks.metrics, {row["metric"] for row in found.means}),
        ):
            if unknown := [word for word in given if word not in known]:
                raise InputError(
                    f"{option} has {unknown[0]!r}. Choose from {', '.join(sorted(known))}."
                )
        self.slices = cache(partial(contrasts.slices, grid))  # of draws and a seed
        self._short = _shortened({*values, *grid.by})
        self.groups = sorted(grid.groups, key=self._rank)
        cautions = ((group, run.caution) for group in self.groups for run in grid.groups[group])
        self._cautions = {group: caution for group, caution in cautions if caution}
        self.parts = [
            p for p in dict.fromkeys(row["cohort"] for row in found.means) if self._metrics(p)
        ]

    def _keyed(self, rows: list[Row], last: str) -> dict[tuple[Levels, str, str], Row]:
        return {
            (tuple(row[name] for name in self.grid.by), row["cohort"], row[last]): row
            for row in rows
        }

    def _rank(self, group: Levels) -> list[tuple[int, bool, float, int]]:
        """Sort by the user's order, then baselines first, then numbers by size or else as given."""
        order, base, ranks = list(self.looks.order), self.grid.baselines.get(group, group), []
        for at, value in enumerate(group):
            given = [own[at] for own in self.grid.groups]
            first = order.index(value) if value in order else len(order)
            ranks.append((first, value != base[at], _number(value) or 0.0, given.index(value)))
        return ranks

    def _name(self, word: str) -> str:
        return self.looks.names.get(word, self._short.get(word, word))

    def _label(self, values: Sequence[str]) -> str:
        return ", ".join(map(self._name, values))

    def _focus(self, part: str) -> dict[str, Metric]:
        """Return the metrics that say what became of a part's cases, by their outcome."""
        own = {m.outcome: m for (its_part, _), m in self.known.items() if its_part == part}
        outcomes = ("right", "decoy", "unknown") if "decoy" in own else ()
        return {outcome: own[outcome] for outcome in outcomes if outcome in own}

    def _metrics(self, part: str) -> list[str]:
        usual = [metric.name for metric in self._focus(part).values()]
        has_right = any(m.outcome == "right" for task in self.grid.tasks for m in task.metrics)
        if not (has_right and any(m.outcome for m in self.known.values())):
            usual = [name for its_part, name in self.known if its_part == part]
        extra = dict.fromkeys(name for (_, name), metric in self.known.items() if metric.is_rare)
        usual[2:2] = [name for name in extra if not self._is_idle(part, name)]
        wanted = self.looks.metrics or usual
        return [
            m for m in wanted if any((group, part, m) in self.means for group in self.grid.groups)
        ]

    def _is_idle(self, part: str, metric: str) -> bool:
        """Return whether a metric is one that a table leaves out while every row has 0."""
        is_extra = (part, metric) in self.known and self.known[part, metric].is_rare
        means = (self.means.get((group, part, metric), {}).get("mean") for group in self.groups)
        return is_extra and metric not in self.looks.metrics and not any(means)

    def _shown(self, value: float, part: str, metric: str, sign: str = "") -> str:
        places = 1 if self.known[part, metric].scale == 100 else 2
        return minus(f"{round(value, places) + 0.0:{sign}.{places}f}")

    def _cells(self, group: Levels, part: str, metric: str) -> list[str]:
        mean, change = (own.get((group, part, metric)) for own in (self.means, self.changes))
        value = self._shown(mean["mean"], part, metric) if mean else "–"
        if mean and mean["sample_sd"] is not None:
            value += f" ± {self._shown(mean['sample_sd'], part, metric)}"
        if not self.changes:
            return [value]
        if not change:
            return [value, ""]
        is_frail = claims.rests_on_rule(
            *itemgetter("difference", "rules_low", "rules_high")(change)
        )
        marks = "*" + "‡" * is_frail if claims.is_significant(change["p_holm"]) else ""
        return [value, self._shown(change["difference"], part, metric, "+") + marks]

    def _flow_cells(self, group: Levels, part: str) -> list[str]:
        rows = [self.flows.get((group, part, to)) for to in ("right", "unknown", "other")]
        if not (rows[0] and rows[1] and rows[0]["n"]):
            return ["", "", ""]
        cells = [f"{row['percent']:.1f}" for row in rows if row]
        if rows[1]["count"] > rows[0]["count"]:
            cells[1] += "†"
        return cells

    def tables(self) -> list[Table]:
        """Return the headline table, and then one for each other part.

        The headline runs across the parts if their metrics differ, or is the largest.
        """
        tasks, first = self.grid.tasks, next(iter(self.grid.groups.values()))[0]
        names = {key: name for task in tasks for key, name in PRESENTATIONS[task].across.items()}
        across = {k: n for k, n in names.items() if k in self.known and not self._is_idle(*k)}
        if self.looks.metrics:
            named = (own for part in self.parts for own in self._names(part).items())
            across = {key: names.get(key, f"{key[0]} {name}") for key, name in named}
        parts = sorted(self.parts, key=lambda part: -len(first.outcomes.get(part, ())))
        made = [self._table(part, self._names(part), part) for part in parts]
        is_whole = {name for _, name in across} <= set(self._metrics(parts[0]))
        return made if is_whole else [self._table("all parts", across, ""), *made]

    def _names(self, part: str) -> dict[tuple[str, str], str]:
        own = self._metrics(part)
        return {(part, m): self._name(m) + ARROWS[self.known[part, m].better] for m in own}

    def _best(self, part: str, metric: str) -> list[int]:
        """Return the rows that print as the best value does, unless all do."""
        better = self.known[part, metric].better
        means = {
            at: float(self._shown(row["mean"], part, metric).replace("−", "-"))
            for at, group in enumerate(self.groups)
            if (row := self.means.get((group, part, metric)))
        }
        if not better or len(set(means.values())) < 2 or self._cautions:
            return []
        best = (max if better == "higher" else min)(means.values())
        return [at for at in means if means[at] == best]

    def _table(self, title: str, columns: Mapping[tuple[str, str], str], flows_of: str) -> Table:
        grid, has_flows = self.grid, any(part == flows_of for _, part, _ in self.flows)
        focus = self._focus(flows_of) if has_flows else {}
        header, bold = list(map(self._name, grid.by)), set()
        rows = [list(map(self._name, group)) for group in self.groups]
        for key, name in columns.items():
            bold |= {(at, len(header)) for at in self._best(*key)}
            header += [name, *(["Δ"] if self.changes else [])]
            for row, group in zip(rows, self.groups, strict=True):
                row += self._cells(group, *key)
        if focus:
            header += ["→ right", f"→ {focus['unknown'].called}", "→ other"]
            for row, group in zip(rows, self.groups, strict=True):
                row += self._flow_cells(group, flows_of)
        changes = [row for key, row in self.changes.items() if key[1:] in columns]
        marks = "".join(cell for row in rows for cell in row[len(grid.by) :])
        caption = " ".join(
            self._caption(title, [self.known[key] for key in columns], focus, changes, marks)
        )
        for row, group in zip(rows, self.groups, strict=True):
            row[len(grid.by) - 1] += " §" * (group in self._cautions)
        notes = "".join(f"§ {self._label(g)}: {note} " for g, note in self._cautions.items())
        return Table(notes + caption, header, rows, len(grid.by), title, frozenset(bold))

    def _caption(
        self,
        title: str,
        shown: list[Metric],
        focus: Mapping[str, Metric],
        changes: list[Row],
        marks: str,
    ) -> Iterator[str]:
        grid, count = self.grid, len(next(iter(self.grid.groups.values())))
        runs = f"mean ± SD over {count} runs ({', '.join(grid.over)})"
        bold = "" if self._cautions else "; best in bold"
        tasks = [
            t.title for t in grid.tasks if any(m is known for m in t.metrics for known in shown)
        ]
        rows = runs if count > 1 else "one run a row"
        yield f"{' and '.join(tasks)}: {title}, in %; {rows}{bold}."
        others = "other" if "donors" in grid.clusters else "any"
        fixed = "runs" if "and donors" in grid.clusters else f"runs and {others} donors"
        yield f"Resampled: {grid.clusters}; held fixed: {fixed}."
        if changes:
            yield f"Δ: row minus baseline (*: paired p < {claims.LEVEL}, Holm-corrected)."
        if "‡" in marks:
            yield "‡: another rule gives the other sign, or under half the size."
        if changes and not any(claims.is_significant(row["p_holm"]) for row in changes):
            shares = (
                row for row in changes if self.known[row["cohort"], row["metric"]].scale == 100
            )
            yield claims.nothing_significant(row["detectable"] for row in shares)
        if focus:
            yield f"→: where the baseline's {focus['decoy'].called} answers went."
        if focus and "†" in marks:
            unknown = focus["unknown"].called
            yield f"†: more went to {unknown} than to the right answer: no correction."
        if unchecked := unproven(run.unproven for runs in grid.groups.values() for run in runs):
            yield unchecked
        yield f"On {self.origin}."

    @property
    def signatures(self) -> list[str]:
        """Those of the scores, with the method of the tests and intervals."""
        grid = self.grid
        return [
            str(claims.signed(Signature.parse(own["signature"]), grid.chosen.resample))
            for own in grid.about
        ]

    @property
    def origin(self) -> str:
        """The dataset, and what sets these scores apart from the usual ones."""
        signed = [Signature.parse(about["signature"]) for about in self.grid.about]
        marks = [f"rule {own.scoring}" for own in signed if own.scoring]
        marks += signatures.marks(signed) + ["see § in the table"] * bool(self._cautions)
        return "; ".join(dict.fromkeys([*(about["dataset"] for about in self.grid.about), *marks]))

    def _contrasts_figure(self) -> str:
        groups: charts.Groups[tuple[float, float, float, str]] = {}
        for part in self.parts:
            for metric in self._metrics(part):
                for group in self.groups:
                    if row := self.changes.get((group, part, metric)):
                        test = "no test" if row["p_holm"] is None else f"p = {row['p_holm']:.2g}"
                        datum = (row["difference"], row["ci_low"], row["ci_high"], test)
                        groups.setdefault(f"{part}: {self._name(metric)}", []).append(
                            (self._label(group), datum)
                        )
        titles = ("Each group minus its baseline", self.origin)
        axis = "points, with paired 95% interval; p by Holm"
        return charts.intervals(titles, groups, axis) if groups else ""

    def _tradeoff_figure(self) -> str:
        panels = []
        for part in self.parts:
            if not (focus := self._focus(part)).keys() >= {"unknown", "decoy"}:
                continue
            place = {
                g: tuple(self.means[g, part, focus[o].name]["mean"] for o in ("unknown", "decoy"))
                for g in self.groups
            }
            moves = [
                (self._label(group), place[self.grid.baselines[group]], place[group])
                for group in self.groups
                if group in self.grid.baselines
            ]
            axes = (f"{focus['unknown'].called} answers, %", f"{focus['decoy'].called} answers, %")
            panels.append(plots.Panel(part, axes, moves))
        titles = (
            "From each baseline (hollow): a move right only abstains",
            self.origin,
        )
        return plots.arrows(titles, panels) if panels and self.grid.baselines else ""

    def _curves(self) -> Iterator[tuple[str, str]]:
        """Yield a figure for each factor of numbers: the metrics against it, with intervals."""
        for at, dose in enumerate(self.grid.by):
            numbers = {_number(group[at]) for group in self.groups}
            if None in numbers or len(numbers) < 2:
                continue
            panels = []
            for part in self.parts:
                for metric in self._metrics(part):
                    lines: dict[str, list[tuple[float, ...]]] = {}
                    for group in self.groups:
                        if row := self.means.get((group, part, metric)):
                            point = (float(group[at]), row["mean"], row["ci_low"], row["ci_high"])
                            lines.setdefault(self._label(group[:at] + group[at + 1 :]), []).append(
                                point
                            )
                    unit = ", %" * (self.known[part, metric].scale == 100)
                    axes = (self._name(dose), self._name(metric) + unit)
                    panels.append(
                        plots.Panel(
                            part, axes, [(name, *sorted(own)) for name, own in lines.items()]
                        )
                    )
            titles = (f"By {self._name(dose)}, with 95% intervals", self.origin)
            yield f"curve_{dose}.svg", plots.curves(titles, panels)

    def files(self, draws: int, seed: int) -> dict[str, str]:
        """Return every file of the study by its name."""
        by, found, made = list(self.grid.by), self.found, self.tables()
        files = {
            name: csv_text(
                [*by, "cohort", "metric", *_COLUMNS[name].split()], map(dict.values, rows)
            )
            for name, rows in zip(_COLUMNS, (found.means, found.contrasts), strict=True)
        }
        columns = [*by, "cohort", "from", "to", "count", "n", "percent"]
        files["flows.csv"] = csv_text(columns, map(dict.values, found.flows))
        if self.grid.chosen.slice:
            files["slices.csv"] = rows_csv(self.slices(draws, seed))
        for table in made:
            name = "study" if table is made[0] else re.sub(r"[^\w-]", "_", f"study_{table.title}")
            files |= {f"{name}.md": tables.markdown(table), f"{name}.tex": tables.latex(table)}
        drawn = [
            ("contrasts.svg", self._contrasts_figure()),
            ("tradeoff.svg", self._tradeoff_figure()),
            *self._curves(),
        ]
        runs = [
            {key: run.factors[key] for key in (*by, *self.grid.over)}
            | {"signature": ", ".join(map(str, run.signatures))}
            for own in self.grid.groups.values()
            for run in own
        ]
        about: Row = {
            "signature": self.signatures[0],
            "draws": draws,
            "seed": seed,
            "over": self.grid.clusters,
        }
        about |= {"scores": self.grid.about, "runs": runs}
        return files | {name: svg for name, svg in drawn if svg} | {"study.json": json_text(about)}


def _number(text: str) -> float | None:
    return float(text) if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?", text) else None


def _shortened(names: set[str]) -> dict[str, str]:
    """Return long names without their middles, where that leaves them distinct."""
    short = {name: f"{name[:20]}...{name[-25:]}" if len(name) > 48 else name for name in names}
    times = Counter(short.values())
    return {name: cut for name, cut in short.items() if times[cut] == 1}
