"""Write one HTML page on some runs, with tables, charts and a browser of every answer.

The page uses no network. Its charts are also saved as SVG files. If a dataset has no runs yet, the
page shows its pictures and clips instead, so that you can look them over and reject the bad ones.
"""

import argparse
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from decoylib.analysis import page_parts, report_page, runs
from decoylib.analysis.attachments import Attachments
from decoylib.analysis.gathered import note_fields
from decoylib.base import console, folder_records, releases
from decoylib.base.console import Options, plural
from decoylib.base.output_files import add_force_option, beside
from decoylib.building import review_page
from decoylib.building.review_page import Datasets
from decoylib.commands import any_task, options
from decoylib.scoring.choices import Choices
from decoylib.scoring.items import Suite
from decoylib.scoring.task import Task
from decoylib.tasks import datasets, registry


def command_line() -> argparse.ArgumentParser:
    parser = console.parser(
        __doc__,
        "--output outputs/report.html",
        "--release OTC-Bench --predictions a.jsonl b.jsonl --output outputs/report.html",
    )
    add = Options(parser)
    add.file("--output", "write the page to this file", default="outputs/report.html")
    add.folder(
        "--figures",
        "save the charts in this folder (default: the folder `figures` beside the page; if that "
        "holds another page's charts, `report-figures` for a page named report.html)",
    )
    options.add_runs(parser)
    add(
        "--scoring",
        "label the answers by this rule; you may name one rule for OTC and one for CLASH "
        "(the default is that of each task's scorer)",
        nargs="+",
        action="extend",
        choices=registry.RULES,
        default=[],
    )
    add.folder(
        "--images",
        "show OTC's images from this folder, into which `render` wrote them (default: the folder "
        "`images` in the dataset)",
    )
    add.flag(
        "--embed-media",
        "copy the images and clips into the page, so that it still shows them after it is moved",
    )
    any_task.add_options(parser)
    options.add_bootstrap(parser)
    add_force_option(parser)
    return parser


def main(argv: list[str]) -> int:
    parser = command_line()
    args = parser.parse_args(argv)
    chosen = options.choices(args)
    attachments = Attachments(
        args.output, releases.named_images(args.images), embed=args.embed_media
    )
    unanswered = {} if args.predictions else _datasets_without_runs(chosen)
    if unanswered:
        console.warn_unused(parser, args, "scoring conditions figures", "on a dataset with no runs")
        _write_review(unanswered, chosen, attachments, args)
    else:
        _write_report(chosen, attachments, args)
    return 0


def _datasets_without_runs(chosen: Choices) -> Datasets:
    """Return the suites of each dataset folder, or {} if any of the folders has a cached run.

    A task whose questions are made from another task's cases, as the probes are, is left out.
    """
    folders = runs.dataset_folders(chosen)
    held = [(folder, task) for folder in folders for task in registry.tasks_of(folder)]
    if any(datasets.cached_runs(folder, task) for folder, task in held):
        return {}
    suites: dict[Path, dict[Task, Suite]] = {}
    for folder, task in held:
        if task.drawn:
            suites.setdefault(folder, {})[task] = task.load(folder, chosen)
    return suites


def _write_review(
    unanswered: Datasets, chosen: Choices, attachments: Attachments, args: argparse.Namespace
) -> None:
    """Write the page on which a person looks over some datasets that no model has answered."""
    _warn_of_unused_images(args, (task for suites in unanswered.values() for task in suites))
    suites = [suite for of_folder in unanswered.values() for suite in of_folder.values()]
    html = review_page.make(unanswered, chosen, attachments)
    inputs = [path for suite in suites for path in suite.files]
    _save({args.output.parent: {args.output.name: html}}, inputs, args)
    note_fields(*(suite.mapping for suite in suites))
    console.show(
        f"wrote {args.output}. No model has answered yet, so the page shows the cases for you to "
        "look over."
    )


def _write_report(chosen: Choices, attachments: Attachments, args: argparse.Namespace) -> None:
    """Score the named or the cached runs, and write their page and its charts."""
    sources = runs.named_or_cached(args.predictions, chosen)
    gathered = runs.score(sources, _last_rule_of_each_task(args.scoring), chosen)
    _warn_of_unused_images(args, gathered.by_task)
    page = report_page.make(gathered, attachments)
    charts = {f"{figure.name}.svg": figure.svg for figure in page.figures}
    charts_folder = args.figures or _charts_folder(args.output, charts)
    folders = {args.output.parent: {args.output.name: page.html}}
    if charts_folder.resolve() == args.output.parent.resolve():
        folders[args.output.parent] |= charts
    elif charts:
        folders[charts_folder] = charts
    _save(folders, gathered.inputs, args)
    gathered.sign_off()
    saved_charts = f", and {plural(len(charts), 'figure')} in {charts_folder}" if charts else ""
    console.show(f"wrote {args.output}{saved_charts}")


def _last_rule_of_each_task(named: Sequence[str]) -> list[str]:
    """Return the last of the named rules that each task has. A task's tables show only one rule."""
    last_rules = []
    for task in registry.TASKS.values():
        last_rules += [rule for rule in named if rule in task.rules.names][-1:]
    return list(dict.fromkeys(last_rules))


def _warn_of_unused_images(args: argparse.Namespace, tasks: Iterable[Task]) -> None:
    if args.images and not any("image" in task.conditions.values() for task in tasks):
        console.warn("--images has no effect, since the page shows no OTC case.")


def _charts_folder(page: Path, charts: Mapping[str, str]) -> Path:
    """Return the folder in which a page's charts are saved unless the user names one.

    It is `figures` beside the page. The page gets a folder of its own if it has one already, or if
    writing into `figures` could replace the charts of another page or the files of a user.
    """
    shared_folder = page.parent / "figures"
    page_folder = beside(page, "-figures")
    making = _making(page)
    earlier_calls = folder_records.read(shared_folder)
    has_other_charts = not all(map(making.takes_the_place_of, earlier_calls))
    is_taken = has_other_charts or folder_records.foreign_files(shared_folder, charts, making)
    return page_folder if is_taken or page_folder.is_dir() else shared_folder


def _making(page: Path) -> folder_records.Making:
    """Return what a folder's record says of the call that wrote a page."""
    return folder_records.Making("report", [page.name])


def _save(
    folders: Mapping[Path, Mapping[str, str]], inputs: Sequence[Path], args: argparse.Namespace
) -> None:
    """Write each folder's files, unless that would replace one that `report` did not write."""
    folder_records.write(folders, _making(args.output), [*inputs, *page_parts.files()], args.force)


if __name__ == "__main__":
    sys.exit(console.run(main))
