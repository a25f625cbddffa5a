"""The two ways to reach a model, a server and an adapter, and the media that either is given."""

import importlib.util
import json
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import chat_format
import media
from chat_format import Media as Media
from chat_format import Preset
from console import InputError
from questions import Question
from records import Row
from retries import Failure

SOUND_ROUTES = ("in-video", "separate", "none")
Ask = Callable[[str, Media, bool], Row]  # prompt, media, whether the video has its soundtrack


class Route(NamedTuple):
    """How a clip reaches the model."""

    video: str = "file"  # or "frames"
    sound: str = "in-video"  # or "separate", or "none" for a model that does not hear
    frames: int = 8


def route(frames: int | None, sound: str | None) -> Route:
    """Return the route of a caller that names no server, refusing one that loses the sound."""
    sound = sound or ("separate" if frames else "in-video")
    if sound not in SOUND_ROUTES or (frames and sound == "in-video") or (frames or 1) < 1:
        raise InputError(
            "sound takes separate, none or, without frames, in-video; frames takes 1 or more."
        )
    return Route("frames" if frames else "file", sound, frames or 8)


def stage(question: Question, route: Route, folder: Path) -> None:
    """Write a question's media into an empty folder, under names that reveal nothing."""
    source, condition = question.media, question.condition
    if not condition:
        shutil.copyfile(source, folder / "image.png")
    elif condition == "av" and route.video == "frames":
        media.frames(source, route.frames, folder)
    elif condition == "av" and route.sound == "in-video":
        shutil.copyfile(source, folder / "video.mp4")
    elif condition == "av":
        media.without_sound(source, folder / "video.mp4")
    is_apart = condition == "audio_only" or (condition == "av" and route.sound == "separate")
    if is_apart and route.sound != "none":
        media.wav(source, folder / "audio.wav")


def staged_files(folder: Path) -> Media:
    """Return what `stage` wrote: the pictures in their order, or the video, and then the sound."""
    kinds = {".mp4": "video", ".wav": "audio"}
    paths = sorted(folder.iterdir(), key=lambda p: (p.suffix == ".wav", len(p.name), p.name))
    return [(kinds.get(path.suffix, "image"), path) for path in paths]


@contextmanager
def staged(question: Question, route: Route) -> Iterator[Media]:
    """Yield a question's media as files whose names and folder reveal nothing."""
    with tempfile.TemporaryDirectory() as name:
        stage(question, route, Path(name))
        yield staged_files(Path(name))


def chat_body(preset: Preset, fields: Row, extra: Row) -> Callable[[str, Media, bool], Row]:
    """Return the function that makes a request's body."""

    def body(prompt: str, files: Media, sounding: bool) -> Row:
        listening = chat_format.merged(fields, preset.video_sound_body if sounding else {})
        return chat_format.request_body(prompt, files, preset, chat_format.merged(listening, extra))

    return body


def call(ask: Ask, question: Question, route: Route) -> Row:
    sounding = question.condition == "av" and route.sound == "in-video"
    try:
        with staged(question, route) as files:
            return ask(question.prompt, files, sounding)
    except media.MediaError as error:
        raise Failure(f"{question.media}: {error}") from None


def load_adapter(path: Path, model: str, options: Row) -> tuple[Ask, Row]:
    """Return an adapter's `answer` function, and what its `setup` says about the model."""
    spec = importlib.util.spec_from_file_location("decoybench_adapter", path)
    if not (spec and spec.loader and path.is_file()):
        raise InputError(f"{path} is not a Python file. Name the adapter's FILE.py.")
    # A script run by its path has taken bare names, such as `models`, that the adapter may need.
    ours = Path(__file__).resolve().parent
    sys.path[:] = [p for p in (str(path.resolve().parent), *sys.path) if Path(p).resolve() != ours]
    for file in ours.glob("*.py"):
        if Path(getattr(sys.modules.get(file.stem), "__file__", None) or "").resolve() == file:
            del sys.modules[file.stem]
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
        answer = module.answer
        about = module.setup(model, **options) if hasattr(module, "setup") else {}
        about = dict(about or {})
    except Exception as error:
        raise InputError(
            f"{path} did not load: {type(error).__name__}: {error}\n"
            "  An adapter defines answer(prompt, media); install the packages that it imports."
        ) from None

    def ask(prompt: str, files: Media, sounding: bool) -> Row:
        try:
            reply = answer(prompt, files)
            notes = dict(reply) if isinstance(reply, dict) else {"answer": reply}
            text = notes.pop("answer", None)
            return {"answer": text, **json.loads(json.dumps(notes, default=str))}
        except Exception as error:
            raise Failure(f"{type(error).__name__}: {error}", transient=True) from None

    return ask, about
