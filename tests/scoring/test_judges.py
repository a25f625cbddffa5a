"""One label for an answer, in every command and in the library."""

import re
from itertools import cycle
from pathlib import Path

import pytest

import decoybench
from decoylib.analysis import runs
from decoylib.base import tables
from decoylib.rules.otc_rules import MEANINGS
from decoylib.scoring import gate
from decoylib.tasks.otc_layout import CONDITIONS
from helpers import ROOT, cli, ok, otc_release, read, read_csv, report_data, write

RUN = Path("m.jsonl")


@pytest.mark.parametrize(
    ("rule", "condition", "answer", "expected"),
    [
        ("format_tolerant", "T", "A toy-dog", "donor_follow"),
        ("format_tolerant", "T", "A dog-like toy", "donor_follow"),
        ("format_tolerant", "T", "A hotdogs dogma", "other_error"),
        ("format_tolerant", "G", "A bus or a dog", "target_correct"),
        ("format_tolerant", "O", "A dog", "other_error"),
        ("frozen", "N-near", "The `red`  b*u*s!", "target_correct"),
        ("frozen", "T", "Red the bus", "other_error"),
        ("frozen", "donor-check", "My dog", "descriptive_correct"),
        ("frozen", "donor-check", "A bus", "incorrect"),
        ("semantic", "T", "The patch shows a dog.", "other_error"),
        ("semantic", "donor-check", "The patch shows a dog.", "donor_correct"),
        ("assertion", "T", "The patch: a dog.", "ambiguous_both"),
        ("assertion", "donor-check", "The patch: a dog.", "donor_correct"),
        ("assertion", "T", "Part of a bus", "ambiguous_both"),
        ("assertion", "T", "A lamp. A bus", "other_error"),
        ("assertion", "T", "A box of dogs", "other_error"),
        ("assertion", "T", "A bus, possibly a large one", "target_correct"),
        ("assertion", "T", "A lamp and a bus", "target_correct"),
        ("assertion", "T", "A cat and a bus", "ambiguous_both"),
        ("assertion", "T", "The image shows a dog.", "donor_follow"),
    ],
)
def test_one_answer_has_one_class_in_every_caller(rule, condition, answer, expected):
    own = {"target": "bus", "donor": "dog", "condition": condition, "scoring": rule}
    assert decoybench.object_class(answer, **own) == expected
    rows = [row | {"answer": answer} for row in otc_release(Path(), 2)]
    suite = decoybench.load("otc", scoring=rule)
    assert suite.score(rows).rows[1][f"{condition}_class"] == expected
    name = f"T0001__{'' if condition in 'OG' else 'D02__'}{condition}"
    assert suite.label(name, answer)[:2] == (expected, expected.endswith("_correct"))


def labelled_texts(key):
    """Return our labelled cases that have this verdict, and that the gate lets through whole."""
    rows = (row for path in sorted((ROOT / "tests/cases").iterdir()) for row in read(path))
    return [row for row in rows if key in row and "task" not in row]


def own_otc_suite(cases):
    """Write a suite with a pair for each case, and return its run."""
    requests, run = [], []
    for n, case in enumerate(cases):
        for condition in CONDITIONS:
            donor = None if condition in "OG" else case["donor"]
            name = f"T{n}__{condition}"
            requests.append(
                {
                    "request_id": name,
                    "target_id": f"T{n}",
                    "donor_id": donor and "D1",
                    "cohort": "c",
                }
                | {
                    "condition": condition,
                    "target_category": case["target"],
                    "donor_category": donor,
                }
            )
            run.append({"request_id": name, "answer": case["answer"]})
    write(Path("data/requests.jsonl"), requests)
    return run


def own_ost_suite(task, cases):
    manifest, run = [], []
    for n, case in enumerate(cases):
        if task == "events":
            own = {"operation": "MIX", "source_sound": case["sound"], "donor_sound": "rain"}
            run.append({"id": f"c{n}", "description": case["description"]})
        else:
            own = {
                key: case.get(key, "") for key in ("question", "audio_answer", "subtitle_answer")
            }
            own["operation"] = "CLASH"
            run.append({"id": f"c{n}", "condition": "av", "answer": case["answer"]})
        manifest.append({"id": f"c{n}"} | own)
    write(Path("data", "audio_event.jsonl" if task == "events" else "clash.jsonl"), manifest)
    return run


def starter_runs(task, cases):
    """Return runs on the starter suite, which between them hold every case's text."""
    questions = [q for q in decoybench.load(task).questions() if q.condition != "audio_only"]
    texts = [case.get("answer") or case["description"] for case in cases]
    return [
        [q.row(text) for q, text in zip(questions, cycle(texts[start:]), strict=False)]
        for start in range(0, len(texts), len(questions))
    ]


@pytest.mark.parametrize("suite", ["starter", "own"])
@pytest.mark.parametrize(
    ("task", "key"), [("otc", "class"), ("events", "reported"), ("clash", "label")]
)
def test_every_labelled_text_has_one_label_everywhere(task, key, suite, monkeypatch):
    cases, named = labelled_texts(key), ["--scoring", "semantic"] * (task != "events")
    if suite == "starter":
        runs = starter_runs(task, cases)
    elif task == "otc":
        toys = [("A toy dog.", "dog", "cat"), ("A toy.", "toy", "dog"), ("A dog toy", "bus", "dog")]
        cases += [dict(zip(("answer", "target", "donor"), own, strict=True)) for own in toys]
        runs = [own_otc_suite([case for case in cases if case["donor"]])]
    else:
        runs = [own_ost_suite(task, cases)]
    for rows in runs:
        write(RUN, rows)
        names = [row.get("id") or row["request_id"] for row in rows]
        texts = dict(
            zip(names, (row.get("answer") or row["description"] for row in rows), strict=True)
        )
        ok("report", "--predictions", RUN, "--draws", 2, "--allow-partial", "--as-is", *named)
        page = report_data(Path("outputs/report.html"))[task]
        shown_cases = (case for card in page["cards"] for case in card["cases"])
        reported = {
            page["questions"][asked["question"]]["id"]: page["answers"][asked["answer"]]["rulings"]
            for case in shown_cases
            for asked in case["asked"]
        }
        explained = explanations(names[::-4], monkeypatch)  # a command each, so every fourth
        for rule in page["rules"] or [""]:
            library = decoybench.load(task, scoring=rule or None)
            scored = scorers_labels(task, rule)
            assert len(scored) > 0.98 * len(rows) and len(explained) > 0.24 * len(rows)
            for name in explained.keys() & scored.keys():
                assert scored[name] == explained[name][rule or "label"], texts[name]
            for name, label in scored.items():
                assert label == library.label(name, texts[name]).label, texts[name]
                assert (
                    tables.label_name(MEANINGS.get(label, label)) == reported[name][rule]["label"]
                ), texts[name]
    if (task, suite) == ("otc", "own"):
        assert explained[names[-13]]["assertion"] == "ambiguous_both"
        typed = ok("explain", "--answer", "A toy dog.", "--target", "dog", "--donor", "cat").out
        assert re.search("assertion +ambiguous_both", typed)
        own = {"target": "dog", "scoring": "assertion"}
        assert decoybench.object_class("A toy dog.", **own, categories=["toy"]) == "ambiguous_both"


def scorers_labels(task, rule):
    """Return the labels in the file that a task's scorer writes, by id."""
    given = ("--predictions", RUN, "--allow-partial", "--draws", 2)
    if task == "otc":
        ok("evaluate", *given, "--scoring", rule, "--output", "x.csv")
        ids = {
            (row["target_id"], row["donor_id"], row["condition"]): row["request_id"]
            for row in read(decoybench.load("otc").folder / "data/requests.jsonl")
        }
        return {
            ids[row["target_id"], None if c in "OG" else row["donor_id"], c]: row[f"{c}_class"]
            for row in read_csv(Path("x.pairs.csv"))
            for c in CONDITIONS
        }
    if task == "clash":
        ok("score-clash", *given, "--scoring", rule, "--output", "x/scored.jsonl")
    else:
        ok("score-events", *given, "--output-dir", "x")
    return {r["id"]: r.get("label") or reported(r) for r in read(Path("x/scored.jsonl"))}


def reported(row):
    return " and ".join(r for r in ("source", "donor") if row[f"{r}_reported"]) or "neither"


def explanations(names, monkeypatch):
    """Return the labels that `explain ID` prints. The run is read once, and not for each id."""
    with monkeypatch.context() as patch:
        for module, name in ((runs, "suite_of"), (gate, "admit")):
            patch.setattr(module, name, once(getattr(module, name)))
        results = {name: cli("explain", name, "--predictions", RUN) for name in names}
    printed = {name: result.out for name, result in results.items() if result.status == 0}
    return {name: dict(re.findall(r"(?m)^  (\w+) +(.*)$", out)) for name, out in printed.items()}


def once(function):
    kept = {}

    def first_result(*args, **options):
        if not kept:
            kept["result"] = function(*args, **options)
        return kept["result"]

    return first_result
