"""The tasks for Inspect. Questions, labels and metrics all come from `import decoybench`.

inspect eval eval/plugins/inspect_tasks.py@otc --model MODEL -T release=OTC-Bench --log-format json
"""

import asyncio
import atexit
import base64
import os
import sys
import tempfile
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

sys.path.append(str(Path(__file__).resolve().parents[2]))  # a checkout needs no install
import decoybench

_NOT_SHOWN = {"not_shown": "that the media reach the model; `decoybench run` checks it"}


def _content(kind: str, path: Path) -> Any:
    url = f"data:{kind}/{path.suffix[1:]};base64,{base64.b64encode(path.read_bytes()).decode()}"
    if kind == "image":
        return ContentImage(image=url)
    if kind == "audio":
        return ContentAudio(audio=url, format="wav")
    return ContentVideo(video=url, format="mp4")


@cache
def _suite(name: str, release: str | None, **options: Any) -> decoybench.Suite:
    return decoybench.load(name, release, **options)


@metric(scores="unreduced")
def rates(
    task_name: str, release: str | None, options: dict[str, Any], as_is: bool = False
) -> Metric:
    unsaid: list[str] = []
    said: set[str] = set()

    @atexit.register  # under --limit, nothing tells the last call from those that show progress
    def warn() -> None:
        for text in (text for text in unsaid if text not in said):
            said.add(text)
            print(f"warning: {task_name}: {text}", file=sys.stderr)

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        """Return each metric as its mean over the epochs, unless a question has failed."""
        notes, found = [own.score.metadata for own in scores], dict[str, list[float]]()
        epochs = {note["epoch"] for note in notes}
        unsaid.clear()
        for epoch in epochs:
            rows = [note["row"] for note in notes if note["epoch"] == epoch]
            suite = _suite(task_name, release, **options)
            metrics, messages = suite.for_harness(rows, as_is=as_is)
            unsaid.extend(messages)
            for key, value in metrics.items():
                found.setdefault(key, []).append(value)
        if notes and len(notes) == len(epochs) * notes[0]["of"]:
            warn()
        failures = sum(found.pop("failures", ()))
        means = {key: fmean(own) for key, own in found.items()}
        return {"failures": failures} | ({} if failures else means)

    return compute


@scorer(metrics=[])
def label(task_name: str, release: str | None, options: dict[str, Any]) -> Scorer:
    suite = _suite(task_name, release, **options)

    async def score(state: TaskState, target: Target) -> Score:
        calls = [event for event in transcript().events if event.event == "model"][-1:]
        events = [event.model_dump(include={"event", "model", "call"}) for event in calls]
        reply = decoybench._inspect_reply({"output": state.output.model_dump(), "events": events})
        text, (key, _, condition) = reply.pop("answer", ""), str(state.sample_id).partition(":")
        try:
            if "error" in reply:
                raise decoybench.InputError(reply["error"])
            found = suite.label(key, text)
            value, why = int(found.correct), found.label
        except decoybench.InputError as error:
            value, why, reply = 0, f"failure: {error}", {"error": str(error)}
        row = decoybench.Question(key, condition, "", [], task_name).row(text, **reply)
        notes = {"row": row, "epoch": state.epoch, "of": state.metadata["of"]}
        return Score(value=value, answer=text, explanation=why, metadata=notes)

    return score


def _task(
    name: str, release: str | None, options: dict[str, Any], as_is: bool, **asking: Any
) -> Task:
    # Inspect has moved into this file's folder, so a relative path starts from the shell's.
    folder = release and str(Path(os.environ.get("PWD", ""), release))
    suite = _suite(name, folder, **options)
    listed = suite.questions(audio_only=asking.pop("audio_only", False))
    questions = {q.id if name == "otc" else f"{q.id}:{q.condition}": q for q in listed}

    def message(question: decoybench.Question) -> Any:
        suite.check_media(question)
        with tempfile.TemporaryDirectory() as scratch:
            staged = suite.stage(question, scratch, sound="separate", **asking)
            parts = [_content(*own) for own in staged]
        return ChatMessageUser(content=[*parts, ContentText(text=question.prompt)])

    @solver
    def ask() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            state.messages[-1] = await asyncio.to_thread(message, questions[str(state.sample_id)])
            return await generate(state)

        return solve

    count = {"of": len(questions)} | suite.noted
    return Task(
        dataset=[Sample(id=key, input=q.prompt, metadata=count) for key, q in questions.items()],
        solver=ask(),
        scorer=label(name, folder, options),
        metrics=[rates(name, folder, options, as_is)],
        score_on_error=True,  # or `failures` would miss those samples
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
