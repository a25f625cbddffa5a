"""An example adapter for `benchmark.py run --adapter`, and a template for your own.

It runs an image-text model of Hugging Face transformers, greedily unless --temperature is given.
Such a model does not hear: give it frames (--frames N), and either no sound (--sound none) or
Whisper's transcript of it (--sound separate --extra-body '{"whisper": "openai/whisper-base"}').

Needs: python -m pip install torch torchvision transformers Pillow num2words
"""

import array
import wave
import zlib
from pathlib import Path
from typing import Any

import torch
import transformers

loaded: dict[str, Any] = {}


def setup(
    model: str,
    max_tokens: int,
    whisper: str = "",
    split_images: bool = False,
    system: str = "",
    seed: int = 0,
    temperature: float = 0.0,
) -> dict[str, Any]:
    """Load the model, once. Optional; what it returns goes into the run record."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    dtype = torch.bfloat16 if device == "cuda" else torch.float32
    library: Any = transformers
    network = library.AutoModelForImageTextToText.from_pretrained(model, dtype=dtype).to(device)
    processor = library.AutoProcessor.from_pretrained(model, do_image_splitting=split_images)
    listener = whisper and library.pipeline("automatic-speech-recognition", whisper, device=device)
    decoding: dict[str, Any] = {"do_sample": temperature > 0, "max_new_tokens": max_tokens}
    decoding |= {"temperature": temperature} if temperature else {}
    loaded.update(network=network, processor=processor, listener=listener, decoding=decoding)
    loaded.update(system=system, seed=seed)
    return {
        "revision": revision(model),
        "precision": f"{dtype} on {device}",
        "preprocessing": {
            "split_images": split_images,
            "whisper": whisper and f"{whisper}@{revision(whisper)}",
        },
        "decoding": decoding,
        "versions": {"torch": torch.__version__, "transformers": transformers.__version__},
    }


def revision(model: str) -> str:
    """Return the commit of a model from the hub, which names its folder in the cache."""
    library: Any = transformers
    return Path(library.utils.cached_file(model, "config.json")).parent.name


def transcribe(path: Path) -> str:
    if not loaded["listener"]:
        raise ValueError("this model does not hear: pass --sound none, or name a whisper model")
    with wave.open(str(path)) as file:
        samples = torch.tensor(array.array("h", file.readframes(file.getnframes()))) / 32768
    options = {"language": "en", "num_beams": 1, "max_new_tokens": 128}
    is_long = len(samples) > 30 * 16_000  # Whisper then goes on from timestamp to timestamp
    heard = loaded["listener"](samples.numpy(), generate_kwargs=options, return_timestamps=is_long)
    return str(heard["text"]).strip()


def answer(prompt: str, media: list[tuple[str, Path]]) -> dict[str, Any]:
    """Return the model's text, or a dict with "answer" and more to save. Raise on any failure.

    `media` lists ("image", PNG), ("audio", 16 kHz mono WAV) or ("video", MP4) files.
    """
    if any(kind == "video" for kind, _ in media):
        raise ValueError("this model takes pictures: pass --frames N")
    content = [{"type": "image", "path": str(path)} for kind, path in media if kind == "image"]
    transcript = next((transcribe(path) for kind, path in media if kind == "audio"), None)
    heard = "" if transcript is None else f'Transcript of the audio: "{transcript}"\n'
    messages = [{"role": "user", "content": [*content, {"type": "text", "text": heard + prompt}]}]
    if loaded["system"]:
        messages.insert(
            0, {"role": "system", "content": [{"type": "text", "text": loaded["system"]}]}
        )
    inputs = loaded["processor"].apply_chat_template(
        messages,
        add_generation_prompt=True,
        tokenize=True,
        return_dict=True,
        return_tensors="pt",
    )
    network, decoding, asked = loaded["network"], loaded["decoding"], inputs["input_ids"].shape[1]
    inputs = inputs.to(network.device, dtype=network.dtype)
    # Seeded by the question too, so that its answer depends on no other, and shares no draws.
    asking = b"".join([prompt.encode(), *(path.read_bytes() for _, path in media)])
    torch.manual_seed(zlib.crc32(asking, loaded["seed"]))
    tokens = network.generate(**inputs, **decoding)[0, asked:]
    return {
        "answer": loaded["processor"].decode(tokens, skip_special_tokens=True),
        "finish_reason": "length" if len(tokens) >= decoding["max_new_tokens"] else "stop",
        "prompt_tokens": asked,  # lets the runner check that the sound arrives
        "transcript": transcript,
    }
