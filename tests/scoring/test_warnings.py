"""Each warning comes when it should, with the right count, and not otherwise."""

import json
from pathlib import Path

import pytest

import decoybench
from decoylib.base import console
from helpers import ROOT, ok, ost_release, read, write


def test_one_condition_and_extra_keys_call_for_no_warning():
    rows, path = ost_release(Path())[1], Path("data/clash.jsonl")
    write(path, [row | {"group_id": f"v{row['id']}"} for row in read(path)])
    suite = decoybench.load("clash")
    for own in (rows, rows[::2], rows[1::2], [row | {"gold": 1} for row in rows]):
        assert not suite.score(own).warnings
    assert "|conditions:audio_only|" in suite.score(rows[1::2]).signature


@pytest.mark.parametrize(
    ("same", "total", "warns"), [(18, 20, True), (17, 20, False), (10, 10, True), (9, 9, False)]
)
def test_nine_equal_answers_in_ten_call_for_a_warning(same, total, warns):
    rows = ost_release(Path(), total)[1][::2]
    texts = ["64%"] * same + [f"{n} apples" for n in range(total - same)]
    said = [row | {"answer": text} for row, text in zip(rows, texts, strict=True)]
    assert ("may be guessing" in str(decoybench.load("clash").score(said).warnings)) == warns


def test_long_work_shows_its_progress_and_short_work_does_not(monkeypatch):
    assert "scored" not in ok("tables", "--release", ROOT, "--draws", 2).err
    monkeypatch.setattr(console, "_PATIENCE", -1)
    runs = ROOT / "predictions/clash"
    for command in (("study",), ("tables", "--predictions"), ("report", "--predictions")):
        assert " 1/2, " in ok(*command, runs, "--draws", 2).err, command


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


def test_a_partial_score_says_what_is_left_out(otc):
    result = decoybench.load("otc").score(otc[1:], allow_partial=True)
    assert result.warnings == ["partial: 2 of 8 pairs left out."]
