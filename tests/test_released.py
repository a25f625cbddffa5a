"""The promises to users of earlier releases: their interface, and the files that they wrote."""

import functools
import importlib
import inspect
import json
import re
from pathlib import Path

import pytest

from decoylib.analysis import case_browser
import compare
from decoylib.tasks import otc_counts
from decoylib.tasks import otc_runs
from decoylib.tasks import otc_suite
from decoylib.tasks import otc_tables
import report
from decoylib.analysis import studies
from helpers import (
    BENCHMARK,
    ROOT,
    cli,
    copy,
    ok,
    ost_release,
    process,
    program,
    read_csv,
    reference,
    write,
)

RELEASED = ROOT / "tests/released"
INTERFACE = json.loads((RELEASED / "interface.json").read_text())


def released_calls(parameters):
    """Yield the fullest call by place, the fullest by name and the shortest, as they once fitted.

    A parameter is written "name", with "=" after it if optional and "*" before it if by keyword.
    """
    names = [name.strip("*=") for name in parameters]
    by_keyword = [name.strip("*=") for name in parameters if name.startswith("*")]
    needed = [name.strip("*") for name in parameters if not name.endswith("=")]
    yield [name for name in names if name not in by_keyword], by_keyword
    yield [], names
    yield [], needed


def broken(name, parameters):
    module, *rest = name.split(".")
    thing = functools.reduce(getattr, rest, importlib.import_module(module))
    if not parameters and inspect.isclass(thing) and issubclass(thing, Exception | dict):
        return False
    if not callable(thing):  # a property
        return bool(parameters)
    signature = inspect.signature(thing)
    if any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in signature.parameters.values()):
        return not {name.strip("*=") for name in parameters} <= set(signature.parameters)
    for by_place, by_name in released_calls(parameters):
        try:
            bound = signature.bind(*by_place, **{name: name for name in by_name})
        except TypeError:
            return True
        if any(key != value for key, value in bound.arguments.items()):
            return True
    return False


def test_every_released_call_still_fits():
    callables = INTERFACE["callables"].items()
    needs_torch = "transformers_adapter."
    assert [n for n, old in callables if not n.startswith(needs_torch) and broken(n, old)] == []
    assert broken("records.inside", ["name", "folder", "place"])
    assert broken("records.inside", ["folder", "name", "place="])


@pytest.mark.parametrize("command", INTERFACE["flags"])
def test_every_released_flag_is_there(command):
    usage = ok(command, "--help").out.split("\n\n")[0]
    assert set(INTERFACE["flags"][command]) <= set(re.findall(r"--[a-z-]+", usage))


@pytest.fixture
def stored(monkeypatch):
    monkeypatch.chdir(copy(RELEASED / "stored", Path("stored")))


@pytest.mark.parametrize("release", ["otc", "ost"])
def test_stored_suites_verify_and_replay(stored, release):
    ok("verify", "--release", release)
    replayed = cli("replay", "--release", release)
    assert "0 unchecked" in replayed.out and replayed.status == (release == "ost")
    # OST's intervals are corrected results. Nothing else differs, and the cause is named.
    assert set(re.findall(r"(\w+): \S+ -> ", replayed.out)) <= {"ci_low", "ci_high"}
    assert replayed.out.count("DIFFERENT") == replayed.out.count("another method of tests")


@pytest.mark.parametrize(
    ("task", "release", "scorer", "frozen"),
    [
        ("otc", "otc", "evaluate --output out/summary.csv", "cached_frozen.csv"),
        ("events", "ost", "score-events --output-dir out", "audio_event/cached/summary.csv"),
        ("clash", "ost", "score-clash --output out/x.jsonl", "clash/cached.summary.csv"),
    ],
)
def test_stored_runs_resume_and_keep_their_columns(stored, task, release, scorer, frozen):
    program("ffmpeg")
    run = Path(f"{task}.jsonl")
    before = run.read_bytes()
    asking = f"--task {task} --release {release} --model m --adapter adapter.py --output {run}"
    result = process(BENCHMARK, "run", *asking.split(), "--skip-sound-check")
    assert result.status == 0, result.err
    assert run.read_bytes().startswith(before) and run.read_bytes() != before
    ok(*scorer.split(), "--release", release, "--predictions", run)
    (summary,) = Path("out").glob("*summary.csv")
    columns = list(read_csv(Path(release, "results", frozen))[0])
    assert list(read_csv(summary)[0])[: len(columns)] == columns


def as_released(value):
    """Return a value as a program would put it together from the first release's fields alone."""
    if isinstance(value, list):
        return list(map(as_released, value))
    name = f"{type(value).__module__}.{type(value).__name__}"
    if isinstance(value, tuple) and name in INTERFACE["callables"]:
        needed = [field for field in INTERFACE["callables"][name] if not field.endswith("=")]
        return type(value)(*map(as_released, value[: len(needed)]))
    return tuple(value) if isinstance(value, tuple) else value


def test_an_otc_run_that_a_program_put_together_gives_the_same_results():
    runs = studies.score([], ["frozen", "semantic"], studies.Choices()).otc
    made, media = as_released(runs), case_browser.Media(Path("page.html"), embed=False)
    assert not made[0].readings and not made[0].suite.prompts

    def results(runs):
        cases = list(case_browser.otc_cases(runs, "frozen", Path("images"), media))
        return [
            cases,
            report.rule_tables(runs, cases),
            otc_tables.main_table(runs, 20, 0),
            [(otc_counts.summary(run), compare.otc_side(run)) for run in runs],
            otc_runs.score(runs[0].suite, runs[0].path, "frozen").scored,
        ]

    assert results(made) == results(runs)
    groups = {
        ("t", ""): ("T", "", ("c", "bus", ""), [0, 1, -1, -1, -1]),
        ("t", "d"): ("T", "D", ("c", "bus", "dog"), [-1, -1, 2, 3, 4]),
    }
    assert not list(otc_suite.join_targets(groups))
    assert groups == {("t", "d"): ("T", "D", ("c", "bus", "dog"), [0, 1, 2, 3, 4])}


@pytest.mark.parametrize("task", ["events", "clash"])
def test_an_ost_run_that_a_program_put_together_gives_the_same_results(ost, task):
    scored = studies.score([], [], studies.Choices()).ost[task]
    made, media = as_released(scored), case_browser.Media(Path("page.html"), embed=False)
    assert not made.readings
    first, second = (list(case_browser.ost_cases(task, own, media)) for own in (scored, made))
    assert first == second and len(first) == len(scored.rows)


def test_the_case_lists_keep_their_values(otc):
    media = case_browser.Media(Path("page.html"), embed=False)
    runs = studies.score([Path("p.jsonl")], [], studies.Choices()).otc
    listed = list(case_browser.otc_cases(runs, "format_tolerant", Path("images"), media))
    assert {case["rules"] for case in listed} == {None}
    check = next(case for case in listed if case["condition"] == "donor-check")
    assert (check["about"], check["words"], check["cues"]) == ("donor: cat", ["cat"], [])
    run = write(Path("events.jsonl"), ost_release(Path())[0])
    scored = studies.score([run], [], studies.Choices()).ost["events"]
    labels = {case["label"] for case in case_browser.ost_cases("events", scored, media)}
    assert labels == {"neither reported", "donor reported"}


def test_a_program_written_against_the_last_release_gets_its_values(monkeypatch):
    def changes(old, new, place):
        if isinstance(old, dict) and isinstance(new, dict):
            return [c for key in old for c in changes(old[key], new.get(key), f"{place}/{key}")]
        return [] if new == (pytest.approx(old) if isinstance(old, float) else old) else [place]

    program("ffmpeg")
    release = reference("otc-release")
    monkeypatch.chdir(copy(RELEASED / "stored-3a0ba39", Path("stored")))
    result = process(RELEASED / "program.py", ROOT, release)
    assert result.status == 0, result.err
    values = json.loads((RELEASED / "values.json").read_text())
    assert changes(values, json.loads(result.out), "") == []


def test_the_placement_difference_keeps_three_counts_to_a_cluster(otc):
    run = otc_runs.score(otc_suite.load(Path()), Path("p.jsonl"), "format_tolerant")
    released, current = otc_tables.difference(run.scored), otc_tables.placement_effect(run.scored)
    counts = otc_counts.counts(run.scored)
    totals = [sum(column) for column in zip(*released.clusters, strict=True)]
    assert totals == [counts["T_follow"], counts["N-near_follow"], len(run.scored)]
    assert released.estimate == current.estimate != 0
