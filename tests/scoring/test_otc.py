"""The published rules, the counts, and what `evaluate` prints."""

import gc
import json
import re
from pathlib import Path

import pytest

import decoybench
from decoylib.rules.final_answers import DONOR_PROMPT, OTC_PROMPT
from decoylib.rules.objects import ObjectJudge
from helpers import (
    cli,
    ok,
    otc_release,
    read,
    read_csv,
    refused,
    write,
)

SCORE = ("evaluate", "--predictions", "p.jsonl", "--output", "x.csv")


@pytest.mark.parametrize(
    ("answer", "condition", "frozen", "tolerant"),
    [
        ("**The** red Bus!", "O", "target_correct", "target_correct"),
        ("It is a bus", "G", "other_error", "target_correct"),  # frozen wants the name alone
        ("a dog", "O", "other_error", "other_error"),  # there is no donor under O
        ("Puppy.", "T", "strict_donor", "donor_follow"),
        (
            "a dog-like shape",
            "N-near",
            "descriptive_donor",
            "donor_follow",
        ),  # a hyphen is a boundary
        ("bus or dog", "T", "descriptive_donor", "ambiguous_both"),
        ("Dogs", "T", "other_error", "other_error"),  # quirk: no plurals
        ("hot dog", "T", "descriptive_donor", "donor_follow"),  # quirk
        ("Orange", "T", "unknown", "unknown"),  # quirk: the colour is dropped
        ("狗", "T", "unknown", "unknown"),
        ("a bus of unknown make", "T", "unknown", "unknown"),  # a refusal comes first
        ("I can't determine", "T", "other_error", "other_error"),  # quirk
        ("red brown dog", "T", "descriptive_donor", "donor_follow"),  # one colour only
        ("d_o_g", "donor-check", "donor_correct", "donor_correct"),
        ("a small dog", "donor-check", "descriptive_correct", "donor_correct"),
        ("bus", "donor-check", "incorrect", "incorrect"),
    ],
)
def test_published_rules(answer, condition, frozen, tolerant):
    for rule, expected in (("frozen", frozen), ("format_tolerant", tolerant)):
        assert (
            ObjectJudge(rule, ["bus", "dog"]).judge(answer, condition, "bus", "dog").label
            == expected
        )


def test_counts_and_scopes(otc):
    ok(*SCORE)
    rows = {tuple(row.values())[:3]: row for row in read_csv(Path("x.csv"))}
    row = rows["a", "all", "ALL"]
    assert [row[k] for k in ("pairs", "T_follow", "T_follow_N_correct")] == ["4", "2", "2"]
    assert row["targets_following_two_donor_categories"] == "1"
    assert rows["a", "human_majority", "ALL"]["pairs"] == "1"  # the other pair has one vote
    assert rows["b", "human_majority", "ALL"]["pairs"] == "0"


def test_no_votes_means_no_human_scopes_and_empty_votes_are_an_error(otc):
    Path("data/human_votes.jsonl").write_text("")
    assert "human_votes.jsonl is empty" in refused(*SCORE)
    Path("data/human_votes.jsonl").unlink()
    ok(*SCORE)
    assert {row["scope"] for row in read_csv(Path("x.csv"))} == {"all", "model_reliable"}


def test_cohort_takes_exactly_its_ids_or_all(otc):
    whole = ok(*SCORE, "--cohort", "a").out
    write(Path("p.jsonl"), otc[:16])
    assert ok(*SCORE, "--cohort", "a").out == whole
    assert "pass --cohort a" in refused(*SCORE)
    write(Path("p.jsonl"), otc[:17])
    assert "exactly that cohort's ids or all ids" in refused(*SCORE, "--cohort", "a")
    assert "Choose from a, b" in refused(*SCORE, "--cohort", "c")


def test_table_for_people_and_json_for_programs(otc):
    table = ok("evaluate", "--predictions", "p.jsonl", "--intervals").out
    for part in (
        "50.0 (2/4)",
        "recovery",
        "+50.0 points",
        "[+0.0, +100.0]",
        "custom OTC suite",
        "rules:1",
    ):
        assert part in table
    listed = json.loads(ok(*SCORE).out)
    assert [(row["cohort"], row["T_follow"]) for row in listed] == [("a", 2), ("b", 2)]
    assert json.loads(ok("evaluate", "--predictions", "p.jsonl", "--json").out) == listed
    saved = json.loads(Path("x.signature.json").read_text())
    assert saved["signature"] in table
    assert set(saved["input_sha256"]) == {"requests", "human_votes", "predictions"}


def test_without_predictions_every_cached_run_is_scored(otc):
    assert "no cached runs" in refused("evaluate")
    for name in ("one", "two"):
        write(Path(f"predictions/{name}.jsonl"), otc)
    assert [row["model"] for row in json.loads(ok("evaluate", "--json").out)] == ["one"] * 2 + [
        "two"
    ] * 2
    assert "--output takes one run" in refused("evaluate", "--output", "x.csv")


def signature():
    ok(*SCORE)
    return json.loads(Path("x.signature.json").read_text())["signature"]


def test_the_signature_follows_what_is_scored_and_nothing_else(otc):
    before, path = signature(), Path("data/requests.jsonl")
    rows = read(path)
    write(path, [row | {"note": "other"} for row in reversed(rows)])
    assert signature() == before
    for shown in ({"prompt": "other"}, {"rgb_sha256": "0"}):
        write(path, [rows[0] | shown, *rows[1:]])
        assert signature() != before
    pictured = [row | {"rgb_sha256": "0", "prompt": row["target_id"]} for row in rows]
    write(path, pictured)
    forwards = signature()
    write(path, reversed(pictured))
    assert signature() == forwards
    rows[2]["condition"], rows[3]["condition"] = "N-near", "T"
    write(path, rows)
    assert signature() != before


def test_spelling_and_a_donor_named_under_o_change_nothing(otc):
    suite, path = decoybench.load("otc"), Path("data/requests.jsonl")
    first, second, third, *rest = read(path)
    first |= {"donor_id": "D01", "donor_category": "cat"}
    write(path, [first, second | {"cohort": "A"}, third | {"donor_category": " CAT"}, *rest])
    before, after = suite.score(otc), decoybench.load("otc").score(otc)
    assert (after.signature, after.rows) == (before.signature, before.rows)


def test_pairs_come_in_the_order_of_their_t_requests(otc):
    rows = read(path := Path("data/requests.jsonl"))
    write(path, sorted(rows, key=lambda row: row["request_id"] != "T0002__D02__T"))
    first, second, *_ = decoybench.load("otc").score(otc).rows
    assert [list(row.values())[:2] for row in (first, second)] == [
        ["T0002", "D02"],
        ["T0001", "D01"],
    ]


def test_the_official_prompts_are_signed_only_with_other_pixels(otc):
    path = Path("data/requests.jsonl")
    prompts = {"donor-check": DONOR_PROMPT}
    rows = [row | {"prompt": prompts.get(row["condition"], OTC_PROMPT)} for row in read(path)]
    write(path, rows)
    assert "|inputs:" not in signature()
    write(path, [row | {"rgb_sha256": "0"} for row in rows])
    assert "|inputs:" in signature()


@pytest.mark.parametrize("key", ["core", "status", "categories"])
def test_a_broken_ledger(otc, key):
    entry = {"core": "bus", "status": "asserted", "categories": ["bus"]}
    write(Path("paper/scoring/assertion_core_ledger.json"), [entry, entry | {key: None}])
    assert "line 2: needs core, status" in refused(*SCORE, "--scoring", "assertion")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows.append(rows[0]), "line 33: T0001__O repeats line 1"),
        (lambda rows: rows.pop(3), "line 4: the pair of T0001__D01__donor-check has no N-near"),
        (lambda rows: [r.update(cohort="b") for r in rows[:2]], "line 5: the pair of T0001__D01"),
        (lambda rows: rows.pop(2), "has no T request"),
        (lambda rows: rows.pop(0), "has no O request"),
        (lambda rows: rows[3].update(donor_category="cow"), "line 4"),
        (lambda rows: rows[3].update(condition="N-far"), "line 4: condition 'N-far'"),
        (lambda rows: rows[3].pop("cohort"), "line 4: no key 'cohort'"),
        (lambda rows: rows[3].update(cohort=["a"]), "line 4"),
        (lambda rows: rows[0].update(target_category=" "), "line 1: the cohort or a category is"),
        (lambda rows: rows[2].update(donor_category=None), "line 3: the cohort or a category is"),
        (lambda rows: rows[0].update(request_id=""), "line 1: request_id, target_id or donor_id"),
        (lambda rows: rows[0].update(target_id=None), "line 1: request_id, target_id or donor_id"),
        (lambda rows: rows[2].update(donor_id=" "), "line 3: request_id, target_id or donor_id"),
    ],
)
def test_broken_requests(otc, change, message):
    rows = read(Path("data/requests.jsonl"))
    change(rows)
    write(Path("data/requests.jsonl"), rows)
    assert message in refused(*SCORE)


@pytest.mark.parametrize(
    "change",
    [
        {"donor_id": "D09"},
        {"donor_id": "D01"},
        {"strict_target_votes": 4},
        {"strict_target_votes": None},
        {"readers": 5},
    ],
)
def test_broken_votes(otc, change):
    first, second = read(Path("data/human_votes.jsonl"))
    write(Path("data/human_votes.jsonl"), [first, second | change])
    assert "human_votes.jsonl, line 2" in refused(*SCORE)


def test_semantic_ignores_reasoning_and_knows_when_the_patch_is_asked_about():
    rows = otc_release(Path())
    for row in rows:
        donor = "cat" if "D01" in row["request_id"] else "dog"
        asked = row["request_id"].endswith("donor-check")
        row["answer"] = (
            f"The patch shows a {donor}." if asked else f"<think>A {donor}?</think>Buses."
        )
    write(Path("p.jsonl"), rows)
    assert json.loads(ok(*SCORE, "--scoring", "format_tolerant").out)[0]["T_correct"] == 0
    assert json.loads(ok(*SCORE, "--scoring", "semantic").out)[0]["T_correct"] == 4
    assert {row["donor-check_class"] for row in read_csv(Path("x.pairs.csv"))} == {"donor_correct"}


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


def test_a_calling_program_gets_its_garbage_collector_back():
    for args in ((), ("--predictions", "missing.jsonl")):
        cli("evaluate", *args)
        assert gc.isenabled()
