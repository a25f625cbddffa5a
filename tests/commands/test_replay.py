"""`replay`: the cached runs against the frozen results."""

import re
from pathlib import Path

import pytest

import decoybench
from decoylib.base.output_files import rows_csv
from decoylib.tasks import clash
from decoylib.tasks.registry import TASKS
from helpers import (
    BENCHMARK,
    ROOT,
    cli,
    ok,
    process,
    pythons,
    read,
    read_csv,
    refused,
    write,
)
from planted import clash_run, events_run, otc_run, probes_run
from samples import coco


def test_replay_names_a_changed_version_as_the_cause(ost, tmp_path):
    (tmp_path / "data/ost_build.json").write_text("{}")
    ok("replay", "--update")
    for path in tmp_path.glob("results/clash/*.summary.json"):
        path.write_text(re.sub(r"rules:\d+", "rules:1", path.read_text()))
    (tmp_path / "results/figures/clash_conditions.svg").write_text("<svg/>")
    assert "2 same cells, 0 different" in ok("replay").out
    (scored,) = tmp_path.glob("results/clash/*.jsonl")
    write(scored, [row | {"label": "both"} for row in read(scored)])
    assert f"(rules 1 -> {clash.VERSION})" in cli("replay").out
    path.write_text(path.read_text().replace("data:", "data:0"))
    assert "2 different" in cli("replay").out


def failed(*args):
    result = cli(*args)
    assert result.status == 1, result.out + result.err
    return result.out


def test_replay_passes_on_every_python():
    for python in pythons():
        result = process("-S", BENCHMARK, "replay", "--release", ROOT, python=python)
        assert result.status == 0 and "0 same cells, 0 different, 0 unchecked" in result.out, (
            result.out
        )


def test_replay_fails_on_what_it_could_not_check(otc, ost):
    write(Path("predictions/m.jsonl"), otc)
    assert "it has no frozen results" in failed("replay")
    Path("data/otc_build.json").write_text("{}")
    ok("replay", "--update")
    Path("results/other_frozen.csv").write_text("x")
    assert "results/other_frozen.csv" in failed("replay")
    Path("results/other_frozen.csv").unlink()
    write(Path("predictions_clash.jsonl"), [ost[1][0] | {"answer": "64"}, *ost[1][1:]])
    assert "00010 m av: label: 'subtitle' -> 'audio'" in failed("replay")
    write(Path("predictions_clash.jsonl"), ost[1])
    Path("results/m_frozen.csv").unlink()
    assert "results/m_frozen.csv" in failed("replay")


CLAIMS = {
    "otc": (otc_run, "evaluate --scoring frozen --cohort a --output x.csv", "x.csv", "T_correct"),
    "events": (events_run, "score-events --resample groups --output-dir .", "summary.csv", "count"),
    "clash": (
        clash_run,
        "score-clash --scoring semantic --output x.jsonl",
        "x.summary.csv",
        "count",
    ),
    "probes": (probes_run, "score-probes --output-dir .", "summary.csv", "count"),
}


@pytest.mark.parametrize("task", CLAIMS)
def test_an_honest_and_a_doctored_claim(task):
    plant, scorer, result, column = CLAIMS[task]
    run = Path("predictions", TASKS[task].rows.run_folder, "new.jsonl")
    plant(run, 1)
    if task == "otc":  # which only `format_tolerant` and later rules read
        write(run, [row | {"answer": f"It is a {row['answer']}"} for row in read(run)])
    ok(*scorer.split(), "--predictions", run, "--draws", 50)
    Path("results").mkdir()
    claim = Path(result).rename("results/new.csv")
    replay = ("replay", "--predictions", run, "--claimed", claim, "--draws", 50)
    shown = ok(*replay).out
    assert all(option in shown for option in re.findall(r"--(?:scoring|cohort) \w+", scorer))
    rows = read_csv(claim)
    rows[0][column] = int(rows[0][column]) + 1
    claim.write_text(rows_csv(rows), encoding="utf-8")
    assert len(re.findall(rf"(?m)^.*: {column}: \d+ -> \d+$", failed(*replay))) == 1


def test_an_honest_table_of_another_command_is_not_called_different():
    run = ("--predictions", ROOT / "predictions/smolvlm-500m.jsonl", "--draws", 9)
    ok("tables", *run)
    claim = ("replay", *run[:2], "--claimed", "outputs/tables/main_table.csv")
    assert "1 identical" in ok(*claim).out
    Path("outputs/tables/made_by.json").unlink()
    assert "get the made_by.json" in refused(*claim)


def test_a_result_that_is_not_pinned_is_matched_to_its_run():
    ok(*coco(Path("photos")), "--output", "s")
    rows = [q.row("bus") for q in decoybench.load("otc", "s").questions()]
    write(Path("s/predictions/old.jsonl"), rows)
    ok("replay", "--release", "s", "--update")
    ok("verify", "--release", "s", "--update")
    run, claim = write(Path("s/predictions/new.jsonl"), rows), Path("s/results/new.csv")
    ok(
        "evaluate",
        "--release",
        "s",
        "--predictions",
        run,
        "--scoring",
        "frozen",
        "--output",
        "x.csv",
    )
    for content, status in (
        ((honest := Path("x.csv").read_bytes()), 0),
        (honest.replace(b",12,", b",13,"), 1),
    ):
        claim.write_bytes(content)
        assert [cli(name, "--release", "s").status for name in ("verify", "replay")] == [status] * 2
