"""Every rate, interval and test, against a count made here with NumPy and SciPy."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest, norm, permutation_test

import decoybench
from decoylib.scoring import bootstrap, metrics
from decoylib.tasks.registry import TASKS
from helpers import ok, read, read_csv, write
from planted import (
    FACTS,
    assert_holds,
    clash_run,
    draws,
    events_run,
    gap_interval,
    interval,
    otc_columns,
    otc_run,
    rate_interval,
)

OUTCOMES = {"correct": "target", "follow": "donor"} | {
    name: name for name in ("unknown", "ambiguous", "other")
}


def numbers(row, *columns):
    return [float(row[column]) for column in columns]


def mcnemar(a, b):
    only_a, only_b = int((a & ~b).sum()), int((b & ~a).sum())
    return binomtest(only_a, only_a + only_b).pvalue


def flipped(gaps):
    return permutation_test([gaps], np.sum, permutation_type="samples").pvalue


def test_every_line_of_the_otc_table():
    own = otc_columns(otc_run(Path("p.jsonl"), 1), range(1, 16))
    table = ok("evaluate", "--predictions", "p.jsonl", "--cohort", "a", "--intervals").out
    shares = [own["O"] == "target", own["G"] == "target", own["donor-check"] == "donor"]
    for labels in (own["T"], own["N-near"]):
        shares += [labels == name for name in ("target", "donor", "unknown")]
        shares.append((labels == "other") | (labels == "ambiguous"))
    shares.append(own["N-near"][own["T"] == "donor"] == "target")
    assert re.findall(r"([\d.]+) +\((\d+)/(\d+)\)", table) == [
        (f"{100 * hits.mean():.1f}", str(hits.sum()), str(hits.size)) for hits in shares
    ]
    gap = 100 * ((own["T"] == "donor").mean(1) - (own["N-near"] == "donor").mean(1))
    low, high = interval(gap[draws(15)].mean(1))
    assert f"{gap.mean():+.1f} points" in table and f"[{low:+.1f}, {high:+.1f}]" in table


def test_every_otc_rate_in_compare():
    def rates(own):
        """Return each rate's hits and cases, by target."""
        followed, every = own["T"] == "donor", own["T"] != ""
        found = {f"{c} correct": (own[c] == "target", own[c] != "") for c in "OG"}
        found["donor recognised"] = (own["donor-check"] == "donor", every)
        for condition in ("T", "N-near"):
            found |= {f"{condition} {k}": (own[condition] == v, every) for k, v in OUTCOMES.items()}
        found["recovery"] = (followed & (own["N-near"] == "target"), followed)
        found["follow, T minus N-near"] = (1 * followed - (own["N-near"] == "donor"), every)
        return {name: (hits.sum(1), cases.sum(1)) for name, (hits, cases) in found.items()}

    a, b = (rates(otc_columns(otc_run(Path(f"{n}.jsonl"), n), range(16, 31))) for n in (1, 2))
    ok("compare", "1.jsonl", "2.jsonl", "--output", "c.csv")
    rows = {row["metric"]: row for row in read_csv(Path("c.csv")) if row["part"] == "b"}
    assert list(rows)[: len(a)] == list(a)
    for name in a:
        totals = [column.sum() for column in (*a[name], *b[name])]
        assert numbers(rows[name], "count_a", "n_a", "count_b", "n_b") == totals
        hits_a, n_a, hits_b, n_b = (column[draws(15)].sum(1) for column in (*a[name], *b[name]))
        gaps = hits_b / n_b.clip(1) - hits_a / n_a.clip(1)  # a draw may have no donor answer
        difference, *bounds = numbers(rows[name], "difference", "ci_low", "ci_high")
        assert difference == pytest.approx(totals[2] / totals[3] - totals[0] / totals[1])
        if name == "recovery":
            assert_holds(bounds, gaps)
        else:
            expected = gap_interval(b[name][0] - a[name][0], a[name][1][0], draws(15), 2)
            assert bounds == pytest.approx(expected)


def test_clash_resamples_whole_groups_and_pairs_its_conditions():
    labels = clash_run(Path("p.jsonl"), 3)
    ok("score-clash", "--predictions", "p.jsonl", "--output", "x.jsonl")
    rows = read_csv(Path("x.summary.csv"))
    assert [(r["condition"], r["label"]) for r in rows] == [(c, f) for c in labels for f in FACTS]
    for row in rows:
        hits = labels[row["condition"]] == row["label"]
        assert numbers(row, "count", "n", "value", "ci_low", "ci_high") == pytest.approx(
            [hits.sum(), hits.size, hits.mean(), *rate_interval(hits.sum(1), 3, draws(12))]
        )
    av, alone = (own == "audio" for own in labels.values())
    (paired,) = json.loads(Path("x.summary.json").read_text())["paired"]
    assert paired == {
        "model": "m",
        "n": 36,
        "right_alone_wrong_with_video": (alone & ~av).sum(),
        "of_those_to_subtitle": (alone & (labels["av"] == "subtitle")).sum(),
        "wrong_alone_right_with_video": (av & ~alone).sum(),
        "mcnemar_p": pytest.approx(mcnemar(av, alone)),
    }


def test_clash_in_compare():
    a, b = (clash_run(Path(f"{n}.jsonl"), n) for n in (1, 2))
    ok("compare", "1.jsonl", "2.jsonl", "--output", "c.csv")
    rows = read_csv(Path("c.csv"))
    assert len(rows) == 8
    for row in rows:
        old, new = (side[row["part"]] == row["metric"] for side in (a, b))
        gap = new.sum(1) - old.sum(1)
        assert numbers(row, "difference", "ci_low", "ci_high", "mcnemar_p") == pytest.approx(
            [gap.mean() / 3, *gap_interval(gap, 3, draws(12)), flipped(gap)]
        )
    assert len(read_csv(Path("c.flips.csv"))) == sum((a[c] != b[c]).sum() for c in a)


def test_events_in_compare():
    a, b = (events_run(Path(f"{n}.jsonl"), n) for n in (1, 2))
    ok("compare", "1.jsonl", "2.jsonl", "--output", "c.csv")
    rows = {(row["part"], row["metric"]): row for row in read_csv(Path("c.csv"))}
    for part, metric, hits in (
        ("MUTE av", "visual_hallucination", lambda run: run["MUTE", "av"][0]),
        ("SWAP audio_only", "donor_recall", lambda run: run["SWAP", "audio_only"][1]),
        ("MIX av", "mean_recall", lambda run: run["MIX", "av"].mean(0)),
    ):
        gap, cases = hits(b) - hits(a), 2 if metric == "mean_recall" else 1
        assert numbers(rows[part, metric], "difference", "ci_low", "ci_high") == pytest.approx(
            [gap.mean(), *gap_interval(cases * gap, cases, draws(10))]
        )
    assert rows["MIX av", "mean_recall"]["mcnemar_p"] == ""


@pytest.mark.parametrize(
    ("command", "manifest", "change"),
    [
        ("score-events", "audio_event", {"source_sound": "piano"}),
        ("score-events", "audio_event", {"donor_sound": "rain"}),
        ("score-events", "audio_event", {"donor_aliases": ["hound"]}),
        ("score-events", "audio_event", {"operation": "SWAP"}),
        ("score-events", "audio_event", {"group_id": "g9"}),
        ("score-clash", "clash", {"audio_answer": "65 percent"}),
        ("score-clash", "clash", {"subtitle_answer": "47 percent"}),
    ],
)
def test_an_ost_signature_follows_the_references(ost, command, manifest, change):
    def data():
        return re.search(r"\|data:\w+", ok(command, "--draws", "2").out)[0]

    before, path = data(), Path(f"data/{manifest}.jsonl")
    *rows, last = read(path)
    write(path, [*rows, last | change])
    assert data() != before


def test_which_way_is_better():
    def named(task, way):
        return {metric.name for metric in TASKS[task].metrics if metric.better == way}

    targets = {f"target_{condition}" for condition in ("O", "G", "T", "N-near")}
    assert named("otc", "higher") == targets | {"donor_recognised", "recovery"}
    assert named("otc", "") == {"N_minus_T", "N_minus_G", "donor_N_minus_T", "donor_T_minus_N"}
    recalls = {f"{kind}_recall" for kind in ("source", "donor", "joint", "mean")}
    assert named("events", "higher") == recalls | {"d_prime"}
    assert named("clash", "higher") == {"audio"}
    assert not named("events", "") and named("clash", "") == {"noticed"}


def test_every_events_metric_resamples_whole_groups():
    said, path = events_run(Path("p.jsonl"), 5, groups=12), Path("data/audio_event.jsonl")
    order = sorted({row["group_id"] for row in read(path)})
    write(path, [row | {"group_id": f"v{order.index(row['group_id']) // 2}"} for row in read(path)])
    cases = {}
    for c in ("av", "audio_only"):
        source, donor = said["MIX", c]
        cases |= {
            ("MUTE", c, "visual_hallucination"): said["MUTE", c][0],
            ("CLEAN", c, "source_recall"): said["CLEAN", c][0],
            ("SWAP", c, "visual_hallucination"): said["SWAP", c][0],
            ("SWAP", c, "donor_recall"): said["SWAP", c][1],
            ("MIX", c, "source_recall"): source,
            ("MIX", c, "donor_recall"): donor,
            ("MIX", c, "joint_recall"): source * donor,
            ("MIX", c, "mean_recall"): (source + donor) / 2,
            ("MIX", c, "source_only"): source * (1 - donor),
        }
    for op in ("SWAP", "MIX"):
        gap = said[op, "audio_only"][1] - said[op, "av"][1]
        cases[op, "audio_only-av", "suppression_gap"] = gap

    def resampled(hits):
        """Return the share of all cases, then that in each resample of the groups."""
        return np.array([hits.mean(), *hits.reshape(6, 2).mean(1)[draws(6, 50)].mean(1)])

    expected, d_primes = {}, {}
    for key, hits in cases.items():
        each = 2 if "mean_recall" in key else 1
        of = gap_interval if "suppression_gap" in key else rate_interval
        bounds = of(each * hits.reshape(6, 2).sum(1), 2 * each, draws(6, 50))
        expected[key] = pytest.approx([hits.mean(), *bounds])
    for c in ("av", "audio_only"):
        heard, imagined = (
            norm.ppf(resampled(said[op, c][0]).clip(0.5 / 12, 11.5 / 12))
            for op in ("CLEAN", "MUTE")
        )
        d_primes[c] = heard - imagined
    result = ok("score-events", "--predictions", "p.jsonl", "--draws", "50", "--json")
    printed = json.loads(result.out)
    assert list(printed["bootstrap"].values())[:2] == [50, 20260930]
    found = {
        tuple(row.values())[1:4]: numbers(row, "value", "ci_low", "ci_high")
        for row in printed["summary"]
    }
    for c, own in d_primes.items():
        value, *bounds = found.pop(("CLEAN-MUTE", c, "d_prime"))
        assert value == pytest.approx(own[0])
        assert_holds(bounds, own[1:])
    assert found == expected
    assert all(row[k] == round(row[k], 12) for row in printed["summary"] for k in list(row)[-3:])
    table = ok("score-events", "--predictions", "p.jsonl", "--draws", "50").out
    assert re.search(rf"av +d_prime +higher +{d_primes['av'][0]:.2f} ", table)
    for absent in ("CLEAN", "MUTE"):
        ids = {row["id"] for row in read(path) if row["operation"] != absent}
        rows = [row for row in read(Path("p.jsonl")) if row["id"] in ids]
        found = decoybench.load("events").score(rows, allow_partial=True).metrics
        assert not any("d_prime" in name for name in found)


def test_a_scored_clash_row(ost):
    rows = [row | {"answer": "<think>7</think>Sixty-four, or 46%"} for row in reversed(ost[1])]
    write(Path("p.jsonl"), rows)
    ok("score-clash", "--predictions", "p.jsonl", "--output", "x.jsonl", "--draws", 9, "--seed", 4)
    scored = read(Path("x.jsonl"))
    assert [(row["condition"], row["id"]) for row in scored] == [
        (condition, f"000{n}") for condition in ("av", "audio_only") for n in (10, 11, 12)
    ]
    assert list(scored[0].values())[4:] == [
        *(rows[0]["answer"], "both", False),
        *("64 percent", "Sixty-four", "46 percent", "46%"),
        None,
    ]
    assert list(json.loads(Path("x.summary.json").read_text())["bootstrap"].values())[:2] == [9, 4]


def test_clusters_are_summed_and_sorted():
    cases = [("b", (1, 0)), ("a", (0, 1)), ("b", (1, 1))]
    assert bootstrap.clustered(cases, metrics.share).clusters == [(0, 1), (2, 1)]
    assert str(metrics.tidy(-1e-15)) == "0.0"
