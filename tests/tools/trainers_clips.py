"""Training rows in the real code of ms-swift, LLaMA-Factory and verl, which is too heavy for CI.

The three need different versions of transformers, so each has a Python of its own, with pytest,
hypothesis and torchcodec. ms-swift also needs qwen-omni-utils, decord and msgspec, and verl needs
qwen-vl-utils.

    SWIFT_PYTHON -m pytest tests/tools/trainers_clips.py -k swift
    FACTORY_PYTHON -m pytest tests/tools/trainers_clips.py -k factory
    VERL_PYTHON -m pytest tests/tools/trainers_clips.py -k verl

Each trainer loads the rows from a file, and makes the inputs of a tiny Qwen2.5-Omni from them.
"""

import asyncio
import json
import shutil
from pathlib import Path

import pytest

import decoybench
import tiny_models
from decoylib.base import media
from helpers import ROOT, ok, process

# Each case is a task, with the options of `Suite.dataset`.
CASES = {
    "otc": ("otc", {}),
    "events": ("events", {"conditions": "av,audio_only,neutral_video"}),
    "events as frames": ("events", {"conditions": "av,audio_only", "frames": 2}),
    "clash": ("clash", {}),
    "probes": ("probes", {}),
}
each_case = pytest.mark.parametrize("case", CASES)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    tiny_models.qwen2_5_omni(folder)
    return str(folder)


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release") / "suite"
    ok("subset", "--release", ROOT, "--size", 2, "--output", folder)
    ok("render", "--release", folder)
    return folder


def write_rows(release, case, trainer, kind):
    """Write a case's rows to KIND.json, and return the suite and the rows."""
    task, options = CASES[case]
    suite = decoybench.load(task, release)
    rows = suite.dataset(kind, trainer=trainer, stage=release.parent / "staged", **options)
    Path(f"{kind}.json").write_text(json.dumps(rows))
    return suite, rows


def check_inputs(inputs, suite, case, row):
    """Assert that a model's inputs hold a question's pictures or video, and all its sound."""
    frames = CASES[case][1].get("frames", 0)
    if case == "otc":
        expected = 1, 0, 0
    elif row["condition"] == "audio_only":
        expected = 0, 0, 1
    else:
        expected = frames, 0 if frames else 1, 1
    names = ("image_grid_thw", "video_grid_thw", "feature_attention_mask")
    assert tuple(0 if inputs.get(name) is None else len(inputs[name]) for name in names) == expected
    if case != "otc":
        (clip,) = (q.media[0][1] for q in suite.questions() if q[:2] == (row["id"], "av"))
        seconds = inputs["feature_attention_mask"].sum().item() / 100
        assert seconds == pytest.approx(media.stream(clip, "audio")["seconds"], abs=0.1)


@each_case
@pytest.mark.parametrize("kind", ["sft", "dpo", "grpo"])
def test_swift_finds_the_media(model, release, case, kind):
    import swift

    suite, rows = write_rows(release, case, "ms-swift", kind)
    processor = swift.get_processor(model, model_type="qwen2_5_omni")
    template = swift.get_template(processor, template_type="qwen2_5_omni")
    template.set_mode({"sft": "train", "dpo": "rlhf", "grpo": "transformers"}[kind])
    loaded, _ = swift.load_dataset(f"{kind}.json", strict=True, remove_unused_columns=False)
    assert list(loaded["id"]) == [row["id"] for row in rows]
    for row in loaded:
        inputs = template.encode(row)
        for side in ("chosen_", "rejected_") if kind == "dpo" else ("",):
            of_side = {name.removeprefix(side): value for name, value in inputs.items()}
            check_inputs(of_side, suite, case, row)


def swift_step(command, model, dataset, *options):
    """Train for one step by ms-swift's own command line, and return what it logged of that step."""
    result = process(
        *("-m", f"swift.cli.{command}", "--model", model, "--model_type", "qwen2_5_omni"),
        *("--dataset", dataset, "--tuner_type", "full", "--max_steps", 1, "--output_dir", "tuned"),
        *("--torch_dtype", "float32", "--bf16", "false", "--fp16", "false", "--use_cpu", "true"),
        *("--report_to", "none", "--dataloader_num_workers", 0, "--learning_rate", 0.01),
        *("--strict", "true", "--check_model", "false", *options),
        env={"HF_HUB_OFFLINE": "1"},
    )
    assert result.status == 0, (result.out + result.err)[-4000:]
    (state,) = Path("tuned").rglob("checkpoint-1/trainer_state.json")
    return json.loads(state.read_text())["log_history"][0]


def test_a_step_of_swift_trains_the_encoders_of_sound_and_pictures(model, release):
    from safetensors.torch import load_file

    write_rows(release, "events", "ms-swift", "sft")
    options = "--per_device_train_batch_size 8 --freeze_vit false --freeze_aligner false"
    logged = swift_step("sft", model, "sft.json", *options.split(), "--weight_decay", 0)
    print(logged)
    before = load_file(Path(model, "model.safetensors"))
    after = load_file(next(Path("tuned").rglob("model.safetensors")))
    for name in ("audio_tower.conv1.weight", "visual.patch_embed.proj.weight"):
        assert not before[f"thinker.{name}"].equal(after[f"thinker.{name}"])


def test_a_step_of_swift_calls_the_reward_as_the_manual_says(model, release):
    write_rows(release, "probes", "ms-swift", "grpo")
    registering = 'swift.rewards.orms["decoybench"] = lambda args: suite.reward_func'
    assert registering in (ROOT / "docs/repair.md").read_text(encoding="utf-8")
    Path("plugin.py").write_text(
        f"import sys\nsys.path.append({str(ROOT)!r})\nimport decoybench, swift.rewards\n"
        f"suite = decoybench.load('probes', {str(release)!r})\n{registering}\n"
    )
    options = "--rlhf_type grpo --external_plugins plugin.py --reward_funcs decoybench --beta 0"
    sizes = "--num_generations 2 --per_device_train_batch_size 2 --max_completion_length 4"
    logged = swift_step("rlhf", model, "grpo.json", *options.split(), *sizes.split())
    print(logged)
    assert logged["reward"] == 0  # A random model's answers are cut off.


@each_case
@pytest.mark.parametrize("kind", ["sft", "dpo"])
def test_factory_finds_the_media(model, release, case, kind):
    from llamafactory import data, hparams
    from llamafactory.model import load_tokenizer
    from transformers import Seq2SeqTrainingArguments

    suite, rows = write_rows(release, case, "llama-factory", kind)
    shutil.copy(decoybench.PLUGINS / "dataset_info.json", ".")
    model_args = hparams.ModelArguments(model_name_or_path=model)
    data_args = hparams.DataArguments(
        dataset=f"decoybench_{kind}", dataset_dir=".", template="qwen2_omni", overwrite_cache=True
    )
    tools = load_tokenizer(model_args)
    template = data.get_template_and_fix_tokenizer(tools["tokenizer"], data_args)
    training_args = Seq2SeqTrainingArguments("tuned", use_cpu=True)
    stage = "sft" if kind == "sft" else "rm"  # Its DPO loads pairs under this name.
    loaded = data.get_dataset(template, model_args, data_args, training_args, stage, **tools)
    collators = {
        "sft": data.MultiModalDataCollatorForSeq2Seq,
        "dpo": data.PairwiseDataCollatorWithPadding,
    }
    collate = collators[kind](template=template, **tools)
    for row, example in zip(rows, loaded["train_dataset"], strict=True):
        inputs = collate([example])
        is_attended = inputs["attention_mask"][0].bool()
        attended_text = tools["tokenizer"].decode(inputs["input_ids"][0][is_attended])
        # The collator adds a dummy picture to a batch that has none, and masks it. A pair has each
        # file twice, once for each answer.
        found = {}
        for name, mark in (("image_grid_thw", "IMAGE"), ("video_grid_thw", "VIDEO")):
            if f"<|{mark}|>" in attended_text:
                found[name] = inputs[name].chunk(len(inputs["input_ids"]))[0]
        if "<|AUDIO|>" in attended_text:
            found["feature_attention_mask"] = inputs["feature_attention_mask"][:1]
        check_inputs(found, suite, case, row)


@each_case
def test_verl_finds_the_media_and_the_reward(model, release, case):
    import datasets
    import transformers
    from omegaconf import OmegaConf
    from verl.trainer.ppo.reward import get_custom_reward_fn
    from verl.utils.dataset import rl_dataset

    suite, rows = write_rows(release, case, "verl", "grpo")
    datasets.Dataset.from_list(rows).to_parquet("grpo.parquet")
    processor = transformers.AutoProcessor.from_pretrained(model)
    custom_class = {"path": str(decoybench.PLUGINS / "verl_dataset.py"), "name": "WavDataset"}
    config = OmegaConf.create({"max_prompt_length": 8192, "custom_cls": custom_class})
    dataset_class = rl_dataset.get_dataset_class(config)
    loaded = dataset_class("grpo.parquet", processor.tokenizer, config, processor)
    plugin = {"path": str(decoybench.PLUGINS / "verl_reward.py"), "name": "compute_score"}
    reward = get_custom_reward_fn(OmegaConf.create({"reward": {"custom_reward_function": plugin}}))
    assert len(loaded) == len(rows)  # verl leaves out a row that it fails to read.
    for row in loaded:
        messages = row["raw_prompt"]
        images, videos, audio = asyncio.run(loaded.process_multi_modal_info(messages, 14, config))
        text = processor.apply_chat_template(messages, add_generation_prompt=True)
        inputs = rl_dataset.build_multimodal_processor_inputs(
            processor, text=[text], images=images, videos=videos, audio=audio
        )
        check_inputs(inputs, suite, case, row)
        given = {name: row[name] for name in ("data_source", "extra_info")}
        given["ground_truth"] = row["reward_model"]["ground_truth"]
        answers = suite.references(row["id"])["answer"], "UNKNOWN"
        assert [reward(solution_str=answer, **given) for answer in answers] == [1, 0]
