"""The data of the report's case browser: each answer, its label and the words that decided it."""

import base64
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from urllib.parse import quote

import event_scores
import object_answers
import otc_layout
import otc_rules
from console import InputError
from ost_metrics import Judged
from otc_runs import Run
from otc_suite import CONDITIONS
from records import Row, fold_id, inside, read_records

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


def otc_cases(runs: list[Run], rule: str, images: Path, media: Media) -> Iterator[Row]:
    """Yield each model's answers, labelled under `rule`, with the other rules where they differ."""
    suite = runs[0].suite
    requests = {fold_id(row["request_id"]): row for _, row in read_records(suite.files[0])}
    pictures = [
        media.number(otc_layout.image_path(images, row)) if row.get("image") else None
        for row in (requests[fold_id(name)] for name in suite.ids)
    ]
    matcher = object_answers.Matcher(suite.categories)

    @cache
    def evidence(answer: str, about_patch: bool, *categories: str) -> tuple[list[str], list[str]]:
        if rule != "semantic":
            return otc_rules.deciding_words(answer, categories), []
        verdict = matcher.read(answer, about_patch=about_patch)
        own = [mention for mention in verdict.mentions if mention.category in categories]
        return [m.words for m in own] + [verdict.refusal] * bool(verdict.refusal), [
            m.cue for m in own if m.cue
        ]

    for shown in (run for run in runs if run.scoring == rule):
        classes = {run.scoring: classes_by_request(run) for run in runs if run.model == shown.model}
        pairs = {
            at: (pair, slot) for pair, _ in shown.scored for slot, at in enumerate(pair.requests)
        }
        for at, (pair, slot) in pairs.items():
            roles = (
                {"target": pair.target}
                if slot < 2
                else {"donor": pair.donor}
                if slot == 4
                else {"target": pair.target, "donor": pair.donor}
            )
            labels = {name: own.get(at, "unusable") for name, own in classes.items()}
            words, cues = evidence(shown.answers[at], slot == 4, *roles.values())
            yield {
                "task": "OTC",
                "model": shown.model,
                "id": suite.ids[at],
                "condition": CONDITIONS[slot],
                "label": labels[rule],
                "text": shown.answers[at],
                "about": ", ".join(f"{role}: {name}" for role, name in roles.items()),
                "words": words,
                "cues": cues,
                "media": pictures[at],
                "rules": labels if len({meaning(label) for label in labels.values()}) > 1 else None,
            }


def classes_by_request(run: Run) -> dict[int, str]:
    return {
        at: name
        for pair, classes in run.scored
        for at, name in zip(pair.requests, classes, strict=True)
    }


def meaning(label: str) -> str:
    """Return a class without the split that only `frozen` makes."""
    same = {
        "strict_donor": "donor_follow",
        "descriptive_donor": "donor_follow",
        "descriptive_correct": "donor_correct",
    }
    return same.get(label, label)


def ost_cases(task: str, scored: Judged, media: Media) -> Iterator[Row]:
    folder = scored.manifest.path.parent.parent
    for row in scored.rows:
        case = scored.manifest.cases[fold_id(row["id"])]
        roles = list(case.references)
        try:
            clip = media.number(
                inside(
                    folder,
                    case.row.get("media_path" if row["condition"] == "av" else "audio_path"),
                    "",
                )
            )
        except InputError:  # scoring needs no media
            clip = None
        references = ", ".join(f"{role}: {case.references[role][0]}" for role in roles)
        yield {
            "task": "OST",
            "model": row["model"],
            "id": row["id"],
            "condition": f"{case.operation} {row['condition']}",
            "label": row["label"] if task == "clash" else f"{event_scores.label(row)} reported",
            "text": row["answer" if task == "clash" else "description"],
            "about": f"{case.question} {references}".strip(),
            "words": [row[f"{role}_words"] for role in roles if row[f"{role}_words"]],
            "cues": [row[f"{role}_cue"] for role in roles if row.get(f"{role}_cue")],
            "media": clip,
            "rules": None,
        }
