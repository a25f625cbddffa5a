"""The page for looking over a suite that has no answers, in a real browser."""

import shlex
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect

from browsing import opened, visit
from helpers import ROOT, ok, ost_release, otc_release, read, write
from samples import coco


def exhibit(page, name):
    return page.locator(f'article:has(> header b:text-is("{name}"))')


def reject(page, name):
    exhibit(page, name).locator("> header button").click()


def rejected(page):
    return page.locator(".rejected > header b").all_text_contents()


def run_command(page, index=0):
    """Run the command that the page shows, and return what it prints."""
    words = shlex.split(page.locator("textarea").nth(index).input_value())
    assert words[:3] == ["python", "benchmark.py", "subset"]
    return ok(*words[2:]).out


def test_a_built_suite_shows_each_donor_and_target_once_and_large(page):
    ok(*coco(Path("photos")), "--output", "s")
    ok("render", "--release", "s")
    opened(page, "--release", "s")
    expect(page.locator("body")).to_contain_text("No model has answered yet")
    donors, targets = (read(Path(f"s/data/{kind}.jsonl")) for kind in ("donors", "targets"))
    names = [row["donor_id"] for row in donors] + [row["target_id"] for row in targets]
    assert page.locator(".shelf > article > header b").all_text_contents() == names
    for name in (names[0], names[-1]):
        frame = exhibit(page, name).locator(".sight > *").first
        frame.scroll_into_view_if_needed()
        expect(frame.locator("img")).to_have_js_property("naturalHeight", 160)
        assert min(frame.bounding_box()[side] for side in ("width", "height")) > 200
        # The frame is a close-up: the whole picture is far wider than what shows of it.
        picture = frame.locator("img").bounding_box()
        assert picture["width"] > 2 * frame.bounding_box()["width"]
        width = frame.locator("img").evaluate("image => image.naturalWidth")
        assert picture["width"] / picture["height"] == pytest.approx(width / 160, rel=0.01)
    # The middle of a donor's frame shows the donor, whose colour is blue, and not the gray canvas.
    exhibit(page, names[0]).locator(".crop").screenshot(path="donor.png")
    with Image.open("donor.png") as shot:
        assert shot.getpixel((shot.width // 2, shot.height // 2))[2] == pytest.approx(200, abs=9)
    expect(page.locator("#missing")).to_be_hidden()
    page.click("text=What the terms mean")
    expect(page.get_by_text("These are the five conditions")).to_be_visible()
    expect(page.get_by_text("These are the rules")).to_be_hidden()
    page.set_viewport_size({"width": 380, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_rejections_last_over_a_reload_and_the_copied_command_leaves_them_out(page):
    otc_release(Path("Bo's suite"), 6)
    opened(page, "--release", "Bo's suite")
    expect(page.locator("#missing")).to_be_visible()
    expect(page.locator(".copy")).to_be_disabled()
    for key in "jjjxjxjxkx":  # Past two donors, reject three targets, and take back the second.
        page.keyboard.press(key)
    assert rejected(page) == ["T0001", "T0003"]
    exhibit(page, "T0005").locator("summary").click()
    reject(page, "T0005__D02")
    page.reload()
    assert rejected(page) == ["T0001", "T0003", "T0005__D02"]
    expect(exhibit(page, "T0005__D02")).to_be_visible()
    expect(page.locator("output")).to_have_text("You have rejected 3 of these.")
    page.get_by_label("show only what I have rejected").check()
    expect(page.locator(".shelf > article:visible")).to_have_count(3)
    page.click(".copy")
    page.evaluate("document.body.append(document.createElement('input'))")
    page.locator("body > input").press("Control+v")
    expect(page.locator("body > input")).to_have_value(page.locator("textarea").input_value())
    assert "2 targets altogether (T0001, T0003)" in run_command(page)
    requests = read(Path("Bo's suite-kept/data/requests.jsonl"))
    pairs = [row["request_id"][:-3] for row in requests if row["condition"] == "T"]
    assert len(pairs) == 7 and "T0005__D01" in pairs and "T0005__D02" not in pairs


def test_rejections_belong_to_one_suite_though_another_has_its_ids(page):
    for folder, size in (("a", 8), ("b", 10)):
        otc_release(Path(folder), size)
    opened(page, "--release", "a")
    reject(page, "D01")
    opened(page, "--release", "b")
    assert rejected(page) == []
    opened(page, "--release", "a", "--cohort", "b")
    assert rejected(page) == ["D01"]
    expect(page.locator("h2")).to_have_text(["Donors (2)", "Targets (4)"])
    run_command(page)
    assert {row["donor_id"] for row in read(Path("a-kept/data/requests.jsonl"))} == {None, "D02"}


def test_two_suites_with_no_answers_each_get_their_command(page):
    halves = ("--output", "test", "--rest", "train")
    ok("subset", "--release", ROOT, "--task", "events", "clash", "--size", 7, "--output", "s")
    ok("subset", "--release", "s", "--size", 3, "--share-donors", *halves)
    opened(page, "--release", "test", "--release", "train", "--release", Path("test").resolve())
    expect(page.locator("textarea")).to_have_count(2)
    test, train = (read(Path(half, "data/ost_diagbench.jsonl")) for half in ("test", "train"))
    donor = next(row["donor_id"] for row in test if "donor_id" in row)
    fact = next(row["id"] for row in train if row["operation"] == "CLASH")
    video = train[0]["group_id"]
    for name in (donor, fact, video):
        reject(page, name)
    expect(exhibit(page, video).locator("figcaption").first).to_have_text(
        f"In CLEAN you should hear {train[0]['source_sound']}."
    )
    expect(exhibit(page, video).locator("video").first).not_to_have_js_property("videoHeight", 0)
    # A clip that is far from the window has let go of its file.
    expect(exhibit(page, donor).locator("audio")).to_have_js_property("src", "")
    with_donor = {row["group_id"] for row in test if row.get("donor_id") == donor}
    kept = {
        "test": [row for row in test if row["group_id"] not in with_donor],
        "train": [row for row in train if row["id"] != fact and row["group_id"] != video],
    }
    for index, (half, rows) in enumerate(kept.items()):
        run_command(page, index)
        left = read(Path(f"{half}-kept/data/ost_diagbench.jsonl"))
        assert sorted(row["id"] for row in left) == sorted(row["id"] for row in rows)


def test_odd_ids_and_named_fields_reach_the_command_and_stay_text(page):
    ost_release(Path("s"))
    Path("s/data/audio_event.jsonl").unlink()
    ids = ["-0gY$x", "it's <b>", "plain"]
    manifest = Path("s/data/clash.jsonl")
    rows = zip(read(manifest), ids, strict=True)
    write(manifest, [row | {"id": name, "heard": "70 percent"} for row, name in rows])
    opened(page, "--release", "s", "--field", "audio=heard")
    expect(page.locator("figcaption").first).to_contain_text("should say “70 percent”")
    for name in ids[:2]:
        reject(page, name)
    assert "--field audio=heard" in page.locator("textarea").input_value()
    run_command(page)
    assert [row["id"] for row in read(Path("s-kept/data/clash.jsonl"))] == ["plain"]


def test_a_long_page_keeps_the_place_and_works_without_storage(page):
    otc_release(Path("s"), 40)
    result = ok("report", "--release", "s", "--output", "r.html", "--scoring", "frozen")
    assert "--scoring has no effect on a dataset with no runs" in result.err
    visit(page, "r.html")
    exhibit(page, "T0030").evaluate("node => node.scrollIntoView()")
    page.reload()
    expect(exhibit(page, "T0030")).to_be_in_viewport()
    expect(page.locator("#forgetful")).to_be_hidden()
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full'); }; }")
    for key in "jjx":
        page.keyboard.press(key)
    assert rejected(page) in (["T0030"], ["T0031"])
    expect(page.locator("#forgetful")).to_be_visible()
