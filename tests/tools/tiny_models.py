"""Save tiny models that hear, with random weights, by transformers' own classes.

Each function of FAMILIES takes a folder. The architecture and the processor are the family's real
ones. The tokenizer and the chat template are made up here, in the family's style.
"""

import base64
import json

import tokenizers
import torch
import transformers

WORDS = "Describe all salient sounds you hear in this clip. I hear and user assistant Silence. "
TEXT_SIZES = {
    "hidden_size": 64,
    "intermediate_size": 128,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
}
AUDIO_SIZES = {
    "d_model": 64,
    "encoder_layers": 1,
    "encoder_attention_heads": 2,
    "encoder_ffn_dim": 128,
}
QWEN_VISION_SIZES = {
    "depth": 1,
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_heads": 2,
    "out_hidden_size": 64,
}
QWEN_ROPE = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [4, 6, 6]}
QWEN_MARKS = {
    "image_token": "<|IMAGE|>",
    "audio_token": "<|AUDIO|>",
    "video_token": "<|VIDEO|>",
    "vision_bos_token": "<|vision_bos|>",
    "vision_eos_token": "<|vision_eos|>",
    "audio_bos_token": "<|audio_bos|>",
    "audio_eos_token": "<|audio_eos|>",
}
QWEN_PLACEHOLDERS = {
    "image": "<|vision_bos|><|IMAGE|><|vision_eos|>",
    "video": "<|vision_bos|><|VIDEO|><|vision_eos|>",
    "audio": "<|audio_bos|><|AUDIO|><|audio_eos|>",
}


def chat_template(placeholders):
    """Return a chat template that writes the given placeholder for each kind of media."""
    media = "".join(
        f"{{% elif part.type == '{kind}' %}}{text}" for kind, text in placeholders.items()
    )
    return (
        "{% for m in messages %}<|im_start|>{{ m.role }}\n"
        "{% if m.content is string %}{{ m.content }}{% else %}{% for part in m.content %}"
        "{% if part.type == 'text' %}{{ part.text }}" + media + "{% endif %}"
        "{% endfor %}{% endif %}<|im_end|>\n{% endfor %}"
        "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
    )


def train_tokenizer(marks, texts=()):
    """Return a small tokenizer that knows the words of the texts, and the ids of its marks."""
    pieces = tokenizers.ByteLevelBPETokenizer()
    special_tokens = ["<|endoftext|>", "<|im_start|>", "<|im_end|>", *marks.values()]
    pieces.train_from_iterator(
        [WORDS * 50, *texts], vocab_size=600, special_tokens=special_tokens, show_progress=False
    )
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=pieces._tokenizer,
        eos_token="<|im_end|>",
        pad_token="<|endoftext|>",
        extra_special_tokens=marks,
    )
    return tokenizer, {name: tokenizer.convert_tokens_to_ids(mark) for name, mark in marks.items()}


def save(folder, processor, model_class, config):
    """Save a processor and a model with seeded random weights, and return the model."""
    processor.save_pretrained(folder)
    torch.manual_seed(0)
    model = model_class(config)
    model.save_pretrained(folder)
    return model


def qwen_omni_processor(processor_class, tokenizer, patch_size):
    """Return a processor that makes at most 16 tokens of a picture."""
    size = {"shortest_edge": (4 * patch_size) ** 2, "longest_edge": (8 * patch_size) ** 2}
    return processor_class(
        transformers.Qwen2VLImageProcessor(size=size, patch_size=patch_size),
        transformers.Qwen2VLVideoProcessor(size=size, patch_size=patch_size),
        transformers.WhisperFeatureExtractor(feature_size=128, chunk_length=10),
        tokenizer,
        chat_template(QWEN_PLACEHOLDERS),
    )


def qwen_thinker_ids(ids):
    """Return the ids of the marks around media, under the names that a thinker's config uses."""
    return {
        "audio_start_token_id": ids["audio_bos_token"],
        "audio_end_token_id": ids["audio_eos_token"],
        "vision_start_token_id": ids["vision_bos_token"],
        "vision_end_token_id": ids["vision_eos_token"],
    }


def qwen2_5_omni(folder, texts=()):
    tokenizer, ids = train_tokenizer(QWEN_MARKS, texts)
    thinker = {
        "audio_config": AUDIO_SIZES | {"output_dim": 64},
        "vision_config": QWEN_VISION_SIZES | {"fullatt_block_indexes": [0]},
        "text_config": TEXT_SIZES | {"vocab_size": len(tokenizer), "rope_parameters": QWEN_ROPE},
        **{f"{kind}_token_index": ids[f"{kind}_token"] for kind in QWEN_PLACEHOLDERS},
        **qwen_thinker_ids(ids),
    }
    config = transformers.Qwen2_5OmniConfig(thinker_config=thinker, enable_audio_output=False)
    processor = qwen_omni_processor(transformers.Qwen2_5OmniProcessor, tokenizer, patch_size=14)
    save(folder, processor, transformers.Qwen2_5OmniForConditionalGeneration, config)
    torch.save({"Chelsie": {}}, folder / "spk_dict.pt")  # Loading needs a list of voices.


def qwen3_omni(folder):
    tokenizer, ids = train_tokenizer(QWEN_MARKS)
    experts = {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 32}
    vocabulary = {"vocab_size": len(tokenizer), "rope_parameters": QWEN_ROPE}
    thinker = {
        "audio_config": AUDIO_SIZES | {"output_dim": 64, "downsample_hidden_size": 16},
        "vision_config": QWEN_VISION_SIZES | {"deepstack_visual_indexes": [0]},
        "text_config": TEXT_SIZES | experts | vocabulary,
        "position_id_per_seconds": 13,
        **{f"{kind}_token_id": ids[f"{kind}_token"] for kind in QWEN_PLACEHOLDERS},
        **qwen_thinker_ids(ids),
    }
    config = transformers.Qwen3OmniMoeConfig(thinker_config=thinker, enable_audio_output=False)
    processor = qwen_omni_processor(transformers.Qwen3OmniMoeProcessor, tokenizer, patch_size=16)
    save(folder, processor, transformers.Qwen3OmniMoeForConditionalGeneration, config)


def qwen2_audio(folder):
    tokenizer, ids = train_tokenizer(QWEN_MARKS)
    processor = transformers.Qwen2AudioProcessor(
        transformers.WhisperFeatureExtractor(feature_size=128), tokenizer
    )
    config = transformers.Qwen2AudioConfig(
        audio_config=AUDIO_SIZES,
        text_config=TEXT_SIZES | {"model_type": "qwen2", "vocab_size": len(tokenizer)},
        audio_token_index=ids["audio_token"],
    )
    save(folder, processor, transformers.Qwen2AudioForConditionalGeneration, config)


def gemma3n(folder):
    """Gemma 3n wants its text's tokens first, then those for pictures, then those for sound."""
    tokenizer, ids = train_tokenizer({"boi_token": "<boi>", "boa_token": "<boa>"})
    text_tokens = len(tokenizer)
    late_marks = {"eoi_token": "<eoi>", "image_token": "<img>"}
    late_marks |= {"eoa_token": "<eoa>", "audio_token": "<snd>"}
    tokenizer.add_tokens(list(late_marks.values()), special_tokens=True)
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer.backend_tokenizer,
        eos_token="<|im_end|>",
        pad_token="<|endoftext|>",
        extra_special_tokens={"boi_token": "<boi>", "boa_token": "<boa>"} | late_marks,
    )
    ids |= {name: tokenizer.convert_tokens_to_ids(mark) for name, mark in late_marks.items()}
    processor = transformers.Gemma3nProcessor(
        transformers.Gemma3nAudioFeatureExtractor(),
        transformers.SiglipImageProcessor(size={"height": 64, "width": 64}),
        tokenizer,
        chat_template({"image": "<img>", "audio": "<snd>"}),
    )
    text_config = TEXT_SIZES | {
        "vocab_size": len(tokenizer),
        "vocab_size_per_layer_input": text_tokens,
        "hidden_size_per_layer_input": 8,
        "head_dim": 32,
        "num_kv_shared_layers": 0,
        "layer_types": ["sliding_attention", "full_attention"],
    }
    vision_config = {"model_args": {"channel_multiplier": 0.1}}
    audio_config = {"hidden_size": 32, "conf_num_attention_heads": 2, "conf_num_hidden_layers": 1}
    config = transformers.Gemma3nConfig(
        text_config=text_config,
        vision_config=vision_config | {"vocab_offset": text_tokens, "vocab_size": 2},
        audio_config=audio_config | {"vocab_offset": text_tokens + 2, "vocab_size": 2},
        **{f"{name}_id": number for name, number in ids.items()},
    )
    save(folder, processor, transformers.Gemma3nForConditionalGeneration, config)


def phi4_multimodal(folder):
    """As in the published checkpoint, the LoRA weights for speech and for vision lie apart."""
    import peft

    tokenizer, ids = train_tokenizer({"image_token": "<|image|>", "audio_token": "<|audio|>"})
    processor = transformers.Phi4MultimodalProcessor(
        transformers.Phi4MultimodalImageProcessor(dynamic_hd=1),
        transformers.Phi4MultimodalFeatureExtractor(),
        tokenizer,
        chat_template=chat_template({"image": "<|image|>", "audio": "<|audio|>"}),
    )
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    channels = ("ext_pw_out_channel", "depthwise_separable_out_channel", "nemo_conv_channels")
    audio_config = sizes | dict.fromkeys(channels, 32) | {"num_blocks": 2}
    config = transformers.Phi4MultimodalConfig(
        vision_config=sizes | {"num_hidden_layers": 2, "image_token_id": ids["image_token"]},
        audio_config=audio_config | {"audio_token_id": ids["audio_token"]},
        vocab_size=len(tokenizer),
        bos_token_id=None,
        eos_token_id=tokenizer.eos_token_id,
        pad_token_id=tokenizer.pad_token_id,
        **TEXT_SIZES,
    )
    model = save(folder, processor, transformers.Phi4MultimodalForCausalLM, config)
    model.generation_config.suppress_tokens = list(ids.values())  # It fails if it writes a mark.
    model.generation_config.save_pretrained(folder)
    for name in ("speech", "vision"):
        lora = peft.LoraConfig(target_modules=["qkv_proj"], init_lora_weights=False)
        tuned = peft.get_peft_model(model, lora)
        tuned.save_pretrained(folder / f"{name}-lora")
        model = tuned.unload()


def voxtral(folder):
    """Voxtral's tokenizer is a file for mistral-common, here with a token for each byte."""
    names = {0: "<unk>", 1: "<s>", 2: "</s>", 3: "[INST]", 4: "[/INST]", 11: "<pad>"}
    names |= {5: "[AVAILABLE_TOOLS]", 6: "[/AVAILABLE_TOOLS]", 7: "[TOOL_RESULTS]"}
    names |= {8: "[/TOOL_RESULTS]", 9: "[TOOL_CALLS]", 10: "[IMG]", 19: "[TOOL_CONTENT]"}
    names |= {14: "[PREFIX]", 15: "[MIDDLE]", 16: "[SUFFIX]"}
    names |= {17: "[SYSTEM_PROMPT]", 18: "[/SYSTEM_PROMPT]"}
    names |= {24: "[AUDIO]", 25: "[BEGIN_AUDIO]", 34: "[TRANSCRIBE]"}
    special_count = 40
    vocabulary_size = special_count + 256
    tekken = {
        "config": {
            "pattern": r"\s+|\S+",
            "num_vocab_tokens": 256,
            "default_vocab_size": vocabulary_size,
            "default_num_special_tokens": special_count,
            "version": "v7",
        },
        "vocab": [
            {"rank": byte, "token_bytes": base64.b64encode(bytes([byte])).decode(), "token_str": ""}
            for byte in range(256)
        ],
        "special_tokens": [
            {"rank": rank, "token_str": names.get(rank, f"<SPECIAL_{rank}>"), "is_control": True}
            for rank in range(special_count)
        ],
        "audio": {
            "sampling_rate": 16000,
            "frame_rate": 12.5,
            "chunk_length_s": 30.0,
            "audio_encoding_config": {"num_mel_bins": 128, "hop_length": 160, "window_size": 400},
        },
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "tekken.json").write_text(json.dumps(tekken))
    config = transformers.VoxtralConfig(
        audio_config=TEXT_SIZES | {"intermediate_size": 4 * TEXT_SIZES["hidden_size"]},
        text_config=TEXT_SIZES | {"vocab_size": vocabulary_size, "head_dim": 32},
        audio_token_id=24,
    )
    feature_extractor = transformers.WhisperFeatureExtractor(feature_size=128)
    feature_extractor._processor_class = "VoxtralProcessor"
    save(folder, feature_extractor, transformers.VoxtralForConditionalGeneration, config)


FAMILIES = {
    "Qwen2.5-Omni": qwen2_5_omni,
    "Qwen3-Omni": qwen3_omni,
    "Gemma-3n": gemma3n,
    "Phi-4-multimodal": phi4_multimodal,
    "Qwen2-Audio": qwen2_audio,
    "Voxtral": voxtral,
}
