"""A suite's questions as the rows of a training set, in the form that each trainer reads.

A trainer drops a column that it does not know without a word. So a form is given only where its
trainer finds all the media in it.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ..base.console import InputError, excerpt
from ..base.records import Row
from ..scoring.task import Task
from . import staging
from .chat_format import Media
from .requests import Request

MEDIA_KINDS = ("image", "video", "audio")


class Example(NamedTuple):
    """One question to train on, with its right answer and the decoy's answer."""

    id: str
    prompt: str
    media: Media
    gold: str
    decoy: str  # This is "" where the question has no decoy.
    origin: Row  # This says how to load the suite, for verl's reward function.


def _said(role: str, text: str) -> Row:
    return {"role": role, "content": text}


def _trl_grpo(example: Example) -> Row:
    ((_, image),) = example.media
    return {"image": str(image.absolute()), "prompt": [_said("user", example.prompt)]}


def _trl_sft(example: Example) -> Row:
    return _trl_grpo(example) | {"completion": [_said("assistant", example.gold)]}


def _trl_dpo(example: Example) -> Row:
    chosen = [_said("assistant", example.gold)]
    rejected = [_said("assistant", example.decoy)]
    return _trl_grpo(example) | {"chosen": chosen, "rejected": rejected}


def _tagged_prompt(example: Example) -> Row:
    """Return the user's message, whose text starts with a tag such as <video> for each file."""
    for kind in MEDIA_KINDS:
        if f"<{kind}>" in example.prompt:
            raise InputError(
                f"question {example.id} has <{kind}> in its text, which the trainer would take "
                "for a file. Reword the question in the dataset's manifest."
            )
    tags = "".join(f"<{kind}>" for kind, _ in example.media)
    return _said("user", tags + example.prompt)


def _media_lists(example: Example) -> Row:
    """Return the columns `images`, `videos` and `audios`, with the files in their tags' order."""
    lists: Row = {f"{kind}s": [] for kind in MEDIA_KINDS}
    for kind, path in example.media:
        lists[f"{kind}s"].append(str(path.absolute()))
    return lists


def _question_only(example: Example) -> Row:
    return {"messages": [_tagged_prompt(example)]} | _media_lists(example)


def _question_and_answer(example: Example) -> Row:
    messages = [_tagged_prompt(example), _said("assistant", example.gold)]
    return {"messages": messages} | _media_lists(example)


def _swift_dpo(example: Example) -> Row:
    return _question_and_answer(example) | {"rejected_response": example.decoy}


def _factory_dpo(example: Example) -> Row:
    chosen = _said("assistant", example.gold)
    rejected = _said("assistant", example.decoy)
    return _question_only(example) | {"chosen": chosen, "rejected": rejected}


def _verl_grpo(example: Example) -> Row:
    return {
        "prompt": [_tagged_prompt(example)],
        **_media_lists(example),
        "data_source": f"decoybench/{example.origin['task']}",
        "reward_model": {"style": "rule", "ground_truth": example.id},
        "extra_info": dict(example.origin),
    }


Form = Callable[[Example], Row]
# LLaMA-Factory takes no reward function, and verl's supervised trainer reads no sound.
FORMS: dict[str, dict[str, Form]] = {
    "trl": {"grpo": _trl_grpo, "sft": _trl_sft, "dpo": _trl_dpo},
    "ms-swift": {"grpo": _question_only, "sft": _question_and_answer, "dpo": _swift_dpo},
    "llama-factory": {"sft": _question_and_answer, "dpo": _factory_dpo},
    "verl": {"grpo": _verl_grpo},
}


class RowOptions(NamedTuple):
    """The arguments of `Suite.dataset` that say how its rows are made."""

    kind: str
    trainer: str
    stage: str | os.PathLike[str] | None
    frames: int | None


def rows(task: Task, asked: Iterable[Request], options: RowOptions, origin: Row) -> list[Row]:
    """Return a row for each question, or for DPO, for each question that has a decoy.

    `origin` says how the suite was loaded, for a reward function that has only the row.
    """
    _check(task, options)
    if options.kind == "dpo":
        asked = [request for request in asked if task.decoy(request.item)]
    form = FORMS[options.trainer][options.kind]
    made = []
    for (item, prompt, _, _), media in _with_media(asked, options):
        example = Example(item.id, prompt, media, task.gold(item), task.decoy(item), origin)
        made.append({"id": item.id, "condition": item.condition} | form(example))
    return made


def _check(task: Task, options: RowOptions) -> None:
    """Refuse a form that does not exist, or that would lose a clip's pictures or sound."""
    kind, trainer, stage, frames = options
    if trainer not in FORMS:
        raise InputError(f"there is no trainer {excerpt(trainer)}. Choose from {', '.join(FORMS)}.")
    if kind not in FORMS[trainer]:
        raise InputError(
            f"there is no dataset {excerpt(kind)} for {trainer}. Choose from "
            f"{', '.join(FORMS[trainer])}."
        )
    if task.has_clips and trainer == "trl":
        others = ", ".join(name for name in FORMS if name != trainer and kind in FORMS[name])
        raise InputError(
            "TRL reads neither video nor sound, so it would train on these questions without "
            f"their clips. Pass stage=FOLDER, and as trainer one of {others}."
        )
    if task.has_clips and stage is None:
        raise InputError(
            "trainers ignore a video's soundtrack, so each clip's sound has to be written to a WAV "
            "file. Pass stage=FOLDER to say where."
        )
    if frames and not task.has_clips:
        raise InputError(f"{task.name} has no videos to take frames from. Drop frames.")


def _with_media(asked: Iterable[Request], options: RowOptions) -> Iterator[tuple[Request, Media]]:
    """Yield each question with its files. Questions on one clip, as probes are, share the files."""
    route = staging.route(options.frames, sound="separate")
    staged: dict[tuple[Path, str], Media] = {}
    for request in asked:
        clip = request.media, request.item.condition
        if clip not in staged:
            staged[clip] = staging.kept(request, route, options.stage)
        yield request, staged[clip]
