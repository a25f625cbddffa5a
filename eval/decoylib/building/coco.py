"""A COCO-format annotation file, checked and grouped by picture."""

import re
from collections import Counter
from math import ceil, floor
from pathlib import Path
from typing import Any, NamedTuple

from ..base.console import Faults, InputError
from ..base.records import Row, read_json
from ..rules import object_answers
from ..tasks.otc_suite import category_name
from .geometry import Box

_VOC_NAMES = {
    "aeroplane": "airplane",
    "motorbike": "motorcycle",
    "sofa": "couch",
    "tvmonitor": "tv",
}
_OTHER_FORMATS = {".xml": "Pascal VOC", ".txt": "YOLO", ".yaml": "YOLO", ".yml": "YOLO"}


class Thing(NamedTuple):
    """One annotated object."""

    id: Any
    category: str
    box: Box
    segmentation: Any
    crowd: bool
    image: Row  # the file's row, with "things" (all its objects) and the licence filled in
    overshoots: bool = False  # much of its bbox lies outside the picture


def usual_name(name: str) -> str:
    """Return a category as COCO spells it, which is what the rules know.

    >>> [usual_name(name) for name in ("diningtable", "TV/monitor", "Hot_Dog", "sea_lion")]
    ['dining table', 'tv', 'hot dog', 'sea lion']
    """
    known = {row["category"] for row in object_answers.lexicon() if "category" in row}
    spellings = {own.replace(" ", ""): own for own in known} | _VOC_NAMES
    name = category_name(name.replace("_", " "))
    return spellings.get(re.sub(r"[\s/-]", "", name), name)


def _check_format(path: Path) -> None:
    endings = {own.suffix.lower() for own in (path.rglob("*") if path.is_dir() else [path])}
    if found := next((name for ending, name in _OTHER_FORMATS.items() if ending in endings), ""):
        raise InputError(
            f"{path} looks like {found} annotations, and COCO's JSON is needed. Convert them, for "
            "example with `globox convert`, as docs/building.md shows."
        )


def read_things(path: Path) -> list[Thing]:
    """Return every annotation, in the order of their ids."""
    _check_format(path)
    document, faults = read_json(path), Faults(path)
    try:
        licences = {row["id"]: row for row in document.get("licenses") or []}
        names = {row["id"]: usual_name(row["name"]) for row in document["categories"]}
        images = {
            row["id"]: row
            | {"size": (int(row["width"]), int(row["height"])), "file_name": row["file_name"]}
            | {"license": licences.get(row.get("license")), "things": []}
            for row in document["images"]
        }
        for kind in ("images", "categories"):
            times = Counter(row["id"] for row in document[kind])
            for name in (name for name in times if times[name] > 1):
                faults.add(None, f"two {kind} have the id {name!r}, so its annotations fit either.")
        faults.check("Give each its own id; merging annotation files often repeats them.")
        annotations = sorted(document["annotations"], key=lambda row: row["id"])
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(
            f"{path} is not in COCO's format ({error!r}). It needs images (id, file_name, width, "
            "height), categories (id, name) and annotations (id, image_id, category_id, bbox)."
        ) from None
    things = []
    for row in annotations:
        try:
            image, (x, y, width, height) = images[row["image_id"]], row["bbox"]
            right = min(image["size"][0], ceil(x + width))
            bottom = min(image["size"][1], ceil(y + height))
            box = (max(0, floor(x)), max(0, floor(y)), right, bottom)
            category, crowd = names[row["category_id"]], bool(row.get("iscrowd"))
            overshoots = (right - box[0]) * (bottom - box[1]) < 0.8 * width * height
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            faults.add(
                None, f"annotation {row['id']} has a bad image_id, category_id or bbox ({error!r})."
            )
            continue
        outline = row.get("segmentation")
        outline = outline if outline != [[]] else None
        things.append(Thing(row["id"], category, box, outline, crowd, image, overshoots))
        image["things"].append(things[-1])
    faults.check("Mend or remove these annotations.")
    return things
