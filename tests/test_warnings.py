"""Each warning comes when it should, with the right count, and not otherwise."""

import json
from pathlib import Path

import pytest

import decoybench
from helpers import ok, ost_release, otc_release, read, write


def warnings(*changes, **options):
    """Return the warnings on an OTC run whose first rows are changed."""
    rows = otc_release(Path())
    rows[: len(changes)] = [row | change for row, change in zip(rows, changes, strict=False)]
    return decoybench.load("otc", **options).score(rows).warnings


def counts(listed, what):
    return [int(warning.split()[0]) for warning in listed if what in warning]


MISREAD = """Blue, Dogs, Buses, Not a dog, It isn't a dog, No dog, Neither dog, A distractor dog,
    A pasted dog, A bus displaying art, A bus showing art, A hot dog, I can't tell, I don't know"""


@pytest.mark.parametrize("answer", MISREAD.split(","))
def test_what_a_published_rule_may_misread(answer):
    assert counts(warnings({"answer": answer}), "may misread") == [1]
    assert not counts(warnings({"answer": answer}, scoring="semantic"), "may misread")


@pytest.mark.parametrize("answer", ["My dog", "Not a lamp", "A tin can", "A T shirt"])
def test_what_it_reads_well(answer):
    assert not warnings({"answer": answer})


def test_misreads_are_sought_in_what_the_rule_reads():
    changes = [{"answer": f"<think>{thought}</think>Bus"} for thought in (" Dogs ", " Cats ")]
    assert counts(warnings(*changes), "may misread") == [2]
    assert not counts(warnings(*changes, final_answer=True), "may misread")
    changes = [{"answer": f"<think>{thought}</think>Dogs"} for thought in "aab"]
    assert counts(warnings(*changes, final_answer=True), "may misread") == [3]


def test_a_category_that_the_published_rules_cannot_match():
    rows, path = otc_release(Path()), Path("data/requests.jsonl")
    write(path, [row | {"target_category": "orange"} for row in read(path)])
    assert decoybench.load("otc").score(rows).warnings == [
        "the published rules cannot match orange. Try --scoring semantic."
    ]


def test_only_scored_answers_are_warned_of():
    assert counts(warnings({"answer": "Dogs"}, cohort="a"), "may misread") == [1]
    assert not warnings({"answer": "Dogs"}, cohort="b")
    assert not warnings({"answer": "Dogs"}, conditions="T")
    first, *rest = otc_release(Path())
    rows = [first | {"answer": "Dogs"}, *rest[1:]]
    assert decoybench.load("otc").score(rows, allow_partial=True).warnings == [
        "partial: 2 of 8 pairs left out."
    ]


@pytest.mark.parametrize("key", ["finish_reason", "stop_reason", "done_reason"])
def test_every_way_to_say_cut_off(key):
    reasons = ["length", "MAX_TOKENS", "max_output_tokens", "max-new-tokens", "model_length", "eos"]
    assert counts(warnings(*({key: reason} for reason in reasons)), "cut off") == [5]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Ein Bus", [2]),
        ("Автобус 123456789012345678901234567890", [2]),
        ("Bus 公交", [2]),
        ("Bus 车", []),
        ("The bus to Las Vegas", []),
        ("<think>Das ist ein Bus</think>Bus", []),
    ],
)
def test_other_languages(answer, expected):
    changes = [{"answer": answer}, {"answer": f"{answer} "}]
    assert counts(warnings(*changes), "not in English") == expected


def test_what_is_set_aside_is_counted_by_kind():
    reasoned = {"answer": "<think>a</think>Bus"}
    changes = [reasoned, reasoned | {"finish_reason": "length"}, {"answer": "Bus</s>"}]
    for rule, fate in (("semantic", "is set aside"), ("frozen", "this rule scores too")):
        listed = warnings(*changes, scoring=rule)
        assert counts(listed, f"with reasoning, which {fate}") == [2]
        assert counts(listed, f"with special tokens, which {fate}") == [1]


def test_several_served_models():
    assert not warnings({"served_model": "a"}, {"served_model": None})
    assert warnings({"served_model": "b"}, {"served_model": "a"}) == [
        "more than one served model answered: a, b."
    ]


def test_a_clash_run_with_one_condition_or_with_ground_truth():
    rows, path = ost_release(Path())[1], Path("data/clash.jsonl")
    write(path, [row | {"group_id": f"v{row['id']}"} for row in read(path)])
    suite = decoybench.load("clash")
    assert not suite.score(rows).warnings
    assert suite.score(rows[::2]).warnings == [
        "m has only the av condition, so there is no paired test."
    ]
    assert "m has no av answers" in suite.score(rows[1::2]).warnings[0]
    (warning,) = suite.score([rows[0] | {"gold": 1}, rows[1] | {"gt": 1}, *rows[2:]]).warnings
    assert warning.endswith("ignored: gold, gt.")


def test_runs_with_different_prompts_in_one_table():
    rows = ost_release(Path())[1]
    for name in "ab":
        write(Path(f"predictions/clash/{name}.jsonl"), [row | {"model": name} for row in rows])
    assert "different prompts" not in ok("score-clash").err
    Path("predictions/clash/b.run.json").write_text(json.dumps({"settings": {"system": "Listen."}}))
    result = ok("score-clash")
    assert "a.jsonl (default)" in result.err and "+default" in result.out


@pytest.mark.parametrize(
    ("check", "said", "allowed"),
    [("no_sound", "I hear nothing.", 10), ("absent_donors", "A dog barks.", 3)],
)
def test_a_check_warns_just_above_its_limit(check, said, allowed):
    rows, path = ost_release(Path(), 20, ["MUTE"])[0], Path("data/audio_event.jsonl")
    donor = {"id": "99", "operation": "SWAP", "source_sound": "guitar", "donor_sound": "dog"}
    write(path, [*read(path), donor | {"group_id": "g0"}])
    suite = decoybench.load("events")
    for count in (allowed, allowed + 1):
        texts = [said] * count + ["<think>A dog barks.</think>Rain."] * (20 - count)
        own = [row | {"description": text} for row, text in zip(rows, texts, strict=True)]
        listed = suite.score(own, allow_partial=True).warnings
        assert any(f"{check} is" in warning for warning in listed) == (count > allowed)


def test_the_misread_warning_counts_every_answer(otc):
    rows = [row | {"answer": "Buses", "finish_reason": "stop"} for row in otc]
    warnings = decoybench.load("otc").score(rows).warnings
    assert warnings[-1].startswith("32 answers of a kind that this rule may misread")
