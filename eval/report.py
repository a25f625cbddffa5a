"""Write one HTML page on both benchmarks: tables, charts and a browser of every answer.

The page uses no network. Its charts are also written as SVG.
"""

import base64
import json
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from itertools import combinations
from pathlib import Path

from decoylib.analysis import case_browser, diagnosis, options, runs
from decoylib.base import console, releases, tables
from decoylib.base.charts import Figure
from decoylib.base.console import Options, excerpt
from decoylib.base.output_files import add_force_option, beside, encode, write_files
from decoylib.base.records import Row, read_text
from decoylib.base.tables import Table
from decoylib.scoring import bootstrap, claims
from decoylib.scoring.choices import Choices
from decoylib.scoring.metrics import Part
from decoylib.scoring.task import Score, Task, cautioned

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
        every = {score: list(map(score.under, task.rules)) for score in scores}
        browsed[task.name] = case_browser.of_task(every, images, attachments)
        drawn += (figures := [*task.figures(scores), diagnosis.figure(scores)])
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
    rows, left = [[*examples[way], str(times)] for way, times in listed], 1 + len(task.rules)
    links = {(y, left): tables.view(task.name, way=way) for y, (way, _) in enumerate(listed)}
    caption = f"The rules differ on {differing.total():,} answers. These are the commonest."
    return (
        Table(caption, ["Answer", *task.rules, "Times"], rows, left, links=links) if rows else None
    )


def _frail_gaps(runs: Runs) -> list[str]:
    """Return a warning of the significant gaps between models that another rule would not show."""
    found = []
    for a, b in combinations(runs, 2):
        for key in (key for key in a.tallies if key[1] in a.task.decisive and key in b.tallies):
            gaps = {
                old.rule: _gaps(old, new, key) for old, new in zip(runs[a], runs[b], strict=True)
            }
            sizes = [size for size, _ in gaps.values()]
            (gap, by_cluster), low, high = gaps[a.rule], min(sizes), max(sizes)
            if claims.rests_on_rule(gap, low, high) and claims.sign_flips(by_cluster) < 0.05:
                said = tables.minus(f"{gap:+.1f} points, and {low:+.1f} to {high:+.1f} by rule")
                where = "/".join([*key[0], key[1]])
                found.append((-abs(gap), f"{b.model} minus {a.model} on {where} is {said}"))
    listed = "; ".join(text for _, text in sorted(found)[:3])
    more = f"; and {len(found) - 3} more" if len(found) > 3 else ""
    return [f"These gaps may be the rule's and not the models': {listed}{more}."] if found else []


def _gaps(a: Score, b: Score, key: tuple[Part, str]) -> tuple[float, list[int]]:
    """Return B minus A on the cases that they share: in points, and in each cluster."""
    old, new = a.tallies[key].counts, b.tallies[key].counts
    shared, by_cluster = old.keys() & new.keys(), Counter[str]()
    for item in shared:
        by_cluster[item.cluster] += new[item][0] - old[item][0]
    return 100 * by_cluster.total() / max(1, len(shared)), list(by_cluster.values())


def _html_figure(figure: Figure) -> str:
    svg = figure.linked.replace('role="img"', 'role="group"', 1)
    file = f"data:image/svg+xml;base64,{base64.b64encode(encode(figure.svg)).decode()}"
    return (
        f"<figure><div class=wide>{svg}</div><figcaption>{escape(figure.caption)} "
        f'<a download="{figure.name}.svg" href="{file}">Download SVG</a></figcaption></figure>'
    )


def _section(task: Task, every: Runs, figures: list[Figure]) -> Iterator[str]:
    yield f"<h2 id={task.name}>{task.question or task.title}</h2>"
    yield from _warnings(runs.Gathered(list(every)).warnings + _frail_gaps(every))
    yield from (tables.html(cautioned(own, every)) for own in task.report_tables(list(every)))
    yield from map(_html_figure, figures)
    if table := task.rule_table([score for own in every.values() for score in own]):
        yield from ("<h3>Each model under every rule</h3>", tables.html(table))
        answers = _commonest(every)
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
