"""Control requests, which have less of one kind of media, and what their token counts show."""

import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from ..base import media
from ..base.records import Row
from . import replies, staging, streaming
from .chat_format import Media, Query
from .requests import Request
from .retries import retrying
from .staging import Route

Send = Callable[[Query], Row]
_TOKENS = "prompt_tokens"
_SHORTENED_SHARE = 0.25  # A control with a shortened sound keeps this share of it.
_STAND_IN_NOTE = "Nothing so far."  # A proof's history has this in place of the model's notes.


class Variant(NamedTuple):
    """One way to send a question's media: the run's own way, or a control's."""

    route: Route
    has_short_sound: bool = False


Sizes = dict[str, float]
Measure = Callable[[Variant], Sizes | None]  # It gives None if the model refuses the variant.


class Meter:
    """Measures how large one question's prompt is in each variant.

    Of a streamed clip it sends the first chunk alone. With `in_history`, it sends the whole
    conversation, in which only the first chunk follows the variant.
    """

    def __init__(self, question: Request, route: Route, send: Send, folder: Path) -> None:
        self.question = question
        self.route = route
        self.send = send
        self.folder = folder
        self._staged = cache(self._stage)
        self._measured: dict[tuple[Variant, bool], Sizes] = {}

    def sizes(self, variant: Variant, retries: int, *, in_history: bool = False) -> Sizes:
        """Return the sizes of a variant's prompt that the model reports, or raise a Failure."""
        if (variant, in_history) not in self._measured:
            attempt = partial(self._sizes_of, self._query(variant, in_history))
            self._measured[variant, in_history] = retrying(attempt, retries)
        return self._measured[variant, in_history]

    def _sizes_of(self, query: Query) -> Sizes:
        reply = self.send(query)
        sizes = replies.prompt_sizes(reply)
        if not sizes:
            replies.check_ending(reply)
        return sizes

    def _query(self, variant: Variant, in_history: bool) -> Query:
        first_files = self._staged(variant)[0]
        if not self.route.chunk_seconds:
            return variant.route.query(self.question.prompt, first_files)
        if not in_history:
            return streaming.note_query(variant.route, first_files)
        chunks = [first_files, *self._staged(Variant(self.route))[1:]]
        notes = [_STAND_IN_NOTE] * len(chunks)
        return streaming.last_query(variant.route, self.question.prompt, chunks, notes)

    def _stage(self, variant: Variant) -> list[Media]:
        """Return the files of each chunk in a variant. A clip that is not streamed is one chunk."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        if variant.has_short_sound:
            whole = self._staged(Variant(variant.route))[0]
            return [[self._shortened(kind, path, folder) for kind, path in whole]]
        with staging.failing_alone(self.question):
            if self.route.chunk_seconds:
                return streaming.stage(self.question, variant.route, folder)
            return [staging.stage(self.question, variant.route, folder)]

    def _shortened(self, kind: str, path: Path, folder: Path) -> tuple[str, Path]:
        """Return a staged file, or if it carries the sound, a copy whose sound is shorter."""
        if kind == "audio" or (kind == "video" and self.route.sound == "in-video"):
            return kind, media.with_shorter_sound(path, folder / path.name, _SHORTENED_SHARE)
        return kind, path


class Evidence(NamedTuple):
    """What one control shows. It is a proof if it shows that the media arrive."""

    is_proof: bool
    text: str


_REFUSED_WITHOUT = Evidence(True, "the request is refused without it")


def _compared(
    whole: Sizes, control: Sizes, with_what: str = "it", against: str = "without"
) -> Evidence:
    """Return whether a prompt is larger than its control, in any unit that the model reports."""
    for key, unit in replies.SIZE_UNITS.items():
        # A server leaves out the size of a sound that it was not sent.
        control_size = control.get(key, None if key == _TOKENS else 0)
        if control_size is not None and whole.get(key, 0) > control_size:
            return Evidence(
                True, f"{whole[key]:g} {unit} with {with_what}, {control_size:g} {against}"
            )
    counts = (
        f"{whole.get(_TOKENS)} prompt tokens with {with_what}, {control.get(_TOKENS)} {against}"
    )
    return Evidence(False, counts)


def _against_none(whole: Sizes, control: Sizes | None) -> Evidence:
    """Return what a control that lacks the media shows. A model that refuses it needs them."""
    return _REFUSED_WITHOUT if control is None else _compared(whole, control)


def _of_pictures(whole: Sizes, measure: Measure, meter: Meter) -> Iterator[Evidence]:
    """Yield the evidence that an image, or a video whose soundtrack is not used, arrives."""
    yield _against_none(whole, measure(Variant(meter.route._replace(video="none"))))


def _of_frames(whole: Sizes, measure: Measure, meter: Meter) -> Iterator[Evidence]:
    """Yield the evidence that no frame is dropped: one more frame must make a larger prompt."""
    route = meter.route
    with_fewer = measure(Variant(route._replace(frames=route.frames - 1)))
    if with_fewer is not None:
        yield _compared(whole, with_fewer, "one more")
    elif route.frames == 1:
        yield _REFUSED_WITHOUT
    if with_fewer in (whole, None):  # Some models merge frames in pairs, and lose none.
        with_more = measure(Variant(route._replace(frames=route.frames + 1)))
        if with_more is not None:
            yield _compared(with_more, whole, "one more")


def _of_video(whole: Sizes, measure: Measure, meter: Meter) -> Iterator[Evidence]:
    """Yield the evidence that a video's pictures arrive. Its soundtrack must not count for them."""
    route = meter.route
    if route.sound != "in-video":
        yield from _of_pictures(whole, measure, meter)
        return
    nothing = measure(Variant(route._replace(video="none", sound="none")))
    sound_alone = measure(Variant(route._replace(video="none", sound="separate")))
    if sound_alone is not None and sound_alone != nothing:
        yield _compared(whole, sound_alone, against="with its sound alone")
    without_track = measure(Variant(route._replace(sound="none")))
    if without_track is not None:
        yield _against_none(without_track, nothing)
    elif shortened := measure(Variant(route, has_short_sound=True)):
        # What is left of the sound takes fewer tokens than what was cut from it.
        cut_tokens = whole.get(_TOKENS, 0) - shortened.get(_TOKENS, 0)
        yield _against_none({_TOKENS: shortened.get(_TOKENS, 0) - cut_tokens}, nothing)


def _of_sound(whole: Sizes, measure: Measure, meter: Meter) -> Iterator[Evidence]:
    """Yield the evidence that the sound arrives, from a control with none and one with less.

    Some models fail on a video with no soundtrack, so a shorter soundtrack is tried first. Others
    give every sound the same number of tokens, so that only a control with none tells.
    """
    silent = Variant(meter.route._replace(sound="none"))
    shortened = Variant(meter.route, has_short_sound=True)
    is_wav = meter.route.sends_wav(meter.question)
    for variant in (silent, shortened) if is_wav else (shortened, silent):
        control = measure(variant)
        if control is not None:
            against = "with a quarter of it" if variant.has_short_sound else "without"
            yield _compared(whole, control, against=against)
        elif variant == silent and meter.question.kind == "audio":
            yield _REFUSED_WITHOUT


EVIDENCE = {"image": _of_pictures, "frame": _of_frames, "video": _of_video, "sound": _of_sound}
