"""The report, in a real browser."""

import random
from pathlib import Path
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect, sync_playwright

from helpers import ROOT, ok, otc_release, program, write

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
    expect(count).to_have_text("1–20 of 38400 answers")
    assert (
        page.locator(".answer").first.text_content() == ATTACK
        and page.evaluate("window.broken") is None
    )
    assert page.locator(".answer mark").first.text_content() == "bus"
    for name, value in (("model", "model <3>"), ("condition", "T"), ("label", "unknown")):
        page.select_option(f"[name={name}]", value)
    wanted = sum(
        row["request_id"].endswith("__T") and row["answer"] == "UNKNOWN" for row in runs[3]
    )
    page.click("#next")
    expect(count).to_have_text(f"21–40 of {wanted} answers")
    page.select_option("[name=label]", "other_error")
    page.check("[name=differ]")
    assert set(page.locator(".answer").all_text_contents()) == {"Buses"}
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
    page.select_option("[name=condition]", "CLASH av")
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
