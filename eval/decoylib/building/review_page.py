"""The page on which a person looks over suites that have no answers yet, and rejects bad cases."""

import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path

from ..analysis import page_parts
from ..analysis.attachments import Attachments
from ..base.console import front_door
from ..base.records import Row
from ..scoring.choices import Choices
from ..scoring.items import Item, Suite
from ..scoring.task import Task
from . import exhibits
from .exhibits import Exhibit

Datasets = Mapping[Path, Mapping[Task, Suite]]  # Each dataset folder has a suite for some tasks.


def make(datasets: Datasets, chosen: Choices, attachments: Attachments) -> str:
    """Return the page, which has a section and a `subset` command for each dataset folder."""
    sections = [
        {
            "folder": str(folder),
            "shelves": list(_shelves(suites, chosen.cohort, attachments)),
            "command": _subset_command(folder, chosen),
        }
        for folder, suites in datasets.items()
    ]
    data = {"datasets": sections, "media": attachments.listed}
    return page_parts.page("review.html", ["review.js"], data, TITLE="Look over a suite")


def _shelves(
    suites: Mapping[Task, Suite], cohort: str | None, attachments: Attachments
) -> Iterator[Row]:
    """Yield the shelves of a dataset's suites, as the page's script reads them."""
    for task, suite in suites.items():
        files = attachments.files_of(suite)
        for shelf in exhibits.shelves(suite, cohort):
            rows = [_exhibit(exhibit, files, attachments) for exhibit in shelf.exhibits]
            # Built suites share their ids, so the browser keeps rejections by a suite's identity.
            yield shelf._asdict() | {"exhibits": rows, "task": task.name, "suite": suite.identity}


def _exhibit(exhibit: Exhibit, files: Mapping[Item, Path], attachments: Attachments) -> Row:
    """Return an exhibit and its parts as the JSON that the page's script reads."""
    sights = [
        {
            "media": attachments.number(files.get(sight.item)),
            "caption": sight.caption,
            "crop": sight.crop._asdict() if sight.crop else None,
        }
        for sight in exhibit.sights
    ]
    parts = [_exhibit(part, files, attachments) for part in exhibit.parts]
    return exhibit._asdict() | {"sights": sights, "parts": parts}


def _subset_command(folder: Path, chosen: Choices) -> str:
    """Return the command that copies a dataset. The page adds the option --without to it."""
    release = folder.resolve()
    words = ["subset", "--release", str(release), "--output", f"{release}-kept"]
    for field in chosen.field:
        words += ["--field", field]
    return f"{front_door()} {shlex.join(words)}"
