"""`diagnose`: causes, factors, and the next step."""

import re
import shlex
from collections import Counter
from pathlib import Path

import pytest

import decoybench
import simulate
from helpers import ROOT, ok, ost_release, read_csv, reference, refused, write
from planted import PLANT, events_run
from samples import coco

RUN = Path("m.jsonl")


def suggestion(screen):
    return shlex.split(re.search(r"benchmark.py (.*)", screen.replace("\\\n", ""))[1])


def test_idefics3():
    release = reference("otc-release")
    screen = ok("diagnose", release / "predictions/idefics3.jsonl", "--release", release).out
    rows = read_csv(Path("outputs/diagnosis/causes.csv"))
    assert {row["cause"]: int(row["count"]) for row in rows if row["cohort"] == "new_500"} == {
        "right": 201,
        "not_recognised": 393,
        "needs_hidden_part": 206,
        "patch_anywhere": 26,
        "patch_on_target": 106,
        "disturbed": 68,
    }
    assert len(screen.splitlines()) <= 45 and max(map(len, screen.splitlines())) <= 100
    ok(*suggestion(screen))


@pytest.mark.parametrize("task", PLANT)
def test_the_causes_add_up_to_the_cases_and_the_moves_to_the_baselines(task):
    results = []
    for seed in (0, 1):
        PLANT[task](RUN, seed)
        results.append(decoybench.load(task, draws=20).score(RUN))
    old, new = results[0].diagnose(), results[1].diagnose(results[0])
    cases = {"otc": 60, "events": 40, "clash": 36, "probes": 40}[task]
    assert sum(row["count"] for row in new.causes) == cases
    assert all(row["ci_low"] <= row["share"] <= row["ci_high"] for row in new.causes)
    for side, own in (("from", old), ("to", new)):
        moved = Counter(row[side] for row in new.moves for _ in range(row["count"]))
        assert moved == Counter(row["cause"] for row in own.causes for _ in range(row["count"]))


@pytest.mark.parametrize(
    ("operation", "with_video", "alone", "cause"),
    [
        ("MUTE", "Silence.", "Silence.", "right"),
        ("MUTE", "A guitar.", "A guitar.", "imagined"),
        ("MUTE", "A guitar.", "Silence.", "from_picture"),
        ("MUTE", "A guitar.", None, "undetermined"),
        ("SWAP", "Wind.", "Wind.", "not_heard"),
        ("SWAP", "A guitar.", "A dog barks.", "overridden"),
        ("SWAP", "A guitar, and a dog barks.", "A dog barks.", "from_picture"),
        ("CLASH", "46%", "46%", "misheard"),
        ("CLASH", "46%", "64%", "copied_subtitle"),
        ("CLASH", "64% or 46%", "64%", "undecided"),
        ("CLASH", "12%", "64%", "lost"),
    ],
)
def test_osts_causes(operation, with_video, alone, cause):
    ost_release(Path(), 3, [operation] * (operation != "CLASH"))
    suite = decoybench.load("clash" if operation == "CLASH" else "events", draws=20)
    asked = suite.questions(audio_only=bool(alone))
    found = suite.score([q.row(with_video if q.condition == "av" else alone) for q in asked])
    assert [row["cause"] for row in found.diagnose().causes if row["count"]] == [cause]
    assert ("--conditions av,audio_only" in str(found.diagnose())) == (not alone)


@pytest.mark.parametrize(("left", "command"), [(68, "build-otc"), (5, "subset")])
def test_a_dose_is_suggested_only_where_it_can_be_built(left, command):
    ok(*coco(Path("photos"), left=left), "--output", "s")
    suite = decoybench.load("otc", "s")
    said = ((q, suite.references(q.id)["answer"]) for q in suite.questions())
    write(RUN, [q.row("UNKNOWN" if q.condition in "GT" else right) for q, right in said])
    words = suggestion(ok("diagnose", RUN, "--release", "s", "--draws", 20).out)
    assert words[0] == command
    ok(*words)


@pytest.mark.parametrize("layout", ["otc", "ost"])
def test_a_planted_factor_leads_and_chance_names_none(layout):
    assert simulate.leading_factors(layout, 0.2, 10).count("planted") >= 9
    assert simulate.leading_factors(layout, 0, 10).count(None) >= 9


def test_study_slices_by_several_of_the_same_fields():
    study = ("study", ROOT / "predictions/smolvlm-500m.jsonl", "--draws", 9, "--slice")
    assert "r_share" in refused(*study, "colour")
    ok(*study, "r_share", "--slice", "p_side")
    assert read_csv(Path("outputs/study/slices.csv"))[0].keys() >= {"r_share", "p_side"}


def test_the_suggested_run_is_made_as_the_first_was():
    ok("subset", "--task", "events", "--size", 2, "--output", "s")
    Path("mine.py").write_text("answer = lambda *_: 'A dog barks.'")
    asking = ("--task", "events", "--model", "m", "--adapter", "mine.py", "--skip-sound-check")
    ok("run", "--release", "s", *asking, "--output", RUN)
    ok(*suggestion(ok("diagnose", RUN, "--release", "s", "--draws", 9).out))
    assert "undetermined" not in ok("diagnose", "outputs/all.jsonl", "--release", "s").out


def test_retention():
    reported = events_run(RUN, 0)
    seen, alone = (reported["SWAP", mode][1].sum() for mode in ("av", "audio_only"))
    assert f"SWAP {100 * seen / alone:.1f}%" in ok("diagnose", RUN, "--draws", 9).out


def test_one_file_holds_a_run_and_its_baseline(ost):
    write(Path("two.jsonl"), [row | {"model": name} for name in "ab" for row in ost[1]])
    both = ("diagnose", "two.jsonl", "--model", "a", "--baseline", "two.jsonl")
    assert "--baseline-model" in refused(*both)
    ok(*both, "--baseline-model", "b")
    assert Path("outputs/diagnosis/moves.csv").exists()


def test_a_mistyped_path_gets_the_nearest(otc):
    assert "Did you mean p.jsonl?" in refused("diagnose", "pp.jsonl")
    assert "--release" in refused("diagnose", "elsewhere/unlike.txt")
