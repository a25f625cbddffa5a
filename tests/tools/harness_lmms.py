"""The lmms-eval tasks in the real harness, which is too heavy for CI.

LMMS_PYTHON=PATH python tests/run.py tests/harness_lmms.py
"""

import json
import os
import sys
from pathlib import Path

import pytest

import decoybench

sys.path.insert(0, str(Path(__file__).parents[1]))

from helpers import ROOT, copy, ok, process, require

# A chat model whose answer follows from what it is sent; then the harness's own command line.
MOCK = """
import random
from lmms_eval.__main__ import cli_evaluate
from lmms_eval.models.simple.dummy import Dummy

def generate_until(self, requests):
    for request in requests:
        *_, number, task, split = request.args
        own = self.task_dict[task][split][number]
        visuals = request.args[2](own)
        assert isinstance(visuals[-1], dict) == (task != "decoybench_otc")
        parts = request.args[2].__self__.config.doc_to_messages(own)[0]["content"]
        assert parts[-2]["type"] == ("image" if task == "decoybench_otc" else "audio")
        choices = ["A cat.", "A dog barks.\\n\\nRain.", "37 percent", "twelve", "Unknown"]
        yield "[GENERATION_FAILED]" if number == 1 else random.Random(number).choice(choices)

Dummy.generate_until = lambda self, requests: list(generate_until(self, requests))
cli_evaluate()
"""


@pytest.mark.parametrize(
    ("task", "limit"),
    [("otc", []), ("events", []), ("clash", []), ("probes", []), ("otc", ["--limit", 3])],
)
def test_lmms_eval(task, limit, tmp_path):
    python = require(os.environ.get("LMMS_PYTHON"), "LMMS_PYTHON names no Python with lmms-eval")
    copy(ROOT / "data", Path("data"))
    if task == "otc":
        ok("render")
    result = process(
        *("-c", MOCK, "--model", "dummy", "--tasks", f"decoybench_{task}", *limit),
        *("--include_path", decoybench.PLUGINS, "--log_samples", "--output_path", "logs"),
        python=python,
        env={"HOME": str(tmp_path), "HF_HUB_OFFLINE": "1", "DECOYBENCH_SCORING": "semantic"},
    )
    assert list(Path("logs").rglob("*results.json")), (result.out + result.err)[-4000:]
    (results,), (log,) = (Path("logs").rglob(name) for name in ("*results.json", "*samples*"))
    theirs = json.loads(results.read_text())["results"][f"decoybench_{task}"]
    theirs = {key[:-5]: value for key, value in theirs.items() if "stderr" not in key}
    assert (
        process(ROOT / "benchmark.py", "import", log, "--task", task, "--output", "m.jsonl")[0] == 1
    )
    suite = decoybench.load(task, scoring="semantic" if task == "otc" else None)
    ours = suite.score("m.jsonl", allow_partial=True).metrics
    both = ours.keys() & theirs.keys()
    assert theirs["failures"] == 1 and (limit or len(both) > 3)
    assert {key: theirs[key] for key in both} == {key: ours[key] for key in both}
