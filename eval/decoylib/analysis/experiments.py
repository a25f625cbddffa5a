"""What to try next on a cause of failure, as a command that runs."""

import os
import re
import shlex
from pathlib import Path

from ..base import console
from ..base.releases import SCRIPTS
from ..scoring.score import Score
from ..tasks.registry import TASKS


def _asking_all(score: Score) -> str:
    """Return the options of `run` that ask every condition, as far as the run's record tells."""
    task, settings = score.task, score.sources[0].settings
    own = f"--task {task.name} --model {shlex.quote(str(settings.get('model', score.model)))}"
    way, _, name = str(settings.get("via")).partition(" ")
    if way == "adapter":  # a record has its name, and not its folder
        own += f" --adapter {_path(SCRIPTS / name if (SCRIPTS / name).is_file() else Path(name))}"
    else:
        own += " --base-url http://localhost:8000/v1"
    route = settings.get("preprocessing", {})
    if frames := re.match(r"\d+", str(route.get("video"))):
        own += f" --frames {frames[0]}"
    own += f" --sound {route.get('sound_route', 'separate')}" * task.has_clips
    own += " --skip-sound-check" * bool(score.sources[0].unproven and way == "adapter")
    return f"{own} --conditions {','.join(task.conditions)}"


def _path(path: os.PathLike[str]) -> str:
    return shlex.quote(min(os.path.relpath(path), os.path.abspath(path), key=len))


def suggested(kind: str, score: Score) -> tuple[str, str]:
    """Return why to run something next, and its command."""
    task, release, run = score.task, _path(score.suite.folder), score.sources[0].path
    if kind == "run":
        why = "To tell the causes apart, ask every condition. Add the model's other options:"
        return why, f"run --release {release} {_asking_all(score)} --output outputs/all.jsonl"
    if kind == "audit" and run:
        why = (
            "Those are not the patch's doing. Read a sample of its answers with no patch (O), to "
            "see whether the model is wrong or only uses other names:"
        )
        own = f"--predictions {_path(run)} --scoring {score.rule} --conditions O"
        return why, f"audit --release {release} {own} --sample 100 --output outputs/sheet.csv"
    if kind == "dose" and score.suite.takes_doses():
        why = "Build the same cases with a smaller cover, and run the model on those too:"
        return why, f"build-otc --like {release} --scale 0.6 --output outputs/smaller"
    drawn = [own.name for own in TASKS.values() if own.drawn and own.manifests == task.manifests]
    if not drawn or not (size := len({i.cluster for i in score.suite.items.values()}) // 3):
        return "", ""
    why = "Split the suite, so that a repair is made on one part and tested on the other:"
    own = f"--task {drawn[0]} --size {size} --output outputs/split/test --rest outputs/split/train"
    return why, f"subset --release {release} {own}"


def typed(command: str, width: int) -> list[str]:
    """Return a command as it is typed, in lines that a shell joins."""
    lines = [f"  {console.front_door()}"]
    for option in re.split(" (?=--)", command):
        if len(lines[-1]) + len(option) > width - 3:
            lines[-1:] = [f"{lines[-1]} \\", "     "]
        lines[-1] += f" {option}"
    return lines if command else []
