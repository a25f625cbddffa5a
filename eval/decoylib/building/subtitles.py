"""A CLASH clip's picture: a backdrop with a subtitle that can be read in full."""

import shutil
import textwrap
from pathlib import Path
from typing import NamedTuple

from ..base import media
from ..base.media import Dropped, ffmpeg

# This character is for private use, so a font draws it as its sign for a missing glyph.
_NO_CHARACTER = "\U0010fffd"
# A subtitle is wrapped at the first of these line lengths with which it fits in the picture.
_LINE_LENGTHS = (32, 24, 16)


class _Backdrop(NamedTuple):
    """The picture behind a subtitle: ffmpeg's options that read it, and filters that shape it."""

    input_options: tuple[str | Path, ...]
    filters: list[str]


def video(subtitle: str, seconds: float, backdrop: Path | None, font: str, work: Path) -> Path:
    """Write a silent video of a subtitle over a looped backdrop, or over gray, and return its path.

    Raise Dropped if the font lacks one of the characters, or the subtitle does not fit.
    """
    if font:
        shutil.copyfile(font, work / "font")
    _check_glyphs(subtitle, work)
    picture = _backdrop(backdrop)
    lines = _wrapped_to_fit(subtitle, picture, work)
    filters = ",".join(picture.filters + _line_filters(lines, "black:boxborderw=5", work))
    encoding = f"-an -t {seconds} -vf {filters} -c:v libx264 -crf 26 -pix_fmt yuv420p -threads 1"
    ffmpeg(*picture.input_options, encoding, work / "video.mp4", cwd=work)
    return work / "video.mp4"


def _backdrop(path: Path | None) -> _Backdrop:
    """Return a video that loops without end, or a plain gray picture if there is no video."""
    if not path:
        gray = "-f lavfi -i color=slategray:size=640x360:rate=10"
        return _Backdrop((gray,), [media.EVEN_SIDES])
    filters = [*media.square_pixels(media.stream(path, "video")), media.EVEN_SIDES]
    return _Backdrop(("-stream_loop -1 -i", path), filters)


def _drawtext(text: str, file_name: str, work: Path) -> str:
    """Save a text in `work`, and return the start of an ffmpeg filter that draws it.

    The filter reads the text from the file, so no text can be taken for a filter's options.
    """
    (work / file_name).write_text(text, encoding="utf-8", errors="replace")
    font = "fontfile=font:" if (work / "font").exists() else ""
    return f"drawtext={font}textfile={file_name}:expansion=none"


def _check_glyphs(subtitle: str, work: Path) -> None:
    """Raise Dropped if the font draws some character of a subtitle as its missing-glyph sign."""
    characters = dict.fromkeys(subtitle)
    unusual = [char for char in characters if not (char.isascii() or char.isspace())]
    if not unusual:
        return
    missing_sign = _glyph_hash(_NO_CHARACTER, work)
    missing = "".join(char for char in unusual if _glyph_hash(char, work) == missing_sign)
    if missing:
        raise Dropped(f"the font cannot draw {missing!r}; name one that can with --font")


def _glyph_hash(character: str, work: Path) -> bytes:
    """Draw one character in the subtitle's font, and return the hash of the picture."""
    blank = "-f lavfi -i color=white:size=64x64"
    drawing = f"{_drawtext(character, 'glyph.txt', work)}:fontsize=32"
    return ffmpeg(f"{blank} -vf {drawing} -frames:v 1 -f hash -", cwd=work).stdout


def _wrapped_to_fit(subtitle: str, backdrop: _Backdrop, work: Path) -> list[str]:
    """Return a subtitle as the longest lines that fit in the picture, or raise Dropped."""
    for line_length in _LINE_LENGTHS:
        lines = textwrap.wrap(subtitle, line_length)
        if _fits(lines, backdrop, work):
            return lines
    raise Dropped("the subtitle is too long to fit in the picture")


def _line_filters(lines: list[str], box_style: str, work: Path) -> list[str]:
    """Return a filter for each line, which draws it in white on a box, centred at the bottom."""
    filters = []
    for number, line in enumerate(lines):
        text = _drawtext(line, f"line{number}.txt", work)
        style = f"fontsize=w/20:fontcolor=white:box=1:boxcolor={box_style}"
        position = f"x=(w-text_w)/2:y=h-{len(lines) - number}*w/15-w/60"
        filters.append(f"{text}:{style}:{position}")
    return filters


def _fits(lines: list[str], backdrop: _Backdrop, work: Path) -> bool:
    """Return whether a subtitle's lines fit within the width and the height of the picture.

    The lines are drawn as white bars on black. They are too wide if a side edge is not dark.
    """
    bars = _line_filters(lines, "white", work)
    filters = ",".join([*backdrop.filters, "drawbox=color=black:t=fill", *bars])
    one_gray_frame = f"-vf {filters} -frames:v 1 -c:v pgm -pix_fmt gray -f image2pipe -"
    pgm = ffmpeg(*backdrop.input_options, one_gray_frame, cwd=work).stdout
    width, height = map(int, pgm.split(maxsplit=3)[1:3])
    grays = pgm[-width * height :]
    left_edge = grays[::width]
    right_edge = grays[width - 1 :: width]
    subtitle_height = (len(lines) / 15 + 1 / 60) * width
    return max(left_edge + right_edge) < 128 and subtitle_height <= height
