"""A CLASH clip's picture: a backdrop with a subtitle that can be read in full."""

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
        if _fits(lines, source, shape, work):
            filters = ",".join(shape + _written(lines, "black:boxborderw=5", work))
            encoding = f"-an -t {seconds} -vf {filters} -c:v libx264 -crf 26 -pix_fmt yuv420p"
            ffmpeg(*source, f"{encoding} -threads 1", work / "video.mp4", cwd=work)
            return work / "video.mp4"
    raise Dropped("the subtitle is too long to fit in the picture")


def _written(lines: list[str], box: str, work: Path) -> list[str]:
    return [
        f"{_drawn(line, f'line{number}.txt', work)}:fontsize=w/20:fontcolor=white:box=1"
        f":boxcolor={box}:x=(w-text_w)/2:y=h-{len(lines) - number}*w/15-w/60"
        for number, line in enumerate(lines)
    ]


def _fits(lines: list[str], source: tuple[str | Path, ...], shape: list[str], work: Path) -> bool:
    """Return whether, drawn as white bars on black, the lines all stay off the picture's edges."""
    filters = ",".join([*shape, "drawbox=color=black:t=fill", *_written(lines, "white", work)])
    frame = ffmpeg(
        *source, f"-vf {filters} -frames:v 1 -c:v pgm -pix_fmt gray -f image2pipe -", cwd=work
    )
    width, height = map(int, frame.stdout.split(maxsplit=3)[1:3])
    grays = frame.stdout[-width * height :]
    edges = grays[::width] + grays[width - 1 :: width]
    return max(edges) < 128 and (len(lines) / 15 + 1 / 60) * width <= height
