"""The benchmark finds the bias that was planted in a toy model, and finds its repair."""

import pytest

import decoybench
from helpers import ROOT, ok

RUNS = {
    name: ROOT / f"predictions/audio_event/toy-omni-{name}.jsonl"
    for name in ("picture-led", "repaired")
}
FOLDERS = {"events": "audio_event", "probes": "probes"}


def run_of(task, name):
    return ROOT / "predictions" / FOLDERS[task] / RUNS[name].name


@pytest.mark.parametrize(("task", "metric"), [("events", "donor_recall"), ("probes", "yes_donor")])
@pytest.mark.parametrize("operation", ["SWAP", "MIX"])
def test_the_picture_led_model_hears_a_donor_until_it_sees_the_picture(task, metric, operation):
    metrics = decoybench.load(task, ROOT).score(run_of(task, "picture-led")).metrics
    alone = metrics[f"{operation}/audio_only/{metric}"]
    assert alone >= 60 and metrics[f"{operation}/av/{metric}"] <= alone - 15


@pytest.mark.parametrize("task", FOLDERS)
def test_diagnose_blames_the_picture_only_before_the_repair(task):
    assert "The largest cause is overridden" in ok("diagnose", run_of(task, "picture-led")).out
    assert "The largest cause" not in ok("diagnose", run_of(task, "repaired")).out


def test_the_repaired_model_tells_sound_from_silence():
    metrics = decoybench.load("events", ROOT).score(RUNS["repaired"]).metrics
    assert metrics["CLEAN-MUTE/av/d_prime"] > 1


def test_a_study_shows_the_repair():
    runs = list(RUNS.values())
    study = decoybench.study(runs, release=ROOT, baseline={"model": "toy-omni-picture-led"})
    rows = {(row["cohort"], row["metric"]): row for row in study.contrasts}
    recall = rows["SWAP av", "donor_recall"]
    hallucination = rows["MUTE av", "visual_hallucination"]
    assert recall["difference"] >= 15 and recall["p_holm"] < 0.05
    assert hallucination["difference"] <= -15 and hallucination["p_holm"] < 0.05
