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
from typing import Any, NamedTuple

import datasets
import numpy
from PIL import Image

sys.path.append(str(Path(__file__).resolve().parents[2]))  # A checkout needs no install.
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
# These are lmms-eval's wrappers of models, by what its 0.7.3 source shows them to do with a clip.
_LOSE_THE_SOUND = ("sglang", "vllm_generate", "video_salmonn_2")
_TAKE_A_URL = ("vllm", "openai", "async_openai", "litellm")
_TAKE_IMAGE_PATHS = ("minicpm_o", "baichuan_omni")
_HEAR = ("qwen2_5_omni", "qwen3_omni", "gemini", "vita", "ola", "phi4_multimodal")


class Wrapper(NamedTuple):
    """The class through which lmms-eval asks the model."""

    name: str
    is_simple: bool  # Under --force_simple, it calls `doc_to_visual` and not `doc_to_messages`.


def _option(name: str) -> str | None:
    """Return the value of the environment variable DECOYBENCH_NAME, unless it is unset or empty."""
    return os.environ.get(f"DECOYBENCH_{name.upper()}") or None


@cache
def _wrapper() -> Wrapper:
    """Return the wrapper that lmms-eval's command line names, under its name and not an alias."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--model", default="")
    parser.add_argument("--force_simple", action="store_true")
    given, _ = parser.parse_known_args()
    name = _option("wrapper") or given.model
    return Wrapper(re.sub("_api$|_compatible(_chat)?$", "", name), given.force_simple)


def _check_wrapper(task: str) -> None:
    """Stop a run that would lose a clip's sound or pictures without a word."""
    if task == "otc":
        return
    name, is_simple = _wrapper()
    if name in _LOSE_THE_SOUND or (name in _TAKE_A_URL and is_simple):
        sys.exit(
            f"error: {name} drops the sound, so the model would be deaf. Use `decoybench run`."
        )
    if name == "phi4_multimodal" and not is_simple:
        sys.exit(f"error: {name} fails on these requests. Pass --force_simple.")
    needs_video_file = name in ("vita", "ola") or (name == "qwen2_5_omni" and is_simple)
    if needs_video_file and _option("frames"):
        sys.exit(f"error: {name} is deaf or fails with frames. Unset DECOYBENCH_FRAMES.")
    if name == "ola" and len({question.condition for question in _questions(task)}) > 1:
        sys.exit(f"error: {name} takes one condition at a time. Set DECOYBENCH_CONDITIONS.")
    if name not in (*_HEAR, *_TAKE_A_URL, *_TAKE_IMAGE_PATHS) and not _option("skip_sound_check"):
        sys.exit(
            f"error: the wrapper {name!r} is not known to pass on a clip's sound. Where no --model "
            "names it, set DECOYBENCH_WRAPPER. If it does hear, set DECOYBENCH_SKIP_SOUND_CHECK=1."
        )


@cache
def _warn_once(text: str) -> None:
    print(f"warning: {text}", file=sys.stderr)


@cache
def _suite(task: str) -> decoybench.Suite:
    """Return a task's suite, loaded with those of the environment's options that the task takes."""
    names = {"otc": ("scoring", "cohort"), "clash": ("scoring",)}.get(task, ())
    options: Row = {name: _option(name) for name in names}
    return decoybench.load(
        task, _option("release"), conditions=_option("conditions") or (), **options
    )


@cache
def _questions(task: str) -> list[decoybench.Question]:
    return _suite(task).questions()


def _question(doc: Row) -> decoybench.Question:
    """Return the question that a document of `_docs` stands for."""
    return _questions(doc["task"])[int(doc["number"])]


def _files(doc: Row, sound: str) -> list[tuple[str, Path]]:
    """Return a document's media files. `sound` is a clip's sound route, unless frames are sent."""
    suite = _suite(doc["task"])
    question = _question(doc)
    suite.check_media(question)
    if doc["task"] == "otc":
        return question.media
    frames = int(_option("frames") or 0)
    return suite.stage(question, STAGE, frames=frames, sound="separate" if frames else sound)


def _as_wrapper_takes(kind: str, path: Path) -> Any:
    """Return a file as its path, or as a Pillow image or a data URL for wrappers that need one."""
    name, is_simple = _wrapper()
    takes_image_paths = name in _TAKE_IMAGE_PATHS and not is_simple
    if kind == "image" and not takes_image_paths:
        return Image.open(path).convert("RGB")
    if kind == "audio" and name in _TAKE_A_URL:
        return f"data:audio/wav;base64,{base64.b64encode(path.read_bytes()).decode()}"
    return str(path)


def _samples(path: Path) -> Row:
    """Return a WAV file's sound in the form that simple wrappers take."""
    with wave.open(str(path)) as sound:
        array = numpy.frombuffer(sound.readframes(sound.getnframes()), "<i2")
        return {"array": array.astype("float32") / 2**15, "sampling_rate": sound.getframerate()}


def doc_to_messages(doc: Row, lmms_eval_specific_kwargs: object = None) -> list[Row]:
    """Return the message for a chat wrapper.

    The sound is a part of its own, since the wrappers of Qwen Omni ignore a video's soundtrack.
    """
    files = _files(doc, "separate")
    parts = [{"type": kind, "url": _as_wrapper_takes(kind, path)} for kind, path in files]
    return [{"role": "user", "content": [*parts, {"type": "text", "text": doc["prompt"]}]}]


def doc_to_visual(doc: Row) -> list[Any]:
    """Return the media for a simple wrapper.

    Some of them take only the first item, so the video keeps its soundtrack too.
    """
    pictures = [
        _as_wrapper_takes(kind, path) for kind, path in _files(doc, "in-video") if kind != "audio"
    ]
    sounds = [_samples(path) for kind, path in _files(doc, "separate") if kind == "audio"]
    if _wrapper().name == "ola":  # It reads the soundtrack itself, and would get the sound twice.
        return pictures or sounds
    if _wrapper().name == "vita":  # A sound would blank the frames that come before it.
        return sounds + pictures
    return pictures + sounds


def process_results(doc: Row, results: list[str]) -> Row:
    """Return an answer's row of predictions, as the value of every metric for this document."""
    suite = _suite(doc["task"])
    question = _question(doc)
    row = question.row(results[0], **suite.noted)
    try:
        suite.label(question.id, results[0])
    except decoybench.InputError as error:
        row["error"] = str(error)
    return dict.fromkeys(_metric_names(doc["task"]), row)


@cache
def _metric_names(task: str) -> list[str]:
    """Return the metrics that the table lists. A made-up run shows which ones the suite has."""
    rows = [question.row("Unknown") for question in _questions(task)]
    metrics, _ = _suite(task).for_harness(rows, as_is=True)
    return [*filter(LISTED.search, metrics), "failures"]


def _aggregate(task: str, name: str, rows: list[Row]) -> float:
    """Return one metric of a run, or NaN where the run gives no such rate."""
    return _metrics(task, json.dumps(rows)).get(name, math.nan)


@cache
def _metrics(task: str, rows_json: str) -> dict[str, float]:
    """Return all metrics of a run. lmms-eval asks for each in turn, so the run is scored once."""
    as_is = bool(_option("as_is"))
    metrics, messages = _suite(task).for_harness(json.loads(rows_json), as_is=as_is)
    for text in messages:
        _warn_once(f"{task}: {text}")
    return metrics


def _docs(task: str) -> Any:
    """Return a task's questions as lmms-eval's documents."""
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
        return lambda _placeholder_dataset: _docs(task)
    if part != "metrics":
        raise AttributeError(name)
    return [
        {
            "metric": metric,
            "aggregation": partial(_aggregate, task, metric),
            "higher_is_better": not LOWER_IS_BETTER.search(metric),
        }
        for metric in _metric_names(task)
    ]
