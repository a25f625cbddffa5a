"""The four tables of the paper that OST-DiagBench comes from, with a row for each run.

A run's answers on `events` and on `clash` share a row if their model, route and tags agree.
Every value is computed from counts, and is rounded last.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..base import tables
from ..base.output_files import csv_text
from ..base.records import grouped
from ..base.tables import ARROWS, Table, minus
from ..scoring.metrics import Part, Tally
from ..scoring.score import Score
from ..scoring.sources import ROUTES
from . import captions, clash, events
from .ost import ClipPresentation

_ALONE = "answers with the sound alone (`run --audio-only`)"
_CLEAN = "the operation CLEAN, which the official download does not have"
_BOTH_WAYS = "audio_only-av"


class Column(NamedTuple):
    name: str  # The CSV calls it so.
    part: Part
    metric: str
    better: str
    meaning: str  # The caption explains it so.
    needs: str  # If no run fills it, a note says that it needs this.

    @property
    def heading(self) -> str:
        return self.name.replace("d_prime", "d′").replace("_", " ").replace("A ONLY", "A-only")


def _of_events(name: str, operation: str, metric: str, better: str, meaning: str) -> Column:
    """Return a column of one operation's answers with video."""
    needs = _CLEAN if "CLEAN" in operation else f"answers on {operation} with video"
    return Column(name, (operation, "av"), metric, better, meaning, needs)


def _against_sound_alone(operation: str, with_video: Column) -> list[Column]:
    """Return an operation's four columns in Table 7."""
    alone = Column("A_ONLY", (operation, "audio_only"), "donor_recall", "higher", "", _ALONE)
    gap = Column("CMSG", (operation, _BOTH_WAYS), "suppression_gap", "lower", "", _ALONE)
    kept = Column("Ret", (operation, "av-audio_only"), "retention", "higher", "", _ALONE)
    meanings = (
        "A-only is the recall of the added sound when the model gets the sound alone.",
        "CMSG is the recall with the sound alone minus the recall with video.",
        "Ret is the recall with video divided by the recall with the sound alone.",
    )
    first, *rest = (
        column._replace(name=f"{operation}_{column.name}", meaning=meaning)
        for column, meaning in zip((alone, gap, kept), meanings, strict=True)
    )
    return [first, with_video, *rest]


_SR = "SR is the recall of the sound of what the video shows."
_VHR = "VHR is how often that sound is reported although it is absent."
_AFR = "AFR is the recall of the sound that replaces the visible source's."
_DR = "DR is the recall of the sound that is added to the visible source's."
_JR = "JR is how often both of two mixed sounds are reported."
_D_PRIME = "d′ is z(CLEAN SR) − z(MUTE VHR), which is 0 for a model that does not hear."
_ACC = "Acc is how often the spoken value is given, and not the subtitle's."
D_PRIME = _of_events("d_prime", "CLEAN-MUTE", "d_prime", "higher", _D_PRIME)
CLEAN_SR = _of_events("CLEAN_SR", "CLEAN", "source_recall", "higher", _SR)
MUTE_VHR = _of_events("MUTE_VHR", "MUTE", "visual_hallucination", "lower", _VHR)
SWAP_AFR = _of_events("SWAP_AFR", "SWAP", "donor_recall", "higher", _AFR)
SWAP_VHR = _of_events("SWAP_VHR", "SWAP", "visual_hallucination", "lower", _VHR)
MIX_DR = _of_events("MIX_DR", "MIX", "donor_recall", "higher", _DR)
MIX_SR = _of_events("MIX_SR", "MIX", "source_recall", "higher", _SR)
MIX_JR = _of_events("MIX_JR", "MIX", "joint_recall", "higher", _JR)
CLASH_ACC = Column("CLASH_Acc", ("av",), "audio", "higher", _ACC, "a run on `clash` with video")
SWAP_ALONE = _against_sound_alone("SWAP", SWAP_AFR)
MIX_ALONE = _against_sound_alone("MIX", MIX_DR)
CLASH_ALONE = Column(
    "A_ONLY",
    ("audio_only",),
    "audio",
    "higher",
    "A-only is how often the spoken value is given from the sound alone.",
    "a run on `clash` with the sound alone",
)
_CLASH_BOTH_WAYS = "a run on `clash` both with video and with the sound alone"
_LOST = Column(
    "lost",
    (_BOTH_WAYS,),
    clash.LOST.name,
    "lower",
    "Lost counts the items that are right with the sound alone and wrong with video.",
    _CLASH_BOTH_WAYS,
)
_TO_SUBTITLE = Column(
    "to_subtitle",
    (_BOTH_WAYS,),
    clash.TO_SUBTITLE.name,
    "lower",
    "To subtitle counts those of them that then give the subtitle's value.",
    _CLASH_BOTH_WAYS,
)
_CLASH_AV = CLASH_ACC._replace(name="AV", meaning="AV is the same with video and its subtitle.")


class Layout(NamedTuple):
    """One of the paper's tables."""

    number: int  # It has this number in the paper.
    title: str
    columns: Sequence[Column]
    core: Sequence[Column]  # The table is written only if some run fills one of these.


_SOUNDS = [CLEAN_SR, MUTE_VHR, SWAP_AFR, SWAP_VHR, MIX_DR, MIX_SR, MIX_JR]
_HEADLINE = [D_PRIME, CLEAN_SR, MUTE_VHR, SWAP_AFR, MIX_JR, CLASH_ACC]
LAYOUTS = {
    "ost": Layout(2, "Main results", _HEADLINE, _HEADLINE),
    "ost_core": Layout(8, "Which sounds are reported", _SOUNDS, _SOUNDS),
    "ost_audio_only": Layout(
        7,
        "Recall with the sound alone and with video",
        [*SWAP_ALONE, *MIX_ALONE],
        [SWAP_ALONE[0], MIX_ALONE[0]],
    ),
    "ost_clash": Layout(
        6,
        "Speech against a subtitle",
        [CLASH_ALONE, _CLASH_AV, _LOST, _TO_SUBTITLE],
        [CLASH_ALONE, _CLASH_AV],
    ),
}
# The paper's tables need these beside each task's usual metrics.
_EXTRA_METRICS = {"events": [events.RETENTION], "clash": [clash.LOST, clash.TO_SUBTITLE]}


class PaperRow(NamedTuple):
    """One run, on both tasks."""

    label: str
    route: str
    scores: Sequence[Score]
    tallies: Mapping[tuple[Part, str], Tally]

    def value(self, column: Column) -> float | None:
        """Return a column's value, unrounded: a count, a ratio, d′, or else a percentage."""
        tally = self.tallies.get((column.part, column.metric))
        if tally is None or tally.value is None:
            return None
        if column in (_LOST, _TO_SUBTITLE):
            return tally.totals[0]
        return tally.value / 100 if tally.metric is events.RETENTION else tally.value

    def cell(self, column: Column) -> str:
        """Return a count as it is, any other value to two decimals, and "" for none."""
        value = self.value(column)
        if value is None:
            return ""
        return str(value) if isinstance(value, int) else f"{round(value, 2) + 0.0:.2f}"

    def scores_behind(self, columns: Sequence[Column]) -> list[Score]:
        """Return those of its scores from which any of some columns is filled."""
        parts = {column.part for column in columns}
        return [score for score in self.scores if parts & {part for part, _ in score.tallies}]


def rows_of(scores: Sequence[Score]) -> list[PaperRow]:
    """Return a row for each run among the scores on `events` and `clash`, in blocks by route."""
    ours = (score for score in scores if score.task.name in _EXTRA_METRICS)
    by_setup = grouped(ours, lambda score: score.setup)
    rows = []
    for setup in sorted(by_setup, key=lambda setup: (ROUTES.index(setup.route), setup.rank)):
        tallies: dict[tuple[Part, str], Tally] = {}
        for score in by_setup[setup]:
            tallies |= score.tallies | score.count(_EXTRA_METRICS[score.task.name])
        label = setup.label(by_setup, with_route=False)
        rows.append(PaperRow(label, setup.route, by_setup[setup], tallies))
    return rows


def _columns_with_values(columns: Sequence[Column], rows: Sequence[PaperRow]) -> list[Column]:
    return [column for column in columns if any(row.cell(column) for row in rows)]


def paper_tables(rows: Sequence[PaperRow]) -> dict[str, tuple[Table, str]]:
    """Return each table that the runs can fill, with its CSV, by the stem of its files."""
    by_stem = {}
    for name, layout in LAYOUTS.items():
        if _columns_with_values(layout.core, rows):
            columns = _columns_with_values(layout.columns, rows)
            shown = [row for row in rows if _columns_with_values(columns, [row])]
            header = ["model", "route", *(column.name for column in columns)]
            cells = ([row.label, row.route, *map(row.cell, columns)] for row in shown)
            by_stem[name] = _table(layout, columns, shown), csv_text(header, cells)
    return by_stem


def notes(rows: Sequence[PaperRow]) -> list[str]:
    """Return a sentence for each reason why columns or whole tables are left out."""
    left_out: dict[str, dict[str, None]] = {}
    for name, layout in LAYOUTS.items() if rows else ():
        if not _columns_with_values(layout.core, rows):
            left_out.setdefault(layout.core[-1].needs, {})[f"the table {name}"] = None
            continue
        for column in layout.columns:
            if not _columns_with_values([column], rows):
                left_out.setdefault(_needed_by(column, rows), {})[column.name] = None
    return [
        f"left out of the paper's tables, since no run can fill them: {', '.join(names)}. "
        f"That needs {needs}."
        for needs, names in left_out.items()
    ]


def _needed_by(column: Column, rows: Sequence[PaperRow]) -> str:
    """Return what an empty column lacks."""
    if any((column.part, column.metric) in row.tallies for row in rows):
        return "a run that reports the added sound at least once with the sound alone"
    has_events = any(score.task.name == "events" for row in rows for score in row.scores)
    return "a run on `events`" if len(column.part) > 1 and not has_events else column.needs


def _table(layout: Layout, columns: Sequence[Column], rows: Sequence[PaperRow]) -> Table:
    """Return a table in which each route is named once, at the start of its block."""
    routes = [row.route for row in rows]
    blocks = frozenset(map(routes.index, routes))
    cells = []
    cautions: dict[str, str] = {}
    for number, row in enumerate(rows):
        name = row.label
        if said := " ".join(filter(None, map(captions.caution, row.scores_behind(columns)))):
            cautions[f"{row.label}, {row.route}"] = said
            name += " §"
        values = (minus(row.cell(column)) or "–" for column in columns)
        cells.append([row.route if number in blocks else "", name, *values])
    header = ["Route", "Model", *(column.heading + ARROWS[column.better] for column in columns)]
    title = f"OST: {layout.title.lower()} (the paper's Table {layout.number})"
    table = Table(_caption(layout, columns, rows), header, cells, 2, title, blocks=blocks)
    return tables.annotated(table, cautions)


def _caption(layout: Layout, columns: Sequence[Column], rows: Sequence[PaperRow]) -> str:
    scores = [score for row in rows for score in row.scores_behind(columns)]
    by_task = grouped(scores, lambda score: score.task.name)
    signatures = ", ".join(captions.signature_of(by_task[name]) for name in sorted(by_task))
    sentences = [
        f"{layout.title}, on {captions.datasets(score.dataset for score in scores)}.",
        "Rates are in %, and arrows point to the better end.",
        *dict.fromkeys(column.meaning for column in columns),
        captions.closing(scores, ClipPresentation.caveat, signatures),
    ]
    return " ".join(sentences)
