"""What a model is asked: one exact prompt and one media file per question, and no label."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import manifests
import otc_layout
import releases
from console import InputError
from ost_answers import TEXT_KEYS
from records import Row, fingerprint, fold_id, fold_key, inside, scalar

EVENTS_PROMPT = "Describe all salient sounds you hear in this clip."
ANSWER_KEYS = {"otc": "answer"} | TEXT_KEYS
Key = tuple[str, str]  # folded id and condition, which is "" for OTC


class Question(NamedTuple):
    id: str
    condition: str
    prompt: str
    media: Path
    rgb_sha256: str = ""

    @property
    def key(self) -> Key:
        return fold_id(self.id), self.condition

    @property
    def name(self) -> str:
        """The id and the condition in one string, as batch files need."""
        return f"{self.id}:{self.condition}" if self.condition else self.id


def load(
    release: Path,
    task: str,
    *,
    audio_only: bool,
    images: Path | None = None,
    fields: Sequence[str] = (),
    data: Path | None = None,
) -> list[Question]:
    """Return a task's questions in the dataset's order. CLASH always has both conditions."""
    path = data or releases.manifest(release, task)
    if task == "otc":
        checks = dict.fromkeys(("request_id", "image", "prompt"), otc_layout.is_text)
        folder = images or releases.images_folder(release)
        return [
            Question(
                name,
                "",
                row["prompt"],
                otc_layout.image_path(folder, row),
                scalar(row.get("rgb_sha256")),
            )
            for name, row in otc_layout.read_table(path, checks).items()
        ]
    cases = sorted(
        manifests.load(path, task, fields, references=False).cases.values(),
        key=lambda case: case.line,
    )
    conditions = {"av": "media_path"} | (
        {"audio_only": "audio_path"} if audio_only or task == "clash" else {}
    )
    asked = []
    for case in cases:
        place, prompt = (
            f"{path}, line {case.line}",
            case.question if task == "clash" else EVENTS_PROMPT,
        )
        if not prompt.strip():
            raise InputError(f"{place}: the question is blank. Fill it in.")
        for condition, key in conditions.items():
            name = case.row.get(key) or f"(no {key} on line {case.line})"  # `import` needs none
            asked.append(Question(case.id, condition, prompt, inside(release, name, place)))
    return asked


def digest(asked: list[Question]) -> str:
    """Return a hash of the ids, prompts and expected pixels, the same in either OST condition."""
    return fingerprint(sorted({(q.key[0], q.prompt, q.rgb_sha256) for q in asked}))


def media_digest(asked: list[Question]) -> str:
    """Return a hash of the clips' sizes, which tells suites with the same ids apart."""
    clips = (question.media for question in asked if question.condition == "av")
    return fingerprint([path.stat().st_size if path.is_file() else None for path in clips])


def prediction(question: Question, task: str, model: str, reply: Row) -> Row:
    """Return the row to save for a reply: {"answer": ...} and any notes on it."""
    row = (
        {"request_id": question.id}
        if task == "otc"
        else {"id": question.id, "condition": question.condition, "model": model}
    )
    row[ANSWER_KEYS[task]] = reply["answer"]
    return row | {
        key: value
        for key, value in reply.items()
        if key not in row and key != "answer" and value is not None
    }


def key_of(row: Row, task: str) -> Key:
    """Return the key of a saved prediction."""
    if task == "otc":
        return fold_id(row.get("request_id")), ""
    return fold_id(row.get("id")), fold_key(scalar(row.get("condition"))) or "av"
