"""ffmpeg as a subprocess: conversions and measurements. Paths never become options or filters."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from .console import InputError
from .records import Row

EVEN_SIDES = "crop=trunc(iw/2)*2:trunc(ih/2)*2"  # as H.264 needs


class Dropped(Exception):
    """A case cannot be built, for the reason given."""


class MediaError(InputError):
    """One file cannot be converted or measured."""


def tool(command: list[str], *, cwd: Path | None = None) -> subprocess.CompletedProcess[bytes]:
    """Run a program, turning its absence or failure into an InputError."""
    if not shutil.which(command[0]):
        raise InputError(
            f"{command[0]} is not on the PATH. Install it (Debian: apt install "
            f"{command[0].replace('ffprobe', 'ffmpeg')})."
        )
    done = subprocess.run(command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        last = done.stderr.decode(errors="replace").strip().splitlines()[-2:]
        raise MediaError(f"{command[0]} failed: {' '.join(last)}")
    return done


def arguments(parts: tuple[str | Path, ...]) -> list[str]:
    """Return strings split at spaces, and paths as `file:` URLs, which cannot look like options."""
    return [
        word
        for p in parts
        for word in (p.split() if isinstance(p, str) else [f"file:{p.absolute()}"])
    ]


def ffmpeg(*parts: str | Path, cwd: Path | None = None) -> subprocess.CompletedProcess[bytes]:
    return tool(["ffmpeg", "-hide_banner", "-nostats", "-y", *arguments(parts)], cwd=cwd)


def probe(path: Path) -> dict[str, Row]:
    """Return the first stream of each kind ("video", "audio"), but for cover art.

    Its length is "seconds", and "late" is how long after the file's start it begins.
    """
    command = ["ffprobe", *arguments(("-v error -show_streams -show_format -of json", path))]
    found = json.loads(tool(command).stdout)

    def seconds(stream: Row) -> float:
        if stated := stream.get("duration"):
            return float(stated)
        own, whole = _packet_seconds(path, stream["index"]), found["format"].get("duration", 0)
        return float(whole) if abs(float(whole) - own) < 0.1 else own

    def late(stream: Row) -> float:
        return float(stream.get("start_time", 0)) - float(found["format"].get("start_time", 0))

    streams = [s for s in found["streams"] if not s.get("disposition", {}).get("attached_pic")]
    return {s["codec_type"]: s | {"seconds": seconds(s), "late": late(s)} for s in streams[::-1]}


def stream(path: Path, kind: str) -> Row:
    if kind not in (streams := probe(path)):
        raise MediaError(f"{path.name} has no {kind} stream")
    return streams[kind]


def square_pixels(video: Row) -> list[str]:
    """Return the filters that stretch a picture as a player would. Most decoders do not."""
    is_square = video.get("sample_aspect_ratio", "1:1") in ("1:1", "0:1")
    return [] if is_square else ["scale=iw*sar:ih", "setsar=1"]


def version() -> str:
    return tool(["ffmpeg", "-version"]).stdout.decode(errors="replace").split()[2]


def _packet_seconds(path: Path, index: int) -> float:
    """Return a stream's length from its packets. Matroska and WebM do not state it."""
    asked = f"-v error -select_streams {index} -show_entries packet=pts_time,duration_time -of json"
    packets = json.loads(tool(["ffprobe", *arguments((asked, path))]).stdout).get("packets", [])
    spans = [
        (float(p["pts_time"]), float(p.get("duration_time", 0))) for p in packets if "pts_time" in p
    ]
    return sum(max(spans)) - min(spans)[0] if spans else 0.0


def stream_hash(path: Path, kind: str) -> bytes:
    """Return the SHA-256 of the packets of a file's video ("v") or audio ("a") stream."""
    return ffmpeg("-i", path, f"-map 0:{kind}:0 -c copy -f hash -").stdout


def has_pixels(path: Path, expected: str) -> bool:
    """Return whether a file is a picture with these pixels. Pillow says so faster."""
    try:
        printed = ffmpeg("-i", path, "-pix_fmt rgb24 -f hash -").stdout.decode()
    except MediaError:
        return False
    return printed.strip() == f"SHA256={expected}"


class Levels(NamedTuple):
    loudness: float  # LUFS, by EBU R 128
    true_peak: float  # dBTP
    rms: float  # dBFS


def levels(*inputs: Path, chain: str = "anull") -> Levels:
    """Return the levels of the files' audio after a filter chain."""
    parts = [part for path in inputs for part in ("-vn -i", path)]
    meters = "ebur128=peak=true:framelog=verbose,volumedetect"
    log = ffmpeg(*parts, f"-lavfi {chain},{meters} -f null -").stderr
    found = (re.findall(rb"%b:\s+(\S+) " % name, log) for name in (b" I", b"Peak", b"mean_volume"))
    if not (measured := list(found))[0] or not measured[1]:
        raise MediaError(f"ffmpeg {version()} does not report a loudness and a peak as expected")
    return Levels(*(float(values[-1] if values else "-inf") for values in measured))


def wav(path: Path, target: Path) -> Path:
    """Write a file's sound as 16 kHz mono WAV, the one audio form that every server takes."""
    ffmpeg("-i", path, "-map 0:a:0 -ac 1 -ar 16000 -map_metadata -1 -bitexact", target)
    return target


def without_sound(path: Path, target: Path) -> Path:
    ffmpeg("-i", path, "-an -c:v copy -map_metadata -1 -bitexact", target)
    return target


def frames(
    path: Path, count: int, folder: Path, form: str = "png", longest_side: int = 0
) -> list[Path]:
    """Write the middle frame of each of `count` equal parts of a video. Frames may repeat."""
    filters = square_pixels(video := stream(path, "video"))
    looks = "-update 1" + (" -q:v 3 -pix_fmt yuvj420p" if form == "jpeg" else "")
    if longest_side:
        box = f"'min(iw,{longest_side})':'min(ih,{longest_side})'"
        filters.append(f"scale={box}:force_original_aspect_ratio=decrease")
    looks += f" -vf {','.join(filters)}" if filters else ""
    paths, reached = [folder / f"frame{number}.{form}" for number in range(count)], 0.0
    for number, frame in enumerate(paths):
        time = video["late"] + video["seconds"] * (number + 0.5) / count
        ffmpeg(f"-ss {time:.3f} -i", path, f"-frames:v 1 {looks}", frame)
        if frame.exists():
            reached = time
        else:  # the last frame began earlier: write every frame over the one before it
            ffmpeg(f"-ss {reached:.3f} -i", path, looks, frame)
    if not all(map(Path.exists, paths)):
        raise MediaError(f"{path} has no frames")
    return paths
