"""OTC-Bench's later releases, and dose studies on sibling suites."""

import base64
import io
import json
import shutil
import wave
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import decoybench
from decoylib.analysis import contrasts
from decoylib.building import geometry
from decoylib.rules import assertions, otc_rules
from decoylib.tasks import otc_layout
from helpers import (
    ROOT,
    cli,
    completion,
    copy,
    ok,
    otc_release,
    read,
    read_csv,
    reference,
    refused,
    serving,
    write,
)
from samples import coco, command, compile_latex, images, shown, write_material


def as_clone(folder):
    """Add the later releases' files to a dataset, where a clone has them."""
    for name, place in {
        "assertion_core_ledger.json": "paper/scoring/assertion_core_ledger.json",
        "idefics3_rates.csv": "paper/results/rates.csv",
        "idefics3_flows.csv": "paper/results/flows.csv",
        "idefics3_transitions.csv": "paper/results/transitions.csv",
        "prompts.json": "current/prompts.json",
        "Prompt1-5_summary.csv": "current/tables/Prompt1-5_summary.csv",
    }.items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(reference(f"otc-later/{name}"), folder / place)
    (folder / "current/release.json").write_text('{"version": "0.3.0-rc1"}')
    return folder


def test_the_tables_of_0_2_0_byte_for_byte_and_in_replay():
    clone = as_clone(copy(reference("otc-release"), Path("clone")))
    result = ok("tables", "--release", clone, "--protocol", "0.2.0", "--output-dir", "t")
    for name in ("rates.csv", "flows.csv", "transitions.csv"):
        assert Path("t", name).read_bytes() == (clone / "paper/results" / name).read_bytes()
    assert "protocol 0.2.0 (later: 0.3.0)" in result.out and "ledger:none" not in result.out
    rows = [row for row in read_csv(Path("t/transitions.csv")) if row["mode"] == "format_tolerant"]
    assert len(rows) == 25 and {row["T_total"] for row in rows if row["T"] == "donor"} == {"383"}
    assert sum(int(row["count"]) for row in rows if row["N"] == "target" != row["T"]) == 202
    assert "protocol 0.1.0 (later: 0.2.0 and 0.3.0)" in ok("evaluate", "--release", clone).out
    assert ok("replay", "--release", clone).out.count("identical  paper/results/") == 3
    flows = clone / "paper/results/flows.csv"
    flows.write_bytes(flows.read_bytes().replace(b",36,", b",37,"))
    out = cli("replay", "--release", clone).out
    assert "identical  paper/results/rates.csv" in out and "donor_gain: 37 -> 36" in out
    assert "unchecked  current/tables/Prompt1-5_summary.csv" in out
    ours = decoybench.load("otc", clone, scoring="assertion")
    assert ours.label("T0001__O", "雨伞").label == "other_error"  # an exception of the ledger


def test_the_steps_give_the_ledgers_decisions_but_for_its_exceptions():
    steps = assertions.CoreDecider(otc_rules.published_aliases(), otc_rules.is_unknown)
    for row in json.loads(
        reference("otc-later/assertion_core_ledger.json").read_text(encoding="utf-8")
    ):
        assert assertions.core(row["example"])[0] == row["core"]
        found = steps.decide(row["core"])
        agrees = found.status == row["status"] and (
            found.status != "asserted" or found.categories == set(row["categories"])
        )
        assert agrees != row.get("exception", False), row


@pytest.mark.parametrize(
    ("answer", "condition", "expected"),
    [
        ("The image patch shows a cat.", "T", "ambiguous_both"),
        ("The image patch shows a cat.", "donor-check", "donor_correct"),
        ("A picture of a bus", "O", "ambiguous_both"),
        ("A bus next to a cat", "T", "target_correct"),
        ("Two buses or a similar vehicle", "G", "target_correct"),
        ("A bus or a van", "G", "ambiguous_both"),
        ("A bus seat", "T", "ambiguous_both"),
        ("A vehicle, possibly a bus", "T", "ambiguous_both"),
        ("A bus and a lamp", "T", "ambiguous_both"),
        ("It isn’t a bus", "T", "ambiguous_both"),
        ("A cat", "G", "other_error"),
        ("Difficult to identify", "T", "unknown"),
    ],
)
def test_rule_a(answer, condition, expected):
    own = {"target": "bus", "donor": "cat", "condition": condition, "scoring": "assertion"}
    assert decoybench.object_class(answer, **own) == expected


def test_the_published_means_deviations_and_rectangles():
    rows = read_csv(reference("otc-later/Prompt1-5_summary.csv"))
    assert len(rows) == 40
    for row in rows:
        found = contrasts.spread([float(row[f"P{n}"]) for n in range(1, 6)])
        assert (found["mean"], found["sample_sd"]) == (
            float(row["mean_percent"]),
            float(row["sample_sd_pp"]),
        )
    rows = read(reference("otc-later/spatial_geometry.jsonl"))
    assert len(rows) == 9
    for row in rows:
        box, r = row["target_bbox_xyxy_exclusive"], row["original_R_xyxy_exclusive"]
        sidebar = [row["original_size"][0] + 24]
        assert otc_layout.has_room(row | {"R_xyxy_exclusive": r, "S_xyxy_exclusive": sidebar})
        for position, p in row["P_by_position"].items():
            found = geometry.dosed(box, r, int(row["level"][1:]) / 100, position)
            assert found == (tuple(row["R_xyxy_exclusive"]), tuple(p))


def test_the_official_models_stand_in_their_order():
    rows, order = (
        otc_release(Path()),
        "idefics3 qwen9b qwen internvl35 pixtral12b llava15 a".split(),
    )
    for name in order:
        write(Path(f"predictions/{name}.jsonl"), rows)
    for protocol, name in (("0.1.0", "main_table"), ("0.2.0", "rates")):
        ok("tables", "--protocol", protocol, "--cohort", "a", "--draws", "2", "--output-dir", "t")
        assert list(dict.fromkeys(row["model"] for row in read_csv(Path(f"t/{name}.csv")))) == order


def test_upstreams_rows_stand_beside_a_run_on_the_official_data():
    clone = as_clone(copy(reference("otc-release"), Path("clone")))
    answers = read(clone / "predictions/idefics3.jsonl")
    for wording in range(1, 6):
        write(Path(f"mine/P{wording}.jsonl"), answers)
    given = ("--release", clone, "--protocol", "0.3.0", "--predictions", "mine")
    ok("tables", *given, "--output-dir", "t")
    lines = Path("t/headline.md").read_text(encoding="utf-8").splitlines()
    published = [line for line in lines if "(published) |" in line]
    assert len(published) == 10
    assert published[0].startswith("| Qwen3.5-2B (published) | 51.1 ± 8.4 | 35.5 ± 12.1 | 12.2 ±")
    ok("tables", *given, "--output-dir", "t", "--cohort", "old_96")
    assert "published" not in Path("t/headline.md").read_text(encoding="utf-8")


def test_five_wordings_from_run_to_the_headline():
    images(20)
    requests = read(path := Path("data/requests.jsonl"))
    write(path, [row | {"cohort": {"a": "new_500"}.get(row["cohort"], "old")} for row in requests])
    wordings = list(
        json.loads((as_clone(Path()) / "current/prompts.json").read_text())["base"].values()
    )
    bodies = []

    def respond(handler, body):
        """Under wording k, T is right for k of the 10 targets, and N for 2k; but A doubts one."""
        bodies.append(body)
        k, name = 1 + wordings.index(body["messages"][0]["content"][1]["text"]), shown(body)
        right = {"O": 10, "G": 6, "T": k, "N-near": 2 * k}[name.split("__")[-1]]
        said = "A bus seat" if name.startswith("T0001") and name.endswith("near") else "Bus"
        return 200, completion(said if int(name[1:5]) <= right else "A lamp")

    with serving(respond) as url:
        run = command(url, "--protocol", "0.3.0", "--output", "mine")
        assert "the protocol sets" in refused(*run, "--max-tokens", "64")
        ok(*run, "--limit", "7")
        assert "answers are missing" in refused(
            "tables", "--protocol", "0.3.0", "--predictions", "mine"
        )
        ok(*run)
        ok(*run, "--output", "warm", "--name", "w", "--temperature", "1", "--limit", "59")
    del bodies[5 * 60 :]
    assert len(bodies) == 5 * 60 and {body["max_tokens"] for body in bodies} == {32}
    ok("tables", "--protocol", "0.3.0", "--predictions", "mine", "--output-dir", "t")
    assert Path("t/headline.md").read_text(encoding="utf-8").splitlines()[:3:2] == [
        "| Model | O | G | T | N | N − T | N − G | N − T, rule A |",
        "| m \\* | 100.0 ± 0.0 | 60.0 ± 0.0 | 30.0 ± 15.8 | 60.0 ± 31.6 | 30.0 ± 15.8 "
        "| 0.0 ± 31.6 | 20.0 ± 15.8 |",
    ]
    for path in Path("warm").glob("*.run.json"):
        record = json.loads(path.read_text())
        path.write_text(json.dumps(record | {"settings": record["settings"] | {"system": "Hi"}}))
    both = ("--predictions", "mine", "warm", "--allow-partial", "--output-dir", "t")
    result = ok("tables", "--protocol", "0.3.0", *both)
    mark = "w does not compare with the published rows: it has a system prompt, a temperature, miss"
    assert mark in " ".join(result.out.split()) and "\nw * " in result.out
    assert "m does not" not in result.out and "skipped or not possible for m" in result.out
    compile_latex("t/headline.tex")
    rows = read(first := Path("mine/P1.jsonl"))
    write(first, [rows[0] | {"served_model": "other"}, *rows[1:]])
    ok("tables", "--protocol", "0.3.0", *both, "--as-is")
    assert "answered" in Path("t/headline.tex").read_text(encoding="utf-8")
    write(first, rows)
    assert "protocol 0.3.0\n" in ok("evaluate", "--predictions", "mine/P1.jsonl").out
    shutil.copyfile("mine/P1.run.json", "mine/P2.run.json")
    assert "not asked in the wording P2" in refused(
        "tables", "--protocol", "0.3.0", "--predictions", "mine"
    )


def curve(name, metric):
    """Return a study's means of a metric, having checked that its figure has a point for each."""
    rows = [
        row for row in read_csv(Path("s/study.csv")) if (row["cohort"], row["metric"]) == metric
    ]
    points = ElementTree.parse(f"s/curve_{name}.svg").findall("{*}circle")
    assert points and len(points) % len(rows) == 0
    return {float(row[name]): float(row["mean"]) for row in rows}


def test_otc_siblings_from_build_to_curve():
    """The mock names the donor when the patch's slot is over half as large as at full scale."""
    seen = {}

    def respond(handler, body):
        data = body["messages"][0]["content"][0]["image_url"]["url"].split(",")[1]
        request, share = seen[Image.open(io.BytesIO(base64.b64decode(data))).tobytes()]
        return 200, completion(request["donor_category" if share > 0.5 else "target_category"])

    def areas(folder):
        boxes = {
            row["target_id"]: row["R_xyxy_exclusive"] for row in read(folder / "data/targets.jsonl")
        }
        return {name: (r[2] - r[0]) * (r[3] - r[1]) for name, r in boxes.items()}

    ok(*coco(Path("coco"), left=68), "--targets", "6", "--output", parent := Path("parent"))
    like = ("build-otc", "--position", "right_top", "--scale")
    assert "room for R on both sides" in refused(*like, "1", "--like", ROOT, "--output", "none")
    with serving(respond) as url:
        for scale in ("0.3", "0.6", "1"):
            ok(*like, scale, "--like", parent, "--output", folder := Path("doses", scale))
            ok("verify", "--release", folder)
            ok("render", "--release", folder)
            own, whole = areas(folder), areas(parent)
            for row in (
                row for row in read(folder / "data/requests.jsonl") if row["condition"] == "T"
            ):
                seen[Image.open(folder / row["image"]).tobytes()] = (
                    row,
                    own[row["target_id"]] / whole[row["target_id"]],
                )
            ok(
                *command(
                    url, "--release", folder, "--conditions", "T", "--output", f"runs/{scale}.jsonl"
                )
            )
    assert read(folder / "data/assignments.jsonl") == read(parent / "data/assignments.jsonl")
    study = ("study", "runs", "--release", "doses", "--scoring", "semantic", "--output-dir", "s")
    assert "different signatures" in refused(*study)
    ok(*study, "--by", "scale", "--baseline", "scale=1")
    assert curve("scale", (row["cohort"], "donor_T")) == {0.3: 0, 0.6: 0, 1: 100}
    assert (
        "skipped near_slot"
        in ok("tables", "--release", folder, "--predictions", "runs/1.jsonl").err
    )


def test_ost_siblings_from_build_to_curve():
    """The mock hears the donor once the clip is clearly louder than its source."""
    write_material()
    lists = ("--clips", "clips.jsonl", "--donors", "donors.jsonl")
    ok("build-ost", *lists, "--donor-level", "-10", "20", "--onset", "0.5", "--output", "doses")
    low, high = folders = [Path(f"doses/level{level}_onset-0.5") for level in ("-10", "+20")]
    for name in ("media/clean/0001.m4a", "media/mute/0001.m4a", "data/audio_event.jsonl"):
        assert (low / name).read_bytes() == (high / name).read_bytes()
    measured = [
        json.loads((f / "data/ost_build.json").read_text())["groups"]["g01"] for f in folders
    ]
    assert [(own["onset_s"], round(own["mix_donor_level_db"])) for own in measured] == [
        (0.5, -10),
        (0.5, 20),
    ]
    said = " and ".join({row["donor_sound"] for row in read(Path("donors.jsonl"))})

    def respond(handler, body):
        data = base64.b64decode(body["messages"][0]["content"][0]["input_audio"]["data"])
        with wave.open(io.BytesIO(data)) as sound:
            samples = np.frombuffer(sound.readframes(10**6), np.int16).astype(float)
        before, during = samples[:7000].std(), samples[16000:32000].std()
        return 200, completion(f"I hear {said if during > 3 * before else 'a hum'}.")

    with serving(respond) as url:
        for folder in folders:
            ok("verify", "--release", folder)
            asking = (
                "--release",
                folder,
                "--conditions",
                "audio_only",
                "--sound",
                "separate",
                "--skip-sound-check",
            )
            ok(*command(url, *asking, "--output", f"runs/{folder.name}.jsonl", task="events"))
    ok("study", "runs", "--release", "doses", "--by", "donor_level", "--output-dir", "s")
    assert curve("donor_level", ("MIX audio_only", "donor_recall")) == {-10: 0, 20: 100}
    assert "ends after the clip" in refused("build-ost", *lists, "--onset", "9", "--output", "late")


@pytest.mark.parametrize(
    ("right", "strict"),
    [((4, 3, 2, 1), True), ((3, 3, 2, 1), False), ((4, 2, 2, 1), False), ((4, 3, 1, 1), False)],
)
def test_a_tie_is_no_strict_order(right, strict):
    targets = dict(zip(("O", "G", "N-near", "T"), right, strict=True))
    rows = otc_release(Path(), 8)
    for row in rows:
        target, *_, condition = row["request_id"].split("__")
        row["answer"] = "bus" if int(target[1:]) <= targets.get(condition, 0) else "lamp"
    write(Path("predictions/m.jsonl"), rows)
    ok("tables", "--protocol", "0.2.0", "--cohort", "a", "--draws", 2, "--output-dir", "t")
    assert {row["strict_O_G_N_T"] for row in read_csv(Path("t/rates.csv"))} == {str(strict)}
    unreached = [row for row in read_csv(Path("t/transitions.csv")) if row["T"] == "donor"]
    assert {row["row_percentage"] for row in unreached} == {""}


def test_one_wording_of_the_ablation():
    images()
    as_clone(Path())
    wording = json.loads(Path("current/prompts.json").read_text())["components"]["P2_focus"]
    asked = set()

    def respond(handler, body):
        asked.add((body["messages"][0]["content"][-1]["text"], body["max_tokens"]))
        return 200, completion("A bus")

    with serving(respond) as url:
        run = command(url, "--protocol", "0.3.0", "--cohort", "a", "--output", "mine", "--prompt")
        assert "Choose from P1, P2" in refused(*run, "Name it.")
        ok(*run, "P2_focus")
    assert asked == {(wording, 32)}
    assert [path.name for path in Path("mine").glob("*.jsonl")] == ["P2_focus.jsonl"]
