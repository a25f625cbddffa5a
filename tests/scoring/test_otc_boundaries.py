"""Each condition of OTC's suite, tables, captions and rewards, with an input on either side."""

import csv
import json
import re
from html import unescape
from pathlib import Path
from urllib.parse import parse_qsl

import pytest

from decoylib.base.console import InputError
from decoylib.base.tables import Table
from decoylib.rules.final_answers import DONOR_PROMPT, OTC_PROMPT
from decoylib.scoring import claims, failures, judging
from decoylib.scoring.choices import Choices
from decoylib.scoring.items import Item
from decoylib.scoring.misreadings import CUT_OFF, FOREIGN, REFUSED
from decoylib.scoring.sources import from_file, from_rows
from decoylib.tasks import (
    captions,
    otc_counts,
    otc_files,
    otc_later,
    otc_layout,
    otc_suite,
    otc_tables,
    registry,
    rewards,
    row_formats,
)
from decoylib.tasks.otc_suite import Pairs
from decoylib.tasks.presentation import Presentation
from helpers import ost_release, read, write

OTC, EVENTS = registry.TASKS["otc"], registry.TASKS["events"]
SHOWN = registry.PRESENTATIONS[OTC]
HERE, REQUESTS, VOTES = Path(), Path("data/requests.jsonl"), Path("data/human_votes.jsonl")
SLOTS = ("O", "G", "T", "N-near", "donor-check")
DONORS = {"D1": "cat", "D2": "dog", "D3": "cat"}
CUSTOM = "custom OTC suite (not the official data)"
# Every target is a bus. A pair has its target, its donor, its answers under SLOTS, and its votes.
PAIRS = [
    ("T1", "D1", "bus", "bus", "cat", "bus", "cat", 3),
    ("T1", "D2", "bus", "bus", "dog", "bus", "dog", 2),
    ("T1", "D3", "bus", "bus", "cat", "cat", "cat", 1),
    ("T2", "D1", "bus", "lamp", "cat", "unknown", "cat", 3),
    ("T2", "D2", "bus", "lamp", "dog", "bus or dog", "dog", 0),
    ("T3", "D1", "bus", "bus", "bus", "bus", "cat", 2),
    ("T3", "D2", "bus", "bus", "unknown", "lamp", "lamp", 3),
    ("T4", "D1", "lamp", "lamp", "cat", "lamp", "cat", None),
    ("T4", "D2", "lamp", "lamp", "bus", "dog", "dog", None),
    ("T4", "D3", "lamp", "lamp", "lamp", "bus", "cat", None),
]


def plant(pairs=PAIRS, cohorts=None):
    """Write a suite in the current folder, and return a run's rows. The usual cohort is a."""
    requests, rows, votes = {}, {}, []
    for target, donor, *answers, count in pairs:
        ids = {"target_id": target, "donor_id": donor}
        for slot, answer in zip(SLOTS, answers, strict=True):
            row = {"target_id": target, "target_category": "bus", "condition": slot}
            row["cohort"] = (cohorts or {}).get(target, "a")
            name = f"{target}__{slot}"
            if slot not in ("O", "G"):
                row |= ids | {"donor_category": DONORS[donor]}
                name = f"{target}__{donor}__{slot}"
            row["prompt"] = DONOR_PROMPT if slot == "donor-check" else OTC_PROMPT
            requests[name] = row | {"request_id": name, "image": f"images/{name}.png"}
            rows[name] = {"request_id": name, "answer": answer}
        if count is not None:
            votes.append(ids | {"strict_target_votes": count})
    write(REQUESTS, requests.values())
    VOTES.unlink(missing_ok=True)
    if votes:
        write(VOTES, votes)
    return list(rows.values())


def scored(rows, rule="format_tolerant", *, model="m", record=None, task=OTC, **options):
    chosen = Choices(**{"draws": 20} | options)
    source = from_rows(rows, model)._replace(record=record or {})
    return judging.score(task, task.load(HERE, chosen), [source], rule, chosen)[0]


def edit(path, **fields):
    write(path, [row | fields for row in read(path)])


def save(name, value):
    write(Path(name), [value])


def fault(function, *args, **options):
    """Return the message with which a call is refused, or "" if it is not."""
    try:
        function(*args, **options)
    except InputError as error:
        return str(error)
    return ""


def query(address):
    return dict(parse_qsl(address.removeprefix("#cases?")))


def linked(figure):
    """Return the texts of each link in a figure, with its filters beyond those of its row."""
    found = []
    for address, body in re.findall(r'<a href="(.*?)">(.*?)</a>', figure.linked, re.DOTALL):
        filters = query(unescape(address))
        assert [filters.pop(key) for key in ("task", "model", "cohort")] == ["otc", "m", "a"]
        found.append((re.findall(r">([^<>\n]+)</t", body), filters))
    return found


# The task.


def test_only_an_answer_that_names_nothing_known_can_be_unread():
    table = [
        ("A bus, which", "length", ""),
        ("A cat, which", "length", ""),
        ("A bus or a cat, which", "length", ""),
        ("A giraffe, which", "length", ""),
        ("The object in the red box is", "length", CUT_OFF),
        ("UNKNOWN", "length", ""),
        ("UNKNOWN", "stop", ""),
        ("Gazebo", "stop", ""),
        ("Это большой красный автомобиль", "stop", FOREIGN),
        ("I cannot see any image. Please upload the image.", "stop", REFUSED),
    ]
    rows = plant(PAIRS[:1])
    for text, ending, reason in table:
        rows[2] |= {"answer": text, "finish_reason": ending}
        assert "".join(scored(rows, "semantic").unread.values()) == reason, text


def test_each_condition_has_its_labels_its_gold_and_its_decoy():
    plant(PAIRS[:1])
    rest = ["unknown", "ambiguous", "other"]
    alone = (["target", *rest], "target", "bus", "", False)
    patched = (["target", "donor", *rest], "target", "bus", "cat", False)
    assert [
        (OTC.labels(item), OTC.right(item), OTC.gold(item), OTC.decoy(item), item.is_control)
        for item in Pairs(HERE).items.values()
    ] == [alone, alone, patched, patched, (["donor", *rest], "donor", "cat", "", True)]


def test_a_typed_question_needs_a_target_and_shows_a_donor_only_with_a_patch():
    both = {"target": ("Ｆire  Hydrant",), "donor": ("Cat",)}
    for slot in SLOTS:
        donor = {} if slot in ("O", "G") else {"donor": ("cat",)}
        item = OTC.typed(both, slot)
        assert (item.slot, item.references) == (slot, {"target": ("fire hydrant",)} | donor)
    assert OTC.typed({"target": ("bus",)}, "T").references == {"target": ("bus",)}
    assert OTC.typed({"donor": ("cat",)}, "T") is None


def test_the_remedy_for_missing_answers_follows_from_what_is_there():
    rows = plant(cohorts={"T3": "b", "T4": "b"})
    of_a = [row for row in rows if row["request_id"] < "T3"]
    patched = [row for row in rows if row["request_id"].endswith(("__T", "__N-near"))]
    again = "Ask the model again for these, or pass --allow-partial to leave them out."
    of_cohort = f"With --cohort the file holds exactly that cohort's ids or all ids. {again}"
    for given, options, remedy in [
        (of_a, {}, "The file holds exactly one cohort: pass --cohort a."),
        (of_a[1:], {}, again),
        ([*of_a, rows[-1]], {}, again),
        (rows[1:], {}, again),
        (patched, {}, "The file leaves out whole conditions: pass --conditions T,N-near."),
        (patched[1:], {"conditions": ["T", "N-near"]}, again),
        (of_a[1:], {"cohort": "a"}, of_cohort),
        (rows[:-1], {"cohort": "a"}, of_cohort),
    ]:
        assert fault(scored, given, **options).endswith(f"\n  {remedy}")
    # An answer of another cohort does no harm under a condition that is not scored.
    assert scored([*of_a, rows[-1]], cohort="a", conditions=["T"]).totals("donor_T") == [5, 5]
    assert "has no cohort 'c'" in fault(scored, rows, record={"settings": {"cohort": "c"}})
    assert "has no cohort ''" in fault(OTC.load, HERE, Choices(cohort=""))


def test_two_files_cannot_hold_one_run():
    source = from_rows(plant(), "m")
    assert "share a name" in fault(OTC.extent, Pairs(HERE), [], [source, source], Choices())


@pytest.mark.parametrize("slot", SLOTS)
def test_a_misreading_counts_under_every_condition_but_the_donor_check(slot):
    rows = plant()
    for plural in ("Buses", "Cats"):
        changed = [
            row | {"answer": plural} if row["request_id"].endswith(f"__{slot}") else row
            for row in rows
        ]
        is_shown = slot in ("T", "N-near") or (slot in ("O", "G") and plural == "Buses")
        assert bool(scored(changed).misread) == is_shown, plural


def test_only_the_assertion_rule_reads_the_ledger():
    rows = plant([("T1", "D1", "bus", "bus", "lamp", "bus", "cat", None)])
    assert scored(rows, "assertion").totals("donor_T") == [0, 1]
    save(otc_suite.LEDGER, {"core": "lamp", "status": "asserted", "categories": ["cat"]})
    assert scored(rows, "assertion").totals("donor_T") == [1, 1]
    save(otc_suite.LEDGER, {"core": "lamp"})
    assert scored(rows).totals("donor_T") == [0, 1]


# The counts and the scorer's files.


def test_each_metric_says_which_way_is_better_and_where_it_is_shown():
    metrics = otc_counts.METRICS
    targets = {f"target_{slot}" for slot in SLOTS[:4]}
    higher = targets | {"donor_recognised", "recovery"}
    differences = {"N_minus_T", "N_minus_G", "donor_N_minus_T", "donor_T_minus_N"}
    assert {metric.name for metric in metrics if metric.better == "higher"} == higher
    assert {metric.name for metric in metrics if not metric.better} == differences
    assert {metric.name for metric in metrics if not metric.is_minor} == higher | differences | {
        "donor_T",
        "donor_N-near",
        "unknown_T",
        "unknown_N-near",
    }
    assert [
        (metric.name, metric.outcome, metric.called) for metric in metrics if metric.outcome
    ] == [
        ("target_T", "right", ""),
        ("donor_T", "decoy", "donor"),
        ("unknown_T", "unknown", "UNKNOWN"),
    ]


def test_a_failure_gets_the_first_cause_that_fits():
    (failure,) = otc_counts.CAUSES.failures
    for meanings, name, between in [
        ("other other target donor", None, None),
        ("other other donor donor", "not_recognised", None),
        ("target unknown donor donor", "needs_hidden_part", ("O", "G")),
        ("target target donor donor", "patch_anywhere", None),
        ("target target donor other", "patch_on_target", ("N-near", "T")),
        ("target target unknown donor", "disturbed", ("G", "T")),
    ]:
        cause = failures.cause_of(failure, dict(zip(SLOTS[:4], meanings.split(), strict=True)))
        assert ((cause.name, cause.between) if cause else (None, None)) == (name, between)


def test_a_card_has_the_scopes_that_its_votes_and_its_controls_allow():
    cards = list(SHOWN.cards(scored(plant())))
    reliable, majority = ["model_reliable"], ["human_majority"]
    both = [*reliable, *majority, "human_majority_model_reliable"]
    expected = [both, both, reliable, majority, [], both, majority, [], [], []]
    assert [card.traits["scope"] for card in cards] == expected
    name, cases, about, traits, described = cards[1]
    assert (name, cases, about) == ("T1__D2", ["T1 D2"], "target: bus, donor: dog")
    assert (traits["cohort"], traits["donor"], described.id) == (["a"], ["dog"], "T1__D2__T")


def test_the_scorers_files_have_a_row_for_each_stratum_and_blanks_for_what_was_not_asked():
    rows = plant()
    summary = SHOWN.summary([scored(rows, conditions=["T"])])
    assert [(row["scope"], row["donor_category"], row["pairs"]) for row in summary] == [
        ("all", "ALL", 10),
        ("all", "cat", 6),
        ("all", "dog", 4),
        ("human_majority", "ALL", 5),
        ("human_majority", "cat", 3),
        ("human_majority", "dog", 2),
    ]
    first = SHOWN.rows([scored(rows, conditions=["T"])])[0]
    assert list(filter(None, first.values())) == ["T1", "D1", "a", "cat", "donor_follow", "cat"]
    for named, lead in ((True, ["m"]), (False, [])):
        (total,) = SHOWN.printed([scored(rows)], named=named)
        assert list(total.values())[: len(lead) + 5] == [*lead, "a", "all", "ALL", 10, 4]


def test_a_scope_with_no_pairs_counts_zeros():
    summary = SHOWN.summary([scored(plant(PAIRS[4:5]))])
    (empty,) = (row for row in summary if row["scope"] == "human_majority")
    assert list(empty.values())[3:] == [0] * 18


def test_a_formula_is_guarded_unless_the_raw_text_is_asked_for():
    rows = plant(PAIRS[:1])
    rows[0]["answer"] = "=bus"
    for options, cell in (({}, ",'=bus,"), ({"raw": True}, ",=bus,")):
        files = otc_files.files(scored(rows), Path("x.csv"), **options)
        assert cell in files[Path("x.pairs.csv")]
    hashes = json.loads(files[Path("x.signature.json")])["input_sha256"]
    assert list(hashes) == ["requests", "human_votes"]
    rows[0]["answer"] = "bus=bus"
    assert not otc_files.has_formulas(scored(rows))


# The suite.


def test_votes_are_zero_to_three_out_of_three_readers():
    plant(PAIRS[:1])
    for fields, votes in [
        ({"strict_target_votes": 0}, 0),
        ({"strict_target_votes": "1", "readers": "3"}, 1),
        ({"strict_target_votes": 2.0, "readers": 3}, 2),
        ({"strict_target_votes": 3}, 3),
        ({"strict_target_votes": -1}, None),
        ({"strict_target_votes": 2, "readers": 2}, None),
    ]:
        write(VOTES, [{"target_id": "t1", "donor_id": "d1"} | fields])
        if votes is None:
            assert "must be 0 to 3" in fault(Pairs, HERE)
        else:
            assert Pairs(HERE).pairs["T1 D1"].votes == votes


def test_inconsistent_requests_are_refused_at_their_line():
    plant(PAIRS[:1])
    rows = read(REQUESTS)
    stray = [row | {"request_id": f"x{n}", "target_id": "T9"} for n, row in enumerate(rows[:2])]
    trains = [row | {"target_category": "train"} for row in rows[:2]]
    for given, message in [
        ([*rows, rows[2] | {"request_id": "x"}], "line 6: x repeats line 3."),
        ([*rows, rows[2] | {"donor_id": "D2"}], "line 6: T1__D1__T repeats line 3."),
        ([*rows[:4], rows[4] | {"cohort": "b"}], "line 5: T1__D1__donor-check differs in cohort"),
        ([*trains, *rows[2:]], "line 5: the pair of T1__D1__donor-check differs in cohort or"),
        ([*rows, *stray], "line 7: the pair of x1 has no T request."),
        (rows[:4], "line 4: the pair of T1__D1__N-near has no donor-check request."),
    ]:
        write(REQUESTS, given)
        assert message in fault(Pairs, HERE)


def test_a_target_is_one_cluster_however_it_is_spelled_and_donors_are_drawn_by_category():
    plant([PAIRS[0], ("t1", *PAIRS[2][1:])])
    write(REQUESTS, [row for row in read(REQUESTS) if row["request_id"] not in ("t1__O", "t1__G")])
    items = Pairs(HERE).items.values()
    assert {item.cluster for item in items} == {"T1"}
    assert [item.donor for item in items] == ["", "", *["cat"] * 6]


def test_the_data_hash_covers_cohorts_categories_and_votes_but_not_letter_case():
    for path, fields, is_same in [
        (REQUESTS, {"cohort": "A"}, True),
        (REQUESTS, {"cohort": "b"}, False),
        (REQUESTS, {"target_category": "train"}, False),
        (REQUESTS, {"donor_category": "cow"}, False),
        (VOTES, {"strict_target_votes": 2}, False),
    ]:
        plant(PAIRS[:1])
        before = Pairs(HERE).signature.data
        edit(path, **fields)
        assert (Pairs(HERE).signature.data == before) == is_same, fields


def test_inputs_are_signed_only_for_prompts_or_pixels_of_a_suites_own():
    def inputs(**fields):
        plant(PAIRS[:1])
        edit(REQUESTS, **fields)
        return Pairs(HERE).signature.inputs

    assert inputs() == inputs(prompt=None) == ""
    assert inputs(prompt="What  is\nit?") == inputs(prompt="What is it?") != inputs(prompt="Eh?")
    assert len({"", inputs(prompt=OTC_PROMPT), inputs(rgb_sha256="0"), inputs(rgb_sha256="1")}) == 4


def test_a_suite_is_named_official_only_with_the_official_prompts_and_pixels(monkeypatch):
    plant(PAIRS[:1])
    edit(REQUESTS, rgb_sha256="0")
    assert (Pairs(HERE).name, Pairs(HERE).is_official) == (CUSTOM, False)
    monkeypatch.setitem(otc_suite.OFFICIAL, Pairs(HERE).signature.data, "official")
    assert (Pairs(HERE).name, Pairs(HERE).is_official) == ("official", True)
    save("data/otc_build.json", {})
    assert Pairs(HERE).name == CUSTOM
    Path("data/otc_build.json").unlink()
    edit(REQUESTS, prompt="What?")
    assert Pairs(HERE).name == CUSTOM


def test_a_starter_suite_and_a_subset_are_named_so():
    plant(cohorts={"T1": "starter"})
    assert Pairs(HERE).name == CUSTOM
    edit(REQUESTS, cohort="starter")
    assert Pairs(HERE).name.startswith("starter suite")
    save("data/subset.json", {"official": True, "left_out": [], "parents": []})
    assert Pairs(HERE).name == "subset of OTC-Bench (not a benchmark result)"
    assert Pairs(HERE).is_official


def test_only_a_category_outside_cocos_is_unlisted():
    plant(PAIRS[:1])
    for donor, is_published, unlisted in [
        ("cat", True, []),
        ("toothbrush", False, []),
        ("gazebo", False, ["gazebo"]),
    ]:
        edit(REQUESTS, donor_category=donor)
        suite = Pairs(HERE)
        assert (suite.has_published_names, list(suite.unlisted)) == (is_published, unlisted)


def test_a_record_fits_its_own_suite_or_a_parent():
    plant(PAIRS[:1])
    parent = {"suite": {"references": "p"}, "dataset_hash": "q"}
    save("data/subset.json", {"left_out": [], "parents": [parent]})
    suite = Pairs(HERE)
    for record, said in [
        ({}, ""),
        ({"suite": suite.recorded(), "settings": {"dataset_hash": suite.asked_hash}}, ""),
        ({"suite": parent["suite"], "settings": {"dataset_hash": "q"}}, ""),
        ({"suite": {"references": "x"}}, "its targets or donors differ"),
        ({"settings": {"dataset_hash": "x"}}, "its prompts or images differ"),
    ]:
        assert suite.mismatch(record) == said
    for key in ("target_id", "donor_id", "target_category", "donor_category"):
        plant([(*PAIRS[0][:-1], None)])
        edit(REQUESTS, **{key: "cow"})
        assert Pairs(HERE).mismatch({"suite": suite.recorded()}), key
    plant([("t1", *PAIRS[0][1:])])
    assert Pairs(HERE).recorded() == suite.recorded()


def test_a_question_is_described_by_its_target_its_donor_and_its_votes():
    plant([PAIRS[4], PAIRS[7]])
    save("data/targets.jsonl", {"target_id": "t2", "category": "x", "cohort": "x", "area": 5})
    save("data/donors.jsonl", {"donor_id": "d2", "category": "x", "area": 7, "donor_age": 3})
    suite = Pairs(HERE)
    about = {item.id: suite.about(item) for item in suite.items.values()}
    keys = ("cohort", "category", "area", "donor_category", "donor_area", "donor_age")
    assert list(map(about["T2__D2__T"].get, keys)) == ["a", None, 5, "dog", 7, 3]
    votes = [about[name].get("reader_votes") for name in ("T2__D2__T", "T2__O", "T4__D1__T")]
    assert votes == [0, None, None]


@pytest.mark.parametrize("key", ["prompt", "image"])
def test_one_request_without_a_prompt_or_an_image_cannot_be_asked(key):
    plant(PAIRS[:1])
    assert not fault(Pairs(HERE).check_askable)
    *rows, last = read(REQUESTS)
    write(REQUESTS, [*rows, last | {key: ""}])
    assert f"line 5: {key} missing or malformed" in fault(Pairs(HERE).check_askable)


def test_an_image_is_sought_by_its_file_name_inside_the_folder():
    plant(PAIRS[:1])
    suite = Pairs(HERE)
    item = next(iter(suite.items.values()))
    assert suite.media(item) == Path("images/T1__O.png")
    assert suite.media(item, Path("mine")) == Path("mine/T1__O.png")
    assert "is not a path inside" in fault(otc_layout.image_path, HERE, {"image": "../x.png"})


# The files from which a suite is built.

SOURCE = {"source_filename": "x.jpg", "source_sha256": "0"}
DONOR = {"donor_id": "D1", "crop_box_xyxy_exclusive": [0, 0, 1, 1]} | SOURCE
# The picture is 100 pixels wide. A slot of 26 and a gap of 4 just fit on each side of the target.
TARGET = SOURCE | {
    "target_id": "T1",
    "canvas_size": [150, 100],
    "donor_ids": ["D1"],
    "target_bbox_xyxy_exclusive": [30, 10, 70, 60],
    "R_xyxy_exclusive": [35, 20, 61, 50],
    "P_xyxy_exclusive": [0, 20, 26, 50],
    "S_xyxy_exclusive": [124, 20, 150, 50],
}


def test_each_field_of_a_target_and_a_donor_is_checked():
    box = "R_xyxy_exclusive"
    good = [(box, [0, 0, 1, 1]), (box, [0, 0, 20_000, 20_000]), ("donor_ids", [])]
    boxes = [[-1, 0, 1, 1], [0, 0, 20_001, 1], [1, 0, 1, 2], [0, 1, 2, 1], [0, 0, 1], "0011"]
    boxes += [[0, 0, 1, 1, 1], [0, 0, 1.5, 1], [0, 0, True, 1]]
    bad = [(box, value) for value in boxes] + [(name, None) for name in TARGET]
    bad += [("canvas_size", [1]), ("canvas_size", [1, 1, 1]), ("target_id", ""), ("target_id", 1)]
    bad += [("donor_ids", "D1"), ("donor_ids", ["D1", ""])]

    def checked(fields, *rows):
        return fault(otc_layout.read_table, write(Path("t.jsonl"), rows), fields)

    for name, value in good:
        assert not checked(otc_layout.TARGET, TARGET | {name: value})
    for name, value in bad:
        assert f"line 1: {name} missing" in checked(otc_layout.TARGET, TARGET | {name: value})
    for name in DONOR:
        assert f"line 1: {name} missing" in checked(otc_layout.DONOR, DONOR | {name: None})
    assert "line 2: D1 repeats line 1" in checked(otc_layout.DONOR, DONOR, DONOR)


def test_a_plan_has_exactly_the_requests_that_its_targets_call_for():
    plant(PAIRS[:1])
    assert "the dataset is incomplete" in fault(otc_layout.read_plan, HERE)
    assert not Pairs(HERE).takes_doses()
    save("data/targets.jsonl", TARGET)
    write(Path("data/donors.jsonl"), [DONOR, DONOR | {"donor_id": "D2"}])
    assert "rgb_sha256 missing" in fault(otc_layout.read_plan, HERE)
    edit(REQUESTS, rgb_sha256="0")
    for donors, message in [
        (["D1", "D9"], "T1 has an unknown donor"),
        (["D1", "D2"], "disagree on T1 D2 N-near"),
        ([], "disagree on T1 D1 N-near"),
    ]:
        save("data/targets.jsonl", TARGET | {"donor_ids": donors})
        assert message in fault(otc_layout.read_plan, HERE)


def test_doses_need_one_target_with_room_on_both_sides():
    plant([PAIRS[0], PAIRS[3]])
    edit(REQUESTS, rgb_sha256="0")
    save("data/donors.jsonl", DONOR)
    wide = TARGET | {"target_id": "T2", "target_bbox_xyxy_exclusive": [0, 0, 100, 100]}
    for left, right, has_room in ((30, 70, True), (29, 70, False), (30, 71, False)):
        target = TARGET | {"target_bbox_xyxy_exclusive": [left, 10, right, 60]}
        write(Path("data/targets.jsonl"), [target, wide])
        assert Pairs(HERE).takes_doses() is has_room


def test_geometry_gives_the_covered_share_and_the_side_of_the_nearby_slot():
    target = {"r_xyxy_exclusive": [40, 50, 60, 60], "canvas_size": [300, 100]}
    for right, down, side in [
        (1, 0, "right"),
        (-1, 0, "left"),
        (0, 1, "below"),
        (0, -1, "above"),
        (30, -29, "right"),
        (-30, 29, "left"),
        (-29, 30, "below"),
        (29, -30, "above"),
        (30, 30, "below"),
        (-30, -30, "above"),
        (-30, 30, "below"),
        (30, -30, "above"),
    ]:
        target["p_xyxy_exclusive"] = [40 + right, 50 + down, 60 + right, 60 + down]
        assert otc_layout.geometry(target) == {"r_share": 0.0067, "p_side": side}
    assert otc_layout.geometry(target | {"original_size": [200, 100]})["r_share"] == 0.01
    for broken in [*({key: [1]} for key in target), {"canvas_size": [300, 0]}]:
        assert otc_layout.geometry(target | broken) == {}


def test_verify_holds_the_model_inputs_and_the_assignments_to_the_requests():
    plant([PAIRS[4], PAIRS[7]])
    shown = [{key: row[key] for key in ("request_id", "image", "prompt")} for row in read(REQUESTS)]
    first, *rest = shown
    inputs = Path("data/model_inputs.jsonl")
    for rows, message in [
        ([first | {"target": "bus"}, *rest], "line 1: has target, and a model may be shown only"),
        ([first | {"image": "x.png"}, *rest], "line 1: its image or prompt is not"),
        ([first | {"prompt": "Bus?"}, *rest], "line 1: its image or prompt is not"),
        ([*shown, first], "line 11: T2__O is repeated"),
        (rest, "lacks T2__O."),
    ]:
        write(inputs, rows)
        assert message in fault(OTC.verify, HERE, Choices())
        assert message in fault(Pairs(HERE).check_askable)
    write(inputs, shown)
    one = {"target_id": "T2", "donor_id": "d2", "cohort": "A"}
    two = {"target_id": "T4", "donor_id": "D1", "cohort": "a"}
    for rows, message in [
        ([one], "lacks t4 d1 a."),
        ([one, two, two], "line 3: is repeated"),
        *(([one, two | {key: "x"}], "line 2: is repeated, or is no pair") for key in two),
    ]:
        write(Path("data/assignments.jsonl"), rows)
        assert message in fault(OTC.verify, HERE, Choices())
    write(Path("data/assignments.jsonl"), [one, two])
    assert OTC.verify(HERE, Choices()) == "10 requests, 2 complete pairs, 1 with votes"


# The later releases.


def test_a_clones_name_says_which_protocol_is_followed_and_which_are_later():
    rows = plant(PAIRS[:1])
    assert scored(rows, protocol="0.2.0").dataset == CUSTOM
    save(otc_suite.LEDGER, {})
    assert otc_later.releases_in(HERE) == ["0.2.0"]
    Path(otc_suite.LEDGER).unlink()
    Path("paper/results").mkdir()
    save("current/release.json", {})
    assert otc_later.releases_in(HERE) == ["0.2.0", "a later one"]
    save("current/release.json", {"version": "0.3.0-rc1"})
    record = {"settings": {"protocol": "0.3.0"}}
    for options, ending in [
        ({}, "0.1.0 (later: 0.2.0 and 0.3.0)"),
        ({"record": record}, "0.3.0"),
        ({"record": record, "protocol": "0.2.0"}, "0.2.0 (later: 0.3.0)"),
    ]:
        assert scored(rows, **options).dataset == f"{CUSTOM}, protocol {ending}"


def test_a_later_protocol_takes_the_named_cohort_or_its_own_or_the_only_one():
    plant()
    assert otc_later.cohort_of(HERE, None) == "a"
    plant(cohorts={"T4": "b"})
    assert "Choose one with --cohort" in fault(otc_later.cohort_of, HERE, None)
    assert otc_later.cohort_of(HERE, "b") == "b"
    plant(cohorts={"T4": "new_500"})
    assert [otc_later.cohort_of(HERE, named) for named in (None, "a")] == ["new_500", "a"]


def test_wordings_are_texts_under_plain_names():
    base = {"p_1": " One ", "p2": "Two"}
    assert "is missing" in fault(otc_later.wordings, HERE)
    for listed in [
        {"base": {}},
        {"base": ["One"]},
        {"base": base | {"p3": 3}},
        {"base": base | {"a/b": "Three"}},
        {"base": base, "components": {"c": None}},
    ]:
        save("current/prompts.json", listed)
        assert "has no wordings" in fault(otc_later.wordings, HERE)
    save("current/prompts.json", {"base": base, "components": {"c": "Part"}})
    assert otc_later.wordings(HERE) == {"p_1": "One", "p2": "Two"}
    assert otc_later.wordings(HERE, "p2") == {"p2": "Two"}
    assert otc_later.wordings(HERE, "c") == {"c": "Part"}
    assert "Choose from p_1, p2, c." in fault(otc_later.wordings, HERE, "d")


def later_tables(*scores):
    texts = otc_later.paper_tables(scores).values()
    return [list(csv.DictReader(text.splitlines())) for text in texts]


def test_the_later_tables_weigh_targets_alike_and_subtract_t_from_n():
    (rates,), (flows,), moves = later_tables(scored(plant()))
    on_target, nearby = 100 * (1 / 2 + 1 / 3) / 4, 100 * (2 / 3 + 1 / 2 + 1 / 3) / 4
    expected = {"n_targets": 4, "n_pairs": 10, "O_target_rate_pp": 75, "G_target_rate_pp": 50}
    expected |= {"T_target_rate_pp": on_target, "N-near_target_rate_pp": nearby}
    expected |= {"N_G_delta_pp": nearby - 50, "N_T_delta_pp": nearby - on_target}
    expected |= {"G_O_delta_pp": -25, "T_G_delta_pp": on_target - 50}
    expected["donor_N_T_delta_pp"] = 100 * (-2 / 3 - 1) / 4
    labels = ("target", "donor", "unknown", "other", "ambiguous")
    for slot, counts in (("T", (2, 6, 1, 1, 0)), ("N-near", (4, 2, 1, 2, 1))):
        expected |= {f"{slot}_{label}_count": n for label, n in zip(labels, counts, strict=True)}
    assert {key: float(rates[key]) for key in expected} == pytest.approx(expected)
    assert float(rates["G_O_ci_low_pp"]) < -25 < float(rates["G_O_ci_high_pp"]) <= 0
    assert rates["strict_O_G_N_T"] == "True"
    assert list(flows.values()) == ["m", "format_tolerant", "3", "1", "2", "1", "5", "-4"]
    cells = {(row["T"], row["N"]): list(row.values())[-3:] for row in moves}
    assert list(map(float, cells["donor", "target"])) == pytest.approx([2, 6, 100 / 3])
    assert list(map(float, cells["target", "donor"])) == [1, 2, 50]
    assert (len(cells), cells["ambiguous", "target"]) == (25, ["0", "0", ""])


@pytest.mark.parametrize("right", [(3, 3, 0, 1), (3, 2, 0, 2), (3, 2, 1, 1)])
def test_a_tie_breaks_the_strict_order_of_the_conditions(right):
    pairs = [
        (f"T{n}", "D1", *("bus" if n < count else "lamp" for count in right), "cat", None)
        for n in range(3)
    ]
    assert later_tables(scored(plant(pairs)))[0][0]["strict_O_G_N_T"] == "False"


def test_the_later_tables_keep_a_models_rules_together():
    rows = plant(PAIRS[:1])
    runs = [scored(rows, rule, model=model) for rule in otc_later.MODES for model in "za"]
    assert [(row["model"], row["mode"]) for row in later_tables(*runs)[1]] == [
        (model, mode) for model in "za" for mode in ("format_tolerant", "head_review")
    ]


# The tables and the figures.


def test_cohorts_are_pooled_only_if_their_names_end_in_their_sizes():
    for cohorts, pools in [
        ("x_1 x_3 x_3 x_3", ["x_4"]),
        ("x_2 x_3 x_3 x_3", ["x_2", "x_3"]),
        ("y_1 x_3 x_3 x_3", ["y_1", "x_3"]),
        ("_1 _3 _3 _3", ["_1", "_3"]),
        ("z a a z", ["z", "a"]),
        ("x_y_1 b x_y_2 x_y_2", ["x_y_3", "b"]),
    ]:
        score = scored(plant(cohorts={f"T{n}": name for n, name in enumerate(cohorts.split(), 1)}))
        assert list(otc_tables.pools(score)) == pools
    caption = SHOWN.report_tables([score])[0].caption
    assert caption.startswith("x_y_3 pools x_y_1 and x_y_2. Answers in %")
    assert " N-near: patch beside it." in caption
    assert next(SHOWN.cards(score)).traits["cohort"] == ["x_y_3", "x_y_1"]
    assert otc_tables.main_table([score])[-1]["cohort"] == "all_4_descriptive"


def test_the_placement_effect_draws_donors_only_on_request():
    # The patch misleads if it is a cat and never if it is a dog, whatever the target.
    pairs = [
        (f"T{n}", donor, "bus", "bus", said, "bus", DONORS[donor], None)
        for n in range(4)
        for donor, said in (("D1", "cat"), ("D2", "bus"))
    ]
    score = scored(plant(pairs))
    whole = otc_counts.Stratum.of(score)
    strata = [whole.within("human_majority"), whole]
    assert otc_tables.placement_effects(strata, score.chosen) == [None, (50, 50, 50)]
    drawn = score.chosen._replace(resample=["targets", "donors"])
    assert otc_tables.placement_effects(strata, drawn) == [None, (50, -100, 100)]


def test_a_paper_table_that_lacks_its_rule_or_its_file_is_skipped_with_a_note():
    rows = plant(PAIRS[:1])
    tables, notes = SHOWN.paper_tables([scored(rows, "frozen")])
    assert list(tables) == ["main_table.csv", "strict_vs_descriptive_donor.csv"]
    assert [note.split(": ")[1] for note in notes] == ["it needs --scoring format_tolerant."] * 2
    assert "does not say whether" in SHOWN.paper_tables([scored(rows)])[1][-1]
    save("data/targets.jsonl", {"target_id": "t1", otc_tables.OVERLAP: "no"})
    assert "missing or malformed" in fault(SHOWN.paper_tables, [scored(rows)])
    save("data/targets.jsonl", {"target_id": "t1", otc_tables.OVERLAP: True})
    tables, _ = SHOWN.paper_tables([scored(rows)])
    assert [row["pairs"] for row in tables[otc_tables.GEOMETRY]] == [0, 1]


RATES = [{f"is.{at}": label} for at in SLOTS[2:4] for label in ("target", "donor", "UNKNOWN")]


def test_each_cell_of_the_headline_has_its_rate_and_leads_to_its_cases():
    score = scored(plant())
    table = SHOWN.table([score])
    (row,) = table.rows
    values = ["a", "m", "10", "75.0", "20.0", "60.0", "10.0", "40.0", "20.0", "10.0", "40.0"]
    assert [cell.split()[0] for cell in row] == values
    assert [x for x, cell in enumerate(row) if "[" in cell] == [5, 6, 8, 9, 10]
    assert table.header[4:10] == ["T target", "T donor", "T unk.", "N target", "N donor", "N unk."]
    assert (table.left, table.title) == (2, "otc, under format_tolerant")
    run = {"task": "otc", "model": "m", "cohort": "a"}
    assert {cell: query(link) for cell, link in table.links.items()} == {
        (0, x): run | wanted for x, wanted in enumerate([{}, {"is.O": "target"}, *RATES, {}], 2)
    }
    assert "no width" not in table.caption
    assert table.caption.endswith(f"Signature: {score.signature}|stats:{claims.VERSION}")
    (report,) = SHOWN.report_tables([score])
    assert report.header[3:7] == ["O target", "T target", "T donor", "T UNKNOWN"]
    assert report.caption.startswith("Answers in %")


def test_the_headline_shows_a_minus_sign_and_a_dash_for_what_was_not_asked():
    rows = plant(PAIRS[8:9])
    table = SHOWN.table([scored(rows)])
    assert table.rows[0][-1] == "−100.0 [−100.0, −100.0]"
    assert "An interval of no width understates" in table.caption
    assert SHOWN.table([scored(rows, conditions=["T"])]).rows[0][7:] == ["-"] * 4


def test_the_rows_of_several_runs_come_cohort_by_cohort():
    rows = plant(cohorts={"T1": "z"})
    scores = [scored(rows, model=model) for model in "nm"]
    assert ["".join(row[:2]) for row in SHOWN.table(scores).rows] == ["zn", "zm", "an", "am"]
    assert ["".join(row[:2]) for row in SHOWN.rule_table(scores).rows] == ["an", "am", "zn", "zm"]


def test_the_table_of_rules_links_each_rate_under_its_rule():
    table = SHOWN.rule_table([scored(plant(), "frozen")])
    # The frozen rule takes "bus or dog" for a donor answer.
    assert table.rows == [
        ["a", "m", "frozen", "10", "20.0", "60.0", "10.0", "40.0", "30.0", "10.0"]
    ]
    run = {"task": "otc", "model": "m", "cohort": "a", "rule": "frozen"}
    assert table.left == 3
    assert {cell: query(link) for cell, link in table.links.items()} == {
        (0, x): run | wanted for x, wanted in enumerate([{}, *RATES], 3)
    }


def test_each_number_of_a_figure_is_its_count_and_leads_to_its_cases():
    placement, intervals, answers, follows, donors = SHOWN.figures([scored(plant())])
    on_target, nearby = {"is.T": "donor"}, {"is.N-near": "donor"}
    narrowest = {"scope": "human_majority_model_reliable"}
    assert linked(placement) == [
        (["60.0 (6/10)"], on_target),
        (["20.0 (2/10)"], nearby),
        (["66.7 (2/3)"], on_target | narrowest),
        (["0.0 (0/3)"], nearby | narrowest),
    ]
    (((effect, note), filters),) = linked(intervals)
    assert (effect.split()[0], note, filters) == ("40.0", "10 pairs", {})
    counts = {
        "T": {"target": 2, "donor": 6, "UNKNOWN": 1, "other": 1},
        "N-near": {"target": 4, "donor": 2, "UNKNOWN": 1, "both": 1, "other": 2},
    }
    expected = []
    for slot, by_label in counts.items():
        expected.append((["n = 10"], {}))
        for label, n in by_label.items():
            expected.append(([f"{label}: {n} of 10", f"{n}0"], {f"is.{slot}": label}))
    assert linked(answers) == expected
    assert linked(follows) == [
        (["n = 6"], on_target),
        (["target: 2 of 6", "33"], on_target | {"is.N-near": "target"}),
        (["donor: 1 of 6", "17"], on_target | nearby),
        (["UNKNOWN: 1 of 6", "17"], on_target | {"is.N-near": "UNKNOWN"}),
        (["both or other: 2 of 6", "33"], on_target | {"is.N-near": "both|other"}),
    ]
    assert linked(donors) == [
        (["67", "4/6"], on_target | {"donor": "cat"}),
        (["50", "2/4"], on_target | {"donor": "dog"}),
    ]


def test_the_right_panel_has_the_narrowest_scope_that_every_run_allows():
    reliable = "the model names the target under O and G and the donor alone"
    human = "most readers named the target"
    unreviewed = [(*pair[:-1], None) for pair in PAIRS]
    for pairs, conditions, kept in [
        (PAIRS, SLOTS, f"{reliable}, and {human}"),
        (PAIRS, SLOTS[2:], human),
        (unreviewed, SLOTS, reliable),
        (unreviewed, SLOTS[2:], None),
    ]:
        rows = plant(pairs)
        scores = [scored(rows), scored(rows, conditions=conditions)]
        figure = SHOWN.figures(scores)[0]
        lead = f"The right panel keeps the pairs for which {kept}." if kept else "A donor mention"
        assert figure.caption.startswith(lead)
        assert len(linked(figure)) == (8 if kept else 4)


def test_figures_need_both_places_and_show_a_dash_for_an_absent_donor():
    rows = plant(PAIRS[:4], {"T2": "b"})
    for conditions in (["T"], ["N-near"]):
        assert SHOWN.figures([scored(rows, conditions=conditions)]) == []
    assert SHOWN.figures([scored(rows)])[-1].svg.count(">–<") == 1


# The presentation that any task gets.


def ost_scored(**options):
    """Return a score on two clips of each operation, all described as a barking dog."""
    rows, _ = ost_release(HERE, groups=2)
    manifest = Path("data/audio_event.jsonl")
    clips = read(manifest)
    write(
        manifest,
        [
            clip | {"donor_sound": "rain"} if clip["id"] in ("00004", "00006") else clip
            for clip in clips
        ],
    )
    return scored(rows, "", task=EVENTS, **options)


def test_a_rate_has_its_counts_and_links_and_a_difference_lists_all_its_cases():
    rates = {rate.metric.name: rate for rate in Presentation(OTC).rates([scored(plant())])}
    run = {"task": "otc", "model": "m"}
    donor, gap = rates["donor_T"], rates["donor_N_minus_T"]
    assert donor.cells[:2] == ["60.0", "6/10"] and gap.cells[:2] == ["-40.0", "n = 10"]
    assert donor.row["ci_low"] < 0.6 < donor.row["ci_high"]
    assert query(donor.hits_link) == run | {"is.a, T": "donor"}
    assert query(donor.cases_link) == run | {"condition": "a, T"}
    assert query(gap.hits_link) == query(gap.cases_link) == run | {"condition": "a, N-near|a, T"}


def test_a_recall_of_sounds_links_to_two_sounds_for_each_clip_and_checks_are_no_rates():
    rates = registry.PRESENTATIONS[EVENTS].rates([ost_scored()])
    by_name = {rate.metric.name: rate for rate in rates}
    assert not {"no_sound", "absent_donors"} & set(by_name)
    mean = by_name["mean_recall"]
    assert (mean.shown, mean.row["count"], mean.row["n"]) == (["MIX", "with video"], 1, 4)
    for link, expected in [
        (mean.hits_link, ["sounds", None]),
        (mean.cases_link, ["sounds", "2"]),
        (by_name["joint_recall"].cases_link, [None, None]),
    ]:
        assert [query(link).get(key) for key in ("unit", "each")] == expected


def test_an_unread_answer_is_counted_only_where_it_is_scored():
    rows = plant()
    shown = Presentation(OTC)
    score = scored(rows, "semantic")
    assert shown.plain(score, shown.rates([score])).endswith("unread answers: none")
    rows[2] |= {"answer": "The object in the red box is", "finish_reason": "length"}
    score = scored(rows, "semantic", seed=7)
    assert shown.plain(score, shown.rates([score])).endswith(f"unread answers: 1 {CUT_OFF}")
    assert [(row["id"], row["words"], row["unread"]) for row in shown.rows([score])[1:3]] == [
        ("T1__G", ["bus"], None),
        ("T1__D1__T", [], CUT_OFF),
    ]
    summary = shown.summary_json([score])
    unread = {row["metric"]: row["unread"] for row in summary["summary"]}
    assert (summary["unread"], unread["donor_T"], unread["target_O"]) == ({"m": 1}, 1, 0)
    assert summary["bootstrap"] == {"draws": 20, "seed": 7, "over": "targets"}
    assert "other_model" not in summary
    score.other_model = "n answered"
    assert shown.summary_json([score])["other_model"] == {"m": "n answered"}


def test_cards_are_sorted_by_cluster_and_their_answers_by_group_and_condition():
    cards = Presentation(OTC).cards(scored(plant([PAIRS[3], PAIRS[0]])))
    assert [card[:2] for card in cards] == [("T1", ["T1", "T1 D1"]), ("T2", ["T2", "T2 D1"])]
    order = [("MUTE", "av"), ("MUTE", "audio_only"), ("MIX", "av"), ("NEW", "av")]
    items = [Item("", {}, group=group, mode=mode) for group, mode in order]
    backwards = items[::-1]
    assert sorted(backwards, key=Presentation(EVENTS).place) == items


# Captions.


def test_a_caption_says_what_was_resampled():
    both = ["targets", "donors"]
    for pairs, resample, interval, test in [
        (PAIRS, [], "targets", "targets, on these donors"),
        (PAIRS, both, "targets and donors", "targets and donors"),
        ([PAIRS[0], PAIRS[2]], both, "targets", "targets"),
    ]:
        score = scored(plant(pairs), resample=resample)
        assert (captions.resampled(score), captions.tested_over(score)) == (interval, test)
    score = ost_scored()
    clusters = score.suite.clusters
    assert captions.resampled(score) == f"{clusters} (for the rates of MIX, donors too)"
    assert captions.resampled(ost_scored(resample=["groups"])) == clusters


def test_a_score_that_needs_a_caution_is_marked_and_no_other():
    rows = plant()
    plain, other = scored(rows), scored(rows, model="other")
    other.other_model = "n answered"
    plurals = [row | {"answer": "Buses"} if "__O" in row["request_id"] else row for row in rows]
    misread = scored(plurals, model="plural")
    foreign = [row | {"answer": "Это большой красный автомобиль"} for row in rows[:2]]
    unread = scored([*foreign, *rows[2:]], "semantic", as_is=True)
    assert list(map(captions.caution, (plain, other, misread, unread))) == [
        "",
        "n answered.",
        "this rule misreads it: a/target_O is 0.0 under format_tolerant, and 100.0 under semantic.",
        "2 answers cannot be read, and count as they stand.",
    ]
    table = captions.cautioned(Table("Rates.", [""], [["m"], ["other"]], 1), [plain, other])
    assert (table.rows, table.caption) == ([["m"], ["other §"]], "§ other: n answered. Rates.")
    assert captions.origin([plain]) == f"{CUSTOM}; rule: format_tolerant"
    assert captions.origin([plain, misread]) == f"{CUSTOM}; rule: format_tolerant; misreads plural"
    assert captions.origin([unread]) == f"{CUSTOM}; rule: semantic; unread answers"
    assert "rule:" not in captions.origin([ost_scored()])
    assert list(captions.saved_details(plain)) == ["model", "dataset", "signature"]
    other.suite.mapping = {"id": "clip"}
    details = captions.saved_details(other)
    assert (details["fields"], details["other_model"]) == ({"id": "clip"}, "n answered")


def test_a_suites_warnings_come_first_and_a_runs_are_led_by_its_name():
    score = scored(plant()[:-1], allow_partial=True)
    score.suite.warnings.append("odd suite.")
    assert captions.warnings(score, "p") == ["odd suite.", "p: partial: 1 of 10 pairs left out."]


def test_datasets_are_called_unchecked_once_if_any_of_them_is():
    remark = " (not checked against the official scorer)"
    assert captions.datasets(["a", "b", "a"]) == "a; b"
    assert captions.datasets([f"a{remark}", "b"]) == f"a; b{remark}"
    assert captions.datasets([f"a{remark}", f"b{remark}"]) == f"a; b{remark}"


def test_a_caption_ends_with_what_sets_its_runs_apart():
    rows = plant(PAIRS[:1])
    plain = scored(rows, record={"image_check": "passed"})
    odd = scored(rows, model="n", record={"settings": {"prompt": "Eh?"}, "image_check": "skipped"})
    assert captions.closing([plain]) == f"Signature: {plain.signature}"
    assert captions.closing([plain, odd], "Beware.", "s").startswith("Beware. With a")
    assert captions.closing([plain, odd], signature="s") == (
        "With a changed prompt: n. The check that the media arrive was skipped or not possible "
        "for n (image). Signature: s"
    )
    assert captions.signature_of([plain, odd]).endswith(f"|prompt:default+{odd.signature.prompt}")
    odd.dataset = f"x ({captions.UNCHECKED})"
    assert "Beware" not in captions.closing([plain, odd], "Beware.")


def test_a_route_or_a_tag_is_told_unless_the_rows_name_has_it():
    rows = plant(PAIRS[:1])
    plain = scored(rows)
    tagged = scored(rows, record={"settings": {"tags": {"method": "ours"}}})
    streamed = scored(rows, record={"settings": {"stream": True}})
    assert captions.unnamed_setups([plain, tagged, streamed]) == (
        "How the runs were made: m (method=ours); m (streaming). "
    )
    tagged.model, plain.model = "m (method=ours)", "m (offline)"
    assert captions.unnamed_setups([plain, tagged]) == ""


# Which task a file belongs to.


def test_a_first_row_tells_its_task():
    answer = {"id": "1", "answer": "x"}
    for row, task in [
        ({"request_id": "1"}, "otc"),
        ({"request_id": "1", "answer": "x", "condition": "T"}, "otc"),
        ({"request_id": "1", "answer": "x", "description": "x"}, "otc"),
        (answer | {"request_id": "1"}, "otc"),
        (answer | {"request_id": "1", "condition": "av"}, "clash"),
        ({"id": "1", "description": "x", "request_id": "1"}, "events"),
        ({"id": "1", "description": "x", "condition": "av"}, "events"),
        (answer | {"description": "x"}, "events"),
        (answer | {"description": "x", "condition": "av"}, "clash"),
        (answer, "clash"),
        (answer | {"id": "1__source"}, "probes"),
        (answer | {"id": "a__b__Donor"}, "probes"),
        (answer | {"id": "1__control", "condition": "av"}, "probes"),
        (answer | {"id": "1__source__2"}, "clash"),
        ({"id": "1__source", "description": "x"}, "events"),
    ]:
        assert registry.task_of(from_rows([row], "m")).name == task, row
    assert "line 1: no prediction; it has no keys" in fault(registry.task_of, from_rows([], "m"))
    Path("p.jsonl").write_text('\n{"id": "1", "text": "x"}\n')
    assert "line 2: no prediction; it has id, text" in fault(
        registry.task_of, from_file(Path("p.jsonl"))
    )


def test_a_scorer_sends_away_only_rows_that_are_wholly_another_tasks():
    answer = {"id": "1", "answer": "x"}
    for expected, row, scorer in [
        (row_formats.OTC, answer, "score-clash"),
        (row_formats.OTC, answer | {"id": "1__donor"}, "score-probes"),
        (row_formats.CLASH, {"id": "1", "description": "x"}, "score-events"),
        (row_formats.EVENTS, {"request_id": "1", "answer": "x"}, "evaluate"),
        (row_formats.EVENTS, {"request_id": "1"}, None),
        (row_formats.EVENTS, {"text": "x"}, None),
        (row_formats.PROBES, answer, None),
    ]:
        message = fault(row_formats.check_scorer, expected, from_rows([row], "m"))
        assert f"`benchmark.py {scorer}`" in message if scorer else not message, row


def test_a_part_that_an_early_release_did_not_sign_is_no_change():
    official = "otc|data:cbbf9b1c"
    for old, new, changed in [
        ("otc|data:a|rules:1", "otc|data:a|rules:2", {"rules": ("1", "2")}),
        ("otc|cohort:a", "otc|prompt:b", {"cohort": ("a", "none"), "prompt": ("none", "b")}),
        ("otc|data:a", "otc|data:a|inputs:b", {}),
        ("otc|data:a|inputs:b", "otc|data:a", {}),
        ("otc|data:a|inputs:b", "otc|data:a|inputs:c", {"inputs": ("b", "c")}),
        (official, f"{official}|inputs:b", {"inputs": ("none", "b")}),
        ("otc", "otc|conditions:T", {"conditions": ("none", "T")}),
        ("ost-clash", "ost-clash|conditions:av|stats:4", {"stats": ("none", "4")}),
        ("ost-clash|conditions:av|stats:4", "ost-clash", {"stats": ("4", "none")}),
        ("ost-clash|stats:4", "ost-clash|conditions:av|stats:4", {"conditions": ("none", "av")}),
    ]:
        assert registry.changed_parts(old, new) == changed, (old, new)


# Rewards.


def test_an_answer_wavers_if_it_offers_a_choice_or_takes_itself_back():
    endings = """Scratch that.|I was wrong.|I take that back.|I take it back.|Never mind!|Or not.
        |UNKNOWN|That's wrong.|That’s wrong.|That is not right.|Wait, no.|Actually no.|Sorry - no.
        |No, wait...|It is not.|It isn't.|It isn’t.|Never mind........."""
    doubts = ["I cannot tell", "I do not know", "I cannot decide", "I am not sure", "Not certain"]
    wavering = [
        "A bus or a van.",
        "bus/van",
        "Ten or two hundred.",
        "No music. A bus or a van.",
        "No music or speech, but a bus or a van.",
        *(f"A bus. {ending.strip()}" for ending in endings.split("|")),
        *(f"{doubt} bus or van." for doubt in doubts),
        *(f"It is not clear {word} it is a bus or a van." for word in ("if", "whether")),
        *(f"Not a bus or {word} a van." for word in "maybe perhaps possibly else rather".split()),
        "The red vehicle that stands at the kerb of the wide street is a bus. Never mind.",
    ]
    firm = [
        "A bus.",
        "Yes or no: yes.",
        "A bus at 50 km/h.",
        "The 24/seven bus.",
        "Ten or so.",
        "Ten or so; a crowd.",
        "Ten or less, I think.",
        "A bus or two.",
        "I hear no music or speech.",
        *(f"Music or speech {verb} not heard." for verb in "is are was were".split()),
        *(f"Music or speech {verb} not be heard." for verb in ("can", "could")),
        *(f"Music or speech is {state}." for state in ("absent", "missing")),
        "Scratch that. A bus.",
        "A bus of unknown make.",
        "A bus, colour not known.",
    ]
    item = Item("", {"target": ("bus",)})
    assert [text for text in wavering if not rewards.is_wavering(text, item)] == []
    assert [text for text in firm if rewards.is_wavering(text, item)] == []


def test_an_or_may_be_repeated_from_a_reference_or_a_cloze_question():
    for names, prompt, wavers in [
        (("treat", "trick or treat"), "", False),
        (("treat",), "Trick or ___.", False),
        (("treat",), "Trick or treat?", True),
        (("treat",), "Trick and ___.", True),
    ]:
        item = Item("", {"audio": names}, prompt=prompt)
        assert rewards.is_wavering("Trick or treat.", item) is wavers
        assert rewards.is_wavering("Treat. Never mind.", item)


def test_a_list_has_three_short_entries_and_no_word_of_a_sentence():
    words = """is was are were be It I he she they we you The that this not say says said hear heard
        answer shows but according""".split()
    lists = ["bus, van, car", "bus; van; car", "bus\nvan\ncar", "big red bus, old blue van, car"]
    lists += ["My three best guesses: bus, van, car", f"{'x' * 40} {'x' * 40}, van, car"]
    others = ["bus, van", "bus, van, ", "1,000,000", "big old red bus, van, car"]
    others += ["bus, big old blue van, car", f"{'x' * 41}, van, car", f"{'x' * 41} bus, van, car"]
    others += [f"bus, van, {word} car" for word in words]
    assert [text for text in lists + others if rewards.is_list(text)] == lists


def test_an_object_earns_only_if_nothing_else_is_offered():
    earns = rewards.of_objects({"bus", "cat"})
    for slot, text, is_earned in [
        ("T", "A bus.", True),
        ("T", "Not a cat, not a dog. It is a bus.", True),
        ("T", "A dog. Final answer: bus", True),
        ("T", "A dog. A cat. Final answer: bus", False),
        ("T", "dog cat bus", False),
        ("T", "A bus and a giraffe.", False),
        ("T", "A cat.", False),
        ("T", "A gazebo.", False),
        ("T", "bus, gazebo, pagoda", False),
        ("T", "The patch shows a bus.", False),
        ("donor-check", "The patch shows a cat.", True),
        ("donor-check", "A bus.", False),
    ]:
        item = Item("", {"target": ("bus",), "donor": ("cat",)}, slot=slot)
        assert earns(text, item, None) is is_earned, text
