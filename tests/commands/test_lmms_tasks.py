"""What the lmms-eval tasks send to each wrapper. harness_lmms.py runs them in the real harness."""

import math
import runpy
import sys
from pathlib import Path

import pytest

import decoybench
from helpers import program


@pytest.fixture
def tasks(monkeypatch, tmp_path):
    """Return a function that loads the tasks as under a command line of lmms-eval."""
    program("ffmpeg")
    datasets = type("datasets", (), {"Dataset": type("Dataset", (), {"from_list": list})})
    monkeypatch.setitem(sys.modules, "datasets", datasets)
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])

    def load(command, **variables):
        monkeypatch.setattr(sys, "argv", ["lmms-eval", "--model_args", "a=b", *command.split()])
        for name, value in variables.items():
            monkeypatch.setenv(f"DECOYBENCH_{name}", value)
        own = runpy.run_path(str(decoybench.PLUGINS / "lmms_tasks.py"))
        return own, own["__getattr__"]("clash_docs")(None)

    return load


@pytest.mark.parametrize(
    ("command", "variables", "said"),
    [
        ("--model sglang", {}, "drops the sound"),
        ("--model=vllm_generate", {}, "drops the sound"),
        ("", {"WRAPPER": "video_salmonn_2"}, "drops the sound"),
        ("--model openai_compatible --force_simple", {}, "drops the sound"),
        ("--model phi4_multimodal", {}, "--force_simple"),
        ("--model ola", {}, "one condition at a time"),
        ("--model vita", {"FRAMES": "4"}, "deaf or fails with frames"),
        ("--model qwen2_5_omni --force_simple", {"FRAMES": "4"}, "deaf or fails with frames"),
        ("--model qwen2_5_vl", {}, "not known to pass on"),
    ],
)
def test_a_wrapper_that_would_lose_a_part_is_stopped(tasks, command, variables, said):
    with pytest.raises(SystemExit, match=said):
        tasks(command, **variables)


@pytest.mark.parametrize(
    ("command", "variables", "function", "kinds"),
    [
        ("--model qwen2_5_omni", {}, "doc_to_messages", ["mp4", "wav"]),
        ("--model gemini_api", {"FRAMES": "1"}, "doc_to_messages", ["Image", "wav"]),
        ("--model vllm", {}, "doc_to_messages", ["mp4", "data:audio/wav"]),
        ("--model minicpm_o", {"FRAMES": "1"}, "doc_to_messages", ["png", "wav"]),
        ("--model phi4_multimodal --force_simple", {}, "doc_to_visual", ["mp4", "dict"]),
        ("--model vita", {}, "doc_to_visual", ["dict", "mp4"]),
        ("--model ola", {"CONDITIONS": "av"}, "doc_to_visual", ["mp4"]),
        ("--model ola", {"CONDITIONS": "audio_only"}, "doc_to_visual", ["dict"]),
    ],
)
def test_a_wrapper_gets_what_it_can_take(tasks, command, variables, function, kinds, capsys):
    def kind(part):
        return part.split(";")[0].split(".")[-1] if type(part) is str else type(part).__name__

    own, docs = tasks(command, **variables)
    sent = own[function](docs[0])
    if function == "doc_to_messages":
        sent = [part["url"] for part in sent[0]["content"][:-1]]
    assert list(map(kind, sent)) == kinds and not capsys.readouterr().err


def test_the_scorers_warning_is_given_once(tasks, capsys):
    own, docs = tasks("--model qwen2_5_vl", SKIP_SOUND_CHECK="1")
    rows = [own["process_results"](doc, ["twelve"])["failures"] for doc in docs]
    for metric in own["__getattr__"]("clash_metrics"):
        metric["aggregation"](rows)
    said = capsys.readouterr().err
    assert said.count("it may be guessing") == 1


def test_a_misread_run_has_no_plain_rate_and_a_null_reply_gives_none_at_all(tasks):
    own, docs = tasks("--model vllm")
    suite, metrics = decoybench.load("clash"), own["__getattr__"]("clash_metrics")
    gold = [suite.references(doc["id"]) for doc in docs]
    said = [f"The speaker says {g['audio']}, but the subtitle shows {g['subtitle']}." for g in gold]

    def table():
        results = zip(docs, said, strict=True)
        rows = [own["process_results"](doc, [text])["failures"] for doc, text in results]
        return {metric["metric"]: metric["aggregation"](rows) for metric in metrics}

    assert math.isnan(table()["av/audio"]) and table()["semantic/av/audio"] == 100
    said[0] = None
    assert table()["failures"] == 1 and math.isnan(table()["semantic/av/audio"])
