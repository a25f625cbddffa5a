"""Write one HTML page on both benchmarks: tables, charts and a browser of every answer.

The page uses no network. Its charts are also written as SVG.
"""

import json
import re
import sys
from collections import Counter
from contextlib import suppress
from html import escape
from pathlib import Path
from typing import Any

import bootstrap
import case_browser
import console
import figures
import headlines
import otc_counts
import otc_rules
import otc_runs
import otc_tables
import releases
import studies
from gate import NothingToScore
from headlines import Table
from output_files import add_force_option, beside, encode, write_files
from records import Row, read_text
from tasks import TASKS, Choices, Scores

TEMPLATE = Path(__file__).with_name("report.html")


def main(argv: list[str]) -> int:
    parser = console.parser(
        __doc__,
        "--output outputs/report.html",
        "--release OTC-Bench --predictions a.jsonl b.jsonl --output outputs/report.html",
    )
    add = parser.add_argument
    add(
        "--output",
        type=Path,
        default=Path("outputs/report.html"),
        metavar="F",
        help="default: %(default)s",
    )
    add(
        "--figures",
        type=Path,
        metavar="D",
        help="folder for the SVGs (default: figures beside the page, or PAGE-figures if taken)",
    )
    studies.add_runs_option(parser)
    studies.add_rule_option(parser)
    add("--images", type=Path, metavar="D", help="rendered OTC images (default: images)")
    add(
        "--embed-media",
        action="store_true",
        help="put images and clips into the page, where it would link to them",
    )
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
    media, cases = case_browser.Media(args.output, embed=args.embed_media), list[Row]()
    every_rule = {task: _under_every_rule(task, own, chosen) for task, own in study.by_task.items()}
    for task, scores in study.by_task.items():
        cases += case_browser.cases(
            task, every_rule[task], scores[0].scoring, chosen, images, media
        )

    warnings = "".join(f"<p class=warning>{escape(warning)}</p>" for warning in study.warnings)
    heading = f"<summary>Warnings: {len(study.warnings)}</summary>"
    body = [f"<details>{heading}{warnings}</details>"] if warnings else []
    for task, table in headlines.of_study(study, rows).items():
        body += [f"<h2 id={task}>{TASKS[task].question}</h2>", html_table(table)]
        for figure in (figure for figure in drawn if figure.name.startswith(task)):
            body.append(
                f"<figure><div class=wide>{figure.svg}</div>"
                f"<figcaption>{escape(figure.caption)}</figcaption></figure>"
            )
        body += rule_tables(every_rule[task], cases) if TASKS[task].rules else []
    datasets = [scored.dataset for scored in study.scores]
    data = {
        "columns": list(cases[0]),
        "cases": [list(case.values()) for case in cases],
        "media": media.listed,
    }
    parts = {
        "DATASETS": escape("; ".join(dict.fromkeys(datasets))),
        "BODY": "\n".join(body),
        "DATA": json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    }
    folder = args.figures or _figures_folder(args.output, drawn)
    files = {
        args.output: re.sub(
            "@(DATASETS|BODY|DATA)@", lambda slot: parts[slot[1]], read_text(TEMPLATE)
        )
    }
    files |= {folder / f"{figure.name}.svg": figure.svg for figure in drawn}
    write_files(files, inputs=[*study.inputs, *args.lexicon, TEMPLATE], force=args.force)
    studies.sign_off(study)
    console.show(f"wrote {args.output}, and {len(drawn)} figures in {folder}")
    return 0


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
            and svg not in earlier
        ):
            return own
    return own if own.is_dir() else shared


def html_table(table: Table) -> str:
    def row(cells: list[str], tag: str) -> str:
        styled = (
            f"<{tag}{' class=number' if at >= table.left else ''}>{escape(cell)}</{tag}>"
            for at, cell in enumerate(cells)
        )
        return f"<tr>{''.join(styled)}</tr>"

    rows = row(table.header, "th") + "".join(row(cells, "td") for cells in table.rows)
    return (
        "<figure><div "
        f"class=wide><table>{rows}</table></div><figcaption>{escape(table.caption)}</figcaption></figure>"
    )


def rule_tables(runs: list[otc_runs.Run], cases: list[Row]) -> list[str]:
    """Return each model under every rule, and the commonest answers on which they differ."""
    rows = [
        [
            cohort,
            run.model,
            run.scoring,
            str(len(items)),
            *headlines.rates(otc_counts.counts(items)),
        ]
        for run in runs
        for cohort, items in otc_tables.pools(run).items()
    ]
    header = ["Cohort", "Model", "Rule", "Pairs", *headlines.RATES]
    caption = (
        "Answers in %. Published numbers use frozen and format_tolerant; compare only scores "
        "under one rule."
    )
    found = [
        "<h3>Each model under every rule</h3>",
        html_table(Table(caption, header, sorted(rows, key=lambda row: row[0]), 3)),
    ]
    differing = Counter(
        (case["text"], *map(case["rules"].get, otc_rules.RULES)) for case in cases if case["rules"]
    )
    listed = [
        [console.excerpt(text.strip(), 50), *labels, str(n)]
        for (text, *labels), n in differing.most_common(12)
    ]
    caption = (
        f"The rules differ on {differing.total():,} answers. These are the commonest; the case "
        "browser has them all."
    )
    return [
        *found,
        html_table(
            Table(caption, ["Answer", *otc_rules.RULES, "Times"], listed, 1 + len(otc_rules.RULES))
        )
        if listed
        else "<p>The rules agree on every answer.</p>",
    ]


if __name__ == "__main__":
    sys.exit(console.run(main))
