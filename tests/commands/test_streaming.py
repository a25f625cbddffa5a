"""`run --stream` and the neutral video: what each request holds, on a dataset laid out as OST's."""

import base64
import io
import json
import subprocess
import sys
import threading
import wave
from pathlib import Path

import pytest
from PIL import Image

import decoybench
from decoylib.base import media
from decoylib.running import staging, streaming
from decoylib.running.requests import Request
from decoylib.scoring.items import Item
from decoylib.scoring.sources import from_file
from helpers import BENCHMARK, cli, completion, copy, ok, read, refused, serving, write
from samples import command, ffmpeg

pytestmark = pytest.mark.usefixtures("waits")
SHADES_A_SECOND = 50  # A test clip's picture gets lighter at this rate, so it tells its own time.
SPANS = [(0, 1), (1, 2.4)]  # These are the chunks of the dataset's clips.
GRAY = 128


def write_clip(path, seconds, rate=10, sound_seconds=None):
    picture = f"color=s=64x48:r={rate}:d={seconds},format=gray,geq=T*{SHADES_A_SECOND}"
    noise = f"anoisesrc=d={sound_seconds or seconds}:r=44100:seed=1"
    ffmpeg("-f", "lavfi", "-i", picture, "-f", "lavfi", "-i", noise, "-pix_fmt", "yuv420p", path)
    return path


def samples_of(path):
    return ffmpeg("-i", path, "-ac", 1, "-ar", 16000, "-f", "s16le", "-")


def shades_of(video):
    """Return the shade of each of a video's frames."""
    return list(ffmpeg("-i", video, "-s", "1x1", "-pix_fmt", "gray", "-f", "rawvideo", "-"))


@pytest.fixture(scope="module")
def download(tmp_path_factory):
    """A dataset with the official download's folders and fields, and its clips' sound."""
    folder = tmp_path_factory.mktemp("download")
    (folder / "media/swap").mkdir(parents=True)
    clip = write_clip(folder / "media/swap/0001.mp4", 2.4)
    ffmpeg("-i", clip, "-vn", "-c", "copy", clip.with_suffix(".m4a"))
    files = {"media_path": "media/swap/0001.mp4", "audio_path": "media/swap/0001.m4a"}
    swap = {"operation": "SWAP", "source_sound": "guitar", "donor_sound": "dog"} | files
    mute = {"operation": "MUTE", "source_sound": "siren"} | files
    write(folder / "data/audio_event.jsonl", [{"id": "00511"} | swap, {"id": "00001"} | mute])
    fact = {"question": "Up by ___.", "audio_answer": "64", "subtitle_answer": "46"} | files
    clash = [{"id": name, "operation": "CLASH"} | fact for name in ("01531", "01532")]
    write(folder / "data/clash.jsonl", clash)
    return folder, samples_of(clip)


@pytest.fixture
def sound(download):
    """Put the dataset into the current folder, and return its clips' sound."""
    for name in ("data", "media"):
        copy(download[0] / name, Path(name))
    return download[1]


def files_in(message, kind):
    parts = (part[kind] for part in message["content"] if part["type"] == kind)
    return [base64.b64decode(part.get("data") or part["url"].split(",")[1]) for part in parts]


def wav_samples(content):
    with wave.open(io.BytesIO(content)) as file:
        return file.readframes(file.getnframes())


def pictures_and_sound(message):
    """Return the shades of a message's pictures, and its samples, however they were sent."""
    if videos := files_in(message, "video_url"):
        Path("sent.mp4").write_bytes(videos[0])
        return shades_of("sent.mp4"), samples_of("sent.mp4")
    pictures = [Image.open(io.BytesIO(content)) for content in files_in(message, "image_url")]
    assert all(picture.size == (64, 48) for picture in pictures)
    samples = b"".join(map(wav_samples, files_in(message, "input_audio")))
    return [picture.convert("L").getpixel((9, 9)) for picture in pictures], samples


def text_of(message):
    return message["content"][-1]["text"]


def note_or_answer(body):
    """Reply as a model does: its notes are cut off, and its tokens count all that it is sent."""
    turns = [message for message in body["messages"] if message["role"] == "user"]
    is_note = text_of(turns[-1]) == streaming.NOTE_REQUEST
    text = f"note {len(turns)}" if is_note else "Yes, a dog barks 64 times."
    choice = {"message": {"content": text}, "finish_reason": "length" if is_note else "stop"}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": len(json.dumps(turns))}}


def recording(bodies, reply=note_or_answer):
    return serving(lambda _, body: bodies.append(body) or reply(body))


@pytest.mark.parametrize(
    ("task", "condition", "options"),
    [
        ("events", "av", ()),
        ("events", "audio_only", ()),
        ("events", "neutral_video", ("--sound", "in-video")),
        ("clash", "av", ("--sound", "in-video")),
        ("clash", "neutral_video", ("--preset", "vllm")),
        ("probes", "av", ("--frames", 3, "--extra-body", '{"max_tokens": 99}')),
    ],
)
def test_what_each_streamed_request_holds(sound, task, condition, options):
    bodies = []
    with recording(bodies) as url:
        asking = ("--stream", "--conditions", condition, "--limit", 1, "--skip-media-check")
        ok(*command(url, *asking, *options, task=task))
    *for_notes, last = bodies
    *turns, question = last["messages"]
    asked = decoybench.load(task).questions()[0]
    assert question == {"role": "user", "content": [{"type": "text", "text": asked.prompt}]}
    assert [body["messages"] for body in for_notes] == [turns[:1], turns[:3]]
    assert [body["max_tokens"] for body in bodies] == [48, 48, 99 if task == "probes" else 512]
    assert {text_of(turn) for turn in turns[::2]} == {streaming.NOTE_REQUEST}
    assert [turn["content"] for turn in turns[1::2]] == ["note 1", "note 2"]

    shades, samples = zip(*map(pictures_and_sound, turns[::2]), strict=True)
    assert b"".join(samples) == sound and len(samples[0]) == 2 * 16000
    counts = [10, 14] if "in-video" in options else [3, 3] if task == "probes" else [2, 2]
    assert list(map(len, shades)) == ([0, 0] if condition == "audio_only" else counts)
    for (start, end), of_chunk in zip(SPANS, shades, strict=True):
        if condition == "neutral_video":
            assert set(of_chunk) == {GRAY}
        else:
            assert all(start - 0.04 < shade / SHADES_A_SECOND < end - 0.04 for shade in of_chunk)

    (row,) = read(Path("out.jsonl"))
    assert (row["condition"], row["notes"]) == (condition, ["note 1", "note 2"])
    run = from_file(Path("out.jsonl"))
    stream = {"seconds": 1, "request": streaming.NOTE_REQUEST, "note_max_tokens": 48}
    assert (run.route, run.settings["stream"]) == ("streaming", stream)


@pytest.mark.parametrize(
    ("seconds", "rate", "sound_seconds", "chunk_seconds", "starts"),
    [
        (3, 1, 3, 0.5, [0, 0.5, 1, 1.5, 2, 2.5]),  # Every other chunk has no frame of its own.
        (2.6, "30000/1001", 1.2, 1, [0, 1, 2]),  # The sound ends early, and the tail stands alone.
        (1, 10, 2, 1, [0, 1]),  # The sound goes on after the last picture.
        (0.3, 10, 0.3, 1, [0]),
    ],
)
def test_an_uneven_clip_shows_nothing_from_later(
    seconds, rate, sound_seconds, chunk_seconds, starts
):
    clip = write_clip(Path("clip.mp4"), seconds, rate, sound_seconds)
    route = staging.Route("frames", "separate", 2, chunk_seconds=chunk_seconds)
    Path("staged").mkdir()
    chunks = streaming.stage(Request(Item("1", {}), "", "video", clip), route, Path("staged"))
    for end, files in zip([*starts[1:], seconds], chunks, strict=True):
        assert [kind for kind, _ in files] == ["image", "image", "audio"]
        shades = [Image.open(path).convert("L").getpixel((9, 9)) for _, path in files[:2]]
        assert max(shades) / SHADES_A_SECOND < end - 0.04
    samples = [wav_samples(files[2][1].read_bytes()) for files in chunks]
    assert all(samples) and b"".join(samples).rstrip(b"\0") == samples_of(clip).rstrip(b"\0")


@pytest.mark.parametrize(
    ("task", "condition"), [("events", "av"), ("clash", "audio_only"), ("probes", "neutral_video")]
)
def test_a_streamed_run_survives_a_kill(sound, task, condition):
    bodies, is_mid_clip, is_killed = [], threading.Event(), threading.Event()

    def reply(body):
        if len(bodies) == 5:  # This is the second chunk of the second question.
            is_mid_clip.set()
            is_killed.wait(60)
        return note_or_answer(body)

    with recording(bodies, reply) as url:
        asking = ("--stream", "--conditions", condition, "--limit", "2", "--workers", "1")
        run = command(url, *asking, "--skip-media-check", task=task)
        with subprocess.Popen([sys.executable, BENCHMARK, *run]) as child:
            assert is_mid_clip.wait(60)
            child.kill()
        is_killed.set()
        assert len(read(Path("out.jsonl"))) == 1
        ok(*run)
        assert "stream.seconds was 1.0 and is now 2.0" in refused(*run, "--stream", 2)
    assert [len(body["messages"]) for body in bodies[5:]] == [1, 3, 5]
    rows = read(Path("out.jsonl"))
    assert [row["notes"] for row in rows] == [["note 1", "note 2"]] * 2
    ok(f"score-{task}", "--predictions", "out.jsonl", "--allow-partial", "--draws", 9)
    ok("import", "out.jsonl", "--task", task, "--output", "copy.jsonl")
    assert read(Path("copy.jsonl")) == rows and from_file(Path("copy.jsonl")).route == "streaming"


STREAMER = """
def setup(model):
    print("loaded")

def answer(prompt, media, history=(), max_tokens=512):
    files = [*media, *(file for _, earlier, _ in KEPT for file in earlier)]
    text = f"{max_tokens} tokens after {[note[:2] for _, _, note in history]}"
    size = 9 * len(history) + sum(path.stat().st_size for _, path in files)
    ending = "length" if max_tokens < 600 else "stop"
    return {"answer": text, "prompt_tokens": size, "finish_reason": ending}
"""


def with_adapter(source, *options):
    Path("mine.py").write_text(source)
    asking = ("--task", "events", "--model", "m", "--adapter", "mine.py", "--limit", 1)
    return cli("run", *asking, "--output", "out.jsonl", *options)


def test_an_adapter_gets_the_history_and_each_cap_and_is_loaded_once(sound):
    result = with_adapter(STREAMER.replace("KEPT", "history"), "--stream")
    assert (result.status, result.out.count("loaded")) == (0, 1)
    (row,) = read(Path("out.jsonl"))
    assert row["notes"] == ["48 tokens after []", "48 tokens after ['48']"]
    assert row["description"] == "2048 tokens after ['48', '48']"
    record = from_file(Path("out.jsonl")).record
    assert all(record[f"{kind}_check"][:6] == "passed" for kind in ("frame", "sound", "history"))


def test_an_adapter_that_forgets_a_chunk_is_stopped(sound):
    forgetful = STREAMER.replace("KEPT", "history[-1:]")
    result = with_adapter(forgetful, "--stream", "--conditions", "audio_only")
    assert result.status == 2 and "earlier chunks are dropped" in result.err


@pytest.mark.parametrize(
    ("parameters", "lacking"),
    [
        ("history=()", "max_tokens"),
        ("max_tokens=9", "history"),
        ("**more", "history or max_tokens"),
    ],
)
def test_an_adapter_that_cannot_stream_is_refused(sound, parameters, lacking):
    result = with_adapter(f"def answer(prompt, media, {parameters}): return 'No.'", "--stream")
    assert result.status == 2 and f"no parameter {lacking}. Define answer(" in result.err
    assert not Path("out.jsonl").exists()


def test_the_proofs_pass_a_neutral_video_that_is_streamed_as_files(sound):
    with recording([]) as url:
        asking = ("--stream", "--sound", "in-video", "--conditions", "neutral_video", "--limit", 1)
        ok(*command(url, *asking, task="events"))
    record = from_file(Path("out.jsonl")).record
    assert all(record[f"{kind}_check"][:6] == "passed" for kind in ("video", "sound", "history"))


def test_a_longer_clip_whose_first_chunks_are_dropped_is_not_saved(sound):
    def with_room_for_two_chunks(body):
        return note_or_answer({"messages": body["messages"][-5:]})

    ffmpeg("-f", "lavfi", "-i", "sine=d=5", "long.m4a")
    short, long = read(Path("data/clash.jsonl"))
    write(Path("data/clash.jsonl"), [short, long | {"audio_path": "long.m4a"}])
    with recording([], with_room_for_two_chunks) as url:
        result = cli(*command(url, "--stream", "--conditions", "audio_only", task="clash"))
    assert result.status == 1 and "01532:audio_only: earlier chunks were dropped" in result.err
    assert [row["id"] for row in read(Path("out.jsonl"))] == ["01531"]


def test_a_note_may_be_empty_but_no_failure(sound):
    thinking = {"message": {"content": None, "reasoning": "Hm"}, "finish_reason": "length"}
    replies = [
        {"choices": [thinking]},
        completion("Error: 429"),
        completion("Rain"),
        completion("64"),
    ]
    with serving(lambda *_: (200, replies.pop(0))) as url:
        asking = ("--stream", "--conditions", "audio_only", "--limit", 1, "--skip-media-check")
        ok(*command(url, *asking, task="clash"))
    assert read(Path("out.jsonl"))[0]["notes"] == ["", "Rain"]


def is_neutral_video(path, sound):
    video = media.stream(path, "video")
    shape = (video["width"], video["height"], video["seconds"])
    return (shape, shades_of(path), samples_of(path)) == ((64, 48, 2.4), [GRAY] * 24, sound)


def test_the_library_never_hands_out_the_real_pictures_for_the_neutral_video(sound):
    suite = decoybench.load("clash", conditions="neutral_video")
    (unstaged,), (staged,) = suite.questions(limit=1), suite.questions("staged", limit=1)
    assert is_neutral_video(unstaged.media[0][1], sound)
    assert staged.media[0][1].read_bytes() == unstaged.media[0][1].read_bytes()
    (_, frame), (_, wav) = suite.stage(unstaged, "staged", frames=1, frame_format="jpeg")
    assert Image.open(frame).getcolors() == [(64 * 48, (GRAY,) * 3)]
    assert wav_samples(wav.read_bytes()) == sound


def test_the_neutral_video_goes_out_as_a_batch_and_comes_back(sound):
    asking = ("--task", "events", "--model", "m", "--conditions", "av,neutral_video", "--limit", 2)
    ok("run", *asking, "--frames", 2, "--export-batch", "--output", "b.jsonl")
    requests = read(Path("b.jsonl"))
    real, neutral = (pictures_and_sound(row["body"]["messages"][0]) for row in requests)
    assert neutral == ([GRAY] * 2, sound) and real[1] == sound and GRAY not in real[0]
    response = {"status_code": 200, "body": completion("A dog.")}
    done = [{"custom_id": row["custom_id"], "response": response} for row in requests]
    imported = ("--task", "events", "--record", "b.run.json", "--output", "out.jsonl")
    ok("import", write(Path("done.jsonl"), done), *imported)
    assert [row["condition"] for row in read(Path("out.jsonl"))] == ["av", "neutral_video"]


def test_a_server_gets_the_neutral_video_file(sound):
    bodies = []
    with recording(bodies) as url:
        asking = ("--sound", "in-video", "--conditions", "neutral_video", "--limit", 1)
        ok(*command(url, *asking, task="probes"))
    Path("sent.mp4").write_bytes(files_in(bodies[-1]["messages"][0], "video_url")[0])
    assert is_neutral_video(Path("sent.mp4"), sound)
    assert not from_file(Path("out.jsonl")).unproven
