"""The guards of `run` and `import`: each has a table of what must pass, and of what must stop."""

import json
from pathlib import Path

import pytest

from decoylib.base import credentials
from decoylib.running import journal
from decoylib.scoring import served
from helpers import BENCHMARK, cli, completion, ok, process, read, refused, serving, write
from samples import command, images, shown

pytestmark = pytest.mark.usefixtures("waits")
RUN, RECORD = Path("out.jsonl"), Path("out.run.json")


def record():
    return json.loads(RECORD.read_text())


def answering_as(*names):
    """Return a server that gives its model these names in turn, and then keeps the last."""
    left = list(names)
    return serving(
        lambda *_: (200, completion("A bus", model=left.pop(0) if left[1:] else left[0]))
    )


# Who answered

SAME_MODEL = [
    ("gpt-4o", "gpt-4o-2024-08-06"),
    ("gpt-4o-mini", "gpt-4o-mini-2024-07-18"),
    ("gpt-4o-2024-11-20", "gpt-4o-2024-11-20"),
    ("gpt-4o-audio-preview", "gpt-4o-audio-preview-2025-06-03"),
    ("claude-sonnet-4-5", "claude-sonnet-4-5-20250929"),
    ("claude-3-5-sonnet", "claude-3-5-sonnet@20240620"),
    ("qwen-omni-turbo", "qwen-omni-turbo-2025-03-26"),
    ("gemini-2.5-flash", "gemini-2.5-flash"),
    ("Qwen/Qwen2.5-Omni-7B", "Qwen/Qwen2.5-Omni-7B"),
    ("Qwen/Qwen2.5-VL-7B-Instruct", "qwen/qwen2.5-vl-7b-instruct"),
    ("HuggingFaceTB/SmolVLM-256M-Instruct", "HuggingFaceTB/SmolVLM-256M-Instruct@main"),
    ("llava", "llava:latest"),
    ("llava:latest", "llava"),
    ("gemma3:4b", "gemma3:4b"),
    ("out/checkpoint-1000", "out/checkpoint-1000"),
    ("c++(v2).gguf", "c++(v2).gguf"),
    ("pixtral-12b-2409", ""),
]
OTHER_MODEL = [
    ("out/checkpoint-1000", "out/checkpoint-2000"),
    ("checkpoint", "checkpoint-2000"),
    ("step", "step-20000000"),
    ("runs/lora/final", "runs/base/final"),
    ("final", "runs/base/final"),
    ("gpt-4o", "gpt-4o-mini-2024-07-18"),
    ("gpt-4o-2024-05-13", "gpt-4o-2024-08-06"),
    ("gpt-4o-2024-05-13", "gpt-4o"),
    ("pixtral-12b", "pixtral-12b-2409"),
    ("gemini-1.5-pro-001", "gemini-1.5-pro-002"),
    ("gemma3", "gemma3:27b"),
    ("org/model", "org/model@dpo"),
    ("HuggingFaceTB/SmolVLM-256M-Instruct", "smolvlm-256m.gguf"),
]


def test_which_served_names_are_the_asked_model():
    passing = [
        pair for pair in SAME_MODEL + OTHER_MODEL if not served.other_model(pair[1:], pair[:1])
    ]
    assert passing == SAME_MODEL and len(SAME_MODEL) >= len(OTHER_MODEL)


def test_a_confirmed_name_is_kept_and_renames_nothing():
    images()
    with answering_as("m.gguf") as url:
        assert "m was asked, and the server says that m.gguf answered" in refused(*command(url))
        assert not list(Path().glob("out*"))
        assert "other.gguf was to answer" in refused(*command(url, "--served-as", "other.gguf"))
        ok(*command(url, "--served-as", "m.gguf", "--limit", 1))
        ok(*command(url))
    assert (record()["served_model"], record()["settings"]["name"]) == ("m.gguf", "m")
    result = ok("study", RUN, "--draws", 9)
    assert "gguf" not in result.out + result.err
    ok("import", RUN, "--task", "otc", "--output", "copy.jsonl")
    write(RUN, [row | {"served_model": "m"} for row in read(RUN)])
    assert "m.gguf was to answer" in refused("evaluate", "--predictions", RUN)


@pytest.mark.parametrize("preset", ["generic", "azure"])
def test_a_run_never_holds_two_snapshots(preset):
    images()
    with answering_as("m-2024-05-13", "m-2024-08-06") as url:
        run = command(url, "--preset", preset, "--workers", 1)
        for more in ((), (), ("--served-as", "m-2024-08-06")):
            assert "m-2024-05-13" in refused(*run, *more)
    assert [row["served_model"] for row in read(RUN)] == ["m-2024-05-13"]


@pytest.mark.parametrize(
    ("options", "listed", "recorded"),
    [
        (("--preset", "azure"), [], "gpt-4o"),
        (("--name", "gpt-4o"), [], "gpt-4o"),
        (("--preset", "sglang"), ["base", "m"], "m"),
        (("--preset", "sglang", "--served-as", "base"), ["base"], "base"),
        (("--preset", "sglang"), ["base"], None),
        (("--preset", "openai"), [], None),
    ],
)
def test_who_answered_on_each_server(options, listed, recorded):
    def respond(handler, body):
        if handler.path == "/v1/models":
            return 200, {"data": [{"id": name} for name in listed]}
        return 200, completion("A bus", model="m" if listed else "gpt-4o")

    images()
    with serving(respond) as url:
        result = cli(*command(url, *options))
    if recorded:
        assert {row["served_model"] for row in (record(), *read(RUN))} == {recorded}
        assert " answered" not in str(ok("evaluate", "--predictions", RUN))
    else:
        assert result.status == 2 and "--served-as" in result.err and not RUN.exists()


@pytest.mark.parametrize(
    ("preset", "names", "options", "status"),
    [
        ("openai", ["m-2024-08-06"], (), 0),
        ("azure", ["gpt-4o-2024-08-06"], (), 0),
        ("vllm", ["/models/m"], ("--served-as", "/models/m"), 0),
        ("vllm", ["/models/m"], (), 2),
        ("azure", ["gpt-4o-2024-05-13", "gpt-4o-2024-08-06"], (), 2),
    ],
)
def test_import_goes_by_the_same_rule(preset, names, options, status):
    bodies = [completion("A bus", model=name) for name in names] * 99
    responses = ({"status_code": 200, "body": body} for body in bodies)
    done = [{"custom_id": name, "response": next(responses)} for name in images()]
    asking = ("--task", "otc", "--model", "m", "--preset", preset)
    ok("run", *asking, "--export-batch", "--output", "b.jsonl")
    imported = ("--task", "otc", "--record", "b.run.json", "--output", RUN, *options)
    assert cli("import", write(Path("done.jsonl"), done), *imported).status == status
    assert RUN.exists() == (status == 0)
    if status == 0:
        assert record()["served_model"] == names[0]
        assert " answered" not in str(ok("evaluate", "--predictions", RUN))


def as_an_older_release_stored_it(**settings):
    stored = record()
    del stored["served_model"]
    RECORD.write_text(json.dumps(stored | {"settings": stored["settings"] | settings}))


def test_a_stored_run_with_an_unconfirmed_name_resumes_and_scores():
    images()
    with answering_as("Org/m.gguf") as url:
        ok(*command(url, "--served-as", "Org/m.gguf", "--limit", 1))
        as_an_older_release_stored_it()
        ok(*command(url))
        assert "Org/m.gguf answered" in str(ok("evaluate", "--predictions", RUN))
        assert "nothing to ask" in ok(*command(url, "--served-as", "Org/m.gguf")).out
    assert " answered" not in str(ok("evaluate", "--predictions", RUN))


# Secrets

KEY = "k3y" * 8  # All the keys here are made up.
SETTINGS = [
    {"token_pruning": "fastv"},
    {"token_pruning": "fastv-layer2-ratio50"},
    {"token_budget": "64"},
    {"max_tokens": 64, "min_tokens": 1, "skip_special_tokens": False},
    {"prompt_cache_key": "clash-2026-10-01-run-7"},
    {"safety_identifier": "user-1234567890abcdef"},
    {"stop": ["<|im_end|>", "password", "token"], "stop_token_ids": [151645]},
    {"eos_token": "<|endoftext|>", "pad_token": "[PAD]"},
    {"image_token": "<|reserved_special_token_0|>"},
    {"bad_words": ["secret", "key"]},
    {"key_frames": "uniform", "video_key": "pixel_values_videos"},
    {"metadata": [{"key": "team", "value": "audio"}]},
    {"tokenizer": "hf-internal-testing/llama-tokenizer"},
    {"whisper": "sk-telecom/whisper-small"},
    {"lora": "runs/task-sk-0123456789abcdef-lora"},
    {"backend": "hf_transformers_pipeline"},
    {"api_key_env": "OPENAI_API_KEY"},
    {"use_auth_token": True, "token": None},
    {"author": "Ann", "monkey": "patch"},
    {"revision": "4cde9d208e19519c36917aa170fffc7e381aa0ad"},
    {"endpoint": "https://example.invalid:8443/v1?api-version=2025-04-01-preview"},
    {"headers": ["Content-Type: application/json", "X-Title: decoybench"]},
    {"chat_template_kwargs": {"enable_thinking": False}, "reasoning_effort": "low"},
    {"mm_processor_kwargs": {"fps": 2}, "provider": {"order": ["together"]}},
    {"hint": "The key: listen. The secret: ears."},
]
SECRETS = [
    {"api_key": KEY},
    {"api_keys": [KEY, "another"]},
    {"apiKey": KEY},
    {"hf_token": KEY},
    {"token": KEY},
    {"wandb_key": KEY},
    {"aws_secret_access_key": KEY},
    {"credentials": {"user": "me", "pass": KEY}},
    {"extra_headers": {"Authorization": f"Bearer {KEY}"}},
    {"extra_headers": {"Ocp-Apim-Subscription-Key": KEY}},
    {"headers": [f"Authorization: Basic {KEY}"]},
    {"headers": f"Accept: */*\nx-api-key: {KEY}"},
    {"headers": [["x-goog-api-key", KEY]]},
    {"headers": [{"name": "api-key", "value": KEY}]},
    {"headers": [f"Cookie: theme=dark; session={KEY}"]},
    {"endpoint": f"https://example.invalid/v1?alt=sse&key={KEY}"},
    {"endpoint": f"https://example.invalid/v1?access_token={KEY}#top"},
    {"lora": f"https://example.invalid/lora.bin?sv=2024&sig={KEY}"},
    {"proxy": f"http://me:{KEY}@example.invalid:3128"},
    {"command": f"serve --api-key {KEY} --port 8000"},
    {"config": json.dumps({"client_secret": KEY})},
    {"env": f"HF_HOME=/data HF_TOKEN={KEY}"},
    {"note": f"use sk-proj-{KEY} here"},
    {"mirror": f"https://hf_{KEY}@example.invalid/repo"},
]


def test_which_options_are_secrets():
    assert [options for options in SETTINGS if credentials.masked(options) != options] == []
    assert [options for options in SETTINGS if credentials.among(options)] == []
    assert len(SETTINGS) >= len(SECRETS)
    for options in SECRETS:
        hidden = credentials.masked(options)
        with_new_key = json.loads(json.dumps(options).replace(KEY, "n3w" * 9))
        assert KEY not in str(hidden) and KEY in str(credentials.among(options))
        assert hidden == credentials.masked(with_new_key) == credentials.masked(hidden)


@pytest.mark.parametrize(
    ("before", "after", "resumes"),
    [
        ({"api_key": KEY}, {"api_key": "another"}, True),
        ({"api_keys": [KEY]}, {"api_keys": ["one", "two"]}, True),
        ({"url": f"http://a.invalid/?key={KEY}"}, {"url": "http://a.invalid/?key=a"}, True),
        ({"token_pruning": "none"}, {"token_pruning": "fastv"}, False),
        ({"url": "http://a.invalid/?key=k"}, {"url": "http://a.invalid/?key=k&fast=1"}, False),
        ({"api_key": "none", "mode": "none"}, {"api_key": "fast", "mode": "fast"}, False),
    ],
)
def test_a_new_key_resumes_and_a_new_setting_does_not(before, after, resumes):
    images()
    with answering_as("m") as url:
        ok(*command(url, "--extra-body", json.dumps(before), "--limit", 1))
        result = cli(*command(url, "--extra-body", json.dumps(after)))
    assert (result.status, "other settings" in result.err) == (0 if resumes else 2, not resumes)
    assert KEY not in RECORD.read_text() + result.err


def test_tags_and_names_are_never_secrets():
    images()
    name, tags = f"sk-{KEY}", {"token_budget": "64", "api_key": "baseline"}
    given = [word for pair in tags.items() for word in ("--tag", "=".join(pair))]
    with answering_as(name) as url:
        ok(*command(url, "--model", name, "--name", "qwen-baseline", *given))
    settings = journal.started_settings(RUN)
    assert (settings["tags"], settings["name"]) == (tags, "qwen-baseline")
    assert settings["model"] == settings["decoding"]["model"] == name


def test_a_stored_run_whose_settings_were_taken_for_secrets_resumes():
    images()
    with answering_as("m") as url:
        run = command(url, "--name", "qwen-baseline", "--tag", "token_pruning=baseline", "--limit")
        ok(*run, 1, "--extra-body", '{"token_pruning": "none"}')
        hidden = {"token_pruning": "[secret]"}
        decoding = record()["settings"]["decoding"] | hidden
        as_an_older_release_stored_it(name="qwen-[secret]", tags=hidden, decoding=decoding)
        ok(*run, 2, "--extra-body", '{"token_pruning": "none"}')
        assert "other settings" in refused(*run, 3, "--extra-body", '{"token_pruning": "fastv"}')
    assert record()["settings"]["tags"] == {"token_pruning": "baseline"}
    assert record()["settings"]["name"] == "qwen-[secret]"  # The saved rows have that name.


# Token caps

VLLM = "This model's maximum context length is 2048 tokens. However, you requested {total} tokens."
OPENAI = "max_tokens is too large: {cap}. This model supports at most 4096 completion tokens."


def with_limit(needed, limit, refusal, requests):
    """Return a server whose prompts have 100 tokens, and whose model needs so many to answer."""

    def respond(handler, body):
        cap = body["max_tokens"]
        requests.append((cap, len(body["messages"][0]["content"])))
        if cap > limit:
            return 400, {"error": {"message": refusal.format(cap=cap, total=cap + 100)}}
        text, ending = ("A bus", "stop") if cap >= needed else ("It is a", "length")
        usage = {"prompt_tokens": 50 * len(body["messages"][0]["content"])}
        return 200, {
            "choices": [{"message": {"content": text}, "finish_reason": ending}],
            "usage": usage,
        }

    return serving(respond)


@pytest.mark.parametrize(
    ("needed", "limit", "refusal", "answer", "last_cap", "paid_requests"),
    [
        (9, 1948, VLLM, "A bus", None, 1),
        (2000, 9999, "", "A bus", 2048, 2),
        (1900, 1948, VLLM, "A bus", 1948, 2),
        (4000, 4096, OPENAI, "A bus", 4096, 3),
        (700, 1000, "Bad request", "A bus", 896, 2),
        (9999, 1948, VLLM, "It is a", 1948, 2),
        (9999, 1000, "Bad request", "It is a", 1000, 5),
        (9999, 512, "Bad request", "It is a", None, 1),
    ],
)
def test_the_largest_cap_that_the_server_takes(
    needed, limit, refusal, answer, last_cap, paid_requests
):
    images()
    requests = []
    with with_limit(needed, limit, refusal, requests) as url:
        result = ok(*command(url, "--limit", 1))
    (row,) = read(RUN)
    assert row["answer"] == answer and row.get("max_tokens") == last_cap
    assert record().get("largest_cap") == last_cap
    assert ("kept 1 cut-off answer" in result.err) == (needed > limit)
    assert len([cap for cap, _ in requests if cap <= limit]) == paid_requests


def test_a_larger_context_later_finishes_the_answers_and_repeats_no_proof():
    images()
    for limit, answer in ((1000, "It is a"), (1000, "It is a"), (9999, "A bus")):
        requests, was_proven = [], RUN.exists()
        with with_limit(3000, limit, "Too long", requests) as url:
            ok(*command(url, "--limit", 2, checked=True))
        assert [row["answer"] for row in read(RUN)] == [answer] * 2
        assert [parts for _, parts in requests].count(1) == (0 if was_proven else 1)


def test_a_proof_that_runs_out_of_tokens_gets_the_larger_cap():
    def respond(handler, body):
        if body["max_completion_tokens"] < 1000:
            return 400, {"error": {"message": "max_tokens or model output limit was reached."}}
        return 200, completion("A bus", usage={"prompt_tokens": len(str(body["messages"]))})

    images()
    with serving(respond) as url:
        ok(*command(url, "--preset", "openai", "--limit", 1, checked=True))
    assert record()["image_check"].startswith("passed") and read(RUN)[0]["max_tokens"] == 2048


SLOW_TO_FINISH = """
import os
from pathlib import Path

def answer(prompt, media, max_tokens):
    name = media[0][1].read_text()
    if max_tokens > 512 and name == os.environ.get("DIES_AT"):
        os._exit(9)
    print(name, max_tokens, Path("out.jsonl").stat().st_ino)
    return {"answer": "A bus", "finish_reason": "stop" if max_tokens > 512 else "length"}
"""


def test_asking_again_rewrites_the_file_once_and_a_kill_loses_no_answer():
    names = images()
    Path("mine.py").write_text(SLOW_TO_FINISH)
    run = ("run", "--task", "otc", "--model", "m", "--adapter", "mine.py", "--output", RUN)
    assert process(BENCHMARK, *run, env={"DIES_AT": names[5]}).status == 9
    assert [row["finish_reason"] for row in read(RUN)] == ["length"] * len(names)
    asked = [line.split() for line in ok(*run).out.splitlines()[:-1]]
    assert [name for name, _, _ in asked] == names[5:]
    assert len({file_number for _, _, file_number in asked}) == 1
    assert [(row["request_id"], row["max_tokens"]) for row in read(RUN)] == [
        (n, 2048) for n in names
    ]
    assert not list(Path().glob(".out*"))


# Errors that stop the run, and errors that fail one question


@pytest.mark.parametrize(
    ("status", "message", "remedy"),
    [
        (403, 'm requires moderation on P. Your input was flagged for "violence"', None),
        (400, "The prompt triggered Azure OpenAI's content management policy.", None),
        (400, "Your input image may contain content that is not allowed.", None),
        (400, "request (9009 tokens) exceeds the available context size (8192 tokens)", None),
        (413, "Request Entity Too Large", None),
        (429, "Rate limit reached for gpt-4o on tokens per min.", None),
        (503, "Loading model", None),
        (402, "Insufficient credits.", "Add credit"),
        (429, "insufficient_quota", "Add credit"),
        (401, "No auth credentials found", "--key-env"),
        (403, "Key limit exceeded", "--key-env"),
        (400, "API key not valid. Please pass a valid API key.", "--key-env"),
        (404, "The model `m` does not exist.", "--model"),
    ],
)
def test_an_error_stops_the_run_only_if_every_request_would_get_it(status, message, remedy):
    names = images()

    def respond(handler, body):
        is_second = shown(body) == names[1]
        return (
            (status, {"error": {"message": message}}) if is_second else (200, completion("A bus"))
        )

    with serving(respond) as url:
        result = cli(*command(url, "--limit", 4, "--workers", 1))
    assert (result.status, len(read(RUN))) == ((2, 1) if remedy else (1, 3))
    assert message in result.err and (remedy in result.err if remedy else "key" not in result.err)


def test_a_proof_moves_on_from_a_question_that_a_filter_blocks():
    names = images()

    def respond(handler, body):
        parts = body["messages"][0]["content"]
        if parts[1:] and shown(body) == names[0]:
            return 403, {"error": {"message": "Your input was flagged"}}
        return 200, completion("A bus", usage={"prompt_tokens": len(parts)})

    with serving(respond) as url:
        assert cli(*command(url, checked=True)).status == 1
    assert len(read(RUN)) == len(names) - 1 and record()["image_check"].startswith("passed")
