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
from chat_format import Media, Preset
from console import InputError
from questions import Question
from records import Row
from retries import Failure

Ask = Callable[[str, Media, bool], Row]  # prompt, media, whether the video has its soundtrack


class Route(NamedTuple):
    """How a clip reaches the model."""

    video: str = "file"  # or "frames"
    sound: str = "in-video"  # or "separate", or "none" for a model that does not hear
    frames: int = 8


@contextmanager
def staged(question: Question, route: Route) -> Iterator[Media]:
    """Yield a question's media as files whose names and folder reveal nothing."""
    with tempfile.TemporaryDirectory() as name:
        folder, source = Path(name), question.media
        files: Media = []
        if not question.condition:
            files = [("image", Path(shutil.copyfile(source, folder / "image.png")))]
        elif question.condition == "av" and route.video == "frames":
            files = [("image", frame) for frame in media.frames(source, route.frames, folder)]
        elif question.condition == "av" and route.sound == "in-video":
            files = [("video", Path(shutil.copyfile(source, folder / "video.mp4")))]
        elif question.condition == "av":
            files = [("video", media.without_sound(source, folder / "video.mp4"))]
        if route.sound != "none" and (
            question.condition == "audio_only" or (question.condition and route.sound == "separate")
        ):
            files.append(("audio", media.wav(source, folder / "audio.wav")))
        yield files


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
    # Our eval/ would shadow packages that model code imports, such as Hugging Face's `evaluate`.
    ours = Path(__file__).resolve().parent
    sys.path[:] = [p for p in (str(path.resolve().parent), *sys.path) if Path(p).resolve() != ours]
    for sibling in path.resolve().parent.glob("*.py"):
        if sibling.parent != ours and (ours / sibling.name).exists():
            sys.modules.pop(sibling.stem, None)  # its own models.py, say, and not ours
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
