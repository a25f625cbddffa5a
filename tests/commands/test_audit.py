"""`audit`: a blind sheet, read back as Excel saves it, and the statistics of its correction."""

import csv
import json
import random
from pathlib import Path
from statistics import fmean

import pytest
from sklearn.metrics import cohen_kappa_score

import decoybench
from decoylib.analysis import audits
from decoylib.base.output_files import rows_csv
from decoylib.rules.otc_rules import MEANINGS
from helpers import BENCHMARK, ok, process, read, read_csv, refused, write
from planted import clash_run, events_run, otc_run

AUDIT = ("audit", "--predictions", "secret.jsonl")
PLANT = {"otc": otc_run, "events": events_run, "clash": clash_run}


def drawn(count, name="sheet.csv", *options):
    ok(*AUDIT, "--sample", count, "--output", name, *options)
    return read_csv(Path(name))


def as_excel(name, rows):
    """Save a sheet with semicolons, in the Windows code page, sorted, and without leading zeros."""
    with open(name, "w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows(row | {"id": row["id"].lstrip("0")} for row in rows[::-1])


@pytest.mark.parametrize("task", PLANT)
def test_a_blind_sample_comes_back(task):
    PLANT[task](Path("secret.jsonl"), 1)
    rows, suite, rng = drawn(60), decoybench.load(task), random.Random(0)
    assert rows == drawn(60, "again.csv") != drawn(60, "other.csv", "--seed", 1)
    assert set(rows[0]) - {"target", "source", "donor", "audio", "subtitle", "question"} == {
        *("id", "condition", "answer", "allowed_labels", "label")
    }
    assert "secret" not in str(rows) and {row["label"] for row in rows} == {""}
    assert "has no labels" in refused(*AUDIT, "--sheet", "sheet.csv")
    ours = [suite.label(row["id"], row["answer"]).label for row in rows]
    ours = [MEANINGS[label] if task == "otc" else label for label in ours]
    readers = [
        [
            rng.choice(row["allowed_labels"].split(" | ")) if rng.random() < 0.3 else label
            for row, label in zip(rows, ours, strict=True)
        ]
        for _ in "ab"
    ]
    for name, labels in zip(("sheet.csv", "b.csv"), readers, strict=True):
        as_excel(
            name, [r | {"label": f"{own.title()} "} for r, own in zip(rows, labels, strict=True)]
        )
    assert "may hold labels" in refused(*AUDIT, "--sample", 60, "--output", "sheet.csv")
    found = json.loads(ok(*AUDIT, "--sheet", "sheet.csv", "--json").out)
    wrong = sum(a != b for a, b in zip(ours, readers[0], strict=True))
    assert (
        found["agreement"] == 100 * (60 - wrong) / 60 and len(found["disagreements"]) == wrong > 0
    )
    assert found["kappa"] == pytest.approx(cohen_kappa_score(ours, readers[0]))
    metrics = suite.score("secret.jsonl").metrics
    assert all(r["automatic"] == pytest.approx(metrics[r["metric"]]) for r in found["rates"])
    found = json.loads(ok(*AUDIT, "--sheet", "sheet.csv", "b.csv", "--json").out)
    assert found["kappa"] == pytest.approx(cohen_kappa_score(ours * 2, readers[0] + readers[1]))
    assert found["between_readers"]["kappa"] == pytest.approx(cohen_kappa_score(*readers))
    result = ok(*AUDIT, "--sheet", "sheet.csv", "b.csv")
    assert "agreement between readers" in result.out
    assert ("fewer than 20 audited" in result.err) == (task != "clash")


def test_reading_everything_gives_the_readers_rate_and_bad_sheets_are_refused():
    clash_run(run := Path("secret.jsonl"), 1)
    rows = [row | {"label": "subtitle", "label 2": "audio"} for row in drawn(999)]
    as_excel("sheet.csv", rows)
    for rate in json.loads(ok(*AUDIT, "--sheet", "sheet.csv", "--json").out)["rates"]:
        assert [rate[key] for key in ("corrected", "ci_low", "ci_high")] == pytest.approx([50] * 3)
    for spoiled, message in (
        ([*rows, rows[0]], "is repeated"),
        ([*rows[1:], rows[0] | {"label": "donor"}], "line 2: 'donor' is none of audio"),
    ):
        as_excel("bad.csv", spoiled)
        assert message in refused(*AUDIT, "--sheet", "bad.csv")
    as_excel("some.csv", [rows[0] | {"label": "", "label 2": ""}, *rows[1:]])
    assert "no label" in refused(*AUDIT, "--sheet", "some.csv")
    ok(*AUDIT, "--sheet", "some.csv", "--allow-partial")
    write(run, [row | {"answer": "Another model"} for row in read(run)])
    assert "the run has a different answer" in refused(*AUDIT, "--sheet", "sheet.csv")
    write(run, [row | {"model": name} for row in read(run) for name in "ab"])
    assert "Choose one with --model" in refused(*AUDIT, "--sample", 5, "--output", "new.csv")


@pytest.mark.parametrize(
    ("missed", "wrong", "n", "most"),
    # In the last, one sample in eight shows no disagreement, and the interval is a little wide.
    [(0.2, 0.05, 100, 0.97), (0.05, 0.15, 200, 0.97), (0.1, 0, 100, 0.98)],
)
def test_the_correction_is_unbiased_and_covers(missed, wrong, n, most):
    """We miss about `missed` of the true hits, and take about `wrong` of the others for hits."""
    rng, errors, covered, clean = random.Random(1), [], [], 0
    for _ in range(1000):
        share = rng.uniform(0.2, 0.6)
        truth = [rng.random() < share for _ in range(500)]
        scale = rng.uniform(0, 2)
        ours = [own != (rng.random() < scale * (missed if own else wrong)) for own in truth]
        cases = [audits.Audited(None, own, (), {"rate": [True]}) for own in ours]
        sample = rng.sample(range(500), n)
        (row,) = audits.corrected(cases, {at: [truth[at]] for at in sample})
        errors.append(row["corrected"] - 100 * fmean(truth))
        covered.append(row["ci_low"] <= 100 * fmean(truth) <= row["ci_high"])
        clean += all(truth[at] == ours[at] for at in sample)
    print(f"bias {fmean(errors):.2f}, coverage {fmean(covered):.3f}, without disagreement {clean}")
    assert abs(fmean(errors)) < 0.25 and 0.93 <= fmean(covered) <= most and clean > 20


@pytest.mark.parametrize(("ours", "reader", "end"), [(1, 0, 0), (9, 1, 100)])
def test_a_corrected_rate_stays_between_0_and_100(ours, reader, end):
    """The one answer that was read is the one on which we err, so the shift overshoots."""
    cases = [audits.Audited(None, n < ours, (), {"rate": [True]}) for n in range(10)]
    (row,) = audits.corrected(cases, {9 * reader: [bool(reader)]})
    assert row["corrected"] == end and 0 <= row["ci_low"] < row["ci_high"] <= 100


def test_json_on_a_console_of_another_code_page():
    clash_run(run := Path("secret.jsonl"), 1)
    write(run, [row | {"answer": f"It is {row['answer']} é 🐕"} for row in read(run)])
    rows = [row | {"label": "both"} for row in drawn(9)]
    Path("sheet.csv").write_text(rows_csv(rows), encoding="utf-8")
    result = process(
        BENCHMARK, *AUDIT, "--sheet", "sheet.csv", "--json", env={"PYTHONIOENCODING": "cp1252"}
    )
    assert "é 🐕" in str(json.loads(result.out)["disagreements"])
