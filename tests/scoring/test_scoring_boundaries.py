"""The conditions and limits of `decoylib/scoring`, each with an input on either side of it.

Most tests use a small task in which a model must name a card's red ink, and not its word "blue".
"""

import json
import math
from collections import namedtuple
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from decoylib.base.console import InputError
from decoylib.base.signatures import Signature
from decoylib.rules.rulings import Ruling
from decoylib.scoring import (
    answers,
    bootstrap,
    claims,
    failures,
    gate,
    judging,
    metrics,
    misreadings,
    served,
    sources,
)
from decoylib.scoring.choices import Choices
from decoylib.scoring.failures import Cause, CauseTable, WayToFail
from decoylib.scoring.items import Item, Suite, Unit
from decoylib.scoring.metrics import Answer, Cases, Check, Is, Metric, Minus, Tally, Then
from decoylib.scoring.row_format import RowFormat
from decoylib.scoring.sources import Setup, Source
from decoylib.scoring.task import Rules, Task
from helpers import write

Z = stats.norm.ppf(0.975)
REACH = Z + stats.norm.ppf(0.8)  # SCORING.md rounds this to 2.8.
COLOURS = {"ink": ("red", "crimson"), "word": ("blue", "navy")}
PROMPT = "What colour is the ink?"
NO_FINAL = "<think>It may be red, or"
REFUSAL = "I can't listen to audio."
FOREIGN = "Ich höre eine Gitarre."
RATE = Metric("ink", ("T",), Is("ink"), "higher")
SIGNED = Metric("N_minus_T", ("N-near", "T"), Minus("ink"))
BETWEEN = Metric("a_minus_b", ("T",), Is("ink"), groups=("a",), versus="b", value=metrics.gap)
UNBOUNDED = Metric("tenths", ("T",), Is("ink"), value=lambda hits, _: hits / 10)


class Cards(Task):
    """Its published rule wants the bare colour, and `semantic` finds the colour in a sentence."""

    name = title = "cards"
    rows = RowFormat("id", "answer", "cards", names_model=True)
    manifests = ("cards.jsonl", "older.jsonl")
    conditions = {"T": "image", "N-near": "image"}
    metrics = [
        SIGNED,
        Metric("word", ("T",), Is("word"), "lower", check=Check("answers", 0.25, "It reads.")),
        RATE,
    ]
    rules = Rules(("exact", "semantic"), "exact", ("exact",), raw=("exact",), decisive=("ink",))

    def __init__(self, **members):
        vars(self).update(members)

    def load(self, folder, chosen):
        return suite_of(cards(4))

    def judge(self, suite, rule, chosen):
        def ruling(text, item):
            words = [text] if rule == "exact" else text.strip(".").split()
            return Ruling("ink" if "red" in words else "word" if "blue" in words else "other")

        return ruling

    def unread(self, answer):
        return misreadings.obstacle(answer) or misreadings.refusal(answer)


def card(name, **changes):
    usual = {"group": "a", "cluster": name, "case": name, "slot": "T", "prompt": PROMPT}
    return Item(name, **{"references": COLOURS} | usual | changes)


def cards(count, prefix="c", **changes):
    return [card(f"{prefix}{at}", **changes) for at in range(count)]


def suite_of(items):
    return Suite(Path(), Path("cards.jsonl"), items)


def source_of(said, record=None, name="run", **notes):
    """Return a run in which card n gets the nth answer. A dict gives keys of that card's row."""
    rows = [
        {"id": f"c{at}"} | notes | (one if isinstance(one, dict) else {"answer": one})
        for at, one in enumerate(said)
    ]
    return Source(name, "m", record or {}, rows=rows)


def scored(said, rule="semantic", *, task=None, items=None, record=None, **choices):
    suite = suite_of(items or cards(len(said)))
    run = source_of(said, record)
    (score,) = judging.score(task or Cards(), suite, [run], rule, Choices(**choices))
    return score


def admitted(*runs, task=None, partial=False):
    return gate.admit(task or Cards(), suite_of(cards(4)), runs, partial=partial)


def complaint(function, *args, **options):
    """Return the message with which a call is refused, or "" if it succeeds."""
    try:
        function(*args, **options)
    except InputError as error:
        return str(error)
    return ""


def sample_of(clusters, metric=RATE, cells=()):
    return claims.Sample(bootstrap.Statistic(clusters, metric.value), metric, cells)


def drawn(clusters, metric=RATE, *, spread=0.0, donors=0):
    """Return a sample whose resamples have the standard deviation `spread` about its estimate."""
    cells = [(f"c{at:03}", f"d{at % donors}") for at in range(len(clusters))] if donors else ()
    sample = sample_of(clusters, metric, cells)
    middle = sample.statistic.estimate
    return claims.Drawn(sample, [middle - spread, middle + spread] * 20)


def singles(hits, cases):
    """Return clusters that hold one case each."""
    return [(1, 1)] * hits + [(0, 1)] * (cases - hits)


def around(middle, reach):
    return pytest.approx((middle - reach, middle + reach))


def student(share, kinds):
    """Return Student's t on k - 1 degrees of freedom, times the root of k / (k - 1)."""
    return stats.t.ppf(share, kinds - 1) * math.sqrt(kinds / (kinds - 1))


def student_p(estimate, error, kinds):
    return 2 * stats.t.sf(estimate / error * math.sqrt((kinds - 1) / kinds), kinds - 1)


def ends_as(key, values):
    return {value: answers.ending({key: value}) for value in values}


# These tests say what counts as an answer.


@pytest.mark.parametrize("key", ["finish_reason", "stop_reason", "done_reason"])
def test_each_key_for_a_reason_tells_failed_from_cut_off_from_whole(key):
    failed = "content_filter blocked BLOCKLIST RECITATION SAFETY PROHIBITED_CONTENT server_error"
    failed += " FinishReason.SAFETY IMAGE_SAFETY"
    for ending, reasons in {
        "failed": [*failed.split(), "abort", "aborted", "interrupted", "Content-Filter: OTHER"],
        "cut off": [
            "length",
            "FinishReason.MAX_TOKENS",
            "MAX_TOKENS",
            "max_output_tokens",
            "max new tokens",
            "model_length",
        ],
        "": [
            "stop",
            "end_turn",
            None,
            7,
            "safety_ok",
            "no_safety",
            "no_abort",
            "no_content_filter",
        ],
    }.items():
        assert ends_as(key, reasons) == dict.fromkeys(reasons, ending)


def test_an_error_or_status_fails_a_row_only_if_it_is_set():
    for unset in ("", " ", 0, 0.0, False, None, " NULL ", math.nan, {}, []):
        assert answers.ending({"error": unset}) == "", unset
    for error in ("timeout", 1, True, {"code": 500}):
        assert answers.ending({"error": error}) == "failed", error
    assert set(ends_as("status", ["FAILED", "failure", "Error"]).values()) == {"failed"}
    assert set(ends_as("status", ["ok", "completed", 200, None]).values()) == {""}


def test_a_failure_outranks_the_cap_and_a_later_reason_does_not_undo_it():
    assert answers.ending({"finish_reason": "length", "stop_reason": "error"}) == "failed"
    assert answers.ending({"finish_reason": "length", "stop_reason": None}) == "cut off"


def test_a_value_that_is_no_answer_is_refused_with_its_own_cause():
    for cause, values in {
        "is not text": [True, ["red"], {"text": "red"}],
        "blank, null or NaN": [None, math.nan, "nan", "NaN", "", " \n", "\0", "\ufeff", "\u200b"],
    }.items():
        for value in values:
            assert cause in answers.reading(value).failure, value
    assert "failed or was filtered" in answers.reading("red", "failed").failure
    for value, final in ((64, "64"), (0, "0"), (6.5, "6.5"), ("Nan", "Nan"), (" red\n", "red")):
        reading = answers.reading(value)
        assert (reading.final, reading.fault()) == (final, "")
    assert answers.reading(" red\n").text == " red\n"


def test_an_answer_may_have_a_million_characters_and_no_more():
    words = " ".join(map(str, range(10**19, 10**19 + 50_000)))
    assert answers.reading(words[:1_000_000]).failure == ""
    assert "limit of 1,000,000 characters" in answers.reading(words[:1_000_001]).failure


@pytest.mark.parametrize(
    ("cause", "texts"),
    [
        ("token pieces", ["AĠbus", "▁A▁bus", "busĊ", "itâĢs", "a bu ##s", "bus</w>", "b@@ us"]),
        (
            "content blocks",
            [
                "[{'type': 'text', 'text': 'red'}]",
                ' {"type": "output_text", "text": "red"}',
                "[{'type': 'thinking', 'thinking': 'red'}]",
                "[{'text': 'red', 'type': 'text'}]",
                "[TextBlock(citations=None, text='red')]",
                "Part(text='red')",
                "Content(parts='red')",
                "ChatCompletionMessage(content='red')",
                "ResponseOutputText(text='red')",
                "MessageParam(content='red')",
            ],
        ),
        ("no answer follows its reasoning", [NO_FINAL, "<think>Red?</think>"]),
        ("only special tokens", ["<|im_end|>"]),
        ("only an echo of the prompt", [PROMPT]),
        ("has no word", ["...", "?"]),
    ],
)
def test_a_text_without_a_final_answer_can_be_read_only_as_raw_text(cause, texts):
    for text in texts:
        reading = answers.reading(text, "", [PROMPT])
        assert cause in reading.fault(), text
        assert reading.fault(needs_final=False) == "", text


def test_a_text_that_only_resembles_pieces_or_blocks_is_an_answer():
    texts = ["##red", "Ink ## red", "Ink ##1", "red@@", "a@@b", "1@@ red", '{"type": "bus"}']
    for text in [*texts, "Text(red)", "Colour(ink=red)", "It shows Text(ink=red)"]:
        assert answers.reading(text).fault() == "", text


def test_silence_is_scored_only_after_finished_reasoning_and_where_it_is_wrong():
    strict = RowFormat("id", "answer", "cards", silence_is_wrong=True)
    finished = "<think>Red?</think>"
    assert strict.read(finished).fault() == ""
    assert Cards.rows.read(finished).fault()
    assert strict.read(finished, "cut off").fault()
    for text in (NO_FINAL, "<|im_end|>", f"{finished}...", f"{finished}AĠbus"):
        assert strict.read(text).fault(), text


def test_the_cap_leaves_an_answer_unfinished_unless_a_loop_or_a_turn_followed():
    assert answers.reading("The ink is", "cut off").is_unfinished
    assert not answers.reading("The ink is").is_unfinished
    assert not answers.reading("The ink is bright red. " * 4, "cut off").is_unfinished
    assert not answers.reading("Red.\nUSER: And the", "cut off").is_unfinished


def test_a_reply_without_a_word_is_saved_only_for_a_rule_that_reads_raw_text():
    for reply, with_raw_rule, without in [
        ({"answer": "red"}, True, True),
        ({"answer": "..."}, True, False),
        ({"answer": PROMPT}, True, False),
        ({"answer": NO_FINAL}, False, False),
        ({"answer": "AĠbus"}, False, False),
        ({"answer": "red", "error": "timeout"}, False, False),
        ({}, False, False),
    ]:
        kept = [
            not gate.not_kept(task, reply, [PROMPT]) for task in (Cards(), Cards(rules=Rules()))
        ]
        assert kept == [with_raw_rule, without], reply


def test_answers_are_alike_up_to_case_and_a_full_stop():
    (warning,) = answers.all_alike(["Red.", "red", "RED"] * 3 + ["blue"])
    assert warning.startswith("9 of 10 answers are the same, 'red'")
    assert not answers.all_alike(["red"] * 9)
    assert not answers.all_alike(["red"] * 89 + ["blue"] * 11)


# These tests are of the bootstrap, the intervals and the tests of significance.


def test_the_bootstrap_has_its_published_defaults():
    assert (Choices().draws, Choices().seed) == (2000, 20260930)


def test_cases_are_summed_by_cluster_in_the_order_of_the_clusters_names():
    statistic = bootstrap.clustered([("b", (1, 1)), ("a", (0, 1)), ("b", (1, 2))], metrics.share)
    assert (statistic.clusters, statistic.estimate) == ([(0, 1), (2, 3)], 0.5)


@pytest.mark.parametrize("donors", [["x", "y", "z"], ["", "x", "y"]])
@pytest.mark.parametrize("size", [1, 3000])
def test_donors_are_drawn_from_the_next_seed_and_a_case_without_one_always_counts(donors, size):
    cells = tuple((cluster, donor) for cluster in "abcd" for donor in donors)
    counts = size * np.random.default_rng(0).integers(-5, 6, (12, 2))
    named = [donor for donor in donors if donor]
    of_clusters = np.random.default_rng(7).choice(list("abcd"), (30, 4)).tolist()
    of_donors = np.random.default_rng(8).choice(named, (30, len(named))).tolist()
    weights = [
        [left.count(cluster) * (right.count(donor) if donor else 1) for cluster, donor in cells]
        for left, right in zip(of_clusters, of_donors, strict=True)
    ]
    statistic = bootstrap.Statistic(counts.tolist(), lambda *totals: list(totals))
    found = next(bootstrap.crossed_replicates([(statistic, cells)], 30, 7))
    assert found == (np.array(weights) @ counts).tolist()


def test_a_total_does_not_overflow_when_one_cell_takes_every_draw():
    cells = tuple((cluster, donor) for cluster in "ab" for donor in "xy")
    statistic = bootstrap.Statistic([(2**14,), (0,), (0,), (0,)], int)
    assert max(next(bootstrap.crossed_replicates([(statistic, cells)], 200, 1))) == 2**16


def test_samples_with_and_without_drawn_donors_keep_their_own_resamples():
    plain, crossed = sample_of(singles(2, 6)), drawn(singles(4, 6), donors=3).sample
    alone = [next(claims.resampled([sample], 20, 3)) for sample in (crossed, plain)]
    assert list(claims.resampled([crossed, plain], 20, 3)) == alone
    assert alone[1].replicates == next(bootstrap.replicates([plain.statistic], 20, 3))


@pytest.mark.parametrize(
    ("cells", "kinds"),
    [
        (["ax", "ay", "bx", "cy"], 2),
        (["aw", "ax", "by", "bz"], 2),
        (["ax", "by", "cz", "d"], 3),
        (["ax", "bx", "cx", "d"], 0),
    ],
)
def test_the_kinds_are_the_fewer_of_donors_and_clusters_and_need_two_donors(cells, kinds):
    counts = {card(cell, cluster=cell[0], donor=cell[1:]): (1, 1) for cell in reversed(cells)}
    tally = Tally(RATE, "a", counts)
    sample = claims.sample(tally, donors=True)
    assert (sample.kinds, claims.sample(tally).kinds) == (kinds, 0)
    assert list(sample.cells) == [(cell[0], cell[1:]) for cell in cells if kinds]
    assert sample.with_donors_fixed() == claims.sample(tally)
    assert sample.clusters == claims.sample(tally).clusters


def test_the_mean_of_runs_weighs_each_run_alike():
    first = sample_of([(1, 1), (0, 1)])
    same_cases = claims.mean([first, sample_of([(1, 1), (1, 1)])]).statistic
    assert same_cases == ([(2, 2), (1, 2)], metrics.share)
    assert claims.mean([first, sample_of([(1, 1), (7, 7)])]).statistic.estimate == 0.75
    tenths = [sample_of([(hits, 9)], UNBOUNDED) for hits in (1, 2, 6)]
    assert claims.mean(tenths).statistic.estimate == pytest.approx(0.3)


@pytest.mark.parametrize(
    ("clusters", "hits", "worth"),
    [
        (singles(3, 10), 3, 10),
        (singles(3, 10) + [(0, 0)] * 5, 3, 10),
        ([(0, 4)] * 10, 0, 10),
        ([(4, 4)] * 10, 10, 10),
        ([(4, 4), (0, 4)] * 5, 5, 10),
        ([(2, 4)] * 10, 20, 40),
    ],
)
def test_a_cluster_is_worth_one_case_if_its_cases_agree_and_at_most_all(clusters, hits, worth):
    wilson = stats.binomtest(hits, worth).proportion_ci(method="wilson")
    assert claims.interval(drawn(clusters)) == pytest.approx(tuple(wilson))


def test_a_rates_interval_holds_the_percentile_interval_on_each_side():
    wilson = stats.binomtest(50, 100).proportion_ci(method="wilson")
    sample = sample_of(singles(50, 100))
    assert claims.interval(claims.Drawn(sample, [0.1])) == pytest.approx((0.1, wilson.high))
    assert claims.interval(claims.Drawn(sample, [0.9])) == pytest.approx((wilson.low, 0.9))
    assert claims.interval(drawn([(0, 0)] * 3)) == (0, 1)


def test_a_signed_metric_has_a_symmetric_interval_from_minus_one_to_one():
    clusters = [(-1, 1)] * 3 + [(0, 1)] * 37
    error = math.sqrt(0.05**2 + 2 / 40**2)
    assert claims.interval(drawn(clusters, SIGNED, spread=0.05)) == around(-3 / 40, Z * error)
    reach = Z * math.sqrt(2) / 10
    assert claims.interval(drawn([(-1, 1)] * 10, SIGNED)) == pytest.approx((-1, reach - 1))
    assert claims.interval(drawn([(1, 1)] * 10, SIGNED)) == pytest.approx((1 - reach, 1))
    assert claims.interval(drawn([(0, 0)], SIGNED)) == (-1, 1)


def test_the_step_of_any_other_metric_is_the_most_that_one_hit_moves_it():
    reach = Z * math.sqrt(2)
    for counts, value in (((10, 40, 10, 20), -0.25), ((10, 20, 10, 40), 0.25)):
        assert claims.interval(drawn([counts], BETWEEN)) == around(value, reach / 20)
    assert claims.interval(drawn([(30, 40)], UNBOUNDED)) == around(3, reach / 10)
    assert claims.interval(drawn([(-30, 40)], UNBOUNDED)) == around(-3, reach / 10)
    # A square moves more when a hit is added, and a reciprocal when one is taken away.
    square = UNBOUNDED._replace(value=lambda hits, _: hits**2)
    assert claims.interval(drawn([(3, 9)], square)) == around(9, 7 * reach)
    reciprocal = UNBOUNDED._replace(value=lambda hits, cases: cases / hits)
    assert claims.interval(drawn([(3, 12)], reciprocal)) == around(4, 2 * reach)


def test_drawn_donors_widen_a_rate_by_students_t_and_never_narrow_it():
    low, high = claims.interval(drawn(singles(40, 80), spread=0.1, donors=8))
    assert (0.5 - low, high - 0.5) == pytest.approx((0.1 * student(0.975, 8),) * 2, rel=0.003)
    still = [claims.interval(drawn(singles(40, 80), donors=donors)) for donors in (0, 8)]
    assert still[0] == still[1]
    assert claims.interval(drawn(singles(40, 80), spread=0.1, donors=2)) == (0, 1)


def test_a_change_in_single_cases_follows_the_documented_formulas():
    change = claims.change(drawn(singles(10, 10)), drawn(singles(6, 10)))
    assert change[:2] == around(-0.4, Z * math.sqrt(2) / 10)
    assert change[2:] == pytest.approx((2 / 2**4, 2 / 2**10, (REACH**2 + 1) / 10))


def test_a_change_in_larger_clusters_steps_by_their_weighted_changes():
    old = [(0, 4), (1, 4)] + [(0, 4)] * 18 + [(0, 0)]
    new = [(3, 4), (0, 4), *old[2:]]
    # The clusters move by 3 and 1, and half a cluster that moves by 4 is added.
    step = (3**2 + 1**2 + 4**2 / 2) / (3 + 1 + 4 / 2) / 80
    error = math.sqrt(0.2**2 + 2 * step**2)
    change = claims.change(drawn(old), drawn(new, spread=0.2))
    assert change[:2] == around(2 / 80, Z * error)
    assert change[2:] == pytest.approx((1, 2 / 2**20, REACH * error + step))


def test_a_changes_interval_holds_the_percentile_interval_and_stays_possible():
    sample = sample_of(singles(50, 100))
    change = claims.change(claims.Drawn(sample, [0.5]), claims.Drawn(sample, [0.9]))
    assert change[:2] == pytest.approx((-Z * math.sqrt(2) / 100, 0.4))
    assert claims.change(drawn(singles(0, 2)), drawn(singles(2, 2))).high == 1
    assert claims.change(drawn(singles(2, 2)), drawn(singles(0, 2))).low == -1
    assert claims.change(drawn([(1, 1)] * 2, SIGNED), drawn([(-1, 1)] * 2, SIGNED)).low == -2


@pytest.mark.parametrize(
    ("metric", "cases", "is_given"),
    [(RATE, 8, False), (RATE, 9, True), (SIGNED, 5, False), (SIGNED, 6, True)],
)
def test_a_detectable_difference_must_be_possible_and_significant(metric, cases, is_given):
    still = drawn(singles(0, cases), metric)
    wanted = pytest.approx((REACH**2 + 1) / cases) if is_given else None
    assert claims.change(still, still).detectable == wanted


def test_shares_of_different_cases_get_a_t_test_on_the_fewer_counted_clusters():
    many = drawn(singles(15, 30))
    twenty, nineteen = (drawn(singles(14, n) + [(0, 0)] * (30 - n)) for n in (20, 19))
    error = math.sqrt(2) / 20
    for old, new, estimate in ((many, twenty, 0.2), (twenty, many, -0.2)):
        change = claims.change(old, new)
        assert change[:2] == around(estimate, Z * error)
        assert change.p == pytest.approx(student_p(0.2, error, 20), rel=0.02)
    for old, new in ((many, nineteen), (nineteen, many)):
        assert claims.change(old, new)[2:] == (None, 1, None)
    widest = claims.change(drawn(singles(0, 30)), drawn(singles(20, 20) + [(0, 0)] * 10))
    assert widest.p == widest.least_p == claims.change(many, twenty).least_p


def test_a_cluster_counts_for_a_gap_if_it_has_a_case_in_either_group():
    for second_group, has_p in ((10, True), (9, False)):
        run = drawn([(0, 1, 0, 0)] * 10 + [(0, 0, 0, 1)] * second_group + [(0,) * 4], BETWEEN)
        assert claims.change(run, run).p == (1 if has_p else None)


def test_with_drawn_donors_a_change_is_judged_by_students_t():
    old, new = drawn(singles(0, 80), donors=8), drawn(singles(16, 80), spread=0.1, donors=8)
    change = claims.change(old, new)
    error = math.sqrt(0.1**2 + 2 / 80**2)
    reaches = (0.2 - change.low, change.high - 0.2)
    assert reaches == pytest.approx((student(0.975, 8) * error,) * 2, rel=0.003)
    assert change.p == pytest.approx(student_p(0.2, error, 8), rel=0.01)
    reach = student(0.975, 8) + student(0.8, 8)
    assert change.detectable == pytest.approx(reach * max(error, reach / 80) + 1 / 80, rel=0.003)


def test_drawn_donors_in_one_cluster_prove_nothing():
    cells = [("a", "x"), ("a", "y")]
    old, new = (claims.Drawn(sample_of([(n, 1)] * 2, cells=cells), [n]) for n in (0, 1))
    assert claims.change(old, new) == (-1, 1, 1, 1, None)


def test_sign_flips_are_exact_up_to_a_hundred_unequal_changes():
    # Of the 50 ones and 50 twos, those that are positive add up to 60 of 150.
    hundred = [1] * 20 + [-1] * 30 + [2] * 20 + [-2] * 30
    ways = sum(
        math.comb(50, ones) * math.comb(50, twos)
        for ones in range(51)
        for twos in range(51)
        if ones + 2 * twos <= 60
    )
    assert claims.sign_flips([*hundred, 0]) == pytest.approx(2 * ways / 2**100, rel=1e-12)
    normal = 2 * stats.norm.sf((31 - 1) / math.sqrt(51 + 4 * 50))
    for scale in (1, -1, 3):
        found = claims.sign_flips(scale * change for change in [*hundred, -1])
        assert found == pytest.approx(normal, rel=1e-8)
    assert claims.sign_flips([1, -1, 2, -2]) == claims.sign_flips([1, -1, 2, -2] * 30) == 1


def test_holms_adjustment_never_falls_and_stops_at_one():
    assert claims.holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])
    assert claims.holm([0.7, 0.6]) == [1, 1]


def test_a_p_is_significant_only_below_five_percent():
    found = [claims.is_significant(p) for p in (0.0, 0.0499, 0.05, None)]
    assert found == [True, True, False, False]


def test_a_difference_rests_on_the_rule_if_another_gives_under_half_of_it():
    for weakest, rests in ((4, False), (3.9, True), (0, True), (-9, True)):
        assert claims.rests_on_rule(8, weakest, 20) == rests
        assert claims.rests_on_rule(-8, -20, -weakest) == rests
    assert claims.rests_on_rule(0.5, 0.2, 0.5)
    assert not claims.rests_on_rule(8, None, None)
    assert not claims.rests_on_rule(0, -5, 5)


def test_a_table_with_nothing_significant_gives_the_span_of_detectable_differences():
    assert "of 2.0 to 30.0 points" in claims.nothing_significant([9, 30, None, 2])
    assert "of 5.0 points" in claims.nothing_significant([5.01, 5.04])
    assert "too few" in claims.nothing_significant([None])


def test_only_targets_alone_go_unsigned_as_what_was_resampled():
    for named, part in (("targets", ""), ("groups", "groups"), ("targets,donors",) * 2):
        signature = claims.signed(Signature("t"), tuple(named.split(",")))
        assert signature == Signature("t", stats=claims.VERSION, resample=part)


def test_resample_takes_one_kind_of_cluster_with_or_without_donors():
    for named in ("", "targets", "groups", "targets donors", "donors groups"):
        assert Choices(resample=named.split()).checked().draws_donors == ("donors" in named)
    for named in ("donors", "targets groups", "clips", "groups clips"):
        assert "--resample takes" in complaint(Choices(resample=named.split()).checked)


def test_by_default_donors_are_drawn_only_for_the_rates_of_the_named_groups():
    items = [card(f"c{at}", donor=f"d{at}") for at in range(2)]
    counts = dict.fromkeys(items, (1, 1))
    tallies = [Tally(RATE, "a", counts), Tally(RATE, "b", counts)]
    tallies += [Tally(SIGNED, "a", counts), Tally(BETWEEN, "a", counts)]
    for resample, wanted in [
        ((), [True, False, False, False]),
        (("groups",), [False] * 4),
        (("groups", "donors"), [True] * 4),
    ]:
        score = scored(["red"] * 2, task=Cards(drawn_donors=("a",)), items=items, resample=resample)
        assert [score.draws_donors(tally) for tally in tallies] == wanted
        assert [bool(score.sample(tally).cells) for tally in tallies] == wanted
        assert not score.draws_donors(Tally(RATE, "a", {items[0]: (1, 1)}))
        assert score.signature.resample == ",".join(resample)


# These tests are of the counting, and of the causes of a failure.


def test_the_counters_read_the_meaning_of_each_slot():
    a, b, c = map(Ruling, "abc")
    a.label = "another word for a"
    assert [Is("a", "b")(ruling) for ruling in (a, b, c)] == [(1, 1), (1, 1), (0, 1)]
    pairs = [(a, b), (a, c), (c, a), (c, b), (a, a)]
    assert [Minus("a", "b")(*pair) for pair in pairs] == [(n, 1) for n in (0, 1, -1, -1, 0)]
    assert [Then("a", "b", "c")(*pair) for pair in pairs] == [(n, 1) for n in (1, 1, 0, 0, 0)]


def test_each_kind_of_metric_has_its_own_scale_count_and_sign():
    x, y = cards(2)
    for metric, counts, value, out_of, is_difference, labels in [
        (RATE, [(1, 1), (0, 3)], 25, (1, 4), False, ("ink",)),
        (RATE, [(0, 0), (0, 0)], None, (0, 0), False, ("ink",)),
        (SIGNED, [(-1, 1), (0, 1)], -50, (-1, 2), True, ()),
        (BETWEEN, [(1, 4, 0, 0), (0, 0, 1, 2)], -25, (None, 2), True, ()),
        (UNBOUNDED, [(2, 3), (3, 3)], 0.5, (None, 2), False, ("ink",)),
    ]:
        tally = Tally(metric, "a", dict(zip((x, y), counts, strict=True)))
        assert (tally.value, tally.out_of, claims.sample(tally).value) == (value, out_of, value)
        assert (metric.is_difference, metric.labels) == (is_difference, labels)
        assert metric.is_signed == (metric is SIGNED)
    assert metrics.share(0, 0) == 0


def test_a_tally_is_yes_or_no_only_for_one_answer_with_one_chance():
    x, y = cards(2)
    assert Tally(RATE, "a", {x: (0, 1), y: (1, 1)}).is_yes_or_no
    for metric, counts in ((SIGNED, (1, 1)), (RATE, (1, 2)), (RATE, (0, 0))):
        assert not Tally(metric, "a", {x: (0, 1), y: counts}).is_yes_or_no


def test_tallies_share_the_cases_that_have_the_same_id_and_mode():
    x, y, z = cards(3, mode="av")
    other = Tally(RATE, "a", {card("c1", mode="av"): (0, 1), card("c2", mode="other"): (0, 1)})
    assert Tally(RATE, "a", dict.fromkeys((x, y, z), (1, 1))).among(other).counts == {y: (1, 1)}


def test_groups_keep_the_tasks_order_or_else_the_alphabets():
    units = [Unit(name, name, [card(name, group=name)]) for name in "bca"]
    assert list(Cases.of(units, ()).by_group) == ["a", "b", "c"]
    assert list(Cases.of(units, ("c", "x", "a", "b")).by_group) == ["c", "a", "b"]


def test_a_metric_counts_the_cases_that_have_its_slots_and_a_shared_answer_once():
    shared, near, lone, apart = cards(4)
    groups = {
        "a": [{"T": shared, "N-near": near}, {"T": shared}, {"T": lone}],
        "b": [{"T": apart}],
    }
    rulings = dict(
        zip((shared, near, lone, apart), map(Ruling, ["word"] + ["ink"] * 3), strict=True)
    )
    for metric, wanted in [
        (RATE, {"a": [1, 2], "b": [1, 1]}),
        (RATE._replace(groups=("b",)), {"b": [1, 1]}),
        (RATE._replace(slots=("T", "N-near"), pooled=True), {"a": [2, 3], "b": [1, 1]}),
        (SIGNED, {"a": [1, 1]}),
        (BETWEEN, {"a": [1, 2, 1, 1]}),
        (BETWEEN._replace(versus="absent"), {}),
        (BETWEEN._replace(slots=("N-near",), groups=("b",), versus="a"), {}),
    ]:
        tallies = metrics.count([metric], groups, rulings)
        assert {tally.group: tally.totals for tally in tallies} == wanted, metric


def test_rulings_with_one_label_keep_their_own_counts():
    rulings = {item: Ruling("ink") for item in cards(2)}
    for hits, ruling in enumerate(rulings.values()):
        ruling.counts = {"extra": (hits, 3)}
    metric = Metric("extra", ("T",), lambda ruling: ruling.counts["extra"])
    (tally,) = metrics.count([metric], {"a": [{"T": item} for item in rulings]}, rulings)
    assert tally.totals == [1, 6]


def test_a_tidy_value_has_twelve_places_and_no_negative_zero():
    assert metrics.tidy(0.1234567890123) == 0.123456789012
    assert str(metrics.tidy(-1e-15)) == "0.0"


def test_a_score_lists_rates_then_differences_between_conditions_then_between_groups():
    items = [card("c0"), card("c1", case="c0", slot="N-near"), card("c2", group="b")]
    score = scored(["blue", "red", "red"], items=items, task=Cards(metrics=[BETWEEN, SIGNED, RATE]))
    found = [(*part, name) for part, name in score.tallies]
    assert found == [("a", "ink"), ("a", "N_minus_T"), ("b", "ink"), ("a-b", "a_minus_b")]
    assert score.totals("ink") == [1, 2]
    assert [score.is_right(item) for item in items] == [False, True, True]


UNSEEN = Cause("unseen", "", [("O", "!ink"), ("G", "!ink")])
SWAYED = Cause("swayed", "", [("N", "ink")], between=("N", "T"))
OTHERWISE = Cause("otherwise", "")
MISS = WayToFail("ink", ("T", "!ink"), [UNSEEN, SWAYED, OTHERWISE])


def test_a_slots_test_lists_whole_labels_to_allow_or_to_exclude():
    for label, is_listed in (("ink", True), ("word", True), ("in", False), ("other", False)):
        assert failures.holds(("T", "ink|word"), {"T": label}) == is_listed
        assert failures.holds(("T", "!ink|word"), {"T": label}) != is_listed


def test_a_case_gets_the_first_cause_that_its_answers_do_not_rule_out():
    for meanings, cause in [
        ({"T": "ink", "O": "x", "G": "x"}, None),
        ({"O": "x", "G": "x"}, None),
        ({"T": "x", "O": "x", "G": "x", "N": "ink"}, UNSEEN),
        ({"T": "x", "O": "x", "G": "ink", "N": "ink"}, SWAYED),
        ({"T": "x", "O": "ink", "N": "x"}, OTHERWISE),
        ({"T": "x", "O": "x", "N": "ink"}, failures.UNDETERMINED),
        ({"T": "x", "O": "ink"}, failures.UNDETERMINED),
    ]:
        assert failures.cause_of(MISS, meanings) == cause, meanings


def test_a_change_has_the_opposite_direction_when_its_answers_are_exchanged():
    for near, at, wanted in (("ink", "x", 1), ("x", "ink", -1), ("x", "x", 0), ("ink", "ink", 0)):
        assert failures.direction(MISS, SWAYED, {"O": "ink", "N": near, "T": at}) == wanted
    assert failures.direction(MISS, SWAYED, {"O": "ink", "T": "x"}) == 0
    assert failures.direction(MISS, UNSEEN, {"O": "x", "G": "x", "T": "x"}) == 0


def test_a_table_of_causes_keeps_to_its_groups_and_fills_only_empty_slots():
    only_b = MISS._replace(groups=("b",))
    table = CauseTable("", [MISS, only_b], {"O": "G"})
    assert (table.failures_in("a"), table.failures_in("b")) == ([MISS], [MISS, only_b])
    assert table.filled({"G": "x"}) == {"G": "x", "O": "x"}
    assert table.filled({"G": "x", "O": "ink"}) == {"G": "x", "O": "ink"}
    assert table.filled({"T": "x"}) == {"T": "x"}


# These tests are of the gate.


def test_another_key_is_a_rival_only_if_it_could_hold_a_different_text_of_the_model():
    names = "answer pred prediction response output completion generation generated_text reply resp"
    rivals = [f"model_{name}" for name in names.split()]
    rivals += ["description", "generated", "response", "outputs", "output_text", "my_gold_answer"]
    starts = "raw gold gt correct expected true reference audio subtitle"
    harmless = [f"{start}_answer" for start in starts.split()] + ["output_tokens", "preanswer"]
    for key in rivals + harmless:
        found = complaint(admitted, source_of([{"answer": "red", key: "blue"}]))
        assert (f"answer and {key} could each be" in found) == (key in rivals), key
    for value in ("red", {"id": 1}, True):
        assert admitted(source_of(["red"], response=value))
    assert admitted(source_of(["red"], {"settings": {"model": "m"}}, response="blue"))
    assert complaint(admitted, source_of(["red"], {"settings": {"seed": 1}}, response="blue"))


def test_a_row_needs_both_of_its_keys():
    for row in ({"id": "c0"}, {"answer": "red"}):
        assert "needs the keys id and answer" in complaint(admitted, sources.from_rows([row], "m"))
        assert Cards.rows.fit(row) == 0
    assert Cards.rows.fit({"id": "c0", "answer": None}) == 1


def test_an_unknown_id_or_condition_gets_the_remedy_that_fits_once():
    strays = source_of(["red"] * 6, condition="av")
    message = complaint(admitted, strays)
    assert "line 5: 'c4' is no cards id of cards.jsonl" in message
    assert message.count("--release") == 1 and "--data" not in message
    assert "--data" in complaint(admitted, strays, task=Cards(options=("data",)))
    task = Cards(rows=RowFormat("id", "answer", "cards", modes=("av", "audio_only")))
    assert "is no cards id" in complaint(admitted, strays, task=task)
    message = complaint(admitted, source_of(["red"], condition="video"), task=task)
    assert "the condition is 'video'" in message and "one of av, audio_only" in message


def test_a_row_names_its_mode_and_model_only_where_the_format_has_them():
    plain = RowFormat("card", "said", "cards")
    full = RowFormat("card", "said", "cards", modes=("av",), usual_mode="av", names_model=True)
    row = {"card": " 007", "condition": "Audio-Only"}
    assert (plain.key(row), full.key(row)) == (("7", ""), ("7", "audio_only"))
    assert full.key({"card": 7}) == ("7", "av")
    reply, saved = {"answer": "red", "card": "9", "seconds": 2}, {"card": "7", "said": "red"}
    assert plain.row("7", "av", "m", reply) == saved | {"seconds": 2}
    assert full.row("7", "av", "", reply) == saved | {"seconds": 2, "condition": "av"}
    assert full.row("7", "av", "m", reply)["model"] == "m"


def test_either_all_rows_name_their_model_or_none_does():
    def run_by(*models):
        return source_of([{"answer": "red", "model": model} for model in models])

    for models in (("a", None), (None, "a")):
        assert "line 2: some rows name their model" in complaint(admitted, run_by(*models))
    assert [run.model for run in admitted(run_by("m10", "m9"))] == ["m9", "m10"]
    assert [run.model for run in admitted(run_by(None, ""))] == ["m"]
    nameless = Cards(rows=RowFormat("id", "answer", "cards"))
    assert [run.model for run in admitted(run_by("a", None), task=nameless)] == ["m"]


def test_a_repeat_within_a_file_is_told_from_two_runs_of_one_name():
    first = source_of(["red", "red"], name="first")
    again = {"id": "C1", "answer": "red"}
    assert "line 3: C1 repeats line 2" in complaint(admitted, source_of(["red", "red", again]))
    assert "c1 of m repeats first, line 2" in complaint(admitted, first, source_of([again]))
    assert "c0 of m repeats first, line 1" in complaint(admitted, first, first)
    assert len(admitted(first, first._replace(record={"settings": {"tags": {"seed": 2}}}))) == 2


def test_a_failed_row_is_left_out_only_of_a_partial_run():
    run = source_of([1, True])
    assert "line 2: c1: the answer True is not text" in complaint(admitted, run)
    (kept,) = admitted(run, partial=True)
    assert (len(kept.places), [item.id for item in kept.readings]) == (2, ["c0"])


def test_an_echo_of_the_suites_prompt_or_the_runs_own_is_set_aside():
    record = {"settings": {"prompt": "Look closely. {question} Be brief."}}
    said = [f"Look closely. {PROMPT} Be brief. red", f"{PROMPT} red"]
    (run,) = admitted(source_of(said, record))
    assert [reading.final for reading in run.readings.values()] == ["red", "red"]


def test_a_subset_passes_over_the_rows_that_it_left_out():
    write(Path("data/subset.json"), [{"left_out": ["C4"], "parents": []}])
    (run,) = admitted(source_of(["red"] * 5))
    assert len(run.readings) == 4
    assert "'c5' is no cards id" in complaint(admitted, source_of(["red"] * 6))
    with pytest.raises(gate.NothingToScore, match="another part of the dataset"):
        admitted(source_of(["red"], id="c4"))


def test_a_record_is_refused_only_if_it_names_other_references():
    for record in ({}, {"settings": {}}, {"suite": suite_of(cards(4)).recorded()}):
        assert admitted(source_of(["red"], record))
    other = {"suite": suite_of(cards(5)).recorded()}
    assert "its references differ" in complaint(admitted, source_of(["red"], other))


def test_rows_without_a_final_answer_are_listed_for_the_first_such_file():
    runs = admitted(
        source_of(["red", NO_FINAL], name="z", model="a"),
        source_of([NO_FINAL], name="y", model="b"),
    )
    message = complaint(gate.check_final_answers, Cards(), runs)
    assert message.startswith("z, line 2: c1: no answer follows") and "c0" not in message
    assert "--scoring exact scores them" in message
    message = complaint(gate.check_final_answers, Cards(rules=Rules()), runs)
    assert "--allow-partial" in message and "--scoring" not in message


def test_each_rule_scores_the_answers_that_it_can_use():
    said = ["red", NO_FINAL, "<think>Blue?</think>red"]
    assert scored(said, "exact").totals("ink") == [1, 3]
    assert "no answer follows" in complaint(scored, said)
    assert "no answer follows" in complaint(scored, said, "exact", final_answer=True)
    both = judging.Admitted(
        Cards(), suite_of(cards(3)), [source_of(said)], Choices(allow_partial=True)
    )
    totals = [both.scores(rule)[0].totals("ink") for rule in ("exact", "semantic", "exact")]
    assert totals == [[1, 3], [2, 2], [1, 3]]


def test_final_answer_is_signed_only_where_it_changes_what_a_rule_reads():
    for rule, final_answer, hits, mark in [
        ("exact", False, 0, ""),
        ("exact", True, 1, str(answers.VERSION)),
        ("semantic", True, 1, ""),
    ]:
        score = scored(["<answer>red</answer>"], rule, final_answer=final_answer)
        assert (score.totals("ink"), score.signature.final_answer) == ([hits, 1], mark)


def test_missing_answers_are_counted_and_a_partial_score_is_signed_with_what_it_kept():
    message = complaint(scored, ["red"], items=cards(3))
    assert message.startswith("run (m): 2 of 3 answers are missing: c1, c2.")
    nameless = Cards(rows=RowFormat("id", "answer", "cards"))
    assert complaint(scored, ["red"], items=cards(3), task=nameless).startswith("run: 2 of 3")
    first, second = (
        scored(said, allow_partial=True) for said in (["red", "", ""], ["", "red", ""])
    )
    assert judging.doubts(first) == ["partial: 2 of 3 answers left out."]
    assert first.signature.partial == second.signature.partial == "1/3"
    assert first.signature.subset != second.signature.subset
    assert scored(["red"], allow_partial=True).signature == scored(["red"]).signature
    with pytest.raises(gate.NothingToScore, match="not one answer is complete and usable"):
        scored([""], allow_partial=True)


def test_a_unit_is_kept_only_whole_and_an_unscored_question_must_be_answered_too():
    class Pairs(Cards):
        def extent(self, suite, *rest):
            *items, last = suite.items.values()
            units = [Unit("x", "x", items[:2]), Unit("y", "y", items[2:])]
            return super().extent(suite, *rest)._replace(units=units, noun="pair", also=[last])

    options = {"task": Pairs(), "items": cards(5)}
    assert "1 of 5 answers are missing: c4" in complaint(scored, ["red"] * 4, **options)
    score = scored(["red"] * 4, allow_partial=True, **options)
    assert (score.left_out, score.signature.partial) == ("", "")
    score = scored(["red"] * 3, allow_partial=True, **options)
    assert (score.left_out, len(score.readings)) == ("partial: 1 of 2 pairs left out.", 2)


# These tests say which model answered.


def test_a_served_name_may_add_only_a_whole_date_or_a_default_revision():
    same = "-2024-01-01 _20241231 @20241010 -2099-09-29 -2024-11-30 @main :latest :LATEST"
    other = "-mini -2024 -2024-0806 -202408-06 -2024-13-01 -2024-00-10 -2024-01-00 -2024-01-32"
    other += " -1999-01-01 .20240806 20240806 -2024-08-06-mini @dev :7b"
    for suffix in [*same.split(), *other.split()]:
        assert served.is_asked_model(f"M-1.5{suffix}", "m-1.5") == (suffix in same.split()), suffix
    assert served.is_asked_model("m", "M:latest")
    for name, asked in (("m-105", "m-1.5"), ("org/m", "m"), ("m", "m-2024-08-06")):
        assert not served.is_asked_model(name, asked)


def test_a_run_asks_for_its_model_or_its_name_except_on_azure():
    for settings, names in [
        ({"model": "a", "name": "b", "via": "chat completions"}, ["a", "b"]),
        ({"model": "a", "name": ""}, ["a"]),
        ({"name": "b"}, []),
        ({"model": "a", "via": "chat completions (azure)"}, []),
    ]:
        assert served.asked_names(settings) == names


def test_a_confirmed_name_replaces_the_asked_ones():
    for names, asked, confirmed, cause in [
        (["", "b", "B:latest"], ["a", "b"], "", ""),
        ([""], ["a"], "", ""),
        (["c"], [], "", ""),
        (["c"], ["a", "b"], "", "a was asked, and the server says that c answered"),
        (["c@main"], ["a"], "C", ""),
        (["a"], ["a"], "c", "c was to answer, and the server says that a answered"),
        (["b", "a"], ["a", "b"], "a", "more than one model answered: a, b"),
    ]:
        assert served.other_model(names, asked, confirmed) == cause
    assert served.several_models(["", "a"]) == ""


def test_another_models_run_stops_only_if_it_could_be_confirmed_or_is_mixed():
    old = {"settings": {"model": "a"}}
    new = old | {"served_model": ""}
    for record, names, is_noted, stops in [
        (new, "aa", False, False),
        (new, "mm", False, False),
        (new, "bb", True, True),
        (old | {"served_model": "b"}, "bb", False, False),
        (old, "bb", True, False),
        (old, "ab", True, True),
        ({}, "bb", False, False),
    ]:
        (run,) = admitted(source_of([{"answer": "red", "served_model": n} for n in names], record))
        assert bool(gate.check_model(run, as_is=True)) == is_noted, (record, names)
        assert bool(complaint(gate.check_model, run, as_is=False)) == stops, (record, names)


def test_one_files_record_speaks_for_a_run_in_several_files():
    old = source_of(["red"], {"settings": {"model": "a"}}, served_model="b")
    for confirmed, stops in (("b", False), ("", True)):
        new = source_of(["red"], old.record | {"served_model": confirmed}, "new", id="c1")
        (run,) = admitted(old, new)
        assert bool(gate.check_model(run, as_is=True)) == stops
        assert bool(complaint(gate.check_model, run, as_is=False)) == stops


# These tests say when a score would be false.


def tallies_of(hits, cases, name="ink"):
    counts = {item: (int(at < hits), 1) for at, item in enumerate(cases)}
    return {(("a",), name): Tally(RATE, "a", counts)}


@pytest.mark.parametrize(
    ("differing", "cases", "stops"),
    [
        (10, 199, True),
        (10, 200, False),
        (9, 100, False),
        (2, 19, True),
        (2, 20, False),
        (1, 2, False),
    ],
)
def test_rules_disagree_by_five_points_in_ten_answers_or_ten_in_two(differing, cases, stops):
    items = cards(cases)
    for base in range(min(20, cases - differing)):
        fewer, more = tallies_of(base, items), tallies_of(base + differing, items)
        assert bool(misreadings.widest_gap(fewer, more)) == stops
        assert bool(misreadings.widest_gap(more, fewer)) == stops


def test_the_widest_gap_is_the_one_that_is_told():
    items = cards(10)
    shown = tallies_of(3, items, "x") | tallies_of(0, items) | tallies_of(3, items, "y")
    meant = tallies_of(5, items, "x") | tallies_of(5, items) | tallies_of(0, items, "y")
    gap = misreadings.widest_gap(shown, meant)
    assert gap.said("exact") == "a/ink is 0.0 under exact, and 50.0 under semantic."
    assert gap.items == items[:5]


def test_an_unnamed_rule_is_refused_if_it_misreads_a_decisive_rate():
    said = ["red", "It is red.", "Surely red."]
    message = complaint(scored, said, None)
    assert message.startswith("run (m): the published rule misreads this run: a/ink is 33.3")
    assert "2 answers, such as c1, 'It is red.': other, or ink." in message
    assert scored(said, "exact").misread and not scored(said).misread
    assert scored(["red", "It is blue.", "Surely blue."], None).rule == "exact"
    only_exact = Cards(rules=Cards.rules._replace(names=("exact",)))
    assert scored(said, "exact", task=only_exact).misread is None
    assert scored(said, None, task=Cards(rules=Rules())).rule == ""


def test_a_suite_with_other_names_is_read_by_meaning():
    suite = suite_of(cards(1))
    assert Cards.rules.usual(suite) == "exact"
    suite.has_published_names = False
    assert Cards.rules.usual(suite) == "semantic"


@pytest.mark.parametrize(
    ("official", "pinned", "stops"), [(True, "xy", False), (True, "x", True), (False, "xy", True)]
)
def test_a_misread_run_passes_only_if_an_official_suite_pins_all_its_files(official, pinned, stops):
    record = {"left_out": [], "parents": [], "official": official, "pinned": list(pinned)}
    write(Path("data/subset.json"), [record])
    files = [
        source_of(["It is red."], name=digest, id=f"c{at}")._replace(sha256=digest)
        for at, digest in enumerate("xy")
    ]
    found = complaint(judging.score, Cards(), suite_of(cards(2)), files, None, Choices())
    assert ("misreads" in found) == stops


@pytest.mark.parametrize(
    ("unread", "size", "is_crowded"),
    [
        (0, 1, False),
        (1, 1, False),
        (2, 199, True),
        (2, 200, False),
        (3, 299, True),
        (3, 300, False),
    ],
)
def test_one_unread_answer_or_one_percent_of_each_group_is_harmless(unread, size, is_crowded):
    group, other = cards(size), cards(500, group="b")
    assert misreadings.crowded(group[:unread] + other[:1], group + other) == ["a"] * is_crowded


def test_the_words_of_a_question_and_its_references_count_as_english():
    def obstacle(text, may_be_a_name=False, **changes):
        answer = Answer(card("c", **changes), answers.reading(text), Ruling("other"))
        return misreadings.obstacle(answer, may_be_a_name=may_be_a_name)

    assert obstacle("zorbu quaxo") == misreadings.FOREIGN
    assert obstacle("zorbu quaxo", prompt="Is it zorbu quaxo?") == ""
    assert obstacle("zorbu quaxo", references=COLOURS | {"x": ("blue", "zorbu quaxo")}) == ""
    assert obstacle("zorbu quaxo", True) == ""
    assert obstacle("zorbu quaxo vlimu", True) == misreadings.FOREIGN


def test_unread_answers_are_counted_by_reason_with_the_remedies_that_fit():
    cut_off = {"answer": "The ink is", "finish_reason": "length"}
    message = complaint(scored, ["red", FOREIGN, cut_off, cut_off])
    assert "1 not in English. One is c1" in message
    assert "2 cut off by the token cap. One is c2: 'The ink is'" in message
    remedies = ("larger token cap", "is sent the media", "Ask these questions again")
    for said, wanted in zip((cut_off, REFUSAL, FOREIGN), remedies, strict=True):
        message = complaint(scored, [said] * 2)
        assert [remedy for remedy in remedies if remedy in message] == [wanted]


def test_as_is_is_signed_only_where_unread_answers_would_have_stopped_the_score():
    assert scored([FOREIGN] * 2 + ["red"], as_is=True).signature.as_is == "2"
    assert scored([FOREIGN, "red"], as_is=True).signature.as_is == ""
    assert scored([FOREIGN] * 2, "exact").unread == {}
    assert "cannot be read" in complaint(scored, [FOREIGN] * 2, None)


def test_a_model_that_was_sent_no_sound_may_refuse_but_must_write_english():
    blind = {"settings": {"preprocessing": {"sound_route": "none"}}}
    score = scored([REFUSAL, REFUSAL, FOREIGN, "red"], record=blind)
    assert list(score.unread.values()) == [misreadings.FOREIGN]


def test_a_check_warns_above_its_limit_over_all_groups_together():
    items = [card("c0", group="b"), *cards(4)[1:]]
    assert judging.doubts(scored(["blue", "red", "red", "red"], items=items)) == []
    assert judging.doubts(scored(["blue", "red", "red"])) == ["word is 33%. It reads."]


def test_equal_answers_are_suspect_only_outside_the_groups_that_have_one_answer():
    task, items = Cards(uniform=("b",)), cards(10) + cards(11, group="b")[10:]
    for suite, start in ((cards(11), "11 of 11"), (items, "outside b, 10 of 10")):
        (warning,) = judging.doubts(scored(["red"] * 11, task=task, items=suite))
        assert warning.startswith(start)
    assert judging.doubts(scored(["red"] * 11, task=task, items=cards(11, group="b"))) == []


# These tests are of runs, suites and the defaults of a task.


def test_a_runs_route_and_prompts_come_from_its_settings():
    for settings, route, prompts in [
        ({}, "offline", ()),
        ({"stream": False, "preprocessing": "none"}, "offline", ()),
        ({"stream": True, "preprocessing": {"sound_route": "video"}}, "streaming", ()),
        ({"stream": True, "preprocessing": {"sound_route": "none"}}, "audio-blind", ()),
        ({"prompt": "P"}, "offline", ("P",)),
        ({"system": "S"}, "offline", ("S", "{question}")),
        ({"system": "S", "prompt": "P"}, "offline", ("S", "P")),
    ]:
        source = source_of([], {"settings": settings})
        assert (source.route, source.prompts) == (route, prompts)


def test_a_signature_lists_each_distinct_prompt_unless_all_are_the_default():
    plain, own = source_of([]), source_of([], {"settings": {"prompt": "P"}})
    digest = sources.prompt_hashes([own, own])
    assert (sources.prompt_hashes([plain, plain]), len(digest)) == ("", 8)
    assert sources.prompt_hashes([plain, own]) == "+".join(sorted([digest, "default"]))
    assert scored(["red"], record=own.record).signature.prompt == digest


def test_runs_are_sorted_by_model_route_and_tags_and_labelled_by_what_differs():
    tagged = source_of([], {"settings": {"tags": {"Seed": 10, "Top K": 1.0, "a": "x"}}})
    assert tagged.setup("m").tags == (("a", "x"), ("seed", "10"), ("top_k", "1"))
    ordered = [Setup("m", "audio-blind", (("seed", "11"),))]
    ordered += [Setup("m", "offline", (("seed", seed),)) for seed in ("9", "10")]
    ordered += [Setup("m", "streaming", ()), Setup("n", "audio-blind", ())]
    assert all(first.rank < second.rank for first, second in pairwise(ordered))
    nine = ordered[1]
    assert nine.label(ordered) == "m (offline, seed=9)"
    assert nine.label(ordered, with_route=False) == nine.label(ordered[1:3]) == "m (seed=9)"
    assert nine.label([nine]) == "m"


def test_a_score_is_labelled_only_against_runs_of_its_own_model():
    streamed = {"settings": {"stream": True}}
    runs = [source_of(["red"]), source_of(["red"], streamed), source_of(["red"], model="n")]
    scores = judging.score(Cards(), suite_of(cards(1)), runs, "exact", Choices())
    assert [score.model for score in scores] == ["m (offline)", "m (streaming)", "n"]


def test_media_are_unproven_if_their_check_was_skipped_impossible_or_failed():
    record = {"a_check": "skipped", "b_check": "not possible: no count", "c_check": "failed: 9"}
    record |= {"d_check": "passed", "e_check": "not needed", "note": "skipped"}
    assert source_of([], record).unproven == ["a", "b", "c"]


def test_a_record_is_read_only_beside_a_jsonl_file():
    record = write(Path("p.run.json"), [{"settings": {"seed": 1}}])
    found = sources.from_file(write(Path("p.jsonl"), []))
    assert (found.model, found.settings, found.record_path) == ("p", {"seed": 1}, record)
    for name in ("p.json", "q.jsonl"):
        assert sources.from_file(write(Path(name), [])).record == {}
    assert len(found.sha256) == 64 and sources.from_file(Path("absent.jsonl")).sha256 == ""
    for section in ("settings", "media", "suite", "adapter"):
        assert "is no run record" in complaint(sources.read_record, write(record, [{section: []}]))
    damaged = write(record, [{"settings": {"tags": None}}])
    assert "is no run record" in complaint(sources.read_record, damaged)


def test_a_record_hides_the_secrets_of_its_adapter_and_its_decoding():
    options = {"api_key": "not-a-real-key", "top_k": 5}
    record = {"adapter": options, "settings": {"decoding": options | {"model": "m"}}}
    found = sources.read_record(write(Path("p.run.json"), [record]))
    assert "not-a-real-key" not in json.dumps(found)
    assert found["settings"]["decoding"] == {"api_key": "[secret]", "top_k": 5, "model": "m"}


def test_rows_in_memory_are_numbered_from_one_and_can_be_limited_to_one_model():
    rows = [namedtuple("Row", "ID")(np.int64(7)), {"Model": "n"}, {"model": "m"}]
    source = sources.from_rows(iter(rows), "m")
    assert json.dumps(next(source.numbered())) == '[1, {"id": 7}]'
    for model, lines in (("", [1, 2, 3]), ("m", [1, 3]), ("n", [2])):
        assert [line for line, _ in source._replace(only_model=model).numbered()] == lines
    damaged = sources.from_rows([{}, "red"], "m").numbered()
    assert "<rows>, line 2: expected a JSON object" in complaint(list, damaged)


def test_a_suite_has_each_id_once_in_each_mode():
    assert "has 007 av twice" in complaint(suite_of, [card("7", mode="av"), card("007", mode="av")])
    plain, moded = suite_of([card("7"), card("7", mode="av")]).items.values()
    assert [(item.name, item.condition) for item in (plain, moded)] == [("7", "T"), ("7 av", "av")]


def test_a_suites_hashes_cover_what_is_scored_and_what_is_shown_in_any_order():
    usual = suite_of([card("a"), card("b")])
    for changes, differs in [
        ({}, (False, False)),
        ({"group": "x"}, (True, False)),
        ({"cluster": "x"}, (True, False)),
        ({"mode": "x"}, (True, False)),
        ({"references": COLOURS | {"ink": ("red",)}}, (True, False)),
        ({"prompt": "x"}, (False, True)),
        ({"rgb_sha256": "x"}, (False, True)),
    ]:
        other = suite_of([card("b", **changes), card("a")])
        ours, theirs = usual.signature, other.signature
        assert (ours.data != theirs.data, ours.inputs != theirs.inputs) == differs, changes
        assert (usual.identity != other.identity) == any(differs)


def test_a_task_uses_the_first_manifest_that_exists():
    assert Cards().manifest(Path()) == Path("data/cards.jsonl")
    for name in ("older", "cards"):
        path = write(Path(f"data/{name}.jsonl"), [])
        assert Cards().manifest(Path()) == path


def test_a_tasks_defaults_come_from_its_metrics_and_an_items_references():
    rewarded = [SIGNED._replace(better="higher"), Metric("x", ("T",), Is("ink", "pale"), "higher")]
    task, item = Cards(metrics=[Cards.metrics[1], *rewarded, RATE]), card("c")
    assert (task.labels(item), task.right(item)) == (["word", "ink", "pale"], "ink")
    assert (task.gold(item), task.decoy(item)) == ("red", "blue")
    assert task.decoy(card("c", references={"ink": ("red", "crimson")})) == ""
    assert task.earns(None, Choices())("red", item, Ruling("ink"))
    assert not task.has_clips
    for medium in ("audio", "video"):
        assert Cards(conditions={"T": "image", "x": medium}).has_clips


def test_the_conditions_to_ask_are_the_named_or_the_usual_or_the_ordinary_ones():
    task = Cards(conditions=dict.fromkeys(("T", "N-near", "extra"), "image"), on_request=("extra",))
    assert task.conditions_to_ask(()) == ("T", "N-near")
    task.rows = RowFormat("id", "answer", "cards", usual_mode="T")
    assert task.conditions_to_ask(()) == ("T",)
    assert task.conditions_to_ask((), every=True) == ("T", "N-near")
    assert task.conditions_to_ask(["EXTRA", "N", "n near"], every=True) == ("N-near", "extra")
    assert "no condition 'x'. Choose from T," in complaint(task.known_conditions, ["y", "T", "x"])


def test_the_users_conditions_outrank_the_records_and_only_a_part_is_signed():
    items = [card("c0"), card("c1", case="c0", slot="N-near")]
    for recorded, named, signed, ids in [
        ([], (), "", ["c0", "c1"]),
        (["T"], (), "T", ["c0"]),
        (["T"], ("N",), "N-near", ["c1"]),
        (["T"], ("N", "T"), "", ["c0", "c1"]),
    ]:
        record = {"settings": {"conditions": recorded}}
        score = scored(["red"] * 2, items=items, record=record, conditions=named)
        assert (score.signature.conditions, [item.id for item in score.readings]) == (signed, ids)


def test_a_score_lists_the_files_that_it_was_made_from():
    path = write(Path("p.jsonl"), [{"id": "c0", "answer": "red"}])
    runs = [sources.from_file(path), source_of(["red"], id="c1")._replace(model="p")]
    chosen = Choices(lexicon=[Path("words.jsonl")])
    (score,) = judging.score(Cards(), suite_of(cards(2)), runs, "exact", chosen)
    assert score.inputs == [path, Path("cards.jsonl"), Path("words.jsonl")]
