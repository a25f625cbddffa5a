"""One group's media: a video stream under CLEAN, MUTE, SWAP and MIX soundtracks, or a CLASH clip.

CLEAN is the clip's own sound, called the source. MUTE is a faint background in its place. SWAP is
the donor's sound over that background, and MIX is the donor's sound over the source.

Every check is made on the finished files. A check that fails raises Dropped.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ..base import media
from ..base.media import Dropped, Loudness, ffmpeg, levels
from ..base.records import Row
from . import subtitles

# For each named onset, this share of the clip's spare time comes before the donor.
ONSETS = {"early": 0.0, "mid": 0.5, "late": 1.0}

# These lengths are in seconds.
_SHORTEST_DONOR = 2.0
_LONGEST_DONOR = 4.0
_FADE = 0.075  # The donor fades in and out for this long.
_SYNC_TOLERANCE = 0.05  # Sound and picture may be this far out of step.
_LEAD = 0.4  # A short donor follows this much silence, which is one block of the loudness meter.

_BACKGROUND_DB = -35  # The background has this level relative to the source.
_SILENT_LUFS = -60  # A sound below this loudness counts as silent.
_MONO_LOSS_DB = 12  # A mono mix may be this much quieter. A sound on one channel loses 3 dB.
_PEAK_LIMIT = -1.0  # No finished file may have a true peak above this, in dBTP.

# Working files hold floats, so that a sum above full scale is not clipped.
_PCM = "-vn -c:a pcm_f32le"
# The first audio track is the one that is measured. ffmpeg would take the one with most channels.
_FIRST_TRACK = "-map 0:a:0"
_NO_METADATA = "-map_metadata -1 -map_chapters -1 -bitexact -movflags +faststart"

# A cut is a start and an optional end, in seconds from the first frame of the picture.
_Cut = tuple[float, float | None]
# Each soundtrack's WAV file is kept under the name of its operation.
_Tracks = dict[str, Path]


class BadDonor(Dropped):
    """A group cannot be built with this donor, but it may be with another."""


class DonorDose(NamedTuple):
    """How loud a donor is, in dB relative to the source, and when it starts."""

    level: float
    onset: str  # This is one of ONSETS, or a number of seconds.


class _TrackFormat(NamedTuple):
    """The length, sample rate and number of channels that all soundtracks of a group have."""

    seconds: float
    rate: int
    channels: int

    @property
    def options(self) -> str:
        """Return the options with which ffmpeg writes a WAV file in this format."""
        return f"{_PCM} -ar {self.rate} -ac {self.channels} -t {self.seconds}"


class _PlacedDonor(NamedTuple):
    """A track that is silent but for the donor, and the loudness of both sounds while it plays."""

    track: Path
    start: float
    source_lufs: float
    donor_lufs: float


def _trim_filter(start: float, seconds: float) -> str:
    """Return the ffmpeg filters that keep only a stretch of a sound, and move it to time 0."""
    return f"atrim=start={start:.3f}:duration={seconds:.3f},asetpts=N/SR/TB"


def sibling_groups(
    clip: Path,
    donor: Path,
    background: Path | None,
    doses: dict[Path, DonorDose],
    work: Path,
    cut: _Cut = (0, None),
) -> list[Row]:
    """Write a group's MP4 and M4A files once for each dose, into that dose's folder.

    Return the measurements of each folder. All folders share one background and one attenuation,
    so that only the donor differs between them.
    """
    video = work / "video.mp4"
    clean = work / "CLEAN.wav"
    track_format = _split_clip(clip, cut, video, clean)
    sound, sound_seconds = _donor_sound(donor, track_format, work)
    length = _donor_length(track_format.seconds, sound_seconds)
    placed = {
        folder: _place_donor(sound, clean, dose.onset, length, track_format, folder)
        for folder, dose in doses.items()
    }
    # The background must be faint beside the source, and beside any donor that is quieter still.
    quietest = min(placed[folder].source_lufs + min(0, doses[folder].level) for folder in doses)
    mute = _background_track(background, quietest + _BACKGROUND_DB, track_format, work)
    tracks = {
        folder: _four_tracks(clean, mute, placed[folder], dose.level, folder)
        for folder, dose in doses.items()
    }
    attenuation = _attenuation({track for folder in doses for track in tracks[folder].values()})
    bitrate = 2 * track_format.rate * track_format.channels
    groups = []
    for folder, dose in doses.items():
        start = placed[folder].start
        measurements: Row = {"onset_s": start, "donor_s": round(length, 3)}
        measurements |= _finish(video, tracks[folder], bitrate, attenuation, folder)
        measurements |= _donor_levels(folder, _trim_filter(start, length), dose.level)
        groups.append(measurements)
    return groups


def _split_clip(clip: Path, cut: _Cut, video_path: Path, sound_path: Path) -> _TrackFormat:
    """Write a clip's picture and its sound as two files that start and end together.

    Return the format of the sound.
    """
    streams = media.probe(clip)
    for kind in ("video", "audio"):
        if kind not in streams:
            raise Dropped(f"{clip.name} has no {kind} stream")
    video = streams["video"]
    audio = streams["audio"]
    seconds = _cut_seconds(cut, video["seconds"])
    start, _ = cut
    if video["late"] > _SYNC_TOLERANCE:  # ffmpeg counts from the file's start, not the picture's.
        start += video["late"]
    _write_picture(clip, video, start, seconds, video_path)
    rate = min(48000, int(audio["sample_rate"]))
    track_format = _TrackFormat(seconds, rate, channels=min(2, audio["channels"]))
    _write_sound(clip, start, track_format, sound_path)
    return track_format


def _cut_seconds(cut: _Cut, video_seconds: float) -> float:
    """Return how long a video is after a cut. Raise Dropped if it is too short to hold a donor.

    A cut may end up to half a second after the video does.
    """
    start, end = cut
    if start >= video_seconds or (end or 0) - 0.5 >= video_seconds:
        raise Dropped(f"the cut goes past the picture's end, at {video_seconds:.1f} s")
    seconds = min(end or video_seconds, video_seconds) - start
    if seconds < _SHORTEST_DONOR + 1:
        raise Dropped(f"the picture lasts {seconds:.1f} s, and needs 3")
    return seconds


def _write_picture(clip: Path, video: Row, start: float, seconds: float, target: Path) -> None:
    """Write a stretch of a clip's video stream as H.264 with square pixels, without sound.

    A stream that is already so, and is not cut, is copied without being encoded again.
    """
    filters = media.square_pixels(video)
    if seconds < video["seconds"]:
        filters += [f"trim=start={start:.3f}:duration={seconds:.3f}", "setpts=PTS-STARTPTS"]
    if video["codec_name"] == "h264" and not filters:
        codec = "copy"
    else:
        codec = f"libx264 -pix_fmt yuv420p -vf {','.join([*filters, media.EVEN_SIDES])}"
    ffmpeg("-i", clip, f"-map 0:V:0 -c:v {codec} -map_metadata -1", target)


def _write_sound(clip: Path, start: float, track_format: _TrackFormat, target: Path) -> None:
    """Write a clip's sound from `start` on as WAV, with silence in any gap and after its end."""
    tolerances = f"min_comp={_SYNC_TOLERANCE}:min_hard_comp={_SYNC_TOLERANCE}"
    filters = [f"aresample=async=1:{tolerances}:first_pts=0"]
    if start:
        filters.append(_trim_filter(start, track_format.seconds))
    filters.append("apad")
    ffmpeg("-i", clip, f"{_FIRST_TRACK} -af {','.join(filters)} {track_format.options}", target)


def _donor_sound(donor: Path, track_format: _TrackFormat, work: Path) -> tuple[Path, float]:
    """Write a donor's recording without the silence at its start. Return the file and its seconds.

    A sound that is too short is padded with silence on both sides. Raise BadDonor if the recording
    is silent or cannot be read.
    """
    sound = work / "sound.wav"

    def write(filters: str) -> None:
        ffmpeg("-i", donor, f"{_FIRST_TRACK} -af {filters} {track_format.options}", sound)

    # Without some silence to remove first, ffmpeg 5 can remove all of a sound that starts at once.
    unsilenced = "adelay=100:all=1,silenceremove=start_periods=1:start_threshold=-50dB"
    try:
        media.stream(donor, "audio")  # This raises a clear error if the file has no sound.
        write(unsilenced)
        seconds = media.stream(sound, "audio")["seconds"]
        if seconds >= _SHORTEST_DONOR:
            return sound, seconds
        write(f"{unsilenced},adelay={_LEAD * 1000:.0f}:all=1,apad=whole_dur={_SHORTEST_DONOR}")
    except media.MediaError as error:
        raise BadDonor(str(error)) from None
    if not seconds:
        raise BadDonor("the donor is silent")
    return sound, max(_SHORTEST_DONOR, seconds + _LEAD)


def _donor_length(clip_seconds: float, sound_seconds: float) -> float:
    """Return how long a donor plays: 40% of the clip, within the limits, if it lasts that long."""
    return min(_LONGEST_DONOR, max(_SHORTEST_DONOR, 0.4 * clip_seconds), sound_seconds)


def _donor_start(onset: str, clip_seconds: float, length: float) -> float:
    """Return the second at which a donor starts, for an onset given by name or in seconds.

    A named onset keeps the donor a quarter of a second from both ends of the clip.
    """
    if onset in ONSETS:
        spare_seconds = clip_seconds - length - 0.5
        return round(0.25 + ONSETS[onset] * spare_seconds, 3)
    if float(onset) + length > clip_seconds:
        raise Dropped(f"a donor of {length:.1f} s from {onset} s on ends after the clip")
    return float(onset)


def _place_donor(
    sound: Path, clean: Path, onset: str, length: float, track_format: _TrackFormat, folder: Path
) -> _PlacedDonor:
    """Write a track in which the donor fades in at its onset and plays for `length` seconds.

    Measure the source and the donor over that stretch, and check that both can be heard there.
    """
    start = _donor_start(onset, track_format.seconds, length)
    track = folder / "placed.wav"
    fades = f"afade=in:d={_FADE},afade=out:st={length - _FADE:.3f}:d={_FADE}"
    filters = f"{_trim_filter(0, length)},{fades},adelay={start * 1000:.0f}:all=1,apad"
    ffmpeg("-i", sound, f"-af {filters} {track_format.options}", track)
    source = levels(clean, chain=_trim_filter(start, length))
    donor = levels(track, chain=_trim_filter(start, length))
    if fault := _why_inaudible("source", clean, source, start, length):
        raise Dropped(fault)
    if fault := _why_inaudible("donor", track, donor, start, length):
        raise BadDonor(fault)
    return _PlacedDonor(track, start, source.loudness, donor.loudness)


def _why_inaudible(role: str, track: Path, measured: Loudness, start: float, length: float) -> str:
    """Return why a model would not hear the source or the donor during a stretch, or "".

    The track may be silent there, or its channels may cancel when they are mixed down to mono.
    """
    if measured.loudness < _SILENT_LUFS:
        return f"the {role} is silent where the two overlap, from {start:.1f} s on"
    to_mono = "aformat=sample_fmts=s16:channel_layouts=mono"
    in_mono = levels(track, chain=f"{_trim_filter(start, length)},{to_mono}")
    if in_mono.rms < measured.rms - _MONO_LOSS_DB:
        return f"the {role}'s channels cancel, so its mono mix, which models get, is silent"
    return ""


def _background_track(
    background: Path | None, lufs: float, track_format: _TrackFormat, work: Path
) -> Path:
    """Write the MUTE track: a looped recording, or else pink noise, at the given loudness."""
    unscaled = work / "bed.wav"
    mute = work / "MUTE.wav"
    if background:
        ffmpeg("-stream_loop -1 -i", background, _FIRST_TRACK, track_format.options, unscaled)
    else:
        noise = "-f lavfi -i anoisesrc=color=pink:seed=1:amplitude=0.1"
        ffmpeg(noise, _FIRST_TRACK, track_format.options, unscaled)
    gain = lufs - levels(unscaled).loudness
    ffmpeg("-i", unscaled, f"-af volume={gain:.2f}dB {_PCM}", mute)
    return mute


def _four_tracks(
    clean: Path, mute: Path, donor: _PlacedDonor, level: float, folder: Path
) -> _Tracks:
    """Write SWAP and MIX by adding the donor to MUTE and to CLEAN, and return all four tracks.

    The donor is made `level` dB louder than the source.
    """
    gain = donor.source_lufs + level - donor.donor_lufs
    mixing = f"-lavfi [1]volume={gain:.2f}dB[d];[0][d]amix=normalize=0 {_PCM}"
    swap = folder / "SWAP.wav"
    mix = folder / "MIX.wav"
    ffmpeg("-i", mute, "-i", donor.track, mixing, swap)
    ffmpeg("-i", clean, "-i", donor.track, mixing, mix)
    return {"CLEAN": clean, "MUTE": mute, "SWAP": swap, "MIX": mix}


def _attenuation(tracks: Iterable[Path]) -> float:
    """Return the gain, of 0 dB or less, that keeps every track's peak safely under the limit."""
    safe_peak = _PEAK_LIMIT - 4  # Encoding can raise a peak.
    highest_peak = max(levels(track).true_peak for track in tracks)
    return min(0.0, safe_peak - highest_peak)


def _finish(video: Path, tracks: _Tracks, bitrate: int, attenuation: float, folder: Path) -> Row:
    """Write each track as an MP4 with the video and as an M4A without it, and check the files.

    Every track gets the same attenuation. Return that attenuation and the highest true peak.
    """
    video_hash = media.stream_hash(video, "v")
    peaks = []
    for name, track in tracks.items():
        mp4 = folder / f"{name}.mp4"
        _encode(video, track, bitrate, attenuation, mp4)
        peak = levels(mp4).true_peak
        _check_streams(mp4, video_hash)
        if peak > _PEAK_LIMIT:
            raise Dropped(f"{name}'s true peak is {peak} dBTP")
        peaks.append(peak)
    _check_lengths(mp4)  # The tracks are equally long, so the last file stands for all.
    return {"attenuation_db": round(attenuation, 2), "true_peak_dbtp": max(peaks)}


def _encode(video: Path, track: Path, bitrate: int, attenuation: float, mp4: Path) -> None:
    """Write an MP4 of a video stream with a track as AAC, and beside it an M4A of that audio."""
    audio = f"-af volume={attenuation:.2f}dB -c:a aac -aac_pns 0 -b:a {bitrate}"
    audio += " -cutoff 20000"  # The default low-pass filter would make a bright donor quieter.
    ffmpeg("-i", video, "-i", track, f"-map 0:v -map 1:a -c:v copy {audio} {_NO_METADATA}", mp4)
    ffmpeg("-i", mp4, f"-vn -c:a copy {_NO_METADATA}", mp4.with_suffix(".m4a"))


def _check_streams(mp4: Path, video_hash: bytes) -> None:
    """Raise Dropped unless an MP4 has the group's video stream, and the same audio as its M4A."""
    if media.stream_hash(mp4, "v") != video_hash:
        raise Dropped(f"{mp4.stem}'s video stream differs from the group's")
    if media.stream_hash(mp4, "a") != media.stream_hash(mp4.with_suffix(".m4a"), "a"):
        raise Dropped(f"{mp4.stem}'s M4A differs from its MP4's audio")


def _check_lengths(mp4: Path) -> None:
    """Raise Dropped if a file's picture and sound differ in length by over half a second."""
    lengths = [stream["seconds"] for stream in media.probe(mp4).values()]
    if max(lengths) - min(lengths) > 0.5:
        raise Dropped(
            f"picture and sound differ in length: {min(lengths):.1f}, {max(lengths):.1f} s"
        )


def _donor_levels(folder: Path, overlap: str, level: float) -> Row:
    """Return how many dB louder than the source the donor is in the finished SWAP and MIX.

    `overlap` is the filter that keeps the stretch in which the donor plays. Raise BadDonor if
    either figure is more than 1 dB from the `level` that was asked for.
    """
    clean, swap, mix = (folder / f"{name}.mp4" for name in ("CLEAN", "SWAP", "MIX"))
    donor_in_swap = levels(swap, chain=overlap)
    swap_level = donor_in_swap.loudness - levels(clean, chain=overlap).loudness
    # Subtracting CLEAN from MIX leaves the donor. It is compared with SWAP's by RMS, because the
    # codec's noise in the difference would pass the loudness meter's gate.
    subtraction = f"[1:a]volume=-1[n];[0:a][n]amix=normalize=0,{overlap}"
    donor_in_mix = levels(mix, clean, chain=subtraction)
    mix_level = swap_level + donor_in_mix.rms - donor_in_swap.rms
    measurements = {}
    for name, decibels in (("swap", round(swap_level, 1)), ("mix", round(mix_level, 1))):
        if abs(decibels - level) > 1:
            raise BadDonor(f"in {name.upper()} the donor is at {decibels:+} dB, not {level:+} dB")
        measurements[f"{name}_donor_level_db"] = decibels
    return measurements


def clash_clip(
    speech: Path, subtitle: str, backdrop: Path | None, work: Path, font: str = ""
) -> Row:
    """Write CLASH.mp4 and CLASH.m4a in `work`, and return their measurements.

    The sound is the speech, with half a second of silence at each end. The picture shows the
    subtitle over the backdrop.
    """
    track = work / "CLASH.wav"
    padding = "-af adelay=500:all=1,apad=pad_dur=0.5"
    ffmpeg("-i", speech, _FIRST_TRACK, f"{padding} {_PCM} -ar 16000 -ac 1", track)
    if levels(track).loudness < _SILENT_LUFS:
        raise Dropped("the speech is silent")
    seconds = media.stream(track, "audio")["seconds"]
    video = subtitles.video(subtitle, seconds, backdrop, font, work)
    return _finish(video, {"CLASH": track}, 32000, _attenuation([track]), work)
