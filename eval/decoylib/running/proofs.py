"""What a run's record will claim is shown first: that these are the suite's media, and arrive.

A kind of media arrives if a request takes more prompt tokens with it than without.
"""

import shutil
from collections.abc import Callable, Sequence

from ..base import media, workers
from ..base.console import InputError, note, some
from ..base.records import Row
from .models import Route
from .requests import Request
from .retries import Failure, Refused, Unreachable

Count = Callable[[Request, Route], object]  # of the prompt tokens, as the model reports them
_SKIP = "--skip-sound-check runs without this check, and tables then say so."
_REMEDIES = {
    "sound": "Choose another --sound or --preset.",
    "frame": "Lower --frames, or give the server more context (Ollama: OLLAMA_CONTEXT_LENGTH).",
    "video": "Send pictures in its place with --frames.",
    "image": "Check that the model takes images, and that the server has loaded its vision part.",
}


def check_media(asked: Sequence[Request], *, may_skip: bool = False) -> None:
    """Refuse to start if a file is missing, or an image has other pixels than the suite's."""
    remedy = (
        "Download the media again."
        if asked and asked[0].kind != "image"
        else "Run `benchmark.py render` with the same --release, or name the folder with --images."
    )
    if missing := [question.media for question in asked if not question.media.is_file()]:
        raise InputError(f"{len(missing):,} media files are missing: {some(missing)}.\n  {remedy}")
    if not (hashed := [question for question in asked if question.item.rgb_sha256]):
        return
    try:
        from ..building import pixels

        has_pixels = pixels.file_matches
    except ImportError:
        if may_skip:
            return
        if not shutil.which("ffmpeg"):
            raise InputError(
                "without ffmpeg, only Pillow can show that the images are this suite's, by their "
                f"rgb_sha256.\n  Install it: python -m pip install Pillow. {_SKIP}"
            ) from None
        has_pixels = media.has_pixels
    checked = workers.each(
        lambda q: has_pixels(q.media, q.item.rgb_sha256), hashed, workers.cores()
    )
    if wrong := sorted(question.media for question, matches in checked if not matches):
        raise InputError(f"these images do not match their rgb_sha256: {some(wrong)}.\n  {remedy}")


def claimed(asked: Sequence[Request], route: Route) -> dict[str, list[Request]]:
    """Return each kind of media that a run sends, with a request for each way that it travels."""
    first = {question.kind: question for question in reversed(asked)}
    found = {"image": [first["image"]]} if "image" in first else {}
    if "video" in first:
        found["frame" if route.video == "frames" else "video"] = [first["video"]]
    clips = [first[kind] for kind in ("video", "audio") if kind in first]
    if clips and route.sound != "none":
        found["sound"] = clips if route.sound == "in-video" else clips[:1]
    return found


def shown(kind: str, question: Request, route: Route, count: Count) -> str:
    """Return the proof that a kind of media arrives, or stop the run."""

    def stop(cause: str) -> InputError:
        return InputError(f"the {kind} check failed: {cause}.\n  {_REMEDIES[kind]} {_SKIP}")

    fewer = {
        "sound": route._replace(sound="none"),
        "frame": route._replace(frames=route.frames - 1),
    }
    if kind == "video" and route.sound == "in-video":
        route = route._replace(sound="none")  # or its sound would count for its pictures
    control = fewer.get(kind, route._replace(video="none"))
    whole: object = None
    try:
        if not isinstance(whole := count(question, route), int):
            raise InputError(
                f"the model reports no prompt_tokens, so nothing shows that it gets the {kind}.\n"
                f'  An adapter can return {{"answer": ..., "prompt_tokens": ...}}. {_SKIP}'
            )
        less = count(question, control)
        if kind == "frame" and less == whole:  # frames may be merged in pairs, and none be lost
            less, whole = whole, count(question, route._replace(frames=route.frames + 1))
    except Unreachable as failure:
        raise InputError(f"{failure}. Check --base-url.") from None
    except Failure as failure:
        is_bare = control.video == "none" or not control.frames or question.kind == "audio"
        if whole is None or not (is_bare and isinstance(failure, Refused)):
            raise stop(str(failure)) from None
        return _passed(kind, "the request is refused without it")
    found = f"{whole} prompt tokens with {'one more' if kind == 'frame' else 'it'}, {less} without"
    if not (isinstance(less, int) and isinstance(whole, int) and whole > less):
        raise stop(f"the {kind} is dropped, so the run would measure a model without it: {found}")
    return _passed(kind, found)


def _passed(kind: str, proof: str) -> str:
    note(f"{kind} check passed: {proof}")
    return f"passed: {proof}"


def unshown(asked: Sequence[Request], route: Route, why: str) -> Row:
    """Return the part of a record that says which checks were not made."""
    return {f"{kind}_check": why for kind in claimed(asked, route)}
