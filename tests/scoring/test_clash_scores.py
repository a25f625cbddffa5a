"""CLASH's labels, rates and paired test."""

import json
from pathlib import Path

import pytest

import decoybench
from helpers import ok, ost_release, read, write

RUN = Path("m.jsonl")


def change(path, **keys):
    """Give a file's first row other values."""
    first, *rest = read(Path(path))
    write(Path(path), [first | keys, *rest])


@pytest.mark.parametrize("label", ["audio", "subtitle"])
def test_clash_scores_aliases(label):
    rows = ost_release(Path())[1]
    change("data/clash.jsonl", **{f"{label}_aliases": ["plenty"]})
    suite = decoybench.load("clash")
    assert suite.score([row | {"answer": "Plenty"} for row in rows]).rows[0]["label"] == label
    assert suite.label(rows[0]["id"], "Plenty").label == label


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


def test_the_paired_test_counts_a_video_once_however_many_items_it_has():
    rows, manifest = ost_release(Path(), 12)[1], Path("data/clash.jsonl")
    write(Path("m.jsonl"), rows)  # With the video, every item is lost to the subtitle.
    for videos in (12, 3):
        grouped = [row | {"group_id": f"v{n % videos}"} for n, row in enumerate(read(manifest))]
        write(manifest, grouped)
        shown = ok("score-clash", "--predictions", "m.jsonl", "--draws", 2).out
        assert f"McNemar p = {2 / 2**videos:.3g}" in shown
