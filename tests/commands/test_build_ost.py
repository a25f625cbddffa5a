"""`build-ost`, measured independently of its own checks, and the starter suite."""

import json
import re
import shutil
import sys
import threading
from collections import Counter
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from decoylib.base import media
from decoylib.base.records import sha256
from decoylib.building import ost_builder, pixels
from decoylib.building.material import read_list
from decoylib.rules import facts, sound_lexicon
from decoylib.scoring.choices import Choices
from decoylib.tasks.registry import TASKS
from helpers import ROOT, cli, ok, program, read, reference, refused, write
from samples import FACT, ffmpeg, write_material

BUILD = (
    "build-ost",
    "--clips",
    "clips.jsonl",
    "--donors",
    "donors.jsonl",
    "--output",
    "my suite é",
)


SUITE = Path("my suite é")
REAL_TOOL = media.tool


class FfmpegCache:
    """Stands in for `media.tool`, and runs a command only once on the same input bytes.

    A group takes about fifty runs of ffmpeg, whose start takes longer than its work. Many of the
    runs are the same from one group or test to the next, and ffmpeg would give the same result.
    """

    def __init__(self, folder):
        self.folder = folder
        self.results = {}
        self.locks = {}

    def __call__(self, words, cwd=None):
        # A command with a folder of its own reads files that are not among its words.
        if cwd or words[0] not in ("ffmpeg", "ffprobe"):
            return REAL_TOOL(words, cwd=cwd)
        output = self.file_in(words[-1]) if words[0] == "ffmpeg" else None
        key = tuple(self.identity(word, output) for word in words)
        with self.locks.setdefault(key, threading.Lock()):
            if key not in self.results:
                self.results[key] = REAL_TOOL(words), self.saved_copy(output)
        process, saved_output = self.results[key]
        if saved_output:
            shutil.copyfile(saved_output, output)
        return process

    @staticmethod
    def file_in(word):
        return Path(word.removeprefix("file:")) if word.startswith("file:") else None

    def identity(self, word, output):
        """Return an option as it is, the output's name, or an input's name and content."""
        path = self.file_in(word)
        if path is None:
            return word
        return path.name if path == output else (path.name, sha256(path))

    def saved_copy(self, output):
        if output and output.exists():
            return shutil.copyfile(output, self.folder / sha256(output))
        return None


@pytest.fixture(scope="session")
def ffmpeg_cache(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ffmpeg")
    yield FfmpegCache(folder)
    shutil.rmtree(folder)


@pytest.fixture(autouse=True)
def share_ffmpeg_runs(ffmpeg_cache, monkeypatch):
    monkeypatch.setattr(media, "tool", ffmpeg_cache)


def samples(path):
    return np.frombuffer(
        ffmpeg("-i", path.resolve(), "-ar", 16000, "-ac", 1, "-f", "f32le", "-"), "f4"
    )


def decibels(track, hertz, start, stop):
    part = track[int(16000 * start) : int(16000 * stop)]
    return 20 * np.log10(
        abs(np.mean(part * np.exp(-2j * np.pi * hertz * np.arange(len(part)) / 16000))) + 1e-9
    )


def first_frame(video, *options):
    return ffmpeg("-i", video, *options, *"-frames:v 1 -pix_fmt gray -f rawvideo -".split())


@pytest.fixture
def material():
    write_material()


@pytest.mark.parametrize(
    ("options", "level", "during", "outside"),
    [
        ((), 0, (2.1, 3.9), (0.2, 1.6)),
        (("--donor-level", "-10", "--onset", "late"), -10, (3.6, 5.5), (0.2, 3)),
    ],
)
def test_soundtracks(material, options, level, during, outside):
    result = ok(*BUILD, *options)
    assert "dropped clips.jsonl, line 2: the source is silent" in result.out
    ok("verify", "--release", SUITE)
    files = {name: SUITE / f"media/{name}/0001.mp4" for name in ("clean", "mute", "swap", "mix")}
    assert (
        len(
            {
                ffmpeg("-i", path.resolve(), "-map", "0:v", "-c", "copy", "-f", "md5", "-")
                for path in files.values()
            }
        )
        == 1
    )
    clean, mute, swap, mix = [samples(path) for path in files.values()]
    source = decibels(clean, 400, *during)
    assert decibels(mix, 400, *during) == pytest.approx(source, abs=0.5)
    for track in (swap, mix):
        assert decibels(track, 600, *during) - source == pytest.approx(level, abs=1)
        assert decibels(track, 600, *outside) < source - 40
    assert max(decibels(track, 400, *during) for track in (mute, swap)) < source - 40
    assert np.array_equal(samples(files["mix"].with_suffix(".m4a"))[:90000], mix[:90000])


def test_a_group_that_fails_a_measurement_is_dropped(material, monkeypatch):
    hashes = iter(range(99))
    monkeypatch.setattr(media, "stream_hash", lambda *args: next(hashes))
    assert "video stream differs" in refused(*BUILD)
    assert not any(SUITE.iterdir())


def test_clash_clips_and_speech_recognition(material):
    program("espeak-ng")
    build = ("build-ost", "--facts", "facts.jsonl", "--output", SUITE, "--transcribe-command")
    assert "speech recognition heard 'nine'" in refused(
        *build, f"{sys.executable} -c 'print(\"nine\")' {{wav}}"
    )
    ok(*build, f"{sys.executable} -c 'print(5)' {{wav}}")
    (row,) = read(SUITE / "data/clash.jsonl")
    assert (
        row["question"] == FACT["sentence"] and abs(samples(SUITE / row["audio_path"])).max() > 0.1
    )
    frame = first_frame((SUITE / row["media_path"]).resolve())
    assert max(frame[: 640 * 200]) < 200 < max(frame[640 * 200 :])  # white letters, at the bottom
    ok("verify", "--release", SUITE)
    (SUITE / row["audio_path"]).unlink()
    assert "0001.m4a is missing" in cli("verify", "--release", SUITE).out
    write(Path("facts.jsonl"), [FACT | {"subtitle_answer": "5"}])
    assert "line 1: the two facts are equal" in refused(
        "build-ost", "--facts", "facts.jsonl", "--output", "other"
    )


def test_a_blank_of_any_length_takes_the_fact_whole():
    path = write(Path("facts.jsonl"), [FACT | {"sentence": f"Up {'_' * n}."} for n in (2, 4, 6)])
    assert {row["sentence"] for row in read_list(path, "facts")} == {"Up ___."}


def test_donors_are_unrelated_and_evenly_used():
    clips = [{"source_sound": name} for name in ["guitar"] * 6 + ["helicopter"] * 3]
    donors = [
        {"donor_sound": name, "place": f"line of {name}"} for name in ("violin", "dog", "rain")
    ]
    chosen = [donor["donor_sound"] for donor in ost_builder.assign(clips, donors, 0)]
    assert "violin" not in chosen[:6] and set(Counter(chosen).values()) == {3}
    assert ost_builder.assign(clips[:1], donors[:1], 0) == [None]


def test_the_starter_suite():
    ok("verify", "--release", ROOT)
    assert (
        len(read(ROOT / "data/requests.jsonl")) == 512
        and len(read(ROOT / "data/donors.jsonl")) == 16
    )
    assert set(
        Counter(row["operation"] for row in read(ROOT / "data/ost_diagbench.jsonl")).values()
    ) == {24}
    files = [path for name in ("sources", "media") for path in (ROOT / "data" / name).rglob("*.*")]
    assert sum(path.stat().st_size for path in files) <= 8_000_000
    for command in ("evaluate", "score-events", "score-clash"):
        assert "starter suite (for trying and testing" in ok(command).out


def test_whisper_heard_the_new_fact_and_not_the_old_in_every_starter_clip():
    cases = {row["id"]: row for row in read(ROOT / "data/clash.jsonl")}
    rows = read(ROOT / "predictions/clash/smolvlm2-500m-frames-transcript.jsonl")
    labels = [
        facts.Occurring(
            r["transcript"], [cases[r["id"]]["audio_answer"]], [cases[r["id"]]["subtitle_answer"]]
        ).label
        for r in rows
    ]
    assert labels == ["audio"] * 48


def test_build_starter_gives_the_committed_manifests(monkeypatch):
    """Mixing all 48 takes minutes, so every eighth is mixed, and the others get copied media.

    Nothing then reads the others' raw clips, so their stills and scores are not made into videos.
    """
    program("fluidsynth")
    builder = ost_builder
    make_groups, make_clash = builder._make_groups, builder.make_clash

    def copied(folder):
        for operation, ending in product(("MUTE", "SWAP", "MIX", "CLEAN", "CLASH"), ("mp4", "m4a")):
            media_file = ROOT / f"data/media/{operation.lower()}/0001.{ending}"
            shutil.copyfile(media_file, folder / f"{operation}.{ending}")
        return {}

    def groups(clip, donor, siblings, work):
        if int(work.name) % 8:
            return list(map(copied, siblings))
        return make_groups(clip, donor, siblings, work)

    def clash(fact, options, work):
        return copied(work) if int(work.name) % 8 else make_clash(fact, options, work)

    def is_unread(word):
        raw_file = re.search(r"/[sf](\d+)\.(mov|wav)$", word)
        return raw_file and int(raw_file[1]) % 8

    def tool(words, **options):
        unread = [Path(word.removeprefix("file:")) for word in words if is_unread(word)]
        for path in unread:
            path.touch()
        return None if unread else REAL_TOOL(words, **options)

    monkeypatch.setattr(media, "tool", tool)
    # The hashes of OTC's PNG files are slow to make, and are not compared here.
    monkeypatch.setattr(pixels, "png", lambda image: b"")
    monkeypatch.setattr(builder, "_make_groups", groups)
    monkeypatch.setattr(builder, "make_clash", clash)
    ok("build-starter", "--output", "fresh")
    for name in ("ost_diagbench", "assignments"):
        assert read(Path(f"fresh/data/{name}.jsonl")) == read(ROOT / f"data/{name}.jsonl")
    assert json.loads(Path("fresh/data/ost_build.json").read_text())["dropped"] == {}
    ok("verify", "--release", "fresh")


def test_an_ffmpeg_without_drawtext_is_named(monkeypatch):
    write_material()
    listing = SimpleNamespace(stdout=b" T.. scale  V->V  Scale the input video.")
    real = (module := media).tool
    monkeypatch.setattr(
        module,
        "tool",
        lambda words, **more: listing if "-filters" in words else real(words, **more),
    )
    assert "no drawtext filter" in refused("build-ost", "--facts", "facts.jsonl", "--output", "x")


FAULTS = ROOT / "tests/faults"


def test_clips_that_cancel_or_state_no_length():
    program("ffmpeg")

    def build(name):
        lists = [
            (f"--{kind}", FAULTS / f"clips/{name}/{kind}.jsonl") for kind in ("clips", "donors")
        ]
        return cli("build-ost", *lists[0], *lists[1], "--output", name)

    assert "its mono mix, which models get, is silent" in build("antiphase").err
    assert build("webm_no_duration").status == 0
    built = media.probe(Path("webm_no_duration/media/mix/0001.mp4"))
    assert [stream["seconds"] for stream in built.values()] == pytest.approx([5, 5], abs=0.1)


def build_one(video="c.mp4", **keys):
    """Build one group from a clip and donor.wav, and return the command's result."""
    if not Path("donor.wav").exists():
        ffmpeg("-f", "lavfi", "-i", "sine=1500:duration=5", "donor.wav")
    write(Path("clips.jsonl"), [{"video": video, "source_sound": "flute"} | keys])
    write(Path("donors.jsonl"), [{"audio": "donor.wav", "donor_sound": "siren"}])
    return cli(*BUILD)


def rising_clip(name, *options, seconds=8, size="64x48"):
    """Write a clip whose pitch rises from 300 to 600 Hz as its picture turns white, at 4 s."""
    picture = f"color=black:{size}:10:{seconds},negate=enable='gte(t,4)'"
    sound = f"aevalsrc='0.3*sin(2*PI*t*if(lt(t,4),300,600))':s=16000:d={seconds}"
    ffmpeg("-f", "lavfi", "-i", picture, "-f", "lavfi", "-i", sound, *options, name)


@pytest.mark.parametrize(
    ("name", "options", "cut", "turn"),
    [
        ("late sound.mkv", ("-af", "atrim=start=1.5"), {}, 4),
        ("late picture.mkv", ("-vf", "trim=start=1"), {}, 3),
        ("gap.mkv", ("-af", "aselect='not(between(t,0.5,1.5))'"), {}, 4),
        ("long sound.mkv", ("-vf", "trim=end=5"), {}, 4),
        ("offset.ts", ("-c:v", "libx264"), {}, 4),
        ("cut.mp4", (), {"start": 2.5, "end": "0:07"}, 1.5),
        ("cut.mp4", (), {"start": "2.5E+00", "end": 7}, 1.5),
    ],
)
def test_sound_and_picture_stay_in_step(name, options, cut, turn):
    rising_clip(name, *options)
    assert build_one(name, **cut).status == 0
    clip = (SUITE / "media/clean/0001.mp4").resolve()
    gray = ffmpeg("-i", clip, "-vf", "fps=10,scale=1:1", "-pix_fmt", "gray", "-f", "rawvideo", "-")
    assert sum(value < 128 for value in gray) / 10 == pytest.approx(turn, abs=0.11)
    track = samples(clip)
    assert len(track) / 16000 == pytest.approx(len(gray) / 10, abs=0.15)
    for hertz, other, start in ((300, 600, turn - 0.3), (600, 300, turn + 0.1)):
        span = start, start + 0.2
        assert decibels(track, hertz, *span) > decibels(track, other, *span) + 20


def test_a_cut_that_cannot_be_made():
    rising_clip("c.mp4")
    assert "past the picture's end, at 8.0 s" in build_one(start=30, end=40).err
    assert "line 1: end must come after start" in build_one(start=3, end=2).err
    assert "line 1: start is 'soon'" in build_one(start="soon").err


def test_wide_pixels_become_square_and_a_key_without_effect_is_named():
    rising_clip("c.mp4", "-vf", "setsar=2", size="48x48")
    result = build_one(start_time=2)
    assert result.status == 0
    assert "no effect: start_time" in result.err
    built = media.stream(SUITE / "media/mix/0001.mp4", "video")
    assert (built["width"], built["height"], built["sample_aspect_ratio"]) == (96, 48, "1:1")
    (frame,) = media.frames(Path("c.mp4"), 1, Path())
    assert media.stream(frame, "video")["width"] == 96


def test_folders_and_tables_and_a_bad_donor():
    for folder in ("clips/playing_flute", "donors/01 - Siren", "donors/02 - Dog bark"):
        Path(folder).mkdir(parents=True)
    rising_clip("clips/playing_flute/a.mp4")
    ffmpeg("-f", "lavfi", "-i", "anullsrc=d=5", "donors/01 - Siren/silent.wav")
    bark = "sine=900:d=0.15,adelay=4500,apad=whole_dur=5"
    ffmpeg("-f", "lavfi", "-i", bark, "donors/02 - Dog bark/late.wav")
    Path("clips.csv").write_text(
        "\ufeffVideo;Source sound;start;source_aliases\r\n"
        + "clips/playing_flute/a.mp4;flute;;pipe|fife\r\n" * 2
    )
    said = ok("build-ost", "--clips", "clips.csv", "--donors", "donors", "--output", "a")
    assert "2 groups" in said.out and "Siren/silent.wav: the donor is silent" in said.out
    assert (
        len({item.cluster for item in TASKS["events"].load(Path("a"), Choices()).items.values()})
        == 1
    )
    rows = read(Path("a/data/mix.jsonl"))
    assert [(r["donor_sound"], r["source_aliases"]) for r in rows] == [
        ("dog bark", ["pipe", "fife"])
    ] * 2
    ok("build-ost", "--clips", "clips", "--donors", "donors", "--output", "b")
    assert read(Path("b/data/mix.jsonl"))[0]["source_sound"] == "playing flute"
    assert json.loads(Path("b/data/ost_build.json").read_text())["ffmpeg"].encode() in ffmpeg(
        "-version"
    )


def test_every_real_recording_serves_at_its_level(monkeypatch):
    # These checks are a third of ffmpeg's work, bear on no level, and run in the other tests.
    monkeypatch.setattr(media, "stream_hash", lambda path, kind: "")
    donors = reference("real/sounds")
    noise = ("-f", "lavfi", "-i", "anoisesrc=d=6:r=22050:c=brown:a=0.3:seed=1")
    ffmpeg("-f", "lavfi", "-i", "color=size=32x32:rate=2:duration=6", *noise, "c.mp4")
    write(Path("clips.jsonl"), [{"video": "c.mp4", "source_sound": "flute"}] * 20)
    said = ok("build-ost", "--clips", "clips.jsonl", "--donors", donors, "--output", "s").out
    assert "20 groups" in said and "another donor" not in said
    groups = json.loads(Path("s/data/ost_build.json").read_text())["groups"]
    rows, lexicon = read(Path("s/data/swap.jsonl")), sound_lexicon.load()
    assert len({row["donor_id"] for row in rows}) == 20
    for row in rows:
        assert not lexicon.sound(row["donor_sound"]).unlisted
        group, swap = groups[row["group_id"]], Path("s", row["media_path"])
        span = slice(*(int(16000 * (group["onset_s"] + s)) for s in (0, group["donor_s"])))
        clean = Path(str(swap).replace("swap", "clean"))
        chain = f"atrim=start={span.start / 16000}:end={span.stop / 16000}"
        donor, source = (media.levels(path, chain=chain).loudness for path in (swap, clean))
        assert abs(donor - source) <= 1, row


def test_a_subtitle_is_drawn_whole_or_not_at_all():
    wide = FACT | {"sentence": "WWWWWWWW MMMMMMMM WWWWWWWWW ___ über Zürich"}
    shown = FACT | {"subtitle_answer": "nine \U00013000"}
    write(Path("facts.jsonl"), [wide, shown, FACT | {"sentence": "Wow " * 99 + "___"}])
    speech = ("--speech-command", f"{program('espeak-ng')} -s 450 -w {{wav}} -f {{text}}")
    said = ok("build-ost", "--facts", "facts.jsonl", "--output", "s", *speech).out
    assert (
        "line 2: the font cannot draw '\U00013000'" in said
        and "line 3: the subtitle is too long" in said
    )
    edges = "crop=4:ih:0:0,scale=flags=neighbor"
    column = first_frame("s/media/clash/0001.mp4", "-vf", edges)
    assert max(column) - min(column) < 20


@pytest.mark.parametrize(
    ("files", "sounds"),
    [
        (["PlayingGuitar/1.mp4", "sea_waves/1.mp4"], "playing guitar (1), sea waves (1)"),
        (["train/dog/1.mp4", "test/dog/2.mp4"], "dog (2)"),
        (["dog/train/1.mp4", "dog/val/2.mp4"], "dog (2)"),
        (["train/1.mp4", "dog/1.mp4"], "dog (1), train (1)"),
        (["dog barking/indoor/1.mp4"], "dog barking (1)"),
        (["train/1.mp4", "test/1.mp4"], None),
        (["dog/guitar/1.mp4"], None),
    ],
)
def test_a_folders_sound_is_shown_or_in_doubt(files, sounds):
    for name in files:
        write(Path("clips", name), [])
    write(Path("donors/siren/1.wav"), [])
    result = cli("build-ost", "--clips", "clips", "--donors", "donors", "--output", "s")
    assert (
        f"sounds of the clips: {sounds}\n" in result.out if sounds else "subfolders" in result.err
    )


def test_the_first_of_two_sound_tracks_is_the_source():
    tracks = "-f lavfi -i testsrc=size=64x48:d=6 -f lavfi -i sine=300:d=6 -f lavfi -i sine=900:d=6"
    ffmpeg(*tracks.split(), *"-map 0 -map 1 -map 2 -ac:a:1 2 -disposition:a:0 0 c.mp4".split())
    assert build_one().status == 0
    clean = samples(SUITE / "media/clean/0001.m4a")
    assert decibels(clean, 300, 1, 4) > decibels(clean, 900, 1, 4) + 30


def test_a_fact_whose_values_sound_alike_is_dropped_and_builds_repeat(monkeypatch):
    monkeypatch.setattr(media, "tool", REAL_TOOL)  # The second build must really be made.
    program("espeak-ng")
    alike = {"sentence": "I am ___.", "audio_answer": "Anna Reid", "subtitle_answer": "Anna Reed"}
    write(Path("facts.jsonl"), [FACT, alike])
    for name in "ab":
        result = ok("build-ost", "--facts", "facts.jsonl", "--output", name)
        assert "line 2" in result.out and "warning" not in result.err
    assert len(read(Path("a/data/clash.jsonl"))) == 1
    assert read(Path("a/data/clash.jsonl")) == read(Path("b/data/clash.jsonl"))


@pytest.mark.parametrize("voice", ["true", "touch {wav}"])
def test_a_voice_that_writes_nothing_is_named(voice):
    write(Path("facts.jsonl"), [FACT])
    result = cli("build-ost", "--facts", "facts.jsonl", "--output", "s", "--speech-command", voice)
    assert result.status and "wrote no sound" in result.out + result.err
