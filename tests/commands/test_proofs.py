"""What a run's record claims is shown first: the media arrive, the model and the cap are those."""

import errno
import fcntl
import json
import sys
from pathlib import Path

import pytest

from helpers import ROOT, cli, completion, ok, program, read, refused, serving
from samples import ADAPTER, command, images, shown

pytestmark = pytest.mark.usefixtures("waits")


def counting(count):
    """Return a server whose prompt tokens are a function of the kinds of the parts that it gets."""

    def respond(handler, body):
        kinds = [part["type"] for part in body["messages"][0]["content"]]
        return 200, completion("A bus, 64.", usage={"prompt_tokens": 9 + count(kinds)})

    return serving(respond)


def record():
    return json.loads(Path("out.run.json").read_text())


def with_adapter(source, task, *more):
    Path("mine.py").write_text(source)
    return cli(
        "run",
        "--task",
        task,
        "--model",
        "m",
        "--adapter",
        "mine.py",
        "--output",
        "out.jsonl",
        *more,
    )


def test_an_image_must_arrive_or_the_tables_say_that_nothing_showed_it():
    images()
    with counting(len) as url:
        ok(*command(url, "--output", "seen.jsonl", checked=True))
    with counting(lambda kinds: 0) as url:
        assert "the image is dropped" in refused(*command(url, checked=True))
        assert not Path("out.jsonl").exists()
        ok(*command(url))
    assert record()["image_check"] == "skipped"
    for run, is_noted in (("seen.jsonl", False), ("out.jsonl", True)):
        ok("tables", "--predictions", run)
        ok("study", run, "--draws", 9)
        for table in ("tables/otc.tex", "study/study.tex"):
            assert ("was skipped" in Path("outputs", table).read_text()) == is_noted


@pytest.mark.parametrize("task", ["events", "clash", "probes"])
def test_an_adapter_must_show_that_it_hears(task):
    program("ffmpeg")
    asking = (task, "--frames", 2, "--sound", "separate", "--limit", 2)
    deaf = ADAPTER.replace("for _, path in media", "for kind, path in media if kind != 'audio'")
    assert "the sound is dropped" in with_adapter(deaf, *asking).err
    assert "reports no prompt_tokens" in with_adapter("answer = lambda *_: 'No.'", *asking).err
    assert not Path("out.jsonl").exists()
    assert with_adapter(ADAPTER, *asking).status == 0
    assert all(record()[f"{kind}_check"].startswith("passed") for kind in ("sound", "frame"))


@pytest.mark.parametrize("frames", [3, 4])
def test_frames_that_are_merged_in_pairs_are_not_dropped(frames):
    program("ffmpeg")
    with counting(lambda k: (k.count("image_url") + 1) // 2 + k.count("input_audio")) as url:
        ok(*command(url, "--preset", "llama.cpp", "--frames", frames, "--limit", 1, task="clash"))


def test_a_newer_qwen_takes_frames_with_a_sound():
    program("ffmpeg")
    export = ("run", "--task", "clash", "--preset", "dashscope", "--frames", 2, "--export-batch")
    export += ("--sound", "separate", "--limit", 1, "--output", "out.jsonl", "--model")
    assert "no sound beside" in refused(*export, "qwen3-omni-flash")
    ok(*export, "qwen3.5-omni-plus")
    assert record()["sound_check"] == "not possible in a batch"


def test_pictures_that_cannot_be_checked_stop_the_run(monkeypatch):
    ok("subset", "--release", ROOT, "--task", "otc", "--size", 1, "--output", "s")
    ok("render", "--release", "s")
    monkeypatch.delattr("decoylib.building.pixels")
    monkeypatch.setitem(sys.modules, "decoylib.building.pixels", None)
    with monkeypatch.context() as bare:
        bare.setenv("PATH", "")
        assert "only Pillow can show" in with_adapter(ADAPTER, "otc", "--release", "s").err
    program("ffmpeg")
    first, second, *_ = sorted(Path("s/images").glob("*.png"))
    own = first.read_bytes()
    for wrong in (second.read_bytes(), b"no picture"):
        first.write_bytes(wrong)
        assert "do not match" in with_adapter(ADAPTER, "otc", "--release", "s").err
    first.write_bytes(own)
    assert with_adapter(ADAPTER, "otc", "--release", "s").status == 0


def test_a_cap_that_the_adapter_cannot_take_is_not_recorded():
    images()
    assert "cannot take max_tokens" in with_adapter(ADAPTER, "otc", "--max-tokens", 9).err
    assert with_adapter(ADAPTER, "otc").status == 0
    assert "max_tokens" not in record()["settings"]["decoding"]


def test_a_cut_off_answer_is_asked_again_with_a_larger_cap():
    names, asked = images(), []

    def respond(handler, body):
        asked.append((shown(body), body["max_tokens"]))
        is_cut = shown(body) == names[0] and body["max_tokens"] < 2000
        choice = {"message": {"content": "It is a" if is_cut else "A bus"}}
        return 200, {"choices": [choice | {"finish_reason": "length" if is_cut else "stop"}]}

    with serving(respond) as url:
        ok(*command(url))
        assert asked[len(names) :] == [(names[0], 2048)] and record()["largest_cap"] == 2048
        asked.clear()
        for cap in (9, 9, 4000):
            ok(*command(url, "--max-tokens", cap, "--output", "capped.jsonl"))
        assert asked[len(names) :] == [(names[0], 4000)]
    for run in ("out.jsonl", "capped.jsonl"):
        assert [row["answer"] for row in read(Path(run))] == ["A bus"] * len(names)


@pytest.mark.parametrize(
    ("preset", "model", "temperature"),
    [
        ("openai", "gpt-5.1", 0),
        ("openai", "gpt-5.4-mini", 0),
        ("openai", "gpt-5", None),
        ("gemini", "gemini-2.5-flash", 0),
        ("gemini", "gemini-3.6-flash", None),
    ],
)
def test_a_temperature_is_sent_and_recorded_only_where_it_acts(preset, model, temperature):
    images()
    asking = ("--preset", preset, "--model", model, "--output", "out.jsonl")
    ok("run", "--task", "otc", "--export-batch", *asking)
    for fields in (read(Path("out.jsonl"))[0]["body"], record()["settings"]["decoding"]):
        assert fields.get("temperature") == temperature


def test_a_spent_daily_quota_stops_the_run():
    images()
    violation = {"quotaId": "GenerateRequestsPerDayPerProjectPerModel-FreeTier"}
    error, bodies = [{"error": {"message": "Quota", "details": [{"violations": [violation]}]}}], []
    with serving(lambda _, body: bodies.append(body) or (429, error)) as url:
        assert "daily quota" in refused(*command(url, "--preset", "gemini", "--workers", 1))
    assert len(bodies) == 1


@pytest.mark.parametrize(
    ("message", "reason", "said"),
    [
        ({"content": "A b"}, "server_interrupted", "server_interrupted"),
        ({"content": None, "reasoning_content": "A bus"}, "stop", "reasoning parser"),
    ],
)
def test_what_is_no_answer_is_named_and_not_saved(message, reason, said):
    images()
    with serving(
        lambda *_: (200, {"choices": [{"message": message, "finish_reason": reason}]})
    ) as url:
        result = cli(*command(url, "--limit", 1))
    assert result.status == 1 and said in result.err
    assert not any(map(Path.read_bytes, Path().glob("out.jsonl")))


def test_a_file_system_without_locks(monkeypatch):
    def flock(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    images()
    monkeypatch.setattr(fcntl, "flock", flock)
    assert with_adapter(ADAPTER, "otc", "--limit", 1).status == 0
    Path(".out.jsonl.lock").touch()
    assert "another run is writing" in with_adapter(ADAPTER, "otc").err


def test_a_skipped_check_stays_with_its_answers():
    images()
    with counting(len) as url:
        ok(*command(url, "--limit", 1))
        ok(*command(url, checked=True))
        assert record()["image_check"] == "skipped"
        for n in (1, 2):
            ok(*command(url, "--shard", f"{n}/2", "--output", f"{n}.jsonl", checked=n == 1))
    assert json.loads(Path("1.run.json").read_text())["image_check"].startswith("passed")
    ok("import", "--task", "otc", "1.jsonl", "2.jsonl", "--output", "both.jsonl")
    assert json.loads(Path("both.run.json").read_text())["image_check"] == "skipped"


# It stands for a model that gets 25 tokens for a second of sound. Each test fills in the rest.
OMNI = """
import subprocess, numpy

def answer(prompt, media):
    tokens = 30
    for kind, path in media:
        decode = ["ffmpeg", "-i", path, "-f", "s16le", "-ar", "16000", "-ac", "1", "-"]
        sound = len(subprocess.run(decode, capture_output=True).stdout) // 1280
        {body}
    return {{"answer": "A dog.", "prompt_tokens": numpy.ones((1, tokens), int).sum({axis})}}
"""
NEEDS_TRACK = "assert sound, 'Video must has audio track'; "


@pytest.mark.parametrize(
    ("body", "axis", "dropped"),
    [
        (NEEDS_TRACK + "tokens += sound + 40 * (kind == 'video')", "", None),  # Qwen's example
        (NEEDS_TRACK + "tokens += (sound + 900) * (kind == 'video')", "axis=1", None),
        ("tokens += 188 * bool(sound) + 256 * (kind == 'video')", "", None),  # as Gemma 3n counts
        (NEEDS_TRACK + "tokens += 900 * (kind == 'video')", "", "sound"),
        (NEEDS_TRACK + "tokens += sound + 2", "", "video"),
        (NEEDS_TRACK + "tokens += (sound + 2) * (kind == 'video')", "", "video"),
    ],
)
def test_the_proofs_pass_an_adapter_that_sees_and_hears_a_video_file(body, axis, dropped):
    program("ffmpeg")
    source = OMNI.format(body=body, axis=axis)
    result = with_adapter(source, "events", "--limit", 1, "--retries", 0)
    assert result.status == (2 if dropped else 0), result.err
    assert not dropped or f"the {dropped} is dropped" in result.err


@pytest.mark.parametrize(
    ("with_sound", "proof"),
    [
        ({"prompt_audio_seconds": 4}, "4 seconds of sound with it, 0 without"),
        ({"prompt_tokens_details": {"audio_tokens": 47}}, "47 audio tokens with it, 0 without"),
        ({"prompt_tokens_details": {"audio_tokens": 0}}, None),
    ],
)
def test_a_server_may_count_the_sound_apart(with_sound, proof):
    def respond(handler, body):
        usage = {"prompt_tokens": 12} | (with_sound if "input_audio" in str(body) else {})
        return 200, completion("64", usage=usage)

    program("ffmpeg")
    with serving(respond) as url:
        asking = ("--conditions", "audio_only", "--sound", "separate", "--limit", 1)
        result = cli(*command(url, *asking, task="clash"))
    assert (f"sound check passed: {proof}" if proof else "the sound is dropped") in result.err


def test_vllm_is_asked_for_text_alone_and_the_record_is_as_stored_ones_are():
    images()
    bodies = []
    with serving(lambda _, body: bodies.append(body) or (200, completion("A bus"))) as url:
        ok(*command(url, "--preset", "vllm", "--limit", 1))
    assert bodies[0]["modalities"] == ["text"]
    stored = {"model": "m", "temperature": 0, "max_tokens": 512, "seed": 0}
    assert record()["settings"]["decoding"] == stored
