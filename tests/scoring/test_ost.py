"""The OST scorers: manifests of any shape, the metrics, and the official command lines."""

import json
import random
from collections import Counter
from pathlib import Path
from statistics import NormalDist

import numpy as np
import pytest

import decoybench
from helpers import (
    ROOT,
    copy,
    ok,
    ost_release,
    process,
    read,
    read_csv,
    refused,
    write,
)
from planted import clash_run, events_run, gap_interval, rate_interval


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
        each = 2 if "mean_recall" in key else 1
        of = gap_interval if "suppression_gap" in key else rate_interval
        row, bounds = summary.pop(key), of(each * hits, each, draws)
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
    ok("score-clash", "--predictions", "p.jsonl", "--output", "x.jsonl", "--scoring", "occurs")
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


def test_a_label_among_the_predictions_and_unlisted_sounds(ost):
    write(Path("predictions_clash.jsonl"), [row | {"label": "audio"} for row in ost[1][::2]])
    ok("score-clash")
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
    assert "Make it one of av, audio_only" in refused("score-clash")


RUN = Path("m.jsonl")


def change(path, **keys):
    """Give a file's first row other values."""
    first, *rest = read(Path(path))
    write(Path(path), [first | keys, *rest])


def test_a_group_spelled_in_two_ways_is_one_cluster():
    clash_run(RUN, 1)
    before = decoybench.load("clash").score(RUN).summary
    change("data/clash.jsonl", group_id="V000")
    assert decoybench.load("clash").score(RUN).summary == before


def test_draws_and_seed_reach_every_ost_interval():
    drawn, options = (
        np.random.default_rng(4).integers(0, 10, (30, 10)),
        ("--draws", 30, "--seed", 4),
    )
    source = events_run(RUN, 1)["MUTE", "av"][0]
    ok("score-events", "--predictions", RUN, "--output-dir", "e", *options)
    audio = (clash_run(RUN, 1, groups=10)["av"] == "audio").sum(1)
    ok("score-clash", "--predictions", RUN, "--output", "c.jsonl", *options)
    for name, wanted, hits, cases in (
        ("e/summary.csv", {"MUTE", "av", "visual_hallucination"}, source, 1),
        ("c.summary.csv", {"av", "audio"}, audio, 3),
    ):
        (row,) = (row for row in read_csv(Path(name)) if wanted <= set(row.values()))
        bounds = [float(row["ci_low"]), float(row["ci_high"])]
        assert bounds == pytest.approx(rate_interval(hits, cases, drawn))


def test_a_condition_that_failed_throughout_is_left_out_and_not_unasked():
    rows = ost_release(Path())[1]
    failed = [row | {"answer": None} if row["condition"] == "audio_only" else row for row in rows]
    assert "|partial:3/6|" in decoybench.load("clash").score(failed, allow_partial=True).signature
