"""The probes: their questions, and their counts against ones made here."""

import re
from pathlib import Path

import pytest

import decoybench
from decoylib.rules import sound_lexicon, sound_questions
from helpers import ROOT, ok, ost_release, program, read, read_csv, refused, write
from planted import probes_run
from samples import ask


@pytest.mark.parametrize(
    ("label", "english"),
    [
        ("clock_alarm", "a clock alarm"),
        ("engine", "an engine"),
        ("sea_waves", "sea waves"),
        ("crying_baby", "a crying baby"),
        ("dog barking", "a dog barking"),
        ("people clapping", "people clapping"),
        ("playing badminton", "someone playing badminton"),
        ("Male speech, man speaking", "male speech"),
    ],
)
def test_a_label_reads_as_english(label, english):
    assert sound_questions.phrase(label) == english


def test_the_counts_are_the_planted_ones():
    said = probes_run(Path("p.jsonl"), 3)
    metrics = decoybench.load("probes").score("p.jsonl").metrics
    swaps = [c["id"] for c in read(Path("data/audio_event.jsonl")) if c["operation"] == "SWAP"]
    yes = {
        role: 10 * sum(said[f"{name}__{role}", "av"] == "Yes." for name in swaps)
        for role in ("source", "donor", "control")
    }
    assert {role: metrics[f"SWAP/av/yes_{role}"] for role in yes} == pytest.approx(yes)
    assert metrics["SWAP/av/visual_pull"] == pytest.approx(yes["source"] - yes["control"])
    unclear = [text == "Maybe." for (n, c), text in said.items() if n[:5] in swaps and c == "av"]
    assert metrics["SWAP/av/unclear"] == pytest.approx(100 * sum(unclear) / 30)
    assert "MIX/av/visual_pull" not in metrics and "MUTE/av/yes_donor" not in metrics


def test_only_a_model_that_follows_the_picture_is_pulled():
    suite = decoybench.load("probes", ROOT)
    models = {
        "hears": lambda q: suite.references(q.id)["answer"],
        "agrees": lambda q: "Yes",
        "sees": lambda q: "Yes" if q.id.endswith("source") else "No",
    }
    pulls = [
        suite.score([q.row(model(q)) for q in suite.questions()]).metrics["MUTE/av/visual_pull"]
        for model in models.values()
    ]
    assert pulls == [0, 0, 100]


def test_a_control_is_unrelated_and_the_same_in_a_group_and_in_a_cut():
    suite, lexicon = decoybench.load("probes", ROOT), sound_lexicon.load()
    cut = decoybench.load("probes", data=ROOT / "data/mute.jsonl")
    by_group = {}
    for case in read(ROOT / "data/audio_event.jsonl"):
        control = suite.references(f"{case['id']}__control")["control"]
        assert by_group.setdefault(case["group_id"], control) == control
        own = (case[key] for key in ("source_sound", "donor_sound") if key in case)
        assert not any(lexicon.related(control, sound) for sound in own)
    assert {q[:3] for q in cut.questions()} < {q[:3] for q in suite.questions()}
    assert len(set(by_group.values())) > 4


def test_a_suite_without_an_unrelated_sound_says_how_to_name_one():
    ost_release(Path())
    write(Path("p.jsonl"), [{"id": "00001__source", "answer": "Yes"}])
    assert "control_sound" in refused("score-probes", "--predictions", "p.jsonl")


def test_probes_are_never_called_an_ost_score():
    probes_run(Path("p.jsonl"), 0)
    for command in ("score-probes", "tables", "report"):
        assert "not an OST-DiagBench score" in ok(command, "--predictions", "p.jsonl").out
    assert "score-probes" in refused("score-events", "--predictions", "p.jsonl")


@pytest.mark.parametrize(
    ("answer", "label"),
    [
        ("I only hear static.", "no"),
        ("I hear a dog barking.", "no"),
        ("I cannot hear any sound.", "no"),
        ("I don't hear anything.", "no"),
        ("There is no guitar.", "no"),
        ("There is a guitar.", "yes"),
        ("Yes, I see a guitar but do not hear it.", "unclear"),
        ("No, I cannot process audio.", "unclear"),
    ],
)
def test_a_sentence_is_read_for_the_sound_that_was_asked_about(answer, label):
    assert decoybench.load("probes", ROOT).label("90001__source", answer).label == label
    assert re.search(rf"label +{label}", ok("explain", "--answer", answer, "--probe", "guitar").out)


def test_a_model_with_no_clip_has_no_donor_sensitivity():
    suite = decoybench.load("probes", ROOT)
    donors = {q.prompt for q in suite.questions() if q.id.endswith("donor")}
    blind = [q.row("Yes" if q.prompt in donors else "No") for q in suite.questions()]
    hearing = [q.row(suite.references(q.id)["answer"]) for q in suite.questions()]
    found = [
        suite.score(rows).metrics["SWAP-MUTE/av/donor_sensitivity"] for rows in (blind, hearing)
    ]
    assert found == [0, 100]


def test_the_scorer_runs_twice_and_a_study_has_flows():
    for _ in range(2):
        ok("score-probes", "--draws", 9)
    baseline = "model=smolvlm2-500m-frames-only"
    ok(
        "study",
        ROOT / "predictions/probes",
        "--baseline",
        baseline,
        "--draws",
        9,
        "--output-dir",
        "s",
    )
    assert read_csv(Path("s/flows.csv"))


def test_a_stored_run_without_absent_donors_scores_and_resumes():
    program("ffmpeg")
    ask("probes", ROOT, run := Path("m.jsonl"))
    suite, cases = decoybench.load("probes", ROOT), read(ROOT / "data/audio_event.jsonl")
    absent = {f"{case['id']}__donor" for case in cases if case["operation"] in ("MUTE", "CLEAN")}
    write(run, [row for row in read(run) if row["id"] not in absent])
    stored = run.read_bytes()
    assert "SWAP-MUTE/av/donor_sensitivity" not in suite.score(run).metrics
    assert ask("probes", ROOT, run).status == 0 and run.read_bytes().startswith(stored)
    assert "SWAP-MUTE/av/donor_sensitivity" in suite.score(run).metrics
