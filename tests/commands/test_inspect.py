"""The Inspect tasks in the real harness, with its mock model."""

import json
from pathlib import Path

import pytest

import decoybench
from helpers import ROOT, cli, ok, process, program, read, serving
from samples import images

# Inspect's own command line, with a mock that answers from what it is sent.
MOCK = """
import random
from inspect_ai._cli.main import main
from inspect_ai.model import ModelOutput, ModelUsage
from inspect_ai.model._providers.mockllm import MockLLM

async def generate(self, input, *_, **__):
    (message,) = input
    with open(KINDS, "a") as file:
        print(*(part.type for part in message.content), file=file)
    choices = ["A cat.", "A dog barks.", "37 percent", "twelve", "Unknown"]
    said = random.Random(str(message.content)).choice(choices)
    output = ModelOutput.from_content("m", said, "stop")
    output.usage = ModelUsage()
    return output

MockLLM.generate = generate
main()
"""


@pytest.mark.parametrize(
    ("task", "options", "kinds"),
    [
        ("otc", "-T scoring=semantic -T cohort=starter", {"image text"}),
        ("otc", "-T scoring=semantic --limit 3", {"image text"}),
        ("events", "-T frames=0", {"video audio text"}),
        ("probes", "-T frames=1 --limit 12", {"image audio text"}),
        ("clash", "-T frames=1", {"image audio text", "audio text"}),
    ],
)
def test_metrics_equal_ours_and_the_log_imports(task, options, kinds, tmp_path):
    program("ffmpeg")
    ok("subset", "--release", ROOT, "--size", 5, "--output", "mine")
    if task == "otc":
        ok("render", "--release", "mine")
    result = process(
        *("-c", f"KINDS = {str(tmp_path / 'kinds')!r}{MOCK}", "eval"),
        *(f"{decoybench.PLUGINS}/inspect_tasks.py@{task}", "--model", "mockllm/model"),
        *f"-T release=mine {options} --log-format json --no-log-images --display none".split(),
        env={"PWD": str(tmp_path), "HOME": str(tmp_path)},
    )
    assert result.status == 0, result.out + result.err
    (path,) = Path("logs").glob("2*.json")
    log = json.loads(path.read_text())
    assert log["status"] == "success", log.get("error")
    assert set(Path("kinds").read_text().splitlines()) == kinds
    theirs = {name: own["value"] for name, own in log["results"]["scores"][0]["metrics"].items()}
    ok("import", path, "--task", task, "--release", "mine", "--output", "m.jsonl")
    rules = {"otc": {"": "semantic"}, "clash": {"": None, "semantic/": "semantic"}}
    ours = {}
    for prefix, rule in rules.get(task, {"": None}).items():
        found = decoybench.load(task, "mine", scoring=rule).score("m.jsonl", allow_partial=True)
        ours |= {prefix + name: value for name, value in found.metrics.items()}
    assert theirs == ours | {"failures": 0} and bool(ours) == ("--limit 3" not in options)


def inspect(*args):
    code = "from inspect_ai._cli.main import main; main()"
    here = {"PWD": str(Path.cwd()), "HOME": str(Path.cwd()), "MOCK_API_KEY": "none"}
    result = process("-c", code, *args, "--display", "none", env=here)
    assert result.status == 0, result.out + result.err
    return result


def metrics_of(path):
    scores = json.loads(path.read_text())["results"]["scores"][0]
    return {name: own["value"] for name, own in scores["metrics"].items()}


@pytest.mark.parametrize("options", [(), ("--log-model-api",)])
def test_a_servers_endings_in_the_task_in_import_and_when_scored_again(options):
    """By default Inspect keeps only its first five calls whole, so the faults come after them."""

    def ended(reason, **message):
        choice = {"index": 0, "finish_reason": reason}
        choice["message"] = {"role": "assistant", "content": "A bus"} | message
        usage = {"prompt_tokens": 9, "completion_tokens": 2, "total_tokens": 11}
        return 200, {"choices": [choice], "model": "m", "usage": usage}

    failures = [ended("abort"), ended("content_filter: OTHER"), (422, {"error": "broken"})]
    failures.append(ended("stop", content=None, refusal="Sorry."))
    replies = iter([*[ended("stop")] * 6, *failures, ended("length"), ended("stop", refusal="")])
    total = len(images(6))
    with serving(lambda *_: next(replies, ended("stop"))) as url:
        result = inspect(
            *("eval", f"{decoybench.PLUGINS}/inspect_tasks.py@otc", "-T", "release=."),
            *("--model", "openai-api/mock/m", "--model-base-url", url, *options),
            *("--max-connections", 1, "--no-fail-on-error", "--log-format", "json"),
        )
    (path,) = Path("logs").glob("2*.json")
    imported = cli("import", path, "--task", "otc", "--output", "m.jsonl")
    assert imported.status == 1 and len(read(Path("m.jsonl"))) == total - 4
    assert metrics_of(path) == {"failures": 4} and result.err.count("so no rate is given") == 1
    inspect("score", path, "--action", "overwrite", "--overwrite", "--model", "mockllm/model")
    assert metrics_of(path) == {"failures": 4}
