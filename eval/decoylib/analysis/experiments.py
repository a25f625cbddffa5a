"""What to try next on a cause of failure, as commands that run."""

import os
import re
import shlex
from pathlib import Path
from typing import NamedTuple

from ..base import console
from ..base.releases import SCRIPTS
from ..scoring.score import Score
from ..tasks.registry import TASKS

_FEWEST_TO_SPLIT = 6  # A suite with fewer clusters than this is not worth splitting.


class Experiment(NamedTuple):
    reason: str
    commands: list[str]  # Each follows `python benchmark.py`.


def suggested(kind: str, score: Score) -> Experiment:
    """Return the experiment of some kind, or training if the run or its suite does not allow it."""
    if kind == "run":
        reason = "To tell the causes apart, ask the model under every condition."
        return _asking_again(score, reason, "outputs/all-conditions.jsonl")
    if kind == "sound":
        reason = (
            "A run without sound is a deaf reference, and has nothing to repair. To diagnose the "
            "model, send it the sound."
        )
        return _asking_again(score, reason, "outputs/with-sound.jsonl")
    if kind == "audit" and score.sources[0].path:
        return _audit(score, score.sources[0].path)
    if kind == "dose" and score.suite.takes_doses():
        return _doses(score)
    return _training(score)


def _path(path: os.PathLike[str]) -> str:
    """Return the shorter of a path's relative and absolute forms, quoted for a shell."""
    return shlex.quote(min(os.path.relpath(path), os.path.abspath(path), key=len))


def _dataset(score: Score) -> list[str]:
    """Return the options that name a score's dataset, and the part of it that was scored."""
    options = [f"--release {_path(score.suite.folder)}"]
    if score.signature.cohort:
        options.append(f"--cohort {shlex.quote(score.signature.cohort)}")
    return options + [f"--field {shlex.quote(field)}" for field in score.chosen.field]


def _asking_again(score: Score, reason: str, output: str) -> Experiment:
    """Return the `run` that asks every condition, as far as the run's record tells how."""
    task = score.task
    settings = score.sources[0].settings
    model = shlex.quote(str(settings.get("model", score.setup.model)))
    options = [*_dataset(score), f"--task {task.name}", f"--model {model}"]
    way, _, adapter = str(settings.get("via")).partition(" ")
    if way == "adapter":  # A record has the adapter's name, and not its folder.
        is_ours = (SCRIPTS / adapter).is_file()
        options.append(f"--adapter {_path(SCRIPTS / adapter if is_ours else Path(adapter))}")
    else:
        options.append("--base-url http://localhost:8000/v1")
    if task.has_clips:
        options += _route(settings)
    if way == "adapter" and score.sources[0].unproven:
        options.append("--skip-media-check")
    options.append(f"--conditions {','.join(task.conditions_to_ask((), every=True))}")
    advice = "Check the address or the adapter's path, and add the model's other options:"
    return Experiment(f"{reason} {advice}", [f"run {' '.join(options)} --output {output}"])


def _route(settings: dict[str, object]) -> list[str]:
    """Return the options that send a clip as a run's record says, but always with its sound."""
    recorded = settings.get("preprocessing")
    route = recorded if isinstance(recorded, dict) else {}
    options = []
    if frames := re.match(r"\d+", str(route.get("video"))):
        options.append(f"--frames {frames[0]}")
    is_in_video = route.get("sound_route") == "in-video"
    options.append(f"--sound {'in-video' if is_in_video else 'separate'}")
    stream = settings.get("stream")
    if isinstance(stream, dict):
        options.append(f"--stream {stream.get('seconds', 1)}")
    return options


def _audit(score: Score, run: Path) -> Experiment:
    """Return the advice to have people label some answers to the pictures with no patch."""
    options = [*_dataset(score), f"--predictions {_path(run)}", f"--scoring {score.rule}"]
    flags = {
        "--final-answer": score.signature.final_answer,
        "--allow-partial": score.chosen.allow_partial,
        "--as-is": score.chosen.as_is,
    }
    options += [flag for flag, is_needed in flags.items() if is_needed]
    reason = (
        "The patch is not to blame for those. Read a sample of the answers to the pictures with "
        "no patch (O), to see whether the model is wrong or only uses other names:"
    )
    sample = "--conditions O --sample 100 --output outputs/sheet.csv"
    return Experiment(reason, [f"audit {' '.join(options)} {sample}"])


def _doses(score: Score) -> Experiment:
    """Return the advice to build two suites that differ only in the size of the cover."""
    like = " ".join(_dataset(score)).replace("--release", "--like", 1)
    reason = (
        "See whether a smaller cover helps. These commands build two suites from the targets that "
        "have room for a patch on both sides: a baseline with the whole cover, and one with a "
        "smaller cover. Run the model on both, and compare them with `study`:"
    )
    builds = [
        f"build-otc {like} --scale {scale} --output outputs/doses/scale-{scale}"
        for scale in (1, 0.6)
    ]
    return Experiment(reason, builds)


def _training(score: Score) -> Experiment:
    """Return the step toward a training set: a split, or on official data, a suite of one's own."""
    task = score.task
    drawn = [other for other in TASKS.values() if other.drawn and other.manifests == task.manifests]
    if not drawn or not task.benchmark:
        return Experiment("", [])
    cohort = score.signature.cohort
    items = score.suite.items.values()
    clusters = len({item.cluster for item in items if cohort in ("", item.group)})
    if score.suite.is_official or clusters < _FEWEST_TO_SPLIT:
        obstacle = "Training on an official benchmark spoils it"
        if not score.suite.is_official:
            obstacle = "This suite is too small to split"
        reason = (
            f"{obstacle}. Build a suite of your own to train on, and keep this one for the test. "
            "The builder's help says what it needs:"
        )
        return Experiment(reason, [f"build-{task.benchmark.name.lower()} --help"])
    reason = "Split the suite, so that you can train on one part and test on the other:"
    options = [*_dataset(score), f"--task {drawn[0].name}", f"--size {clusters // 3}"]
    split = f"outputs/{drawn[0].name}-split"
    folders = f"--output {split}/test --rest {split}/train"
    return Experiment(reason, [f"subset {' '.join(options)} {folders}"])


def typed(command: str, width: int) -> list[str]:
    """Return a command as it is typed, in lines that a shell joins."""
    lines = [f"  {console.front_door()}"]
    for option in re.split(" (?=--)", command):
        if len(lines[-1]) + len(option) > width - 3:
            lines[-1] += " \\"
            lines.append("     ")
        lines[-1] += f" {option}"
    return lines
