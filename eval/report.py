"""Write one HTML page on both benchmarks: tables, charts and a browser of every answer.

The page uses no network. Its charts are also written as SVG. A suite with no answers yet is shown
with its cases alone.
"""

import base64
import json
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from pathlib import Path

from decoylib.analysis import case_browser, diagnosis, runs
from decoylib.analysis.gathered import Gathered
from decoylib.base import console, folder_records, releases, tables
from decoylib.base.charts import Figure
from decoylib.base.console import Options, excerpt
from decoylib.base.output_files import add_force_option, beside, encode
from decoylib.base.records import Row, read_text
from decoylib.base.tables import Table
from decoylib.commands import any_task, options
from decoylib.running import requests
from decoylib.scoring import judging
from decoylib.scoring.choices import Choices
from decoylib.scoring.score import Score
from decoylib.scoring.sources import from_rows
from decoylib.scoring.task import Task
from decoylib.tasks import captions, datasets, registry
from decoylib.tasks.registry import PRESENTATIONS, RULES

Runs = Mapping[Score, Sequence[Score]]  # each model's score, and those under every rule
TEMPLATE = Path(case_browser.__file__).with_name("report.html")
_SCRIPT = TEMPLATE.with_suffix(".js")


def main(argv: list[str]) -> int:
    parser = console.parser(
        __doc__,
        "--output outputs/report.html",
        "--release OTC-Bench --predictions a.jsonl b.jsonl --output outputs/report.html",
    )
    add = Options(parser)
    add.file("--output", default="outputs/report.html")
    add.folder(
        "--figures",
        "folder for the SVGs (default: figures beside the page, or PAGE-figures if taken)",
    )
    options.add_runs(parser)
    meaning = "the scoring rule, or one for each benchmark (default: as for the scorers)"
    add("--scoring", meaning, nargs="+", action="extend", choices=RULES, default=[])
    add.folder("--images", "rendered OTC images (default: images)")
    add.flag("--embed-media", "put images and clips into the page, where it would link to them")
    any_task.add_options(parser)
    options.add_bootstrap(parser)
    add_force_option(parser)
    args = parser.parse_args(argv)

    chosen = options.choices(args)
    unanswered = [] if args.predictions else _unanswered(chosen)
    found = (
        Gathered(unanswered)
        if unanswered
        else runs.score(
            runs.named_or_cached(args.predictions, chosen), _rules(args.scoring), chosen
        )
    )
    images = releases.named_images(args.images)
    if images and not any("image" in task.conditions.values() for task in found.by_task):
        console.warn("--images has no effect without an OTC run.")
    attachments = case_browser.Attachments(args.output, embed=args.embed_media)
    body, drawn, browsed = _warnings(found.unused), list[Figure](), dict[str, Row]()
    for task, scores in found.headline.items():
        every = {score: list(map(score.under, task.rules.names)) for score in scores}
        browsed[task.name] = case_browser.of_task(every, images, attachments)
        if unanswered:
            body[:] = _warnings(["No model has answered yet. Each case shows its right answer."])
            continue
        drawn += (
            figures := [
                *PRESENTATIONS[task].figures(scores),
                *filter(None, [diagnosis.figure(scores)]),
            ]
        )
        body += _section(task, every, figures)
    data = {"tasks": browsed, "media": attachments.listed}
    parts = {
        "SCRIPT": read_text(_SCRIPT),
        "DATASETS": escape("; ".join(dict.fromkeys(score.dataset for score in found.scores))),
        "BODY": "\n".join(body),
        "DATA": json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    }
    folder = args.figures or _figures_folder(args.output, drawn)
    page = re.sub("@(DATASETS|BODY|DATA|SCRIPT)@", lambda slot: parts[slot[1]], read_text(TEMPLATE))
    folders = {args.output.parent: {args.output.name: page}}
    if drawn:
        is_beside = folder.resolve() == args.output.parent.resolve()
        folders.setdefault(args.output.parent if is_beside else folder, {}).update(
            _svg_files(drawn)
        )
    inputs = [*found.inputs, TEMPLATE, _SCRIPT]
    folder_records.write(folders, _making(args.output), inputs, args.force)
    if not unanswered:
        found.sign_off()
    console.show(f"wrote {args.output}" + f", and {len(drawn)} figures in {folder}" * bool(drawn))
    return 0


def _unanswered(chosen: Choices) -> list[Score]:
    """Return each task's right answers as a run, if the dataset has no run to show."""
    folders = list(map(registry.find, chosen.release)) or [registry.find(None)]
    tasks = [(task, folder) for folder in folders for task in registry.tasks_of(folder)]
    if any(datasets.cached_runs(folder, task) for task, folder in tasks):
        return []
    scores = []
    for task, folder in (own for own in tasks if own[0].drawn):
        suite = task.load(folder, chosen)
        items = requests.chosen(suite, task.conditions_to_ask(chosen.conditions), chosen.cohort)
        rows = [task.rows.row(i.id, i.mode, "", {"answer": task.gold(i)}) for i in items]
        source, rule = from_rows(rows, "right answers"), task.rules.usual(suite)
        scores += judging.score(task, suite, [source], rule, chosen._replace(as_is=True))
    return scores


def _warnings(warnings: Iterable[str]) -> list[str]:
    return [f"<p class=warning>{escape(warning)}</p>" for warning in warnings]


def _commonest(runs: Runs) -> Table | None:
    """Return the commonest answers on which the rules differ, if there are any."""
    examples, differing = {}, Counter[str]()
    for score, every in runs.items():
        for item, reading in score.readings.items():
            labels = case_browser.labels_by_rule(every, item)
            if way := case_browser.way(reading.text, labels):
                examples[way] = [excerpt(reading.text.strip(), 50), *labels.values()]
                differing[way] += 1
    task, listed = score.task, differing.most_common(12)
    rows, left = [[*examples[way], str(times)] for way, times in listed], 1 + len(task.rules.names)
    links = {(y, left): tables.view(task.name, way=way) for y, (way, _) in enumerate(listed)}
    caption = f"The rules differ on {differing.total():,} answers. These are the commonest."
    return (
        Table(caption, ["Answer", *task.rules.names, "Times"], rows, left, links=links)
        if rows
        else None
    )


def _html_figure(figure: Figure) -> str:
    svg = figure.linked.replace('role="img"', 'role="group"', 1)
    file = f"data:image/svg+xml;base64,{base64.b64encode(encode(figure.svg)).decode()}"
    return (
        f"<figure><div class=wide>{svg}</div><figcaption>{escape(figure.caption)} "
        f'<a download="{figure.name}.svg" href="{file}">Download SVG</a></figcaption></figure>'
    )


def _section(task: Task, every: Runs, figures: list[Figure]) -> Iterator[str]:
    yield f"<h2 id={task.name}>{PRESENTATIONS[task].question or task.title}</h2>"
    yield from _warnings(Gathered(list(every)).warnings)
    yield from (
        tables.html(captions.cautioned(own, every))
        for own in PRESENTATIONS[task].report_tables(list(every))
    )
    yield from map(_html_figure, figures)
    if table := PRESENTATIONS[task].rule_table([score for own in every.values() for score in own]):
        yield from ("<h3>Each model under every rule</h3>", tables.html(table))
        answers = _commonest(every)
        yield tables.html(answers) if answers else "<p>The rules agree on every answer.</p>"


def _rules(named: Sequence[str]) -> list[str]:
    """Return the last of the named rules that each task has, since its section shows only one."""
    of_tasks = (
        [rule for rule in named if rule in task.rules.names] for task in registry.TASKS.values()
    )
    return list(dict.fromkeys(rules[-1] for rules in of_tasks if rules))


def _making(page: Path) -> folder_records.Making:
    return folder_records.Making("report", [page.name])


def _svg_files(figures: Sequence[Figure]) -> dict[str, str]:
    return {f"{figure.name}.svg": figure.svg for figure in figures}


def _figures_folder(page: Path, figures: Sequence[Figure]) -> Path:
    """Return `figures` beside the page, unless that holds another page's figures, or a user's."""
    shared = page.parent / "figures"
    apart = beside(page, "-figures")
    making = _making(page)
    has_others = not all(map(making.takes_the_place_of, folder_records.read(shared)))
    is_taken = has_others or folder_records.foreign_files(shared, _svg_files(figures), making)
    return apart if is_taken or apart.is_dir() else shared


if __name__ == "__main__":
    sys.exit(console.run(main))
