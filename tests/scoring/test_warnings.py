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


def test_only_a_rule_that_scores_reasoning_too_warns_of_it():
    changes = [{"answer": "<think>a</think>Bus"}, {"answer": "Bus</s>"}]
    assert not warnings(*changes, scoring="semantic")
    assert counts(warnings(*changes, scoring="frozen"), "this rule scores too") == [2]


def test_several_served_models():
    assert not warnings({"served_model": "a"}, {"served_model": None})
    assert warnings({"served_model": "b"}, {"served_model": "a"}) == [
        "more than one served model answered: a, b."
    ]


def test_one_condition_and_extra_keys_call_for_no_warning():
    rows, path = ost_release(Path())[1], Path("data/clash.jsonl")
    write(path, [row | {"group_id": f"v{row['id']}"} for row in read(path)])
    suite = decoybench.load("clash")
    for own in (rows, rows[::2], rows[1::2], [row | {"gold": 1} for row in rows]):
        assert not suite.score(own).warnings
    assert "|conditions:audio_only|" in suite.score(rows[1::2]).signature


def test_runs_with_different_prompts_in_one_table():
    rows = ost_release(Path())[1]
    for name in "ab":
        write(Path(f"predictions/clash/{name}.jsonl"), [row | {"model": name} for row in rows])
    assert "prompt:" not in ok("score-clash", "--json").out
    Path("predictions/clash/b.run.json").write_text(json.dumps({"settings": {"system": "Listen."}}))
    assert "+default" in json.loads(ok("score-clash", "--json").out)["signature"]
    ok("tables")
    assert "With a changed prompt: b." in Path("outputs/tables/clash.md").read_text()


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
