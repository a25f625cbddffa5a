"""The reward for verl, on the rows of `suite.dataset("grpo", trainer="verl")`.

    reward.custom_reward_function.path=eval/plugins/verl_reward.py

Each row names its suite, so one run can train on one suite and validate on another. verl does not
say whether a completion was cut off, so one that was is judged by the text that it has.
"""

import json
import sys
from functools import cache
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).resolve().parents[2]))  # A checkout needs no install.
import decoybench


def compute_score(
    data_source: str, solution_str: str, ground_truth: str, extra_info: dict[str, Any], **_: object
) -> float:
    """Return 1.0 for a right answer, and else 0.0. `ground_truth` is the question's id."""
    suite = _load(extra_info["task"], extra_info["options"], extra_info["decoybench_suite"])
    return suite.reward(ground_truth, solution_str)


@cache
def _load(task: str, options: str, identity: str) -> decoybench.Suite:
    """Return the suite that some rows were made from. `options` are those of `load`, as JSON."""
    suite = decoybench.load(task, **json.loads(options))
    if suite.noted["decoybench_suite"] != identity:
        raise decoybench.InputError(
            f"the dataset in {suite.folder} has changed since these training rows were made from "
            "it, so their rewards would be wrong. Make the rows again."
        )
    return suite
