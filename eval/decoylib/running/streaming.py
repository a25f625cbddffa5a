"""A clip in chunks: each is one turn of a conversation, and the question comes after the last.

The model writes a short note after each chunk. Every later request holds all earlier turns, and
none holds anything from later in the clip.
"""

import math
import wave
from collections.abc import Sequence
from pathlib import Path

from ..base import media
from ..base.media import Chunk
from ..base.records import Row
from . import staging
from .chat_format import Media, Query, Turn
from .requests import Request
from .staging import Route

CHUNK_SECONDS = 1.0
FRAMES_PER_CHUNK = 2
NOTE_REQUEST = "Write a short note on what has happened so far."
NOTE_CAP = 48  # A note may have so many tokens.


def recorded(route: Route) -> Row:
    """Return the section `stream` of a streamed run's settings."""
    return {"seconds": route.chunk_seconds, "request": NOTE_REQUEST, "note_max_tokens": NOTE_CAP}


def spans(clip_seconds: float, chunk_seconds: float) -> list[tuple[float, float]]:
    """Return the start and end of each chunk. A tail under half a chunk joins the one before it.

    >>> spans(2.4, 1), spans(2.5, 1)
    ([(0, 1), (1, 2.4)], [(0, 1), (1, 2), (2, 2.5)])
    """
    count = max(1, math.floor(round(clip_seconds / chunk_seconds, 6) + 0.5))
    starts = [round(number * chunk_seconds, 6) for number in range(count)]
    return list(zip(starts, [*starts[1:], clip_seconds], strict=True))


def stage(question: Request, route: Route, folder: Path) -> list[Media]:
    """Write the files of each of a clip's chunks under an empty folder, and return them."""
    streams = media.probe(question.media)
    chunks = _chunks(streams, route.chunk_seconds, folder)
    pictures = route.pictures_of(question)
    needs_track = pictures == "file" and route.video_has_track
    if route.sends_wav(question) or needs_track:
        whole_sound = media.wav(question.media, folder / "audio.wav")
        _cut_sound(whole_sound, streams["audio"]["late"], chunks)
        whole_sound.unlink()
    if pictures:
        _cut_pictures(question, route, _video_stream(streams, chunks[0]), chunks)
    if needs_track and not route.sends_wav(question):
        for chunk in chunks:
            (chunk.folder / "audio.wav").unlink()
    return [staging.staged_files(chunk.folder) for chunk in chunks]


def _chunks(streams: dict[str, Row], chunk_seconds: float, folder: Path) -> list[Chunk]:
    """Return a clip's chunks, each with a new folder. The clip ends when its last stream does."""
    played = [streams[kind] for kind in ("video", "audio") if kind in streams]
    clip_seconds = max((stream["late"] + stream["seconds"] for stream in played), default=0)
    if clip_seconds <= 0:
        raise media.MediaError("it has no picture and no sound")
    chunks = []
    for number, (start, end) in enumerate(spans(clip_seconds, chunk_seconds)):
        chunks.append(Chunk(start, end, folder / str(number)))
        chunks[-1].folder.mkdir()
    return chunks


def _video_stream(streams: dict[str, Row], first_chunk: Chunk) -> Row:
    """Return a clip's video stream, which must have a picture for the first chunk."""
    if "video" not in streams or streams["video"]["late"] >= first_chunk.end:
        raise media.MediaError("it has no picture in its first chunk")
    return streams["video"]


def _cut_sound(whole_sound: Path, late: float, chunks: Sequence[Chunk]) -> None:
    """Share out a WAV's samples among the chunks. The sound begins `late` seconds into the clip.

    If the sound fills under half of a chunk, as when it ends early, silence fills the rest.
    """
    with wave.open(str(whole_sound)) as sound:
        rate = sound.getframerate()
        ends = [max(0, round((chunk.end - late) * rate)) for chunk in chunks[:-1]]
        for chunk, end in zip(chunks, [*ends, sound.getnframes()], strict=True):
            samples = sound.readframes(max(0, end - sound.tell()))
            full_size = round(chunk.seconds * rate) * sound.getsampwidth()
            if len(samples) < full_size / 2:
                samples = samples.ljust(full_size, b"\0")
            with wave.open(str(chunk.folder / "audio.wav"), "wb") as part:
                part.setparams(sound.getparams())
                part.writeframes(samples)


def _cut_pictures(question: Request, route: Route, video: Row, chunks: Sequence[Chunk]) -> None:
    """Write each chunk's frames, or its stretch of the video."""
    if route.video == "frames":
        style = route.frame_style(question)
        media.frames_of_chunks(question.media, video, chunks, route.frames, style)
    else:
        media.videos_of_chunks(question.media, video, chunks, is_gray=question.is_neutral)


def note_query(route: Route, chunk: Media, history: Sequence[Turn] = ()) -> Query:
    """Return the query that shows the model one more chunk, and asks for a note."""
    return route.query(NOTE_REQUEST, chunk)._replace(history=tuple(history), is_for_note=True)


def last_query(route: Route, prompt: str, chunks: Sequence[Media], notes: Sequence[str]) -> Query:
    """Return the query that ends a stream: every chunk with its note, and the question alone."""
    history = [Turn(NOTE_REQUEST, chunk, note) for chunk, note in zip(chunks, notes, strict=True)]
    return route.query(prompt, [])._replace(history=history)
