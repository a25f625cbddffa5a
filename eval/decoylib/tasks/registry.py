"""The tasks, and which of them a stored file belongs to: a run, a dataset, a signature."""

from pathlib import Path

from ..base.console import InputError, some
from ..base.signatures import Signature
from ..scoring.sources import Source
from ..scoring.task import Task
from . import clash, datasets, events, otc, probes, row_formats
from .clash_presentation import ClashPresentation
from .events_presentation import EventsPresentation
from .otc_presentation import OtcPresentation
from .otc_suite import OFFICIAL
from .presentation import Presentation

_ALL: list[Presentation] = [
    OtcPresentation(otc.TASK),
    EventsPresentation(events.Events()),
    ClashPresentation(clash.Clash()),
    probes.ProbesPresentation(probes.Probes()),
]
PRESENTATIONS = {presentation.task: presentation for presentation in _ALL}
TASKS = {task.name: task for task in PRESENTATIONS}
RULES = tuple(dict.fromkeys(rule for task in PRESENTATIONS for rule in task.rules.names if rule))


def task_of(source: Source) -> Task:
    """Return the task that a run answers, going by its first row."""
    line, row = next(source.numbered(), (1, {}))
    by_format = {task.rows: task for task in TASKS.values()}
    if fitting := row_formats.best_fit(row, by_format):
        return by_format[fitting]
    raise InputError(
        f"{source.name}, line {line}: no prediction; it has {some(row) or 'no keys'}. Convert it "
        "with `benchmark.py import`."
    )


def tasks_of(release: Path) -> list[Task]:
    """Return the tasks that a dataset holds."""
    return datasets.tasks_of(release, TASKS.values())


def find(given: Path | None, *tasks: Task) -> Path:
    """Return the dataset folder for any of the tasks: the given, the current, or the starter."""
    return datasets.find(given, tasks or TASKS.values(), TASKS.values())


def changed_parts(old: str, new: str) -> dict[str, tuple[str, str]]:
    """Return the parts in which two signatures differ, with "none" for a part that is absent.

    A part is passed over if one signature lacks it only because an early release wrote it.
    """
    before = Signature.parse(old)
    after = Signature.parse(new)
    names = list(before.parts | after.parts)
    # The first release signed no `inputs`. The official data never has that part.
    if not (before.inputs and after.inputs) and before.data not in OFFICIAL:
        names = [name for name in names if name != "inputs"]
    # The releases that signed no `stats` for OST signed no `conditions` either.
    if before.task.startswith("ost") and not (before.stats and after.stats):
        names = [name for name in names if name != "conditions"]
    both = {name: (before.parts.get(name, "none"), after.parts.get(name, "none")) for name in names}
    return {name: (was, now) for name, (was, now) in both.items() if was != now}
