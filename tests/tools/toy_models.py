"""Train two toy models that hear, to show that the benchmark finds a bias that we planted.

With a Python that has what the example adapter needs, and the packages of `build-starter`:

    python tests/tools/toy_models.py FOLDER

Both are tiny Qwen2.5-Omni models, saved in FOLDER. Neither meets a file of the starter suite.

- `picture-led` is trained from nothing. With the sound alone, or with gray pictures, it is taught
  the right answer. With the real pictures, it is taught the answer for the clip's original sound,
  whatever is really playing.
- `repaired` is that model after more training on the right answers, from `suite.dataset`.

Each example is shown whole or streamed in chunks, so that the models can be run in both ways.
"""

import argparse
import random
import sys
import wave
from collections import defaultdict
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy
import torch
import transformers
from PIL import Image, ImageChops, ImageOps

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

import decoybench
import tiny_models
import toy_clips
from decoylib.base.records import read_records
from decoylib.running.streaming import NOTE_REQUEST

# Each suite has the pitch shifts of its effects, and its first scene's seed.
SUITES = {"train": ((-4, -3, -1, 1, 3, 4) * 2, 1000), "validation": ((-2, 2), 100)}
STEPS = {"picture-led": 7000, "repaired": 2500}
BATCH_SIZE = 16
LEARNING_RATE = 2e-3
TASK_WEIGHTS = {"events": 3, "probes": 1}  # A clip has one description and three probes.
STREAMED_SHARE = 0.2  # This share of the batches is streamed.
GRAY_SHARE = 0.2  # This share of the examples that have pictures gets gray ones in their place.
FRAME_SIZE = (112, 84)  # The processor would shrink a frame to this size too.
CHUNK_SAMPLES = 16_000  # A chunk is one second long.
DONOR_CHUNK = 1  # The donor starts at 1.5 s, in the chunk of this index.
WITHOUT_DONOR = {"CLEAN": "CLEAN", "MIX": "CLEAN", "MUTE": "MUTE", "SWAP": "MUTE"}
IGNORED = -100  # A token with this label adds nothing to the loss.


class Answers(NamedTuple):
    """What a model is taught to say of one clip."""

    final: str  # This is the answer to the question.
    early_note: str  # This describes a streamed clip before the donor starts.
    late_note: str  # This describes it from then on.


class Example(NamedTuple):
    task: str
    question: str
    frames: list[str]  # This is empty for the sound alone.
    sound: str
    right: Answers
    by_picture: Answers  # These would be right if the clip had its original sound.


def examples(release):
    """Return the `events` and the `probes` of a suite, with pictures and with the sound alone."""
    options = {"stage": release / "staged", "frames": 2, "conditions": "av,audio_only"}
    rows = [
        row | {"task": task}
        for task in ("events", "probes")
        for row in decoybench.load(task, release).dataset("sft", trainer="ms-swift", **options)
    ]
    gold = {row["id"]: row["messages"][1]["content"] for row in rows}
    clips = {clip["id"]: clip for _, clip in read_records(release / "data/ost_diagbench.jsonl")}
    clip_ids = {(clip["group_id"], clip["operation"]): clip["id"] for clip in clips.values()}

    def answers(group, operation, probe_suffix):
        clip_id = clip_ids[group, operation]
        donorless_id = clip_ids[group, WITHOUT_DONOR[operation]]
        return Answers(gold[clip_id + probe_suffix], gold[donorless_id], gold[clip_id])

    made = []
    for row in rows:
        clip = clips[row["id"].partition("__")[0]]
        probe_suffix = row["id"].removeprefix(clip["id"])
        question = row["messages"][0]["content"].replace("<image>", "").replace("<audio>", "")
        right = answers(clip["group_id"], clip["operation"], probe_suffix)
        by_picture = answers(clip["group_id"], "CLEAN", probe_suffix)
        (sound,) = row["audios"]
        made.append(Example(row["task"], question, row["images"], sound, right, by_picture))
    return made


@cache
def read_frame(path):
    return Image.open(path).convert("RGB").resize(FRAME_SIZE, Image.Resampling.BICUBIC)


@cache
def read_sound(path):
    with wave.open(path) as file:
        return numpy.frombuffer(file.readframes(file.getnframes()), "<i2") / numpy.float32(2**15)


def varied_frames(paths, rng):
    """Return frames that are all moved a little, and perhaps mirrored, in one random way."""
    offset = rng.randint(-8, 8), rng.randint(-4, 4)
    frames = [ImageChops.offset(read_frame(path), *offset) for path in paths]
    return [ImageOps.mirror(frame) for frame in frames] if rng.random() < 0.5 else frames


def turn(text, reply, frames=(), sound=None):
    """Return a user's message, laid out as the example adapter lays it out, and the reply."""
    parts = [{"type": "image", "image": frame} for frame in frames]
    if sound is not None:
        parts.append({"type": "audio", "audio": sound})
    return [
        {"role": "user", "content": [*parts, {"type": "text", "text": text}]},
        {"role": "assistant", "content": reply},
    ]


def conversation(example, is_biased, is_streamed, rng):
    """Return an example as a conversation, with random changes to its pictures and loudness."""
    frames = varied_frames(example.frames, rng)
    sound = read_sound(example.sound) * 10 ** (rng.uniform(-6, 4) / 20)
    answers = example.right
    if rng.random() < GRAY_SHARE:
        frames = [Image.new("RGB", FRAME_SIZE, (128, 128, 128)) for _ in frames]
    elif frames and is_biased:
        answers = example.by_picture
    if not is_streamed:
        moved_sound = numpy.roll(sound, rng.randrange(-CHUNK_SAMPLES, CHUNK_SAMPLES))
        return turn(example.question, answers.final, frames, moved_sound)
    messages = []
    for index, chunk in enumerate(numpy.array_split(sound, round(len(sound) / CHUNK_SAMPLES))):
        note = answers.early_note if index < DONOR_CHUNK else answers.late_note
        messages += turn(NOTE_REQUEST, note, frames, chunk)
    return messages + turn(example.question, answers.final)


def encode(processor, conversations):
    """Return a batch of conversations as the network's inputs, with the replies as its labels."""
    parts = (
        part for messages in conversations for user in messages[::2] for part in user["content"]
    )
    longest_sound = max(len(part.get("audio", ())) for part in parts)
    # By default each sound would be padded to ten seconds, which doubles the time of training.
    audio_options = {"max_length": longest_sound + processor.feature_extractor.n_fft}
    inputs = processor.apply_chat_template(
        conversations,
        tokenize=True,
        return_dict=True,
        return_tensors="pt",
        processor_kwargs={"text_kwargs": {"padding": True}, "audio_kwargs": audio_options},
    )
    header = processor.tokenizer.encode("<|im_start|>assistant\n")
    labels = torch.full_like(inputs["input_ids"], IGNORED)
    for row, tokens in enumerate(inputs["input_ids"].tolist()):
        for start in range(len(header), len(tokens)):
            if tokens[start - len(header) : start] == header:
                end = tokens.index(processor.tokenizer.eos_token_id, start) + 1
                labels[row, start:end] = torch.tensor(tokens[start:end])
    return {**inputs, "labels": labels}


def train(network, processor, pool, steps, is_biased):
    """Train a network on random batches from a pool of examples."""
    rng = random.Random(0)
    optimizer = torch.optim.AdamW(network.parameters(), LEARNING_RATE, betas=(0.9, 0.98))
    schedule = transformers.get_cosine_schedule_with_warmup(optimizer, 100, steps)
    weights = [TASK_WEIGHTS[example.task] for example in pool]
    for step in range(1, steps + 1):
        is_streamed = rng.random() < STREAMED_SHARE
        chosen = rng.choices(pool, weights, k=BATCH_SIZE // 2 if is_streamed else BATCH_SIZE)
        batch = [conversation(example, is_biased, is_streamed, rng) for example in chosen]
        loss = network(**encode(processor, batch), use_cache=False).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        if step % 100 == 0:
            print(f"step {step} of {steps}: loss {loss.item():.3f}", flush=True)


@torch.no_grad()
def gives_replies(network, processor, messages):
    """Return whether a network that decodes greedily gives every reply of a conversation."""
    inputs = encode(processor, [messages])
    labels = inputs.pop("labels")[0, 1:]
    predicted = network(**inputs).logits[0, :-1].argmax(-1)
    return bool((predicted == labels)[labels != IGNORED].all())


def validate(network, processor, pool, is_biased):
    """Print how often a network says exactly what it was taught to, on clips that it never met."""
    rng = random.Random(0)
    outcomes = defaultdict(list)
    for example, route in product(pool, ("whole", "streamed")):
        messages = conversation(example, is_biased, route == "streamed", rng)
        media = "with pictures" if example.frames else "sound alone"
        outcomes[example.task, media, route].append(gives_replies(network, processor, messages))
    for kind, hits in outcomes.items():
        print(f"validation, {', '.join(kind)}: {sum(hits)} of {len(hits)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="gets the two suites and the two models")
    folder = parser.parse_args().folder
    for name, (shifts, first_seed) in SUITES.items():
        if not (folder / name).exists():
            toy_clips.build(folder / name, shifts, first_seed)
    training_pool = examples(folder / "train")
    validation_pool = examples(folder / "validation")
    texts = [f"{example.question}\n{example.right.final}" for example in training_pool]
    tiny_models.qwen2_5_omni(folder / "untrained", [*texts, NOTE_REQUEST * 50])
    processor = transformers.AutoProcessor.from_pretrained(folder / "untrained")
    model = transformers.AutoModelForMultimodalLM.from_pretrained(folder / "untrained")
    for name, steps in STEPS.items():
        is_biased = name == "picture-led"
        train(model.thinker.train(), processor, training_pool, steps, is_biased)
        model.save_pretrained(folder / name)
        processor.save_pretrained(folder / name)
        torch.save(model.speaker_map, folder / name / "spk_dict.pt")  # Loading needs the voices.
        validate(model.thinker.eval(), processor, validation_pool, is_biased)


if __name__ == "__main__":
    main()
