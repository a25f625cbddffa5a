"""Doing what a stop of `run` says finishes the run.

Each case breaks one thing, and then lists what each message must say, with the change that a user
who does just that would make: other options, or a change to the server, the adapter or a file.
"""

import socket
from pathlib import Path

import pytest

from decoylib.running import remedies
from helpers import cli, completion, read, serving, write
from samples import ADAPTER, images, shown, small_suite

pytestmark = pytest.mark.usefixtures("waits")
CLIPS = {"--task": "clash", "--release": "s", "--sound": "separate", "--skip-media-check": True}
SOUND_ALONE = CLIPS | {"--conditions": "audio_only"}
CHECKED = {"--skip-media-check": None}
WITH_ADAPTER = {"--base-url": None, "--adapter": "mine.py"}


def working(body):
    """Reply as a server does whose model takes everything."""
    return 200, completion("A bus, 64.", usage={"prompt_tokens": len(str(body["messages"]))})


def error(status, message, when=lambda body: True):
    return lambda body: (status, {"error": {"message": message}}) if when(body) else working(body)


def ending(reason, when=lambda body: True, **message):
    reply = {"choices": [{"message": message, "finish_reason": reason}]}
    return lambda body: (200, reply) if when(body) else working(body)


def sends(kind):
    return lambda body: f"'{kind}'" in str(body["messages"])


def dropping(kind):
    def reply(body):
        parts = [part for part in body["messages"][0]["content"] if part["type"] != kind]
        return 200, completion("A bus, 64.", usage={"prompt_tokens": len(parts)})

    return reply


def is_second(body):
    return shown(body) == "T0001__G"


def with_room_for_two_turns(body):
    return working({"messages": body["messages"][-3:]})


def thinking_past_a_limit(body):
    if body["max_tokens"] > 1000:
        return 400, {"error": {"message": "Too long"}}
    return ending("length", content=None, reasoning="Hm")(body)


def rewrite_rows(change):
    return lambda: write(Path("out.jsonl"), change(read(Path("out.jsonl"))))


RESTART = {"server": working}
SCORE_THE_REST = {"score": True}
OTHER_OUTPUT = {"--output": "other.jsonl"}
BIG_CAP = "def answer(prompt, media, max_tokens):\n    assert max_tokens < 600, 'out of memory'\n"
BIG_CAP += "    return {'answer': 'It is a', 'finish_reason': 'length'}"
LATE_IMPORT = "def answer(prompt, media):\n    if media:\n        import no_such_package\n"
LATE_IMPORT += "    return '64'"

# In a change, "server" replaces the mock, "adapter" the adapter's source, and "do" is called.
# An option with the value None is dropped. "first" is a run that is finished beforehand.
CASES = {
    "no key": ({"server": error(401, "No key")}, ("name it with --key-env", RESTART)),
    "no credit": ({"server": error(402, "Insufficient credits")}, ("Add credit", RESTART)),
    "daily quota": ({"server": error(429, "quotaId PerDay")}, ("again tomorrow", RESTART)),
    "wrong name": (
        {"server": error(404, "No such model", lambda body: body["model"] == "m")},
        ("Check the name in --model", {"--model": "n"}),
    ),
    "server is down": ({"--base-url": "DOWN"}, ("the server is running", {"--base-url": "URL"})),
    "redirect": ({"server": error(307, "Moved")}, ("final address as --base-url", RESTART)),
    "no address": ({"--base-url": "localhost"}, ("Give one like http", {"--base-url": "URL"})),
    "temperature": (
        {"server": error(400, "Unsupported value: 'temperature'", lambda b: "temperature" in b)},
        ("""--extra-body '{"temperature": null}'""", {"--extra-body": '{"temperature": null}'}),
    ),
    "name of the cap": (
        {
            "server": error(
                400, "max_tokens: use max_completion_tokens instead", lambda b: "max_tokens" in b
            )
        },
        ("--preset openai", {"--preset": "openai"}),
    ),
    "vllm without audio": ({"server": error(500, "Install vllm[audio]")}, ("Install", RESTART)),
    "vllm trusts no kwargs": (
        CLIPS
        | {"--preset": "vllm", "--sound": "in-video"}
        | {"server": error(400, "mm_processor_kwargs", lambda b: "mm_processor_kwargs" in b)},
        ("pass --sound separate", {"--sound": "separate"}),
    ),
    "another model": (
        {"server": lambda body: (200, completion("A bus", model="m.gguf"))},
        ("--served-as m.gguf", {"--served-as": "m.gguf"}),
    ),
    "a second model": (
        {"server": lambda body: (200, completion("A bus", model="n" if is_second(body) else "m"))},
        ("Serve m again and run the same command", RESTART),
    ),
    "cap over the context": (
        CHECKED
        | {"--max-tokens": 9000}
        | {"server": error(400, "maximum context length", lambda b: b["max_tokens"] > 999)},
        ("lower --max-tokens", {"--max-tokens": 500}),
    ),
    "cap used up": (
        {"--max-tokens": 9, "server": ending("length", lambda b: b["max_tokens"] < 99)},
        ("Pass a larger --max-tokens", {"--max-tokens": 99}),
    ),
    "context used up": ({"server": thinking_past_a_limit}, ("a larger context", RESTART)),
    "adapter fails at a larger cap": (
        WITH_ADAPTER | {"adapter": BIG_CAP},
        ("pass --max-tokens 512", {"--max-tokens": 512}),
    ),
    "one flagged": (
        {"server": error(403, "Your input was flagged", is_second)},
        ("--allow-partial", SCORE_THE_REST),
    ),
    "one refused": ({"server": error(400, "Odd", is_second)}, ("--allow-partial", SCORE_THE_REST)),
    "one blank": ({"server": ending("stop", is_second, content=" ")}, ("repeats", SCORE_THE_REST)),
    "one overloaded": ({"server": error(503, "Busy", is_second)}, ("same command again", RESTART)),
    "all overloaded": ({"server": error(503, "Busy"), "--limit": 24}, ("or wait", RESTART)),
    "all flagged": (
        CHECKED | {"server": error(403, "flagged")},
        ("pass --skip-media-check", {"--skip-media-check": True}),
        ("filter would block this again", RESTART),
    ),
    "too large": ({"server": error(413, "Too large")}, ("smaller pictures", RESTART)),
    "too many files": ({"server": error(400, "At most 1 image(s)")}, ("Raise that", RESTART)),
    "reasoning parser": (
        {"server": ending("stop", content=None, reasoning="A bus")},
        ("without its reasoning parser", RESTART),
    ),
    "server counts nothing": (
        CHECKED | {"server": lambda body: (200, completion("A bus", usage=None))},
        ("with each reply. To run without this check, pass --skip-media-check", RESTART),
    ),
    "adapter counts nothing": (
        SOUND_ALONE | CHECKED | WITH_ADAPTER | {"adapter": "answer = lambda *_: '64'"},
        ('"prompt_tokens": the number', {"adapter": ADAPTER}),
    ),
    "image dropped": (CHECKED | {"server": dropping("image_url")}, ("vision part", RESTART)),
    "image refused": (
        CHECKED | {"server": error(500, "image input is not supported")},
        ("vision part", RESTART),
    ),
    "deaf llama.cpp": (
        SOUND_ALONE
        | CHECKED
        | {"server": error(500, "audio input is not supported", sends("input_audio"))},
        ("pass --sound none", {"--sound": "none"}),
    ),
    "deaf in other words": (
        CLIPS | CHECKED | {"server": error(422, "Unknown part", sends("input_audio"))},
        ("pass --sound none", {"--sound": "none"}),
    ),
    "no video files": (
        CLIPS
        | CHECKED
        | {
            "--sound": "none",
            "server": error(400, "unsupported content[].type", sends("video_url")),
        },
        ("Pass --frames", {"--frames": 1}),
    ),
    "soundtrack dropped": (
        CLIPS | CHECKED | {"--sound": "in-video", "server": dropping("")},
        ("Pass --sound separate", {"--sound": "separate"}),
    ),
    "history dropped": (
        SOUND_ALONE | CHECKED | {"--stream": 1, "server": with_room_for_two_turns},
        ("a longer --stream", {"--stream": 60}),
    ),
    "no route": (
        CLIPS | {"--sound": None},
        ("--sound separate for a WAV", {"--sound": "separate"}),
    ),
    "deaf route": (
        CLIPS | {"--sound": "in-video", "--preset": "sglang"},
        ("Pass --sound separate", {"--sound": "separate"}),
    ),
    "no mixing": (
        CLIPS | {"--preset": "openai"},
        ("--conditions audio_only", {"--conditions": "audio_only"}),
    ),
    "size without frames": (CLIPS | {"--longest-side": 9}, ("Pass --frames", {"--frames": 1})),
    "prompt without the question": (
        SOUND_ALONE | {"--prompt": "Listen."},
        ("Put {question} into --prompt", {"--prompt": "Listen. {question}"}),
    ),
    "streamed pictures": ({"--stream": 1}, ("Drop --stream", {"--stream": None})),
    "streamed batch": (
        SOUND_ALONE | {"--stream": 1, "--base-url": None, "--export-batch": True},
        ("Drop --stream", {"--stream": None}),
    ),
    "adapter cannot stream": (
        SOUND_ALONE | WITH_ADAPTER | {"--stream": 1},
        ("or drop --stream", {"--stream": None}),
    ),
    "adapter takes no seed": (WITH_ADAPTER | {"--seed": 1}, ("Drop the option", {"--seed": None})),
    "adapter is broken": (
        WITH_ADAPTER | {"adapter": "import no_such_package"},
        ("must be installed", {"adapter": ADAPTER}),
    ),
    "adapter lacks a package for sound": (
        SOUND_ALONE | CHECKED | WITH_ADAPTER | {"adapter": LATE_IMPORT},
        ("Install that package", {"adapter": ADAPTER}),
    ),
    "adapter is missing": (
        WITH_ADAPTER | {"--adapter": "mime.py"},
        ("Name your adapter's file", {"--adapter": "mine.py"}),
    ),
    "secret in a batch": (
        {"--base-url": None, "--export-batch": True, "--extra-body": '{"api_key": "k"}'},
        ("Take it out of --extra-body", {"--extra-body": None}),
    ),
    "two seeds, and gemini takes none": (
        {"--preset": "gemini", "--seed": 1, "--extra-body": '{"seed": 2, "n": 3}'},
        ("Drop that field", {"--extra-body": '{"seed": 2}'}),
        ("Drop one of them", {"--extra-body": None}),
        ("Drop --seed", {"--seed": None}),
    ),
    "empty shard": ({"--shard": "99/99"}, ("Use fewer shards", {"--shard": "2/2"})),
    "no jsonl": ({"--output": "out.csv"}, ("Choose an --output that does", OTHER_OUTPUT)),
    "images elsewhere": (
        {"do": lambda: Path("images").rename("drawn")},
        ("name the folder with --images", {"--images": "drawn"}),
    ),
    "broken clip": (
        SOUND_ALONE | {"do": lambda: Path("s/media/clash/0001.m4a").write_text("cut")},
        ("Download or build it again", {"--release": "again"}),
    ),
    "other settings": ({"first": True, "--seed": 1}, ("choose another --output", OTHER_OUTPUT)),
    "no record": (
        {"first": True, "do": lambda: Path("out.run.json").unlink()},
        ("Choose another --output", OTHER_OUTPUT),
    ),
    "repeated row": (
        {"first": True, "do": rewrite_rows(lambda rows: [*rows, rows[0]])},
        ("Remove each faulty line", {"do": rewrite_rows(lambda rows: rows[:-1])}),
    ),
}


class User:
    """Runs one command again and again, making each change that a message asks for."""

    def __init__(self):
        self.server = working
        self.addresses = {}  # An option's value of one of these names stands for its address.
        self.options = {"--task": "otc", "--model": "m", "--base-url": "URL", "--workers": 1}
        self.options |= {"--output": "out.jsonl", "--skip-media-check": True}
        Path("mine.py").write_text(ADAPTER)

    def run_after(self, change):
        if change.get("score"):
            return cli("evaluate", "--predictions", "out.jsonl", "--allow-partial")
        if change.get("first"):
            assert self.run_after({}).status == 0
        if "adapter" in change:
            Path("mine.py").write_text(change["adapter"])
        change.get("do", lambda: None)()
        self.server = change.get("server", self.server)
        self.options |= {name: value for name, value in change.items() if name.startswith("--")}
        words = []
        for name, value in self.options.items():
            if value is not None:
                words += [name] if value is True else [name, self.addresses.get(value, value)]
        return cli("run", *words)


@pytest.mark.parametrize("case", CASES)
def test_following_each_message_finishes_the_run(case):
    fault, *steps = CASES[case]
    images(3 if "--limit" in fault else 2)
    if "--release" in fault:
        for folder in ("s", "again"):
            small_suite("clash", Path(folder))
    user = User()
    with serving(lambda _, body: user.server(body)) as url, socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        user.addresses = {"URL": url, "DOWN": f"http://127.0.0.1:{not_listening.getsockname()[1]}"}
        result = user.run_after(fault)
        for advice, change in steps:
            assert result.status and advice in result.err, result.err
            result = user.run_after(change)
    assert result.status == 0, result.err


def test_every_remedy_for_a_servers_words_is_followed_above():
    advice = [advice for _, *steps in CASES.values() for advice, _ in steps]
    known = [*remedies.STOPS.values(), *remedies.REFUSALS.values()]
    assert [remedy for remedy in known if not any(words in remedy for words in advice)] == []


def test_a_server_that_counts_nothing_gets_no_advice_on_adapters_or_sound():
    images()
    user = User()
    with serving(lambda *_: (200, completion("A bus", usage=None))) as url:
        user.addresses = {"URL": url}
        message = user.run_after(CHECKED).err.partition("error:")[2]
    assert "prompt_tokens" in message and "adapter" not in message and "sound" not in message
