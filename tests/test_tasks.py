"""Every task, with every mix of conditions and under every rule, through every command."""

import json
import re
from itertools import combinations
from pathlib import Path

import pytest

import decoybench
from decoylib.rules import otc_rules
from helpers import ROOT, loaded, ok, ost_release, read, report_data, write
from decoylib.tasks.otc_suite import CONDITIONS
from planted import clash_run, events_run, otc_run, probes_run

PLANT = {"otc": otc_run, "events": events_run, "clash": clash_run, "probes": probes_run}
SCORER = {"otc": "evaluate", "events": "score-events", "clash": "score-clash"}
SCORER["probes"] = "score-probes"
FOLDER = {"otc": "predictions", "events": "predictions/audio_event", "clash": "predictions/clash"}
FOLDER["probes"] = "predictions/probes"
MIXES = [
    *(("otc", None, rule) for rule in otc_rules.RULES),
    *(("otc", " ".join(own), None) for n in (1, 2, 3, 4) for own in combinations(CONDITIONS, n)),
    *(
        (task, c, None)
        for task in ("events", "clash", "probes")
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


@pytest.fixture
def toy():
    """A task that asks whether a remark on a muted clip is brief: its rule, counts and row."""
    tasks, judges, ost_metrics = map(loaded, ("tasks", "judges", "ost_metrics"))

    def judge(text, item):
        label = "brief" if len(text.split()) < 3 else "wordy"
        first = text.split()[0]
        marks, steps = lambda: [(0, len(first), "")], lambda: [("counted", str(len(text.split())))]
        return judges.ruling(label, label == "brief", {"source": (first, "")}, marks, steps)

    def score(manifest, sources, chosen, gaps):
        predictions = loaded("ost_answers").read_rows(sources, manifest, **chosen.extent(gaps))
        rule = loaded("signatures").Signature(rules="1")
        return ost_metrics.labelled(manifest, sources, predictions, judge, rule)

    def by_metric(rows):
        return {
            ("MUTE av", name): {r["id"]: (r["group_id"], int(r["label"] == name), 1) for r in rows}
            for name in measures
        }

    measures = {
        name: loaded("measures").Measure(better, yes_or_no=True, labels=(name,))
        for name, better in (("brief", "higher"), ("wordy", "lower"))
    }
    form = loaded("forms").EVENTS._replace(
        text_key="remark", run_folder="toy", operations=("MUTE",), fits=lambda row: "remark" in row
    )
    question = "Toy: is the model brief?"
    tasks.add(tasks.on_manifest("toy", form, question, lambda _: judge, score, measures, by_metric))
    yield
    del tasks.TASKS["toy"], loaded("forms").FORMS["toy"]


def test_a_new_task_is_one_row(toy):
    ids = [row["id"] for row in ost_release(Path(), 8, ("MUTE",))[0]]
    for name, brief in (("a", 2), ("b", 8)):
        remarks = ["Quiet."] * brief + ["It is very quiet."] * 8
        write(
            Path(f"{name}.jsonl"),
            [{"id": n, "remark": r} for n, r in zip(ids, remarks, strict=False)],
        )
    runs = ("a.jsonl", "b.jsonl")
    assert re.search(
        r"a +MUTE +with video +brief ↑ +8 +25.0", ok("tables", "--predictions", *runs).out
    )
    assert "ost-toy|data:" in Path("outputs/tables/signatures.json").read_text()
    assert re.search(r"b +100.0 +\+75.0", ok("study", *runs, "--baseline", "model=a").out)
    assert "6 of 8 common answers changed label" in ok("compare", *runs).out
    ok("report", "--predictions", *runs)
    page = report_data(Path("outputs/report.html"))["toy"]
    assert {
        "label": "brief",
        "text": "Quiet.",
        "marks": [[0, 6, ""]],
        "reason": "source: 'Quiet.'",
    } in [r[""] for r in page["readings"]]
    assert "wordy (lower is better)" in Path("outputs/figures/toy_rates.svg").read_text()
    assert re.search(
        r"label +wordy\s+counted +4", ok("explain", ids[5], "--predictions", "a.jsonl").out
    )
    ok("audit", "--predictions", "a.jsonl", "--sample", 8, "--output", "sheet.csv")
    sheet = Path("sheet.csv")
    sheet.write_bytes(sheet.read_bytes().replace(b"brief | wordy,", b"brief | wordy,brief"))
    found = json.loads(ok("audit", "--predictions", "a.jsonl", "--sheet", sheet, "--json").out)
    assert found["agreement"] == 25 and found["rates"][0]["corrected"] == 100
