"""`run` against loopback servers that misbehave, and with adapters."""

import json
import random
import socket
import subprocess
import sys
import threading
import time
from collections import Counter
from email.utils import formatdate
from pathlib import Path

import pytest

import decoybench
from decoylib.running import batches
from helpers import (
    BENCHMARK,
    ROOT,
    cli,
    completion,
    copy,
    jsonl,
    ok,
    process,
    program,
    read,
    refused,
    serving,
    write,
)
from samples import KEY, ask, command, images, shown, small_suite

pytestmark = pytest.mark.usefixtures("waits")


def saved():
    return {row["request_id"]: row["answer"] for row in read(Path("out.jsonl"))}


def stream(*chunks, end="data: [DONE]\n\n"):
    return ("".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + end).encode()


def delta(**fields):
    return {"choices": [{"delta": fields}]}


def test_the_model_gets_the_prompt_and_the_media_alone(monkeypatch):
    names, seen = images(), []
    monkeypatch.setenv("OPENAI_API_KEY", KEY)

    def respond(handler, body):
        seen.append((handler.path, handler.headers["Authorization"], body))
        return 200, completion(shown(body))

    with serving(respond) as url:
        ok(*command(url, "--limit", "3"))
        assert len(seen) == 3
        result = ok(*command(url))
        assert "nothing to ask" in ok(*command(url)).out
        assert "max_tokens" in refused(*command(url, "--max-tokens", "9"))
    assert saved() == {name: name for name in names} and len(seen) == len(names)
    path, authorization, body = seen[0]
    assert (path, authorization) == ("/v1/chat/completions", f"Bearer {KEY}")
    (message,) = body.pop("messages")
    assert message["content"][1:] == [{"type": "text", "text": "What is it?"}]
    assert body == {"model": "m", "temperature": 0, "max_tokens": 512, "seed": 0}
    record = Path("out.run.json").read_text()
    assert KEY not in record + result.out + result.err and "dataset_hash" in record
    ok("evaluate", "--predictions", "out.jsonl")


@pytest.mark.parametrize(
    ("fault", "wait"),
    [
        ((429, {"error": {"message": "slow"}}, {"retry-after-ms": 1500, "Retry-After": 9}), 1.5),
        ((429, {"error": "slow"}, {"Retry-After": 3}), 3),
        ((429, b"", {"Retry-After": formatdate(time.time() + 10**6, usegmt=True)}), 120),
        ((429, [{"error": {"details": [{"retryDelay": "39s"}]}}]), 39),
        ((408, b""), None),
        ((409, b""), None),
        ((502, b"<html>Bad gateway</html>"), None),
        (None, None),
        ((200, b'{"choices": [{"mess', {"Content-Length": 999}), None),
        ((200, b"<html>"), None),
        ((200, {"error": {"message": "overloaded"}}), None),
        ((200, {"choices": []}), None),
        ((200, completion(" ")), None),
        ((200, completion("Error: 429 Too Many Requests")), None),
        ((200, stream(delta(content="half an ans"), end="")), None),
        ((200, stream(delta(content="half"), {"error": {"message": "gone"}})), None),
    ],
)
def test_passing_faults_are_retried_and_never_saved(waits, fault, wait):
    images()
    replies = [(200, completion("bus")), fault]
    with serving(lambda handler, body: replies.pop()) as url:
        ok(*command(url, "--limit", "1"))
    assert saved() == {"T0001__O": "bus"} and len(waits) == 1
    assert waits[0] == wait if wait else 0.3 < waits[0] <= 0.5


@pytest.mark.parametrize(
    ("fault", "tries"),
    [
        ((500, b"no"), 3),
        ((400, {"error": {"message": "bad image"}}), 1),
        (
            (
                200,
                {
                    "choices": [
                        {"message": {"content": None, "reasoning": "hm"}, "finish_reason": "length"}
                    ]
                },
            ),
            3,  # once under each cap
        ),
        ((200, {"choices": [{"message": {"content": None, "refusal": "No."}}]}), 1),
    ],
)
def test_a_lasting_failure_is_left_for_the_next_run(fault, tries):
    names, asked, broken = images(), Counter(), {"T0001__G"}

    def respond(handler, body):
        asked[shown(body)] += 1
        return fault if shown(body) in broken else (200, completion("UNKNOWN"))

    with serving(respond) as url:
        assert cli(*command(url, "--retries", "2")).status == 1
        assert set(saved()) == set(names) - broken
        broken.clear()
        ok(*command(url))
    assert asked == Counter(names) + Counter({"T0001__G": tries})


@pytest.mark.parametrize(
    "reply",
    [
        stream(
            {"choices": []},
            delta(reasoning_content="cat?"),
            delta(content="b"),
            delta(content="us"),
            {"usage": {}},
        ),
        {
            "choices": [
                {"message": {"content": "bus", "reasoning": "cat?"}, "finish_reason": "eos_token"}
            ]
        },
        {"choices": [{"message": {"content": [{"type": "text", "text": "bus"}]}}]},
    ],
)
def test_only_content_is_the_answer(reply):
    images()
    with serving(lambda handler, body: (200, reply)) as url:
        ok(*command(url, "--limit", "1"))
    assert saved() == {"T0001__O": "bus"}


@pytest.mark.parametrize("status", [401, 403, 404, 307])
def test_a_wrong_key_or_address_stops_at_once(monkeypatch, status):
    images()
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    paths = []

    def respond(handler, body):
        paths.append(handler.path)
        return status, {"error": f"bad key {KEY}"}, {"Location": "/elsewhere"}

    with serving(respond) as url:
        assert KEY not in refused(*command(url, "--workers", "1"))
    assert paths == ["/v1/chat/completions"] and not Path("out.jsonl").exists()


def test_nothing_listening_stops_early():
    images()
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        message = refused(*command(f"http://127.0.0.1:{ours.getsockname()[1]}"))
    assert "cannot reach the server" in message and message.count("failed:") == 1


def test_killed_twenty_times():
    names, rng, asked, arrived = images(30), random.Random(5), [], threading.Semaphore(0)

    def respond(handler, body):
        asked.append(shown(body))
        arrived.release()
        time.sleep(0.01)
        return (
            (503, b"", {"retry-after-ms": 1})
            if len(asked) % 7 == 0
            else (200, completion(shown(body)))
        )

    with serving(respond) as url:
        earlier = []
        for _ in range(20):
            while arrived.acquire(blocking=False):
                pass
            with subprocess.Popen(
                [sys.executable, BENCHMARK, *command(url)], stderr=subprocess.DEVNULL
            ) as child:
                for _ in range(rng.randint(1, 10)):
                    assert arrived.acquire(timeout=60)
                time.sleep(rng.random() / 100)
                child.kill()
            whole = Path("out.jsonl").read_text().split("\n")[:-1]
            earlier.append(({json.loads(line)["request_id"] for line in whole}, len(asked)))
        assert 0 < len(earlier[-1][0]) < len(names)
        with Path("out.jsonl").open("a") as file:
            file.write('{"request_id": "T0030__O", "ans')
        assert "torn last line" in ok(*command(url, "--retries", "9")).err
    assert sorted((row["request_id"], row["answer"]) for row in read(Path("out.jsonl"))) == sorted(
        zip(names, names, strict=True)
    )
    for answered, moment in earlier:
        assert answered.isdisjoint(asked[moment:])


def test_a_second_writer_and_a_foreign_file_are_refused():
    images()
    second = []

    def respond(handler, body):
        second.append(process(BENCHMARK, *command(url, "--limit", "1")))
        return 200, completion("bus")

    with serving(respond) as url:
        ok(*command(url, "--limit", "1"))
        assert [(result.status, "another run is writing" in result.err) for result in second] == [
            (2, True)
        ]
        Path("out.run.json").unlink()
        assert "no run record" in refused(*command(url))


def test_images_are_checked_against_their_hashes():
    images()
    write(
        Path("data/requests.jsonl"),
        [row | {"rgb_sha256": "0"} for row in read(Path("data/requests.jsonl"))],
    )
    with serving(lambda handler, body: pytest.fail("asked")) as url:
        assert "do not match their rgb_sha256" in refused(*command(url))
        Path("images/T0001__G.png").unlink()
        assert "T0001__G.png" in refused(*command(url))


def deaf_server():
    return serving(lambda handler, body: (200, completion("64")))


def test_a_dropped_soundtrack_stops_the_run():
    program("ffmpeg")
    with deaf_server() as url:
        assert "say how a clip's sound" in refused(*command(url, task="events"))
        assert "deaf" in refused(
            *command(url, "--preset", "llama.cpp", "--sound", "in-video", task="events")
        )
        assert "is dropped" in refused(*command(url, "--sound", "in-video", task="events"))
    assert not Path("out.jsonl").exists()


def test_an_adapter_sees_no_telling_name():
    program("ffmpeg")
    Path("mine.py").write_text(
        "def setup(model, **options): return {'revision': 'abc'}\n"
        "def answer(prompt, media): return f'{prompt} {[(k, p.name, p.parent.name[:3]) for k, p "
        "in media]}'\n"
    )
    ok(
        "run",
        "--task",
        "events",
        "--audio-only",
        "--model",
        "m",
        "--adapter",
        "mine.py",
        "--output",
        "out.jsonl",
        "--limit",
        "2",
        "--skip-sound-check",
    )
    prompt = "Describe all salient sounds you hear in this clip."
    assert [row["description"] for row in read(Path("out.jsonl"))] == [
        f"{prompt} [('video', 'video.mp4', 'tmp')]",
        f"{prompt} [('audio', 'audio.wav', 'tmp')]",
    ]
    assert json.loads(Path("out.run.json").read_text())["adapter"] == {"revision": "abc"}


def test_a_bad_clip_fails_alone_and_other_clips_are_another_run():
    program("ffmpeg")
    copy(ROOT / "data", Path("data"))
    Path("data/media/mute/0002.mp4").write_bytes(b"cut")
    Path("models.py").write_text("TEXT = 'mine'")  # the name of a module of ours too
    Path("mine.py").write_text(
        "from models import TEXT\nanswer = lambda p, m: {'answer': TEXT, 'file': m[0][1]}"
    )
    run = (BENCHMARK, "run", "--task", "events", "--model", "m", "--adapter", "mine.py")
    run += ("--frames", 1, "--sound", "none", "--limit", 3, "--output", "out.jsonl")
    run += ("--skip-sound-check",)
    result = process(*run)
    assert result.status == 1 and "0002.mp4" in result.err
    assert [row["description"] for row in read(Path("out.jsonl"))] == ["mine"] * 2
    Path("data/media/mute/0001.mp4").write_bytes(b"another clip")
    assert "clip_sizes_hash" in process(*run).err


def test_shards_merge_and_the_merged_run_resumes():
    names = images()
    with serving(lambda handler, body: (200, completion(shown(body)))) as url:
        for number in (1, 2, 3):
            ok(*command(url, "--shard", f"{number}/3", "--output", f"s{number}.jsonl"))
        ok(*command(url, "--max-tokens", "9", "--output", "other.jsonl"))
        merge = ("import", "--task", "otc", "--output", "out.jsonl", "s1.jsonl")
        assert "different runs" in refused(*merge, "other.jsonl")
        assert "5 questions have no answer" in ok(*merge, "s2.jsonl").err
        ok(*command(url))
    assert saved() == {name: name for name in names}


def test_batches_are_split_and_come_back(monkeypatch):
    program("ffmpeg")
    monkeypatch.setattr(batches, "MAX_REQUESTS", 3)
    ok(
        "run",
        "--task",
        "clash",
        "--model",
        "m",
        "--preset",
        "vllm",
        "--export-batch",
        "--limit",
        "4",
        "--output",
        "b.jsonl",
    )
    requests = read(Path("b.jsonl")) + read(Path("b.2.jsonl"))
    assert [row["custom_id"] for row in requests[:2]] == ["90073:av", "90073:audio_only"] and len(
        requests
    ) == 4
    replies = [
        {
            "custom_id": row["custom_id"],
            "response": {"status_code": 200, "body": completion("7")},
            "error": None,
        }
        for row in requests
    ]
    write(Path("done.jsonl"), replies[::-1])
    ok("import", "done.jsonl", "--task", "clash", "--record", "b.run.json", "--output", "out.jsonl")
    assert [(row["id"], row["model"]) for row in read(Path("out.jsonl"))] == [
        ("90073", "m")
    ] * 2 + [("90074", "m")] * 2
    monkeypatch.setattr(batches, "MAX_BYTES", 5)
    assert list(batches.split([b"aa", b"bbb", b"c"])) == [b"aabbb", b"c"]


def test_cached_runs_have_their_records():
    runs = list((ROOT / "predictions").rglob("*.jsonl"))
    assert len(runs) >= 6
    for run in runs:
        record = json.loads(run.with_suffix(".run.json").read_text())
        assert {"revision", "precision", "preprocessing", "decoding"} <= set(record["adapter"])


RESAVED = {
    "cr": (lambda rows: jsonl(rows).replace("\n", "\r").encode(), True),
    "crlf and bom": (lambda rows: jsonl(rows).replace("\n", "\r\n").encode("utf-8-sig"), True),
    "one row, no newline": (lambda rows: json.dumps(rows[0]).encode("utf-8-sig"), True),
    "utf-16": (lambda rows: jsonl(rows).encode("utf-16"), False),
    "utf-16, one row": (lambda rows: json.dumps(rows[0]).encode("utf-16-le"), False),
    "pretty": (lambda rows: "\n".join(json.dumps(r, indent=1) for r in rows).encode(), False),
    "array": (lambda rows: json.dumps(rows).encode(), False),
    "one line": (lambda rows: "".join(map(json.dumps, rows)).encode(), False),
}


@pytest.mark.parametrize("form", RESAVED)
def test_a_resaved_run_resumes_or_is_left_alone(form):
    small_suite("otc", Path("s"))
    ask("otc", "s", run := Path("run.jsonl"))
    (spell, resumes), rows = RESAVED[form], read(run)
    run.write_bytes(before := spell(rows[:5]))
    result = ask("otc", "s", run)
    if resumes:
        assert result.status == 0 and run.read_bytes().startswith(before)
    else:
        assert result.status == 2 and run.read_bytes() == before and "import" in result.err
        ok("import", run, "--task", "otc", "--release", "s", "--output", run := "copy.jsonl")
        assert ask("otc", "s", run).status == 0
    ok("evaluate", "--release", "s", "--predictions", run)


def test_a_run_finishes_though_the_model_says_no_word():
    names = images()
    with serving(lambda handler, body: (200, completion("..."))) as url:
        ok(*command(url))
    assert saved() == dict.fromkeys(names, "...")
    ok("evaluate", "--predictions", "out.jsonl")


def test_a_refused_run_leaves_no_file():
    names = images()
    with serving(lambda handler, body: (401, {"error": "no"})) as url:
        refused(*command(url))
        Path(f"images/{names[0]}.png").unlink()
        refused(*command(url))
    assert not list(Path().glob("out*"))


def test_one_text_as_the_prompt_and_as_the_system_prompt():
    images()
    signatures = set()
    with serving(lambda handler, body: (200, completion("A bus"))) as url:
        for option in ("prompt", "system"):
            ok(*command(url, f"--{option}", "Look.", "--output", f"{option}.jsonl"))
            signatures.add(decoybench.load("otc").score(f"{option}.jsonl").signature)
    assert len(signatures) == 2
