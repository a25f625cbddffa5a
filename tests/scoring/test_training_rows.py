"""The shape of `Suite.dataset`'s rows. tools/trainers_*.py put them through the real trainers."""

import json
import re
import runpy
import sys
import wave
from pathlib import Path

import pytest

import decoybench
from decoylib.base import media
from helpers import ROOT, ok, program, read, write

FORMS = [
    *(("ms-swift", kind) for kind in ("sft", "dpo", "grpo")),
    *(("llama-factory", kind) for kind in ("sft", "dpo")),
    ("verl", "grpo"),
]


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """A suite with one case of each task. The tests share the media that they stage in it."""
    program("ffmpeg")
    folder = tmp_path_factory.mktemp("training") / "suite"
    ok("subset", "--release", ROOT, "--size", 1, "--output", folder)
    return folder


@pytest.fixture
def compute_score(monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    return runpy.run_path(str(decoybench.PLUGINS / "verl_reward.py"))["compute_score"]


def rows_of(release, task, trainer, kind, **options):
    suite = decoybench.load(task, release)
    stage = None if task == "otc" else release / "staged"
    return suite, suite.dataset(kind, trainer=trainer, stage=stage, **options)


def test_trls_rows():
    suite = decoybench.load("otc", ROOT)
    for kind, keys in (("grpo", ()), ("sft", ("completion",)), ("dpo", ("chosen", "rejected"))):
        rows = suite.dataset(kind)
        assert json.loads(json.dumps(rows)) == rows
        assert {tuple(row) for row in rows} == {("id", "condition", "image", "prompt", *keys)}
        assert "donor-check" not in {row["condition"] for row in rows}
        for row in rows:
            assert row["prompt"][0]["role"] == "user" and Path(row["image"]).is_absolute()
            assert [suite.reward(row["id"], row[key]) for key in keys] == [1, 0][: len(keys)]


@pytest.mark.parametrize(("trainer", "kind"), FORMS)
@pytest.mark.parametrize("task", ["otc", "events", "clash", "probes"])
def test_a_row_has_a_tag_for_each_file_and_its_answers(release, task, trainer, kind):
    suite, rows = rows_of(release, task, trainer, kind)
    prompts = {question.id: question.prompt for question in suite.questions()}
    assert json.loads(json.dumps(rows)) == rows and len({tuple(row) for row in rows}) == 1
    for row in rows:
        question, *answers = row["prompt" if trainer == "verl" else "messages"]
        kinds = {"av": ["video", "audio"], "audio_only": ["audio"]}.get(row["condition"], ["image"])
        tags = "".join(f"<{medium}>" for medium in kinds)
        assert question == {"role": "user", "content": tags + prompts[row["id"]]}
        for medium, suffix in (("image", ".png"), ("video", ".mp4"), ("audio", ".wav")):
            assert [Path(path).suffix for path in row[f"{medium}s"]] == [suffix] * (medium in kinds)
        answers += [row[key] for key in ("chosen", "rejected", "rejected_response") if key in row]
        rewards = [suite.reward(row["id"], answer) for answer in answers]
        assert rewards == {"grpo": [], "sft": [1], "dpo": [1, 0]}[kind]


def test_llama_factorys_list_of_datasets_names_every_column(release):
    entries = json.loads((decoybench.PLUGINS / "dataset_info.json").read_text())
    for kind in ("sft", "dpo"):
        _, (row, *_) = rows_of(release, "clash", "llama-factory", kind)
        columns = entries[f"decoybench_{kind}"]["columns"].values()
        assert set(columns) == row.keys() - {"id", "condition"}


def test_a_clips_sound_comes_once_and_whole(release):
    suite, (with_video, sound_alone) = rows_of(release, "clash", "ms-swift", "sft")
    seconds = media.stream(suite.questions()[0].media[0][1], "audio")["seconds"]
    assert list(media.probe(Path(*with_video["videos"]))) == ["video"]
    for row in (with_video, sound_alone):
        with wave.open(*row["audios"]) as sound:
            assert sound.getnframes() / sound.getframerate() == pytest.approx(seconds, abs=0.1)


def test_frames_stand_in_for_the_video(release):
    _, (row,) = rows_of(release, "clash", "ms-swift", "sft", frames=2, conditions="av")
    assert re.findall("<.*?>", row["messages"][0]["content"]) == ["<image>", "<image>", "<audio>"]
    assert [Path(path).name for path in row["images"]] == ["frame0.png", "frame1.png"]
    assert row["videos"] == []


def test_the_neutral_videos_row_has_the_same_sound_and_another_video(release):
    _, (real, neutral) = rows_of(release, "clash", "ms-swift", "sft", conditions="av,neutral_video")
    assert Path(*neutral["audios"]).read_bytes() == Path(*real["audios"]).read_bytes()
    assert Path(*neutral["videos"]).read_bytes() != Path(*real["videos"]).read_bytes()


@pytest.mark.parametrize(
    ("task", "kind", "options", "said"),
    [
        *((task, "sft", {}, "TRL reads neither") for task in ("events", "clash", "probes")),
        ("clash", "grpo", {"stage": "staged"}, "one of ms-swift, verl"),
        ("clash", "sft", {"trainer": "ms-swift"}, "Pass stage=FOLDER"),
        ("clash", "sft", {"trainer": "verl", "stage": "staged"}, "Choose from grpo"),
        ("otc", "grpo", {"trainer": "llama-factory"}, "Choose from sft, dpo"),
        ("otc", "sft", {"trainer": "swift"}, "no trainer"),
        ("otc", "sft", {"frames": 2}, "Drop frames"),
    ],
)
def test_a_form_that_would_lose_media_or_does_not_exist_is_refused(task, kind, options, said):
    with pytest.raises(decoybench.InputError, match=said):
        decoybench.load(task, ROOT).dataset(kind, **options)
    assert not Path("staged").exists()


def test_a_question_that_holds_a_tag_is_refused(otc):
    for name in ("requests", "model_inputs"):
        path = Path(f"data/{name}.jsonl")
        write(path, [row | {"prompt": "Is <video> a word?"} for row in read(path)])
    with pytest.raises(decoybench.InputError, match="has <video> in its text"):
        decoybench.load("otc").dataset("sft", trainer="ms-swift")


def verls_rewards(compute_score, row, *answers):
    ground_truth = row["reward_model"]["ground_truth"]
    extra_info = row["extra_info"] | {"num_turns": 2}
    return [compute_score(row["data_source"], text, ground_truth, extra_info) for text in answers]


@pytest.mark.parametrize("task", ["otc", "events", "clash", "probes"])
def test_verls_reward_finds_the_suite_in_the_row(release, compute_score, task):
    suite, rows = rows_of(release, task, "verl", "grpo")
    for row in rows:
        gold = suite.references(row["id"])["answer"]
        assert verls_rewards(compute_score, row, gold, "UNKNOWN") == [1, 0]


@pytest.mark.parametrize(("rule", "reward"), [(None, 1), ("frozen", 0)])
def test_verls_reward_keeps_a_named_rule(otc, compute_score, rule, reward):
    row, *_ = decoybench.load("otc", scoring=rule).dataset("grpo", trainer="verl")
    assert verls_rewards(compute_score, row, "I can see two buses here.") == [reward]


def test_verls_reward_refuses_rows_of_a_suite_that_has_changed(otc, compute_score):
    row, *_ = decoybench.load("otc").dataset("grpo", trainer="verl")
    path = Path("data/requests.jsonl")
    write(path, [request | {"target_category": "train"} for request in read(path)])
    with pytest.raises(decoybench.InputError, match="Make the rows again"):
        verls_rewards(compute_score, row, "A train.")
