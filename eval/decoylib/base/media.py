"""ffmpeg as a subprocess: conversions and measurements. Paths never become options or filters."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from .console import InputError
from .records import Row

# This filter crops a picture to an even width and height, which H.264 needs.
EVEN_SIDES = "crop=trunc(iw/2)*2:trunc(ih/2)*2"


class Dropped(Exception):
    """A case cannot be built, for the reason given."""


class MediaError(InputError):
    """One file cannot be converted or measured."""


def tool(command: list[str], *, cwd: Path | None = None) -> subprocess.CompletedProcess[bytes]:
    """Run a program and capture its output. Raise an InputError if it is missing or fails."""
    program = command[0]
    if not shutil.which(program):
        package = program.replace("ffprobe", "ffmpeg")
        raise InputError(
            f"{program} is not on the PATH. Install it (Debian: apt install {package})."
        )
    process = subprocess.run(command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True)
    if process.returncode:
        last_lines = process.stderr.decode(errors="replace").strip().splitlines()[-2:]
        raise MediaError(f"{program} failed: {' '.join(last_lines)}")
    return process


def _arguments(parts: tuple[str | Path, ...]) -> list[str]:
    """Return the words of a command line.

    A string is split at its spaces. A path becomes a `file:` URL, which cannot look like an option.
    """
    words = []
    for part in parts:
        if isinstance(part, str):
            words += part.split()
        else:
            words.append(f"file:{part.absolute()}")
    return words


def ffmpeg(*parts: str | Path, cwd: Path | None = None) -> subprocess.CompletedProcess[bytes]:
    """Run ffmpeg, letting it overwrite files. Each part is a string of options, or a file."""
    return tool(["ffmpeg", "-hide_banner", "-nostats", "-y", *_arguments(parts)], cwd=cwd)


def _ffprobe(options: str, path: Path) -> Row:
    """Return what ffprobe reports about a file under these options, parsed from JSON."""
    command = ["ffprobe", *_arguments((f"-v error {options} -of json", path))]
    report: Row = json.loads(tool(command).stdout)
    return report


def probe(path: Path) -> dict[str, Row]:
    """Return ffprobe's description of a file's first stream of each kind ("video", "audio").

    Cover art does not count as video. Each description gains two keys: "seconds" is the stream's
    length, and "late" is how many seconds after the start of the file the stream begins.
    """
    report = _ffprobe("-show_streams -show_format", path)
    first_streams = {}
    for description in reversed(report["streams"]):  # An earlier stream overwrites a later one.
        if description.get("disposition", {}).get("attached_pic"):
            continue
        container = report["format"]
        seconds = _stream_seconds(path, description, container)
        late = float(description.get("start_time", 0)) - float(container.get("start_time", 0))
        first_streams[description["codec_type"]] = description | {"seconds": seconds, "late": late}
    return first_streams


def _stream_seconds(path: Path, description: Row, container: Row) -> float:
    """Return a stream's stated length, or else the length measured from its packets.

    A measured length within 0.1 s of the whole file's is replaced by the file's.
    """
    if stated_seconds := description.get("duration"):
        return float(stated_seconds)
    measured_seconds = _packet_seconds(path, description["index"])
    file_seconds = float(container.get("duration", 0))
    return file_seconds if abs(file_seconds - measured_seconds) < 0.1 else measured_seconds


def _packet_seconds(path: Path, stream_index: int) -> float:
    """Return the time from the start of a stream's first packet to the end of its last.

    Matroska and WebM files do not state a stream's length, so it has to be measured.
    """
    options = f"-select_streams {stream_index} -show_entries packet=pts_time,duration_time"
    timings = [
        (float(packet["pts_time"]), float(packet.get("duration_time", 0)))
        for packet in _ffprobe(options, path).get("packets", [])
        if "pts_time" in packet
    ]
    if not timings:
        return 0.0
    first_start, _ = min(timings)
    last_start, last_duration = max(timings)
    return last_start + last_duration - first_start


def stream(path: Path, kind: str) -> Row:
    """Return the description of a file's first "video" or "audio" stream, which must exist."""
    streams = probe(path)
    if kind not in streams:
        raise MediaError(f"{path.name} has no {kind} stream")
    return streams[kind]


def square_pixels(video: Row) -> list[str]:
    """Return the filters that give a video stream square pixels, or none if it has them.

    A player stretches a picture whose pixels are not square, but most decoders do not.
    """
    is_square = video.get("sample_aspect_ratio", "1:1") in ("1:1", "0:1")
    return [] if is_square else ["scale=iw*sar:ih", "setsar=1"]


def version() -> str:
    """Return the version of the installed ffmpeg."""
    return tool(["ffmpeg", "-version"]).stdout.decode(errors="replace").split()[2]


def stream_hash(path: Path, kind: str) -> bytes:
    """Return the SHA-256 of the packets of a file's video ("v") or audio ("a") stream."""
    return ffmpeg("-i", path, f"-map 0:{kind}:0 -c copy -f hash -").stdout


def has_pixels(path: Path, expected: str) -> bool:
    """Return whether a file is a picture whose RGB pixels have the expected SHA-256.

    Where Pillow is installed, `pixels.file_matches` gives the same answer faster.
    """
    try:
        printed = ffmpeg("-i", path, "-pix_fmt rgb24 -f hash -").stdout.decode()
    except MediaError:
        return False
    return printed.strip() == f"SHA256={expected}"


class Loudness(NamedTuple):
    """Three measures of how loud a sound is."""

    loudness: float  # This is the integrated loudness of EBU R 128, in LUFS.
    true_peak: float  # The unit is dBTP.
    rms: float  # The unit is dBFS.


def levels(*inputs: Path, chain: str = "anull") -> Loudness:
    """Return how loud the files' audio is after it has passed through a chain of filters."""
    input_options = [part for path in inputs for part in ("-vn -i", path)]
    meters = "ebur128=peak=true:framelog=verbose,volumedetect"
    log = ffmpeg(*input_options, f"-lavfi {chain},{meters} -f null -").stderr
    loudness = _last_reading(log, b" I")
    true_peak = _last_reading(log, b"Peak")
    if not (loudness and true_peak):
        raise MediaError(f"ffmpeg {version()} does not report a loudness and a peak as expected")
    rms = _last_reading(log, b"mean_volume") or b"-inf"
    return Loudness(float(loudness), float(true_peak), float(rms))


def _last_reading(log: bytes, label: bytes) -> bytes:
    """Return the last value that follows a label in ffmpeg's log, or b"" if there is none."""
    readings = re.findall(rb"%b:\s+(\S+) " % label, log)
    return readings[-1] if readings else b""


def wav(path: Path, target: Path) -> Path:
    """Write a file's sound as 16 kHz mono WAV, the one audio format that every server takes."""
    ffmpeg("-i", path, "-map 0:a:0 -ac 1 -ar 16000 -map_metadata -1 -bitexact", target)
    return target


def without_sound(path: Path, target: Path) -> Path:
    """Write a copy of a video that has no soundtrack, and return the copy's path."""
    ffmpeg("-i", path, "-an -c:v copy -map_metadata -1 -bitexact", target)
    return target


def frames(
    path: Path, count: int, folder: Path, form: str = "png", longest_side: int = 0
) -> list[Path]:
    """Write the middle frame of each of `count` equal parts of a video, and return the files.

    A video with few frames may give the same frame more than once.
    """
    video = stream(path, "video")
    options = _frame_options(video, form, longest_side)
    frame_paths = [folder / f"frame{number}.{form}" for number in range(count)]
    last_good_time = 0.0
    for number, frame_path in enumerate(frame_paths):
        time = video["late"] + video["seconds"] * (number + 0.5) / count
        ffmpeg(f"-ss {time:.3f} -i", path, f"-frames:v 1 {options}", frame_path)
        if frame_path.exists():
            last_good_time = time
        else:
            # No frame begins that late, so the video's last frame is wanted. ffmpeg writes every
            # remaining frame to the same file, and the last one stays.
            ffmpeg(f"-ss {last_good_time:.3f} -i", path, options, frame_path)
    if not all(map(Path.exists, frame_paths)):
        raise MediaError(f"{path} has no frames")
    return frame_paths


def _frame_options(video: Row, form: str, longest_side: int) -> str:
    """Return ffmpeg's options for saving a frame as "png" or "jpeg", with square pixels.

    Unless `longest_side` is 0, a larger frame is scaled down to it.
    """
    options = "-update 1"
    if form == "jpeg":
        options += " -q:v 3 -pix_fmt yuvj420p"
    filters = square_pixels(video)
    if longest_side:
        largest_size = f"'min(iw,{longest_side})':'min(ih,{longest_side})'"
        filters.append(f"scale={largest_size}:force_original_aspect_ratio=decrease")
    if filters:
        options += f" -vf {','.join(filters)}"
    return options
