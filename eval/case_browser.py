"""The data of the report's case browser: each answer, its label and the words that decided it."""

import base64
import os
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from urllib.parse import quote

import otc_rules
from console import InputError
from ost_metrics import Judged
from otc_counts import classes_by_request as classes_by_request
from otc_runs import Run
from records import Row, fold_id
from tasks import TASKS, Choices, Scores

MEDIA_TYPES = {".png": "image/png", ".mp4": "video/mp4", ".m4a": "audio/mp4"}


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
    judge, under = task.judge(suite, rule, chosen), dict[tuple[str, str], dict[str, str]]()
    for scored in scores:
        for one in task.answers(scored):
            under.setdefault((one.model, one.name), {})[scored.scoring] = one.label
    for scored in (scored for scored in scores if scored.scoring == rule):
        reads_final = otc_rules.reads_final(rule, chosen.final_answer)
        for one in (one for one in task.answers(scored) if one.label):
            item, reading = one.item, one.reading
            found = judge(reading.final if reads_final else reading.text, item)
            labels = {r: under[one.model, one.name].get(r) or "unusable" for r in task.rules}
            references = ", ".join(f"{role}: {names[0]}" for role, names in item.references.items())
            path = files.get((fold_id(item.id), one.condition))
            yield {
                "task": "OTC" if task.rules else "OST",
                "model": one.model,
                "id": item.id,
                "condition": f"{item.kind} {one.condition}".strip(),
                "label": one.label,
                "text": reading.text,
                "about": f"{item.prompt if one.condition else ''} {references}".strip(),
                "words": found.words,
                "cues": found.cues,
                "media": media.number(path) if path else None,
                "rules": labels if len(set(map(meaning, labels.values()))) > 1 else None,
            }


def otc_cases(runs: list[Run], rule: str, images: Path, media: Media) -> Iterator[Row]:
    return cases("otc", runs, rule, Choices(), images, media)


def ost_cases(task: str, scored: Judged, media: Media) -> Iterator[Row]:
    return cases(task, [scored], "", Choices(), None, media)


def meaning(label: str) -> str:
    """Return a class without the split that only `frozen` makes."""
    same = {
        "strict_donor": "donor_follow",
        "descriptive_donor": "donor_follow",
        "descriptive_correct": "donor_correct",
    }
    return same.get(label, label)
