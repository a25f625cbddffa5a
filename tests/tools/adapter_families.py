"""The example adapter on a tiny random model of each family that hears. CI has no torch for this.

With a Python that has pytest, hypothesis and all that the adapter needs for every family:

    python -m pytest tests/tools/adapter_families.py

The last test downloads SmolVLM and Whisper, and asks them some cached questions again.
"""

import json
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

import decoybench
from helpers import ROOT, ok, read
from tiny_models import FAMILIES

ADAPTER = ROOT / "eval/transformers_adapter.py"
ONLY_HEAR = ("Qwen2-Audio", "Voxtral")
# Each way of giving a clip has its condition, and its options for `Suite.stage`.
ROUTES = {
    "video file": ("av", {}),
    "video file and WAV": ("av", {"sound": "separate"}),
    "frames and WAV": ("av", {"frames": 2}),
    "sound alone": ("audio_only", {}),
}
EVENTS = decoybench.load("events", ROOT)
QUESTIONS = {(q.id, q.condition): q for q in EVENTS.questions(audio_only=True)}
# These are the SWAP and the MIX clip of one group, which have the very same video stream.
SWAP, MIX = "90025", "90049"


@pytest.fixture(scope="module", params=FAMILIES)
def model(request, tmp_path_factory):
    """The folder of a tiny model, named after its family."""
    folder = tmp_path_factory.mktemp("models") / request.param
    FAMILIES[request.param](folder)
    return folder


def load_adapter(model, **options):
    adapter = SimpleNamespace(**runpy.run_path(str(ADAPTER)))
    adapter.record = adapter.setup(str(model), **options)
    return adapter


@pytest.fixture(scope="module")
def adapter(model):
    return load_adapter(model)


def staged(clip, route):
    condition, options = ROUTES[route]
    return EVENTS.stage(QUESTIONS[clip, condition], "staged", **options)


def first_logits(adapter, media, history=()):
    """Return the logits of the first token that the model writes when the adapter asks it."""
    steps = []
    head = adapter.loaded.network.get_output_embeddings()
    with head.register_forward_hook(lambda _head, _inputs, logits: steps.append(logits[0, -1])):
        adapter.answer("Describe all salient sounds you hear in this clip.", media, history, 1)
    return steps[0]


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("is_earlier_turn", [False, True], ids=["asked", "in history"])
def test_the_logits_change_when_only_the_sound_does(model, adapter, route, is_earlier_turn):
    def logits(clip):
        if is_earlier_turn:
            return first_logits(adapter, [], [("Take a note.", staged(clip, route), "A sound.")])
        return first_logits(adapter, staged(clip, route))

    if model.name in ONLY_HEAR and route != "sound alone":
        with pytest.raises(ValueError, match="--conditions audio_only"):
            logits(SWAP)
        return
    assert torch.equal(logits(SWAP), logits(SWAP))
    change = (logits(SWAP) - logits(MIX)).abs().max().item()
    print(f"{model.name}, {route}: a logit moves by {change:.2g}")
    assert change > 1e-5


@pytest.mark.parametrize("options", [{}, {"frames": 2}], ids=["video file", "frames"])
def test_without_sound_the_logits_follow_the_picture_alone(model, adapter, options):
    def logits(clip):
        media = EVENTS.stage(QUESTIONS[clip, "av"], "staged", sound="none", **options)
        return first_logits(adapter, media)

    if model.name in ONLY_HEAR:
        pytest.skip("it takes no pictures")
    other_picture = "90048"
    assert torch.equal(logits(SWAP), logits(MIX))
    assert not torch.equal(logits(SWAP), logits(other_picture))


def test_each_call_has_its_own_token_cap(adapter):
    media = staged(SWAP, "sound alone")
    head = adapter.loaded.network.get_output_embeddings()
    for cap in (2, 5):
        steps = []
        with head.register_forward_hook(lambda *_, steps=steps: steps.append(None)):
            reply = adapter.answer("Describe the clip.", media, max_tokens=cap)
        assert (len(steps), reply["finish_reason"]) == (cap, "length")
        assert type(reply["prompt_tokens"]) is int


def test_a_video_file_is_read_at_the_recorded_rate_and_size(model, adapter):
    if model.name in ONLY_HEAR:
        pytest.skip("it takes no pictures")
    media = staged(SWAP, "video file")
    smaller = load_adapter(model, max_pixels=5000)
    slower = load_adapter(model, fps=1)
    assert smaller.record["preprocessing"]["video_file"] == {"fps": 2, "max_pixels": 5000}
    assert not torch.equal(first_logits(smaller, media), first_logits(adapter, media))
    usual_tokens = adapter.answer("Describe.", media, max_tokens=1)["prompt_tokens"]
    assert slower.answer("Describe.", media, max_tokens=1)["prompt_tokens"] < usual_tokens


@pytest.mark.parametrize(
    "route",
    [
        "",
        "--frames 2 --sound separate",
        "--conditions audio_only",
        "--conditions neutral_video",
        "--stream",
        "--stream --conditions audio_only",
    ],
)
def test_run_proves_that_the_sound_arrives(model, route):
    if model.name in ONLY_HEAR and "audio_only" not in route:
        pytest.skip("it takes no pictures")
    # A random model that is decoded greedily may repeat a token that is no word, and so fail.
    options = f"--task events --limit 1 --max-tokens 24 --temperature 5 --output run.jsonl {route}"
    ok("run", "--adapter", ADAPTER, "--model", model, *options.split())
    record = json.loads(Path("run.run.json").read_text())
    assert record["sound_check"].startswith("passed") and len(read(Path("run.jsonl"))) == 1


def test_phi4_switches_between_its_two_loras(tmp_path):
    FAMILIES["Phi-4-multimodal"](tmp_path / "phi")
    adapter = load_adapter(tmp_path / "phi")
    for route, lora in (("frames and WAV", "vision"), ("sound alone", "speech")):
        first_logits(adapter, staged(SWAP, route))
        assert adapter.loaded.network.active_adapters() == [lora]


@pytest.mark.parametrize(
    ("run", "options"),
    [
        ("smolvlm-256m", "--task otc"),
        ("clash/smolvlm2-500m-frames-transcript", "--task clash --frames 2 --sound separate"),
        ("audio_event/smolvlm2-500m-frames-only", "--task events --frames 2 --sound none"),
    ],
)
def test_smolvlm_gives_its_cached_answers(run, options):
    settings = json.loads((ROOT / f"predictions/{run}.run.json").read_text())["settings"]
    if settings["task"] == "otc":
        ok("render")
    ok(
        *("run", "--adapter", ADAPTER, "--model", settings["model"], "--name", settings["name"]),
        *("--extra-body", json.dumps(settings["decoding"]), "--skip-sound-check"),
        *("--limit", 6, "--output", "again.jsonl", *options.split()),
    )
    assert read(Path("again.jsonl")) == read(ROOT / f"predictions/{run}.jsonl")[:6]
