"""The report, in a real browser."""

import base64
import random
import re
from collections import Counter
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
    read,
    reference,
    write,
)
from planted import clash_run, events_run, otc_run, probes_run
from samples import coco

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
        page.on("console", lambda line: line.type == "error" and errors.append(line.text))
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


# Clicks each link on a number. Gives its text, its column, its row's n, and what the list says.
FOLLOW = """() => [...document.querySelectorAll("figure a[href^='#cases?']")].map(link => {
    history.replaceState(null, "", link.getAttribute("href"));
    draw();
    const row = link.closest("tr"), cell = link.closest("td"), bar = link.querySelector("rect");
    const column = row?.parentNode.rows[0].cells[cell.cellIndex].textContent ?? "";
    let total = link;  // a stacked bar's n comes before its parts
    while (total && !total.textContent.includes("n = ")) total = total.previousElementSibling;
    return {text: link.textContent.trim(), column, view: location.hash,
        row: row?.textContent ?? "", width: +bar?.getAttribute("width"),
        n: +(row?.querySelector("td.number") ?? total)?.textContent.replace("n = ", ""),
        count: document.getElementById("count").textContent};
})"""


def follow_every_number(page):
    """Compare each linked number with its list, and return how many there were of each kind."""
    kinds = Counter()
    for link in page.evaluate(FOLLOW):
        text, view, n = link["text"], link["view"], link["n"]
        said = [int(own) for own in re.findall(r"(\d+) (?:cases|such)", link["count"])] or [0]
        is_difference = re.search("gap|prime|pull|−", link["row"] * (link["column"] == "Value"))
        if shown := re.search(r"(\d+)/(\d+)", text):
            is_difference = "condition=" in view and "label=" not in view
            kind, fits = "fraction", int(shown[2 if is_difference else 1]) in said
        elif shown := re.search(r"n = (\d+)|(\d+) pairs", text):
            kind, fits = "size", int(shown[shown.lastindex]) in said
        elif not link["column"]:
            kind, fits = "bar", abs(440 * said[0] / n - 1 - link["width"]) <= 1.51
            assert text in ("", f"{100 * said[0] / n:.0f}"), link
        elif text.isdigit():
            kind, fits = link["column"], int(text) in said
        elif is_difference or "−" in link["column"]:
            kind, fits = "difference", n in said
        else:
            out_of = n // 2 if "is.O=" in view else n
            kind, fits = "rate", f"{100 * said[-1] / out_of:.1f}" == text
        assert fits, link
        kinds[kind] += 1
    return kinds


@pytest.mark.parametrize("plant", [otc_run, events_run, clash_run, probes_run])
def test_every_number_leads_to_as_many_cases(page, plant):
    plant(Path("p.jsonl"), 1)
    opened(page, "--predictions", "p.jsonl")
    assert follow_every_number(page).total() > 15


@pytest.mark.parametrize("release", ["starter", "otc-release"])
def test_every_number_of_the_real_reports(page, release):
    opened(page, "--release", ROOT if release == "starter" else reference(release))
    kinds = follow_every_number(page)
    assert kinds.keys() >= {"fraction", "size", "bar", "difference", "rate", "Times", "Pairs"}
    readings = "Object.values(data.tasks).flatMap(task => task.readings.flatMap(Object.values))"
    assert page.evaluate(f"{readings}.every(reading => reading.reason)")


@pytest.mark.parametrize("width", [400, 1400])
def test_a_link_to_the_current_view_goes_to_the_list_and_back_finds_the_place(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    otc_run(Path("p.jsonl"), 1)
    count, link = opened(page, "--predictions", "p.jsonl"), page.locator("td a").first
    for _ in range(2):
        link.click()
        expect(count).to_be_in_viewport()
    page.locator(".case").nth(15).scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    page.locator(".case").nth(15).click()
    expect(count).to_have_text("1–1 of 1 cases")
    page.go_back()
    expect(page.locator(".case").nth(15)).to_be_in_viewport()
    assert page.evaluate("scrollY") == place


def test_paging_and_menus_by_keyboard(page):
    otc_run(Path("p.jsonl"), 1)
    count = opened(page, "--predictions", "p.jsonl")
    page.locator(".next").last.focus()
    for first in (21, 41):
        page.keyboard.press("Enter")
        expect(count).to_contain_text(f"{first}–")
        expect(page.locator("nav button:focus")).to_be_in_viewport()
    page.focus('[name="is.T"]')
    page.keyboard.type("not t")
    expect(page.locator('[name="is.T"]')).to_have_value("!target")


def test_searching_keeps_the_players(page):
    count = opened(page, "--release", ROOT, view="#cases?task=events")
    page.evaluate("window.first = document.querySelector('video')")
    page.locator("[name=search]").press_sequentially("guitar")
    expect(count).not_to_contain_text("of 48 cases")
    assert page.evaluate("first.isConnected")
    page.locator("video").first.scroll_into_view_if_needed()
    expect(page.locator("video").first).not_to_have_js_property("videoHeight", 0)
    expect(page.locator("#missing")).to_be_hidden()


def test_search_and_differing_rules_follow_the_condition_and_the_second_model(page, otc):
    def run(name, answers):
        rows = [row | {"answer": answers.get(row["request_id"], row["answer"])} for row in otc]
        return write(Path(f"{name}.jsonl"), rows)

    runs = run("a", {"T0002__D01__N-near": "Two buses"}), run("b", {"T0004__D01__T": "Red buses"})
    count = opened(page, "--predictions", *runs, view="#cases?model=a")
    for name, value in (("differ", "1"), ("search", "buses")):
        for view, found in (
            ("", ["T0002__D01"]),
            ("is.T=target", []),
            ("condition=N-near", ["T0002__D01"]),
            ("versus=b", ["T0002__D01", "T0004__D01"]),
            ("versus=b&is.T=target", ["T0004__D01"]),
        ):
            page.goto(f"{page.url.partition('#')[0]}#cases?model=a&{name}={value}&{view}")
            expect(page.locator(".case")).to_have_text(found)
    page.fill("[name=search]", "ed bus")
    expect(page.locator("#list .hit")).to_have_text(["ed ", "bus"])
    expect(count).to_have_text("1–1 of 1 cases")


def test_every_label_has_its_reason(page, otc):
    otc[0]["answer"], otc[1]["answer"] = "Orange.", "Hot dog."
    write(Path("p.jsonl"), otc)
    opened(page, "--predictions", "p.jsonl")
    expect(page.locator("article").first.locator(".reason")).to_contain_text(
        ["a leading colour", "names dog, and not bus", *["names the"] * 3]
    )


def test_filters_by_several_labels_by_not_and_by_the_suites_fields(page):
    labels = Counter(v for k, v in otc_run(Path("p.jsonl"), 1).items() if k.endswith("__T"))
    requests = read(Path("data/requests.jsonl"))
    write(Path("data/requests.jsonl"), [r | {"lit": r["target_id"] < "T0004"} for r in requests])
    count = opened(page, "--predictions", "p.jsonl")
    choose(page, {"is.T": "donor", "or.is.T": "other"})
    page.get_by_title("Add this label to T").click()
    expect(count).to_contain_text(f"of {labels['donor'] + labels['other']} cases")
    choose(page, {"is.T": "!donor"})
    expect(count).to_contain_text(f"of {60 - labels['donor']} cases")
    choose(page, {"is.T": "", "field.lit": "true"})
    expect(count).to_have_text("1–6 of 6 cases")


def test_the_theme_follows_the_system(page, otc):
    opened(page, "--predictions", "p.jsonl")
    for scheme, paper in (("light", "rgb(255, 255, 255)"), ("dark", "rgb(22, 24, 28)")):
        page.emulate_media(color_scheme=scheme)
        expect(page.locator("body")).to_have_css("background-color", paper)
        expect(page.locator("svg rect").first).to_have_css("fill", paper)


def test_a_rule_that_misreads_a_run_is_marked_in_its_table(page):
    rows = otc_release(Path(), 30)
    for name, text in (("a", "{}"), ("b", "{}"), ("c", "It is a {} there")):
        write(Path(f"{name}.jsonl"), [r | {"answer": text.format(r["answer"])} for r in rows])
    opened(page, "--predictions", "a.jsonl", "b.jsonl", "--scoring", "frozen")
    expect(page.locator("#otc ~ figure").first).not_to_contain_text("misreads")
    opened(page, "--predictions", "a.jsonl", "c.jsonl", "--scoring", "frozen")
    expect(page.locator("#otc ~ figure").first).to_contain_text("this rule misreads it")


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
        ["two ", "buses", "this rule takes no plural"],
        ["t a ", "cat", "cancelled by 'not'"],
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
    assert marks(first) == [["r a ", "guitar", "cancelled by 'not'"], ["r a ", "guitar", ""]]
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
    ok("report", "--output", "report.html", "--draws", "20", "--scoring", "format_tolerant")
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
    assert len(list(Path("out/figures").iterdir())) == 12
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


def test_a_cause_opens_its_cases_and_the_page_has_contents(page):
    otc_run(Path("p.jsonl"), 1)
    count = opened(page, "--predictions", "p.jsonl")
    page.locator("svg a[href*='cause=needs_hidden_part']").first.click()
    expect(page.locator("[name=cause]")).to_have_value("needs_hidden_part")
    expect(page.locator("article").first).to_contain_text("cause: needs hidden part")
    expect(count).to_be_in_viewport()
    assert page.locator("#contents a").all_text_contents() == page.locator("h2").all_text_contents()


def test_a_case_keeps_the_other_rules_reading(page, otc):
    otc[2]["answer"] = "Two buses"
    write(Path("p.jsonl"), otc)
    opened(page, "--predictions", "p.jsonl")
    for view in ("differ=1", page.locator("a[href*='way=']").get_attribute("href").split("?")[1]):
        page.goto(f"{page.url.partition('#')[0]}#cases?{view}")
        page.locator(".case").first.click()
        expect(page.locator("#list")).to_contain_text("under semantic")


def test_probes_show_what_is_right_in_order_and_no_difference_as_a_count(page):
    probes_run(Path("p.jsonl"), 1)
    opened(page, "--predictions", "p.jsonl")
    for row in page.locator("tr", has_text="pull").all_text_contents():
        assert not re.search(r"\d/\d", row)
    expect(page.locator("#probes + details")).to_contain_text("CLEAN, MUTE, SWAP, MIX")
    first = page.locator("article").first
    headings = first.locator(".answers > div > .about:first-child").all_text_contents()
    operations = [re.match("[A-Z]+", heading)[0] for heading in headings]
    assert operations == sorted(operations, key=["CLEAN", "MUTE", "SWAP", "MIX"].index)
    assert first.locator(".right, .wrong").count() == len(headings)
    caused = page.locator(".answers > div", has_text="cause:")
    assert caused.count() == caused.locator(".wrong").count() > 0


def test_the_players_controls_lie_below_the_picture(page):
    opened(page, "--release", ROOT, view="#cases?task=clash")
    video = page.locator("article video").first
    video.scroll_into_view_if_needed()
    expect(video).not_to_have_js_property("videoHeight", 0)
    spare = "v => v.clientHeight - v.clientWidth * v.videoHeight / v.videoWidth"
    assert video.evaluate(spare) >= 60
    assert video.evaluate("v => getComputedStyle(v).objectPosition").endswith(" 0%")


def test_a_search_hit_is_scrolled_into_its_box(page, otc):
    otc[0]["answer"] = "A bus.\n" + "It is long.\n" * 80 + "Zeppelin"
    write(Path("p.jsonl"), otc)
    opened(page, "--predictions", "p.jsonl", view="#cases?search=zeppelin")
    page.locator(".answer").first.scroll_into_view_if_needed()
    expect(page.locator("#list .hit").first).to_be_in_viewport()


def test_labels_are_added_and_removed_and_a_second_models_filter_goes_with_it(page):
    for seed, name in enumerate("ab"):
        otc_run(Path(f"{name}.jsonl"), seed)
    count = opened(page, "--predictions", "a.jsonl", "b.jsonl", view="#cases?model=a&is.T=donor")
    alone = count.text_content()
    page.focus('[name="or.is.T"]')
    for _ in range(2):
        page.keyboard.press("ArrowDown")
    expect(count).to_have_text(alone)
    page.get_by_title("Add this label to T").click()
    expect(count).not_to_have_text(alone)
    page.get_by_title("Remove").last.click()
    expect(count).to_have_text(alone)
    choose(page, {"versus": "b", "vs.T": "target"})
    for versus in ("", "b"):
        choose(page, {"versus": versus})
        expect(count).to_have_text(alone)


def test_a_reload_keeps_the_place(page):
    otc_run(Path("p.jsonl"), 1)
    opened(page, "--predictions", "p.jsonl")
    page.locator(".case").nth(9).scroll_into_view_if_needed()
    page.reload()
    expect(page.locator(".case").nth(9)).to_be_in_viewport()


def test_a_suite_with_no_answers_is_shown_with_its_pictures(page):
    ok(*coco(Path("photos")), "--output", "s")
    ok("render", "--release", "s")
    expect(opened(page, "--release", "s")).to_have_text("1–12 of 12 cases")
    expect(page.locator("body")).to_contain_text("No model has answered yet")
    page.locator("article img").first.scroll_into_view_if_needed()
    expect(page.locator("article img").first).to_have_js_property("naturalHeight", 160)
