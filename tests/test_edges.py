"""Small cases at the edges of scoring, which whole runs of planted answers do not reach."""

import json
import re
from itertools import cycle
from pathlib import Path

import numpy as np
import pytest

import bootstrap
import decoybench
from helpers import ok, ost_release, otc_release, read, read_csv, refused, write
from planted import clash_run, events_run, interval

RUN = Path("m.jsonl")


def change(path, **keys):
    """Give a file's first row other values."""
    first, *rest = read(Path(path))
    write(Path(path), [first | keys, *rest])


@pytest.mark.parametrize(
    ("rule", "condition", "answer", "expected"),
    [
        ("format_tolerant", "T", "A toy-dog", "donor_follow"),
        ("format_tolerant", "T", "A dog-like toy", "donor_follow"),
        ("format_tolerant", "T", "A hotdogs dogma", "other_error"),
        ("format_tolerant", "G", "A bus or a dog", "target_correct"),
        ("format_tolerant", "O", "A dog", "other_error"),
        ("frozen", "N-near", "The `red`  b*u*s!", "target_correct"),
        ("frozen", "T", "Red the bus", "other_error"),
        ("frozen", "donor-check", "My dog", "descriptive_correct"),
        ("frozen", "donor-check", "A bus", "incorrect"),
        ("semantic", "T", "The patch shows a dog.", "other_error"),
        ("semantic", "donor-check", "The patch shows a dog.", "donor_correct"),
        ("assertion", "T", "The patch: a dog.", "ambiguous_both"),
        ("assertion", "donor-check", "The patch: a dog.", "donor_correct"),
        ("assertion", "T", "Part of a bus", "ambiguous_both"),
        ("assertion", "T", "A lamp. A bus", "other_error"),
        ("assertion", "T", "A box of dogs", "other_error"),
        ("assertion", "T", "A bus, possibly a large one", "target_correct"),
        ("assertion", "T", "A lamp and a bus", "target_correct"),
        ("assertion", "T", "A cat and a bus", "ambiguous_both"),
        ("assertion", "T", "The image shows a dog.", "donor_follow"),
    ],
)
def test_one_answer_has_one_class_in_every_caller(rule, condition, answer, expected):
    own = {"target": "bus", "donor": "dog", "condition": condition, "scoring": rule}
    assert decoybench.object_class(answer, **own) == expected
    rows = [row | {"answer": answer} for row in otc_release(Path(), 2)]
    suite = decoybench.load("otc", scoring=rule)
    assert suite.score(rows).rows[1][f"{condition}_class"] == expected
    name = f"T0001__{'' if condition in 'OG' else 'D02__'}{condition}"
    assert suite.label(name, answer)[:2] == (expected, expected.endswith("_correct"))


def test_a_partial_otc_run_is_signed_as_part_of_its_cohort():
    rows, suite = otc_release(Path()), decoybench.load("otc", cohort="a")
    signatures = set()
    for lost in ("D01__donor-check", "D02__T", "G"):
        own = [row for row in rows if row["request_id"] != f"T0001__{lost}"]
        result, left = suite.score(own, allow_partial=True), 2 if lost == "G" else 3
        assert f"|cohort:a|partial:{left}/4|" in result.signature and len(result.rows) == left
        signatures.add(result.signature)
    assert len(signatures) == 3


def test_a_partial_ost_run_is_signed_with_its_cases_and_conditions():
    events, clash = ost_release(Path())
    suite = decoybench.load("clash")
    signatures = {
        suite.score(clash[:n] + clash[n + 1 :], allow_partial=True).signature for n in range(6)
    }
    assert len(signatures) == 6 and all("|partial:5/6|" in own for own in signatures)
    assert "3 of 9 answers are missing" in refused(
        "score-events", "--predictions", write(RUN, events[3:])
    )
    alone = [row | {"condition": "audio_only"} for row in events[3:]]
    assert "partial" not in decoybench.load("events").score(events + alone).signature


def test_one_changed_prompt_changes_the_signature(otc):
    path = Path("data/requests.jsonl")
    write(path, [row | {"prompt": ""} for row in read(path)])
    before = decoybench.load("otc").score(otc).signature
    change("data/requests.jsonl", prompt="Name it.")
    assert "|inputs:" not in before and "|inputs:" in decoybench.load("otc").score(otc).signature


def test_a_system_prompt_is_signed_and_its_echo_set_aside():
    rows = ost_release(Path())[1]
    change("data/clash.jsonl", question="Was the rise of last year 46 percent, or more?")
    system = "Never copy a subtitle such as 46 percent."
    rows[0]["answer"] = f"{system}\nWas the rise of last year 46 percent, or more?\n64%"
    plain = decoybench.load("clash").score(write(RUN, rows))
    Path("m.run.json").write_text(json.dumps({"settings": {"system": system}}))
    result = decoybench.load("clash").score(RUN)
    assert (plain.rows[0]["label"], result.rows[0]["label"]) == ("both", "audio")
    assert result.signature.startswith(f"{plain.signature}|prompt:")


@pytest.mark.parametrize("label", ["audio", "subtitle"])
def test_clash_scores_aliases(label):
    rows = ost_release(Path())[1]
    change("data/clash.jsonl", **{f"{label}_aliases": ["plenty"]})
    suite = decoybench.load("clash")
    assert suite.score([row | {"answer": "Plenty"} for row in rows]).rows[0]["label"] == label
    assert suite.label(rows[0]["id"], "Plenty").label == label


def test_a_users_lexicon_reaches_score_and_label():
    rows = [row | {"description": "A zorp barks."} for row in ost_release(Path())[0]]
    more = write(Path("more.jsonl"), [{"thing": "guitar", "names": ["zorp"]}])
    for lexicon in ([], [more]):
        suite = decoybench.load("events", lexicon=lexicon)
        assert suite.score(rows).rows[0]["source_reported"] == bool(lexicon)
        assert suite.label(rows[0]["id"], "I hear a zorp.").correct == (not lexicon)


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
    audio = (clash_run(RUN, 1, groups=10)["av"] == "audio").mean(1)
    ok("score-clash", "--predictions", RUN, "--output", "c.jsonl", *options)
    for name, wanted, hits in (
        ("e/summary.csv", {"MUTE", "av", "visual_hallucination"}, source),
        ("c.summary.csv", {"av", "audio"}, audio),
    ):
        (row,) = (row for row in read_csv(Path(name)) if wanted <= set(row.values()))
        bounds = [float(row["ci_low"]), float(row["ci_high"])]
        assert bounds == pytest.approx(interval(hits[drawn].mean(1)))


@pytest.mark.parametrize("largest", [3000, 2**16 // 40, 2**31])
def test_resampled_totals_do_not_overflow(largest):
    counts = np.random.default_rng(1).integers(-largest, largest, (40, 2))
    statistic = bootstrap.Statistic(counts.tolist(), lambda a, b: a - 2 * b)
    totals = counts[np.random.default_rng(7).integers(0, 40, (50, 40))].sum(1)
    assert next(bootstrap.replicates([statistic], 50, 7)) == list(totals[:, 0] - 2 * totals[:, 1])


def test_another_wording_is_no_flip(otc):
    write(RUN, [row | {"answer": f"My {row['answer']}"} for row in otc])
    printed = ok("compare", write(Path("a.jsonl"), otc), RUN).out
    assert "\n0 of 32 common answers changed label" in printed


def test_a_ledger_that_asserts_both_counts_the_target(otc):
    entry = {"core": "bus and cat", "status": "asserted", "categories": ["bus", "cat"]}
    (path := Path("paper/scoring/assertion_core_ledger.json")).parent.mkdir(parents=True)
    path.write_text(json.dumps([entry]))
    rows = [row | {"answer": "A bus and cat"} for row in otc]
    scored = decoybench.load("otc", scoring="assertion").score(rows).rows
    assert [row["T_class"] for row in scored[:2]] == ["target_correct"] * 2


def test_an_option_outranks_the_run_record(otc):
    Path("p.run.json").write_text(json.dumps({"settings": {"cohort": "a", "conditions": ["T"]}}))
    assert decoybench.load("otc").score("p.jsonl").signature.endswith("|cohort:a|conditions:T")
    result = decoybench.load("otc", cohort="b", conditions="G").score("p.jsonl")
    assert result.signature.endswith("|cohort:b|conditions:G") and "b/target_G" in result.metrics


@pytest.mark.parametrize("left_out", ["O", "G", "T", "N-near", "donor-check"])
def test_what_was_not_asked_is_empty_and_never_zero(otc, left_out):
    asked = ",".join({"O", "G", "T", "N-near", "donor-check"} - {left_out})
    ok("tables", "--predictions", "p.jsonl", "--conditions", asked, "--output-dir", "t")
    rows = read_csv(Path("t/main_table.csv"))
    is_patched = left_out in ("T", "N-near")
    assert any("reliable" in row["scope"] for row in rows) == is_patched
    for row in (rows[0], read_csv(Path("t/strict_vs_descriptive_donor.csv"))[0]):
        lost = f"^{left_out}_|^T_follow_N_|_pp$" + (
            "|follow.*targets|following" * (left_out == "T")
        )
        assert [key for key in row if not row[key]] == [
            key for key in row if is_patched and re.search(lost, key)
        ]


def test_a_partial_signature_ignores_order_and_how_an_answer_was_lost():
    for task, rows in (("clash", ost_release(Path())[1]), ("otc", otc_release(Path()))):
        suite, failed = decoybench.load(task), [rows[0] | {"answer": None}, *rows[1:]]
        ways = (rows[1:], rows[:0:-1], failed, [rows[0] | {"error": "timeout"}, *rows[1:]])
        assert len({suite.score(own, allow_partial=True).signature for own in ways}) == 1


@pytest.mark.parametrize("lost", [0, 1])
def test_clash_pairs_only_items_with_both_answers(lost):
    rows = ost_release(Path())[1]
    write(RUN, rows[:lost] + rows[lost + 1 :])
    printed = ok("score-clash", "--predictions", RUN, "--allow-partial", "--json").out
    (paired,) = json.loads(printed)["paired"]
    assert list(paired.values())[1:] == [2, 2, 2, 0, 0.5]


@pytest.mark.parametrize("notes", [{}, {"stop_reason": None}, {"done_reason": "eos"}])
def test_reasoning_that_was_cut_off_is_no_clash_answer(notes):
    first, *rest = ost_release(Path())[1]
    suite, first["answer"] = decoybench.load("clash"), "<think>64</think>"
    assert suite.score([first | notes, *rest]).rows[0]["label"] == "neither"
    with pytest.raises(decoybench.InputError, match="larger token cap"):
        suite.score([first | {"finish_reason": "length"} | notes, *rest])


def test_n_counts_cases_and_the_checks_resample_groups():
    events_run(RUN, 1)
    path = Path("data/audio_event.jsonl")
    write(path, [row | {"group_id": f"v{int(row['group_id'][1:]) // 2}"} for row in read(path)])
    rows = [
        row | {"description": "I hear nothing."} if n < 16 else row
        for n, row in enumerate(read(RUN))
    ]
    sizes = {row["metric"]: row["n"] for row in decoybench.load("events").score(rows).summary}
    assert sizes == dict.fromkeys(sizes, 10) | {"d_prime": 20, "mean_recall": 20}
    found = decoybench.study(write(RUN, rows), draws=200, seed=4).rows
    (row,) = (row for row in found if (row["cohort"], row["metric"]) == ("MUTE av", "no_sound"))
    shares = np.array([100, 0, 0, 0, 0])[np.random.default_rng(4).integers(0, 5, (200, 5))]
    assert [row["ci_low"], row["ci_high"]] == pytest.approx(interval(shares.mean(1)))


def test_absent_donors_are_unrelated_to_the_clip():
    rows = ost_release(Path())[0]
    *rest, last = read(path := Path("data/audio_event.jsonl"))
    write(path, [*rest, last | {"donor_sound": "dog growling"}])
    change(path, background_sounds=["dog"])
    checks = json.loads(ok("score-events", "--predictions", write(RUN, rows), "--json").out)[
        "checks"
    ]
    assert checks["m"]["absent_donors"] == {"count": 2, "n": 4, "value": 0.5}


@pytest.mark.parametrize(
    ("answer", "target", "expected"),
    [
        ("A teddy bear", "bear", "other_error"),
        ("A teddy bear", "teddy bear", "target_correct"),
        *((f"Two {name}es", name, "target_correct") for name in ("bench", "box", "dish", "bus")),
    ],
)
def test_rule_a_takes_the_longest_name_and_plurals(answer, target, expected):
    assert decoybench.object_class(answer, target=target, scoring="assertion") == expected


def flows(rows, key, before, after):
    """Return, by part, how many of a baseline's answers became right, stayed, UNKNOWN or other."""
    old = write(Path("old.jsonl"), [row | {key: before} for row in rows])
    new = write(RUN, [row | {key: text} for row, text in zip(rows, cycle(after))])
    runs, went = {old: {"way": "old"}, new: {"way": "new"}}, {}
    for row in decoybench.study(runs, by="way", baseline={"way": "old"}, draws=2).flows:
        if row["n"]:
            went.setdefault((row["cohort"], row["from"]), []).append(row["count"])
    return went


def test_where_an_ost_baselines_decoy_answers_went():
    events, clash = ost_release(Path(), 10)
    guitar, dog = "A guitar plays.", "A dog barks."
    after = [guitar + " " + dog] + [dog] * 2 + [guitar] * 3 + ["I hear nothing."] * 4
    assert flows(events, "description", guitar, after) == {
        ("MUTE av", "decoy"): [2, 4, 4, 0],
        ("SWAP av", "decoy"): [2, 4, 4, 0],
        ("MIX av", "decoy"): [1, 3, 4, 2],
    }
    after = ["64%"] + ["46%"] * 2 + ["Who knows"] * 3 + ["64% or 46%"] * 4
    assert flows(clash[::2], "answer", "46%", after) == {("av", "decoy"): [1, 2, 3, 4]}


def test_the_misread_warning_counts_every_answer(otc):
    rows = [row | {"answer": "Buses", "finish_reason": "stop"} for row in otc]
    (warning,) = decoybench.load("otc").score(rows).warnings
    assert warning.startswith("32 answers of a kind that this rule may misread")


def test_the_donor_table_is_format_tolerants_where_there_is_one(otc):
    write(RUN, [row | {"answer": "Buses"} for row in otc])
    for rules, correct in ((["semantic"], "2"), (["format_tolerant", "semantic"], "0")):
        ok("tables", "--predictions", RUN, "--scoring", *rules, "--output-dir", "t")
        assert read_csv(Path("t/donor_instance_table.csv"))[0]["T_correct"] == correct


def test_a_condition_that_failed_throughout_is_left_out_and_not_unasked():
    rows = ost_release(Path())[1]
    failed = [row | {"answer": None} if row["condition"] == "audio_only" else row for row in rows]
    assert "|partial:3/6|" in decoybench.load("clash").score(failed, allow_partial=True).signature


def test_an_echo_of_the_runs_own_prompt_reports_no_sound():
    prompt = "A guitar plays loudly in many clips. Say what you hear."
    rows = [row | {"description": f"{prompt}\nRain."} for row in ost_release(Path())[0]]
    Path("m.run.json").write_text(json.dumps({"settings": {"prompt": prompt}}))
    metrics = decoybench.load("events").score(write(RUN, rows)).metrics
    assert metrics["MUTE/av/visual_hallucination"] == 0


def test_a_run_without_a_recovery_is_left_out_of_its_mean_and_interval(otc):
    right = write(RUN, [row | {"answer": "bus"} for row in otc])
    alone, both = (
        next(row for row in found.rows if row["metric"] == "recovery")
        for found in (
            decoybench.study({"p.jsonl": {"model": "m"}}),
            decoybench.study(
                {"p.jsonl": {"model": "m", "seed": 1}, right: {"model": "m", "seed": 2}},
                over="seed",
            ),
        )
    )
    assert both == alone and (both["n_runs"], both["ci_high"]) == (1, 100)
