"""The probes: their questions, and their counts against ones made here."""

from pathlib import Path

import pytest

import decoybench
from decoylib.rules import sound_lexicon, yes_no
from helpers import ROOT, ok, ost_release, read, refused, write
from planted import probes_run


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
    assert yes_no.phrase(label) == english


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
