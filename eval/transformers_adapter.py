"""An example adapter for `benchmark.py run --adapter`, and a template for your own.

It runs a model of Hugging Face transformers, greedily unless --temperature is given.

- Qwen2.5-Omni, Qwen3-Omni, Gemma 3n and Phi-4-multimodal see and hear. They take the video file,
  frames with a WAV (--frames N --sound separate), or the sound alone.
- Qwen2-Audio and Voxtral only hear. Pass --conditions audio_only.
- An image-text model, such as SmolVLM, only sees. Give it no sound (--sound none), or Whisper's
  transcript of it (--sound separate --extra-body '{"whisper": "openai/whisper-base"}').

Needs: python -m pip install torch torchvision torchcodec transformers Pillow num2words
Gemma 3n also needs timm, Phi-4-multimodal needs peft, and Voxtral needs "mistral-common[audio]".
"""

import array
import hashlib
import math
import wave
import zlib
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
import transformers

Media = Sequence[tuple[str, Path]]  # Each is an "image", an "audio" (a 16 kHz WAV) or a "video".
Json = dict[str, Any]

QWEN_OMNI_PROCESSORS = ("Qwen2_5OmniProcessor", "Qwen3OmniMoeProcessor")
WEIGHT_FILES = ("*.safetensors", "*model*.bin", "*-lora/*.safetensors")
library: Any = transformers
loaded = SimpleNamespace()  # `setup` keeps the model and its settings here.


def setup(
    model: str,
    whisper: str = "",
    split_images: bool = False,
    fps: float = 2.0,
    max_pixels: int = 768 * 28 * 28,
    system: str = "",
    seed: int = 0,
    temperature: float = 0.0,
) -> Json:
    """Load the model, once, and return what the run record should say of it.

    From a video file, the model gets `fps` frames a second, of at most `max_pixels` pixels each.
    """
    device = "cuda" if torch.cuda.is_available() else "cpu"
    dtype = torch.bfloat16 if device == "cuda" else torch.float32
    load_model(model, dtype, device, split_images)
    if loaded.is_qwen_omni:  # A checkpoint may set a lower limit of its own.
        max_pixels = min(max_pixels, loaded.processor.video_processor.size["longest_edge"])
    loaded.whisper = whisper and library.pipeline(
        "automatic-speech-recognition", whisper, device=device
    )
    loaded.decoding = {"do_sample": temperature > 0}
    if temperature:
        loaded.decoding["temperature"] = temperature
    vars(loaded).update(fps=fps, max_pixels=max_pixels, system=system, seed=seed)
    return {
        "revision": revision(model),
        "precision": f"{dtype} on {device}",
        "preprocessing": {
            "split_images": split_images,
            "video_file": {"fps": fps, "max_pixels": max_pixels},
            "whisper": whisper and f"{whisper}@{revision(whisper)}",
        },
        "decoding": loaded.decoding,
        "versions": {"torch": torch.__version__, "transformers": transformers.__version__},
    }


def load_model(model: str, dtype: Any, device: str, split_images: bool) -> None:
    """Put the model's processor and its network that writes text into `loaded`."""
    processor = library.AutoProcessor.from_pretrained(model)
    if hasattr(getattr(processor, "image_processor", None), "do_image_splitting"):
        processor.image_processor.do_image_splitting = split_images
    # Before version 5, transformers has only the class for models that see.
    auto = getattr(library, "AutoModelForMultimodalLM", library.AutoModelForImageTextToText)
    network = auto.from_pretrained(model, dtype=dtype)
    network = getattr(network, "thinker", network)  # The rest of Qwen Omni makes speech.
    loaded.is_qwen_omni = type(processor).__name__ in QWEN_OMNI_PROCESSORS
    if loaded.is_qwen_omni:  # Its thinker may not know which token ends an answer.
        end_of_turn = processor.tokenizer.convert_tokens_to_ids("<|im_end|>")
        network.generation_config.eos_token_id = end_of_turn
    is_phi4 = type(processor).__name__ == "Phi4MultimodalProcessor"
    if is_phi4:  # Its processor loads no chat template, though its tokenizer does.
        processor.chat_template = processor.chat_template or processor.tokenizer.chat_template
    loaded.has_loras = is_phi4 and library.utils.has_file(model, "speech-lora/adapter_config.json")
    if loaded.has_loras:  # The published Phi-4 has one LoRA for sound alone, and one for pictures.
        for name in ("speech", "vision"):
            network.load_adapter(model, name, adapter_kwargs={"subfolder": f"{name}-lora"})
    loaded.modalities = getattr(network, "input_modalities", ("image", "text"))
    loaded.network = network.to(device)
    loaded.processor = processor


def revision(model: str) -> str:
    """Return the commit of a model from the hub, or the hash of the weights in a local folder."""
    folder = Path(library.utils.cached_file(model, "config.json")).parent
    if not Path(model).is_dir():
        return folder.name
    digest = hashlib.sha256()
    for path in sorted(path for pattern in WEIGHT_FILES for path in folder.glob(pattern)):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return f"sha256:{digest.hexdigest()}"


def answer(
    prompt: str,
    media: Media,
    history: Sequence[tuple[str, Media, str]] = (),
    max_tokens: int = 512,
) -> Json:
    """Return the model's text under "answer", with notes to save beside it. Raise on any failure.

    `history` has the earlier turns of a streamed clip, each as its prompt, media and reply.
    """
    messages = [message("system", loaded.system)] if loaded.system else []
    for earlier_prompt, earlier_media, reply in history:
        earlier_message, _ = user_message(earlier_prompt, earlier_media)
        messages += [earlier_message, message("assistant", reply)]
    last_message, transcript = user_message(prompt, media)
    every_file = [file for _, files, _ in history for file in files] + list(media)
    inputs = encode([*messages, last_message], every_file)
    if loaded.has_loras:
        has_pictures = any(kind != "audio" for kind, _ in every_file)
        loaded.network.set_adapter("vision" if has_pictures else "speech")
    # The seed depends on the question, so that its answer shares no random draws with another's.
    question = b"".join([prompt.encode(), *(path.read_bytes() for _, path in every_file)])
    torch.manual_seed(zlib.crc32(question, loaded.seed))
    output = loaded.network.generate(**inputs, **loaded.decoding, max_new_tokens=max_tokens)
    prompt_tokens = inputs["input_ids"].shape[1]
    tokens = output[0, prompt_tokens:]
    return {
        "answer": loaded.processor.decode(tokens, skip_special_tokens=True),
        "finish_reason": "length" if len(tokens) >= max_tokens else "stop",
        "prompt_tokens": prompt_tokens,  # With this, `run` checks that the media arrive.
        "transcript": transcript,
    }


def message(role: str, text: str, parts: Sequence[Json] = ()) -> Json:
    """Return a chat message that holds any parts, such as pictures, and then the text."""
    return {"role": role, "content": [*parts, {"type": "text", "text": text}]}


def user_message(prompt: str, media: Media) -> tuple[Json, str | None]:
    """Return the message that holds a prompt and its media, and Whisper's transcript if any."""
    kinds = {kind for kind, _ in media}
    if kinds - {"audio"} and "image" not in loaded.modalities:
        raise ValueError("this model takes no pictures. Pass --conditions audio_only.")
    can_take_wav = loaded.whisper or "audio" in loaded.modalities
    can_take_soundtrack = "audio" in loaded.modalities and not loaded.whisper
    uses_soundtrack = is_sound_in_video(media)
    if ("audio" in kinds and not can_take_wav) or (uses_soundtrack and not can_take_soundtrack):
        raise ValueError(
            "this model does not hear. Pass --sound none, or for a transcript, --sound separate "
            """--extra-body '{"whisper": "openai/whisper-base"}'."""
        )
    parts: list[Json] = []
    transcript = None
    for kind, path in media:
        if kind == "audio" and loaded.whisper:
            transcript = transcribe(path)
            prompt = f'Transcript of the audio: "{transcript}"\n{prompt}'
        elif kind == "video" and not loaded.is_qwen_omni:
            parts += [{"type": "image", "image": frame} for frame in frames_of(path)]
            if uses_soundtrack:
                parts.append({"type": "audio", "path": str(path)})
        else:
            parts.append({"type": kind, "path": str(path)})
    return message("user", prompt, parts), transcript


def encode(messages: list[Json], media: Media) -> Json:
    """Return a conversation as the arguments of the network's `generate`."""
    processor_options: Json = {}
    network_options: Json = {}
    if loaded.is_qwen_omni and any(kind == "video" for kind, _ in media):
        fewest_pixels = loaded.processor.video_processor.size["shortest_edge"]
        size = {"shortest_edge": fewest_pixels, "longest_edge": loaded.max_pixels}
        sampling = {"do_sample_frames": True, "fps": loaded.fps, "size": size}
        sampling["cap_pixels_per_frame"] = False  # A long video keeps the recorded size too.
        processor_options["processor_kwargs"] = {"videos_kwargs": sampling}
        processor_options["load_audio_from_video"] = is_sound_in_video(media)
        network_options["use_audio_in_video"] = is_sound_in_video(media)
    inputs = loaded.processor.apply_chat_template(
        messages,
        add_generation_prompt=True,
        tokenize=True,
        return_dict=True,
        return_tensors="pt",
        **processor_options,
    )
    return {**inputs.to(loaded.network.device, dtype=loaded.network.dtype), **network_options}


def is_sound_in_video(media: Media) -> bool:
    """Return whether the sound is a video's own soundtrack, with no WAV file beside the video."""
    kinds = {kind for kind, _ in media}
    if kinds != {"video"}:
        return False
    from torchcodec.decoders import get_container_metadata  # Only a video file needs torchcodec.

    streams = (stream for _, path in media for stream in get_container_metadata(path).streams)
    return any(stream.media_type == "audio" for stream in streams)


def frames_of(video: Path) -> list[Any]:
    """Return evenly spaced frames of a video as Pillow images, at the set rate and size."""
    from PIL import Image
    from torchcodec.decoders import VideoDecoder

    decoder = VideoDecoder(video, dimension_order="NHWC")
    count = max(1, round(decoder.metadata.duration_seconds * loaded.fps))
    indices = [int(len(decoder) * (number + 0.5) / count) for number in range(count)]
    frames = [Image.fromarray(decoder[index].numpy()) for index in indices]
    width, height = frames[0].size
    scale = min(1, math.sqrt(loaded.max_pixels / (width * height)))
    return [frame.resize((int(width * scale), int(height * scale))) for frame in frames]


def transcribe(path: Path) -> str:
    """Return the English speech that Whisper hears in a WAV file."""
    with wave.open(str(path)) as file:
        samples = torch.tensor(array.array("h", file.readframes(file.getnframes()))) / 32768
    options = {"language": "en", "num_beams": 1, "max_new_tokens": 128}
    is_long = len(samples) > 30 * 16_000  # Whisper needs timestamps to go on past 30 seconds.
    heard = loaded.whisper(samples.numpy(), generate_kwargs=options, return_timestamps=is_long)
    return str(heard["text"]).strip()
