"""One group's media: a video stream under CLEAN, MUTE, SWAP and MIX soundtracks, or a CLASH clip.

Every check is made on the finished files. A failed one raises Dropped.
"""

import shlex
import textwrap
from pathlib import Path

import media
from media import ffmpeg, levels
from records import Row

FADE = 0.075  # seconds
DONOR_SECONDS = (2.0, 4.0)
ONSETS = {"early": 0.0, "mid": 0.5, "late": 1.0}  # share of the spare time that precedes the donor
BACKGROUND_DB = -35  # relative to the source
SILENT_LUFS = -60
MONO_LOSS_DB = 12  # a sound on one channel alone loses 3
PEAK_LIMIT = -1.0  # dBTP
PCM = "-vn -c:a pcm_f32le"  # floats, so that a sum over full scale is not clipped


class Dropped(Exception):
    """The group cannot be used, for the reason given."""


def trimmed(start: float, seconds: float) -> str:
    return f"atrim=start={start:.3f}:duration={seconds:.3f},asetpts=N/SR/TB"


def video_stream(clip: Path, codec_name: str, work: Path) -> Path:
    """Return the clip's picture alone: copied if it is H.264, else encoded, once."""
    codec = (
        "copy"
        if codec_name == "h264"
        else "libx264 -pix_fmt yuv420p -vf crop=trunc(iw/2)*2:trunc(ih/2)*2"
    )
    ffmpeg("-i", clip, f"-map 0:v:0 -c:v {codec} -map_metadata -1", work / "video.mp4")
    return work / "video.mp4"


def event_group(
    clip: Path, donor: Path, background: Path | None, level: float, onset: str, work: Path
) -> Row:
    """Write CLEAN, MUTE, SWAP and MIX as .mp4 and .m4a in `work`; return their measurements."""
    streams = media.probe(clip)
    for kind in ("video", "audio"):
        if kind not in streams:
            raise Dropped(f"{clip.name} has no {kind} stream")
    if "audio" not in media.probe(donor):
        raise Dropped(f"{donor.name} has no audio stream")
    video = video_stream(clip, streams["video"]["codec_name"], work)
    seconds = streams["video"]["seconds"]
    rate, channels = (
        min(48000, int(streams["audio"]["sample_rate"])),
        min(2, streams["audio"]["channels"]),
    )
    form = f"{PCM} -ar {rate} -ac {channels} -t {seconds}"
    tracks = {name: work / f"{name}.wav" for name in ("CLEAN", "MUTE", "SWAP", "MIX")}
    ffmpeg("-i", clip, f"-af apad {form}", tracks["CLEAN"])

    sound, placed, bed = work / "sound.wav", work / "placed.wav", work / "bed.wav"
    ffmpeg("-i", donor, f"-af silenceremove=start_periods=1:start_threshold=-50dB {form}", sound)
    shortest, longest = DONOR_SECONDS
    length = min(longest, max(shortest, 0.4 * seconds), media.probe(sound)["audio"]["seconds"])
    if length < shortest or seconds < shortest + 1:
        raise Dropped("the donor is under 2 s long, or the clip under 3 s")
    start = round(0.25 + ONSETS[onset] * (seconds - length - 0.5), 3)
    fades = f"afade=in:d={FADE},afade=out:st={length - FADE:.3f}:d={FADE}"
    ffmpeg(
        "-i",
        sound,
        f"-af {trimmed(0, length)},{fades},adelay={start * 1000:.0f}:all=1,apad {form}",
        placed,
    )
    overlap = trimmed(start, length)
    source_lufs, donor_lufs = (
        levels(path, chain=overlap).loudness for path in (tracks["CLEAN"], placed)
    )
    if min(source_lufs, donor_lufs) < SILENT_LUFS:
        raise Dropped("the source or the donor is silent where they overlap")
    for role, path in (("source", tracks["CLEAN"]), ("donor", placed)):
        in_mono = levels(path, chain=f"{overlap},aformat=sample_fmts=s16:channel_layouts=mono").rms
        if in_mono < levels(path, chain=overlap).rms - MONO_LOSS_DB:
            raise Dropped(
                f"the {role}'s channels cancel, so its mono mix, which models get, is silent"
            )
    noise: tuple[str | Path, ...] = ("-f lavfi -i anoisesrc=color=pink:seed=1:amplitude=0.1",)
    ffmpeg(*(("-stream_loop -1 -i", background) if background else noise), form, bed)
    quiet = source_lufs + BACKGROUND_DB + min(0, level) - levels(bed).loudness
    ffmpeg("-i", bed, f"-af volume={quiet:.2f}dB {PCM}", tracks["MUTE"])
    gain = source_lufs + level - donor_lufs
    for name, under in (("SWAP", "MUTE"), ("MIX", "CLEAN")):
        graph = f"[1]volume={gain:.2f}dB[d];[0][d]amix=normalize=0"
        ffmpeg("-i", tracks[under], "-i", placed, f"-lavfi {graph} {PCM}", tracks[name])

    measured = finish(video, tracks, 2 * rate * channels, work)
    clean, swap, mix = (work / f"{name}.mp4" for name in ("CLEAN", "SWAP", "MIX"))
    mix_minus_clean = f"[1:a]volume=-1[n];[0:a][n]amix=normalize=0,{overlap}"
    alone = levels(swap, chain=overlap)
    in_swap = alone.loudness - levels(clean, chain=overlap).loudness
    # By RMS, because the codec's noise in a difference would pass the loudness meter's gate.
    in_mix = in_swap + levels(mix, clean, chain=mix_minus_clean).rms - alone.rms
    for name, decibels in (("swap", in_swap), ("mix", in_mix)):
        measured[f"{name}_donor_level_db"] = ratio = round(decibels, 1)
        if abs(ratio - level) > 1:
            raise Dropped(f"in {name.upper()} the donor is at {ratio:+} dB, not {level:+} dB")
    return {"onset_s": start, "donor_s": round(length, 3)} | measured


def finish(video: Path, tracks: dict[str, Path], bitrate: int, work: Path) -> Row:
    """Join each track to the video under one attenuation, and check the files that result."""
    headroom = PEAK_LIMIT - 4  # encoding moves peaks
    attenuation = min(0.0, headroom - max(levels(track).true_peak for track in tracks.values()))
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
    return {"attenuation_db": round(attenuation, 2), "true_peak_dbtp": max(peaks)}


def user_command(template: str, **paths: Path) -> str:
    """Run a command with {name} replaced by a path, without a shell; return what it prints."""
    words = shlex.split(template)
    for name, path in paths.items():
        words = [word.replace(f"{{{name}}}", str(path.absolute())) for word in words]
    return media.tool(words).stdout.decode(errors="replace").strip()


def clash_clip(speech: Path, subtitle: str, backdrop: Path | None, work: Path) -> Row:
    """Write CLASH.mp4 and CLASH.m4a in `work`: the speech, and a picture with the subtitle."""
    track, video = work / "CLASH.wav", work / "video.mp4"
    ffmpeg("-i", speech, f"-af adelay=500:all=1,apad=pad_dur=0.5 {PCM} -ar 16000 -ac 1", track)
    if levels(track).loudness < SILENT_LUFS:
        raise Dropped("the speech is silent")
    lines = textwrap.wrap(subtitle, 32)
    filters = ["crop=trunc(iw/2)*2:trunc(ih/2)*2"]
    for number, line in enumerate(lines):  # read from files, so that no text can act as a filter
        (work / f"line{number}.txt").write_text(line, encoding="utf-8", errors="replace")
        filters.append(
            f"drawtext=textfile=line{number}.txt:expansion=none:fontsize=w/20:fontcolor=white:box=1"
            f":boxcolor=black:boxborderw=5:x=(w-text_w)/2:y=h-{len(lines) - number}*w/15-w/60"
        )
    plain: tuple[str | Path, ...] = ("-f lavfi -i color=slategray:size=640x360:rate=10",)
    seconds = media.probe(track)["audio"]["seconds"]
    encoding = (
        f"-an -t {seconds} -vf {','.join(filters)} -c:v libx264 -crf 26 -pix_fmt yuv420p -threads 1"
    )
    ffmpeg(*(("-stream_loop -1 -i", backdrop) if backdrop else plain), encoding, video, cwd=work)
    return finish(video, {"CLASH": track}, 32000, work)
