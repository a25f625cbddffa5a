"""The report on some runs: for each task a section of tables and charts, then the case browser."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import NamedTuple

from ..base import tables
from ..base.charts import Figure
from ..base.console import excerpt, plural, tracked
from ..base.output_files import encode
from ..base.tables import Table
from ..scoring.score import Score
from ..scoring.task import Task
from ..tasks import captions
from ..tasks.registry import PRESENTATIONS
from . import diagnosis, page_parts, shown_answers
from .attachments import Attachments, data_address
from .case_browser import CaseBrowser
from .gathered import Gathered
from .shown_answers import ShownAnswer

_SCRIPTS = ("view.js", "filters.js", "controls.js", "answer_text.js", "cards.js", "case_list.js")
_DISPUTES_SHOWN = 12


class ReportPage(NamedTuple):
    html: str
    figures: list[Figure]


def make(gathered: Gathered, attachments: Attachments) -> ReportPage:
    """Return the page on some scores, and the charts that it shows."""
    by_task = gathered.headline
    browsers = {task: CaseBrowser(scores[0], attachments) for task, scores in by_task.items()}
    answers: dict[Task, list[ShownAnswer]] = {task: [] for task in by_task}
    every_run = [score for scores in by_task.values() for score in scores]
    for score in tracked("runs added to the page:", every_run):
        of_run = shown_answers.of_run(score)
        browsers[score.task].add(score, of_run)
        answers[score.task] += of_run.values()
    figures = {task: _figures(scores) for task, scores in by_task.items()}
    body = [page_parts.warnings(gathered.unused)]
    for task, scores in by_task.items():
        body += _section(scores, figures[task])
        body += _comparison_of_rules(scores, answers[task])
    tasks = {task.name: browser.as_row() for task, browser in browsers.items()}
    html = page_parts.page(
        "report.html",
        _SCRIPTS,
        {"tasks": tasks, "media": attachments.listed},
        TITLE="decoybench report",
        DATASETS=escape(captions.datasets(score.dataset for score in gathered.scores)),
        BODY="\n".join(body),
    )
    return ReportPage(html, [figure for of_task in figures.values() for figure in of_task])


def _figures(scores: Sequence[Score]) -> list[Figure]:
    """Return a task's own charts, and then that of the causes if the runs have any."""
    figures = PRESENTATIONS[scores[0].task].figures(scores)
    of_causes = diagnosis.figure(scores)
    return [*figures, of_causes] if of_causes else figures


def _section(scores: Sequence[Score], figures: Iterable[Figure]) -> Iterator[str]:
    """Yield the HTML of a task's heading, warnings, tables and charts."""
    task = scores[0].task
    presentation = PRESENTATIONS[task]
    yield f"<h2 id={task.name}>{escape(presentation.question or task.title)}</h2>"
    yield page_parts.warnings(Gathered(list(scores)).warnings)
    for table in presentation.report_tables(scores):
        yield tables.html(captions.cautioned(table, scores))
    yield from map(_figure_html, figures)


def _figure_html(figure: Figure) -> str:
    """Return a chart with its caption, and a link that saves the chart as a file."""
    # A screen reader does not look into an image, and so it would miss the chart's links.
    svg = figure.linked.replace('role="img"', 'role="group"', 1)
    address = data_address("image/svg+xml", encode(figure.svg))
    return (
        f"<figure><div class=wide>{svg}</div><figcaption>{escape(figure.caption)} "
        f'<a download="{figure.name}.svg" href="{address}">Download SVG</a></figcaption></figure>'
    )


def _comparison_of_rules(scores: Sequence[Score], answers: Iterable[ShownAnswer]) -> Iterator[str]:
    """Yield the HTML that shows how a task's rules differ, if it has more than one."""
    task = scores[0].task
    under_every_rule = [score.under(rule) for score in scores for rule in task.rules.names]
    rates = PRESENTATIONS[task].rule_table(under_every_rule)
    if not rates:
        return
    yield "<h3>Each model under every rule</h3>"
    yield tables.html(rates)
    yield page_parts.warnings(
        f"{score.model}: {plural(len(score.unread), 'answer')} cannot be read under {score.rule}. "
        "This table counts the labels that they have all the same."
        for score in under_every_rule
        if score.unread
    )
    disputed = [answer for answer in answers if answer.dispute]
    if disputed:
        yield tables.html(_commonest_disputes(task, disputed))
    else:
        yield "<p>All the rules give every answer the same label.</p>"


def _commonest_disputes(task: Task, disputed: Sequence[ShownAnswer]) -> Table:
    """Return a table of the commonest answers to which the rules give different labels."""
    disputes = [answer.dispute for answer in disputed]
    examples = dict(zip(disputes, disputed, strict=True))
    header = ["Answer", *task.rules.names, "Times"]
    last_column = len(header) - 1
    rows = []
    links = tables.Links()
    for row, (dispute, times) in enumerate(Counter(disputes).most_common(_DISPUTES_SHOWN)):
        answer = examples[dispute]
        rows.append([excerpt(answer.text.strip(), 50), *answer.labels, str(times)])
        links[row, last_column] = tables.view(task.name, dispute=dispute)
    caption = (
        f"The rules give different labels to {plural(len(disputed), 'answer')}. The table shows "
        "the commonest of those, with the label under each rule."
    )
    return Table(caption, header, rows, last_column, links=links)
