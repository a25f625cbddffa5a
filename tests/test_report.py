"""The report, in a real browser."""

import base64
import random
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect, sync_playwright

from helpers import (
    ROOT,
    ok,
    ost_release,
    otc_release,
    program,
    write,
)
from planted import clash_run, events_run, otc_run

ATTACK = '</script><img src=x onerror="window.broken=1"> <!-- @BODY@ bus'


@pytest.fixture
def page():
    flags = (
        "--disable-gpu --disable-quic --disable-background-networking "
        "--disable-component-update --disable-sync"
    )
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program("chromium"), args=flags.split()
        )
        page, errors = browser.new_page(), []
        page.requested = []
        page.on("request", lambda request: page.requested.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        browser.close()
    assert errors == []


def choose(page, menus):
    for name, value in menus.items():
        page.select_option(f'[name="{name}"]', value)


def opened(page, *options, view=""):
    ok("report", "--output", "report.html", "--draws", "20", *options)
    page.goto(Path("report.html").resolve().as_uri() + view)
    return page.locator("#count")


# For each link on a number: its text, its row's or bar's, and the count that it leads to.
FOLLOW = """() => [...document.querySelectorAll("figure a[href^='#cases?']")].map(link => {
    history.replaceState(null, "", link.getAttribute("href"));
    draw();
    const sizes = [...link.closest("tr")?.querySelectorAll("td.number") ?? []];
    return [link.textContent.trim(), sizes[0]?.textContent ?? "", location.hash,
        document.getElementById("count").textContent];
})"""


def test_every_number_leads_to_as_many_cases(page):
    for plant in (otc_run, events_run, clash_run):
        plant(Path(f"{plant.__name__}.jsonl"), 1, folder=Path(plant.__name__))
    checked = set()
    for name in ("otc_run", "events_run", "clash_run"):
        opened(page, "--release", name, "--predictions", f"{name}.jsonl")
        for text, size, view, count in page.evaluate(FOLLOW):
            found = int(re.findall(r"(\d+) (?:cases|such)", count)[-1]) if "No" not in count else 0
            if re.search("%7Csource%7Cdonor|differ=|events_run$", view):
                assert found  # two hits a case, a search for a text, or a difference
            elif shown := re.search(r"(\d+)/\d+|n = (\d+)|(\d+) pairs", text):
                assert found == int(shown[shown.lastindex]), view
                checked.add((name, "chart"))
            elif size and text.isdigit():
                assert found == int(text), view
            elif size and "is." in view:
                out_of = int(size) // 2 if "is.O=" in view else int(size)
                assert f"{100 * found / out_of:.1f}" == text, view
                checked.add((name, "table"))
    assert len(checked) == 6


def test_the_view_lives_in_the_address(page, otc):
    count = opened(page, "--predictions", "p.jsonl")
    choose(page, {"cohort": "a", "is.T": "donor"})
    page.reload()
    expect(count).to_have_text("1–2 of 2 cases")
    expect(page.locator('[name="is.T"]')).to_have_value("donor")
    page.go_back()
    expect(count).to_have_text("1–4 of 4 cases")
    expect(page.locator('[name="is.T"]')).to_have_value("")
    page.locator(".case").last.click()
    link = page.url
    page.goto("about:blank")
    page.goto(link)
    expect(page.locator(".case")).to_have_text("T0002__D02")
    expect(page.locator(".case")).to_be_in_viewport()
    expect(page.locator(".label")).to_have_text(["target"] * 4 + ["donor"])
    expect(page.locator("#missing")).to_be_visible()


def test_by_keyboard_alone(page, otc):
    count = opened(page, "--predictions", "p.jsonl")
    page.locator("svg a").first.focus()
    page.keyboard.press("Enter")
    expect(count).to_have_text("1–2 of 2 cases")
    while page.evaluate("document.activeElement.name") != "is.T":
        page.keyboard.press("Tab")
    page.keyboard.press("ArrowDown")
    expect(page.locator('[name="is.T"]')).to_be_focused()
    expect(page.locator('[name="is.T"]')).to_have_value("target")
    while page.evaluate("document.activeElement.name") != "search":
        page.keyboard.press("Tab")
    page.keyboard.type("dog")
    expect(count).to_have_text("1–1 of 1 cases")
    page.go_back()
    expect(count).to_have_text("1–2 of 2 cases")


def marks(cell):
    """Return each mark with the four characters before it, and what cancelled it."""
    script = """marks => marks.map(e => [
        e.previousSibling.textContent.slice(-4), e.textContent,
        e.nextSibling?.dataset?.why ?? ""])"""
    return cell.locator("mark").evaluate_all(script)


def test_marks_rules_search_and_flags(page, otc):
    otc[2] |= {"answer": "😀 Not a cat. It is two buses.", "finish_reason": "length"}
    write(Path("p.jsonl"), otc)
    count = opened(page, "--predictions", "p.jsonl", view="#cases?other=semantic&differ=1")
    assert marks(page.locator(".answers > div").nth(2)) == [
        ["t a ", "cat", ""],
        ["two ", "buses", "a plural is no alias"],
        ["t a ", "cat", "not"],
        ["two ", "buses", ""],
    ]
    page.click("text=Clear filters")
    page.check("[name=cut]")
    expect(page.locator(".cut")).to_have_count(1)
    page.uncheck("[name=cut]")
    page.fill("[name=search]", "T0003")
    expect(count).to_have_text("1–2 of 2 cases")
    page.check("[name=in]")
    expect(count).to_have_text("No case matches")
    page.fill("[name=search]", "IT IS")
    expect(page.locator("#list .hit")).to_have_text("It is")
    with page.expect_download() as saved:
        page.locator("text=Download SVG").first.click()
    assert Path(saved.value.path()).read_bytes() == Path("figures/otc_placement.svg").read_bytes()


def test_ost_marks_are_the_scorers(page):
    events, clash = ost_release(Path())
    events[0]["description"] = (
        "<think>A guitar?</think>I can’t hear a guitar. Later I hear a guitar."
    )
    clash[0]["answer"] = "Not 164% or 64 km, but sixty-four per cent."
    runs = write(Path("e.jsonl"), events), write(Path("c.jsonl"), clash)
    opened(page, "--predictions", *runs)
    first = page.locator(".answers > div").first
    assert marks(first) == [["r a ", "guitar", "not"], ["r a ", "guitar", ""]]
    expect(page.locator("article").first.locator(".label")).to_have_count(3)
    choose(page, {"task": "clash"})
    assert marks(first) == [["but ", "sixty-four per cent", ""]]


def test_six_full_size_runs(page):
    rows, rng, runs = otc_release(Path(), 800), random.Random(0), {}
    for number in range(6):
        runs[number] = [
            row | {"answer": rng.choice(["Bus", "A cat or a dog", "UNKNOWN", "Buses"])}
            for row in rows
        ]
        runs[number][0]["answer"] = ATTACK
        write(Path(f"predictions/model <{number}>.jsonl"), runs[number])
    ok("report", "--output", "report.html", "--draws", "20")
    page.goto(address := Path("report.html").resolve().as_uri())
    count = page.locator("#count")
    expect(count).to_have_text("1–20 of 9600 cases")
    assert (
        page.locator(".answer").first.text_content() == ATTACK
        and page.evaluate("window.broken") is None
    )
    assert page.locator(".answer mark").first.text_content() == "bus"
    choose(page, {"model": "model <3>", "is.T": "UNKNOWN", "versus": "model <4>", "vs.T": "donor"})
    wanted = sum(
        a["request_id"].endswith("__T")
        and (a["answer"], b["answer"]) == ("UNKNOWN", "A cat or a dog")
        for a, b in zip(runs[3], runs[4], strict=True)
    )
    page.locator(".next").last.click()
    expect(count).to_have_text(f"21–40 of {wanted} cases")
    assert page.requested == [address]
    assert all(ElementTree.parse(path) for path in Path("figures").glob("*.svg"))


@pytest.mark.parametrize("options", [(), ("--embed-media",)])
def test_the_starter_report_shows_its_media_and_fits_a_phone(page, options):
    ok("render", "--release", ROOT, "--output", "my images")
    ok("report", "--output", "out/report.html", "--images", "my images", *options)
    page.set_viewport_size({"width": 380, "height": 800})
    page.goto(Path("out/report.html").resolve().as_uri())
    page.locator("article img").first.scroll_into_view_if_needed()
    expect(page.locator("article img").first).to_have_js_property("naturalHeight", 360)
    choose(page, {"task": "clash"})
    expect(page.locator("article video").first).to_have_js_property("videoHeight", 342)
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    assert all(url.startswith(("file:", "data:")) for url in page.requested)
    assert len(list(Path("out/figures").iterdir())) == 7
    clashes = page.evaluate("""() => [...document.querySelectorAll("svg")].flatMap(svg => {
        const texts = [...svg.querySelectorAll("text")].map(t => [t.textContent, t.getBBox()]);
        const apart = (a, b) => a.x + a.width <= b.x || b.x + b.width <= a.x
            || Math.abs(a.y - b.y) >= 12;
        return texts.filter(([_, a], i) => a.x < 0 || a.x + a.width > svg.viewBox.baseVal.width
            || texts.slice(0, i).some(([_, b]) => !apart(a, b))).map(([words]) => words);
    })""")
    assert clashes == []
    page.set_viewport_size({"width": 700, "height": 800})
    assert page.locator(".wide").first.evaluate("e => e.scrollWidth <= e.clientWidth")


def test_each_report_keeps_its_figures(otc):
    def is_of(page, folder):
        figure = base64.b64encode(Path(folder, "otc_answers.svg").read_bytes())
        return figure in Path(f"{page}.html").read_bytes()

    write(Path("q.jsonl"), [row | {"answer": "cat"} for row in otc])
    for run, page in (("q", "a"), ("p", "a"), ("q", "b"), ("p", "b")):
        ok("report", "--predictions", f"{run}.jsonl", "--output", f"{page}.html", "--draws", "2")
        assert is_of(page, {"a": "figures", "b": "b-figures"}[page])
    assert is_of("a", "figures")


def test_one_report_for_two_datasets_with_a_run_that_one_rule_refuses():
    rows = otc_release(Path("otc"))
    write(Path("otc/predictions/m.jsonl"), [rows[0] | {"answer": "<think>hm"}, *rows[1:]])
    write(Path("ost/predictions_clash.jsonl"), ost_release(Path("ost"))[1])
    out = ok("report", "--release", "otc", "--release", "ost").out
    assert "otc|data" in out and "ost-clash|data" in out
