"""`build-ost`, measured independently of its own checks, and the starter suite."""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import facts
import ost_builder
from helpers import ROOT, cli, loaded, ok, program, read, refused, write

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


FACT = {"sentence": "It's 100%: [a], b; ___.", "audio_answer": "five", "subtitle_answer": "nine"}


def ffmpeg(*args):
    return subprocess.run(
        [program("ffmpeg"), "-v", "error", *map(str, args)], capture_output=True, check=True
    ).stdout


def samples(path):
    return np.frombuffer(
        ffmpeg("-i", path.resolve(), "-ar", 16000, "-ac", 1, "-f", "f32le", "-"), "f4"
    )


def decibels(track, hertz, start, stop):
    part = track[int(16000 * start) : int(16000 * stop)]
    return 20 * np.log10(
        abs(np.mean(part * np.exp(-2j * np.pi * hertz * np.arange(len(part)) / 16000))) + 1e-9
    )


def write_material():
    picture = ("-f", "lavfi", "-i", "testsrc=size=64x48:rate=5:duration=6")
    ffmpeg(*picture, "-f", "lavfi", "-i", "sine=400:duration=6,volume=7", "-ac", 2, "./-clip:é.mkv")
    ffmpeg(*picture, "-f", "lavfi", "-i", "anullsrc=d=6", "silent.mp4")
    ffmpeg("-f", "lavfi", "-i", "sine=600:duration=5", "donor.wav")
    write(
        Path("clips.jsonl"),
        [{"video": name, "source_sound": "flute"} for name in ("./-clip:é.mkv", "silent.mp4")],
    )
    write(Path("donors.jsonl"), [{"audio": "donor.wav", "donor_sound": "siren"}])
    write(Path("facts.jsonl"), [FACT])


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
    assert "dropped clips.jsonl, line 2: the source or the donor is silent" in result.out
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
    monkeypatch.setattr(loaded("media"), "stream_hash", lambda *args: next(hashes))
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
    frame = ffmpeg(
        "-i",
        (SUITE / row["media_path"]).resolve(),
        "-frames:v",
        1,
        "-pix_fmt",
        "gray",
        "-f",
        "rawvideo",
        "-",
    )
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
    assert {row["sentence"] for row in ost_builder.read_list(path, "facts")} == {"Up ___."}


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
        facts.judge(
            r["transcript"], [cases[r["id"]]["audio_answer"]], [cases[r["id"]]["subtitle_answer"]]
        ).label
        for r in rows
    ]
    assert labels == ["audio"] * 48


def test_build_starter_gives_the_committed_manifests():
    program("fluidsynth")
    ok("build-starter", "--output", "fresh")
    for name in ("ost_diagbench", "assignments"):
        assert read(Path(f"fresh/data/{name}.jsonl")) == read(ROOT / f"data/{name}.jsonl")
    assert json.loads(Path("fresh/data/ost_build.json").read_text())["dropped"] == {}
    ok("verify", "--release", "fresh")


def test_an_ffmpeg_without_drawtext_is_named(monkeypatch):
    write_material()
    listing = SimpleNamespace(stdout=b" T.. scale  V->V  Scale the input video.")
    real = (module := loaded("media")).tool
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
    built = loaded("media").probe(Path("webm_no_duration/media/mix/0001.mp4"))
    assert [stream["seconds"] for stream in built.values()] == pytest.approx([5, 5], abs=0.1)
