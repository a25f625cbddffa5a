"""Subsets: a fair draw, an ordinary dataset, and the parent's answers scored on it."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageOps

import decoybench
from decoylib.building import near_copies, splits, subsets
from decoylib.scoring import claims, judging
from decoylib.scoring.choices import Choices
from decoylib.scoring.sources import from_file
from decoylib.tasks import datasets, registry
from helpers import ROOT, cli, copy, ok, ost_release, program, read, reference, refused, write
from planted import events_run
from samples import coco

TASKS = {"otc": "evaluate", "events": "score-events", "clash": "score-clash"}
TASKS["probes"] = "score-probes"


def test_subsets_estimate_the_cohort():
    release = reference("otc-release")
    task, source = registry.TASKS["otc"], from_file(release / "predictions/idefics3.jsonl")
    (score,) = judging.score(
        task, suite := task.load(release, Choices()), [source], "format_tolerant", Choices()
    )
    clusters = subsets.clusters_of(suite, "new_500", set(), for_split=False)
    draws = [splits.draw(clusters, 100, seed) for seed in range(200)]
    for metric in ("target_O", "target_T", "donor_T", "donor_N-near", "unknown_T"):
        tally, parts = score.tallies[("new_500",), metric], []
        for drawn in draws:
            ids = subsets.ids_of(drawn)
            counts = {item: own for item, own in tally.counts.items() if item.id.lower() in ids}
            parts.append(tally._replace(counts=counts))
        truth, values = tally.value / 100, [part.value / 100 for part in parts]
        assert abs(np.mean(values) - truth) <= 3 * np.std(values) / 200**0.5 + 1e-9, metric
        bounds = claims.intervals(list(map(claims.sample, parts)), 200, 1)
        assert np.mean([low <= truth <= high for low, high in bounds]) >= 0.92, metric
    whole = Counter(own.stratum for own in clusters)
    for drawn in draws:
        strata, donors = Counter(c.stratum for c in drawn), Counter(d for c in drawn for d in c[1])
        assert all(abs(strata[name] - n / 5) < 1 for name, n in whole.items())
        assert len(donors) == 16 and max(donors.values()) <= 1.5 * min(donors.values())


def test_a_subset_of_the_official_data_takes_its_answers():
    release = reference("otc-release")
    given = ("--cohort", "new_500", "--size", 100, "--output", "dev", "--rest", "test")
    said = ok("subset", "--release", release, *given).out
    assert "drew 100 of 500 targets.\n  The rest has 400 targets." in said and "±10" in said
    ok("verify", "--release", "dev")
    run = release / "predictions/idefics3.jsonl"
    scored = ok("evaluate", "--release", "dev", "--predictions", run)
    assert "subset of OTC-Bench" in scored.out
    with pytest.warns(UserWarning, match="spoils") as caught:
        suite = decoybench.load("otc", "dev")
        for question in suite.questions(limit=3):
            suite.reward(question.id, suite.references(question.id)["answer"])
    assert len(caught) == 1


@pytest.mark.parametrize("task", TASKS)
def test_the_halves_are_parts_of_the_parent(task):
    ok("subset", "--release", ROOT, "--size", 8, "--output", "a", "--rest", "b")
    ok("subset", "--release", "b", "--size", 2, "--output", "c", "--seed", 5)
    run = datasets.cached_runs(ROOT, registry.TASKS[task])[-1]
    rule = {"scoring": "semantic"} if task == "otc" else {}
    whole, a, b, c = (decoybench.load(task, own, **rule).score(run) for own in (ROOT, *"abc"))
    assert all(row in whole.rows and (row in a.rows) != (row in b.rows) for row in a.rows + b.rows)
    assert all(row in b.rows for row in c.rows)
    assert len({own.signature for own in (whole, a, b, c)}) == 4
    for folder in "abc":
        assert "not in checksums" not in ok("verify", "--release", folder).err
    for command in (TASKS[task], "tables", "report"):
        ok(command, "--release", "a", "--predictions", run)
    assert a.signature in ok("study", run, "--release", "a").out
    stray = read(run)[0]
    stray[next(key for key in stray if key.endswith("id"))] = "77777"
    with pytest.raises(decoybench.InputError, match="77777"):
        decoybench.load(task, "a").score([*read(run), stray])


def test_the_seed_decides_the_draw_and_a_subset_renders():
    for folder, seed in (("a", 0), ("b", 0), ("c", 1)):
        ok("subset", "--task", "otc", "--size", 3, "--output", folder, "--seed", seed)
    a, b, c = (Path(folder, "checksums.json").read_text() for folder in "abc")
    assert a == b != c
    ok("render", "--release", "a")
    assert len(list(Path("a/images").glob("*.png"))) == 24


def test_the_rest_shares_no_fact_or_video():
    ost_release(Path(), 6)
    facts = read(Path("data/clash.jsonl"))
    write(
        Path("data/clash.jsonl"), [r | {"question": f"{n // 2} ___"} for n, r in enumerate(facts)]
    )
    groups = {f"g{n}": {"video_sha256": f"v{n // 3}"} for n in range(6)}
    Path("data/ost_build.json").write_text(json.dumps({"groups": groups}))
    said = ok("subset", "--size", 1, "--output", "a", "--rest", "b", "--share-donors").out
    assert "1 of 2 groups.\n  The rest has 1 group." in said and "The rest has 4 items." in said
    a, b = ({r["question"] for r in read(Path(own, "data/clash.jsonl"))} for own in "ab")
    assert a.isdisjoint(b)


def test_a_manifest_that_names_no_group_is_split_by_its_videos():
    program("ffmpeg")
    copy(ROOT / "data/media", Path("parent/data/media"))
    cases = read(ROOT / "data/audio_event.jsonl")[::2]
    video_of = {case["id"]: case["group_id"] for case in cases}
    keys = ("id", "operation", "source_sound", "donor_sound", "media_path", "audio_path")
    ungrouped = [{key: case[key] for key in keys if key in case} for case in cases]
    write(Path("parent/data/audio_event.jsonl"), ungrouped)
    split = ("--size", 8, "--output", "a", "--rest", "b", "--share-donors")
    ok("subset", "--release", "parent", *split)
    a, b = (
        {video_of[case["id"]] for case in read(Path(half, "data/audio_event.jsonl"))}
        for half in "ab"
    )
    assert a and b and a.isdisjoint(b)


def test_without_says_what_it_left_out(otc):
    said = ok("subset", "--without", "T0002,T0003__D01", "--output", "a").out
    assert "--without leaves out 11 questions" in said and "1 target altogether (T0002)" in said
    assert len(read(Path("a/data/requests.jsonl"))) == 32 - 11


def test_a_clips_id_does_not_reject_the_group_with_the_same_number():
    ost_release(Path())
    cases = read(manifest := Path("data/audio_event.jsonl"))
    write(manifest, [case | {"group_id": 3 - number % 3} for number, case in enumerate(cases)])
    ok("subset", "--without", "00001", "--output", "a")
    assert [case["id"] for case in read(Path("a", manifest))] == [case["id"] for case in cases[1:]]


def test_media_need_not_exist_yet():
    copy(ROOT / "data", Path("parent/data"))
    Path("parent/data/media").rename("later")
    ok("subset", "--release", "parent", "--task", "clash", "--size", 2, "--output", "a")
    assert cli("verify", "--release", "a").status == 1
    Path("later").rename("parent/data/media")
    ok("verify", "--release", "a")


def test_bad_requests_write_nothing(otc):
    assert "4 targets, too few" in refused("subset", "--size", 5, "--output", "a")
    assert "and a rest" in refused("subset", "--size", 4, "--output", "a", "--rest", "b")
    assert "is taken" in refused("subset", "--size", 1, "--output", "a", "--rest", "a")
    assert "is taken" in refused("subset", "--size", 1, "--output", ".")
    assert "no cohort" in refused("subset", "--size", 1, "--output", "a", "--cohort", "z")
    assert not Path("a").exists()


@pytest.mark.parametrize("name", ["data/mute.jsonl", "mine.jsonl"])
def test_a_cut_manifest_takes_a_full_run(name):
    events_run(Path("p.jsonl"), 0)
    whole = decoybench.load("events").score("p.jsonl").metrics
    write(Path(name), [r for r in read(Path("data/audio_event.jsonl")) if r["operation"] == "MUTE"])
    result = decoybench.load("events", data=name).score("p.jsonl")
    assert result.metrics.items() < whole.items()
    clash = {"id": read(Path("data/clash.jsonl"))[0]["id"], "description": "Rain."}
    write(Path("p.jsonl"), [*read(Path("p.jsonl")), clash])
    assert "line 81" in refused("score-events", "--data", name, "--predictions", "p.jsonl")


def test_a_run_on_the_other_half_is_named_as_that():
    ok("subset", "--release", ROOT, "--task", "clash", "--size", 8, "--output", "a", "--rest", "b")
    rows = [question.row("37") for question in decoybench.load("clash", "a").questions()]
    with pytest.raises(decoybench.InputError, match="another part of the dataset"):
        decoybench.load("clash", "b").score(rows)


def test_a_rare_donor_is_drawn_as_often_as_a_common_one():
    donors = [f"rare {n}" for n in range(20)] + [f"common {n % 10}" for n in range(30)]
    clusters = [
        splits.Cluster("", {(donor, donor): {str(n)}}, set()) for n, donor in enumerate(donors)
    ]
    drawn = [own for seed in range(300) for own in splits.draw(clusters, 10, seed)]
    assert np.mean(["rare" in own.donors[0][0] for own in drawn]) == pytest.approx(0.4, abs=0.04)


def material_of(folder):
    """Return all that a model could learn by heart from a dataset, as its own files tell it."""
    found = set()
    for name in ("targets", "donors"):
        found |= {row["source_sha256"] for row in read(folder / f"data/{name}.jsonl")}
    built = json.loads((folder / "data/ost_build.json").read_text())["groups"]
    for row in read(folder / "data/ost_diagbench.jsonl"):
        found |= {(folder / row[key]).read_bytes() for key in ("media_path", "audio_path")}
        found |= {
            row["group_id"],
            row.get("donor_sound"),
            built[row["group_id"]].get("video_sha256"),
        }
        found |= {(row["question"], row["audio_answer"])} if "question" in row else set()
    return found - {None}


@pytest.mark.parametrize("seed", range(8))
def test_the_halves_share_nothing(seed):
    ok("subset", "--size", 4 + seed, "--seed", seed, "--output", "a", "--rest", "b")
    assert material_of(Path("a")).isdisjoint(material_of(Path("b")))


@pytest.mark.parametrize("seed", range(4))
def test_near_copies_stay_on_one_side(seed):
    """A suite from elsewhere, in which the second half of the targets are exports of the first."""
    ok(*coco(Path("photos"), 8), "--output", "s")
    Path("s/data/otc_build.json").unlink()
    rows, photos = (
        read(Path("s/data/targets.jsonl")),
        sorted(reference("real/photos").glob("*.jpg")),
    )
    exports = (
        ImageOps.mirror,
        lambda own: ImageEnhance.Brightness(own).enhance(1.3),
        lambda own: own.crop((3, 2, own.width, own.height)),
        lambda own: own.resize((own.width // 2, own.height // 2)),
    )
    for n, row in enumerate(rows):
        picture = Image.open(photos[n % 4]).convert("RGB")
        (exports[n % 4](picture) if n >= 4 else picture).save(f"s/sources/{row['source_filename']}")
    ok("subset", "--release", "s", "--size", 2, "--seed", seed, "--output", "a", "--rest", "b")
    a, b = (
        {(int(r["target_id"][1:]) - 1) % 4 for r in read(Path(own, "data/targets.jsonl"))}
        for own in "ab"
    )
    assert a and b and a.isdisjoint(b)


def test_no_two_real_photographs_are_taken_for_copies():
    photos = {path.name: path for path in reference("real/photos").glob("*.jpg")}
    assert len(set(near_copies.families(photos).values())) == len(photos) > 20


def test_an_even_split_of_new_500_keeps_most_pairs():
    given = ("--cohort", "new_500", "--size", 250, "--output", "a", "--rest", "b")
    ok("subset", "--release", reference("otc-release"), *given)
    a, b = ([r["donor_id"] for r in read(Path(own, "data/assignments.jsonl"))] for own in "ab")
    assert len(a + b) >= 700 and set(a).isdisjoint(b)


def test_a_subset_scores_with_its_parents_keys_and_holds_only_its_own_record():
    events_run(run := Path("p.jsonl"), 0)
    path = Path("data/audio_event.jsonl")
    rows = [{key.replace("_sound", "_label"): v for key, v in row.items()} for row in read(path)]
    write(
        path, [row | {"source_label": "train"} if row["group_id"] == "g0" else row for row in rows]
    )
    ok("subset", "--task", "events", "--size", 3, "--output", "a")
    ok("score-events", "--release", "a", "--predictions", run, "--draws", 9)
    ok("subset", "--release", ROOT, "--task", "otc", "--size", 3, "--output", "b")
    assert not Path("b/data/ost_build.json").exists()
    assert "--rest" in refused(
        "subset", "--release", ROOT, "--size", 3, "--output", "c", "--rest", "b"
    )


def test_without_leaves_out_what_a_look_rejects():
    ok("subset", "--task", "otc", "--without", "S0001,S0002__D15", "--output", "a")
    pairs = {(row["target_id"], row["donor_id"]) for row in read(Path("a/data/assignments.jsonl"))}
    assert len(pairs) == 125 and ("S0002", "D02") in pairs
    ok("render", "--release", "a")
    assert "s9999, which is no id" in refused("subset", "--without", "S9999", "--output", "b")
