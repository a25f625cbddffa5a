"""The tasks for Inspect. Questions, labels and metrics all come from `import decoybench`.

inspect eval eval/plugins/inspect_tasks.py@otc --model MODEL -T release=OTC-Bench --log-format json
"""

import asyncio
import base64
import os
import sys
import tempfile
from pathlib import Path
from statistics import fmean
from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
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


def _content(kind: str, path: Path) -> Any:
    url = f"data:{kind}/{path.suffix[1:]};base64,{base64.b64encode(path.read_bytes()).decode()}"
    if kind == "image":
        return ContentImage(image=url)
    if kind == "audio":
        return ContentAudio(audio=url, format="wav")
    return ContentVideo(video=url, format="mp4")


def _task(name: str, release: str | None, options: dict[str, Any], **asking: Any) -> Task:
    # Inspect has moved into this file's folder, so a relative path starts from the shell's.
    folder = release and Path(os.environ.get("PWD", ""), release)
    suite = decoybench.load(name, folder, **options)
    listed = suite.questions(audio_only=asking.pop("audio_only", False))
    questions = {f"{q.id}:{q.condition}".rstrip(":"): q for q in listed}

    def message(question: decoybench.Question) -> Any:
        with tempfile.TemporaryDirectory() as scratch:
            parts = [_content(*own) for own in suite.stage(question, scratch, **asking)]
        return ChatMessageUser(content=[*parts, ContentText(text=question.prompt)])

    @solver
    def ask() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            state.messages[-1] = await asyncio.to_thread(message, questions[str(state.sample_id)])
            return await generate(state)

        return solve

    @metric(scores="unreduced")
    def rates() -> Metric:
        def compute(scores: list[SampleScore]) -> dict[str, float]:
            """Return each metric of the complete cases, as its mean over the epochs."""
            notes, found = [own.score.metadata for own in scores], dict[str, list[float]]()
            for epoch in {note["epoch"] for note in notes}:
                rows = [note["row"] for note in notes if note["epoch"] == epoch]
                for key, value in suite.score(rows, allow_partial=True).metrics.items():
                    found.setdefault(key, []).append(value)
            failures = sum("error" in note["row"] for note in notes)
            return {"failures": failures} | {key: fmean(own) for key, own in found.items()}

        return compute

    @scorer(metrics=[rates()])
    def label() -> Scorer:
        async def score(state: TaskState, target: Target) -> Score:
            question, output = questions[str(state.sample_id)], state.output
            text, reason = output.completion, output.stop_reason if output.choices else "error"
            try:
                # Inspect turns some HTTP 400s into ordinary outputs, whose text is the error's.
                if output.error or reason in ("content_filter", "model_length"):
                    raise decoybench.InputError(output.error or reason)
                found = suite.label(question.id, text)
                value, why, row = int(found.correct), found.label, question.row(text)
            except decoybench.InputError as error:
                value, why, row = 0, f"failure: {error}", question.row(text, error=str(error))
            notes = {"row": row, "epoch": state.epoch}
            return Score(value=value, answer=text, explanation=why, metadata=notes)

        return score

    return Task(
        dataset=[Sample(id=key, input=question.prompt) for key, question in questions.items()],
        solver=ask(),
        scorer=label(),
        config=GenerateConfig(temperature=0, max_tokens=512),
        metadata={"dataset": suite.name, "decoybench": decoybench.__version__},
    )


@task
def otc(release: str | None = None, scoring: str | None = None, cohort: str | None = None) -> Task:
    """OTC-Bench, on rendered images."""
    return _task("otc", release, {"scoring": scoring, "cohort": cohort})


@task
def events(release: str | None = None, frames: int = 8, audio_only: bool = False) -> Task:
    """MUTE, SWAP and MIX. With frames=0 the video is a file, which only Google's models take."""
    return _task("events", release, {}, frames=frames, sound="separate", audio_only=audio_only)


@task
def clash(release: str | None = None, frames: int = 8) -> Task:
    """CLASH, with the video and with the sound alone."""
    return _task("clash", release, {}, frames=frames, sound="separate")


@task
def probes(release: str | None = None, frames: int = 8, audio_only: bool = False) -> Task:
    """decoybench's own yes-or-no questions on the clips of `events`. No OST-DiagBench score."""
    return _task("probes", release, {}, frames=frames, sound="separate", audio_only=audio_only)
