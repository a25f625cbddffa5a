"""The llama.cpp preset against the real llama-server, which is too heavy for CI.

    micromamba create -y -p ENV -c conda-forge "llama.cpp=*=cpu*" python=3.11 pip
    ENV/bin/python -m pip install gguf huggingface_hub Pillow
    ENV/bin/python tests/tools/server_llama_cpp.py FOLDER

It converts SmolVLM-256M-Instruct to GGUF in FOLDER, once, and serves it on loopback. It asks the
starter suite's first OTC questions, and compares their labels with those of the cached answers,
which the same model gave through transformers. Then it streams a clip. It follows the remedies of
the two stops that this server causes.
"""

import json
import os
import socket
import struct
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import gguf
import numpy
from huggingface_hub import hf_hub_download

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT))

import decoybench  # noqa: E402

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
TEXT_FILE, VISION_FILE = "smolvlm-256m.gguf", "mmproj.gguf"
QUESTIONS = 48


def hub_json(name):
    return json.loads(Path(hf_hub_download(MODEL, name)).read_text(encoding="utf-8"))


def weights():
    """Yield the name and the values of each tensor. They are stored as bfloat16."""
    content = Path(hf_hub_download(MODEL, "model.safetensors")).read_bytes()
    (header_size,) = struct.unpack_from("<Q", content)
    data = memoryview(content)[8 + header_size :]
    for name, tensor in json.loads(content[8 : 8 + header_size]).items():
        if name != "__metadata__":
            start, end = tensor["data_offsets"]
            bits = numpy.frombuffer(data[start:end], "<u2").astype("<u4") << 16
            yield name, bits.view("<f4").reshape(tensor["shape"])


def add_tensor(writer, names, name, values):
    """Add a tensor under llama.cpp's name for it. Only matrices are stored as float16."""
    is_matrix = values.ndim == 2 and "position_embedding" not in name
    own_name = names.get_name(name, try_suffixes=(".weight", ".bias"))
    writer.add_tensor(own_name, values.astype("<f2") if is_matrix else values)


def save(writer):
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def add_tokenizer(writer):
    tokenizer = hub_json("tokenizer.json")
    special = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | special
    tokens = sorted(ids, key=ids.get)
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if text in special else kinds.NORMAL for text in tokens])
    writer.add_token_merges([" ".join(pair) for pair in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(ids["<|im_start|>"])
    writer.add_eos_token_id(ids["<end_of_utterance>"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(hub_json("chat_template.json")["chat_template"])


def convert_language_model(path):
    config = hub_json("config.json")["text_config"]
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    add_tokenizer(writer)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, values in weights():
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # llama.cpp rotates neighbouring rows of a head, and transformers its two halves.
            halves = values.reshape(-1, 2, config["head_dim"] // 2, values.shape[1])
            values = halves.swapaxes(1, 2).reshape(values.shape)
        if name.startswith(("model.text_model", "lm_head")):
            add_tensor(writer, names, name.replace("text_model.", ""), values)
    save(writer)


def convert_vision_model(path):
    whole = hub_json("config.json")
    config = whole["vision_config"]
    preprocessing = hub_json("preprocessor_config.json")
    writer = gguf.GGUFWriter(path, "clip")
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type(gguf.VisionProjectorType.IDEFICS3)
    writer.add_vision_projection_dim(whole["text_config"]["hidden_size"])
    writer.add_vision_projector_scale_factor(whole["scale_factor"])
    writer.add_vision_image_size(config["image_size"])
    writer.add_vision_patch_size(config["patch_size"])
    writer.add_vision_embedding_length(config["hidden_size"])
    writer.add_vision_feed_forward_length(config["intermediate_size"])
    writer.add_vision_block_count(config["num_hidden_layers"])
    writer.add_vision_head_count(config["num_attention_heads"])
    writer.add_vision_attention_layernorm_eps(config["layer_norm_eps"])
    writer.add_vision_use_gelu(True)
    writer.add_vision_image_mean(preprocessing["image_mean"])
    writer.add_vision_image_std(preprocessing["image_std"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.MMPROJ, config["num_hidden_layers"])
    for name, values in weights():
        if name.startswith(("model.vision_model", "model.connector")):
            add_tensor(writer, names, name, values)
    save(writer)


@contextmanager
def serving(folder):
    """Yield the address of a llama-server on a free loopback port, once it has loaded the model."""
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    command = [Path(sys.executable).with_name("llama-server"), "--host", "127.0.0.1"]
    command += ["--port", str(port), "-m", folder / TEXT_FILE, "--mmproj", folder / VISION_FILE]
    # conda-forge's own kernels use no AVX. With these settings, BLAS encodes the pictures instead.
    command += ["--threads", "1", "--flash-attn", "off"]
    environment = os.environ | {"MTMD_BACKEND_DEVICE": "BLAS", "MKL_NUM_THREADS": "1"}
    address = f"http://127.0.0.1:{port}/v1"
    with (
        (folder / "server.log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log, env=environment) as server,
    ):
        try:
            while not is_ready(address):
                assert server.poll() is None, f"the server has stopped; see {log.name}"
                time.sleep(1)
            yield address
        finally:
            server.terminate()


def is_ready(address):
    with suppress(OSError), urllib.request.urlopen(f"{address}/health"):
        return True
    return False


def run_command(status, *arguments):
    """Run a command, which must exit with this status. Show what it says, and return that."""
    command = [sys.executable, ROOT / "benchmark.py", *map(str, arguments)]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    print("$", *arguments, f"\n{done.stdout}", flush=True)
    assert done.returncode == status
    return done.stdout


def labels(path):
    """Return the label of each answer. Texts vary, as llama.cpp's prompt has other tokens."""
    suite = decoybench.load("otc", ROOT, scoring="semantic")
    rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    return {row["request_id"]: suite.label(row["request_id"], row["answer"]).label for row in rows}


def try_otc(asking, work):
    run_command(0, "render", "--release", ROOT, "--output", work / "images")
    output = work / "otc.jsonl"
    run = (*asking, "--task", "otc", "--images", work / "images", "--output", output)
    run += ("--limit", QUESTIONS)
    assert f"--served-as {TEXT_FILE}" in run_command(2, *run)
    run_command(0, *run, "--served-as", TEXT_FILE)
    run_command(0, "evaluate", "--predictions", output, "--allow-partial")
    cached = labels(ROOT / "predictions/smolvlm-256m.jsonl")
    same = sum(cached[name] == label for name, label in labels(output).items())
    print(f"{same} of {QUESTIONS} answers have the label that they have through transformers.")
    assert same > QUESTIONS / 2


def try_a_streamed_clip(asking, work):
    """SmolVLM does not hear, so this runs only as a deaf reference."""
    run = (*asking, "--served-as", TEXT_FILE, "--task", "clash", "--output", work / "clash.jsonl")
    run += ("--conditions", "av,neutral_video", "--stream", 2, "--frames", 1, "--limit", 2)
    run += ("--max-tokens", 32)
    assert "--sound none" in run_command(2, *run)
    run_command(0, *run, "--sound", "none")
    print((work / "clash.jsonl").read_text(encoding="utf-8"))


def main(folder):
    if not (folder / VISION_FILE).exists():
        folder.mkdir(parents=True, exist_ok=True)
        convert_language_model(folder / TEXT_FILE)
        convert_vision_model(folder / VISION_FILE)
    with serving(folder) as address, tempfile.TemporaryDirectory() as work:
        asking = ("run", "--release", ROOT, "--model", MODEL, "--preset", "llama.cpp")
        asking += ("--base-url", address, "--workers", 1)
        try_otc(asking, Path(work))
        try_a_streamed_clip(asking, Path(work))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
