"""The documented rows and `reward_func` in TRL's real trainers, which are too heavy for CI.

With a Python that has TRL, PEFT and Pillow: python tests/tools/trainers_trl.py
It runs the code of docs/repair.md as it is written, for one step of each trainer.
"""

import contextlib
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import trl

ROOT = Path(__file__).resolve().parents[2]
ONE_STEP = {"max_steps": 1, "bf16": False, "save_strategy": "no", "report_to": "none"}
SPLIT = (
    "subset --task otc --size 32 --output outputs/test --rest outputs/train",
    "render --release outputs/train",
)


def limited(config_class, **sizes):
    """Return a stand-in for a class of settings, which trains for one small step on a CPU."""
    return lambda **documented: config_class(**documented | ONE_STEP | sizes)


def run_the_manual():
    """Run each block of Python in the manual's page, and yield the trainers that they make."""
    for command in SPLIT:
        subprocess.run([sys.executable, ROOT / "benchmark.py", *command.split()], check=True)
    page = (ROOT / "docs/repair.md").read_text(encoding="utf-8")
    variables = {}
    for block in re.findall(r"(?s)```python\n(.*?)```", page):
        exec(block, variables)
        if "trainer" in variables:
            yield variables.pop("trainer")


def main():
    sys.path.insert(0, str(ROOT))
    trl.SFTConfig = limited(trl.SFTConfig, per_device_train_batch_size=2)
    trl.DPOConfig = limited(trl.DPOConfig, per_device_train_batch_size=1)
    trl.GRPOConfig = limited(trl.GRPOConfig, per_device_train_batch_size=4, num_generations=4)
    steps = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for trainer in run_the_manual():
            steps[type(trainer).__name__] = trainer.state.global_step
            print(type(trainer).__name__, "logged", trainer.state.log_history[-1])
    assert steps == {"SFTTrainer": 1, "DPOTrainer": 1, "GRPOTrainer": 1}, steps


if __name__ == "__main__":
    main()
