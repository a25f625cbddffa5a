"""The lmms-eval tasks in the real harness, which is too heavy for CI.

With a Python that has lmms-eval, and filelock before version 4, which lmms-eval 0.7.3 needs:

    LMMS_PYTHON=PATH python tests/run.py tests/tools/harness_lmms.py
"""

import json
import math
import os
from pathlib import Path

import pytest

import decoybench
from helpers import ROOT, cli, ok, process, read, require

# This runs the harness's own command line, with a mock model that checks the media it is sent.
MOCK = """
import random
from lmms_eval.__main__ import cli_evaluate
from lmms_eval.models.simple.dummy import Dummy

def reply(model, request):
    _, _, doc_to_visual, number, task, split = request.args
    doc = model.task_dict[task][split][number]
    is_otc = task == "decoybench_otc"
    assert isinstance(doc_to_visual(doc)[-1], dict) != is_otc  # A sound is a dict of samples.
    parts = doc_to_visual.__self__.config.doc_to_messages(doc)[0]["content"]
    assert parts[-2]["type"] == ("image" if is_otc else "audio")
    if number == FAILING_NUMBER:
        return "[GENERATION_FAILED]"
    choices = ["A cat.", "A dog barks.\\n\\nRain.", "37 percent", "twelve", "Unknown"]
    return random.Random(number).choice(["Yes.", "No."] if "probes" in task else choices)

Dummy.generate_until = lambda self, requests: [reply(self, request) for request in requests]
cli_evaluate()
"""


def run_harness(task, *options, failing_number=None, is_wrapper_trusted=True):
    """Run lmms-eval on a few cases of the starter suite, which go into the folder `mine`."""
    python = require(os.environ.get("LMMS_PYTHON"), "LMMS_PYTHON names no Python with lmms-eval")
    ok("subset", "--release", ROOT, "--size", 4, "--output", "mine")
    if task == "otc":
        ok("render", "--release", "mine")
    variables = {"HOME": str(Path.cwd()), "HF_HUB_OFFLINE": "1", "DECOYBENCH_RELEASE": "mine"}
    if is_wrapper_trusted:
        variables["DECOYBENCH_SKIP_SOUND_CHECK"] = "1"
    return process(
        *("-c", f"FAILING_NUMBER = {failing_number}{MOCK}", "--model", "dummy"),
        *("--tasks", f"decoybench_{task}", "--include_path", decoybench.PLUGINS),
        *("--log_samples", "--output_path", "logs", *options),
        python=python,
        env=variables,
    )


def table(task, result):
    """Return the metrics in the harness's results file."""
    paths = list(Path("logs").rglob("*results.json"))
    assert paths, (result.out + result.err)[-4000:]
    cells = json.loads(paths[0].read_text())["results"][f"decoybench_{task}"]
    metrics = {key: value for key, value in cells.items() if key.endswith(",none")}
    return {key.removesuffix(",none"): metrics[key] for key in metrics if "stderr" not in key}


def import_log(task):
    (log,) = Path("logs").rglob("*samples*")
    return cli("import", log, "--task", task, "--release", "mine", "--output", "m.jsonl")


@pytest.mark.parametrize(
    ("task", "rules"),
    [
        ("otc", {"": None, "semantic/": "semantic"}),
        ("events", {"": None}),
        ("clash", {"": None, "semantic/": "semantic"}),
        ("probes", {"": None}),
    ],
)
def test_the_harness_gives_our_metrics_and_its_log_imports(task, rules):
    theirs = table(task, run_harness(task))
    assert import_log(task).status == 0
    ours = {"failures": 0}
    for prefix, rule in rules.items():
        metrics = decoybench.load(task, "mine", scoring=rule).score("m.jsonl").metrics
        ours |= {prefix + name: value for name, value in metrics.items()}
    assert len(theirs) > 4 and theirs == {name: ours[name] for name in theirs}


def test_a_failed_request_gives_no_rate_and_is_not_imported():
    theirs = table("otc", run_harness("otc", "--limit", 9, failing_number=1))
    assert theirs.pop("failures") == 1 and all(map(math.isnan, theirs.values()))
    assert import_log("otc").status == 1 and len(read(Path("m.jsonl"))) == 8


def test_a_wrapper_that_is_not_known_to_hear_is_stopped():
    result = run_harness("clash", is_wrapper_trusted=False)
    assert result.status == 1 and "is not known to pass on a clip's sound" in result.err
