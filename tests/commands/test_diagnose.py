"""`diagnose`: causes, factors, and the next step."""

import random
import re
import shlex
from collections import Counter
from pathlib import Path

import pytest

import decoybench
from decoylib.analysis import factors
from decoylib.scoring import claims
from decoylib.scoring.choices import Choices
from decoylib.scoring.metrics import Is, Metric, Tally
from decoylib.tasks.registry import TASKS
from helpers import ROOT, ok, ost_release, read, read_csv, reference, refused, write
from planted import clash_run, events_run, otc_run, probes_run
from samples import coco

RUN = Path("m.jsonl")
PLANT = {"otc": otc_run, "events": events_run, "clash": clash_run, "probes": probes_run}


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


def layout(name):
    """Return a suite and its cases: those under T in new_500, or 510 of MUTE with some fields."""
    if name == "otc":
        suite = TASKS["otc"].load(reference("otc-release"), Choices())
        return suite, [i for i in suite.items.values() if (i.group, i.slot) == ("new_500", "T")]
    ost_release(Path(), 510, ["MUTE", "SWAP"])
    rng, path = random.Random(0), Path("data/audio_event.jsonl")
    fields = [
        {"indoors": rng.random() < 0.5, "seconds": rng.random(), "site": rng.choice("abcde")}
        | {"source_sound": rng.choice(["guitar", "train", "violin", "bell", "goat", "drum"])}
        for _ in range(510)
    ]
    write(path, [row | fields[int(row["group_id"][1:])] for row in read(path)])
    suite = TASKS["events"].load(Path(), Choices())
    return suite, [i for i in suite.items.values() if (i.group, i.mode) == ("MUTE", "av")]


def named(name, planted, times):
    """Return the leading factor, or None, in simulated runs. Half the clusters fail as one."""
    suite, items = layout(name)
    levels, rng, found = factors.candidates(factors.of_suite(suite), items), random.Random(1), []
    first = planted and min(levels[planted])
    rates = [0.3 + 0.2 * (level == first) for level in levels.get(planted, items)]
    for seed in range(times):
        shared = {item.cluster: rng.random() if rng.random() < 0.5 else None for item in items}
        draws = (shared[item.cluster] or rng.random() for item in items)
        counts = {i: (int(d < rate), 1) for i, d, rate in zip(items, draws, rates, strict=True)}
        lead = factors.effects(Tally(Metric("", (), Is()), "", counts), items, levels, seed)[0]
        found.append(lead.factor if claims.is_significant(lead.p) else None)
    return found


@pytest.mark.parametrize(("name", "planted"), [("otc", "r_share"), ("ost", "indoors")])
def test_a_planted_factor_leads_and_chance_names_none(name, planted):
    """A quick form of tests/tools/simulate.py."""
    assert named(name, planted, 10).count(planted) >= 9
    assert named(name, None, 10).count(None) >= 9


def test_study_slices_by_several_of_the_same_fields():
    study = ("study", ROOT / "predictions/smolvlm-500m.jsonl", "--draws", 9, "--slice")
    assert "r_share" in refused(*study, "colour")
    ok(*study, "r_share", "--slice", "p_side")
    assert read_csv(Path("outputs/study/slices.csv"))[0].keys() >= {"r_share", "p_side"}


def test_retention():
    reported = events_run(RUN, 0)
    seen, alone = (reported["SWAP", mode][1].sum() for mode in ("av", "audio_only"))
    assert f"SWAP {100 * seen / alone:.1f}%" in ok("diagnose", RUN, "--draws", 9).out
