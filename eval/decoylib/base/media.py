"""ffmpeg as a subprocess: conversions and measurements. Paths never become options or filters."""

import json
import math
import re
import shutil
import subprocess
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from .console import InputError
from .records import Row

# This filter crops a picture to an even width and height, which H.264 needs.
EVEN_SIDES = "crop=trunc(iw/2)*2:trunc(ih/2)*2"
# This filter paints a picture plain mid-gray. A luma of 126 is 128 in red, green and blue.
_GRAY = "format=yuv420p,lutyuv=y=126:u=128:v=128"
# This filter repeats a video's last picture for as long as a later filter reads on.
_HOLD_LAST_PICTURE = "tpad=stop=-1:stop_mode=clone"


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


def with_shorter_sound(path: Path, target: Path, share: float) -> Path:
    """Write a copy of a video or WAV whose sound ends after this share of its length."""
    seconds = share * stream(path, "audio")["seconds"]
    inputs = ("-i", path, f"-t {seconds:.3f} -i", path)
    ffmpeg(*inputs, "-map 0:V:0? -map 1:a:0 -c copy -map_metadata -1 -bitexact", target)
    return target


def gray_video(path: Path, target: Path, *, with_sound: bool) -> Path:
    """Write a copy of a video whose pictures are mid-gray, and keep their size, number and length.

    The soundtrack, if it is wanted, is copied bit for bit.
    """
    video = stream(path, "video")
    rate = _frame_rate(video)
    # A stream's stated length can be off by a part of a frame, and is more often too long.
    frame_count = max(1, math.floor(video["seconds"] * rate + 0.25))
    timing = f"{_HOLD_LAST_PICTURE},setpts=PTS-STARTPTS,fps={rate},trim=end_frame={frame_count}"
    sound = "-map 0:a:0? -c:a copy" if with_sound else ""
    ffmpeg("-i", path, f"-map 0:V:0 -vf {timing},{_GRAY} {sound} {_h264_options(video)}", target)
    return target


def _frame_rate(video: Row) -> Fraction:
    """Return a video stream's mean number of frames a second."""
    mean_rate = video["avg_frame_rate"]
    return Fraction(video["r_frame_rate"] if mean_rate == "0/0" else mean_rate)


def _h264_options(video: Row) -> str:
    """Return ffmpeg's options for encoding a video quickly, at its size, with no metadata."""
    has_odd_side = video["width"] % 2 or video["height"] % 2  # The usual pixel format allows none.
    pixel_format = "yuv444p" if has_odd_side else "yuv420p"
    encoder = f"-c:v libx264 -preset ultrafast -crf 18 -threads 1 -pix_fmt {pixel_format}"
    return f"{encoder} -map_metadata -1 -map_chapters -1 -bitexact"


class FrameStyle(NamedTuple):
    """How the frames of a video are saved as pictures."""

    form: str = "png"  # The other choice is "jpeg".
    longest_side: int = 0  # A larger frame is scaled down to this, unless it is 0.
    is_gray: bool = False  # Each frame is then painted plain mid-gray.

    def options(self, video: Row, first_filters: Sequence[str] = ()) -> str:
        """Return ffmpeg's options for saving a video stream's frames so, with square pixels."""
        filters = [*first_filters, *square_pixels(video)]
        if self.longest_side:
            largest_size = f"'min(iw,{self.longest_side})':'min(ih,{self.longest_side})'"
            filters.append(f"scale={largest_size}:force_original_aspect_ratio=decrease")
        if self.is_gray:
            pixel_format = "yuvj420p" if self.form == "jpeg" else "rgb24"
            filters.append(f"format=gray,lut=c0=128,format={pixel_format}")
        options = "-q:v 3 -pix_fmt yuvj420p" if self.form == "jpeg" else ""
        return f"{options} -vf {','.join(filters)}" if filters else options


_PLAIN_PNG = FrameStyle()


def frames(path: Path, count: int, folder: Path, style: FrameStyle = _PLAIN_PNG) -> list[Path]:
    """Write the middle frame of each of `count` equal parts of a video, and return the files.

    A video with few frames may give the same frame more than once.
    """
    video = stream(path, "video")
    options = f"-update 1 {style.options(video)}"
    frame_paths = [folder / f"frame{number}.{style.form}" for number in range(count)]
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


class Chunk(NamedTuple):
    """A stretch of a clip, in seconds from its start, and the folder for that stretch's files."""

    start: float
    end: float
    folder: Path

    @property
    def seconds(self) -> float:
        return self.end - self.start


def frames_of_chunks(
    path: Path, video: Row, chunks: Sequence[Chunk], count: int, style: FrameStyle
) -> None:
    """Write into each chunk's folder the frames on show in the middle of its `count` equal parts.

    No frame is from after its chunk. The chunks must be equally long, but for the last. The video
    is decoded only once.
    """
    first, last = chunks[0], chunks[-1]
    # Once time is counted in chunks, the wanted frames are evenly spaced, even in the last chunk.
    time_in_chunks = f"min(T,{last.start})/{first.seconds}+max(T-{last.start},0)/{last.seconds}"
    filters = [
        _HOLD_LAST_PICTURE,
        "settb=AVTB",
        f"setpts='({time_in_chunks}-0.5/{count})/TB'",
        f"fps={count}:start_time=0:round=up",
    ]
    total = count * len(chunks)
    options = f"-map 0:V:0 -frames:v {total} {style.options(video, filters)} -start_number 0"
    if style.form == "png":  # This takes half the time of the default, and the files are smaller.
        options += " -compression_level 1 -pred up"
    ffmpeg("-threads 1 -i", path, f"{options} -f image2 %d.{style.form}", cwd=first.folder)
    for number in range(total):
        frame = first.folder / f"{number}.{style.form}"
        if not frame.exists():
            raise MediaError(f"{path} has no frames")
        frame.rename(chunks[number // count].folder / f"frame{number % count}.{style.form}")


def videos_of_chunks(path: Path, video: Row, chunks: Sequence[Chunk], *, is_gray: bool) -> None:
    """Write into each chunk's folder its stretch of a video, as video.mp4.

    If the folder holds an audio.wav, that becomes the soundtrack, without loss. No picture is from
    after its chunk, and each chunk gets at least two.
    """
    lowest_rate = Fraction(2 / min(chunk.seconds for chunk in chunks)).limit_denominator(1000)
    rate = max(_frame_rate(video), lowest_rate)
    filters = [_HOLD_LAST_PICTURE, f"fps={rate}:start_time=0:round=up"]
    if is_gray:
        filters.append(_GRAY)
    copies = "".join(f"[whole{number}]" for number in range(len(chunks)))
    graph = [f"[0:V:0]{','.join(filters)},split={len(chunks)}{copies}"]
    inputs: list[str | Path] = ["-i", path]
    outputs: list[str | Path] = []
    for number, chunk in enumerate(chunks):
        first_frame, end_frame = (math.ceil(round(time * rate, 3)) for time in chunk[:2])
        cut = f"trim=start_frame={first_frame}:end_frame={end_frame},setpts=PTS-STARTPTS"
        graph.append(f"[whole{number}]{cut}[cut{number}]")
        if (chunk.folder / "audio.wav").exists():
            outputs.append(f"-map {inputs.count('-i')}:a -c:a alac")
            inputs += ["-i", chunk.folder / "audio.wav"]
        outputs.append(f"-map [cut{number}] -r {rate} {_h264_options(video)}")
        outputs.append(chunk.folder / "video.mp4")
    ffmpeg(*inputs, f"-filter_complex {';'.join(graph)}", *outputs)
