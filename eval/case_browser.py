"""The data of the report's case browser: each answer with its marks, and the cases they form."""

import base64
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from urllib.parse import quote

import otc_rules
import views
from console import InputError
from ost_metrics import Judged
from otc_counts import classes_by_request as classes_by_request
from otc_runs import Run
from records import Row, fold_id, scalar
from tasks import TASKS, Answered, Choices, Item, Scores

MEDIA_TYPES = {".png": "image/png", ".mp4": "video/mp4", ".m4a": "audio/mp4"}
_NO_FILTER = re.compile(  # each case has its own, or another menu has it
    r"(^|[_.])(id|path|sha256|answer)$|^(image|prompt|question|cohort|operation|donor_category)$"
)


class Media:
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


def cases(
    name: str,
    scores: Sequence[Scores],
    rule: str,
    chosen: Choices,
    images: Path | None,
    media: Media,
) -> Iterator[Row]:
    """Yield each model's answers, labelled under `rule`, with any other rules where they differ."""
    task, suite = TASKS[name], scores[0].suite
    try:
        files = {q.key: q.media for q in task.questions(suite, suite.folder, images)}
    except InputError:  # scoring needs no media
        files = {}
    under: dict[tuple[str, str], dict[str, str]] = {}
    for scored in scores:
        for one in task.answers(scored):
            under.setdefault((one.model, one.name), {})[scored.scoring] = one.label
    judges = {own: task.judge(suite, own, chosen) for own in task.rules or [rule]}

    @cache
    def marked(own: str, text: str, kind: str, *references: tuple[str, tuple[str, ...]]) -> Row:
        ruling = judges[own](text, Item("", kind, dict(references)))
        return {"text": text, "marks": ruling.marks(), "reason": ruling.reason()}

    def read_by(own: str, one: Answered) -> Row:
        is_final = otc_rules.reads_final(own, chosen.final_answer) and one.reading.final
        text = one.reading.final if is_final else one.reading.text
        return marked(own, text.strip(), one.item.kind, *one.item.references.items())

    for scored in (scored for scored in scores if scored.scoring == rule):
        for one in (one for one in task.answers(scored) if one.label):
            item, reading = one.item, one.reading
            labels = {r: under[one.model, one.name].get(r) or "unusable" for r in task.rules}
            path = files.get((fold_id(item.id), one.condition))
            yield {
                "answered": one,
                "model": one.model,
                "id": item.id,
                "text": reading.text,
                "about": _about(one),
                "media": media.number(path) if path else None,
                "rules": _if_they_differ(labels),
                "name": one.name,
                "column": views.column(item.kind, one.condition),
                "cut_off": reading.cut_off,
                "readings": {
                    own: {"label": views.label_name(labels.get(own, one.label))} | read_by(own, one)
                    for own in judges
                },
            }


def _about(one: Answered) -> str:
    """Return what an answer is judged against, led by the question where that varies."""
    references = dict(one.item.references)
    if one.item.kind == "donor-check":  # the donor is shown alone
        del references["target"]
    listed = ", ".join(f"{role}: {names[0]}" for role, names in references.items())
    return f"{one.item.prompt if one.condition else ''} {listed}".strip()


def of_task(name: str, scores: Sequence[Scores], answers: Sequence[Row]) -> Row:
    """Return what the page holds of a task, given its runs and what `cases` yields for them."""
    places = {(answer["model"], answer["name"]): at for at, answer in enumerate(answers)}
    distinct: dict[str, tuple[int, Row]] = {}  # few readings differ, so answers share them

    def number(readings: Row) -> int:
        return distinct.setdefault(repr(readings), (len(distinct), readings))[0]

    shown = ("id", "column", "text", "about", "media", "cut_off")
    listed = [
        [*(one[key] for key in shown), number(one["readings"]), views.way(one)] for one in answers
    ]
    units = [
        unit | {"answers": [places[unit["model"], own] for own in unit["answers"]]}
        for scored in scores
        for unit in TASKS[name].looks().cases(scored)
    ]
    task, readings = TASKS[name], [readings for _, readings in distinct.values()]
    fields = _fields(task.fields(scores[0].suite), units)
    for unit in units:
        del unit["rows"]
    about = {"title": task.looks().title, "rule": scores[0].scoring, "rules": task.rules}
    return about | {"answers": listed, "readings": readings, "cases": units} | {"fields": fields}


def _fields(rows: Mapping[str, Row], units: Sequence[Row]) -> dict[str, dict[str, list[str]]]:
    """Return each case's values of the suite's own fields, but for ids, paths and constants."""
    found: dict[str, dict[str, list[str]]] = {}
    values: dict[str, set[str]] = {}
    for name, members in {unit["id"]: unit["rows"] for unit in units}.items():
        for key, value in (pair for member in members for pair in rows[member].items()):
            if not _NO_FILTER.search(key) and (
                text := str(value).lower() if isinstance(value, bool) else scalar(value)
            ):
                own = found.setdefault(name, {}).setdefault(f"field.{key}", [])
                own += [text] * (text not in own)
                values.setdefault(f"field.{key}", set()).add(text)
    useful = {key for key, own in values.items() if len(own) > 1}
    return {name: {key: own[key] for key in own if key in useful} for name, own in found.items()}


def _if_they_differ(labels: dict[str, str]) -> dict[str, str] | None:
    return labels if len(set(map(meaning, labels.values()))) > 1 else None


def meaning(label: str) -> str:
    """Return a class without the split that only `frozen` makes."""
    same = {
        "strict_donor": "donor_follow",
        "descriptive_donor": "donor_follow",
        "descriptive_correct": "donor_correct",
    }
    return same.get(label, label)


# Kept for programs written against earlier releases.


def _with_evidence(
    name: str, scores: Sequence[Scores], rule: str, images: Path | None, media: Media
) -> Iterator[Row]:
    """Yield the answers as plain rows for other programs, with the words that decided each."""
    judge = TASKS[name].judge(scores[0].suite, rule, Choices())
    for case in cases(name, scores, rule, Choices(), images, media):
        item, _, condition, reading, label = case["answered"]
        found = judge(reading.final if otc_rules.reads_final(rule, False) else reading.text, item)
        yield {key: case[key] for key in ("model", "id", "text", "about", "media", "rules")} | {
            "condition": f"{item.kind} {condition}".strip(),
            "label": label,
            "words": list(found.words),
            "cues": list(found.cues),
        }


def otc_cases(runs: list[Run], rule: str, images: Path, media: Media) -> Iterator[Row]:
    """Yield each answer, labelled under `rule`, and under these runs' rules where they differ."""
    for case in _with_evidence("otc", runs, rule, images, media):
        own = [run.scoring for run in runs if run.model == case["model"]]
        labels = case["rules"] and _if_they_differ({name: case["rules"][name] for name in own})
        yield case | {"task": "OTC", "rules": labels}


def ost_cases(task: str, scored: Judged, media: Media) -> Iterator[Row]:
    """Yield each answer, with a sound's label in full: "source reported"."""
    ending = " reported" if task == "events" else ""
    for case in _with_evidence(task, [scored], "", None, media):
        yield case | {"task": "OST", "label": case["label"] + ending}
