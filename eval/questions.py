"""What a model is asked: one exact prompt and one media file per question, and no label."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import gate
import manifests
import otc_layout
import otc_suite
import releases
from console import Faults, InputError, some
from gate import FORMS
from records import Row, fingerprint, fold_id, fold_key, inside, read_records, scalar

MEDIA_KEYS = {"av": "media_path", "audio_only": "audio_path"}
SHOWN_TO_MODELS = ("request_id", "image", "prompt")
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


def of_requests(release: Path, images: Path | None, path: Path | None = None) -> list[Question]:
    """Return an OTC suite's questions, in its order."""
    folder = images or releases.images_folder(release)
    checks = dict.fromkeys(SHOWN_TO_MODELS, otc_layout.is_text)
    rows = otc_layout.read_table(path or releases.manifest(release, "otc"), checks).items()
    return [
        Question(n, "", r["prompt"], otc_layout.image_path(folder, r), scalar(r.get("rgb_sha256")))
        for n, r in rows
    ]


def check_one_wording(release: Path) -> None:
    """Refuse an OTC suite that says two things about what a model is asked."""
    if (release / "data" / "model_inputs.jsonl").exists():
        remedy = "The model is asked what requests.jsonl says. Restore the file that was changed."
        check_model_inputs(release, remedy)


def of_manifest(
    manifest: manifests.Manifest, release: Path, conditions: Sequence[str]
) -> list[Question]:
    asked = []
    for case in sorted(manifest.cases.values(), key=lambda case: case.line):
        place = f"{manifest.path}, line {case.line}"
        prompt = FORMS[manifest.task].prompt or case.question
        if not prompt.strip():
            raise InputError(f"{place}: the question is blank. Fill it in.")
        for condition in conditions:
            key = MEDIA_KEYS[condition]
            name = case.row.get(key) or f"(no {key} on line {case.line})"  # `import` needs none
            asked.append(Question(case.id, condition, prompt, inside(release, name, place)))
    return asked


def conditions_to_ask(task: str, named: Sequence[str], audio_only: bool) -> tuple[str, ...]:
    """Return the named conditions; or else the task's usual one, or with `audio_only`, all."""
    form = FORMS[task]
    usual = (form.usual,) if form.usual and not audio_only else form.conditions
    return gate.known_conditions(task, named) or usual


def chosen(
    asked: list[Question],
    suite: otc_suite.Suite | manifests.Manifest,
    cohort: str | None,
    conditions: Sequence[str],
) -> list[Question]:
    """Return the questions under these conditions, and of one cohort if it is named."""
    if isinstance(suite, manifests.Manifest):
        return [question for question in asked if question.condition in conditions]
    pairs = (pair for pair in suite.pairs if cohort in (None, pair.cohort))
    ids = {
        fold_id(suite.ids[otc_suite.under(pair.requests, c)]) for pair in pairs for c in conditions
    }
    return [question for question in asked if fold_id(question.id) in ids]


def reworded(
    asked: list[Question], suite: otc_suite.Suite | manifests.Manifest, template: str
) -> list[Question]:
    """Return the questions with a run's own prompt. donor-check, another question, stays."""
    kept = set(chosen(asked, suite, None, ["donor-check"]))
    return [q if q in kept else q._replace(prompt=gate.worded(template, q.prompt)) for q in asked]


def check_model_inputs(release: Path, remedy: str) -> None:
    """Refuse an OTC suite's model_inputs.jsonl unless it says what requests.jsonl does."""
    path, requests = release / "data" / "model_inputs.jsonl", releases.manifest(release, "otc")
    waiting = {fold_id(row["request_id"]): row for _, row in read_records(requests)}
    faults = Faults(path)
    for line, row in read_records(path):
        request = waiting.pop(fold_id(row.get("request_id")), None)
        if extra := sorted(set(row) - set(SHOWN_TO_MODELS)):
            faults.add(
                line, f"has {some(extra)}, and a model may be shown only {some(SHOWN_TO_MODELS)}."
            )
        elif request is None:
            faults.add(line, f"{row.get('request_id')} is repeated, or is no request.")
        elif any(not row.get(key) or row[key] != request.get(key) for key in ("image", "prompt")):
            faults.add(line, "its image or prompt is not the request's.")
    if waiting:
        faults.add(None, f"lacks {some(row['request_id'] for row in waiting.values())}.")
    faults.check(remedy)


def digest(asked: list[Question]) -> str:
    """Return a hash of the ids, prompts and expected pixels, the same in either OST condition."""
    return digest_of((fold_id(q.id), q.prompt, q.rgb_sha256) for q in asked)


def digest_of(asked: Iterable[tuple[str, str, str]]) -> str:
    return fingerprint(sorted(set(asked)))


def media_digest(asked: list[Question]) -> str:
    """Return a hash of the clips' sizes, which tells suites with the same ids apart."""
    clips = (question.media for question in asked if question.condition == "av")
    return fingerprint([path.stat().st_size if path.is_file() else None for path in clips])


def prediction(question: Question, task: str, model: str, reply: Row) -> Row:
    """Return the row to save for a reply: {"answer": ...} and any notes on it."""
    row = {FORMS[task].id_key: question.id}
    row |= {"condition": question.condition, "model": model} if question.condition else {}
    row[FORMS[task].text_key] = reply["answer"]
    return row | {
        key: value
        for key, value in reply.items()
        if key not in row and key != "answer" and value is not None
    }


def key_of(row: Row, task: str) -> Key:
    """Return the key of a saved prediction."""
    condition = (fold_key(scalar(row.get("condition"))) or "av") if FORMS[task].operations else ""
    return fold_id(row.get(FORMS[task].id_key)), condition


# Kept for programs written against earlier releases.


ANSWER_KEYS = {task: form.text_key for task, form in FORMS.items()}


def load(
    release: Path,
    task: str,
    *,
    audio_only: bool,
    images: Path | None = None,
    fields: Sequence[str] = (),
    data: Path | None = None,
) -> list[Question]:
    if not FORMS[task].operations:
        return of_requests(release, images, data)
    own = manifests.load(data or releases.manifest(release, task), task, fields, references=False)
    return of_manifest(own, release, conditions_to_ask(task, (), audio_only))


def to_ask(
    release: Path,
    task: str,
    *,
    audio_only: bool,
    images: Path | None = None,
    fields: Sequence[str] = (),
    data: Path | None = None,
) -> list[Question]:
    if not FORMS[task].operations:
        check_one_wording(release)
    return load(release, task, audio_only=audio_only, images=images, fields=fields, data=data)
