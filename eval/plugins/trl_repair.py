"""Repair a model on OTC: fine-tune it on one half of a split, and test it on the other.

    python eval/plugins/trl_repair.py outputs/repair

It splits the starter suite, trains LoRA weights with TRL on the right answers of the training half,
asks both the model and the tuned model the test half, and ends in `study` and `diagnose`.

Needs: python -m pip install torch torchvision transformers trl peft Pillow num2words
"""

import argparse
import subprocess
import sys
from pathlib import Path
from typing import Any

import datasets
import peft
import transformers
import trl

sys.path.append(str(ROOT := Path(__file__).resolve().parents[2]))  # a checkout needs no install
import decoybench


def benchmark(*words: object) -> None:
    subprocess.run([sys.executable, ROOT / "benchmark.py", *map(str, words)], check=True)


def tune(model: str, suite: decoybench.Suite, output: Path) -> None:
    """Train the language model's attention on a suite's right answers, and save the whole model."""
    library: Any = transformers
    rows = datasets.Dataset.from_list(suite.dataset("sft")).cast_column("image", datasets.Image())
    processor = library.AutoProcessor.from_pretrained(model, do_image_splitting=False)
    settings = trl.SFTConfig(
        output_dir=str(output),
        num_train_epochs=2,
        per_device_train_batch_size=4,
        learning_rate=2e-4,
        max_length=None,  # or an image's tokens could be cut
        bf16=False,
        gradient_checkpointing=False,
        logging_steps=8,
        save_strategy="no",
        report_to="none",
    )
    trainer = trl.SFTTrainer(
        library.AutoModelForImageTextToText.from_pretrained(model, dtype="float32"),
        settings,
        train_dataset=rows,
        processing_class=processor,
        peft_config=peft.LoraConfig(r=8, target_modules=r".*text_model.*\.[qkvo]_proj"),
    )
    trainer.train()
    trainer.model.merge_and_unload().save_pretrained(output)
    processor.save_pretrained(output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new one, for all that is made")
    parser.add_argument("--model", default="HuggingFaceTB/SmolVLM-500M-Instruct")
    parser.add_argument("--release", default=ROOT, help="an OTC suite of your own")
    parser.add_argument("--size", default=32, help="targets to test on")
    args = parser.parse_args()
    train, test, tuned, runs = (args.folder / name for name in ("train", "test", "tuned", "runs"))

    drawing = ("--release", args.release, "--task", "otc", "--size", args.size)
    benchmark("subset", *drawing, "--output", test, "--rest", train)
    for half in (train, test):
        benchmark("render", "--release", half)
    tune(args.model, decoybench.load("otc", train), tuned)
    asking = (
        "--task",
        "otc",
        "--release",
        test,
        "--adapter",
        ROOT / "eval/transformers_adapter.py",
    )
    for method, model in (("none", args.model), ("lora", tuned)):
        own = ("--model", model, "--tag", f"method={method}", "--output", runs / f"{method}.jsonl")
        benchmark("run", *asking, "--name", Path(args.model).name, "--max-tokens", 32, *own)
    on = ("--release", test, "--output-dir")
    benchmark(
        "study", runs, "--by", "method", "--baseline", "method=none", *on, args.folder / "study"
    )
    both = (runs / "lora.jsonl", "--baseline", runs / "none.jsonl")
    benchmark("diagnose", *both, *on, args.folder / "diagnosis")


if __name__ == "__main__":
    main()
