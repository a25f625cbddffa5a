"""Parity with OTC-Bench's published files."""

import json
from pathlib import Path

import pytest

from helpers import BENCHMARK, cli, copy, ok, process, pythons, read, reference, write

RULES = ["frozen", "format_tolerant"]


@pytest.mark.parametrize("rule", RULES)
def test_published_bytes_on_every_python(rule):
    release = reference("otc-release")
    for seed, python in enumerate(pythons()):
        run = release / "predictions/idefics3.jsonl"
        command = ["-S", BENCHMARK, "evaluate", "--release", release, "--predictions", run]
        env = {"PYTHONHASHSEED": str(seed), "LC_ALL": "C"}
        result = process(*command, "--scoring", rule, "--output", "X.csv", python=python, env=env)
        assert [row["cohort"] for row in json.loads(result.out)] == ["new_500", "old_204", "old_96"]
        assert "OTC-Bench 0.1.0-rc1" in result.err
        for ending in (".csv", ".pairs.csv"):
            published = release / f"results/idefics3_{rule}{ending}"
            assert Path(f"X{ending}").read_bytes() == published.read_bytes()
            Path(f"X{ending}").unlink()


@pytest.mark.parametrize("rule", RULES)
def test_sentence_answers_on_one_cohort(rule):
    run = reference("otc-expected/pixtral12b_old_96.jsonl")
    command = ["--release", reference("otc-release"), "--predictions", run, "--cohort", "old_96"]
    ok("evaluate", *command, "--scoring", rule, "--output", "X.csv")
    expected = reference(f"otc-expected/pixtral12b_old_96_{rule}.csv")
    assert Path("X.csv").read_bytes() == expected.read_bytes()


def test_paper_tables():
    result = ok("tables", "--release", reference("otc-release"), "--output-dir", "t")
    expected = reference("otc-expected/idefics3_main_table.csv")
    assert Path("t/main_table.csv").read_bytes() == expected.read_bytes()
    row = b"\nidefics3,D01,new_500,all,backpack,63,63,5,24,14,0,20,15,14,15,0,19,24,5,8,3,8,0\r"
    assert row in Path("t/donor_instance_table.csv").read_bytes()
    rows = b"\nidefics3,old_300,600,240,1,72,0\r\nidefics3,new_500,1000,382,1,151,2\r\n"
    assert Path("t/strict_vs_descriptive_donor.csv").read_bytes().endswith(rows)
    assert "skipped near_slot_geometry_sensitivity.csv" in result.err


def test_verify_names_a_changed_byte():
    ok("verify", "--release", reference("otc-release"))
    path = copy(reference("otc-release"), Path("r")) / "predictions/idefics3.jsonl"
    path.write_bytes(path.read_bytes().replace(b"Pan.", b"Pin.", 1))
    result = cli("verify", "--release", "r")
    assert result.status == 1 and "predictions/idefics3.jsonl has changed" in result.out
    assert cli("verify", "--release", "r", "--update").status == 2


def test_replay_names_the_pair_and_cells_that_moved():
    assert "4 identical" in ok("replay", "--release", reference("otc-release")).out
    path = copy(reference("otc-release"), Path("r")) / "predictions/idefics3.jsonl"
    rows = read(path)
    assert rows[2]["request_id"] == "T0001__D03__T"
    rows[2]["answer"] = "Oven."
    write(path, rows)
    result = cli("replay", "--release", "r")
    assert result.status == 1
    assert "T0001 D03: T_class: 'donor_follow' -> 'target_correct'" in result.out
    assert "old_96 all ALL: T_follow: 89 -> 88" in result.out


def test_render_matches_the_official_renderer():
    ok("render", "--release", reference("otc-render"), "--output", "images")
    audit = json.loads(Path("images/render_audit.json").read_text())
    assert (audit["rgb_matches"], audit["exchanges_checked"]) == (32, 8)
