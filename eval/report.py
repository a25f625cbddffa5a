"""Write one HTML page on both benchmarks: tables, charts and a browser of every answer.

The page uses no network. Its charts are also written as SVG.
"""

import base64
import json
import re
import sys
from collections.abc import Iterable, Iterator
from html import escape
from pathlib import Path

from decoylib.analysis import case_browser, options, rule_differences, runs
from decoylib.base import console, releases, tables
from decoylib.base.charts import Figure
from decoylib.base.console import Options
from decoylib.base.output_files import add_force_option, beside, encode, write_files
from decoylib.base.records import Row, read_text
from decoylib.scoring import bootstrap, judging
from decoylib.scoring.choices import Choices
from decoylib.scoring.task import Task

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
    options.add_runs_option(parser)
    options.add_rule_option(parser)
    add.folder("--images", "rendered OTC images (default: images)")
    add.flag("--embed-media", "put images and clips into the page, where it would link to them")
    options.add_options(parser)
    bootstrap.add_options(parser)
    add_force_option(parser)
    args = parser.parse_args(argv)

    found = runs.score(args.predictions, [args.scoring] if args.scoring else [], Choices.of(args))
    images = releases.named_images(args.images)
    if images and not any("image" in task.conditions.values() for task in found.by_task):
        console.warn("--images has no effect without an OTC run.")
    attachments = case_browser.Attachments(args.output, embed=args.embed_media)
    body, drawn, browsed = _warnings(found.unused), list[Figure](), dict[str, Row]()
    for task, scores in found.by_task.items():
        every = {
            score: [score if r == score.rule else judging.under(score, r) for r in task.rules]
            for score in scores
        }
        browsed[task.name] = case_browser.of_task(every, images, attachments)
        drawn += (figures := task.figures(scores))
        body += _section(task, every, figures)
    datasets = [score.dataset for score in found.scores]
    data = {"tasks": browsed, "media": attachments.listed}
    parts = {
        "SCRIPT": read_text(_SCRIPT),
        "DATASETS": escape("; ".join(dict.fromkeys(datasets))),
        "BODY": "\n".join(body),
        "DATA": json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    }
    folder = args.figures or _figures_folder(args.output, drawn)
    files = {
        args.output: re.sub(
            "@(DATASETS|BODY|DATA|SCRIPT)@", lambda slot: parts[slot[1]], read_text(TEMPLATE)
        )
    }
    files |= {folder / f"{figure.name}.svg": figure.svg for figure in drawn}
    write_files(files, inputs=[*found.inputs, TEMPLATE, _SCRIPT], force=args.force)
    found.sign_off()
    console.show(f"wrote {args.output}, and {len(drawn)} figures in {folder}")
    return 0


def _warnings(warnings: Iterable[str]) -> list[str]:
    return [f"<p class=warning>{escape(warning)}</p>" for warning in warnings]


def _html_figure(figure: Figure) -> str:
    svg = figure.linked.replace('role="img"', 'role="group"', 1)
    file = f"data:image/svg+xml;base64,{base64.b64encode(encode(figure.svg)).decode()}"
    return (
        f"<figure><div class=wide>{svg}</div><figcaption>{escape(figure.caption)} "
        f'<a download="{figure.name}.svg" href="{file}">Download SVG</a></figcaption></figure>'
    )


def _section(task: Task, every: rule_differences.Runs, figures: list[Figure]) -> Iterator[str]:
    yield f"<h2 id={task.name}>{task.question or task.title}</h2>"
    yield from _warnings(runs.Gathered(list(every)).warnings + rule_differences.frail_gaps(every))
    yield from map(tables.html, task.report_tables(list(every)))
    yield from map(_html_figure, figures)
    if table := task.rule_table([score for own in every.values() for score in own]):
        yield from ("<h3>Each model under every rule</h3>", tables.html(table))
        answers = rule_differences.commonest(every)
        yield tables.html(answers) if answers else "<p>The rules agree on every answer.</p>"


def _figures_folder(page: Path, drawn: list[Figure]) -> Path:
    """Return `figures` beside the page, unless another page's figures would be lost there."""
    shared, own = page.parent / "figures", beside(page, "-figures")
    earlier = page.read_bytes() if page.is_file() else b""
    for figure in drawn:
        path = shared / f"{figure.name}.svg"
        if (
            path.is_file()
            and (svg := path.read_bytes()) != encode(figure.svg)
            and not (svg in earlier or base64.b64encode(svg) in earlier)
        ):
            return own
    return own if own.is_dir() else shared


if __name__ == "__main__":
    sys.exit(console.run(main))
