"""The tasks for lmms-eval. Questions, labels and metrics all come from `import decoybench`.

    lmms-eval --model MODEL --include_path eval/plugins --tasks decoybench_otc --log_samples

The options are the variables DECOYBENCH_RELEASE, _SCORING, _COHORT, _CONDITIONS, _FRAMES,
_AS_IS, _WRAPPER and _SKIP_SOUND_CHECK.
"""

import argparse
import base64
import json
import math
import os
import re
import sys
import wave
from functools import cache, partial
from pathlib import Path
from typing import Any

import datasets
import numpy
from PIL import Image

sys.path.append(str(Path(__file__).resolve().parents[2]))  # a checkout needs no install
import decoybench

Row = dict[str, Any]
STAGE = Path.home() / ".cache" / "decoybench"
# A log repeats each row for every metric, so only these are listed. `import` gives all the others.
LISTED = re.compile(
    "/(target_[OGTN].*|(donor|unknown)_(T|N-near)|N_minus_T|audio|subtitle|visual_hallucination"
    "|(donor|source|joint)_recall|d_prime|yes_.*|unclear|visual_pull)$"
)
LOWER_IS_BETTER = re.compile(
    "/((donor|unknown)_[TN].*|subtitle|visual_.*|yes_control|unclear)$|^failures"
    "|(MUTE|SWAP)/.*/yes_source$"
)
# lmms-eval's wrappers of models, by what they do with a clip, as its 0.7.3 source shows.
_LOSE_THE_SOUND = ("sglang", "vllm_generate", "video_salmonn_2")
_TAKE_A_URL = ("vllm", "openai", "async_openai", "litellm")
_TAKE_IMAGE_PATHS = ("minicpm_o", "baichuan_omni")
_HEAR = ("qwen2_5_omni", "qwen3_omni", "gemini", "vita", "ola", "phi4_multimodal")


@cache
def _wrapper() -> tuple[str, bool]:
    """Return the name of the wrapper, without an alias's ending, and whether it is kept simple."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--model", default="")
    parser.add_argument("--force_simple", action="store_true")
    given = parser.parse_known_args()[0]
    name = _option("wrapper") or given.model
    return re.sub("_api$|_compatible(_chat)?$", "", name), given.force_simple


def _check_wrapper(task: str) -> None:
    """Stop a run that would lose a clip's sound or pictures in silence."""
    (name, is_simple), conditions = _wrapper(), {q.condition for q in _questions(task)}
    if task == "otc":
        return
    if name in _LOSE_THE_SOUND or (name in _TAKE_A_URL and is_simple):
        sys.exit(
            f"error: {name} drops the sound, so the model would be deaf. Use `decoybench run`."
        )
    if name == "phi4_multimodal" and not is_simple:
        sys.exit(f"error: {name} fails on these requests. Pass --force_simple.")
    if name in ("vita", "ola", *["qwen2_5_omni"] * is_simple) and _option("frames"):
        sys.exit(f"error: {name} is deaf or fails with frames. Unset DECOYBENCH_FRAMES.")
    if name == "ola" and len(conditions) > 1:
        sys.exit(f"error: {name} takes one condition at a time. Set DECOYBENCH_CONDITIONS.")
    if name not in (*_HEAR, *_TAKE_A_URL, *_TAKE_IMAGE_PATHS) and not _option("skip_sound_check"):
        sys.exit(
            f"error: the wrapper {name!r} is not known to pass on a clip's sound. Where no --model "
            "names it, set DECOYBENCH_WRAPPER. If it does hear, set DECOYBENCH_SKIP_SOUND_CHECK=1."
        )


@cache
def _warn(text: str) -> None:
    print(f"warning: {text}", file=sys.stderr)


def _option(name: str) -> str | None:
    return os.environ.get(f"DECOYBENCH_{name.upper()}") or None


@cache
def _suite(task: str) -> decoybench.Suite:
    names = {"otc": ("scoring", "cohort"), "clash": ("scoring",)}.get(task, ())
    options: Row = {name: _option(name) for name in names}
    return decoybench.load(
        task, _option("release"), conditions=_option("conditions") or (), **options
    )


@cache
def _questions(task: str) -> list[decoybench.Question]:
    return _suite(task).questions()


def _question(doc: Row) -> decoybench.Question:
    return _questions(doc["task"])[int(doc["number"])]


def _media(doc: Row, sound: str) -> list[tuple[str, Any]]:
    frames = int(_option("frames") or 0)
    route = {"frames": frames, "sound": "separate" if frames else sound}
    question, as_paths = _question(doc), _wrapper()[0] in _TAKE_IMAGE_PATHS and not _wrapper()[1]
    _suite(doc["task"]).check_media(question)
    own = _suite(doc["task"]).stage(question, STAGE, **route) if doc["task"] != "otc" else None
    return [
        (kind, Image.open(path).convert("RGB") if kind == "image" and not as_paths else str(path))
        for kind, path in own or question.media
    ]


def _samples(path: str) -> Row:
    with wave.open(path) as sound:
        array = numpy.frombuffer(sound.readframes(sound.getnframes()), "<i2")
        return {"array": array.astype("float32") / 2**15, "sampling_rate": sound.getframerate()}


def doc_to_messages(doc: Row, lmms_eval_specific_kwargs: object = None) -> list[Row]:
    """For chat models. The sound is a part of its own, since Qwen Omni's ignore a soundtrack."""
    parts = [{"type": kind, "url": own} for kind, own in _media(doc, "separate")]
    for part in parts:
        if part["type"] == "audio" and _wrapper()[0] in _TAKE_A_URL:
            sound = base64.b64encode(Path(part["url"]).read_bytes()).decode()
            part["url"] = f"data:audio/wav;base64,{sound}"
    return [{"role": "user", "content": [*parts, {"type": "text", "text": doc["prompt"]}]}]


def doc_to_visual(doc: Row) -> list[Any]:
    """For simple models. Some take only the first item, so the video keeps its soundtrack too."""
    pictures = [own for kind, own in _media(doc, "in-video") if kind != "audio"]
    sounds = [_samples(own) for kind, own in _media(doc, "separate") if kind == "audio"]
    if _wrapper()[0] == "ola":  # it reads the soundtrack itself
        return pictures or sounds
    if _wrapper()[0] == "vita":  # a sound blanks the frames before it
        return sounds + pictures
    return pictures + sounds


def process_results(doc: Row, results: list[str]) -> Row:
    question = _question(doc)
    row = question.row(results[0], **_suite(doc["task"]).noted)
    try:
        _suite(doc["task"]).label(question.id, results[0])
    except decoybench.InputError as error:
        row["error"] = str(error)
    return dict.fromkeys(_metric_names(doc["task"]), row)


@cache
def _metric_names(task: str) -> list[str]:
    rows = [question.row("Unknown") for question in _questions(task)]
    return [*filter(LISTED.search, _suite(task).for_harness(rows, as_is=True)[0]), "failures"]


def _value(task: str, name: str, rows: list[Row]) -> float:
    return _metrics(task, json.dumps(rows)).get(name, math.nan)


@cache  # every metric comes with the same rows
def _metrics(task: str, rows: str) -> dict[str, float]:
    metrics, messages = _suite(task).for_harness(json.loads(rows), as_is=bool(_option("as_is")))
    for text in messages:
        _warn(f"{task}: {text}")
    return metrics


def _docs(task: str, _placeholder: object) -> Any:
    _check_wrapper(task)
    return datasets.Dataset.from_list(
        [
            {"task": task, "number": number, "id": question.id, "prompt": question.prompt}
            for number, question in enumerate(_questions(task))
        ]
    )


def __getattr__(name: str) -> Any:
    """Give TASK_docs and TASK_metrics to the YAML files. The metrics depend on the release."""
    task, _, part = name.partition("_")
    if part == "docs":
        return lambda placeholder: _docs(task, placeholder)
    if part != "metrics":
        raise AttributeError(name)
    return [
        {
            "metric": metric,
            "aggregation": partial(_value, task, metric),
            "higher_is_better": not LOWER_IS_BETTER.search(metric),
        }
        for metric in _metric_names(task)
    ]
