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

# Pascal VOC has its own names for these categories of COCO.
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
    box: Box  # The box is cut to the picture.
    segmentation: Any
    crowd: bool
    # This is the picture's row, with its "size", its "license" and all its "things" filled in.
    image: Row
    overshoots: bool = False  # This is true if over a fifth of the bbox lies outside the picture.


def usual_name(name: str) -> str:
    """Return a category as COCO spells it, since that is the spelling that the rules know.

    >>> [usual_name(name) for name in ("diningtable", "TV/monitor", "Hot_Dog", "sea_lion")]
    ['dining table', 'tv', 'hot dog', 'sea lion']
    """
    categories = {row["category"] for row in object_answers.lexicon() if "category" in row}
    by_letters = {category.replace(" ", ""): category for category in categories} | _VOC_NAMES
    tidy_name = category_name(name.replace("_", " "))
    letters = re.sub(r"[\s/-]", "", tidy_name)
    return by_letters.get(letters, tidy_name)


def read_things(path: Path) -> list[Thing]:
    """Return the object of every annotation in a COCO file, in the order of their ids."""
    _refuse_other_formats(path)
    document = read_json(path)
    try:
        licences = {row["id"]: row for row in document.get("licenses") or []}
        categories = {row["id"]: usual_name(row["name"]) for row in document["categories"]}
        images = {row["id"]: _image_row(row, licences) for row in document["images"]}
        _refuse_repeated_ids(document, path)
        annotations = sorted(document["annotations"], key=lambda row: row["id"])
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(
            f"{path} is not in COCO's format ({error!r}). It needs images (id, file_name, width, "
            "height), categories (id, name) and annotations (id, image_id, category_id, bbox)."
        ) from None
    return _things(annotations, images, categories, path)


def _refuse_other_formats(path: Path) -> None:
    """Refuse a file or folder whose file endings are those of Pascal VOC or YOLO annotations."""
    files = path.rglob("*") if path.is_dir() else [path]
    endings = {file.suffix.lower() for file in files}
    for ending, format_name in _OTHER_FORMATS.items():
        if ending in endings:
            raise InputError(
                f"{path} looks like {format_name} annotations, and COCO's JSON is needed. Convert "
                "them, for example with `globox convert`, as docs/building.md shows."
            )


def _image_row(row: Row, licences: dict[Any, Row]) -> Row:
    """Return a picture's row with its size, its licence in full, and no things as yet."""
    return row | {
        "size": (int(row["width"]), int(row["height"])),
        "file_name": row["file_name"],  # Reading the name here refuses a row that has none.
        "license": licences.get(row.get("license")),
        "things": [],
    }


def _refuse_repeated_ids(document: Row, path: Path) -> None:
    """Refuse a COCO file in which two images, or two categories, have the same id."""
    faults = Faults(path)
    for kind in ("images", "categories"):
        for row_id, count in Counter(row["id"] for row in document[kind]).items():
            if count > 1:
                message = f"two {kind} have the id {row_id!r}, so its annotations fit either."
                faults.add(None, message)
    faults.check("Give each its own id; merging annotation files often repeats them.")


def _things(
    annotations: list[Row], images: dict[Any, Row], categories: dict[Any, str], path: Path
) -> list[Thing]:
    """Return a Thing for each annotation, and add it to its picture's list of things."""
    faults = Faults(path)
    things = []
    for annotation in annotations:
        try:
            thing = _thing(annotation, images, categories)
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            cause = f"has a bad image_id, category_id or bbox ({error!r})"
            faults.add(None, f"annotation {annotation['id']} {cause}.")
        else:
            things.append(thing)
            thing.image["things"].append(thing)
    faults.check("Mend or remove these annotations.")
    return things


def _thing(annotation: Row, images: dict[Any, Row], categories: dict[Any, str]) -> Thing:
    """Return one annotation's object, with its box rounded outwards and cut to the picture."""
    image = images[annotation["image_id"]]
    image_width, image_height = image["size"]
    x, y, width, height = annotation["bbox"]
    right = min(image_width, ceil(x + width))
    bottom = min(image_height, ceil(y + height))
    left = max(0, floor(x))
    top = max(0, floor(y))
    segmentation = annotation.get("segmentation")
    return Thing(
        id=annotation["id"],
        category=categories[annotation["category_id"]],
        box=(left, top, right, bottom),
        segmentation=None if segmentation == [[]] else segmentation,
        crowd=bool(annotation.get("iscrowd")),
        image=image,
        overshoots=(right - left) * (bottom - top) < 0.8 * width * height,
    )
