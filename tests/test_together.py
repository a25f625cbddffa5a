"""Every task, with every mix of conditions and under every rule, through every command."""

import json
from itertools import combinations
from pathlib import Path

import pytest

import decoybench
import otc_rules
from helpers import ROOT, ok, read, write
from otc_suite import CONDITIONS
from planted import clash_run, events_run, otc_run

PLANT = {"otc": otc_run, "events": events_run, "clash": clash_run}
SCORER = {"otc": "evaluate", "events": "score-events", "clash": "score-clash"}
FOLDER = {"otc": "predictions", "events": "predictions/audio_event", "clash": "predictions/clash"}
MIXES = [
    *(("otc", None, rule) for rule in otc_rules.RULES),
    *(("otc", " ".join(own), None) for n in (1, 2, 3, 4) for own in combinations(CONDITIONS, n)),
    *(
        (task, c, None)
        for task in ("events", "clash")
        for c in ("av", "audio_only", "av audio_only")
    ),
]


@pytest.mark.parametrize(("task", "conditions", "rule"), MIXES)
def test_every_command(task, conditions, rule):
    a, b = runs = [Path(FOLDER[task], f"{name}.jsonl") for name in "ab"]
    for seed, run in enumerate(runs):
        PLANT[task](run, seed, 4)
        rows = read(run)
        if conditions and task == "otc":  # as `run --conditions` leaves it
            rows = [row for row in rows if row["request_id"].split("__")[-1] in conditions.split()]
            record = {"settings": {"conditions": conditions.split()}}
            run.with_suffix(".run.json").write_text(json.dumps(record))
        elif conditions:
            rows = [r | {"model": run.stem} for r in rows if r["condition"] in conditions.split()]
        write(run, rows)
    options = ["--scoring", rule] if rule else []
    result = decoybench.load(task, scoring=rule).score(a)
    for command in (
        (SCORER[task], "--predictions", a),
        ("tables", "--predictions", a, b, "--draws", "20"),
        ("report", "--predictions", a, b, "--draws", "20"),
        ("audit", "--predictions", a, "--sample", "5", "--output", "sheet.csv"),
        ("compare", a, b, "--draws", "20"),
        ("study", a, b, "--baseline", "model=a", "--draws", "20"),
    ):
        assert result.signature in ok(*command, *options).out
    name = rows[0].get("id") or rows[0]["request_id"]
    assert ok("explain", name, "--predictions", a).out.startswith(name)
    ok("import", a, "--task", task, "--output", "again/a.jsonl")
    assert decoybench.load(task, scoring=rule).score("again/a.jsonl").rows == result.rows
    Path("data/otc_build.json").write_text("{}")
    ok("replay", "--update")
    assert "0 same cells, 0 different, 0 unchecked" in ok("replay").out
    assert "no differences" in ok("diff", "results", "results").out


def test_the_suppression_gap_reaches_the_tables_and_the_report():
    given = ("--data", ROOT / "tests/faults/ost/events.jsonl", "--predictions")
    given += (ROOT / "tests/faults/ost/both_conditions.jsonl",)
    assert "suppression gap" in ok("tables", *given).out
    ok("report", *given)
    assert "suppression gap" in Path("outputs/report.html").read_text(encoding="utf-8")
