"""`diagnose`: causes, factors, and the next step."""

import json
import re
import shlex
from collections import Counter
from pathlib import Path

import pytest

import decoybench
import screens
from helpers import ROOT, copy, ok, ost_release, read, read_csv, reference, refused, write
from planted import PLANT, events_run
from samples import coco

RUN = Path("m.jsonl")
ADAPTER = "answer = lambda *_: 'A dog barks.'"


def suggestions(screen):
    commands = re.findall(r"benchmark.py (.*)", screen.replace("\\\n", ""))
    return list(map(shlex.split, commands))


def flat(diagnosis):
    return " ".join(str(diagnosis).split())


def counts(diagnosis):
    """Return how many cases have each cause, over all groups."""
    return Counter(row["cause"] for row in diagnosis.causes for _ in range(row["count"]))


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
    assert len(screen.splitlines()) <= 50 and max(map(len, screen.splitlines())) <= 100
    ok(*suggestions(screen)[0])


@pytest.mark.parametrize("task", PLANT)
def test_every_case_has_a_cause_and_the_moves_add_up_to_the_baselines(task):
    results = []
    for seed in (0, 1):
        PLANT[task](RUN, seed)
        results.append(decoybench.load(task, draws=20).score(RUN))
    old, new = results[0].diagnose(), results[1].diagnose(results[0])
    cases = {"otc": 60, "events": 40, "clash": 36, "probes": 40}[task]
    twice = re.search(r"Here (\d+) do", flat(new))
    assert counts(new).total() == cases + (int(twice[1]) if twice else 0)
    assert all(row["ci_low"] <= row["share"] <= row["ci_high"] for row in new.causes)
    assert Counter(row["from"] for row in new.moves for _ in range(row["count"])) == counts(old)
    assert {name for row in new.moves for name in row["to"].split(" and ")} == set(counts(new))
    assert "SINCE" in new._repr_html_() and repr(new) == str(new)


@pytest.mark.parametrize(
    ("operation", "with_video", "alone", "causes"),
    [
        ("MUTE", "Silence.", "Silence.", "right"),
        ("MUTE", "A guitar.", "A guitar.", "imagined"),
        ("MUTE", "A guitar.", "Silence.", "from_picture"),
        ("MUTE", "A guitar.", None, "undetermined"),
        ("SWAP", "Wind.", "Wind.", "not_heard"),
        ("SWAP", "Wind.", "A dog barks.", "overridden"),
        ("SWAP", "A guitar.", "A dog barks.", "overridden from_picture"),
        ("SWAP", "A guitar.", "Wind.", "not_heard from_picture"),
        ("SWAP", "A guitar, and a dog barks.", "A dog barks.", "from_picture"),
        ("MIX", "Wind.", "A dog barks.", "not_heard overridden"),
        ("CLASH", "46%", "46%", "misheard"),
        ("CLASH", "46%", "64%", "copied_subtitle"),
        ("CLASH", "64% or 46%", "64%", "undecided"),
        ("CLASH", "12%", "64%", "lost"),
    ],
)
@pytest.mark.parametrize("control", ["audio_only", "neutral_video"])
def test_osts_causes(operation, with_video, alone, causes, control):
    ost_release(Path(), 3, [] if operation == "CLASH" else [operation])
    suite = decoybench.load("clash" if operation == "CLASH" else "events", draws=20)
    asked = [question for question in suite.questions() if question.condition == "av"]
    rows = [question.row(with_video) for question in asked]
    if alone:
        rows += [question.row(alone) | {"condition": control} for question in asked]
    diagnosis = suite.score(rows).diagnose()
    assert counts(diagnosis) == dict.fromkeys(causes.split(), 3)
    assert ("--conditions av,audio_only " in flat(diagnosis)) == (not alone)
    assert ("neutral_video stands in" in flat(diagnosis)) == (
        bool(alone) and control != "audio_only"
    )
    if not alone:  # No row of zeros stands for a cause that needs the sound alone.
        assert {row["cause"] for row in diagnosis.causes} == {"right", "undetermined"}


@pytest.mark.parametrize("unclear_in", ["av", "audio_only"])
def test_an_unclear_answer_about_the_donor_is_not_a_missed_sound(unclear_in):
    suite = decoybench.load("probes", draws=2)

    def said(question):
        if not question.id.endswith("donor"):
            return suite.references(question.id)["answer"]
        return "Maybe." if question.condition == unclear_in else "No."

    rows = [question.row(said(question)) for question in suite.questions(audio_only=True)]
    assert counts(suite.score(rows).diagnose()) == {"right": 48, "unclear": 48}


def test_a_case_that_was_never_asked_is_no_failure(otc, ost):
    write(RUN, [row for row in ost[1] if row["condition"] == "audio_only"])
    assert "its answer under the condition av" in refused("diagnose", RUN)
    assert "under the condition T" in refused("diagnose", "p.jsonl", "--conditions", "O")
    write(RUN, ost[1][1:])
    screen = ok("diagnose", RUN, "--allow-partial").out
    assert "answers that decide a case: 1 case" in screen and "100 (2)" in screen


@pytest.mark.parametrize("folder", ["clash", "audio_event", "probes"])
def test_a_run_that_was_sent_no_sound_has_not_misheard(folder):
    run = ROOT / "predictions" / folder / "smolvlm2-500m-frames-only.jsonl"
    screen = ok("diagnose", run, "--draws", 2).out
    causes = {row["cause"] for row in read_csv(Path("outputs/diagnosis/causes.csv"))}
    ((command, *options),) = suggestions(screen)
    assert causes == {"right", "no_sound_sent"}
    assert command == "run" and "separate" in options and "none" not in options


@pytest.mark.parametrize(("helped", "is_blamed"), [(12, False), (5, False), (2, True)])
def test_the_picture_is_blamed_only_if_it_hurts_more_cases_than_it_helps(helped, is_blamed):
    rows, _ = ost_release(Path(), 30, ["SWAP"])
    run = []
    for number, row in enumerate(rows):
        deaf_in = "av" if number < 12 else "audio_only" if number < 12 + helped else ""
        for mode in ("av", "audio_only"):
            run.append(
                row | {"condition": mode} | ({"description": "Wind."} if mode == deaf_in else {})
            )
    screen = flat(decoybench.load("events", draws=2).score(run).diagnose())
    assert f"overridden: 12 got worse and {helped} got better" in screen
    assert ("largest cause is overridden" in screen) == is_blamed
    assert ("No cause stands out" in screen) != is_blamed


@pytest.mark.parametrize("task", ["otc", "events", "clash", "probes"])
def test_planted_effects_are_found(task):
    (screen,) = screens.screens(task, 1, factor=0.2, picture=0.2, clusters=400)
    assert screens.names_a_factor(screen, "planted") and screens.blames_the_picture(screen)


def test_chance_seldom_names_a_factor_or_blames_the_picture():
    made = list(screens.screens("events", 20, clusters=24))
    assert sum(map(screens.names_a_factor, made)) <= 2
    assert sum(map(screens.blames_the_picture, made)) <= 2


def test_a_factor_is_found_though_one_video_holds_both_of_its_levels():
    cases = [
        {"id": f"c{n}", "operation": "MUTE", "group_id": f"g{n // 2}"}
        | {"source_sound": "dog" if n < 61 else "guitar"}
        for n in range(120)
    ]
    write(Path("data/audio_event.jsonl"), cases)
    result = decoybench.load("events", draws=2).score(
        {"id": case["id"], "description": "A dog barks."} for case in cases
    )
    assert "by source_sound: worst 100% (dog), best 0% (guitar)" in flat(result.diagnose())


@pytest.mark.parametrize(("gap", "level"), [(None, "none"), ("N/A", "N/A")])
def test_a_number_that_some_rows_lack_is_still_a_factor(gap, level):
    rows, _ = ost_release(Path(), 60, ["MUTE"])
    manifest = Path("data/audio_event.jsonl")
    write(manifest, [row | {"light": n if n % 20 else gap} for n, row in enumerate(read(manifest))])
    write(
        RUN, [row | {"description": "A guitar."} if n < 20 else row for n, row in enumerate(rows)]
    )
    assert "by light: worst 100% (1 to 19)" in ok("diagnose", RUN, "--draws", 2).out
    ok("study", RUN, "--slice", "light", "--draws", 2)
    slices = [
        row for row in read_csv(Path("outputs/study/slices.csv")) if row["metric"] == "no_sound"
    ]
    assert {row["light"]: row["n"] for row in slices} == {
        "1 to 19": "19",
        "21 to 39": "19",
        "41 to 59": "19",
        level: "3",
    }


def test_study_slices_by_several_of_the_same_fields():
    study = ("study", ROOT / "predictions/smolvlm-500m.jsonl", "--draws", 9, "--slice")
    assert "r_share" in refused(*study, "colour")
    ok(*study, "r_share", "--slice", "p_side")
    assert read_csv(Path("outputs/study/slices.csv"))[0].keys() >= {"r_share", "p_side"}


def otc_answers(release, fails_from):
    """Return a run that names the target until a condition, and the donor from there on."""
    failing = ["O", "G", "T"][["O", "G", "T"].index(fails_from) :]
    rows = []
    for request in read(release / "data/requests.jsonl"):
        is_right = request["condition"] not in (*failing, "donor-check")
        wrong = request["donor_category"] or "UNKNOWN"
        rows.append(
            {
                "request_id": request["request_id"],
                "answer": request["target_category"] if is_right else wrong,
            }
        )
    return rows


@pytest.mark.parametrize("extent", ["whole", "partial", "cohort"])
@pytest.mark.parametrize(
    ("suite", "fails_from", "expected"),
    [
        ("starter", "O", "audit"),
        ("starter", "T", "subset"),
        ("official", "O", "audit"),
        ("official", "T", "build-otc --help"),
    ],
)
def test_every_next_step_on_otc_runs(suite, fails_from, expected, extent):
    release = ROOT if suite == "starter" else reference("otc-release")
    cohort = "starter" if suite == "starter" else "old_96"
    rows = otc_answers(release, fails_from)
    if extent == "whole" and suite == "official":
        options = ["--cohort", cohort]  # The file has every cohort, and one is diagnosed.
    elif extent == "cohort":
        cohorts = {
            row["request_id"]: row["cohort"] for row in read(release / "data/requests.jsonl")
        }
        rows = [row for row in rows if cohorts[row["request_id"]] == cohort]
        options = ["--cohort", cohort]
    else:
        rows, options = (rows[:300], ["--allow-partial"]) if extent == "partial" else (rows, [])
    screen = ok("diagnose", write(RUN, rows), "--release", release, "--draws", 2, *options).out
    (command,) = suggestions(screen)
    assert " ".join(command).startswith(expected)
    ok(*command)


@pytest.mark.parametrize(("left", "commands"), [(68, "build-otc build-otc"), (5, "subset")])
def test_a_dose_is_suggested_with_its_baseline_and_only_where_it_can_be_built(left, commands):
    ok(*coco(Path("photos"), left=left), "--output", "s")
    suite = decoybench.load("otc", "s")
    said = ((q, suite.references(q.id)["answer"]) for q in suite.questions())
    write(RUN, [q.row("UNKNOWN" if q.condition in "GT" else right) for q, right in said])
    suggested = suggestions(ok("diagnose", RUN, "--release", "s", "--draws", 20).out)
    assert [words[0] for words in suggested] == commands.split()
    for words in suggested:
        ok(*words)
    built = [read(path) for path in sorted(Path("outputs/doses").glob("*/data/assignments.jsonl"))]
    assert built[:1] == built[1:]


@pytest.mark.parametrize("first", [[], ["--sound", "none"], ["--limit", 5]])
def test_the_suggested_run_is_made_as_the_first_was(first):
    ok("subset", "--task", "events", "--size", 2, "--output", "s")
    Path("mine.py").write_text(ADAPTER)
    asking = ("--task", "events", "--model", "m", "--adapter", "mine.py", "--skip-sound-check")
    ok("run", "--release", "s", *asking, *first, "--output", RUN)
    screen = ok("diagnose", RUN, "--release", "s", "--draws", 9, "--allow-partial").out
    (command,) = suggestions(screen)
    ok(*command)
    screen = ok("diagnose", command[-1], "--release", "s", "--draws", 9).out
    assert "undetermined" not in screen and "no_sound_sent" not in screen
    assert suggestions(screen) == [["build-ost", "--help"]]


@pytest.mark.parametrize("is_official", [False, True])
def test_an_ost_suite_is_split_for_training_unless_it_is_official(is_official):
    copy(ROOT / "data", Path("data"))
    if is_official:
        Path("data/subset.json").write_text(
            json.dumps({"official": True, "left_out": [], "parents": []})
        )
    run = ROOT / "predictions/clash/smolvlm2-500m-frames-transcript.jsonl"
    (command,) = suggestions(ok("diagnose", run, "--draws", 2).out)
    assert command[0] == ("build-ost" if is_official else "subset")
    ok(*command)


def test_retention():
    reported = events_run(RUN, 0)
    seen, alone = (reported["SWAP", mode][1].sum() for mode in ("av", "audio_only"))
    assert f"SWAP {100 * seen / alone:.1f}%" in flat(ok("diagnose", RUN, "--draws", 9).out)


def test_one_file_holds_a_run_its_baseline_and_an_unfinished_one(ost):
    rows = [row | {"model": name} for name in "ab" for row in ost[1]]
    write(Path("two.jsonl"), [*rows, ost[1][0] | {"model": "c", "answer": ""}])
    both = ("diagnose", "two.jsonl", "--model", "a", "--baseline", "two.jsonl")
    assert "holds the answers of a, b, c" in refused(*both)
    ok(*both, "--baseline-model", "b")
    assert Path("outputs/diagnosis/moves.csv").exists()
    assert "blank" in refused("diagnose", "two.jsonl", "--model", "c")


def test_a_mistyped_path_gets_the_nearest(otc):
    assert "Did you mean p.jsonl?" in refused("diagnose", "pp.jsonl")
    assert "--release" in refused("diagnose", "elsewhere/unlike.txt")
