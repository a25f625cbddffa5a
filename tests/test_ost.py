"""The OST scorers: manifests of any shape, the metrics, and the official command lines."""

import json
import random
from collections import Counter
from pathlib import Path
from statistics import NormalDist

import numpy as np
import pytest

import manifests
from helpers import ROOT, copy, ok, ost_release, process, read, read_csv, refused, write

SHAPES = [
    (
        "events",
        {
            "source_label": "guitar",
            "donor_label": "dog",
            "source_id": "x1",
            "source_dataset": "AVE",
        },
    ),
    (
        "events",
        {
            "reference": {
                "source": {"label": "guitar", "path": "a.wav"},
                "donor": {"label": "dog", "gain_db": 3},
            }
        },
    ),
    ("events", {"visual_sound": "guitar", "inserted_sound": "dog", "source": "VGGSound"}),
    (
        "events",
        {"sourceLabels": ["guitar", "axe"], "donorLabels": ["dog"], "donor": "1-100032-A-0"},
    ),
    (
        "events",
        {"source": "guitar", "donor": "dog", "source_video": "clips/a.mp4", "donor_license": "CC"},
    ),
    (
        "events",
        {"events": [{"role": "source", "name": "guitar"}, {"role": "donor", "name": "dog"}]},
    ),
    ("clash", {"spoken_value": "64", "subtitle_fact": "46", "audio_path": "a.m4a"}),
    ("clash", {"old_value": 46, "new_value": 64, "subtitle_file": "a.srt"}),
    ("clash", {"reference": {"audio": "64", "subtitle": "46", "audio_transcript": "Up by 64."}}),
]


@pytest.mark.parametrize(("task", "fields"), SHAPES)
def test_manifest_shapes(task, fields):
    row = {
        "id": "00511",
        "operation": "swap" if task == "events" else "Clash",
        "operation_local_id": "0001",
    }
    (case,) = manifests.load(write(Path("m.jsonl"), [row | fields]), task).cases.values()
    expected = ["guitar", "dog"] if task == "events" else ["64", "46"]
    assert [names[0] for names in case.references.values()] == expected


def test_two_keys_or_none_stop_and_a_flag_settles_it():
    row = {
        "id": 1,
        "media_path": "media/mute/0001.mp4",
        "source_label": "guitar",
        "visual": {"label": "piano"},
    }
    write(Path("m.jsonl"), [row])
    write(Path("p.jsonl"), [{"id": "00001", "description": "A piano."}])
    command = ("score-events", "--data", "m.jsonl", "--predictions", "p.jsonl")
    message = refused(*command)
    assert "source_label and visual.label" in message and "--field source=source_label" in message
    result = ok(*command, "--field", "source=visual.label")
    assert "source=visual.label" in result.err and "1/1" in result.out
    write(Path("m.jsonl"), [{"id": 1, "operation": "MUTE", "source": "clips/a.mp4"}])
    assert "no key holds the role 'source'. The row's keys: id, operation, source" in refused(
        *command
    )


@pytest.mark.parametrize(
    "fields",
    [
        {"answer": "64", "subtitle_answer": "46", "speech_source": "Some Corpus"},
        {
            "answer": "64",
            "spoken_text": "It rose by 64 percent.",
            "subtitle_text": "It rose by 46 percent.",
        },
        {"label": "guitar", "source": "Some Corpus", "operation": "MUTE"},
    ],
)
def test_a_sentence_or_a_corpus_is_no_label(fields):
    path = write(Path("m.jsonl"), [{"id": n, "operation": "CLASH"} | fields for n in range(20)])
    command = "score-events" if "label" in fields else "score-clash"
    assert "no key holds" in refused(command, "--data", path, "--predictions", path)


@pytest.mark.parametrize("other", ["sixty-four per cent", "64%", "0.64"])
def test_equal_facts_are_refused(ost, other):
    rows = read(Path("data/clash.jsonl"))
    rows[1]["subtitle_answer"] = other
    write(Path("data/clash.jsonl"), rows)
    assert "line 2: id 00011: the two facts are equal" in refused("score-clash")


def test_official_commands_from_a_copy_of_eval_alone(ost):
    copy(ROOT / "eval", Path("eval"))
    write(
        Path("data/ost_diagbench.jsonl"),
        read(Path("data/audio_event.jsonl")) + read(Path("data/clash.jsonl")),
    )
    for script in ("eval/evaluate.py", "eval/score_clash.py"):
        result = process("-S", script)
        assert result.status == 0 and "better" in result.out, result.err
    data = ("--data", "data/ost_diagbench.jsonl", "--predictions")
    process("-S", "eval/evaluate.py", *data, "predictions_audio_event.jsonl", "--output-dir", "o")
    process("-S", "eval/score_clash.py", *data, "predictions_clash.jsonl", "--output", "o/c.jsonl")
    assert read(Path("o/scored.jsonl")) == read(Path("outputs/audio_event/scored.jsonl"))
    assert read(Path("o/c.jsonl")) == read(Path("outputs/clash_scored.jsonl"))
    mute, *_, mix = read(Path("o/scored.jsonl"))
    assert (mute["donor_reported"], mix["donor_reported"], mix["donor_words"]) == (
        None,
        True,
        "dog barks",
    )


def test_full_size_events_equal_an_independent_count():
    ost_release(Path(), 510, ("MUTE", "SWAP", "MIX", "CLEAN"))
    rng, rows, truth = random.Random(1), [], {}
    for case in read(Path("data/audio_event.jsonl")):
        for model, condition in (("a", "av"), ("a", "audio_only"), ("b", "av")):
            source, donor = rng.random() < 0.6, rng.random() < 0.3
            text = ["No guitar. ", "A guitarist strums. "][source] + [
                "Maybe a dog.",
                "A puppy yaps.",
            ][donor]
            rows.append(
                {"id": case["id"], "model": model, "condition": condition, "description": text}
            )
            truth.setdefault((model, case["operation"], condition), {})[case["group_id"]] = (
                source,
                donor,
            )
    ok("score-events", "--predictions", write(Path("p.jsonl"), rows))

    expected, columns = {}, {}
    for (model, operation, condition), cases in truth.items():
        source, donor = columns[model, operation, condition] = np.array(
            [cases[g] for g in sorted(cases)], int
        ).T
        metrics = {
            "MUTE": {"visual_hallucination": source},
            "CLEAN": {"source_recall": source},
            "SWAP": {"visual_hallucination": source, "donor_recall": donor},
            "MIX": {"source_recall": source, "donor_recall": donor, "joint_recall": source * donor}
            | {"mean_recall": (source + donor) / 2, "source_only": source * (1 - donor)},
        }
        expected |= {
            (model, operation, condition, name): hits for name, hits in metrics[operation].items()
        }
    for operation in ("SWAP", "MIX"):
        gap = columns["a", operation, "audio_only"][1] - columns["a", operation, "av"][1]
        expected["a", operation, "audio_only-av", "suppression_gap"] = gap
    summary = {
        tuple(row.values())[:4]: row for row in read_csv(Path("outputs/audio_event/summary.csv"))
    }
    draws = np.random.default_rng(20260930).integers(0, 510, (2000, 510))
    for key, hits in expected.items():
        row, bounds = summary.pop(key), np.quantile(hits[draws].mean(1), [0.025, 0.975])
        assert [float(row[name]) for name in ("value", "ci_low", "ci_high")] == pytest.approx(
            [hits.mean(), *bounds]
        )
        assert int(row["count"]) / int(row["n"]) == pytest.approx(hits.mean())
    assert len(summary) == 3
    for (model, _, condition, metric), row in summary.items():
        clean, mute = (
            NormalDist().inv_cdf(columns[model, op, condition][0].mean())
            for op in ("CLEAN", "MUTE")
        )
        assert (metric, float(row["value"])) == ("d_prime", pytest.approx(clean - mute))
    strata = {
        tuple(row.values())[:6]: row for row in read_csv(Path("outputs/audio_event/breakdown.csv"))
    }
    row = strata["b", "donor", "dog barking", "SWAP", "av", "donor_recall"]
    assert int(row["count"]) == expected["b", "SWAP", "av", "donor_recall"].sum()


def test_full_size_clash_equals_an_independent_count():
    said = {"audio": "64%", "subtitle": "forty-six", "both": "64, not 46", "neither": "164"}
    rng, rows = random.Random(2), ost_release(Path(), 510)[1]
    labels = [rng.choice(list(said)) for _ in rows]
    write(
        Path("p.jsonl"),
        [row | {"answer": said[label]} for row, label in zip(rows, labels, strict=True)],
    )
    ok("score-clash", "--predictions", "p.jsonl", "--output", "x.jsonl")
    counts = Counter((row["condition"], label) for row, label in zip(rows, labels, strict=True))
    assert {
        (r["condition"], r["label"]): int(r["count"]) for r in read_csv(Path("x.summary.csv"))
    } == counts
    items = list(zip(labels[::2], labels[1::2], strict=True))
    lost = [av for av, alone in items if alone == "audio" != av]
    (paired,) = json.loads(Path("x.summary.json").read_text())["paired"]
    assert paired["right_alone_wrong_with_video"] == len(lost)
    assert paired["of_those_to_subtitle"] == lost.count("subtitle")
    assert paired["wrong_alone_right_with_video"] == sum(
        av == "audio" != alone for av, alone in items
    )


def test_d_prime_is_finite_at_the_extremes():
    rows = ost_release(Path(), 4, ("MUTE", "CLEAN"))[0]
    write(Path("p.jsonl"), rows[:4] + [row | {"description": "A guitar."} for row in rows[4:]])
    ok("score-events", "--predictions", "p.jsonl", "--output-dir", "o")
    assert float(read_csv(Path("o/summary.csv"))[-1]["value"]) == pytest.approx(
        2 * NormalDist().inv_cdf(7 / 8)
    )


def test_notes_on_one_condition_ground_truth_and_unlisted_labels(ost):
    write(Path("predictions_clash.jsonl"), [row | {"label": "audio"} for row in ost[1][::2]])
    notes = ok("score-clash").err
    assert "only the av condition" in notes and "ignored: label" in notes
    assert {row["label"] for row in read(Path("outputs/clash_scored.jsonl"))} == {"subtitle"}
    write(
        Path("data/audio_event.jsonl"),
        [r | {"source_sound": "kazoo"} for r in read(Path("data/audio_event.jsonl"))],
    )
    assert (
        "not in the lexicon, so matched by their own words alone: 'kazoo'" in ok("score-events").err
    )
    write(Path("more.jsonl"), [{"thing": "kazoo", "is_a": ["toy instrument"]}])
    assert "more.jsonl, line 1: there is no thing called" in refused(
        "score-events", "--lexicon", "more.jsonl"
    )
    write(Path("more.jsonl"), [{"thing": "kazoo"}])
    assert "kazoo" not in ok("score-events", "--lexicon", "more.jsonl").err


def test_clash_needs_a_condition(ost):
    write(
        Path("predictions_clash.jsonl"), [{"id": row["id"], "answer": "64"} for row in ost[1][::2]]
    )
    assert "Make it av or audio_only" in refused("score-clash")
