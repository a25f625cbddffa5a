"""`diff`, and the causes that it names."""

import csv
import json
import re
import shutil
from pathlib import Path

import pytest

from helpers import (
    ROOT,
    cli,
    ok,
    read,
    read_csv,
    write,
)


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [("1.6", "1,600", 1), ("1600", "1,600", 0), ("1.6", "1,6", 0), ("1.625", "1,625", 0)],
)
def test_diff_and_thousands_separators(old, new, status):
    for name, cell in (("a.csv", old), ("b.csv", new)):
        Path(name).write_text(f"model;value\nm;{cell}\n")
    assert cli("diff", "a.csv", "b.csv").status == status


def failed(*args):
    result = cli(*args)
    assert result.status == 1, result.out + result.err
    return result.out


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


def test_diff_says_when_files_were_scored_under_different_rules():
    frozen = ROOT / "results/smolvlm-500m_frozen.csv"
    tolerant = ROOT / "results/smolvlm-256m_format_tolerant.csv"
    assert "scoring frozen -> format_tolerant" in failed("diff", frozen, tolerant)
    assert "another rule" not in failed("diff", frozen, ROOT / "results/smolvlm-256m_frozen.csv")


def test_diff_names_the_cause():
    frozen, run = ROOT / "results/smolvlm-500m_format_tolerant.csv", ROOT / "predictions"
    rows = read(run / "smolvlm-500m.jsonl")

    def causes(predictions, *options, alone=False):
        usual = ("--scoring", "format_tolerant")
        ok("evaluate", "--predictions", predictions, "--output", "x.csv", *usual, *options)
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
    ok("evaluate", "--predictions", own, "--output", "x.csv", "--scoring", "format_tolerant")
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


@pytest.mark.parametrize(
    ("old", "new", "is_another"),
    [
        ("data:ec43ac5b", "data:ec43ac5b|inputs:11111111", False),  # the first release signed none
        ("data:ec43ac5b|inputs:22222222", "data:ec43ac5b|inputs:11111111", True),
        ("data:cbbf9b1c", "data:cbbf9b1c|inputs:11111111", True),  # the official data has none
        ("data:ec43ac5b", "data:00000000|inputs:11111111", True),
    ],
)
def test_an_earlier_signature_of_the_same_suite_is_no_other_suite(old, new, is_another):
    for count, (name, parts) in enumerate({"old": old, "new": new}.items()):
        Path(f"{name}.csv").write_text(f"cohort,T_follow\na,{count}\n")
        signature = f"otc|{parts}|scoring:frozen|rules:1"
        Path(f"{name}.signature.json").write_text(json.dumps({"signature": signature}))
    result = cli("diff", "old.csv", "new.csv")
    assert ("another suite" in result.out) == is_another
