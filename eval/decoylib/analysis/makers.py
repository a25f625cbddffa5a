"""The files of `tables`, `study` and `diagnose`, each made from a recipe and some runs.

The commands, the library and `replay` all make them here, and so cannot differ.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ..base import tables
from ..base.console import InputError
from ..base.output_files import json_text, rows_csv
from ..base.tables import Table
from ..scoring.score import Score
from ..tasks import captions, ost_figure, ost_tables
from ..tasks.registry import PRESENTATIONS
from . import contrasts, grids, protocols, runs, study_files
from .diagnosis import Diagnosis
from .gathered import Gathered
from .recipes import Listed, Made, Recipe
from .study_view import Looks, StudyView


class Tabled(NamedTuple):
    """What `tables` has made, and what it prints."""

    made: Made
    shown: Sequence[Table]
    notes: Sequence[str]
    gathered: Gathered


def of_tables(recipe: Recipe, listed: Sequence[Listed]) -> Tabled:
    """Score the listed runs, and return the files and tables of the recipe's protocol."""
    sources = [source for source, _ in listed]
    if recipe.protocol == "0.3.0":
        files, table, gathered = protocols.headline(listed, recipe.chosen)
        shown = [table]
        notes = []
    elif recipe.protocol == "0.2.0":
        files, gathered = protocols.paper_tables(sources, recipe.chosen)
        shown = []
        notes = [
            "a column X_Y_delta_pp is the rate under condition X minus that under Y, in points. A "
            "gain is a pair that has a label under N-near, and not under T."
        ]
    else:
        rules = list(dict.fromkeys(recipe.scoring))
        gathered = runs.score(sources, rules, recipe.chosen, published=True)
        files, shown, notes = _usual_tables(gathered)
    about = {"draws": recipe.chosen.draws, "seed": recipe.chosen.seed}
    scores = list(map(captions.saved_details, gathered.scores))
    files["signatures.json"] = json_text(about | {"scores": scores})
    return Tabled(_made(recipe, listed, files, gathered), shown, notes, gathered)


def _usual_tables(gathered: Gathered) -> tuple[dict[str, str], list[Table], list[str]]:
    """Return the files of the published tables and each task's own, the tables, and any notes."""
    files: dict[str, str] = {}
    notes = []
    for task, scores in gathered.by_task.items():
        published, skipped = PRESENTATIONS[task].paper_tables(scores)
        files |= {name: rows_csv(rows) for name, rows in published.items()}
        notes += skipped
    by_stem = {}
    headline: list[Score] = []
    for task, scores in gathered.headline.items():
        table = captions.cautioned(PRESENTATIONS[task].table(scores), scores)
        by_stem[task.name] = table._replace(title=table.title or task.title)
        headline += scores
    paper_rows = ost_tables.rows_of(headline)
    for stem, (table, csv) in ost_tables.paper_tables(paper_rows).items():
        by_stem[stem] = table
        files[f"{stem}.csv"] = csv
    if figure := ost_figure.svg(paper_rows):
        files["ost.svg"] = figure
    for stem, table in by_stem.items():
        files |= {f"{stem}.md": tables.markdown(table), f"{stem}.tex": tables.latex(table)}
    return files, list(by_stem.values()), notes + ost_tables.notes(paper_rows)


def of_diagnose(recipe: Recipe, listed: Sequence[Listed]) -> tuple[Made, Diagnosis, Gathered]:
    """Return the diagnosis of the first run. A second run is its baseline."""
    models = (recipe.model, recipe.baseline_model)
    named = [(source, model) for (source, _), model in zip(listed, models, strict=False)]
    gathered = runs.side_by_side(named, recipe.rule, recipe.chosen)
    diagnosis = Diagnosis(*gathered.scores)
    return _made(recipe, listed, diagnosis.files(), gathered), diagnosis, gathered


def of_study(recipe: Recipe, listed: Sequence[Listed]) -> tuple[Made, StudyView]:
    baseline = _pairs(recipe.baseline, "--baseline")
    looks = Looks(_pairs(recipe.name, "--name"), recipe.order, recipe.metrics)
    grid = grids.load(listed, recipe.by, recipe.over, baseline, recipe.rule, recipe.chosen)
    view = StudyView(grid, contrasts.of_grid(grid), looks)
    files = study_files.files(view)
    return Made(recipe, listed, files, grid.tasks, view.signatures, grid.inputs), view


def _pairs(given: Sequence[str], option: str) -> dict[str, str]:
    """Return an option's values, each written as KEY=VALUE, as a dict."""
    if odd := [text for text in given if "=" not in text]:
        raise InputError(f"{option} has {odd[0]!r}. Write it with an equals sign: method=none.")
    return {key: value for key, _, value in (text.partition("=") for text in given)}


def _made(
    recipe: Recipe, listed: Sequence[Listed], files: dict[str, str], gathered: Gathered
) -> Made:
    signatures = [str(score.signature) for score in gathered.scores]
    return Made(recipe, listed, files, list(gathered.by_task), signatures, gathered.inputs)


def made(recipe: Recipe, listed: Sequence[Listed]) -> Made:
    """Return what the recipe of any of the three commands makes."""
    if recipe.command == "tables":
        return of_tables(recipe, listed).made
    return (of_study if recipe.command == "study" else of_diagnose)(recipe, listed)[0]
