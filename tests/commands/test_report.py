"""The report's tables, charts and cards, in a real browser."""

import json
import random
import re
from collections import Counter
from itertools import islice
from pathlib import Path
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from browsing import choose, count_lines, opened, visit
from helpers import ROOT, ok, ost_release, otc_release, read, reference, write
from planted import clash_run, events_run, otc_run, probes_run

ATTACK = '</script><img src=x onerror="window.broken=1"> <!-- @BODY@ bus'


@pytest.fixture(scope="module")
def starter(tmp_path_factory):
    """The report on the starter suite. One target's images are rendered, and `one` holds it."""
    folder = tmp_path_factory.mktemp("starter")
    ok("subset", "--release", ROOT, "--size", 1, "--output", folder / "one")
    ok("render", "--release", folder / "one", "--output", folder / "my images")
    report = folder / "out/report.html"
    ok(
        "report",
        "--release",
        ROOT,
        "--images",
        folder / "my images",
        "--output",
        report,
        "--draws",
        20,
    )
    return report


# Gives each link on a number, with its text, its column and its row's n.
LINKS = """() => [...document.querySelectorAll("figure a[href^='#cases?']")].map(link => {
    const row = link.closest("tr"), cell = link.closest("td"), bar = link.querySelector("rect");
    const column = row?.parentNode.rows[0].cells[cell.cellIndex].textContent ?? "";
    let total = link;  // a stacked bar's n comes before its parts
    while (total && !total.textContent.includes("n = ")) total = total.previousElementSibling;
    const text = [...link.querySelectorAll("text")].map(part => part.textContent).join(" ");
    return {text: text || link.textContent, column, view: link.getAttribute("href"),
        tip: link.querySelector("title")?.textContent,
        row: row?.textContent ?? "", width: +bar?.getAttribute("width"),
        n: +(row?.querySelector("td.number") ?? total)?.textContent.replace("n = ", "")};
})"""


# Gives the texts of the charts that overlap another, or lie outside their chart.
OVERLAPPING_TEXTS = """() => [...document.querySelectorAll("svg")].flatMap(svg => {
    const texts = [...svg.querySelectorAll("text")].map(t => [t.textContent, t.getBBox()]);
    const apart = (a, b) => a.x + a.width <= b.x || b.x + b.width <= a.x
        || Math.abs(a.y - b.y) >= 12;
    return texts.filter(([_, a], i) => a.x < 0 || a.x + a.width > svg.viewBox.baseVal.width
        || texts.slice(0, i).some(([_, b]) => !apart(a, b))).map(([words]) => words);
})"""


def follow_every_number(page):
    """Compare each linked number with its list, and return how many there were of each kind."""
    kinds = Counter()
    links = page.evaluate(LINKS)
    views = list(dict.fromkeys(link["view"] for link in links))
    lines = dict(zip(views, count_lines(page, views), strict=True))
    for link in links:
        text, view, n = link["text"], link["view"], link["n"]
        said = list(map(int, re.findall(r"(\d+) (?:case|such)", lines[view]))) or [0]
        is_difference = link["column"] == "Value" and re.search("gap|prime|pull|−", link["row"])
        if shown := re.search(r"(\d+)/(\d+)", text):
            is_difference = "condition=" in view and "label=" not in view
            kind, fits = "fraction", int(shown[2 if is_difference else 1]) in said
        elif shown := re.search(r"n = (\d+)|(\d+) pairs", text):
            kind, fits = "size", int(shown[shown.lastindex]) in said
        elif not link["column"]:
            kind, fits = "bar", abs(440 * said[0] / n - 1 - link["width"]) <= 1.51
            name, _, counts = link["tip"].rpartition(": ")
            share = 100 * said[0] / n
            assert text in (f"{share:.0f}", f"{name} {share:.2g}"), link
            assert counts == f"{said[0]} of {n}", link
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
    opened(page, "--predictions", "p.jsonl", "--scoring", "occurs")
    assert follow_every_number(page).total() > 15


@pytest.mark.parametrize("release", ["starter", "otc-release"])
def test_every_number_of_the_real_reports(page, release, request):
    if release == "starter":
        visit(page, request.getfixturevalue("starter"))
    else:
        opened(page, "--release", reference(release))
    kinds = follow_every_number(page)
    assert kinds.keys() >= {"fraction", "size", "bar", "difference", "rate", "Times", "Pairs"}
    answers = "Object.values(data.tasks).flatMap(task => task.answers)"
    assert page.evaluate(f"{answers}.flatMap(a => Object.values(a.rulings)).every(r => r.reason)")
    assert page.evaluate(OVERLAPPING_TEXTS) == []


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
    expect(count).to_have_text("1–1 of 1 case")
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


def test_searching_keeps_the_players(page, starter):
    count = visit(page, starter, "task=events")
    page.evaluate("window.first = document.querySelector('video')")
    unfiltered = count.text_content()
    page.locator("[name=search]").press_sequentially("guitar")
    expect(count).not_to_have_text(unfiltered)
    assert page.evaluate("first.isConnected")
    page.locator("video").first.scroll_into_view_if_needed()
    expect(page.locator("video").first).not_to_have_js_property("videoHeight", 0)
    expect(page.locator("#missing")).to_be_hidden()


def test_every_label_has_its_reason(page, otc):
    otc[0]["answer"], otc[1]["answer"] = "Orange.", "Hot dog."
    write(Path("p.jsonl"), otc)
    opened(page, "--predictions", "p.jsonl")
    expect(page.locator("article").first.locator(".reason")).to_contain_text(
        ["a leading colour", "names dog, and not bus", *["names the"] * 3]
    )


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
    expect(count).to_have_text("1–1 of 1 case")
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
    count = opened(page, "--predictions", "p.jsonl", view="other=semantic&differ=1")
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
    expect(count).to_have_text("No case matches these filters.")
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


@pytest.mark.parametrize("is_embedded", [False, True])
def test_the_starter_report_shows_its_media_and_fits_a_phone(page, starter, is_embedded):
    one, images = starter.parents[1] / "one", starter.parents[1] / "my images"
    target = read(one / "data/targets.jsonl")[0]["target_id"]
    page.set_viewport_size({"width": 380, "height": 800})
    if is_embedded:
        runs = ROOT / "predictions/smolvlm-500m.jsonl", *ROOT.glob("predictions/clash/*.jsonl")
        opened(page, "--release", one, "--predictions", *runs, "--images", images, "--embed-media")
    else:
        visit(page, starter, f"search={target}")
        assert len(list(starter.parent.glob("figures/*.svg"))) == 12
    page.locator("article img").first.scroll_into_view_if_needed()
    expect(page.locator("article img").first).to_have_js_property("naturalHeight", 360)
    choose(page, {"task": "clash"})
    page.locator("article video").first.scroll_into_view_if_needed()
    expect(page.locator("article video").first).to_have_js_property("videoHeight", 342)
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    assert all(url.startswith(("file:", "data:")) for url in page.requested)
    fetched = [url for url in page.requested if url.startswith("file:")]
    assert (len(fetched) == 1) == is_embedded
    page.set_viewport_size({"width": 700, "height": 800})
    assert page.locator(".wide").first.evaluate("e => e.scrollWidth <= e.clientWidth")


def test_a_cause_opens_its_cases_and_keeps_them_through_more_filters_and_the_contents(
    page, starter
):
    count = visit(page, starter)
    cell = page.locator("svg a[href*='smolvlm-500m'][href*='cause=needs_hidden_part']")
    cases = re.search(r"(\d+)/128", cell.text_content())[1]
    cell.click()
    expect(count).to_be_in_viewport()
    expect(page.locator("[name=cause]")).to_have_value("needs_hidden_part")
    expect(page.locator("article").first).to_contain_text("The cause is “needs hidden part”")
    choose(page, {"is.O": "target", "versus": "smolvlm-256m"})
    expect(count).to_have_text(f"1–20 of {cases} cases")
    assert page.locator("#contents a").all_text_contents() == page.locator("h2").all_text_contents()
    for link, heading in (
        ("#contents a[href='#clash']", "#clash"),
        ("p a[href='#cases']", "#cases"),
    ):
        page.click(link)
        expect(page.locator(heading)).to_be_in_viewport()
        expect(count).to_have_text(f"1–20 of {cases} cases")
        page.go_back()
        expect(page.locator(link)).to_be_in_viewport()
    page.reload()
    expect(count).to_have_text(f"1–20 of {cases} cases")


def test_a_case_keeps_the_other_rules_reading(page, otc):
    otc[2]["answer"] = "Two buses"
    write(Path("p.jsonl"), otc)
    opened(page, "--predictions", "p.jsonl")
    from_table = page.locator("a[href*='dispute=']").get_attribute("href").split("?")[1]
    for view in ("differ=1", from_table):
        visit(page, "report.html", view)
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
    caused = page.locator("section", has_text="The cause is")
    assert caused.count() == caused.filter(has=page.locator(".wrong")).count() > 0
    terms = page.locator("#probes + details")
    expect(terms).to_contain_text("visual pull")
    expect(terms).not_to_contain_text("suppression gap")


def test_the_players_controls_lie_below_the_picture(page, starter):
    visit(page, starter, "task=clash")
    video = page.locator("article video").first
    video.scroll_into_view_if_needed()
    expect(video).not_to_have_js_property("videoHeight", 0)
    spare = "v => v.clientHeight - v.clientWidth * v.videoHeight / v.videoWidth"
    assert video.evaluate(spare) >= 60
    assert video.evaluate("v => getComputedStyle(v).objectPosition").endswith(" 0%")


def test_deciding_words_and_search_hits_are_in_sight_in_a_long_answer(page):
    events, _ = ost_release(Path())
    seconds = (f"In second {number} the scene goes on." for number in range(200))
    sentences = ("A guitar plays.", "Zeppelin.", "A dog barks.", "That is all.")
    text = " ".join(" ".join([*islice(seconds, 50), sentence]) for sentence in sentences)
    events[3]["description"] = text
    opened(page, "--predictions", write(Path("p.jsonl"), events), view="search=zeppelin")
    answer = page.locator(".matched .answer")
    answer.evaluate("node => node.scrollIntoView()")
    pointed_out = answer.locator("mark, .hit").all()
    assert len(pointed_out) >= 3
    for words in pointed_out:
        expect(words).to_be_in_viewport(ratio=1)
    assert answer.text_content() == text and len(answer.inner_text()) < 900
    for _ in range(4):
        answer.locator("button").first.click()
    assert answer.inner_text() == text


def test_an_unread_answer_is_marked_with_its_reason(page):
    events, _ = ost_release(Path())
    events[0] |= {"description": "The video shows a room, and", "finish_reason": "length"}
    count = opened(page, "--predictions", write(Path("p.jsonl"), events))
    expect(page.locator(".unread")).to_contain_text("Unread (cut off by the token cap).")
    page.check("[name=unread]")
    expect(count).to_have_text("1–1 of 1 case")
    expect(page.locator(".matched .unread")).to_have_count(1)


def test_a_streamed_answer_has_its_notes_and_they_stay_text(page):
    _, rows = ost_release(Path())
    other_model = [row | {"model": "n", "notes": ["Not mine."]} for row in rows]
    streamed = [row | {"notes": [ATTACK, f"{row['id']} {row['condition']}"]} for row in rows]
    write(Path("offline.jsonl"), [row | {"notes": ["Not streamed."]} for row in rows])
    write(Path("streamed.jsonl"), streamed + other_model)
    Path("streamed.run.json").write_text(json.dumps({"settings": {"stream": 1.0}}))
    opened(page, "--predictions", "offline.jsonl", "streamed.jsonl")
    choose(page, {"model": "m (offline)"})
    expect(page.locator(".notes")).to_have_count(0)
    choose(page, {"model": "m (streaming)"})
    page.locator(".case").first.click()
    notes = page.locator(".notes li")
    assert notes.all_inner_texts() == [ATTACK, "00010 av", ATTACK, "00010 audio_only"]
    assert page.evaluate("window.broken") is None
    count = visit(page, "report.html", "search=not mine")
    expect(count).to_contain_text("of 3 cases")
    expect(page.locator(".notes .hit").first).to_be_visible()


def test_the_page_does_not_show_a_video_that_the_model_did_not_see(page, starter):
    one = starter.parents[1] / "one"
    (clip,) = read(one / "data/clash.jsonl")
    conditions = ("av", "audio_only", "neutral_video")
    rows = [{"id": clip["id"], "condition": name, "answer": "Nine"} for name in conditions]
    opened(page, "--release", one, "--predictions", write(Path("p.jsonl"), rows), view="task=clash")
    with_video, _, neutral = page.locator(".answers > div").all()
    expect(with_video.locator("video")).to_have_count(1)
    expect(neutral).to_contain_text("plain gray pictures")
    expect(neutral.locator("video")).to_have_count(0)
    expect(neutral.locator("audio")).to_have_js_property("readyState", 4)
    visit(page, starter, "task=clash&model=smolvlm2-500m-frames-only")
    expect(page.locator("article").first).to_contain_text("sent the pictures, and no sound")


# Waits until the clips near the window have their size, and gives a card's distance from its top.
SETTLED_TOP = """async card => {
    const frame = () => new Promise(requestAnimationFrame);
    const isLoading = video => video.src && !video.style.getPropertyValue("--shape");
    do { await frame(); await frame(); await frame(); }
    while ([...document.querySelectorAll("video")].some(isLoading));
    await frame();
    return card.getBoundingClientRect().top;
}"""


@pytest.mark.parametrize("width", [400, 1100])
def test_a_reload_and_back_keep_the_place_in_a_list_of_clips(page, starter, width):
    page.set_viewport_size({"width": width, "height": 800})
    visit(page, starter, "task=clash")
    card = page.locator("article").nth(12)
    # The reader has passed the earlier clips, so they have their real shapes. A new page's do not.
    page.add_style_tag(content="video { --shape: 1 }")
    card.evaluate("card => card.scrollIntoView()")
    top = pytest.approx(card.evaluate(SETTLED_TOP), abs=3)
    page.reload()
    assert card.evaluate(SETTLED_TOP) == top
    card.locator(".case").evaluate("link => link.click()")
    expect(page.locator("article")).to_have_count(1)
    page.go_back()
    assert card.evaluate(SETTLED_TOP) == top
    page.evaluate("scrollBy(0, 100)")  # The page does not pull the reader back to the place.
    card.evaluate(SETTLED_TOP)
    page.evaluate("document.body.append(document.createElement('hr'))")
    assert card.evaluate(SETTLED_TOP) + 100 == top
