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

sys.path.append(str(Path(__file__).resolve().parents[2]))  # A checkout needs no install.
import decoybench

ROOT = Path(__file__).resolve().parents[2]


def benchmark(*words: object) -> None:
    """Run a command of benchmark.py, and stop if it fails."""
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
        max_length=None,  # Any limit could cut off an image's tokens.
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


def ask(model: object, name: str, method: str, release: Path, runs: Path) -> None:
    """Run a model on an OTC suite, into a file under `runs` that is tagged with its method."""
    benchmark(
        *("run", "--task", "otc", "--release", release, "--max-tokens", 32),
        *("--adapter", ROOT / "eval/transformers_adapter.py", "--model", model, "--name", name),
        *("--tag", f"method={method}", "--output", runs / f"{method}.jsonl"),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder for everything that is made")
    parser.add_argument("--model", default="HuggingFaceTB/SmolVLM-500M-Instruct")
    parser.add_argument("--release", default=ROOT, help="the folder of an OTC suite of your own")
    parser.add_argument("--size", default=32, help="how many targets the test half gets")
    args = parser.parse_args()
    train, test, tuned, runs = (args.folder / name for name in ("train", "test", "tuned", "runs"))

    benchmark(
        *("subset", "--release", args.release, "--task", "otc", "--size", args.size),
        *("--output", test, "--rest", train),
    )
    for half in (train, test):
        benchmark("render", "--release", half)
    tune(args.model, decoybench.load("otc", train), tuned)
    for method, model in (("none", args.model), ("lora", tuned)):
        ask(model, Path(args.model).name, method, test, runs)
    benchmark(
        *("study", runs, "--by", "method", "--baseline", "method=none"),
        *("--release", test, "--output-dir", args.folder / "study"),
    )
    benchmark(
        *("diagnose", runs / "lora.jsonl", "--baseline", runs / "none.jsonl"),
        *("--release", test, "--output-dir", args.folder / "diagnosis"),
    )


if __name__ == "__main__":
    main()
