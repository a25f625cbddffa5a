"""Write one HTML page on both benchmarks: tables, charts and a browser of every answer.

The page uses no network. Its charts are also written as SVG.
"""

import base64
import json
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from html import escape
from pathlib import Path
from typing import Any

import bootstrap
import case_browser
import console
import figures
import headlines
import otc_rules
import releases
import studies
from console import Options
from gate import NothingToScore
from output_files import add_force_option, beside, encode, write_files
from records import Row, read_text
from report_tables import frail_gaps
from report_tables import html_table as html_table
from report_tables import rule_tables as rule_tables
from tasks import TASKS, Choices, Scores

TEMPLATE = Path(__file__).with_name("report.html")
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
    studies.add_runs_option(parser)
    studies.add_rule_option(parser)
    add.folder("--images", "rendered OTC images (default: images)")
    add.flag("--embed-media", "put images and clips into the page, where it would link to them")
    studies.add_options(parser)
    bootstrap.add_options(parser)
    add_force_option(parser)
    args = parser.parse_args(argv)

    chosen, rule = studies.choices(args), args.scoring or otc_rules.DEFAULT_RULE
    study = studies.score(args.predictions, [rule] if args.scoring else [], chosen)
    rows, images = study.headlines(), releases.named_images(args.images)
    if images and not study.otc:
        console.warn("--images has no effect without an OTC run.")
    drawn = figures.of_study(study, rule, rows)
    media, browsed = case_browser.Media(args.output, embed=args.embed_media), dict[str, Row]()
    body = _warnings(study.unused)
    for task, table in headlines.of_study(study, rows).items():
        scores = study.by_task[task]
        every_rule = _under_every_rule(task, scores, chosen)
        cases = list(case_browser.cases(task, every_rule, scores[0].scoring, chosen, images, media))
        browsed[task] = case_browser.of_task(task, scores, cases)
        body.append(f"<h2 id={task}>{TASKS[task].question}</h2>")
        doubts = console.merged(warning for scored in scores for warning in scored.named_warnings)
        body += _warnings([*doubts, *(frail_gaps(every_rule, rule) if TASKS[task].rules else ())])
        body += TASKS[task].looks().in_report(table, scores, rows[task])
        body += [_html_figure(figure) for figure in drawn if figure.name.startswith(task)]
        body += rule_tables(every_rule, cases) if TASKS[task].rules else []
    datasets = [scored.dataset for scored in study.scores]
    data = {"tasks": browsed, "media": media.listed}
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
    write_files(files, inputs=[*study.inputs, *args.lexicon, TEMPLATE, _SCRIPT], force=args.force)
    studies.sign_off(study)
    console.show(f"wrote {args.output}, and {len(drawn)} figures in {folder}")
    return 0


def _warnings(warnings: Iterable[str]) -> list[str]:
    return [f"<p class=warning>{escape(warning)}</p>" for warning in warnings]


def _html_figure(figure: figures.Figure) -> str:
    svg = figure.linked.replace('role="img"', 'role="group"', 1)
    file = f"data:image/svg+xml;base64,{base64.b64encode(encode(figure.svg)).decode()}"
    return (
        f"<figure><div class=wide>{svg}</div><figcaption>{escape(figure.caption)} "
        f'<a download="{figure.name}.svg" href="{file}">Download SVG</a></figcaption></figure>'
    )


def _under_every_rule(task: str, scores: list[Scores], chosen: Choices) -> list[Any]:
    """Return each run under each rule. The others leave out what they cannot read."""
    own, lenient, found = TASKS[task], chosen._replace(allow_partial=True), []
    for scored in scores:
        for rule in own.rules or [scored.scoring]:
            if rule == scored.scoring:
                found.append(scored)
            else:
                with suppress(NothingToScore):
                    found += own.score(scored.suite, scored.sources, rule, lenient, False)
    return found


def _figures_folder(page: Path, drawn: list[figures.Figure]) -> Path:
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
