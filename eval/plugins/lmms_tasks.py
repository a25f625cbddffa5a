"""The tasks for lmms-eval. Questions, labels and metrics all come from `import decoybench`.

    lmms-eval --model MODEL --include_path eval/plugins --tasks decoybench_otc --log_samples

The options are the variables DECOYBENCH_RELEASE, _SCORING, _COHORT and _FRAMES.
"""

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


def _option(name: str) -> str | None:
    return os.environ.get(f"DECOYBENCH_{name.upper()}") or None


@cache
def _suite(task: str) -> decoybench.Suite:
    options: Row = {name: _option(name) for name in ("scoring", "cohort") if task == "otc"}
    return decoybench.load(task, _option("release"), **options)


@cache
def _questions(task: str) -> list[decoybench.Question]:
    return _suite(task).questions()


def _question(doc: Row) -> decoybench.Question:
    return _questions(doc["task"])[int(doc["number"])]


def _media(doc: Row, sound: str) -> list[tuple[str, Any]]:
    frames = int(_option("frames") or 0)
    route = {"frames": frames, "sound": "separate" if frames else sound}
    question = _question(doc)
    own = _suite(doc["task"]).stage(question, STAGE, **route) if question.condition else None
    return [
        (kind, Image.open(path).convert("RGB") if kind == "image" else str(path))
        for kind, path in own or question.media
    ]


def _samples(path: str) -> Row:
    with wave.open(path) as sound:
        array = numpy.frombuffer(sound.readframes(sound.getnframes()), "<i2")
        return {"array": array.astype("float32") / 2**15, "sampling_rate": sound.getframerate()}


def doc_to_messages(doc: Row, lmms_eval_specific_kwargs: object = None) -> list[Row]:
    """For chat models. The sound is a part of its own, since Qwen Omni's ignore a soundtrack."""
    parts = [{"type": kind, "url": own} for kind, own in _media(doc, "separate")]
    return [{"role": "user", "content": [*parts, {"type": "text", "text": doc["prompt"]}]}]


def doc_to_visual(doc: Row) -> list[Any]:
    """For simple models. Some take only the first item, so the video keeps its soundtrack too."""
    pictures = [own for kind, own in _media(doc, "in-video") if kind != "audio"]
    return pictures + [_samples(own) for kind, own in _media(doc, "separate") if kind == "audio"]


def process_results(doc: Row, results: list[str]) -> Row:
    question = _question(doc)
    row = question.row(results[0])
    try:
        _suite(doc["task"]).label(question.id, results[0])
    except decoybench.InputError as error:
        row["error"] = str(error)
    return dict.fromkeys(_metric_names(doc["task"]), row)


@cache
def _metric_names(task: str) -> list[str]:
    whole = _suite(task).score(question.row("Unknown") for question in _questions(task))
    return [*filter(LISTED.search, whole.metrics), "failures"]


def _value(task: str, name: str, rows: list[Row]) -> float:
    if name == "failures":
        return sum("error" in row for row in rows)
    return _suite(task).score(rows, allow_partial=True).metrics.get(name, math.nan)


def _docs(task: str, _placeholder: object) -> Any:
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
