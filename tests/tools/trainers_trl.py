"""The documented rows and `reward_func` in TRL's real trainers, which are too heavy for CI.

With a Python that has TRL, PEFT and Pillow: python tests/tools/trainers_trl.py
It runs the code of docs/repair.md as it is written, for one step of each trainer.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import trl

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT))


def one_step(config, **more):
    small = {"max_steps": 1, "bf16": False, "save_strategy": "no", "report_to": "none"}
    return lambda **own: config(**own | small | more)


trl.SFTConfig = one_step(trl.SFTConfig, per_device_train_batch_size=2)
trl.DPOConfig = one_step(trl.DPOConfig, per_device_train_batch_size=1)
trl.GRPOConfig = one_step(trl.GRPOConfig, per_device_train_batch_size=4, num_generations=4)
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    for command in (
        "subset --task otc --size 32 --output test --rest train",
        "render --release train",
    ):
        words = re.sub("(test|train)", r"outputs/\1", command).split()
        subprocess.run([sys.executable, ROOT / "benchmark.py", *words], check=True)
    names = {}
    for block in re.findall(
        r"(?s)```python\n(.*?)```", (ROOT / "docs/repair.md").read_text("utf-8")
    ):
        exec(block, names)
        if trainer := names.pop("trainer", None):
            assert trainer.state.global_step == 1
            print(type(trainer).__name__, "took a step:", trainer.state.log_history[-1])
