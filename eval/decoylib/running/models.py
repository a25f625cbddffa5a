"""The two ways to reach a model, a server and an adapter, and the media that either is given."""

import gc
import importlib.util
import inspect
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..base import credentials, media
from ..base.console import InputError
from ..base.records import Row, fingerprint
from ..base.releases import SCRIPTS
from .chat_format import Media
from .requests import Request
from .retries import Failure, Refused

SOUND_ROUTES = ("in-video", "separate", "none")
FRAME_FORMATS = ("png", "jpeg")
Ask = Callable[[str, Media, bool], Row]  # prompt, media, whether the video has its soundtrack


class Route(NamedTuple):
    """How a clip reaches the model."""

    video: str = "file"  # or "frames"; or "none", to see what a request takes without its pictures
    sound: str = "in-video"  # or "separate", or "none" for a model that does not hear
    frames: int = 8
    frame_format: str = "png"
    longest_side: int = 0  # of a frame; 0 leaves it as it is
    keeps_track: bool = False  # the video keeps its soundtrack, though the model is not to hear it


def route(
    frames: int | None = None,
    sound: str | None = None,
    frame_format: str = "png",
    longest_side: int = 0,
) -> Route:
    """Return the route of a caller that names no server, refusing one that loses the sound."""
    sound = sound or ("separate" if frames else "in-video")
    if sound not in SOUND_ROUTES or (frames and sound == "in-video") or (frames or 1) < 1:
        raise InputError(
            "sound takes separate, none or, without frames, in-video; frames takes 1 or more."
        )
    is_changed = frame_format != "png" or longest_side
    if frame_format not in FRAME_FORMATS or longest_side < 0 or (is_changed and not frames):
        raise InputError("frame_format takes png or jpeg; it and longest_side need frames.")
    return Route("frames" if frames else "file", sound, frames or 8, frame_format, longest_side)


def stage(question: Request, route: Route, folder: Path) -> None:
    """Write a question's media into an empty folder, under names that reveal nothing."""
    source, kind = question.media, question.kind
    if route.video == "none" or not route.frames:
        pass
    elif kind == "image":
        shutil.copyfile(source, folder / "image.png")
    elif kind == "video" and route.video == "frames":
        media.frames(source, route.frames, folder, route.frame_format, route.longest_side)
    elif kind == "video" and (route.sound == "in-video" or route.keeps_track):
        shutil.copyfile(source, folder / "video.mp4")
    elif kind == "video":
        media.without_sound(source, folder / "video.mp4")
    is_apart = kind == "audio" or (kind == "video" and route.sound == "separate")
    if is_apart and route.sound != "none":
        media.wav(source, folder / "audio.wav")


def staged_files(folder: Path) -> Media:
    """Return what `stage` wrote: the pictures in their order, or the video, and then the sound."""
    kinds = {".mp4": "video", ".wav": "audio"}
    paths = sorted(folder.iterdir(), key=lambda p: (p.suffix == ".wav", len(p.name), p.name))
    return [(kinds.get(path.suffix, "image"), path) for path in paths]


def kept(question: Request, route: Route, place: str | os.PathLike[str] | None) -> Media:
    """Return a question's files: the dataset's own, or copies staged once for each route."""
    if place is None:
        return [(question.kind, question.media)]
    if not question.media.is_file():
        raise InputError(f"{question.media} is missing. Render or download the dataset's media.")
    about = question.media.stat()
    parts = (str(question.media.absolute()), about.st_size, about.st_mtime_ns, route)
    folder = Path(place).absolute() / f"{fingerprint(parts)}{fingerprint(question.name)}"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(suffix=".part", prefix=".", dir=folder.parent) as scratch:
            (draft := Path(scratch, "media")).mkdir()
            stage(question, route, draft)
            with suppress(OSError):  # another process was quicker
                draft.rename(folder)
    return staged_files(folder)


def call(ask: Ask, question: Request, route: Route) -> Row:
    sounding = question.kind == "video" and route.sound == "in-video"
    try:
        with tempfile.TemporaryDirectory() as folder:  # whose name reveals nothing either
            stage(question, route, Path(folder))
            return ask(question.prompt, staged_files(Path(folder)), sounding)
    except media.MediaError as error:
        raise Failure(f"{question.media}: {error}") from None


def _taken(function: object, options: Row) -> Row:
    """Return the options that a function has parameters for."""
    if not callable(function):
        return {}
    own = inspect.signature(function).parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in own.values())
    return {name: value for name, value in options.items() if takes_any or name in own}


class Adapter(NamedTuple):
    ask: Ask
    about: Row  # what its `setup` says of the model
    takes_cap: bool


def load_adapter(path: Path, model: str, options: Row) -> Adapter:
    """Return an adapter that is set up.

    Each option goes to `setup` if that has a parameter for it, and else to `answer`. One that
    neither takes is refused, since the run record would show it.
    """
    secrets = credentials.among(options)
    spec = importlib.util.spec_from_file_location("decoybench_adapter", path)
    if not (spec and spec.loader and path.is_file()):
        raise InputError(f"{path} is not a Python file. Name the adapter's FILE.py.")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    gc.collect()  # so that a model set up with another token cap gives back its memory
    others = (own for own in sys.path if Path(own).resolve() != SCRIPTS)  # not our `evaluate`
    sys.path[:] = [str(path.resolve().parent), *others]
    try:
        spec.loader.exec_module(module)
        setup = getattr(module, "setup", None)
        once = _taken(setup, options)
        each = _taken(module.answer, {key: options[key] for key in options.keys() - once.keys()})
        if lost := sorted(options.keys() - {*once, *each, "max_tokens"}):
            raise InputError(
                f"{path} cannot take {' or '.join(lost)}. Drop the option, or give the adapter's "
                f"setup(model, ...) or answer(prompt, media, ...) a parameter {lost[0]}."
            )
        answer, about = partial(module.answer, **each), dict((setup and setup(model, **once)) or {})
    except InputError:
        raise
    except Exception as error:
        cause = credentials.masked(f"{type(error).__name__}: {error}", secrets)
        raise InputError(
            f"{path} did not load: {cause}\n"
            "  An adapter defines answer(prompt, media); install the packages that it imports."
        ) from None

    def ask(prompt: str, files: Media, sounding: bool) -> Row:
        try:
            reply = answer(prompt, files)
            notes = dict(reply) if isinstance(reply, dict) else {"answer": reply}
            text = notes.pop("answer", None)
            return {
                "answer": text,
                **credentials.masked(json.loads(json.dumps(notes, default=str)), secrets),
            }
        except Exception as error:
            cause = credentials.masked(f"{type(error).__name__}: {error}", secrets)
            raise Refused(cause, transient=True) from None

    return Adapter(ask, credentials.masked(about, secrets), "max_tokens" in once | each)
