"""What a signature says, and that one signature means one score."""

import json
from pathlib import Path

import pytest

import decoybench
from agreement import verdicts
from decoylib.base.records import fingerprint
from decoylib.base.signatures import Signature
from decoylib.rules import fact_answers, object_answers
from decoylib.tasks import clash, events, probes
from helpers import (
    ROOT,
    ost_release,
    otc_release,
    read,
    reference,
    refused,
    write,
)

RUN = Path("m.jsonl")


def change(path, **keys):
    """Give a file's first row other values."""
    first, *rest = read(Path(path))
    write(Path(path), [first | keys, *rest])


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
    assert Signature.parse(result.signature)._replace(prompt="") == Signature.parse(plain.signature)
    assert "|prompt:" in result.signature


def test_a_partial_signature_ignores_order_and_how_an_answer_was_lost():
    for task, rows in (("clash", ost_release(Path())[1]), ("otc", otc_release(Path()))):
        suite, failed = decoybench.load(task), [rows[0] | {"answer": None}, *rows[1:]]
        ways = (rows[1:], rows[:0:-1], failed, [rows[0] | {"error": "timeout"}, *rows[1:]])
        assert len({suite.score(own, allow_partial=True).signature for own in ways}) == 1


@pytest.mark.parametrize(
    ("rule", "key", "hashes"),
    [
        (object_answers, "class", {2: "8aacd6a6", 3: "5b94cbfc", 4: "5b94cbfc", 5: "5b94cbfc"}),
        (events, "reported", {2: "aeb0cf2a", 3: "9e87faef", 4: "bdd5fdee", 5: "221a83ab"}),
        (clash, "label", {2: "7035bfc4", 3: "40c740db", 4: "40c740db"}),
        (fact_answers, "gives", {1: "4effed1a", 2: "cd63537e"}),
        (probes, "says", {1: "8829c3f7", 2: "c21117d7", 3: "ff58622d"}),
    ],
)
def test_a_rule_that_changes_gets_a_new_version(rule, key, hashes):
    """To mend a failure, raise the rule's VERSION and add the new hash of its verdicts above."""
    paths = sorted((ROOT / "tests/cases").iterdir())
    rows = [row for path in paths for row in read(path) if key in row]
    assert hashes[rule.VERSION] == fingerprint(verdicts(rows))
    assert max(hashes) == rule.VERSION


@pytest.mark.parametrize("task", ["otc", "events", "clash"])
def test_other_subsets_have_other_signatures(task):
    rows = {"otc": otc_release(Path())} | dict(
        zip(("events", "clash"), ost_release(Path()), strict=True)
    )
    suite, own = decoybench.load(task), rows[task]
    first, last = (
        suite.score(part, allow_partial=True) for part in (own[:2] + own[3:], own[:-2] + own[-1:])
    )
    assert first.signature.split("|subset")[0] == last.signature.split("|subset")[0]
    assert first.signature != last.signature


def test_the_official_signature_stays():
    result = decoybench.load("otc", reference("otc-release"))
    result = result.score(reference("otc-release/predictions/idefics3.jsonl"))
    assert result.signature == "otc|data:cbbf9b1c|scoring:format_tolerant|rules:1"


def test_ost_scored_on_other_conditions():
    def signed(task, keeps):
        suite = decoybench.load(task)
        rows = [q.row("Rain, 37") for q in suite.questions(audio_only=True) if keeps(q)]
        return Signature.parse(suite.score(rows).signature).conditions

    mixes = {
        row["id"] for row in read(ROOT / "data/audio_event.jsonl") if row["operation"] == "MIX"
    }
    assert signed("clash", lambda q: True) == signed("events", lambda q: q.condition == "av") == ""
    assert signed("clash", lambda q: q.condition == "av") == "av"
    assert signed("events", lambda q: True) == "av,audio_only"
    assert signed("events", lambda q: q.condition == "av" or q.id in mixes) == "av,audio_only(MIX)"
