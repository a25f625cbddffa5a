"""A seeded OTC suite, in the official layout, from annotated pictures."""

import hashlib
import random
import re
import shlex
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..base import workers
from ..base.console import InputError, Progress, front_door, some
from ..base.output_files import json_text, jsonl_text, write_files
from ..base.records import Row, grouped, inside, read_records, sha256
from ..rules.final_answers import DONOR_PROMPT
from ..rules.final_answers import OTC_PROMPT as PROMPT
from ..tasks import otc_layout, otc_suite
from . import coco, geometry, masks, near_copies, pixels
from .coco import Thing

DONOR_CATEGORIES = ("backpack", "bicycle", "cake", "cat", "cow", "dog", "sandwich", "umbrella")
_TARGETS, _PER_CATEGORY = 100, 2  # at most, unless the user says
_OF_OLD_SLOTS = re.compile("(?i)[rps]_|covered_|visible_")  # a target's fields that a dose outdates


class OtcDesign(NamedTuple):
    """What is left unset, the pictures decide."""

    targets: int | None = None
    seed: int = 0
    cohort: str = "custom"
    prefix: str = "C"
    donor_categories: tuple[str, ...] = ()
    target_categories: tuple[str, ...] = ()  # every other one
    donors_per_category: int | None = None
    min_side: int = 64
    accept_crowds: bool = False


def _mask(thing: Thing) -> masks.Mask:
    """Return an object's mask. Where it has none, its box serves."""
    x0, y0, x1, y1 = thing.box
    outline = thing.segmentation or [[x0, y0, x1, y0, x1, y1, x0, y1]]
    return masks.decode(outline, *thing.image["size"])


def _categories(thing: Thing) -> set[str]:
    """Return all that is annotated in an object's picture."""
    return {own.category for own in thing.image["things"]}


def _contradiction(thing: Thing) -> str:
    """Return how an object's annotations contradict each other or the picture, or ""."""
    if thing.overshoots and not thing.segmentation:
        return "its box leaves the picture (a bbox is x, y, width, height)"
    rivals = (other for other in thing.image["things"] if other.category != thing.category)
    if any(geometry.likeness(thing.box, other.box) > 0.9 for other in rivals):
        return "its box is also annotated as another category"
    try:
        mask = _mask(thing)
    except (KeyError, TypeError, ValueError, OverflowError):
        return "its segmentation is malformed"
    if not any(mask):
        return "its mask is empty"
    return (
        "its mask and its box disagree"
        if geometry.likeness(masks.extent(mask), thing.box) < 0.6
        else ""
    )


class Selection:
    """Chooses donors and targets, at most one from a picture, and counts why others were not."""

    def __init__(self, things: list[Thing], images: Path, options: OtcDesign) -> None:
        self.images, self.options = images, options
        self.rejected: Counter[str] = Counter()
        self.used: set[Path] = set()
        self._outlines: list[tuple[near_copies.Outline, set[str]]] = []
        self._pixels: set[str] = set()
        self.files: dict[Path, tuple[str, bytes]] = {}  # of those used: their name in sources/
        self.mended: Counter[str] = Counter()
        shuffled = random.Random(options.seed).sample(things, len(things))
        self.candidates = grouped(shuffled, lambda thing: thing.category)

    def path(self, thing: Thing) -> Path:
        return inside(self.images, thing.image["file_name"], f"image {thing.image['id']}")

    def fault(self, thing: Thing) -> str:
        """Return why an object can be neither donor nor target, or ""."""
        x0, y0, x1, y1 = thing.box
        if thing.crowd and not self.options.accept_crowds:
            return "it is a crowd (CVAT marks every RLE mask so: pass --accept-crowds)"
        if min(x1 - x0, y1 - y0) < self.options.min_side:
            return f"its box has a side under {self.options.min_side} pixels"
        if self.path(thing) in self.used:
            return "its picture is already in use"
        if not self.path(thing).is_file():
            return "its picture is missing from the --images folder"
        picture, mended = pixels.as_seen(self.path(thing))
        if picture.size != thing.image["size"]:
            turned = ", once it is turned upright by its EXIF tag" if "EXIF" in mended else ""
            return f"its picture is not of the annotated size{turned}"
        own, shown = near_copies.outline(picture), _categories(thing)
        is_near = any(shown & its and near_copies.are_alike(own, o) for o, its in self._outlines)
        if is_near or pixels.rgb_sha256(picture) in self._pixels:
            return "its picture is a copy or near copy of one that is already in use"
        if contradiction := _contradiction(thing):
            return contradiction
        return "nothing can be seen in its box" if pixels.is_blank(picture, thing.box) else ""

    def geometry(self, thing: Thing) -> Row | str:
        if _categories(thing) & set(self.options.donor_categories):
            return "its picture shows a donor category, so naming the donor could be right"
        others = [other.box for other in thing.image["things"] if other is not thing]
        return geometry.plan(_mask(thing), thing.box, thing.image["size"], others)

    def _use(self, thing: Thing) -> None:
        """Keep an object's picture: its own file, or a PNG of it as it is seen."""
        path, name = self.path(thing), thing.image["file_name"]
        picture, mended = pixels.as_seen(path)
        self.used.add(path)
        self._outlines.append((near_copies.outline(picture), _categories(thing)))
        self._pixels.add(pixels.rgb_sha256(picture))
        self.files[path] = (
            (f"{name}.png", pixels.png(picture)) if mended else (name, path.read_bytes())
        )
        self.mended.update([mended] if mended else ())

    def accepted(self, category: str, role: str) -> Iterator[tuple[Thing, Row]]:
        """Yield a category's usable objects, with a target's geometry, as they are asked for."""
        for thing in self.candidates.get(category, []):
            result = self.fault(thing) or (self.geometry(thing) if role == "target" else {})
            if isinstance(result, str):
                self.rejected[f"{role}: {result}"] += 1
            else:
                self._use(thing)
                yield thing, result

    def take(self, role: str, categories: list[str], count: int) -> list[tuple[Thing, Row]]:
        """Return up to `count` objects, taking the categories in turn."""
        streams = [self.accepted(category, role) for category in categories]
        chosen: list[tuple[Thing, Row]] = []
        while streams and len(chosen) < count:
            stream = streams.pop(0)
            if found := next(stream, None):
                chosen.append(found)
                streams.append(stream)
        return chosen


def donor_order(donors: list[Row], rng: random.Random) -> Iterator[str]:
    """Yield donor ids for ever: each once per round, and neighbours never of one category."""
    by_category = grouped(donors, lambda donor: donor["category"])
    last = ""
    while True:
        shuffled = [rng.sample(own, len(own)) for own in by_category.values()]
        for layer in zip(*shuffled, strict=False):
            turn = rng.sample(layer, len(layer))
            turn = turn[::-1] if turn[0]["category"] == last else turn
            last = turn[-1]["category"]
            yield from (donor["donor_id"] for donor in turn)


def choose(selection: Selection) -> tuple[list[tuple[Thing, Row]], list[tuple[Thing, Row]]]:
    """Return the donors and the targets, each with its manifest row."""
    options, donor_categories = selection.options, selection.options.donor_categories
    others = set(selection.candidates) - set(donor_categories)
    target_categories = sorted(set(options.target_categories) or others)

    def about(thing: Thing) -> Row:
        row = {"category": thing.category, "image_id": thing.image["id"], "annotation_id": thing.id}
        name, content = selection.files[selection.path(thing)]
        return row | {"source_filename": name, "source_sha256": hashlib.sha256(content).hexdigest()}

    donors: list[tuple[Thing, Row]] = []
    row: Row
    # Two categories can share a picture, so they take theirs in the order that `_possible` tried.
    each = options.donors_per_category or 1
    taken = {category: selection.take("donor", [category], each) for category in donor_categories}
    for category in sorted(taken):
        for thing, _ in taken[category]:
            row = {"donor_id": f"D{len(donors) + 1:02}", "crop_box_xyxy_exclusive": list(thing.box)}
            donors.append((thing, row | about(thing)))
    rng = random.Random(options.seed)
    rng.shuffle(target_categories)
    order = donor_order([row for _, row in donors], rng)
    targets = selection.take("target", target_categories, options.targets or _TARGETS)
    for number, (thing, row) in enumerate(targets, 1):
        row |= {"target_id": f"{options.prefix}{number:04}", "cohort": options.cohort}
        row |= about(thing)
        row |= {"target_bbox_xyxy_exclusive": list(thing.box), "segmentation": thing.segmentation}
        if not thing.segmentation:
            row |= {"segmentation": None, "mask_is_box": True}
        row["donor_ids"] = [next(order), next(order)]
    return donors, targets


def _possible(trial: Selection) -> tuple[OtcDesign, list[str]]:
    """Return the categories and donors that the pictures allow, and where the user wants more."""
    wanted, there = trial.options, trial.candidates
    usual = sorted(set(wanted.donor_categories)) or [c for c in DONOR_CATEGORIES if c in there]
    spare = sorted(
        there.keys() - {*usual, *wanted.target_categories}, key=lambda c: (len(there[c]), c)
    )
    each, usable = wanted.donors_per_category or _PER_CATEGORY, dict[str, int]()
    for name in (*usual, *spare):
        if (name in usual or len(usable) < 2) and name not in wanted.target_categories:
            usable |= {name: n} if (n := len(trial.take("donor", [name], each))) else {}
    named = {*wanted.donor_categories, *wanted.target_categories}
    causes = [f"nothing is annotated as {name}" for name in sorted(named - there.keys())]
    if both := set(wanted.donor_categories) & set(wanted.target_categories):
        causes.append(f"{some(sorted(both))} cannot be both donor and target")
    if len(set(wanted.donor_categories)) == 1 or len(usable) < 2:
        causes.append("two or more donor categories are needed")
    for name in sorted({*usable, *wanted.donor_categories} & there.keys() - both):
        if (count := usable.get(name, 0)) < (wanted.donors_per_category or 1):
            causes.append(f"only {count} of {each} donors ({name}) are usable")
    return wanted._replace(
        donor_categories=tuple(usable),
        target_categories=tuple(name for name in wanted.target_categories if name in there),
        donors_per_category=min(usable.values(), default=1),
    ), causes


def _chosen(
    annotations: Path, images: Path, output: object, wanted: OtcDesign
) -> tuple[Selection, list[tuple[Thing, Row]], list[tuple[Thing, Row]]]:
    """Return a selection with its donors and targets, or stop with every cause and a way on."""
    things = coco.read_things(annotations)
    options, causes = _possible(trial := Selection(things, images, wanted))
    selection = Selection(things, images, options)
    donors, targets = choose(selection) if len(options.donor_categories) > 1 else ([], [])
    selection.options = options = options._replace(targets=len(targets))
    if len(targets) < (wanted.targets or 1):
        causes.append(f"only {len(targets)} of {wanted.targets or _TARGETS} targets are usable")
    if not causes:
        return selection, donors, targets
    rejected = (trial.rejected | selection.rejected).most_common()
    lines = [f"{'; '.join(causes)}.", *(f"{n:,} rejected as {why}" for why, n in rejected)]
    lines.append(f"The annotations have {', '.join(sorted(trial.candidates))}.")
    given = {"annotations": annotations, "images": images, "output": output} | options._asdict()
    flags = " ".join(
        f"--{name.replace('_', '-')} "
        + shlex.quote(",".join(own) if isinstance(own, tuple) else str(own)) * (own is not True)
        for name, own in given.items()
        if own != OtcDesign._field_defaults.get(name)
    )
    lines.append(
        f"This works: {front_door()} build-otc {flags}"
        if targets
        else "Add annotations, or lower --min-side."
    )
    raise InputError("\n  ".join(lines))


def build(
    annotations: Path, images: Path, output: Path, options: OtcDesign, sources: str = "sources"
) -> Row:
    """Write a suite into `output`, a scratch folder inside its own; return the build record."""
    selection, donors, targets = _chosen(annotations, images, output.parent, options)
    listed = [
        {"image_id": r["image_id"], "filename": r["source_filename"], "sha256": r["source_sha256"]}
        | {key: thing.image.get(key) for key in ("coco_url", "flickr_url", "license")}
        | (
            {}
            if r["source_filename"] == thing.image["file_name"]
            else {"coco_url": None, "flickr_url": None}
        )
        for thing, r in donors + targets
    ]
    first = near_copies.families(
        {r["source_sha256"]: selection.path(t) for t, r in donors + targets}
    )
    record = selection.options._asdict()
    record["near_copies"] = {name: other for name, other in first.items() if other != name}
    record |= {"rejected": dict(sorted(selection.rejected.items()))}
    rows = {"targets": [row for _, row in targets], "donors": [row for _, row in donors]}
    notes = {"mended": selection.mended, "box_masks": sum("mask_is_box" in r for _, r in targets)}
    record |= {key: note for key, note in notes.items() if note}
    for name, content in selection.files.values():
        write_files({inside(output / sources, name, annotations): content})
    _write(rows | {"sources": listed}, {}, output / sources, output, record)
    return record


def build_like(
    release: Path, images: Path, output: Path, dose: tuple[float, str], cohort: str | None
) -> Row:
    """Write a sibling of a suite, at a scale and position; return the build record.

    It keeps the targets that have room for any dose, so that all siblings have the same cases.
    """
    targets, donors, requests = otc_layout.read_plan(release)
    suite = otc_suite.Pairs(release)
    suite.check_cohort(cohort)
    pairs = [pair for pair in suite.pairs.values() if cohort in (None, pair.cohort)]
    labels = {pair.target_id: {"category": pair.target, "cohort": pair.cohort} for pair in pairs}
    kept = []
    for target in (target for target in targets if target["target_id"] in labels):
        if otc_layout.has_room(target):
            box, r = (target[f"{name}_xyxy_exclusive"] for name in ("target_bbox", "R"))
            r, p = geometry.dosed(box, r, *dose)
            own = {key: value for key, value in target.items() if not _OF_OLD_SLOTS.match(key)}
            own |= {key: target[key] for key in otc_layout.TARGET} | labels[target["target_id"]]
            kept.append(own | {"R_xyxy_exclusive": list(r), "P_xyxy_exclusive": list(p)})
    if not kept:
        raise InputError(
            f"no target of {release} has room for R on both sides of its box. Use another suite."
        )
    used = {pair.donor_id: pair.donor for pair in pairs}
    rows = {
        "targets": kept,
        "donors": [donors[name] | {"category": used[name]} for name in sorted(used)],
    }
    names = {row["source_filename"]: row["source_sha256"] for own in rows.values() for row in own}
    for name, expected in names.items():
        if not (path := inside(images, name, release)).is_file() or sha256(path) != expected:
            raise InputError(
                f"{path} is missing or changed. Run download-sources, or name its folder with "
                "--images."
            )
    listed = [
        row
        for _, row in read_records(release / "data/sources.jsonl")
        if row.get("filename") in names
    ]
    prompts = {key: row["prompt"] for key, row in requests.items() if "prompt" in row}
    record: Row = {"like": suite.name, "dose": dict(zip(("scale", "position"), dose, strict=True))}
    left_out = len(labels) - len(kept)
    record["rejected"] = (
        {"target: no room for R on both sides of its box": left_out} if left_out else {}
    )
    for name in names:
        content = inside(images, name, release).read_bytes()
        write_files({inside(output / "sources", name, release): content})
    _write(rows | {"sources": listed}, prompts, output / "sources", output, record)
    return record


def _write(
    tables: dict[str, list[Row]],
    prompts: dict[tuple[str, str, str], str],
    sources: Path,
    output: Path,
    record: Row,
) -> None:
    """Write a suite from its targets, donors and sources, with the hash of every image."""
    targets, donors = tables["targets"], tables["donors"]
    crops = {row["donor_id"]: pixels.source(sources, row) for row in donors}
    categories = {row["donor_id"]: row["category"] for row in donors}

    def requests_of(index: int) -> list[Row]:
        target, rows = targets[index], []
        photo = pixels.source(sources, target)
        for donor_id, condition, image in pixels.conditions(photo, target, crops):
            usual = DONOR_PROMPT if condition == "donor-check" else PROMPT
            name = "__".join(filter(None, (target["target_id"], donor_id, condition)))
            rows.append(
                {
                    "request_id": name,
                    "target_id": target["target_id"],
                    "donor_id": donor_id or None,
                    "cohort": target["cohort"],
                    "condition": condition,
                    "target_category": target["category"],
                    "donor_category": categories.get(donor_id),
                    "image": f"images/{name}.png",
                    "prompt": prompts.get((target["target_id"], donor_id, condition), usual),
                    "image_sha256": hashlib.sha256(pixels.png(image)).hexdigest(),
                    "rgb_sha256": pixels.rgb_sha256(image),
                }
            )
        return rows

    progress, drawn = Progress("hashed targets", len(targets)), {}
    for index, rows in workers.each(requests_of, range(len(targets)), workers.cores()):
        drawn[index] = rows
        progress.step()
    requests = [row for index in sorted(drawn) for row in drawn[index]]
    tables = tables | {
        "requests": requests,
        "model_inputs": [
            {k: row[k] for k in ("request_id", "image", "prompt")} for row in requests
        ],
        "assignments": [
            {key: row[key] for key in ("target_id", "donor_id", "cohort")}
            for row in requests
            if row["condition"] == "T"
        ],
    }
    files = {output / "data" / f"{name}.jsonl": jsonl_text(rows) for name, rows in tables.items()}
    write_files(files | {output / "data" / "otc_build.json": json_text(record)})
