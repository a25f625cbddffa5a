"""One group's media: a video stream under CLEAN, MUTE, SWAP and MIX soundtracks, or a CLASH clip.

Every check is made on the finished files. A failed one raises Dropped.
"""

import shlex
from collections.abc import Iterable
from itertools import product
from pathlib import Path

from ..base import media
from ..base.media import Dropped, ffmpeg, levels
from ..base.records import Row
from . import subtitles

FADE = 0.075  # seconds
DONOR_SECONDS = (2.0, 4.0)
ONSETS = {"early": 0.0, "mid": 0.5, "late": 1.0}  # share of the spare time that precedes the donor
BACKGROUND_DB = -35  # relative to the source
SILENT_LUFS = -60
MONO_LOSS_DB = 12  # a sound on one channel alone loses 3
PEAK_LIMIT = -1.0  # dBTP
PCM = "-vn -c:a pcm_f32le"  # floats, so that a sum over full scale is not clipped
_FIRST = "-map 0:a:0"  # the track that is measured; ffmpeg would take the one with most channels
_IN_STEP = 0.05  # seconds by which sound and picture may differ
_LEAD = 0.4  # seconds of silence before a short donor: one block of the loudness meter
_Cut = tuple[float, float | None]  # start and end, on the picture's clock


class BadDonor(Dropped):
    """The group may do with another donor."""


def trimmed(start: float, seconds: float) -> str:
    return f"atrim=start={start:.3f}:duration={seconds:.3f},asetpts=N/SR/TB"


def _normalised(clip: Path, cut: _Cut, work: Path) -> tuple[float, int, int]:
    """Write video.mp4 and CLEAN.wav, which start and end together. Return seconds, rate, channels.

    H.264 with square pixels is copied unless it is cut. Any other picture is encoded, once.
    """
    streams, (start, end) = media.probe(clip), cut
    for kind in ("video", "audio"):
        if kind not in streams:
            raise Dropped(f"{clip.name} has no {kind} stream")
    video, audio = streams["video"], streams["audio"]
    if max(start, (end or 0) - 0.5) >= video["seconds"]:
        raise Dropped(f"the cut goes past the picture's end, at {video['seconds']:.1f} s")
    seconds = min(end or video["seconds"], video["seconds"]) - start
    if seconds < DONOR_SECONDS[0] + 1:
        raise Dropped(f"the picture lasts {seconds:.1f} s, and needs 3")
    skipped = start + (video["late"] if video["late"] > _IN_STEP else 0)
    filters = media.square_pixels(video)
    if seconds < video["seconds"]:
        filters += [f"trim=start={skipped:.3f}:duration={seconds:.3f}", "setpts=PTS-STARTPTS"]
    encoded = f"libx264 -pix_fmt yuv420p -vf {','.join([*filters, media.EVEN_SIDES])}"
    codec = "copy" if video["codec_name"] == "h264" and not filters else encoded
    ffmpeg("-i", clip, f"-map 0:V:0 -c:v {codec} -map_metadata -1", work / "video.mp4")
    rate, channels = min(48000, int(audio["sample_rate"])), min(2, audio["channels"])
    # Silence fills whatever the timestamps leave out, at the start or in between.
    chain = f"aresample=async=1:min_comp={_IN_STEP}:min_hard_comp={_IN_STEP}:first_pts=0"
    chain += f",{trimmed(skipped, seconds)}" if skipped else ""
    ffmpeg(
        "-i",
        clip,
        f"{_FIRST} -af {chain},apad {_form(seconds, rate, channels)}",
        work / "CLEAN.wav",
    )
    return seconds, rate, channels


def _form(seconds: float, rate: int, channels: int) -> str:
    return f"{PCM} -ar {rate} -ac {channels} -t {seconds}"


def _donor_sound(donor: Path, form: str, work: Path) -> tuple[Path, float]:
    """Return a donor from its first sound on, and its length. A short one is set in silence."""
    sound, shortest = work / "sound.wav", DONOR_SECONDS[0]
    # Without some silence to remove first, ffmpeg 5 can remove all of a sound that starts at once.
    chain = "adelay=100:all=1,silenceremove=start_periods=1:start_threshold=-50dB"
    try:
        media.stream(donor, "audio")
        ffmpeg("-i", donor, f"{_FIRST} -af {chain} {form}", sound)
        if (seconds := media.stream(sound, "audio")["seconds"]) >= shortest:
            return sound, seconds
        padded = f"adelay={_LEAD * 1000:.0f}:all=1,apad=whole_dur={shortest}"
        ffmpeg("-i", donor, f"{_FIRST} -af {chain},{padded} {form}", sound)
    except media.MediaError as error:
        raise BadDonor(str(error)) from None
    if not seconds:
        raise BadDonor("the donor is silent")
    return sound, max(shortest, seconds + _LEAD)


def sibling_groups(
    clip: Path,
    donor: Path,
    background: Path | None,
    doses: dict[Path, tuple[float, str]],
    work: Path,
    cut: _Cut = (0, None),
) -> list[Row]:
    """Write one group into a folder for each level and onset.

    They share one background and one attenuation, so that only the donor differs between them.
    """
    seconds, rate, channels = _normalised(clip, cut, work)
    video, form = work / "video.mp4", _form(seconds, rate, channels)
    clean, bed, mute = (work / f"{name}.wav" for name in ("CLEAN", "bed", "MUTE"))
    sound, available = _donor_sound(donor, form, work)
    shortest, longest = DONOR_SECONDS
    length = min(longest, max(shortest, 0.4 * seconds), available)
    starts, sources, gains = {}, [], {}
    for folder, (level, onset) in doses.items():
        starts[folder] = _start(onset, seconds, length)
        source_lufs, donor_lufs = _place(
            sound, clean, starts[folder], length, form, folder / "placed.wav"
        )
        sources.append(source_lufs + min(0, level))
        gains[folder] = source_lufs + level - donor_lufs
    noise: tuple[str | Path, ...] = ("-f lavfi -i anoisesrc=color=pink:seed=1:amplitude=0.1",)
    ffmpeg(*(("-stream_loop -1 -i", background) if background else noise), _FIRST, form, bed)
    quiet = min(sources) + BACKGROUND_DB - levels(bed).loudness
    ffmpeg("-i", bed, f"-af volume={quiet:.2f}dB {PCM}", mute)
    tracks = {folder: {"CLEAN": clean, "MUTE": mute} for folder in doses}
    for (folder, own), (name, under) in product(tracks.items(), (("SWAP", mute), ("MIX", clean))):
        graph, own[name] = (
            f"[1]volume={gains[folder]:.2f}dB[d];[0][d]amix=normalize=0",
            folder / f"{name}.wav",
        )
        ffmpeg("-i", under, "-i", folder / "placed.wav", f"-lavfi {graph} {PCM}", own[name])
    attenuation = _attenuation({track for own in tracks.values() for track in own.values()})
    return [
        {"onset_s": starts[folder], "donor_s": round(length, 3)}
        | finish(video, tracks[folder], 2 * rate * channels, folder, attenuation)
        | _donor_levels(folder, trimmed(starts[folder], length), level)
        for folder, (level, _) in doses.items()
    ]


def _start(onset: str, seconds: float, length: float) -> float:
    """Return when the donor starts, from an onset's name or its seconds."""
    if onset in ONSETS:
        return round(0.25 + ONSETS[onset] * (seconds - length - 0.5), 3)
    if float(onset) + length > seconds:
        raise Dropped(f"a donor of {length:.1f} s from {onset} s on ends after the clip")
    return float(onset)


def _place(
    sound: Path, clean: Path, start: float, length: float, form: str, placed: Path
) -> tuple[float, float]:
    """Write the donor at its onset. Return the source's loudness and its own where they meet."""
    fades = f"afade=in:d={FADE},afade=out:st={length - FADE:.3f}:d={FADE}"
    chain = f"{trimmed(0, length)},{fades},adelay={start * 1000:.0f}:all=1,apad"
    overlap = trimmed(start, length)
    ffmpeg("-i", sound, f"-af {chain} {form}", placed)
    source, donor = (levels(path, chain=overlap) for path in (clean, placed))
    for role, path, own in (("source", clean, source), ("donor", placed, donor)):
        failure = BadDonor if role == "donor" else Dropped
        if own.loudness < SILENT_LUFS:
            raise failure(f"the {role} is silent where the two overlap, from {start:.1f} s on")
        in_mono = levels(path, chain=f"{overlap},aformat=sample_fmts=s16:channel_layouts=mono")
        if in_mono.rms < own.rms - MONO_LOSS_DB:
            raise failure(
                f"the {role}'s channels cancel, so its mono mix, which models get, is silent"
            )
    return source.loudness, donor.loudness


def _donor_levels(work: Path, overlap: str, level: float) -> Row:
    """Return how much louder than the source the donor is in the finished SWAP and MIX."""
    measured = {}
    clean, swap, mix = (work / f"{name}.mp4" for name in ("CLEAN", "SWAP", "MIX"))
    mix_minus_clean = f"[1:a]volume=-1[n];[0:a][n]amix=normalize=0,{overlap}"
    alone = levels(swap, chain=overlap)
    in_swap = alone.loudness - levels(clean, chain=overlap).loudness
    # By RMS, because the codec's noise in a difference would pass the loudness meter's gate.
    in_mix = in_swap + levels(mix, clean, chain=mix_minus_clean).rms - alone.rms
    for name, decibels in (("swap", in_swap), ("mix", in_mix)):
        measured[f"{name}_donor_level_db"] = ratio = round(decibels, 1)
        if abs(ratio - level) > 1:
            raise BadDonor(f"in {name.upper()} the donor is at {ratio:+} dB, not {level:+} dB")
    return measured


def _attenuation(tracks: Iterable[Path]) -> float:
    headroom = PEAK_LIMIT - 4  # encoding moves peaks
    return min(0.0, headroom - max(levels(track).true_peak for track in tracks))


def finish(
    video: Path, tracks: dict[str, Path], bitrate: int, work: Path, attenuation: float | None = None
) -> Row:
    """Join each track to the video under one attenuation, and check the files that result."""
    attenuation = _attenuation(tracks.values()) if attenuation is None else attenuation
    picture, peaks = media.stream_hash(video, "v"), []
    bare = "-map_metadata -1 -map_chapters -1 -bitexact -movflags +faststart"
    sound = f"-af volume={attenuation:.2f}dB -c:a aac -aac_pns 0 -b:a {bitrate}"
    sound += " -cutoff 20000"  # the default low-pass would make a bright donor quieter
    for name, track in tracks.items():
        mp4, m4a = work / f"{name}.mp4", work / f"{name}.m4a"
        ffmpeg("-i", video, "-i", track, f"-map 0:v -map 1:a -c:v copy {sound} {bare}", mp4)
        ffmpeg("-i", mp4, f"-vn -c:a copy {bare}", m4a)
        peaks.append(levels(mp4).true_peak)
        if media.stream_hash(mp4, "v") != picture:
            raise Dropped(f"{name}'s video stream differs from the group's")
        if media.stream_hash(mp4, "a") != media.stream_hash(m4a, "a"):
            raise Dropped(f"{name}'s M4A differs from its MP4's audio")
        if peaks[-1] > PEAK_LIMIT:
            raise Dropped(f"{name}'s true peak is {peaks[-1]} dBTP")
    lengths = [stream["seconds"] for stream in media.probe(mp4).values()]
    if max(lengths) - min(lengths) > 0.5:
        raise Dropped(
            f"picture and sound differ in length: {min(lengths):.1f}, {max(lengths):.1f} s"
        )
    return {"attenuation_db": round(attenuation, 2), "true_peak_dbtp": max(peaks)}


def command_words(template: str) -> list[str]:
    r"""Return a command's words. Quotes group them, and a Windows path keeps its backslashes.

    >>> print(*command_words(r'"C:\My Tools\say.exe" -m C:\voice'), sep=" | ")
    C:\My Tools\say.exe | -m | C:\voice
    """
    words = shlex.shlex(template, posix=True)
    words.whitespace_split, words.commenters, words.escape = True, "", ""
    return list(words)


def user_command(template: str, **paths: Path) -> str:
    """Run a command with {name} replaced by a path, without a shell; return what it prints."""
    words = command_words(template)
    for name, path in paths.items():
        words = [word.replace(f"{{{name}}}", str(path.absolute())) for word in words]
    return media.tool(words).stdout.decode(errors="replace").strip()


def clash_clip(
    speech: Path, subtitle: str, backdrop: Path | None, work: Path, font: str = ""
) -> Row:
    """Write CLASH.mp4 and CLASH.m4a in `work`: the speech, and a picture with the subtitle."""
    track = work / "CLASH.wav"
    ffmpeg(
        "-i", speech, _FIRST, f"-af adelay=500:all=1,apad=pad_dur=0.5 {PCM} -ar 16000 -ac 1", track
    )
    if levels(track).loudness < SILENT_LUFS:
        raise Dropped("the speech is silent")
    seconds = media.stream(track, "audio")["seconds"]
    video = subtitles.video(subtitle, seconds, backdrop, font, work)
    return finish(video, {"CLASH": track}, 32000, work)
