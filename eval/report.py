"""Write one HTML page on both benchmarks: tables, charts and a browser of every answer.

The page uses no network. Its charts are also written as SVG.
"""

import json
import re
import sys
from collections import Counter
from html import escape
from pathlib import Path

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
from headlines import Table
from output_files import add_force_option, write_files
from records import Row, read_text

TEMPLATE = Path(__file__).with_name("report.html")
SECTIONS = {
    "otc": "OTC: does the model name the patch, or the object under it?",
    "events": "OST: does the model report what it hears, or what it sees?",
    "clash": "OST: does the model follow the speech, or the subtitle?",
}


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
        help="folder for the SVGs (default: figures, beside the page)",
    )
    studies.add_runs_option(parser)
    add(
        "--scoring",
        choices=otc_rules.RULES,
        default=otc_rules.DEFAULT_RULE,
        help="OTC rule of the charts (default: %(default)s)",
    )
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

    study = studies.score(args.predictions, [args.scoring], studies.choices(args))
    main_rows = otc_tables.main_table(study.otc, args.draws, args.seed)
    runs = [  # the other rules leave out what they cannot score
        otc_runs.score(run.suite, run.path, rule, cohort=args.cohort, partial=True)
        if rule != run.scoring
        else run
        for run in study.otc
        for rule in otc_rules.RULES
    ]
    summaries = headlines.ost_summaries(study)
    drawn = figures.draw(study, args.scoring, main_rows, summaries)
    media, cases = case_browser.Media(args.output, embed=args.embed_media), list[Row]()
    if study.otc:
        images = args.images or releases.images_folder(study.otc[0].suite.folder)
        cases += case_browser.otc_cases(runs, args.scoring, images, media)
    for task, scored in study.ost.items():
        cases += case_browser.ost_cases(task, scored, media)

    warnings = "".join(f"<p class=warning>{escape(warning)}</p>" for warning in study.warnings)
    heading = f"<summary>Warnings: {len(study.warnings)}</summary>"
    body = [f"<details>{heading}{warnings}</details>"] if warnings else []
    for task, table in headlines.tables(study, main_rows, summaries).items():
        body += [f"<h2 id={task}>{SECTIONS[task]}</h2>", html_table(table)]
        for figure in (figure for figure in drawn if figure.name.startswith(task)):
            body.append(
                f"<figure><div class=wide>{figure.svg}</div>"
                f"<figcaption>{escape(figure.caption)}</figcaption></figure>"
            )
        body += rule_tables(runs, cases) if task == "otc" else []
    datasets = [run.suite.name for run in study.otc] + [s.manifest.name for s in study.ost.values()]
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
    folder = args.figures or args.output.parent / "figures"
    files = {
        args.output: re.sub(
            "@(DATASETS|BODY|DATA)@", lambda slot: parts[slot[1]], read_text(TEMPLATE)
        )
    }
    files |= {folder / f"{figure.name}.svg": figure.svg for figure in drawn}
    write_files(files, inputs=[*study.inputs, *args.lexicon, TEMPLATE], force=args.force)
    console.show(
        "\n".join([*study.origins(), f"wrote {args.output}, and {len(drawn)} figures in {folder}"])
    )
    console.warn(*study.warnings)
    return 0


def html_table(table: Table) -> str:
    def row(cells: list[str], tag: str) -> str:
        styled = (
            f"<{tag}{' class=number' * (at >= table.left)}>{escape(cell)}</{tag}>"
            for at, cell in enumerate(cells)
        )
        return f"<tr>{''.join(styled)}</tr>"

    rows = row(table.header, "th") + "".join(row(cells, "td") for cells in table.rows)
    return (
        "<figure><div "
        f"class=wide><table>{rows}</table></div><figcaption>{escape(table.caption)}</figcaption></figure>"
    )


def rule_tables(runs: list[otc_runs.Run], cases: list[Row]) -> list[str]:
    """Return each model under all three rules, and the commonest answers on which they differ."""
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
        "<h3>Each model under all three rules</h3>",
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
        html_table(Table(caption, ["Answer", *otc_rules.RULES, "Times"], listed, 4))
        if listed
        else "<p>The rules agree on every answer.</p>",
    ]


if __name__ == "__main__":
    sys.exit(console.run(main))
