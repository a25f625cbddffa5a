"""The Inspect tasks in the real harness, with its mock model."""

import json
from pathlib import Path

import pytest

import decoybench
from helpers import ROOT, cli, copy, ok, process, program

# Inspect's own command line, with a mock that answers from what it is sent. Its second reply is
# an HTTP 400 as Inspect passes one on.
MOCK = """
import itertools, random
from inspect_ai._cli.main import main
from inspect_ai.model import ModelOutput, ModelUsage
from inspect_ai.model._providers.mockllm import MockLLM

count = itertools.count()

async def generate(self, input, *_, **__):
    (message,) = input
    with open(KINDS, "a") as file:
        print(*(part.type for part in message.content), file=file)
    choices = ["A cat.", "A dog barks.", "37 percent", "twelve", "Unknown"]
    said = random.Random(str(message.content)).choice(choices)
    output = ModelOutput.from_content("m", said, "content_filter" if next(count) == 1 else "stop")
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
        ("clash", "-T frames=1", {"image audio text", "audio text"}),
    ],
)
def test_metrics_equal_ours_and_the_log_imports(task, options, kinds, tmp_path):
    program("ffmpeg")
    copy(ROOT / "data", Path("mine/data"))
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
    imported = cli("import", path, "--task", task, "--output", "m.jsonl")
    assert imported.status == 1 and "1 failures" in imported.err
    suite = decoybench.load(task, scoring="semantic" if task == "otc" else None)
    ours = suite.score("m.jsonl", allow_partial=True).metrics
    assert theirs == ours | {"failures": 1} and bool(ours) == ("--limit" not in options)
