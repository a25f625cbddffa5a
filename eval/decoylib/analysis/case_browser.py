"""The data of the report's case browser: each answer with its marks, and the cases they form."""

import base64
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from urllib.parse import quote

from ..base.console import InputError
from ..base.records import Row, as_text, fingerprint
from ..base.tables import label_name
from ..rules.rulings import explained
from ..scoring.items import Item
from ..scoring.score import Score
from ..scoring.task import Task
from ..tasks.registry import PRESENTATIONS
from .case_causes import CaseCauses

MEDIA_TYPES = {".png": "image/png", ".mp4": "video/mp4", ".m4a": "audio/mp4"}
_NO_FILTER = re.compile(  # each case has its own, or another menu has it
    r"(^|[_.])(id|path|sha256|answer)$|^(image|prompt|question|cohort|operation|donor_category)$"
)


class Attachments:
    """The files that cases refer to, each listed once: as links from the page, or embedded."""

    def __init__(self, page: Path, *, embed: bool) -> None:
        self.folder, self.embed = os.path.realpath(page.parent), embed
        self.listed: list[tuple[str, str]] = []
        self.number = cache(self.add)

    def add(self, path: Path) -> int | None:
        if not path.is_file() or not (kind := MEDIA_TYPES.get(path.suffix.lower())):
            return None
        if self.embed:
            address = f"data:{kind};base64,{base64.b64encode(path.read_bytes()).decode()}"
        else:
            try:
                address = quote(Path(os.path.relpath(path.resolve(), self.folder)).as_posix())
            except ValueError:  # on another Windows drive
                address = path.resolve().as_uri()
        self.listed.append((kind.partition("/")[0], address))
        return len(self.listed) - 1


def labels_by_rule(scores: Sequence[Score], item: Item) -> dict[str, str]:
    """Return an answer's label under each rule, from its model's scores."""
    labels = {}
    for score in scores:
        _, reading, ruling = score.answer(item)
        fault = reading.fault(needs_final=score.task.rules.reads_final(score.rule, score.chosen))
        labels[score.rule] = "unusable" if fault else label_name(ruling.meaning)
    return labels


def way(text: str, labels: Mapping[str, str]) -> str:
    """Return a name for an answer's text with its label under each rule, if the rules differ."""
    return fingerprint([text, list(labels.values())]) if len(set(labels.values())) > 1 else ""


def of_task(
    runs: Mapping[Score, Sequence[Score]], images: Path | None, attachments: Attachments
) -> Row:
    """Return what the page holds of a task, given each model's score and those under every rule."""
    first = next(iter(runs))
    task, suite, files = first.task, first.suite, {}
    with suppress(InputError):  # scoring needs no media
        suite.check_askable()
        files = {item: suite.media(item, images) for item in suite.items.values()}
    distinct: dict[str, tuple[int, Row]] = {}  # few readings differ, so answers share them
    listed, cards, members = list[list[object]](), [], {}

    def read_by(score: Score, item: Item, label: str) -> Row:
        _, reading, ruling = score.answer(item)
        is_final = task.rules.reads_final(score.rule, score.chosen)
        text = reading.final if is_final and reading.final else reading.text
        shift = len(text) - len(text.lstrip())
        marks = [(a - shift, b - shift, why and explained(why)) for a, b, why in ruling.marks()]
        is_right = ruling.meaning == task.right(item)
        said = {"label": label, "right": is_right, "text": text.strip()}
        return said | {"marks": marks, "reason": ruling.reason()}

    for score, every in runs.items():
        places = {item: at for at, item in enumerate(score.readings, len(listed))}
        causes = {
            blamed[0].item: blamed[0].cause.name for blamed in CaseCauses(score).by_case.values()
        }
        for item, reading in score.readings.items():
            labels = labels_by_rule(every, item)
            readings = {own.rule: read_by(own, item, labels[own.rule]) for own in every}
            number = distinct.setdefault(repr(readings), (len(distinct), readings))[0]
            shown = [
                item.id,
                PRESENTATIONS[task].column(item.group, item.slot),
                reading.text,
                _about(task, item),
            ]
            media = attachments.number(files[item]) if files else None
            listed.append([*shown, media, reading.cut_off, number, way(reading.text, labels)])
            listed[-1] += [item.group, causes.get(item, "")]
        for heading, items, described in PRESENTATIONS[task].cards(score):
            cards.append(heading | {"answers": [places[item] for item in items]})
            members[heading["id"]] = [suite.fields[item.id] for item in described]
    answered = sorted(
        dict.fromkeys(item for score in runs for item in score.readings),
        key=PRESENTATIONS[task].place,
    )
    return {
        "title": task.title,
        "rule": first.rule,
        "rules": list(filter(None, task.rules.names)),
        "columns": list(
            dict.fromkeys(PRESENTATIONS[task].column(i.group, i.slot) for i in answered)
        ),
        "answers": listed,
        "readings": [readings for _, readings in distinct.values()],
        "cases": cards,
        "fields": _fields(members),
    }


def _about(task: Task, item: Item) -> str:
    """Return what an answer is judged against, led by the question where that varies."""
    roles = [role for role in item.references if role in task.labels(item)] or item.references
    listed = ", ".join(f"{role}: {item.references[role][0]}" for role in roles)
    return f"{'' if task.prompt else item.prompt} {listed}".strip()


def _fields(members: Mapping[str, Sequence[Row]]) -> dict[str, dict[str, list[str]]]:
    """Return each case's values of the suite's own fields, but for ids, paths and constants."""
    found: dict[str, dict[str, list[str]]] = {}
    values: dict[str, set[str]] = {}
    for name, rows in members.items():
        for key, value in (pair for row in rows for pair in row.items()):
            if not (_NO_FILTER.search(key) or isinstance(value, list)) and (text := as_text(value)):
                own = found.setdefault(name, {}).setdefault(f"field.{key}", [])
                own += [text] * (text not in own)
                values.setdefault(f"field.{key}", set()).add(text)
    useful = {key for key, own in values.items() if len(own) > 1}
    return {name: {key: own[key] for key in own if key in useful} for name, own in found.items()}
