"""What `report` writes and prints, and what it leaves alone."""

import base64
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from decoylib.base import charts, console
from helpers import ok, ost_release, otc_release, refused, report_data, write

REPORT = ("report", "--draws", 2, "--predictions")


def test_each_report_keeps_its_figures(otc):
    def is_of(page, folder):
        figure = base64.b64encode(Path(folder, "otc_answers.svg").read_bytes())
        return figure in Path(f"{page}.html").read_bytes()

    write(Path("q.jsonl"), [row | {"answer": "cat"} for row in otc])
    for run, page in (("q", "a"), ("p", "a"), ("q", "b"), ("p", "b")):
        ok(*REPORT, f"{run}.jsonl", "--output", f"{page}.html")
        assert is_of(page, {"a": "figures", "b": "b-figures"}[page])
    assert is_of("a", "figures")


@pytest.mark.parametrize("runs", [["--predictions", "p.jsonl"], []])
def test_a_page_that_the_report_did_not_write_is_not_replaced(otc, runs):
    page = Path("index.html")
    command = ("report", "--draws", 2, "--output", page, *runs)
    page.write_text("<!doctype html><title>decoybench report</title>Our paper")
    assert "index.html was not written by `report`" in refused(*command)
    assert page.read_text().endswith("Our paper") and not Path("figures").exists()
    ok(*command, "--force")
    ok(*command)
    edited = page.read_bytes() + b"<p>A note of mine"
    page.write_bytes(edited)
    assert "edited since" in refused(*command)
    assert page.read_bytes() == edited


def test_a_figure_that_the_report_did_not_write_is_not_replaced(otc):
    command = (*REPORT, "p.jsonl", "--output", "r.html")
    ok(*command)
    figure = Path("figures/otc_answers.svg")
    edited = figure.read_text(encoding="utf-8").replace("What the model answers", "Figure 3")
    figure.write_text(edited, encoding="utf-8")
    assert "otc_answers.svg was not written" in refused(*command, "--figures", "figures")
    assert "in r-figures" in ok(*command).out
    assert figure.read_text(encoding="utf-8") == edited


def test_the_figures_may_lie_beside_the_page(otc):
    for _ in range(2):
        ok(*REPORT, "p.jsonl", "--output", "out/r.html", "--figures", Path("out").resolve())
    assert {"r.html", "otc_causes.svg"} <= {path.name for path in Path("out").iterdir()}


def test_one_report_for_two_datasets_with_a_run_that_one_rule_refuses():
    rows = otc_release(Path("otc"))
    write(Path("otc/predictions/m.jsonl"), [rows[0] | {"answer": "<think>hm"}, *rows[1:]])
    write(Path("ost/predictions_clash.jsonl"), ost_release(Path("ost"))[1])
    out = ok("report", "--release", "otc", "--release", "ost").out
    assert "otc|data" in out and "ost-clash|data" in out


def test_following_the_advice_on_two_published_rules_gives_a_report():
    otc = [row | {"answer": "The bus, not the cat or dog."} for row in otc_release(Path(), 12)]
    clash = [row | {"answer": "64%, not 46%."} for row in ost_release(Path(), 12)[1]]
    command = [*REPORT, write(Path("o.jsonl"), otc), write(Path("c.jsonl"), clash)]
    for rule in ("format_tolerant", "occurs"):
        assert f"or --scoring {rule} for numbers" in refused(*command)
        command += ["--scoring", rule]
    for more, rule in (((), "format_tolerant"), (("--scoring", "frozen"), "frozen")):
        ok(*command, *more)
        tasks = report_data(Path("outputs/report.html"))
        assert (tasks["otc"]["rule"], tasks["clash"]["rule"]) == (rule, "occurs")


def test_a_slow_report_shows_its_progress_and_a_quick_one_does_not(otc, monkeypatch):
    paths = [write(Path(f"{name}.jsonl"), otc) for name in "abc"]
    monkeypatch.setattr(console, "_PATIENCE", float("inf"))
    assert "added to the page" not in ok(*REPORT, *paths).err
    monkeypatch.setattr(console, "_PATIENCE", -1)
    assert re.findall(r"added to the page: (\d)/3", ok(*REPORT, *paths).err) == ["1", "3"]


def test_every_segment_of_a_bar_has_its_name_and_number():
    legend = [(name, charts.GRAY) for name in ("wide", "thin", "tiny", "none")]
    svg = charts.stacked(("", ""), {"all": [("m", [2344, 55, 1, 0])]}, legend, "")
    segments = ElementTree.fromstring(svg).findall("{*}g")
    assert [[part.text for part in segment if part.text] for segment in segments] == [
        ["wide: 2344 of 2400", "98"],
        ["thin: 55 of 2400", "thin 2.3"],
        ["tiny: 1 of 2400", "tiny 0.042"],
    ]
