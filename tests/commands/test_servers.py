"""Each preset against a loopback mock that behaves as its server's source and docs say."""

import base64
import io
import json
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest
from PIL import Image

from decoylib.base import media
from decoylib.running import chat_format
from helpers import (
    cli,
    completion,
    ok,
    program,
    read,
    refused,
    serving,
)
from samples import KEY, command, images, small_suite


class Refusal(Exception):
    pass


pytestmark = pytest.mark.usefixtures("waits")


def check(condition, message):
    if not condition:
        raise Refusal(message)


def parts_of(body):
    """Return each part's kind and data."""
    parts = (part for part in body["messages"][0]["content"] if part["type"] != "text")
    return [(p["type"], p[p["type"]].get("url") or p[p["type"]]["data"]) for p in parts]


def kinds_of(body):
    return [kind for kind, _ in parts_of(body)]


def has_track(url):
    return b"soun" in base64.b64decode(url.partition(",")[2])


def plain(body, headers, takes_video=True):
    """Return how many parts arrive, as each mock does."""
    for kind, data in parts_of(body):
        check(kind != "input_audio" or data.startswith("UklGR"), "audio must be raw base64 WAV")
        check(takes_video or kind != "video_url", "invalid message format")
    return len(parts_of(body))


def vllm(body, headers, trusts=False, listens=False):
    options = body.get("mm_processor_kwargs")
    check(trusts or options is None, "mm_processor_kwargs needs --trust-request-mm-kwargs")
    videos = [data for kind, data in parts_of(body) if kind == "video_url"]
    listens = any(options.values()) if options else listens
    check(not listens or all(map(has_track, videos)), "No audio stream found")
    return plain(body, headers) + (listens and len(videos))


def ollama(body, headers):
    check("max_tokens" in body, "max_completion_tokens is ignored, so the answer never ends")
    return min(plain(body, headers, takes_video=False), 4096 // 768)


def openai(body, headers, key=("Authorization", f"Bearer {KEY}")):
    check(headers.get(key[0]) == key[1], "no key")
    check(len(set(kinds_of(body))) < 2, "This model does not support image_url content")
    if body["model"] in ("o3", "gpt-5-mini"):
        check("temperature" not in body, "Unsupported value: 'temperature' does not support 0")
        check("max_tokens" not in body, "'max_tokens': use 'max_completion_tokens' instead")
    return plain(body, headers, takes_video=False)


def gemini(body, headers):
    check("seed" not in body, 'Unknown name "seed"')
    return plain(body, headers, takes_video=False)


def dashscope(body, headers):
    check(body["stream"] and body["modalities"] == ["text"], "only stream mode is supported")
    check(len(set(kinds_of(body))) < 2, "only one other modality")
    check(all(data.startswith("data:;base64,") for _, data in parts_of(body)), "invalid URL")
    return sum(1 + (kind == "video_url" and has_track(data)) for kind, data in parts_of(body))


SERVERS = {
    "vllm": (vllm, ["video_url", "input_audio"]),
    "sglang": (plain, ["video_url", "input_audio"]),
    "ollama": (ollama, ["image_url"] * 4 + ["input_audio"]),
    "llama.cpp": (plain, ["image_url"] * 8 + ["input_audio"]),
    "gemini": (gemini, ["image_url"] * 8 + ["input_audio"]),
    "dashscope": (dashscope, ["video_url"]),
    "openai": (openai, None),
    "azure": (lambda body, headers: openai(body, headers, ("api-key", KEY)), None),
}


def server(rule, bodies=None, **options):
    def respond(handler, body):
        ([] if bodies is None else bodies).append(body)
        try:
            tokens = 20 + 768 * rule(body, handler.headers, **options)
        except Refusal as refusal:
            return 400, {"error": {"message": str(refusal)}}
        usage = {"usage": {"prompt_tokens": tokens}}
        if not body.get("stream"):
            return 200, completion("64") | usage
        chunks = [{"choices": [{"delta": {"content": "64"}}]}, {"choices": []} | usage]
        return 200, "".join(f"data: {c}\n\n" for c in [*map(json.dumps, chunks), "[DONE]"]).encode()

    return serving(respond)


@pytest.fixture(autouse=True)
def key_and_ffmpeg(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    program("ffmpeg")


def clash(url, preset, *more):
    return command(url, "--preset", preset, "--limit", "2", "--workers", "1", *more, task="clash")


def record():
    return json.loads(Path("out.run.json").read_text())


@pytest.mark.parametrize("preset", sorted(chat_format.PRESETS.keys() - {"generic"}))
def test_a_preset_works_on_its_server_as_it_starts(preset):
    (rule, kinds), bodies = SERVERS[preset], []
    with server(rule, bodies) as url:
        if not kinds:
            assert "--conditions audio_only" in refused(*clash(url, preset)) and not bodies
        options = (
            "--key-env",
            "OPENAI_API_KEY",
            *([] if kinds else ["--conditions", "audio_only"]),
        )
        ok(*clash(url, preset, *options))
    assert [kinds_of(body) for body in bodies[-2:]] == [kinds or ["input_audio"], ["input_audio"]]
    assert len(read(Path("out.jsonl"))) == 2 and record()["sound_check"].startswith("passed")


def test_vllm_and_a_soundtrack():
    with server(vllm) as url:
        assert "Start vLLM with --trust" in refused(*clash(url, "vllm", "--sound", "in-video"))
    with server(vllm, trusts=True, listens=True) as url:
        ok(*clash(url, "vllm", "--output", "apart.jsonl"))
        ok(*clash(url, "vllm", "--sound", "in-video"))
        ok(*clash(url, "vllm", "--limit", "3"))  # a resume keeps its route
    assert record()["sound_check"].startswith("passed: 1556 prompt tokens with it, 788 without")


def test_dropped_frames_are_found():
    with server(ollama) as url:
        assert "OLLAMA_CONTEXT_LENGTH" in refused(*clash(url, "ollama", "--frames", "5"))
        deaf = ("--frames", "6", "--sound", "none")
        assert "the frame is dropped" in refused(*clash(url, "generic", *deaf))


def test_the_sound_check_gives_the_servers_reason():
    with server(lambda body, headers: check(False, "the model takes no audio")) as url:
        assert "HTTP 400: the model takes no audio" in refused(*clash(url, "sglang"))
    with serving(lambda h, b: (200, {"choices": [{"finish_reason": "content_filter: X"}]})) as url:
        assert "content_filter: X" in refused(*clash(url, "sglang"))
    with server(dashscope) as url:
        assert "no sound beside" in refused(*clash(url, "dashscope", "--sound", "separate"))


def test_reasoning_models_get_no_temperature():
    images()
    with server(openai) as url:
        assert '{"temperature": null}' in refused(*command(url, "--model", "o3"))
        ok(*command(url, "--model", "o3", "--preset", "openai"))
    for model, expected in (("gpt-5-mini", None), ("gpt-4o", 0), ("gpt-5-chat-latest", 0)):
        export = ("run", "--task", "otc", "--preset", "openai", "--export-batch")
        ok(*export, "--model", model, "--output", f"{model}.jsonl")
        assert read(Path(f"{model}.jsonl"))[0]["body"].get("temperature") == expected


def test_azure_keeps_its_query_and_takes_an_entra_token(monkeypatch):
    images()
    monkeypatch.setenv("OPENAI_API_KEY", "eyJa.b.c")
    seen = set()

    def respond(handler, body):
        seen.add((handler.path, handler.headers["Authorization"], handler.headers["api-key"]))
        return 200, completion("bus")

    with serving(respond) as url:
        ok(
            *command(
                url,
                "--preset",
                "azure",
                "--key-env",
                "OPENAI_API_KEY",
                "--base-url",
                f"{url}/d?api-version=1",
            )
        )
    assert seen == {("/d/chat/completions?api-version=1", "Bearer eyJa.b.c", None)}


@pytest.mark.parametrize(
    ("reply", "status", "tries"),
    [
        ((429, {"error": {"message": "Check your plan.", "code": "insufficient_quota"}}), 2, 1),
        ((200, {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}), 1, 1),
        (
            (200, {"choices": [{"message": {"content": "A"}, "finish_reason": "content_filter"}]}),
            1,
            1,
        ),
        ((200, {"choices": [{"message": {"content": "A"}, "finish_reason": "abort"}]}), 1, 5),
    ],
)
def test_what_waiting_cannot_mend_is_not_retried(reply, status, tries):
    images()
    bodies = []
    with serving(lambda handler, body: bodies.append(body) or reply) as url:
        assert cli(*command(url, "--limit", "1")).status == status
    assert len(bodies) == tries and not any(map(Path.read_bytes, Path().glob("out.jsonl")))


@pytest.mark.parametrize(("rate", "count"), [(1, 8), (2, 16)])
def test_as_many_frames_as_were_asked_for(rate, count):
    media.ffmpeg(f"-f lavfi -i testsrc=size=64x48:rate={rate}:duration=3", clip := Path("a.mp4"))
    frames = [path.read_bytes() for path in media.frames(clip, count, Path())]
    assert len(frames) == count and frames[-1] == frames[-2] != frames[0]


def test_smaller_frames():
    bodies, smaller = [], ("--frames", "2", "--frame-format", "jpeg", "--longest-side", "100")
    with server(plain, bodies) as url:
        assert "Pass --frames" in refused(*clash(url, "sglang", *smaller[2:]))
        ok(*clash(url, "sglang", *smaller))
        assert "other settings" in refused(*clash(url, "sglang", "--frames", "2"))
    start, data = parts_of(bodies[-2])[0][1].split(",")
    picture = Image.open(io.BytesIO(base64.b64decode(data)))
    assert (start, picture.format, max(picture.size)) == ("data:image/jpeg;base64", "JPEG", 100)


def test_a_timeout_ends_headers_that_drip():
    small_suite("otc", Path("s"))

    def drip(server):
        with server.accept()[0] as client, suppress(OSError):
            client.recv(2**16)
            client.sendall(b"HTTP/1.1 200 OK\r\nX-Slow: ")
            for _ in range(100):
                time.sleep(0.1)
                client.sendall(b"a")

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=drip, args=[server], daemon=True).start()
        asking = f"--task otc --release s --model m --base-url http://127.0.0.1:{server.getsockname()[1]}"
        result = cli(
            "run",
            *asking.split(),
            *"--timeout 1 --retries 0 --limit 1 --output o.jsonl --skip-sound-check".split(),
        )
    assert result.status == 1 and "timed out" in result.err


def test_an_audio_model_that_refuses_text_alone():
    def audio_model(body, headers):
        check(kinds_of(body), "This model requires that input content or output contain audio.")
        return 1

    with server(audio_model) as url:
        ok(*clash(url, "openai", "--conditions", "audio_only"))
    assert record()["sound_check"] == "passed: the request is refused without it"


@pytest.mark.parametrize(
    ("preset", "message", "passes"),
    [
        ("dashscope", "You exceeded your current quota.", True),
        ("dashscope", "Free allocated quota exceeded.", False),
        ("sglang", "You exceeded your current quota.", False),
    ],
)
def test_a_throttle_is_waited_out_and_a_spent_quota_is_not(preset, message, passes, waits):
    errors = [(429, {"error": {"message": message, "code": "insufficient_quota"}})] * 4
    with serving(lambda *_: errors.pop() if errors else (200, completion("64"))) as url:
        result = cli(*clash(url, preset, "--skip-sound-check"))
    assert (result.status, sum(waits)) == ((0, 60) if passes else (2, 0))
