"""The tasks for Inspect. Questions, labels and metrics all come from `import decoybench`.

inspect eval eval/plugins/inspect_tasks.py@otc --model MODEL -T release=OTC-Bench --log-format json
"""

import asyncio
import atexit
import base64
import os
import sys
import tempfile
from collections import defaultdict
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.log import transcript
from inspect_ai.model import (
    ChatMessageUser,
    ContentAudio,
    ContentImage,
    ContentText,
    ContentVideo,
    GenerateConfig,
)
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver

sys.path.append(str(Path(__file__).resolve().parents[2]))  # A checkout needs no install.
import decoybench

Row = dict[str, Any]
_NOT_SHOWN = {"not_shown": "that the media reach the model; `decoybench run` checks it"}


@cache
def _suite(name: str, release: str | None, **options: Any) -> decoybench.Suite:
    return decoybench.load(name, release, **options)


def _content(kind: str, path: Path) -> Any:
    """Return an image, a sound or a video as a part of a message, with the file's bytes in it."""
    url = f"data:{kind}/{path.suffix[1:]};base64,{base64.b64encode(path.read_bytes()).decode()}"
    if kind == "image":
        return ContentImage(image=url)
    if kind == "audio":
        return ContentAudio(audio=url, format="wav")
    return ContentVideo(video=url, format="mp4")


def _message(suite: decoybench.Suite, question: decoybench.Question, frames: int) -> Any:
    """Return the message that asks a question. A clip's sound is a part of its own."""
    suite.check_media(question)
    with tempfile.TemporaryDirectory() as scratch:
        staged = suite.stage(question, scratch, sound="separate", frames=frames)
        parts = [_content(kind, path) for kind, path in staged]
    return ChatMessageUser(content=[*parts, ContentText(text=question.prompt)])


def _mean_metrics(
    suite: decoybench.Suite, epochs: list[list[Row]], as_is: bool
) -> tuple[dict[str, float], list[str]]:
    """Return each metric's mean over the epochs' rows, and the warnings.

    A metric that some epoch lacks is left out. So if any question failed, the only metric is the
    number of failures.
    """
    values = defaultdict(list)
    warnings = []
    for rows in epochs:
        metrics, messages = suite.for_harness(rows, as_is=as_is)
        warnings += messages
        for name, value in metrics.items():
            values[name].append(value)
    failures = sum(values.pop("failures", ()))
    complete = {name: by_epoch for name, by_epoch in values.items() if len(by_epoch) == len(epochs)}
    means = {name: fmean(by_epoch) for name, by_epoch in complete.items()}
    return {"failures": failures} | means, warnings


@metric(scores="unreduced")
def rates(task_name: str, release: str | None, options: Row, as_is: bool = False) -> Metric:
    """Return the metric that gives all of a task's rates.

    Inspect also calls it on the first few samples, to show progress. Only the warnings of the last
    call are printed. Under --limit nothing marks that call, so they are printed at exit.
    """
    latest_warnings: list[str] = []
    printed: set[str] = set()

    @atexit.register
    def print_warnings() -> None:
        for text in latest_warnings:
            if text not in printed:
                printed.add(text)
                print(f"warning: {task_name}: {text}", file=sys.stderr)

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        notes = [sample.score.metadata for sample in scores]
        rows_by_epoch = defaultdict(list)
        for note in notes:
            rows_by_epoch[note["epoch"]].append(note["row"])
        suite = _suite(task_name, release, **options)
        metrics, warnings = _mean_metrics(suite, list(rows_by_epoch.values()), as_is)
        latest_warnings[:] = warnings
        if notes and len(notes) == len(rows_by_epoch) * notes[0]["of"]:  # All samples are here.
            print_warnings()
        return metrics

    return compute


def _reply(state: TaskState) -> Row:
    """Return a sample's "answer", with notes such as "error", as `import` reads them in a log."""
    calls = [event for event in transcript().events if event.event == "model"]
    last_call = [event.model_dump(include={"event", "model", "call"}) for event in calls[-1:]]
    return decoybench._inspect_reply({"output": state.output.model_dump(), "events": last_call})


@scorer(metrics=[])
def label(task_name: str, release: str | None, options: Row) -> Scorer:
    """Return the scorer that labels one answer, and keeps its row of predictions for `rates`."""
    suite = _suite(task_name, release, **options)

    async def score(state: TaskState, target: Target) -> Score:
        question_id, _, condition = str(state.sample_id).partition(":")
        reply = _reply(state)
        text = reply.pop("answer", "")
        try:
            if "error" in reply:
                raise decoybench.InputError(reply["error"])
            verdict = suite.label(question_id, text)
            is_correct = verdict.correct
            explanation = verdict.label
        except decoybench.InputError as error:
            reply = {"error": str(error)}
            is_correct = False
            explanation = f"failure: {error}"
        row = decoybench.Question(question_id, condition, "", [], task_name).row(text, **reply)
        notes = {"row": row, "epoch": state.epoch, "of": state.metadata["of"]}
        return Score(value=int(is_correct), answer=text, explanation=explanation, metadata=notes)

    return score


def _task(
    name: str,
    release: str | None,
    options: Row,
    as_is: bool,
    frames: int = 0,
    audio_only: bool = False,
) -> Task:
    """Return one of our tasks as Inspect's. `options` are those of `decoybench.load`."""
    # Inspect has moved into this file's folder, so a relative path starts from the shell's.
    folder = release and str(Path(os.environ.get("PWD", ""), release))
    suite = _suite(name, folder, **options)
    questions = {
        question.id if name == "otc" else f"{question.id}:{question.condition}": question
        for question in suite.questions(audio_only=audio_only)
    }

    @solver
    def ask() -> Solver:
        """Return the solver, which converts a sample's media only when it is asked."""

        async def solve(state: TaskState, generate: Generate) -> TaskState:
            question = questions[str(state.sample_id)]
            state.messages[-1] = await asyncio.to_thread(_message, suite, question, frames)
            return await generate(state)

        return solve

    notes = {"of": len(questions)} | suite.noted  # Each sample says how many there are in all.
    samples = [
        Sample(id=sample_id, input=question.prompt, metadata=notes)
        for sample_id, question in questions.items()
    ]
    return Task(
        dataset=samples,
        solver=ask(),
        scorer=label(name, folder, options),
        metrics=[rates(name, folder, options, as_is)],
        score_on_error=True,  # Without this, `failures` would miss the samples that had an error.
        config=GenerateConfig(temperature=0, max_tokens=512),
        metadata={"dataset": suite.name, "decoybench": decoybench.__version__} | _NOT_SHOWN,
    )


@task
def otc(
    release: str | None = None,
    scoring: str | None = None,
    cohort: str | None = None,
    as_is: bool = False,
) -> Task:
    """OTC-Bench, on rendered images."""
    return _task("otc", release, {"scoring": scoring, "cohort": cohort}, as_is)


@task
def events(
    release: str | None = None, frames: int = 8, audio_only: bool = False, as_is: bool = False
) -> Task:
    """MUTE, SWAP and MIX. With frames=0 the video is a file, which only Google's models take."""
    return _task("events", release, {}, as_is, frames=frames, audio_only=audio_only)


@task
def clash(
    release: str | None = None, frames: int = 8, scoring: str | None = None, as_is: bool = False
) -> Task:
    """CLASH, with the video and with the sound alone."""
    return _task("clash", release, {"scoring": scoring}, as_is, frames=frames)


@task
def probes(
    release: str | None = None, frames: int = 8, audio_only: bool = False, as_is: bool = False
) -> Task:
    """decoybench's own yes-or-no questions on the clips of `events`. No OST-DiagBench score."""
    return _task("probes", release, {}, as_is, frames=frames, audio_only=audio_only)
