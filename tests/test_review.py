"""The reviewer's commands: verify, replay, diff, compare, tables and explain."""

import csv
import hashlib
import json
import re
import shutil
from pathlib import Path

import pytest

from helpers import (
    BENCHMARK,
    ROOT,
    cli,
    ok,
    ost_release,
    otc_release,
    process,
    pythons,
    read,
    read_csv,
    refused,
    write,
)


def pin(*names):
    Path("checksums.json").write_text(
        json.dumps({n: hashlib.sha256(Path(n).read_bytes()).hexdigest() for n in names})
    )


def failed(*args):
    result = cli(*args)
    assert result.status == 1, result.out + result.err
    return result.out


def test_verify_tells_missing_changed_and_line_ends_apart(otc):
    for name in "abc":
        Path(name).write_bytes(b"one\ntwo\n")
    pin("a", "b", "c")
    ok("verify")
    Path("a").unlink()
    Path("b").write_bytes(b"one\r\ntwo\r\n")
    Path("c").write_bytes(b"one\ntoo\n")
    out = failed("verify")
    assert (
        "a is missing" in out
        and "b differs only in its line ends" in out
        and "c has changed" in out
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows[1].update(target_category="bus"), "line 2: has target_category"),
        (lambda rows: rows[1].update(prompt="Is it a bus?"), "line 2: its image or prompt"),
        (lambda rows: rows.pop(), "lacks T0004__D02__donor-check"),
    ],
)
def test_verify_checks_what_the_model_is_shown(otc, change, message):
    pin("p.jsonl")
    rows = read(Path("data/model_inputs.jsonl"))
    change(rows)
    write(Path("data/model_inputs.jsonl"), rows)
    assert message in failed("verify")


def test_verify_an_ost_download_without_checksums(ost):
    Path("clip").write_text("media")
    for path in Path("data").iterdir():
        write(path, [row | {"media_path": "clip", "audio_path": "clip"} for row in read(path)])
    mute = read(Path("data/audio_event.jsonl"))[:3]
    write(Path("data/mute.jsonl"), mute)
    assert "skipped hashes" in ok("verify").out
    write(Path("data/mute.jsonl"), [mute[0] | {"source_sound": "piano"}, mute[1]])
    out = failed("verify")
    assert "id 00001 differs" in out and "mute.jsonl lacks id 00003" in out


def test_replay_passes_on_every_python():
    for python in pythons():
        result = process("-S", BENCHMARK, "replay", "--release", ROOT, python=python)
        assert result.status == 0 and "0 same cells, 0 different, 0 unchecked" in result.out, (
            result.out
        )


def test_replay_says_what_it_could_not_check(otc, ost):
    write(Path("predictions/m.jsonl"), otc)
    assert "it has no frozen results" in failed("replay")
    Path("data/otc_build.json").write_text("{}")
    ok("replay", "--update")
    Path("results/other_frozen.csv").write_text("x")
    assert "unchecked  results/other_frozen.csv" in ok("replay").out
    write(Path("predictions_clash.jsonl"), [ost[1][0] | {"answer": "64"}, *ost[1][1:]])
    assert "00010 m av: label: 'subtitle' -> 'audio'" in failed("replay")
    write(Path("predictions_clash.jsonl"), ost[1])
    Path("results/m_frozen.csv").unlink()
    assert "results/m_frozen.csv" in failed("replay")


def through_excel(source, target):
    """Save a table as a German Excel would: other separators, ten digits, sorted, under a title."""

    def cell(text):
        try:
            return f"{float(text):.10g}".replace(".", ",")
        except ValueError:
            return text

    rows = read_csv(source)
    with target.open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows(
            [["Results"], [], rows[0], *(map(cell, row.values()) for row in rows[::-1])]
        )


def test_diff():
    frozen = ROOT / "results/main_table.csv"
    through_excel(frozen, Path("excel.csv"))
    assert "no differences" in ok("diff", frozen, "excel.csv").out
    for side, text in (
        ("a", "m,MIX,3,0.5\nm,MUTE,1,0.1\n"),
        ("b", "m,SWAP,1,0.1\nm,MIX,3,0.501\n"),
    ):
        Path(side).mkdir()
        Path(side, "s.csv").write_text(f"model,operation,count,value\n{text}")
    Path("a/only.txt").write_text("x")
    assert failed("diff", "a", "b").splitlines() == [
        "only.txt: missing file",
        "s.csv: m MIX: value: 0.5 -> 0.501",
        "s.csv: missing row: m MUTE",
        "s.csv: added row: m SWAP",
        "4 differences",
    ]
    assert "0.501" not in failed("diff", "a/s.csv", "b/s.csv", "--tolerance", "0.01")


def test_diff_warns_of_files_scored_under_different_rules():
    frozen = ROOT / "results/smolvlm-500m_frozen.csv"
    tolerant = ROOT / "results/smolvlm-256m_format_tolerant.csv"
    assert "scoring:format_tolerant|rules:1 against otc|" in cli("diff", frozen, tolerant).err
    Path("official_frozen.csv").write_bytes(frozen.read_bytes())
    assert "format_tolerant against frozen" in cli("diff", "official_frozen.csv", tolerant).err
    assert cli("diff", frozen, ROOT / "results/smolvlm-256m_frozen.csv")[::2] == (1, "")


def test_diff_names_the_cause():
    frozen, run = ROOT / "results/smolvlm-500m_format_tolerant.csv", ROOT / "predictions"
    rows = read(run / "smolvlm-500m.jsonl")

    def causes(predictions, *options, alone=False):
        ok("evaluate", "--predictions", predictions, "--output", "x.csv", *options)
        shutil.copyfile("x.csv", "alone.csv")
        return failed("diff", frozen, "alone.csv" if alone else "x.csv").partition("cause: ")[2]

    own, other = run / "smolvlm-500m.jsonl", run / "smolvlm-256m.jsonl"
    rule = ("--scoring", "semantic")
    assert causes(own, *rule) == "another rule (scoring format_tolerant -> semantic).\n"
    assert re.fullmatch(r"another rule: .*500m_semantic.csv.\n", causes(own, *rule, alone=True))
    assert causes(other).startswith("another run: ")
    assert re.fullmatch(r"another run: .*256m_format_tolerant.csv.\n", causes(other, alone=True))
    part = write(Path("part.jsonl"), rows[8:])
    assert causes(part, "--allow-partial").startswith("another subset (partial none -> 126/128")
    assert "pairs 128 -> 126" in causes(part, "--allow-partial", alone=True)
    edited = write(Path("edited.jsonl"), [*rows[:2], rows[2] | {"answer": "unknown"}, *rows[3:]])
    assert causes(edited).startswith("changed answers: 1 of 128 cases differ")
    ok("evaluate", "--predictions", own, "--output", "x.csv")
    Path("x.csv").write_bytes(Path("x.csv").read_bytes().replace(b",110,", b",111,"))
    assert "cause: the answers are the same" in failed("diff", frozen, "x.csv")


def test_diff_names_another_cohort_and_changed_ost_answers(otc, ost):
    ok("evaluate", "--predictions", "p.jsonl", "--output", "all.csv")
    ok("evaluate", "--predictions", "p.jsonl", "--output", "a.csv", "--cohort", "a")
    assert failed("diff", "all.csv", "a.csv").endswith(
        "cause: another cohort (cohort none -> a).\n"
    )
    Path("a.signature.json").unlink()
    assert "cause: another cohort (a, b -> a)" in failed("diff", "all.csv", "a.csv")
    ok("score-events", "--output-dir", "old")
    first, *rest = read(path := Path("predictions_audio_event.jsonl"))
    write(path, [first | {"description": "A guitar plays."}, *rest])
    ok("score-events", "--output-dir", "new")
    assert "cause: changed answers: 1 of 9" in failed("diff", "old/summary.csv", "new/summary.csv")


def test_diff_sees_a_repeated_row_and_a_lost_column():
    for name, text in (("a", "id,value,n\n1,2,3\n"), ("b", "id,value\n01,2\n1,2\n")):
        Path(f"{name}.csv").write_text(text)
    assert failed("diff", "a.csv", "b.csv").splitlines()[:2] == [
        "missing column: n",
        "added row: 1",
    ]


def test_compare_otc_on_the_common_pairs(otc):
    changed = [
        row | {"answer": "bus"} if row["request_id"] == "T0001__D01__T" else row for row in otc
    ]
    result = ok("compare", "p.jsonl", write(Path("q.jsonl"), changed[:16]), "--output", "c.csv")
    assert "T0001__D01__T: donor_follow -> target_correct" in result.out and "1 of 16" in result.out
    rows = {(row["part"], row["metric"]): row for row in read_csv(Path("c.csv"))}
    assert {part for part, _ in rows} == {"a"}
    for metric in ("T follow", "follow, T minus N-near"):
        assert list(rows["a", metric].values())[2:10] == [
            "2",
            "4",
            "1",
            "4",
            "-0.25",
            "-0.5",
            "0.0",
            "",
        ]
    write(Path("q.jsonl"), [otc[0] | {"answer": ""}, *otc[1:]])
    assert "blank" in refused("compare", "p.jsonl", "q.jsonl")


def test_compare_ost_with_mcnemar(ost):
    better = [row | {"answer": "64", "model": "n"} for row in ost[1]]
    write(Path("both.jsonl"), ost[1] + better)
    assert "--models" in refused("compare", "both.jsonl", "both.jsonl")
    ok("compare", "both.jsonl", "both.jsonl", "--models", "m", "n", "--output", "c.csv")
    row = read_csv(Path("c.csv"))[0]
    assert [row[key] for key in ("part", "metric", "difference", "mcnemar_p")] == [
        "av",
        "audio",
        "1.0",
        "0.25",
    ]
    assert "different tasks" in refused("compare", "both.jsonl", "predictions_audio_event.jsonl")
    assert "0 of 9" in ok("compare", *["predictions_audio_event.jsonl"] * 2).out


def test_one_report_for_two_datasets_with_a_run_that_one_rule_refuses():
    rows = otc_release(Path("otc"))
    write(Path("otc/predictions/m.jsonl"), [rows[0] | {"answer": "<think>hm"}, *rows[1:]])
    write(Path("ost/predictions_clash.jsonl"), ost_release(Path("ost"))[1])
    out = ok("report", "--release", "otc", "--release", "ost").out
    assert "otc|data" in out and "ost-clash|data" in out


def test_tables_for_any_suite_escape_their_text(otc, ost):
    run = write(Path("50%_a&b|c.jsonl"), otc)
    ok(
        "tables",
        "--predictions",
        run,
        "predictions_clash.jsonl",
        "predictions_audio_event.jsonl",
        "--output-dir",
        "t",
    )
    rows = read_csv(Path("t/main_table.csv"))
    assert list(dict.fromkeys(row["cohort"] for row in rows)) == ["a", "b", "all_4_descriptive"]
    assert {row["scoring"] for row in rows} == {"frozen", "format_tolerant"}
    assert {row["cluster_ci_low_pp"] for row in rows if row["pairs"] == "0"} == {""}
    assert r"50\%\_a\&b\textbar{}c & 4" in Path("t/otc.tex").read_text()
    assert r"b\|c | 4 |" in Path("t/otc.md").read_text(encoding="utf-8")
    assert "| m | with video | 3 | 0.0 [0.0, 0.0] | 100.0" in Path("t/clash.md").read_text(
        encoding="utf-8"
    )
    assert "An interval of no width" in Path("t/clash.tex").read_text(encoding="utf-8")
    assert (
        "left from an earlier command"
        in ok("tables", "--predictions", run, "--output-dir", "t").err
    )
    ok(
        "tables",
        "--predictions",
        run,
        "--scoring",
        "semantic",
        "--output-dir",
        "s",
        "--draws",
        "50",
        "--seed",
        "1",
    )
    assert {row["scoring"] for row in read_csv(Path("s/main_table.csv"))} == {"semantic"}


@pytest.mark.parametrize(
    ("args", "parts"),
    [
        (
            ("--answer", "Not a dog", "--target", "cup", "--donor", "dog"),
            ["descriptive_donor", "'not a dog'", "cancelled by 'not'", "other_error"],
        ),
        (
            ("--answer", "No barking", "--source", "dog"),
            ["dog: not reported", "'barking', cancelled by 'no'"],
        ),
        (
            ("--answer", "New York", "--audio", "New York", "--subtitle", "York"),
            ["occurs as 'New York'", "audio"],
        ),
        (("t0001__d01__t", "--predictions", "p.jsonl"), ["T0001__D01__T, p", "strict_donor"]),
        (("10",), ["(CLASH, av)", "(CLASH, audio_only)", "reads as 64"]),
        (("4",), ["dog barking: reported", "guitar: not reported"]),
    ],
)
def test_explain(otc, ost, args, parts):
    out = ok("explain", *args).out
    assert [part for part in parts if part not in out] == []
