"""A CLASH clip's picture: a backdrop with a subtitle that can be read in full."""

import re
import shutil
import textwrap
from pathlib import Path

from ..base import media
from ..base.media import Dropped, ffmpeg

_NO_CHARACTER = "\U0010fffd"  # for private use, so a font draws its box for a missing glyph
_COLUMNS = (32, 24, 16)  # the first at which the lines fit


def _drawn(text: str, name: str, work: Path) -> str:
    """Return the start of a drawtext filter. It reads a file, so no text can act as a filter."""
    (work / name).write_text(text, encoding="utf-8", errors="replace")
    font = "fontfile=font:" if (work / "font").exists() else ""
    return f"drawtext={font}textfile={name}:expansion=none"


def _check_glyphs(subtitle: str, work: Path) -> None:
    def looks(character: str) -> bytes:
        drawn = f"{_drawn(character, 'glyph.txt', work)}:fontsize=32"
        blank = "-f lavfi -i color=white:size=64x64"
        return ffmpeg(f"{blank} -vf {drawn} -frames:v 1 -f hash -", cwd=work).stdout

    if unusual := [c for c in dict.fromkeys(subtitle) if not (c.isascii() or c.isspace())]:
        box = looks(_NO_CHARACTER)
        if missing := "".join(character for character in unusual if looks(character) == box):
            raise Dropped(f"the font cannot draw {missing!r}; name one that can with --font")


def video(subtitle: str, seconds: float, backdrop: Path | None, font: str, work: Path) -> Path:
    if font:
        shutil.copyfile(font, work / "font")
    _check_glyphs(subtitle, work)
    source: tuple[str | Path, ...] = ("-f lavfi -i color=slategray:size=640x360:rate=10",)
    shape = [media.EVEN_SIDES]
    if backdrop:
        source = ("-stream_loop -1 -i", backdrop)
        shape = [*media.square_pixels(media.stream(backdrop, "video")), *shape]
    for columns in _COLUMNS:
        lines = textwrap.wrap(subtitle, columns)
        filters = [  # print() logs where each line starts
            f"{_drawn(line, f'line{number}.txt', work)}:fontsize=w/20:fontcolor=white:box=1"
            ":boxcolor=black:boxborderw=5:x=print((w-text_w)/2)"
            f":y=print(h-{len(lines) - number}*w/15-w/60)"
            for number, line in enumerate(lines)
        ]
        encoding = f"-vf {','.join(shape + filters)} -c:v libx264 -crf 26 -pix_fmt yuv420p"
        done = ffmpeg(
            *source, f"-an -t {seconds} {encoding} -threads 1", work / "video.mp4", cwd=work
        )
        if not re.search(rb"(?m)^-\d+\.\d+\r?$", done.stderr):
            return work / "video.mp4"
    raise Dropped("the subtitle is too long to fit in the picture")
