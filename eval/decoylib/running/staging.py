"""The files that a model is given for a question: which route a clip takes, and making them."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ..base import media
from ..base.console import InputError
from ..base.records import Row, fingerprint
from .chat_format import Media, Query
from .requests import Request
from .retries import BadQuestion

SOUND_ROUTES = ("in-video", "separate", "none")
FRAME_FORMATS = ("png", "jpeg")


class Route(NamedTuple):
    """How a clip reaches the model."""

    # The pictures go as the video "file" or as "frames". A proof's control has "none".
    video: str = "file"
    # The sound goes "in-video", or "separate" as a WAV. A deaf baseline has "none".
    sound: str = "in-video"
    frames: int = 8  # So many frames are taken of the clip or, if it is streamed, of each chunk.
    frame_format: str = "png"
    longest_side: int = 0  # A larger frame is scaled down to this, unless it is 0.
    keeps_track: bool = False  # A video keeps its soundtrack, even if the model is not to hear it.
    chunk_seconds: float = 0  # Unless this is 0, the clip is streamed in chunks of this length.

    def pictures_of(self, question: Request) -> str:
        """Return in which form a question's pictures are sent: "image", "frames", "file" or ""."""
        if self.video == "none" or not self.frames or question.kind == "audio":
            return ""
        return "image" if question.kind == "image" else self.video

    def sends_wav(self, question: Request) -> bool:
        """Return whether a question's sound is sent as a file of its own."""
        if question.kind == "audio":
            return self.sound != "none"
        return question.kind == "video" and self.sound == "separate"

    @property
    def video_has_track(self) -> bool:
        return self.sound == "in-video" or self.keeps_track

    def frame_style(self, question: Request) -> media.FrameStyle:
        return media.FrameStyle(self.frame_format, self.longest_side, question.is_neutral)

    def query(self, prompt: str, files: Media) -> Query:
        """Return the query for a prompt and its files, with no earlier turns."""
        return Query(prompt, files, sound_is_in_video=self.sound == "in-video")

    def recorded(self) -> Row:
        """Return what a run record says is done to a clip before the model gets it."""
        if self.video == "frames":
            video = f"{self.frames} evenly spaced frames"
        else:
            video = "an MP4" if self.chunk_seconds else "the MP4's stream, unchanged"
        if self.chunk_seconds:
            video += " of each chunk"
        if self.frame_format == "jpeg":
            video += ", as JPEG"
        if self.longest_side:
            video += f", at most {self.longest_side} pixels a side"
        return {"video": video, "sound_route": self.sound, "audio_files": "16 kHz mono WAV"}


def route(
    frames: int | None = None,
    sound: str | None = None,
    frame_format: str = "png",
    longest_side: int = 0,
) -> Route:
    """Return the route that the library's arguments describe. Refuse arguments that conflict."""
    sound = sound or ("separate" if frames else "in-video")
    if sound not in SOUND_ROUTES or (frames and sound == "in-video"):
        raise InputError(
            "sound takes 'separate' or 'none'. It takes 'in-video' only without frames, since "
            "frames have no soundtrack."
        )
    if (frames or 0) < 0 or longest_side < 0:
        raise InputError("frames and longest_side cannot be negative. Pass 1 or more.")
    if frame_format not in FRAME_FORMATS:
        raise InputError("frame_format takes 'png' or 'jpeg'.")
    if not frames and (frame_format != "png" or longest_side):
        raise InputError("frame_format and longest_side change frames, so they need frames=N.")
    if not frames:
        return Route("file", sound)
    return Route("frames", sound, frames, frame_format, longest_side)


def stage(question: Request, route: Route, folder: Path) -> Media:
    """Write a question's files into an empty folder, under names that reveal nothing."""
    pictures = route.pictures_of(question)
    if pictures == "image":
        shutil.copyfile(question.media, folder / "image.png")
    elif pictures == "frames":
        media.frames(question.media, route.frames, folder, route.frame_style(question))
    elif pictures == "file":
        _stage_video(question, route, folder / "video.mp4")
    if route.sends_wav(question):
        media.wav(question.media, folder / "audio.wav")
    return staged_files(folder)


def _stage_video(question: Request, route: Route, target: Path) -> None:
    """Write a question's video, or its neutral video, with or without the soundtrack."""
    if question.is_neutral:
        media.gray_video(question.media, target, with_sound=route.video_has_track)
    elif route.video_has_track:
        shutil.copyfile(question.media, target)
    else:
        media.without_sound(question.media, target)


def staged_files(folder: Path) -> Media:
    """Return a folder's staged files: the pictures in their order or the video, then the sound."""
    kinds = {".mp4": "video", ".wav": "audio"}

    def place(path: Path) -> tuple[bool, int, str]:
        return path.suffix == ".wav", len(path.name), path.name

    return [(kinds.get(path.suffix, "image"), path) for path in sorted(folder.iterdir(), key=place)]


@contextmanager
def failing_alone(question: Request) -> Iterator[None]:
    """Turn an error of ffmpeg into the failure of this one question, so that the run goes on."""
    try:
        yield
    except media.MediaError as error:
        remedy = "The file cannot be read as a clip. Download or build it again."
        raise BadQuestion(f"{question.media}: {error}", remedy=remedy) from None


def kept(question: Request, route: Route, place: str | os.PathLike[str] | None) -> Media:
    """Return a question's files, staged once for each route in a folder under `place`.

    With no place, return the dataset's own file. The dataset has none for the neutral video, so
    that is staged in a folder that lasts until the program ends.
    """
    if place is None and not question.is_neutral:
        return [(question.kind, question.media)]
    if not question.media.is_file():
        raise InputError(f"{question.media} is missing. Render or download the dataset's media.")
    parent = Path(_lasting_folder().name if place is None else place).absolute()
    folder = parent / _folder_name(question, route)
    if not folder.exists():
        _stage_whole_or_not(question, route, folder)
    return staged_files(folder)


@cache
def _lasting_folder() -> tempfile.TemporaryDirectory[str]:
    """Return this program's temporary folder, which is deleted when the program ends."""
    return tempfile.TemporaryDirectory()


def _folder_name(question: Request, route: Route) -> str:
    """Return a name that reveals nothing, and changes with the question, its file or the route."""
    about = question.media.stat()
    source = (str(question.media.absolute()), about.st_size, about.st_mtime_ns)
    return fingerprint((*source, route)) + fingerprint(question.name)


def _stage_whole_or_not(question: Request, route: Route, folder: Path) -> None:
    """Stage a question's files in a new folder, which appears only once it is complete."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(suffix=".part", prefix=".", dir=folder.parent) as scratch:
        draft = Path(scratch, "media")
        draft.mkdir()
        stage(question, route, draft)
        with suppress(OSError):  # Another process has made the folder meanwhile.
            draft.rename(folder)
