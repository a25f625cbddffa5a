"""Masks, geometry, `build-otc`, `render` and `download-sources`."""

import hashlib
import io
import json
import random
import shlex
import time
import zipfile
from collections import Counter
from itertools import islice
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import decoybench
from decoylib.building import geometry, masks, otc_selection, pixels
from decoylib.running import retries
from helpers import (
    BENCHMARK,
    ROOT,
    cli,
    copy,
    ok,
    process,
    read,
    reference,
    refused,
    serving,
    write,
)
from samples import coco


@pytest.fixture
def suite():
    ok(*coco(Path("my photos é")), "--targets", "6", "--output", "suite")
    return Path("suite")


def test_a_built_suite_verifies_renders_and_scores(suite):
    ok("verify", "--release", suite)
    assert "48 of 48" in ok("render", "--release", suite).out
    requests = read(suite / "data/requests.jsonl")
    assert all(pixels.file_matches(suite / row["image"], row["rgb_sha256"]) for row in requests)
    write(
        suite / "predictions/m.jsonl",
        [{"request_id": r["request_id"], "answer": r["target_category"]} for r in requests],
    )
    assert json.loads(ok("evaluate", "--release", suite, "--json").out)[0]["T_correct"] == 12
    ok("replay", "--release", suite, "--update")
    assert "0 different, 0 unchecked" in ok("replay", "--release", suite).out
    assert (suite / "results/near_slot_geometry_sensitivity.csv").exists()


def test_the_seed_decides_the_manifests_and_rejections_are_explained():
    build = (*coco(Path("photos")), "--targets", "4", "--output")
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        ok(*build, name, "--seed", seed)
    a, b, c = (Path(name, "checksums.json").read_text() for name in "abc")
    assert a == b != c
    assert "holds a dataset already" in refused(*build, "a")
    assert "1 rejected as target: its box has a side under 64" in refused(
        *build, "d", "--targets", "7"
    )
    assert not any(Path("d").iterdir())
    assert "nothing is annotated as cats" in refused(*build, "d", "--donor-categories", "cats,dog")
    assert "missing from the --images folder" in refused(*build, "d", "--images", ".")


def test_render_resumes_and_fails_by_name(suite, monkeypatch):
    render = ("render", "--release", suite, "--output", "out")
    ok(*render)
    kept, spoiled = Path("out/C0001__O.png"), Path("out/C0001__G.png")
    before, content = kept.stat().st_ino, spoiled.read_bytes()
    spoiled.write_bytes(content[:99])
    assert "C0001__G.png is damaged" in refused(*render) and spoiled.read_bytes() == content[:99]
    spoiled.unlink()
    ok(*render)
    assert (kept.stat().st_ino, spoiled.read_bytes()) == (before, content)

    rows = read(suite / "data/requests.jsonl")
    write(suite / "data/requests.jsonl", [rows[0] | {"rgb_sha256": "0"}, *rows[1:]])
    monkeypatch.setattr(pixels.features, "check_feature", lambda name: False)
    result = cli(*render)
    assert result.status == 1 and "C0001__O.png" in result.out and "libjpeg-turbo" in result.err
    (suite / "sources/0.jpg").write_bytes(b"changed")
    result = cli(*render)
    assert result.status == 1 and "0.jpg has the wrong SHA-256" in result.err


def test_the_exchange_check_can_fail():
    target = {"R_xyxy_exclusive": [0, 0, 2, 2], "P_xyxy_exclusive": [4, 0, 6, 2]}
    blank, tile = Image.new("RGB", (8, 2)), Image.new("RGB", (2, 2), "red")
    on_target, nearby = (pixels.pasted(blank, tile, slot) for slot in target.values())
    assert pixels.is_exchange(on_target, nearby, target)
    nearby.putpixel((3, 0), (1, 0, 0))
    assert not pixels.is_exchange(on_target, nearby, target)


def test_without_pillow_one_line_says_how_to_get_it():
    result = process("-S", BENCHMARK, "render")
    assert (
        result.status == 2
        and result.err.endswith("pip install Pillow\n")
        and result.err.count("\n") == 1
    )


@given(st.integers(1, 9), st.integers(1, 9), st.randoms(use_true_random=False))
def test_png_round_trip(width, height, rng):
    image = Image.frombytes("RGB", (width, height), rng.randbytes(3 * width * height))
    assert Image.open(io.BytesIO(pixels.png(image))).tobytes() == image.tobytes()


def test_compressed_runs():
    # 40 takes two groups; the fourth and fifth runs are differences from two before: -1 and +2.
    assert list(masks.unpack("X123O2")) == [40, 2, 3, 1, 5]
    assert masks.decode({"size": [2, 3], "counts": "123"}, 3, 2) == [0b010, 0b001]


@given(st.integers(0, 10**6))
def test_geometry_rules_on_random_masks(seed):
    rng = random.Random(seed)
    size, x0, y0 = (
        (rng.randint(60, 90), rng.randint(50, 70)),
        rng.randint(0, 25),
        rng.randint(0, 20),
    )
    box = x0, y0, x1, y1 = x0, y0, x0 + rng.randint(10, 30), y0 + rng.randint(10, 28)
    corners = [
        value
        for _ in range(rng.randint(3, 9))
        for value in (rng.uniform(x0, x1), rng.uniform(y0, y1))
    ]
    mask = masks.from_polygon(corners, *size)
    inside = {(x, y) for y, row in enumerate(mask) for x in range(size[0]) if row >> x & 1}
    others = [
        (x, y, x + 15, y + 15)
        for x, y in ((rng.randint(0, 50), rng.randint(0, 40)) for _ in range(3))
    ]
    width, height = round(0.72 * (x1 - x0)), round(0.72 * (y1 - y0))

    def covered(x, y):
        return sum(x <= a < x + width and y <= b < y + height for a, b in inside)

    allowed = [
        n
        for x in range(x0, x1 - width + 1)
        for y in range(y0, y1 - height + 1)
        if 10 * (n := covered(x, y)) <= 7 * len(inside)
    ]
    places = [
        (x, y, x + width, y + height)
        for x in range(size[0] - width + 1)
        for y in range(size[1] - height + 1)
        if sorted((max(x0 - x - width, x - x1, 0), max(y0 - y - height, y - y1, 0))) == [0, 4]
    ]
    plan = geometry.plan(mask, box, size, others)
    assert isinstance(plan, str) == (
        not inside or 2 * max(allowed, default=0) < len(inside) or not places
    )
    if not isinstance(plan, str):
        r, p, s = (tuple(plan[f"{slot}_xyxy_exclusive"]) for slot in "RPS")
        assert geometry.overlap(r, box) == width * height == (r[2] - r[0]) * (r[3] - r[1])
        assert covered(*r[:2]) == plan["covered_segmentation_pixels"] == max(allowed)
        cost = {place: sum(geometry.overlap(place, other) for other in others) for place in places}
        assert cost[p] == min(cost.values())
        assert plan["canvas_size"] == [size[0] + width + 48, size[1]]
        assert s == (
            size[0] + 24,
            (size[1] - height) // 2,
            size[0] + 24 + width,
            (size[1] - height) // 2 + height,
        )


@given(st.integers(2, 8), st.integers(1, 3), st.integers(1, 60), st.integers(0, 99))
def test_donors_differ_in_category_and_are_used_evenly(categories, each, targets, seed):
    donors = [
        {"donor_id": f"{c}-{n}", "category": str(c)} for c in range(categories) for n in range(each)
    ]
    order = list(islice(otc_selection.donor_order(donors, random.Random(seed)), 2 * targets))
    assert all(a[0] != b[0] for a, b in zip(order[::2], order[1::2], strict=True))
    uses = [order.count(donor["donor_id"]) for donor in donors]
    assert max(uses) - min(uses) <= 1


def listing(address, names):
    rows = [
        {
            "filename": name,
            "sha256": hashlib.sha256(name.encode()).hexdigest(),
            "coco_url": f"{address}/{name}",
            "license": {"name": "CC BY"},
        }
        for name in names
    ]
    write(Path("data/sources.jsonl"), rows)


def test_download_retries_checks_and_resumes(otc, monkeypatch):
    monkeypatch.setattr(
        retries, "time", type("Clock", (), {"sleep": float, "monotonic": time.monotonic})
    )
    asked = Counter()

    def respond(handler, body):
        asked[name := handler.path[1:]] += 1
        faults = {
            "flaky": None if asked[name] == 1 else (200, b"flaky"),
            "wrong": (200, b"x"),
            "gone": (404, b""),
        }
        return faults.get(name, (200, name.encode()))

    with serving(respond) as address:
        listing(address, ["good", "flaky", "wrong", "gone"])
        result = cli("download-sources", "--sources", "s", "--retries", "2")
        assert result.status == 1 and "CC BY" in result.err
        assert "wrong: wrong SHA-256" in result.out and "gone: HTTP 404" in result.out
        assert asked == {"good": 1, "flaky": 2, "wrong": 3, "gone": 1}
        assert sorted(path.name for path in Path("s").iterdir()) == ["flaky", "good"]
        cli("download-sources", "--sources", "s")
        assert asked["good"] == 1
        listing(address, ["../outside"])
        assert "not a path inside" in refused("download-sources", "--sources", "s")


def test_sources_from_a_zip_or_a_folder(otc):
    listing("", ["a.jpg"])
    with zipfile.ZipFile("val2014.zip", "w") as archive:
        archive.writestr("val2014/a.jpg", "a.jpg")
    ok("download-sources", "--sources", "one", "--from", "val2014.zip")
    ok("download-sources", "--sources", "two", "--from", copy(Path("one"), Path("val2014")))
    assert Path("two/a.jpg").read_text() == "a.jpg"


FAULTS = ROOT / "tests/faults"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("duplicate_image_id", "two images have the id"),
        ("cvat_iscrowd", "CVAT marks every RLE mask so: pass --accept-crowds"),
    ],
)
def test_pictures_that_would_be_misread(name, cause):
    folder = FAULTS / "coco" / name
    command = (
        "build-otc",
        "--annotations",
        folder / "coco.json",
        "--images",
        folder,
        "--output",
        "s",
    )
    command += ("--donor-categories", "cat,dog", "--donors-per-category", "1", "--targets", "1")
    assert cause in refused(*command)
    assert cli(*command, "--accept-crowds").status == (0 if name == "cvat_iscrowd" else 2)


def build_from(folder, *more, annotations="coco.json"):
    given = ("--annotations", folder / annotations, "--images", folder, "--output", "s")
    donors = ("--donor-categories", "cat,dog", "--donors-per-category", 1, "--targets", 1)
    return cli("build-otc", *given, *donors, *more)


def shown(condition="O"):
    ok("render", "--release", "s")
    ok("verify", "--release", "s")
    return Image.open(next(Path("s/images").glob(f"*__{condition}.png")))


def plain_material():
    """Return a copy of three small pictures, whose third is the target, and its annotations."""
    folder = copy(FAULTS / "building/voc_category_name", Path("in"))
    return folder, json.loads((folder / "coco.json").read_text())


@pytest.mark.parametrize("orientation", range(2, 9))
def test_a_turned_photograph_gives_the_upright_ones_images(orientation):
    folder, _ = plain_material()
    assert build_from(folder).status == 0
    upright = [row["rgb_sha256"] for row in read(Path("s/data/requests.jsonl"))]
    Path("s").rename("upright")
    undone = {2: 0, 3: 3, 4: 1, 5: 5, 6: 2, 7: 6, 8: 4}[orientation]  # of Image.Transpose
    (exif := Image.Exif())[274] = orientation
    for path in folder.glob("*.png"):
        Image.open(path).transpose(undone).save(path, exif=exif)
    assert "3 of the pictures in sources/ were turned upright" in build_from(folder).out
    assert [row["rgb_sha256"] for row in read(Path("s/data/requests.jsonl"))] == upright
    assert shown().getexif() == {}


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("kind", ["black", "white", "LA", "P", "I;16"])
def test_a_transparent_or_deep_target_can_be_seen(kind):
    folder = copy(FAULTS / "building/transparent_png", Path("in"))
    shape = Image.open(folder / "3.png").getchannel("A")
    picture = Image.new("LA" if kind == "LA" else "RGBA", shape.size, "black")
    picture = Image.new("RGBA", shape.size, "white") if kind == "white" else picture
    picture.putalpha(shape)
    if kind == "I;16":
        picture = shape.convert("I").point(lambda value: 1000 + 12 * value).convert("I;16")
    (picture.quantize() if kind == "P" else picture).save(folder / "3.png")
    assert build_from(folder).status == 0
    gray = shown().convert("L").getpixel
    assert abs(gray((90, 80)) - gray((57, 47))) > 150


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"bbox": [20, 10, 150, 130]}, "its mask and its box disagree"),
        ({"bbox": [150, 70, 230, 150], "segmentation": []}, "x, y, width, height"),
        ({"id": 9, "category_id": 9}, "also annotated as another category"),
        ({}, "nothing can be seen in its box"),
    ],
)
def test_annotations_that_contradict_themselves(change, cause):
    folder, document = plain_material()
    target = document["annotations"][-1]
    document["annotations"] = [
        a for a in document["annotations"] if a is not target or "id" in change
    ]
    document["annotations"].append(target | change)
    document["categories"].append({"id": 9, "name": "bed"})
    (folder / "coco.json").write_text(json.dumps(document))
    if not change:
        Image.new("RGB", Image.open(folder / "3.png").size, "teal").save(folder / "3.png")
    assert cause in build_from(folder).err


def test_one_picture_is_not_two_targets():
    folder = copy(FAULTS / "building/one_picture_twice", Path("in"))
    Image.open(folder / "4.png").save(folder / "4.png", compress_level=0)
    assert (
        "a copy or near copy of one that is already in use"
        in build_from(folder, "--targets", 2).err
    )


def test_vocs_names_score_right_answers_as_right():
    assert build_from(FAULTS / "building/voc_category_name").status == 0
    for rule in ("semantic", "frozen"):
        assert decoybench.load("otc", "s", scoring=rule).label("C0001__O", "A dining table").correct


@pytest.mark.parametrize(("name", "form"), [("labels/1.txt", "YOLO"), ("a/1.xml", "Pascal VOC")])
def test_another_format_is_named(name, form):
    write(Path("in", name), [])
    assert f"looks like {form}" in build_from(Path("in"), annotations="").err


@pytest.mark.parametrize("has_masks", [True, False])
def test_real_photographs(has_masks):
    photos = reference("real/photos")
    document = json.loads((photos / "instances.json").read_text())
    for row in () if has_masks else document["annotations"]:
        del row["segmentation"]
    Path("coco.json").write_text(json.dumps(document))
    more = ("--donor-categories", "cow,cake", "--targets", 6, "--min-side", 40)
    said = build_from(photos, *more, annotations=Path("coco.json").resolve()).out
    assert "6 targets" in said and ("box serves" in said) != has_masks
    assert {"mask_is_box" in row for row in read(Path("s/data/targets.jsonl"))} == {not has_masks}
    assert shown("T").width > 400


def test_a_first_build_needs_no_choice_and_a_failed_one_gives_a_command_that_works(monkeypatch):
    # Encoding PNG files for their hashes is most of a build, and test_real_photographs does it.
    monkeypatch.setattr(pixels, "png", lambda image: b"")
    photos = reference("real/photos")
    build = (
        "build-otc",
        "--annotations",
        photos / "instances.json",
        "--images",
        photos,
        "--output",
    )
    said = ok(*build, "s").out
    assert "15 targets" in said and "report --release s" in said
    message = refused(*build, "t", "--donor-categories", "cow,unicorn", "--targets", 500)
    assert "unicorn" in message and "of 500 targets" in message
    ok(*shlex.split(message.partition("This works: python benchmark.py ")[2]))


def test_one_frame_of_a_video_is_used():
    said = build_from(FAULTS / "building/frames_of_one_video", "--targets", 4).err
    assert "only 3 of 4 targets" in said and "near copy" in said


@pytest.mark.parametrize("seed", range(4))
def test_two_donor_categories_share_a_picture(seed):
    shown = [["dog", "apple"], ["dog"], ["apple"], ["apple"], *[["bus"]] * 4]
    images, boxes = [], []
    for n, names in enumerate(shown):
        noise = random.Random(n).randbytes(32 * 24 * 3)
        Image.frombytes("RGB", (32, 24), noise).resize((320, 240)).save(f"{n}.png")
        images.append({"id": n, "file_name": f"{n}.png", "width": 320, "height": 240})
        for at, name in enumerate(names):
            box = {"image_id": n, "category_id": name, "bbox": [20 + 150 * at, 50, 80, 80]}
            boxes.append({"id": len(boxes)} | box)
    categories = [{"id": name, "name": name} for name in ("apple", "bus", "dog")]
    write(Path("a.json"), [{"images": images, "annotations": boxes, "categories": categories}])
    ok("build-otc", "--annotations", "a.json", "--images", ".", "--output", "s", "--seed", seed)
    donors = Counter(row["category"] for row in read(Path("s/data/donors.jsonl")))
    assert donors == {"apple": 2, "dog": 2}
